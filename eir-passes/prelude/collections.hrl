%% Elixir's maps and sets, and what collects into them or reaches into them.

%%% Enum

-spec 'Elixir.Enum:group_by'(term(), term()) -> term().
'Elixir.Enum:group_by'(Enum, KeyFun) -> 'Elixir.Enum:group_by'(Enum, KeyFun, fun(Item) -> Item end).

%% The library too calls the funs on the last item first.
-spec 'Elixir.Enum:group_by'(term(), term(), term()) -> term().
'Elixir.Enum:group_by'(Enum, KeyFun, ValueFun) when is_function(KeyFun) ->
    group('Elixir.Enum:reverse'(Enum), #{}, KeyFun, ValueFun);
'Elixir.Enum:group_by'(Enum, KeyFun, ValueFun) ->
    eir:rarely(),
    eir:vm('Elixir.Enum', group_by, [Enum, KeyFun, ValueFun]).

-spec group(list(), #{term() => list()}, fun(), term()) -> #{term() => list()}.
group([Item | Rest], Groups, KeyFun, ValueFun) ->
    Key = KeyFun(Item),
    Value = ValueFun(Item),
    Later = case Groups of #{Key := Values} -> Values; #{} -> [] end,
    group(Rest, Groups#{Key => [Value | Later]}, KeyFun, ValueFun);
group(_, Groups, _, _) ->
    Groups.

-spec 'Elixir.Enum:into'(term(), term()) -> term().
'Elixir.Enum:into'(Enum, []) ->
    'Elixir.Enum:to_list'(Enum);
'Elixir.Enum:into'(Enum, ?SET(Members) = Set) when is_map(Members) ->
    case if is_list(Enum) -> Enum; true -> shared_items(Enum, listed) end of
        Items when length(Items) >= 0 -> Set#{map := with_members(Members, Items)};
        _ -> eir:library('Elixir.Enum', into, [Enum, Set])
    end;
'Elixir.Enum:into'(List, Map) when is_list(List), ?IS_PLAIN_MAP(Map) ->
    merged(Map, maps:from_list(List));
'Elixir.Enum:into'(Entries, Map) when ?IS_PLAIN_MAP(Entries), ?IS_PLAIN_MAP(Map) ->
    merged(Map, Entries);
'Elixir.Enum:into'(Enum, Target) ->
    case is_binary(Target) andalso are_binaries(Enum) of
        true -> iolist_to_binary([Target | Enum]);
        false -> eir:library('Elixir.Enum', into, [Enum, Target])
    end.

-spec are_binaries(term()) -> boolean().
are_binaries([Head | Tail]) when is_binary(Head) -> are_binaries(Tail);
are_binaries(Other) -> Other =:= [].

-spec merged(map(), map()) -> map().
merged(Old, New) when map_size(Old) =:= 0 -> New;
merged(Old, New) -> maps:merge(Old, New).

-spec 'Elixir.Enum:into'(term(), term(), term()) -> term().
'Elixir.Enum:into'(Enum, [], Fun) ->
    'Elixir.Enum:map'(Enum, Fun);
'Elixir.Enum:into'(Enum, Map, Fun) when
    map_size(Map) =:= 0, not (is_map(Enum) andalso is_map_key('__struct__', Enum))
->
    maps:from_list('Elixir.Enum:map'(Enum, Fun));
'Elixir.Enum:into'(Enum, Target, Fun) ->
    collect(Enum, Target, Fun).

-spec collect(term(), term(), term()) -> term().
collect(Enum, Target, Fun) ->
    IsStruct = is_map(Enum) andalso is_map_key('__struct__', Enum),
    if
        ?IS_PLAIN_MAP(Target), not IsStruct ->
            Put = fun(Item, Map) -> {Key, Value} = Fun(Item), Map#{Key => Value} end,
            ?WALK(into, [Enum, Target, Fun], folded, true,
                  reduce(At, End, Step, Target, Put, {into, [0, 0], [#{0 => 0}, fun erlang:list_to_tuple/1]}));
        true ->
            ?WALK(into, [Enum, Target, Fun], listed, true,
                  begin
                      {Empty, Collector} = 'Elixir.Collectable':into(Target),
                      Add = fun(Item, Acc) -> Collector(Acc, {cont, Fun(Item)}) end,
                      try reduce(At, End, Step, Empty, Add, ?LIKE(into, [<<>>, fun erlang:atom_to_binary/1])) of
                          Full -> Collector(Full, done)
                      catch
                          Class:Reason:Trace ->
                              Collector(Empty, halt),
                              erlang:raise(Class, Reason, Trace)
                      end
                  end)
    end.

%%% Map

-spec 'Elixir.Map:new'(term()) -> map().
'Elixir.Map:new'(Map) when ?IS_PLAIN_MAP(Map) -> Map;
'Elixir.Map:new'(Enum) ->
    case if is_list(Enum) -> Enum; true -> shared_items(Enum, listed) end of
        none -> eir:library('Elixir.Map', new, [Enum]);
        Items -> maps:from_list(Items)
    end.

-spec 'Elixir.Map:new'(term(), term()) -> map().
'Elixir.Map:new'(Enum, Fun) when is_function(Fun, 1) ->
    maps:from_list('Elixir.Enum:map'(Enum, Fun));
'Elixir.Map:new'(Enum, Other) ->
    eir:fail('Elixir.Map', new, [Enum, Other]).

%%% MapSet. The library's functions go through `sets', which has another kind of set as well.

-define(OF_SETS(Name, Args), eir:rarely(), eir:vm('Elixir.MapSet', Name, Args)).

-spec 'Elixir.MapSet:new'(term()) -> map().
'Elixir.MapSet:new'(#{'__struct__' := 'Elixir.MapSet'} = Set) -> Set;
'Elixir.MapSet:new'(Enum) -> set_of('Elixir.Enum:to_list'(Enum)).

-spec 'Elixir.MapSet:new'(term(), term()) -> map().
'Elixir.MapSet:new'(Enum, Fun) when is_function(Fun, 1) -> set_of('Elixir.Enum:map'(Enum, Fun));
'Elixir.MapSet:new'(Enum, Other) -> eir:fail('Elixir.MapSet', new, [Enum, Other]).

%% The struct's fields depend on the version.
-spec set_of(list()) -> map().
set_of(Items) -> ('Elixir.MapSet':new())#{map := maps:from_keys(Items, [])}.

-spec with_members(map(), list()) -> map().
with_members(Members, Items) -> merged(Members, maps:from_keys(Items, [])).

-spec 'Elixir.Collectable.MapSet:into'(term()) -> {[], fun((list(), term()) -> term())}.
'Elixir.Collectable.MapSet:into'(?SET(Members) = Set) when is_map(Members) ->
    Collector = fun
        (Items, {cont, Item}) -> [Item | Items];
        (Items, done) -> Set#{map := with_members(Members, Items)};
        (_, halt) -> ok
    end,
    {[], Collector};
'Elixir.Collectable.MapSet:into'(Other) ->
    eir:rarely(),
    eir:vm('Elixir.Collectable.MapSet', into, [Other]).

-spec 'Elixir.MapSet:member?'(term(), term()) -> boolean().
'Elixir.MapSet:member?'(?SET(Members), Item) when is_map(Members) -> is_map_key(Item, Members);
'Elixir.MapSet:member?'(Other, Item) -> ?OF_SETS('member?', [Other, Item]).

-spec 'Elixir.MapSet:put'(term(), term()) -> map().
'Elixir.MapSet:put'(?SET(Members) = Set, Item) when is_map(Members) ->
    Set#{map := Members#{Item => []}};
'Elixir.MapSet:put'(Other, Item) ->
    ?OF_SETS(put, [Other, Item]).

-spec 'Elixir.MapSet:delete'(term(), term()) -> map().
'Elixir.MapSet:delete'(?SET(Members) = Set, Item) when is_map(Members) ->
    Set#{map := maps:remove(Item, Members)};
'Elixir.MapSet:delete'(Other, Item) ->
    ?OF_SETS(delete, [Other, Item]).

-spec 'Elixir.MapSet:size'(term()) -> non_neg_integer().
'Elixir.MapSet:size'(?SET(Members)) when is_map(Members) -> map_size(Members);
'Elixir.MapSet:size'(Other) -> ?OF_SETS(size, [Other]).

-spec 'Elixir.MapSet:to_list'(term()) -> list().
'Elixir.MapSet:to_list'(?SET(Members)) when is_map(Members) -> maps:keys(Members);
'Elixir.MapSet:to_list'(Other) -> ?OF_SETS(to_list, [Other]).

-spec 'Elixir.MapSet:union'(term(), term()) -> map().
'Elixir.MapSet:union'(?SET(As) = Set, ?SET(Bs)) when is_map(As), is_map(Bs) ->
    Set#{map := maps:merge(As, Bs)};
'Elixir.MapSet:union'(A, B) ->
    ?OF_SETS(union, [A, B]).

-spec 'Elixir.MapSet:intersection'(term(), term()) -> map().
'Elixir.MapSet:intersection'(?SET(As) = Set, ?SET(Bs)) when is_map(As), is_map(Bs) ->
    {Few, Many} = by_size(As, Bs),
    Set#{map := maps:from_keys([Item || Item <- maps:keys(Few), is_map_key(Item, Many)], [])};
'Elixir.MapSet:intersection'(A, B) ->
    ?OF_SETS(intersection, [A, B]).

-spec 'Elixir.MapSet:difference'(term(), term()) -> map().
'Elixir.MapSet:difference'(?SET(As) = Set, ?SET(Bs)) when is_map(As), is_map(Bs) ->
    Set#{map := if
        map_size(As) < 2 * map_size(Bs) ->
            maps:from_keys([Item || Item <- maps:keys(As), not is_map_key(Item, Bs)], []);
        true ->
            without_keys(maps:keys(Bs), As)
    end};
'Elixir.MapSet:difference'(A, B) ->
    ?OF_SETS(difference, [A, B]).

-spec without_keys(list(), map()) -> map().
without_keys([Key | Keys], Map) -> without_keys(Keys, maps:remove(Key, Map));
without_keys(_, Map) -> Map.

-spec 'Elixir.MapSet:subset?'(term(), term()) -> boolean().
'Elixir.MapSet:subset?'(?SET(As), ?SET(Bs)) when is_map(As), is_map(Bs) ->
    map_size(As) =< map_size(Bs) andalso all_found(next_entries(0, As), Bs, true);
'Elixir.MapSet:subset?'(A, B) ->
    ?OF_SETS('subset?', [A, B]).

-spec 'Elixir.MapSet:disjoint?'(term(), term()) -> boolean().
'Elixir.MapSet:disjoint?'(?SET(As), ?SET(Bs)) when is_map(As), is_map(Bs) ->
    {Few, Many} = by_size(As, Bs),
    all_found(next_entries(0, Few), Many, false);
'Elixir.MapSet:disjoint?'(A, B) ->
    ?OF_SETS('disjoint?', [A, B]).

-spec by_size(map(), map()) -> {map(), map()}.
by_size(A, B) when map_size(A) > map_size(B) -> {B, A};
by_size(A, B) -> {A, B}.

%% Whether looking in `Map' gives this answer for every key.
-spec all_found(term(), map(), boolean()) -> boolean().
all_found({Key, _, Next}, Map, Answer) ->
    is_map_key(Key, Map) =:= Answer andalso all_found(Next, Map, Answer);
all_found([Path | Source], Map, Answer) ->
    all_found(next_entries(Path, Source), Map, Answer);
all_found(_, _, _) ->
    true.

%%% Access. For a struct it calls the struct's module, inside a handler.

-spec 'Elixir.Access:get'(term(), term()) -> term().
'Elixir.Access:get'(Data, Key) -> 'Elixir.Access:get'(Data, Key, nil).

-spec 'Elixir.Access:get'(term(), term(), term()) -> term().
'Elixir.Access:get'(Map, Key, Default) when ?IS_PLAIN_MAP(Map) ->
    case Map of
        #{Key := Value} -> Value;
        #{} -> Default
    end;
'Elixir.Access:get'(nil, _, Default) ->
    Default;
'Elixir.Access:get'(Data, Key, Default) ->
    case is_list(Data) andalso is_atom(Key) andalso {find_atom_key(Key, 1, Data)} of
        {{_, Value}} -> Value;
        {false} -> Default;
        _ -> eir:rarely(), eir:vm('Elixir.Access', get, [Data, Key, Default])
    end.

-spec 'Elixir.Access:get_and_update'(term(), term(), term()) -> term().
'Elixir.Access:get_and_update'(Map, Key, Fun) when ?IS_PLAIN_MAP(Map) ->
    'Elixir.Map':get_and_update(Map, Key, Fun);
'Elixir.Access:get_and_update'(List, Key, Fun) when is_list(List), is_atom(Key) ->
    eir:rarely(),
    'Elixir.Keyword':get_and_update(List, Key, Fun);
'Elixir.Access:get_and_update'(Data, Key, Fun) ->
    eir:rarely(),
    eir:vm('Elixir.Access', get_and_update, [Data, Key, Fun]).
