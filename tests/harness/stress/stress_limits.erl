%% What native code may take of time and memory, shown without a clock. Each test has a VM of its own,
%% with one normal and one dirty CPU scheduler.
-module(stress_limits).
-export([main/1]).
-export([long_steps/1, reductions/1, dirty_kills/1, dirty_collections/1, heap_limits/1, impossible/1,
         idle_memory/1, leaks/1, panics/1, forged_calls/1]).

-include_lib("stdlib/include/assert.hrl").

-define(MB, (1 bsl 20)).
-define(HEAVY_SIZE, 250_000).

-type directories() :: {Plain :: file:filename(), Native :: file:filename()}.

-spec main([string()]) -> harness:count().
main(Names) ->
    Tests = [Name || {Name, 1} <- module_info(exports), Name =/= main, Name =/= module_info,
                     Names =:= [] orelse lists:member(atom_to_list(Name), Names)],
    harness:in_directory(fun(Directory) ->
        [Directories, _] = [stress:build(Module, [], Directory) || Module <- [heavy, greedy]],
        harness:count([passes(Test, Directories) || Test <- Tests])
    end).

-spec passes(atom(), directories()) -> boolean().
passes(Test, {_, Native} = Directories) ->
    harness:with_vm([Native], [{"NIFFY_PANIC", "1"} || Test =:= panics], fun(Vm) ->
        try
            ?assertEqual({ok, ok}, harness:call(Vm, ?MODULE, Test, [Directories], 300)),
            true
        catch
            _:Reason -> io:format("~s: ~ts~n", [Test, harness:show(Reason)]), false
        end
    end).

%%% The rest runs in the VM under test.

-spec long_steps(directories()) -> ok.
long_steps({Plain, Native}) ->
    Digest = fun(Name) -> in_process(fun() -> erlang:phash2(heavy:run(Name, heavy:input(Name, ?HEAVY_SIZE))) end) end,
    stress:reload(heavy, Plain),
    Expected = [{Name, Kind, Digest(Name)} || {Name, Kind} <- heavy:cases()],
    stress:reload(heavy, Native),
    [begin
         Before = stress:counter(heavy, dirty_slices),
         ?assertEqual({Name, Answer}, {Name, Digest(Name)}),
         Kind =:= step andalso ?assertEqual({Name, true}, {Name, stress:counter(heavy, dirty_slices) > Before})
     end || {Name, Kind, {value, _} = Answer} <- Expected],
    ?assertEqual([], [Failure || {_, _, {Class, _}} = Failure <- Expected, Class =/= value]),
    %% An early difference is no long work, however long the terms are.
    Before = stress:counter(heavy, dirty_slices),
    Numbers = lists:seq(1, ?HEAVY_SIZE),
    Nest = fun(List) -> lists:foldl(fun(_, Below) -> {Below} end, List, lists:seq(1, 100)) end,
    [?assertEqual([false, true], [heavy:run(Name, {Make([0 | Numbers]), Make([1 | tl(Numbers) ++ [0, 0]])})
                                  || Name <- [equal_lists, order_lists]])
     || Make <- [Nest, fun list_to_tuple/1, fun(List) -> <<<<Item:256>> || Item <- List>> end]],
    ?assertEqual(Before, stress:counter(heavy, dirty_slices)).

%% A turn has 4,000 reductions, and a BEAM loop takes one for each step.
-spec reductions(directories()) -> ok.
reductions(_) ->
    Cost = fun(Steps) ->
        {reductions, Before} = process_info(self(), reductions),
        [greedy:run(count, Steps) || _ <- lists:seq(1, 1000)],
        {reductions, After} = process_info(self(), reductions),
        (After - Before) div 1000
    end,
    stress:counter(greedy, yields),
    ?assertMatch([None, Few, Many] when None < 50 andalso Few > None + 20 andalso Many > 2000,
                 [Cost(Steps) || Steps <- [0, 100, 100_000]]).

%% There is one dirty scheduler, so the next call only ends if the last one has stopped.
-spec dirty_kills(directories()) -> ok.
dirty_kills(_) ->
    Shared = fun(Leaf) -> lists:foldl(fun(_, Below) -> {Below, Below} end, [Leaf], lists:seq(1, 200)) end,
    [begin
         Pid = spawn(fun() -> greedy:Function(Name, {Shared(self()), Shared(self())}) end),
         await(fun() -> dirty_tasks() > 0 end),
         timer:sleep(20),
         ?assert(is_process_alive(Pid)),
         stress:kill(Pid),
         ?assertEqual(1, greedy:run_dirty(count, 1)),
         await(fun() -> dirty_tasks() =:= 0 end)
     end || {Function, Name} <- [{run_dirty, spin}, {run, equal}, {run, order}, {run, key}]],
    ok.

