%% OTP's `string' and `binary'. The first works on graphemes, through tables and compiled patterns that
%% only the VM has. In ASCII without CR, a grapheme is a byte.

%% False of a binary that starts within a byte, which so takes the library's own way.
-spec is_ascii(term()) -> boolean().
is_ascii(Text) -> is_binary(Text) andalso eir:is_ascii(Text).

-spec is_plain(term()) -> boolean().
is_plain(Text) -> is_ascii(Text) andalso search(Text, <<"\r">>, ?FIRST_ONLY, []) =:= [].

%% Whether it is so up to this byte, and that byte too.
-spec is_plain_through(binary(), non_neg_integer()) -> boolean().
is_plain_through(Text, Last) -> is_plain(binary_part(Text, 0, min(Last + 1, byte_size(Text)))).

%% A string of ASCII is worked on as a binary.
-spec as_binary(term()) -> term().
as_binary(Text) ->
    case is_list(Text) andalso are_ascii(Text) of
        true -> list_to_binary(Text);
        false -> Text
    end.

-spec pieces_like(term(), [binary()] | failed) -> [binary() | string()] | failed.
pieces_like(Text, Pieces) when is_list(Text), is_list(Pieces) -> [binary_to_list(It) || It <- Pieces];
pieces_like(_, Pieces) -> Pieces.

-spec 'string:length'(term()) -> term().
'string:length'(Text) ->
    Binary = as_binary(Text),
    case is_binary(Binary) andalso 'Elixir.String:valid?'(Binary) of
        true -> 'Elixir.String:length'(Binary);
        false -> eir:vm(string, length, [Text])
    end.

-spec 'string:lowercase'(term()) -> term().
'string:lowercase'(Text) -> ?OR_VM(shift_letters(Text, $A, 32), string, lowercase, [Text]).

-spec 'string:uppercase'(term()) -> term().
'string:uppercase'(Text) -> ?OR_VM(shift_letters(Text, $a, -32), string, uppercase, [Text]).

-spec shift_letters(term(), $A | $a, 32 | -32) -> binary() | string() | failed.
shift_letters(Text, First, By) ->
    Shift = fun(Char) -> if Char >= First, Char < First + 26 -> Char + By; true -> Char end end,
    case {is_ascii(Text), are_ascii(Text)} of
        {true, _} -> << <<(Shift(Char))>> || <<Char>> <= Text >>;
        {_, true} -> [Shift(Char) || Char <- Text];
        _ -> failed
    end.

-spec are_ascii(term()) -> boolean().
are_ascii([Char | Chars]) when is_integer(Char), Char >= 0, Char < 128 -> are_ascii(Chars);
are_ascii(Tail) -> Tail =:= [].

-spec 'string:titlecase'(term()) -> term().
'string:titlecase'(<<Char, Rest/binary>>) when Char >= $a, Char =< $z -> <<(Char - 32), Rest/binary>>;
'string:titlecase'([Char | Rest]) when is_integer(Char), Char >= $a, Char =< $z, is_list(Rest) -> [Char - 32 | Rest];
'string:titlecase'(<<Char, _/binary>> = Text) when Char < 128 -> Text;
'string:titlecase'(Text) -> eir:vm(string, titlecase, [Text]).

-spec 'string:trim'(term()) -> term().
'string:trim'(Text) ->
    Binary = as_binary(Text),
    case is_ascii(Binary) of
        true when is_list(Text) -> binary_to_list(trimmed(Binary));
        true -> trimmed(Binary);
        false -> eir:vm(string, trim, [Text])
    end.

-spec 'string:slice'(term(), term(), term()) -> term().
'string:slice'(Text, Start, Count) ->
    case
        is_binary(Text) andalso is_integer(Start) andalso is_integer(Count)
            andalso Start >= 0 andalso Count > 0 andalso is_plain_through(Text, Start + Count)
    of
        true ->
            First = min(Start, byte_size(Text)),
            binary_part(Text, First, min(Count, byte_size(Text) - First));
        false ->
            eir:vm(string, slice, [Text, Start, Count])
    end.

-spec 'string:to_integer'(term()) -> term().
'string:to_integer'(Text) ->
    case is_binary(Text) andalso leading_integer(Text) of
        {_, <<>>} = Found -> Found;
        {_, <<Next, _/binary>>} = Found when Next < 128, Next < $+ orelse Next > $- -> Found;
        _ -> eir:vm(string, to_integer, [Text])
    end.

-spec 'string:find'(term(), term()) -> term().
'string:find'(Text, Needle) ->
    case first_occurrence(Text, Needle) of
        {Start, _} -> binary_part(Text, Start, byte_size(Text) - Start);
        nomatch -> nomatch;
        failed -> eir:vm(string, find, [Text, Needle])
    end.

-spec 'string:split'(term(), term()) -> term().
'string:split'(Text, Needle) -> 'string:split'(Text, Needle, leading).

-spec 'string:split'(term(), term(), term()) -> term().
'string:split'(Text, Needle, all) ->
    Binary = as_binary(Text),
    Pieces = case is_plain(Binary) of
        true -> pieces_like(Text, search(Binary, plain_needle(Needle), ?PIECES, []));
        false -> failed
    end,
    ?OR_VM(Pieces, string, split, [Text, Needle, all]);
'string:split'(Text, Needle, Where) ->
    case Where =:= leading andalso first_occurrence(Text, Needle) of
        {Start, Size} ->
            <<Before:Start/binary, _:Size/binary, After/binary>> = Text,
            [Before, After];
        nomatch ->
            [Text];
        _ ->
            eir:vm(string, split, [Text, Needle, Where])
    end.

-spec first_occurrence(term(), term()) -> binary:part() | nomatch | failed.
first_occurrence(Text, Needle) ->
    case first_match(Text, plain_needle(Needle), []) of
        {Start, Size} = Found ->
            case is_plain_through(Text, Start + Size) of
                true -> Found;
                false -> failed
            end;
        Other ->
            Other
    end.

-spec plain_needle(term()) -> binary() | failed.
plain_needle(Needle) ->
    Joined = join(Needle, ?UNICODE),
    case is_plain(Joined) of
        true -> Joined;
        false -> failed
    end.

-spec 'string:lexemes'(term(), term()) -> term().
'string:lexemes'(Text, Separators) ->
    Binary = as_binary(Text),
    Pieces = case Separators =/= [] andalso are_ascii(Separators) andalso is_plain(Binary) of
        true -> search(Binary, [<<Char>> || Char <- Separators], ?PIECES + ?NO_EMPTY_PIECES, []);
        false -> failed
    end,
    ?OR_VM(pieces_like(Text, Pieces), string, lexemes, [Text, Separators]).

-spec 'binary:part'(term(), term()) -> term().
'binary:part'(Binary, {Start, Length}) when
    is_binary(Binary), is_binary(binary_part(Binary, Start, Length))
->
    binary_part(Binary, Start, Length);
'binary:part'(Binary, Part) ->
    eir:vm(binary, part, [Binary, Part]).

-spec 'binary:replace'(term(), term(), term(), term()) -> term().
'binary:replace'(Subject, Pattern, New, Options) ->
    Replaced = case Options of
        [global] -> replaced(Subject, Pattern, New, ?PIECES);
        [] -> replaced(Subject, Pattern, New, ?PIECES + ?FIRST_ONLY);
        _ -> failed
    end,
    ?OR_VM(Replaced, binary, replace, [Subject, Pattern, New, Options]).
