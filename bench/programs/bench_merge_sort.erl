%% class: structure
%% Top-down merge sort of a list of integers; returns the sorted list.
-module(bench_merge_sort).
-export([input/1, run/1]).

input(small) -> numbers(600, 13);
input(large) -> numbers(250000, 13);
input(huge) -> numbers(2500000, 13).

run(List) -> sort(List).

sort([]) ->
    [];
sort([_] = List) ->
    List;
sort(List) ->
    {Left, Right} = lists:split(length(List) div 2, List),
    merge(sort(Left), sort(Right)).

merge([X | Xs], [Y | _] = Ys) when X =< Y -> [X | merge(Xs, Ys)];
merge([_ | _] = Xs, [Y | Ys]) -> [Y | merge(Xs, Ys)];
merge([], Ys) -> Ys;
merge(Xs, []) -> Xs.

numbers(0, _Seed) ->
    [];
numbers(N, Seed) ->
    Next = Seed * 48271 rem 2147483647,
    [Next rem 1000000 | numbers(N - 1, Next)].
