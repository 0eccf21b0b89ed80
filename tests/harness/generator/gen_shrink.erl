%% Makes a failing program smaller while it still fails.
-module(gen_shrink).
-export([smallest/2]).

%% Candidates are tried many to a module, as most of the cost is in starting the tools.
-define(AT_ONCE, 30).
-define(MAX_ROUNDS, 40).

-type program() :: gen_program:program().
-type first_failing() :: fun(([program()]) -> {ok, program()} | none).

-spec smallest(program(), first_failing()) -> program().
smallest(Program, FirstFailing) -> shrink(Program, candidates(Program), FirstFailing, ?MAX_ROUNDS).

-spec shrink(program(), [program()], first_failing(), non_neg_integer()) -> program().
shrink(Program, Candidates, _, Rounds) when Candidates =:= []; Rounds =:= 0 ->
    Program;
shrink(Program, Candidates, FirstFailing, Rounds) ->
    {Now, Later} = lists:split(min(?AT_ONCE, length(Candidates)), Candidates),
    case FirstFailing(Now) of
        {ok, Smaller} -> shrink(Smaller, candidates(Smaller), FirstFailing, Rounds - 1);
        none -> shrink(Program, Later, FirstFailing, Rounds - 1)
    end.

%% Smallest first.
-spec candidates(program()) -> [program()].
candidates(#{cases := [_, _ | _] = Cases} = Program) ->
    [Program#{cases := [Case]} || Case <- Cases];
candidates(#{body := Body, cases := [Case]} = Program) ->
    All = [Program#{body := It} || It <- simpler(Body)] ++ [Program#{cases := [It]} || It <- one_simpler(Case)],
    Limit = iolist_size(gen_program:source(shrunk, [Program])),
    Sources = [{iolist_to_binary(gen_program:source(shrunk, [It])), It} || It <- All],
    Sized = [{byte_size(Source), It} || {Source, It} <- lists:ukeysort(1, Sources),
                                        byte_size(Source) < Limit, is_well_formed(Source)],
    [It || {_, It} <- lists:keysort(1, Sized)].

-spec simpler(term()) -> [gen_program:tree()].
simpler({Type, Expression, Functions} = Tree) ->
    [{Type, [gen_value:simplest(Type)], []}]
        ++ [Inner || {Its, _, _} = Inner <- descendants(Tree), gen_type:is_subtype(Its, Type)]
        ++ [{Type, It, Functions} || It <- one_simpler(Expression)]
        ++ [{Type, Expression, It} || It <- one_simpler(Functions)];
simpler(_) ->
    [].

-spec one_simpler(list()) -> [list()].
one_simpler([]) -> [];
one_simpler([First | Rest]) -> [[It | Rest] || It <- simpler(First)] ++ [[First | It] || It <- one_simpler(Rest)].

-spec descendants(gen_program:tree()) -> [gen_program:tree()].
descendants({_, Expression, Functions}) ->
    [It || {_, _, _} = Child <- Expression ++ Functions, It <- [Child | descendants(Child)]].

%% An expression that moves up may leave the scope of its variables.
-spec is_well_formed(binary()) -> boolean().
is_well_formed(Source) ->
    Forms = [element(2, {ok, _} = erl_parse:parse_form(Tokens)) || Tokens <- harness:forms(Source)],
    element(1, erl_lint:module(Forms)) =:= ok.
