%% Sends calls of tagged functions to the companion module, and keeps their bodies to fall back on.
-module(niffy_route).

-export([add/4]).

-import(niffy_core, [call/3, params/1]).

-type tree() :: niffy_core:tree().
-type name() :: niffy_core:function_name().
-type definitions() :: niffy_core:definitions().

%% Gives the companion the BEAM bodies and the templates, with no need to export them.
-define(LOCAL, {'-niffy-', 2}).

%% `Templates' is an expression. The result has `__niffy__/0,1' among its definitions.
-spec add(niffy_unit:unit(), definitions(), tree(), [name()]) -> definitions().
add(#{tagged := Tagged, stamp := Stamp} = Unit, Definitions, Templates, Taken) ->
    Bodies = body_names(Tagged, maps:from_keys(Taken, [])),
    Index = maps:from_list([{Name, N - 1} || {N, Name} <- lists:enumerate(Tagged)]),
    Split = fun({Name, Fun}) when is_map_key(Name, Bodies) ->
                    [{Name, route(Unit, map_get(Name, Index), Fun)}, body(Name, Fun, Bodies)];
               (Untagged) ->
                    [Untagged]
            end,
    [Request] = params(1),
    Answers = [cerl:c_clause([cerl:c_atom(stamp)], cerl:c_int(Stamp)),
               cerl:c_clause([cerl:c_atom(local)], cerl:c_var(?LOCAL)),
               cerl:c_clause([cerl:c_var(other)], call(erlang, error, [cerl:c_atom(badarg)]))],
    lists:flatmap(Split, Definitions) ++
        [{?LOCAL, local(Tagged, Bodies, Templates)},
         {{'__niffy__', 0}, cerl:c_fun([], stub_call(info, []))},
         {{'__niffy__', 1}, cerl:c_fun([Request], cerl:c_case(Request, Answers))}
         | stub(Unit)].

%% A body keeps its function's name, for stack traces, and takes unused arguments to tell it apart.
-spec body_names([name()], #{name() => []}) -> #{name() => name()}.
body_names([], _) ->
    #{};
body_names([{Name, Arity} | Tagged], Taken) ->
    Spare = {list_to_atom(lists:concat(["-niffy-body-", length(Tagged), "-"])), Arity},
    [Body | _] = [{Name, N} || N <- lists:seq(Arity + 1, 255), not is_map_key({Name, N}, Taken)] ++ [Spare],
    (body_names(Tagged, Taken#{Body => []}))#{{Name, Arity} => Body}.

-spec route(niffy_unit:unit(), non_neg_integer(), tree()) -> tree().
route(#{companion := Companion, stamp := Stamp}, Index, Fun) ->
    Args = params(cerl:fun_arity(Fun)),
    Seen = cerl:c_var(seen),
    Native = call(Companion, call, [cerl:c_int(Stamp), cerl:c_int(Index), cerl:c_var(?LOCAL) | Args]),
    Detour = stub_call(detour, [Seen, cerl:c_int(Index), cerl:make_list(Args)]),
    Clauses = [cerl:c_clause([cerl:c_int(Stamp)], Native), cerl:c_clause([Seen], Detour)],
    cerl:update_c_fun(Fun, Args, cerl:c_case(stub_call(seen, []), Clauses)).

-spec body(name(), tree(), #{name() => name()}) -> {name(), tree()}.
body({_, Arity} = Name, Fun, Bodies) ->
    {_, Padded} = Body = map_get(Name, Bodies),
    Unused = niffy_core:vars([list_to_atom(lists:concat(["niffy@unused", N])) || N <- lists:seq(Arity + 1, Padded)]),
    Code = direct_calls(clause_errors(Name, cerl:fun_body(Fun)), Bodies),
    {Body, cerl:update_c_fun(Fun, cerl:fun_vars(Fun) ++ Unused, Code)}.

-spec direct_calls(tree(), #{name() => name()}) -> tree().
direct_calls(Node, Bodies) ->
    Shadowed = [Name || cerl:is_c_letrec(Node), Name <- niffy_core:names(cerl:letrec_vars(Node))],
    New = niffy_core:map(fun(Child) -> direct_calls(Child, maps:without(Shadowed, Bodies)) end, Node),
    case cerl:is_c_apply(New) andalso niffy_core:free(cerl:apply_op(New)) of
        [Callee] when is_map_key(Callee, Bodies) ->
            cerl:copy_ann(New, body_call(map_get(Callee, Bodies), cerl:apply_args(New)));
        _ ->
            New
    end.

-spec body_call(name(), [tree()]) -> tree().
body_call({_, Padded} = Body, Args) ->
    cerl:c_apply(cerl:c_var(Body), Args ++ lists:duplicate(Padded - length(Args), cerl:c_nil())).

%% Raises `function_clause' with the function's own arguments, and not the unused ones.
-spec clause_errors(name(), tree()) -> tree().
clause_errors({_, Arity} = Name, Node) ->
    Reason = [Element || niffy_core:is_primop([match_fail], Node),
                         lists:member(niffy_core:annotation(function, Node), [Name, none]),
                         Arg <- cerl:primop_args(Node), cerl:is_c_tuple(Arg), Element <- cerl:tuple_es(Arg)],
    case Reason =/= [] andalso cerl:is_c_atom(hd(Reason)) andalso cerl:concrete(hd(Reason)) of
        function_clause when length(Reason) =:= Arity + 1 ->
            cerl:copy_ann(Node, call(erlang, error, [hd(Reason), cerl:make_list(tl(Reason))]));
        _ ->
            niffy_core:map(fun(Child) -> clause_errors(Name, Child) end, Node)
    end.

-spec local([name()], #{name() => name()}, tree()) -> tree().
local(Tagged, Bodies, Templates) ->
    Request = niffy_core:vars([request, args]),
    Any = niffy_core:vars([any_request, any_args]),
    Calls = [cerl:c_clause([cerl:c_int(N - 1), cerl:make_list(params(Arity))],
                           body_call(map_get(Name, Bodies), params(Arity)))
             || {N, {_, Arity} = Name} <- lists:enumerate(Tagged)],
    Questions = [cerl:c_clause([cerl:c_atom(tagged), cerl:c_nil()], cerl:abstract(Tagged)),
                 cerl:c_clause([cerl:c_atom(templates), cerl:c_nil()], Templates),
                 cerl:c_clause(Any, call(erlang, error, [cerl:c_atom(badarg)]))],
    cerl:c_fun(Request, cerl:c_case(cerl:c_values(Request), Calls ++ Questions)).

-spec stub_call(atom(), [tree()]) -> tree().
stub_call(Name, Args) ->
    cerl:c_apply(cerl:c_var(stub_name({Name, length(Args)})), Args).

-spec stub_name(name()) -> name().
stub_name({Name, Arity}) ->
    {list_to_atom(lists:concat(["-niffy-", Name, "-"])), Arity}.

%% The functions of `niffy_stub', made for this module.
-spec stub(niffy_unit:unit()) -> definitions().
stub(#{module := Module, companion := Companion} = Unit) ->
    {_, Beam, _} = code:get_object_code(niffy_stub),
    {ok, {_, [{abstract_code, {_, Forms}}]}} = beam_lib:chunks(Beam, [abstract_code]),
    Constants = Unit#{serves_loader => serves_loader(Module), stand_in => stand_in(Companion)},
    Filled = [erl_parse:map_anno(fun(_) -> erl_anno:new(0) end, fill(Form, Constants))
              || {function, _, _, _, _} = Form <- Forms],
    {ok, _, Core} = compile:noenv_forms([{attribute, erl_anno:new(0), module, Module} | Filled], [to_core]),
    Own = niffy_core:reachable([{seen, 0}, {detour, 3}, {info, 0}], niffy_core:definitions(Core)),
    Renames = maps:from_list([{Name, cerl:c_var(stub_name(Name))} || {Name, _} <- Own]),
    %% `constant(local)' is the one call of `constant/1' that is left.
    Local = fun(Node) ->
        case cerl:is_c_apply(Node) andalso niffy_core:free(cerl:apply_op(Node)) of
            [{constant, 1}] -> cerl:c_var(?LOCAL);
            _ -> Node
        end
    end,
    [{stub_name(Name), niffy_core:substitute(Renames, niffy_core:bottom_up(Local, Fun))}
     || {Name, Fun} <- Own, Name =/= {constant, 1}].

-spec fill(term(), map()) -> term().
fill({call, _, {atom, _, constant}, [{atom, _, Name}]}, Constants) when is_map_key(Name, Constants) ->
    case map_get(Name, Constants) of
        Bytes when is_binary(Bytes) ->
            Anno = erl_anno:new(0),
            {bin, Anno, [{bin_element, Anno, {string, Anno, binary_to_list(Bytes)}, default, default}]};
        Value ->
            erl_parse:abstract(Value)
    end;
fill(Tuple, Constants) when is_tuple(Tuple) ->
    list_to_tuple(fill(tuple_to_list(Tuple), Constants));
fill(List, Constants) when is_list(List) ->
    [fill(Element, Constants) || Element <- List];
fill(Other, _) ->
    Other.

-spec serves_loader(module()) -> boolean().
serves_loader(Module) ->
    Beam = atom_to_list(Module) ++ ".beam",
    lists:any(fun(App) -> filelib:is_regular(filename:join([code:lib_dir(App), "ebin", Beam])) end, [kernel, stdlib]).

-spec stand_in(module()) -> binary().
stand_in(Companion) ->
    Forms = [{attribute, erl_anno:new(0), module, Companion} | niffy_unit:stamp_forms(missing)],
    {ok, _, Beam} = compile:noenv_forms(Forms, [deterministic, slim]),
    Beam.
