%% On one scheduler, beside a process that runs a program over and over: how late a timer is, and what
%% share a busy process gets. Each is measured beside the BEAM version and the native one.
-module(stress_latency).
-export([main/1]).
-export([measure/2]).

-define(TIMERS, 1000).
-define(SHARE_MS, 400).
-define(HEAVY_SIZE, 1_000_000).
-define(ALLOWED_MS, 5).
-define(LEAST_SHARE, 0.8).

-type subject() :: {program, module()} | {heavy, atom()}.
-type figures() :: #{p99 := float(), worst := float(), rate := float()}.

-spec main([string()]) -> harness:count().
main([Crowded | Names]) ->
    harness:in_directory(fun(Directory) ->
        {Plain, Native} = stress:build(heavy, [], Directory),
        true = code:add_patha(Plain),
        IsWanted = fun(Name) -> Names =:= [] orelse lists:any(fun(It) -> string:find(Name, It) =/= nomatch end, Names) end,
        {Search, Libraries} = harness:for_elixir(),
        Programs = programs(lists:filter(IsWanted, filelib:wildcard("bench/programs/*")), Plain),
        [harness:eirc([code:which(Module), "--only", "run/1", "-o", Native, "-pa", Plain | Search]) || Module <- Programs],
        Subjects = [{program, Module} || Module <- Programs]
            ++ [{heavy, Name} || {Name, _} <- heavy:cases(), IsWanted(atom_to_list(Name))],
        io:format("~-28s ~21s ~21s~n~-28s ~10s ~10s ~10s ~10s ~7s~n",
                  ["Milliseconds late", "beside the BEAM", "beside native code", "", "p99", "worst", "p99", "worst", "share"]),
        harness:with_vm([Plain], Libraries, fun(Beam) ->
            harness:with_vm([Native], Libraries, fun(Vm) ->
                true = stress:ask(Vm, code, add_pathz, [Plain], 60),
                harness:count([compare(Subject, [Beam, Vm], Crowded =:= "true") || Subject <- Subjects])
            end)
        end)
    end).

-spec programs([file:filename()], file:filename()) -> [module()].
programs(Sources, Plain) ->
    {Erlang, Elixir} = lists:partition(fun(Source) -> filename:extension(Source) =:= ".erl" end, Sources),
    [harness:erlc(Source, [{outdir, Plain}, debug_info]) || Source <- Erlang],
    Elixir =:= [] orelse harness:run("elixirc", ["-o", Plain | Elixir]),
    Modules = [list_to_atom(filename:rootname(Beam)) || Beam <- filelib:wildcard("*.beam", Plain)],
    [Module || Module <- Modules, [{input, 1}, {run, 1}] -- Module:module_info(exports) =:= []].

-spec compare(subject(), [harness:vm()], boolean()) -> boolean().
compare({Kind, Name} = Subject, [_, Native] = Vms, IsCrowded) ->
    [Theirs, Ours] = [stress:ask(Vm, ?MODULE, measure, [Subject, IsCrowded], 300) || Vm <- Vms],
    stress:ask(Native, stress, counter, [case Kind of heavy -> heavy; program -> Name end, yields], 60),
    Share = map_get(rate, Ours) / max(map_get(rate, Theirs), 1.0e-9),
    Passes = map_get(p99, Ours) =< max(?ALLOWED_MS, map_get(p99, Theirs)) andalso Share >= ?LEAST_SHARE,
    Figures = [map_get(Key, Side) || Side <- [Theirs, Ours], Key <- [p99, worst]],
    io:format("~-28s ~10.1f ~10.1f ~10.1f ~10.1f ~7.2f~s~n",
              [Name | Figures] ++ [min(Share, 9999.0), ["  MISSED" || not Passes]]),
    Passes.

%%% The rest runs in the VM under test.

%% `IsCrowded' keeps the dirty scheduler taken, so that heavy calls stay on the normal one.
-spec measure(subject(), boolean()) -> figures().
measure(Subject, IsCrowded) ->
    Parent = self(),
    Worker = spawn_link(fun() ->
        Run = prepare(Subject),
        _ = Run(),
        garbage_collect(),
        Parent ! ready,
        forever(Run)
    end),
    receive ready -> ok end,
    Crowd = [spawn_link(fun() -> forever(fun() -> erts_debug:dirty_cpu(wait, 2) end) end) || IsCrowded, _ <- [1, 2]],
    First = erlang:monotonic_time(millisecond) + 2,
    Late = lists:sort([lateness(Deadline) || Deadline <- lists:seq(First, First + ?TIMERS - 1)]),
    Rate = rate(),
    [begin unlink(Pid), stress:kill(Pid) end || Pid <- [Worker | Crowd]],
    #{p99 => lists:nth(?TIMERS * 99 div 100, Late), worst => lists:last(Late), rate => Rate}.

-spec prepare(subject()) -> fun(() -> term()).
prepare({program, Module}) ->
    Input = Module:input(large),
    fun() -> Module:run(Input) end;
prepare({heavy, Name}) ->
    Input = heavy:input(Name, ?HEAVY_SIZE),
    %% The BEAM charges next to nothing for some of these, and would repeat them for minutes in one turn.
    fun() -> _ = heavy:run(Name, Input), erlang:yield() end.

-spec forever(fun(() -> term())) -> no_return().
forever(Run) ->
    _ = Run(),
    forever(Run).

%% The deadlines are fixed beforehand, so a stall makes every timer late that falls in it.
-spec lateness(integer()) -> float().
lateness(Deadline) ->
    case erlang:monotonic_time(millisecond) < Deadline of
        true -> Timer = erlang:start_timer(Deadline, self(), due, [{abs, true}]), receive {timeout, Timer, due} -> ok end;
        false -> ok
    end,
    erlang:monotonic_time(microsecond) / 1000 - Deadline.

%% The reductions that a busy process gets in a microsecond.
-spec rate() -> float().
rate() ->
    {Microseconds, Reductions} = timer:tc(fun() ->
        Busy = spawn(fun() -> forever(fun() -> lists:sum(lists:seq(1, 100)) end) end),
        timer:sleep(?SHARE_MS),
        {reductions, Count} = process_info(Busy, reductions),
        exit(Busy, kill),
        Count
    end),
    Reductions / Microseconds.
