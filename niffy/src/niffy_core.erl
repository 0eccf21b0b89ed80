%% Walks over Core Erlang. `cerl_trees' is not used: it rebuilds patterns, and misses the variables
%% that they read as sizes and keys.
-module(niffy_core).

-export([children/1, map/2, mapfold/3, any/2, bottom_up/2, free/1, substitute/2, reachable/2]).
-export([is_label/1, is_primop/2, is_record_node/1, uses_records/1, annotation/2, attribute/2]).
-export([definitions/1, exports/1, names/1, vars/1, params/1, call/3, bind/3]).

-export_type([tree/0, name/0, function_name/0, definitions/0]).

-type tree() :: cerl:cerl().
-type function_name() :: {atom(), arity()}.
-type name() :: atom() | integer() | function_name().
-type definitions() :: [{function_name(), tree()}].

%% The expressions and clauses just below a node. Patterns and binders are not among them.
-spec children(tree()) -> [tree()].
children(Node) ->
    {_, Children} = mapfold(fun(Child, Seen) -> {Child, [Child | Seen]} end, [], Node),
    lists:reverse(Children).

-spec map(fun((tree()) -> tree()), tree()) -> tree().
map(Fun, Node) ->
    element(1, mapfold(fun(Child, none) -> {Fun(Child), none} end, none, Node)).

-spec mapfold(fun((tree(), State) -> {tree(), State}), State, tree()) -> {tree(), State}.
mapfold(Fun, State0, Node) ->
    {Old, Rebuild} = parts(cerl:type(Node), Node),
    {New, State} = lists:mapfoldl(Fun, State0, Old),
    {Rebuild(New), State}.

-spec parts(atom(), tree()) -> {[tree()], fun(([tree()]) -> tree())}.
parts(values, N) ->
    {cerl:values_es(N), fun(Es) -> cerl:update_c_values(N, Es) end};
parts(cons, N) ->
    {[cerl:cons_hd(N), cerl:cons_tl(N)], fun([H, T]) -> cerl:update_c_cons_skel(N, H, T) end};
parts(tuple, N) ->
    {cerl:tuple_es(N), fun(Es) -> cerl:update_c_tuple_skel(N, Es) end};
parts(map, N) ->
    {[cerl:map_arg(N) | cerl:map_es(N)], fun([Map | Es]) -> cerl:update_c_map(N, Map, Es) end};
parts(map_pair, N) ->
    {[cerl:map_pair_key(N), cerl:map_pair_val(N)],
     fun([K, V]) -> cerl:update_c_map_pair(N, cerl:map_pair_op(N), K, V) end};
parts(binary, N) ->
    {cerl:binary_segments(N), fun(Segments) -> cerl:update_c_binary(N, Segments) end};
parts(bitstr, N) ->
    {[cerl:bitstr_val(N), cerl:bitstr_size(N)],
     fun([Value, Size]) ->
         cerl:update_c_bitstr(N, Value, Size, cerl:bitstr_unit(N), cerl:bitstr_type(N),
                              cerl:bitstr_flags(N))
     end};
parts('let', N) ->
    {[cerl:let_arg(N), cerl:let_body(N)],
     fun([Arg, Body]) -> cerl:update_c_let(N, cerl:let_vars(N), Arg, Body) end};
parts(seq, N) ->
    {[cerl:seq_arg(N), cerl:seq_body(N)], fun([Arg, Body]) -> cerl:update_c_seq(N, Arg, Body) end};
parts(apply, N) ->
    {[cerl:apply_op(N) | cerl:apply_args(N)], fun([Op | As]) -> cerl:update_c_apply(N, Op, As) end};
parts(call, N) ->
    {[cerl:call_module(N), cerl:call_name(N) | cerl:call_args(N)],
     fun([M, F | As]) -> cerl:update_c_call(N, M, F, As) end};
parts(primop, N) ->
    {cerl:primop_args(N), fun(As) -> cerl:update_c_primop(N, cerl:primop_name(N), As) end};
parts('case', N) ->
    {[cerl:case_arg(N) | cerl:case_clauses(N)], fun([A | Cs]) -> cerl:update_c_case(N, A, Cs) end};
parts(clause, N) ->
    {[cerl:clause_guard(N), cerl:clause_body(N)],
     fun([Guard, Body]) -> cerl:update_c_clause(N, cerl:clause_pats(N), Guard, Body) end};
parts('fun', N) ->
    {[cerl:fun_body(N)], fun([Body]) -> cerl:update_c_fun(N, cerl:fun_vars(N), Body) end};
parts('try', N) ->
    {[cerl:try_arg(N), cerl:try_body(N), cerl:try_handler(N)],
     fun([Arg, Body, Handler]) ->
         cerl:update_c_try(N, Arg, cerl:try_vars(N), Body, cerl:try_evars(N), Handler)
     end};
parts('catch', N) ->
    {[cerl:catch_body(N)], fun([Body]) -> cerl:update_c_catch(N, Body) end};
%% The funs of a letrec are definitions, not expressions, so the children are their bodies.
parts(letrec, N) ->
    Defs = cerl:letrec_defs(N),
    Redefine = fun({Name, Fun}, Body) -> {Name, cerl:update_c_fun(Fun, cerl:fun_vars(Fun), Body)} end,
    {[cerl:letrec_body(N) | [cerl:fun_body(Fun) || {_, Fun} <- Defs]],
     fun([Body | Bodies]) -> cerl:update_c_letrec(N, lists:zipwith(Redefine, Defs, Bodies), Body) end};
parts(record, N) ->
    {[records(record_arg, [N]) | records(record_es, [N])],
     fun([Arg | Es]) -> records(update_c_record, [N, Arg, records(record_id, [N]), Es]) end};
parts(record_pair, N) ->
    {[records(record_pair_val, [N])],
     fun([V]) -> records(update_c_record_pair, [N, records(record_pair_key, [N]), V]) end};
parts(Leaf, N) when Leaf =:= var; Leaf =:= literal; Leaf =:= opaque ->
    {[], fun([]) -> N end}.

%% These functions exist from OTP 29.
-spec records(atom(), [term()]) -> term().
records(Function, Args) ->
    apply(cerl, Function, Args).

-spec any(fun((tree()) -> boolean()), tree()) -> boolean().
any(Test, Node) ->
    Test(Node) orelse lists:any(fun(Child) -> any(Test, Child) end, children(Node)).

-spec bottom_up(fun((tree()) -> tree()), tree()) -> tree().
bottom_up(Fun, Node) ->
    Fun(map(fun(Child) -> bottom_up(Fun, Child) end, Node)).

%% The variables and function names that a tree reads and does not bind, sorted.
-spec free(tree()) -> [name()].
free(Node) ->
    lists:sort(maps:keys(free(Node, #{}, #{}))).

-spec free(tree(), #{name() => []}, #{name() => []}) -> #{name() => []}.
free(Node, Bound, Free) ->
    Within = fun(Vars, Tree, Found) -> free(Tree, add(Vars, Bound), Found) end,
    case cerl:type(Node) of
        var ->
            Name = cerl:var_name(Node),
            case Bound of
                #{Name := _} -> Free;
                #{} -> Free#{Name => []}
            end;
        'let' ->
            Within(cerl:let_vars(Node), cerl:let_body(Node), Within([], cerl:let_arg(Node), Free));
        'fun' ->
            Within(cerl:fun_vars(Node), cerl:fun_body(Node), Free);
        'try' ->
            InArg = Within([], cerl:try_arg(Node), Free),
            InBody = Within(cerl:try_vars(Node), cerl:try_body(Node), InArg),
            Within(cerl:try_evars(Node), cerl:try_handler(Node), InBody);
        letrec ->
            {Names, Funs} = lists:unzip(cerl:letrec_defs(Node)),
            free_in([cerl:letrec_body(Node) | Funs], add(Names, Bound), Free);
        clause ->
            Pattern = fun(P, Found) -> free_in_pattern(P, Bound, Found) end,
            InPatterns = lists:foldl(Pattern, Free, cerl:clause_pats(Node)),
            free_in(children(Node), add(cerl:clause_vars(Node), Bound), InPatterns);
        _ ->
            free_in(children(Node), Bound, Free)
    end.

-spec free_in([tree()], #{name() => []}, #{name() => []}) -> #{name() => []}.
free_in(Nodes, Bound, Free) ->
    lists:foldl(fun(Node, Found) -> free(Node, Bound, Found) end, Free, Nodes).

-spec free_in_pattern(tree(), #{name() => []}, #{name() => []}) -> #{name() => []}.
free_in_pattern(Pattern, Bound, Free) ->
    case cerl:type(Pattern) of
        binary ->
            Segment = fun(S, {Earlier, Found}) ->
                {add(cerl:pat_vars(S), Earlier), free(cerl:bitstr_size(S), Earlier, Found)}
            end,
            element(2, lists:foldl(Segment, {Bound, Free}, cerl:binary_segments(Pattern)));
        map_pair ->
            InKey = free(cerl:map_pair_key(Pattern), Bound, Free),
            free_in_pattern(cerl:map_pair_val(Pattern), Bound, InKey);
        _ ->
            Part = fun(P, Found) -> free_in_pattern(P, Bound, Found) end,
            lists:foldl(Part, Free, lists:append(cerl:subtrees(Pattern)))
    end.

-spec add([tree()], #{name() => []}) -> #{name() => []}.
add(Vars, Set) ->
    lists:foldl(fun(Var, Names) -> Names#{cerl:var_name(Var) => []} end, Set, Vars).

%% Replaces free function names, applied or not, with expressions.
-spec substitute(#{function_name() => tree()}, tree()) -> tree().
substitute(Replacements, Node) when map_size(Replacements) =:= 0 ->
    Node;
substitute(Replacements, Node) ->
    case cerl:type(Node) of
        var ->
            maps:get(cerl:var_name(Node), Replacements, Node);
        letrec ->
            Visible = maps:without(names(cerl:letrec_vars(Node)), Replacements),
            map(fun(Child) -> substitute(Visible, Child) end, Node);
        Type ->
            New = map(fun(Child) -> substitute(Replacements, Child) end, Node),
            case Type =:= apply andalso cerl:type(cerl:apply_op(New)) of
                apply ->
                    Fun = cerl:c_var('niffy@fun'),
                    Apply = cerl:update_c_apply(New, Fun, cerl:apply_args(New)),
                    cerl:c_let([Fun], cerl:apply_op(New), Apply);
                _ ->
                    New
            end
    end.

%% The definitions that the roots reach, in their own order.
-spec reachable([function_name()], definitions()) -> definitions().
reachable(Roots, Definitions) ->
    Unreached = reach(Roots, maps:from_list(Definitions)),
    [Definition || {Name, _} = Definition <- Definitions, not is_map_key(Name, Unreached)].

-spec reach([name()], #{function_name() => tree()}) -> #{function_name() => tree()}.
reach([], Unreached) ->
    Unreached;
reach([Name | Names], Unreached) ->
    case maps:take(Name, Unreached) of
        {Fun, Rest} -> reach(free(Fun) ++ Names, Rest);
        error -> reach(Names, Unreached)
    end.

-spec is_label(tree()) -> boolean().
is_label(Node) ->
    cerl:is_c_letrec(Node) andalso lists:member(letrec_goto, cerl:get_ann(Node)).

-spec is_primop([atom()], tree()) -> boolean().
is_primop(Names, Node) ->
    cerl:is_c_primop(Node) andalso lists:member(cerl:concrete(cerl:primop_name(Node)), Names).

%% Whether this very node builds, reads or matches a native record.
-spec is_record_node(tree()) -> boolean().
is_record_node(Node) ->
    case atom_to_binary(cerl:type(Node)) of
        <<"record">> -> true;
        <<"clause">> -> lists:any(fun matches_record/1, cerl:clause_pats(Node));
        _ -> is_primop([record_field, is_native_record], Node)
    end.

-spec matches_record(tree()) -> boolean().
matches_record(Pattern) ->
    is_record_node(Pattern) orelse lists:any(fun matches_record/1, lists:append(cerl:subtrees(Pattern))).

-spec uses_records(tree()) -> boolean().
uses_records(Node) ->
    erlang:function_exported(cerl, record_es, 1) andalso any(fun is_record_node/1, Node).

-spec annotation(atom(), tree()) -> term().
annotation(Key, Node) ->
    case lists:keyfind(Key, 1, cerl:get_ann(Node)) of
        {Key, Value} -> Value;
        _ -> none
    end.

%% The values of all of a module's attributes of one name, joined.
-spec attribute(atom(), cerl:c_module()) -> [term()].
attribute(Name, Module) ->
    lists:flatten([cerl:concrete(Value) || {Key, Value} <- cerl:module_attrs(Module),
                                           cerl:concrete(Key) =:= Name]).

-spec definitions(cerl:c_module()) -> definitions().
definitions(Module) ->
    [{cerl:var_name(Name), Fun} || {Name, Fun} <- cerl:module_defs(Module)].

-spec exports(cerl:c_module()) -> [name()].
exports(Module) ->
    names(cerl:module_exports(Module)).

-spec names([tree()]) -> [name()].
names(Vars) ->
    [cerl:var_name(Var) || Var <- Vars].

-spec vars([name()]) -> [cerl:c_var()].
vars(Names) ->
    [cerl:c_var(Name) || Name <- Names].

-spec params(arity()) -> [cerl:c_var()].
params(Arity) ->
    vars(lists:seq(1, Arity)).

-spec call(module(), atom(), [tree()]) -> tree().
call(Module, Function, Args) ->
    cerl:c_call(cerl:c_atom(Module), cerl:c_atom(Function), Args).

-spec bind([cerl:c_var()], [tree()], tree()) -> tree().
bind(Vars, Values, Body) ->
    lists:foldr(fun({Var, Value}, In) -> cerl:c_let([Var], Value, In) end, Body, lists:zip(Vars, Values)).
