%% Maps of more than 32 keys: every kind of key, keys whose hashes collide, iterators that pass
%% between native code and the VM, and updates in place while an older version is still in use.
-module(conf_large_maps).
-export([cases/0]).
-export([churn/3, grow_and_shrink/2, listed/2, built/2, merged/3, resumed/2, made_up_path/1,
         revalued/2, counted/2, snapshots/1, nested/1, rescued/1, in_a_row/1,
         nothing_removed/1]).

-spec cases() -> [{atom(), list()}].
cases() ->
    Kinds = [integer, pair, binary, slice, string, list, float, big, bits, map, deep],
    [{churn, [Kind, Range, 3000]} || Kind <- Kinds, Range <- [40, 66, 700]]
        ++ [{grow_and_shrink, [Keys, Others]} || Keys <- colliding(), Others <- [29, 31, 32, 300]]
        ++ [{F, [Kind, N]} || F <- [listed, built, revalued], Kind <- Kinds, N <- [32, 33, 200]]
        ++ [{F, [integer, N]} || F <- [listed, built, revalued], N <- [4096, 4097, 50000]]
        ++ [{merged, [A, B, Offset]} || A <- [3, 30, 40, 9000], B <- [3, 30, 40, 9000],
                                        Offset <- [0, 2, 20000]]
        ++ [{resumed, [N, Every]} || N <- [33, 65, 3000], Every <- [1, 2, 3]]
        ++ [{made_up_path, [Path]} || Path <- [-1, a, 1.0]]
        ++ [{counted, [Kind, Range]} || Kind <- [integer, pair, binary], Range <- [20, 50, 20000]]
        ++ [{F, [N]} || F <- [snapshots, nested, rescued, in_a_row, nothing_removed],
                        N <- [5, 40, 2000]].

