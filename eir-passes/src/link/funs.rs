//! Resolves the calls of funs that optimisation has left, and closes the program.

use super::Linker;
use crate::analysis::{CallGraph, Defs, calls};
use crate::edit::drop_unreached;
use eir_abi::helpers::control;
use eir_ir::{Builder, Callee, Case, Const, Edge, FuncName, Function, Lambda, Mfa, Op, Program};
use eir_ir::{Constant, IntTest, Stage, Terminator, Type, VmCall};
use indexmap::{IndexMap, IndexSet};

/// Each is compared in turn with a fun that is not one of the program's lambdas.
const MAX_NAMED_FUNS: usize = 24;

impl Linker<'_> {
    /// Links the library functions that the program holds as `fun M:F/A`, and then does `resolve`.
    pub fn close(&mut self, program: &mut Program) -> Vec<(Lambda, Option<usize>)> {
        drop_unreached(program);
        let fun_calls = program.functions.values().flat_map(calls).map(|(_, call)| call);
        let fun_calls = fun_calls.filter(|call| call.callee == Callee::Fun);
        let arities: IndexSet<u32> = fun_calls.map(|call| call.args.len() as u32 - 1).collect();
        let mut named = named_funs(program);
        named.retain(|mfa| mfa.module.as_str() == "erlang" || self.modules.is_fixed(mfa.module));
        let entries = program.exports.len();
        for arity in arities {
            let fitting = named.iter().copied().filter(|mfa| mfa.arity == arity);
            let fitting: Vec<Mfa> = fitting.take(MAX_NAMED_FUNS).collect();
            if !fitting.is_empty() {
                program.add(by_name(arity, &fitting));
                program.exports.push(by_name_name(arity));
            }
        }
        self.link(program);
        resolve(program, entries)
    }
}

fn named_funs(program: &Program) -> IndexSet<Mfa> {
    let blocks = program.functions.values().flat_map(|it| it.blocks.values()).filter(|it| !it.cold);
    let constants = blocks.flat_map(|block| &block.insts).filter_map(|inst| match inst.op {
        Op::Const(constant) => Some(constant),
        _ => None,
    });
    let mut constants: IndexSet<Const> = constants.collect();
    let mut named = IndexSet::new();
    for index in 0.. {
        match constants.get_index(index).map(|constant| constant.get()) {
            Some(Constant::ExternalFun(mfa)) => drop(named.insert(*mfa)),
            Some(Constant::List(items, _) | Constant::Tuple(items)) => constants.extend(items),
            Some(Constant::Map(pairs)) => constants.extend(pairs.iter().map(|pair| pair.1)),
            Some(_) => {}
            None => break,
        }
    }
    named
}

fn by_name_name(arity: u32) -> FuncName {
    Mfa::new("$funs", "by_name", arity + 1).into()
}

/// Applies a fun. An equal one that is not the very constant is left to the VM.
fn by_name(arity: u32, targets: &[Mfa]) -> Function {
    let mut function = Function::new(by_name_name(arity), &vec![Type::Term; arity as usize + 1]);
    let entry = function.entry;
    let b = &mut Builder::new(&mut function, entry);
    let args = b.enter(entry);
    for &mfa in targets {
        let (known, call) = (b.constant(Const::new(Constant::ExternalFun(mfa))), b.new_block(&[]));
        b.within(call, |b| b.tail_call(Callee::Remote(mfa), &args[1..]));
        let is_it = b.op(Op::TermTest(IntTest::Eq), &[args[0], known]);
        b.leave_if(is_it, call);
    }
    b.tail_call(Callee::Vm(VmCall::Apply(arity)), &args);
    function
}

