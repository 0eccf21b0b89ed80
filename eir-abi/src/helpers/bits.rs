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
}

pub const SIGNED: u64 = 1;
pub const LITTLE: u64 = 2;
