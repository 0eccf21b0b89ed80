%% Numbers and atoms to and from text, and Unicode conversions.
-module(conf_text).
-export([cases/0]).
-export([float_text/2, float_texts/2, parse_float/1, integer_text/2, parse_integer/2, atom_text/2,
         to_atom/2, to_utf8/2, to_characters/2, long_text/2, unsigned/2]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    rand:seed(exsss, 7),
    Floats = [0.0, binary_to_term(<<131, 70, 1:1, 0:63>>), 1.0, -0.5, 2.5, 0.01, 0.0099, 0.001,
              1.0e-4, 1.2e-4, 100.0, 1000.0, 1200.0, 12300.0, 1.0e15, 1.23456789012e13, 0.999,
              1.005, -0.004, 9007199254740991.0, 9007199254740992.0, 1.0e21, 5.0e-324,
              1.7976931348623157e308, 1, a],
    Options = [[], [short], [compact], [short, compact], [{decimals, 0}], [{decimals, 2}],
               [{decimals, 0}, compact], [compact, {decimals, 4}], [{decimals, 18}],
               [{decimals, 19}], [{decimals, -1}], [{scientific, 3}], [short, {decimals, 1}],
               [short | x], [x], x],
    Random = [[Sign * rand:uniform(round(math:pow(10, Digits))) * math:pow(10, Scale)
               || Digits <- lists:seq(1, 17), Scale <- lists:seq(-22, 12), Sign <- [1, -1]],
              [rand:uniform(1 bsl 22) / (1 bsl Scale) || Scale <- lists:seq(1, 40), _ <- "many"],
              [F || _ <- lists:seq(1, 2000), <<F/float>> <- [rand:bytes(8)]]],
    FloatTexts = ["1.0", "-0.0", "+1.5", "1.", ".5", "1", "1e5", "1.0e5", "1.0E+5", "1.0e-5",
                  "1.0e", "1.0e+", "1,5", "1.5 ", " 1.5", "1.5.5", "1.0e400", "1.0e-400",
                  "4.9e-324", "0.0e9", "inf", "nan", "", "-", "--1.0", "0001.2500", "1_0.0",
                  "2.2250738585072011e-308", "0." ++ lists:duplicate(400, $3)],
    Integers = [0, 9, -10, 35, (1 bsl 59) - 1, -(1 bsl 59), 1 bsl 59, -(1 bsl 64), 3 bsl 700, 1.0],
    IntegerTexts = ["0", "-0", "+12", "", "-", "+-1", "1_000", "zZ", "fF", "102", "1 ", "٣",
                    "99999999999999999", "576460752303423488", "-576460752303423488", "zzzzzzzzzzz",
                    "zzzzzzzzzzzz", lists:duplicate(30, $0) ++ "1", lists:duplicate(300, $1),
                    "1111111111111111111111_1", "-+1111111111111111111111"],
    Bases = [2, 10, 16, 36, 1, 37, a],
    Encodings = [utf8, unicode, latin1, utf16, other],
    Chardata = [<<>>, [], <<"plain">>, <<"é€😀"/utf8>>, <<255>>, <<16#e2, 16#82>>, <<1:3>>, "aé",
                [16#20ac, [<<"é"/utf8>>, [] | <<"x">>]], [<<16#c3>>, <<16#a9>>], [16#d800],
                [16#110000], [-1], [$a | $b], <<16#ed, 16#a0, 16#80>>, <<16#c0, 16#80>>, [a], $a],
    [{float_text, [F, O]} || F <- Floats, O <- Options]
        ++ [{float_texts, [Fs, O]}
            || Fs <- Random, O <- [[], [short], [{decimals, 0}], [{decimals, 3}, compact],
                                   [{decimals, 15}]]]
        ++ [{parse_float, [T]} || Text <- FloatTexts, T <- [Text, list_to_binary(Text)]]
        ++ [{integer_text, [N, B]} || N <- Integers, B <- Bases]
        ++ [{parse_integer, [T, B]}
            || Text <- IntegerTexts, T <- [Text, unicode:characters_to_binary(Text)], B <- Bases]
        ++ [{atom_text, [A, E]}
            || A <- ['', ok, 'é', '€', list_to_atom(lists:duplicate(255, $€)), [], 1], E <- Encodings]
        ++ [{to_atom, [T, E]}
            || T <- [<<"ok">>, <<>>, <<"é"/utf8>>, <<"ok", 0>>, binary:copy(<<"x">>, 256), a],
               E <- Encodings]
        ++ [{F, [D, E]} || F <- [to_utf8, to_characters], D <- Chardata, E <- Encodings]
        ++ [{long_text, [Lead, Bad]} || Lead <- [0, 1, 2, 3], Bad <- [<<>>, <<255>>]]
        ++ [{unsigned, [N, E]} || N <- [255, 256, (1 bsl 64) - 1 | Integers], E <- [big, little, x]].

-spec float_text(term(), term()) -> term().
float_text(Float, Options) -> {float_to_binary(Float, Options), float_to_list(Float, Options)}.

-spec float_texts([float()], list()) -> term().
float_texts(Floats, Options) ->
    [try float_to_binary(F, Options) of Text -> {Text, parsed(Text)} catch _:Why -> Why end
     || F <- Floats].

-spec parsed(binary()) -> term().
parsed(Text) ->
    try <<(binary_to_float(Text))/float>> catch _:Why -> Why end.

-spec parse_float(term()) -> binary().
parse_float(Text) when is_list(Text) -> <<(list_to_float(Text))/float>>;
parse_float(Text) -> <<(binary_to_float(Text))/float>>.

-spec integer_text(term(), term()) -> term().
integer_text(N, Base) -> {integer_to_binary(N, Base), integer_to_list(N, Base), integer_to_list(N)}.

-spec parse_integer(term(), term()) -> integer().
parse_integer(Text, Base) when is_list(Text) -> list_to_integer(Text, Base);
parse_integer(Text, Base) -> binary_to_integer(Text, Base).

-spec atom_text(term(), term()) -> term().
atom_text(Atom, Encoding) -> {atom_to_list(Atom), atom_to_binary(Atom, Encoding)}.

-spec to_atom(term(), term()) -> term().
to_atom(Text, Encoding) -> {binary_to_atom(Text, Encoding), binary_to_existing_atom(Text, Encoding)}.

-spec to_utf8(term(), term()) -> term().
to_utf8(Data, Encoding) -> {unicode:characters_to_binary(Data, Encoding), unicode:bin_is_7bit(Data)}.

-spec to_characters(term(), term()) -> term().
to_characters(Data, Encoding) -> unicode:characters_to_list(Data, Encoding).

%% Steps end in the middle of characters, at each offset.
-spec long_text(0..3, binary()) -> term().
long_text(Lead, Bad) ->
    Text = <<0:Lead/unit:8, (binary:copy(<<"😀"/utf8>>, 100000))/binary, Bad/binary>>,
    Results = [unicode:characters_to_list(Text), unicode:characters_to_binary([$é, Text, Text]),
               unicode:characters_to_binary(Text, latin1)],
    erlang:phash2(Results).

-spec unsigned(term(), term()) -> term().
unsigned(N, Endian) ->
    Bytes = binary:encode_unsigned(N, Endian),
    {Bytes, binary:decode_unsigned(Bytes), binary:decode_unsigned(<<0, Bytes/binary, 0>>, Endian)}.
