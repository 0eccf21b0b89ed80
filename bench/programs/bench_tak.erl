%% class: numeric
%% Takeuchi's function: nested non-tail calls and integer comparisons.
-module(bench_tak).
-export([input/1, run/1]).

input(small) -> {15, 10, 5};
input(large) -> {30, 20, 11};
input(huge) -> {31, 22, 11}.

run({X, Y, Z}) -> tak(X, Y, Z).

tak(X, Y, Z) when Y < X ->
    tak(tak(X - 1, Y, Z), tak(Y - 1, Z, X), tak(Z - 1, X, Y));
tak(_X, _Y, Z) ->
    Z.
