%% Compiles eirc's inputs through the core transform, and gets Core from debug_info.
-module(niffy_source).

-export([open/1, core/1, core_of_file/2, ensure_elixir/0]).

-export_type([request/0]).

%% `path' is the file to read, and `name' is what to call it. Without `beam', only the unit is made.
-type request() :: #{kind := erl | beam | core, path := string(), name := string(), text => binary(),
                     includes := [string()], choice := niffy_transform:choice(), beam := boolean()}.
-type opened() :: {ok, niffy_unit:unit(), Beam :: binary() | none, Warnings :: unicode:chardata()}
                | {error, unicode:chardata()}.

-spec open(request()) -> opened().
open(#{kind := erl, path := Path, name := Name, includes := Includes} = Request) ->
    Options = [debug_info, {source, Name}, {i, filename:dirname(Name)} | [{i, Dir} || Dir <- Includes]],
    Result = compile:file(Path, Options ++ options(Request)),
    finish(Result, fun without_our_options/1, warnings(Result), Name);
open(#{kind := core, text := Text, name := Name} = Request) ->
    case niffy_core_text:parse(Text) of
        {ok, Core} ->
            Result = compile:noenv_forms(Core, [from_core, {source, Name} | options(Request)]),
            finish(Result, fun(Chunks) -> Chunks end, [], Name);
        {error, Reason} ->
            {error, [Name, ": ", Reason]}
    end;
open(#{kind := beam, path := Path, name := Name, choice := Choice} = Request) ->
    {ok, Beam} = file:read_file(Path),
    case {beam_lib:all_chunks(Beam), niffy_unit:of_beam(Beam)} of
        {{error, beam_lib, _}, _} ->
            {error, [Name, ": this is not a whole BEAM file"]};
        {_, #{} = Unit} when map_size(Choice) =:= 0 ->
            {ok, Unit, Beam, []};
        {{ok, _, Chunks}, _} ->
            Kept = [Chunk || {Id, _} = Chunk <- Chunks, lists:member(Id, ["Dbgi", "Docs", "ExCk", "CInf"])],
            Restore = fun(New) -> [C || {Id, _} = C <- New, not lists:keymember(Id, 1, Kept)] ++ Kept end,
            case forms(Beam) of
                {ok, Forms, Options} ->
                    Marked = with_origin(Forms, Beam),
                    finish(compile:noenv_forms(Marked, Options ++ options(Request)), Restore, [], Name);
                {unreadable, Backend} ->
                    {error, io_lib:format("~ts: ~tp cannot read its debug_info; put the compiler that built it "
                                          "on PATH, in the same version", [Name, Backend])};
                none ->
                    {error, [Name, ": it has no debug_info; compile it with +debug_info, or give eirc the source"]}
            end
    end.

%% A drop-in means what the original does, so code that was linked from that is not stale.
-spec with_origin([erl_parse:abstract_form()], binary()) -> [erl_parse:abstract_form()].
with_origin(Forms, Beam) ->
    {ok, {_, Md5}} = beam_lib:md5(Beam),
    lists:flatmap(fun({attribute, Anno, module, _} = Form) -> [Form, {attribute, Anno, niffy_origin, [Md5]}];
                     (Form) -> [Form]
                  end, Forms).

-spec options(request()) -> [term()].
options(#{choice := Choice, beam := WantsBeam}) ->
    [binary, return, {core_transform, niffy_transform}, {niffy, Choice} | [to_core || not WantsBeam]].

%% The compiler's spec promises a binary, but with to_core it gives a tree.
-dialyzer({no_match, finish/4}).
-spec finish(tuple(), fun((Chunks) -> Chunks), unicode:chardata(), string()) -> opened()
    when Chunks :: [{string(), binary()}].
finish({ok, _, Compiled, _}, Edit, Warnings, Name) ->
    {Unit, Beam} =
        case is_binary(Compiled) of
            true ->
                {ok, _, Chunks} = beam_lib:all_chunks(Compiled),
                {ok, Edited} = beam_lib:build_module(Edit(Chunks)),
                {niffy_unit:of_beam(Compiled), Edited};
            false ->
                {niffy_unit:of_core(Compiled), none}
        end,
    case Unit of
        none -> {error, [Name, ": the compile option no_copt turns off the core transform that eirc needs"]};
        _ -> {ok, Unit, Beam, Warnings}
    end;
finish({error, Errors, Warnings}, _, _, _) ->
    {error, string:trim(messages(if Errors =:= [] -> Warnings; true -> Errors end, ""))}.

-spec warnings(tuple()) -> unicode:chardata().
warnings({ok, _, _, Warnings}) -> messages(Warnings, "Warning: ");
warnings(_) -> [].

-spec messages([{file:filename(), [erl_lint:error_info()]}], string()) -> unicode:chardata().
messages(Files, Prefix) ->
    [case Message of
         {_, compile, {core_transform, _, {error, {niffy, Text}, _}}} -> [Text, $\n];
         _ -> [Text || {_, Text} <- sys_messages:format_messages(File, Prefix, [Message], [])]
     end
     || {File, Messages} <- Files, Message <- Messages].

%% Tools such as cover compile the debug_info again, where the transform may not be on the path.
-spec without_our_options([{string(), binary()}]) -> [{string(), binary()}].
without_our_options(Chunks) ->
    case binary_to_term(proplists:get_value("Dbgi", Chunks)) of
        {debug_info_v1, erl_abstract_code, {Forms, Options}} ->
            Theirs = proplists:delete(niffy, Options) -- [{core_transform, niffy_transform}],
            Info = term_to_binary({debug_info_v1, erl_abstract_code, {Forms, Theirs}}, [compressed]),
            lists:keyreplace("Dbgi", 1, Chunks, {"Dbgi", Info});
        _ ->
            Chunks
    end.

%% A module's functions as they were written, with no routing.
-spec core(binary()) -> {ok, cerl:c_module()} | none.
core(Beam) ->
    case forms(Beam) of
        {ok, Forms, Options} -> as_core(compile:noenv_forms(Forms, [to_core, {niffy, inert} | Options]));
        _ -> none
    end.

-spec core_of_file(string(), [compile:option()]) -> {ok, cerl:c_module()} | none.
core_of_file(Path, Options) ->
    as_core(compile:noenv_file(Path, [to_core, binary, {niffy, inert} | Options])).

-spec as_core(term()) -> {ok, cerl:c_module()} | none.
as_core({ok, _, Core}) -> {ok, Core};
as_core(_) -> none.

%% The abstract code, and those of the recorded options that change what it means.
-spec forms(binary()) -> {ok, [erl_parse:abstract_form()], [compile:option()]} | {unreadable, module()} | none.
forms(Beam) ->
    case beam_lib:chunks(Beam, [debug_info]) of
        {ok, {Module, [{debug_info, {debug_info_v1, Backend, Data}}]}} ->
            _ = Backend =:= elixir_erl andalso start_elixir(),
            try Backend:debug_info(erlang_v1, Module, Data, []) of
                {ok, Forms} -> {ok, Forms, recorded_options(Backend, Data)};
                _ -> none
            catch
                error:_ -> {unreadable, Backend}
            end;
        _ ->
            none
    end.

-spec recorded_options(module(), term()) -> [compile:option()].
recorded_options(erl_abstract_code, {_, Options}) ->
    [Option || Option <- Options,
               Option =:= export_all orelse (is_tuple(Option) andalso element(1, Option) =:= core_transform)];
recorded_options(_, _) ->
    [no_auto_import].

%% Its backend works out some calls on literals, such as URI.parse/1, and those read its tables.
-spec start_elixir() -> term().
start_elixir() ->
    ensure_elixir(),
    application:ensure_all_started(elixir).

%% Puts the Elixir that is on PATH on the code path, unless one is there.
-spec ensure_elixir() -> ok.
ensure_elixir() ->
    case code:lib_dir(elixir) =:= {error, bad_name} andalso os:find_executable("elixir") of
        false -> ok;
        Command -> code:add_pathsz([filename:join(Dir, App) || Dir <- [elixir_lib(Command)],
                                                               App <- filelib:wildcard("*/ebin", Dir)])
    end.

-spec elixir_lib(string()) -> string().
elixir_lib(Command) ->
    Lib = filename:join([filename:dirname(Command), "..", "lib"]),
    case {file:read_link(Command), filelib:is_regular(filename:join(Lib, "elixir/ebin/elixir.app"))} of
        {{ok, Target}, _} -> elixir_lib(filename:absname(Target, filename:dirname(Command)));
        {_, true} -> Lib;
        %% A version manager's shim.
        {_, false} -> os:cmd("elixir -e 'IO.write(Path.dirname(:code.lib_dir(:elixir)))' 2>/dev/null")
    end.
