//! Saves calls in recursions: unrolls the smallest once, and tests for a base case before the call.

use super::inline::inline_call;
use super::simplify;
use crate::analysis::{CallGraph, Cfg, calls, size};
use crate::edit::tidy;
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Builder, Callee, Effect, FuncName, Function, Next, Program, Terminator};
use rustc_hash::FxHashMap;

const MAX_UNROLLED: usize = 32;
/// The most instructions between a function's entry and a return that is peeled.
const MAX_BASE_CASE: usize = 9;
const MAX_PEELED: usize = 16;

/// The hot calls that push a frame, with their callees.
fn sites(function: &Function) -> Vec<(Block, FuncName)> {
    let hot = calls(function)
        .filter(|&(block, call)| call.next != Next::Tail && !function.blocks[block].cold);
    hot.filter_map(|(block, call)| {
        if let Callee::Function(name) = call.callee { Some((block, name)) } else { None }
    })
    .collect()
}

pub fn run(program: &mut Program) {
    let graph = CallGraph::new(program);
    let recursive = program.functions.values().filter(|it| graph.is_recursive(it.name));
    let heads: FxHashMap<FuncName, Function> =
        recursive.filter_map(|it| Some((it.name, base_cases(it)?))).collect();
    for function in program.functions.values_mut() {
        let own: Vec<_> =
            sites(function).into_iter().filter(|site| site.1 == function.name).collect();
        let mut changed = own.len() == 2 && size(function) <= MAX_UNROLLED;
        if changed {
            let original = function.clone();
            own.into_iter().for_each(|(block, _)| inline_call(function, block, &original));
        }
        for (block, callee) in sites(function) {
            if let Some(head) = heads
                .get(&callee)
                .filter(|_| graph.component(callee) == graph.component(function.name))
            {
                inline_call(function, block, head);
                changed = true;
            }
        }
        if changed {
            simplify::run(function);
        }
    }
}

/// A function that returns as `function` does where that is quick and pure, and else calls it.
fn base_cases(function: &Function) -> Option<Function> {
    let cfg = Cfg::new(function);
    let cost = |block: Block| {
        let data = &function.blocks[block];
        let is_plain = !data.cold && data.insts.iter().all(|inst| inst.op.effect() == Effect::Pure);
        let work = data.insts.iter().filter(|inst| !inst.op.is_constant()).count();
        if is_plain && !matches!(data.end, Terminator::Call(_)) { work } else { MAX_BASE_CASE + 1 }
    };
    let onward = |block: Block| {
        let next = function.blocks[block].end.successors().into_iter();
        let cfg = &cfg;
        next.filter(move |&next| !cfg.is_back_edge(block, next))
    };
    let mut before: SecondaryMap<Block, usize> = SecondaryMap::new();
    let mut after: SecondaryMap<Block, usize> = SecondaryMap::new();
    for &block in &cfg.order {
        onward(block).for_each(|next| before[next] = before[next].max(before[block] + cost(block)));
    }
    for &block in cfg.order.iter().rev() {
        let returns = matches!(function.blocks[block].end, Terminator::Return(_));
        let rest = onward(block).map(|next| after[next]).min();
        after[block] = cost(block) + rest.unwrap_or(if returns { 0 } else { MAX_BASE_CASE + 1 });
    }
    let is_quick = |block: Block| before[block] + after[block] <= MAX_BASE_CASE;
    if !is_quick(function.entry) {
        return None;
    }

    let mut head = function.clone();
    let call = head.add_block(&[]);
    Builder::new(&mut head, call).tail_call(Callee::Function(function.name), function.params());
    for &block in &cfg.order {
        for edge in head.blocks[block].end.edges_mut() {
            if !is_quick(edge.block) || cfg.is_back_edge(block, edge.block) {
                *edge = call.into();
            }
        }
    }
    tidy(&mut head);
    let returns = head.blocks.values().any(|block| matches!(block.end, Terminator::Return(_)));
    (returns && size(&head) <= MAX_PEELED + function.params().len()).then_some(head)
}
