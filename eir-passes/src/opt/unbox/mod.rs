//! Passes tuples, structs, funs, numbers and slices in parts, through loops, calls and returns. The
//! receiver builds the term again, which folds away or sinks to where the term is really needed.

mod shape;

pub use shape::{boxing_for, map_values};

use super::simplify;
use super::slots::{Slot, Slots};
use super::types::{Ty, infer};
use crate::analysis::{CallGraph, Cfg, Defs, Loops, calls};
use crate::edit::{assign, drop_unreached};
use eir_ir::{
    Args, Block, Builder, Callee, FuncName, Function, Next, Op, Program, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use shape::Shape;

/// A block stops growing parameters here.
const MAX_PARAMS: usize = 48;

/// Whether anything changed. One run opens one layer of nested terms.
pub fn run(program: &mut Program) -> bool {
    drop_unreached(program);
    wrap_exports(program);
    let graph = CallGraph::new(program);
    let detached = detach_tail_calls(program, &graph);
    let slots = Slots::new(program, &graph);
    let shapes = choose(program, &slots);
    for function in program.functions.values_mut() {
        if rewrite(function, &slots, &shapes) {
            simplify::run(function);
        } else if detached.contains(&function.name) {
            crate::edit::tidy(function);
        }
    }
    shapes.iter().any(Option::is_some)
}

/// Leaves the signature that the runtime needs to a function of its own.
fn wrap_exports(program: &mut Program) {
    let graph = CallGraph::new(program);
    for index in 0..program.exports.len() {
        let name = program.exports[index];
        if graph.references(name) == 1 {
            continue;
        }
        let wrapper = crate::edit::fresh_name(program, name);
        let mut function =
            Function::new(wrapper, &vec![Type::Term; program.functions[&name].params().len()]);
        let (entry, args) = (function.entry, function.params().to_vec());
        Builder::new(&mut function, entry).tail_call(Callee::Function(name), &args);
        program.add(function);
        program.exports[index] = wrapper;
    }
}

/// Makes a tail call an ordinary one where that costs a bounded number of frames, so that the callee
/// can choose its own results. It becomes a tail call again if they turn out the same.
fn detach_tail_calls(program: &mut Program, graph: &CallGraph) -> FxHashSet<FuncName> {
    let (mut reaches_vm, mut detached) = (FxHashSet::default(), FxHashSet::default());
    for component in &graph.components {
        let tails = component.iter().flat_map(|name| calls(&program.functions[name]));
        if tails.filter(|(_, call)| call.next == Next::Tail).any(|(_, call)| match call.callee {
            Callee::Function(callee) => reaches_vm.contains(&callee),
            _ => true,
        }) {
            reaches_vm.extend(component.iter().copied());
        }
        for &name in component {
            let function = &mut program.functions[&name];
            let leaves = |callee| {
                graph.component(callee) != graph.component(name) && !reaches_vm.contains(&callee)
            };
            let sites: Vec<_> = calls(function)
                .filter(|(_, call)| {
                    call.next == Next::Tail
                        && matches!(call.callee, Callee::Function(it) if leaves(it))
                })
                .map(|(block, call)| (block, call.clone()))
                .collect();
            for (block, call) in sites {
                let returns = function.returns.clone();
                let mut b = Builder::new(function, block);
                b.loc = b.loc.get().map_or(b.loc, |it| it.caller);
                let next = b.new_block(&returns);
                b.call_to(call.callee, &call.args, Next::Block(next), None);
                let results = b.enter(next);
                b.ret(&results);
                detached.insert(name);
            }
        }
    }
    detached
}

/// What the program does with one slot's values.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// Hot code needs one whole.
    escapes: bool,
    /// Hot code sends one that already exists whole.
    exists: bool,
}