%% The VM collects a heap of this size on the dirty scheduler. Each slice that it waits for is counted.
-spec dirty_collections(directories()) -> ok.
dirty_collections(_) ->
    Large = lists:seq(1, 200_000),
    Before = stress:counter(greedy, dirty_slices),
    Spinners = [spawn(greedy, run_dirty, [spin, 0]) || _ <- lists:seq(1, 20)],
    await(fun() -> stress:counter(greedy, dirty_slices) > Before + 40 end),
    [true = garbage_collect() || _ <- lists:seq(1, 10)],
    ?assert(lists:all(fun is_process_alive/1, Spinners)),
    ?assertEqual(200_000, length(Large)).

-spec dirty_tasks() -> non_neg_integer().
dirty_tasks() -> lists:nth(2, lists:reverse(erlang:statistics(active_tasks_all))).

-spec heap_limits(directories()) -> ok.
heap_limits(_) ->
    CountsBinaries = list_to_integer(erlang:system_info(otp_release)) >= 27,
    Limit = maps:from_list([{size, ?MB}, {error_logger, false} | [{include_shared_binaries, true} || CountsBinaries]]),
    Runaways = [{list, []}, {recursion, 0}, {body, 0}, {map, #{}}, {tuples, [erlang:make_tuple(200_000, 0)]},
                {bignums, [1 bsl 500_000]}, {sequence, 1 bsl 50}, {duplicate, 1 bsl 50} | [{binary, <<>>} || CountsBinaries]],
    stress:counter(greedy, yields),
    Before = stress:resident_bytes(),
    [begin
         {Pid, Monitor} = spawn_opt(greedy, Function, [Name, Argument], [monitor, {max_heap_size, Limit}]),
         receive {'DOWN', Monitor, process, Pid, Reason} -> ?assertEqual({Name, killed}, {Name, Reason}) end
     end || {Name, Argument} <- Runaways, Function <- [run, run_dirty]],
    {ok, Status} = file:read_file("/proc/self/status"),
    {match, [Peak]} = re:run(Status, "VmHWM:\\s*(\\d+)", [{capture, [1], list}]),
    ?assertMatch(Growth when Growth < 256 * ?MB, 1024 * list_to_integer(Peak) - Before),
    %% Garbage does not count against the limit.
    {_, Modest} = spawn_opt(fun() -> exit(greedy:run(garbage, 2000)) end, [monitor, {max_heap_size, Limit}]),
    receive {'DOWN', Modest, process, _, Sum} -> ?assertEqual(4_001_000, Sum) end.

-spec impossible(directories()) -> ok.
impossible({Plain, Native}) ->
    Outcomes = fun(Function) ->
        [in_process(fun() -> greedy:Function(Name, Size) end) || {Name, Size} <- greedy:impossible()]
    end,
    stress:reload(greedy, Plain),
    Expected = Outcomes(run),
    ?assertEqual([error], lists:usort([Class || {Class, _} <- Expected])),
    stress:reload(greedy, Native),
    ?assertEqual([Expected, Expected], [Outcomes(run), Outcomes(run_dirty)]),
    ?assert(stress:counter(greedy, trips) >= length(Expected)).

-spec idle_memory(directories()) -> ok.
idle_memory(_) ->
    ?assertEqual([], stress:arenas()),
    Check = fun() ->
        await(fun() -> dirty_tasks() =:= 0 end),
        %% Whether a call moves to the dirty scheduler depends on what it holds when its slice ends.
        Schedulers = 1 + min(1, stress:counter(greedy, dirty_slices)),
        ?assertMatch(Bytes when Bytes > 0 andalso Bytes =< Schedulers * 4 * ?MB, lists:sum(stress:arenas()))
    end,
    {value, _} = in_process(fun() -> greedy:run(garbage, 2000) end),
    Check(),
    Largest = 1 bsl (case erlang:system_info(otp_release) of "25" -> 12_000_000; _ -> 4_000_000 end),
    [begin
         {value, _} = in_process(fun() -> greedy:Function(Name, Argument) end),
         Check()
     end || {Name, Argument} <- [{keep, 1_000_000}, {cancel, Largest}], Function <- [run, run_dirty]],
    [begin
         Before = stress:counter(greedy, collections) + stress:counter(greedy, yields),
         Pid = spawn(greedy, run, [Name, 0]),
         await(fun() -> stress:counter(greedy, collections) + stress:counter(greedy, yields) > Before + 1 end),
         stress:kill(Pid),
         Check()
     end || Name <- [recursion, body]],
    [begin true = code:delete(Module), code:purge(Module) end || Module <- [greedy, stress:companion(greedy)]],
    await(fun() -> binary:match(element(2, file:read_file("/proc/self/maps")), <<"greedy">>) =:= nomatch end),
    ?assertEqual([], stress:arenas()).

%% Each call holds 400 KB, and each library several times that.
-spec leaks(directories()) -> ok.
leaks({_, Native}) ->
    Parent = self(),
    Round = fun(_) ->
        [begin
             Pid = spawn(greedy, Function, [hold, fun() -> Parent ! held, timer:sleep(infinity) end]),
             receive held -> stress:kill(Pid) end,
             {throw, out} = in_process(fun() -> greedy:Function(hold, fun() -> throw(out) end) end)
         end || Function <- [run, run_dirty]],
        [stress:reload(Module, Native) || Module <- [greedy, stress:companion(greedy)]],
        [begin code:purge(Module), true = code:delete(Module), code:purge(Module) end
         || Module <- [greedy, stress:companion(greedy)]]
    end,
    Use = fun(Rounds) ->
        lists:foreach(Round, lists:seq(1, Rounds)),
        await(fun() -> stress:arenas() =:= [] end),
        [garbage_collect(Pid) || Pid <- processes()],
        ok = erts_debug:set_internal_state(wait, deallocations),
        {erlang:memory(system), stress:resident_bytes()}
    end,
    ok = logger:set_primary_config(level, none),
    erts_debug:set_internal_state(available_internal_state, true),
    {System, Resident} = Use(10),
    {LaterSystem, LaterResident} = Use(50),
    ?assertMatch({Allocated, Mapped} when Allocated < ?MB div 2 andalso Mapped < 16 * ?MB,
                 {LaterSystem - System, LaterResident - Resident}).

%% With NIFFY_PANIC the runtime panics at long work.
-spec panics(directories()) -> ok.
panics(_) ->
    [begin
         Input = heavy:input(Name, 1_000_000),
         ?assertError(system_limit, heavy:run(Name, Input)),
         ?assertEqual([1, 2, 3], heavy:run(sort_numbers, [3, 1, 2]))
     end || Name <- [equal_lists, product, set_element]],
    ?assertError(system_limit, greedy:run_dirty(equal, heavy:input(equal_lists, 1_000_000))),
    ?assertEqual(1, greedy:run_dirty(count, 1)),
    ?assertEqual(0, stress:counter(heavy, trips)).

%% Whatever the exports of a module and its companion are given, they return or raise.
-spec forged_calls(directories()) -> ok.
forged_calls(_) ->
    ok = logger:set_primary_config(level, none),
    {Companion, Stamp, Local} = {stress:companion(heavy), heavy:'__niffy__'(stamp), heavy:'__niffy__'(local)},
    stress:counter(heavy, trips),
    ?assertEqual([], [Nif || Nif <- Companion:module_info(nifs), lists:member(Nif, Companion:module_info(exports))]),
    Request = '$niffy request',
    Requests = [{Request, pause, {[], 2, 1}}, {Request, long, {0, {}}}, {Request, 0, 0, {[], 2, 1}, x}, {Request, bind}],
    Templates = Local(templates, []),
    Forgers = [fun(_, _) -> Answer end || Answer <- [Templates, {}, {fun lists:sort/1}, Local | Requests]],
    Terms = [Stamp, Local, 0, 1, -1, 1 bsl 70, [], {}, call, stamp, templates, reverse, [1, 2], <<1>>, greedy:'__niffy__'(local)]
        ++ Requests ++ Forgers ++ tuple_to_list(Templates),
    rand:seed(exsss, 1),
    Pick = fun() -> lists:nth(rand:uniform(length(Terms)), Terms) end,
    Arguments = fun(Arity) ->
        [case rand:uniform(3) of 1 -> Pick(); _ -> Right end || Right <- lists:sublist([Stamp, 0, Local, Pick(), Pick()], Arity)]
    end,
    [try apply(Module, Name, Arguments(Arity)) catch _:_ -> raised end
     || Module <- [heavy, Companion], {Name, Arity} <- Module:module_info(exports), Name =/= input,
        _ <- lists:seq(1, 2000)],
    [?assertError(undef, apply(Companion, Name, [Pick() || _ <- lists:seq(1, Arity)]))
     || {Name, Arity} <- Companion:module_info(nifs)],
    %% A result that looks like a request is only a result, from native code or from a callee.
    [?assertEqual(Forged, heavy:run(to_tuple, tuple_to_list(Forged))) || Forged <- Requests],
    [?assertMatch({Forged, _}, greedy:run(hold, fun() -> Forged end)) || Forged <- Requests],
    stress:counter(heavy, trips),
    ok.

-spec in_process(fun(() -> term())) -> {atom(), term()}.
in_process(Fun) ->
    {Pid, Monitor} = spawn_monitor(fun() -> exit(try {value, Fun()} catch Class:Reason -> {Class, Reason} end) end),
    receive {'DOWN', Monitor, process, Pid, Outcome} -> Outcome end.

-spec await(fun(() -> boolean())) -> ok.
await(Condition) ->
    case Condition() of
        true -> ok;
        false -> timer:sleep(1), await(Condition)
    end.
