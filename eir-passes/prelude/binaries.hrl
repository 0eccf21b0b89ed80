%% BIFs on binaries, iodata and text. Long work is a loop over bounded steps, so that it yields.

%% What iodata holds.
-define(BYTES, 0).
-define(BITS, 1).
-define(UNICODE, 2).
-define(LATIN1, 3).

%% What a search gives, if not the positions of all matches.
-define(PIECES, 1).
-define(NO_EMPTY_PIECES, 2).
-define(FIRST_ONLY, 4).

%% The VM makes the call if the native attempt gives `failed`.
-define(OR_VM(Attempt, M, F, Args),
    case Attempt of
        failed -> eir:vm(M, F, Args);
        Result__ -> Result__
    end).

-spec 'erlang:bs_init_writable'(term()) -> <<>>.
'erlang:bs_init_writable'(_SizeHint) -> <<>>.

%%% Iodata

-spec 'erlang:iolist_size'(iodata()) -> non_neg_integer().
'erlang:iolist_size'(Data) when is_binary(Data) ->
    byte_size(Data);
'erlang:iolist_size'(Data) ->
    case iodata_bits(Data, 0, ?BYTES) of
        failed -> eir:vm(erlang, iolist_size, [Data]);
        Bits -> Bits bsr 3
    end.

-spec 'erlang:iolist_to_binary'(iodata()) -> binary().
'erlang:iolist_to_binary'(Data) when is_binary(Data) -> Data;
'erlang:iolist_to_binary'(Data) -> ?OR_VM(join(Data, ?BYTES), erlang, iolist_to_binary, [Data]).

-spec 'erlang:list_to_binary'(iolist()) -> binary().
'erlang:list_to_binary'(List) -> ?OR_VM(join_list(List, ?BYTES), erlang, list_to_binary, [List]).

-spec 'binary:list_to_bin'(iolist()) -> binary().
'binary:list_to_bin'(List) -> ?OR_VM(join_list(List, ?BYTES), binary, list_to_bin, [List]).

-spec 'erlang:list_to_bitstring'(maybe_improper_list()) -> bitstring().
'erlang:list_to_bitstring'(List) ->
    ?OR_VM(join_list(List, ?BITS), erlang, list_to_bitstring, [List]).

-spec join_list(term(), 0..3) -> bitstring() | failed.
join_list(List, Kind) when is_list(List) -> join(List, Kind);
join_list(_, _) -> failed.

-spec join(term(), 0..3) -> bitstring() | failed.
join(Data, Kind) ->
    Step = eir:iodata_join(Data, Kind),
    case {eir:failed(Step), Step} of
        {true, _} -> failed;
        {false, {Rest, Bits}} -> join_long(Data, Rest, Bits, Kind);
        {false, Joined} -> Joined
    end.

-spec join_long(term(), term(), non_neg_integer(), 0..3) -> bitstring() | failed.
join_long(Data, Rest, Before, Kind) ->
    case iodata_bits(Rest, Before, Kind) of
        failed -> failed;
        Bits when Bits =:= bit_size(Data) -> Data;
        Bits -> fill(Data, 0, eir:iodata_blank(Bits), Kind)
    end.

-spec iodata_bits(term(), non_neg_integer(), 0..3) -> non_neg_integer() | failed.
iodata_bits(Data, Before, Kind) ->
    Step = eir:iodata_measure(Data, Before, Kind),
    case {eir:failed(Step), Step} of
        {true, _} -> failed;
        {false, {Rest, Bits}} -> iodata_bits(Rest, Bits, Kind);
        {false, Bits} -> Bits
    end.

-spec fill(term(), non_neg_integer(), binary(), 0..3) -> bitstring().
fill(Data, Before, Blank, Kind) ->
    case eir:iodata_fill(Data, Before, Blank, Kind) of
        {Rest, Bits} -> fill(Rest, Bits, Blank, Kind);
        Full -> Full
    end.

%%% Bytes

