//! Inlining, callees first.

use super::{loops, simplify};
use crate::analysis::{CallGraph, Cfg, Defs, Loops, calls, fun_bodies, size};
use crate::edit::Copier;
use eir_ir::{Block, Builder, Call, Callee, Edge, FuncName, Function, Loc, Location, Next, Op};
use eir_ir::{Program, Terminator, Type};
use rustc_hash::FxHashMap;

/// No larger than the call that it replaces.
const TINY: usize = 6;
const SMALL: usize = 24;
/// For a call whose arguments let the callee fold.
const FOLDING: usize = 110;
/// For a call in a loop or a recursion, where a frame costs most.
const HOT: usize = 90;
/// The same, where there is only one other call, as when a loop's first turn is written out.
const TWICE_USED: usize = 200;
/// A function stops taking in all but tiny callees at this size, and its only callers' at the next.
const FULL: usize = 1200;
const OVERFULL: usize = 2500;
const MAX_ROUNDS: usize = 8;
/// A stack trace shows no more.
const MAX_INLINED_FRAMES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Appetite {
    /// Wrappers and accessors, and functions that fold for the arguments at hand. Functions that take
    /// funs keep their loops apart, so that only the loop that is used gets specialised.
    Light,
    /// Also loops, functions with one caller, and callees in hot places.
    Full,
}

#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    loops: bool,
    calls_itself: bool,
}

impl Summary {
    fn of(function: &Function) -> Summary {
        // Blocks are numbered in reverse postorder.
        let mut edges = function
            .blocks
            .iter()
            .flat_map(|(block, data)| data.end.edges().iter().map(move |it| (block, it)));
        Summary {
            size: size(function),
            loops: edges.any(|(from, edge)| edge.block <= from),
            calls_itself: calls(function)
                .any(|(_, call)| call.callee == Callee::Function(function.name)),
        }
    }
}

/// Whether anything was inlined. Copies of all but tiny callees add at most `spare` to the program's size.
pub fn run(program: &mut Program, appetite: Appetite, mut spare: usize) -> bool {
    let graph = CallGraph::new(program);
    let mut summaries: FxHashMap<FuncName, Summary> =
        program.functions.iter().map(|(&name, function)| (name, Summary::of(function))).collect();
    let mut references: FxHashMap<FuncName, usize> =
        program.functions.keys().map(|&name| (name, graph.references(name))).collect();
    let mut changed = false;
    for name in graph.callees_first() {
        for _ in 0..MAX_ROUNDS {
            if references[&name] == 0 {
                break;
            }
            let mut chosen =
                choose(&program.functions[&name], &graph, &summaries, &references, appetite);
            chosen.retain(|(_, callee)| {
                let size = summaries[callee].size;
                let growth = if size <= TINY || references[callee] == 1 { 0 } else { size };
                spare.checked_sub(growth).inspect(|&left| spare = left).is_some()
            });
            if chosen.is_empty() {
                break;
            }
            let mut function =
                std::mem::replace(&mut program.functions[&name], Function::new(name, &[]));
            for (block, callee) in chosen {
                let callee = &program.functions[&callee];
                let left = references.get_mut(&callee.name).map_or(0, |count| {
                    *count = count.saturating_sub(1);
                    *count
                });
                if left > 0 {
                    referenced_by(callee)
                        .for_each(|name| *references.entry(name).or_default() += 1);
                }
                inline_call(&mut function, block, callee);
            }
            let before: Vec<FuncName> = referenced_by(&function).collect();
            simplify::run(&mut function);
            if loops::from_tail_calls(&mut function) {
                simplify::run(&mut function);
            }
            referenced_by(&function).for_each(|name| *references.entry(name).or_default() += 1);
            for name in before {
                references.entry(name).and_modify(|count| *count = count.saturating_sub(1));
            }
            summaries.insert(name, Summary::of(&function));
            program.functions[&name] = function;
            changed = true;
        }
    }
    changed
}

fn referenced_by(function: &Function) -> impl Iterator<Item = FuncName> {
    let called = calls(function).filter_map(|(_, call)| match call.callee {
        Callee::Function(name) => Some(name),
        _ => None,
    });
    called.chain(fun_bodies(function).filter(|(_, cold)| !cold).map(|(body, _)| body))
}

