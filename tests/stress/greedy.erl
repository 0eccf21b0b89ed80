%% Code that wants more time or memory than there is.
-module(greedy).
-export([run/2, run_dirty/2, impossible/0]).
-niffy([run/2, {run_dirty/2, [{schedule, dirty_cpu}]}]).

-spec run_dirty(atom(), term()) -> term().
run_dirty(Name, Argument) -> run(Name, Argument).

-spec run(atom(), term()) -> term().
%% These never end.
run(spin, N) -> run(spin, N);
run(list, List) -> run(list, [{List} | List]);
run(recursion, N) -> (run(recursion, N + 1) bxor N) + 1;
run(body, N) -> [N | run(body, N + 1)];
run(map, Map) -> run(map, Map#{map_size(Map) => []});
run(tuples, [Last | _] = All) -> run(tuples, [setelement(1, Last, length(All)) | All]);
run(bignums, [Last | _] = All) -> run(bignums, [Last + 1 | All]);
run(binary, Bytes) -> run(binary, <<Bytes/binary, 0:8000>>);
run(sequence, N) -> lists:seq(1, N);
run(duplicate, N) -> lists:duplicate(N, x);
%% Nor do these, for terms with 2^200 paths.
run(equal, {A, B}) -> A =:= B;
run(order, {A, B}) -> A < B;
run(key, {A, _}) -> is_map_key(A, maps:from_keys(lists:seq(1, 100), 0));
%% These end.
run(count, N) -> count(N, 0);
run(garbage, N) -> lists:sum([length(lists:reverse(lists:seq(1, 1000 + Item))) || Item <- lists:seq(1, N)]);
run(keep, N) -> length(lists:reverse([{Item, Item / 2} || Item <- lists:seq(1, N)]));
run(cancel, Big) -> Big - (Big + 1);
run(hold, Fun) -> Held = {<<<<Item:32>> || Item <- lists:seq(1, 20000)>>, lists:seq(1, 20000)}, {Fun(), Held};
%% And these fail, as `impossible' calls them.
run(bits, Size) -> <<0:Size>>;
run(append, Size) -> <<(run(bits, 800))/binary, 0:Size/unit:128>>;
run(copy, Times) -> binary:copy(<<"sixteen bytes...">>, Times);
run(tuple, Size) -> erlang:make_tuple(Size, 0);
run(shift, Bits) -> 1 bsl Bits;
run(grow, Big) -> run(grow, (Big bsl 1_000_000) * (1 bsl 5000));
run(atom, Length) -> list_to_atom(lists:duplicate(Length, $a)).

-spec impossible() -> [{atom(), term()}].
impossible() ->
    [{bits, 1 bsl 64}, {bits, 1 bsl 200}, {append, 1 bsl 58}, {copy, 1 bsl 70}, {tuple, 1 bsl 24}, {tuple, 1 bsl 70},
     {shift, 1 bsl 26}, {shift, 1 bsl 58}, {shift, 1 bsl 70}, {grow, 1}, {atom, 256}].

-spec count(non_neg_integer(), integer()) -> integer().
count(0, Sum) -> Sum;
count(N, Sum) -> count(N - 1, (Sum * 31 + N) band 16#ffffff).
