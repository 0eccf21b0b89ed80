%% Work on huge terms, each kind a way to hold a scheduler. N is the length of a list.
-module(heavy).
-export([cases/0, input/2, run/2]).
-niffy([run/2]).

%% A `step' is one operation that cannot yield, and so must move to a dirty scheduler.
-spec cases() -> [{atom(), step | steps}].
cases() ->
    [{Name, step} || Name <- [equal_lists, order_lists, equal_tuples, order_tuples, equal_nested, order_nested,
                              equal_maps, order_maps, equal_funs, equal_binaries, order_binaries, equal_bits,
                              list_key, tuple_key, binary_key, map_key, set_element, product, quotient,
                              unwind, throw, to_tuple, from_tuple, make_tuple]]
        ++ [{Name, steps} || Name <- [length, reverse, append, member, subtract, sort_numbers, sort_tuples,
                                      sort_strings, sort_huge_keys, build_list,
                                      append_bytes, concatenate, shift_bits, flatten, split, to_characters,
                                      add_bignums, short_quotient, bignum_text, phash2, from_list, to_list, merge,
                                      put_keys, huge_keys, live_tree]].

-spec input(atom(), pos_integer()) -> term().
input(Name, N) when Name =:= equal_lists; Name =:= order_lists -> twins(numbers(N));
input(Name, N) when Name =:= equal_tuples; Name =:= order_tuples -> twins(list_to_tuple(floats(N)));
input(Name, N) when Name =:= equal_nested; Name =:= order_nested ->
    twins(lists:foldl(fun(Item, Below) -> {Below, Item} end, [], numbers(N)));
input(Name, N) when Name =:= equal_maps; Name =:= order_maps -> twins(keyed(N div 4));
input(equal_funs, N) -> list_to_tuple([holder(List) || List <- tuple_to_list(twins(numbers(N)))]);
input(Name, N) when Name =:= equal_binaries; Name =:= order_binaries; Name =:= concatenate -> twins(text(32 * N));
input(equal_bits, N) -> {<<_:3, A/bits>>, <<_:3, B/bits>>} = twins(text(8 * N)), {A, B};
input(list_key, N) -> {numbers(N), keyed(100)};
input(tuple_key, N) -> {list_to_tuple(numbers(N)), keyed(100)};
input(binary_key, N) -> {text(16 * N), keyed(100)};
input(map_key, N) -> {keyed(N div 4), keyed(100)};
input(Name, N) when Name =:= set_element; Name =:= from_tuple -> list_to_tuple(numbers(N));
input(Name, N) when Name =:= product; Name =:= add_bignums; Name =:= short_quotient -> bignum(N div 2);
input(quotient, N) -> {bignum(N div 2), bignum(N div 4)};
input(bignum_text, N) -> bignum(N div 16);
input(Name, N) when Name =:= unwind; Name =:= throw; Name =:= make_tuple; Name =:= build_list -> N;
input(Name, N) when Name =:= put_keys; Name =:= live_tree -> N div 4;
input(append_bytes, N) -> 16 * N;
input(sort_tuples, N) -> [{Item rem 3, a, Item} || Item <- numbers(N div 4)];
input(sort_strings, N) -> ["a common start " ++ integer_to_list(Item) || Item <- numbers(N div 16)];
input(Name, N) when Name =:= sort_huge_keys; Name =:= huge_keys ->
    [lists:seq(1, N div 64) ++ [Item] || Item <- numbers(64)];
input(shift_bits, N) -> text(8 * N);
input(flatten, N) -> lists:duplicate(N div 4, [$a, text(100)]);
input(Name, N) when Name =:= split; Name =:= to_characters -> text(N);
input(from_list, N) -> [{Item, Item} || Item <- numbers(N div 4)];
input(to_list, N) -> keyed(N div 2);
input(merge, N) -> {keyed(N div 4), maps:from_keys(floats(N div 4), 0)};
input(subtract, N) -> numbers(N div 8);
input(_, N) -> numbers(N).

-spec run(atom(), term()) -> term().
run(Name, {A, B}) when Name =:= equal_lists; Name =:= equal_tuples; Name =:= equal_nested; Name =:= equal_maps;
                       Name =:= equal_funs; Name =:= equal_binaries; Name =:= equal_bits -> A =:= B;
run(Name, {A, B}) when Name =:= order_lists; Name =:= order_tuples; Name =:= order_nested; Name =:= order_maps;
                       Name =:= order_binaries -> A < B;
run(Name, {Key, Map}) when Name =:= list_key; Name =:= tuple_key; Name =:= binary_key; Name =:= map_key ->
    is_map_key(Key, Map);
run(set_element, Tuple) -> setelement(7, Tuple, seven);
run(product, Big) -> Big * (Big + 1);
run(quotient, {A, B}) -> {A div B, A rem B};
run(unwind, N) -> depth(N);
run(throw, N) -> try sink(N) catch bottom -> caught end;
run(length, List) -> length(List);
run(reverse, List) -> lists:reverse(List);
run(append, List) -> List ++ [last];
run(member, List) -> {lists:member(0.5, List), lists:keyfind(0.5, 1, List)};
run(subtract, List) -> List -- lists:reverse(List);
run(Name, List) when Name =:= sort_numbers; Name =:= sort_tuples; Name =:= sort_strings; Name =:= sort_huge_keys ->
    lists:sort(List);
run(to_tuple, List) -> list_to_tuple(List);
run(from_tuple, Tuple) -> tuple_to_list(Tuple);
run(make_tuple, N) -> erlang:make_tuple(N, 0);
run(build_list, N) -> [{Item} || Item <- lists:seq(1, N)];
run(append_bytes, N) -> bytes(N, <<>>);
run(concatenate, {A, B}) -> <<A/binary, 0, B/binary>>;
run(shift_bits, Text) -> <<1:3, Text/binary>>;
run(flatten, Data) -> iolist_to_binary(Data);
run(split, Text) -> {binary:split(Text, <<" ">>, [global]), binary:match(Text, <<"absent">>)};
run(to_characters, Text) -> unicode:characters_to_list(Text);
run(add_bignums, Big) -> lists:foldl(fun(Item, Sum) -> Sum + (Big bxor Item) end, 0, lists:seq(1, 100));
run(short_quotient, Big) -> Big div 1000003;
run(bignum_text, Big) -> binary_to_integer(integer_to_binary(Big));
run(phash2, List) -> erlang:phash2(List);
run(from_list, Pairs) -> maps:from_list(Pairs);
run(to_list, Map) -> {lists:sum(maps:values(Map)), maps:map(fun(_, Value) -> Value + 1 end, Map)};
run(merge, {A, B}) -> maps:merge(A, B);
run(put_keys, N) -> lists:foldl(fun(Key, Map) -> Map#{Key => {Key}} end, #{}, lists:seq(1, N));
run(huge_keys, Keys) -> map_size(maps:from_keys(Keys, 0));
run(live_tree, N) -> lists:foldl(fun(Key, Tree) -> insert(Key * 7919 rem 1000003, Tree) end, nil, lists:seq(1, N)).

-spec depth(non_neg_integer()) -> integer().
depth(0) -> 0;
depth(N) -> ((depth(N - 1) bxor N) + 1) band 16#ffffff.

-spec sink(non_neg_integer()) -> no_return().
sink(0) -> throw(bottom);
sink(N) -> {sink(N - 1), N}.

-spec bytes(non_neg_integer(), binary()) -> binary().
bytes(0, Bytes) -> Bytes;
bytes(N, Bytes) -> bytes(N - 1, <<Bytes/binary, N>>).

-spec insert(integer(), tuple() | nil) -> tuple().
insert(Key, nil) -> {nil, Key, nil};
insert(Key, {Left, Middle, Right}) when Key < Middle -> {insert(Key, Left), Middle, Right};
insert(Key, {Left, Middle, Right}) -> {Left, Middle, insert(Key, Right)}.

%% Equal, and with nothing shared.
-spec twins(T) -> {T, T}.
twins(Term) -> {Term, binary_to_term(term_to_binary(Term))}.

-spec numbers(pos_integer()) -> [integer()].
numbers(N) -> [Item * 48271 rem 2147483647 * 48271 rem 2147483647 || Item <- lists:seq(1, N)].

-spec floats(pos_integer()) -> [float()].
floats(N) -> [Item / 3 || Item <- numbers(N)].

-spec keyed(pos_integer()) -> map().
keyed(N) -> maps:from_list([{Item, Item} || Item <- numbers(N)]).

-spec text(pos_integer()) -> binary().
text(Bytes) -> binary:copy(<<"some text ">>, Bytes div 10).

-spec bignum(pos_integer()) -> integer().
bignum(Bits) -> binary:decode_unsigned(text(Bits div 8)).

-spec holder(term()) -> fun(() -> term()).
holder(Term) -> fun() -> Term end.
