%% Integers of many digits, with carries that run their whole length, and the limit on their size.
-module(conf_bignums).
-export([cases/0]).
-export([arithmetic/2, bitwise/2, shifts/1, with_float/2, from_float/1, near_limit/2]).

-spec cases() -> [{atom(), list()}].
cases() ->
    Magnitudes = [(1 bsl (64 * Digits)) + Offset || Digits <- [1, 2, 3, 30], Offset <- [-1, 0, 1]]
        ++ [noise(Digits) || Digits <- [1, 2, 3, 5, 24, 25, 70]] ++ [1, 1 bsl 59, 1 bsl 127],
    Integers = [0 | [Sign * Magnitude || Magnitude <- Magnitudes, Sign <- [1, -1]]],
    Floats = [0.0, 0.5, -0.5, -1.0, 1.0e18, 18446744073709551616.0, -18446744073709551616.0,
              3.402823669209385e38, 1.7976931348623157e308, -1.0e300],
    Edges = [(1 bsl 53) + 1, (1 bsl 128) + (1 bsl 75) + 1, (1 bsl 1024) - (1 bsl 970),
             (1 bsl 1024) - (1 bsl 971), 1 bsl 1024],
    [{F, [A, Integers]} || F <- [arithmetic, bitwise], A <- Integers]
        ++ [{shifts, [A]} || A <- Integers]
        ++ [{with_float, [A, Float]} || A <- Edges ++ Integers, Float <- Floats]
        ++ [{from_float, [Float]} || Float <- Floats]
        ++ [{near_limit, [How, Bits]} || How <- [shift, add, multiply, invert],
                                         Limit <- [4194240, 33554368], Bits <- [Limit - 1, Limit]].

-spec noise(pos_integer()) -> pos_integer().
noise(Digits) ->
    Append = fun(I, Sum) -> (Sum bsl 64) + I * 16#9E3779B97F4A7C15 rem (1 bsl 64) end,
    lists:foldl(Append, 0, lists:seq(1, Digits)).

-spec arithmetic(integer(), [integer()]) -> list().
arithmetic(A, Others) ->
    [{A + B, A - B, A * B, A < B, A =:= B, B =/= 0 andalso {A div B, A rem B}} || B <- Others].

-spec bitwise(integer(), [integer()]) -> list().
bitwise(A, Others) -> [bnot A, -A, abs(A) | [{A band B, A bor B, A bxor B} || B <- Others]].

-spec shifts(integer()) -> list().
shifts(A) -> [{A bsl Bits, A bsr Bits} || Bits <- [0, 1, 63, 64, 65, 127, 128, 191, 192, 1920, 5000]].

-spec with_float(integer(), float()) -> list().
with_float(A, Float) ->
    Attempts = [fun() -> A + Float end, fun() -> Float - A end, fun() -> A * Float end,
                fun() -> float(A) end],
    [A < Float, A == Float, Float < A
     | [try Attempt() catch error:Reason -> Reason end || Attempt <- Attempts]].

-spec from_float(float()) -> tuple().
from_float(Float) ->
    Whole = trunc(Float),
    {Whole, round(Float), Whole == Float, Whole + 1 > Float, Whole - 1 < Float}.

%% Each makes an integer of `Bits + 1' bits.
-spec near_limit(atom(), pos_integer()) -> integer().
near_limit(shift, Bits) -> (1 bsl Bits) bsr (Bits - 3);
near_limit(add, Bits) -> Half = 1 bsl (Bits - 1), (Half + Half) bsr (Bits - 3);
near_limit(multiply, Bits) -> ((1 bsl (Bits - 70)) * (1 bsl 70)) bsr (Bits - 3);
near_limit(invert, Bits) -> Half = 1 bsl (Bits - 1), (bnot (Half - 1 + Half)) bsr (Bits - 3).
