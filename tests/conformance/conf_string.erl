%% The functions of `string' and `binary' that have a short cut for plain text.
-module(conf_string).
-export([cases/0]).
-export([measure/1, lower/1, upper/1, title/1, trim/1, to_integer/1, slice/3, find/2, split/3, lexemes/2,
         part/2, replace/4]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Strings = ["", "a", "@AZ[`az{", " \tone, two,,three \n", "a\r\nb\nc\r", "e,\x{301}e\x{301},É ", "aaa",
               "12", "-7,", "+3-4", "+-1", "5\x{301}", "123456789012345678901x"],
    Texts = Strings ++ [unicode:characters_to_binary(It) || It <- Strings]
        ++ [<<"a,", 255, ",b">>, <<"1", 255>>, <<"1 ", 255>>, [<<"a,">>, "b"], <<1:3>>, [$a | b], [$a, <<"b">>], none],
    Needles = [",", <<",">>, "aa", "e", "\n", "\r", ", ", "", <<>>, [$,, [$\s]], "é", none],
    [{Name, [Text]} || Name <- [measure, lower, upper, title, trim, to_integer], Text <- Texts]
        ++ [{slice, [Text, Start, Count]}
            || Text <- Texts, Start <- [0, 1, 2, 40, -1], Count <- [0, 1, 3, 40, infinity]]
        ++ [{Name, [Text, Needle]} || Name <- [find, lexemes], Text <- Texts, Needle <- Needles]
        ++ [{split, [Text, Needle, Where]}
            || Text <- Texts, Needle <- Needles, Where <- [leading, trailing, all]]
        ++ [{part, [Binary, Part]}
            || Binary <- [<<"abc">>, <<1:11>>, "abc"], Part <- [{0, 1}, {3, -2}, {2, 2}, {a, 1}, 1]]
        ++ [{replace, [Subject, Pattern, New, Options]}
            || Subject <- [<<>>, <<"a,b,,">>, "a,"], Pattern <- [<<",">>, [<<"b">>, <<"b,">>], <<>>, []],
               New <- [<<>>, <<"--">>, "-"], Options <- [[], [global], [{insert_replaced, 0}], none]].

-spec measure(_) -> term().
measure(Text) -> string:length(Text).
-spec lower(_) -> term().
lower(Text) -> string:lowercase(Text).
-spec upper(_) -> term().
upper(Text) -> string:uppercase(Text).
-spec title(_) -> term().
title(Text) -> string:titlecase(Text).
-spec trim(_) -> term().
trim(Text) -> string:trim(Text).
-spec to_integer(_) -> term().
to_integer(Text) -> string:to_integer(Text).
-spec slice(_, _, _) -> term().
slice(Text, Start, Count) -> string:slice(Text, Start, Count).
-spec find(_, _) -> term().
find(Text, Needle) -> string:find(Text, Needle).
-spec split(_, _, _) -> term().
split(Text, Needle, Where) -> string:split(Text, Needle, Where).
-spec lexemes(_, _) -> term().
lexemes(Text, Separators) -> string:lexemes(Text, Separators).
-spec part(_, _) -> term().
part(Binary, Part) -> binary:part(Binary, Part).
-spec replace(_, _, _, _) -> term().
replace(Subject, Pattern, New, Options) -> binary:replace(Subject, Pattern, New, Options).
