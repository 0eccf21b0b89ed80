%% The jobs of the soak, in two versions. Each calls `Wait' with native frames and data in use. That
%% gives its argument back, but may sleep, collect or hibernate first.
-module(busy).
-export([jobs/0, run/4, run_dirty/4]).
-niffy([run/4, {run_dirty/4, [{schedule, dirty_cpu}]}]).

-type wait() :: fun((term()) -> term()).

-spec jobs() -> [{atom(), pos_integer()}].
jobs() ->
    [{Name, Size} || Name <- [tree, map, append, recursion, throw, error, closure, message, bignum, compare,
                              literal, constant, sort, floats, text],
                     Size <- [3, 40, 700, 20000]].

-spec run_dirty(atom(), pos_integer(), wait(), list()) -> {integer(), term()}.
run_dirty(Name, N, Wait, Literal) -> {?VERSION, job(Name, N, Wait, Literal)}.

%% `Literal' belongs to a module or a persistent term that may go away.
-spec run(atom(), pos_integer(), wait(), list()) -> {integer(), term()}.
run(Name, N, Wait, Literal) -> {?VERSION, job(Name, N, Wait, Literal)}.

-spec job(atom(), pos_integer(), wait(), list()) -> term().
job(tree, N, Wait, _) ->
    Tree = lists:foldl(fun(Key, Sofar) -> gb_trees:enter(Key, {Key}, Sofar) end, gb_trees:empty(), numbers(N)),
    gb_trees:to_list(gb_trees:balance(Wait(Tree)));
job(map, N, Wait, _) ->
    Count = fun(Item, Map) -> maps:update_with({Item rem 997, a}, fun(Old) -> Old + 1 end, 1, Map) end,
    Half = lists:foldl(Count, #{}, numbers(N)),
    {Half, lists:foldl(Count, Wait(Half), numbers(N + 1))};
job(append, N, Wait, _) ->
    Append = fun(Item, Bits) -> <<Bits/bits, Item:29>> end,
    Front = lists:foldl(Append, <<>>, numbers(N)),
    [lists:foldl(Append, Wait(Front), numbers(Size)) || Size <- [N, 5]];
job(recursion, N, Wait, _) ->
    descend(4 * N, fun() -> Wait(N) end);
job(throw, N, Wait, _) ->
    try descend(4 * N, fun() -> throw({Wait(N), numbers(N)}) end) catch Thrown -> Thrown end;
job(error, N, Wait, _) ->
    try descend(N, fun() -> N + Wait(no_number) end) catch error:Reason:Stack -> {Reason, is_list(Stack)} end;
job(closure, N, Wait, _) ->
    Adders = Wait([fun(Item) -> {Item + Step, N} end || Step <- numbers(min(N, 700))]),
    [{Add(1), erlang:apply(Add, Wait([2]))} || Add <- lists:sublist(Adders, 2)] ++ [Add(N) || Add <- Adders];
job(message, N, Wait, _) ->
    Tag = make_ref(),
    self() ! {Tag, numbers(N)},
    Wait(N),
    receive {Tag, Numbers} -> lists:sum(Numbers) end;
job(bignum, N, Wait, _) ->
    Big = (1 bsl (4 * N + 64)) div 7919,
    (Wait(Big * Big) div (Big - 1)) rem 1000003;
job(compare, N, Wait, _) ->
    [A, B] = [lists:duplicate(8, numbers(N)), lists:duplicate(8, Wait(numbers(N + 1) -- [0]))],
    {A =:= B, A < B, lists:duplicate(8, numbers(N)) =:= A};
job(literal, N, Wait, Literal) ->
    Parts = [{Tuple, Bytes, Map} || {Tuple, <<_, Bytes/binary>>, Map} <- Literal],
    Wait(N),
    {Parts, lists:sum([element(1, Tuple) + map_size(Map) || _ <- numbers(N div 20), {Tuple, _, Map} <- Parts])};
job(constant, N, Wait, _) ->
    Kept = [#{item => Item, name => <<"a constant of the library">>, shape => {1.5, [a, b]}} || Item <- numbers(N)],
    Wait(N),
    Kept;
job(sort, N, Wait, _) ->
    lists:usort(Wait(lists:sort([{Item rem 100, Item} || Item <- numbers(N)])));
job(floats, N, Wait, _) ->
    Sum = lists:foldl(fun(Item, Sofar) -> Sofar / 2 + math:sqrt(Item) end, 0.0, numbers(N)),
    Sum * Wait(1.5) + Sum;
job(text, N, Wait, _) ->
    Text = iolist_to_binary([[integer_to_binary(Item), $,] || Item <- numbers(N)]),
    [binary_to_integer(Piece) || Piece <- Wait(binary:split(Text, <<",">>, [global, trim]))].

-spec descend(non_neg_integer(), fun(() -> integer())) -> integer().
descend(0, Bottom) -> Bottom();
descend(Depth, Bottom) -> (descend(Depth - 1, Bottom) * 31 + Depth) rem 65521.

-spec numbers(non_neg_integer()) -> [pos_integer()].
numbers(N) -> [Item * 48271 rem 65537 || Item <- lists:seq(1, N)].
