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
}
