//! Updates a map or a tuple in place when nobody else can see it: it was made by an update or copied on the way
//! into a loop, it has only been read and handed on since, and it is dead afterwards. Reads must not
//! move after this pass.

use super::slots::Slots;
use crate::analysis::{CallGraph, Cfg, Defs, Liveness};
use eir_abi::helpers::terms;
use eir_ir::{Block, Builder, FuncName, Function, Op, Program, Value};
use rustc_hash::{FxHashMap, FxHashSet};

type Shared = FxHashSet<(Value, Block)>;

/// The update in place that does what `op` does.
pub fn in_place(op: Op) -> Option<Op> {
    match op {
        Op::SetField => Some(Op::Runtime(&terms::SET_FIELD_OWNED)),
        Op::MapPut => Some(Op::Runtime(&terms::MAP_PUT_OWNED)),
        Op::Runtime(helper) if helper == &terms::MAP_REMOVE => {
            Some(Op::Runtime(&terms::MAP_REMOVE_OWNED))
        }
        _ => None,
    }
}

/// Whether the operation keeps no part of the structure of a term that is this argument.
fn only_reads(op: Op, index: usize) -> bool {
    matches!(
        op,
        Op::Is(_)
            | Op::Compare(_)
            | Op::TermTest(_)
            | Op::MapSize
            | Op::TupleSize
            | Op::Field(_)
            | Op::FieldAt
    ) || (op == Op::MapGet && index == 0)
}

/// Each value that is used again after it has been updated, stored or handed on, with the block where
/// that happens and each that it then lives into. What happens after a loop so does not spoil the loop.
fn shared_values(function: &Function) -> Shared {
    let cfg = Cfg::new(function);
    let live = Liveness::new(function, &cfg, |value| function.values[value] == eir_ir::Type::Term);
    let mut shared = FxHashSet::default();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        let successors = data.end.successors();
        let mut later: FxHashSet<Value> =
            successors.iter().flat_map(|&next| live.at(next)).copied().collect();
        if data.end.edges().len() < 2 {
            shared.extend(data.end.uses().filter(|&it| !later.insert(it)).map(|it| (it, block)));
        }
        later.extend(data.end.uses());
        for inst in data.insts.iter().rev() {
            for (index, &arg) in inst.args.iter().enumerate() {
                if !later.insert(arg) && !only_reads(inst.op, index) {
                    shared.insert((arg, block));
                }
            }
        }
    }
    let mut pending: Vec<(Value, Block)> = shared.iter().copied().collect();
    while let Some((value, block)) = pending.pop() {
        let onward = function.blocks[block].end.successors().into_iter();
        let onward = onward.filter(|&next| live.contains(next, value));
        pending.extend(onward.map(|next| (value, next)).filter(|&it| shared.insert(it)));
    }
    shared
}

pub fn run(program: &mut Program) {
    let updates = |function: &Function| -> Vec<(Value, Block)> {
        let hot = function.blocks.iter().filter(|(_, data)| !data.cold);
        hot.flat_map(|(block, data)| data.insts.iter().map(move |inst| (block, inst)))
            .filter(|(_, inst)| in_place(inst.op).is_some())
            .map(|(block, inst)| (inst.args[0], block))
            .collect()
    };
    if program.functions.values().all(|function| updates(function).is_empty()) {
        return;
    }
    let slots = Slots::new(program, &CallGraph::new(program));
    let facts: FxHashMap<FuncName, (Defs, Shared)> = program
        .functions
        .iter()
        .map(|(&name, it)| (name, (Defs::new(it), shared_values(it))))
        .collect();
    let is_owned = |owned: &[bool], name: FuncName, value: Value, block: Block| {
        let (defs, shared) = &facts[&name];
        match defs.op(value) {
            // A literal is never written to.
            Some(Op::Const(_)) => true,
            _ if shared.contains(&(value, block)) => false,
            Some(op) => in_place(op).is_some() || matches!(op, Op::MakeMap(_) | Op::MakeTuple),
            None => owned[slots.of_param[&(name, value)]],
        }
    };

    // Start from the slots that lead to an update, and give up those that a hot flow spoils.
    let mut owned = vec![false; slots.is_fixed.len()];
    for (&name, function) in &program.functions {
        for (map, _) in updates(function).into_iter().filter(|it| !facts[&name].1.contains(it)) {
            if let Some(&slot) = slots.of_param.get(&(name, map)) {
                owned[slot] = true;
            }
        }
    }
    slots.spread(&mut owned, true, |_, _| true);
    owned.iter_mut().zip(&slots.is_fixed).for_each(|(owned, fixed)| *owned &= !fixed);
    let is_rare = |flow: &super::slots::Flow| {
        flow.enters || program.functions[&flow.function].blocks[flow.block].cold
    };
    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for flow in slots.flows.iter().filter(|flow| !is_rare(flow)) {
            if owned[flow.slot] && !is_owned(&owned, flow.function, flow.value, flow.block) {
                (owned[flow.slot], settled) = (false, false);
            }
        }
    }

    for (&name, function) in &mut program.functions {
        for (block, data) in &mut function.blocks {
            for inst in &mut data.insts {
                let is_free = |_: &Op| is_owned(&owned, name, inst.args[0], block);
                inst.op = in_place(inst.op).filter(is_free).unwrap_or(inst.op);
            }
        }
    }
    for flow in slots
        .flows
        .iter()
        .filter(|flow| owned[flow.slot] && !is_owned(&owned, flow.function, flow.value, flow.block))
    {
        let mut b = Builder::new(&mut program.functions[&flow.function], flow.block);
        let copy = b.op(Op::Runtime(&terms::OWN), &[flow.value]);
        let mut positions = 0..;
        b.function.blocks[flow.block]
            .end
            .map_uses(|value| if positions.next() == Some(flow.position) { copy } else { value });
    }
}
