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
    /// `(bin, start, end, bits)`: a buffer that starts with that slice, and has `bits` more claimed.
    BIN_GROW = Mutates bin_grow(Bin, Word, Word, Word) -> Fallible;
    /// `(bin, position, bits, integer, flags)`
    PUT_INTEGER = Mutates put_integer(Bin, Word, Word, Term, Word) -> Word;
    /// `(word, bits)`: up to 64 bits in little-endian order, as a big-endian number.
    LITTLE_ENDIAN = Pure little_endian(Word, Word) -> Word;
    /// A finite float in 16 or 32 bits, or -1 if only the VM knows how it rounds.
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
}

pub const SIGNED: u64 = 1;
pub const LITTLE: u64 = 2;
