%% The types of generated expressions. templates.txt describes them.
-module(gen_type).
-export([parse/1, random/1, unify/3, fill/2, is_subtype/2, is_variable/1, pick/1, weighted/1]).
-export_type([type/0, bindings/0]).

-type type() :: atom() | {atom(), [type()]}.
-type bindings() :: #{atom() => type()}.

-spec parse(string()) -> type().
parse(Text) ->
    {ok, Tokens, _} = erl_scan:string(Text ++ "."),
    {ok, [Expression]} = erl_parse:parse_exprs(Tokens),
    from_expression(Expression).

-spec from_expression(erl_parse:abstract_expr()) -> type().
from_expression({atom, _, Name}) -> Name;
from_expression({call, _, {atom, _, Name}, Parts}) -> {Name, [from_expression(Part) || Part <- Parts]}.

-spec is_variable(type()) -> boolean().
is_variable(Type) -> lists:member(Type, [t, u, v, d, e, c]).

%% Whether a type variable may stand for a type.
-spec admits(atom(), type()) -> boolean().
admits(_, Type) when Type =:= fuel; Type =:= guard; Type =:= operand; Type =:= key -> false;
admits(c, any) -> false;
admits(Variable, {Name, Parts}) ->
    (Name =/= fn orelse lists:member(Variable, [t, u, v]))
        andalso lists:all(fun(Part) -> admits(Variable, Part) end, Parts);
admits(_, _) -> true.

%% A type that the variable may stand for.
-spec random(atom()) -> type().
random(Variable) ->
    Type = random_within(2),
    case admits(Variable, Type) of
        true -> Type;
        false -> random(Variable)
    end.

-spec random_within(non_neg_integer()) -> type().
random_within(Depth) ->
    Plain = [{30, int}, {12, num}, {7, float}, {2, bool}, {1, atom}, {5, bin}, {2, bits}, {2, any}],
    Nested = [{9, {list, 1}}, {7, {pair, 2}}, {6, {map, 1}}, {3, {record, 1}}, {4, {struct, 2}},
              {2, {quad, 1}}, {2, {result, 1}}, {4, {fn, 2}}],
    case weighted(Plain ++ [Choice || Depth > 0, Choice <- Nested]) of
        {Name, Count} -> {Name, [random_within(Depth - 1) || _ <- lists:seq(1, Count)]};
        Name -> Name
    end.

-spec unify(Pattern :: type(), type(), bindings() | error) -> bindings() | error.
unify(_, _, error) ->
    error;
unify({Name, Patterns}, {Name, Parts}, Bindings) ->
    lists:foldl(fun({Pattern, Part}, Sofar) -> unify(Pattern, Part, Sofar) end, Bindings,
                lists:zip(Patterns, Parts));
unify(Pattern, Type, Bindings) ->
    case maps:get(Pattern, Bindings, Pattern) of
        Type -> Bindings;
        Open ->
            case is_variable(Open) andalso admits(Open, Type) of
                true -> Bindings#{Open => Type};
                false -> error
            end
    end.

%% Chooses a type for each variable that has none yet.
-spec fill(type(), bindings()) -> {type(), bindings()}.
fill({Name, Patterns}, Bindings) ->
    {Parts, More} = lists:mapfoldl(fun fill/2, Bindings, Patterns),
    {{Name, Parts}, More};
fill(Name, Bindings) when is_map_key(Name, Bindings) ->
    {map_get(Name, Bindings), Bindings};
fill(Name, Bindings) ->
    case is_variable(Name) of
        true -> fill(Name, Bindings#{Name => random(Name)});
        false -> {Name, Bindings}
    end.

%% `any' is in no other type, so that no loop can nest a term in itself.
-spec is_subtype(type(), type()) -> boolean().
is_subtype(Type, Type) -> true;
is_subtype(Type, any) -> admits(c, Type);
is_subtype(Type, Wide) when Wide =:= num; Wide =:= operand; Wide =:= key -> lists:member(Type, [int, float, num]);
is_subtype(Type, Wide) -> lists:member({Type, Wide}, [{bin, bits}, {bool, atom}, {bool, guard}]).

-spec pick([Choice, ...]) -> Choice.
pick(Choices) -> lists:nth(rand:uniform(length(Choices)), Choices).

-spec weighted([{pos_integer(), Choice}, ...]) -> Choice.
weighted(Choices) -> weighted(rand:uniform(lists:sum([Weight || {Weight, _} <- Choices])), Choices).

-spec weighted(pos_integer(), [{pos_integer(), Choice}, ...]) -> Choice.
weighted(Point, [{Weight, Choice} | _]) when Point =< Weight -> Choice;
weighted(Point, [{Weight, _} | Choices]) -> weighted(Point - Weight, Choices).
