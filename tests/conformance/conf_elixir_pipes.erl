%% Chains of calls that may become one loop. Effects and exceptions must come as if they had not.
-module(conf_elixir_pipes).
-export([cases/0]).
-export([sum/1, items/1, indexed/1, extremes/1, counted/1, from_first/1, late_effect/1, early_effect/1,
         effect_in_handler/1, caught/1, kept/1, endless_later/1, of_lists/1, zipped/2, sequence/2]).

-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Unary = [Name || {Name, 1} <- module_info(exports), Name =/= module_info, Name =/= '__niffy__'],
    % A later stage fails on an item before the one that an earlier stage fails on.
    Enums = [[1, 0, a], [1, 1.5, a], [0, 1 | 2], [#{n => 1}, #{n => 2.5}], [#{n => 1}, erlang, 3] | enumerables()],
    [{Name, [Enum]} || Name <- Unary, Enum <- Enums]
        ++ [{zipped, [Left, Right]} || Left <- Enums, Right <- [[], [2, 3], [2 | 3], range(1, 1 bsl 70, 1), other]]
        ++ [{sequence, [First, Last]} || First <- [1, -2, 1 bsl 59, 1.0], Last <- [First + 5, First - 1, First - 2, a]].

-spec sum(_) -> term().
sum(E) -> ?ENUM:sum(?ENUM:filter(?ENUM:map(E, fun(X) -> X * 3 end), fun(X) -> 6 rem X < 6 end)).
-spec items(_) -> term().
items(E) -> ?ENUM:map(?ENUM:reject(?ENUM:to_list(E), fun erlang:is_atom/1), fun field/1).
-spec indexed(_) -> term().
indexed(E) ->
    Indexed = ?ENUM:with_index(?ENUM:filter(E, fun(X) -> X =/= 2 andalso X end)),
    ?ENUM:reduce(Indexed, [], fun({X, Index}, Acc) -> [Index, X | Acc] end).
-spec extremes(_) -> term().
extremes(E) -> {?ENUM:min(?ENUM:map(E, fun(X) -> {X} end)), ?ENUM:max(?ENUM:reject(E, fun(X) -> X > 1 end))}.
-spec counted(_) -> term().
counted(E) ->
    {?ENUM:frequencies(?ENUM:map(E, fun erlang:is_integer/1)), ?ENUM:count(?ENUM:map(E, fun(X) -> -X end)),
     ?ENUM:count(?ENUM:map(E, fun erlang:abs/1), fun(X) -> 1 / X > 0.3 end)}.
-spec from_first(_) -> term().
from_first(E) -> ?ENUM:reduce(?ENUM:map(E, fun(X) -> X + 1 end), fun(X, Acc) -> Acc div (X - 1) + X end).
-spec late_effect(_) -> term().
late_effect(E) -> ?WATCHED(catch_error(fun() -> ?ENUM:map(?ENUM:map(E, fun(X) -> X + 1 end), fun noted/1) end)).
-spec early_effect(_) -> term().
early_effect(E) -> ?WATCHED(catch_error(fun() -> ?ENUM:sum(?ENUM:map(E, fun noted/1)) end)).
-spec effect_in_handler(_) -> term().
effect_in_handler(E) ->
    Safe = fun(X) -> try field(X) catch error:_ -> noted(X), 0 end end,
    Loud = fun(X) -> X < 5 orelse error(noted({X})) end,
    ?WATCHED(catch_error(fun() -> ?ENUM:count(?ENUM:filter(?ENUM:map(E, Safe), Loud)) end)).
-spec caught(_) -> term().
caught(E) ->
    try ?ENUM:sum(?ENUM:map(E, fun(0) -> throw(zero); (X) -> X end)) catch zero -> thrown; error:badarith -> failed end.
-spec kept(_) -> term().
kept(E) -> Mapped = ?ENUM:map(E, fun(X) -> [X] end), {?ENUM:count(Mapped), Mapped}.
-spec endless_later(_) -> term().
endless_later(E) ->
    Spin = fun Spin(1.5) -> Spin(1.5); Spin(X) -> X end,
    ?ENUM:map(?ENUM:map(E, fun(X) when is_number(X), X /= 0.5 -> X end), Spin).
-spec of_lists(_) -> term().
of_lists(L) -> length(lists:filter(fun(X) -> X =:= 3 orelse X =:= 5 andalso X end, lists:map(fun(X) -> X + 1 end, L))).
-spec zipped(_, _) -> term().
zipped(Left, Right) -> ?ENUM:sum(?ENUM:map(?ENUM:zip(Left, Right), fun({A, B}) -> A * B end)).
-spec sequence(_, _) -> term().
sequence(First, Last) ->
    {lists:foldl(fun(X, Acc) -> [X | Acc] end, [], lists:seq(First, Last)),
     lists:sum(lists:map(fun(X) -> 12 div X end, lists:seq(First, Last)))}.

-spec field(term()) -> term().
field(#{n := N}) -> N;
field(N) when is_number(N) -> N.

-spec catch_error(fun(() -> term())) -> term().
catch_error(Fun) -> try Fun() catch error:Reason -> {error, Reason} end.
