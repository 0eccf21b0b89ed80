%% The functions of Enum that make one value of a collection.

-spec 'Elixir.Enum:reduce'(term(), term(), term()) -> term().
'Elixir.Enum:reduce'(Enum, Acc, Fun) ->
    ?WALK(reduce, [Enum, Acc, Fun], folded, is_function(Fun, 2),
          reduce(At, End, Step, Acc, Fun, ?LIKE(reduce, [nil, ?EITHER]))).

-spec 'Elixir.Enum:reduce'(term(), term()) -> term().
'Elixir.Enum:reduce'(Enum, Fun) ->
    ?WALK(reduce, [Enum, Fun], listed,
          (is_function(Fun, 2) andalso (is_list(At) andalso At =/= [] andalso is_list(tl(At))
                                        orelse End =/= [] andalso At =/= End)),
          begin ?TAKE(At, Step, Head, Rest), reduce(Rest, End, Step, Head, Fun, ?LIKE(reduce, [?EITHER])) end).

-spec reduce(term(), term(), integer(), term(), fun((term(), term()) -> term()), tuple()) -> term().
reduce(At, End, Step, Acc, Fun, Like) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    reduce(Rest, End, Step, Fun(Item, Acc), Fun, Like);
reduce(At, End, _, Acc, _, Like) ->
    ?ENDED(At, End, Acc, Like).

-spec 'Elixir.Enum:reduce_while'(term(), term(), term()) -> term().
'Elixir.Enum:reduce_while'(Enum, Acc, Fun) ->
    ?WALK(reduce_while, [Enum, Acc, Fun], listed, true, reduce_while(At, End, Step, Acc, Fun)).

