%% Sorting. The runtime sorts runs of thousands of elements, which are merged here. Whatever it gives
%% up on, bad arguments included, goes to the VM.

%% As a key's position, this stands for the whole element.
-define(WHOLE, 0).

-spec 'lists:sort'(term()) -> list().
'lists:sort'([]) ->
    [];
'lists:sort'([_] = List) ->
    List;
'lists:sort'(List) ->
    case sorted_by(?WHOLE, List) of
        unsorted -> eir:vm(lists, sort, [List]);
        Sorted -> Sorted
    end.

-spec 'lists:keysort'(term(), term()) -> list().
'lists:keysort'(Position, List) when is_integer(Position), Position > 0 ->
    case List of
        [] ->
            [];
        [_] ->
            List;
        _ ->
            case starts_with_loose_tie(List) orelse sorted_by(Position, List) of
                Sorted when is_list(Sorted) -> Sorted;
                _ -> eir:vm(lists, keysort, [Position, List])
            end
    end;
'lists:keysort'(Position, List) ->
    eir:fail(lists, keysort, [Position, List]).

%% The library may reverse a leading run of equal tuples, which shows if one has 1 and another 1.0.
-spec starts_with_loose_tie(term()) -> boolean().
starts_with_loose_tie([A | [B | _] = Tail]) when A == B -> A =/= B orelse starts_with_loose_tie(Tail);
starts_with_loose_tie(_) -> false.

-spec 'lists:usort'(term()) -> list().
'lists:usort'([]) ->
    [];
'lists:usort'(List) ->
    case sorted_by(?WHOLE, List) of
        unsorted -> eir:vm(lists, usort, [List]);
        [Least | Others] -> [Least | without_repeats(Least, Others)]
    end.

-spec without_repeats(term(), list()) -> list().
without_repeats(Last, [Head | Tail]) when Head == Last -> without_repeats(Last, Tail);
without_repeats(_, [Head | Tail]) -> [Head | without_repeats(Head, Tail)];
without_repeats(_, []) -> [].

-spec sorted_by(non_neg_integer(), term()) -> list() | unsorted.
sorted_by(Position, List) -> sorted_runs(Position, List, []).

%% The runs so far are in reverse.
-spec sorted_runs(non_neg_integer(), term(), [list()]) -> list() | unsorted.
sorted_runs(Position, List, Runs) ->
    Step = eir:sort_run(Position, List),
    case eir:failed(Step) of
        true -> unsorted;
        false when tl(Step) =/= [] -> sorted_runs(Position, tl(Step), [hd(Step) | Runs]);
        false when Runs =:= [] -> hd(Step);
        false -> as_library_sorts(Position, merge_runs(Position, [hd(Step) | Runs]))
    end.

-spec merge_runs(non_neg_integer(), [list(), ...]) -> list().
merge_runs(_, [Run]) -> Run;
merge_runs(Position, Runs) -> merge_runs(Position, merge_neighbours(Position, Runs)).

-spec merge_neighbours(non_neg_integer(), [list()]) -> [list()].
merge_neighbours(?WHOLE, [Later, Earlier | Runs]) ->
    [merge_whole(Earlier, Later) | merge_neighbours(?WHOLE, Runs)];
merge_neighbours(Position, [Later, Earlier | Runs]) ->
    [merge_keyed(Position, Earlier, Later) | merge_neighbours(Position, Runs)];
merge_neighbours(_, Runs) ->
    Runs.

-spec merge_whole(list(), list()) -> list().
merge_whole([A | As], [B | _] = Later) when A =< B -> [A | merge_whole(As, Later)];
merge_whole([_ | _] = Earlier, [B | Bs]) -> [B | merge_whole(Earlier, Bs)];
merge_whole([], Later) -> Later;
merge_whole(Earlier, []) -> Earlier.

-spec merge_keyed(pos_integer(), [tuple()], [tuple()]) -> [tuple()].
merge_keyed(Position, [A | As], [B | _] = Later) when element(Position, A) =< element(Position, B) ->
    [A | merge_keyed(Position, As, Later)];
merge_keyed(Position, [_ | _] = Earlier, [B | Bs]) ->
    [B | merge_keyed(Position, Earlier, Bs)];
merge_keyed(_, [], Later) ->
    Later;
merge_keyed(_, Earlier, []) ->
    Earlier.

-spec as_library_sorts(non_neg_integer(), list()) -> list() | unsorted.
-if(?OTP_RELEASE >= 28).
as_library_sorts(_, Sorted) -> Sorted.
-else.
%% Here lists:sort/1 is not stable, so only it knows where it puts 1 and 1.0. The runtime refuses to
%% sort such a pair, and so finds those that came from different runs.
as_library_sorts(?WHOLE, Sorted) ->
    case has_loose_tie(Sorted) of
        true -> unsorted;
        false -> Sorted
    end;
as_library_sorts(_, Sorted) ->
    Sorted.

-spec has_loose_tie(list()) -> boolean().
has_loose_tie([A | [B | _] = Tail]) when A == B, not (is_integer(A) andalso is_integer(B)) ->
    eir:failed(eir:sort_run(?WHOLE, [A, B])) orelse has_loose_tie(Tail);
has_loose_tie([_ | Tail]) ->
    has_loose_tie(Tail);
has_loose_tie([]) ->
    false.
-endif.
