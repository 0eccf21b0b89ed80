%% class: idiomatic
%% Shortest paths over a road grid with maps and a gb_sets queue; returns the map of distances.
-module(bench_dijkstra).
-export([input/1, run/1]).

input(small) -> {grid(9), 0};
input(large) -> {grid(210), 0};
input(huge) -> {grid(664), 0}.

run({Graph, Source}) ->
    search(gb_sets:singleton({0, Source}), #{Source => 0}, Graph).

search(Queue, Distances, Graph) ->
    case gb_sets:is_empty(Queue) of
        true ->
            Distances;
        false ->
            {{Distance, Node}, Rest} = gb_sets:take_smallest(Queue),
            {NewQueue, NewDistances} = lists:foldl(
                fun({To, Weight}, Acc) -> relax(To, Distance + Weight, Acc) end,
                {Rest, Distances},
                maps:get(Node, Graph, [])
            ),
            search(NewQueue, NewDistances, Graph)
    end.

relax(Node, Distance, {Queue, Distances} = Unchanged) ->
    case Distances of
        #{Node := Known} when Known =< Distance ->
            Unchanged;
        #{Node := Known} ->
            Without = gb_sets:delete({Known, Node}, Queue),
            {gb_sets:insert({Distance, Node}, Without), Distances#{Node := Distance}};
        #{} ->
            {gb_sets:insert({Distance, Node}, Queue), Distances#{Node => Distance}}
    end.

grid(Side) ->
    {Nodes, _} = lists:mapfoldl(
        fun(Node, Seed) ->
            {Edges, Next} = lists:mapfoldl(fun edge/2, Seed, neighbours(Node, Side)),
            {{Node, Edges}, Next}
        end,
        23,
        lists:seq(0, Side * Side - 1)
    ),
    maps:from_list(Nodes).

neighbours(Node, Side) ->
    {X, Y} = {Node rem Side, Node div Side},
    [
        Ny * Side + Nx
     || {Nx, Ny} <- [{X - 1, Y}, {X + 1, Y}, {X, Y - 1}, {X, Y + 1}],
        Nx >= 0, Nx < Side, Ny >= 0, Ny < Side
    ].

edge(To, Seed) ->
    Next = Seed * 48271 rem 2147483647,
    {{To, 1 + Next rem 100}, Next}.
