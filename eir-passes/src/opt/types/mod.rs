//! Type and range inference over the whole program. It starts from "never reached" and grows.

mod apply;
mod lattice;
mod range;
mod scope;
mod select;
mod transfer;

pub use apply::{Goals, apply};
pub use lattice::{Ty, kind};
pub use range::Range;
use scope::Scope;
pub use select::{float_arithmetic, is_selectable, low_bits_only};
pub use transfer::{as_comparison, takes_floats, transfer};

use crate::analysis::{CallGraph, Cfg, Visit};
use cranelift_entity::SecondaryMap;
use eir_ir::{
    Block, Callee, FuncName, Function, Next, Op, Program, Stage, Terminator, Value, VmCall,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A range on a cycle may grow this often before it is widened.
const EXACT_UPDATES: u8 = 2;

/// The type of something that many places send values to.
#[derive(Clone, Copy, Default)]
struct Cell {
    ty: Ty,
    updates: u8,
}

impl Cell {
    /// Whether it grew.
    fn add(&mut self, ty: Ty, on_cycle: bool) -> bool {
        let mut joined = self.ty.join(ty);
        if joined == self.ty {
            return false;
        }
        if on_cycle {
            if self.updates >= EXACT_UPDATES {
                joined.range = joined.range.widen(self.ty.range);
            }
            self.updates = self.updates.saturating_add(1);
        }
        self.ty = joined;
        true
    }
}

/// What is known of one function.
#[derive(Default)]
pub struct Facts {
    params: SecondaryMap<Value, Cell>,
    pub reached: SecondaryMap<Block, bool>,
    /// `None` if it never returns.
    results: Option<Vec<Cell>>,
}

impl Facts {
    /// Of a parameter of any block.
    pub fn param(&self, param: Value) -> Ty {
        self.params[param].ty
    }

    pub fn result(&self, index: usize) -> Ty {
        self.results.as_ref().map_or(Ty::NONE, |results| results[index].ty)
    }

    fn send(&mut self, function: &Function, block: Block, types: &[Ty], on_cycle: bool) -> bool {
        let mut grew = !std::mem::replace(&mut self.reached[block], true);
        for (&param, &ty) in function.blocks[block].params.iter().zip(types) {
            grew |= self.params[param].add(ty, on_cycle);
        }
        grew
    }

    /// Walks the blocks that are reached, with `scope` right for the start of each.
    fn enter(
        &self,
        function: &Function,
        cfg: &Cfg,
        scope: &mut Scope,
        step: Visit,
    ) -> Option<Block> {
        let Visit::Enter(block) = step else {
            scope.pop();
            return None;
        };
        scope.push();
        if !self.reached[block] {
            return None;
        }
        for &param in &function.blocks[block].params {
            scope.define(param, self.param(param));
        }
        if let [first, rest @ ..] = &cfg.predecessors[block][..]
            && rest.iter().all(|other| other == first)
        {
            scope.assume_edge(&function.blocks[*first].end, block);
        }
        Some(block)
    }
}

pub type Types = FxHashMap<FuncName, Facts>;

struct Inference<'a> {
    program: &'a Program,
    graph: CallGraph,
    types: Types,
    /// Callers come first.
    rank: FxHashMap<FuncName, usize>,
    callers: FxHashMap<FuncName, FxHashSet<usize>>,
    pending: BTreeSet<usize>,
}

pub fn infer(program: &Program) -> Types {
    let graph = CallGraph::new(program);
    let order: Vec<FuncName> = graph.callees_first().into_iter().rev().collect();
    let mut inference = Inference {
        program,
        graph,
        types: order.iter().map(|&name| (name, Facts::default())).collect(),
        rank: order.iter().copied().zip(0..).collect(),
        callers: FxHashMap::default(),
        pending: BTreeSet::new(),
    };
    program.exports.iter().for_each(|&name| inference.open(name));
    let mut tools: FxHashMap<usize, (Cfg, Vec<Visit>, Scope)> = FxHashMap::default();
    // Callees go first, so that a caller sees their results when it comes round again.
    while let Some(rank) = inference.pending.pop_last() {
        let function = &program.functions[&order[rank]];
        let (cfg, steps, scope) = tools.entry(rank).or_insert_with(|| {
            let cfg = Cfg::new(function);
            let steps = cfg.walk();
            (cfg, steps, Scope::new(function))
        });
        if inference.walk(function, cfg, steps, scope) {
            inference.pending.insert(rank);
        }
    }
    inference.types
}

