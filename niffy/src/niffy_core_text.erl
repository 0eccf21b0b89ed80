%% Core Erlang to and from text. `core_pp' takes seconds on deep code, and either drops lines and
%% fun names or prints every annotation.
-module(niffy_core_text).

-export([print/3, parse/1]).

%% The module's own file, which needs no annotation, and the indentation.
-type style() :: {string() | none, non_neg_integer()}.

-define(DEEPEST_INDENT, 60).

%% A module with the name and file of `Module', and these exports and functions.
-spec print(cerl:c_module(), [niffy_core:name()], niffy_core:definitions()) -> binary().
print(Module, Exports, Definitions) ->
    {File, Attributes} =
        case niffy_core:attribute(file, Module) of
            [{Path, _} = First | _] when is_list(Path) -> {Path, ["'file' = ", literal([First])]};
            _ -> {none, []}
        end,
    iolist_to_binary(
        ["module ", expr(cerl:module_name(Module), {File, 0}),
         " [", lists:join(", ", [name(Name) || Name <- Exports]), "]\nattributes [", Attributes, "]\n",
         [[$\n, name(Name), " = ", expr(Fun, {File, 0}), $\n] || {Name, Fun} <- Definitions], "end\n"]).

-spec expr(niffy_core:tree(), style()) -> iodata().
expr(Node, Style) ->
    Type = cerl:type(Node),
    Text = node(Type, Node, Style),
    case lists:member(Type, [call, apply, primop, binary, bitstr, map, 'fun', letrec]) andalso
         lists:flatmap(fun(Annotation) -> annotation(Annotation, Style) end, cerl:get_ann(Node)) of
        [_ | _] = Kept -> ["( ", Text, " -| ", literal(Kept), " )"];
        _ -> Text
    end.

-spec annotation(term(), style()) -> [term()].
annotation(Line, _) when is_integer(Line) -> [Line];
annotation({Line, Column}, _) when is_integer(Line), is_integer(Column) -> [Line];
annotation({file, File}, {File, _}) -> [];
annotation({Key, _} = Pair, _) -> [Pair || lists:member(Key, [file, function, id, segment, niffy_site])];
annotation(Flag, _) -> [Flag || lists:member(Flag, [letrec_goto, niffy_beam])].

-spec node(atom(), niffy_core:tree(), style()) -> iodata().
node(var, N, _) -> name(cerl:var_name(N));
node(literal, N, _) -> literal(cerl:concrete(N));
node(values, N, S) -> values(cerl:values_es(N), S);
node(cons, N, S) -> [$[, expr(cerl:cons_hd(N), S), $|, expr(cerl:cons_tl(N), S), $]];
node(tuple, N, S) -> [${, list(cerl:tuple_es(N), S), $}];
node(alias, N, S) -> [expr(cerl:alias_var(N), S), " = ", expr(cerl:alias_pat(N), S)];
node(binary, N, S) -> ["#{", list(cerl:binary_segments(N), S), "}#"];
node(bitstr, N, S) ->
    Options = [cerl:bitstr_size(N), cerl:bitstr_unit(N), cerl:bitstr_type(N), cerl:bitstr_flags(N)],
    ["#<", expr(cerl:bitstr_val(N), S), ">(", list(Options, S), $)];
node(map, N, S) ->
    Base = cerl:map_arg(N),
    IsNew = cerl:is_literal(Base) andalso cerl:concrete(Base) =:= #{},
    ["~{", list(cerl:map_es(N), S), [[" | ", expr(Base, S)] || not IsNew], "}~"];
