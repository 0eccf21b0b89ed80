%% What the conf_elixir_* modules share.

-define(ENUM, 'Elixir.Enum').

%% Also gives the items that `noted/1' saw, in order.
-define(WATCHED(Call), begin Result__ = Call, {Result__, erase(noted)} end).

-compile({nowarn_unused_function, [noted/1, set/1, enumerables/0, bad_enumerables/0, stream/1]}).

-spec noted(Item) -> Item.
noted(Item) ->
    put(noted, [Item | case get(noted) of undefined -> []; Items -> Items end]),
    Item.

-spec range(integer(), integer(), integer()) -> map().
range(First, Last, Step) ->
    #{'__struct__' => 'Elixir.Range', first => First, last => Last, step => Step}.

-spec set(list()) -> map().
set(Items) -> 'Elixir.MapSet':new(Items).

-spec enumerables() -> [term()].
enumerables() ->
    Many = [N * 7919 rem 101 || N <- lists:seq(1, 150)],
    [[], [4], [3, 1, 2, 2, 7, 1], [1, 1.0, 2.0, 2, 1], [nil, false, a, <<"b">>], Many,
     [{b, 1}, {a, 2}, {b, 3}], [[1, 2], [3, 4, 5]], [<<"x">>, <<"yz">>], [1.5, -2.25, 0.5],
     range(1, 10, 1), range(1, 0, 1), range(10, -3, -4), range(2, 9, 3), range(5, 5, -1),
     range((1 bsl 59) - 2, (1 bsl 59) + 1, 1), #{}, #{a => 1, b => 2}, maps:from_keys(Many, 1),
     set([]), set([2, 1, 1.0]), set(Many), set([{a, 1}, {b, 2}]), stream([5, 6, 7])]
        ++ bad_enumerables().

-spec bad_enumerables() -> [term()].
bad_enumerables() ->
    [[1 | 2], [1, 2 | x], [{a, 1} | 3], atom, 7, <<"text">>, {1, 2}, #{'__struct__' => none}].

%% A module that names Stream gets the library's own code for it. Any other leaves streams to the VM.
-spec stream(list()) -> map().
-ifdef(NAMES_STREAM).
stream(Items) -> 'Elixir.Stream':map(Items, fun erlang:abs/1).
-else.
stream(Items) -> ('Elixir.Module':concat([<<"Stream">>])):map(Items, fun erlang:abs/1).
-endif.
