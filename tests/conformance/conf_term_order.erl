%% Both equalities, both orders and phash2, on seeded random terms that often differ only slightly.
-module(conf_term_order).
-export([cases/0]).
-export([related/1, hashed/1, as_keys/1, buried/3]).

-spec cases() -> [{atom(), list()}].
cases() ->
    [{F, [Seed]} || F <- [related, hashed, as_keys], Seed <- lists:seq(1, 40)]
        ++ [{buried, [Depth, A, B]} || Depth <- [38, 39, 40, 41, 100000], A <- [1, 2.0], B <- [1.0, 2]].

-spec leaves() -> tuple().
leaves() ->
    {0, 1, -1, 255, 1 bsl 27, -(1 bsl 27), -(1 bsl 27) - 1, 1 bsl 59, 1.0, 0.0,
     binary_to_term(<<131, 70, 1:1, 0:63>>), float(1 bsl 59), zebra, apple, mango, [], {}, <<>>,
     <<"a">>, <<"a", 0>>, <<"abcdefghijklmnopq">>, <<1:1>>, "abcde", fun lists:reverse/1}.

%% The choices are the digits of a number, so numbers that are close give terms that are alike.
-spec term(non_neg_integer(), non_neg_integer()) -> {term(), non_neg_integer()}.
term(Depth, Choices) ->
    Rest = Choices div 7,
    case Choices rem 7 of
        Kind when Depth =:= 0; Kind < 2 ->
            {element(Rest rem tuple_size(leaves()) + 1, leaves()), Rest div tuple_size(leaves())};
        Kind ->
            {A, AfterA} = term(Depth - 1, Rest),
            {B, AfterB} = term(Depth - 1, AfterA),
            {element(Kind - 1, {{A, B}, [A | B], [A, B], #{zebra => A, apple => B, 1 => A},
                                #{A => B, mango => A}}),
             AfterB}
    end.

-spec terms(pos_integer()) -> list().
terms(Seed) ->
    [element(1, term(Seed rem 4, Seed * 104729 rem 2401 + Noise * Scale))
     || Scale <- [1, 7, 49 * 24, 343 * 576], Noise <- [I * I * 7919 + I || I <- lists:seq(Seed, Seed + 9)]].

-spec related(pos_integer()) -> list().
related(Seed) ->
    [{A =:= B, A == B, A < B, erts_internal:cmp_term(A, B)} || A <- terms(Seed), B <- terms(Seed)].

-spec hashed(pos_integer()) -> list().
hashed(Seed) ->
    [[erlang:phash2(Term) | [erlang:phash2(Term, Range) || Range <- [1, 64, 1000, 1 bsl 32]]]
     || Term <- terms(Seed)].

%% The result shows the order of the keys, but holds no fun.
-spec as_keys(pos_integer()) -> [[pos_integer()]].
as_keys(Seed) ->
    Pairs = lists:zip(terms(Seed), lists:seq(1, 40)),
    Padding = [{{padding, I}, 0} || I <- lists:seq(1, 40)],
    [maps:values(maps:from_list(Some)) || Some <- [lists:sublist(Pairs, 32), Pairs ++ Padding]].

-spec buried(pos_integer(), number(), number()) -> tuple().
buried(Depth, A, B) ->
    Bury = fun(Leaf) -> lists:foldl(fun(I, Inner) -> {[Inner], I} end, Leaf, lists:seq(1, Depth div 2)) end,
    {Left, Right} = {Bury(A), Bury(B)},
    {Left =:= Right, Left =:= Bury(A), Left == Right, Left < Right,
     erts_internal:cmp_term(Left, Right), maps:values(#{Left => left, Right => right})}.
