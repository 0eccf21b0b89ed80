%% Compares one module of tests/conformance with the BEAM. One named conf_elixir_* may call Elixir.
-module(conform).
-export([main/1]).

-define(FAULTS_SHOWN, 10).

-spec main([string()]) -> harness:count().
main([Source, Input, Stress | Flags]) ->
    harness:in_directory(fun(Directory) ->
        [Plain, Native] = [filename:join(Directory, Name) || Name <- ["plain", "native"]],
        Module = harness:erlc(Source, [{outdir, Plain}, report_warnings, warnings_as_errors]),
        {Search, Libraries} = case atom_to_list(Module) of
                                  "conf_elixir" ++ _ -> harness:for_elixir();
                                  _ -> {[], []}
                              end,
        harness:eirc(["--verify" | Flags] ++ Search ++ [input(Input, Source, Directory), "-o", Native]),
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
    [_ | _] = Compared = oracle:compare(Module, Plain, Native, #{environment => Environment, cases => all}),
    Results = [without_trips(Module, Result) || Result <- Compared],
    Wrong = [Result || Result <- Results, not oracle:is_right(Result)],
    ByFunction = lists:uniq(fun(#{function := Function}) -> Function end, Wrong),
    [io:put_chars([["under stress: " || lists:suffix(harness:stress(), Environment)], oracle:describe(Result)])
     || Result <- lists:sublist(ByFunction, ?FAULTS_SHOWN)],
    Results.

%% The cases of these modules must not call into the VM unless they raise. The functions listed raise
%% and catch an error, or ask for what is no part of their subject and only the VM can do.
-spec allowed_trips() -> #{module() => [atom()]}.
allowed_trips() -> #{
    conf_bits_build => [failed_append, % catches its own error
                        escape_between, append_digest], % messages, md5
    conf_bits_match => [],
    conf_compare => [sorted || erlang:system_info(otp_release) < "28"], % only that lists:sort/1 knows where it puts 1 and 1.0
    conf_floats => [zero_kind], % binary_to_term
    conf_guards => [inside_try], % catches its own error
    conf_integers => [],
    conf_maps => [callback_order, hashes, atom_order], % the process dictionary, term_to_binary
    conf_match => [],
    conf_records => [failed_update] % catches its own error
}.

-spec without_trips(module(), oracle:result()) -> oracle:result().
without_trips(Module, #{fault := none, raises := false, trips := Trips, function := Function} = Result)
  when Trips > 0 ->
    case lists:member(Function, maps:get(Module, allowed_trips(), [Function])) of
        true -> Result;
        false -> Result#{fault := trips}
    end;
without_trips(_, Result) ->
    Result.
