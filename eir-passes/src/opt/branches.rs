//! Turns `and` and `or` in conditions into branches, and puts each test next to the branch on it.

use crate::analysis::{Defs, use_counts};
use crate::edit::tidy;
use cranelift_entity::SecondaryMap;
use eir_ir::{Builder, Edge, Function, Op, Terminator, Value};

const MAX_DEPTH: u32 = 64;

pub fn run(function: &mut Function) {
    let defs = Defs::new(function);
    let blocks = function.reverse_postorder();
    let uses = use_counts(function, &blocks);
    for block in blocks {
        if let Terminator::Branch(condition, edges) = function.blocks[block].end.clone() {
            branch(&mut Builder::new(function, block), &defs, &uses, condition, edges, MAX_DEPTH);
        }
    }
    tidy(function);
}

fn branch(
    b: &mut Builder,
    defs: &Defs,
    uses: &SecondaryMap<Value, u32>,
    condition: Value,
    [yes, no]: [Edge; 2],
    depth: u32,
) {
    let is_own = uses[condition] == 1 && depth > 0;
    match defs.get(condition) {
        Some((Op::Not, &[opposite])) if is_own => {
            branch(b, defs, uses, opposite, [no, yes], depth - 1)
        }
        Some((op @ (Op::And | Op::Or), &[left, right])) if is_own => {
            let second = b.new_block(&[]);
            let edges = if op == Op::And {
                [second.into(), no.clone()]
            } else {
                [yes.clone(), second.into()]
            };
            branch(b, defs, uses, left, edges, depth - 1);
            b.enter(second);
            branch(b, defs, uses, right, [yes, no], depth - 1);
        }
        // A cheap test is quicker to make again than to keep.
        Some((op @ (Op::Is(_) | Op::TermTest(_) | Op::Compare(_)), args))
            if is_own || !matches!(op, Op::Compare(_)) =>
        {
            let again = b.op(op, args);
            b.branch(again, yes, no);
        }
        _ => b.branch(condition, yes, no),
    }
}
