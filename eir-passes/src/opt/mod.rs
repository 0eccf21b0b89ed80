//! The optimisations. Each leaves a correct program, so any of them can be switched off.

pub mod branches;
pub mod byte_classes;
pub mod field_errors;
pub mod finite;
mod fold;
pub mod inline;
pub mod loops;
pub mod owned;
pub mod peel;
pub mod recursion;
pub mod simplify;
pub mod sink;
mod slots;
pub mod specialise;
pub mod speculate;
pub mod types;
pub mod unbox;

use eir_ir::{FuncName, Op, Program};
use types::Goals;

/// Whether the prelude asks that the function have one copy, out of line.
fn is_kept_apart(name: FuncName) -> bool {
    name.mfa.module.as_str() == crate::PRELUDE_MODULE
        && name.mfa.name.as_str().starts_with("shared_")
}

/// Infers types and applies them. Whether any control flow has changed.
pub fn use_types(program: &mut Program, goals: Goals) -> bool {
    crate::edit::drop_unreached(program);
    let types = types::infer(program);
    let mut changed = false;
    for (name, function) in &mut program.functions {
        changed |= types::apply(function, &types[name], goals);
        if goals.mark_offsets { crate::edit::tidy(function) } else { simplify::run(function) }
    }
    changed
}

/// What has not been proved by now never will be.
pub fn end_proofs(program: &mut Program) {
    replace(program, |op| op == Op::HasProvedKeys, Op::Bool(false));
}

/// Once no more terms will be passed in parts, every bitstring that is opened starts at 0.
pub fn fix_starts(program: &mut Program) {
    replace(program, |op| op == Op::BinStart, Op::Word(0));
}

fn replace(program: &mut Program, is_old: fn(Op) -> bool, constant: Op) {
    let blocks = program.functions.values_mut().flat_map(|function| function.blocks.values_mut());
    for inst in blocks.flat_map(|block| &mut block.insts).filter(|inst| is_old(inst.op)) {
        (inst.op, inst.args) = (constant, Default::default());
    }
}
