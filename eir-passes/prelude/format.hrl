%% io_lib:format/2, for the usual directives. The library's result is flat, but for the text of each ~s,
%% ~w and ~p, which is one element.

-spec 'io_lib:format'(term(), term()) -> term().
'io_lib:format'(Format, Args) -> ?OR_VM(shared_formatted(Format, Args), io_lib, format, [Format, Args]).

-spec shared_formatted(term(), term()) -> list() | failed.
shared_formatted(Format, Args) when is_binary(Format) -> formatted(binary_to_list(Format), Args, []);
shared_formatted(Format, Args) -> formatted(Format, Args, []).

-spec formatted(term(), term(), list()) -> list() | failed.
formatted("~n" ++ Format, Args, Done) ->
    formatted(Format, Args, [$\n | Done]);
formatted("~~" ++ Format, Args, Done) ->
    formatted(Format, Args, [$~ | Done]);
formatted([$~ | Format], [Arg | Args], Done) ->
    case directive(Format, Arg) of
        {Rest, Text} when is_list(Text) -> formatted(Rest, Args, lists:reverse(Text, Done));
        _ -> failed
    end;
formatted([Char | Format], Args, Done) when is_integer(Char), Char >= 0, Char =/= $~, Char < 16#D800 ->
    formatted(Format, Args, [Char | Done]);
formatted([], [], Done) ->
    lists:reverse(Done, []);
formatted(_, _, _) ->
    failed.

%% The rest of the format, and the elements of the result.
-spec directive(term(), term()) -> {term(), list() | failed} | false.
directive([$s | Rest], Atom) when is_atom(Atom) ->
    Name = atom_to_list(Atom),
    {Rest, case are_ascii(Name) of true -> Name; false -> failed end};
directive([$s | Rest], Binary) when is_binary(Binary) ->
    {Rest, [binary_to_list(Binary)]};
directive("ts" ++ Rest, Binary) when is_binary(Binary) ->
    {Rest, case characters(join(Binary, ?UNICODE)) of failed -> failed; Chars -> [Chars] end};
directive([$s | Rest], List) ->
    are_ascii(List) andalso {Rest, [List]};
directive("ts" ++ Rest, List) ->
    are_ascii(List) andalso {Rest, [List]};
directive([Kind | Rest], Integer) when Kind =:= $w orelse Kind =:= $p, is_integer(Integer) ->
    {Rest, [integer_to_list(Integer)]};
directive([$c | Rest], Char) when is_integer(Char) ->
    {Rest, [Char band 255]};
directive(Format, Number) ->
    {Width, AfterWidth} = format_count(Format, none),
    {Precision, AfterPrecision} = case AfterWidth of
        [$. | Digits] -> format_count(Digits, none);
        _ -> {none, AfterWidth}
    end,
    case AfterPrecision of
        [$., Pad, Kind | Rest] when Pad =:= $0; Pad =:= $\s ->
            {Rest, right_aligned(number_text(Kind, Precision, Number), Width, Pad)};
        [Kind | Rest] ->
            {Rest, right_aligned(number_text(Kind, Precision, Number), Width, $\s)};
        _ ->
            false
    end.

-spec format_count(term(), non_neg_integer() | none) -> {non_neg_integer() | none, term()}.
format_count([Digit | Rest], Count) when is_integer(Digit), Digit >= $0, Digit =< $9 ->
    case Count of
        none -> format_count(Rest, Digit - $0);
        _ when Count < 100 -> format_count(Rest, Count * 10 + Digit - $0);
        _ -> {none, failed}
    end;
format_count(Rest, Count) ->
    {Count, Rest}.

-spec number_text(term(), non_neg_integer() | none, term()) -> string() | failed.
number_text(Kind, none, Integer) when Kind =:= $b orelse Kind =:= $B, is_integer(Integer) ->
    integer_to_list(Integer);
number_text($B, Base, Integer) when is_integer(Integer), Base >= 2, Base =< 36 ->
    integer_to_list(Integer, Base);
number_text($b, Base, Integer) when is_integer(Integer), Base >= 2, Base =< 36 ->
    [Char bor 32 || Char <- integer_to_list(Integer, Base)];
number_text($f, none, Float) ->
    number_text($f, 6, Float);
number_text($f, Places, Float) when Places >= 1 ->
    case rounded(Float, Places, 0.5) of
        failed -> failed;
        Near -> float_to_list(Near, [{decimals, Places}])
    end;
number_text(_, _, _) ->
    failed.

-spec right_aligned(string() | failed, non_neg_integer() | none, char()) -> string() | failed.
right_aligned(Text, none, _) -> Text;
right_aligned(Text, Width, Pad) when length(Text) =< Width -> padded(Width - length(Text), Pad, Text);
right_aligned(_, _, _) -> failed.

-spec padded(non_neg_integer(), char(), string()) -> string().
padded(0, _, Text) -> Text;
padded(Count, Pad, Text) -> padded(Count - 1, Pad, [Pad | Text]).
