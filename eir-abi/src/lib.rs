//! What generated code and the runtime agree on. This crate holds facts and tables, and runs nothing.

pub mod bifs;
pub mod bitstrings;
pub mod context;
pub mod helpers;
pub mod image;
pub mod layout;
