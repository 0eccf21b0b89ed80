//! The types of values at one point of a walk over the dominator tree, narrowed by the tests that
//! lead there.

use super::kind::*;
use super::transfer::{as_comparison, takes_floats, transfer};
use super::{Range, Ty};
use crate::analysis::Defs;
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Case, Comparison, Function, Inst, IntOp, IntTest, Op, Terminator, Value};
use smallvec::SmallVec;

/// How far a fact is followed back through definitions.
const MAX_DEPTH: u32 = 6;

pub struct Scope {
    pub defs: Defs,
    types: SecondaryMap<Value, Ty>,
    undo: Vec<(Value, Ty)>,
    marks: Vec<usize>,
}

impl Scope {
    pub fn new(function: &Function) -> Scope {
        let types = SecondaryMap::with_capacity(function.values.len());
        Scope { defs: Defs::new(function), types, undo: Vec::new(), marks: Vec::new() }
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.types[value]
    }

    pub fn define(&mut self, value: Value, ty: Ty) {
        self.types[value] = ty;
    }

    pub fn push(&mut self) {
        self.marks.push(self.undo.len());
    }

    pub fn pop(&mut self) {
        for (value, ty) in self.undo.drain(self.marks.pop().unwrap_or(0)..).rev() {
            self.types[value] = ty;
        }
    }

    /// Changes a type until the next `pop`.
    pub fn narrow(&mut self, value: Value, ty: Ty) {
        self.undo.push((value, std::mem::replace(&mut self.types[value], ty)));
    }

    pub fn result_type(&self, function: &Function, inst: &Inst) -> Ty {
        let source = inst.args.first().and_then(|&arg| self.defs.get(arg));
        match (inst.op, source) {
            (Op::IsFinite, Some((Op::ToFloat, &[term]))) if is_float_operand(self.ty(term)) => {
                Ty::truth(Some(true))
            }
            (Op::BoxSmall, _) if self.ty(inst.args[0]).range == Range::SIGNED => {
                Ty::integer(Range::SMALL)
            }
            _ => transfer(inst.op, function.values[inst.result], inst.args.len(), |index| {
                self.ty(inst.args[index])
            }),
        }
    }

    /// The indices of the edges of `end` that can be taken.
    pub fn possible_edges(&self, end: &Terminator) -> SmallVec<usize, 4> {
        match end {
            Terminator::Branch(condition, _) => {
                let ty = self.ty(*condition);
                [(0, TRUE), (1, FALSE)].iter().filter(|it| ty.may_be(it.1)).map(|it| it.0).collect()
            }
            Terminator::Switch(value, cases, _) => {
                let ty = self.ty(*value);
                let matching =
                    (0..cases.len()).filter(|&index| ty.meet(case_type(cases[index])).kinds != 0);
                let default = (unmatched(ty, cases).kinds != 0).then_some(cases.len());
                matching.chain(default).collect()
            }
            _ => (0..end.edges().len()).collect(),
        }
    }

    /// Learns what it means that `end` led to `block`.
    pub fn assume_edge(&mut self, end: &Terminator, block: Block) {
        match end {
            Terminator::Branch(condition, [yes, no]) if yes.block != no.block => {
                self.assume(*condition, yes.block == block, MAX_DEPTH);
            }
            Terminator::Switch(value, cases, edges) => {
                let ty = self.ty(*value);
                let taken = (0..edges.len()).filter(|&index| edges[index].block == block);
                let narrowed = taken.fold(Ty::NONE, |all, index| {
                    all.join(
                        cases
                            .get(index)
                            .map_or_else(|| unmatched(ty, cases), |&it| ty.meet(case_type(it))),
                    )
                });
                self.learn(*value, narrowed, MAX_DEPTH);
            }
            _ => {}
        }
    }

    fn assume(&mut self, condition: Value, answer: bool, depth: u32) {
        self.narrow(condition, Ty::truth(Some(answer)));
        let Some((op, args)) = self.defs.get(condition).filter(|_| depth > 0) else { return };
        let (Some(&first), Some(&second)) = (args.first(), args.last()) else { return };
        let depth = depth - 1;
        match op {
            Op::Not => self.assume(first, !answer, depth),
            Op::And | Op::Or if answer == (op == Op::And) => {
                self.assume(first, answer, depth);
                self.assume(second, answer, depth);
            }
            Op::Is(test) => self.learn(first, self.ty(first).tested(test, answer), depth),
            Op::Failed => self.assume_failed(first, answer),
            Op::IsFinite if answer => {
                if let Some((Op::ToFloat, &[term])) = self.defs.get(first) {
                    self.narrow(term, self.ty(term).only(NUMBER));
                }
            }
            Op::Compare(comparison) => {
                self.assume_comparison(comparison, first, second, answer, depth)
            }
            Op::TermTest(test) | Op::IntTest(test @ (IntTest::Eq | IntTest::Lt | IntTest::Le)) => {
                self.assume_comparison(as_comparison(test), first, second, answer, depth);
            }
            Op::IntTest(test @ (IntTest::Below | IntTest::BelowOrEq)) if answer => {
                let bound = self.ty(second).range;
                if bound.low >= 0 {
                    let range = Range::new(0, bound.high - i128::from(test == IntTest::Below));
                    self.learn(first, self.ty(first).with_range(range), depth);
                }
            }
            _ => {}
        }
    }

