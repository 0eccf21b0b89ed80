%% Runs the conformance cases with libraries that check their heap, and perhaps under AddressSanitizer.
%% Anything that either reports is a failure, as is a wrong answer.
-module(stress_check).
-export([main/1]).
-export([cases/1]).

-spec main([string()]) -> harness:count().
main([Runtime, Sanitise | Names]) ->
    Sources = [Source || Source <- filelib:wildcard("tests/conformance/*.erl"),
                         Names =:= [] orelse lists:any(fun(Name) -> string:find(Source, Name) =/= nomatch end, Names)],
    {Search, Libraries} = harness:for_elixir(),
    harness:in_directory(fun(Directory) ->
        [Plain, Native] = [filename:join(Directory, Name) || Name <- ["plain", "native"]],
        Modules = [atom_to_list(harness:erlc(Source, [{outdir, Plain}])) || Source <- Sources],
        [harness:eirc(Search ++ [Source, "--runtime", Runtime, "-o", Native]) || Source <- Sources],
        Erl = ["erl", "-noshell", "+S", "1", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none",
               "-pa", filename:dirname(code:which(?MODULE)), "-run", ?MODULE_STRING, "cases", Plain, Native | Modules],
        Watch = case Sanitise of "true" -> sanitiser(); "false" -> [] end,
        Run = fun(Settings) ->
            Environment = [{"ERL_CRASH_DUMP_SECONDS", "0"} | Watch ++ Libraries ++ Settings],
            Output = harness:run("env", [Name ++ "=" ++ Value || {Name, Value} <- Environment] ++ Erl),
            io:format("~0p~n~ts", [Settings, Output]),
            binary:match(Output, <<"a bug in the runtime">>) =:= nomatch
        end,
        harness:count([Run(It) || It <- [[], harness:stress(), [{"NIFFY_ALWAYS_REDO", "1"}]]])
    end).

%% Heaps and binaries come from malloc, where the sanitiser sees their bounds. A finding ends the VM.
%% Valgrind cannot do this work, as it takes the JIT's process heaps for machine stacks.
-spec sanitiser() -> harness:environment().
sanitiser() ->
    Library = string:trim(binary_to_list(harness:run("cc", ["-print-file-name=libasan.so"]))),
    [{"LD_PRELOAD", Library}, {"ERL_FLAGS", "+Mea min"}, {"ASAN_OPTIONS", "detect_leaks=0:use_sigaltstack=0"}].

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
