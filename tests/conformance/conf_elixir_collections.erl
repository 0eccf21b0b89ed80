%% Elixir's maps and sets, collecting into them, and Access.
-module(conf_elixir_collections).
-export([cases/0]).
-export([group_by/1, new_map/1, new_map_mapped/1, new_set/1, new_set_mapped/1, set_items/1,
         into/2, into_mapped/2, combine/2, relate/2, member/2, change/2, access/2,
         update/2]).

-define(SET, 'Elixir.MapSet').

-define(NAMES_STREAM, true).
-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Unary = [Name || {Name, 1} <- module_info(exports), Name =/= module_info, Name =/= '__niffy__'],
    Sets = [set([]), set([1, 2.0]), set(lists:seq(1, 100)), set(lists:seq(90, 300)), set([a]), #{}, [1]],
    Targets = [[], #{}, #{a => 0}, set([]), set([9]), <<>>, <<"x">>, <<1:1>>, other],
    Data = [#{a => #{b => 1}}, #{}, [{a, [{b, 1}]}], [{a, 1, 2}], [x | y], [], nil, set([a]), 1],
    [{Name, [Enum]} || Name <- Unary, Enum <- enumerables()]
        ++ [{Name, [Enum, Target]} || Name <- [into, into_mapped], Enum <- enumerables(), Target <- Targets]
        ++ [{Name, [A, B]} || Name <- [combine, relate], A <- Sets, B <- Sets]
        ++ [{Name, [Set, Item]} || Name <- [member, change], Set <- Sets, Item <- [1, 2, a]]
        ++ [{Name, [It, Key]} || Name <- [access, update], It <- Data, Key <- [a, z, 0, <<"a">>]].

-spec group_by(_) -> term().
group_by(E) -> {?WATCHED(?ENUM:group_by(E, fun is_odd/1)), ?ENUM:group_by(E, fun erlang:is_atom/1, fun(X) -> {X} end)}.
-spec new_map(_) -> term().
new_map(E) -> 'Elixir.Map':new(E).
-spec new_map_mapped(_) -> term().
new_map_mapped(E) -> ?WATCHED('Elixir.Map':new(E, fun(a) -> a; (X) -> {is_odd(X), X} end)).
-spec new_set(_) -> term().
new_set(E) -> ?SET:new(E).
-spec new_set_mapped(_) -> term().
new_set_mapped(E) -> ?WATCHED(?SET:new(E, fun is_odd/1)).
-spec set_items(_) -> term().
set_items(Set) -> {?SET:size(Set), ?SET:to_list(Set)}.
-spec into(_, _) -> term().
into(E, Target) -> ?ENUM:into(E, Target).
-spec into_mapped(_, _) -> term().
into_mapped(E, Target) ->
    ?WATCHED(?ENUM:into(E, Target, fun(X) when is_integer(X) -> {is_odd(X), X}; (X) -> noted(X) end)).
-spec combine(_, _) -> term().
combine(A, B) -> {?SET:union(A, B), ?SET:intersection(A, B), ?SET:difference(A, B)}.
-spec relate(_, _) -> term().
relate(A, B) -> {?SET:'subset?'(A, B), ?SET:'disjoint?'(A, B)}.
-spec member(_, _) -> term().
member(Set, Item) -> ?SET:'member?'(Set, Item).
-spec change(_, _) -> term().
change(Set, Item) -> {?SET:put(Set, Item), ?SET:delete(Set, Item), Set}.
-spec access(_, _) -> term().
access(Data, Key) -> {'Elixir.Access':get(Data, Key, none), 'Elixir.Kernel':get_in(Data, [Key, b])}.
-spec update(_, _) -> term().
update(Data, Key) -> 'Elixir.Kernel':update_in(Data, [Key, b], fun(Old) -> {Old} end).

-spec is_odd(term()) -> true | false | nil.
is_odd(Item) -> element(erlang:phash2(noted(Item), 4) + 1, {true, false, true, nil}).
