//! Arithmetic beyond what generated code does inline.

mod arithmetic;
mod bitwise;
mod digits;
pub mod integer;

pub use arithmetic::float_operands;
