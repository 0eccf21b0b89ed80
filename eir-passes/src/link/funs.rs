//! Resolves the calls of funs that optimisation has left, and closes the program.

use crate::analysis::{CallGraph, Defs};
use crate::edit::drop_unreached;
use eir_abi::helpers::control;
use eir_ir::{Builder, Callee, Case, Const, Edge, FuncName, Function, Lambda, Mfa, Op, Program};
use eir_ir::{Stage, Terminator, Type, VmCall};
use indexmap::{IndexMap, IndexSet};

/// Gives the lambdas that the program makes, each with the entry that the companion's fun calls, if
/// it needs one.
pub fn resolve(program: &mut Program) -> Vec<(Lambda, Option<usize>)> {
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
    let mut arities = IndexSet::new();
    for function in program.functions.values_mut() {
        let defs = Defs::new(function);
        for call in crate::analysis::calls_mut(function).filter(|call| call.callee == Callee::Fun) {
            let arity = call.args.len() as u32 - 1;
            call.callee = if defs.op(call.args[0]).is_some_and(is_on_beam) || !has_native(arity) {
                Callee::Vm(VmCall::Apply(arity))
            } else {
                arities.insert(arity);
                Callee::Function(dispatcher_name(arity))
            };
        }
    }
    for arity in arities {
        let numbered =
            (0..).zip(&worth_calling).filter(|(_, (it, worth))| **worth && it.arity == arity);
        program.add(dispatcher(arity, numbered.map(|(index, (&it, _))| (index, it)).collect()));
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

fn dispatcher(arity: u32, lambdas: Vec<(i64, Lambda)>) -> Function {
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
    b.within(foreign, |b| b.tail_call(Callee::Vm(VmCall::Apply(arity)), &args));
    edges.push(foreign.into());
    let index = b.op(Op::Runtime(&control::FUN_INDEX), &args[..1]);
    b.end(Terminator::Switch(index, lambdas.iter().map(|it| Case::Word(it.0)).collect(), edges));
    function
}
