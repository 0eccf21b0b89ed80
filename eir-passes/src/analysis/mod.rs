//! Facts about code, kept in side tables. An analysis is stale once its function changes.

mod calls;
mod cfg;
mod defs;
mod liveness;
mod loops;

pub use calls::{CallGraph, calls, calls_mut, fun_bodies, size};
pub use cfg::{Cfg, Visit};
pub use defs::{Defs, use_counts};
pub use liveness::Liveness;
pub use loops::Loops;
