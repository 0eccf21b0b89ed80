//! Drops the check that a float is finite when a later check is sure to catch the same overflow, and
//! leads to the same place. That place does the work again, step by step, and raises the right error.

use crate::analysis::{Cfg, Defs};
use crate::edit::tidy;
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Builder, Effect, FloatOp, Function, Op, Terminator, UnaryOp, Value};

/// Floats that cannot be infinite or NaN without control reaching a block.
type Caught = Vec<(Value, Block)>;

pub fn run(function: &mut Function) {
    let (cfg, defs) = (Cfg::new(function), Defs::new(function));
    let mut at_start: SecondaryMap<Block, Caught> = SecondaryMap::new();
    for &block in cfg.order.iter().rev() {
        let retreat = |next: Block| retreat(function, next);
        let end = &function.blocks[block].end;
        let targets = || end.edges().iter().map(|edge| edge.block);
        let mut caught: Caught = targets().flat_map(|next| at_start[next].clone()).collect();
        caught.sort_unstable();
        caught.dedup();
        caught.retain(|fact| {
            targets().all(|next| retreat(next) == Some(fact.1) || at_start[next].contains(fact))
        });

        if let Terminator::Branch(condition, [finite, overflowed]) = end
            && let Some((Op::IsFinite, &[float])) = defs.get(*condition)
            && let Some(target) = retreat(overflowed.block)
        {
            if caught.contains(&(float, target)) {
                function.blocks[block].end = Terminator::Jump(finite.clone());
            } else {
                caught.push((float, target));
            }
        }
        for inst in function.blocks[block].insts.iter().rev() {
            let carriers = match inst.op {
                Op::FloatOp(FloatOp::Div) => &inst.args[..1],
                Op::FloatOp(_) | Op::Unary(UnaryOp::Negate | UnaryOp::Abs | UnaryOp::Sqrt) => {
                    &inst.args[..]
                }
                op if needs_real_numbers(op) => {
                    caught.clear();
                    continue;
                }
                _ => continue,
            };
            if let Some(&(_, target)) = caught.iter().find(|fact| fact.0 == inst.result) {
                caught.retain(|fact| fact.0 != inst.result);
                caught.extend(carriers.iter().map(|&float| (float, target)));
            }
        }
        if !cfg.is_header(block) {
            at_start[block] = caught;
        }
    }
    tidy(function);
    check_sums(function);
    tidy(function);
}

/// Where an edge leads, if it only passes on to a cold block.
fn retreat(function: &Function, next: Block) -> Option<Block> {
    match &function.blocks[next].end {
        Terminator::Jump(edge)
            if edge.args.is_empty() && function.blocks[next].insts.is_empty() =>
        {
            Some(edge.block).filter(|&target| function.blocks[target].cold)
        }
        _ => None,
    }
}

/// Checks a row of floats by their sum. That may overflow when none of them does, which is harmless
/// only where the work is done again.
fn check_sums(function: &mut Function) {
    let defs = Defs::new(function);
    let mut unchecked: SecondaryMap<Block, Option<Value>> = SecondaryMap::new();
    let check = |function: &Function, block: Block| {
        let Terminator::Branch(condition, [finite, overflowed]) = &function.blocks[block].end
        else {
            return None;
        };
        let (Op::IsFinite, &[float]) = defs.get(*condition)? else { return None };
        let redoes = |&target: &Block| {
            function.blocks[target].insts.iter().any(|inst| inst.op == Op::Retreat)
        };
        Some((float, finite.block, retreat(function, overflowed.block).filter(redoes)?))
    };
    for block in function.reverse_postorder() {
        let Some((float, next, target)) = check(function, block) else { continue };
        let defers = check(function, next).is_some_and(|(.., later)| later == target)
            && !function.blocks[next].insts.iter().any(|inst| needs_real_numbers(inst.op));
        let mut b = Builder::new(function, block);
        let sum = unchecked[block]
            .map_or(float, |earlier| b.op(Op::FloatOp(FloatOp::Add), &[earlier, float]));
        if defers {
            unchecked[next] = Some(sum);
            b.jump(next, &[]);
        } else if sum != float {
            let finite = b.op(Op::IsFinite, &[sum]);
            b.function.blocks[block].end.operands_mut()[0] = finite;
        }
    }
}

/// Whether an instruction must not run while an overflow has gone unnoticed.
fn needs_real_numbers(op: Op) -> bool {
    op.effect() != Effect::Pure
        || matches!(op, Op::Arith(_) | Op::Compare(_) | Op::Runtime(_) | Op::MapGet | Op::MapPut)
        || matches!(op, Op::FloatToInteger | Op::Unary(UnaryOp::FloatToWord))
}