node(map_pair, N, S) ->
    Arrow = maps:get(cerl:concrete(cerl:map_pair_op(N)), #{assoc => " => ", exact => " := "}),
    [expr(cerl:map_pair_key(N), S), Arrow, expr(cerl:map_pair_val(N), S)];
node(apply, N, S) -> ["apply ", expr(cerl:apply_op(N), S), $(, list(cerl:apply_args(N), S), $)];
node(primop, N, S) -> ["primop ", expr(cerl:primop_name(N), S), $(, list(cerl:primop_args(N), S), $)];
node(call, N, S) ->
    ["call ", expr(cerl:call_module(N), S), $:, expr(cerl:call_name(N), S),
     $(, list(cerl:call_args(N), S), $)];
node('let', N, S) ->
    ["let ", values(cerl:let_vars(N), S), " = ", expr(cerl:let_arg(N), deeper(S)), " in",
     line(S), expr(cerl:let_body(N), S)];
node(seq, N, S) -> ["do ", expr(cerl:seq_arg(N), deeper(S)), line(S), expr(cerl:seq_body(N), S)];
node('case', N, S) ->
    ["case ", expr(cerl:case_arg(N), deeper(S)), " of", [below(C, S) || C <- cerl:case_clauses(N)],
     line(S), "end"];
node(clause, N, S) ->
    [values(cerl:clause_pats(N), S), " when ", expr(cerl:clause_guard(N), deeper(S)), " ->",
     below(cerl:clause_body(N), S)];
node('fun', N, S) -> ["fun (", list(cerl:fun_vars(N), S), ") ->", below(cerl:fun_body(N), S)];
node(letrec, N, S) ->
    ["letrec", [[$\s, expr(Name, S), " = ", expr(Fun, S)] || {Name, Fun} <- cerl:letrec_defs(N)],
     line(S), "in ", expr(cerl:letrec_body(N), S)];
node('try', N, S) ->
    ["try", below(cerl:try_arg(N), S),
     line(S), "of ", values(cerl:try_vars(N), S), " ->", below(cerl:try_body(N), S),
     line(S), "catch ", values(cerl:try_evars(N), S), " ->", below(cerl:try_handler(N), S)];
node('catch', N, S) -> ["catch", below(cerl:catch_body(N), S)];
node(opaque, _, _) -> "'ok'".

-spec list([niffy_core:tree()], style()) -> iodata().
list(Nodes, Style) -> lists:join(", ", [expr(Node, Style) || Node <- Nodes]).

-spec values([niffy_core:tree()], style()) -> iodata().
values(Nodes, Style) -> [$<, list(Nodes, Style), $>].

-spec below(niffy_core:tree(), style()) -> iodata().
below(Node, Style) -> [line(deeper(Style)), expr(Node, deeper(Style))].

-spec deeper(style()) -> style().
deeper({File, Indent}) -> {File, min(Indent + 2, ?DEEPEST_INDENT)}.

-spec line(style()) -> iodata().
line({_, Indent}) -> [$\n, binary:copy(<<" ">>, Indent)].

-spec name(niffy_core:name()) -> iodata().
name({Function, Arity}) ->
    [literal(Function), $/, integer_to_binary(Arity)];
name(Number) when is_integer(Number) ->
    [$_, integer_to_binary(Number)];
name(Atom) ->
    case atom_to_list(Atom) of
        [First | _] = Chars when First >= $A, First =< $Z -> lists:map(fun name_char/1, Chars);
        Chars -> ["_X" | lists:map(fun name_char/1, Chars)]
    end.

-spec name_char(char()) -> byte() | iodata().
name_char(C) when C >= $a, C =< $z; C >= $@, C =< $Z; C >= $0, C =< $9; C =:= $_ -> C;
name_char(C) -> ["@@", integer_to_list(C), $@].

-spec literal(term()) -> iodata().
literal(Atom) when is_atom(Atom) ->
    unicode:characters_to_binary(io_lib:write_string(atom_to_list(Atom), $'));
literal(Integer) when is_integer(Integer) -> integer_to_binary(Integer);
literal(Float) when is_float(Float) -> float_to_binary(Float);
literal([]) -> "[]";
literal([Head | Tail]) -> [$[, literal(Head) | tail(Tail)];
literal(Tuple) when is_tuple(Tuple) ->
    [${, lists:join($,, [literal(Element) || Element <- tuple_to_list(Tuple)]), $}];
literal(Map) when is_map(Map) ->
    Pairs = [[literal(Key), "=>", literal(Value)] || {Key, Value} <- lists:sort(maps:to_list(Map))],
    ["~{", lists:join($,, Pairs), "}~"];
literal(Bits) when is_bitstring(Bits) -> ["#{", lists:join($,, segments(Bits)), "}#"];
literal(Fun) when is_function(Fun) ->
    {Module, Name, Arity} = erlang:fun_info_mfa(Fun),
    ["fun ", literal(Module), $:, name({Name, Arity})].

-spec tail(term()) -> iolist().
tail([]) -> "]";
tail([Head | Tail]) -> [$,, literal(Head) | tail(Tail)];
tail(Improper) -> [$|, literal(Improper), $]].

-spec segments(bitstring()) -> [iodata()].
segments(<<>>) ->
    [];
segments(Bits) ->
    Size = min(8, bit_size(Bits)),
    <<Value:Size, Rest/bits>> = Bits,
    [["#<", literal(Value), ">(", literal(Size), <<",1,'integer',['unsigned','big'])">>] | segments(Rest)].

%% Reads what eirc's front end printed, which is all within the grammar of `core_parse'.
-spec parse(binary()) -> {ok, cerl:c_module()} | {error, unicode:chardata()}.
parse(Text) ->
    Parsed =
        case core_scan:string(binary_to_list(Text)) of
            {ok, Tokens, _} -> core_parse:parse(Tokens);
            {error, ScanError, _} -> {error, ScanError}
        end,
    case Parsed of
        {ok, Core} ->
            Attributes = [{Key, decode_attribute(Value)} || {Key, Value} <- cerl:module_attrs(Core)],
            {ok, cerl:update_c_module(Core, cerl:module_name(Core), cerl:module_exports(Core),
                                      Attributes, cerl:module_defs(Core))};
        {error, {_, Formatter, Reason}} ->
            {error, Formatter:format_error(Reason)}
    end.

%% That grammar has no maps, binaries or funs in attributes, so the front end spells them as tuples.
-spec decode_attribute(niffy_core:tree()) -> niffy_core:tree().
decode_attribute(Value) ->
    case lists:member(encoded, cerl:get_ann(Value)) of
        true -> cerl:abstract(decode(cerl:concrete(Value)));
        false -> Value
    end.

-spec decode(term()) -> term().
decode({tuple, Elements}) -> list_to_tuple(decode(Elements));
decode({map, Pairs}) -> maps:from_list([{decode(Key), decode(Value)} || {Key, Value} <- Pairs]);
decode({bits, Value, Size}) -> <<Value:Size>>;
decode({'fun', Module, Name, Arity}) -> fun Module:Name/Arity;
decode([Head | Tail]) -> [decode(Head) | decode(Tail)];
decode(Plain) -> Plain.
