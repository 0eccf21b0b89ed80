%% class: structure
%% Inserts pairs into a persistent red-black tree, then looks keys up; returns hits and the tree.
-module(bench_rbtree).
-export([input/1, run/1]).

input(small) -> workload(300);
input(large) -> workload(80000);
input(huge) -> workload(800000).

run({Pairs, Probes}) ->
    Tree = lists:foldl(fun({Key, Value}, T) -> insert(Key, Value, T) end, leaf, Pairs),
    Found = [Value || Key <- Probes, {ok, Value} <- [find(Key, Tree)]],
    {length(Found), lists:sum(Found), Tree}.

find(_Key, leaf) -> error;
find(Key, {_, Left, K, _, _}) when Key < K -> find(Key, Left);
find(Key, {_, _, K, _, Right}) when Key > K -> find(Key, Right);
find(_Key, {_, _, _, Value, _}) -> {ok, Value}.

insert(Key, Value, Tree) ->
    {_, Left, K, V, Right} = add(Key, Value, Tree),
    {black, Left, K, V, Right}.

add(Key, Value, leaf) ->
    {red, leaf, Key, Value, leaf};
add(Key, Value, {Colour, Left, K, V, Right}) when Key < K ->
    balance(Colour, add(Key, Value, Left), K, V, Right);
add(Key, Value, {Colour, Left, K, V, Right}) when Key > K ->
    balance(Colour, Left, K, V, add(Key, Value, Right));
add(Key, Value, {Colour, Left, _, _, Right}) ->
    {Colour, Left, Key, Value, Right}.

balance(black, {red, {red, A, K1, V1, B}, K2, V2, C}, K3, V3, D) ->
    {red, {black, A, K1, V1, B}, K2, V2, {black, C, K3, V3, D}};
balance(black, {red, A, K1, V1, {red, B, K2, V2, C}}, K3, V3, D) ->
    {red, {black, A, K1, V1, B}, K2, V2, {black, C, K3, V3, D}};
balance(black, A, K1, V1, {red, {red, B, K2, V2, C}, K3, V3, D}) ->
    {red, {black, A, K1, V1, B}, K2, V2, {black, C, K3, V3, D}};
balance(black, A, K1, V1, {red, B, K2, V2, {red, C, K3, V3, D}}) ->
    {red, {black, A, K1, V1, B}, K2, V2, {black, C, K3, V3, D}};
balance(Colour, Left, K, V, Right) ->
    {Colour, Left, K, V, Right}.

workload(N) ->
    {lists:zip(keys(N, 4 * N, 17), lists:seq(1, N)), keys(N, 4 * N, 19001)}.

keys(0, _Range, _Seed) ->
    [];
keys(N, Range, Seed) ->
    Next = Seed * 48271 rem 2147483647,
    [Next rem Range | keys(N - 1, Range, Next)].
