//! Clean-up after a change, and the form that passes expect: no garbage blocks, and every edge of a
//! branch or switch leads to a block that has no parameters and no other predecessor. What is known
//! on an edge is then known in a block, and code for one edge has a place to go.

use super::Copier;
use crate::analysis::{CallGraph, use_counts};
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, BlockData, Callee, Edge, Effect, Function, Next, Op, Program};
use eir_ir::{Terminator, Value};
use rustc_hash::FxHashMap;

pub fn drop_unreached(program: &mut Program) {
    let graph = CallGraph::new(program);
    program.functions.retain(|&name, _| graph.reaches(name));
}

pub fn tidy(function: &mut Function) {
    remove_trivial_params(function);
    remove_dead_values(function);
    shorten_jumps(function);
    merge_blocks(function);
    split_edges(function);
    compact(function);
    spread_cold(function);
}

/// Renumbers the reachable blocks in reverse postorder, and their values, and drops the rest.
pub fn compact(function: &mut Function) {
    let order = function.reverse_postorder();
    let mut packed = Function::new(function.name, &[]);
    packed.blocks.clear();
    let mut copier = Copier::default();
    for &block in &order {
        copier.block(block, &mut packed);
    }
    for &block in &order {
        let data = std::mem::take(&mut function.blocks[block]);
        copier.place(block, data, function, &mut packed);
    }
    function.entry = copier.block(function.entry, &mut packed);
    for (_, block) in &mut function.resumes {
        *block = copier.block(*block, &mut packed);
    }
    (function.blocks, function.values) = (packed.blocks, packed.values);
}

/// Replaces copies, and parameters that can only hold one other value.
fn remove_trivial_params(function: &mut Function) {
    let order = function.reverse_postorder();
    // A value that is absent here has not been sent anything yet, and is assumed to agree.
    let mut same: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut incoming: SecondaryMap<Block, Vec<&Edge>> = SecondaryMap::new();
    for edge in order.iter().flat_map(|&block| function.blocks[block].end.edges()) {
        incoming[edge.block].push(edge);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                if same[param] == Some(param) {
                    continue;
                }
                let args = incoming[block].iter().map(|edge| edge.args[index]);
                let mut sources = args.filter(|&arg| arg != param).filter_map(|arg| same[arg]);
                let first = sources.next().filter(|&first| sources.all(|other| other == first));
                let found = Some(first.unwrap_or(param));
                changed |= std::mem::replace(&mut same[param], found) != found;
            }
            for inst in &data.insts {
                let copied = if inst.op == Op::Copy { same[inst.args[0]] } else { None };
                let found = copied.or(Some(inst.result));
                changed |= std::mem::replace(&mut same[inst.result], found) != found;
            }
        }
    }
    for &block in &order {
        let data = &mut function.blocks[block];
        for arg in data.insts.iter_mut().flat_map(|inst| &mut inst.args) {
            *arg = same[*arg].unwrap_or(*arg);
        }
        data.end.map_uses(|value| same[value].unwrap_or(value));
    }
}

