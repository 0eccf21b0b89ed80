%% Finds eirc, and builds it with cargo if this version has not been built on this machine.
-module(niffy_toolchain).

-export([eirc/0]).

-type found() :: {ok, file:filename()} | {error, unicode:chardata()}.

%% The supported versions of LLVM, best first, each with the variable that tells its bindings where it is.
-define(LLVMS, [{"22", "LLVM_SYS_221_PREFIX"}, {"19", "LLVM_SYS_191_PREFIX"}]).

-spec eirc() -> found().
eirc() ->
    case os:getenv("NIFFY_EIRC", "") of
        "" -> remembered();
        Command -> named(Command)
    end.

-spec named(string()) -> found().
named(Command) ->
    case os:find_executable(case lists:member($/, Command) of true -> filename:absname(Command); false -> Command end) of
        false -> {error, ["NIFFY_EIRC names ", Command, ", which is not a program"]};
        Path -> {ok, Path}
    end.

-spec remembered() -> found().
remembered() ->
    Key = {?MODULE, os:getenv("NIFFY_BACKEND")},
    Find = fun() ->
        case persistent_term:get(Key, none) of
            none ->
                Found = find(),
                _ = element(1, Found) =:= ok andalso persistent_term:put(Key, Found),
                Found;
            Found ->
                Found
        end
    end,
    case persistent_term:get(Key, none) of
        none -> global:trans({?MODULE, self()}, Find, [node()]);
        Known -> Known
    end.

-spec find() -> found().
find() ->
    case {workspaces(), os:find_executable("eirc")} of
        {[Workspace | _], _} ->
            Stem = filename:join([cache(), "eirc", version(Workspace)]),
            Backends = ["llvm" | ["cranelift" || os:getenv("NIFFY_BACKEND") =/= "llvm"]],
            case lists:filter(fun filelib:is_regular/1, [binary(Stem ++ "-" ++ B) || B <- Backends]) of
                [Built | _] -> {ok, Built};
                [] -> build(Workspace, Stem, os:find_executable("cargo"))
            end;
        {[], false} ->
            {error, "this copy of niffy has no sources of eirc; put eirc on PATH, or name it in NIFFY_EIRC"};
        {[], Path} ->
            {ok, Path}
    end.

%% A checkout has the Rust sources around niffy, and a package has them within.
-spec workspaces() -> [file:filename()].
workspaces() ->
    Source = proplists:get_value(source, module_info(compile), ?FILE),
    Package = filename:dirname(filename:dirname(filename:absname(Source))),
    case lists:filter(fun has_sources/1, [filename:join(Package, "native"), filename:dirname(Package)]) of
        [] -> exported(filename:dirname(Package), os:find_executable("git"));
        Found -> Found
    end.

-spec has_sources(file:filename()) -> boolean().
has_sources(Dir) ->
    filelib:is_regular(filename:join(Dir, "eirc/Cargo.toml")).

%% rebar3's `git_subdir' and Mix's `sparse' check out niffy alone. The rest is in the repository.
-spec exported(file:filename(), file:filename() | false) -> [file:filename()].
exported(_, false) ->
    [];
exported(Checkout, Git) ->
    Run = fun(Args) -> execute(Git, ["--git-dir", filename:join(Checkout, ".git") | Args], [], fun(_) -> ok end) end,
    case {Run(["cat-file", "-e", "HEAD:eirc/Cargo.toml"]), Run(["rev-parse", "HEAD"])} of
        {{0, _}, {0, Commit}} ->
            Dir = filename:join([cache(), "sources", string:trim(binary_to_list(Commit))]),
            _ = has_sources(Dir) orelse export(Run, Dir),
            [Dir || has_sources(Dir)];
        _ ->
            []
    end.

%% The directory appears whole or not at all.
-spec export(fun(([string()]) -> {integer(), binary()}), file:filename()) -> term().
export(Git, Dir) ->
    Draft = Dir ++ "." ++ os:getpid(),
    Tar = Draft ++ ".tar",
    _ = filelib:ensure_path(Draft) =:= ok andalso
        element(1, Git(["archive", "-o", Tar, "HEAD", ".", ":!fuzz/seeds"])) =:= 0 andalso
        erl_tar:extract(Tar, [{cwd, Draft}]) =:= ok andalso file:rename(Draft, Dir),
    _ = file:delete(Tar),
    file:del_dir_r(Draft).

