//! The tables that the compiler puts in a library for the runtime to read. Every field is one word.

/// `extern "C" fn(*mut Context, selector: u64)`.
pub const RUN_SYMBOL: &str = "eir_run";
/// An [`Image`].
pub const IMAGE_SYMBOL: &str = "eir_image";

#[repr(C)]
pub struct Table<T> {
    pub items: *mut T,
    pub len: usize,
}

#[repr(C)]
pub struct Image {
    pub release: u64,
    /// The companion module's name and the build's hash, as C strings.
    pub companion: *const u8,
    pub build_id: *const u8,
    pub entries: Table<Entry>,
    /// Indexed by selector.
    pub frames: Table<Frame>,
    /// Filled at load with the manifest's constants: atoms, and literals of the companion.
    pub constants: Table<u64>,
    pub shapes: Table<Shape>,
    pub lambdas: Table<Lambda>,
    /// Set before generated code runs, to a table of [`fun_buckets`] buckets, after which comes a
    /// [`FunTemplate`] for each lambda.
    pub funs: *mut *mut FunBucket,
}

/// A way in. It takes terms in `Context::words`, and returns one.
#[repr(C)]
pub struct Entry {
    pub selector: u64,
    pub arity: u64,
}

#[repr(C)]
pub struct Frame {
    pub terms: u64,
    pub raws: u64,
    /// The selector that takes over this frame when the call above it raises, or 0.
    pub handler: u64,
    /// The source site of that call, for stack traces, or [`NO_SITE`].
    pub site: u64,
}

pub const NO_SITE: u64 = u32::MAX as u64;

/// A flatmap with known keys, whose order only the running VM knows.
#[repr(C)]
pub struct Shape {
    /// The constant that maps each key to its number, from 0.
    pub template: u64,
    /// Filled at load: the template's keys tuple, then for each key by number the distance in bytes
    /// from the first value to its own.
    pub slots: *mut u64,
}

/// A kind of fun that generated code makes. Each is a real fun of the VM, copied from a template, and
/// captures one term or none.
#[repr(C)]
pub struct Lambda {
    pub arity: u64,
    pub has_env: u64,
}

/// The words of a fun, and then zeros.
pub type FunTemplate = [u64; 8];

/// A place in an open-addressed table of the lambdas by their entries. An empty one is all zeros.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FunBucket {
    pub entry: u64,
    pub counts: u64,
    pub lambda: i64,
}

/// A search starts at the entry times this factor, shifted right by this much.
pub const FUN_HASH_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;
pub const FUN_HASH_SHIFT: u32 = 40;

/// So many that most lambdas are in the first bucket that is tried.
pub const fn fun_buckets(lambdas: usize) -> usize {
    (16 * lambdas).next_power_of_two()
}
