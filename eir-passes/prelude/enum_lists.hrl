%% The functions of Enum that make lists.

-spec 'Elixir.Enum:to_list'(term()) -> list().
'Elixir.Enum:to_list'(Enum) -> ?WHOLE_LIST(to_list, [Enum], listed, true, Items).

-spec 'Elixir.Enum:reverse'(term()) -> term().
'Elixir.Enum:reverse'(Enum) ->
    %% The library fails in another way on a list of one cell that is not proper.
    ?WHOLE_LIST(reverse, [Enum], folded, (Items =:= [] orelse is_list(tl(Items))),
                lists:reverse(Items, [])).

%%% Mapping

-spec 'Elixir.Enum:map'(term(), term()) -> list().
'Elixir.Enum:map'(Enum, Fun) ->
    ?WALK(map, [Enum, Fun], folded, is_function(Fun, 1),
          map_items(At, End, Step, Fun, ?LIKE(map, [?YES]))).

-spec map_items(term(), term(), integer(), fun((term()) -> term()), tuple()) -> list().
map_items(At, End, Step, Fun, Like) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    New = Fun(Item),
    [New | map_items(Rest, End, Step, Fun, Like)];
map_items(At, End, _, _, Like) ->
    ?ENDED(At, End, [], Like).

-spec 'Elixir.Enum:with_index'(term()) -> list().
'Elixir.Enum:with_index'(Enum) -> 'Elixir.Enum:with_index'(Enum, 0).

-spec 'Elixir.Enum:with_index'(term(), term()) -> list().
'Elixir.Enum:with_index'(Enum, How) ->
    ?WALK(with_index, [Enum, How], folded, (is_integer(How) orelse is_function(How, 2)),
          if
              is_integer(How) -> number_items(At, End, Step, How);
              true -> map_indexed(At, End, Step, 0, How)
          end).

-spec number_items(term(), term(), integer(), integer()) -> [{term(), integer()}].
number_items(At, End, Step, Index) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    [{Item, Index} | number_items(Rest, End, Step, Index + 1)];
number_items(At, End, _, _) ->
    ?ENDED(At, End, [], ?LIKE(with_index, [])).

