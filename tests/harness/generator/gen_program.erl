%% Makes a random program from a seed, by filling the holes of templates, and prints programs as a module.
-module(gen_program).
-export([new/2, source/2, name/1]).
-export_type([program/0, tree/0]).

-import(gen_type, [pick/1, weighted/1]).

-define(CASES, 8).
%% Erlang's own optimiser is slow, and has faults of its own.
-define(OPTIONS, "-compile([no_ssa_opt, no_bool_opt, no_share_opt, no_bsm_opt, no_postopt]).\n"
                 "-compile([nowarn_unused_vars, nowarn_opportunistic, nowarn_match_float_zero, nowarn_update_literal]).\n").

-type tree() :: {gen_type:type(), Expression :: [piece()], Functions :: [piece()]}.
-type piece() :: iodata() | {unique, pos_integer()} | tree().
-type program() :: #{seed := integer(), parameters := [string()], body := tree(), cases := [[tree()]]}.
%% The latest variable comes first.
-type scope() :: [{[piece()], gen_type:type()}].
-type templates() :: [{pos_integer(), gen_template:template()}].

-spec new(integer(), templates()) -> program().
new(Seed, Templates) ->
    _ = rand:seed(exsss, Seed),
    put(unique, 0),
    put(used, #{}),
    Result = gen_type:random(d),
    Types = [Result, pick([int, int, num]) | [gen_type:random(t) || _ <- lists:seq(1, rand:uniform(3) - 1)]],
    Names = lists:sublist(["A", "B", "C", "D"], length(Types)),
    Scope = [{[Name], Type} || {Name, Type} <- lists:zip(Names, Types)],
    #{seed => Seed, parameters => Names,
      body => expression(Result, Scope, 5 + rand:uniform(14), Templates),
      cases => [[{Type, [gen_value:argument(Type)], []} || Type <- Types] || _ <- lists:seq(1, ?CASES)]}.

-spec expression(gen_type:type(), scope(), non_neg_integer(), templates()) -> tree().
expression(guard, Scope, 0, Templates) ->
    from_template(guard, Scope, 1, Templates);
expression(Type, Scope, 0, Templates) ->
    % A compound literal would only be folded away.
    case is_tuple(Type) andalso variables(Type, Scope) =:= [] andalso rand:uniform(2) > 1 of
        true -> from_template(Type, Scope, 1, Templates);
        false -> leaf(Type, Scope)
    end;
expression(Type, Scope, Size, Templates) ->
    from_template(Type, Scope, Size, Templates).

