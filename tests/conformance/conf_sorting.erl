%% lists:sort/1, usort/1 and keysort/2: every kind of key, ties between terms that are equal but not
%% the same, and lists long enough to be sorted in several runs.
-module(conf_sorting).
-export([cases/0]).
-export([sorted/3, late_stranger/2, long_keys/1, bad/2]).

-spec cases() -> [{atom(), list()}].
cases() ->
    Kinds = [integer, float, number, zero, binary, pair, loose_pair, atom, any],
    Lists = [a, [], [a], [b, a], [a | b], [2, 1 | 0], [{1}, {}], [{2, a}, {1, b} | c],
             [{2, a}, b, {1, c}], [{1, b}, {1, b}, {1.0, b}, {2.0, a}, {0, b}, {1, b}]],
    [{sorted, [Kind, N, Range]} || Kind <- Kinds, N <- [2, 3, 4, 5, 9, 40, 600],
                                   Range <- [2, 7, 1000000]]
        ++ [{sorted, [Kind, 40000, Range]} || Kind <- [integer, number, binary, pair],
                                              Range <- [50, 1000000]]
        ++ [{late_stranger, [N, Last]} || N <- [4095, 4096, 16384, 16385], Last <- [7.0, a, 0]]
        ++ [{long_keys, [N]} || N <- [10, 2000]]
        ++ [{bad, [How, List]} || How <- [sort, usort, 0, 1, 2, 1 bsl 64, a], List <- Lists].

-spec key(atom(), integer()) -> term().
key(integer, I) -> I - 3;
key(float, I) -> (I - 3) / 4;
key(number, I) when I rem 2 =:= 0 -> I div 2;
key(number, I) -> float(I div 2);
key(zero, I) -> <<Zero/float>> = <<I:1, 0:63>>, Zero;
key(binary, I) -> <<(binary:copy(<<0>>, I rem 11))/binary, (I * 37)>>;
key(pair, I) -> {-(I rem 5), key(binary, I)};
key(loose_pair, I) -> {I rem 3, key(number, I)};
key(atom, I) -> element(I rem 5 + 1, {zebra, 'é', a, '', aardvark});
key(any, I) -> element(I rem 6 + 1, {I bsl 70, key(pair, I), [I], {}, <<I:5>>, #{I => I}}).

-spec keys(atom(), non_neg_integer(), pos_integer(), pos_integer()) -> list().
keys(_, 0, _, _) -> [];
keys(Kind, N, Range, Seed) ->
    [key(Kind, Seed rem Range) | keys(Kind, N - 1, Range, Seed * 48271 rem 2147483647)].

%% Before OTP 27 the two zeros are `=:=', so floats are given by their bits.
-spec shown(list()) -> list().
shown(Keys) -> [if is_float(Key) -> <<Key/float>>; true -> Key end || Key <- Keys].

-spec all_ways(list()) -> tuple().
all_ways(Keys) ->
    {shown(lists:sort(Keys)), shown(lists:usort(Keys)),
     lists:keysort(2, lists:zip(lists:seq(length(Keys), 1, -1), Keys))}.

-spec sorted(atom(), pos_integer(), pos_integer()) -> [tuple()].
sorted(Kind, N, Range) ->
    [all_ways(keys(Kind, N, Range, Seed * 7919)) || Seed <- lists:seq(1, 1 + 200 div N)].

-spec late_stranger(pos_integer(), term()) -> tuple().
late_stranger(N, Last) -> all_ways(keys(integer, N, 100, 1) ++ [Last]).

-spec long_keys(pos_integer()) -> [integer()].
long_keys(N) ->
    [lists:last(Key) || Key <- lists:sort([lists:seq(1, 300) ++ [I] || I <- keys(integer, N, N, 1)])].

-spec bad(term(), term()) -> term().
bad(sort, List) -> lists:sort(List);
bad(usort, List) -> lists:usort(List);
bad(Position, List) -> lists:keysort(Position, List).
