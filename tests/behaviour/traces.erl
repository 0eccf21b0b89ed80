%% The top of a stack trace, down to the first frame of this module, must be the BEAM's.
-module(traces).
-export([cases/0, inside/2, outside/2, fail/2]).

-record(point, {x, y}).

cases() ->
    Sites = [error, throw, exit, error_with_arguments, error_with_info, no_clause, inlined, badmatch,
             no_case, no_if, add, element, length, text, binary, map_update, map_get, record,
             bad_fun, in_fun, in_comprehension, in_loop, library_clause, library_bif, undefined,
             reraised, after_a_trip],
    [{Where, [Site, bad]} || Where <- [inside, outside], Site <- Sites].

inside(Site, Value) ->
    try fail(Site, Value) catch Class:Reason:Stack -> {Class, Reason, behaviour:top(?MODULE, Stack)} end.

outside(Site, Value) -> behaviour:trace_of(?MODULE, fail, [Site, Value]).

fail(error, V) -> error(V);
fail(throw, V) -> throw(V);
fail(exit, V) -> exit(V);
fail(error_with_arguments, V) -> error(V, [1, V]);
fail(error_with_info, V) -> error(V, none, [{error_info, #{cause => V}}]);
fail(no_clause, V) -> {only_numbers(V, 1.5)};
fail(inlined, V) -> {first(V)};
fail(badmatch, V) -> [_] = V;
fail(no_case, V) -> case V of good -> ok end;
fail(no_if, V) -> if V -> ok end;
fail(add, V) -> {V + 1};
fail(element, V) -> {element(1, V)};
fail(length, V) -> {length(V)};
fail(text, V) -> {integer_to_binary(V)};
fail(binary, V) -> <<1, V:8>>;
fail(map_update, V) -> (maps:from_keys([V], 1))#{other := 2};
fail(map_get, V) -> {map_get(V, maps:from_keys([{V}], 1))};
fail(record, V) -> V#point.x;
fail(bad_fun, V) -> {V(1)};
fail(in_fun, V) -> lists:map(fun(X) -> {_} = X end, [{1}, V]);
fail(in_comprehension, V) -> [{_} = X || X <- [{1}, V]];
fail(in_loop, V) -> {sum([1, 2.5, 1 bsl 70, V], 0)};
fail(library_clause, V) -> {lists:last(V)};
fail(library_bif, V) -> {lists:reverse(V, [])};
fail(undefined, V) -> {lists:V()};
fail(reraised, V) -> try {first(V)} after put(cleaned, true) end;
fail(after_a_trip, V) -> erlang:yield(), {first(V)}.

only_numbers(A, B) when is_number(A) -> A + B;
only_numbers([A], B) -> only_numbers(A, B).

first(Pair) ->
    {First, _} = Pair,
    First.

sum([X | Xs], Sum) ->
    sum(Xs,
        Sum + X);
sum([], Sum) ->
    Sum.
