//! Restores single assignment. A pass may define a value in many places, as if it were a variable,
//! and then call `rebuild_ssa`.

use crate::analysis::{Cfg, Liveness, Visit};
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Builder, Function, Inst, Op, Value};

/// Defines `variable` once more.
pub fn assign(builder: &mut Builder, variable: Value, value: Value) {
    let inst = Inst { result: variable, op: Op::Copy, args: [value][..].into(), loc: builder.loc };
    builder.function.blocks[builder.block].insts.push(inst);
}

pub fn rebuild_ssa(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut counts: SecondaryMap<Value, u32> = SecondaryMap::with_capacity(function.values.len());
    let mut definitions: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for value in data.params.iter().copied().chain(data.insts.iter().map(|inst| inst.result)) {
            counts[value] += 1;
            definitions.push((value, block));
        }
    }
    definitions.retain(|&(value, _)| counts[value] > 1);
    if definitions.is_empty() {
        return;
    }
    definitions.sort_unstable();
    let is_variable = |value: Value| counts[value] > 1;
    let live = Liveness::new(function, &cfg, is_variable);
    add_parameters(function, &cfg, &live, &definitions);
    rename(function, &cfg, is_variable);
}

/// Passes each variable to the blocks where two of its definitions meet and it is still live.
fn add_parameters(function: &mut Function, cfg: &Cfg, live: &Liveness, defs: &[(Value, Block)]) {
    let mut frontier: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &join in cfg.order.iter().filter(|&&block| cfg.predecessors[block].len() > 1) {
        for &from in &cfg.predecessors[join] {
            let mut runner = Some(from);
            while let Some(block) = runner.filter(|_| runner != cfg.idom(join)) {
                if frontier[block].last() == Some(&join) {
                    break;
                }
                frontier[block].push(join);
                runner = cfg.idom(block);
            }
        }
    }
    let mut added: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for group in defs.chunk_by(|a, b| a.0 == b.0) {
        let variable = group[0].0;
        let mut pending: Vec<Block> = group.iter().map(|&(_, block)| block).collect();
        while let Some(block) = pending.pop() {
            for &join in &frontier[block] {
                if added[join].last() != Some(&variable) && live.contains(join, variable) {
                    added[join].push(variable);
                    pending.push(join);
                }
            }
        }
    }
    for &block in &cfg.order {
        let data = &mut function.blocks[block];
        data.params.extend(&added[block]);
        for edge in data.end.edges_mut() {
            edge.args.extend(&added[edge.block]);
        }
    }
}

fn rename(function: &mut Function, cfg: &Cfg, is_variable: impl Fn(Value) -> bool) {
    let Function { blocks, values, .. } = function;
    let mut current: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut undo: Vec<(Value, Option<Value>)> = Vec::new();
    let mut marks = Vec::new();
    for step in cfg.walk() {
        let Visit::Enter(block) = step else {
            for (variable, before) in undo.drain(marks.pop().unwrap_or(0)..).rev() {
                current[variable] = before;
            }
            continue;
        };
        marks.push(undo.len());
        let data = &mut blocks[block];
        for param in data.params.iter_mut().filter(|param| is_variable(**param)) {
            let name = values.push(values[*param]);
            undo.push((*param, current[*param].replace(name)));
            *param = name;
        }
        data.insts.retain_mut(|inst| {
            inst.args.iter_mut().for_each(|arg| *arg = current[*arg].unwrap_or(*arg));
            let variable = inst.result;
            if !is_variable(variable) {
                return true;
            }
            let is_copy = inst.op == Op::Copy;
            inst.result = if is_copy { inst.args[0] } else { values.push(values[variable]) };
            undo.push((variable, current[variable].replace(inst.result)));
            !is_copy
        });
        data.end.map_uses(|value| current[value].unwrap_or(value));
    }
}
