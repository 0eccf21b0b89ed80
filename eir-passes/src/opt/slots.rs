//! The places that values are sent to, over the whole program: the parameters of blocks and functions,
//! and the results of functions. Functions that tail-call one another share their results.

use crate::analysis::{CallGraph, Cfg, calls, fun_bodies};
use eir_ir::{Block, Callee, FuncName, Next, Program, Stage, Terminator, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

pub type Slot = usize;

/// One value that the end of a block sends to a slot.
pub struct Flow {
    pub function: FuncName,
    pub block: Block,
    /// Among the uses of the block's end.
    pub position: usize,
    pub value: Value,
    pub slot: Slot,
    /// It goes into a loop or a recursion from outside.
    pub enters: bool,
}

#[derive(Default)]
pub struct Slots {
    /// The slot that each parameter reads.
    pub of_param: FxHashMap<(FuncName, Value), Slot>,
    pub of_result: FxHashMap<(FuncName, usize), Slot>,
    /// The slots that the VM or the runtime fills or reads, which must hold plain terms.
    pub is_fixed: Vec<bool>,
    pub flows: Vec<Flow>,
}

impl Slots {
    pub fn new(program: &Program, graph: &CallGraph) -> Slots {
        let mut slots = Slots::default();
        slots.add_results(program);
        for (&name, function) in &program.functions {
            let mut filled_by: FxHashMap<Block, Option<FuncName>> = FxHashMap::default();
            for (_, call) in calls(function) {
                filled_by.extend(call.handler.map(|pad| (pad, None)));
                if let Next::Block(next) = call.next {
                    let callee = if let Callee::Function(callee) = call.callee {
                        Some(callee)
                    } else {
                        None
                    };
                    filled_by.insert(next, callee);
                }
            }
            for (block, data) in &function.blocks {
                for (index, &param) in data.params.iter().enumerate() {
                    let slot = match filled_by.get(&block) {
                        Some(Some(callee)) => slots.of_result[&(*callee, index)],
                        source => slots.add(source.is_some()),
                    };
                    slots.of_param.insert((name, param), slot);
                }
            }
        }
        let makers = program.functions.values().filter(|_| program.stage == Stage::Eir);
        let bodies = makers.flat_map(fun_bodies).map(|(body, _)| body);
        for name in bodies.chain(program.exports.iter().copied()) {
            for &param in program.functions[&name].params() {
                slots.is_fixed[slots.of_param[&(name, param)]] = true;
            }
            slots.is_fixed[slots.of_result[&(name, 0)]] = true;
        }
        slots.add_flows(program, graph);
        slots
    }

    fn add(&mut self, is_fixed: bool) -> Slot {
        self.is_fixed.push(is_fixed);
        self.is_fixed.len() - 1
    }

    fn add_results(&mut self, program: &Program) {
        let mut groups = UnionFind::new(program.functions.len());
        let mut open = Vec::new();
        for (index, function) in program.functions.values().enumerate() {
            for (_, call) in calls(function).filter(|(_, call)| call.next == Next::Tail) {
                match call.callee {
                    Callee::Function(callee) => {
                        groups
                            .union(index, program.functions.get_index_of(&callee).unwrap_or(index));
                    }
                    _ => open.push(function.name),
                }
            }
        }
        let mut shared: FxHashMap<(usize, usize), Slot> = FxHashMap::default();
        for (index, function) in program.functions.values().enumerate() {
            for result in 0..function.returns.len() {
                let slot =
                    *shared.entry((groups.find(index), result)).or_insert_with(|| self.add(false));
                self.of_result.insert((function.name, result), slot);
            }
        }
        for name in open {
            self.is_fixed[self.of_result[&(name, 0)]] = true;
        }
    }

    fn add_flows(&mut self, program: &Program, graph: &CallGraph) {
        for (&name, function) in &program.functions {
            let cfg = Cfg::new(function);
            for &block in &cfg.order {
                let end = &function.blocks[block].end;
                let of_params = |owner: FuncName, params: &[Value]| -> Vec<Slot> {
                    params.iter().map(|&param| self.of_param[&(owner, param)]).collect()
                };
                let (targets, enters) = match end {
                    Terminator::Jump(edge) => (
                        of_params(name, &function.blocks[edge.block].params),
                        cfg.is_header(edge.block) && !cfg.is_back_edge(block, edge.block),
                    ),
                    Terminator::Return(values) => (
                        (0..values.len()).map(|index| self.of_result[&(name, index)]).collect(),
                        false,
                    ),
                    Terminator::Call(eir_ir::Call { callee: Callee::Function(callee), .. }) => (
                        of_params(*callee, program.functions[callee].params()),
                        graph.is_recursive(*callee)
                            && graph.component(*callee) != graph.component(name),
                    ),
                    _ => continue,
                };
                for (position, (value, slot)) in end.uses().zip(targets).enumerate() {
                    self.flows.push(Flow { function: name, block, position, value, slot, enters });
                }
            }
        }
    }

    /// The slot that a flow's value comes from, if it is a parameter.
    pub fn source(&self, flow: &Flow) -> Option<Slot> {
        self.of_param.get(&(flow.function, flow.value)).copied()
    }

    /// Marks each slot that a marked one flows to, or with `backwards` that flows to a marked one.
    pub fn spread(
        &self,
        marked: &mut [bool],
        backwards: bool,
        passes: impl Fn(Slot, Slot) -> bool,
    ) {
        let mut next: Vec<Vec<Slot>> = vec![Vec::new(); marked.len()];
        for flow in &self.flows {
            if let Some(source) = self.source(flow).filter(|&source| passes(source, flow.slot)) {
                let (from, to) = if backwards { (flow.slot, source) } else { (source, flow.slot) };
                next[from].push(to);
            }
        }
        let mut pending: Vec<Slot> = (0..marked.len()).filter(|&slot| marked[slot]).collect();
        while let Some(slot) = pending.pop() {
            pending
                .extend(next[slot].iter().filter(|&&to| !std::mem::replace(&mut marked[to], true)));
        }
    }
}
