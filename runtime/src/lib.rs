//! What every library built by eirc links.

#[macro_use]
mod export;

mod arena;
mod atoms;
mod bits;
mod call;
mod check;
mod collector;
mod ctx;
mod erts;
mod funs;
mod image;
mod landing;
mod load;
mod redo;
mod request;
mod schedule;
mod self_test;
mod settings;
mod stack;
mod term;
mod terms;
