%% Runs eirc from a build tool's VM, and tells which libraries are out of date.
-module(niffy_build).

-export([run/2, build/3, refresh/3, companions/1, clean/1]).

-export_type([options/0]).

%% `dress' lets a build tool add to the manifest, and `finish' to the companion that comes of it.
%% `waiting' is told which modules are being built, each time that none has ended for `patience' ms.
-type options() :: #{find => niffy_library:finder(),
                     dress => fun((niffy_companion:manifest()) -> niffy_companion:manifest()),
                     finish => fun((module(), binary()) -> binary()),
                     waiting => fun(([module()]) -> term()),
                     patience => timeout()}.
-type result() :: {ok | error, Output :: binary()}.

%% eirc ends a library with its CRC-32, which makes this that of the whole file.
-define(LIBRARY_CRC, 16#2144DF1C).

-spec run([unicode:chardata()], niffy_server:host()) -> result().
run(Args, Host) ->
    case niffy_toolchain:eirc() of
        {ok, Eirc} ->
            Options = [{args, ["--hosted" | flags() ++ Args]}, binary, {packet, 4}, exit_status],
            Port = open_port({spawn_executable, Eirc}, Options),
            case niffy_server:serve(Port, Host) of
                {0, Output} -> {ok, Output};
                {Status, <<>>} -> {error, text("error: ~ts stopped with status ~b~n", [Eirc, Status])};
                {_, Output} -> {error, Output}
            end;
        {error, Reason} ->
            {error, text("error: ~ts~n", [Reason])}
    end.

-spec flags() -> [string()].
flags() ->
    string:lexemes(os:getenv("NIFFY_FLAGS", ""), " ").

-spec text(io:format(), [term()]) -> binary().
text(Format, Args) ->
    unicode:characters_to_binary(io_lib:format(Format, Args)).

%% Writes a unit's companion and library to a directory.
-spec build(niffy_unit:unit(), file:filename_all(), options()) -> result().
build(#{module := Module, companion := Companion, stamp := Stamp} = Unit, Dir, Options) ->
    Compile = fun(#{forms := Forms} = Manifest, Asked) ->
        Notes = [{attribute, erl_anno:new(0), niffy_for, [Module]},
                 {attribute, erl_anno:new(0), niffy_build, [{Stamp, tool(), Asked}]}],
        Dress = maps:get(dress, Options, fun(Plain) -> Plain end),
        Finish = maps:get(finish, Options, fun(_, Beam) -> Beam end),
        Finish(Companion, niffy_companion:compile(Dress(Manifest#{forms := Notes ++ Forms})))
    end,
    Host = maps:merge(maps:with([find], Options), #{unit => Unit, companion => Compile}),
    run(["-o", filename:absname(Dir), "unit.beam"], Host).

%% Changes with anything that is no module, and makes a library differ.
-spec tool() -> binary().
tool() ->
    Eirc = [{filelib:file_size(Path), modified(Path)} || {ok, Path} <- [niffy_toolchain:eirc()]],
    erlang:md5(term_to_binary({Eirc, flags(), os:getenv("NIFFY_BACKEND"), erlang:system_info(version)})).

-spec modified(file:filename_all()) -> term().
modified(Path) ->
    calendar:local_time_to_universal_time_dst(filelib:last_modified(Path)).

%% Builds, in parallel, those of the modules in `Beams' whose libraries are missing or out of date.
-spec refresh([file:filename()], fun(([module()]) -> term()), options()) -> [{module(), result()}].
refresh(Beams, Announce, Options) ->
    Units = [{Unit, filename:dirname(Beam)} || not niffy_transform:is_off(), Beam <- Beams,
                                               #{} = Unit <- [niffy_unit:of_beam(Beam)]],
    Records = [{Job, record(Job)} || Job <- Units],
    Linked = lists:usort([Module || {_, {_, _, Asked}} <- Records, {Module, _} <- Asked]),
    Now = maps:from_list([{M, niffy_library:describe(M, fun niffy_library:on_path/1)} || M <- Linked]),
    Stale = [Job || {Job, Record} <- Records, not is_fresh(Job, Record, Now)],
    _ = Stale =:= [] orelse Announce(modules(Stale)),
    Build = fun({#{module := Module, companion := Companion} = Unit, Dir}) ->
        Result = build(Unit, Dir, Options),
        unload(Companion),
        {Module, Result}
    end,
    Waiting = maps:get(waiting, Options, fun(_) -> ok end),
    Watch = {maps:get(patience, Options, 10000), fun(Jobs) -> Waiting(modules(Jobs)) end},
    case Stale =/= [] andalso niffy_toolchain:eirc() of
        {error, _} -> [Build(hd(Stale))];
        _ -> lists:sort(in_parallel(Build, Stale, erlang:system_info(schedulers_online), #{}, Watch))
    end.

-type job() :: {niffy_unit:unit(), file:filename_all()}.
-type note() :: {integer(), binary(), niffy_server:asked()} | none.

-spec modules([job()]) -> [module()].
modules(Jobs) ->
    lists:sort([Module || {#{module := Module}, _} <- Jobs]).

-spec record(job()) -> note().
record({#{companion := Companion}, Dir}) ->
    hd(attribute(niffy_build, filename:join(Dir, atom_to_list(Companion) ++ ".beam")) ++ [none]).

-spec attribute(atom(), file:filename()) -> [term()].
attribute(Name, Beam) ->
    case beam_lib:chunks(Beam, [attributes]) of
        {ok, {_, [{attributes, Attributes}]}} -> proplists:get_value(Name, Attributes, []);
        {error, beam_lib, _} -> []
    end.

-spec is_fresh(job(), note(), #{module() => niffy_library:description()}) -> boolean().
is_fresh({#{stamp := Stamp, companion := Companion}, Dir}, {Stamp, Tool, Asked}, Now) ->
    IsWhole = fun(Library) ->
        {ok, Bytes} = file:read_file(filename:join(Dir, Library)),
        erlang:crc32(Bytes) =:= ?LIBRARY_CRC andalso Bytes =/= <<>>
    end,
    Tool =:= tool() andalso lists:all(fun({Module, Then}) -> map_get(Module, Now) =:= Then end, Asked) andalso
        lists:any(IsWhole, filelib:wildcard(atom_to_list(Companion) ++ "-*.so", Dir));
is_fresh(_, _, _) ->
    false.

%% The next call loads the new companion. If a process still runs the one before last, it is left to
%% finish, and the module itself tries again when it finds the wrong companion.
-spec unload(module()) -> ok.
unload(Companion) ->
    _ = code:soft_purge(Companion) andalso code:delete(Companion) andalso code:soft_purge(Companion),
    ok.

-spec in_parallel(fun((Job) -> Result), [Job], pos_integer(), #{reference() => Job},
                  {timeout(), fun(([Job]) -> term())}) -> [Result].
in_parallel(Fun, [Job | Jobs], Limit, Running, Watch) when map_size(Running) < Limit ->
    Parent = self(),
    {_, Monitor} = spawn_monitor(fun() -> Parent ! {?MODULE, self(), Fun(Job)} end),
    in_parallel(Fun, Jobs, Limit, Running#{Monitor => Job}, Watch);
in_parallel(_, [], _, Running, _) when map_size(Running) =:= 0 ->
    [];
in_parallel(Fun, Jobs, Limit, Running, {Patience, Waiting} = Watch) ->
    receive
        {'DOWN', Monitor, process, Pid, Reason} when is_map_key(Monitor, Running) ->
            Result = receive {?MODULE, Pid, Sent} -> Sent after 0 -> exit(Reason) end,
            [Result | in_parallel(Fun, Jobs, Limit, maps:remove(Monitor, Running), Watch)]
    after Patience ->
        _ = Waiting(maps:values(Running)),
        in_parallel(Fun, Jobs, Limit, Running, Watch)
    end.

%% The companions' files in a directory, each with that of the module that it serves.
-spec companions(file:filename()) -> [{file:filename(), file:filename()}].
companions(Dir) ->
    [{File, filename:join(Dir, atom_to_list(Module) ++ ".beam")}
     || Name <- filelib:wildcard("*@niffy.beam", Dir), File <- [filename:join(Dir, Name)],
        Module <- attribute(niffy_for, File)].

%% Deletes the libraries that have no companion.
-spec clean(file:filename()) -> ok.
clean(Dir) ->
    _ = [file:delete(filename:join(Dir, Library))
         || Library <- filelib:wildcard("*@niffy-*.so", Dir), [Owner, _] <- [string:split(Library, "-")],
            not filelib:is_regular(filename:join(Dir, Owner ++ ".beam"))],
    ok.
