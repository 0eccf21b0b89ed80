//! ERTS's term layout on 64-bit machines. The runtime checks all of it when a library loads.

pub const WORD: u64 = 8;

pub const PRIMARY_MASK: u64 = 3;
pub const TAG_HEADER: u64 = 0;
pub const TAG_CONS: u64 = 1;
pub const TAG_BOXED: u64 = 2;
pub const TAG_IMMEDIATE: u64 = 3;

pub const IMMEDIATE_MASK: u64 = 0xF;
pub const TAG_PID: u64 = 0x3;
pub const TAG_PORT: u64 = 0x7;
pub const TAG_SMALL: u64 = 0xF;
pub const SMALL_SHIFT: u32 = 4;
pub const SMALL_MIN: i64 = -(1 << 59);
pub const SMALL_MAX: i64 = (1 << 59) - 1;

pub const ATOM_MASK: u64 = 0x3F;
pub const TAG_ATOM: u64 = 0x0B;
pub const FALSE: u64 = 0x0B;
pub const TRUE: u64 = 0x4B;
pub const NIL: u64 = 0x3B;

/// What an operation that can fail gives in place of a term. It is an immediate that no program can
/// make. It may sit in a frame's term slot, where it is dead, and must never be shown to the VM.
pub const FAIL: u64 = 0x1B;

pub const ARITY_SHIFT: u32 = 6;
pub const SUBTAG_MASK: u64 = 0x3F;
pub const SUBTAG_TUPLE: u64 = 0x00;
pub const SUBTAG_POSITIVE_BIG: u64 = 0x08;
pub const SUBTAG_NEGATIVE_BIG: u64 = 0x0C;
pub const SUBTAG_REF: u64 = 0x10;
pub const SUBTAG_FUN: u64 = 0x14;
pub const SUBTAG_FLOAT: u64 = 0x18;
pub const SUBTAG_EXTERNAL_PID: u64 = 0x30;
pub const SUBTAG_EXTERNAL_PORT: u64 = 0x34;
pub const SUBTAG_EXTERNAL_REF: u64 = 0x38;
pub const FLOAT_HEADER: u64 = header(1, SUBTAG_FLOAT);

pub const MAX_TUPLE_ARITY: u64 = (1 << 24) - 1;

pub const FUN_ENTRY_WORD: u64 = 1;

/// A flatmap is `[header, untagged size, keys tuple, values...]`.
pub const MAX_FLATMAP_SIZE: u64 = 32;
pub const MAP_SIZE_WORD: u64 = 1;
pub const FLATMAP_KEYS_WORD: u64 = 2;
pub const FLATMAP_VALUES_WORD: u64 = 3;

pub const fn header(arity: u64, subtag: u64) -> u64 {
    arity << ARITY_SHIFT | subtag
}

pub const fn small(value: i64) -> u64 {
    (value << SMALL_SHIFT) as u64 | TAG_SMALL
}

pub const fn fits_small(value: i64) -> bool {
    SMALL_MIN <= value && value <= SMALL_MAX
}

/// An OTP release, and all that differs by it. A library is built for one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u8);

impl Release {
    pub const OLDEST: Release = Release(25);
    pub const NEWEST: Release = Release(29);

    pub const fn new(number: u64) -> Option<Release> {
        if Self::OLDEST.0 as u64 <= number && number <= Self::NEWEST.0 as u64 {
            Some(Release(number as u8))
        } else {
            None
        }
    }

    pub const fn number(self) -> u8 {
        self.0
    }

    pub const fn map_subtag(self) -> u64 {
        if self.0 >= 27 { 0x2C } else { 0x3C }
    }

    pub const fn flatmap_header(self) -> u64 {
        0x100 | self.map_subtag()
    }

    /// Whether heap binaries count bits, and every larger binary is a sub-binary of a handle.
    pub const fn has_binary_handles(self) -> bool {
        self.0 >= 27
    }

    pub const fn heap_binary_subtag(self) -> u64 {
        if self.has_binary_handles() { 0x20 } else { 0x24 }
    }

    pub const fn sub_binary_subtag(self) -> u64 {
        if self.has_binary_handles() { 0x24 } else { 0x28 }
    }

    pub const fn refc_binary_subtag(self) -> u64 {
        if self.has_binary_handles() { 0x28 } else { 0x20 }
    }

    /// The word of a local fun that holds its first captured value.
    pub const fn fun_env_word(self) -> u64 {
        if self.0 >= 27 { 2 } else { 5 }
    }

    /// The size of a local fun that captures one term or none. On OTP 27 a last word points at the
    /// counted reference to the entry.
    pub const fn fun_words(self, has_env: bool) -> u64 {
        self.fun_env_word() + has_env as u64 + (self.0 == 27) as u64
    }

    /// The word and the bit at which a fun has a byte for its arity, and then one for the words of its
    /// environment.
    pub const fn fun_counts_at(self) -> (u64, u32) {
        if self.0 >= 27 { (0, 8) } else { (3, 0) }
    }

    /// Whether a flatmap orders its atom keys by their numbers, not their text.
    pub const fn sorts_atom_keys_by_index(self) -> bool {
        self.0 >= 26
    }

    /// Whether the hash of map keys has 64 bits, not 32.
    pub const fn has_wide_hash(self) -> bool {
        self.0 >= 27
    }

    /// Whether `maps:keys/1` and its kin list a large map as its iterator does, not backwards.
    pub const fn lists_maps_in_iterator_order(self) -> bool {
        self.0 >= 29
    }

    /// Whether `lists:sort/1` keeps the order of elements that are equal, as 1 and 1.0 are.
    pub const fn sorts_stably(self) -> bool {
        self.0 >= 28
    }

    /// Whether `0.0 =:= -0.0` is false.
    pub const fn zeros_differ(self) -> bool {
        self.0 >= 27
    }
}
