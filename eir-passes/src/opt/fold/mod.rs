//! Rules that replace an instruction or a terminator by something simpler.

mod data;
mod numbers;
mod words;

pub use data::{is_plain_key, shape_of};
#[cfg(test)]
pub use numbers::integer_result;
pub use words::{word_result, word_test};

use super::simplify::Rewriter;
use super::types::{Ty, transfer};
use eir_ir::{
    Callee, Case, Comparison, Const, Constant, IntOp, IntTest, Mfa, Op, Terminator, TypeTest,
};
use eir_ir::{Type, Value, VmCall};

/// Tuples up to this size are compared field by field.
const MAX_COMPARED_ARITY: usize = 4;

pub fn instruction(r: &mut Rewriter, op: Op, args: &[Value]) -> Option<Value> {
    let Some(&first) = args.first() else {
        return (op == Op::MakeTuple).then(|| r.constant(Const::tuple(Vec::new())));
    };
    match op {
        Op::Copy => Some(first),
        Op::Assume(test) => (shallow_type(r, first).test(test) == Some(true)).then_some(first),
        Op::Is(test) => type_test(r, test, first),
        Op::HasProvedKeys => {
            let answer = transfer(op, Type::Bool, 1, |_| shallow_type(r, first)).as_truth();
            answer.map(|answer| r.bool(answer))
        }
        Op::Failed => {
            // `FAIL` is tested where it is made, so a parameter that is asked about is a term.
            let may_fail = r.defs.op(first).is_some()
                && shallow_type(r, first).may_be(super::types::kind::FAIL);
            let is_fail = r.defs.op(first) == Some(Op::Fail);
            (is_fail || !may_fail).then(|| r.bool(is_fail))
        }
        Op::Compare(comparison) => compare(r, comparison, first, args[1]),
        Op::TermTest(test) => compare(r, super::types::as_comparison(test), first, args[1]),
        Op::BoxBool => r.truth(first).map(|answer| r.constant(Const::boolean(answer))),
        _ => (data::fold(r, op, args))
            .or_else(|| numbers::fold(r, op, args))
            .or_else(|| words::fold(r, op, args)),
    }
}

/// What a value's own instruction tells of it, and the constants among its arguments.
fn shallow_type(r: &Rewriter, value: Value) -> Ty {
    let Some((op, args)) = r.defs.get(value) else { return Ty::unknown(r.function.values[value]) };
    let of_argument = |index: usize| match r.defs.op(args[index]) {
        Some(op) if op.is_constant() => shallow_type(r, args[index]),
        _ => Ty::unknown(r.function.values[args[index]]),
    };
    transfer(op, r.function.values[value], args.len(), of_argument)
}

fn type_test(r: &mut Rewriter, test: TypeTest, term: Value) -> Option<Value> {
    // A failed result is never tested for its type.
    if let Some(answer) = shallow_type(r, term).only(super::types::kind::TERM).test(test) {
        return Some(r.bool(answer));
    }
    let (op, args) = r.def(term)?;
    let at_least_zero = |r: &mut Rewriter, word: Value| {
        let zero = r.word(0);
        r.op(Op::IntTest(IntTest::Le), &[zero, word])
    };
    Some(match (test, op) {
        (TypeTest::Bitstring, Op::BinClose) => at_least_zero(r, args[2]),
        // The end of a term that is no bitstring is -1, and its start is 0.
        (TypeTest::Binary, Op::BinSlice | Op::BinClose) => {
            let (bits, mask, zero) =
                (r.op(Op::Int(IntOp::Sub), &[args[2], args[1]]), r.word(7), r.word(0));
            let spare = r.op(Op::Int(IntOp::And), &[bits, mask]);
            r.op(Op::IntTest(IntTest::Eq), &[spare, zero])
        }
        (TypeTest::Unsigned, Op::BoxSigned | Op::BoxSmall) => at_least_zero(r, args[0]),
        (TypeTest::Small, Op::BoxSigned) => {
            let scale = r.word(1 << eir_abi::layout::SMALL_SHIFT);
            let overflows = r.op(Op::IntTest(IntTest::MulOverflows), &[args[0], scale]);
            r.op(Op::Not, &[overflows])
        }
        (TypeTest::Small, Op::BoxUnsigned) => {
            let most = r.word(eir_abi::layout::SMALL_MAX);
            r.op(Op::IntTest(IntTest::BelowOrEq), &[args[0], most])
        }
        _ => return None,
    })
}

