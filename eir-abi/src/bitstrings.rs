//! The layouts of bitstrings, which changed in OTP 27, and of the buffers that native code appends to.

use crate::layout::{Release, WORD, header};

/// The most that a heap binary, `[header, size, data...]`, may hold.
pub const HEAP_BYTES: usize = 64;
pub const HEAP_DATA_WORD: usize = 2;

/// The last word of a sub-binary: the binary or handle that it is a part of.
pub const PARENT_WORD: usize = 4;

pub const fn heap_header(release: Release, bytes: u64) -> u64 {
    header(1 + bytes.div_ceil(WORD), release.heap_binary_subtag())
}

pub const fn heap_size_word(release: Release, bits: u64) -> u64 {
    if release.has_binary_handles() { bits } else { bits.div_ceil(8) }
}

/// OTP 25 and 26. Word 1 of each kind counts whole bytes.
pub mod old {
    pub const HEAP_SUBTAG: u64 = 0x24;

    pub const REFC_HEADER: u64 = 0x160;
    pub const OWNER_WORD: usize = 3;
    pub const REFC_DATA_WORD: usize = 4;

    /// Its arity leaves out the parent.
    pub const SUB_HEADER: u64 = 0xE8;
    /// In bytes.
    pub const OFFSET_WORD: usize = 2;
    /// One byte each: further bits of size, further bits of offset, and whether it is writable.
    pub const DETAILS_WORD: usize = 3;
}

/// OTP 27 on. Sizes count bits.
pub mod new {
    pub const HEAP_SUBTAG: u64 = 0x20;

    pub const SUB_HEADER: u64 = 0x124;
    /// An address, with [`FLAGS`] in its low bits.
    pub const BASE_WORD: usize = 1;
    pub const START_WORD: usize = 2;
    pub const END_WORD: usize = 3;

    pub const MUTABLE: u64 = 1;
    /// The bytes may have moved, and are to be found at [`OWNER_DATA`].
    pub const VOLATILE: u64 = 2;
    pub const FLAGS: u64 = MUTABLE | VOLATILE;

    /// The word of a handle that points at the off-heap binary.
    pub const OWNER_WORD: usize = 1;
    /// The distance in bytes from an off-heap binary to its data.
    pub const OWNER_DATA: u64 = 32;
}

/// A buffer is a binary whose size is its capacity, and an accumulator is a slice from its start.
/// Whoever holds the slice that ends at `used` may claim the bits after it, up to `limit`.
///
/// No tag tells a buffer from another binary. Generated code knows one by finding the address of its
/// `Claims` in `Context::open_buffers`, which is emptied whenever terms may move.
pub mod buffer {
    #[repr(C)]
    pub struct Claims {
        // Both count bits.
        pub used: usize,
        pub limit: usize,
        /// While it is open: the term of the whole buffer, as a claim may come through a shorter slice.
        pub buffer: u64,
    }

    /// The distance in bytes from a buffer's `Claims` to its data.
    pub const CLAIMS_TO_DATA: usize = 40;

    pub const SLOTS: usize = 16;
    pub const SLOT_FACTOR: usize = 0x61C8_8647;
    pub const SLOT_SHIFT: u32 = 28;

    pub const fn slot(claims: usize) -> usize {
        (claims.wrapping_mul(SLOT_FACTOR) >> SLOT_SHIFT) % SLOTS
    }
}
