%% The functions of Enum that make lists.
-module(conf_elixir_lists).
-export([cases/0]).
-export([to_list/1, reverse/1, map/1, map_indexed/1, flat_map/1, map_reduce/1, scan/1, filter/1,
         reject/1, take_while/1, drop_while/1, uniq/1, dedup/1, chunk_by/1, pairs/1,
         transpose/1, unzip/1, sort/1, sort_by/1, take/2, drop/2, split/2, with_index/2,
         sort_with/2, sort_by_with/2, zip/2, zip_with/2, chunk_every/4]).

-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Unary = [Name || {Name, 1} <- module_info(exports), Name =/= module_info, Name =/= '__niffy__'],
    Counts = [0, 1, 2, 200, -1, -4, -200, x],
    Sorters = [asc, desc, fun erlang:'>='/2, fun erlang:'=<'/2, fun erlang:'<'/2, {desc, 'Elixir.Version'}, 1],
    Others = [[], [a, b, c], [a | b], range(1, 4, 1), #{k => v}, other],
    [{Name, [Enum]} || Name <- Unary, Enum <- enumerables()]
        ++ [{Name, [Enum, N]} || Name <- [take, drop, split, with_index], Enum <- enumerables(), N <- Counts]
        ++ [{Name, [Enum, Sorter]} || Name <- [sort_with, sort_by_with], Sorter <- Sorters,
                                      Enum <- [[<<"1.10.0">>, <<"1.2.0">>, <<"2.0.0">>] | enumerables()]]
        ++ [{Name, Both} || Name <- [zip, zip_with], Enum <- enumerables(), Other <- Others,
                            Both <- [[Enum, Other], [Other, Enum]]]
        ++ [{chunk_every, [Enum, Count, Step, Leftover]}
            || Enum <- [[], [1], lists:seq(1, 6), range(1, 7, 1), [1, 2 | 3], other], Count <- [1, 2, 3, 0],
               Step <- [1, 2, 3, 5], Leftover <- [discard, [], [a], [a, b, c], range(8, 9, 1)]].

-spec to_list(_) -> term().
to_list(E) -> ?ENUM:to_list(E).
-spec reverse(_) -> term().
reverse(E) -> ?ENUM:reverse(E).
-spec map(_) -> term().
map(E) -> ?WATCHED(?ENUM:map(E, fun is_odd/1)).
-spec map_indexed(_) -> term().
map_indexed(E) -> ?ENUM:with_index(E, fun(X, Index) -> [Index | X] end).
-spec flat_map(_) -> term().
flat_map(E) ->
    Spread = fun(2) -> []; (7) -> range(1, 3, 1); (a) -> a; (1.5) -> [x, y | z]; (X) -> [X, {X}] end,
    ?WATCHED(try ?ENUM:flat_map(E, fun(X) -> Spread(noted(X)) end) catch error:Why -> {raised, Why} end).
-spec map_reduce(_) -> term().
map_reduce(E) -> ?ENUM:map_reduce(E, 0, fun(a, _) -> bad; (X, N) -> {{N, X}, N + 1} end).
-spec scan(_) -> term().
scan(E) -> ?ENUM:scan(E, 0, fun(X, Acc) -> erlang:phash2({X, Acc}) end).
-spec filter(_) -> term().
filter(E) -> ?WATCHED(?ENUM:filter(E, fun is_odd/1)).
-spec reject(_) -> term().
reject(E) -> ?WATCHED(?ENUM:reject(E, fun is_odd/1)).
-spec take_while(_) -> term().
take_while(E) -> ?WATCHED(?ENUM:take_while(E, fun is_odd/1)).
-spec drop_while(_) -> term().
drop_while(E) -> ?WATCHED(?ENUM:drop_while(E, fun is_odd/1)).
-spec uniq(_) -> term().
uniq(E) -> {?ENUM:uniq(E), ?WATCHED(?ENUM:uniq_by(E, fun is_odd/1))}.
-spec dedup(_) -> term().
dedup(E) -> {?ENUM:dedup(E), ?WATCHED(?ENUM:dedup_by(E, fun is_odd/1))}.
-spec chunk_by(_) -> term().
chunk_by(E) -> ?WATCHED(?ENUM:chunk_by(E, fun is_odd/1)).
-spec pairs(_) -> term().
pairs(E) -> ?ENUM:chunk_every(E, 2).
-spec transpose(_) -> term().
transpose(E) -> {?ENUM:zip(E), ?ENUM:zip_with(E, fun(Row) -> Row end)}.
-spec unzip(_) -> term().
unzip(E) -> ?ENUM:unzip(E).
-spec sort(_) -> term().
sort(E) -> ?ENUM:sort(E).
-spec sort_by(_) -> term().
sort_by(E) -> ?WATCHED(?ENUM:sort_by(E, fun is_odd/1)).
-spec take(_, _) -> term().
take(E, Count) -> ?ENUM:take(E, Count).
-spec drop(_, _) -> term().
drop(E, Count) -> ?ENUM:drop(E, Count).
-spec split(_, _) -> term().
split(E, Count) -> ?ENUM:split(E, Count).
-spec with_index(_, _) -> term().
with_index(E, First) -> ?ENUM:with_index(E, First).
-spec sort_with(_, _) -> term().
sort_with(E, Sorter) -> ?ENUM:sort(E, Sorter).
-spec sort_by_with(_, _) -> term().
sort_by_with(E, Sorter) -> ?ENUM:sort_by(E, fun({Key, _}) -> Key; (X) -> X end, Sorter).
-spec zip(_, _) -> term().
zip(Left, Right) -> ?ENUM:zip(Left, Right).
-spec zip_with(_, _) -> term().
zip_with(Left, Right) -> ?ENUM:zip_with(Left, Right, fun(A, B) -> [A | B] end).
-spec chunk_every(_, _, _, _) -> term().
chunk_every(E, Count, Step, Leftover) -> ?ENUM:chunk_every(E, Count, Step, Leftover).

-spec is_odd(term()) -> true | false | nil.
is_odd(Item) -> element(erlang:phash2(noted(Item), 4) + 1, {true, false, true, nil}).
