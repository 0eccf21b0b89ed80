%% erlang:phash/2, with which `dict' and the older kind of `sets' place their keys.

-define(MIX(Hash, Prime, Add), ((Hash * Prime + Add) band 16#FFFFFFFF)).
%% The VM's multipliers.
-define(FOR_TEXT, 268440163).
-define(FOR_DIGITS, 268439161).
-define(FOR_POSITIVE, 268435459).
-define(FOR_NEGATIVE, 268436141).
-define(FOR_LISTS, 268437511).
-define(FOR_TUPLES, 268439627).

-spec 'erlang:phash'(term(), term()) -> pos_integer().
'erlang:phash'(Term, Range) ->
    case is_integer(Range) andalso Range > 0 andalso Range =< 1 bsl 32 andalso old_hash(Term, 0) of
        Hash when is_integer(Hash) -> Hash rem Range + 1;
        _ -> eir:vm(erlang, phash, [Term, Range])
    end.

-spec old_hash(term(), non_neg_integer() | failed) -> non_neg_integer() | failed.
old_hash(_, failed) ->
    failed;
old_hash(N, Hash) when is_integer(N), N > -(1 bsl 59), N < 1 bsl 59 ->
    Low = hash_word(abs(N), Hash),
    All = case abs(N) bsr 32 of 0 -> Low; High -> hash_word(High, Low) end,
    if N < 0 -> ?MIX(All, ?FOR_NEGATIVE, 0); true -> ?MIX(All, ?FOR_POSITIVE, 0) end;
old_hash([], Hash) ->
    ?MIX(Hash, ?FOR_POSITIVE, 1);
old_hash(Atom, Hash) when is_atom(Atom) ->
    case hash_name(atom_to_binary(Atom), 0) of
        failed -> failed;
        Own -> ?MIX(Hash, ?FOR_TEXT, Own)
    end;
old_hash(Binary, Hash) when is_binary(Binary) ->
    ?MIX(hash_bytes(Binary, Hash), ?FOR_NEGATIVE, byte_size(Binary));
old_hash(Tuple, Hash) when is_tuple(Tuple) ->
    hash_fields(Tuple, 1, Hash);
old_hash([_ | _] = List, Hash) ->
    hash_cells(List, Hash);
old_hash(_, _) ->
    failed.

-spec hash_word(non_neg_integer(), non_neg_integer()) -> non_neg_integer().
hash_word(Word, Hash) ->
    Step = fun(Before, Shift) -> ?MIX(Before, ?FOR_DIGITS, ((Word bsr Shift) band 255)) end,
    Step(Step(Step(Step(Hash, 0), 8), 16), 24).

-spec hash_name(binary(), non_neg_integer()) -> non_neg_integer() | failed.
hash_name(<<Char, Rest/binary>>, Hash) when Char < 128 ->
    Sum = Hash bsl 4 + Char,
    hash_name(Rest, (Sum bxor ((Sum bsr 24) band 16#F0)) band 16#FFFFFFF);
hash_name(Rest, Hash) ->
    if Rest =:= <<>> -> Hash; true -> failed end.

-spec hash_bytes(binary(), non_neg_integer()) -> non_neg_integer().
hash_bytes(<<Byte, Rest/binary>>, Hash) -> hash_bytes(Rest, ?MIX(Hash, ?FOR_TEXT, Byte));
hash_bytes(_, Hash) -> Hash.

-spec hash_fields(tuple(), pos_integer(), non_neg_integer() | failed) -> non_neg_integer() | failed.
hash_fields(_, _, failed) -> failed;
hash_fields(Tuple, At, Hash) when At > tuple_size(Tuple) -> ?MIX(Hash, ?FOR_TUPLES, tuple_size(Tuple));
hash_fields(Tuple, At, Hash) -> hash_fields(Tuple, At + 1, old_hash(element(At, Tuple), Hash)).

-spec hash_cells(term(), non_neg_integer() | failed) -> non_neg_integer() | failed.
hash_cells(_, failed) ->
    failed;
hash_cells([Byte | Rest], Hash) when is_integer(Byte), Byte >= 0, Byte < 256 ->
    hash_cells(Rest, ?MIX(Hash, ?FOR_DIGITS, Byte));
hash_cells([Item | Rest], Hash) ->
    hash_cells(Rest, old_hash(Item, Hash));
hash_cells(Tail, Hash) ->
    case old_hash(Tail, Hash) of
        failed -> failed;
        Last -> ?MIX(Last, ?FOR_LISTS, 0)
    end.
