%% What passes between native code and the VM: results, suspended stacks, traces and kills.
-module(conf_protocol).
-export([cases/0]).
-export([same/1, through_vm/1, deep/2, zigzag/1, unwound/2, shared/1, not_copied/1, large_tree/1,
         closures_kept/1, constant_space/1, bounce/2, runaway/1, trace/1, many/9]).

-spec cases() -> [{atom(), list()}].
cases() ->
    Tag = '$niffy request',
    Lookalikes = [{Tag}, {Tag, bind}, {Tag, value, 1}, {Tag, 0, 0, []}, {Tag, repay, 1, 2}, [Tag]],
    [{F, [Term]} || F <- [same, through_vm], Term <- Lookalikes]
        ++ [{deep, [N, X]} || N <- [0, 1, 400, 30000], X <- [0.5, -1.0e300]]
        ++ [{unwound, [N, Class]} || N <- [0, 5, 3000], Class <- [throw, error, exit]]
        ++ [{trace, [How]} || How <- [bif, bits, own, callee]]
        ++ [{runaway, [How]} || How <- [heap, stack]]
        ++ [{zigzag, [300]}, {shared, [200]}, {not_copied, [1000]}, {large_tree, [14]},
            {closures_kept, [2000]}, {constant_space, [2000]}, {many, lists:seq(1, 9)}].

-spec same(T) -> T.
same(Term) -> Term.

-spec through_vm(T) -> T.
through_vm(Term) ->
    put(key, Term),
    erase(key).

-spec many(term(), term(), term(), term(), term(), term(), term(), term(), term()) -> list().
many(A, B, C, D, E, F, G, H, I) -> [I, H, G, F, E, D, C, B, A].

%% Frames with floats, machine words and new terms wait while the VM collects.
-spec deep(non_neg_integer(), float()) -> {float(), integer(), list()}.
deep(0, X) ->
    erlang:garbage_collect(),
    {X, 0, []};
deep(N, X) when is_float(X) ->
    {Float, Word, Term} = {X / N, N * 16#9E3779B97F4A7C15 band (1 bsl 64 - 1), {N}},
    {Sum, Mix, Terms} = deep(N - 1, X),
    {Sum + Float, Mix bxor Word, [Term | Terms]}.

%% Calls into the VM on the way down and on the way up.
-spec zigzag(non_neg_integer()) -> list().
zigzag(0) ->
    [];
zigzag(N) ->
    Before = through_vm({N}),
    Rest = zigzag(N - 1),
    [{Before, through_vm(element(2, deep(N rem 7, 1.0)))} | Rest].

-spec unwound(non_neg_integer(), throw | error | exit) -> tuple().
unwound(N, Class) ->
    Kept = {N, [Class]},
    try descend(N, Class) catch Caught:Reason -> {Caught, Reason, Kept} end.

-spec descend(integer(), throw | error | exit) -> integer().
descend(0, Class) -> erlang:Class(through_vm(bottom));
descend(N, Class) -> (descend(N - 1, Class) * 3 + N) rem 1000003.

-spec shared(non_neg_integer()) -> non_neg_integer().
shared(Depth) -> erts_debug:size_shared(doubled(Depth, leaf)).

-spec doubled(non_neg_integer(), term()) -> term().
doubled(0, Term) -> Term;
doubled(Depth, Term) -> doubled(Depth - 1, {Term, Term}).

-spec not_copied(pos_integer()) -> boolean().
not_copied(N) ->
    List = through_vm(lists:seq(1, N)),
    {Same} = through_vm({List}),
    erts_debug:same(List, Same).

-spec large_tree(non_neg_integer()) -> non_neg_integer().
large_tree(Depth) -> erlang:phash2(through_vm(tree(Depth, 1))).

-spec tree(non_neg_integer(), integer()) -> tuple() | map().
tree(0, N) -> #{n => N bsl 64, bytes => <<N:32>>};
tree(Depth, N) -> {tree(Depth - 1, 2 * N), N / 2, tree(Depth - 1, 2 * N + 1)}.

-spec closures_kept(pos_integer()) -> list().
closures_kept(Count) ->
    Funs = through_vm([fun(M) -> {M, Captured} end || N <- lists:seq(1, Count), Captured <- [{N}]]),
    erlang:garbage_collect(),
    [Fun(a) || Fun <- binary_to_term(term_to_binary(Funs))].

-spec constant_space(pos_integer()) -> boolean().
constant_space(N) ->
    Module = through_vm(?MODULE),
    bounce(N, Module) - bounce(1, Module) < 100.

-spec bounce(non_neg_integer(), module()) -> non_neg_integer().
bounce(0, _) -> element(2, process_info(self(), stack_size));
bounce(N, Module) -> Module:bounce(N - 1, Module).

-spec runaway(heap | stack) -> term().
runaway(How) ->
    Work = fun() when How =:= heap -> exit(hoard(through_vm([])));
              () -> exit(descend(through_vm(-1), exit))
           end,
    {_, Monitor} = spawn_opt(Work, [monitor, {max_heap_size, #{size => 300000, error_logger => false}}]),
    receive {'DOWN', Monitor, process, _, Reason} -> Reason end.

-spec hoard(list()) -> list().
hoard([stop | Rest]) -> Rest;
hoard(List) -> hoard([{List} | List]).

%% The frames down to this function, with their lines and error details.
-spec trace(atom()) -> list().
trace(How) ->
    try
        outer(How, through_vm(1))
    catch
        error:_:Stack ->
            [{M, F, A, lists:sort(lists:keydelete(file, 1, Location))}
             || {M, F, A, Location} <- lists:takewhile(fun(Frame) -> element(2, Frame) =/= trace end, Stack)]
    end.

-spec outer(atom(), term()) -> list().
outer(How, Value) ->
    [inner(How, Value)].

-spec inner(atom(), term()) -> list().
inner(bif, Value) -> [atom_to_list(Value)];
inner(bits, Value) -> [<<1, 2, Value/binary>>];
inner(own, Value) -> [Value =:= 1 andalso error(own, [Value], [{error_info, #{cause => test}}])];
inner(callee, Value) -> [(through_vm(queue)):len(Value)].