fn choose(
    function: &Function,
    graph: &CallGraph,
    summaries: &FxHashMap<FuncName, Summary>,
    references: &FxHashMap<FuncName, usize>,
    appetite: Appetite,
) -> Vec<(Block, FuncName)> {
    let mut candidates: Vec<(Block, &Call, FuncName, Summary)> = calls(function)
        .filter_map(|(block, call)| match call.callee {
            Callee::Function(name) if name != function.name => {
                Some((block, call, name, *summaries.get(&name)?))
            }
            _ => None,
        })
        .filter(|&(.., name, callee)| !callee.calls_itself && !super::is_kept_apart(name))
        .collect();
    if candidates.is_empty() {
        return Vec::new();
    }
    candidates.sort_by_key(|(.., callee)| callee.size);
    let (defs, loops) = (Defs::new(function), Loops::new(function, &Cfg::new(function)));
    let mut total = summaries[&function.name].size;
    let chosen = candidates.into_iter().filter(|&(block, call, name, callee)| {
        let folds = call.args.iter().any(|&arg| match defs.op(arg) {
            Some(Op::MakeFun(_) | Op::MakeMap(_)) => true,
            Some(Op::Const(constant)) => {
                constant.as_small().is_none() && constant != eir_ir::Const::nil()
            }
            Some(Op::MakeTuple | Op::MakeCons | Op::BoxFloat) => appetite == Appetite::Full,
            _ => false,
        });
        let repeats = loops.enclosing(block).next().is_some() || graph.is_recursive(function.name);
        // Within a cycle of calls, all but the last copy would only unroll it.
        let on_cycle =
            graph.component(name) == graph.component(function.name) && call.next != Next::Tail;
        let cold = function.blocks[block].cold;
        let (most, room) = match appetite {
            Appetite::Full if references[&name] == 1 && !cold => (OVERFULL, OVERFULL),
            _ if callee.size <= TINY && !callee.loops => {
                (if cold { TINY / 2 } else { TINY }, usize::MAX)
            }
            _ if cold || (callee.loops && appetite == Appetite::Light) => return false,
            Appetite::Full if repeats && !on_cycle && references[&name] == 2 => (TWICE_USED, FULL),
            _ if folds && !on_cycle => (FOLDING, FULL),
            Appetite::Full if repeats && !on_cycle => {
                (if callee.loops { HOT / 2 } else { HOT }, FULL)
            }
            _ => (SMALL, FULL),
        };
        let fits = callee.size <= most && total + callee.size <= room;
        total += if fits { callee.size } else { 0 };
        fits
    });
    chosen.map(|(block, _, name, _)| (block, name)).collect()
}

/// Replaces the call that ends `block` by the body of `callee`.
pub fn inline_call(function: &mut Function, block: Block, callee: &Function) {
    let Terminator::Call(site) = std::mem::take(&mut function.blocks[block].end) else { return };
    let (site_loc, cold) = (function.blocks[block].loc, function.blocks[block].cold);
    let outer = if site.next == Next::Tail {
        site_loc.get().map_or(Loc::NONE, |it| it.caller)
    } else {
        site_loc
    };
    let mut moved: FxHashMap<Loc, Loc> = FxHashMap::default();
    let mut relocate = |loc: Loc| *moved.entry(loc).or_insert_with(|| nest(loc, outer));

    let mut copier = Copier::default();
    for original in callee.reverse_postorder() {
        let mut data = callee.blocks[original].clone();
        data.insts.iter_mut().for_each(|inst| inst.loc = relocate(inst.loc));
        data.loc = relocate(data.loc);
        data.cold |= cold;
        copier.place(original, data, callee, function);
        let copy = copier.block(original, function);
        let b = &mut Builder::new(function, copy);
        match (b.function.blocks[copy].end.clone(), site.next) {
            (Terminator::Return(values), Next::Block(next)) => b.jump(next, &values),
            (Terminator::Raise(exception), _) => b.throw(exception, site.handler),
            (Terminator::Call(call), Next::Block(next)) if call.next == Next::Tail => {
                // The callee had left its own frame.
                b.loc = b.loc.get().map_or(Loc::NONE, |it| it.caller);
                let types: Vec<Type> = b.function.types_of(&b.function.blocks[next].params);
                let after = b.new_block(&types);
                b.call_to(call.callee, &call.args, Next::Block(after), site.handler);
                let results = b.enter(after);
                b.jump(next, &results);
            }
            (Terminator::Call(call @ Call { handler: None, .. }), _) if site.handler.is_some() => {
                b.call_to(call.callee, &call.args, call.next, site.handler);
            }
            _ => {}
        }
    }
    let entry = copier.block(callee.entry, function);
    function.blocks[block].end = Terminator::Jump(Edge { block: entry, args: site.args });
}

/// `loc`, as seen from within a call at `outer`.
fn nest(loc: Loc, outer: Loc) -> Loc {
    let frames: Vec<&Location> =
        loc.frames().chain(outer.frames()).take(MAX_INLINED_FRAMES).collect();
    frames.into_iter().rfold(Loc::NONE, |caller, frame| Loc::new(Location { caller, ..*frame }))
}