%% Keys with one hash on OTP 25 and 26, on 27 and 28, and on 29; and keys whose hashes share 60 bits
%% from 27 on.
-spec colliding() -> [list()].
colliding() ->
    Block = fun(First, Last) -> <<First:128/little, Last:128/little>> end,
    [[1947866, 2063410, 6082689],
     [Block(0, 0), Block(1, 16#D7ED2E32FC8CC2DC3BCDB0B37D2C7B38),
      Block(2, 16#797FCEC4FD96196DB3B5670D33FC51F0)],
     [Block(0, 0), Block(1, 16#613E85A9E8DA4A3DA382696E96EA7EBF),
      Block(2, 16#0CECFCB50BFB07F8AFAC47361E96F0CE)],
     [22111048640034838, -500111996734705495, -155593290434860506]].

-spec key(atom(), integer()) -> term().
key(integer, I) -> I * 7919 - 3000;
key(pair, I) -> {I rem 17, I div 17};
key(binary, I) -> <<I:16, (binary:copy(<<"k">>, I rem 80))/binary>>;
key(slice, I) -> <<_:3, Slice:3/binary, _/bits>> = <<5:3, I:24, 0:805>>, Slice;
key(string, I) -> integer_to_list(I * I);
key(list, I) -> [I, {I}, 300 + I, [] | I / 2];
key(float, I) -> (I - 20) / 8;
key(big, I) -> (I - 20) bsl (50 + I rem 150);
key(bits, I) -> <<I:13>>;
key(map, I) -> {#{I => [I]}, I};
key(deep, I) -> lists:foldl(fun(_, Inner) -> {Inner, x} end, I, lists:seq(1, 50)).

-spec next(pos_integer()) -> pos_integer().
next(Seed) -> Seed * 48271 rem 2147483647.

-spec filled(atom(), integer(), integer()) -> map().
filled(Kind, From, To) -> maps:from_list([{key(Kind, I), I - From} || I <- lists:seq(From, To)]).

%% Puts and removals in equal measure, so the size hovers around half of the range.
-spec churn(atom(), pos_integer(), non_neg_integer()) -> {map(), list()}.
churn(Kind, Range, Steps) -> churn(Kind, Range, Steps, 7, #{}, []).

-spec churn(atom(), pos_integer(), non_neg_integer(), pos_integer(), map(), list()) ->
          {map(), list()}.
churn(_, _, 0, _, Map, Seen) ->
    {Map, Seen};
churn(Kind, Range, Steps, Seed, Map, Seen) ->
    Key = key(Kind, Seed div 2 rem Range),
    Found = {maps:get(Key, Map, absent), map_size(Map)},
    New = case Seed rem 2 of
              0 -> Map#{Key => Steps};
              1 -> maps:remove(Key, Map)
          end,
    churn(Kind, Range, Steps - 1, next(Seed), New, [Found | Seen]).

-spec grow_and_shrink(list(), pos_integer()) -> list().
grow_and_shrink([A, B, C] = Keys, Others) ->
    Base = filled(integer, 1, Others),
    Two = Base#{C => c, A => a},
    Three = Two#{B => b},
    Maps = [Two, Three, Three#{A := again}, maps:without([A, C], Three), maps:without(Keys, Three),
            maps:remove(B, Two), maps:merge(maps:from_keys(Keys, merged), Two),
            maps:map(fun(_, Value) -> [Value] end, Three)]
        ++ [maps:remove(Key, Three) || Key <- Keys],
    [{Map, [maps:find(Key, Map) || Key <- Keys], orders(Map)} || Map <- Maps].

-spec orders(map()) -> tuple().
orders(Map) ->
    {maps:keys(Map), maps:values(Map), maps:to_list(Map),
     maps:fold(fun(Key, Value, Acc) -> [Key, Value | Acc] end, [], Map)}.

-spec listed(atom(), pos_integer()) -> tuple().
listed(Kind, N) -> orders(filled(Kind, 1, N)).

-spec built(atom(), pos_integer()) -> [map()].
built(Kind, N) ->
    Keys = [key(Kind, I rem N) || I <- lists:seq(1, 2 * N)],
    [maps:from_list(lists:zip(Keys, lists:seq(1, 2 * N))), maps:from_keys(Keys, [])].

-spec revalued(atom(), pos_integer()) -> {map(), map()}.
revalued(Kind, N) ->
    Map = filled(Kind, 1, N),
    {maps:map(fun(Key, Value) -> {Key, Value} end, Map), Map}.

-spec merged(pos_integer(), pos_integer(), integer()) -> [map()].
merged(A, B, Offset) ->
    {Left, Right} = {filled(integer, 1, A), filled(integer, Offset + 1, Offset + B)},
    [maps:merge(Left, Right), Left, Right].

%% Every so often it is the VM that refills the iterator.
-spec resumed(pos_integer(), pos_integer()) -> list().
resumed(N, Every) -> drain(maps:iterator(filled(integer, 1, N)), 0, Every).

-spec drain(term(), non_neg_integer(), pos_integer()) -> list().
drain({Key, _, Next}, Refills, Every) ->
    [Key | drain(Next, Refills, Every)];
drain(none, _, _) ->
    [];
drain(Iterator, Refills, Every) when Refills rem Every =:= 1 ->
    drain(apply(binary_to_existing_atom(<<"maps">>), next, [Iterator]), Refills + 1, Every);
drain(Iterator, Refills, Every) ->
    drain(maps:next(Iterator), Refills + 1, Every).

-spec made_up_path(term()) -> term().
made_up_path(Path) -> erts_internal:map_next(Path, #{1 => 2}, iterator).

-spec counted(atom(), pos_integer()) -> map().
counted(Kind, Range) -> count(Kind, Range, 60000, 1, #{}).

-spec count(atom(), pos_integer(), non_neg_integer(), pos_integer(), map()) -> map().
count(_, _, 0, _, Counts) ->
    Counts;
count(Kind, Range, Steps, Seed, Counts) ->
    New = maps:update_with(key(Kind, Seed rem Range), fun(Count) -> Count + 1 end, 1, Counts),
    count(Kind, Range, Steps - 1, next(Seed), New).

-spec bump(map(), pos_integer(), non_neg_integer()) -> map().
bump(Map, _, 0) -> Map;
bump(Map, N, Steps) ->
    Key = Steps * 31 rem N,
    bump(Map#{Key => maps:get(Key, Map, 0) + Steps}, N, Steps - 1).

-spec snapshots(pos_integer()) -> [map()].
snapshots(N) ->
    Step = fun(Steps, [Last | _] = All) -> [bump(Last, N, Steps) | All] end,
    lists:foldl(Step, [#{}], [3 * N, 1, 2, N, 1, 3 * N]).

%% Two maps grow side by side, and one is stored in the other from time to time.
-spec nested(pos_integer()) -> {map(), map()}.
nested(N) ->
    Step = fun(I, {Outer, Inner}) when I rem N =:= 0 -> {Outer#{{saved, I} => Inner}, Inner};
              (I, {Outer, Inner}) -> {Outer#{I rem N => I}, Inner#{I rem N => -I}}
           end,
    lists:foldl(Step, {#{}, #{}}, lists:seq(1, 5 * N)).

%% The handler sees the map as it was before the updates that failed.
-spec rescued(pos_integer()) -> {map(), map()}.
rescued(N) ->
    Before = bump(#{}, N, 2 * N),
    try
        throw(bump(Before, N, 3 * N))
    catch
        throw:After -> {Before, After}
    end.

%% Removing a key that is not there must not give a later update the map itself.
-spec nothing_removed(pos_integer()) -> {map(), map()}.
nothing_removed(N) ->
    Before = bump(#{}, N, 2 * N),
    {(maps:remove(absent, Before))#{1 => changed}, Before}.

%% Maps of one size, whose keys are the same as the last one's or differ slightly.
-spec in_a_row(pos_integer()) -> [{map(), map()}].
in_a_row(N) ->
    [begin
         Pairs = [{<<"name">>, I}, {I div 3 rem 4, -I}, {<<"id", (I div 2 rem 2)>>, [I]}, {1, one}],
         {maps:from_list(Pairs), lists:foldl(fun({K, V}, Map) -> Map#{K => V} end, #{}, Pairs)}
     end
     || I <- lists:seq(1, N)].
