%% What the stress suites share. The code under test is in tests/stress.
-module(stress).
-export([build/3, ask/5, counter/2, kill/1, resident_bytes/0, arenas/0, reload/2, companion/1]).

%% Gives the directories of the plain and the native module.
-spec build(module(), [compile:option()], file:filename()) -> {file:filename(), file:filename()}.
build(Module, Options, Directory) ->
    [Plain, Native] = [filename:join(Directory, Name) || Name <- ["plain", "native"]],
    harness:erlc(lists:concat(["tests/stress/", Module]),
                 [{outdir, Plain}, debug_info, report_warnings, warnings_as_errors | Options]),
    harness:eirc([filename:join(Plain, lists:concat([Module, ".beam"])), "-o", Native]),
    {Plain, Native}.

-spec ask(harness:vm(), module(), atom(), [term()], pos_integer()) -> term().
ask(Vm, Module, Function, Arguments, Seconds) ->
    case harness:call(Vm, Module, Function, Arguments, Seconds) of
        {ok, Answer} -> Answer;
        lost -> throw({failed, io_lib:format("the VM crashed or hung in ~s ~ts", [Function, harness:show(Arguments)])})
    end.

%%% The rest runs in the VM under test.

%% It fails unless the module is native.
-spec counter(module(), atom()) -> non_neg_integer().
counter(Module, Name) ->
    #{native := [_ | _], beam := [], Name := Count} = Module:'__niffy__'(),
    Count.

-spec kill(pid()) -> ok.
kill(Pid) ->
    Monitor = monitor(process, Pid),
    exit(Pid, kill),
    receive {'DOWN', Monitor, process, Pid, _} -> ok end.

-spec companion(module()) -> module().
companion(Module) -> list_to_atom(lists:concat([Module, "@niffy"])).

%% Another process may load it between the purge and the load.
-spec reload(module(), file:filename()) -> ok.
reload(Module, Directory) ->
    _ = code:purge(Module),
    case code:load_abs(filename:join(Directory, Module)) of
        {module, Module} -> ok;
        {error, not_purged} -> reload(Module, Directory)
    end.

-spec resident_bytes() -> non_neg_integer().
resident_bytes() -> lists:sum([Bytes || {Bytes, _} <- mappings()]).

%% The resident bytes of each mapping that belongs to an arena. Only those are kept out of core dumps
%% and have a wish about huge pages.
-spec arenas() -> [non_neg_integer()].
arenas() ->
    [Bytes || {Bytes, Flags} <- mappings(), [<<"dd">>, <<"nr">>, <<"wr">>] -- Flags =:= [],
              lists:member(<<"hg">>, Flags) orelse lists:member(<<"nh">>, Flags)].

-spec mappings() -> [{non_neg_integer(), [binary()]}].
mappings() ->
    {ok, Text} = file:read_file("/proc/self/smaps"),
    Lines = [binary:split(Line, <<" ">>, [global, trim_all]) || Line <- binary:split(Text, <<"\n">>, [global])],
    lists:zip([1024 * binary_to_integer(Size) || [<<"Rss:">>, Size, _] <- Lines],
              [Flags || [<<"VmFlags:">> | Flags] <- Lines]).
