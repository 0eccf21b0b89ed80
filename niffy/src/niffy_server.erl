%% Answers eirc's questions, as terms over a port. Either eirc started this VM for that, or this VM
%% started eirc.
-module(niffy_server).

-export([main/0, serve/2]).

-export_type([host/0, asked/0]).

%% The modules that a build asked about, with the answers.
-type asked() :: [{module(), niffy_library:description()}].

%% `unit' takes the place of reading an input. `companion' compiles the companion from its manifest.
-type host() :: #{find => niffy_library:finder(),
                  unit => niffy_unit:unit(),
                  companion => fun((niffy_companion:manifest(), asked()) -> binary())}.

-record(state, {host :: host(),
                units = #{} :: #{module() => niffy_unit:unit()},
                beams = #{} :: #{module() => binary()},
                printed = [] :: iodata()}).

%% The helper VM. Standard output stays free for whatever parse transforms print.
-spec main() -> no_return().
main() ->
    _ = code:del_path("."),
    _ = serve(open_port({fd, 3, 4}, [binary, {packet, 4}, eof]), #{}),
    halt().

%% Returns when eirc ends, with its exit status and what it printed.
-spec serve(port(), host()) -> {non_neg_integer(), binary()}.
serve(Port, Host) ->
    loop(Port, #state{host = Host}).

-spec loop(port(), #state{}) -> {non_neg_integer(), binary()}.
loop(Port, State) ->
    receive
        {Port, {data, Request}} ->
            {Reply, Next} =
                try answer(binary_to_term(Request), State)
                catch Class:Reason:Trace ->
                    {{crash, text(erl_error:format_exception(Class, Reason, Trace))}, State}
                end,
            Port ! {self(), {command, term_to_binary(Reply, [{minor_version, 2}])}},
            loop(Port, Next);
        {Port, {exit_status, Status}} ->
            {Status, iolist_to_binary(State#state.printed)};
        {Port, eof} ->
            {0, <<>>};
        {'EXIT', Port, _} ->
            {1, iolist_to_binary(State#state.printed)}
    end.

-spec answer(tuple(), #state{}) -> {term(), #state{}}.
answer({start, First, Last}, State) ->
    ok = code:add_pathsa([path(Dir) || Dir <- First]),
    ok = code:add_pathsz([path(Dir) || Dir <- Last]),
    Tools = [code:lib_dir(compiler)
             | [M:module_info(md5) || M <- [niffy_core, niffy_core_text, niffy_library, niffy_source, niffy_transform]]],
    {{list_to_integer(erlang:system_info(otp_release)), erlang:md5(term_to_binary(Tools))}, State};
answer({open, _}, #state{host = #{unit := Unit}} = State) ->
    opened({ok, Unit, none, []}, State);
answer({open, #{path := Path, name := Name, includes := Includes} = Request}, State) ->
    Paths = #{path => path(Path), name => path(Name), includes => [path(Dir) || Dir <- Includes]},
    opened(niffy_source:open(maps:merge(Request, Paths)), State);
answer({describe, Module}, State) ->
    {niffy_library:describe(Module, finder(State)), State};
answer({core, Module}, State) ->
    {niffy_library:core(Module, finder(State)), State};
answer({prelude, Path}, State) ->
    {ok, Core} = niffy_source:core_of_file(path(Path), [report_errors]),
    {niffy_core_text:print(Core, niffy_core:exports(Core), niffy_core:definitions(Core)), State};
answer({companion, Module, Manifest, Asked}, #state{units = Units, host = Host} = State) ->
    #{stamp := Stamp} = Unit = map_get(Module, Units),
    Whole = maps:merge(maps:remove(core, Unit), binary_to_term(Manifest)),
    Compile = maps:get(companion, Host, fun(Plain, _) -> niffy_companion:compile(Plain) end),
    {Compile(Whole#{forms => niffy_unit:stamp_forms(Stamp)}, Asked), State};
answer({print, Text}, #state{printed = Printed} = State) ->
    {ok, State#state{printed = [Printed, Text]}}.

-spec opened(tuple(), #state{}) -> {term(), #state{}}.
opened({ok, #{module := Module} = Unit, Beam, Warnings}, #state{units = Units, beams = Beams} = State) ->
    #{companion := Companion, stamp := Stamp, tagged := Tagged, core := Core} = Unit,
    {{ok, Module, Companion, Stamp, Tagged, Core, Beam, text(Warnings)},
     State#state{units = Units#{Module => Unit}, beams = maps:merge(Beams, maps:from_list([{Module, Beam} || Beam =/= none]))}};
opened({error, Message}, State) ->
    {{error, text(Message)}, State}.

%% The inputs take the place of any modules of their names.
-spec finder(#state{}) -> niffy_library:finder().
finder(#state{host = Host, beams = Beams}) ->
    Find = maps:get(find, Host, fun niffy_library:on_path/1),
    fun(Module) when is_map_key(Module, Beams) -> {map_get(Module, Beams), none};
       (Module) -> Find(Module)
    end.

-spec path(binary()) -> string().
path(Bytes) ->
    unicode:characters_to_list(Bytes, file:native_name_encoding()).

-spec text(unicode:chardata()) -> binary().
text(Chars) ->
    unicode:characters_to_binary(Chars).
