//! From the high-level IR of a module to words and loads: matching, linking, optimisation, CPS and
//! lowering. Nothing here touches a file or knows a back end.

mod analysis;
mod bits;
mod cps;
mod edit;
mod interface;
mod link;
mod lower;
pub mod matching;
mod opt;
mod pipeline;

pub use interface::{Compiled, Job, Library, Manifest, Options, PRELUDE_MODULE, Trip, TripReason};
pub use link::native_functions;
pub use pipeline::{compile, optimisation_names, run_pass};

/// The Erlang source of [`PRELUDE_MODULE`] and the files that it includes, by name.
pub const PRELUDE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/prelude.rs"));
