%% Writes the functions of a companion that depend on the build.
-module(niffy_companion_forms).
-export([native/1, placeholder/1, literal/1, nifs/1, plain_arities/0]).

-include("niffy_companion.hrl").

-type form() :: erl_parse:abstract_form().
-type expr() :: erl_parse:abstract_expr().
-type clause() :: erl_parse:abstract_clause().

-spec plain_arities() -> [arity()].
plain_arities() -> lists:seq(0, ?MAX_PLAIN_ARGUMENTS).

%% A function whose body niffy_companion replaces.
-spec literal(atom()) -> form().
literal(Name) -> function(Name, [clause([], remote(erlang, nif_error, [term(Name)]))]).

%% Until the library replaces it, a NIF asks for what only a library can do.
-spec nifs([{atom(), arity()}]) -> [form()].
nifs(Nifs) ->
    Funs = [{'fun', anno(), {function, Name, Arity}} || {Name, Arity} <- Nifs],
    [function(nifs, [clause([], list(Funs))])
     | [function(Name, [clause(lists:duplicate(Arity, var('_')), term({?REQUEST, bind}))])
        || {Name, Arity} <- Nifs]].

-spec placeholder(niffy_companion:outline()) -> [form()].
placeholder(#{tagged := Tagged}) ->
    Local = var('Local'),
    Beam = {lc, anno(), tuple([var('F'), var('A'), term(not_built)]),
            [{generate, anno(), tuple([var('F'), var('A')]), call(Local, [term(tagged), term([])])}]},
    Info = {map, anno(), term(#{native => [], trips => 0, trip_sites => []}),
            [{map_field_assoc, anno(), term(beam), Beam}]},
    [function(info, [clause([var('_'), Local], Info)])
     | calls(Tagged, fun(_) -> [] end, fun(Args) -> call(Local, [var('Index'), Args]) end)].

-spec native(niffy_companion:manifest()) -> [form()].
native(#{companion := Companion, tagged := Tagged, vm_calls := Calls} = Manifest) ->
    Clauses = fun(Arity) ->
                      [call_clause(Index, Name, Manifest)
                       || {Index, {_, A} = Name} <- numbered(Tagged), A =:= Arity]
              end,
    Stale = fun(Args) -> call(fall_back, [term(stale), var('Index'), var('Local'), Args]) end,
    Unknown = clause([var('_'), var('_')], remote(erlang, nif_error, [term(badarg)])),
    [function(companion, [clause([], term(Companion))]),
     function(vm, [vm_clause(Index, Call, Manifest) || {Index, Call} <- numbered(Calls)] ++ [Unknown]),
     templates(Manifest)
     | calls(Tagged, Clauses, Stale)].

%% call/N for each arity in use. Another version of the user's module may use any other arity.
-spec calls([{atom(), arity()}], fun((arity()) -> [clause()]), fun((expr()) -> expr())) -> [form()].
calls(Tagged, Clauses, Otherwise) ->
    Head = [var('_'), var('Index'), var('Local')],
    Undefined = remote(erlang, error, [term(undef), var('Args')]),
    [function('$handle_undefined_function',
              [clause([term(call), list(Head, var('Args'))], Otherwise(var('Args'))),
               clause([var('_'), var('Args')], Undefined)])
     | [function(call, Clauses(Arity) ++ [clause(Head ++ vars(Arity), Otherwise(list(vars(Arity))))])
        || Arity <- lists:usort([A || {_, A} <- Tagged, A + length(Head) =< 255])]].

-spec call_clause(non_neg_integer(), {atom(), arity()}, niffy_companion:manifest()) -> clause().
call_clause(Index, {_, Arity} = Name, #{stamp := Stamp, entries := Entries} = Manifest) ->
    Body = case [Entry || {Entry, Native} <- numbered(Entries), Native =:= Name] of
               [Entry | _] -> if_fresh(enter(Entry, Index, Name, Manifest), Index, Arity, Manifest);
               [] -> call(var('Local'), [term(Index), list(vars(Arity))])
           end,
    clause([term(Stamp), term(Index), var('Local') | vars(Arity)], Body).

-spec if_fresh(expr(), non_neg_integer(), arity(), niffy_companion:manifest()) -> expr().
if_fresh(Enter, Index, Arity, Manifest) ->
    case changeable(Manifest) of
        [] ->
            Enter;
        Modules ->
            Beam = call(fall_back, [var('Cause'), term(Index), var('Local'), list(vars(Arity))]),
            {'case', anno(), call(check_linked, [term(Modules)]),
             [clause([term(ok)], Enter), clause([var('Cause')], Beam)]}
    end.

-spec changeable(niffy_companion:manifest()) -> [{module(), binary()}].
changeable(#{linked := Linked}) -> [{Module, Md5} || {Module, Md5, changeable} <- Linked].

-spec enter(non_neg_integer(), non_neg_integer(), {atom(), arity()}, niffy_companion:manifest()) ->
          expr().
enter(Entry, Index, {_, Arity} = Name, #{schedule := Schedule} = Manifest) ->
    Args = vars(Arity),
    Mode = maps:get(Name, Schedule, normal),
    Start = call(start, [term(Entry), term(Index), var('Local'), list(Args), term(Mode)]),
    case Mode =:= normal andalso Arity =< ?MAX_PLAIN_ARGUMENTS of
        true -> enter_plainly(Entry, owner(Manifest), Args, Start);
        false -> Start
    end.

%% The short way in. `Start' is the general one, which also binds the library or does without it.
-spec enter_plainly(non_neg_integer(), expr(), [expr()], expr()) -> expr().
enter_plainly(Entry, Owner, Args, Start) ->
    Reply = var('Reply'),
    IsTuple = remote(erlang, is_tuple, [Reply]),
    IsRequest = {op, anno(), '=:=', remote(erlang, element, [term(1), Reply]), term(?REQUEST)},
    IsUnbound = {op, anno(), '=:=', remote(erlang, element, [term(2), Reply]), term(bind)},
    {'case', anno(), call(enter, [term(Entry), Owner | Args]),
     [{clause, anno(), [Reply], [[IsTuple, IsRequest, IsUnbound]], [Start]},
      {clause, anno(), [Reply], [[IsTuple, IsRequest]], [call(niffy_serve, [Reply, term(normal)])]},
      clause([Reply], Reply)]}.

%% Only a library that makes funs of the user's module depends on which version of it calls.
-spec owner(niffy_companion:manifest()) -> expr().
owner(#{lambdas := Lambdas}) ->
    case [Site || #{site := Site} <- Lambdas] of
        [] -> term([]);
        _ -> var('Local')
    end.

-spec templates(niffy_companion:manifest()) -> form().
templates(#{lambdas := Lambdas} = Manifest) ->
    Own = [{match, anno(), var('Own'), call(var('Local'), [term(templates), term([])])}
           || owner(Manifest) =/= term([])],
    %% The compiler must not know the captured term, or it would not capture it.
    Env = {match, anno(), var('Env'), remote(erlang, system_info, [term(wordsize)])},
    Funs = tuple([template(Lambda) || Lambda <- Lambdas]),
    function(templates, [{clause, anno(), [var('Local')], [], Own ++ [Env, Funs]}]).

-spec template(niffy_companion:lambda()) -> expr().
template(#{site := Site}) ->
    remote(erlang, element, [term(Site + 1), var('Own')]);
template(#{entry := Entry, arity := Arity, has_env := HasEnv}) ->
    Args = [case HasEnv of true -> var('Env'); false -> term([]) end | vars(Arity)],
    {'fun', anno(), {clauses, [clause(vars(Arity), call(start_fun, [term(Entry), tuple(Args)]))]}}.

-spec vm_clause(non_neg_integer(), niffy_companion:vm_call(), niffy_companion:manifest()) -> clause().
vm_clause(Index, {remote, eir, are_links_fresh, 0}, Manifest) ->
    Check = call(check_linked, [term(changeable(Manifest))]),
    clause([term(Index), var('_')], {op, anno(), '=:=', Check, term(ok)});
vm_clause(Index, Call, _) ->
    {Arity, Body} = vm_call(Call),
    clause([term(Index), tuple(lists:duplicate(4, var('_')) ++ vars(Arity))], Body).

-spec vm_call(niffy_companion:vm_call()) -> {non_neg_integer(), expr()}.
vm_call({remote, Module, Name, Arity}) ->
    {Arity, remote(Module, Name, vars(Arity))};
vm_call({apply, Arity}) ->
    [Fun | Args] = vars(Arity + 1),
    {Arity + 1, call(Fun, Args)};
vm_call(build_stacktrace) ->
    {1, call(stacktrace, vars(1))};
vm_call({build_bits, Segments}) ->
    {Elements, Arity} = lists:mapfoldl(fun segment/2, 0, Segments),
    {Arity, {bin, anno(), Elements}}.

-spec segment(niffy_companion:segment(), non_neg_integer()) -> {tuple(), non_neg_integer()}.
segment(#{kind := Kind, unit := Unit, endian := Endian, sized := Sized}, Used) ->
    Type = case Kind of
               utf8 -> [utf8];
               binary -> [binary, {unit, Unit}];
               _ when Kind =:= utf16; Kind =:= utf32 -> [Kind, Endian];
               _ -> [Kind, Endian, {unit, Unit}]
           end,
    case Sized of
        true -> {{bin_element, anno(), argument(Used + 1), argument(Used + 2), Type}, Used + 2};
        false -> {{bin_element, anno(), argument(Used + 1), default, Type}, Used + 1}
    end.

-spec numbered([T]) -> [{non_neg_integer(), T}].
numbered(List) -> [{Number - 1, Item} || {Number, Item} <- lists:enumerate(List)].

-spec anno() -> erl_anno:anno().
anno() -> erl_anno:new(0).

-spec function(atom(), [clause(), ...]) -> form().
function(Name, [{clause, _, Patterns, _, _} | _] = Clauses) ->
    {function, anno(), Name, length(Patterns), Clauses}.

-spec clause([expr()], expr()) -> clause().
clause(Patterns, Body) -> {clause, anno(), Patterns, [], [Body]}.

-spec call(atom() | expr(), [expr()]) -> expr().
call(Name, Args) when is_atom(Name) -> call(term(Name), Args);
call(Fun, Args) -> {call, anno(), Fun, Args}.

-spec remote(module(), atom(), [expr()]) -> expr().
remote(Module, Name, Args) -> {call, anno(), {remote, anno(), term(Module), term(Name)}, Args}.

-spec term(term()) -> expr().
term(Term) -> erl_parse:abstract(Term).

-spec tuple([expr()]) -> expr().
tuple(Elements) -> {tuple, anno(), Elements}.

-spec list([expr()]) -> expr().
list(Elements) -> list(Elements, term([])).

-spec list([expr()], expr()) -> expr().
list(Elements, Tail) -> lists:foldr(fun(Head, Rest) -> {cons, anno(), Head, Rest} end, Tail, Elements).

-spec var(atom()) -> expr().
var(Name) -> {var, anno(), Name}.

-spec argument(pos_integer()) -> expr().
argument(Number) -> var(list_to_atom("A" ++ integer_to_list(Number))).

-spec vars(non_neg_integer()) -> [expr()].
vars(Count) -> [argument(Number) || Number <- lists:seq(1, Count)].
