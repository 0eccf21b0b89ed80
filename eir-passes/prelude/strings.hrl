%% Elixir's strings. The tables that tell where a grapheme ends are too large to link, so the common
%% characters are settled here, and the VM is asked about each of the others.

-define(OF_STRINGS(Name, Args), eir:rarely(), eir:vm('Elixir.String', Name, Args)).
-define(EACH_BYTE(Byte), (Byte * 16#01010101010101)).
-define(IS_ASCII_SPACE(Byte), Byte =:= $\s; Byte >= $\t, Byte =< $\r).

%%% Graphemes

-spec 'unicode_util:gc'(term()) -> term().
'unicode_util:gc'(Text) ->
    Found =
        case Text of
            <<A/utf8, Rest/binary>> ->
                is_grapheme(A, case Rest of <<B/utf8, _/binary>> -> B; <<>> -> 0; _ -> none end)
                    andalso [A | Rest];
            [A | <<B/utf8, _/binary>>] -> is_grapheme(A, B) andalso Text;
            [A, B | _] -> is_grapheme(A, B) andalso Text;
            [A] -> is_grapheme(A, 0) andalso Text;
            _ -> (Text =:= [] orelse Text =:= <<>>) andalso []
        end,
    case Found of
        false -> eir:vm(unicode_util, gc, [Text]);
        _ -> Found
    end.

%% Whether a character is sure to be a whole grapheme when `Next' follows it.
-spec is_grapheme(term(), term()) -> boolean().
is_grapheme(Char, Next) -> Char =/= $\r andalso stands_alone(Char) andalso stands_alone(Next).

-spec stands_alone(term()) -> boolean().
stands_alone(Char) when is_integer(Char), Char >= 0, Char < 16#300 -> true;
stands_alone(Char) -> eir:stands_alone(Char) =:= true.

%% Where the grapheme at the byte `Start' ends.
-spec grapheme_end(binary(), non_neg_integer()) -> non_neg_integer().
grapheme_end(String, Start) ->
    case String of
        <<_:Start/binary, A, B, _/binary>> when A bor B < 128, A =/= $\r -> Start + 1;
        _ -> Start + (shared_grapheme_size(String, Start) band (1 bsl 48 - 1))
    end.

-spec shared_grapheme_size(binary(), non_neg_integer()) -> pos_integer().
shared_grapheme_size(String, Start) ->
    case String of
        <<_:Start/binary, "\r\n", _/binary>> ->
            2;
        <<_:Start/binary, A/utf8, Rest/binary>> ->
            case is_grapheme(A, case Rest of <<B/utf8, _/binary>> -> B; _ -> 0 end) of
                true -> byte_size(String) - Start - byte_size(Rest);
                false -> joined_size(binary_part(String, Start, byte_size(String) - Start))
            end;
        _ ->
            1
    end.

-spec joined_size(binary()) -> pos_integer().
joined_size(String) ->
    case eir:vm(unicode_util, gc, [String]) of
        [Grapheme | _] -> iolist_size(unicode:characters_to_binary([Grapheme]))
    end.

%% The byte that is `Count' graphemes on from `Start', or the end.
-spec skip_graphemes(binary(), non_neg_integer(), integer()) -> non_neg_integer().
skip_graphemes(String, Start, Count) ->
    case String of
        %% Seven bytes of ASCII with no CR, of which the last may yet be joined by what follows.
        <<_:Start/binary, Bytes:56, _/binary>> when
            Count >= 6,
            (Bytes bor ((Bytes bxor ?EACH_BYTE($\r)) - ?EACH_BYTE(1))) band ?EACH_BYTE(128) =:= 0
        ->
            skip_graphemes(String, Start + 6, Count - 6);
        _ when Count > 0, Start < byte_size(String) ->
            skip_graphemes(String, grapheme_end(String, Start), Count - 1);
        _ ->
            Start
    end.

-spec 'Elixir.String:valid?'(term()) -> boolean().
'Elixir.String:valid?'(String) when is_binary(String) ->
    iodata_bits(String, 0, ?UNICODE) =/= failed;
'Elixir.String:valid?'(Other) ->
    eir:vm('Elixir.String', 'valid?', [Other]).

-spec 'Elixir.String:length'(term()) -> non_neg_integer().
'Elixir.String:length'(String) ->
    Length = eir:string_length(String),
    case eir:failed(Length) of
        true when is_binary(String) -> count_graphemes(String, 0, 0);
        true -> eir:fail('Elixir.String', length, [String]);
        false -> Length
    end.

-spec count_graphemes(binary(), non_neg_integer(), non_neg_integer()) -> non_neg_integer().
count_graphemes(String, Start, Count) when Start < byte_size(String) ->
    count_graphemes(String, grapheme_end(String, Start), ?SUCCESSOR(Count));
count_graphemes(_, _, Count) ->
    Count.

-spec 'Elixir.String:graphemes'(term()) -> [binary()].
'Elixir.String:graphemes'(String) when is_binary(String) -> graphemes(String, 0, []);
'Elixir.String:graphemes'(Other) -> eir:fail('Elixir.String', graphemes, [Other]).

-spec graphemes(binary(), non_neg_integer(), list()) -> [binary()].
graphemes(String, Start, Tail) when Start < byte_size(String) ->
    End = grapheme_end(String, Start),
    Grapheme = piece(String, Start, End),
    [Grapheme | graphemes(String, End, Tail)];
graphemes(_, _, Tail) ->
    Tail.

-spec piece(binary(), non_neg_integer(), non_neg_integer()) -> binary().
piece(String, Start, End) when End =:= Start + 1 -> <<(binary:at(String, Start))>>;
piece(String, Start, End) -> binary_part(String, Start, End - Start).

-spec 'Elixir.String:next_grapheme'(term()) -> term().
'Elixir.String:next_grapheme'(<<>>) ->
    nil;
'Elixir.String:next_grapheme'(String) when is_binary(String) ->
    split_binary(String, grapheme_end(String, 0));
'Elixir.String:next_grapheme'(Other) ->
    eir:fail('Elixir.String', next_grapheme, [Other]).

-spec 'Elixir.String:first'(term()) -> term().
'Elixir.String:first'(String) when is_binary(String) -> grapheme_at(String, 0);
'Elixir.String:first'(Other) -> eir:fail('Elixir.String', first, [Other]).

-spec 'Elixir.String:at'(term(), term()) -> term().
'Elixir.String:at'(String, Index) when is_binary(String), is_integer(Index) ->
    case from_front(String, Index) of
        Before when Before < 0 -> nil;
        Before -> grapheme_at(String, skip_graphemes(String, 0, Before))
    end;
'Elixir.String:at'(String, Index) ->
    eir:fail('Elixir.String', at, [String, Index]).

-spec 'Elixir.String:last'(term()) -> term().
'Elixir.String:last'(String) ->
    Before = if is_binary(String) -> byte_size(String) - 2; true -> -1 end,
    case String of
        <<_:Before/binary, A, B>> when A bor B < 128, A =/= $\r -> <<B>>;
        <<_/binary>> -> 'Elixir.String:at'(String, -1);
        _ -> eir:fail('Elixir.String', last, [String])
    end.

-spec grapheme_at(binary(), non_neg_integer()) -> binary() | nil.
grapheme_at(String, Start) when Start < byte_size(String) ->
    piece(String, Start, grapheme_end(String, Start));
grapheme_at(_, _) ->
    nil.

-spec from_front(binary(), integer()) -> integer().
from_front(String, Index) when Index < 0 -> 'Elixir.String:length'(String) + Index;
from_front(_, Index) -> Index.

-spec 'Elixir.String:split_at'(term(), term()) -> {binary(), binary()}.
'Elixir.String:split_at'(String, Index) when is_binary(String), is_integer(Index) ->
    split_binary(String, skip_graphemes(String, 0, from_front(String, Index)));
'Elixir.String:split_at'(String, Index) ->
    eir:fail('Elixir.String', split_at, [String, Index]).

-spec 'Elixir.String:slice'(term(), term(), term()) -> term().
'Elixir.String:slice'(String, Index, Count) when
    is_binary(String), is_integer(Index), is_integer(Count), Count >= 0
->
    case from_front(String, Index) of
        First when First >= 0 -> slice(String, First, Count);
        _ -> ?OF_STRINGS(slice, [String, Index, Count])
    end;
'Elixir.String:slice'(String, Index, Count) ->
    ?OF_STRINGS(slice, [String, Index, Count]).

-spec 'Elixir.String:slice'(term(), term()) -> term().
'Elixir.String:slice'(String, ?RANGE(From, To, 1) = Range) when
    is_binary(String), is_integer(From), is_integer(To)
->
    case from_front(String, From) of
        First when First < 0 -> ?OF_STRINGS(slice, [String, Range]);
        First when To =:= -1 -> element(2, split_binary(String, skip_graphemes(String, 0, First)));
        First -> slice(String, First, from_front(String, To) - First + 1)
    end;
'Elixir.String:slice'(String, Range) ->
    ?OF_STRINGS(slice, [String, Range]).

-spec slice(binary(), non_neg_integer(), integer()) -> binary().
slice(String, First, Count) ->
    Start = skip_graphemes(String, 0, First),
    binary_part(String, Start, skip_graphemes(String, Start, Count) - Start).

-spec 'Elixir.String:reverse'(term()) -> binary().
'Elixir.String:reverse'(String) ->
    case is_binary(String) andalso 'Elixir.String:valid?'(String) of
        true -> reversed_text(String);
        false -> ?OF_STRINGS(reverse, [String])
    end.

-spec reversed_text(binary()) -> binary().
reversed_text(String) ->
    case is_plain(String) of
        true -> reversed_bytes(String, byte_size(String), <<>>);
        false -> iolist_to_binary(lists:reverse(graphemes(String, 0, []), []))
    end.

-spec reversed_bytes(binary(), non_neg_integer(), binary()) -> binary().
reversed_bytes(String, End, Done) when End >= 4 ->
    Start = End - 4,
    <<_:Start/binary, Bytes:32/little, _/binary>> = String,
    reversed_bytes(String, Start, <<Done/binary, Bytes:32>>);
reversed_bytes(String, End, Done) when End > 0 ->
    reversed_bytes(String, End - 1, <<Done/binary, (binary:at(String, End - 1))>>);
reversed_bytes(_, _, Done) ->
    Done.

-spec 'Elixir.String:capitalize'(term()) -> term().
'Elixir.String:capitalize'(<<A, B, _/binary>> = String) when A bor B < 128 -> capitalized(String);
'Elixir.String:capitalize'(<<A>> = String) when A < 128 -> capitalized(String);
'Elixir.String:capitalize'(Other) -> eir:vm('Elixir.String', capitalize, [Other]).

-spec capitalized(binary()) -> binary().
capitalized(<<Char, Rest/binary>>) ->
    Capital = if Char >= $a, Char =< $z -> Char - 32; true -> Char end,
    <<Capital, ('Elixir.String':downcase(Rest))/binary>>.

%%% Padding and trimming

-spec 'Elixir.String:pad_leading'(term(), term()) -> term().
'Elixir.String:pad_leading'(String, Count) -> 'Elixir.String:pad_leading'(String, Count, <<" ">>).

-spec 'Elixir.String:pad_leading'(term(), term(), term()) -> term().
'Elixir.String:pad_leading'(String, Count, Padding) ->
    case filler(String, Count, Padding) of
        none -> ?OF_STRINGS(pad_leading, [String, Count, Padding]);
        Filler -> iolist_to_binary([Filler | String])
    end.

-spec 'Elixir.String:pad_trailing'(term(), term()) -> term().
'Elixir.String:pad_trailing'(String, Count) -> 'Elixir.String:pad_trailing'(String, Count, <<" ">>).

-spec 'Elixir.String:pad_trailing'(term(), term(), term()) -> term().
'Elixir.String:pad_trailing'(String, Count, Padding) ->
    case filler(String, Count, Padding) of
        none -> ?OF_STRINGS(pad_trailing, [String, Count, Padding]);
        Filler -> iolist_to_binary([String | Filler])
    end.

-spec filler(term(), term(), term()) -> binary() | none.
filler(String, Count, <<_/utf8>> = Padding) when is_binary(String), is_integer(Count), Count >= 0 ->
    binary:copy(Padding, max(Count - 'Elixir.String:length'(String), 0));
filler(_, _, _) ->
    none.

-spec 'Elixir.String:trim'(term()) -> binary().
'Elixir.String:trim'(String) when is_binary(String) -> trimmed(String);
'Elixir.String:trim'(Other) -> eir:fail('Elixir.String', trim, [Other]).

-spec trimmed(binary()) -> binary().
trimmed(String) ->
    Start = after_spaces(String, 0),
    binary_part(String, Start, before_spaces(String, Start, byte_size(String)) - Start).

-spec 'Elixir.String:trim_leading'(term()) -> binary().
'Elixir.String:trim_leading'(String) when is_binary(String) ->
    Start = after_spaces(String, 0),
    binary_part(String, Start, byte_size(String) - Start);
'Elixir.String:trim_leading'(Other) ->
    eir:fail('Elixir.String', trim_leading, [Other]).

-spec 'Elixir.String:trim_trailing'(term()) -> binary().
'Elixir.String:trim_trailing'(String) when is_binary(String) ->
    binary_part(String, 0, before_spaces(String, 0, byte_size(String)));
'Elixir.String:trim_trailing'(Other) ->
    eir:fail('Elixir.String', trim_trailing, [Other]).

-spec after_spaces(binary(), non_neg_integer()) -> non_neg_integer().
after_spaces(String, Start) ->
    case String of
        <<_:Start/binary, Byte, _/binary>> when ?IS_ASCII_SPACE(Byte) ->
            after_spaces(String, Start + 1);
        <<_:Start/binary, Byte, _/binary>> when Byte >= 128 ->
            case shared_wide_space(String, Start) of
                0 -> Start;
                Size -> after_spaces(String, Start + Size)
            end;
        _ ->
            Start
    end.

-spec before_spaces(binary(), non_neg_integer(), non_neg_integer()) -> non_neg_integer().
before_spaces(String, Start, End) when End > Start ->
    case binary:at(String, End - 1) of
        Byte when ?IS_ASCII_SPACE(Byte) ->
            before_spaces(String, Start, End - 1);
        Byte when Byte < 128 ->
            End;
        _ ->
            case {shared_wide_space(String, End - 2), shared_wide_space(String, End - 3)} of
                {2, _} -> before_spaces(String, Start, End - 2);
                {_, 3} -> before_spaces(String, Start, End - 3);
                _ -> End
            end
    end;
before_spaces(_, _, End) ->
    End.

%% The size of the space beyond ASCII that starts at this byte, or 0.
-spec shared_wide_space(binary(), integer()) -> 0 | 2 | 3.
shared_wide_space(String, Start) ->
    case String of
        <<_:Start/binary, Char/utf8, _/binary>> when Char =:= 16#85; Char =:= 16#A0 -> 2;
        <<_:Start/binary, Char/utf8, _/binary>> when
            Char =:= 16#1680; Char >= 16#2000, Char =< 16#200A; Char =:= 16#2028; Char =:= 16#2029;
            Char =:= 16#202F; Char =:= 16#205F; Char =:= 16#3000
        ->
            3;
        _ ->
            0
    end.

%%% Splitting and replacing. A regular expression goes to the VM, with all of the call.

-spec 'Elixir.String:split'(term(), term()) -> [binary()].
'Elixir.String:split'(String, Pattern) -> 'Elixir.String:split'(String, Pattern, []).

-spec 'Elixir.String:split'(term(), term(), term()) -> [binary()].
'Elixir.String:split'(String, Pattern, Options) ->
    Pieces = case Options of
        [] when is_binary(String), Pattern =:= <<>> -> [<<>> | graphemes(String, 0, [<<>>])];
        [{trim, true}] when is_binary(String), Pattern =:= <<>> -> graphemes(String, 0, []);
        [] -> search(String, Pattern, ?PIECES, []);
        [{trim, true}] -> search(String, Pattern, ?PIECES + ?NO_EMPTY_PIECES, []);
        [{parts, 2}] -> search(String, Pattern, ?PIECES + ?FIRST_ONLY, []);
        _ -> failed
    end,
    ?OR_VM(Pieces, 'Elixir.String', split, [String, Pattern, Options]).

-spec 'Elixir.String:replace'(term(), term(), term()) -> term().
'Elixir.String:replace'(String, Pattern, New) ->
    Replaced = case is_function(New, 1) andalso search(String, Pattern, 0, []) of
        Matches when is_list(Matches) -> iolist_to_binary(rewritten(String, 0, Matches, New));
        _ -> replaced(String, Pattern, New, ?PIECES)
    end,
    ?OR_VM(Replaced, 'Elixir.String', replace, [String, Pattern, New]).

-spec rewritten(binary(), non_neg_integer(), [binary:part()], fun((binary()) -> term())) -> list().
rewritten(String, Done, [{Start, Size} | Matches], Fun) ->
    New = Fun(binary_part(String, Start, Size)),
    [binary_part(String, Done, Start - Done), New | rewritten(String, Start + Size, Matches, Fun)];
rewritten(String, Done, _, _) ->
    [binary_part(String, Done, byte_size(String) - Done)].

-spec replaced(term(), term(), term(), 0..7) -> binary() | failed.
replaced(Subject, Pattern, New, Flags) ->
    case is_binary(New) andalso search(Subject, Pattern, Flags, []) of
        [_] -> Subject;
        [First | Pieces] -> iolist_to_binary([First | each_after(New, Pieces)]);
        _ -> failed
    end.

-spec each_after(binary(), [binary()]) -> [binary()].
each_after(Separator, [Piece | Pieces]) -> [Separator, Piece | each_after(Separator, Pieces)];
each_after(_, _) -> [].

%%% Conversion

-spec 'Elixir.List:to_string'(term()) -> term().
'Elixir.List:to_string'(List) ->
    ?OR_VM(join_list(List, ?UNICODE), 'Elixir.List', to_string, [List]).
