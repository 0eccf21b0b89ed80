%% class: numeric
%% Does next to nothing, so that its time is the cost of a call.
-module(bench_call).
-export([input/1, run/1]).

input(small) -> 1.

run(N) -> N + 1.
