%% Many processes run the jobs of tests/stress/busy.erl and check each answer, while faults strike at
%% random. The seed fixes the faults and each process's jobs, but not how they interleave.
-module(stress_soak).
-export([main/1]).
-export([soak/3, work/1]).

%% What is counted.
-define(ANSWERS, 1).
-define(PURGES, 2).
-define(ORPHANS, 3).
-define(PAUSE_MS, 4).

-define(FAULT_MS, 10).
-define(SAMPLES, 40).
-define(LARGE, 1000).

-type plan() :: #{seed := integer(), processes := pos_integer(), length := {seconds | faults, pos_integer()},
                  cpu_percent := pos_integer()}.
-type run() :: #{counts := atomics:atomics_ref(), expected := ets:table(), jobs := tuple(), parent := pid(),
                 atom() => term()}.

-spec main([string()]) -> harness:count().
main([Unit | Numbers]) ->
    [Length, Seed, Processes, Percent] = [list_to_integer(Number) || Number <- Numbers],
    Plan = #{seed => Seed, processes => Processes, length => {list_to_atom(Unit), Length}, cpu_percent => Percent},
    harness:in_directory(fun(Directory) ->
        [{Plain, _}, _] = Builds =
            [stress:build(busy, [{d, 'VERSION', Version}], filename:join(Directory, Name))
             || {Version, Name} <- [{1, "one"}, {2, "two"}]],
        %% The short form makes up for its length with settings that make rare events common.
        Settings = case Unit of
                       "seconds" -> [[]];
                       "faults" -> [[], [{"NIFFY_ALWAYS_REDO", "1"}, {"NIFFY_NURSERY_BYTES", "8192"}]]
                   end,
        harness:count(lists:append(
            [harness:with_vm([], [{"ERL_FLAGS", "+S 4:4 +SDcpu 2:2"} | Environment], fun(Vm) ->
                 judge(Plan, stress:ask(Vm, ?MODULE, soak, [Plan, Plain, [It || {_, It} <- Builds]], Length + 600))
             end) || Environment <- Settings]))
    end).

