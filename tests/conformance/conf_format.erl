%% io_lib:format/2, whose result must have the library's very shape, and erlang:phash/2.
-module(conf_format).
-export([cases/0]).
-export([format/2, decimals/2, old_hash/2]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    _ = rand:seed(exsss, 1),
    Terms = [0, 7, -255, 65, 1000, 1 bsl 32, -(1 bsl 40), 1 bsl 59, 1 bsl 300, 0.0, 1.5, -0.004, 2.675, 1.0e15, a, '',
             a_rather_long_name, 'é', '字', [], "text", "é", [300], ["a", <<"b">>], [1 | 2], [a, 1, 256, {}], <<>>,
             <<"text">>, <<"é"/utf8>>, <<255>>, <<1:3>>, {}, {1, {a, "b"}, <<"c">>}, {1.5, 1}, #{a => 1}],
    Directives = ["~s", "~ts", "~w", "~p", "~c", "~b", "~B", "~.16b", "~.16B", "~.1B", "~3b", "~0b", "~4..0B", "~4.2.0B",
                  "~8.16. b", "~-5b", "~5s", "~f", "~.2f", "~.0f", "~8.3f", "~2.1f", "~8.2.0f", "~.b", "~3n", "~",
                  "~10000b", "~i"],
    Formats = ["", "plain\t字", "~n~~", "~b and ~s~n", <<"~b and ~s">>, '~b and ~s', ["~b", "~s"], [$a | b], [-1], 1],
    Floats = [(rand:uniform() - 0.5) * math:pow(10, Power) || Power <- lists:seq(-6, 13), _ <- lists:seq(1, 50)],
    [{format, ["<" ++ Directive ++ ">", [Term]]} || Directive <- Directives, Term <- Terms]
        ++ [{format, [Format, Args]} || Format <- Formats, Args <- [[], [1, "a"], [1], [1, "a", 2], [1 | a], a]]
        ++ [{decimals, [Places, Floats ++ [N / 8 || N <- lists:seq(-20, 20)]]} || Places <- [1, 2, 6, 12, 15, 16]]
        ++ [{old_hash, [Term, Range]} || Term <- Terms, Range <- [1, 16, 1000, 1 bsl 32, 1 bsl 32 + 1, 0, a]].

-spec format(_, _) -> term().
format(Format, Args) -> io_lib:format(Format, Args).

-spec decimals(pos_integer(), [float()]) -> term().
decimals(Places, Floats) -> [io_lib:format("~." ++ integer_to_list(Places) ++ "f", [It]) || It <- Floats].

-compile({nowarn_deprecated_function, [{erlang, phash, 2}]}).
-spec old_hash(_, _) -> term().
old_hash(Term, Range) -> erlang:phash(Term, Range).
