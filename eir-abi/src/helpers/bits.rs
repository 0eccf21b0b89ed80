//! Helpers for bitstrings. Positions count bits from the start of the term.

helpers! {
    /// The address of a bitstring's first byte; 0 if it starts inside a byte or is no bitstring.
    BIN_DATA = Pure bin_data(Term) -> Word;
    /// The size in bits, or -1 for any other term.
    BIN_SIZE = Pure bin_size(Term) -> Word;
    /// `(bin, start, end)`. It is the term itself if that is all of it, or if `end` is -1.
    BIN_SLICE = Allocates bin_slice(Bin, Word, Word) -> Term;

    // `(bin, position, bits)`, within bounds. Flags, where taken, are `SIGNED` and `LITTLE`.
    /// Up to 64 bits, as an unsigned big-endian number.
    READ_WORD = Pure read_word(Bin, Word, Word) -> Word;
    /// Fails if the integer would be larger than the VM allows.
    READ_INTEGER = Allocates read_integer(Bin, Word, Word, Word) -> Fallible;
    /// Not finite if the segment does not match.
    READ_FLOAT = Pure read_float(Bin, Word, Word, Word) -> Float;

    // Construction. These two fail if the VM should do it.
    /// A binary to fill, of this many bits rounded up to whole bytes.
    BIN_NEW = Mutates bin_new(Word) -> Fallible;
    /// `(bin, start, end, bits, [])`: a buffer that starts with that slice, and has `bits` more
    /// claimed. If it gives a cons, there is more to copy: call it again with that in place of `[]`.
    BIN_GROW = Mutates bin_grow(Bin, Word, Word, Word, Term) -> Fallible;
    /// `(bin, position, bits, integer, flags)`
    PUT_INTEGER = Mutates put_integer(Bin, Word, Word, Term, Word) -> Word;
    /// `(word, bits)`: up to 64 bits in little-endian order, as a big-endian number.
    LITTLE_ENDIAN = Pure little_endian(Word, Word) -> Word;
    /// A finite float in 16 or 32 bits.
    FLOAT_BITS = Pure float_bits(Float, Word) -> Word;
    // `encoding << 8 | bits`, or 0 if the word is no character.
    ENCODE_UTF8 = Pure encode_utf8(Word) -> Word;
    ENCODE_UTF16 = Pure encode_utf16(Word, Word) -> Word;

    // These write at an address, so only lowered code may call them.
    /// `(data, position, bits, word)`
    PUT_WORD = Pure put_word(Word, Word, Word, Word) -> Word;
    /// `(data, position, source, start, bits)`
    PUT_BITS = Pure put_bits(Word, Word, Bin, Word, Word) -> Word;
    /// `(to, from, count)`
    PUT_BYTES = Pure put_bytes(Word, Word, Word) -> Word;

    // Steps for the prelude. One that has more to do gives a tuple, from which the next goes on.
    /// `(data, kind)`: a bitstring, or else what `IODATA_MEASURE` gives for a first step.
    IODATA_JOIN = Allocates iodata_join(Term, Term) -> Fallible;
    /// `(data, bits so far, kind)`: the size in bits, or `{data, bits so far}`.
    IODATA_MEASURE = Allocates iodata_measure(Term, Term, Term) -> Fallible;
    /// A binary with room for this many bits.
    IODATA_BLANK = Mutates iodata_blank(Term) -> Term;
    /// `(data, bits so far, blank, kind)`: the bitstring, or `{data, bits so far}`.
    IODATA_FILL = Mutates iodata_fill(Term, Term, Term, Term) -> Fallible;
    /// `(subject, pattern, flags, {start of piece, position, end, found})`: a list of what this step
    /// found, or the next such tuple.
    BINARY_SEARCH = Allocates binary_search(Term, Term, Term, Term) -> Fallible;
    /// `(valid UTF-8, end, tail)`: the list, or `{end, tail}`.
    UTF8_TO_LIST = Allocates utf8_to_list(Term, Term, Term) -> Fallible;
    /// Whether the term is a character that joins no other such into one grapheme, but for CR LF.
    STANDS_ALONE = Pure stands_alone(Term) -> Term;
    /// Fails for text in which characters may join.
    STRING_LENGTH = Allocates string_length(Term) -> Fallible;

    // BIFs, which fail if the VM should make the call.
    BINARY_COPY = Allocates binary_copy(Term) -> Fallible;
    BINARY_REPEAT = Allocates binary_repeat(Term, Term) -> Fallible;
    ENCODE_UNSIGNED = Allocates encode_unsigned(Term) -> Fallible;
    ENCODE_UNSIGNED_AS = Allocates encode_unsigned_as(Term, Term) -> Fallible;
    DECODE_UNSIGNED = Allocates decode_unsigned(Term) -> Fallible;
    DECODE_UNSIGNED_AS = Allocates decode_unsigned_as(Term, Term) -> Fallible;
    COMMON_PREFIX = Allocates common_prefix(Term) -> Fallible;
    COMMON_SUFFIX = Allocates common_suffix(Term) -> Fallible;
    IS_ASCII = Allocates is_ascii(Term) -> Term;
    DOWNCASE = Allocates downcase(Term) -> Fallible;
    DOWNCASE_AS = Allocates downcase_as(Term, Term) -> Fallible;
    UPCASE = Allocates upcase(Term) -> Fallible;
    UPCASE_AS = Allocates upcase_as(Term, Term) -> Fallible;
    INTEGER_TO_BINARY = Allocates integer_to_binary(Term) -> Fallible;
    INTEGER_TO_BINARY_IN = Allocates integer_to_binary_in(Term, Term) -> Fallible;
    INTEGER_TO_LIST = Allocates integer_to_list(Term) -> Fallible;
    INTEGER_TO_LIST_IN = Allocates integer_to_list_in(Term, Term) -> Fallible;
    BINARY_TO_INTEGER = Allocates binary_to_integer(Term) -> Fallible;
    BINARY_TO_INTEGER_IN = Allocates binary_to_integer_in(Term, Term) -> Fallible;
    LIST_TO_INTEGER = Allocates list_to_integer(Term) -> Fallible;
    LIST_TO_INTEGER_IN = Allocates list_to_integer_in(Term, Term) -> Fallible;
    FLOAT_TO_BINARY = Allocates float_to_binary(Term) -> Fallible;
    FLOAT_TO_BINARY_AS = Allocates float_to_binary_as(Term, Term) -> Fallible;
    FLOAT_TO_LIST = Allocates float_to_list(Term) -> Fallible;
    FLOAT_TO_LIST_AS = Allocates float_to_list_as(Term, Term) -> Fallible;
    ATOM_TO_BINARY = Allocates atom_to_binary(Term) -> Fallible;
    ATOM_TO_BINARY_AS = Allocates atom_to_binary_as(Term, Term) -> Fallible;
    BINARY_TO_ATOM = Allocates binary_to_atom(Term) -> Fallible;
    BINARY_TO_ATOM_AS = Allocates binary_to_atom_as(Term, Term) -> Fallible;
    BINARY_TO_FLOAT = Allocates binary_to_float(Term) -> Fallible;
    LIST_TO_FLOAT = Allocates list_to_float(Term) -> Fallible;
    ATOM_TO_LIST = Allocates atom_to_list(Term) -> Fallible;
    LIST_TO_ATOM = Allocates list_to_atom(Term) -> Fallible;
}

pub const SIGNED: u64 = 1;
pub const LITTLE: u64 = 2;
