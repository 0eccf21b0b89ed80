%% Compiles modules of OTP and Elixir from their .beam files, and has them replace the originals in a
%% running VM. Their workloads and doctests must come out as before.
-module(real_code).
-export([main/1]).
-export([replace/2, coverage/1]).

-define(ALL, [lists, maps, string, json, base64, erl_scan, erl_parse, 'Elixir.Enum', 'Elixir.Map',
              'Elixir.Keyword', 'Elixir.String', 'Elixir.Base', 'Elixir.Date']).
-define(QUICK, [maps, base64, 'Elixir.Keyword']).

-spec main([string()]) -> harness:count().
main([]) -> test(?QUICK);
main(["all"]) -> test(?ALL);
main(Names) -> test([list_to_atom(Name) || Name <- Names]).

-spec test([module()]) -> harness:count().
test(Wanted) ->
    {Search, Libraries} = harness:for_elixir(),
    ok = code:add_pathsz(harness:elixir_paths()),
    Modules = [Module || Module <- Wanted, Module =/= json orelse code:which(json) =/= non_existing],
    harness:in_directory(fun(Native) ->
        % A library from the cache would cost nothing.
        true = os:putenv("NIFFY_CACHE", filename:join(Native, "cache")),
        [build(Module, Search, Native) || Module <- Modules],
        harness:with_vm([], Libraries, fun(Vm) ->
            Call = fun(Module, Function, Arguments) ->
                case harness:call(Vm, Module, Function, Arguments, 900) of
                    {ok, Result} -> Result;
                    lost -> throw({failed, io_lib:format("the VM was lost in ~s:~s", [Module, Function])})
                end
            end,
            Outcomes = fun() -> [Outcome || Module <- Modules, Outcome <- Call(workloads, outcomes, [Module])] end,
            Before = Outcomes(),
            Call(?MODULE, replace, [Modules, Native]),
            Same = lists:zipwith(fun is_same/2, Before, Outcomes()),
            Covered = [is_covered(Module, Call(?MODULE, coverage, [Module])) || Module <- Modules],
            harness:count(Same ++ Covered)
        end)
    end).

%% Prints the time and memory that it took.
-spec build(module(), [string()], file:filename()) -> ok.
build(Module, Search, Native) ->
    Cost = filename:join(Native, "cost"),
    harness:run("time", ["-o", Cost, "-f", "%e s (%U s of CPU), %M KB", os:getenv("NIFFY_EIRC"), code:which(Module),
                         "-o", Native | Search]),
    {ok, Text} = file:read_file(Cost),
    io:format("~-15s built in ~s", [Module, Text]).

-spec is_same(workloads:outcome(), workloads:outcome()) -> boolean().
is_same(Same, Same) ->
    true;
is_same({Name, _, Before}, {Name, _, After}) ->
    io:format("~ts~n  BEAM:   ~ts~n  native: ~ts~n", [Name, Before, After]),
    false.

-spec is_covered(module(), {Native :: integer(), Exports :: integer(), Calls :: integer()}) -> boolean().
is_covered(Module, {Native, Exports, Calls}) ->
    io:format("~-15s ~3b of ~3b exports native, entered ~b times~n", [Module, Native, Exports, Calls]),
    Native > 0.95 * Exports andalso Calls > 0.

%%% The rest runs in the VM under test.

%% The old code stays, as the VM's own processes may be in it.
-spec replace([module()], file:filename()) -> ok.
replace(Modules, Native) ->
    true = code:add_patha(Native),
    [true = code:unstick_mod(Module) || Module <- Modules],
    [{module, Module} = code:load_file(Module) || Module <- Modules],
    [#{native := [_ | _]} = Module:'__niffy__'() || Module <- Modules],
    [persistent_term:put({?MODULE, Module}, oracle:count_entries(Module)) || Module <- Modules],
    ok.

-spec coverage(module()) -> {Native :: integer(), Exports :: integer(), Calls :: integer()}.
coverage(Module) ->
    Calls = oracle:entries(persistent_term:get({?MODULE, Module})),
    #{native := Native} = Module:'__niffy__'(),
    Exports = [{Name, Arity} || {Name, Arity} <- Module:module_info(exports),
                                not lists:member(Name, [module_info, '__info__', '__niffy__']),
                                not lists:prefix("MACRO-", atom_to_list(Name)),
                                not erlang:is_builtin(Module, Name, Arity)],
    {length(Exports) - length(Exports -- Native), length(Exports), Calls}.
