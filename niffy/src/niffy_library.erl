%% Which other modules a library may hold code of, and that code.
-module(niffy_library).

-export([describe/2, core/2, on_path/1, print/1]).

-export_type([finder/0, description/0]).

%% Gives the code that a module will have when it runs, and its file if it has one.
-type finder() :: fun((module()) -> {binary(), file:filename() | none} | none).

%% All that a build takes from a module follows from this. The fingerprint, unlike the md5 that the VM
%% keeps, covers lines and debug_info.
-type description() :: {fixed | changeable, Md5 :: binary(), Fingerprint :: binary()}
                     | {protocol, Types :: [module()]}
                     | missing | system.

%% The pure modules of OTP and Elixir, which nobody reloads. Generated parsers such as erl_parse are
%% left out, because they take minutes to compile.
-define(FIXED_ERLANG,
        [array, base64, binary, calendar, dict, erl_anno, erl_bits, erl_internal,
         gb_sets, gb_trees, json, lists, maps, math, orddict, ordsets, proplists, queue, rand, sets, sofs,
         string, unicode, unicode_util, uri_string, elixir_erl_pass, elixir_utils]).
-define(FIXED_ELIXIR,
        ["Access", "Atom", "Base", "Bitwise", "Calendar", "Collectable", "Date", "DateTime", "Duration",
         "Enum", "Enumerable", "Float", "Function", "Integer", "JSON", "Keyword", "List", "Map", "MapSet",
         "NaiveDateTime", "Range", "Stream", "String", "Time", "Tuple", "URI", "Version"]).

-spec on_path(module()) -> {binary(), file:filename()} | none.
on_path(Module) ->
    case code:get_object_code(Module) of
        {_, Beam, File} -> {Beam, File};
        error -> none
    end.

-spec describe(module(), finder()) -> description().
describe(Module, Find) ->
    _ = lists:prefix("Elixir.", atom_to_list(Module)) andalso niffy_source:ensure_elixir(),
    case Find(Module) of
        {Beam, File} ->
            case {beam_lib:chunks(Beam, [exports]), beam_lib:md5(Beam)} of
                {{ok, {Module, [{exports, Exports}]}}, {ok, {_, Md5}}} ->
                    case lists:member({'__protocol__', 1}, Exports) orelse kind(Module, File) of
                        true -> {protocol, implementations(Module)};
                        system -> system;
                        Kind -> {Kind, Md5, erlang:md5(Beam)}
                    end;
                _ ->
                    missing
            end;
        none ->
            missing
    end.

-spec kind(module(), file:filename() | none) -> fixed | changeable | system.
kind(Module, File) ->
    case {is_installed(File), is_pure(Module)} of
        {true, true} -> fixed;
        {true, false} -> system;
        {false, _} -> changeable
    end.

-spec is_installed(file:filename() | none) -> boolean().
is_installed(none) ->
    false;
is_installed(File) ->
    Roots = [code:lib_dir() | [filename:dirname(Dir) || Dir <- [code:lib_dir(elixir)], is_list(Dir)]],
    lists:member(filename:dirname(filename:dirname(filename:dirname(File))), Roots).

-spec is_pure(module()) -> boolean().
is_pure(Module) ->
    case string:split(atom_to_list(Module), ".", all) of
        ["Elixir", "Kernel"] -> true;
        ["Elixir", "Kernel", "Utils"] -> true;
        ["Elixir", Family | Rest] ->
            lists:member(Family, ?FIXED_ELIXIR) andalso not lists:suffix("Error", lists:last([Family | Rest]));
        _ -> lists:member(Module, ?FIXED_ERLANG)
    end.

-spec implementations(module()) -> [module()].
implementations(Protocol) ->
    Dirs = [Dir || Dir <- code:get_path(), not lists:prefix(code:lib_dir(), Dir)],
    lists:usort(apply('Elixir.Protocol', extract_impls, [Protocol, Dirs])).

-spec core(module(), finder()) -> binary() | none.
core(Module, Find) ->
    case Find(Module) of
        {Beam, _} ->
            case niffy_source:core(Beam) of
                {ok, Core} -> print(Core);
                none -> none
            end;
        none ->
            none
    end.

%% The exports that native code can hold a copy of. It calls the others through the VM.
-spec print(cerl:c_module()) -> binary().
print(Core) ->
    Module = cerl:concrete(cerl:module_name(Core)),
    Exports = niffy_core:exports(Core),
    Originals = niffy_core:definitions(Core),
    {Stubs, Real} = lists:partition(fun({Name, _}) -> niffy_transform:is_stub(Module, Name) end, Originals),
    Remote = maps:from_list([{Name, cerl:abstract(fun Module:F/A)} || {{F, A} = Name, _} <- Stubs]),
    Direct = [{Name, remote_calls(niffy_core:substitute(Remote, Fun))} || {Name, Fun} <- Real],
    BeamOnly = niffy_transform:nifs(Core) ++ [Name || {Name, Fun} <- Direct, niffy_core:uses_records(Fun)],
    Linkable = without_callers(BeamOnly, Direct),
    Roots = [Name || Name <- Exports, lists:keymember(Name, 1, Linkable)],
    niffy_core_text:print(Core, Roots, niffy_core:reachable(Roots, Linkable)).

-spec remote_calls(niffy_core:tree()) -> niffy_core:tree().
remote_calls(Fun) ->
    Call = fun(Node) ->
        case cerl:is_c_apply(Node) andalso cerl:is_literal(cerl:apply_op(Node)) andalso
             cerl:concrete(cerl:apply_op(Node)) of
            Callee when is_function(Callee) ->
                {Module, Name, _} = erlang:fun_info_mfa(Callee),
                cerl:copy_ann(Node, niffy_core:call(Module, Name, cerl:apply_args(Node)));
            _ ->
                Node
        end
    end,
    niffy_core:bottom_up(Call, Fun).

-spec without_callers([niffy_core:function_name()], niffy_core:definitions()) -> niffy_core:definitions().
without_callers([], Definitions) ->
    Definitions;
without_callers(Names, Definitions) ->
    Rest = [Definition || {Name, _} = Definition <- Definitions, not lists:member(Name, Names)],
    Callers = [Name || {Name, Fun} <- Rest, not ordsets:is_disjoint(lists:usort(Names), niffy_core:free(Fun))],
    without_callers(Callers, Rest).
