%% Runs the cases/0 of a module on the BEAM and natively, and compares the outcomes.
%%
%% Both run in one VM, because the order of atom keys in a map depends on its atom table.
-module(oracle).
-export([compare/4, is_right/1, describe/1]).
-export([expect/3, prepare/2, check/2, count_entries/1, entries/1]).
-export_type([result/0]).

-define(BATCH, 100).
-define(MAX_CRASHES, 3).
-define(SECONDS_FOR_A_CASE, 120).
-define(SECONDS_FOR_MODEST_CASES, 20).
-define(MODEST_WORDS, 30000).
-define(MODEST_REDUCTIONS, 100000).

-type result() :: #{function := atom(), call := binary(), raises := boolean(),
                    fault := none | crash | not_native | trips | {Beam :: binary(), Native :: binary()},
                    trips => non_neg_integer()}.
%% `modest' drops the cases that take much heap or work on the BEAM.
-type options() :: #{environment := harness:environment(), cases := all | modest}.
-type job() :: {module(), Plain :: file:filename(), Native :: file:filename(), options()}.

%% It stops early if the VM keeps crashing, and throws `no_oracle' if the BEAM itself stalls or crashes.
-spec compare(module(), file:filename(), file:filename(), options()) -> [result()].
compare(Module, Plain, Native, Options) ->
    from(1, ?BATCH, ?MAX_CRASHES, {Module, Plain, Native, Options}).

