%% Building, listing and walking maps. The runtime does each in bounded steps.

-spec 'maps:from_list'(term()) -> map().
'maps:from_list'(Pairs) -> put_pairs(#{}, Pairs, Pairs).

-spec put_pairs(map(), term(), term()) -> map().
put_pairs(Map, Rest, Pairs) ->
    Step = eir:map_put_pairs(Map, Rest),
    case eir:failed(Step) of
        true -> eir:fail(maps, from_list, [Pairs]);
        false when tl(Step) =:= [] -> hd(Step);
        false -> put_pairs(hd(Step), tl(Step), Pairs)
    end.

-spec 'maps:from_keys'(term(), term()) -> map().
'maps:from_keys'(Keys, Value) -> put_keys(#{}, Keys, Value, Keys).

-spec put_keys(map(), term(), term(), term()) -> map().
put_keys(Map, Rest, Value, Keys) ->
    Step = eir:map_put_keys(Map, Rest, Value),
    case eir:failed(Step) of
        true -> eir:fail(maps, from_keys, [Keys, Value]);
        false when tl(Step) =:= [] -> hd(Step);
        false -> put_keys(hd(Step), tl(Step), Value, Keys)
    end.

-spec 'maps:keys'(term()) -> list().
'maps:keys'(Map) when is_map(Map) -> list_keys(Map, 0, []);
'maps:keys'(Other) -> eir:fail(maps, keys, [Other]).

-spec list_keys(map(), non_neg_integer() | [], list()) -> list().
list_keys(_, [], Keys) ->
    Keys;
list_keys(Map, Path, Keys) ->
    Step = eir:map_keys(Map, Path, Keys),
    list_keys(Map, hd(Step), tl(Step)).

-spec 'maps:values'(term()) -> list().
'maps:values'(Map) when is_map(Map) -> list_values(Map, 0, []);
'maps:values'(Other) -> eir:fail(maps, values, [Other]).

-spec list_values(map(), non_neg_integer() | [], list()) -> list().
list_values(_, [], Values) ->
    Values;
list_values(Map, Path, Values) ->
    Step = eir:map_values(Map, Path, Values),
    list_values(Map, hd(Step), tl(Step)).

-spec 'maps:to_list'(term()) -> [{term(), term()}].
'maps:to_list'(Map) when is_map(Map) -> list_pairs(Map, 0, []);
'maps:to_list'(Other) -> eir:vm(maps, to_list, [Other]).

-spec list_pairs(map(), non_neg_integer() | [], list()) -> list().
list_pairs(_, [], Pairs) ->
    Pairs;
list_pairs(Map, Path, Pairs) ->
    Step = eir:map_pairs(Map, Path, Pairs),
    list_pairs(Map, hd(Step), tl(Step)).

%% The library's versions of these also take an iterator, which brings a handler and a reference into
%% every caller.

-spec 'maps:fold'(term(), term(), term()) -> term().
'maps:fold'(Fun, Acc, Map) when is_map(Map), is_function(Fun, 3) ->
    fold_entries(Fun, Acc, next_entries(0, Map));
'maps:fold'(Fun, Acc, Other) ->
    eir:vm(maps, fold, [Fun, Acc, Other]).

-spec fold_entries(fun((term(), term(), term()) -> term()), term(), term()) -> term().
fold_entries(Fun, Acc, {Key, Value, Next}) -> fold_entries(Fun, Fun(Key, Value, Acc), Next);
fold_entries(Fun, Acc, [Path | Map]) -> fold_entries(Fun, Acc, next_entries(Path, Map));
fold_entries(_, Acc, _) -> Acc.

-spec 'maps:foreach'(term(), term()) -> ok.
'maps:foreach'(Fun, Map) when is_map(Map), is_function(Fun, 2) ->
    visit_entries(Fun, next_entries(0, Map));
'maps:foreach'(Fun, Other) ->
    eir:vm(maps, foreach, [Fun, Other]).

-spec visit_entries(fun((term(), term()) -> term()), term()) -> ok.
visit_entries(Fun, {Key, Value, Next}) ->
    _ = Fun(Key, Value),
    visit_entries(Fun, Next);
visit_entries(Fun, [Path | Map]) ->
    visit_entries(Fun, next_entries(Path, Map));
visit_entries(_, _) ->
    ok.

%% The result has the same shape, so no key is hashed or compared.
-spec 'maps:map'(term(), term()) -> map().
'maps:map'(Fun, Map) when is_map(Map), is_function(Fun, 2) ->
    Values = new_values(Fun, next_entries(0, Map)),
    Mapped = eir:map_with_values(Map, Values),
    case eir:failed(Mapped) of
        true -> maps:from_list(pair_up(next_entries(0, Map), Values));
        false -> Mapped
    end;
'maps:map'(Fun, Other) ->
    eir:vm(maps, map, [Fun, Other]).

-spec new_values(fun((term(), term()) -> term()), term()) -> list().
new_values(Fun, {Key, Value, Next}) ->
    New = Fun(Key, Value),
    [New | new_values(Fun, Next)];
new_values(Fun, [Path | Map]) ->
    new_values(Fun, next_entries(Path, Map));
new_values(_, _) ->
    [].

-spec pair_up(term(), list()) -> [{term(), term()}].
pair_up({Key, _, Next}, [Value | Values]) -> [{Key, Value} | pair_up(Next, Values)];
pair_up([Path | Map], Values) -> pair_up(next_entries(Path, Map), Values);
pair_up(_, _) -> [].

-spec 'erts_internal:mc_iterator'(term()) -> term().
'erts_internal:mc_iterator'(Map) when is_map(Map) -> next_entries(0, Map);
'erts_internal:mc_iterator'(Other) -> eir:vm(erts_internal, mc_iterator, [Other]).

-spec 'erts_internal:mc_refill'(term()) -> term().
'erts_internal:mc_refill'([Path | Map]) -> next_entries(Path, Map);
'erts_internal:mc_refill'(Other) -> eir:fail(erts_internal, mc_refill, [Other]).

%% A chain of `{Key, Value, Next}' that ends in `none', or in `[Path | Map]' if there is more.
-spec next_entries(term(), term()) -> term().
next_entries(Path, Map) -> erts_internal:map_next(Path, Map, iterator).
