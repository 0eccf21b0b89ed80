//! Groups functions that call one another into one lowered function, in which their calls and returns
//! are plain branches, and numbers every way in.

use crate::analysis::{CallGraph, calls};
use cranelift_entity::EntityRef;
use eir_ir::{Block, Callee, FuncName, Function, Loc, Op, Program, Selector, Terminator, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// Past this many blocks, the back end's time grows faster than the gain.
const MAX_CLUSTER_BLOCKS: usize = 1500;
/// Each known continuation takes an edge from each function that may return to it.
const MAX_KNOWN_CONTINUATIONS: usize = 40;

#[derive(Clone)]
pub struct Frame {
    pub slots: Vec<Type>,
    pub handler: Option<Selector>,
    pub loc: Loc,
    /// It belongs to the version that runs when the first guess at types is wrong.
    pub is_second_guess: bool,
}

pub struct Plan {
    pub clusters: Vec<Vec<FuncName>>,
    /// The lowered function that each function is part of.
    pub homes: FxHashMap<FuncName, FuncName>,
    pub starts: FxHashMap<FuncName, Selector>,
    /// The functions that are entered from outside their cluster.
    pub entered: FxHashSet<FuncName>,
    /// The frame that each continuation pops.
    pub frames: FxHashMap<Selector, Frame>,
    /// The hot continuations in a function's own cluster that it may return to.
    pub returns_to: FxHashMap<FuncName, Vec<Selector>>,
    /// An empty frame, for a call that is sure to raise. It is the last selector.
    pub never: Selector,
}

impl Plan {
    pub fn new(program: &Program) -> Plan {
        let mut clusters = Vec::new();
        for component in CallGraph::new(program).components {
            let blocks = component.iter().map(|name| program.functions[name].blocks.len());
            if blocks.sum::<usize>() <= MAX_CLUSTER_BLOCKS {
                clusters.push(component);
            } else {
                clusters.extend(component.into_iter().map(|name| vec![name]));
            }
        }
        let members = clusters.iter().flat_map(|all| all.iter().map(|&name| (name, all[0])));
        let homes: FxHashMap<FuncName, FuncName> = members.collect();

        let resumes = program.functions.values().flat_map(|function| &function.resumes);
        let first = resumes.map(|(selector, _)| selector.index()).max().unwrap_or(0) + 1;
        let numbered = clusters.iter().flatten().zip(first..);
        let starts = numbered.map(|(&name, number)| (name, Selector::new(number))).collect();
        let mut plan = Plan {
            never: Selector::new(first + homes.len()),
            entered: program.exports.iter().copied().collect(),
            frames: FxHashMap::default(),
            returns_to: FxHashMap::default(),
            clusters,
            homes,
            starts,
        };
        for name in plan.clusters.concat() {
            plan.survey(program, &program.functions[&name]);
        }
        plan.returns_to.retain(|_, known| known.len() <= MAX_KNOWN_CONTINUATIONS);
        plan
    }

    fn survey(&mut self, program: &Program, function: &Function) {
        let pushes = || function.blocks.keys().filter_map(|block| pushed(function, block));
        let own: FxHashSet<Selector> = pushes().collect();
        let resumes: FxHashMap<Selector, Block> = function.resumes.iter().copied().collect();
        for (block, call) in calls(function) {
            let home = self.homes[&function.name];
            if let Callee::Function(callee) = call.callee
                && self.homes[&callee] != home
            {
                self.entered.insert(callee);
            }
            let data = &function.blocks[block];
            let push = data.insts.iter().rfind(|inst| matches!(inst.op, Op::PushFrame(_)));
            let (Some(selector), Some(push)) = (pushed(function, block), push) else { continue };
            let handler = Some(Selector::new(selector.index() + 1))
                .filter(|next| resumes.contains_key(next) && !own.contains(next));
            let mut after = function.blocks[resumes[&selector]].insts.iter();
            let is_second_guess = after.any(|inst| inst.op == Op::Warm);
            let slots = function.types_of(&push.args);
            let frame = Frame { slots, handler, loc: push.loc, is_second_guess };
            self.frames.extend(handler.map(|handler| (handler, frame.clone())));
            self.frames.insert(selector, frame);

            if let (Callee::Function(callee), false) = (call.callee, data.cold) {
                self.note_continuation(program, callee, home, selector);
            }
        }
    }

    /// Tells `callee`, and all that it reaches by tail calls within `home`, of a place to return to.
    fn note_continuation(
        &mut self,
        program: &Program,
        callee: FuncName,
        home: FuncName,
        k: Selector,
    ) {
        let mut pending = vec![callee];
        while let Some(name) = pending.pop() {
            let known = self.returns_to.entry(name).or_default();
            if self.homes[&name] != home || known.last() == Some(&k) {
                continue;
            }
            known.push(k);
            let function = &program.functions[&name];
            for (block, call) in calls(function) {
                if let (Callee::Function(next), None) = (call.callee, pushed(function, block)) {
                    pending.push(next);
                }
            }
        }
    }
}

/// The frame that the call which ends `block` is to return to.
pub fn pushed(function: &Function, block: Block) -> Option<Selector> {
    function.blocks[block].insts.iter().rev().find_map(|inst| match inst.op {
        Op::PushFrame(selector) => Some(selector),
        _ => None,
    })
}

/// Whether nothing can come back to this continuation.
pub fn is_dead_end(function: &Function, block: Block) -> bool {
    function.blocks[block].params.is_empty()
        && function.blocks[block].end == Terminator::Unreachable
}
