%% Elixir's strings, and numbers in text.
-module(conf_elixir_text).
-export([cases/0]).
-export([measure/1, graphemes/1, next_grapheme/1, ends/1, reverse/1, capitalize/1, trim/1,
         parse/1, to_string/1, cluster/1, at/2, split_at/2, slice/3, slice_range/3,
         pad/3, split/3, replace/3, rewrite/2, time_unit/3, round_all/2, neighbours/2]).

-define(STRING, 'Elixir.String').

-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Unary = [Name || {Name, 1} <- module_info(exports), Name =/= module_info, Name =/= '__niffy__'],
    Texts = [unicode:characters_to_binary(Text) || Text <- [
        "", "a", "é", "hello, wide world of text", "\r\n", "one\r\ntwo\r\rthree long\n\r\n", "abcdefe\x{301}fghijkl",
        " \t\x{A0}\x{3000}a b\x{85}\x{2009}\n ", "\x{2003}", "\x{1C}x\x{200B}", "привет, 世界 한국어", "ßIG", "ǆa",
        "a\x{1F468}\x{200D}\x{1F469}\x{1F1F3}\x{1F1F4}\x{1F44D}\x{1F3FD}©", "\x{600}1", "a,b,,c,", "12", "-0x", "+7 ",
        "-", "9999999999999999", "-99999999999999999x", "123456789012345678901234567890"]]
        ++ [<<255>>, <<"ab", 16#C3>>, <<"é"/utf8, 16#80, "cd ">>, <<1:3>>, "list", nil],
    Indexes = [0, 1, 6, 7, 13, 99, -1, -3, -99, x],
    Patterns = [<<",">>, <<"l">>, <<"wide">>, [<<",">>, <<" ">>], <<>>, [], [<<>>], 1],
    Options = [[], [{trim, true}], [{parts, 2}], [{parts, 3}, {trim, true}], none],
    rand:seed(exsss, 3),
    Floats = [Sign * rand:uniform(1 bsl Bits) / Scale || Sign <- [1, -1], Bits <- [3, 10, 20, 40, 52],
              Scale <- [1, 8, 10, 1000, 1.0e6, 997], _ <- lists:seq(1, 25)],
    [{Name, [Text]} || Name <- Unary, Text <- Texts]
        ++ [{Name, [Text, I]} || Name <- [at, split_at], Text <- Texts, I <- Indexes]
        ++ [{Name, [Text, I, N]} || Name <- [slice, slice_range], Text <- Texts, I <- Indexes, N <- [0, 2, 8, -1, -2]]
        ++ [{pad, [Text, N, With]} || Text <- Texts, N <- [0, 4, -1], With <- [<<"é"/utf8>>, <<"ab">>, <<>>]]
        ++ [{split, [Text, Pattern, How]} || Text <- Texts, Pattern <- Patterns, How <- Options]
        ++ [{rewrite, [Text, Pattern]} || Text <- Texts, Pattern <- Patterns]
        ++ [{time_unit, [Time, From, To]} || Time <- [0, 1999, -1, -2000, 1.0], From <- [second, millisecond, 7, 0],
                                             To <- [second, microsecond, nanosecond, native, 3, day]]
        ++ [{replace, [Text, Pattern, New]} || Text <- Texts, Pattern <- Patterns, New <- [<<>>, <<"--">>, 1]]
        ++ [{round_all, [Some, Places]} || Some <- [Floats, [0.0, 0.5, 2.675, -0.001, 1.0e300], [1]],
                                           Places <- [0, 1, 2, 3, 6, 15, 16]]
        ++ [{neighbours, [First, First + 16#7FF]}
            || First <- lists:seq(0, 16#3000, 16#800) ++ [16#9800, 16#A800, 16#D000, 16#F800, 16#1F000, 16#1F800]].

-spec measure(_) -> term().
measure(S) -> ?STRING:length(S).
-spec graphemes(_) -> term().
graphemes(S) -> ?STRING:graphemes(S).
-spec next_grapheme(_) -> term().
next_grapheme(S) -> ?STRING:next_grapheme(S).
-spec ends(_) -> term().
ends(S) -> {?STRING:first(S), ?STRING:last(S)}.
-spec reverse(_) -> term().
reverse(S) -> ?STRING:reverse(S).
-spec capitalize(_) -> term().
capitalize(S) -> ?STRING:capitalize(S).
-spec trim(_) -> term().
trim(S) -> {?STRING:trim(S), ?STRING:trim_leading(S), ?STRING:trim_trailing(S)}.
-spec parse(_) -> term().
parse(S) -> 'Elixir.Integer':parse(S).
-spec to_string(_) -> term().
to_string(Data) -> {'Elixir.List':to_string([Data, 16#20AC]), 'Elixir.String.Chars':to_string(0.1)}.
-spec cluster(_) -> term().
cluster(S) -> {unicode_util:gc(S), unicode_util:gc(unicode:characters_to_list(S))}.
-spec at(_, _) -> term().
at(S, Index) -> ?STRING:at(S, Index).
-spec split_at(_, _) -> term().
split_at(S, Index) -> ?STRING:split_at(S, Index).
-spec slice(_, _, _) -> term().
slice(S, Index, Count) -> ?STRING:slice(S, Index, Count).
-spec slice_range(_, _, _) -> term().
slice_range(S, First, Last) -> ?STRING:slice(S, range(First, Last, 1)).
-spec pad(_, _, _) -> term().
pad(S, Count, With) -> {?STRING:pad_leading(S, Count), ?STRING:pad_trailing(S, Count, With)}.
-spec split(_, _, _) -> term().
split(S, Pattern, Options) -> ?STRING:split(S, Pattern, Options).
-spec rewrite(_, _) -> term().
rewrite(S, Pattern) ->
    put(count, 0),
    ?STRING:replace(S, Pattern, fun(Match) -> [put(count, get(count) + 1) rem 10 + $0, Match] end).
-spec time_unit(_, _, _) -> term().
time_unit(Time, From, To) -> 'Elixir.System':convert_time_unit(Time, From, To).
-spec replace(_, _, _) -> term().
replace(S, Pattern, New) -> ?STRING:replace(S, Pattern, New).
-spec round_all(_, _) -> term().
round_all(Floats, Places) ->
    [<<('Elixir.Float':round(Float, Places))/float, ('Elixir.Float':floor(Float, Places))/float,
       ('Elixir.Float':ceil(Float, Places))/float>> || Float <- Floats].

%% Which characters join their own kind, a letter or a syllable.
-spec neighbours(_, _) -> term().
neighbours(First, Last) ->
    [{?STRING:length(Text), ?STRING:graphemes(Text), unicode_util:gc(<<C/utf8>>),
      unicode_util:gc([C | Text])}
     || C <- lists:seq(First, Last), Text <- [<<C/utf8, C/utf8, $a, C/utf8, 16#AC00/utf8, C/utf8>>]].
