%% The part of a companion that turns the raw traces of native code into stack traces.
-module(niffy_companion_trace).
-export([stacktrace/1, place/1]).
-compile(debug_info).

-type trace() :: [tuple()].
-type site() :: non_neg_integer().

%% The body of a raw trace is where the exception came from, then the sites of the native frames.
-spec stacktrace(tuple() | trace()) -> trace().
stacktrace(Given) when is_list(Given) ->
    Given;
stacktrace(Body) ->
    case tuple_to_list(Body) of
        [{Site, Args, Options} | Sites] ->
            Callers = try error(trace) catch error:_:Stack -> Stack end,
            joined([], detailed(frames(Site), Args, error_info(Options)), Sites, Callers);
        [{vm, Call, Site, Stack} | Sites] ->
            from_vm(element(Call + 1, niffy_companion_build:vm_calls()), Site, Stack, [], Sites)
    end.

%% Puts the native frames in the place of ours. A trace with none of ours was given to
%% erlang:raise/3, or is full already.
-spec from_vm(niffy_companion:vm_call(), site(), trace(), trace(), [site()]) -> trace().
from_vm({remote, erlang, raise, 3}, _, Stack, _, _) ->
    Stack;
from_vm(_, _, [], Above, _) ->
    Above;
from_vm(Call, Site, [Frame | Below], Above, Sites) ->
    case Frame of
        {Module, _, Args, Location} ->
            case Module =:= niffy_companion_build:companion() of
                true ->
                    Top = detailed(frames(Site), Args, renumbered(Call, error_info(Location))),
                    joined(Above, Top, Sites, Below);
                false ->
                    from_vm(Call, Site, Below, Above ++ [Frame], Sites)
            end;
        _ ->
            from_vm(Call, Site, Below, Above ++ [Frame], Sites)
    end.

-spec joined(trace(), trace(), [site()], trace()) -> trace().
joined(Above, Top, Sites, Callers) ->
    Frames = Top ++ [Frame || Site <- Sites, Frame <- frames(Site)] ++ Callers,
    %% Raising cuts it to the VM's depth.
    try erlang:raise(error, trace, Above ++ [Frame || Frame <- Frames, is_shown(Frame)]) of
        badarg -> Above
    catch
        error:_:Stack -> Stack
    end.

-spec is_shown(tuple()) -> boolean().
is_shown({eir_prelude, _, _, _}) -> false;
is_shown({_, niffy_trip, _, _}) -> false;
is_shown(Frame) -> element(1, Frame) =/= niffy_companion_build:companion().

-spec places(site()) -> [niffy_companion:place()].
places(Site) ->
    case niffy_companion_build:sites() of
        Sites when Site < tuple_size(Sites) -> element(Site + 1, Sites);
        _ -> []
    end.

%% The innermost place of a site that is in the user's source.
-spec place(site()) -> niffy_companion:place() | none.
place(Site) ->
    hd([Place || Place <- places(Site), element(1, Place) =/= eir_prelude] ++ [none]).

-spec frames(site()) -> trace().
frames(Site) ->
    [{Module, Name, Arity, [Item || File =/= none, Line > 0, Item <- [{file, File}, {line, Line}]]}
     || {Module, Name, Arity, File, Line} <- places(Site)].

-spec detailed(trace(), term(), list()) -> trace().
detailed([{Module, Name, _, Location} | Rest], Args, Info) when length(Args) >= 0 ->
    [{Module, Name, Args, Location ++ Info} | Rest];
detailed([{Module, Name, Arity, Location} | Rest], _, Info) ->
    [{Module, Name, Arity, Location ++ Info} | Rest];
detailed([], _, _) ->
    [].

-spec error_info(term()) -> [{error_info, map()}].
error_info([{error_info, #{}} = Info | _]) -> [Info];
error_info([_ | Rest]) -> error_info(Rest);
error_info(_) -> [].

%% The VM numbers the segments of our expression, which may not be those of the source.
-spec renumbered(niffy_companion:vm_call(), [{error_info, map()}]) -> [{error_info, map()}].
renumbered({build_bits, Segments}, [{error_info, #{cause := {Position, _, _, _} = Cause} = Info}]) ->
    case lists:nth(Position, Segments) of
        #{number := 0} -> [{error_info, Info}];
        #{number := Number} -> [{error_info, Info#{cause := setelement(1, Cause, Number)}}]
    end;
renumbered(_, Info) ->
    Info.
