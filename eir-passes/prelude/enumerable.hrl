%% What the stand-ins for Enum are made of.
%%
%% The library has a loop for each kind of collection, and each would get its own copy of the caller's
%% fun. Here one loop serves all, through a cursor of three values:
%%
%%   At        End                           Step
%%   a list    []                            0          lists, and the items of maps and sets
%%   a number  the first one past the range  its step   ranges
%%
%% Where the kind of collection is known, the other half of the loop folds away.
%%
%% The library visits a large map in one of two orders: `folded' is that of maps:fold/3, and `listed'
%% that of maps:to_list/1.

-define(RANGE(First, Last, Step),
        #{'__struct__' := 'Elixir.Range', first := First, last := Last, step := Step}).
-define(IS_RANGE(First, Last, Step),
        is_integer(First), is_integer(Last), is_integer(Step), Step =/= 0).
-define(SET(Members), #{'__struct__' := 'Elixir.MapSet', map := Members}).
-define(IS_PLAIN_MAP(Term), is_map(Term), not is_map_key('__struct__', Term)).
-define(IS_FALSY(Term), Term =:= false; Term =:= nil).

-define(HAS_ITEM(At, End), is_list(At), At =/= []; End =/= [], is_integer(At), At =/= End).

%% Binds `Item' and `Rest'.
-define(TAKE(At, Step, Item, Rest),
    case At of
        [Item | Rest] -> ok;
        _ -> Item = At, Rest = At + Step
    end).

%% `Result', unless the cursor has stopped at the tail of an improper list. Then the library is left to
%% fail on that tail. `Like' is a call that gets so far with no effect: the function's name, an item to
%% put twice before the tail, and the other arguments.
-define(ENDED(At, End, Result, Like),
    if
        At =:= []; End =/= [] -> Result;
        true ->
            eir:fail(erlang, apply, ['Elixir.Enum', element(1, Like),
                                     [[element(2, Like), element(2, Like) | At] | element(3, Like)]])
    end).

-define(LIKE(Name, Args), {Name, nil, Args}).
-define(YES, fun erlang:is_atom/1).
-define(NO, fun erlang:is_pid/1).
-define(EITHER, fun erlang:min/2).

%% Binds `At', `End' and `Step'. The last is `none' if `Enum' has no cursor.
-define(CURSOR(Enum, Order),
    case {eir:has_proved_keys(Enum), Enum} of
        _ when is_list(Enum) ->
            At = Enum, End = [], Step = 0;
        {true, ?RANGE(First, Last, By)} when ?IS_RANGE(First, Last, By) ->
            At = First, End = range_end(First, Last, By), Step = By;
        _ ->
            {At, End, Step} = shared_cursor(Enum, Order)
    end).

%% The body of a stand-in for Enum's `Name'. If the first of `Args' has a cursor and `Guard' holds, that
%% is bound for `Loop'. Otherwise the library makes the call.
-define(WALK(Name, Args, Order, Guard, Loop),
    ?CURSOR(Enum, Order),
    if
        Step =/= none, Guard -> Loop;
        true -> eir:library('Elixir.Enum', Name, Args)
    end).

%% The same for a `Body' that wants all of `Enum' as the list `Items'.
-define(WHOLE_LIST(Name, Args, Order, Guard, Body),
    case if is_list(Enum) -> Enum; true -> shared_items(Enum, Order) end of
        Items when Items =/= none, Guard -> Body;
        _ -> eir:library('Elixir.Enum', Name, Args)
    end).

-spec shared_cursor(term(), folded | listed) ->
    {list() | integer(), [] | integer(), integer() | none}.
shared_cursor(?RANGE(First, Last, Step), _) when ?IS_RANGE(First, Last, Step) ->
    {First, range_end(First, Last, Step), Step};
shared_cursor(?SET(Members), _) when is_map(Members) ->
    {maps:keys(Members), [], 0};
shared_cursor(Map, Order) when ?IS_PLAIN_MAP(Map) ->
    case Order of
        folded when map_size(Map) > 32 -> {entry_pairs(next_entries(0, Map)), [], 0};
        _ -> {list_pairs(Map, 0, []), [], 0}
    end;
shared_cursor(_, _) ->
    {[], [], none}.

-spec shared_items(term(), folded | listed) -> list() | none.
shared_items(Enum, Order) ->
    case shared_cursor(Enum, Order) of
        {_, _, none} -> none;
        {List, _, _} when is_list(List) -> List;
        {First, End, Step} -> count_up(First, End, Step)
    end.

-spec range_end(integer(), integer(), integer()) -> integer().
range_end(First, Last, 1) -> max(First, Last + 1);
range_end(First, Last, Step) -> shared_stepped_end(First, Last, Step).

-spec shared_stepped_end(integer(), integer(), integer()) -> integer().
shared_stepped_end(First, Last, Step) when Step > 0, First > Last; Step < 0, First < Last -> First;
shared_stepped_end(First, Last, Step) -> First + ((Last - First) div Step + 1) * Step.

-spec count_up(integer(), integer(), integer()) -> [integer()].
count_up(End, End, _) -> [];
count_up(N, End, Step) -> [N | count_up(N + Step, End, Step)].

-spec entry_pairs(term()) -> [{term(), term()}].
entry_pairs({Key, Value, Next}) -> [{Key, Value} | entry_pairs(Next)];
entry_pairs([Path | Map]) -> entry_pairs(next_entries(Path, Map));
entry_pairs(_) -> [].

%% How many items a range, a set or a map has.
-spec shared_item_count(term()) -> non_neg_integer() | none.
shared_item_count(?RANGE(First, Last, Step)) when ?IS_RANGE(First, Last, Step) ->
    (shared_stepped_end(First, Last, Step) - First) div Step;
shared_item_count(?SET(Members)) when is_map(Members) ->
    map_size(Members);
shared_item_count(Map) when ?IS_PLAIN_MAP(Map) ->
    map_size(Map);
shared_item_count(_) ->
    none.

%% Whether copying this out of native code would cost more than a trip into the VM.
-spec is_bulky(term()) -> boolean().
is_bulky(List) when is_list(List) -> has_cells(List, 30);
is_bulky(Binary) when is_binary(Binary) -> byte_size(Binary) > 500;
is_bulky(Count) when is_integer(Count) -> Count > 500;
is_bulky(Enum) -> case shared_item_count(Enum) of none -> false; Count -> Count > 500 end.

-spec has_cells(term(), non_neg_integer()) -> boolean().
has_cells([_ | Rest], Count) -> Count =:= 0 orelse has_cells(Rest, Count - 1);
has_cells(_, _) -> false.

%%% Streams. The library joins their stages in a loop, which hides from the optimiser what calls what.

-spec 'Elixir.Enumerable.Stream:reduce'(term(), term(), term()) -> term().
'Elixir.Enumerable.Stream:reduce'(#{enum := Enum, funs := Stages} = Stream, Acc, Fun) when is_list(Stages) ->
    Last = fun(Item, [Before]) -> {Command, After} = Fun(Item, Before), {Command, [After]} end,
    Step = case Stages of
        [A] -> A(Last);
        [A, B] -> B(A(Last));
        [A, B, C] -> C(B(A(Last)));
        _ -> lists:foldl(fun(Stage, Next) -> Stage(Next) end, Last, Stages)
    end,
    Joined = fun(Start, _) -> 'Elixir.Enumerable':reduce(Enum, Start, Step) end,
    eir:original('Elixir.Enumerable.Stream', reduce, [Stream#{enum := Joined, funs := []}, Acc, Fun]);
'Elixir.Enumerable.Stream:reduce'(Other, Acc, Fun) ->
    eir:fail('Elixir.Enumerable.Stream', reduce, [Other, Acc, Fun]).
