%% The core transform. It changes only the module that it is given, and building the library comes
%% later. The compile option `{niffy, inert}' turns it off, and `{niffy, Choice}' is for eirc.
-module(niffy_transform).

-export([core_transform/2, is_off/0, is_stub/2, nifs/1]).

-export_type([choice/0]).

-type name() :: niffy_core:function_name().
%% With a choice, a module that tags nothing has every export tagged.
-type choice() :: #{only => [name()], schedule => normal | dirty_cpu}.

%% Routing a call takes three arguments more.
-define(MAX_ARITY, 250).

-spec core_transform(cerl:c_module(), [compile:option() | {niffy, inert | choice()}]) -> cerl:c_module().
core_transform(Core, Options) ->
    Choice = proplists:get_value(niffy, Options, none),
    IsOff = Choice =:= inert orelse (Choice =:= none andalso is_off()),
    %% Elixir runs a transform on its own output.
    case IsOff orelse niffy_unit:of_core(Core) =/= none orelse tags(Core, Choice) of
        [_ | _] = Tags -> transform(Core, Tags);
        [] when Choice =/= none -> transform(Core, []);
        _ -> Core
    end.

-spec is_off() -> boolean().
is_off() ->
    os:getenv("NIFFY") =:= "off".

-spec tags(cerl:c_module(), choice() | none) -> [{name(), normal | dirty_cpu}].
tags(Core, Choice) ->
    Module = module(Core),
    Defined = maps:from_list(niffy_core:definitions(Core)),
    %% Elixir drops private functions that nothing calls, tagged or not.
    Written = [Tag || {Name, _} = Tag <- niffy_core:attribute(niffy_tags, Core), is_map_key(Name, Defined)] ++
              [tag(Term, Attribute, Core) || {Key, Value} = Attribute <- cerl:module_attrs(Core),
                                             cerl:concrete(Key) =:= niffy,
                                             Term <- lists:flatten([cerl:concrete(Value)])],
    Names =
        case {Choice, Written} of
            {#{only := Only}, _} -> [defined(Name, none, Core) || Name <- Only];
            {#{}, []} -> [Name || Name <- niffy_core:exports(Core), not is_stub(Module, Name)];
            _ -> [Name || {Name, _} <- Written]
        end,
    Default = if is_map(Choice) -> maps:get(schedule, Choice, normal); true -> normal end,
    Nifs = niffy_core:attribute(nifs, Core),
    [{Name, hd([dirty_cpu || lists:member({Name, dirty_cpu}, Written)] ++ [Default])}
     || {Function, Arity} = Name <- lists:usort(Names), Arity =< ?MAX_ARITY,
        not lists:member(Name, Nifs), not erlang:is_builtin(Module, Function, Arity)].

%% Whether a function only serves the compiler or the loader, or stands in for a BIF.
-spec is_stub(module(), name()) -> boolean().
is_stub(Module, {Name, Arity}) ->
    lists:member(Name, [module_info, behaviour_info, '__info__', '__niffy__']) orelse
        lists:prefix("MACRO-", atom_to_list(Name)) orelse erlang:is_builtin(Module, Name, Arity).

-spec tag(term(), {cerl:cerl(), cerl:cerl()}, cerl:c_module()) -> {name(), normal | dirty_cpu}.
tag({Name, Arity}, Attribute, Core) when is_atom(Name), is_integer(Arity) ->
    {defined({Name, Arity}, Attribute, Core), normal};
tag({{Name, Arity}, [{schedule, Schedule}]}, Attribute, Core)
  when is_atom(Name), is_integer(Arity), Schedule =:= normal orelse Schedule =:= dirty_cpu ->
    {defined({Name, Arity}, Attribute, Core), Schedule};
tag(Other, Attribute, Core) ->
    refuse(Attribute, Core, "-niffy lists Name/Arity or {Name/Arity, [{schedule, dirty_cpu}]}, not ~0tp", [Other]).

-spec defined(name(), {cerl:cerl(), cerl:cerl()} | none, cerl:c_module()) -> name().
defined({Function, Arity} = Name, Attribute, Core) ->
    case lists:keymember(Name, 1, niffy_core:definitions(Core)) of
        true -> Name;
        false -> refuse(Attribute, Core, "~tp has no function ~tp/~b to make native", [module(Core), Function, Arity])
    end.

-spec refuse({cerl:cerl(), cerl:cerl()} | none, cerl:c_module(), io:format(), [term()]) -> no_return().
refuse(Attribute, Core, Format, Args) ->
    File = hd([Path || {Path, _} <- niffy_core:attribute(file, Core)] ++ [atom_to_list(module(Core))]),
    Lines = [Line || {Key, _} <- [Attribute], Place <- cerl:get_ann(Key),
                     Line <- [if is_tuple(Place) -> element(1, Place); true -> Place end], is_integer(Line)],
    Text = io_lib:format("~ts~s: " ++ Format, [File, [[$: | integer_to_list(L)] || L <- Lines] | Args]),
    erlang:raise(error, {niffy, unicode:characters_to_binary(Text)}, []).

-spec module(cerl:c_module()) -> module().
module(Core) ->
    cerl:concrete(cerl:module_name(Core)).

-spec transform(cerl:c_module(), [{name(), normal | dirty_cpu}]) -> cerl:c_module().
transform(Core, Tags) ->
    Tagged = [Name || {Name, _} <- Tags],
    %% Under Elixir the module has a stand-in for the function that routing adds.
    Originals = lists:keydelete({'__niffy__', 0}, 1, niffy_core:definitions(Core)),
    Exports = lists:usort([{'__niffy__', 0}, {'__niffy__', 1} | niffy_core:exports(Core)]),
    Nifs = nifs(Core),
    Proxies = maps:from_list([{Name, Proxy} || {Name, Fun} <- Originals, not lists:member(Name, Tagged),
                                               Proxy <- proxy(Name, Fun, module(Core), Nifs)]),
    Reached = niffy_core:reachable(Tagged, [{Name, maps:get(Name, Proxies, Fun)} || {Name, Fun} <- Originals]),
    Waiters = [Name || {Name, Fun} <- Reached, niffy_outline:receives(Fun)],
    Outlined = [{Name, niffy_outline:function(without_nif_start(Fun), Waiters)} || {Name, Fun} <- Reached],
    Prepared = niffy_sites:number(Outlined, Originals),
    Text = niffy_core_text:print(Core, Tagged, niffy_core:reachable(Tagged, niffy_sites:native_view(Prepared))),
    <<Stamp:56, _/bits>> = erlang:md5([Text, term_to_binary(Core, [deterministic])]),
    Unit = #{module => module(Core), companion => niffy_unit:companion(module(Core)), stamp => Stamp,
             tagged => Tagged, schedule => maps:from_list([Tag || {_, dirty_cpu} = Tag <- Tags]), core => Text},
    {Hoisted, Makers, Templates} = niffy_sites:beam_view(Prepared),
    Changed = maps:without(maps:keys(Proxies), maps:from_list(Hoisted)),
    Definitions = [{Name, maps:get(Name, Changed, Fun)} || {Name, Fun} <- Originals] ++
                  maps:to_list(maps:without([Name || {Name, _} <- Originals], Changed)) ++ Makers,
    Routed = niffy_route:add(Unit, Definitions, Templates, [Name || {Name, _} <- Definitions]),
    cerl:update_c_module(Core, cerl:module_name(Core), niffy_core:vars(Exports),
                         cerl:module_attrs(Core) ++ [niffy_unit:attribute(Unit)],
                         [{cerl:c_var(Name), Fun} || {Name, Fun} <- Routed]).

%% The VM replaces the bodies of BIFs and NIFs, so native code has to call the real thing.
-spec proxy(name(), cerl:cerl(), module(), [name()]) -> [cerl:cerl()].
proxy({Function, Arity} = Name, Fun, Module, Nifs) ->
    Args = niffy_core:params(Arity),
    IsBif = erlang:is_builtin(Module, Function, Arity),
    [cerl:update_c_fun(Fun, Args, niffy_core:call(Module, Function, Args)) || IsBif] ++
        [cerl:update_c_fun(Fun, Args, niffy_outline:on_beam(Fun, cerl:c_apply(cerl:c_var(Name), Args)))
         || not IsBif, lists:member(Name, Nifs)].

%% The functions that a NIF may replace: those listed, or else all of a module that loads NIFs.
-spec nifs(cerl:c_module()) -> [name()].
nifs(Core) ->
    Definitions = niffy_core:definitions(Core),
    Loads = fun(Node) ->
        cerl:is_c_call(Node) andalso
            [cerl:concrete(Part) || Part <- [cerl:call_module(Node), cerl:call_name(Node)], cerl:is_c_atom(Part)]
                =:= [erlang, load_nif]
    end,
    case niffy_core:attribute(nifs, Core) of
        [] -> [Name || lists:any(fun({_, Fun}) -> niffy_core:any(Loads, Fun) end, Definitions), {Name, _} <- Definitions];
        Listed -> Listed
    end.

%% From OTP 26, a module that loads NIFs and does not list them has this mark in every function.
-spec without_nif_start(cerl:cerl()) -> cerl:cerl().
without_nif_start(Fun) ->
    Drop = fun(Node) ->
        case niffy_core:is_primop([nif_start], Node) of
            true -> cerl:c_atom(ok);
            false -> Node
        end
    end,
    niffy_core:bottom_up(Drop, Fun).
