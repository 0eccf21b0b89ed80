%% Wraps what only the BEAM can run, `receive' and native records, in a fun that is applied at once.
%% The fun says which way it left and what it bound, so the code that follows stays native.
-module(niffy_outline).

-export([function/2, on_beam/2, is_outlined/1, receives/1]).

-import(niffy_core, [any/2, free/1, is_primop/2]).

-type tree() :: niffy_core:tree().
-type test() :: fun((tree()) -> boolean()).

%% `Waiters' are the module's functions that hold a `receive'.
-spec function(tree(), [niffy_core:function_name()]) -> tree().
function(Fun, Waiters) ->
    WithoutRecords =
        case niffy_core:uses_records(Fun) of
            true -> records(Fun);
            false -> Fun
        end,
    case Waiters of
        [] -> WithoutRecords;
        _ -> niffy_core:bottom_up(fun(Node) -> mailbox(Node, Waiters) end, WithoutRecords)
    end.

-spec on_beam(tree(), tree()) -> tree().
on_beam(Place, Body) ->
    Location = location(Place),
    cerl:ann_c_apply(Location, cerl:ann_c_fun([niffy_beam | Location], [], Body), []).

%% The annotations of the first node that has a line.
-spec location(tree()) -> [term()].
location(Node) ->
    Place = [A || A <- cerl:get_ann(Node),
                  is_integer(A) orelse (is_tuple(A) andalso is_place(element(1, A)))],
    lists:foldl(fun(Child, []) -> location(Child); (_, Found) -> Found end, Place, niffy_core:children(Node)).

-spec is_place(term()) -> boolean().
is_place(Key) ->
    is_integer(Key) orelse Key =:= file.

-spec is_outlined(tree()) -> boolean().
is_outlined(Node) ->
    cerl:is_c_apply(Node) andalso lists:member(niffy_beam, cerl:get_ann(cerl:apply_op(Node))).

-spec receives(tree()) -> boolean().
receives(Node) ->
    any(fun waits/1, Node).

-spec waits(tree()) -> boolean().
waits(Node) ->
    is_primop([recv_peek_message, recv_wait_timeout], Node).

-spec mailbox(tree(), [niffy_core:function_name()]) -> tree().
mailbox(Node, Waiters) ->
    case cerl:type(Node) of
        letrec -> receive_loop(Node);
        'let' -> fresh_reference(Node, cerl:let_arg(Node), Waiters);
        'case' -> fresh_reference(Node, cerl:case_arg(Node), Waiters);
        _ -> Node
    end.

%% A `receive' arrives as a label whose body starts by peeking or waiting.
-spec receive_loop(tree()) -> tree().
receive_loop(Letrec) ->
    [{_, Fun} | _] = cerl:letrec_defs(Letrec),
    case niffy_core:is_label(Letrec) andalso waits(first_step(cerl:fun_body(Fun))) of
        true ->
            Steps = [recv_peek_message, recv_wait_timeout, recv_next, remove_message],
            outline(Letrec, fun(Node) -> is_primop(Steps, Node) end);
        false ->
            Letrec
    end.

-spec first_step(tree()) -> tree().
first_step(Node) ->
    case lists:member(cerl:type(Node), ['let', seq, 'case']) of
        true -> first_step(hd(niffy_core:children(Node)));
        false -> Node
    end.