-spec map_indexed(term(), term(), integer(), integer(), fun((_, _) -> term())) -> list().
map_indexed(At, End, Step, Index, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    New = Fun(Item, Index),
    [New | map_indexed(Rest, End, Step, ?SUCCESSOR(Index), Fun)];
map_indexed(At, End, _, _, _) ->
    ?ENDED(At, End, [], ?LIKE(with_index, [?EITHER])).

-define(LIKE_FLAT_MAP, {flat_map, {}, [fun erlang:tuple_to_list/1]}).

-spec 'Elixir.Enum:flat_map'(term(), term()) -> list().
'Elixir.Enum:flat_map'(Enum, Fun) ->
    ?WALK(flat_map, [Enum, Fun], folded, true, flat_map([], At, End, Step, Fun)).

-spec flat_map(term(), term(), term(), integer(), term()) -> list().
flat_map([Next | Pending], At, End, Step, Fun) ->
    [Next | flat_map(Pending, At, End, Step, Fun)];
flat_map([], At, End, Step, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    Pending =
        case Fun(Item) of
            List when is_list(List) -> List;
            Other -> 'Elixir.Enum:to_list'(Other)
        end,
    flat_map(Pending, Rest, End, Step, Fun);
flat_map([], At, End, _, _) ->
    ?ENDED(At, End, [], ?LIKE_FLAT_MAP);
flat_map(Improper, At, End, Step, Fun) ->
    %% The library joins the lists only after its last call of the fun.
    _ = shared_unjoined(At, End, Step, Fun),
    eir:fail(erlang, '++', [Improper, []]).

-spec shared_unjoined(term(), term(), integer(), term()) -> list().
shared_unjoined(At, End, Step, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    Given = Fun(Item),
    _ = is_list(Given) orelse eir:vm('Elixir.Enum', to_list, [Given]),
    shared_unjoined(Rest, End, Step, Fun);
shared_unjoined(At, End, _, _) ->
    ?ENDED(At, End, [], ?LIKE_FLAT_MAP).

-spec 'Elixir.Enum:map_reduce'(term(), term(), term()) -> {list(), term()}.
'Elixir.Enum:map_reduce'(Enum, Acc, Fun) ->
    ?WALK(map_reduce, [Enum, Acc, Fun], folded, is_function(Fun, 2),
          map_reduce(At, End, Step, [], Acc, Fun)).

-spec map_reduce(term(), term(), integer(), list(), term(), fun((_, _) -> _)) -> {list(), term()}.
map_reduce(At, End, Step, Done, Acc, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    {New, Next} = Fun(Item, Acc),
    map_reduce(Rest, End, Step, [New | Done], Next, Fun);
map_reduce(At, End, _, Done, Acc, _) ->
    ?ENDED(At, End, {lists:reverse(Done, []), Acc}, {map_reduce, 0, [[], fun lists:split/2]}).

-spec 'Elixir.Enum:scan'(term(), term(), term()) -> list().
'Elixir.Enum:scan'(Enum, Acc, Fun) ->
    ?WALK(scan, [Enum, Acc, Fun], folded, true, scan(At, End, Step, Acc, Fun)).

-spec scan(term(), term(), integer(), term(), term()) -> list().
scan(At, End, Step, Acc, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    Next = Fun(Item, Acc),
    [Next | scan(Rest, End, Step, Next, Fun)];
scan(At, End, _, _, _) ->
    ?ENDED(At, End, [], ?LIKE(scan, [nil, ?EITHER])).

%%% Choosing

-spec 'Elixir.Enum:filter'(term(), term()) -> list().
'Elixir.Enum:filter'(Enum, Fun) ->
    ?WALK(filter, [Enum, Fun], folded, true, keep_items(At, End, Step, Fun, filter)).

-spec 'Elixir.Enum:reject'(term(), term()) -> list().
'Elixir.Enum:reject'(Enum, Fun) ->
    ?WALK(reject, [Enum, Fun], folded, true,
          keep_items(At, End, Step, fun(Item) -> is_falsy(Fun(Item)) end, reject)).

-spec is_falsy(term()) -> boolean().
is_falsy(Term) -> Term =:= false orelse Term =:= nil.

-spec keep_items(term(), term(), integer(), term(), filter | reject) -> list().
keep_items(At, End, Step, Fun, Name) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    case Fun(Item) of
        No when ?IS_FALSY(No) -> keep_items(Rest, End, Step, Fun, Name);
        _ -> [Item | keep_items(Rest, End, Step, Fun, Name)]
    end;
keep_items(At, End, _, _, Name) ->
    ?ENDED(At, End, [], ?LIKE(Name, [?YES])).

-spec 'Elixir.Enum:take_while'(term(), term()) -> list().
'Elixir.Enum:take_while'(Enum, Fun) ->
    ?WALK(take_while, [Enum, Fun], listed, true, take_while(At, End, Step, Fun)).

-spec take_while(term(), term(), integer(), term()) -> list().
take_while(At, End, Step, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    case Fun(Item) of
        No when ?IS_FALSY(No) -> [];
        _ -> [Item | take_while(Rest, End, Step, Fun)]
    end;
take_while(At, End, _, _) ->
    ?ENDED(At, End, [], ?LIKE(take_while, [?YES])).

-spec 'Elixir.Enum:drop_while'(term(), term()) -> list().
'Elixir.Enum:drop_while'(Enum, Fun) ->
    ?WHOLE_LIST(drop_while, [Enum, Fun], folded, true, drop_while(Items, Fun)).

-spec drop_while(term(), term()) -> list().
drop_while([Item | Rest] = List, Fun) ->
    case Fun(Item) of
        No when ?IS_FALSY(No) -> List;
        _ -> drop_while(Rest, Fun)
    end;
drop_while(Tail, _) ->
    ?ENDED(Tail, [], [], ?LIKE(drop_while, [?YES])).

-spec 'Elixir.Enum:take'(term(), term()) -> list().
'Elixir.Enum:take'(List, Count) when is_list(List), is_integer(Count), Count < 0 ->
    last_cells(List, -Count);
'Elixir.Enum:take'(Enum, Count) when is_integer(Count), Count >= 0 ->
    ?WALK(take, [Enum, Count], listed, true, take_items(At, End, Step, Count));
'Elixir.Enum:take'(Enum, Count) ->
    %% The enumerable's own code makes this result, so its type is not taken on trust.
    eir:rarely(),
    case eir:vm('Elixir.Enum', take, [Enum, Count]) of
        Last when is_list(Last) -> Last
    end.

-spec take_items(term(), term(), integer(), non_neg_integer()) -> list().
take_items(_, _, _, 0) ->
    [];
take_items(At, End, Step, Count) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    [Item | take_items(Rest, End, Step, Count - 1)];
take_items(At, End, _, _) ->
    ?ENDED(At, End, [], ?LIKE(take, [3])).

-spec last_cells(list(), pos_integer()) -> list().
last_cells(List, Count) ->
    case drop_cells(List, length(List) - Count) of
        [_ | _] = Last -> Last;
        _ -> []
    end.

%% At most `Count' items of a proper list.
-spec first_cells(list(), integer()) -> list().
first_cells([Item | Rest], Count) when Count > 0 -> [Item | first_cells(Rest, Count - 1)];
first_cells(_, _) -> [].

-spec 'Elixir.Enum:drop'(term(), term()) -> term().
'Elixir.Enum:drop'(Enum, Count) ->
    ?WHOLE_LIST(drop, [Enum, Count], folded,
                (is_integer(Count) andalso (Count > 0 orelse is_list(Enum))),
                if
                    Count >= 0 -> drop_items(Items, Count, drop);
                    true -> first_cells(Items, length(Items) + Count)
                end).

-spec drop_items(term(), non_neg_integer(), drop | split) -> term().
drop_items(List, 0, _) -> List;
drop_items([_ | Rest], Count, Name) -> drop_items(Rest, Count - 1, Name);
drop_items(Tail, _, Name) -> ?ENDED(Tail, [], [], ?LIKE(Name, [3])).

-spec 'Elixir.Enum:split'(term(), term()) -> {list(), term()}.
'Elixir.Enum:split'(Enum, Count) ->
    ?WHOLE_LIST(split, [Enum, Count], folded, is_integer(Count),
                begin
                    Front = if
                        Count >= 0 -> Count;
                        true -> length('Elixir.Enum:reverse'(Items)) + Count
                    end,
                    {first_cells(Items, Front), drop_items(Items, max(Front, 0), split)}
                end).

-spec 'Elixir.Enum:uniq'(term()) -> list().
'Elixir.Enum:uniq'(Enum) ->
    ?WHOLE_LIST(uniq, [Enum], folded, true, unseen(Items, #{}, fun(Item) -> Item end)).

-spec 'Elixir.Enum:uniq_by'(term(), term()) -> list().
'Elixir.Enum:uniq_by'(Enum, Fun) ->
    ?WHOLE_LIST(uniq_by, [Enum, Fun], folded, true, unseen(Items, #{}, Fun)).

-spec unseen(term(), #{term() => []}, term()) -> list().
unseen([Item | Rest], Seen, Fun) ->
    Key = Fun(Item),
    case Seen of
        #{Key := _} -> unseen(Rest, Seen, Fun);
        #{} -> [Item | unseen(Rest, Seen#{Key => []}, Fun)]
    end;
unseen(Tail, _, _) ->
    ?ENDED(Tail, [], [], ?LIKE(uniq, [])).

-spec 'Elixir.Enum:dedup'(term()) -> list().
'Elixir.Enum:dedup'(Enum) ->
    ?WHOLE_LIST(dedup, [Enum], folded, true,
                first_of_runs(Items, fun(Item) -> Item end, ?LIKE(dedup, []))).

-spec 'Elixir.Enum:dedup_by'(term(), term()) -> list().
'Elixir.Enum:dedup_by'(Enum, Fun) ->
    ?WHOLE_LIST(dedup_by, [Enum, Fun], folded, true, first_of_runs(Items, Fun, ?LIKE(dedup_by, [?YES]))).

-spec first_of_runs(list(), term(), tuple()) -> list().
first_of_runs([Item | Rest], Fun, Like) -> [Item | after_run(Rest, Fun(Item), Fun, Like)];
first_of_runs([], _, _) -> [].

-spec after_run(term(), term(), term(), tuple()) -> list().
after_run([Item | Rest], Last, Fun, Like) ->
    case Fun(Item) of
        Last -> after_run(Rest, Last, Fun, Like);
        Key -> [Item | after_run(Rest, Key, Fun, Like)]
    end;
after_run(Tail, _, _, Like) ->
    ?ENDED(Tail, [], [], Like).

%%% Chunks

-spec 'Elixir.Enum:chunk_every'(term(), term()) -> list().
'Elixir.Enum:chunk_every'(Enum, Count) -> 'Elixir.Enum:chunk_every'(Enum, Count, Count, []).

-spec 'Elixir.Enum:chunk_every'(term(), term(), term()) -> list().
'Elixir.Enum:chunk_every'(Enum, Count, Step) -> 'Elixir.Enum:chunk_every'(Enum, Count, Step, []).

-spec 'Elixir.Enum:chunk_every'(term(), term(), term(), term()) -> list().
'Elixir.Enum:chunk_every'(Enum, Count, Step, Leftover) ->
    ?WHOLE_LIST(chunk_every, [Enum, Count, Step, Leftover], listed,
                (is_integer(Count) andalso Count > 0 andalso is_integer(Step) andalso Step > 0
                 andalso (Leftover =:= discard orelse is_list(Leftover))),
                chunks(Items, count_items(Items, 0), Count, Step, Leftover)).

-spec count_items(term(), non_neg_integer()) -> non_neg_integer().
count_items([_ | Rest], Count) -> count_items(Rest, ?SUCCESSOR(Count));
count_items(Tail, Count) -> ?ENDED(Tail, [], Count, ?LIKE(chunk_every, [2])).

-spec chunks(list(), integer(), pos_integer(), pos_integer(), discard | list()) -> [list()].
chunks(Items, Left, Count, Step, Leftover) when Left >= Count ->
    Chunk = first_cells(Items, Count),
    [Chunk | chunks(drop_cells(Items, Step), Left - Step, Count, Step, Leftover)];
chunks(_, Left, _, _, Leftover) when Left =< 0; Leftover =:= discard ->
    [];
chunks(Items, _, _, _, []) ->
    [Items];
chunks(Items, Left, Count, _, Leftover) ->
    [Items ++ take_items(Leftover, [], 0, Count - Left)].

-spec 'Elixir.Enum:chunk_by'(term(), term()) -> list().
'Elixir.Enum:chunk_by'(Enum, Fun) ->
    ?WHOLE_LIST(chunk_by, [Enum, Fun], listed, true,
                case Items of
                    [Item | Rest] -> runs(Rest, Items, 1, Fun(Item), Fun);
                    [] -> []
                end).

%% The run in hand is the first `Length' items of `Start'.
-spec runs(term(), list(), pos_integer(), term(), term()) -> [list()].
runs([Item | Rest] = Here, Start, Length, Last, Fun) ->
    case Fun(Item) of
        Last ->
            runs(Rest, Start, ?SUCCESSOR(Length), Last, Fun);
        Key ->
            Run = first_cells(Start, Length),
            [Run | runs(Rest, Here, 1, Key, Fun)]
    end;
runs(Tail, Start, _, _, _) ->
    ?ENDED(Tail, [], [Start], ?LIKE(chunk_by, [?YES])).

%%% Zipping

-spec 'Elixir.Enum:zip'(term(), term()) -> list().
'Elixir.Enum:zip'(Left, Right) when is_list(Left), is_list(Right) ->
    zip_lists(Left, Right, fun(A, B) -> {A, B} end, []);
'Elixir.Enum:zip'(Left, Right) ->
    case shared_zip(Left, Right) of
        none -> eir:library('Elixir.Enum', zip, [Left, Right]);
        Pairs -> Pairs
    end.

-spec 'Elixir.Enum:zip_with'(term(), term(), term()) -> list().
'Elixir.Enum:zip_with'(Left, Right, Fun) ->
    Both = if
        is_list(Left), is_list(Right) -> {Left, Right};
        true -> shared_equal_fronts(Left, Right)
    end,
    case Both of
        {Lefts, Rights} when is_function(Fun, 2) -> zip_lists(Lefts, Rights, Fun, [?EITHER]);
        _ -> eir:library('Elixir.Enum', zip_with, [Left, Right, Fun])
    end.

-spec zip_lists(term(), term(), fun((_, _) -> term()), list()) -> list().
zip_lists([A | As], [B | Bs], Fun, Args) ->
    New = Fun(A, B),
    [New | zip_lists(As, Bs, Fun, Args)];
zip_lists(As, Bs, _, _) when As =:= []; Bs =:= [] ->
    [];
zip_lists(As, Bs, _, Args) ->
    Name = if Args =:= [] -> zip; true -> zip_with end,
    eir:fail(erlang, apply, ['Elixir.Enum', Name, [[nil | As], [nil | Bs] | Args]]).

-spec shared_zip(term(), term()) -> list() | none.
shared_zip(Left, Right) ->
    case shared_equal_fronts(Left, Right) of
        {Lefts, Rights} -> zip_lists(Lefts, Rights, fun(A, B) -> {A, B} end, []);
        none -> none
    end.

%% Both as lists, of which a range's is no longer than the other.
-spec shared_equal_fronts(term(), term()) -> {list(), list()} | none.
shared_equal_fronts(Left, Right) ->
    case {proper_count(Left), proper_count(Right)} of
        {A, B} when A =:= none; B =:= none -> none;
        {A, B} -> {front_of(Left, min(A, B)), front_of(Right, min(A, B))}
    end.

-spec proper_count(term()) -> non_neg_integer() | none.
proper_count(List) when length(List) >= 0 -> length(List);
proper_count(Enum) -> shared_item_count(Enum).

-spec front_of(term(), non_neg_integer()) -> list().
front_of(List, _) when is_list(List) ->
    List;
front_of(Enum, Count) ->
    case shared_cursor(Enum, listed) of
        {List, [], _} -> List;
        {First, _, Step} -> count_up(First, First + Count * Step, Step)
    end.

-spec 'Elixir.Enum:zip'(term()) -> term().
'Elixir.Enum:zip'(Lists) ->
    case are_proper(Lists) of
        true -> map_rows(Lists, fun(Row) -> list_to_tuple(Row) end);
        false -> eir:library('Elixir.Enum', zip, [Lists])
    end.

-spec 'Elixir.Enum:zip_with'(term(), term()) -> term().
'Elixir.Enum:zip_with'(Lists, Fun) ->
    case are_proper(Lists) of
        true -> map_rows(Lists, Fun);
        false -> eir:library('Elixir.Enum', zip_with, [Lists, Fun])
    end.

-spec are_proper(term()) -> boolean().
are_proper([List | Lists]) -> is_proper(List) andalso are_proper(Lists);
are_proper(Tail) -> Tail =:= [].

-spec map_rows([list()], term()) -> list().
map_rows(Lists, Fun) ->
    case Lists =:= [] orelse lists:member([], Lists) of
        true ->
            [];
        false ->
            New = Fun([Head || [Head | _] <- Lists]),
            [New | map_rows([Tail || [_ | Tail] <- Lists], Fun)]
    end.

-spec 'Elixir.Enum:unzip'(term()) -> {list(), list()}.
'Elixir.Enum:unzip'(Enum) ->
    ?WHOLE_LIST(unzip, [Enum], folded, true,
                begin Firsts = firsts(Items, Enum), {Firsts, seconds(Items)} end).

-spec firsts(term(), term()) -> list().
firsts([{First, _} | Rest], Enum) -> [First | firsts(Rest, Enum)];
firsts([], _) -> [];
firsts(_, Enum) -> eir:fail('Elixir.Enum', unzip, [Enum]).

-spec seconds([{term(), term()}]) -> list().
seconds([{_, Second} | Rest]) -> [Second | seconds(Rest)];
seconds(_) -> [].

%%% Sorting

-spec 'Elixir.Enum:sort'(term()) -> term().
'Elixir.Enum:sort'(List) when is_list(List) ->
    lists:sort(List);
'Elixir.Enum:sort'(Enum) ->
    case shared_sorted_plainly(Enum) of
        none -> eir:library('Elixir.Enum', sort, [Enum]);
        Sorted -> Sorted
    end.

-spec 'Elixir.Enum:sort'(term(), term()) -> term().
'Elixir.Enum:sort'(Enum, Sorter) ->
    case direction(Sorter) of
        custom when is_list(Enum) ->
            case comparer(Sorter) of
                none -> eir:library('Elixir.Enum', sort, [Enum, Sorter]);
                Comparer -> lists:sort(Comparer, Enum)
            end;
        custom ->
            eir:library('Elixir.Enum', sort, [Enum, Sorter]);
        Direction ->
            case shared_sorted_plainly(Enum) of
                none -> eir:library('Elixir.Enum', sort, [Enum, Sorter]);
                Sorted when Direction =:= asc -> Sorted;
                Sorted -> lists:reverse(Sorted, [])
            end
    end.

-spec direction(term()) -> asc | desc | custom.
direction(Sorter) when Sorter =:= asc; Sorter =:= desc -> Sorter;
direction(Sorter) ->
    case {Sorter =:= fun erlang:'=<'/2, Sorter =:= fun erlang:'>='/2} of
        {true, _} -> asc;
        {_, true} -> desc;
        _ -> custom
    end.

-spec comparer(term()) -> fun((term(), term()) -> term()) | none.
comparer(Fun) when is_function(Fun, 2) -> Fun;
comparer(Module) when is_atom(Module) -> comparer({asc, Module});
comparer({asc, Module}) when is_atom(Module) -> fun(A, B) -> Module:compare(A, B) =/= gt end;
comparer({desc, Module}) when is_atom(Module) -> fun(A, B) -> Module:compare(A, B) =/= lt end;
comparer(_) -> none.

%% In ascending order, if there is only one such. Versions differ on where 1 and 1.0 go.
-spec shared_sorted_plainly(term()) -> list() | none.
shared_sorted_plainly(Enum) ->
    case if is_list(Enum) -> Enum; true -> shared_items(Enum, listed) end of
        [_ | _] = Items ->
            case sorted_by(?WHOLE, Items) of
                unsorted -> none;
                Sorted -> case are_ties_exact(Sorted) of true -> Sorted; false -> none end
            end;
        Other ->
            Other
    end.

-spec are_ties_exact(list()) -> boolean().
are_ties_exact([A | [B | _] = Tail]) -> (A /= B orelse A =:= B) andalso are_ties_exact(Tail);
are_ties_exact(_) -> true.

-spec 'Elixir.Enum:sort_by'(term(), term()) -> list().
'Elixir.Enum:sort_by'(Enum, Fun) ->
    ?WHOLE_LIST(sort_by, [Enum, Fun], folded, is_function(Fun, 1),
                seconds(lists:keysort(1, keyed(Items, Fun, asc)))).

-spec 'Elixir.Enum:sort_by'(term(), term(), term()) -> list().
'Elixir.Enum:sort_by'(Enum, Fun, Sorter) ->
    Comparer = comparer(Sorter),
    ?WHOLE_LIST(sort_by, [Enum, Fun, Sorter], folded,
                (is_function(Fun, 1) andalso Comparer =/= none),
                begin
                    Keyed = keyed(Items, Fun, Sorter),
                    case direction(Sorter) of
                        asc -> seconds(lists:keysort(1, Keyed));
                        desc -> seconds_reversed(lists:keysort(1, lists:reverse(Keyed, [])), []);
                        custom ->
                            seconds(lists:sort(fun({A, _}, {B, _}) -> Comparer(A, B) end, Keyed))
                    end
                end).

-spec keyed(list(), fun((term()) -> term()), term()) -> [{term(), term()}].
keyed(Items, Fun, Sorter) ->
    Like = if Sorter =:= desc -> ?LIKE(sort_by, [?YES, desc]); true -> ?LIKE(map, [?YES]) end,
    map_items(Items, [], 0, fun(Item) -> {Fun(Item), Item} end, Like).

-spec seconds_reversed([{term(), term()}], list()) -> list().
seconds_reversed([{_, Second} | Rest], Done) -> seconds_reversed(Rest, [Second | Done]);
seconds_reversed(_, Done) -> Done.
