//! From the high-level IR of a module to words and loads: matching, linking, optimisation, CPS and
//! lowering. Nothing here touches a file or knows a back end.

mod interface;

pub use interface::{Compiled, Job, Library, Manifest, Options, PRELUDE_MODULE, Trip, TripReason};