fn compare(r: &mut Rewriter, comparison: Comparison, left: Value, right: Value) -> Option<Value> {
    if left == right {
        return Some(r.bool(comparison != Comparison::Lt));
    }
    let constants = (r.defs.constant(left), r.defs.constant(right));
    if let (Some(left), Some(right)) = constants {
        return numbers::compare_constants(comparison, left, right).map(|answer| r.bool(answer));
    }
    if matches!(comparison, Comparison::Lt | Comparison::Le) {
        return None;
    }
    let (left, right) = if constants.0.is_some() { (right, left) } else { (left, right) };
    let (op, args) = r.def(left)?;
    let constant = r.defs.constant(right);
    Some(match (op, constant.map(Const::get)) {
        (Op::BoxBool, Some(_)) if constant == Some(Const::boolean(true)) => args[0],
        (Op::BoxBool, Some(_)) if constant == Some(Const::boolean(false)) => r.op(Op::Not, &args),
        (Op::BinSlice | Op::BinClose, Some(Constant::Bitstring { bits: 0, .. })) => {
            r.op(Op::IntTest(IntTest::Eq), &args[1..])
        }
        (Op::MakeTuple, _)
            if args.len() <= MAX_COMPARED_ARITY
                && shallow_type(r, right).arity == Some(args.len() as u32) =>
        {
            let mut all = r.bool(true);
            for (index, &field) in (0..).zip(&args) {
                let other = r.op(Op::Field(index), &[right]);
                let same = r.op(Op::Compare(comparison), &[field, other]);
                all = r.op(Op::And, &[all, same]);
            }
            all
        }
        _ => {
            let types = [left, right].map(|it| shallow_type(r, it).only(super::types::kind::TERM));
            let answer =
                transfer(Op::Compare(comparison), eir_ir::Type::Bool, 2, |index| types[index]);
            r.bool(answer.as_truth()?)
        }
    })
}

/// Whether it has changed in a way that may let more fold.
pub fn terminator(r: &mut Rewriter, end: &mut Terminator) -> bool {
    match end {
        Terminator::Branch(condition, edges) => {
            if let Some((Op::Not, &[opposite])) = r.defs.get(*condition) {
                *condition = opposite;
                edges.swap(0, 1);
            }
            let Some(answer) = r.truth(*condition) else { return false };
            *end = Terminator::Jump(edges[usize::from(!answer)].clone());
        }
        Terminator::Switch(value, cases, edges) => {
            let edge_for = |case: Case| {
                edges[cases.iter().position(|&it| it == case).unwrap_or(cases.len())].clone()
            };
            *end = match (r.def(*value), &cases[..]) {
                (Some((Op::Const(constant), _)), _) => {
                    Terminator::Jump(edge_for(Case::Term(constant)))
                }
                (Some((Op::Word(word), _)), _) => Terminator::Jump(edge_for(Case::Word(word))),
                (Some((Op::BoxBool, args)), _) => Terminator::Branch(
                    args[0],
                    [true, false].map(|it| edge_for(Case::Term(Const::boolean(it)))),
                ),
                (Some((Op::BoxSmall | Op::BoxSigned, args)), _) => {
                    let numbered =
                        cases.iter().zip(edges.iter()).filter_map(|(case, edge)| match case {
                            Case::Term(constant) => {
                                Some((Case::Word(constant.as_small()?), edge.clone()))
                            }
                            Case::Word(_) => None,
                        });
                    let (cases, mut kept): (Vec<_>, Vec<_>) = numbered.unzip();
                    kept.extend(edges.last().cloned());
                    Terminator::Switch(args[0], cases, kept)
                }
                (_, &[case]) => {
                    let (test, other) = match case {
                        Case::Term(constant) => (Op::TermTest(IntTest::Eq), r.constant(constant)),
                        Case::Word(word) => (Op::IntTest(IntTest::Eq), r.word(word)),
                    };
                    Terminator::Branch(
                        r.op(test, &[*value, other]),
                        [edges[0].clone(), edges[1].clone()],
                    )
                }
                _ => return false,
            };
        }
        Terminator::Call(call) if call.callee == Callee::Fun => {
            let arity = call.args.len() as u32 - 1;
            match r.def(call.args[0]) {
                Some((Op::MakeFun(lambda), env)) if lambda.arity == arity && !lambda.on_beam => {
                    (call.callee, call.args[0]) = (Callee::Function(lambda.body), env[0]);
                }
                Some((Op::Const(fun), _)) => {
                    if let Constant::ExternalFun(mfa) = fun.get()
                        && mfa.arity == arity
                    {
                        call.callee = Callee::Remote(*mfa);
                        call.args.remove(0);
                    }
                }
                _ => {}
            }
            return false;
        }
        Terminator::Call(call)
            if call.callee == Callee::Vm(VmCall::Remote(Mfa::new("erlang", "apply", 3))) =>
        {
            let defs = std::mem::take(&mut r.defs);
            if let Some((mfa, args)) = crate::link::applied(&mut r.builder(), &defs, &call.args) {
                (call.callee, call.args) = (Callee::Remote(mfa), args);
            }
            r.defs = defs;
            return false;
        }
        _ => return false,
    }
    true
}