/// Gives the lambdas that the program makes, each with the entry that the companion's fun calls, if
/// it needs one. Of the exports so far, only the first `entries` remain.
pub fn resolve(program: &mut Program, entries: usize) -> Vec<(Lambda, Option<usize>)> {
    drop_unreached(program);
    // A fun that is only made in cold code needs no native code if the BEAM has some.
    let mut worth_calling: IndexMap<Lambda, bool> = IndexMap::new();
    for name in CallGraph::new(program).callees_first() {
        let function = &program.functions[&name];
        for data in function.blocks.values() {
            for inst in &data.insts {
                if let Op::MakeFun(lambda) = inst.op {
                    *worth_calling.entry(lambda).or_default() |= !data.cold && !lambda.on_beam;
                }
            }
        }
    }
    let has_native = |arity| worth_calling.iter().any(|(it, &worth)| worth && it.arity == arity);
    let by_names = program.exports.split_off(entries);
    let other = |arity: u32| match by_name_name(arity) {
        name if by_names.contains(&name) => Callee::Function(name),
        _ => Callee::Vm(VmCall::Apply(arity)),
    };
    let mut arities = IndexSet::new();
    for function in program.functions.values_mut() {
        let defs = Defs::new(function);
        for call in crate::analysis::calls_mut(function).filter(|call| call.callee == Callee::Fun) {
            let arity = call.args.len() as u32 - 1;
            call.callee = if defs.op(call.args[0]).is_some_and(is_on_beam) {
                Callee::Vm(VmCall::Apply(arity))
            } else if !has_native(arity) {
                other(arity)
            } else {
                arities.insert(arity);
                Callee::Function(dispatcher_name(arity))
            };
        }
    }
    for arity in arities {
        let numbered =
            (0..).zip(&worth_calling).filter(|(_, (it, worth))| **worth && it.arity == arity);
        let lambdas = numbered.map(|(index, (&it, _))| (index, it)).collect();
        program.add(dispatcher(arity, lambdas, other(arity)));
    }
    program.stage = Stage::Opt;
    let lambdas = worth_calling.into_keys().map(|lambda| {
        let needs_entry = lambda.site.is_none() && !lambda.on_beam;
        let entry = needs_entry.then_some(program.exports.len());
        program.exports.extend(needs_entry.then_some(lambda.body));
        (lambda, entry)
    });
    let lambdas = lambdas.collect();
    drop_unreached(program);
    lambdas
}

/// The target of an `apply` may come to light when the program is closed, too late to link it.
pub fn leave_late_calls_to_vm(program: &mut Program) {
    for call in program.functions.values_mut().flat_map(crate::analysis::calls_mut) {
        if let Callee::Remote(mfa) = call.callee {
            call.callee = Callee::Vm(VmCall::Remote(mfa));
        }
    }
}

pub fn is_on_beam(op: Op) -> bool {
    matches!(op, Op::MakeFun(lambda) if lambda.on_beam)
}

fn dispatcher_name(arity: u32) -> FuncName {
    Mfa::new("$funs", "apply", arity + 1).into()
}

fn dispatcher(arity: u32, lambdas: Vec<(i64, Lambda)>, other: Callee) -> Function {
    let mut function = Function::new(dispatcher_name(arity), &vec![Type::Term; arity as usize + 1]);
    let entry = function.entry;
    let b = &mut Builder::new(&mut function, entry);
    let args = b.enter(entry);
    let mut edges = Vec::new();
    for (_, lambda) in &lambdas {
        let block = b.new_block(&[]);
        b.within(block, |b| {
            let env = if lambda.has_env {
                b.op(Op::FunEnv, &args[..1])
            } else {
                b.constant(Const::nil())
            };
            b.tail_call(Callee::Function(lambda.body), &[&[env], &args[1..]].concat());
        });
        edges.push(Edge::from(block));
    }
    let foreign = b.new_block(&[]);
    b.within(foreign, |b| b.tail_call(other, &args));
    edges.push(foreign.into());
    let index = b.op(Op::Runtime(&control::FUN_INDEX), &args[..1]);
    b.end(Terminator::Switch(index, lambdas.iter().map(|it| Case::Word(it.0)).collect(), edges));
    function
}
