%% class: binary
%% Huffman-codes a text into a bitstring and decodes it again; returns the bits and the text.
-module(bench_huffman).
-export([input/1, run/1]).

input(small) -> text(40);
input(large) -> text(40000);
input(huge) -> text(400000).

run(Text) ->
    Tree = tree(lists:sort([{Count, Byte} || {Byte, Count} <- maps:to_list(count(Text, #{}))])),
    Codes = maps:from_list(codes(Tree, <<>>)),
    Bits = << <<(maps:get(Byte, Codes))/bitstring>> || <<Byte>> <= Text >>,
    {Bits, decode(Bits, Tree, Tree, <<>>)}.

count(<<Byte, Rest/binary>>, Counts) ->
    count(Rest, maps:update_with(Byte, fun(N) -> N + 1 end, 1, Counts));
count(<<>>, Counts) ->
    Counts.

tree([{_, Tree}]) -> Tree;
tree([{W1, Left}, {W2, Right} | Rest]) -> tree(lists:merge([{W1 + W2, {Left, Right}}], Rest)).

codes({Left, Right}, Prefix) ->
    codes(Left, <<Prefix/bitstring, 0:1>>) ++ codes(Right, <<Prefix/bitstring, 1:1>>);
codes(Byte, Code) ->
    [{Byte, Code}].

decode(<<0:1, Rest/bitstring>>, {Left, _}, Tree, Acc) -> decode(Rest, Left, Tree, Acc);
decode(<<1:1, Rest/bitstring>>, {_, Right}, Tree, Acc) -> decode(Rest, Right, Tree, Acc);
decode(<<>>, Byte, _Tree, Acc) -> <<Acc/binary, Byte>>;
decode(Bits, Byte, Tree, Acc) -> decode(Bits, Tree, Tree, <<Acc/binary, Byte>>).

text(Count) ->
    Words = {"the ", "of ", "a ", "and ", "to ", "river ", "Quickly, ", "winter ", "boxes ", "is ",
             "harbour.\n", "just ", "seven ", "frozen ", "lamps; ", "1987 ", "Was ", "evening? "},
    iolist_to_binary([element(1 + erlang:phash2(I, tuple_size(Words)), Words) || I <- lists:seq(1, Count)]).
