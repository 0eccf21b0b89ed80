//! The state that generated code shares with the runtime, and how control passes between them.
//!
//! The runtime calls `eir_run(context, selector)`. Generated code loads `hp`, `sp`, `limit` and the
//! argument registers from the context, runs by tail calls alone, stores the three back, and returns
//! with [`Context::exit`] set.
//!
//! **Allocation** bumps `hp` with no test. Each loop, each recursive function and each continuation
//! of a recursion lowers `limit` by a measure of its work, which is at least the bytes that it
//! pushes, and leaves with [`Exit::Poll`] if `hp > limit`. That one test stands for a full nursery, a
//! full stack and a spent time slice. Terms move only while generated code has exited.
//!
//! **Frames** grow downwards. `sp` points at a selector, which is followed by the term slots and then
//! the raw slots that [`crate::image::Frame`] counts. To return is to run the selector at `sp`; the
//! code there pops its own frame.

/// Words and floats that a call passes in registers. Further words pass through `Context::words`.
pub const WORD_REGISTERS: usize = 6;
pub const FLOAT_REGISTERS: usize = 8;

/// Room for 255 arguments, each of which may be unboxed into a few words.
pub const MAX_WORDS: usize = 1024;

/// Bytes past `limit` that the nursery and the stack must each offer. Generated code uses less
/// between two polls; a helper that allocates checks the real end itself, and leaves this much.
pub const SLACK: usize = 1 << 20;

/// No term lies in this many bytes before the nursery, so an object that near below `hp` is young.
pub const YOUNG_REACH: usize = 8 << 20;

/// The selector under the oldest frame on the stack. To run it is to leave with [`Exit::Bottom`].
pub const BOTTOM: u64 = 0;

#[repr(C)]
pub struct Context {
    pub hp: *mut u64,
    pub sp: *mut u64,
    pub limit: usize,
    /// An object at `address - young_start < young_bytes` was made since the last collection, so
    /// code that owns it may update it in place.
    pub young_start: usize,
    pub young_bytes: usize,
    pub exit: Exit,
    /// With [`Exit::CallVm`]: an index into the manifest's VM calls, the source site that makes the
    /// call, and the number of arguments.
    pub vm_call: u64,
    pub vm_site: u64,
    pub vm_arity: u64,
    /// See [`crate::bitstrings::buffer`].
    pub open_buffers: [usize; crate::bitstrings::buffer::SLOTS],
    pub floats: [f64; FLOAT_REGISTERS],
    pub words: [u64; MAX_WORDS],
}

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A value was returned to [`BOTTOM`]. If older frames wait in the process heap, bring some back
    /// and run the top one with `words` and `floats` untouched, for they may be raw. Otherwise
    /// `words[0]` is the result of the whole call.
    Bottom,
    /// All live values are in frames. Collect or yield if it is time, then run the top frame.
    Poll,
    /// Have the VM make a call with the terms in `words`, then run the top frame with the result in
    /// `words[0]`. With no frame left, this is a tail call.
    CallVm,
    /// `words[0..3]` are a class, a reason and a raw trace, `{Class, Body}`. Pop frames down to one
    /// with a handler, leave that one on the stack, and run its handler with the same words.
    Raise,
}