-spec reduce_while(term(), term(), integer(), term(), term()) -> term().
reduce_while(At, End, Step, Acc, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    case Fun(Item, Acc) of
        {cont, Next} -> reduce_while(Rest, End, Step, Next, Fun);
        {halt, Result} -> Result;
        {suspend, Result} -> Result;
        Other -> eir:fail('Elixir.Enumerable.List', reduce, [[], Other, Fun])
    end;
reduce_while(At, End, _, Acc, _) ->
    ?ENDED(At, End, Acc, {reduce_while, {cont, []}, [[], ?EITHER]}).

-spec 'Elixir.Enum:each'(term(), term()) -> ok.
'Elixir.Enum:each'(Enum, Fun) ->
    ?WALK(each, [Enum, Fun], folded, is_function(Fun, 1),
          reduce(At, End, Step, ok, fun(Item, _) -> Fun(Item), ok end, ?LIKE(each, [?YES]))).

%%% Counting

-spec 'Elixir.Enum:count'(term()) -> term().
'Elixir.Enum:count'(List) when is_list(List) ->
    length(List);
'Elixir.Enum:count'(Enum) ->
    case shared_item_count(Enum) of
        none -> eir:library('Elixir.Enum', count, [Enum]);
        Count -> Count
    end.

-spec 'Elixir.Enum:empty?'(term()) -> term().
'Elixir.Enum:empty?'(List) when is_list(List) ->
    List =:= [];
'Elixir.Enum:empty?'(Enum) ->
    case shared_item_count(Enum) of
        none -> eir:library('Elixir.Enum', 'empty?', [Enum]);
        Count -> Count =:= 0
    end.

-spec 'Elixir.Enum:count'(term(), term()) -> term().
'Elixir.Enum:count'(Enum, Fun) ->
    ?WALK(count, [Enum, Fun], folded, is_function(Fun, 1), count_if(At, End, Step, 0, Fun)).

-spec count_if(term(), term(), integer(), integer(), fun((term()) -> term())) -> integer().
count_if(At, End, Step, Count, Fun) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    case Fun(Item) of
        No when ?IS_FALSY(No) -> count_if(Rest, End, Step, Count, Fun);
        _ -> count_if(Rest, End, Step, ?SUCCESSOR(Count), Fun)
    end;
count_if(At, End, _, Count, _) ->
    ?ENDED(At, End, Count, ?LIKE(count, [?YES])).

-spec 'Elixir.Enum:sum'(term()) -> term().
'Elixir.Enum:sum'(Enum) ->
    ?WALK(sum, [Enum], folded, true,
          if
              End =:= [] -> sum_items(At, 0);
              true -> (End - At) div Step * (At + End - Step) div 2
          end).

-spec sum_items(term(), number()) -> number().
sum_items([Item | Rest], Sum) -> sum_items(Rest, Item + Sum);
sum_items(Tail, Sum) -> ?ENDED(Tail, [], Sum, {sum, 0, []}).

-spec 'Elixir.Enum:frequencies'(term()) -> term().
'Elixir.Enum:frequencies'(Enum) ->
    ?WALK(frequencies, [Enum], folded, true,
          reduce(At, End, Step, #{}, fun tally/2, ?LIKE(frequencies, []))).

-spec 'Elixir.Enum:frequencies_by'(term(), term()) -> term().
'Elixir.Enum:frequencies_by'(Enum, Fun) ->
    ?WALK(frequencies_by, [Enum, Fun], folded, is_function(Fun, 1),
          reduce(At, End, Step, #{}, fun(Item, Counts) -> tally(Fun(Item), Counts) end,
                 ?LIKE(frequencies_by, [?YES]))).

-spec tally(term(), #{term() => pos_integer()}) -> #{term() => pos_integer()}.
tally(Key, Counts) ->
    Before = case Counts of #{Key := Count} -> Count; #{} -> 0 end,
    Counts#{Key => Before + 1}.

%%% Searching

-spec 'Elixir.Enum:all?'(term()) -> term().
'Elixir.Enum:all?'(Enum) ->
    ?WALK('all?', [Enum], listed, true,
          holds_for_all(At, End, Step, fun(Item) -> Item end, [])).

-spec 'Elixir.Enum:all?'(term(), term()) -> term().
'Elixir.Enum:all?'(Enum, Fun) ->
    ?WALK('all?', [Enum, Fun], listed, true, holds_for_all(At, End, Step, Fun, [?YES])).

-spec holds_for_all(term(), term(), integer(), term(), list()) -> boolean().
holds_for_all(At, End, Step, Fun, Args) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    case Fun(Item) of
        No when ?IS_FALSY(No) -> false;
        _ -> holds_for_all(Rest, End, Step, Fun, Args)
    end;
holds_for_all(At, End, _, _, Args) ->
    ?ENDED(At, End, true, {'all?', true, Args}).

-spec 'Elixir.Enum:any?'(term()) -> term().
'Elixir.Enum:any?'(Enum) ->
    ?WALK('any?', [Enum], listed, true,
          find(At, End, Step, false, fun(Item) -> Item end, fun(_, _, _) -> true end,
               ?LIKE('any?', []))).

-spec 'Elixir.Enum:any?'(term(), term()) -> term().
'Elixir.Enum:any?'(Enum, Fun) ->
    ?WALK('any?', [Enum, Fun], listed, true,
          find(At, End, Step, false, Fun, fun(_, _, _) -> true end, ?LIKE('any?', [?NO]))).

-spec 'Elixir.Enum:find'(term(), term()) -> term().
'Elixir.Enum:find'(Enum, Fun) -> 'Elixir.Enum:find'(Enum, nil, Fun).

-spec 'Elixir.Enum:find'(term(), term(), term()) -> term().
'Elixir.Enum:find'(Enum, Default, Fun) ->
    ?WALK(find, [Enum, Default, Fun], listed, true,
          find(At, End, Step, Default, Fun, fun(Item, _, _) -> Item end, ?LIKE(find, [?NO]))).

-spec 'Elixir.Enum:find_value'(term(), term()) -> term().
'Elixir.Enum:find_value'(Enum, Fun) -> 'Elixir.Enum:find_value'(Enum, nil, Fun).

-spec 'Elixir.Enum:find_value'(term(), term(), term()) -> term().
'Elixir.Enum:find_value'(Enum, Default, Fun) ->
    ?WALK(find_value, [Enum, Default, Fun], listed, true,
          find(At, End, Step, Default, Fun, fun(_, Value, _) -> Value end, ?LIKE(find_value, [?NO]))).

-spec 'Elixir.Enum:find_index'(term(), term()) -> term().
'Elixir.Enum:find_index'(Enum, Fun) ->
    ?WALK(find_index, [Enum, Fun], listed, true,
          find(At, End, Step, nil, Fun, fun(_, _, Index) -> Index end, ?LIKE(find_index, [?NO]))).

%% `Answer' gets the first item that passes, what `Fun' gave for it, and its index.
-spec find(term(), term(), integer(), term(), term(), fun((_, _, _) -> term()), tuple()) -> term().
find(At, End, Step, Default, Fun, Answer, Like) -> find(At, End, Step, 0, Default, Fun, Answer, Like).

-spec find(term(), term(), integer(), integer(), term(), term(), fun((_, _, _) -> _), tuple()) -> term().
find(At, End, Step, Index, Default, Fun, Answer, Like) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    case Fun(Item) of
        No when ?IS_FALSY(No) -> find(Rest, End, Step, ?SUCCESSOR(Index), Default, Fun, Answer, Like);
        Value -> Answer(Item, Value, Index)
    end;
find(At, End, _, _, Default, _, _, Like) ->
    ?ENDED(At, End, Default, Like).

-spec 'Elixir.Enum:member?'(term(), term()) -> term().
'Elixir.Enum:member?'(List, Item) when is_list(List) ->
    lists:member(Item, List);
'Elixir.Enum:member?'(?SET(Members), Item) when is_map(Members) ->
    is_map_key(Item, Members);
'Elixir.Enum:member?'(?RANGE(First, Last, Step), Item) when ?IS_RANGE(First, Last, Step) ->
    is_integer(Item) andalso
        if
            Step > 0 -> First =< Item andalso Item =< Last;
            true -> Last =< Item andalso Item =< First
        end andalso (Item - First) rem Step =:= 0;
'Elixir.Enum:member?'(Map, Item) when ?IS_PLAIN_MAP(Map) ->
    case Item of
        {Key, Value} when map_get(Key, Map) =:= Value -> true;
        _ -> false
    end;
'Elixir.Enum:member?'(Enum, Item) ->
    eir:library('Elixir.Enum', 'member?', [Enum, Item]).

-spec 'Elixir.Enum:at'(term(), term()) -> term().
'Elixir.Enum:at'(Enum, Index) -> 'Elixir.Enum:at'(Enum, Index, nil).

-spec 'Elixir.Enum:at'(term(), term(), term()) -> term().
'Elixir.Enum:at'(Enum, Index, Default) ->
    case items_from(Enum, Index) of
        [Item | _] -> Item;
        [] -> Default;
        _ -> eir:library('Elixir.Enum', at, [Enum, Index, Default])
    end.

-spec 'Elixir.Enum:fetch'(term(), term()) -> term().
'Elixir.Enum:fetch'(Enum, Index) ->
    case items_from(Enum, Index) of
        [Item | _] -> {ok, Item};
        [] -> error;
        _ -> eir:library('Elixir.Enum', fetch, [Enum, Index])
    end.

-spec 'Elixir.Enum:fetch!'(term(), term()) -> term().
'Elixir.Enum:fetch!'(Enum, Index) ->
    case items_from(Enum, Index) of
        [Item | _] -> Item;
        _ -> eir:library('Elixir.Enum', 'fetch!', [Enum, Index])
    end.

%% A list that starts with the item at `Index', if there is one. No list if the call is unusual.
-spec items_from(term(), term()) -> term().
items_from(List, Index) when is_list(List), is_integer(Index), Index >= 0 ->
    drop_cells(List, Index);
items_from(Enum, Index) when is_integer(Index) ->
    shared_counted_items_from(Enum, Index);
items_from(_, _) ->
    none.

-spec shared_counted_items_from(term(), integer()) -> term().
shared_counted_items_from(Enum, Index) ->
    case if is_list(Enum) -> length(Enum); true -> shared_item_count(Enum) end of
        none -> none;
        Count when Index >= Count; Index < -Count -> [];
        Count ->
            Position = if Index < 0 -> Index + Count; true -> Index end,
            case if is_list(Enum) -> {Enum, [], 0}; true -> shared_cursor(Enum, listed) end of
                {List, [], _} -> drop_cells(List, Position);
                {First, _, Step} -> [First + Position * Step]
            end
    end.

%% Stops early at the end of the list, which need not be proper.
-spec drop_cells(term(), non_neg_integer()) -> term().
drop_cells([_ | Rest], Count) when Count > 0 -> drop_cells(Rest, Count - 1);
drop_cells(Rest, _) -> Rest.

%%% Extremes. Of equal items, the first wins.

-define(WALK_FROM_FIRST(Name, Args, Guard, Loop),
    ?WALK(Name, Args, folded,
          (Guard andalso (is_list(At) andalso At =/= [] orelse End =/= [] andalso At =/= End)),
          begin ?TAKE(At, Step, Head, Rest), Loop end)).

-spec 'Elixir.Enum:min'(term()) -> term().
'Elixir.Enum:min'(Enum) ->
    ?WALK_FROM_FIRST(min, [Enum], true,
                     if End =:= [] -> least(Rest, Head); true -> min(Head, End - Step) end).

-spec least(term(), term()) -> term().
least([Item | Rest], Least) when Item < Least -> least(Rest, Item);
least([_ | Rest], Least) -> least(Rest, Least);
least(Tail, Least) -> ?ENDED(Tail, [], Least, ?LIKE(min, [])).

-spec 'Elixir.Enum:max'(term()) -> term().
'Elixir.Enum:max'(Enum) ->
    ?WALK_FROM_FIRST(max, [Enum], true,
                     if End =:= [] -> greatest(Rest, Head); true -> max(Head, End - Step) end).

-spec greatest(term(), term()) -> term().
greatest([Item | Rest], Greatest) when Item > Greatest -> greatest(Rest, Item);
greatest([_ | Rest], Greatest) -> greatest(Rest, Greatest);
greatest(Tail, Greatest) -> ?ENDED(Tail, [], Greatest, ?LIKE(max, [])).

-spec 'Elixir.Enum:min_max'(term()) -> term().
'Elixir.Enum:min_max'(Enum) ->
    ?WALK_FROM_FIRST(min_max, [Enum], true,
                     if
                         End =:= [] -> extremes(Rest, Head, Head);
                         true -> {min(Head, End - Step), max(Head, End - Step)}
                     end).

-spec extremes(term(), term(), term()) -> {term(), term()}.
extremes([Item | Rest], Least, Greatest) when Item < Least -> extremes(Rest, Item, Greatest);
extremes([Item | Rest], Least, Greatest) when Item > Greatest -> extremes(Rest, Least, Item);
extremes([_ | Rest], Least, Greatest) -> extremes(Rest, Least, Greatest);
extremes(Tail, Least, Greatest) -> ?ENDED(Tail, [], {Least, Greatest}, ?LIKE(min_max, [])).

-spec 'Elixir.Enum:min_by'(term(), term()) -> term().
'Elixir.Enum:min_by'(Enum, Fun) ->
    ?WALK_FROM_FIRST(min_by, [Enum, Fun], is_function(Fun, 1),
                     best(Rest, End, Step, Head, Fun(Head), Fun, fun(A, B) -> A < B end)).

-spec 'Elixir.Enum:max_by'(term(), term()) -> term().
'Elixir.Enum:max_by'(Enum, Fun) ->
    ?WALK_FROM_FIRST(max_by, [Enum, Fun], is_function(Fun, 1),
                     best(Rest, End, Step, Head, Fun(Head), Fun, fun(A, B) -> A > B end)).

-spec best(term(), term(), integer(), term(), term(), fun((_) -> _), fun((_, _) -> _)) -> term().
best(At, End, Step, Best, BestKey, Fun, Beats) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    Key = Fun(Item),
    case Beats(Key, BestKey) of
        true -> best(Rest, End, Step, Item, Key, Fun, Beats);
        false -> best(Rest, End, Step, Best, BestKey, Fun, Beats)
    end;
best(At, End, _, Best, _, _, _) ->
    ?ENDED(At, End, Best, ?LIKE(min_by, [?YES])).

%%% Text

-spec 'Elixir.Enum:join'(term()) -> term().
'Elixir.Enum:join'(Enum) -> 'Elixir.Enum:join'(Enum, <<>>).

-spec 'Elixir.Enum:join'(term(), term()) -> binary().
'Elixir.Enum:join'(Enum, Joiner) ->
    ?WALK(join, [Enum, Joiner], folded, is_binary(Joiner),
          joined(texts(At, End, Step, Joiner, fun(Item) -> Item end, join), Joiner)).

-spec 'Elixir.Enum:map_join'(term(), term()) -> term().
'Elixir.Enum:map_join'(Enum, Fun) -> 'Elixir.Enum:map_join'(Enum, <<>>, Fun).

-spec 'Elixir.Enum:map_join'(term(), term(), term()) -> binary().
'Elixir.Enum:map_join'(Enum, Joiner, Fun) ->
    ?WALK(map_join, [Enum, Joiner, Fun], folded, is_binary(Joiner),
          joined(texts(At, End, Step, Joiner, Fun, map_join), Joiner)).

%% Each text comes after a joiner, unless that is empty.
-spec texts(term(), term(), integer(), binary(), term(), join | map_join) -> list().
texts(At, End, Step, Joiner, Fun, Name) when ?HAS_ITEM(At, End) ->
    ?TAKE(At, Step, Item, Rest),
    Text =
        case Fun(Item) of
            Binary when is_binary(Binary) -> Binary;
            Integer when is_integer(Integer) -> integer_to_binary(Integer);
            Other -> 'Elixir.String.Chars':to_string(Other)
        end,
    case byte_size(Joiner) of
        0 -> [Text | texts(Rest, End, Step, Joiner, Fun, Name)];
        _ -> [Joiner, Text | texts(Rest, End, Step, Joiner, Fun, Name)]
    end;
texts(At, End, _, Joiner, _, Name) ->
    ?ENDED(At, End, [], ?LIKE(Name, [Joiner | if Name =:= join -> []; true -> [?YES] end])).

-spec joined(list(), binary()) -> binary().
joined([_ | Texts], Joiner) when byte_size(Joiner) > 0 -> iolist_to_binary(Texts);
joined(Texts, _) -> iolist_to_binary(Texts).
