%% The code that finds a module's companion. It is never called here: `niffy_route' copies it into
%% each module with tagged functions, which so needs nothing of niffy to run, and puts literals in
%% place of the calls to `constant/1'.
-module(niffy_stub).

-compile(debug_info).

-export([seen/0, detour/3, info/0]).

%% What the loaded companion answers: the stamp that it was built for, or an atom.
-type seen() :: integer() | placeholder | missing.

-spec seen() -> seen().
seen() ->
    %% A call loads the companion, through the code server, which itself calls OTP's modules.
    case not constant(serves_loader) orelse erlang:module_loaded(constant(companion)) of
        true -> try (constant(companion)):'$stamp'() catch error:undef -> missing end;
        false -> missing
    end.

%% A call to a tagged function, when the companion is not the one for this code.
-spec detour(seen(), non_neg_integer(), [term()]) -> term().
detour(Seen, Index, Args) ->
    Local = constant(local),
    case attach(Seen) of
        true -> apply(constant(companion), call, [constant(stamp), Index, Local | Args]);
        false -> Local(Index, Args)
    end.

-spec info() -> #{native := [{atom(), arity()}], beam := [{atom(), arity(), term()}], atom() => term()}.
info() ->
    _ = attach(seen()),
    case {is_covered(), erlang:function_exported(constant(companion), info, 2)} of
        {false, true} -> (constant(companion)):info(constant(stamp), constant(local));
        {true, _} -> all_beam(cover);
        {false, false} -> all_beam(no_companion)
    end.

-spec all_beam(atom()) -> #{native := [], beam := [{atom(), arity(), atom()}]}.
all_beam(Reason) ->
    #{native => [], beam => [{Name, Arity, Reason} || {Name, Arity} <- constant(tagged)]}.

%% Loads the companion from disk, once for each wrong one that is seen. If that one is stale too, the
%% caller goes on to it this once, so that it can say so.
-spec attach(seen()) -> boolean().
attach(placeholder) ->
    false;
attach(Seen) ->
    Key = {niffy_stub, constant(module), constant(stamp)},
    Seen =/= constant(stamp) andalso not is_tried(persistent_term:get(Key, none), Seen) andalso may_load() andalso
        begin
            persistent_term:put(Key, self()),
            IsLoaded = not is_covered() andalso load(),
            case seen() =:= constant(stamp) of
                true -> persistent_term:erase(Key);
                false -> persistent_term:put(Key, seen())
            end,
            IsLoaded
        end.

%% A process that was killed as it loaded the companion leaves that to the next one.
-spec is_tried(seen() | pid() | none, seen()) -> boolean().
is_tried(Loader, _) when is_pid(Loader) -> is_process_alive(Loader);
is_tried(Tried, Seen) -> Tried =:= Seen.

%% Old code must leave the new code's companion alone.
-spec may_load() -> boolean().
may_load() ->
    erlang:function_exported(constant(module), '__niffy__', 1) andalso
        (constant(module)):'__niffy__'(stamp) =:= constant(stamp) andalso
        self() =/= whereis(code_server) andalso self() =/= whereis(erl_prim_loader).

-spec is_covered() -> boolean().
is_covered() ->
    code:which(constant(module)) =:= cover_compiled.

-spec load() -> boolean().
load() ->
    Companion = constant(companion),
    _ = code:soft_purge(Companion) andalso (load_beside() orelse code:load_file(Companion)),
    %% With no module of that name, every call would search the code path for it.
    _ = erlang:module_loaded(Companion) orelse code:load_binary(Companion, "", constant(stand_in)),
    erlang:function_exported(Companion, info, 2) orelse
        begin
            logger:warning("niffy: ~tp runs as BEAM code: ~ts.beam is missing or does not load",
                           [constant(module), Companion]),
            false
        end.

-spec load_beside() -> boolean().
load_beside() ->
    case code:which(constant(module)) of
        [_ | _] = Beam ->
            Base = filename:join(filename:dirname(Beam), atom_to_list(constant(companion))),
            filelib:is_regular(Base ++ ".beam") andalso element(1, code:load_abs(Base)) =:= module;
        _ ->
            false
    end.

-spec constant(atom()) -> term().
constant(Name) ->
    get(Name).
