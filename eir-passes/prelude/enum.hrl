%% Enum.reduce/3, which `for' and most of Enum are made of. The library has a loop for each kind of
%% collection, and each would get its own copy of the fun. Here a range that is known to be one gets a
%% loop, and all else shares the loop over lists.

-define(RANGE(First, Last, Step),
        #{'__struct__' := 'Elixir.Range', first := First, last := Last, step := Step}).
-define(IS_RANGE(First, Last, Step),
        is_integer(First), is_integer(Last), is_integer(Step), Step =/= 0).
-define(CHUNK, 256).

-spec 'Elixir.Enum:reduce'(term(), term(), term()) -> term().
'Elixir.Enum:reduce'(Enum, Acc, Fun) ->
    case {eir:is_proved_map(Enum), Enum} of
        {true, ?RANGE(First, Last, Step)} when ?IS_RANGE(First, Last, Step) ->
            reduce_range(First, range_end(First, Last, Step), Step, Acc, Fun);
        _ ->
            Start = if is_list(Enum) -> [Enum]; true -> first_chunk(Enum) end,
            case Start of
                [Chunk | More] -> reduce_chunks(Chunk, More, Acc, Fun);
                _ -> reduce_other(Enum, Acc, Fun)
            end
    end.

-spec reduce_other(term(), term(), term()) -> term().
reduce_other(Enum, Acc, Fun) ->
    case eir:has_other_enumerables() of
        true -> eir:original('Elixir.Enum', reduce, [Enum, Acc, Fun]);
        false -> eir:rarely(), eir:vm('Elixir.Enum', reduce, [Enum, Acc, Fun])
    end.

-spec reduce_range(integer(), integer(), integer(), term(), term()) -> term().
reduce_range(End, End, _, Acc, _) -> Acc;
reduce_range(N, End, Step, Acc, Fun) -> reduce_range(N + Step, End, Step, Fun(N, Acc), Fun).

%% The first number that the range's steps reach past its last.
-spec range_end(integer(), integer(), integer()) -> integer().
range_end(First, Last, 1) -> max(First, Last + 1);
range_end(First, Last, Step) -> stepped_end(First, Last, Step).

-spec stepped_end(integer(), integer(), integer()) -> integer().
stepped_end(First, Last, Step) when Step > 0, First > Last; Step < 0, First < Last -> First;
stepped_end(First, Last, Step) -> First + ((Last - First) div Step + 1) * Step.

-spec reduce_chunks(list(), term(), term(), term()) -> term().
reduce_chunks(Chunk, More, Acc, Fun) ->
    Reduced = reduce_list(Chunk, Acc, Fun),
    case More of
        [] ->
            Reduced;
        _ ->
            Next = range_chunk(More),
            reduce_chunks(hd(Next), tl(Next), Reduced, Fun)
    end.

-spec reduce_list(term(), term(), term()) -> term().
reduce_list([Item | Rest], Acc, Fun) -> reduce_list(Rest, Fun(Item, Acc), Fun);
reduce_list([], Acc, Fun) when is_function(Fun, 2) -> Acc;
reduce_list([], Acc, Fun) -> eir:rarely(), eir:vm('Elixir.Enum', reduce, [[], Acc, Fun]);
reduce_list(Improper, Acc, _) ->
    eir:fail('Elixir.Enum', reduce, [[Acc | Improper], Acc, fun erlang:max/2]).

%% `[Items | More]', where `More' is `[]' or the rest of a range.
-spec first_chunk(term()) -> nonempty_improper_list(list(), term()) | other.
first_chunk(?RANGE(First, Last, Step)) when ?IS_RANGE(First, Last, Step) ->
    range_chunk({First, range_end(First, Last, Step), Step});
first_chunk(#{'__struct__' := 'Elixir.MapSet', map := Members}) when is_map(Members) ->
    [maps:keys(Members)];
first_chunk(Map) when is_map(Map), not is_map_key('__struct__', Map) ->
    [entry_pairs(next_entries(0, Map))];
first_chunk(_) ->
    other.

-spec range_chunk({integer(), integer(), integer()}) -> nonempty_improper_list(list(), term()).
range_chunk({First, End, Step}) ->
    case First + ?CHUNK * Step of
        Next when abs(End - First) > abs(Next - First) ->
            [count_up(First, Next, Step) | {Next, End, Step}];
        _ ->
            [count_up(First, End, Step)]
    end.

-spec count_up(integer(), integer(), integer()) -> [integer()].
count_up(End, End, _) -> [];
count_up(N, End, Step) -> [N | count_up(N + Step, End, Step)].

-spec entry_pairs(term()) -> [{term(), term()}].
entry_pairs({Key, Value, Next}) -> [{Key, Value} | entry_pairs(Next)];
entry_pairs([Path | Map]) -> entry_pairs(next_entries(Path, Map));
entry_pairs(_) -> [].