-spec 'erlang:binary_to_list'(binary()) -> [byte()].
'erlang:binary_to_list'(Binary) when is_binary(Binary) ->
    prepend_bytes(Binary, 0, byte_size(Binary), []);
'erlang:binary_to_list'(Other) ->
    eir:vm(erlang, binary_to_list, [Other]).

-spec 'erlang:binary_to_list'(binary(), pos_integer(), pos_integer()) -> [byte()].
'erlang:binary_to_list'(Binary, First, Last) when
    is_binary(Binary), is_integer(First), is_integer(Last),
    1 =< First, First =< Last, Last =< byte_size(Binary)
->
    prepend_bytes(Binary, First - 1, Last, []);
'erlang:binary_to_list'(Binary, First, Last) ->
    eir:vm(erlang, binary_to_list, [Binary, First, Last]).

-spec 'erlang:bitstring_to_list'(bitstring()) -> [byte() | bitstring()].
'erlang:bitstring_to_list'(Bitstring) when is_bitstring(Bitstring) ->
    Bytes = bit_size(Bitstring) bsr 3,
    case Bitstring of
        <<_:Bytes/binary>> -> prepend_bytes(Bitstring, 0, Bytes, []);
        <<_:Bytes/binary, Bits/bits>> -> prepend_bytes(Bitstring, 0, Bytes, [Bits])
    end;
'erlang:bitstring_to_list'(Other) ->
    eir:vm(erlang, bitstring_to_list, [Other]).

-spec prepend_bytes(bitstring(), non_neg_integer(), non_neg_integer(), list()) -> list().
prepend_bytes(Bitstring, Start, End, Tail) when End > Start ->
    Last = End - 1,
    <<_:Last/binary, Byte, _/bits>> = Bitstring,
    prepend_bytes(Bitstring, Start, Last, [Byte | Tail]);
prepend_bytes(_, _, _, Tail) ->
    Tail.

-spec 'erlang:split_binary'(binary(), non_neg_integer()) -> {binary(), binary()}.
'erlang:split_binary'(Binary, Position) ->
    case Binary of
        <<Front:Position/binary, Back/binary>> when is_integer(Position) -> {Front, Back};
        _ -> eir:vm(erlang, split_binary, [Binary, Position])
    end.

%%% Searching

-spec 'binary:match'(binary(), term()) -> binary:part() | nomatch.
'binary:match'(Subject, Pattern) ->
    ?OR_VM(first_match(Subject, Pattern, []), binary, match, [Subject, Pattern]).

-spec 'binary:match'(binary(), term(), list()) -> binary:part() | nomatch.
'binary:match'(Subject, Pattern, Options) ->
    ?OR_VM(first_match(Subject, Pattern, Options), binary, match, [Subject, Pattern, Options]).

-spec 'binary:matches'(binary(), term()) -> [binary:part()].
'binary:matches'(Subject, Pattern) ->
    ?OR_VM(search(Subject, Pattern, 0, []), binary, matches, [Subject, Pattern]).

-spec 'binary:matches'(binary(), term(), list()) -> [binary:part()].
'binary:matches'(Subject, Pattern, Options) ->
    ?OR_VM(search(Subject, Pattern, 0, Options), binary, matches, [Subject, Pattern, Options]).

-spec 'binary:split'(binary(), term()) -> [binary()].
'binary:split'(Subject, Pattern) ->
    ?OR_VM(search(Subject, Pattern, ?PIECES + ?FIRST_ONLY, []), binary, split, [Subject, Pattern]).

-spec 'binary:split'(binary(), term(), list()) -> [binary()].
'binary:split'(Subject, Pattern, Options) ->
    Pieces = split_with(Subject, Pattern, Options, ?PIECES + ?FIRST_ONLY, false),
    ?OR_VM(Pieces, binary, split, [Subject, Pattern, Options]).

-spec first_match(term(), term(), term()) -> binary:part() | nomatch | failed.
first_match(Subject, Pattern, Options) ->
    case search(Subject, Pattern, ?FIRST_ONLY, Options) of
        [Match | _] -> Match;
        [] -> nomatch;
        failed -> failed
    end.

