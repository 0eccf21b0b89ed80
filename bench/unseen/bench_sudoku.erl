%% class: structure
%% Solves sudokus by striking candidates from a tuple of cells, and guessing; returns the grids.
-module(bench_sudoku).
-export([input/1, run/1]).

input(small) -> {peers(), [puzzle(1, 30)]};
input(large) -> {peers(), [puzzle(I, 68) || I <- lists:seq(1, 250)]};
input(huge) -> {peers(), [puzzle(I, 68) || I <- lists:seq(1, 2500)]}.

run({Peers, Puzzles}) ->
    [solve(Puzzle, Peers) || Puzzle <- Puzzles].

solve(Digits, Peers) ->
    Givens = [{Cell, D} || {Cell, D} <- lists:zip(lists:seq(1, 81), Digits), D =/= 0],
    Empty = erlang:make_tuple(81, lists:seq(1, 9)),
    Grid = lists:foldl(fun({Cell, D}, G) -> assign(G, Cell, D, Peers) end, Empty, Givens),
    case search(Grid, Peers) of
        false -> unsolvable;
        Solved -> lists:append(tuple_to_list(Solved))
    end.

assign(false, _Cell, _Digit, _Peers) ->
    false;
assign(Grid, Cell, Digit, Peers) ->
    strike(element(Cell, Peers), Digit, setelement(Cell, Grid, [Digit]), Peers).

strike(_, _Digit, false, _Peers) ->
    false;
strike([], _Digit, Grid, _Peers) ->
    Grid;
strike([Cell | Cells], Digit, Grid, Peers) ->
    Candidates = element(Cell, Grid),
    Next = case lists:member(Digit, Candidates) andalso lists:delete(Digit, Candidates) of
               false -> Grid;
               [] -> false;
               [Only] -> assign(Grid, Cell, Only, Peers);
               Fewer -> setelement(Cell, Grid, Fewer)
           end,
    strike(Cells, Digit, Next, Peers).

search(false, _Peers) ->
    false;
search(Grid, Peers) ->
    case [{length(Ds), Cell, Ds} || Cell <- lists:seq(1, 81), [_, _ | _] = Ds <- [element(Cell, Grid)]] of
        [] ->
            Grid;
        Open ->
            {_, Cell, Digits} = lists:min(Open),
            guess(Digits, Cell, Grid, Peers)
    end.

guess([], _Cell, _Grid, _Peers) ->
    false;
guess([Digit | Digits], Cell, Grid, Peers) ->
    case search(assign(Grid, Cell, Digit, Peers), Peers) of
        false -> guess(Digits, Cell, Grid, Peers);
        Solved -> Solved
    end.

peers() ->
    Cells = lists:seq(0, 80),
    list_to_tuple([[B + 1 || B <- Cells, A =/= B, sees(A, B)] || A <- Cells]).

sees(A, B) ->
    A div 9 =:= B div 9 orelse A rem 9 =:= B rem 9
        orelse {A div 27, A rem 9 div 3} =:= {B div 27, B rem 9 div 3}.

puzzle(Seed, PercentBlank) ->
    [case erlang:phash2({Seed, Row, Col}, 100) < PercentBlank of
         true -> 0;
         false -> 1 + (Row * 3 + Row div 3 + Col + Seed) rem 9
     end || Row <- lists:seq(0, 8), Col <- lists:seq(0, 8)].
