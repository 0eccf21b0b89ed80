%% Real work for the modules that real_code replaces. The input is the source of this project's tests.
-module(workloads).
-export([outcomes/1]).
-export_type([outcome/0]).

-type outcome() :: {Name :: binary(), Digest :: binary(), Shown :: binary()}.

-spec outcomes(module()) -> [outcome()].
outcomes(Module) ->
    Files = filelib:wildcard("tests/conformance/conf_{bifs,closures,maps,text}.erl"),
    Text = << <<Source/binary>> || File <- Files, {ok, Source} <- [file:read_file(File)] >>,
    Words = binary:split(Text, [<<" ">>, <<"\n">>], [global, trim_all]),
    [outcome({Module, Function, Number}, fun() -> apply(Module, Function, Arguments) end)
     || {Number, {Function, Arguments}} <- lists:enumerate(calls(Module, Text, Words))]
        ++ doctests(atom_to_list(Module)).

%% Every workload is valid, so one that raises fails the whole test.
-spec outcome(term(), fun(() -> term())) -> outcome().
outcome(Name, Fun) ->
    Result = Fun(),
    {harness:show(Name), erlang:md5(term_to_binary(Result, [deterministic])), harness:show(Result)}.

-spec doctests(string()) -> [outcome()].
doctests("Elixir." ++ _ = Name) ->
    {ok, _} = application:ensure_all_started(elixir),
    _ = 'Elixir.Code':require_file(<<"tests/harness/real_code/doctests.exs">>),
    [_ | _] = Results = 'Elixir.Doctests':run(list_to_atom(Name)),
    [outcome(Test, fun() -> Result end) || {Test, Result} <- Results];
doctests(_) ->
    [].

-spec calls(module(), binary(), [binary()]) -> [{atom(), [term()]}].
calls(lists, _, Words) ->
    Sizes = [byte_size(Word) || Word <- Words],
    Pairs = lists:zip(Words, Sizes),
    IsShort = fun(Word) -> byte_size(Word) < 6 end,
    [{F, [Words]} || F <- [sort, usort, reverse, last, droplast, max, min, uniq, enumerate]]
        ++ [{F, [IsShort, Words]} || F <- [filter, partition, any, all, dropwhile, splitwith, search, map]]
        ++ [{F, [N, Pairs]} || F <- [keysort, ukeysort], N <- [1, 2]]
        ++ [{F, [fun(Word, Sum) -> {Sum, Sum + byte_size(Word)} end, 0, Words]} || F <- [mapfoldl, mapfoldr]]
        ++ [{sum, [Sizes]}, {unzip, [Pairs]}, {zip3, [Words, Sizes, Pairs]}, {seq, [1, 100000, 7]},
            {flatten, [[[Word, [[Size]]] || {Word, Size} <- Pairs]]}, {split, [1000, Words]},
            {sort, [fun erlang:'>='/2, Sizes]}, {umerge, [lists:usort(Words), lists:usort(Sizes)]},
            {keystore, [<<"end">>, 1, Pairs, {new}]}, {concat, [Sizes]}, {join, [comma, Words]}];
calls(maps, _, Words) ->
    Map = maps:from_list([{Word, byte_size(Word)} || Word <- Words]),
    Some = lists:sublist(Words, 300),
    [{F, [fun(Word, Size) -> Size rem 2 =:= 0 andalso Word < <<"m">> end, Map]} || F <- [map, filter, filtermap]]
        ++ [{F, [Some, Map]} || F <- [with, without]]
        ++ [{F, [fun(_, A, B) -> {A, B} end, Map, maps:from_keys(Some, 0)]} || F <- [merge_with, intersect_with]]
        ++ [{to_list, [Map]}, {fold, [fun(Word, _, Seen) -> [Word | Seen] end, [], Map]}, {size, [Map]},
            {groups_from_list, [fun erlang:byte_size/1, Words]}, {get, [absent, Map, default]},
            {update_with, [hd(Words), fun erlang:float/1, Map]}];
