-module(collatz).

-export([longest/1]).

-niffy([longest/1]).

%% The length and the start of the longest sequence that starts at `Limit' or below.
-spec longest(pos_integer()) -> {pos_integer(), pos_integer()}.
longest(Limit) ->
    lists:max([{count(Start, 1), Start} || Start <- lists:seq(1, Limit)]).

-spec count(pos_integer(), pos_integer()) -> pos_integer().
count(1, Count) -> Count;
count(N, Count) -> count(collatz_step:next(N), Count + 1).
