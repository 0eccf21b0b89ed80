%% The part of a companion that loads the library, checks that it is still the right one, and falls
%% back on BEAM code when it is not.
-module(niffy_companion_load).
-export([load/0, bind_to/1, current_local/0, check_linked/1, fall_back/4, info/2]).
-compile(debug_info).

-include_lib("kernel/include/file.hrl").

-type cause() :: off | stale | wrong_funs | {changed, module()} | {release, integer(), integer()}
               | {vm, atom()} | {missing | corrupt | writable, file:filename_all()}
               | {cpu, [binary()]} | {refused, unicode:chardata()}.
-type local() :: niffy_companion_build:local().

%% A failing on_load function would take a booting node down.
-spec load() -> ok.
load() ->
    Key = {niffy_companion_build:companion(), not_loaded},
    _ = try load_library(niffy_companion_build:facts()) of
            ok -> persistent_term:erase(Key)
        catch
            throw:Cause -> persistent_term:put(Key, Cause);
            _:Reason -> persistent_term:put(Key, {refused, io_lib:format("~0tp", [Reason])})
        end,
    ok.

-spec load_library(map()) -> ok.
load_library(#{release := Built, build_id := BuildId, linked := Linked} = Facts) ->
    Release = list_to_integer(erlang:system_info(otp_release)),
    require(os:getenv("NIFFY") =/= "off", off),
    require(Release =:= Built, {release, Built, Release}),
    require(erlang:system_info(build_type) =:= opt, {vm, erlang:system_info(build_type)}),
    Lacking = lacking(maps:get(cpu_features, Facts, [])),
    require(Lacking =:= [], {cpu, Lacking}),
    Fixed = check_linked([{Module, Md5} || {Module, Md5, fixed} <- Linked]),
    require(Fixed =:= ok, Fixed),
    Info = #{release => Release, build_id => BuildId, probes => niffy_companion_probes:probes(),
             constants => niffy_companion_build:constants(), nifs => niffy_companion_build:nifs(),
             sites => tuple_size(niffy_companion_build:sites()),
             nursery_bytes => list_to_integer(os:getenv("NIFFY_NURSERY_BYTES", "0")),
             always_yields => os:getenv("NIFFY_ALWAYS_YIELD") =:= "1",
             always_redoes => os:getenv("NIFFY_ALWAYS_REDO") =:= "1",
             panics => os:getenv("NIFFY_PANIC") =:= "1",
             checks_heap => os:getenv("NIFFY_CHECK_HEAP") =:= "1"},
    case erlang:load_nif(library(Facts), Info) of
        ok -> ok;
        {error, {_, Text}} ->
            receive {niffy_refused, Assumption} -> throw({refused, ["a check failed: ", Assumption]})
            after 0 -> throw({refused, Text})
            end
    end.

-spec lacking([binary()]) -> [binary()].
lacking([]) ->
    [];
lacking(Features) ->
    {ok, Info} = file:read_file("/proc/cpuinfo"),
    Features -- binary:split(Info, [<<" ">>, <<"\n">>], [global]).

-spec require(boolean(), term()) -> ok.
require(true, _) -> ok;
require(false, Cause) -> throw(Cause).

