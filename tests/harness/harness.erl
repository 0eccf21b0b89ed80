%% What the suites share. `cargo xtask' starts each one through main/1, in the project's root.
-module(harness).
-export([main/1, in_directory/1, run/2, eirc/1, erlc/2, elixir_paths/0, for_elixir/0, stress/0]).
-export([count/1, show/1, forms/1]).
-export([start_vm/2, with_vm/3, call/5, stop_vm/1]).
-export_type([count/0, environment/0, vm/0]).

-type count() :: {Passed :: non_neg_integer(), Failed :: non_neg_integer()}.
-type environment() :: [{string(), string()}].
-opaque vm() :: {pid(), OsPid :: string()}.

-spec main([string()]) -> no_return().
main([Suite]) ->
    ok = io:setopts([{encoding, unicode}]),
    ok = logger:set_primary_config(level, none),
    try apply(list_to_atom(Suite), main, [init:get_plain_arguments()]) of
        {Passed, Failed} ->
            io:format("~b passed, ~b failed~n", [Passed, Failed]),
            halt(min(Failed, 1))
    catch
        throw:{failed, Output} ->
            io:format("~ts~n", [Output]),
            halt(1);
        Class:Reason:Stack ->
            io:format("~ts~n", [erl_error:format_exception(Class, Reason, Stack)]),
            halt(1)
    end.

-spec in_directory(fun((file:filename()) -> Result)) -> Result.
in_directory(Fun) ->
    Directory = string:trim(unicode:characters_to_list(run("mktemp", ["-d"]))),
    try Fun(Directory) after file:del_dir_r(Directory) end.

%% Gives the program's output, or throws it.
-spec run(string(), [string()]) -> binary().
run(Program, Arguments) ->
    Path = os:find_executable(Program),
    Path =:= false andalso throw({failed, [Program, " was not found"]}),
    Port = open_port({spawn_executable, Path}, [{args, Arguments}, binary, exit_status, stderr_to_stdout]),
    case output(Port, <<>>) of
        {0, Output} -> Output;
        {Status, Output} ->
            throw({failed, io_lib:format("~ts exited with ~b:~n~ts", [Program, Status, Output])})
    end.

-spec output(port(), binary()) -> {non_neg_integer(), binary()}.
output(Port, Sofar) ->
    receive
        {Port, {data, More}} -> output(Port, <<Sofar/binary, More/binary>>);
        {Port, {exit_status, Status}} -> {Status, Sofar}
    end.

-spec eirc([string()]) -> binary().
eirc(Arguments) -> run(os:getenv("NIFFY_EIRC"), Arguments).

%% Options must name an `outdir', which is made if it is missing.
-spec erlc(file:filename(), [compile:option()]) -> module().
erlc(Source, Options) ->
    ok = filelib:ensure_path(proplists:get_value(outdir, Options)),
    case compile:file(Source, [report_errors | Options]) of
        {ok, Module} -> Module;
        error -> throw({failed, [Source, " does not compile"]})
    end.

%% The code paths of Elixir's own applications.
-spec elixir_paths() -> [file:filename()].
elixir_paths() ->
    Elixir = unicode:characters_to_list(run("elixir", ["-e", "IO.write(:code.lib_dir(:elixir))"])),
    Applications = filename:dirname(Elixir),
    [filename:join(Applications, Ebin) || Ebin <- filelib:wildcard("*/ebin", Applications)].

%% The flags with which eirc finds Elixir, and the environment with which a VM does.
-spec for_elixir() -> {[string()], environment()}.
for_elixir() ->
    [First | _] = Paths = elixir_paths(),
    {[Word || Path <- Paths, Word <- ["-pa", Path]], [{"ERL_LIBS", filename:dirname(filename:dirname(First))}]}.

%% Makes the runtime collect and yield all the time, and check its heap.
-spec stress() -> environment().
stress() -> [{"NIFFY_NURSERY_BYTES", "512"}, {"NIFFY_ALWAYS_YIELD", "1"}, {"NIFFY_CHECK_HEAP", "1"}].

-spec count([boolean()]) -> count().
count(Verdicts) -> {length([It || It <- Verdicts, It]), length([It || It <- Verdicts, not It])}.

%% The tokens of each form of Erlang source.
-spec forms(binary()) -> [[erl_scan:token()]].
forms(Source) ->
    {ok, Tokens, _} = erl_scan:string(unicode:characters_to_list(Source), {1, 1}),
    Add = fun({dot, _} = Dot, Forms) -> [[Dot] | Forms];
             (Token, [Form | Forms]) -> [[Token | Form] | Forms]
          end,
    lists:foldr(Add, [], Tokens).

-spec show(term()) -> binary().
show(Term) -> unicode:characters_to_binary(io_lib:format("~0tp", [Term], [{chars_limit, 600}])).

%% Native code runs in a VM of its own, with one scheduler, so that a crash is only a failed test.
-spec start_vm([file:filename()], environment()) -> vm().
start_vm(Paths, Environment) ->
    Flags = ["+S", "1", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none", "+hmax", "400000000",
             "-pa", filename:dirname(code:which(?MODULE)) | Paths],
    {ok, Peer, _} = peer:start(#{connection => standard_io, args => Flags, wait_boot => 120000,
                                 env => [{"ERL_CRASH_DUMP_SECONDS", "0"} | Environment]}),
    {Peer, peer:call(Peer, os, getpid, [], infinity)}.

-spec with_vm([file:filename()], environment(), fun((vm()) -> Result)) -> Result.
with_vm(Paths, Environment, Fun) ->
    Vm = start_vm(Paths, Environment),
    try Fun(Vm) after stop_vm(Vm) end.

%% After `lost' the VM is gone: it crashed, or did not answer in time and was killed.
-spec call(vm(), module(), atom(), [term()], Seconds :: pos_integer()) -> {ok, term()} | lost.
call({Peer, OsPid}, Module, Function, Arguments, Seconds) ->
    try
        {ok, peer:call(Peer, Module, Function, Arguments, Seconds * 1000)}
    catch
        exit:{timeout, {gen_server, call, _}} -> _ = os:cmd("kill -KILL " ++ OsPid), lost;
        exit:{_, {gen_server, call, _}} -> lost
    end.

-spec stop_vm(vm()) -> ok.
stop_vm({Peer, _}) ->
    try peer:stop(Peer) catch exit:_ -> ok end.
