//! The tests of every back end.
#![cfg(test)]

#[path = "../../tests/backend/mod.rs"]
mod suite;

use eir_cranelift::emit;
