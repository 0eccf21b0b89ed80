//! The text form, which `Display` writes and `parse` reads. docs/ir.md describes it.

mod constant;
mod graph;
mod parse;
mod pattern;
mod payload;
mod print;
mod reader;

pub use graph::Graph;
pub use parse::parse;
pub(crate) use payload::Payload;
pub(crate) use print::{EndText, InstText};
pub use reader::ParseError;
pub(crate) use reader::{Parsed, Reader};

use std::fmt;

/// Displays items with commas between them.
pub(crate) struct Commas<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Commas<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, item) in self.0.iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}