impl Inference<'_> {
    fn facts(&mut self, name: FuncName) -> &mut Facts {
        self.types.entry(name).or_default()
    }

    /// Notes that anyone may call it, with anything.
    fn open(&mut self, name: FuncName) {
        let function = &self.program.functions[&name];
        let types: Vec<Ty> =
            function.types_of(function.params()).into_iter().map(Ty::unknown).collect();
        self.call(name, &types, false);
    }

    fn call(&mut self, name: FuncName, types: &[Ty], on_cycle: bool) {
        let function = &self.program.functions[&name];
        if self.facts(name).send(function, function.entry, types, on_cycle) {
            self.pending.insert(self.rank[&name]);
        }
    }

    fn give(&mut self, name: FuncName, types: &[Ty]) {
        let on_cycle = self.graph.is_recursive(name);
        let results = &mut self.facts(name).results;
        let mut grew = results.is_none();
        let results = results.get_or_insert_with(|| vec![Cell::default(); types.len()]);
        for (cell, &ty) in results.iter_mut().zip(types) {
            grew |= cell.add(ty, on_cycle);
        }
        if grew {
            self.pending.extend(self.callers.get(&name).into_iter().flatten());
        }
    }

    /// Whether a back edge has changed anything.
    fn walk(&mut self, function: &Function, cfg: &Cfg, steps: &[Visit], scope: &mut Scope) -> bool {
        let name = function.name;
        let mut again = false;
        for &step in steps {
            let Some(block) = self.types[&name].enter(function, cfg, scope, step) else { continue };
            let data = &function.blocks[block];
            for inst in &data.insts {
                scope.define(inst.result, scope.result_type(function, inst));
                if let Op::MakeFun(lambda) = inst.op
                    && !lambda.on_beam
                    && self.program.stage == Stage::Eir
                {
                    self.open(lambda.body);
                }
            }
            let types =
                |values: &[Value]| values.iter().map(|&it| scope.ty(it)).collect::<Vec<Ty>>();
            match &data.end {
                Terminator::Return(values) => self.give(name, &types(values)),
                Terminator::Call(call) => {
                    let results = self.results_of(name, call.callee, &types(&call.args));
                    match (call.next, results) {
                        (Next::Tail, Some(results)) => self.give(name, &results),
                        (Next::Block(next), Some(results)) => {
                            self.facts(name).send(function, next, &results, false);
                        }
                        _ => {}
                    }
                    if let Some(pad) = call.handler {
                        let exception = [Ty::of(kind::OTHER_ATOM), Ty::ANY, Ty::tuple(2)];
                        self.facts(name).send(function, pad, &exception, false);
                    }
                }
                end => {
                    for edge in
                        scope.possible_edges(end).into_iter().map(|index| &end.edges()[index])
                    {
                        // A block that the walk has passed can only be reached anew by a back edge.
                        let is_back = cfg.is_back_edge(block, edge.block);
                        let grew = self.facts(name).send(
                            function,
                            edge.block,
                            &types(&edge.args),
                            is_back,
                        );
                        again |= grew && is_back;
                    }
                }
            }
        }
        again
    }

    fn results_of(&mut self, caller: FuncName, callee: Callee, args: &[Ty]) -> Option<Vec<Ty>> {
        match callee {
            Callee::Function(name) => {
                self.callers.entry(name).or_default().insert(self.rank[&caller]);
                // One call's result may be the next one's argument, which is a cycle too.
                self.call(name, args, true);
                let results = self.types[&name].results.as_ref()?;
                Some(results.iter().map(|cell| cell.ty).collect())
            }
            Callee::Vm(VmCall::Remote(mfa)) => Some(vec![transfer::remote_result(mfa)]),
            Callee::Vm(VmCall::BuildBits(_)) => Some(vec![Ty::of(kind::BITSTRING)]),
            _ => Some(vec![Ty::ANY]),
        }
    }
}

/// The type of each value where it is defined, and of each instruction's operands where they are used.
pub struct Snapshot {
    pub defined: SecondaryMap<Value, Ty>,
    /// By the instruction's result: its first and its last argument.
    pub operands: SecondaryMap<Value, [Ty; 2]>,
}

impl Snapshot {
    pub fn new(function: &Function, cfg: &Cfg, facts: &Facts) -> Snapshot {
        let mut snapshot = Snapshot { defined: SecondaryMap::new(), operands: SecondaryMap::new() };
        let mut scope = Scope::new(function);
        for step in cfg.walk() {
            let Some(block) = facts.enter(function, cfg, &mut scope, step) else { continue };
            for &param in &function.blocks[block].params {
                snapshot.defined[param] = facts.param(param);
            }
            for inst in &function.blocks[block].insts {
                let ty = scope.result_type(function, inst);
                scope.define(inst.result, ty);
                snapshot.defined[inst.result] = ty;
                if let (Some(&first), Some(&last)) = (inst.args.first(), inst.args.last()) {
                    snapshot.operands[inst.result] = [scope.ty(first), scope.ty(last)];
                }
            }
        }
        snapshot
    }
}
