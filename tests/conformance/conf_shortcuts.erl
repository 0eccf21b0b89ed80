%% Code for which the optimiser has a shorter way, at the edges of that way.
-module(conf_shortcuts).
-export([cases/0]).
-export([masked_product/1, divisible/2, looked_up/1, named/2, keyed/2, rare_loop/1]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Numbers = [0, 1, 3, -9, (1 bsl 53) - 1, 1 bsl 53, (1 bsl 53) + 1, 3 * (1 bsl 55) + 3, 1 bsl 59, 1.0],
    Texts = [binary:part(<<"abcdefgh", 0, "j">>, 0, Size) || Size <- lists:seq(0, 10)] ++ [<<0>>, <<"a", 0>>, <<1:3>>],
    [{masked_product, [Bits]} || Bits <- [0, 58, 64, 1000]]
        ++ [{divisible, [A, B]} || A <- Numbers, B <- Numbers]
        ++ [{looked_up, [Index]} || Index <- [0, 1, 2, 4, 5, -1, a]]
        ++ [{named, [Index, Value]} || Index <- [1, 2, 3], Value <- [[3, 1, 2], -4, a]]
        ++ [{rare_loop, [Value]} || Value <- [3, 1.5, {2, 2}, [a]]]
        ++ [{keyed, [A, B]} || A <- Texts, B <- Texts].

%% Only the low bits are wanted, but the VM raises when the whole is too large for it.
-spec masked_product(non_neg_integer()) -> term().
masked_product(Bits) ->
    Largest = largest(1, 1 bsl 20),
    try ((Largest + 7) * ((1 bsl Bits) + 1)) band 16#FFFFFFFF catch error:system_limit -> too_large end.

-spec largest(pos_integer(), non_neg_integer()) -> pos_integer().
largest(N, 16) -> N;
largest(N, Bits) ->
    try N bsl Bits of Larger -> largest(Larger, Bits) catch error:system_limit -> largest(N, Bits div 2) end.

-spec divisible(_, _) -> term().
divisible(A, B) -> [yes || N <- [A, A + 1], N rem B =:= 0].

-spec looked_up(_) -> term().
looked_up(Index) -> {element(Index, {0, 255, 256, 16#FFFFFFFF}) + 1, element(Index, {1, 2, 3, 255}) * 2}.

-spec named(pos_integer(), _) -> term().
named(Index, Value) -> (element(Index, {fun lists:sort/1, fun erlang:abs/1, fun erlang:is_atom/1}))(Value).

-spec keyed(bitstring(), bitstring()) -> term().
keyed(A, B) -> {A < B, A =:= B, is_map_key(A, #{B => 1}), maps:to_list(#{A => 1, B => 2, <<"abcdefg">> => 3})}.

%% Only the general version has these loops, yet a part of one looks hot.
-spec rare_loop(_) -> term().
rare_loop(Value) -> rare_loop(2, Value).

-spec rare_loop(integer(), _) -> term().
rare_loop(N, A) when N =< 0; {1, []} > A -> A - N;
rare_loop(N, A) when N rem 3 =:= 0 -> rare_loop(N - 2, abs(lists:foldl(fun(_, _) -> 1 end, A, pairs(2))));
rare_loop(N, _) -> rare_loop(N - 1, 1).

-spec pairs(non_neg_integer()) -> list().
pairs(0) -> [];
pairs(N) -> [{ok, [0.529]} | pairs(N - 1)].
