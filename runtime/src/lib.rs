//! What every library built by eirc links.

#![allow(dead_code, unused_macros)]

#[macro_use]
mod export;

mod atoms;
mod bits;
mod ctx;
mod erts;
mod term;
mod terms;
