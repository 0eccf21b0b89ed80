%% Updates that may happen in place, while the old value is still in use somewhere.
%% Each way of keeping the old value is written once, and expanded for each kind of update.
-module(conf_in_place).
-export([cases/0]).
-export([map_put/3, map_replace/3, map_remove/3, map_counts/3, nested_map/3, struct/3, tuple/3,
         record/3, append/3, append_bits/3, built_list/2, list_with_handler/2, shared_tail/1,
         list_across_trips/1, two_names/1, swapped/1, failed_update/1, map_in_itself/1,
         updated_while_folded/1, literal_start/1]).

-record(state, {count = 0, total = 0.0, items = []}).

%% STEP is an expression of I and Old.
-define(KEEPING(Name, STEP),
        Name(caller, N, First) ->
            {?LOOP(N, First, STEP), ?LOOP(N div 2, First, STEP), First};
        Name(after_a_loop, N, First) ->
            Middle = ?LOOP(N, First, STEP),
            {?LOOP(3, Middle, STEP), Middle};
        Name(handler, N, First) ->
            ?LOOP(N, First, try New = STEP, check(I), New catch error:badarith -> Old end);
        Name(outer_handler, N, First) ->
            Middle = ?LOOP(2, First, STEP),
            try ?LOOP(N, Middle, begin check(I), STEP end) catch error:badarith -> Middle end;
        Name(thrown, N, First) ->
            ?LOOP(N, First, try New = STEP, I rem 3 =:= 0 andalso throw(Old), New catch Kept -> Kept end);
        Name(closure, N, First) ->
            {Last, Funs} = ?WITH(N, First, [], {STEP, sometimes(I, fun() -> Old end, Extra)}),
            {Last, [Fun() || Fun <- Funs]};
        Name(history, N, First) ->
            ?WITH(N, First, [], {STEP, sometimes(I, Old, Extra)});
        Name(new_kept, N, First) ->
            ?WITH(N, First, [], begin New = STEP, {New, sometimes(I, New, Extra)} end);
        Name(previous, N, First) ->
            ?WITH(N, First, First, {STEP, Old});
        Name(branch, N, First) ->
            ?LOOP(N, First, begin New = STEP, if I rem 4 =:= 0 -> Old; true -> New end end);
        Name(compared, N, First) ->
            ?WITH(N, First, 0, begin New = STEP, {New, if New =:= Old -> Extra; true -> Extra + 1 end} end);
        Name(rollback, N, First) ->
            ?WITH(N, First, First, case I rem 7 of 0 -> {Extra, Extra}; 3 -> {STEP, Old}; _ -> {STEP, Extra} end);
        Name(dictionary, N, First) ->
            Last = ?LOOP(N, First, begin I =:= 2 andalso put(old, Old), STEP end),
            {Last, erase(old)};
        Name(recursion, N, First) ->
            Descend = fun Down(0, Old) -> [Old];
                          Down(I, Old) -> Below = Down(I - 1, STEP), sometimes(I, Old, Below)
                      end,
            Descend(N, First);
        Name(tree, N, First) ->
            Search = fun Both(0, Old) -> [Old];
                         Both(I, Old) -> Both(I - 1, STEP) ++ Both(I - 1, Old)
                     end,
            Search(min(N, 5), First)).

-define(LOOP(N, First, STEP),
        (fun Loop(0, Old) -> Old; Loop(I, Old) -> Loop(I - 1, STEP) end)(N, First)).

%% Here STEP gives a pair, whose second half comes back as Extra.
-define(WITH(N, First, Start, STEP),
        lists:foldl(fun(I, {Old, Extra}) -> _ = Extra, STEP end, {First, Start}, lists:seq(1, N))).

