%% class: numeric
%% Calls a fun that was made on the BEAM, with four values live across each call.
-module(bench_trip).
-export([input/1, run/1]).

input(shallow) -> {0, fun(X) -> X end};
input(deep) -> {100000, fun(X) -> X end}.

run({Depth, Fun}) -> descend(Depth, Fun).

descend(0, Fun) -> trips(2000000, Fun, 1, 2);
descend(Depth, Fun) -> (descend(Depth - 1, Fun) * 31 + Depth) rem 65521.

trips(0, _Fun, A, B) -> A + B;
trips(N, Fun, A, B) -> trips(N - 1, Fun, B, A bxor Fun(N)).