-spec from_template(gen_type:type(), scope(), pos_integer(), templates()) -> tree().
from_template(Type, Scope, Size, Templates) ->
    Fitting = [{weight(Weight, Pattern, Size), {Template, Bindings}}
               || {Weight, #{type := Pattern} = Template} <- Templates,
                  #{} = Bindings <- [gen_type:unify(Pattern, Type, #{})]],
    {Template, Bindings, Given} = choose(Fitting, Scope, pick([0, 4, 12])),
    [use(Name) || {_, {_, Name, _}} <- Given],
    instance(Type, Template, Bindings, Given, Scope, Size - 1, Templates).

%% Control goes near the root, and the operations of the type near the leaves.
-spec weight(pos_integer(), gen_type:type(), pos_integer()) -> pos_integer().
weight(Weight, t, Size) -> Weight * 2 * min(Size, 10);
weight(Weight, _, _) -> Weight * 10.

%% Tries for a template that can take a variable in one of its holes. Chance alone would seldom take
%% apart a compound value that is in scope.
-spec choose([{pos_integer(), {gen_template:template(), gen_type:bindings()}}], scope(), non_neg_integer()) ->
          {gen_template:template(), gen_type:bindings(), [{pos_integer(), tree()}]}.
choose(Fitting, Scope, Tries) ->
    {#{expression := Parts} = Template, Bindings} = weighted(Fitting),
    Places = [{Template, More, [{Place, {Type, Name, []}}]}
              || Tries > 0, Scope =/= [], {Name, Type} <- [recent(Scope)],
                 {Place, #{type := Pattern, takes := Takes}} <- lists:enumerate(Parts), Takes =/= literal,
                 #{} = More <- [gen_type:unify(Pattern, Type, Bindings)]],
    if
        Places =/= [] -> pick(Places);
        Tries > 0 -> choose(Fitting, Scope, Tries - 1);
        true -> {Template, Bindings, []}
    end.

-spec instance(gen_type:type(), gen_template:template(), gen_type:bindings(), [{pos_integer(), tree()}],
               scope(), non_neg_integer(), templates()) -> tree().
instance(Type, #{expression := Expression, functions := Functions}, Bindings, Given, Scope, Size, Templates) ->
    Unique = {unique, put(unique, get(unique) + 1)},
    Parts = [{Place, proplists:get_value(Place, Given, Part)} || {Place, Part} <- lists:enumerate(Expression ++ Functions)],
    % A hole that has new variables gets more of the size.
    Open = [{1 + 3 * length(New), Place} || {Place, #{takes := expression, variables := New}} <- Parts],
    Shares = [weighted(Open) || Open =/= [], _ <- lists:seq(1, Size)],
    Fill = fun({Place, #{type := Pattern, variables := New, in_function := InFunction, takes := Takes}}, Before) ->
                   {[HoleType | NewTypes], After} =
                       lists:mapfoldl(fun gen_type:fill/2, Before, [Pattern | [It || {_, It} <- New]]),
                   Own = lists:zip([[Name, Unique] || {Name, _} <- New], NewTypes),
                   Visible = lists:reverse(Own, [Variable || not InFunction, Variable <- Scope]),
                   Share = length([It || It <- Shares, It =:= Place]),
                   {case Takes of
                        literal -> leaf(HoleType, []);
                        leaf -> leaf(HoleType, Visible);
                        expression -> expression(HoleType, Visible, Share, Templates)
                    end, After};
              ({_, unique}, Before) -> {Unique, Before};
              ({_, Piece}, Before) -> {Piece, Before}
           end,
    {Pieces, _} = lists:mapfoldl(Fill, Bindings, Parts),
    {ExpressionPieces, FunctionPieces} = lists:split(length(Expression), Pieces),
    {Type, ExpressionPieces, FunctionPieces}.

-spec leaf(gen_type:type(), scope()) -> tree().
leaf(Type, Scope) ->
    Variables = variables(Type, Scope),
    case Variables =/= [] andalso (rand:uniform(8) > 1 orelse is_tuple(Type)) of
        true -> {Type, use(element(1, recent(Variables))), []};
        false -> {Type, [gen_value:random(Type)], []}
    end.

-spec variables(gen_type:type(), scope()) -> scope().
variables(Type, Scope) -> [Variable || {_, Its} = Variable <- Scope, gen_type:is_subtype(Its, Type)].

%% It favours variables that are new or not used yet, so that little of the program is dead.
-spec recent(scope()) -> {[piece()], gen_type:type()}.
recent(Scope) ->
    weighted([{case is_map_key(Name, get(used)) of true -> 1; false -> 6 end * (1 + 4 div Age), Variable}
              || {Age, {Name, _} = Variable} <- lists:enumerate(Scope)]).

-spec use([piece()]) -> [piece()].
use(Name) ->
    put(used, (get(used))#{Name => true}),
    Name.

%% The function of the Nth program in a module.
-spec name(pos_integer()) -> atom().
name(Number) -> list_to_atom("program" ++ integer_to_list(Number)).

-spec source(module(), [program()]) -> iodata().
source(Module, Programs) ->
    Numbered = [{atom_to_list(name(Number)), Number, Program} || {Number, Program} <- lists:enumerate(Programs)],
    Exports = commas([[Name, "/", integer_to_list(length(It))] || {Name, _, #{parameters := It}} <- Numbered]),
    Cases = [["\n {", Name, ", [", commas([text(Argument, Number) || Argument <- Case]), "]}"]
             || {Name, Number, #{cases := Its}} <- Numbered, Case <- Its],
    ["-module(", atom_to_list(Module), ").\n-export([cases/0, ", Exports, "]).\n-niffy([", Exports, "]).\n"
     ?OPTIONS "-record(r, {count, size, item}).\n\ncases() -> [", lists:join(",", Cases), "].\n\n"
     "note(Term) -> put(notes, {Term, get(notes)}), Term.\n",
     [["\n", Name, "(", commas(Parameters), ") ->\n    ", text(Body, Number), ".", functions(Body, Number), "\n"]
      || {Name, Number, #{parameters := Parameters, body := Body}} <- Numbered]].

-spec commas([iodata()]) -> iodata().
commas(Items) -> lists:join(", ", Items).

-spec text(piece(), pos_integer()) -> iodata().
text({_, [Name, {unique, _} = Unique], []}, Program) -> [Name, text(Unique, Program)];
text({_, Expression, _}, Program) ->
    Text = [text(Piece, Program) || Piece <- Expression],
    case Expression of
        [[First | _]] when First >= $0, First =< $9; First >= $A, First =< $D -> Text;
        _ -> ["(", Text, ")"]
    end;
text({unique, Number}, Program) -> [integer_to_list(Number), "_", integer_to_list(Program)];
text(Text, _) -> Text.

-spec functions(piece(), pos_integer()) -> iodata().
functions({_, Expression, Functions}, Program) ->
    [[text(Piece, Program) || Piece <- Functions] | [functions(Piece, Program) || Piece <- Expression ++ Functions]];
functions(_, _) ->
    [].