-spec is_right(result()) -> boolean().
is_right(#{fault := Fault}) -> Fault =:= none.

-spec describe(result()) -> unicode:chardata().
describe(#{call := Call, fault := crash}) -> [Call, "\n  crashed or blocked the VM\n"];
describe(#{call := Call, fault := not_native}) -> [Call, "\n  did not run natively\n"];
describe(#{call := Call, fault := trips}) -> [Call, "\n  called into the VM\n"];
describe(#{call := Call, fault := {Beam, Native}}) ->
    [Call, "\n  BEAM:   ", Beam, "\n  native: ", Native, "\n"].

%% A batch that crashes is run again case by case, to find the one at fault.
-spec from(pos_integer(), pos_integer(), non_neg_integer(), job()) -> [result()].
from(_, _, 0, _) ->
    [];
from(First, Batch, Crashes, {Module, Plain, Native, #{environment := Environment, cases := Which}} = Job) ->
    {Cases, Results} = harness:with_vm([], Environment, fun(Vm) ->
        Seconds = case Which of all -> 600; modest -> ?SECONDS_FOR_MODEST_CASES end,
        harness:call(Vm, ?MODULE, expect, [Module, Plain, Which], Seconds) =:= lost andalso throw(no_oracle),
        case harness:call(Vm, ?MODULE, prepare, [Module, Native], 600) of
            {ok, Known} -> {Known, batches(Vm, First, Batch, length(Known))};
            lost -> throw({failed, "the VM crashed in loading the module, or in its cases/0"})
        end
    end),
    Next = First + length(Results),
    Results ++
        if
            Next > length(Cases) -> [];
            Batch > 1 -> from(Next, 1, Crashes, Job);
            true -> [(lists:nth(Next, Cases))#{fault => crash} | from(Next + 1, 1, Crashes - 1, Job)]
        end.

-spec batches(harness:vm(), pos_integer(), pos_integer(), non_neg_integer()) -> [result()].
batches(_, First, _, Count) when First > Count ->
    [];
batches(Vm, First, Batch, Count) ->
    Last = min(First + Batch - 1, Count),
    case harness:call(Vm, ?MODULE, check, [First, Last], 2 * ?SECONDS_FOR_A_CASE) of
        {ok, Results} -> Results ++ batches(Vm, Last + 1, Batch, Count);
        lost -> []
    end.

%%% The rest runs in the VM under test.

-spec expect(module(), file:filename(), all | modest) -> ok.
expect(Module, Plain, Which) ->
    load(Module, Plain),
    Expected = [case Which =:= all orelse is_modest(Module, Case) of
                    true -> outcome(Module, Case);
                    false -> dropped
                end || Case <- Module:cases()],
    ?MODULE = ets:new(?MODULE, [named_table, public, {heir, spawn(timer, sleep, [infinity]), []}]),
    true = ets:insert(?MODULE, {expected, Expected}),
    ok.

-spec prepare(module(), file:filename()) -> [map()].
prepare(Module, Native) ->
    [{expected, Expected}] = ets:take(?MODULE, expected),
    load(Module, Native),
    #{native := Functions} = Module:'__niffy__'(),
    persistent_term:put(?MODULE, {Module, Functions, count_entries(Module)}),
    Cases = [Case || {_, {_, _}} = Case <- lists:zip(Module:cases(), Expected)],
    true = ets:insert(?MODULE, lists:enumerate(Cases)),
    [summary(Case, Outcome) || {Case, Outcome} <- Cases].

%% Has the VM count the calls of the NIFs that enter the module's native code, and gives those.
-spec count_entries(module()) -> [mfa()].
count_entries(Module) ->
    Companion = list_to_atom(atom_to_list(Module) ++ "@niffy"),
    Entries = [{Companion, Name, Arity} || {Name, Arity} <- Companion:module_info(nifs),
                                           lists:prefix("enter", atom_to_list(Name))],
    [1 = erlang:trace_pattern(Entry, true, [call_count]) || Entry <- Entries],
    Entries.

-spec entries([mfa()]) -> non_neg_integer().
entries(Nifs) -> lists:sum([element(2, erlang:trace_info(Nif, call_count)) || Nif <- Nifs]).

-spec load(module(), file:filename()) -> ok.
load(Module, Directory) ->
    true = code:add_patha(Directory),
    {module, Module} = code:load_file(Module),
    _ = code:purge(Module),
    ok.

-spec summary({atom(), [term()]}, {atom(), term()}) -> map().
summary({Function, Arguments}, {Class, _}) ->
    Call = unicode:characters_to_binary(io_lib:format("~tw ~0tP", [Function, Arguments, 12])),
    #{function => Function, call => Call, raises => Class =/= value}.

-spec check(pos_integer(), pos_integer()) -> [result()].
check(First, Last) ->
    {Module, Functions, Entries} = persistent_term:get(?MODULE),
    Counters = fun() -> {entries(Entries), map_get(trips, Module:'__niffy__'())} end,
    Check = fun(Number, {CallsBefore, TripsBefore}) ->
        {{Function, Arguments} = Case, Expected} = ets:lookup_element(?MODULE, Number, 2),
        Outcome = outcome(Module, Case),
        {Calls, Trips} = Counters(),
        IsNative = Calls > CallsBefore andalso lists:member({Function, length(Arguments)}, Functions),
        Fault = if
                    Outcome =/= Expected -> difference(Expected, Outcome);
                    IsNative -> none;
                    true -> not_native
                end,
        {(summary(Case, Expected))#{fault => Fault, trips => Trips - TripsBefore}, {Calls, Trips}}
    end,
    element(1, lists:mapfoldl(Check, Counters(), lists:seq(First, Last))).

-spec difference(term(), term()) -> {binary(), binary()}.
difference(Expected, Actual) -> {harness:show(Expected), harness:show(Actual)}.

%% It includes what is left in the process dictionary.
-spec outcome(module(), {atom(), [term()]}) -> {atom(), term()}.
outcome(Module, Case) ->
    {Pid, Monitor} = spawn_monitor(fun() ->
        {Class, Result} = attempt(Module, Case),
        exit({outcome, {Class, [Result | lists:sort(get())]}})
    end),
    receive
        {'DOWN', Monitor, process, Pid, {outcome, Outcome}} -> Outcome;
        {'DOWN', Monitor, process, Pid, Reason} -> {killed, Reason}
    after ?SECONDS_FOR_A_CASE * 1000 ->
        exit(Pid, kill),
        {no_answer, make_ref()}
    end.

-spec attempt(module(), {atom(), [term()]}) -> {atom(), term()}.
attempt(Module, {Function, Arguments}) ->
    try
        {value, apply(Module, Function, Arguments)}
    catch
        error:Reason:Stack when Reason =:= function_clause; Reason =:= badarg -> {error, {Reason, blamed(Stack)}};
        Class:Reason -> {Class, Reason}
    end.

%% The messages for these two reasons depend on the top frame. Of a fun's name, they show only the parent's.
-spec blamed([tuple()]) -> term().
blamed([{Module, Function, Arguments, _} | _]) when is_list(Arguments) ->
    {Module, hd(string:split(atom_to_list(Function), "/")), length(Arguments)};
blamed(_) -> none.

-spec is_modest(module(), {atom(), [term()]}) -> boolean().
is_modest(Module, Case) ->
    Limit = {max_heap_size, #{size => ?MODEST_WORDS, kill => true, error_logger => false}},
    Measure = fun() ->
        _ = erlang:phash2({attempt(Module, Case), get()}),
        exit(process_info(self(), reductions))
    end,
    await_modest(spawn_opt(Measure, [monitor, Limit])).

-spec await_modest({pid(), reference()}) -> boolean().
await_modest({Pid, Monitor}) ->
    receive
        {'DOWN', Monitor, process, Pid, {reductions, Count}} -> Count < ?MODEST_REDUCTIONS;
        {'DOWN', Monitor, process, Pid, killed} -> false
    after 5 ->
        case process_info(Pid, reductions) of
            {reductions, Count} when Count >= ?MODEST_REDUCTIONS -> exit(Pid, kill);
            _ -> true
        end,
        await_modest({Pid, Monitor})
    end.
