%% class: numeric
%% Multiplies two square float matrices stored as lists of rows; returns the product.
-module(bench_matmul).
-export([input/1, run/1]).

input(small) -> matrices(16);
input(large) -> matrices(150);
input(huge) -> matrices(323).

run({A, B}) ->
    Columns = transpose(B),
    [[dot(Row, Column, 0.0) || Column <- Columns] || Row <- A].

dot([X | Xs], [Y | Ys], Sum) -> dot(Xs, Ys, Sum + X * Y);
dot([], [], Sum) -> Sum.

transpose([[] | _]) -> [];
transpose(Rows) -> [[hd(Row) || Row <- Rows] | transpose([tl(Row) || Row <- Rows])].

matrices(N) ->
    {A, Seed} = matrix(N, 20011),
    {B, _} = matrix(N, Seed),
    {A, B}.

matrix(N, Seed) ->
    Indices = lists:seq(1, N),
    Row = fun(_, S) -> lists:mapfoldl(fun cell/2, S, Indices) end,
    lists:mapfoldl(Row, Seed, Indices).

cell(_, Seed) ->
    Next = Seed * 48271 rem 2147483647,
    {Next / 2147483647 - 0.5, Next}.