/// Drops the instructions and block parameters that nothing needs.
pub fn remove_dead_values(function: &mut Function) {
    #[derive(Clone, Copy)]
    enum Source {
        Inst(Block, usize),
        Param(Block, usize),
    }
    let order = function.reverse_postorder();
    let mut sources: SecondaryMap<Value, Option<Source>> = SecondaryMap::new();
    let mut incoming: SecondaryMap<Block, Vec<&Edge>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for &block in &order {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            sources[param] = Some(Source::Param(block, index));
        }
        for (index, inst) in data.insts.iter().enumerate() {
            sources[inst.result] = Some(Source::Inst(block, index));
            if inst.op.effect() == Effect::Writes {
                pending.push(inst.result);
            }
        }
        pending.extend(data.end.operands());
        data.end.edges().iter().for_each(|edge| incoming[edge.block].push(edge));
    }
    let mut needed: SecondaryMap<Value, bool> = SecondaryMap::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        match sources[value].filter(|_| !std::mem::replace(&mut needed[value], true)) {
            Some(Source::Inst(block, index)) => {
                pending.extend(&function.blocks[block].insts[index].args);
            }
            Some(Source::Param(block, index)) => {
                pending.extend(incoming[block].iter().map(|edge| edge.args[index]));
            }
            None => {}
        }
    }
    let mut kept: SecondaryMap<Block, Vec<bool>> = SecondaryMap::new();
    for &block in order.iter().filter(|&&block| !incoming[block].is_empty()) {
        let params = &function.blocks[block].params;
        if params.iter().any(|&param| !needed[param]) {
            kept[block] = params.iter().map(|&param| needed[param]).collect();
        }
    }
    for &block in &order {
        let data = &mut function.blocks[block];
        data.insts.retain(|inst| needed[inst.result]);
        if !kept[block].is_empty() {
            data.params.retain(|&param| needed[param]);
        }
        for edge in data.end.edges_mut().iter_mut().filter(|edge| !kept[edge.block].is_empty()) {
            let mut flags = kept[edge.block].iter();
            edge.args.retain(|_| flags.next() == Some(&true));
        }
    }
}

/// Skips empty blocks, and turns a call whose results are only returned into a tail call.
fn shorten_jumps(function: &mut Function) {
    let order = function.reverse_postorder();
    let counts = use_counts(function, &order);
    // Whether a block's parameters are used by its own end alone.
    let mut self_contained: SecondaryMap<Block, bool> = SecondaryMap::new();
    for &block in order.iter().filter(|&&block| function.blocks[block].insts.is_empty()) {
        let BlockData { params, end, .. } = &function.blocks[block];
        let all: u32 = params.iter().map(|&param| counts[param]).sum();
        self_contained[block] = end.uses().filter(|v| params.contains(v)).count() == all as usize;
    }
    for &block in order.iter().rev() {
        let mut end = std::mem::take(&mut function.blocks[block].end);
        let is_jump = matches!(end, Terminator::Jump(_));
        // An edge of a branch is skipped only to see whether all of them agree.
        let mut edges = end.edges().to_vec();
        for edge in edges.iter_mut().filter(|edge| edge.block != block) {
            let target = &function.blocks[edge.block];
            let substitute = |value: Value| match target.params.iter().position(|&p| p == value) {
                Some(index) => edge.args[index],
                None => value,
            };
            match &target.end {
                _ if !self_contained[edge.block] => {}
                Terminator::Jump(next) if next.block != edge.block && !(target.cold && is_jump) => {
                    let args = next.args.iter().map(|&arg| substitute(arg)).collect();
                    *edge = Edge { block: next.block, args };
                }
                Terminator::Return(values) if is_jump => {
                    end = Terminator::Return(values.iter().map(|&v| substitute(v)).collect());
                }
                _ => {}
            }
        }
        let is_unreachable = |edge: &Edge| {
            let target = &function.blocks[edge.block];
            edge.block != block && target.insts.is_empty() && target.end == Terminator::Unreachable
        };
        let mut possible = edges.iter().filter(|edge| !is_unreachable(edge));
        if !end.edges().is_empty() {
            match possible.next() {
                Some(first) if possible.all(|other| other == first) => {
                    end = Terminator::Jump(first.clone());
                }
                Some(_) => {}
                None => end = Terminator::Unreachable,
            }
        }
        if let Terminator::Call(call) = &mut end {
            let bare = |next: Block| Some(&function.blocks[next]).filter(|it| it.insts.is_empty());
            if call.handler.and_then(bare).is_some_and(
                |pad| matches!(&pad.end, Terminator::Raise(exception) if pad.params == exception),
            ) {
                call.handler = None;
            }
            // A call to the VM stays as it was written, so that its caller shows in stack traces.
            if let (Next::Block(next), None, Callee::Function(_)) =
                (call.next, call.handler, call.callee)
                && let Some(BlockData { params, end: Terminator::Return(values), .. }) = bare(next)
                && params[..] == values[..]
            {
                call.next = Next::Tail;
            }
            // The VM need not raise an error that nobody looks at, as in a guard.
            if let (Next::Never, Some(pad)) = (call.next, call.handler)
                && function.blocks[pad].params.iter().all(|&param| counts[param] == 0)
            {
                function.blocks[pad].params.clear();
                end = Terminator::Jump(pad.into());
            }
        }
        function.blocks[block].end = end;
    }
}

