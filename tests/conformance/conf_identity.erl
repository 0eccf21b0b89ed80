%% What depends on the running VM: its node, its references and the numbers of its atoms.
-module(conf_identity).
-export([cases/0]).
-export([node_of/1, own_node/0, references/1, missing/1, missing_mixed/1]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    External = fun(Tag, Before, After) -> binary_to_term(<<131, Tag, Before/binary, 119, 3, "a@b", After/binary>>) end,
    Terms = [self(), make_ref(), alias(), atomics:new(1, []), hd(erlang:ports()), External(88, <<>>, <<1:32, 0:32, 1:32>>),
             External(89, <<>>, <<1:32, 1:32>>), External(120, <<>>, <<1:24, 1:40, 1:32>>),
             External(90, <<1:16>>, <<1:32, 1:32>>), atom, 1, [], [self()], {self()}, <<88>>, 1.5],
    Keys = [value, true, zz_missing, aa_missing, 1, {aa_missing}],
    Maps = [maps:from_keys(Some ++ Padding, 0) || Some <- subsets(Keys), Padding <- [[], lists:seq(2, 40)]],
    [{node_of, [Term]} || Term <- Terms] ++ [{own_node, []}, {references, [1000]}]
        ++ [{Name, [Map]} || Name <- [missing, missing_mixed], Map <- Maps].

-spec subsets(list()) -> [list()].
subsets([]) -> [[]];
subsets([Item | Rest]) -> [Subset || Without <- subsets(Rest), Subset <- [Without, [Item | Without]]].

-spec node_of(term()) -> term().
node_of(Term) when node(Term) =/= node() -> {remote, node(Term)};
node_of(Term) -> node(Term).

-spec own_node() -> node().
own_node() -> node().

-spec references(pos_integer()) -> term().
references(Count) ->
    References = [make_ref() || _ <- lists:seq(1, Count)],
    {length(lists:usort(References)), lists:all(fun erlang:is_reference/1, References), make_ref() =:= make_ref()}.

-spec missing(map()) -> map().
missing(Map) -> Map#{zz_missing := 1, aa_missing := 2, value := 3, true := 4}.

-spec missing_mixed(map()) -> map().
missing_mixed(Map) -> Map#{{aa_missing} := 1, aa_missing := 2, other => 0, 1 := 3, value := 4}.
