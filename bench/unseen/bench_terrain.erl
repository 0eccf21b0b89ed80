%% class: numeric
%% Makes a height map from octaves of gradient noise; returns rows of heights in metres.
-module(bench_terrain).
-export([input/1, run/1]).

-record(config, {width, height, octaves = 5, scale = 0.02, persistence = 0.5, permutation}).

input(small) -> #config{width = 6, height = 4, permutation = permutation()};
input(large) -> #config{width = 256, height = 100, permutation = permutation()};
input(huge) -> #config{width = 256, height = 1000, permutation = permutation()}.

run(#config{width = Width, height = Height, scale = Scale} = Config) ->
    [[round(2000 * fractal(X * Scale, Y * Scale, Config)) || X <- lists:seq(0, Width - 1)]
     || Y <- lists:seq(0, Height - 1)].

fractal(X, Y, #config{octaves = Octaves, persistence = Persistence, permutation = Perm}) ->
    {Sum, _, _} =
        lists:foldl(fun(_, {Acc, Frequency, Amplitude}) ->
                        Value = noise(X * Frequency, Y * Frequency, Perm),
                        {Acc + Value * Amplitude, Frequency * 2, Amplitude * Persistence}
                    end, {0, 1, 1}, lists:seq(1, Octaves)),
    Sum.

noise(X, Y, Perm) ->
    {Col, Row} = {floor(X), floor(Y)},
    {Dx, Dy} = {X - Col, Y - Row},
    Corner = fun(I, J) -> gradient(hash(hash(Col + I, Perm) + Row + J, Perm), Dx - I, Dy - J) end,
    U = fade(Dx),
    lerp(fade(Dy), lerp(U, Corner(0, 0), Corner(1, 0)), lerp(U, Corner(0, 1), Corner(1, 1))).

hash(N, Perm) -> element(N band 255 + 1, Perm).

gradient(Hash, X, Y) ->
    case Hash band 7 of
        0 -> X + Y;
        1 -> X - Y;
        2 -> Y - X;
        3 -> -X - Y;
        4 -> X;
        5 -> -X;
        6 -> Y;
        7 -> -Y
    end.

fade(T) -> T * T * T * (T * (T * 6 - 15) + 10).

lerp(T, A, B) -> A + T * (B - A).

permutation() ->
    list_to_tuple([I || {_, I} <- lists:sort([{erlang:phash2(I), I} || I <- lists:seq(0, 255)])]).
