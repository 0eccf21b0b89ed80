%% Compares one module of tests/conformance with the BEAM. One named conf_elixir_* may call Elixir.
-module(conform).
-export([main/1]).

-define(FAULTS_SHOWN, 8).

-spec main([string()]) -> harness:count().
main([Source, Input, Stress | Flags]) ->
    harness:in_directory(fun(Directory) ->
        [Plain, Native] = [filename:join(Directory, Name) || Name <- ["plain", "native"]],
        Module = harness:erlc(Source, [{outdir, Plain}, report_warnings, warnings_as_errors]),
        Paths = [Path || lists:prefix("conf_elixir", atom_to_list(Module)), Path <- harness:elixir_paths()],
        Search = lists:append([["-pa", Path] || Path <- Paths]),
        harness:eirc(Flags ++ Search ++ [input(Input, Source, Directory), "-o", Native]),
        Libraries = [{"ERL_LIBS", filename:dirname(filename:dirname(Path))} || Path <- lists:sublist(Paths, 1)],
        Environments = [Libraries | [Libraries ++ harness:stress() || Stress =:= "true"]],
        Results = lists:append([compare(Module, Plain, Native, It) || It <- Environments]),
        harness:count([oracle:is_right(Result) || Result <- Results])
    end).

-spec input(string(), file:filename(), file:filename()) -> file:filename().
input("erl", Source, _) ->
    Source;
input("core", Source, Directory) ->
    Module = harness:erlc(Source, [{outdir, Directory}, to_core]),
    filename:join(Directory, atom_to_list(Module) ++ ".core").

-spec compare(module(), file:filename(), file:filename(), harness:environment()) -> [oracle:result()].
compare(Module, Plain, Native, Environment) ->
    [_ | _] = Results = oracle:compare(Module, Plain, Native, #{environment => Environment, cases => all}),
    Wrong = [Result || Result <- Results, not oracle:is_right(Result)],
    ByFunction = lists:uniq(fun(#{function := Function}) -> Function end, Wrong),
    [io:put_chars([["under stress: " || lists:suffix(harness:stress(), Environment)], oracle:describe(Result)])
     || Result <- lists:sublist(ByFunction, ?FAULTS_SHOWN)],
    Results.
