//! Puts a poll on every cycle, so that code which runs or allocates without end meets one.

use crate::analysis::{CallGraph, Cfg, Loops, calls};
use crate::edit::{localise_constants, split_edges};
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Builder, Callee, FuncName, Function, Next, Op, Program, Terminator, Type};
use rustc_hash::FxHashSet;

/// The charge for one instruction, in bytes of nursery: about what it could allocate in that time.
const INSTRUCTION_COST: usize = 1;
const LEAST_COST: usize = 8;
const FRAME_COST: usize = 32;
const COLD_COST: usize = 128;
const MOST_COST: usize = 1 << 16;

pub fn run(program: &mut Program) {
    let graph = CallGraph::new(program);
    let mut allocating: FxHashSet<FuncName> = FxHashSet::default();
    for component in &graph.components {
        let mut blocks = component.iter().flat_map(|name| program.functions[name].blocks.values());
        if blocks.any(|block| !block.cold && allocates(block, &allocating)) {
            allocating.extend(component);
        }
    }
    let guards = cycle_guards(program, &graph);
    for function in program.functions.values_mut() {
        split_edges(function);
        localise_constants(function);
        let cfg = Cfg::new(function);
        let mut costs = longest_paths(function, &cfg);
        let exits = unwinding_exits(function, &cfg, &graph, &allocating);
        // A cycle that only cold code closes is polled there, and costs the hot code nothing.
        let closes = |from: Block, to: Block| {
            cfg.is_back_edge(from, to) && (function.blocks[to].cold || !function.blocks[from].cold)
        };
        let mut headers: SecondaryMap<Block, bool> = SecondaryMap::new();
        for &block in &cfg.order {
            headers[block] = cfg.predecessors[block].iter().any(|&from| closes(from, block));
        }
        let mut is_guard = guards.contains(&function.name);
        if is_guard {
            costs[function.entry] += FRAME_COST;
            // A function that starts with a loop needs only that loop's poll.
            if let Terminator::Jump(edge) = &function.blocks[function.entry].end
                && headers[edge.block]
            {
                costs[edge.block] += costs[function.entry];
                is_guard = false;
            }
        }
        for &block in &cfg.order {
            let mut next = function.blocks[block].end.successors().into_iter();
            let is_latch = next.any(|next| cfg.is_back_edge(block, next) && !headers[next]);
            if exits[block] || is_latch {
                let cost = if is_latch { COLD_COST } else { 0 };
                poll_before(function, block, Place::End, cost);
            }
            if headers[block] {
                let cost = if function.blocks[block].cold { COLD_COST } else { costs[block] };
                poll_before(function, block, Place::Header, cost.clamp(LEAST_COST, MOST_COST));
            }
        }
        if is_guard {
            let cost = costs[function.entry].min(MOST_COST);
            poll_before(function, function.entry, Place::Entry, cost);
        }
    }
}