-spec split_with(term(), term(), term(), 0..7, boolean()) -> [binary()] | failed.
split_with(Subject, Pattern, [global | Options], Flags, Trim) ->
    split_with(Subject, Pattern, Options, Flags band bnot ?FIRST_ONLY, Trim);
split_with(Subject, Pattern, [trim_all | Options], Flags, Trim) ->
    split_with(Subject, Pattern, Options, Flags bor ?NO_EMPTY_PIECES, Trim);
split_with(Subject, Pattern, [trim | Options], Flags, _) ->
    split_with(Subject, Pattern, Options, Flags, true);
split_with(Subject, Pattern, [], Flags, Trim) ->
    case search(Subject, Pattern, Flags, []) of
        Pieces when Trim, is_list(Pieces) -> without_empty_end(lists:reverse(Pieces, []));
        Pieces -> Pieces
    end;
split_with(_, _, _, _, _) ->
    failed.

-spec without_empty_end([binary()]) -> [binary()].
without_empty_end([<<>> | Reversed]) -> without_empty_end(Reversed);
without_empty_end(Reversed) -> lists:reverse(Reversed, []).

-spec search(term(), term(), 0..7, term()) -> list() | failed.
search(Subject, Pattern, Flags, []) when is_binary(Subject) ->
    search_from(Subject, Pattern, Flags, {0, 0, byte_size(Subject), []});
search(Subject, Pattern, Flags, [{scope, {Start, Length}}]) when
    is_integer(Start), is_integer(Length)
->
    search_from(Subject, Pattern, Flags, {0, Start, Start + Length, []});
search(_, _, _, _) ->
    failed.

-spec search_from(term(), term(), 0..7, {integer(), integer(), integer(), list()}) ->
    list() | failed.
search_from(Subject, Pattern, Flags, {_, _, _, Earlier} = State) ->
    Step = eir:binary_search(Subject, Pattern, Flags, State),
    case eir:failed(Step) of
        true -> failed;
        false when is_tuple(Step) -> search_from(Subject, Pattern, Flags, Step);
        false -> lists:reverse(Earlier, Step)
    end.

%%% Unicode

-spec 'unicode:characters_to_binary'(term()) -> binary() | tuple().
'unicode:characters_to_binary'(Data) ->
    ?OR_VM(join(Data, ?UNICODE), unicode, characters_to_binary, [Data]).

-spec 'unicode:characters_to_binary'(term(), term()) -> binary() | tuple().
'unicode:characters_to_binary'(Data, Encoding) ->
    ?OR_VM(to_utf8(Data, Encoding), unicode, characters_to_binary, [Data, Encoding]).

-spec 'unicode:characters_to_list'(term()) -> string() | tuple().
'unicode:characters_to_list'(Data) ->
    ?OR_VM(characters(join(Data, ?UNICODE)), unicode, characters_to_list, [Data]).

-spec 'unicode:characters_to_list'(term(), term()) -> string() | tuple().
'unicode:characters_to_list'(Data, Encoding) ->
    ?OR_VM(characters(to_utf8(Data, Encoding)), unicode, characters_to_list, [Data, Encoding]).

-spec to_utf8(term(), term()) -> binary() | failed.
to_utf8(Data, Encoding) when Encoding =:= unicode; Encoding =:= utf8 -> join(Data, ?UNICODE);
to_utf8(Data, latin1) -> join(Data, ?LATIN1);
to_utf8(_, _) -> failed.

-spec characters(binary() | failed) -> string() | failed.
characters(failed) -> failed;
characters(Utf8) -> prepend_characters(Utf8, byte_size(Utf8), []).

-spec prepend_characters(binary(), non_neg_integer(), string()) -> string().
prepend_characters(Utf8, End, Tail) ->
    case eir:utf8_to_list(Utf8, End, Tail) of
        {Start, List} -> prepend_characters(Utf8, Start, List);
        List -> List
    end.
