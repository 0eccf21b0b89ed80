#!/usr/bin/env escript
%% Writes the Core Erlang of every module of stdlib, the compiler and Elixir into a directory.
%% One module in four goes through the printer that keeps all annotations, to cover both forms.
-mode(compile).

-spec main([string()]) -> ok.
main([Directory, ElixirEbin]) ->
    true = code:add_patha(ElixirEbin),
    Ebins = [filename:join(code:lib_dir(App), "ebin") || App <- [stdlib, compiler]] ++ [ElixirEbin],
    Beams = [filename:join(Ebin, Name) || Ebin <- Ebins, Name <- filelib:wildcard("*.beam", Ebin)],
    lists:foreach(fun(Beam) -> dump(Beam, Directory) end, Beams).

-spec dump(file:filename(), file:filename()) -> ok.
dump(Beam, Directory) ->
    {ok, {Module, [{debug_info, {debug_info_v1, Backend, Data}}]}} =
        beam_lib:chunks(Beam, [debug_info]),
    {ok, Forms} = Backend:debug_info(erlang_v1, Module, Data, []),
    Options = [no_auto_import || Backend =:= elixir_erl],
    {ok, Module, Core} = compile:noenv_forms(Forms, [to_core, binary | Options]),
    Text =
        case erlang:phash2(Module, 4) of
            0 -> core_pp:format_all(Core);
            _ -> core_pp:format(Core)
        end,
    File = filename:join(Directory, atom_to_list(Module) ++ ".core"),
    ok = file:write_file(File, unicode:characters_to_binary(Text)).