fn predecessor_counts(function: &Function, order: &[Block]) -> SecondaryMap<Block, u32> {
    let mut counts = SecondaryMap::with_capacity(function.blocks.len());
    for next in order.iter().flat_map(|&block| function.blocks[block].end.successors()) {
        counts[next] += 1;
    }
    counts
}

/// Appends a block to the only block that jumps to it.
fn merge_blocks(function: &mut Function) {
    let order = function.reverse_postorder();
    let counts = predecessor_counts(function, &order);
    let mut renamed: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for &block in &order {
        while let Terminator::Jump(edge) = &function.blocks[block].end
            && counts[edge.block] == 1
            && !(function.blocks[block].cold && is_warm(&function.blocks[edge.block]))
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function.blocks[edge.block]);
            for (param, arg) in next.params.into_iter().zip(edge.args) {
                renamed[param] = renamed[arg].or(Some(arg));
            }
            let data = &mut function.blocks[block];
            data.insts.extend(next.insts);
            (data.end, data.loc) = (next.end, next.loc);
            data.cold |= next.cold;
        }
        let data = &mut function.blocks[block];
        for arg in data.insts.iter_mut().flat_map(|inst| &mut inst.args) {
            *arg = renamed[*arg].unwrap_or(*arg);
        }
        data.end.map_uses(|value| renamed[value].unwrap_or(value));
    }
}

pub fn split_edges(function: &mut Function) {
    let order = function.reverse_postorder();
    let counts = predecessor_counts(function, &order);
    for block in order {
        if function.blocks[block].end.edges().len() < 2 {
            continue;
        }
        let mut end = std::mem::take(&mut function.blocks[block].end);
        let (cold, loc) = (function.blocks[block].cold, function.blocks[block].loc);
        // The cases of a switch that go the same way share their block.
        let mut shares: FxHashMap<Edge, u32> = FxHashMap::default();
        end.edges().iter().for_each(|edge| *shares.entry(edge.clone()).or_default() += 1);
        let mut made: FxHashMap<Edge, Block> = FxHashMap::default();
        for edge in end.edges_mut() {
            if edge.args.is_empty() && counts[edge.block] == shares[edge] {
                continue;
            }
            let between = *made.entry(edge.clone()).or_insert_with(|| {
                let cold = cold || function.blocks[edge.block].cold;
                let end = Terminator::Jump(edge.clone());
                function.blocks.push(BlockData { end, loc, cold, ..BlockData::default() })
            });
            *edge = between.into();
        }
        function.blocks[block].end = end;
    }
}

fn is_warm(block: &BlockData) -> bool {
    block.insts.iter().any(|inst| inst.op == Op::Warm)
}

/// A block is cold if only cold blocks lead to it, or if it leads only to cold blocks.
fn spread_cold(function: &mut Function) {
    for block in function.blocks.keys().rev() {
        let data = &function.blocks[block];
        let successors = data.end.successors();
        let doomed = match &data.end {
            Terminator::Raise(_) | Terminator::Unreachable => true,
            Terminator::Call(call) if call.next == Next::Never => true,
            Terminator::Call(_) | Terminator::Return(_) => false,
            _ => successors.iter().all(|&next| function.blocks[next].cold),
        };
        function.blocks[block].cold |= doomed;
    }
    let mut hot: SecondaryMap<Block, bool> = SecondaryMap::new();
    let warm = function.blocks.iter().filter(|(_, data)| is_warm(data)).map(|(block, _)| block);
    let mut pending: Vec<Block> = warm.chain([function.entry]).collect();
    while let Some(block) = pending.pop() {
        if !function.blocks[block].cold && !std::mem::replace(&mut hot[block], true) {
            pending.extend(function.blocks[block].end.successors());
        }
    }
    function.blocks.iter_mut().for_each(|(block, data)| data.cold = !hot[block]);
}
