%% Compares random programs with the BEAM. One that differs is shrunk, and printed as a conformance module.
-module(generate).
-export([main/1]).

-define(PROGRAMS_IN_A_MODULE, 100).
-define(SHRUNK_IN_A_MODULE, 2).

%% Unless builds are named, the modules take these in turn.
-define(USUAL_BUILDS, ["-O2", "-O2 --backend cranelift", "-O1", "-O0 --backend cranelift", "-O3",
                       "-O2 --backend cranelift stress", "-O2", "-O1 --backend cranelift", "-O0",
                       "-O3 --backend cranelift"]).

-type program() :: gen_program:program().
%% Flags for eirc, and an environment to run in.
-type build() :: {[string()], harness:environment()}.

-spec main([string()]) -> harness:count().
main([First, Last | Flags]) ->
    Templates = gen_template:read(),
    [From, To] = [list_to_integer(It) || It <- [First, Last]],
    Counts = [check([gen_program:new(Seed, Templates) || Seed <- lists:seq(Start, End)], builds(Flags, Start))
              || Start <- lists:seq(From, To, ?PROGRAMS_IN_A_MODULE), End <- [min(To, Start + ?PROGRAMS_IN_A_MODULE - 1)]],
    [Failed, Calls, Raising] = [lists:sum([element(I, Count) || Count <- Counts]) || I <- [1, 2, 3]],
    io:format("compared ~b calls, of which ~b raise~n", [Calls, Raising]),
    {To - From + 1 - Failed, Failed}.

-spec builds([string()], integer()) -> [build()].
builds([], Seed) ->
    Turn = max(Seed - 1, 0) div ?PROGRAMS_IN_A_MODULE rem length(?USUAL_BUILDS),
    builds([lists:nth(Turn + 1, ?USUAL_BUILDS)], Seed);
builds(Flags, _) ->
    [build(string:lexemes(It, " ")) || It <- Flags].

-spec build([string()]) -> build().
build(Words) ->
    case lists:member("stress", Words) of
        true -> {Words -- ["stress"], harness:stress()};
        false -> {Words, []}
    end.

-spec check([program()], [build()]) -> {Failed :: integer(), Calls :: integer(), Raising :: integer()}.
check(Programs, Builds) ->
    ByBuild = lists:zip(Builds, results(Programs, Builds)),
    Faults = [{Seed, Program, Build} || {Build, Results} <- ByBuild, {#{seed := Seed} = Program, Its} <- Results,
                                        is_wrong(Its)],
    Failed = lists:ukeysort(1, Faults),
    [report(Program, Build, Number =< ?SHRUNK_IN_A_MODULE) || {Number, {_, Program, Build}} <- lists:enumerate(Failed)],
    Raises = [Raises || {_, Results} <- ByBuild, {_, Its} <- Results, is_list(Its), #{raises := Raises} <- Its],
    {length(Failed), length(Raises), length([It || It <- Raises, It])}.

-spec is_wrong([oracle:result()] | {failed, iodata()}) -> boolean().
is_wrong({failed, _}) -> true;
is_wrong(Results) -> not lists:all(fun oracle:is_right/1, Results).

-spec report(program(), build(), boolean()) -> ok.
report(#{seed := Seed} = Program, {Flags, Environment} = Build, Shrink) ->
    io:format("seed ~b differs with ~ts~n", [Seed, lists:join(" ", Flags ++ ["stress" || Environment =/= []])]),
    Shrink andalso show(gen_shrink:smallest(Program, fun(Candidates) -> first_wrong(Candidates, Build) end), Build),
    ok.

-spec show(program(), build()) -> ok.
show(Program, Build) ->
    Why = case results([Program], [Build]) of
              [[{_, {failed, Output}}]] -> Output;
              [[{_, Results}]] -> [oracle:describe(It) || It <- Results, not oracle:is_right(It)]
          end,
    io:format("~ts~ts~n", [gen_program:source(conf_found, [Program]), Why]).

-spec first_wrong([program()], build()) -> {ok, program()} | none.
first_wrong(Programs, Build) ->
    [Results] = results(Programs, [Build]),
    case [Program || {Program, Its} <- Results, is_wrong(Its)] of
        [First | _] -> {ok, First};
        [] -> none
    end.

%% For each build, what became of each program.
-spec results([program()], [build()]) -> [[{program(), [oracle:result()] | {failed, iodata()}}]].
results(Programs, Builds) ->
    harness:in_directory(fun(Directory) ->
        Source = filename:join(Directory, "generated.erl"),
        ok = file:write_file(Source, gen_program:source(generated, Programs)),
        Plain = filename:join(Directory, "plain"),
        harness:erlc(Source, [{outdir, Plain}]),
        [results(Programs, Source, Plain, Build) || Build <- Builds]
    end).

-spec results([program()], file:filename(), file:filename(), build()) ->
          [{program(), [oracle:result()] | {failed, iodata()}}].
results(Programs, Source, Plain, {Flags, Environment} = Build) ->
    try
        harness:in_directory(fun(Native) ->
            harness:eirc(["--verify" | Flags] ++ [Source, "-o", Native]),
            oracle:compare(generated, Plain, Native, #{environment => Environment, cases => modest})
        end)
    of
        Results ->
            ByName = maps:groups_from_list(fun(#{function := Name}) -> Name end, Results),
            [{Program, maps:get(gen_program:name(Number), ByName, [])} || {Number, Program} <- lists:enumerate(Programs)]
    catch
        %% The BEAM cannot be stopped while it hashes or compares a term of very many paths.
        throw:no_oracle when length(Programs) =:= 1 ->
            io:format("seed ~b is left out, as it stalls the BEAM~n", [map_get(seed, hd(Programs))]),
            [{hd(Programs), []}];
        throw:no_oracle ->
            in_halves(Programs, Build);
        throw:{failed, Output} when length(Programs) =:= 1 ->
            [{hd(Programs), {failed, Output}}];
        throw:{failed, Output} ->
            Results = in_halves(Programs, Build),
            case lists:any(fun({_, Its}) -> is_wrong(Its) end, Results) of
                true -> Results;
                false -> [{hd(Programs), {failed, ["with the programs after it: ", Output]}} | tl(Results)]
            end
    end.

-spec in_halves([program()], build()) -> [{program(), [oracle:result()] | {failed, iodata()}}].
in_halves(Programs, Build) ->
    Halves = tuple_to_list(lists:split(length(Programs) div 2, Programs)),
    [Result || Half <- Halves, Result <- hd(results(Half, [Build]))].
