%% What the core transform leaves in a module for the native build: which functions are tagged, and
%% the Core to compile. Keeping the very text makes the two agree on every fun site.
-module(niffy_unit).

-export([attribute/1, of_core/1, of_beam/1, companion/1, stamp_forms/1]).

-export_type([unit/0]).

%% The stamp is a hash of the whole module. A companion serves only the code that has its stamp.
-type unit() :: #{module := module(),
                  companion := module(),
                  stamp := non_neg_integer(),
                  tagged := [{atom(), arity()}],
                  schedule := #{{atom(), arity()} => dirty_cpu},
                  core := binary()}.

-spec attribute(unit()) -> {cerl:cerl(), cerl:cerl()}.
attribute(Unit) ->
    {cerl:c_atom(niffy_unit), cerl:abstract([term_to_binary(Unit, [compressed, deterministic])])}.

-spec of_core(cerl:c_module()) -> unit() | none.
of_core(Core) ->
    decode(niffy_core:attribute(niffy_unit, Core)).

-spec of_beam(beam_lib:beam()) -> unit() | none.
of_beam(Beam) ->
    case beam_lib:chunks(Beam, [attributes]) of
        {ok, {_, [{attributes, Attributes}]}} -> decode(proplists:get_value(niffy_unit, Attributes, []));
        {error, beam_lib, _} -> none
    end.

-spec decode([binary()]) -> unit() | none.
decode([Bytes]) -> binary_to_term(Bytes);
decode(_) -> none.

%% The name is also a C string and part of two file names, so it is plain ASCII and not too long.
-spec companion(module()) -> module().
companion(Module) ->
    Escaped = lists:flatmap(fun escape/1, atom_to_list(Module)),
    Hash = [["@", integer_to_list(erlang:phash2(Module, 1 bsl 32), 36)] || length(Escaped) > 180],
    list_to_atom(lists:flatten([lists:sublist(Escaped, 180), Hash, "@niffy"])).

-spec escape(char()) -> string().
escape(C) when C >= $a, C =< $z; C >= $A, C =< $Z; C >= $0, C =< $9; C =:= $_; C =:= $. -> [C];
escape(C) -> "@" ++ integer_to_list(C, 16) ++ "@".

%% The function by which a module tells whether the loaded companion is its own.
-spec stamp_forms(integer() | placeholder | missing) -> [erl_parse:abstract_form()].
stamp_forms(Stamp) ->
    Anno = erl_anno:new(0),
    [{attribute, Anno, export, [{'$stamp', 0}]},
     {function, Anno, '$stamp', 0, [{clause, Anno, [], [], [erl_parse:abstract(Stamp)]}]}].
