%% Generates the companion of a module: the module that owns its library and serves its native code.
%%
%% A companion needs nothing of niffy when it runs. Its fixed code is that of the modules in PARTS,
%% merged into one, and niffy_companion_forms writes the functions that depend on the build.
-module(niffy_companion).
-export([compile/1, placeholder/1]).
-export([core_transform/2]).
-export_type([manifest/0, outline/0, lambda/0, vm_call/0, segment/0, place/0]).

-define(PARTS, [niffy_companion_calls, niffy_companion_load, niffy_companion_probes,
                niffy_companion_trace]).
%% Its functions stand for the generated ones.
-define(GENERATED, niffy_companion_build).

-type name() :: {atom(), arity()}.
-type place() :: {module(), atom(), arity(), string() | none, non_neg_integer()}.
-type lambda() :: #{arity := arity(), has_env := boolean(), site => non_neg_integer(),
                    entry => non_neg_integer()}.
-type segment() :: #{kind := integer | float | binary | utf8 | utf16 | utf32,
                     unit := non_neg_integer(), signed := boolean(), endian := big | little | native,
                     sized := boolean(), number := non_neg_integer()}.
-type vm_call() :: {remote, module(), atom(), arity()} | {apply, arity()} | build_stacktrace
                 | {build_bits, [segment()]}.
-type outline() :: #{module := module(), companion := module(), tagged := [name()],
                     forms => [erl_parse:abstract_form()], chunks => [{binary(), binary()}],
                     atom() => term()}.
-type manifest() :: #{module := module(), companion := module(), tagged := [name()],
                      stamp := non_neg_integer(), release := pos_integer(), build_id := binary(),
                      library := {beside | path, file:filename()},
                      library_crc => non_neg_integer(), cpu_features => [binary()],
                      schedule := #{name() => dirty_cpu}, entries := [name()],
                      refused := [{name(), term()}], constants := [term()], lambdas := [lambda()],
                      vm_calls := [vm_call()], sites := [[place()]],
                      linked := [{module(), binary(), fixed | changeable}],
                      forms => [erl_parse:abstract_form()], chunks => [{binary(), binary()}],
                      atom() => term()}.

-spec compile(manifest()) -> binary().
compile(#{constants := Constants, sites := Sites, vm_calls := Calls} = Manifest) ->
    Facts = maps:with([module, stamp, release, build_id, library, library_crc, entries, refused,
                       linked, cpu_features], Manifest),
    Literals = #{constants => list_to_tuple(Constants), sites => list_to_tuple(Sites),
                 vm_calls => list_to_tuple(Calls), facts => Facts},
    Forms = [niffy_companion_forms:literal(Name) || Name <- maps:keys(Literals)]
        ++ niffy_companion_forms:native(Manifest)
        ++ [merged(Form) || Part <- ?PARTS, {function, _, _, _, _} = Form <- source(Part)],
    Nifs = [{enter, Count + 2} || Count <- niffy_companion_forms:plain_arities()]
        ++ [{enter_packed, 3}, {enter_dirty, 4}, {resume, 2}, {resume_crowded, 1}, {resume_dirty, 2},
            {resume_raising, 4}, {bind, 2}, {counters, 0}],
    Attributes = [{on_load, {load, 0}}, {nifs, Nifs}],
    beam(Manifest, Attributes, Forms ++ niffy_companion_forms:nifs(Nifs),
         [{core_transform, ?MODULE}, {niffy_literals, Literals}]).

%% A companion with no library, which answers by the BEAM bodies.
-spec placeholder(outline()) -> binary().
placeholder(Outline) ->
    beam(Outline, [], niffy_companion_forms:placeholder(Outline), []).

-spec beam(outline(), [{atom(), term()}], [erl_parse:abstract_form()], [term()]) -> binary().
beam(#{companion := Companion} = Outline, Attributes, Functions, Options) ->
    Exports = [{Name, Arity} || {function, _, Name, Arity, _} <- Functions,
                                lists:member(Name, [call, info, '$handle_undefined_function'])],
    {MoreFunctions, MoreAttributes} =
        lists:partition(fun(Form) -> element(1, Form) =:= function end, maps:get(forms, Outline, [])),
    Forms = [{attribute, erl_anno:new(0), Name, Value}
             || {Name, Value} <- [{module, Companion}, {export, Exports} | Attributes]]
        ++ MoreAttributes ++ Functions ++ MoreFunctions,
    Chunks = {extra_chunks, maps:get(chunks, Outline, [])},
    case compile:noenv_forms(Forms, [binary, deterministic, no_line_info, return_errors, Chunks | Options]) of
        {ok, Companion, Beam} -> Beam;
        {error, Errors, _} -> error({companion_does_not_compile, Errors})
    end.

-spec source(module()) -> [erl_parse:abstract_form()].
source(Part) ->
    Beam = case code:get_object_code(Part) of
               {Part, Binary, _} -> Binary;
               error -> error({no_object_code, Part})
           end,
    {ok, {Part, [{abstract_code, {raw_abstract_v1, Forms}}]}} = beam_lib:chunks(Beam, [abstract_code]),
    erl_expand_records:module(Forms, []).

%% Makes the calls between parts local.
-spec merged(term()) -> term().
merged({remote, _, {atom, _, Module}, Name} = Remote) ->
    case lists:member(Module, [?GENERATED | ?PARTS]) of
        true -> Name;
        false -> Remote
    end;
merged(Node) when is_tuple(Node) -> list_to_tuple(merged(tuple_to_list(Node)));
merged(Nodes) when is_list(Nodes) -> [merged(Node) || Node <- Nodes];
merged(Leaf) -> Leaf.

%% Puts in the large terms. Written as source they would be slow to compile, and some would be built
%% at run time, while the library needs true literals.
-spec core_transform(cerl:c_module(), [term()]) -> cerl:c_module().
core_transform(Module, Options) ->
    {_, Literals} = lists:keyfind(niffy_literals, 1, Options),
    Definitions =
        [case cerl:var_name(Variable) of
             {Name, 0} when is_map_key(Name, Literals) ->
                 {Variable, cerl:update_c_fun(Fun, [], cerl:abstract(map_get(Name, Literals)))};
             _ ->
                 {Variable, Fun}
         end || {Variable, Fun} <- cerl:module_defs(Module)],
    cerl:update_c_module(Module, cerl:module_name(Module), cerl:module_exports(Module),
                         cerl:module_attrs(Module), Definitions).
