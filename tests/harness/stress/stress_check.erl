%% Runs the conformance cases with libraries that check their heap, and perhaps under Valgrind. Anything
%% that the runtime or Valgrind reports is a failure, as is a wrong answer.
-module(stress_check).
-export([main/1]).
-export([cases/1]).

-spec main([string()]) -> harness:count().
main([Valgrind | Names]) ->
    Sources = [Source || Source <- filelib:wildcard("tests/conformance/*.erl"),
                         Names =:= [] orelse lists:any(fun(Name) -> string:find(Source, Name) =/= nomatch end, Names)],
    {Search, Libraries} = harness:for_elixir(),
    harness:in_directory(fun(Directory) ->
        [Plain, Native, Log] = [filename:join(Directory, Name) || Name <- ["plain", "native", "valgrind.xml"]],
        Modules = [atom_to_list(harness:erlc(Source, [{outdir, Plain}])) || Source <- Sources],
        [harness:eirc(Search ++ [Source, "-o", Native]) || Source <- Sources],
        Erl = ["erl", "-noshell", "+S", "1", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none",
               "-pa", filename:dirname(code:which(?MODULE)), "-run", ?MODULE_STRING, "cases", Plain, Native | Modules],
        Run = fun(Settings, Command) ->
            Environment = [{"NIFFY_CHECK_HEAP", "1"}, {"ERL_CRASH_DUMP_SECONDS", "0"} | Libraries ++ Settings],
            Output = harness:run("env", [Name ++ "=" ++ Value || {Name, Value} <- Environment] ++ Command),
            io:format("~0p~n~ts", [Settings, Output]),
            binary:match(Output, <<"a bug in the runtime">>) =:= nomatch
        end,
        harness:count(case Valgrind of
                          "true" -> [Run([], valgrind(Log) ++ Erl ++ vm_flags()), has_no_findings(Log)];
                          "false" -> [Run(It, Erl) || It <- [[], harness:stress(), [{"NIFFY_ALWAYS_REDO", "1"}]]]
                      end)
    end).

-spec valgrind(file:filename()) -> [string()].
valgrind(Log) ->
    ["valgrind", "--trace-children=yes", "--trace-children-skip=*erl_child_setup,*dirname,*basename",
     "--child-silent-after-fork=yes", "--smc-check=all-non-file", "--leak-check=no", "--keep-debuginfo=yes",
     "--error-limit=no", "--xml=yes", "--xml-file=" ++ Log].

%% Heaps and binaries come from malloc, where Valgrind sees their bounds, and the JIT's code is in plain
%% memory, where it sees changes.
-spec vm_flags() -> [string()].
vm_flags() -> ["+Mea", "min", "+JMsingle", "true"].

-spec has_no_findings(file:filename()) -> boolean().
has_no_findings(Log) ->
    {ok, Xml} = file:read_file(Log),
    [_ | Errors] = binary:split(Xml, <<"<error>">>, [global]),
    {Ours, Theirs} = lists:partition(fun(Error) -> binary:match(Error, <<"@niffy">>) =/= nomatch end, Errors),
    [io:format("~ts~n", [summary(Error)]) || Error <- Ours ++ Theirs],
    io:format("Valgrind: ~b findings in native code, ~b in the VM~n", [length(Ours), length(Theirs)]),
    Errors =:= [] andalso binary:match(Xml, <<"FINISHED">>) =/= nomatch.

-spec summary(binary()) -> iolist().
summary(Error) ->
    {match, Parts} = re:run(Error, "<(?:what|auxwhat|fn|line)>([^<]*)", [global, {capture, [1], binary}]),
    lists:join(" ", lists:sublist(Parts, 30)).

%%% The rest runs in the VM under test.

-spec cases([string()]) -> no_return().
cases([Plain, Native | Modules]) ->
    ok = io:setopts([{encoding, unicode}]),
    ok = logger:set_primary_config(level, none),
    Results = lists:append([compare(list_to_atom(Module), Plain, Native) || Module <- Modules]),
    Wrong = [Result || Result <- Results, not oracle:is_right(Result)],
    [io:put_chars(oracle:describe(Result)) || Result <- lists:sublist(Wrong, 20)],
    io:format("cases: ~b, of which wrong: ~b~n", [length(Results), length(Wrong)]),
    halt(min(length(Wrong), 1)).

-spec compare(module(), file:filename(), file:filename()) -> [oracle:result()].
compare(Module, Plain, Native) ->
    io:format("~s ", [Module]),
    ok = oracle:expect(Module, Plain, all),
    Results = oracle:check(1, length(oracle:prepare(Module, Native))),
    true = ets:delete(oracle),
    Results.