/// For each loop's header, and for the entry: the cost of the longest turn, less that of inner loops.
fn longest_paths(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, usize> {
    let loops = Loops::new(function, cfg);
    let owner = |block: Block| loops.enclosing(block).next().unwrap_or(function.entry);
    let mut after: SecondaryMap<Block, usize> = SecondaryMap::new();
    let mut costs: SecondaryMap<Block, usize> = SecondaryMap::new();
    for &block in cfg.order.iter().filter(|&&block| !function.blocks[block].cold) {
        let own = owner(block);
        // After an inner loop, the way so far is not known, so the longest is taken.
        let sources = cfg.predecessors[block].iter().filter(|_| block != own);
        let before = sources.map(|&from| if owner(from) == own { after[from] } else { costs[own] });
        let insts = function.blocks[block].insts.iter().filter(|inst| !inst.op.is_constant());
        after[block] = before.max().unwrap_or(0) + INSTRUCTION_COST * insts.count();
        costs[own] = costs[own].max(after[block]);
    }
    costs
}

/// Functions whose entries cut every cycle of calls: the targets of the back edges of some order.
fn cycle_guards(program: &Program, graph: &CallGraph) -> FxHashSet<FuncName> {
    let mut guards = FxHashSet::default();
    for component in &graph.components {
        let mut later: FxHashSet<FuncName> = component.iter().copied().collect();
        for name in component {
            later.remove(name);
            for (_, call) in calls(&program.functions[name]) {
                if let Callee::Function(callee) = call.callee
                    && graph.component(callee) == graph.component(*name)
                    && !later.contains(&callee)
                {
                    guards.insert(callee);
                }
            }
        }
    }
    guards
}

fn allocates(block: &eir_ir::BlockData, allocating: &FxHashSet<FuncName>) -> bool {
    let by_call = matches!(&block.end, Terminator::Call(call)
        if matches!(call.callee, Callee::Function(callee) if allocating.contains(&callee)));
    // A helper sees to its own room, and leaves it to the next poll to make more.
    by_call
        || block.insts.iter().any(|inst| {
            let only_reads = matches!(
                inst.op,
                Op::Const(_) | Op::Assume(_) | Op::SmallArith(_) | Op::BoxSmall | Op::BoxBool
            ) || matches!(
                inst.op,
                Op::Head | Op::Tail | Op::Field(_) | Op::FieldAt | Op::MapGet
            );
            !only_reads && inst.op.result_type() == Some(Type::Term)
        })
}

/// A deep recursion that unwinds is a cycle too. These blocks leave the function after it has been
/// returned to and has allocated.
fn unwinding_exits(
    function: &Function,
    cfg: &Cfg,
    graph: &CallGraph,
    allocating: &FxHashSet<FuncName>,
) -> SecondaryMap<Block, bool> {
    let recurs = |callee: Callee| matches!(callee, Callee::Function(name) if graph.component(name) == graph.component(function.name));
    let mut returned_to: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut allocated: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut exits = SecondaryMap::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        // A loop on the way has a poll of its own, but code follows it.
        allocated[block] |= returned_to[block] && allocates(data, allocating);
        let starts = matches!(&data.end, Terminator::Call(call) if recurs(call.callee));
        // What cold code allocates is polled for before it rejoins hot code.
        let rejoins = data.cold
            && matches!(&data.end, Terminator::Jump(edge) if !function.blocks[edge.block].cold);
        for next in data.end.successors() {
            returned_to[next] |= starts || returned_to[block];
            allocated[next] |= allocated[block] && !rejoins;
        }
        exits[block] = allocated[block]
            && match &data.end {
                Terminator::Return(_) | Terminator::Raise(_) => true,
                Terminator::Call(call) => call.next == Next::Tail,
                _ => rejoins,
            };
    }
    exits
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Entry,
    Header,
    End,
}

/// A header's poll that was due is made again, so that a loop keeps one way in.
fn poll_before(function: &mut Function, block: Block, place: Place, cost: usize) {
    let index = if place == Place::End { function.blocks[block].insts.len() } else { 0 };
    let mut builder = Builder::new(function, block);
    let rest = builder.new_block(&[]);
    let blocks = &mut builder.function.blocks;
    blocks[rest].insts = blocks[block].insts.split_off(index);
    blocks[rest].end = std::mem::take(&mut blocks[block].end);
    blocks[rest].loc = blocks[block].loc;
    let params = blocks[block].params.clone();

    let due = builder.op(Op::Poll(cost as u32), &[]);
    let (pause, resume) = (builder.cold_block(&[]), builder.cold_block(&[]));
    builder.branch(due, pause, rest);
    builder.enter(pause);
    builder.call_to(Callee::Runtime, &[], Next::Block(resume), None);
    builder.enter(resume);
    if place == Place::Header { builder.jump(block, &params) } else { builder.jump(rest, &[]) }
}