fn choose(program: &Program, slots: &Slots) -> Vec<Option<Shape>> {
    let count = slots.is_fixed.len();
    let types = infer(program);
    let mut joined = vec![Ty::NONE; count];
    let mut allowed: Vec<bool> = slots.is_fixed.iter().map(|fixed| !fixed).collect();
    for (&name, function) in &program.functions {
        for data in function.blocks.values() {
            for &param in &data.params {
                let slot = slots.of_param[&(name, param)];
                joined[slot] = joined[slot].join(types[&name].param(param));
                allowed[slot] &=
                    function.values[param] == Type::Term && data.params.len() < MAX_PARAMS;
            }
        }
        for (index, &ty) in function.returns.iter().enumerate() {
            let slot = slots.of_result[&(name, index)];
            joined[slot] = joined[slot].join(types[&name].result(index));
            allowed[slot] &= ty == Type::Term;
        }
    }
    let mut shapes: Vec<Option<Shape>> =
        (0..count).map(|slot| Shape::of(joined[slot]).filter(|_| allowed[slot])).collect();

    let (mut built, mut read) = (vec![false; count], vec![false; count]);
    let mut usage = vec![Usage::default(); count];
    let mut repeats: FxHashSet<(FuncName, Block, Value)> = FxHashSet::default();
    for function in program.functions.values() {
        survey_uses(function, slots, &shapes, &mut read, &mut usage, &mut repeats);
    }
    let defs: FxHashMap<FuncName, Defs> =
        program.functions.iter().map(|(&name, it)| (name, Defs::new(it))).collect();
    let hot = || {
        slots.flows.iter().filter(|flow| !program.functions[&flow.function].blocks[flow.block].cold)
    };
    for flow in hot().filter(|flow| slots.source(flow).is_none()) {
        let (Some(shape), Some(op)) = (shapes[flow.slot], defs[&flow.function].op(flow.value))
        else {
            continue;
        };
        built[flow.slot] |= shape.is_built_by(op);
        usage[flow.slot].exists |= !shape.is_built_by(op) && !flow.enters;
        // Tagged arithmetic gains nothing from words.
        if matches!((shape, op), (Shape::Integer(Op::BoxSmall), Op::SmallArith(_))) {
            shapes[flow.slot] = None;
        }
    }
    // What a loop builds on each turn, and does not need whole, is better built once after it.
    for flow in hot().filter(|flow| {
        flow.enters && program.functions[&flow.function].blocks[flow.block].end.edges().len() == 1
    }) {
        read[flow.slot] |=
            !usage[flow.slot].escapes && shapes[flow.slot].is_some_and(Shape::allocates);
    }
    let alike = |a: Slot, b: Slot| shapes[a].zip(shapes[b]).is_some_and(|(a, b)| a.is_like(b));
    slots.spread(&mut built, false, alike);
    slots.spread(&mut read, true, alike);
    for slot in (0..count).filter(|&slot| !built[slot] || !read[slot]) {
        shapes[slot] = None;
    }

    // To take a term apart only to build it again is a loss, which may spread.
    loop {
        for flow in hot() {
            let Some(source) = slots.source(flow) else { continue };
            usage[flow.slot].exists |= shapes[source].is_none() && !flow.enters;
            let counts = repeats.contains(&(flow.function, flow.block, flow.value));
            usage[source].escapes |= shapes[flow.slot].is_none() && counts;
        }
        let mut settled = true;
        for (shape, usage) in shapes.iter_mut().zip(&usage) {
            let allocates = shape.is_some_and(|it| it.allocates() && it != Shape::Slice);
            if allocates && usage.escapes && usage.exists {
                (*shape, settled) = (None, false);
            }
        }
        if settled {
            return shapes;
        }
    }
}

