%% One side of a comparison. `cargo xtask bench' sends it a request a line, as an Erlang term, and
%% it answers each with `ok NUMBER' or `error TEXT'.
-module(bench_vm).
-export([main/0]).

-define(PATIENCE_MS, 300000).

-type workload() :: {module(), Size :: atom(), Run :: {module(), atom()}}.
-type request() :: {time, workload(), Calls :: pos_integer()}
                 | {save | compare, workload(), file:filename()}
                 | {peak, workload()}
                 | {native | trips, module()}.

-spec main() -> no_return().
main() ->
    case io:read('') of
        {ok, Request} ->
            %% A fresh process makes and owns its input, as a real caller would.
            {_, Monitor} = spawn_monitor(fun() -> exit(try_answer(Request)) end),
            receive
                {'DOWN', Monitor, _, _, {ok, Number}} -> io:format("ok ~b~n", [Number]);
                {'DOWN', Monitor, _, _, Reason} -> io:format("error ~0P~n", [Reason, 15])
            after ?PATIENCE_MS ->
                io:format("error timeout~n"),
                halt(1)
            end,
            main();
        _ ->
            halt()
    end.

-spec try_answer(request()) -> term().
try_answer(Request) ->
    try {ok, answer(Request)} catch error:Reason -> Reason end.

-spec answer(request()) -> non_neg_integer().
answer({time, Workload, Calls}) ->
    {Run, Input} = prepare(Workload),
    Start = erlang:monotonic_time(nanosecond),
    _ = repeat(Calls, Run, Input),
    erlang:monotonic_time(nanosecond) - Start;
answer({save, Workload, File}) ->
    ok = file:write_file(File, term_to_binary(result(Workload))),
    0;
answer({compare, Workload, File}) ->
    Result = result(Workload),
    {ok, Expected} = file:read_file(File),
    Result =:= binary_to_term(Expected) orelse error(wrong_result),
    0;
answer({peak, Workload}) ->
    {Run, Input} = prepare(Workload),
    %% Resets the kernel's high-water mark, which making the input has raised.
    ok = file:write_file("/proc/self/clear_refs", "5"),
    _ = Run(Input),
    {ok, Status} = file:read_file("/proc/self/status"),
    {match, [Kilobytes]} = re:run(Status, "VmHWM:\\s*(\\d+)", [{capture, [1], list}]),
    1024 * list_to_integer(Kilobytes);
answer({native, Module}) ->
    #{native := Native} = Info = Module:'__niffy__'(),
    lists:member({run, 1}, Native) orelse error({not_native, Info}),
    0;
answer({trips, Module}) ->
    maps:get(trips, Module:'__niffy__'()).

-spec prepare(workload()) -> {fun((term()) -> term()), term()}.
prepare({Program, Size, {Module, Function}}) ->
    Input = Program:input(Size),
    {module, _} = code:ensure_loaded(Module),
    garbage_collect(),
    {fun Module:Function/1, Input}.

-spec result(workload()) -> term().
result(Workload) ->
    {Run, Input} = prepare(Workload),
    Run(Input).

-spec repeat(pos_integer(), fun((term()) -> term()), term()) -> term().
repeat(1, Run, Input) ->
    Run(Input);
repeat(Calls, Run, Input) ->
    _ = Run(Input),
    repeat(Calls - 1, Run, Input).
