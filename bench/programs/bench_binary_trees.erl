%% class: structure
%% Builds and walks many short-lived binary trees while one long-lived tree stays reachable.
-module(bench_binary_trees).
-export([input/1, run/1]).

-define(MIN_DEPTH, 4).

input(small) -> 6;
input(large) -> 15;
input(huge) -> 18.

run(MaxDepth) ->
    LongLived = build(1, MaxDepth),
    Rounds = [
        {Depth, churn(1 bsl (MaxDepth - Depth + ?MIN_DEPTH), Depth, 0)}
     || Depth <- lists:seq(?MIN_DEPTH, MaxDepth, 2)
    ],
    {Rounds, sum(LongLived)}.

churn(0, _Depth, Total) -> Total;
churn(N, Depth, Total) -> churn(N - 1, Depth, Total + sum(build(N, Depth))).

build(Value, 0) -> {Value, nil, nil};
build(Value, Depth) -> {Value, build(2 * Value, Depth - 1), build(2 * Value + 1, Depth - 1)}.

sum(nil) -> 0;
sum({Value, Left, Right}) -> Value + sum(Left) + sum(Right).
