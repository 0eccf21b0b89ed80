%% The functions of Enum that make one value of a collection.
-module(conf_elixir_folds).
-export([cases/0]).
-export([reduce/1, reduce_from_first/1, reduce_while/1, each/1, count/1, count_if/1, empty/1,
         sum/1, frequencies/1, all/1, any/1, find/1, find_value/1, find_index/1,
         least/1, greatest/1, min_max/1, min_by/1, max_by/1, map_join/1, at/2, member/2,
         join/2, with_fun/2, known_range/3, huge_range/2]).

-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Unary = [Name || {Name, 1} <- module_info(exports), Name =/= module_info, Name =/= '__niffy__'],
    [{Name, [Enum]} || Name <- Unary, Enum <- enumerables()]
        ++ [{at, [Enum, Index]} || Enum <- enumerables(), Index <- [0, 1, 2, 5, 99, -1, -3, -200, x]]
        ++ [{member, [Enum, Item]} || Enum <- enumerables(), Item <- [1, 1.0, 2, 5, -2, {a, 1}, {a, 1.0}]]
        ++ [{join, [Enum, Joiner]} || Enum <- enumerables(), Joiner <- [<<>>, <<", ">>, <<1:1>>, ","]]
        ++ [{with_fun, [Enum, Fun]} || Enum <- [[], [1], #{}], Fun <- [none, fun erlang:max/2]]
        ++ [{known_range, [First, Last, Step]}
            || First <- [1, -5, 1 bsl 60], Last <- [First + 7, First, First - 7], Step <- [1, 3, -1, -2]]
        ++ [{huge_range, [range(3, 1 bsl 70, 2), 1 bsl 70]}].

-spec reduce(_) -> term().
reduce(E) -> ?ENUM:reduce(E, [], fun(X, Acc) -> [X | Acc] end).
-spec reduce_from_first(_) -> term().
reduce_from_first(E) -> ?ENUM:reduce(E, fun(X, Acc) -> [X | Acc] end).
-spec reduce_while(_) -> term().
reduce_while(E) ->
    ?ENUM:reduce_while(E, [], fun(7, Acc) -> {halt, Acc}; (a, _) -> bad; (X, Acc) -> {cont, [X | Acc]} end).
-spec each(_) -> term().
each(E) -> ?WATCHED(?ENUM:each(E, fun noted/1)).
-spec count(_) -> term().
count(E) -> ?ENUM:count(E).
-spec count_if(_) -> term().
count_if(E) -> ?WATCHED(?ENUM:count(E, fun is_odd/1)).
-spec empty(_) -> term().
empty(E) -> ?ENUM:'empty?'(E).
-spec sum(_) -> term().
sum(E) -> ?ENUM:sum(E).
-spec frequencies(_) -> term().
frequencies(E) -> {?ENUM:frequencies(E), ?WATCHED(?ENUM:frequencies_by(E, fun is_odd/1))}.
-spec all(_) -> term().
all(E) -> {?ENUM:'all?'(E), ?WATCHED(?ENUM:'all?'(E, fun is_odd/1))}.
-spec any(_) -> term().
any(E) -> {?ENUM:'any?'(E), ?WATCHED(?ENUM:'any?'(E, fun is_odd/1))}.
-spec find(_) -> term().
find(E) -> {?WATCHED(?ENUM:find(E, fun is_odd/1)), ?ENUM:find(E, none, fun erlang:is_float/1)}.
-spec find_value(_) -> term().
find_value(E) -> ?ENUM:find_value(E, fun(X) -> X =:= 2 andalso {X} end).
-spec find_index(_) -> term().
find_index(E) -> ?ENUM:find_index(E, fun(X) -> X > 5 end).
-spec least(_) -> term().
least(E) -> ?ENUM:min(E).
-spec greatest(_) -> term().
greatest(E) -> ?ENUM:max(E).
-spec min_max(_) -> term().
min_max(E) -> ?ENUM:min_max(E).
-spec min_by(_) -> term().
min_by(E) -> ?WATCHED(?ENUM:min_by(E, fun is_odd/1)).
-spec max_by(_) -> term().
max_by(E) -> ?WATCHED(?ENUM:max_by(E, fun is_odd/1)).
-spec map_join(_) -> term().
map_join(E) -> ?WATCHED(?ENUM:map_join(E, <<"-">>, fun is_odd/1)).
-spec at(_, _) -> term().
at(E, Index) -> {?ENUM:at(E, Index), ?ENUM:fetch(E, Index), outcome(fun() -> ?ENUM:'fetch!'(E, Index) end)}.
-spec member(_, _) -> term().
member(E, Item) -> ?ENUM:'member?'(E, Item).
-spec join(_, _) -> term().
join(E, Joiner) -> ?ENUM:join(E, Joiner).
-spec with_fun(_, _) -> term().
with_fun(E, Fun) ->
    [outcome(fun() -> ?ENUM:reduce(E, 0, Fun) end), outcome(fun() -> ?ENUM:each(E, Fun) end),
     outcome(fun() -> ?ENUM:'any?'(E, Fun) end), outcome(fun() -> ?ENUM:min_by(E, Fun) end)].
-spec known_range(_, _, _) -> term().
known_range(First, Last, Step) ->
    Range = 'Elixir.Range':new(First, Last, Step),
    {?ENUM:reduce(Range, [], fun(X, Acc) -> [X | Acc] end), ?ENUM:find(Range, fun(X) -> X rem 4 =:= 0 end)}.
-spec huge_range(_, _) -> term().
huge_range(Range, N) ->
    {?ENUM:'any?'(Range, fun(X) -> X > 9 end), ?ENUM:at(Range, -2), ?ENUM:count(Range), ?ENUM:sum(Range),
     ?ENUM:max(Range), ?ENUM:'member?'(Range, N - 1), ?ENUM:take(Range, 2), ?ENUM:zip([a], Range)}.

-spec is_odd(term()) -> true | false | nil.
is_odd(Item) -> element(erlang:phash2(noted(Item), 4) + 1, {true, false, true, nil}).

-spec outcome(fun(() -> term())) -> term().
outcome(Fun) -> try Fun() catch error:Reason -> {error, Reason} end.