%% The library's path without its extension, once it is known to be safe to map.
-spec library(map()) -> file:filename_all().
library(#{library := {Where, Name}} = Facts) ->
    Path = case Where of
               path -> Name;
               beside -> beside(Name, map_get(module, Facts))
           end,
    File = Path ++ ".so",
    require(mode(File) band 8#2 =:= 0, {writable, File}),
    check_directories(filename:dirname(File), 0),
    case Facts of
        #{library_crc := Crc} ->
            {ok, Bytes} = file:read_file(File),
            require(erlang:crc32(Bytes) =:= Crc, {corrupt, File});
        #{} ->
            ok
    end,
    Path.

%% Until on_load returns, the code server names the file of the version that is being replaced, or none
%% if the companion is not on the code path.
-spec beside(file:filename(), module()) -> file:filename_all().
beside(Name, Module) ->
    Companion = niffy_companion_build:companion(),
    Beams = [code:which(Companion), code:which(Module), code:where_is_file(atom_to_list(Companion) ++ ".beam")],
    Paths = [filename:join(filename:dirname(filename:absname(Beam)), Name) || [_ | _] = Beam <- Beams],
    require(Paths =/= [], {missing, Name}),
    hd([Path || Path <- Paths, filelib:is_regular(Path ++ ".so")] ++ Paths).

%% Above the library's own directory, the sticky bit is enough to keep others from replacing it.
-spec check_directories(file:filename_all(), non_neg_integer()) -> ok.
check_directories(Directory, Excuse) ->
    Mode = mode(Directory),
    require(Mode band 8#2 =:= 0 orelse Mode band Excuse =/= 0, {writable, Directory}),
    case filename:dirname(Directory) of
        Directory -> ok;
        Parent -> check_directories(Parent, 8#1000)
    end.

-spec mode(file:filename_all()) -> non_neg_integer().
mode(Path) ->
    case file:read_file_info(Path, [raw, {time, posix}]) of
        {ok, #file_info{mode = Mode}} when is_integer(Mode) -> Mode;
        _ -> throw({missing, Path})
    end.

%% Whether the modules are those whose code is in the library, or drop-ins that were made from them.
-spec check_linked([{module(), binary()}]) -> ok | cause().
check_linked([]) ->
    ok;
check_linked([{Module, Md5} | Rest] = Linked) ->
    try erlang:get_module_info(Module, md5) of
        Md5 -> check_linked(Rest);
        _ ->
            case lists:keyfind(niffy_origin, 1, erlang:get_module_info(Module, attributes)) of
                {_, [Md5]} -> check_linked(Rest);
                _ -> {changed, Module}
            end
    catch
        error:badarg ->
            case code:ensure_loaded(Module) of
                {module, _} -> check_linked(Linked);
                {error, _} -> {changed, Module}
            end
    end.

%% Gives the library the funs that it copies.
-spec bind_to(local() | []) -> ok | cause().
bind_to(Local) ->
    case persistent_term:get({niffy_companion_build:companion(), not_loaded}, ok) of
        ok ->
            try
                true = Local =:= [] orelse is_function(Local, 2) andalso is_own(Local),
                Templates = niffy_companion_build:templates(Local),
                [] = [Fun || Fun <- tuple_to_list(Templates), not is_own(Fun)],
                true = niffy_companion_build:bind(Local, Templates),
                ok
            catch
                error:_ -> wrong_funs
            end;
        Cause ->
            Cause
    end.

%% For a call that does not come from the user's module.
-spec current_local() -> local() | [].
current_local() ->
    #{module := Module, stamp := Stamp} = niffy_companion_build:facts(),
    try
        Stamp = Module:'__niffy__'(stamp),
        Module:'__niffy__'(local)
    catch
        error:_ -> []
    end.

-spec is_own(function()) -> boolean().
is_own(Fun) ->
    {module, Module} = erlang:fun_info(Fun, module),
    erlang:fun_info(Fun, type) =:= {type, local}
        andalso (Module =:= niffy_companion_build:companion()
                 orelse Module =:= map_get(module, niffy_companion_build:facts())).

-spec fall_back(cause(), non_neg_integer(), local(), list()) -> term().
fall_back(Cause, Index, Local, Args) ->
    #{module := Module, build_id := BuildId} = niffy_companion_build:facts(),
    Key = {niffy_companion_build:companion(), warned},
    case Cause =:= off orelse persistent_term:get(Key, no) =:= BuildId orelse is_building() of
        true ->
            ok;
        false ->
            persistent_term:put(Key, BuildId),
            logger:warning("niffy: ~tp runs as BEAM code, because ~ts", [Module, explain(Cause)])
    end,
    Local(Index, Args).

%% While Elixir compiles, or cover runs, libraries are expected to be out of date.
-spec is_building() -> boolean().
is_building() ->
    whereis(cover_server) =/= undefined
        orelse case ets:info(elixir_modules, size) of undefined -> false; Open -> Open > 0 end.

-spec explain(cause()) -> unicode:chardata().
explain(Cause) ->
    {Format, Args} =
        case Cause of
            off -> {"NIFFY=off is set", []};
            stale -> {"its library was built from another version of it", []};
            wrong_funs -> {"its funs are not those that its library was built for", []};
            {changed, Module} -> {"~tp is missing or has changed since it was linked in", [Module]};
            {release, Built, Running} -> {"its library is for OTP ~b, and this is OTP ~b", [Built, Running]};
            {cpu, Names} -> {"its library is for a CPU with ~ts", [lists:join(", ", Names)]};
            {vm, Type} -> {"this is a ~p build of the VM", [Type]};
            {missing, Path} -> {"~ts is missing", [Path]};
            {corrupt, Path} -> {"~ts is not the file that was built", [Path]};
            {writable, Path} -> {"other users can write to ~ts", [Path]};
            {refused, Text} -> {"its library did not load: ~ts", [Text]}
        end,
    io_lib:format(Format, Args).

-spec info(non_neg_integer(), local()) -> map().
info(Stamp, Local) ->
    #{entries := Entries, refused := Refused} = niffy_companion_build:facts(),
    Functions =
        case status(Stamp, Local) of
            ok ->
                #{native => Entries, beam => [{F, A, Reason} || {{F, A}, Reason} <- Refused]};
            Cause ->
                Reason = unicode:characters_to_binary(explain(Cause)),
                #{native => [], beam => [{F, A, Reason} || {F, A} <- Local(tagged, [])]}
        end,
    [Collections, Yields, DirtySlices | Trips] =
        case niffy_companion_build:counters() of
            [_ | _] = Counters -> Counters;
            _ -> [0, 0, 0]
        end,
    Sites = [{Count, niffy_companion_trace:place(Site - 1)}
             || {Site, Count} <- lists:enumerate(Trips), Count > 0],
    Functions#{trips => lists:sum(Trips), trip_sites => lists:reverse(lists:sort(Sites)),
               collections => Collections, yields => Yields, dirty_slices => DirtySlices}.

-spec status(non_neg_integer(), local()) -> ok | cause().
status(Stamp, Local) ->
    #{stamp := Built, linked := Linked} = niffy_companion_build:facts(),
    case Stamp =:= Built andalso bind_to(Local) of
        false -> stale;
        ok -> check_linked([{Module, Md5} || {Module, Md5, changeable} <- Linked]);
        Cause -> Cause
    end.
