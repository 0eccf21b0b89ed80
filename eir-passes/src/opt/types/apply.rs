//! Uses the inferred types: folds tests, drops what is never reached, chooses cheaper operations, and
//! sends a jump straight past a test whose answer is known on that path.

use super::select::{Selector, low_bits_only};
use super::{Facts, Scope, Ty};
use crate::analysis::Cfg;
use crate::edit::{assign, copy_block, rebuild_ssa};
use eir_ir::{Block, Builder, Effect, Function, Inst, Op, Terminator, Type};

/// The most instructions that are copied to get past one test.
const MAX_THREADED: usize = 10;

#[derive(Clone, Copy)]
pub struct Goals {
    pub release: eir_abi::layout::Release,
    pub select: bool,
    pub thread: bool,
    /// Tell lowering how positions in bitstrings are aligned. Nothing is folded after this.
    pub mark_offsets: bool,
}

/// Whether the control flow has changed. The function needs simplifying afterwards.
pub fn apply(function: &mut Function, facts: &Facts, goals: Goals) -> bool {
    let cfg = Cfg::new(function);
    let mut scope = Scope::new(function);
    let low_only = low_bits_only(function, &cfg, |_| true);
    let mut ends: Vec<(Block, Terminator)> = Vec::new();
    let mut threads: Vec<Block> = Vec::new();
    let mut failures = cranelift_entity::SecondaryMap::new();
    for step in cfg.walk() {
        let Some(block) = facts.enter(function, &cfg, &mut scope, step) else { continue };
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut b = Builder::new(function, block);
        for param in b.function.blocks[block].params.clone() {
            // Later uses see the constant, and the parameter dies.
            if let Some(op) = constant_op(scope.ty(param), b.function.values[param]) {
                let unused = b.function.values.push(b.function.values[param]);
                let params = &mut b.function.blocks[block].params;
                params.iter_mut().filter(|it| **it == param).for_each(|it| *it = unused);
                let inst = Inst { result: param, op, args: Default::default(), loc: b.loc };
                b.function.blocks[block].insts.push(inst);
            }
        }
        for mut inst in insts {
            let ty = scope.result_type(b.function, &inst);
            scope.define(inst.result, ty);
            b.loc = inst.loc;
            let constant = constant_op(ty, b.function.values[inst.result]);
            if let Some(op) = constant.filter(|_| inst.op.effect() == Effect::Pure) {
                (inst.op, inst.args) = (op, Default::default());
            } else if goals.select {
                let mut selector = Selector {
                    b: &mut b,
                    scope: &scope,
                    low_only: &low_only,
                    failures: &mut failures,
                    release: goals.release,
                };
                if let Some(value) = selector.select(&inst, ty) {
                    assign(&mut b, inst.result, value);
                    continue;
                }
            }
            let is_on_bits = || inst.args.iter().any(|&arg| b.function.values[arg] == Type::Bin);
            if goals.mark_offsets && is_on_bits() {
                for arg in &mut inst.args {
                    if let (Type::Word, Some(low)) =
                        (b.function.values[*arg], scope.ty(*arg).remainder)
                        && !scope.defs.is_constant(*arg)
                    {
                        *arg = b.op(Op::Offset(low.into()), &[*arg]);
                    }
                }
            }
            b.function.blocks[block].insts.push(inst);
        }
        // Ends change only after the walk, which reads them on its way to their successors.
        ends.extend(narrowed_end(&function.blocks[block].end, &scope).map(|end| (block, end)));
        if goals.thread && decides_next_test(function, &cfg, &mut scope, block) {
            threads.push(block);
        }
    }
    let mut changed = !ends.is_empty() || !threads.is_empty();
    for (block, end) in ends {
        function.blocks[block].end = end;
    }
    for &block in cfg.order.iter().filter(|&&block| !facts.reached[block]) {
        let data = &mut function.blocks[block];
        changed |= !data.insts.is_empty() || data.end != Terminator::Unreachable;
        (data.insts, data.end) = (Vec::new(), Terminator::Unreachable);
    }
    for &block in &threads {
        let Terminator::Jump(edge) = &function.blocks[block].end else { continue };
        let twin = copy_block(function, edge.block);
        function.blocks[twin].cold |= function.blocks[block].cold;
        function.blocks[block].end.edges_mut()[0].block = twin;
    }
    if !threads.is_empty() {
        rebuild_ssa(function);
    }
    changed
}

fn constant_op(known: Ty, ty: Type) -> Option<Op> {
    match ty {
        Type::Term if known.is(super::kind::FAIL) => Some(Op::Fail),
        Type::Term => known.as_constant().map(Op::Const),
        Type::Word => known.range.single().map(|word| Op::Word(word as i64)),
        Type::Bool => known.as_truth().map(Op::Bool),
        _ => None,
    }
}

/// `end` without the edges that cannot be taken, if it has any.
fn narrowed_end(end: &Terminator, scope: &Scope) -> Option<Terminator> {
    let possible = scope.possible_edges(end);
    match (end, &possible[..]) {
        _ if possible.len() == end.edges().len() => None,
        (_, []) => Some(Terminator::Unreachable),
        (_, &[only]) => Some(Terminator::Jump(end.edges()[only].clone())),
        // The last that is left serves as the default.
        (Terminator::Switch(value, cases, edges), [listed @ .., _]) => Some(Terminator::Switch(
            *value,
            listed.iter().map(|&index| cases[index]).collect(),
            possible.iter().map(|&index| edges[index].clone()).collect(),
        )),
        _ => None,
    }
}

/// Whether `block` jumps to a short join whose test has only one answer when coming from here.
fn decides_next_test(function: &Function, cfg: &Cfg, scope: &mut Scope, block: Block) -> bool {
    let Terminator::Jump(edge) = &function.blocks[block].end else { return false };
    let join = &function.blocks[edge.block];
    if join.end.edges().len() < 2
        || cfg.is_header(edge.block)
        || (join.cold && function.blocks[block].cold)
        || join.insts.iter().filter(|inst| !inst.op.is_constant()).count() > MAX_THREADED
    {
        return false;
    }
    scope.push();
    let sent: Vec<Ty> = edge.args.iter().map(|&arg| scope.ty(arg)).collect();
    join.params.iter().zip(sent).for_each(|(&param, ty)| scope.narrow(param, ty));
    let source =
        |value| join.params.iter().position(|&it| it == value).map_or(value, |at| edge.args[at]);
    for inst in &join.insts {
        let made = inst.args.first().and_then(|&arg| scope.defs.get(source(arg)));
        let ty = match (inst.op, made) {
            (Op::Field(index), Some((Op::MakeTuple, fields)))
                if (index as usize) < fields.len() =>
            {
                scope.ty(fields[index as usize])
            }
            (Op::Field(index), Some((Op::Const(tuple), _))) => (tuple.as_tuple())
                .and_then(|fields| fields.get(index as usize))
                .map_or(Ty::ANY, |&field| Ty::of_constant(field)),
            _ => scope.result_type(function, inst),
        };
        scope.narrow(inst.result, ty);
    }
    let decided = scope.possible_edges(&join.end).len() == 1;
    scope.pop();
    decided
}