-spec judge(plan(), map()) -> [boolean()].
judge(#{length := {Unit, _}}, #{wrong := Wrong, memory := Memory, counts := Counts}) ->
    [io:format("WRONG: ~ts~n", [harness:show(It)]) || It <- lists:sublist(Wrong, 10)],
    io:format("~ts~n", [lists:join(", ", [io_lib:format("~s ~b", [Name, Count]) || {Name, Count} <- Counts])]),
    Flat = [is_flat(Name, [element(Index, Sample) || Sample <- Memory])
            || Unit =:= seconds, {Index, Name} <- [{1, "Resident"}, {2, "Allocated by the VM"}]],
    [Wrong =:= [], lists:all(fun(Name) -> proplists:get_value(Name, Counts) > 0 end, [answers, trips, dirty_slices]) | Flat].

%% The first quarter is for warming up.
-spec is_flat(string(), [integer()]) -> boolean().
is_flat(Name, Samples) ->
    Size = length(Samples) div 4,
    [_, Second, _, Last] = Medians =
        [lists:nth(Size div 2 + 1, lists:sort(lists:sublist(Samples, Quarter * Size + 1, Size))) bsr 20
         || Quarter <- [0, 1, 2, 3]],
    io:format("~s, median MB of each quarter: ~w~n", [Name, Medians]),
    Last =< Second * 1.1 + 8.

%%% The rest runs in the VM under test.

-spec soak(plan(), file:filename(), [file:filename()]) -> map().
soak(#{seed := Seed, processes := Processes} = Plan, Plain, [First | _] = Versions) ->
    ok = logger:set_primary_config(level, none),
    rand:seed(exsss, Seed),
    Owner = owner(),
    load_owner(Owner),
    persistent_term:put(?MODULE, {0, literal()}),
    stress:reload(busy, Plain),
    Expected = ets:new(?MODULE, [public, {read_concurrency, true}]),
    [ets:insert(Expected, {Job, digest(busy:run(Name, Size, fun(It) -> It end, literal()))})
     || {Name, Size} = Job <- busy:jobs()],
    stress:reload(busy, First),
    stress:counter(busy, trips),
    Run = Plan#{counts => atomics:new(?PAUSE_MS, []), expected => Expected, jobs => list_to_tuple(busy:jobs()),
                parent => self(), versions => Versions, owner => Owner,
                tracer => spawn_opt(fun discard/0, [link, {priority, high}]),
                started => erlang:monotonic_time(millisecond)},
    atomics:put(map_get(counts, Run), ?PAUSE_MS, 2 * Processes),
    Workers = maps:from_list([{start_worker(Run), []} || _ <- lists:seq(1, Processes)]),
    spawn_opt(fun() -> pace(Run) end, [link, {priority, max}]),
    process_flag(priority, high),
    #{wrong := Wrong, memory := Memory, tally := Tally, workers := Left} =
        strike(Run, #{workers => Workers, wrong => [], memory => [], tally => #{}, faults => 0}),
    lists:foreach(fun stress:kill/1, maps:keys(Left)),
    [Answers, Orphans] = [atomics:get(map_get(counts, Run), Index) || Index <- [?ANSWERS, ?ORPHANS]],
    stress:counter(busy, trips),
    #{wrong => Wrong, memory => lists:reverse(Memory),
      counts => [{answers, Answers}, {purged_funs, Orphans} | lists:sort(maps:to_list(native_counts(Tally)))]}.

-spec strike(run(), map()) -> map().
strike(#{length := Length, started := Started} = Run, #{faults := Faults, memory := Memory} = State) ->
    Progress = case Length of
                   {faults, Count} -> Faults / Count;
                   {seconds, Seconds} -> (erlang:monotonic_time(millisecond) - Started) / (1000 * Seconds)
               end,
    if
        Progress >= 1 ->
            State;
        Progress * ?SAMPLES > length(Memory) ->
            strike(Run, State#{memory := [{stress:resident_bytes(), erlang:memory(total)} | Memory]});
        true ->
            timer:sleep(?FAULT_MS),
            #{workers := Workers, tally := Tally} = Next = supervise(Run, State),
            Fault = next_fault(Length, Faults),
            Counted = case lists:member(Fault, [reload, upgrade]) of true -> native_counts(Tally); false -> Tally end,
            fault(Fault, victim(Workers), Run),
            strike(Run, Next#{faults := Faults + 1, tally := add(Fault, 1, Counted)})
    end.

%% Most workers sleep in a callback, so every other fault waits for one that is about to work for long.
-spec victim(#{pid() => []}) -> pid().
victim(Workers) ->
    Any = pick(maps:keys(Workers)),
    case rand:uniform(2) of
        1 -> Any;
        2 -> receive {running, Pid} -> Pid after 5 * ?FAULT_MS -> Any end
    end.

%% A library's counters start again when it does, so this adds what each has gained since the last look.
-spec native_counts(map()) -> map().
native_counts(Tally) ->
    Info = busy:'__niffy__'(),
    lists:foldl(fun(Name, Sofar) ->
                        Now = maps:get(Name, Info, 0),
                        case put({seen, Name}, Now) of
                            Last when is_integer(Last), Last =< Now -> add(Name, Now - Last, Sofar);
                            _ -> add(Name, Now, Sofar)
                        end
                end, Tally, [trips, yields, collections, dirty_slices]).

-spec add(atom(), integer(), map()) -> map().
add(Name, Count, Tally) -> Tally#{Name => maps:get(Name, Tally, 0) + Count}.

%% Sets how long the workers sleep, so that the VM takes its share of a core.
-spec pace(run()) -> no_return().
pace(#{counts := Counts, cpu_percent := Percent} = Run) ->
    timer:sleep(1000),
    [{_, Busy}, {_, Elapsed}] = [statistics(Clock) || Clock <- [runtime, wall_clock]],
    Factor = max(0.8, min(1.25, 100 * Busy / max(1, Elapsed * Percent))),
    atomics:put(Counts, ?PAUSE_MS, max(10, min(10_000, round(atomics:get(Counts, ?PAUSE_MS) * Factor)))),
    pace(Run).

-spec supervise(run(), map()) -> map().
supervise(Run, #{workers := Workers, wrong := Wrong} = State) ->
    receive
        {running, _} ->
            supervise(Run, State);
        {'DOWN', _, process, Pid, Reason} ->
            Replaced = (maps:remove(Pid, Workers))#{start_worker(Run) => []},
            supervise(Run, State#{workers := Replaced, wrong := [Reason || Reason =/= killed] ++ Wrong})
    after 0 ->
        State
    end.

%% A short run takes each in turn. A purge kills most of the workers, so in a long run it is rare.
-spec next_fault({seconds | faults, pos_integer()}, non_neg_integer()) -> atom().
next_fault(Length, Count) ->
    Weights = [{kill, 80}, {collect, 100}, {trace, 30}, {trace_calls, 4}, {inspect, 60}, {reload, 1}, {suspend, 30},
               {schedulers, 8}, {block, 2}, {owner, 3}, {persistent_term, 3}, {upgrade, 1}],
    case Length of
        {faults, _} -> element(1, lists:nth(Count rem length(Weights) + 1, Weights));
        {seconds, _} -> pick(lists:append([lists:duplicate(Weight, Fault) || {Fault, Weight} <- Weights]))
    end.

-spec fault(atom(), pid(), run()) -> term().
fault(kill, Pid, _) ->
    exit(Pid, kill);
fault(collect, Pid, _) ->
    garbage_collect(Pid, [{type, pick([minor, major])}]);
fault(inspect, Pid, _) ->
    process_info(Pid, [current_stacktrace, current_location, binary, memory, garbage_collection_info]);
fault(suspend, Pid, _) ->
    %% A process that is suspended within a BIF cannot be collected, so this must not wait for that.
    try
        erlang:suspend_process(Pid),
        spawn(erlang, garbage_collect, [Pid]),
        timer:sleep(1),
        erlang:resume_process(Pid)
    catch
        error:_ -> gone
    end;
fault(trace, Pid, #{tracer := Tracer}) ->
    Flags = [call, arity, return_to, running, garbage_collection, {tracer, Tracer}],
    try erlang:trace(Pid, pick([true, false]), Flags) catch error:badarg -> gone end;
fault(trace_calls, _, _) ->
    %% Not call_time: with no native code at all, OTP 25 and 29 crash when a module so traced is purged.
    {Pattern, Flags} = pick([{true, [local]}, {false, [local]}, {true, [call_count]}, {false, [call_count]}]),
    [erlang:trace_pattern({Module, '_', '_'}, Pattern, Flags) || Module <- [busy, stress:companion(busy)]];
fault(schedulers, _, _) ->
    erlang:system_flag(schedulers_online, rand:uniform(4)),
    erlang:system_flag(dirty_cpu_schedulers_online, rand:uniform(min(2, erlang:system_info(schedulers_online))));
fault(block, _, _) ->
    {Block, Unblock} = pick([{block, unblock}, {block_normal, unblock_normal}]),
    erlang:system_flag(multi_scheduling, Block),
    timer:sleep(?FAULT_MS),
    erlang:system_flag(multi_scheduling, Unblock);
fault(owner, _, #{owner := Owner}) ->
    load_owner(Owner);
fault(persistent_term, _, _) ->
    persistent_term:put(?MODULE, {make_ref(), literal()});
fault(reload, _, #{counts := Counts}) ->
    atomics:add(Counts, ?PURGES, 1),
    Directory = filename:dirname(code:which(busy)),
    [stress:reload(Module, Directory) || Module <- [busy, stress:companion(busy)]],
    atomics:add(Counts, ?PURGES, 1);
fault(upgrade, _, #{counts := Counts, versions := Versions}) ->
    atomics:add(Counts, ?PURGES, 1),
    code:purge(stress:companion(busy)),
    %% The module finds its companion by itself, in whichever process calls first.
    stress:reload(busy, hd(Versions -- [filename:dirname(code:which(busy))])),
    busy:'__niffy__'(),
    atomics:add(Counts, ?PURGES, 1).

-spec pick([T, ...]) -> T.
pick(List) -> lists:nth(rand:uniform(length(List)), List).

-spec discard() -> no_return().
discard() -> receive _ -> discard() end.

-spec literal() -> list().
literal() -> [{{N, N / 3}, binary:copy(<<N>>, 2 * N), #{N => 1 bsl 70}} || N <- lists:seq(1, 100)].

-spec owner() -> binary().
owner() ->
    {ok, _, Beam} = compile:forms(cerl:c_module(cerl:c_atom(soak_owner), [cerl:c_fname(literal, 0)], [],
                                                [{cerl:c_fname(literal, 0), cerl:c_fun([], cerl:abstract(literal()))}]),
                                  [from_core]),
    Beam.

-spec load_owner(binary()) -> term().
load_owner(Beam) ->
    {module, _} = code:load_binary(soak_owner, "", Beam),
    code:purge(soak_owner).

-spec digest({integer(), term()}) -> integer().
digest({Version, Result}) when Version =:= 1; Version =:= 2 -> erlang:phash2(Result, 1 bsl 32).

-spec start_worker(run()) -> pid().
start_worker(Run) ->
    Seed = rand:uniform(1 bsl 32),
    Shared = maps:with([counts, expected, jobs, parent], Run),
    element(1, spawn_monitor(fun() -> rand:seed(exsss, Seed), sleep(Shared), work(Shared) end)).

-spec work(run()) -> no_return().
work(#{counts := Counts, expected := Expected, jobs := Jobs} = Run) ->
    %% Hibernation may have cut a job short.
    receive _ -> work(Run) after 0 -> ok end,
    {Name, Size} = Job = pick_job(Jobs),
    Literal = case rand:uniform(2) of 1 -> soak_owner:literal(); 2 -> element(2, persistent_term:get(?MODULE)) end,
    Purges = atomics:get(Counts, ?PURGES),
    Function = pick([run, run, run, run_dirty]),
    note_running(Size, Run),
    try busy:Function(Name, Size, fun(Term) -> wait(Term, Size, Run) end, Literal) of
        Answer ->
            digest(Answer) =:= ets:lookup_element(Expected, Job, 2) orelse exit({wrong_answer, Job, Function}),
            atomics:add(Counts, ?ANSWERS, 1)
    catch
        error:Reason:Stack ->
            %% Like any fun, one that native code holds stops working when its module is purged.
            HasPurged = Purges rem 2 =:= 1 orelse atomics:get(Counts, ?PURGES) > Purges,
            IsOrphan = case Reason of undef -> HasPurged; {badfun, Fun} -> HasPurged and is_function(Fun); _ -> false end,
            IsOrphan orelse exit({Job, Reason, Stack}),
            atomics:add(Counts, ?ORPHANS, 1)
    end,
    Size > ?LARGE andalso garbage_collect(),
    work(Run).

-spec pick_job(tuple()) -> {atom(), pos_integer()}.
pick_job(Jobs) ->
    {_, Size} = Job = element(rand:uniform(tuple_size(Jobs)), Jobs),
    case Size > ?LARGE andalso rand:uniform(6) > 1 of
        true -> pick_job(Jobs);
        false -> Job
    end.

-spec wait(T, pos_integer(), run()) -> T.
wait(Term, Size, Run) ->
    case rand:uniform(20) of
        1 -> self() ! wake, erlang:hibernate(?MODULE, work, [Run]);
        2 -> garbage_collect();
        3 -> erlang:function_exported(erlang, hibernate, 0) andalso hibernate_in_place();
        4 -> {_, 48271} = busy:run(message, 1, fun(It) -> It end, []);
        _ -> sleep(Run)
    end,
    note_running(Size, Run),
    Term.

-spec hibernate_in_place() -> ok.
hibernate_in_place() ->
    self() ! wake,
    apply(erlang, hibernate, []),
    receive wake -> ok end.

-spec sleep(run()) -> ok.
sleep(#{counts := Counts}) -> timer:sleep(rand:uniform(2 * atomics:get(Counts, ?PAUSE_MS))).

%% Most workers sleep in a callback. This tells the faults of one that is about to work for long.
-spec note_running(pos_integer(), run()) -> term().
note_running(Size, #{parent := Parent}) -> Size > ?LARGE andalso (Parent ! {running, self()}).