cases() ->
    Ways = [caller, after_a_loop, handler, outer_handler, thrown, closure, history, new_kept, previous,
            branch, compared, rollback, dictionary, recursion, tree],
    Counts = [0, 1, 9, 40, 3000],
    Maps = [maps:from_keys(lists:seq(0, Last), 0) || Last <- [7, 31, 200]],
    Starts = [{map_put, [#{} | Maps]}, {map_replace, Maps}, {map_remove, Maps}, {map_counts, [#{} | Maps]},
              {nested_map, [#{inner => Map} || Map <- Maps]}, {struct, [#{count => 0, total => 0.5}]},
              {tuple, [erlang:make_tuple(Size, 0) || Size <- [8, 100]]}, {record, [#state{}]},
              {append, [<<>>, binary:copy(<<"ab">>, 50)]}, {append_bits, [<<1:3>>]}],
    [{F, [Way, N, First]} || {F, Firsts} <- Starts, First <- Firsts, Way <- Ways, N <- Counts]
        ++ [{F, [N, Bad]} || F <- [built_list, list_with_handler], N <- [0, 5, 200000], Bad <- [0, 1, 4, 150000]]
        ++ [{F, [N]} || F <- [shared_tail, list_across_trips, two_names, swapped, failed_update,
                              map_in_itself, updated_while_folded, literal_start],
                        N <- Counts].

check(I) -> put(checked, 1 div (I rem 5)).

sometimes(I, Item, Items) when I < 5; I rem 500 =:= 37 -> [Item | Items];
sometimes(_, _, Items) -> Items.

?KEEPING(map_put, Old#{I rem 300 => I}).
?KEEPING(map_replace, Old#{I rem 8 := I}).
?KEEPING(map_remove, maps:remove(I rem 64, Old#{I rem 50 + 20 => I})).
?KEEPING(map_counts, maps:update_with(I * I rem 97, fun(Count) -> Count + 1 end, 1, Old)).
?KEEPING(nested_map, Old#{inner := maps:put(I rem 60, I, map_get(inner, Old))}).
?KEEPING(struct, Old#{count := map_get(count, Old) + I, total := map_get(total, Old) * 0.5}).
?KEEPING(tuple, setelement(I rem 8 + 1, setelement(1, Old, -I), I)).
?KEEPING(record, Old#state{count = Old#state.count + 1, total = Old#state.total + I, items = [I]}).
?KEEPING(append, <<Old/binary, I:16>>).
?KEEPING(append_bits, <<Old/bits, I:5>>).

%% Lists that are built through a hole.
built_list(N, Bad) ->
    Before = count(3, 0, []),
    try count(N, Bad, Before) of
        List -> {erlang:phash2(List), length(List), Before}
    catch
        {bad, Tail} -> {Tail, Before}
    end.

count(0, _, Tail) -> Tail;
count(Bad, Bad, Tail) -> throw({bad, Tail});
count(N, Bad, Tail) -> [{N} | count(N - 1, Bad, Tail)].

list_with_handler(N, Bad) -> erlang:phash2(guarded(N, Bad)).

guarded(0, _) -> [];
guarded(Bad, Bad) -> throw(bad);
guarded(N, Bad) when N rem 1000 =:= 5 -> try [N | guarded(N - 1, Bad)] catch bad -> [caught, N] end;
guarded(N, Bad) -> [N | guarded(N - 1, Bad)].

shared_tail(N) ->
    Front = count(N, 0, []),
    {Front ++ [a], Front ++ [b], count(2, 0, Front), [X || X <- Front], lists:reverse(Front, Front), Front}.

list_across_trips(0) -> [];
list_across_trips(N) when N rem 100 =:= 1 -> garbage_collect(), [N / 2, N | list_across_trips(N - 1)];
list_across_trips(N) -> [{N} | list_across_trips(N - 1)].

two_names(N) ->
    Map = ?LOOP(N, #{}, Old#{I => I}),
    two_names(N, Map, Map).

two_names(0, A, B) -> {A, B};
two_names(N, A, _) when N rem 11 =:= 0 -> New = A#{N => both}, two_names(N - 1, New, New);
two_names(N, A, B) -> two_names(N - 1, A#{N => a}, B#{N + 1 => b}).

swapped(N) -> swapped(N, #{}, #{}).

swapped(0, A, B) -> {A, B};
swapped(N, A, B) when N rem 9 =:= 0 -> swapped(N - 1, maps:merge(A, B), A);
swapped(N, A, B) -> swapped(N - 1, B, A#{N rem 70 => N}).

%% The first key must not stay changed when the second is missing.
failed_update(N) ->
    ?LOOP(N, #{0 => 0}, try (Old#{0 => I, -I => I})#{I rem 3 := I} catch error:{badkey, _} -> Old end).

map_in_itself(N) ->
    ?LOOP(N, #{}, if I =:= 5; I =:= 20 -> Old#{{self, I} => Old}; true -> Old#{I rem 80 => I} end).

updated_while_folded(N) ->
    Map = ?LOOP(N, #{}, Old#{I => I}),
    lists:sort(maps:to_list(maps:fold(fun(K, V, Acc) -> Acc#{N + 1 - K => V * 2} end, Map, Map))).

literal_start(N) ->
    [{?LOOP(N, #{a => 1, b => 2}, Old#{a := map_get(a, Old) + Step}),
      ?LOOP(N, {1, 2}, setelement(1, Old, element(1, Old) + Step)),
      ?LOOP(N, <<"start">>, <<Old/binary, Step>>)}
     || Step <- [1, 2]].