calls(string, Text, _) ->
    Mixed = <<"  Größe, ÆØÅ, ΟΔΥΣΣΕΥΣ, 日本語, e\x{301}, 👩‍👩‍👧\r\n"/utf8, Text/binary>>,
    [Call || Input <- [Mixed, unicode:characters_to_list(Mixed)],
             Call <- [{F, [Input]} || F <- [length, uppercase, lowercase, casefold, reverse, to_graphemes, trim]]
                     ++ [{lexemes, [Input, " ,()"]}, {split, [Input, "->", all]}, {slice, [Input, 20, 9000]},
                         {replace, [Input, "end", "END", all]}, {find, [Input, "cases", trailing]},
                         {pad, [Input, 100000, both]}, {equal, [Input, Mixed, true, nfc]}]];
calls(json, Text, Words) ->
    Document = #{text => Text, unicode => <<"é\t\"日本\x{1F600}"/utf8>>,
                 words => [#{Word => [byte_size(Word), byte_size(Word) / 7, null, 1 bsl 70]} || Word <- Words]},
    [{encode, [Document]}, {decode, [iolist_to_binary(json:encode(Document))]},
     {decode, [<<"[\"\\ud83d\\ude00\\u00e9\", -1.5e-3, {}, true]">>]}];
calls(base64, Text, _) ->
    [Call || Input <- [Text, <<Text/binary, 0>>, zlib:gzip(Text)], Encoded <- [base64:encode(Input)],
             Call <- [{encode, [Input]}, {encode_to_string, [binary_to_list(Input)]}, {decode, [Encoded]},
                      {mime_decode, [<<"\r\n", Encoded/binary>>]}, {decode_to_string, [binary_to_list(Encoded)]}]];
calls(erl_scan, Text, _) ->
    [{string, [unicode:characters_to_list(Text), {1, 1}, Options]} || Options <- [[], [return, text]]]
        ++ [{string, ["'unfinished"]}];
calls(erl_parse, Text, Words) ->
    [{parse_form, [Form]} || Form <- harness:forms(Text)]
        ++ [{abstract, [Words]}, {normalise, [erl_parse:abstract(Words)]}];
calls('Elixir.Enum', _, Words) ->
    [{F, [Words]} || F <- [frequencies, sort, uniq, with_index, join, dedup]]
        ++ [{F, [Words, fun erlang:byte_size/1]} || F <- [group_by, sort_by, chunk_by, min_max_by, map_join]];
calls('Elixir.Map', _, Words) ->
    Map = maps:from_keys(Words, 1),
    [{F, [Map, lists:sublist(Words, 300)]} || F <- [take, drop, split]] ++ [{new, [Words, fun(It) -> {It, It} end]}];
calls('Elixir.Keyword', _, Words) ->
    List = [{binary_to_atom(binary_part(Word, 0, 1), latin1), Word} || Word <- Words],
    [{F, [List, f]} || F <- [get_values, delete, pop_values]] ++ [{new, [List]}, {merge, [List, [{a, 1}]]}];
calls('Elixir.String', Text, _) ->
    [{F, [Text]} || F <- [split, upcase, downcase, graphemes, reverse, length, 'valid?', to_charlist]]
        ++ [{F, [binary_part(Text, 0, 400), binary_part(Text, 300, 400)]} || F <- [jaro_distance, myers_difference]];
calls('Elixir.Base', Text, _) ->
    [Call || {Encode, Decode} <- [{encode16, decode16}, {encode32, decode32}, {url_encode64, url_decode64}],
             Call <- [{Encode, [Text]}, {Decode, ['Elixir.Base':Encode(Text)]}]];
calls('Elixir.Date', _, _) ->
    [Call || Day <- lists:seq(-800000, 800000, 39989), Date <- ['Elixir.Date':from_gregorian_days(Day)],
             Call <- [{to_iso8601, [Date]}, {add, [Date, 366]}, {day_of_week, [Date]}, {end_of_month, [Date]}]].
