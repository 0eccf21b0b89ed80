%% class: binary
%% Base64-encodes a binary by appending to an accumulator; returns the encoded binary.
-module(bench_base64).
-export([input/1, run/1]).

-define(ALPHABET,
    {$A, $B, $C, $D, $E, $F, $G, $H, $I, $J, $K, $L, $M, $N, $O, $P,
     $Q, $R, $S, $T, $U, $V, $W, $X, $Y, $Z, $a, $b, $c, $d, $e, $f,
     $g, $h, $i, $j, $k, $l, $m, $n, $o, $p, $q, $r, $s, $t, $u, $v,
     $w, $x, $y, $z, $0, $1, $2, $3, $4, $5, $6, $7, $8, $9, $+, $/}).

input(small) -> bytes(8192, 11, <<>>);
input(large) -> bytes(10000000, 11, <<>>);
input(huge) -> bytes(100000000, 11, <<>>).

run(Data) -> encode(Data, <<>>).

encode(<<A:6, B:6, C:6, D:6, Rest/binary>>, Acc) ->
    encode(Rest, <<Acc/binary, (digit(A)), (digit(B)), (digit(C)), (digit(D))>>);
encode(<<A:6, B:6, C:4>>, Acc) ->
    <<Acc/binary, (digit(A)), (digit(B)), (digit(C bsl 2)), $=>>;
encode(<<A:6, B:2>>, Acc) ->
    <<Acc/binary, (digit(A)), (digit(B bsl 4)), $=, $=>>;
encode(<<>>, Acc) ->
    Acc.

digit(N) -> element(N + 1, ?ALPHABET).

bytes(0, _Seed, Acc) ->
    Acc;
bytes(N, Seed, Acc) ->
    Next = Seed * 48271 rem 2147483647,
    bytes(N - 2, Next, <<Acc/binary, Next:16>>).
