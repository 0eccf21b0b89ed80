%% class: binary
%% CRC-32 (IEEE) of a binary, a byte at a time, with a precomputed table stored in a tuple.
-module(bench_crc32).
-export([input/1, run/1]).

input(small) -> {table(), bytes(16 * 1024, 7, <<>>)};
input(large) -> {table(), bytes(20 * 1024 * 1024, 7, <<>>)};
input(huge) -> {table(), bytes(200 * 1024 * 1024, 7, <<>>)}.

run({Table, Data}) ->
    update(Data, Table, 16#FFFFFFFF) bxor 16#FFFFFFFF.

update(<<Byte, Rest/binary>>, Table, Crc) ->
    Index = (Crc bxor Byte) band 16#FF,
    update(Rest, Table, element(Index + 1, Table) bxor (Crc bsr 8));
update(<<>>, _Table, Crc) ->
    Crc.

table() ->
    list_to_tuple([entry(Byte, 8) || Byte <- lists:seq(0, 255)]).

entry(Crc, 0) -> Crc;
entry(Crc, Bits) when Crc band 1 =:= 1 -> entry(16#EDB88320 bxor (Crc bsr 1), Bits - 1);
entry(Crc, Bits) -> entry(Crc bsr 1, Bits - 1).

bytes(0, _Seed, Acc) ->
    Acc;
bytes(N, Seed, Acc) ->
    Next = Seed * 48271 rem 2147483647,
    bytes(N - 2, Next, <<Acc/binary, Next:16>>).