/// Notes which slots are read in parts and which are needed whole. A use after the loop that defines
/// a value is rare enough not to count; `repeats` gets the flows that do count.
fn survey_uses(
    function: &Function,
    slots: &Slots,
    shapes: &[Option<Shape>],
    read: &mut [bool],
    usage: &mut [Usage],
    repeats: &mut FxHashSet<(FuncName, Block, Value)>,
) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let params = function
        .blocks
        .iter()
        .flat_map(|(block, data)| data.params.iter().map(move |&it| (it, block)));
    let candidates: FxHashMap<Value, (Slot, Shape, Option<Block>)> = params
        .filter_map(|(param, block)| {
            let slot = slots.of_param[&(function.name, param)];
            Some((param, (slot, shapes[slot]?, loops.enclosing(block).next())))
        })
        .collect();
    for (block, data) in function.blocks.iter().filter(|(_, data)| !data.cold) {
        let counts =
            |header: Option<Block>| header.is_none_or(|header| loops.contains(header, block));
        for inst in &data.insts {
            for (index, arg) in inst.args.iter().enumerate() {
                let Some(&(slot, shape, header)) = candidates.get(arg) else { continue };
                if index == 0 && shape.is_read_by(inst.op) {
                    read[slot] = true;
                } else if !matches!(inst.op, Op::Is(_) | Op::BinStart) {
                    usage[slot].escapes |= counts(header);
                    // It may be part of a term that is itself passed in parts.
                    read[slot] |= shape == Shape::Slice && inst.op == Op::MakeTuple;
                }
            }
        }
        for (index, value) in data.end.uses().enumerate() {
            let Some(&(slot, shape, header)) = candidates.get(&value) else { continue };
            match &data.end {
                Terminator::Switch(..) => read[slot] = true,
                Terminator::Call(call) if call.callee == Callee::Fun && index == 0 => {
                    read[slot] |= matches!(shape, Shape::Fun(_));
                }
                Terminator::Call(call) if !matches!(call.callee, Callee::Function(_)) => {
                    usage[slot].escapes |= counts(header);
                }
                _ => repeats.extend(counts(header).then_some((function.name, block, value))),
            }
        }
    }
}

/// Whether it changed.
fn rewrite(function: &mut Function, slots: &Slots, shapes: &[Option<Shape>]) -> bool {
    let name = function.name;
    let mut changed = false;
    let mut sent: FxHashMap<Block, Vec<Option<Shape>>> = FxHashMap::default();
    for flow in slots.flows.iter().filter(|flow| flow.function == name) {
        sent.entry(flow.block).or_default().push(shapes[flow.slot]);
    }
    for block in function.blocks.keys() {
        let b = &mut Builder::new(function, block);
        let params = std::mem::take(&mut b.function.blocks[block].params);
        let insts = std::mem::take(&mut b.function.blocks[block].insts);
        for param in params {
            let mut parts = vec![param];
            if let Some(shape) = shapes[slots.of_param[&(name, param)]] {
                parts = shape.types().into_iter().map(|ty| b.function.values.push(ty)).collect();
                let whole = shape.build(b, &parts);
                assign(b, param, whole);
                changed = true;
            }
            b.function.blocks[block].params.extend(parts);
        }
        b.function.blocks[block].insts.extend(insts);

        let Some(shapes) = sent.get(&block).filter(|it| it.iter().any(Option::is_some)) else {
            continue;
        };
        let mut end = std::mem::take(&mut b.function.blocks[block].end);
        if let Terminator::Jump(eir_ir::Edge { args, .. })
        | Terminator::Call(eir_ir::Call { args, .. })
        | Terminator::Return(args) = &mut end
        {
            let parts = args.iter().zip(shapes).flat_map(|(&value, shape)| match shape {
                Some(shape) => shape.take_apart(b, value),
                None => Args::from(&[value][..]),
            });
            *args = parts.collect();
        }
        b.function.blocks[block].end = end;
        changed = true;
    }
    let returns = function.returns.iter().enumerate().flat_map(|(index, &ty)| {
        shapes[slots.of_result[&(name, index)]].map_or(vec![ty], Shape::types)
    });
    function.returns = returns.collect();
    changed
}
