%% Literals of each type, as source text. They crowd around the edges of the representations.
-module(gen_value).
-export([random/1, argument/1, simplest/1]).

-import(gen_type, [pick/1, weighted/1]).

-spec random(gen_type:type()) -> iodata().
random(Type) -> text(value(Type)).

%% Now and then it is not of the type, which speculation has to notice.
-spec argument(gen_type:type()) -> iodata().
argument(Type) ->
    case rand:uniform(40) of
        1 when Type =:= int; Type =:= float; Type =:= num; Type =:= bin -> random(any);
        _ -> random(Type)
    end.

-spec simplest(gen_type:type()) -> iodata().
simplest({fn, [_, Result]}) -> ["fun(_) -> ", simplest(Result), " end"];
simplest({list, _}) -> "[]";
simplest({map, _}) -> "#{}";
simplest({result, _}) -> "error";
simplest({Name, Parts}) -> text(compound(Name, fun(Part) -> {text, simplest(Part)} end, Parts));
simplest(Type) when Type =:= bool; Type =:= guard; Type =:= atom -> "true";
simplest(Type) when Type =:= bin; Type =:= bits -> "<<>>";
simplest(float) -> "1.0";
simplest(_) -> "1".

-spec text(term()) -> iodata().
text({text, Text}) -> Text;
text(Term) when is_list(Term) -> ["[", joined(Term), "]"];
text(Term) when is_tuple(Term) -> ["{", joined(tuple_to_list(Term)), "}"];
text(Term) when is_map(Term) ->
    ["#{", lists:join(", ", [[text(K), " => ", text(V)] || {K, V} <- lists:sort(maps:to_list(Term))]), "}"];
text(Term) -> io_lib:write(Term).

-spec joined([term()]) -> iodata().
joined(Terms) -> lists:join(", ", [text(Term) || Term <- Terms]).

-spec value(gen_type:type()) -> term().
value(int) ->
    case weighted([{9, tiny}, {2, byte}, {7, edge}, {2, wide}]) of
        tiny -> rand:uniform(13) - 4;
        byte -> rand:uniform(1300) - 300;
        edge -> pick([1, 1, -1]) * value(power) + pick([-2, -1, -1, 0, 0, 1]);
        wide -> pick([1, 1, -1]) * rand:uniform(value(power))
    end;
value(float) ->
    case weighted([{10, plain}, {3, whole}, {3, edge}]) of
        plain -> (rand:uniform(2001) - 800) / pick([8, 10, 1000]);
        whole -> float(value(int));
        edge -> pick([0.0, minus_zero(), 0.5, -1.0, 1.0e154, -1.0e160, 1.7e308, 5.0e-324, 1.0e-200])
    end;
value(power) -> 1 bsl pick([8, 16, 29, 30, 31, 32, 32, 53, 58, 59, 59, 59, 60, 62, 63, 63, 64, 64, 65, 128]);
value(mask) -> pick([1, 7, 255, -256, 1 bsl 63, (1 bsl 64) - 1, (1 bsl 64) - 1, (1 bsl 32) - 1, value(power) - 1]);
value(shift) -> pick([0, 1, 3, 4, 5, 8, 13, 27, 31, 32, 33, 58, 59, 60, 63, 64, 65]);
value(divisor) -> pick([1, -1, 2, 3, 7, -8, 10, 256, 1000000007, value(power), value(power) - 1]);
value(fuel) -> pick([0, 1, 2, 3, 3, 4, 5, 7, 9, 12]);
value(Type) when Type =:= num; Type =:= operand -> value(pick([int, int, float]));
value(Type) when Type =:= bool; Type =:= guard -> pick([true, false]);
value(key) -> rand:uniform(8) - 1;
value(atom) -> pick([a, b, true, nil]);
value(any) -> value(gen_type:random(c));
value(bin) -> << <<(pick([0, $a, $a, 127, 128, 16#c3, 16#a9, 255, rand:uniform(255)]))>> || _ <- some(pick([8, 20, 70])) >>;
value(bits) -> <<(value(bin))/binary, (rand:uniform(128)):(rand:uniform(8) - 1)>>;
value({list, [Type]}) -> [value(Type) || _ <- some(longest(Type))];
value({map, [Type]}) -> maps:from_list([{Key - 1, value(Type)} || Key <- some(longest(Type))]);
value({result, [Type]}) -> pick([error, {ok, value(Type)}, {ok, value(Type)}]);
value({fn, [Type, Type]}) -> {text, "fun(Same) -> Same end"};
value({fn, [_, Result]}) -> {text, ["fun(_) -> ", random(Result), " end"]};
value({Name, Parts}) -> compound(Name, fun value/1, Parts).

-spec compound(atom(), fun((gen_type:type()) -> term()), [gen_type:type()]) -> term().
compound(pair, Make, [First, Second]) -> {Make(First), Make(Second)};
compound(quad, Make, [Type]) -> {Make(Type), Make(Type), Make(Type), Make(Type)};
compound(record, Make, [Type]) -> {r, Make(int), Make(num), Make(Type)};
compound(struct, Make, [X, Y]) -> #{'__struct__' => s, x => Make(X), y => Make(Y)}.

-spec some(pos_integer()) -> [pos_integer()].
some(Longest) -> lists:seq(1, min(Longest, pick([0, 1, 2, 3, 3, 4, 5, 9, Longest]))).

-spec longest(gen_type:type()) -> pos_integer().
longest(int) -> 34;
longest(Type) when is_atom(Type) -> 6;
longest(_) -> 3.

%% Older compilers take the literal for 0.0.
-spec minus_zero() -> float().
minus_zero() -> binary_to_term(<<131, 70, 128, 0:56>>).
