%% Iodata and searches, at sizes that take one step and many.
-module(conf_iodata).
-export([cases/0]).
-export([flatten/1, flatten_bits/1, shaped/3, split/3, match/3, long_search/2, to_list/3,
         split_at/2, repeat/2, common/1]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    <<_:3, Shifted:80/binary, _:5>> = list_to_binary(lists:seq(1, 81)),
    Data = [[], <<>>, [[], [[]] | <<>>], [1, [2, <<3>> | <<4>>], 5], [Shifted, 1 | Shifted], [256],
            [-1], [1 | 2], [[1] | 2], [[1 | 2]], [<<1:1>>, 255, <<1:7>>], [<<1:9>> | Shifted],
            <<1:1>>, [{}], [1.0], a, 1],
    Subjects = [<<>>, <<",">>, <<"a,b,,c,,">>, <<",,ab,abc;a">>, <<"aaaaa">>, Shifted, <<1:1>>,
                binary:copy(<<"one, two;abc">>, 9), a],
    Patterns = [<<",">>, <<"aa">>, <<"abc">>, [<<",">>], [<<",">>, <<";">>], [<<"a">>, <<"ab">>],
                [<<"bc">>, <<"abc;">>, <<",,">>], <<>>, [], [<<",">> | x], [<<",">>, <<>>], "a"],
    SplitOptions = [[], [global], [trim], [trim_all], [global, trim], [trim_all, global],
                    [{scope, {1, 3}}], [x], x],
    Scopes = [[], [{scope, {0, 0}}], [{scope, {1, 3}}], [{scope, {4, -3}}], [{scope, {2, 500}}],
              [{scope, {-1, 2}}], [{scope, {8, 0}}]],
    Ranges = [{1, 1}, {1, 80}, {2, 1}, {0, 1}, {5, 81}, {1.0, 2}],
    [{F, [D]} || F <- [flatten, flatten_bits], D <- Data]
        ++ [{shaped, [Shape, N, End]}
            || Shape <- [left, right, shared, large], N <- [10, 5461, 5462, 8192, 40000],
               End <- [[], <<1:3>>, [[1] | 2]]]
        ++ [{split, [S, P, O]} || S <- Subjects, P <- Patterns, O <- SplitOptions]
        ++ [{match, [S, P, O]} || S <- Subjects, P <- Patterns, O <- Scopes]
        ++ [{long_search, [Gap, P]}
            || Gap <- [0, 7, 262143], P <- [<<"a">>, <<"abc">>, [<<"ab">>, <<"abc">>, <<"c">>]]]
        ++ [{to_list, [B, From, To]} || B <- [Shifted, <<1, 2:2>>, a], {From, To} <- Ranges]
        ++ [{split_at, [B, At]} || B <- [Shifted, <<1, 2:2>>, a], At <- [0, 1, 70, 80, 81, -1, all]]
        ++ [{repeat, [B, N]} || B <- [<<>>, <<"abc">>, Shifted, <<1:1>>], N <- [0, 1, 23, -1, a]]
        ++ [{common, [L]}
            || L <- [[], [<<"ab">>], [<<"abxc">>, <<"abc">>, <<"ac">>], [<<>>, a], [<<"a">> | x]]].

-spec flatten(term()) -> term().
flatten(Data) -> {iolist_size(Data), iolist_to_binary(Data), list_to_binary([Data, Data])}.

-spec flatten_bits(term()) -> term().
flatten_bits(Data) ->
    Bits = list_to_bitstring(Data),
    {Bits, bitstring_to_list(Bits)}.

-spec shaped(atom(), pos_integer(), term()) -> term().
shaped(Shape, N, End) ->
    Data = [shape(Shape, N, []), End],
    [erlang:phash2(list_to_bitstring([<<1:1>> | Data])), attempt(fun() -> iolist_size(Data) end),
     attempt(fun() -> erlang:md5(iolist_to_binary(Data)) end)].

-spec attempt(fun(() -> term())) -> term().
attempt(Fun) ->
    try Fun() catch error:Reason -> Reason end.

-spec shape(atom(), non_neg_integer(), iolist()) -> iolist().
shape(_, 0, Acc) -> Acc;
shape(left, N, Acc) -> shape(left, N - 1, [Acc, N band 255 | integer_to_binary(N)]);
shape(right, N, Acc) -> shape(right, N - 1, [[N band 255], <<N:24>> | Acc]);
shape(shared, N, Acc) -> shape(shared, N div 2, [Acc, N band 255, Acc]);
shape(large, N, _) -> [1, binary:copy(<<"0123456789">>, N), [2] | binary:copy(<<"abcdefg">>, N)].

-spec split(term(), term(), term()) -> [binary()].
split(Subject, Pattern, Options) -> binary:split(Subject, Pattern, Options).

-spec match(term(), term(), term()) -> term().
match(Subject, Pattern, Options) ->
    {binary:match(Subject, Pattern, Options), binary:matches(Subject, Pattern, Options)}.

-spec long_search(non_neg_integer(), term()) -> term().
long_search(Gap, Pattern) ->
    Subject = binary:copy(<<0:Gap/unit:8, "abc">>, 1 + 600000 div (Gap + 30)),
    erlang:phash2({binary:match(Subject, Pattern), binary:matches(Subject, Pattern),
                   binary:split(Subject, Pattern), binary:split(Subject, Pattern, [global, trim])}).

-spec to_list(term(), term(), term()) -> [byte()].
to_list(Binary, From, To) -> binary_to_list(Binary, From, To).

-spec split_at(term(), term()) -> term().
split_at(Binary, Position) -> split_binary(Binary, Position).

-spec repeat(term(), term()) -> binary().
repeat(Binary, Times) -> binary:copy(Binary, Times).

-spec common(term()) -> term().
common(List) -> {binary:longest_common_prefix(List), binary:longest_common_suffix(List)}.
