%% Native code for the Erlang functions that `-niffy([f/1]).' lists. Under erlc this module is the core
%% transform, `+{core_transform,niffy}'. Under rebar3 it is the plugin, `{plugins, [niffy]}'.
-module(niffy).

-export([core_transform/2, init/1]).

%% erlc has no later step, so the library is built at once, beside the module's BEAM file.
-spec core_transform(cerl:c_module(), [compile:option()]) -> cerl:c_module().
core_transform(Core, Options) ->
    Routed = niffy_transform:core_transform(Core, Options),
    WritesNoBeam = [Key || Key <- [binary, to_core, niffy], proplists:is_defined(Key, Options)],
    case WritesNoBeam =:= [] andalso niffy_unit:of_core(Core) =:= none andalso niffy_unit:of_core(Routed) of
        #{} = Unit ->
            Sources = [filename:dirname(File) || {File, _} <- niffy_core:attribute(file, Core)],
            Find = fun(Module) -> find(Module, hd(Sources ++ ["."]), Options) end,
            case niffy_build:build(Unit, proplists:get_value(outdir, Options, "."), #{find => Find}) of
                {ok, _} ->
                    Routed;
                {error, Message} ->
                    io:put_chars(standard_error, Message),
                    erlang:raise(error, native_build_failed, [])
            end;
        _ ->
            Routed
    end.

%% A callee with its source here may not be compiled yet. With the same options, it gives the same code.
-spec find(module(), file:filename(), [compile:option()]) -> {binary(), file:filename() | none} | none.
find(Module, Dir, Options) ->
    Name = atom_to_list(Module) ++ ".erl",
    Source = if Dir =:= "." -> Name; true -> filename:join(Dir, Name) end,
    Quiet = [Option || Option <- Options, not lists:member(Option, [report, report_errors, report_warnings])],
    case filelib:is_regular(Source) andalso compile:noenv_file(Source, [binary, debug_info, return | Quiet]) of
        {ok, Module, Beam, _} -> {Beam, none};
        _ -> niffy_library:on_path(Module)
    end.

-spec init(term()) -> {ok, term()}.
init(State) ->
    niffy_rebar:init(State).
