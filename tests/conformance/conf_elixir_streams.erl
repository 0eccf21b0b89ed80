%% Streams: each stage's effects in order, halting, suspension and clean-up.
-module(conf_elixir_streams).
-export([cases/0]).
-export([stages/2, chunks/2, suspended/2]).

-define(NAMES_STREAM, true).
-define(STREAM, 'Elixir.Stream').
-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Enums = [[], [3, 1, 2, 2, 7, 1], [1, a], [1 | 2], range(10, -3, -4), #{a => 1}, resource, other],
    [{Name, [Enum, Count]} || Name <- [stages, chunks, suspended], Enum <- Enums, Count <- [0, 1, 2, 3, 5]].

-spec stages(_, _) -> term().
stages(Enum, Count) ->
    Add = fun(N, Stream) -> ?STREAM:map(Stream, fun(X) -> noted(X * 2 + N) end) end,
    ?WATCHED(?ENUM:take(lists:foldl(Add, source(Enum), lists:seq(1, Count)), 4)).
-spec chunks(_, _) -> term().
chunks(Enum, Count) -> ?WATCHED(?ENUM:take(?STREAM:chunk_every(?STREAM:with_index(source(Enum)), 4), Count)).
-spec suspended(_, _) -> term().
suspended(Enum, Count) ->
    Taken = ?STREAM:take(?STREAM:reject(source(Enum), fun(X) -> noted(X) =:= 2 end), Count),
    ?WATCHED(?ENUM:zip(?STREAM:chunk_every(Taken, 2), [a, b, c])).

-spec source(term()) -> term().
source(resource) ->
    ?STREAM:resource(fun() -> 0 end, fun(6) -> {halt, 6}; (N) -> {[noted(N)], N + 1} end, fun(N) -> noted({closed, N}) end);
source(Enum) ->
    Enum.
