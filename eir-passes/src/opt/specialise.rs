//! Makes copies of functions for the funs and constants that they are called with.

use super::{loops, simplify};
use crate::analysis::{CallGraph, Defs, calls, size};
use eir_ir::{Args, Block, Builder, Callee, Const, Constant, FuncName, Function, Mfa, Op, Program};
use eir_ir::{Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A fun that wraps itself ever deeper is followed this far.
const MAX_DEPTH: usize = 7;
const MAX_SIZE: usize = 1500;
const MAX_SIZE_FOR_CONSTANTS: usize = 300;
const MAX_CONSTANT_COPIES: usize = 4;

/// The part of an argument that is built in the caller and known to the copy.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Pattern {
    Unknown,
    Const(Const),
    Built(Op, Vec<Pattern>),
}

impl Pattern {
    /// Also gives the values in its holes.
    fn of(value: Value, defs: &Defs, depth: usize, holes: &mut Args) -> Pattern {
        match defs.get(value) {
            Some((Op::Const(constant), _)) if constant.as_small().is_none() => {
                return Pattern::Const(constant);
            }
            Some((op @ (Op::MakeFun(_) | Op::MakeTuple | Op::MakeCons | Op::MakeMap(_)), args))
                if depth > 0 =>
            {
                let before = holes.len();
                let parts = args.iter().map(|&arg| Pattern::of(arg, defs, depth - 1, holes));
                let pattern = Pattern::Built(op, parts.collect());
                if pattern.has_fun() {
                    return pattern;
                }
                holes.truncate(before);
            }
            _ => {}
        }
        holes.push(value);
        Pattern::Unknown
    }

    fn has_fun(&self) -> bool {
        match self {
            Pattern::Unknown => false,
            Pattern::Const(constant) => holds_fun(*constant, MAX_DEPTH),
            Pattern::Built(op, parts) => {
                matches!(op, Op::MakeFun(_)) || parts.iter().any(Pattern::has_fun)
            }
        }
    }

    /// A parameter may have been unboxed, but the parts of a term are terms.
    fn build(&self, b: &mut Builder, ty: Type) -> Value {
        match self {
            Pattern::Unknown => {
                let param = b.function.values.push(ty);
                b.function.blocks[b.block].params.push(param);
                param
            }
            Pattern::Const(constant) => b.constant(*constant),
            Pattern::Built(op, parts) => {
                let parts: Args = parts.iter().map(|part| part.build(b, Type::Term)).collect();
                b.op(*op, &parts)
            }
        }
    }
}

fn holds_fun(constant: Const, depth: usize) -> bool {
    match constant.get() {
        Constant::ExternalFun(_) => true,
        Constant::Tuple(items) | Constant::List(items, _) => {
            depth > 0 && items.iter().take(8).any(|&item| holds_fun(item, depth / 2))
        }
        _ => false,
    }
}

#[derive(Default)]
pub struct Specialiser {
    copies: FxHashMap<(FuncName, Vec<Pattern>), FuncName>,
    constant_copies: FxHashMap<Mfa, usize>,
    room: usize,
}

impl Specialiser {
    /// Whether any call was redirected. The copies add at most `room` to the program's size.
    pub fn run(&mut self, program: &mut Program, room: usize) -> bool {
        self.room = room;
        // An earlier copy may since have been fitted to the callers that it had.
        self.copies.clear();
        let mut pending = CallGraph::new(program).callees_first();
        let mut roles: FxHashMap<FuncName, Vec<Role>> = FxHashMap::default();
        let mut changed = false;
        while let Some(name) = pending.pop() {
            let function = &program.functions[&name];
            let defs = Defs::new(function);
            let hot = calls(function).filter(|&(block, _)| !function.blocks[block].cold);
            let sites: Vec<(Block, FuncName, Args)> = hot
                .filter_map(|(block, call)| match call.callee {
                    Callee::Function(callee) if !super::is_kept_apart(callee) => {
                        Some((block, callee, call.args.clone()))
                    }
                    _ => None,
                })
                .collect();
            let mut redirected = false;
            for (block, callee, args) in sites {
                let roles =
                    roles.entry(callee).or_insert_with(|| Role::of(&program.functions[&callee]));
                let Some((patterns, holes)) = patterns(&args, roles, &defs) else { continue };
                let Some(copy) = self.copy(program, callee, patterns, &mut pending) else {
                    continue;
                };
                if let Terminator::Call(call) = &mut program.functions[&name].blocks[block].end {
                    (call.callee, call.args) = (Callee::Function(copy), holes);
                }
                redirected = true;
            }
            if redirected {
                loops::from_tail_calls(&mut program.functions[&name]);
                simplify::run(&mut program.functions[&name]);
                changed = true;
            }
        }
        changed
    }

