%% What a comparison of values cannot show: depth, scheduling, sharing, stack traces and messages.
%% The code under test is in tests/behaviour.
-module(behaviour).
-export([main/1]).
-export([deep_recursion/0, endless_loops/0, sharing/0, no_copies/0, library_calls/0]).
-export([top/2, trace_of/3, message_of/3]).

-include_lib("stdlib/include/assert.hrl").

-spec main([string()]) -> harness:count().
main([]) ->
    harness:in_directory(fun(Directory) ->
        [Plain, Native] = [filename:join(Directory, Name) || Name <- ["plain", "native"]],
        {Search, Libraries} = harness:for_elixir(),
        harness:erlc("tests/behaviour/traces.erl", [{outdir, Plain}]),
        harness:run("elixirc", ["-o", Plain, "tests/behaviour/messages.ex", "tests/behaviour/pipelines.ex"]),
        harness:eirc(["tests/behaviour/limits.erl", "tests/behaviour/traces.erl", "-o", Native
                      | filelib:wildcard(filename:join(Plain, "Elixir.*.beam")) ++ Search]),
        Options = #{environment => Libraries, cases => all},
        Results = [Result || Module <- [traces, 'Elixir.Messages'],
                             Result <- oracle:compare(Module, Plain, Native, Options)],
        [io:put_chars(oracle:describe(Result)) || Result <- Results, not oracle:is_right(Result)],
        Tests = [deep_recursion, endless_loops, sharing, no_copies, library_calls],
        harness:count([oracle:is_right(Result) || Result <- Results]
                      ++ [passes(Test, Native, Libraries) || Test <- Tests])
    end).

-spec passes(atom(), file:filename(), harness:environment()) -> boolean().
passes(Test, Native, Libraries) ->
    harness:with_vm([Native], Libraries, fun(Vm) ->
        try
            ?assertMatch({ok, #{native := [_ | _], beam := []}}, harness:call(Vm, limits, '__niffy__', [], 60)),
            ?assertEqual({ok, ok}, harness:call(Vm, ?MODULE, Test, [], 300)),
            true
        catch
            _:Reason -> io:format("~s: ~ts~n", [Test, harness:show(Reason)]), false
        end
    end).

%%% The rest runs in the VM under test, which has one scheduler.

-spec deep_recursion() -> ok.
deep_recursion() ->
    Depth = 10_000_000,
    ?assertEqual(lists:foldl(fun(N, Below) -> (Below bxor N) + 1 end, 0, lists:seq(1, Depth)), limits:depth(Depth)),
    ?assertEqual({bottom, self()}, limits:deep_throw(Depth)),
    List = limits:deep_list(Depth),
    ?assertEqual({Depth, {Depth, false}, {1, true}}, {length(List), hd(List), lists:last(List)}).

-spec endless_loops() -> ok.
endless_loops() ->
    lists:foreach(fun is_interrupted/1, [{spin, 1}, {allocate, lists:seq(1, 100)}, {walk, <<1:800>>}]).

-spec is_interrupted({atom(), term()}) -> ok.
is_interrupted({Function, Argument}) ->
    Before = yields(),
    {Pid, Monitor} = spawn_monitor(limits, Function, [Argument]),
    await_yields(Before + 3),
    exit(Pid, kill),
    receive {'DOWN', Monitor, process, Pid, Reason} -> ?assertEqual(killed, Reason) end.

%% Each round needs a timer to fire.
-spec await_yields(pos_integer()) -> ok.
await_yields(Count) ->
    timer:sleep(10),
    case yields() >= Count of
        true -> ok;
        false -> await_yields(Count)
    end.

-spec yields() -> non_neg_integer().
yields() -> map_get(yields, limits:'__niffy__'()).

-spec sharing() -> ok.
sharing() -> ?assertEqual(200, shared_levels(limits:shared(200))).

-spec shared_levels(term()) -> integer().
shared_levels(leaf) -> 0;
shared_levels({Left, Right}) -> true = erts_debug:same(Left, Right), 1 + shared_levels(Left).

-spec no_copies() -> ok.
no_copies() ->
    List = lists:seq(1, 200_000),
    Arguments = [List, list_to_tuple(List), maps:from_keys(List, 0), binary:copy(<<"ab">>, 200_000), 1 bsl length(List)],
    [begin
         {{InTuple, [InList], #{key := InMap}}, Work} = limits:wrap(Large, Work),
         ?assertEqual([true, true, true], [erts_debug:same(Large, It) || It <- [InTuple, InList, InMap]])
     end || Large <- Arguments, Work <- [0, 1_000_000]],
    ok.

-spec library_calls() -> ok.
library_calls() ->
    Module = 'Elixir.Pipelines',
    Counts = fun() -> #{native := [_ | _], beam := []} = Module:'__niffy__'() end,
    Run = fun(Function, Argument, Counter) ->
        Before = map_get(Counter, Counts()),
        Result = Module:Function(Argument),
        {Result, map_get(Counter, Counts()) - Before}
    end,
    Long = lists:seq(1, 1000),
    %% A fused chain builds no list.
    ?assertEqual({500_000, 0}, Run(fused, 1_000_000, collections)),
    ?assertEqual({2000, 0}, Run(consumed, Long, trips)),
    ?assertEqual({{<<"ToTal:00072.86">>, 0}, 0}, Run(everyday, 20, trips)),
    %% The VM makes a result that is only a copy, and a stream that is returned.
    ?assertEqual({[2, 1], 0}, Run(reversed, [1, 2], trips)),
    ?assertEqual({lists:reverse(Long), 1}, Run(reversed, Long, trips)),
    Stream = 'Elixir.Stream':map('Elixir.Stream':with_index(Long), fun erlang:tuple_size/1),
    ?assertEqual({ok, Stream}, Module:stream(Long)).

-spec top(module(), [tuple()]) -> [tuple()].
top(Module, [Frame | _]) when element(1, Frame) =:= Module -> [with_sorted_place(Frame)];
top(Module, [Frame | Frames]) -> [with_sorted_place(Frame) | top(Module, Frames)];
top(_, []) -> [].

-spec with_sorted_place(tuple()) -> tuple().
with_sorted_place({Module, Function, Arguments, Place}) -> {Module, Function, Arguments, lists:sort(Place)}.

-spec trace_of(module(), atom(), [term()]) -> term().
trace_of(Module, Function, Arguments) ->
    try apply(Module, Function, Arguments) catch Class:Reason:Stack -> {Class, Reason, top(Module, Stack)} end.

%% With and without the clauses that ExUnit and IEx add.
-spec message_of(module(), atom(), [term()]) -> [binary()].
message_of(Module, Function, Arguments) ->
    {ok, _} = application:ensure_all_started(elixir),
    {error, Reason, [Top | _] = Stack} = trace_of(Module, Function, Arguments),
    {Blamed, _} = 'Elixir.Exception':blame(error, Reason, Stack),
    ['Elixir.Exception':format(error, Reason, [Top]), 'Elixir.Exception':message(Blamed)].
