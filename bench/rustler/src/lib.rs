//! What a user would write instead of tagging a function: the same terms in and out, with Rust's
//! own collections between. Long calls cannot yield, so they all run on a dirty scheduler.
//!
//! `cargo xtask bench` finds a program's NIF by the name of its file.

mod bench_crc32;
mod bench_dijkstra;
mod bench_merge_sort;
mod csv_parse;
mod fib;
mod levenshtein;
mod mandelbrot;
mod word_freq;

rustler::init!("bench_rustler");
