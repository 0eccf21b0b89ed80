//! Helpers for numbers, comparison, tuples, lists and maps.

helpers! {
    // These fail exactly when the BIF raises.
    ADD = Allocates add(Term, Term) -> Fallible;
    SUB = Allocates sub(Term, Term) -> Fallible;
    MUL = Allocates mul(Term, Term) -> Fallible;
    DIV = Allocates div(Term, Term) -> Fallible;
    REM = Allocates rem(Term, Term) -> Fallible;
    BAND = Allocates band(Term, Term) -> Fallible;
    BOR = Allocates bor(Term, Term) -> Fallible;
    BXOR = Allocates bxor(Term, Term) -> Fallible;
    BSL = Allocates bsl(Term, Term) -> Fallible;
    BSR = Allocates bsr(Term, Term) -> Fallible;
    BNOT = Allocates bnot(Term) -> Fallible;
    NEG = Allocates neg(Term) -> Fallible;
    ABS = Allocates abs(Term) -> Fallible;
    /// A number as ERTS converts it. Not finite if the term is too large, or no number.
    TO_FLOAT = Pure to_float(Term) -> Float;
    /// The integer equal to a finite, whole float.
    FLOAT_TO_INTEGER = Allocates float_to_integer(Float) -> Term;
    BOX_SIGNED = Allocates box_signed(Word) -> Term;
    BOX_UNSIGNED = Allocates box_unsigned(Word) -> Term;

    /// `=:=`
    EXACT_EQ = Allocates exact_eq(Term, Term) -> Bool;
    /// Term order as `<` and `==` see it: negative, zero or positive.
    COMPARE = Allocates compare(Term, Term) -> Word;

    /// `(tuple, index from 0, value)`, with the index in range.
    SET_FIELD = Allocates set_field(Term, Word, Term) -> Term;

    // The first argument is a map, and the second a key.
    MAP_GET = Allocates map_get(Term, Term) -> Fallible;
    MAP_PUT = Allocates map_put(Term, Term, Term) -> Term;
    MAP_REMOVE = Allocates map_remove(Term, Term) -> Term;
    /// `MAP_GET` for an immediate key. If a flatmap has the key, its position is stored atomically
    /// at the address given last.
    MAP_GET_NOTING = Allocates map_get_noting(Term, Term, Word) -> Fallible;
    /// `(map, a tuple of keys)`: of those that the map lacks, the first in the order of a flatmap.
    LEAST_MISSING_KEY = Allocates least_missing_key(Term, Term) -> Term;

    // Updates in place. The map must be dead afterwards, and owned: nothing else may have referred to
    // it since it came from one of these three or from `MAP_PUT` or `MAP_REMOVE`, or was built as a
    // flatmap. A constant counts as owned, for it is never young.
    /// Makes a map or a tuple owned, and leaves any other term as it is.
    OWN = Mutates own(Term) -> Term;
    SET_FIELD_OWNED = Mutates set_field_owned(Term, Word, Term) -> Term;
    MAP_PUT_OWNED = Mutates map_put_owned(Term, Term, Term) -> Term;
    MAP_REMOVE_OWNED = Mutates map_remove_owned(Term, Term) -> Term;

    // Whole BIFs, with their arguments. Those that can fail also do so on long work.
    CMP_TERM = Allocates cmp_term(Term, Term) -> Term;
    PHASH2 = Allocates phash2(Term) -> Fallible;
    PHASH2_WITHIN = Allocates phash2_within(Term, Term) -> Fallible;
    APPEND_ELEMENT = Allocates append_element(Term, Term) -> Fallible;
    INSERT_ELEMENT = Allocates insert_element(Term, Term, Term) -> Fallible;
    DELETE_ELEMENT = Allocates delete_element(Term, Term) -> Fallible;
    MAKE_TUPLE = Allocates make_tuple(Term, Term) -> Fallible;
    LIST_TO_TUPLE = Allocates list_to_tuple(Term) -> Fallible;
    TUPLE_TO_LIST = Allocates tuple_to_list(Term) -> Fallible;
    MAP_MERGE = Allocates map_merge(Term, Term) -> Fallible;
    MAP_NEXT = Allocates map_next(Term, Term, Term) -> Fallible;

    // The prelude's steps, each of bounded work.
    // `(map, path, tail)` gives `[path | list]`. The first path is 0, and the last is `[]`.
    MAP_KEYS = Allocates map_keys(Term, Term, Term) -> Term;
    MAP_VALUES = Allocates map_values(Term, Term, Term) -> Term;
    MAP_PAIRS = Allocates map_pairs(Term, Term, Term) -> Term;
    // `(owned map, list)` and `(owned map, keys, value)` give `[owned map | rest of the list]`.
    MAP_PUT_PAIRS = Mutates map_put_pairs(Term, Term) -> Fallible;
    MAP_PUT_KEYS = Mutates map_put_keys(Term, Term, Term) -> Fallible;
    /// `(map, a value for each key)`. Fails if the map is very large.
    MAP_WITH_VALUES = Allocates map_with_values(Term, Term) -> Fallible;
    /// `(key position or 0, list)` gives `[sorted front | rest of the list]`.
    SORT_RUN = Allocates sort_run(Term, Term) -> Fallible;
}
