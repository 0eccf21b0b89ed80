%% The rebar3 plugin. Libraries are built when all of an application's modules have been compiled.
-module(niffy_rebar).

-export([init/1, do/1, format_error/1]).

%% rebar3's own state.
-type state() :: term().

-spec init(state()) -> {ok, state()}.
init(State) ->
    Provider = rebar(providers, create, [[{name, niffy}, {module, ?MODULE}, {bare, false}, {deps, []},
                                          {short_desc, "Build native code for tagged functions"}]]),
    Hooks = rebar(rebar_state, get, [State, provider_hooks, []]),
    Post = including([{erlc_compile, niffy}, {clean, niffy}], proplists:get_value(post, Hooks, [])),
    Options = including([{core_transform, niffy_transform}], rebar(rebar_state, get, [State, erl_opts, [debug_info]])),
    Hooked = rebar(rebar_state, set, [State, provider_hooks, lists:keystore(post, 1, Hooks, {post, Post})]),
    {ok, rebar(rebar_state, add_provider, [rebar(rebar_state, set, [Hooked, erl_opts, Options]), Provider])}.

-spec including([term()], [term()]) -> [term()].
including(Ours, Theirs) ->
    (Theirs -- Ours) ++ Ours.

%% After `clean' no module is left, so this only sweeps.
-spec do(state()) -> {ok, state()}.
do(State) ->
    Apps = [App || App <- [rebar(rebar_state, current_app, [State])], App =/= undefined],
    Dirs = [rebar(rebar_app_info, ebin_dir, [App]) || App <- Apps],
    Siblings = [rebar(rebar_app_info, ebin_dir, [App]) || App <- rebar(rebar_state, project_apps, [State])],
    ok = code:add_pathsz(Dirs ++ Siblings),
    lists:foreach(fun refresh/1, Dirs),
    {ok, State}.

-spec refresh(file:filename()) -> ok.
refresh(Dir) ->
    _ = [file:delete(Companion) || {Companion, Beam} <- niffy_build:companions(Dir), niffy_unit:of_beam(Beam) =:= none],
    niffy_build:clean(Dir),
    Announce = fun(Modules) -> rebar(rebar_api, info, ["Compiling native code for ~0tp", [Modules]]) end,
    Options = #{waiting => fun(Modules) -> rebar(rebar_api, info, ["Still compiling ~0tp", [Modules]]) end},
    Beams = [filename:join(Dir, Name) || Name <- filelib:wildcard("*.beam", Dir)],
    case [io_lib:format("~tp: ~ts", [M, Text]) || {M, {error, Text}} <- niffy_build:refresh(Beams, Announce, Options)] of
        [] -> ok;
        Failures -> rebar(rebar_api, abort, ["The native build failed~n~ts", [Failures]])
    end.

-spec format_error(term()) -> iolist().
format_error(Reason) ->
    io_lib:format("~tp", [Reason]).

%% These modules exist only within rebar3.
-spec rebar(module(), atom(), [term()]) -> term().
rebar(Module, Function, Args) ->
    apply(Module, Function, Args).