-spec cache() -> file:filename().
cache() ->
    case os:getenv("NIFFY_CACHE", "") of
        "" -> filename:basedir(user_cache, "niffy", #{os => linux});
        Dir -> filename:absname(Dir)
    end.

%% A hash of the sources, so that all projects that use the same ones share one build.
-spec version(file:filename()) -> string().
version(Workspace) ->
    Patterns = ["Cargo.{toml,lock}", "{eir*,runtime}/{Cargo.toml,build.rs}",
                "{eir*,runtime,niffy}/{src,prelude}/**"],
    Files = [{Name, Bytes} || Pattern <- Patterns, Name <- filelib:wildcard(Pattern, Workspace),
                              {ok, Bytes} <- [file:read_file(filename:join(Workspace, Name))]],
    <<Hash:8/binary, _/binary>> = erlang:md5([[unicode:characters_to_binary(Name), Bytes] || {Name, Bytes} <- Files]),
    binary_to_list(binary:encode_hex(Hash)).

-spec binary(file:filename()) -> file:filename().
binary(Root) ->
    filename:join(Root, "bin/eirc").

-spec build(file:filename(), file:filename(), file:filename() | false) -> found().
build(_, _, false) ->
    {error, "niffy builds its compiler with cargo, which is not on PATH; install Rust, or name an eirc in NIFFY_EIRC"};
build(Workspace, Stem, Cargo) ->
    Install = fun(Backend, Features, Env) -> install(Cargo, Workspace, Stem ++ "-" ++ Backend, Features, Env) end,
    Wanted = os:getenv("NIFFY_BACKEND"),
    case [Found || Wanted =/= "cranelift", Llvm <- ?LLVMS, Found <- llvm(Llvm)] of
        [{Version, Env} | _] ->
            announce(["LLVM ", Version, ", which makes the fastest code. NIFFY_BACKEND=cranelift compiles sooner"]),
            Install("llvm", ["--features", "llvm" ++ Version], [Env]);
        [] when Wanted =:= "llvm" ->
            {error, "NIFFY_BACKEND is llvm, but neither LLVM 22 nor LLVM 19 was found"};
        [] ->
            announce(["Cranelift", [", as neither LLVM 22 nor 19 was found" || Wanted =/= "cranelift"],
                      ".\nIt compiles sooner than LLVM, and its code runs slower. To change, install LLVM with its\n"
                      "headers (llvm-22-dev or llvm-19-dev) and compile once with NIFFY_BACKEND=llvm"]),
            Install("cranelift", [], [])
    end.

-spec announce(iodata()) -> ok.
announce(Backend) ->
    io:format(standard_error, "Building eirc, niffy's compiler, with cargo. This takes a few minutes, once for each "
                              "version.~nIts code generator is ~s.~n", [Backend]).

-spec llvm({string(), string()}) -> [{string(), {string(), string()}}].
llvm({Version, Variable}) ->
    Commands = [filename:join(Prefix, "bin/llvm-config") || Prefix <- [os:getenv(Variable)], Prefix =/= false] ++
               ["llvm-config-" ++ Version, "llvm-config"],
    [{Version, {Variable, Prefix}}
     || Command <- Commands, [_ | _] = Path <- [os:find_executable(Command)],
        {0, Output} <- [execute(Path, ["--version", "--prefix"], [], fun(_) -> ok end)],
        [Number, Prefix] <- [string:lexemes(unicode:characters_to_list(Output), "\n")],
        lists:prefix(Version ++ ".", Number),
        %% The tools are often installed without the headers.
        filelib:is_dir(filename:join(Prefix, "include/llvm-c"))].

-spec install(file:filename(), file:filename(), file:filename(), [string()], [{string(), string()}]) -> found().
install(Cargo, Workspace, Root, Features, Env) ->
    Args = ["install", "--path", filename:join(Workspace, "eirc"), "--locked", "--force", "--root", Root,
            "--target-dir", filename:join(cache(), "target"), "--no-default-features" | Features],
    %% With the directory on PATH, cargo does not advise putting it there.
    Path = {"PATH", os:getenv("PATH", "") ++ ":" ++ filename:dirname(binary(Root))},
    case execute(Cargo, Args, [Path | Env], fun(Bytes) -> file:write(standard_error, Bytes) end) of
        {0, _} -> {ok, binary(Root)};
        {_, _} when Features =:= [] -> {error, "cargo could not build eirc; its messages are above"};
        {_, _} -> {error, "cargo could not build eirc; its messages are above. NIFFY_BACKEND=cranelift needs no LLVM"}
    end.

-spec execute(file:filename(), [string()], [{string(), string()}], fun((binary()) -> term())) -> {integer(), binary()}.
execute(Program, Args, Env, Show) ->
    Options = [{args, Args}, {env, Env}, binary, exit_status, stderr_to_stdout],
    collect(open_port({spawn_executable, Program}, Options), Show, <<>>).

-spec collect(port(), fun((binary()) -> term()), binary()) -> {integer(), binary()}.
collect(Port, Show, Output) ->
    receive
        {Port, {data, Bytes}} ->
            _ = Show(Bytes),
            collect(Port, Show, <<Output/binary, Bytes/binary>>);
        {Port, {exit_status, Status}} ->
            {Status, Output}
    end.