    fn assume_failed(&mut self, value: Value, failed: bool) {
        self.narrow(value, self.ty(value).only(if failed { FAIL } else { TERM }));
        if let (false, Some((Op::Arith(op), args))) = (failed, self.defs.get(value)) {
            for arg in eir_ir::Args::from(args) {
                self.narrow(
                    arg,
                    self.ty(arg).only(if takes_floats(op) { NUMBER } else { INTEGER }),
                );
            }
        }
    }

    fn assume_comparison(
        &mut self,
        comparison: Comparison,
        a: Value,
        b: Value,
        answer: bool,
        depth: u32,
    ) {
        let (left, right) = (self.ty(a), self.ty(b));
        let (left, right) = match comparison {
            Comparison::Exact if answer => (left.meet(right), right.meet(left)),
            Comparison::Exact | Comparison::Eq if !answer => {
                let apart = |ty: Ty, other: Ty| other.as_constant().map_or(ty, |it| ty.without(it));
                (apart(left, right), apart(right, left))
            }
            Comparison::Exact | Comparison::Eq => return,
            _ if answer => ordered(left, right, comparison == Comparison::Lt),
            _ => {
                let (right, left) = ordered(right, left, comparison == Comparison::Le);
                (left, right)
            }
        };
        self.learn(a, left, depth);
        self.learn(b, right, depth);
    }

    /// Narrows a value, and the values that it was made from.
    fn learn(&mut self, value: Value, ty: Ty, depth: u32) {
        if ty == self.ty(value) {
            return;
        }
        self.narrow(value, ty);
        let Some((op, args)) = self.defs.get(value).filter(|_| depth > 0) else { return };
        let (Some(&source), Some(&last)) = (args.first(), args.last()) else { return };
        let before = self.ty(source);
        let after = match op {
            Op::BoxSmall | Op::BoxSigned | Op::UnboxSmall | Op::Offset(_) => {
                before.with_range(ty.range)
            }
            Op::Assume(_) => before.meet(ty),
            Op::BoxBool => {
                return ty.as_truth().into_iter().for_each(|it| self.assume(source, it, depth - 1));
            }
            Op::TupleSize => match ty.range.single() {
                Some(arity) => before.meet(Ty::tuple(arity as usize)),
                None => return,
            },
            Op::BinEnd if ty.range.low >= 0 => before.only(BITSTRING),
            Op::Int(IntOp::Add) => {
                let step = self.ty(last).range;
                if !Range::apply(eir_ir::Arith::Add, before.range, step).within(Range::SIGNED) {
                    return;
                }
                before.with_range(Range::apply(eir_ir::Arith::Sub, ty.range, step))
            }
            Op::Int(IntOp::And) if self.ty(last).range.single() == Some(7) => Ty {
                remainder: ty.range.single().map(|low| low as u8).or(before.remainder),
                ..before
            },
            Op::Span | Op::Int(IntOp::Sub) => {
                let (start, end) = if op == Op::Span { (source, last) } else { (last, source) };
                if let Some((a, b)) = self.ty(start).remainder.zip(ty.remainder) {
                    self.narrow(end, Ty { remainder: Some((a + b) & 7), ..self.ty(end) });
                }
                return;
            }
            _ => return,
        };
        self.learn(source, after, depth - 1);
    }
}

/// Whether converting it to a float is sure to succeed.
pub fn is_float_operand(ty: Ty) -> bool {
    ty.is(NUMBER) && ty.range.fits_word()
}

/// Narrows two terms, given that the first is less than the second, or at most equal.
fn ordered(mut low: Ty, mut high: Ty, strictly: bool) -> (Ty, Ty) {
    if high.is(NUMBER) {
        low = low.only(NUMBER);
    }
    let gap = i128::from(strictly);
    let (least, most) = (low.range.low, high.range.high);
    let (low_is_integer, high_is_integer) = (low.is(INTEGER), high.is(INTEGER));
    if high_is_integer {
        low = low.with_range(Range::at_most(most - gap));
    }
    if low_is_integer {
        high = high.with_range(Range::at_least(least + gap));
    }
    (low, high)
}

fn case_type(case: Case) -> Ty {
    match case {
        Case::Term(constant) => Ty::of_constant(constant),
        Case::Word(word) => Ty::word(Range::new(word.into(), word.into())),
    }
}

fn unmatched(ty: Ty, cases: &[Case]) -> Ty {
    cases.iter().fold(ty, |rest, case| match *case {
        Case::Term(constant) => rest.without(constant),
        Case::Word(word) => rest.with_range(rest.range.without(word.into())),
    })
}
