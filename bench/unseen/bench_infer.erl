%% class: structure
%% Infers the types of expressions by unification; returns each one's type or its error.
-module(bench_infer).
-export([input/1, run/1]).

-record(state, {next = 0, bindings = #{}}).

input(small) -> expressions(1);
input(large) -> expressions(1500);
input(huge) -> expressions(15000).

run(Expressions) ->
    [check(Expression) || Expression <- Expressions].

check(Expression) ->
    try infer(Expression, [], #state{}) of
        {Type, State} -> {ok, expand(Type, State)}
    catch
        throw:{type_error, Reason} -> {error, Reason}
    end.

infer(N, _Env, S) when is_integer(N) -> {int, S};
infer(B, _Env, S) when is_boolean(B) -> {bool, S};
infer({var, Name}, Env, S) ->
    case lists:keyfind(Name, 1, Env) of
        {_, Type} -> {Type, S};
        false -> throw({type_error, {unbound, Name}})
    end;
infer({lambda, Name, Body}, Env, S0) ->
    {Param, S1} = fresh(S0),
    {Result, S2} = infer(Body, [{Name, Param} | Env], S1),
    {{con, arrow, [Param, Result]}, S2};
infer({apply, Fun, Arg}, Env, S0) ->
    {[FunType, ArgType], S1} = infer_all([Fun, Arg], Env, S0),
    {Result, S2} = fresh(S1),
    {Result, unify(FunType, {con, arrow, [ArgType, Result]}, S2)};
infer({'if', Test, Then, Else}, Env, S0) ->
    {[TestType, ThenType, ElseType], S1} = infer_all([Test, Then, Else], Env, S0),
    {ThenType, unify(ThenType, ElseType, unify(TestType, bool, S1))};
infer({tuple, Elements}, Env, S0) ->
    {Types, S1} = infer_all(Elements, Env, S0),
    {{con, tuple, Types}, S1};
infer({list, Elements}, Env, S0) ->
    {Element, S1} = fresh(S0),
    {Types, S2} = infer_all(Elements, Env, S1),
    {{con, list, [Element]}, lists:foldl(fun(T, S) -> unify(Element, T, S) end, S2, Types)}.

infer_all(Expressions, Env, State) ->
    lists:mapfoldl(fun(E, S) -> infer(E, Env, S) end, State, Expressions).

fresh(#state{next = N} = S) -> {{tvar, N}, S#state{next = N + 1}}.

unify(A, B, S) ->
    case {resolve(A, S), resolve(B, S)} of
        {Same, Same} -> S;
        {{tvar, N}, Type} -> bind(N, Type, S);
        {Type, {tvar, N}} -> bind(N, Type, S);
        {{con, Name, As}, {con, Name, Bs}} when length(As) =:= length(Bs) ->
            lists:foldl(fun({X, Y}, Acc) -> unify(X, Y, Acc) end, S, lists:zip(As, Bs));
        {X, Y} -> throw({type_error, {mismatch, expand(X, S), expand(Y, S)}})
    end.

bind(N, Type, #state{bindings = Bindings} = S) ->
    occurs(N, Type, S) andalso throw({type_error, infinite}),
    S#state{bindings = Bindings#{N => Type}}.

occurs(N, Type, S) ->
    case resolve(Type, S) of
        {con, _, Args} -> lists:any(fun(Arg) -> occurs(N, Arg, S) end, Args);
        Other -> Other =:= {tvar, N}
    end.

resolve({tvar, N} = Var, #state{bindings = Bindings} = S) ->
    case Bindings of
        #{N := Type} -> resolve(Type, S);
        _ -> Var
    end;
resolve(Type, _) -> Type.

expand(Type, S) ->
    case resolve(Type, S) of
        {con, Name, Args} -> {con, Name, [expand(Arg, S) || Arg <- Args]};
        Other -> Other
    end.

expressions(Count) ->
    [{lambda, x, {lambda, flag, expression(7, I)}} || I <- lists:seq(1, Count)].

expression(0, Seed) ->
    element(1 + Seed rem 4, {{var, x}, Seed, {var, flag}, {list, []}});
expression(Depth, Seed) ->
    Sub = fun(I) -> expression(Depth - 1, erlang:phash2({Seed, I})) end,
    case erlang:phash2(Seed, 100) of
        0 -> {list, [Sub(1), true]};
        N when N < 25 -> {tuple, [Sub(1), Sub(2)]};
        N when N < 45 -> {'if', {var, flag}, Sub(1), Sub(1)};
        N when N < 60 -> {list, [Sub(1), Sub(1)]};
        N when N < 85 -> {apply, {lambda, x, Sub(1)}, Sub(2)};
        _ -> {lambda, y, {apply, {var, y}, Sub(1)}}
    end.