    fn copy(
        &mut self,
        program: &mut Program,
        name: FuncName,
        patterns: Vec<Pattern>,
        pending: &mut Vec<FuncName>,
    ) -> Option<FuncName> {
        let key = (name, patterns);
        if let Some(&copy) = self.copies.get(&key) {
            return Some(copy);
        }
        let original = &program.functions[&name];
        let cost = size(original);
        if !key.1.iter().any(Pattern::has_fun) {
            let made = self.constant_copies.entry(name.mfa).or_default();
            if cost > MAX_SIZE_FOR_CONSTANTS || *made >= MAX_CONSTANT_COPIES {
                return None;
            }
            *made += 1;
        }
        self.room = self.room.checked_sub(cost + 1).filter(|_| cost <= MAX_SIZE)?;

        let mut copy = original.clone();
        copy.name = crate::edit::fresh_name(program, name);
        let (body, entry) = (copy.entry, copy.add_block(&[]));
        copy.entry = entry;
        copy.blocks[entry].loc = copy.blocks[body].loc;
        let b = &mut Builder::new(&mut copy, entry);
        let types = original.params().iter().map(|&param| original.values[param]);
        let args: Args = key.1.iter().zip(types).map(|(it, ty)| it.build(b, ty)).collect();
        b.jump(body, &args);
        simplify::run(&mut copy);
        let name = copy.name;
        self.copies.insert(key, name);
        pending.push(name);
        program.add(copy);
        Some(name)
    }
}

/// What a function does with a parameter.
#[derive(Clone, Copy, Default)]
struct Role {
    /// It may come to be called.
    travels: bool,
    /// Control depends on it, and it stays the same throughout.
    steers: bool,
}

impl Role {
    fn of(function: &Function) -> Vec<Role> {
        let (mut travelling, mut steering) = (FxHashSet::default(), FxHashSet::default());
        let mut varying = FxHashSet::default();
        // Twice, so that what the top of a loop does reaches its back edge.
        let hot = || function.blocks.values().rev().filter(|block| !block.cold);
        for block in hot().chain(hot()) {
            match &block.end {
                Terminator::Branch(value, _) | Terminator::Switch(value, ..) => {
                    steering.insert(*value);
                }
                Terminator::Call(call) if !matches!(call.callee, Callee::Vm(_)) => {
                    travelling.extend(call.args.iter().copied());
                    if call.callee == Callee::Function(function.name) {
                        let pairs = function.params().iter().zip(&call.args);
                        varying.extend(pairs.filter(|(param, arg)| param != arg).map(|it| *it.0));
                    }
                }
                Terminator::Return(values) => travelling.extend(values.iter().copied()),
                end => travelling.extend(end.uses()),
            }
            for inst in block.insts.iter().rev() {
                for set in [&mut travelling, &mut steering] {
                    if set.contains(&inst.result) {
                        set.extend(inst.args.iter().copied());
                    }
                }
            }
        }
        let role = |param: &Value| Role {
            travels: travelling.contains(param),
            steers: steering.contains(param) && !varying.contains(param),
        };
        function.params().iter().map(role).collect()
    }
}

fn patterns(args: &[Value], roles: &[Role], defs: &Defs) -> Option<(Vec<Pattern>, Args)> {
    let mut holes = Args::new();
    let patterns = args.iter().zip(roles).map(|(&arg, role)| {
        let before = holes.len();
        let pattern = Pattern::of(arg, defs, MAX_DEPTH, &mut holes);
        if (role.travels && pattern.has_fun())
            || (role.steers && matches!(pattern, Pattern::Const(_)))
        {
            return pattern;
        }
        holes.truncate(before);
        holes.push(arg);
        Pattern::Unknown
    });
    let patterns: Vec<Pattern> = patterns.collect();
    let is_known = patterns.iter().any(|pattern| *pattern != Pattern::Unknown);
    (is_known && holes.len() < 64).then_some((patterns, holes))
}
