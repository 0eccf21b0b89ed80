//! Turns each `Match` into tests and branches.
//!
//! A clause becomes a row of checks on places (`rows`, `bits`). One question is asked of the first
//! row, and of as many after it as it concerns (`questions`); the answer sorts those rows into
//! branches, which all fall back on the rows that remain (`tree`). A row that the question does not
//! concern is copied into the branches only within a budget, so the code stays linear in the size of
//! the patterns. Bodies and guards are never copied.

mod bits;
mod emit;
mod places;
mod questions;
mod rows;
mod tree;
mod utf;

use cranelift_entity::EntitySet;
use eir_ir::{Block, Builder, Function, Terminator, Value};
use rows::Checks;

pub fn run(function: &mut Function) {
    let used = used_values(function);
    for block in function.blocks.keys().collect::<Vec<Block>>() {
        let end = &mut function.blocks[block].end;
        if !matches!(end, Terminator::Match(_)) {
            continue;
        }
        let Terminator::Match(matching) = std::mem::take(end) else { continue };
        let mut checks = Checks::default();
        let mut rows = Vec::new();
        for clause in &matching.clauses {
            let params = &mut function.blocks[clause.body].params;
            let wanted: Vec<bool> = params.iter().map(|&param| used.contains(param)).collect();
            params.retain(|&param| used.contains(param));
            rows.extend(checks.add_clause(clause, &matching.values, &wanted));
            if let Some(retry) = clause.retry {
                function.blocks[retry].end = Terminator::Unreachable;
            }
        }
        tree::build(Builder::new(function, block), checks, rows, matching.otherwise);
    }
}

fn used_values(function: &Function) -> EntitySet<Value> {
    let mut used = EntitySet::new();
    for block in function.blocks.values() {
        let args = block.insts.iter().flat_map(|inst| inst.args.iter().copied());
        for value in args.chain(block.end.uses()) {
            used.insert(value);
        }
    }
    used
}