%% The BEAM skips the messages that are older than a reference, but only when it sees the reference
%% being made. So all the code from there to the `receive' goes to the BEAM together.
-spec fresh_reference(tree(), tree(), [niffy_core:function_name()]) -> tree().
fresh_reference(Node, Arg, Waiters) ->
    case makes_reference(Arg) of
        true ->
            References = results(Node),
            WaitsOnIt = fun(Inner) ->
                (is_outlined(Inner) orelse applies(Waiters, Inner)) andalso
                    lists:any(fun(Name) -> lists:member(Name, References) end, free(Inner))
            end,
            Outlined = holds(WaitsOnIt, Node) andalso outline(Node, WaitsOnIt),
            case Outlined =/= false andalso can_move(region(Outlined)) of
                true -> Outlined;
                false -> Node
            end;
        false ->
            Node
    end.

-spec makes_reference(tree()) -> boolean().
makes_reference(Node) ->
    Is = fun(Part, Atoms) -> cerl:is_c_atom(Part) andalso lists:member(cerl:concrete(Part), Atoms) end,
    cerl:is_c_call(Node) andalso Is(cerl:call_module(Node), [erlang]) andalso
        Is(cerl:call_name(Node), [make_ref, monitor, alias, spawn_monitor, spawn_request]).

%% The variables that a `let' or `case' binds, with those of a `case' that takes them apart at once.
-spec results(tree()) -> [niffy_core:name()].
results(Node) ->
    case cerl:type(Node) of
        'let' ->
            Names = niffy_core:names(cerl:let_vars(Node)),
            Body = cerl:let_body(Node),
            Splits = cerl:is_c_case(Body) andalso free(cerl:case_arg(Body)) =:= Names,
            Names ++ [Name || Splits, Name <- results(Body)];
        'case' ->
            niffy_core:names(lists:flatmap(fun cerl:clause_vars/1, cerl:case_clauses(Node)))
    end.

-spec applies([niffy_core:name()], tree()) -> boolean().
applies(Names, Node) ->
    cerl:is_c_apply(Node) andalso cerl:is_c_var(cerl:apply_op(Node)) andalso
        lists:member(cerl:var_name(cerl:apply_op(Node)), Names).

-spec region(tree()) -> tree().
region(Outlined) ->
    cerl:apply_op(cerl:case_arg(Outlined)).

%% A fun cannot jump to a label outside it or return several values, and a raw stack trace means
%% nothing outside its handler.
-spec can_move(tree()) -> boolean().
can_move(Fun) ->
    Free = free(Fun),
    ReadsTrace = fun(Node) ->
        is_primop([raise, raw_raise, build_stacktrace], Node) andalso
            not ordsets:is_disjoint(free(Node), Free)
    end,
    LosesValues = fun(Node) ->
        lists:member(niffy_whole, cerl:get_ann(Node)) andalso has_values(cerl:let_arg(Node))
    end,
    not (lists:any(fun is_label_name/1, Free) orelse any(ReadsTrace, Fun) orelse any(LosesValues, Fun)).

%% Whether an expression may give several values, or none.
-spec has_values(tree()) -> boolean().
has_values(Node) ->
    case {cerl:type(Node), niffy_core:children(Node)} of
        {values, Elements} -> length(Elements) =/= 1;
        {letrec, [Body | _]} -> has_values(Body);
        {Type, [_ | Tails]} when Type =:= 'let'; Type =:= seq; Type =:= 'case'; Type =:= clause; Type =:= 'try' ->
            lists:any(fun has_values/1, Tails);
        _ -> false
    end.

%% Like `niffy_core:any/2', but blind to what is inside funs.
-spec holds(test(), tree()) -> boolean().
holds(Test, Node) ->
    Test(Node) orelse
        (not cerl:is_c_fun(Node) andalso lists:any(fun(C) -> holds(Test, C) end, niffy_core:children(Node))).

-spec records(tree()) -> tree().
records(Node) ->
    case cerl:type(Node) of
        clause ->
            with_body(Node, records(cerl:clause_body(Node)));
        'case' ->
            Case = niffy_core:map(fun records/1, Node),
            Head = fun(Clause) -> with_body(Clause, cerl:c_nil()) end,
            case lists:any(fun(C) -> niffy_core:uses_records(Head(C)) end, cerl:case_clauses(Case)) of
                true -> record_case(Case);
                false -> Case
            end;
        _ ->
            case niffy_core:is_record_node(Node) of
                true -> on_beam(Node, Node);
                false -> niffy_core:map(fun records/1, Node)
            end
    end.

%% Only the matching goes to the BEAM: the subject is computed first.
-spec record_case(tree()) -> tree().
record_case(Case) ->
    Clauses = cerl:case_clauses(Case),
    Count = cerl:clause_arity(hd(Clauses)),
    Subject = niffy_core:vars([list_to_atom("niffy@subject" ++ integer_to_list(N)) || N <- lists:seq(1, Count)]),
    Match = outline(cerl:update_c_case(Case, cerl:c_values(Subject), Clauses), fun(_) -> false end),
    case Subject of
        [] -> Match;
        _ -> cerl:c_let(Subject, cerl:case_arg(Case), Match)
    end.

