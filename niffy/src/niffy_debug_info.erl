%% The debug_info backend of a companion under Mix, which holds that of its placeholder. Elixir's checker
%% and Dialyzer need one, while cover must not find code to instrument.
-module(niffy_debug_info).

-export([debug_info/4, inherit/2]).

-spec debug_info(atom(), module(), {module(), term()}, list()) -> {ok, term()} | {error, term()}.
debug_info(erlang_v1, _, _, _) -> {error, missing};
debug_info(Format, Module, {Backend, Data}, Options) -> Backend:debug_info(Format, Module, Data, Options).

%% Gives a companion what Elixir's tools know of the one that it replaces.
-spec inherit(binary(), binary()) -> binary().
inherit(Beam, Previous) ->
    {ok, _, Chunks} = beam_lib:all_chunks(Beam),
    {ok, _, Old} = beam_lib:all_chunks(Previous),
    Kept = [{Id, wrap(Id, Bytes)} || {Id, Bytes} <- Old, lists:member(Id, ["Dbgi", "Docs", "ExCk"])],
    {ok, Whole} = beam_lib:build_module([C || {Id, _} = C <- Chunks, not lists:keymember(Id, 1, Kept)] ++ Kept),
    Whole.

-spec wrap(string(), binary()) -> binary().
wrap("Dbgi", Bytes) ->
    case binary_to_term(Bytes) of
        {debug_info_v1, ?MODULE, _} -> Bytes;
        {debug_info_v1, Backend, Data} -> term_to_binary({debug_info_v1, ?MODULE, {Backend, Data}})
    end;
wrap(_, Bytes) ->
    Bytes.
