%% Runs Dialyzer on niffy. The PLT holds just the modules that niffy calls, and is kept.
-module(dialyze).
-export([main/1]).

%% niffy calls little or nothing of these, but uses their types.
-define(TYPES, [erl_anno, erl_parse, file, unicode, 'Elixir.Mix.Task']).

-spec main([string()]) -> harness:count().
main([Directory]) ->
    ok = code:add_pathsz(harness:elixir_paths()),
    Ebin = filename:join(Directory, "ebin"),
    _ = file:del_dir_r(Ebin),
    [harness:erlc(Source, [{outdir, Ebin}, debug_info]) || Source <- filelib:wildcard("niffy/src/*.erl")],
    harness:run("elixirc", ["-pa", Ebin, "-o", Ebin | filelib:wildcard("niffy/lib/**/*.ex")]),
    Beams = [filename:join(Ebin, Beam) || Beam <- filelib:wildcard("*.beam", Ebin)],
    Checks = [error_handling | [no_unknown || erlang:system_info(otp_release) > "25"]],
    Warnings = dialyzer:run([{files, Beams}, {init_plt, plt(Beams, Directory)}, {warnings, Checks}]),
    [io:put_chars(dialyzer:format_warning(Warning)) || Warning <- Warnings],
    case Warnings of
        [] -> {1, 0};
        _ -> {0, 1}
    end.

-spec plt([file:filename()], file:filename()) -> file:filename().
plt(Beams, Directory) ->
    Called = [Module || Beam <- Beams, {ok, {_, [{imports, Imports}]}} <- [beam_lib:chunks(Beam, [imports])],
                        {Module, _, _} <- Imports],
    Files = [File || Module <- lists:usort(?TYPES ++ Called), {_, _, File} <- [code:get_object_code(Module)]],
    Plt = filename:join(Directory, integer_to_list(erlang:phash2(Files)) ++ ".plt"),
    filelib:is_file(Plt) orelse dialyzer:run([{analysis_type, plt_build}, {files, Files}, {output_plt, Plt}]),
    Plt.
