%% The BIFs that walk lists. Each loop carries the first arguments along, for the error.

%% Up to this length, searching a list for each element beats counting the elements in a map.
-define(FEW, 8).

%% No tuple has more elements.
-define(MAX_ARITY, 16#FFFFFF).

%% The mask changes no count that a program can reach, and shows that it stays a small integer.
-define(SUCCESSOR(Count), ((Count + 1) band (1 bsl 56 - 1))).

-spec 'erlang:length'(term()) -> non_neg_integer().
'erlang:length'(List) -> count_cells(List, 0, List).

-spec count_cells(term(), non_neg_integer(), term()) -> non_neg_integer().
count_cells([_ | Tail], Count, List) -> count_cells(Tail, ?SUCCESSOR(Count), List);
count_cells([], Count, _) -> Count;
count_cells(_, _, List) -> eir:fail(erlang, length, [List]).

-spec is_proper(term()) -> boolean().
is_proper([_ | Tail]) -> is_proper(Tail);
is_proper(End) -> End =:= [].

-spec 'erlang:++'(term(), term()) -> term().
'erlang:++'(Front, Back) -> append_cells(Front, Back, Front).

-spec append_cells(term(), term(), term()) -> term().
append_cells([Head | Tail], Back, Front) -> [Head | append_cells(Tail, Back, Front)];
append_cells([], Back, _) -> Back;
append_cells(_, Back, Front) -> eir:fail(erlang, '++', [Front, Back]).

-spec 'erlang:append'(term(), term()) -> term().
'erlang:append'(Front, Back) ->
    case is_proper(Front) of
        true -> Front ++ Back;
        false -> eir:fail(erlang, append, [Front, Back])
    end.

-spec 'erlang:--'(term(), term()) -> list().
'erlang:--'(List, Unwanted) ->
    case is_proper(List) andalso is_proper(Unwanted) of
        true -> subtract_proper(List, Unwanted);
        false -> eir:fail(erlang, '--', [List, Unwanted])
    end.

-spec 'erlang:subtract'(term(), term()) -> list().
'erlang:subtract'(List, Unwanted) ->
    case is_proper(List) andalso is_proper(Unwanted) of
        true -> subtract_proper(List, Unwanted);
        false -> eir:fail(erlang, subtract, [List, Unwanted])
    end.

-spec subtract_proper(list(), list()) -> list().
subtract_proper(List, Unwanted) ->
    case is_within(?FEW, Unwanted) orelse is_within(?FEW, List) of
        true -> delete_each(List, Unwanted);
        false -> delete_counted(List, count_each(Unwanted, #{}))
    end.

-spec is_within(non_neg_integer(), list()) -> boolean().
is_within(_, []) -> true;
is_within(Length, [_ | Tail]) -> Length > 0 andalso is_within(Length - 1, Tail).

-spec delete_each(list(), list()) -> list().
delete_each([_ | _] = List, [Item | Unwanted]) -> delete_each(delete_first(Item, List), Unwanted);
delete_each(List, _) -> List.

-spec delete_first(term(), list()) -> list().
delete_first(Item, [Item | Tail]) -> Tail;
delete_first(Item, [Head | Tail]) -> [Head | delete_first(Item, Tail)];
delete_first(_, []) -> [].

-spec count_each(list(), #{term() => pos_integer()}) -> #{term() => pos_integer()}.
count_each([Item | Tail], Counts) ->
    case Counts of
        #{Item := Count} -> count_each(Tail, Counts#{Item => Count + 1});
        #{} -> count_each(Tail, Counts#{Item => 1})
    end;
count_each([], Counts) ->
    Counts.

-spec delete_counted(list(), #{term() => non_neg_integer()}) -> list().
delete_counted([Item | Tail], Counts) ->
    case Counts of
        #{Item := Count} when Count > 0 -> delete_counted(Tail, Counts#{Item => Count - 1});
        #{} -> [Item | delete_counted(Tail, Counts)]
    end;
delete_counted([], _) ->
    [].

-spec 'lists:reverse'(term(), term()) -> term().
'lists:reverse'(List, Back) -> reverse_cells(List, Back, List, Back).

-spec reverse_cells(term(), term(), term(), term()) -> term().
reverse_cells([Head | Tail], Done, List, Back) -> reverse_cells(Tail, [Head | Done], List, Back);
reverse_cells([], Done, _, _) -> Done;
reverse_cells(_, _, List, Back) -> eir:fail(lists, reverse, [List, Back]).

%% An atom is only equal to the same word, so its loops make no calls.
-spec 'lists:member'(term(), term()) -> boolean().
'lists:member'(Item, List) when is_atom(Item) -> has_atom(Item, List, List);
'lists:member'(Item, List) -> has_term(Item, List, List).

-spec has_atom(atom(), term(), term()) -> boolean().
has_atom(Atom, [Atom | _], _) -> true;
has_atom(Atom, [_ | Tail], List) -> has_atom(Atom, Tail, List);
has_atom(_, [], _) -> false;
has_atom(Atom, _, List) -> eir:fail(lists, member, [Atom, List]).

-spec has_term(term(), term(), term()) -> boolean().
has_term(Item, [Item | _], _) -> true;
has_term(Item, [_ | Tail], List) -> has_term(Item, Tail, List);
has_term(_, [], _) -> false;
has_term(Item, _, List) -> eir:fail(lists, member, [Item, List]).

-spec 'lists:keyfind'(term(), term(), term()) -> tuple() | false.
'lists:keyfind'(Key, Position, List) ->
    case find_keyed(Key, Position, List) of
        unusual -> eir:vm(lists, keyfind, [Key, Position, List]);
        Found -> Found
    end.

-spec 'lists:keymember'(term(), term(), term()) -> boolean().
'lists:keymember'(Key, Position, List) ->
    case find_keyed(Key, Position, List) of
        unusual -> eir:vm(lists, keymember, [Key, Position, List]);
        Found -> Found =/= false
    end.

-spec 'lists:keysearch'(term(), term(), term()) -> {value, tuple()} | false.
'lists:keysearch'(Key, Position, List) ->
    case find_keyed(Key, Position, List) of
        unusual -> eir:vm(lists, keysearch, [Key, Position, List]);
        false -> false;
        Found -> {value, Found}
    end.

-spec find_keyed(term(), term(), term()) -> tuple() | false | unusual.
find_keyed(Key, Position, List) when is_integer(Position), Position >= 1, Position =< ?MAX_ARITY ->
    if
        is_atom(Key) -> find_atom_key(Key, Position, List);
        true -> find_term_key(Key, Position, List)
    end;
find_keyed(_, _, _) ->
    unusual.

-spec find_atom_key(atom(), pos_integer(), term()) -> tuple() | false | unusual.
find_atom_key(Key, Position, [Head | _]) when element(Position, Head) =:= Key -> Head;
find_atom_key(Key, Position, [_ | Tail]) -> find_atom_key(Key, Position, Tail);
find_atom_key(_, _, []) -> false;
find_atom_key(_, _, _) -> unusual.

-spec find_term_key(term(), pos_integer(), term()) -> tuple() | false | unusual.
find_term_key(Key, Position, [Head | _]) when element(Position, Head) == Key -> Head;
find_term_key(Key, Position, [_ | Tail]) -> find_term_key(Key, Position, Tail);
find_term_key(_, _, []) -> false;
find_term_key(_, _, _) -> unusual.
