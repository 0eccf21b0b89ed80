%% The BIFs on lists and tuples, with good and bad arguments, and at lengths that take many steps.
-module(conf_sequences).
-export([cases/0]).
-export([edit/3, make/1, convert/1, subtract/3, by_name/2, keyed/3, long/1, in_guard/1]).

-spec cases() -> [{atom(), list()}].
cases() ->
    Positions = [-1, 0, 1, 2, 3, 4, 1.0, 1 bsl 30, 1 bsl 64],
    Lists = [[], [1, 2, 1], [1 | 2], a],
    Keyed = [[], [a, {}, {1}, {k, 1}, {1.0, k}, {<<"b">>, 2}], [{k, 1} | tail], [x | tail]],
    [{edit, [How, Position, Tuple]} || How <- [insert, delete, set, append], Position <- Positions,
                                       Tuple <- [{}, {a}, {a, b}, [a]]]
        ++ [{make, [Arity]} || Arity <- [200000 | Positions]]
        ++ [{convert, [N]} || N <- [0, 1, 131072, 131073]]
        ++ [{subtract, [A, B, Range]} || A <- [0, 8, 9, 5000], B <- [0, 8, 9, 5000], Range <- [3, 999]]
        ++ [{by_name, [A, B]} || A <- Lists, B <- Lists]
        ++ [{keyed, [Key, Position, List]} || Key <- [k, 1, 1.0, <<"b">>], Position <- Positions,
                                              List <- Keyed]
        ++ [{long, [300000]}]
        ++ [{in_guard, [List]} || List <- Lists].

-spec edit(atom(), term(), term()) -> tuple().
edit(insert, Position, Tuple) -> erlang:insert_element(Position, Tuple, new);
edit(delete, Position, Tuple) -> erlang:delete_element(Position, Tuple);
edit(set, Position, Tuple) -> setelement(Position, Tuple, new);
edit(append, Position, Tuple) -> erlang:append_element(Tuple, Position).

-spec make(term()) -> tuple().
make(Arity) -> erlang:make_tuple(Arity, [Arity]).

-spec convert(non_neg_integer()) -> {tuple(), list()}.
convert(N) ->
    Tuple = list_to_tuple(lists:seq(1, N)),
    {Tuple, tuple_to_list(Tuple)}.

-spec subtract(non_neg_integer(), non_neg_integer(), pos_integer()) -> list().
subtract(A, B, Range) ->
    Item = fun(I) -> element(I rem 3 + 1, {I rem Range, float(I rem Range), [I rem Range]}) end,
    [Item(I * 7) || I <- lists:seq(1, A)] -- [Item(I * I) || I <- lists:seq(1, B)].

-spec by_name(term(), term()) -> {term(), list()}.
by_name(A, B) -> {erlang:append(A, B), erlang:subtract(A, B)}.

-spec keyed(term(), term(), term()) -> tuple().
keyed(Key, Position, List) ->
    {lists:keyfind(Key, Position, List), lists:keymember(Key, Position, List),
     lists:keysearch(Key, Position, List)}.

-spec long(pos_integer()) -> tuple().
long(N) ->
    List = [{I} || I <- lists:seq(1, N)],
    {length(List), List ++ tail, lists:reverse(List, tail), lists:member({N}, List),
     lists:member(absent, List), lists:keyfind(N, 1, List)}.

-spec in_guard(term()) -> atom().
in_guard(List) when length(List) > 2 -> long;
in_guard(List) when length(List) >= 0 -> short;
in_guard(_) -> improper.