-spec with_body(tree(), tree()) -> tree().
with_body(Clause, Body) ->
    cerl:update_c_clause(Clause, cerl:clause_pats(Clause), cerl:clause_guard(Clause), Body).

%% Outlines `Root', less each part in tail position that holds no node which `Stays'.
-spec outline(tree(), test()) -> tree().
outline(Root, Stays) ->
    {Region, Exits} = keep(Root, Stays, [], []),
    Never = cerl:c_clause([cerl:c_var('niffy@never')], cerl:c_atom(ok)),
    cerl:c_case(on_beam(Root, Region), lists:reverse(Exits, [Never || Exits =:= []])).

-spec cut(tree(), test(), [tree()], [tree()]) -> {tree(), [tree()]}.
cut(Node, Stays, Bound, Exits) ->
    case holds(Stays, Node) of
        true -> keep(Node, Stays, Bound, Exits);
        false -> leave(Node, Bound, Exits)
    end.

-spec keep(tree(), test(), [tree()], [tree()]) -> {tree(), [tree()]}.
keep(Node, Stays, Bound, Exits0) ->
    case cerl:type(Node) of
        'let' ->
            {Body, Exits} = cut(cerl:let_body(Node), Stays, cerl:let_vars(Node) ++ Bound, Exits0),
            {cerl:update_c_let(Node, cerl:let_vars(Node), cerl:let_arg(Node), Body), Exits};
        seq ->
            {Body, Exits} = cut(cerl:seq_body(Node), Stays, Bound, Exits0),
            {cerl:update_c_seq(Node, cerl:seq_arg(Node), Body), Exits};
        'case' ->
            Clause = fun(C, Earlier) ->
                {Body, Later} = cut(cerl:clause_body(C), Stays, cerl:clause_vars(C) ++ Bound, Earlier),
                {with_body(C, Body), Later}
            end,
            {Clauses, Exits} = lists:mapfoldl(Clause, Exits0, cerl:case_clauses(Node)),
            {cerl:update_c_case(Node, cerl:case_arg(Node), Clauses), Exits};
        letrec ->
            Names = niffy_core:names(cerl:letrec_vars(Node)),
            StaysOrJumps = fun(Inner) -> Stays(Inner) orelse applies(Names, Inner) end,
            Params = lists:append([cerl:fun_vars(Fun) || {_, Fun} <- cerl:letrec_defs(Node)]),
            case niffy_core:is_label(Node) of
                true -> niffy_core:mapfold(fun(C, E) -> cut(C, StaysOrJumps, Params ++ Bound, E) end, Exits0, Node);
                false -> keep_whole(Node, Exits0)
            end;
        _ ->
            case is_jump(Node) of
                true -> {Node, Exits0};
                false -> keep_whole(Node, Exits0)
            end
    end.

-spec is_jump(tree()) -> boolean().
is_jump(Node) ->
    cerl:is_c_apply(Node) andalso cerl:is_c_fname(cerl:apply_op(Node)) andalso
        is_label_name(cerl:var_name(cerl:apply_op(Node))).

-spec is_label_name(niffy_core:name()) -> boolean().
is_label_name({Name, _}) ->
    Text = atom_to_list(Name),
    Name =:= maybe_else_fail orelse lists:prefix("label^", Text) orelse lists:prefix("recv$^", Text);
is_label_name(_) ->
    false.

-spec keep_whole(tree(), [tree()]) -> {tree(), [tree()]}.
keep_whole(Node, Exits0) ->
    case is_primop([remove_message], Node) of
        true ->
            {Exit, Exits} = leave(cerl:c_atom(ok), [], Exits0),
            {cerl:c_seq(Node, Exit), Exits};
        false ->
            Result = cerl:c_var('niffy@result'),
            {Exit, Exits} = leave(Result, [Result], Exits0),
            {cerl:ann_c_let([niffy_whole], [Result], Node, Exit), Exits}
    end.

%% What the fun returns in place of `Node'. The clause that then runs `Node' joins the exits.
-spec leave(tree(), [tree()], [tree()]) -> {tree(), [tree()]}.
leave(Node, Bound, Exits) ->
    Names = ordsets:intersection(free(Node), lists:usort(niffy_core:names(Bound))),
    Exit = cerl:c_tuple([cerl:c_int(length(Exits)) | niffy_core:vars(Names)]),
    {Exit, [cerl:c_clause([Exit], Node) | Exits]}.
