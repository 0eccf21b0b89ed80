//! Core Erlang text to a syntax tree, and from there to high-level IR or back to text.

mod error;
mod lower;
mod syntax;

pub use error::Error;
pub use lower::{BEAM_MODULE, MAX_PATTERN_DEPTH, lower};
pub use syntax::{MAX_BYTES, MAX_DEPTH, MAX_TOKENS, Module, parse, print};

/// Runs one level of a recursion over the tree, on a new stack if this one is nearly used up.
fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
