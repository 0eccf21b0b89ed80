%% Makes each fun in one place, its site, that BEAM code and native code share. Native code copies a
%% template of the site and fills in the one term that it captures, so equal funs stay equal.
-module(niffy_sites).

-export([number/2, native_view/1, beam_view/1]).

-import(niffy_core, [annotation/2, free/1, mapfold/3, vars/1]).

-type tree() :: niffy_core:tree().
-type name() :: niffy_core:function_name().
-type definitions() :: niffy_core:definitions().

-record(sites, {module :: #{name() => tree()},
                function = {none, 0} :: name(),
                count = 0 :: non_neg_integer(),
                ids = #{} :: #{atom() => []},
                makers = [] :: definitions()}).

-define(ENV, cerl:c_var('niffy@env')).

%% Turns every letrec function that escapes into a plain fun, and gives every fun a number, a name and
%% the list of what it captures. A function of the module that is used as a value gets a site as well.
-spec number(definitions(), definitions()) -> definitions().
number(Definitions, Module) ->
    Lift = fun({Name, Fun}, Before) ->
        {Lifted, After} = lift(Fun, Before#sites{function = Name, makers = []}),
        {[{Name, Name, Lifted} | [{Name, Maker, Made} || {Maker, Made} <- After#sites.makers]], After}
    end,
    {Groups, State} = lists:mapfoldl(Lift, #sites{module = maps:from_list(Module)}, Definitions),
    Functions = lists:append(Groups),
    Values = lists:usort([Value || {_, _, Fun} <- Functions, Value <- values(Fun),
                                   is_map_key(Value, State#sites.module)]),
    References = [{Value, reference_maker(Value), reference(Value)} || Value <- Values],
    Number = fun({Owner, Name, Fun}, Before) ->
        {Numbered, After} = mapfold(fun site/2, Before#sites{function = Owner}, Fun),
        {{Name, Numbered}, After}
    end,
    element(1, lists:mapfoldl(Number, State#sites{count = 0}, Functions ++ References)).

-spec lift(tree(), #sites{}) -> {tree(), #sites{}}.
lift(Node0, State0) ->
    {Node, State} = mapfold(fun lift/2, State0, Node0),
    case cerl:is_c_letrec(Node) andalso not niffy_core:is_label(Node) andalso escapes(Node) of
        true -> lift_letrec(Node, State);
        false -> {Node, State}
    end.

-spec escapes(tree()) -> boolean().
escapes(Letrec) ->
    Names = lists:usort(niffy_core:names(cerl:letrec_vars(Letrec))),
    Captures = fun(Node) -> cerl:is_c_fun(Node) andalso not ordsets:is_disjoint(Names, free(Node)) end,
    not ordsets:is_disjoint(Names, lists:usort(values(Letrec))) orelse niffy_core:any(Captures, Letrec).

%% The function names that are used as values.
-spec values(tree()) -> [niffy_core:name()].
values(Node) ->
    case cerl:is_c_fname(Node) of
        true -> [cerl:var_name(Node)];
        false -> lists:flatmap(fun values/1, operands(Node))
    end.

-spec operands(tree()) -> [tree()].
operands(Node) ->
    case is_direct_call(Node) of
        true -> cerl:apply_args(Node);
        false -> niffy_core:children(Node)
    end.

-spec is_direct_call(tree()) -> boolean().
is_direct_call(Node) ->
    cerl:is_c_apply(Node) andalso cerl:is_c_fname(cerl:apply_op(Node)).

%% Each function of the letrec gets a maker, which takes the letrec's free variables and returns the
%% fun. They travel under new names, which nothing shadows.
-spec lift_letrec(tree(), #sites{}) -> {tree(), #sites{}}.
lift_letrec(Letrec, #sites{count = Count, function = Owner} = State) ->
    Defs = cerl:letrec_defs(Letrec),
    Captured = captured(cerl:c_letrec(Defs, cerl:c_nil()), State),
    Aliases = vars([atom("niffy@~b@~3..0b", [Count, N]) || N <- lists:seq(1, length(Captured))]),
    {Functions, Variables} = lists:partition(fun({Name, _}) -> is_tuple(Name) end, lists:zip(Captured, Aliases)),
    Named = [{{inner_name(Owner, "make", Count + N), length(Aliases)}, cerl:var_name(Name), Fun}
             || {N, {Name, Fun}} <- lists:enumerate(Defs)],
    Makes = maps:from_list([{Name, cerl:c_apply(cerl:c_var(Maker), Aliases)} || {Maker, Name, _} <- Named]),
    Define = fun({Maker, {Name, Arity}, Fun}) ->
        {Outer, Inner} = lists:unzip([Pair || {Variable, _} = Pair <- Variables,
                                              not lists:member(Variable, niffy_core:names(cerl:fun_vars(Fun)))]),
        Body = niffy_core:substitute(maps:merge(maps:from_list(Functions), Makes), cerl:fun_body(Fun)),
        Id = {id, {0, 0, inner_name(Owner, io_lib:format("~ts/~b", [Name, Arity]), 0)}},
        Made = cerl:ann_c_fun(lists:keystore(id, 1, cerl:get_ann(Fun), Id), cerl:fun_vars(Fun),
                              niffy_core:bind(vars(Outer), Inner, Body)),
        {Maker, cerl:c_fun(Aliases, Made)}
    end,
    {niffy_core:bind(Aliases, vars(Captured), niffy_core:substitute(Makes, cerl:letrec_body(Letrec))),
     State#sites{count = Count + length(Defs), makers = lists:map(Define, Named) ++ State#sites.makers}}.

-spec captured(tree(), #sites{}) -> [niffy_core:name()].
captured(Node, #sites{module = Module, makers = Makers}) ->
    [Name || Name <- free(Node), not is_map_key(Name, Module), not lists:keymember(Name, 1, Makers)].

-spec reference_maker(name()) -> name().
reference_maker(Name) ->
    {inner_name(Name, "make", 0), 0}.

-spec reference(name()) -> tree().
reference({_, Arity} = Name) ->
    Params = niffy_core:params(Arity),
    cerl:c_fun([], cerl:ann_c_fun([{niffy_reference, Name}], Params, cerl:c_apply(cerl:c_var(Name), Params))).

-spec site(tree(), #sites{}) -> {tree(), #sites{}}.
site(Node0, State0) ->
    {Node, #sites{count = Site, ids = Ids} = State} = mapfold(fun site/2, State0, Node0),
    case cerl:is_c_fun(Node) of
        true ->
            Id = unused_id(Node, State),
            Env = [Name || Name <- free(Node), not is_tuple(Name)],
            Annotations = [{niffy_site, Site}, {niffy_env, Env}, {id, {0, 0, Id}}
                           | lists:keydelete(id, 1, cerl:get_ann(Node))],
            {cerl:set_ann(Node, Annotations), State#sites{count = Site + 1, ids = Ids#{Id => []}}};
        false ->
            {Node, State}
    end.

-spec unused_id(tree(), #sites{}) -> atom().
unused_id(Fun, #sites{function = Owner, ids = Ids, count = Site}) ->
    case annotation(id, Fun) of
        {_, _, Id} when not is_map_key(Id, Ids) -> Id;
        _ -> inner_name(Owner, "site", Site)
    end.

-spec inner_name(name(), io_lib:chars(), non_neg_integer()) -> atom().
inner_name({Name, Arity}, Kind, Number) ->
    atom("-~ts/~b-~ts-~b-", [lists:sublist(atom_to_list(Name), 160), Arity, string:slice(Kind, 0, 60), Number]).

-spec atom(io:format(), [term()]) -> atom().
atom(Format, Args) ->
    list_to_atom(lists:flatten(io_lib:format(Format, Args))).

%% What eirc compiles. The funs stay where they are, and those for the BEAM lose their bodies.
-spec native_view(definitions()) -> definitions().
native_view(Definitions) ->
    [{Name, niffy_core:map(fun native/1, Fun)} || {Name, Fun} <- Definitions].

-spec native(tree()) -> tree().
native(Node) ->
    case cerl:type(Node) of
        var ->
            case cerl:is_c_fname(Node) of
                true -> cerl:c_apply(cerl:c_var(reference_maker(cerl:var_name(Node))), []);
                false -> Node
            end;
        'fun' ->
            Body =
                case {lists:member(niffy_beam, cerl:get_ann(Node)), env(Node)} of
                    {true, []} -> cerl:c_nil();
                    {true, _} -> ?ENV;
                    {false, _} -> unpack(Node, native(cerl:fun_body(Node)))
                end,
            niffy_core:bind([?ENV || _ <- env(Node)], env(Node), with_body(Node, Body));
        apply ->
            Op = cerl:apply_op(Node),
            Apply = fun(Fun) -> cerl:update_c_apply(Node, Fun, lists:map(fun native/1, cerl:apply_args(Node))) end,
            case cerl:is_c_var(Op) of
                true -> Apply(Op);
                false -> cerl:c_let([cerl:c_var('niffy@fun')], native(Op), Apply(cerl:c_var('niffy@fun')))
            end;
        _ ->
            niffy_core:map(fun native/1, Node)
    end.

%% The captured term, if there is one.
-spec env(tree()) -> [tree()].
env(Fun) ->
    case vars(annotation(niffy_env, Fun)) of
        [_, _ | _] = Several -> [cerl:c_tuple(Several)];
        Few -> Few
    end.

-spec unpack(tree(), tree()) -> tree().
unpack(Fun, Body) ->
    lists:foldl(fun(Pattern, In) -> cerl:c_case(?ENV, [cerl:c_clause([Pattern], In)]) end, Body, env(Fun)).

-spec with_body(tree(), tree()) -> tree().
with_body(Fun, Body) ->
    cerl:update_c_fun(Fun, cerl:fun_vars(Fun), Body).

%% What the BEAM runs: the definitions, a function that makes each fun, and an expression for the tuple
%% of templates.
-spec beam_view(definitions()) -> {definitions(), definitions(), tree()}.
beam_view(Definitions) ->
    Hoist = fun({Name, Fun}, Before) ->
        {Hoisted, After} = mapfold(fun hoist/2, Before, Fun),
        {{Name, Hoisted}, After}
    end,
    {Hoisted, Sites} = lists:mapfoldl(Hoist, #{}, Definitions),
    Makers = [Maker || {_, Maker} <- lists:keysort(1, maps:to_list(Sites))],
    Templates = [cerl:c_apply(cerl:c_var(Name), lists:duplicate(Arity, ?ENV)) || {{_, Arity} = Name, _} <- Makers],
    %% The compiler can know nothing of this value, so it cannot specialise a maker on it.
    Marker = niffy_core:call(erlang, get, [cerl:c_atom('$niffy_marker')]),
    {Hoisted, Makers, cerl:c_let([?ENV], Marker, cerl:c_tuple(Templates))}.

-spec hoist(tree(), Sites) -> {tree(), Sites} when Sites :: #{non_neg_integer() => {name(), tree()}}.
hoist(Node, Sites0) ->
    IsOutlined = niffy_outline:is_outlined(Node),
    case cerl:is_c_fun(Node) orelse IsOutlined of
        true ->
            Fun = if IsOutlined -> cerl:apply_op(Node); true -> Node end,
            {Body, Sites} = hoist(cerl:fun_body(Fun), Sites0),
            Site = annotation(niffy_site, Fun),
            Maker = {atom("-niffy-site-~b-", [Site]), length(env(Fun))},
            Make = cerl:c_fun([?ENV || _ <- env(Fun)], made(Fun, Body)),
            %% An outlined fun never escapes, so BEAM code can do without it.
            {if IsOutlined -> Body; true -> cerl:c_apply(cerl:c_var(Maker), env(Fun)) end,
             Sites#{Site => {Maker, Make}}};
        false ->
            mapfold(fun hoist/2, Sites0, Node)
    end.

-spec made(tree(), tree()) -> tree().
made(Fun, Body) ->
    case {annotation(niffy_reference, Fun), env(Fun)} of
        {{_, _} = Name, _} ->
            cerl:c_var(Name);
        {none, []} ->
            with_body(Fun, Body);
        {none, _} ->
            %% No fun has this arity. The test keeps the term captured even if its uses are folded away.
            Never = niffy_core:call(erlang, is_function, [?ENV, cerl:c_int(256)]),
            Clauses = [cerl:c_clause([], Never, niffy_core:call(erlang, error, [?ENV])),
                       cerl:c_clause([], unpack(Fun, Body))],
            with_body(Fun, cerl:c_case(cerl:c_values([]), Clauses))
    end.
