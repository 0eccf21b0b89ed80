%% The part of a companion that starts native calls and serves their requests.
%%
%% It resumes by local calls, so a suspended call stays with its own version of the library, and a
%% purge sees it. niffy_trip/3 is the only frame of ours under other code.
-module(niffy_companion_calls).
-export([start/5, start_fun/2, niffy_serve/2]).
-compile(debug_info).

-include("niffy_companion.hrl").

%% A process whose turn is shorter may be only standing aside itself.
-define(IDLE_TURN_NANOSECONDS, 4000).

-type mode() :: normal | dirty_cpu.
-type reply() :: niffy_companion_build:reply().

-spec start(non_neg_integer(), non_neg_integer(), niffy_companion_build:local(), list(), mode()) ->
          term().
start(Entry, Index, Local, Args, Mode) ->
    Reply = case Mode of
                normal -> niffy_companion_build:enter_packed(Entry, Local, list_to_tuple(Args));
                dirty_cpu ->
                    niffy_companion_build:enter_dirty(Entry, Local, list_to_tuple(Args), dirty_terms())
            end,
    case Reply of
        {?REQUEST, bind} ->
            case niffy_companion_load:bind_to(Local) of
                ok -> start(Entry, Index, Local, Args, Mode);
                Cause -> niffy_companion_load:fall_back(Cause, Index, Local, Args)
            end;
        _ ->
            step(Reply, Mode)
    end.

%% The body of a fun that linked code made. It has no BEAM version to fall back on.
-spec start_fun(non_neg_integer(), tuple()) -> term().
start_fun(Entry, Args) ->
    case niffy_companion_build:enter_packed(Entry, [], Args) of
        {?REQUEST, bind} ->
            case niffy_companion_load:bind_to(niffy_companion_load:current_local()) of
                ok -> start_fun(Entry, Args);
                Cause -> error({niffy_unavailable, Cause})
            end;
        Reply ->
            step(Reply, normal)
    end.

-spec step(reply(), mode()) -> term().
step(Request, Mode) when is_tuple(Request), element(1, Request) =:= ?REQUEST ->
    niffy_serve(Request, Mode);
step(Result, _) -> Result.

-spec niffy_serve(tuple(), mode()) -> term().
niffy_serve(Request, Mode) ->
    case element(2, Request) of
        Call when is_integer(Call) ->
            case element(4, Request) =:= [] andalso is_callable(Call, Request) of
                true -> niffy_companion_build:vm(Call, Request);
                false -> niffy_trip(Call, Request, Mode)
            end;
        repay ->
            repay(element(3, Request)),
            step(element(4, Request), Mode);
        pause when Mode =:= normal ->
            step(niffy_companion_build:resume(element(3, Request), []), Mode);
        Kind when Kind =:= pause; Kind =:= heavy ->
            Start = {element(3, Request), []},
            case dirty_terms() of
                {_, true} when Mode =:= normal -> step(niffy_companion_build:resume_crowded(Start), Mode);
                Terms -> step(niffy_companion_build:resume_dirty(Start, Terms), Mode)
            end;
        long ->
            step(niffy_companion_build:resume_dirty(element(3, Request), dirty_terms()), Mode);
        value ->
            element(3, Request);
        raise ->
            {_, _, Class, Reason, {_, Body}} = Request,
            erlang:raise(Class, Reason, niffy_companion_trace:stacktrace(Body));
        fault ->
            error(system_limit)
    end.

%% Whether a tail call will leave this module before anything can fail.
-spec is_callable(non_neg_integer(), tuple()) -> boolean().
is_callable(Call, Request) ->
    case element(Call + 1, niffy_companion_build:vm_calls()) of
        {apply, Arity} -> is_function(element(5, Request), Arity);
        {build_bits, _} -> false;
        _ -> true
    end.

-spec niffy_trip(non_neg_integer(), tuple(), mode()) -> term().
niffy_trip(Call, Request, Mode) ->
    Site = element(3, Request),
    Frames = element(4, Request),
    try niffy_companion_build:vm(Call, Request) of
        Result ->
            %% One trip often follows another, so this is the short way round.
            case niffy_companion_build:resume(Frames, Result) of
                Next when is_tuple(Next), tuple_size(Next) >= 4, element(1, Next) =:= ?REQUEST,
                          is_integer(element(2, Next)), element(4, Next) =/= [] ->
                    niffy_trip(element(2, Next), Next, Mode);
                Reply ->
                    step(Reply, Mode)
            end
    catch
        Class:Reason:Stack ->
            step(niffy_companion_build:resume_raising(Frames, Class, Reason, {vm, Call, Site, Stack}), Mode)
    end.

%% The last two queues are the dirty ones, for CPU and for I/O.
-spec dirty_terms() -> niffy_companion_build:dirty_terms().
dirty_terms() ->
    {max_heap_size, #{size := Words}} = process_info(self(), max_heap_size),
    Tasks = list_to_tuple(erlang:statistics(active_tasks_all)),
    {Words, element(tuple_size(Tasks) - 1, Tasks) >= erlang:system_info(dirty_cpu_schedulers_online)}.

%% A slice is far longer than a turn of BEAM code, and reductions cannot say so. This stands aside
%% until each process that waits for this scheduler has had about as long. Beside the short turns of a
%% tight BEAM loop a busy process gets more than half, so one that uses the time gets as much again.
-spec repay(non_neg_integer()) -> ok.
repay(Nanoseconds) ->
    case waiting() of
        0 -> ok;
        _ -> repay(erlang:monotonic_time(nanosecond), Nanoseconds)
    end.

-spec repay(integer(), non_neg_integer()) -> ok.
repay(Since, Nanoseconds) ->
    Before = erlang:monotonic_time(nanosecond),
    erlang:yield(),
    {Now, Waiting} = {erlang:monotonic_time(nanosecond), waiting()},
    Slices = if Now - Before > Waiting * ?IDLE_TURN_NANOSECONDS -> 2; true -> 1 end,
    case Now - Since < Waiting * Slices * Nanoseconds of
        true -> repay(Since, Nanoseconds);
        false -> ok
    end.

-spec waiting() -> non_neg_integer().
waiting() ->
    case erlang:statistics(total_run_queue_lengths) of
        0 -> 0;
        _ -> element(erlang:system_info(scheduler_id), list_to_tuple(erlang:statistics(run_queue_lengths)))
    end.
