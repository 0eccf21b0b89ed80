//! Ways to change code, which the passes share.

mod copy;
mod names;
mod ssa;
mod tidy;

pub use copy::{Copier, copy_block, localise_constants};
pub use names::{fresh_name, retire_names};
pub use ssa::{assign, rebuild_ssa};
pub use tidy::{compact, drop_unreached, remove_dead_values, split_edges, tidy};
