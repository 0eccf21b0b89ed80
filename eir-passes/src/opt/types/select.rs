//! Chooses operations on words and floats where types allow them.

use super::kind::*;
use super::scope::is_float_operand;
use super::{Range, Scope, Ty, takes_floats};
use crate::analysis::Cfg;
use cranelift_entity::SecondaryMap;
use eir_abi::layout::Release;
use eir_ir::{
    Arith, Block, Builder, Comparison, FloatOp, FloatTest, Function, Inst, IntOp, IntTest,
};
use eir_ir::{Op, TypeTest, UnaryOp, Value};

/// Integers up to this convert to floats exactly.
const EXACT_AS_FLOAT: Range = Range { low: -(1 << 53), high: 1 << 53 };
/// A tuple up to this size is rebuilt from its fields when one is set.
const MAX_REBUILT_ARITY: u32 = 24;

/// Whether the low 64 bits of an operator's result depend only on those of the operand at `index`.
fn keeps_low_bits(op: Arith, index: usize) -> bool {
    use Arith::*;
    matches!(op, Add | Sub | Mul | Band | Bor | Bxor | Bnot | Neg) || (op == Bsl && index == 0)
}

/// The results of arithmetic of which the blocks that `counts` picks need only the low 64 bits. Such a
/// result may wrap, provided that all the operands on the way to its mask are integers.
pub fn low_bits_only(
    function: &Function,
    cfg: &Cfg,
    counts: impl Fn(Block) -> bool,
) -> SecondaryMap<Value, bool> {
    let defs = crate::analysis::Defs::new(function);
    let is_mask = |value| {
        defs.constant(value)
            .is_some_and(|it| Ty::of_constant(it).is_integer_within(Range::UNSIGNED))
    };
    let mut whole: SecondaryMap<Value, bool> = SecondaryMap::new();
    let mut low: SecondaryMap<Value, bool> = SecondaryMap::new();
    for &block in cfg.order.iter().rev().filter(|&&block| counts(block)) {
        function.blocks[block].end.uses().for_each(|value| whole[value] = true);
        for inst in function.blocks[block].insts.iter().rev() {
            low[inst.result] &= !whole[inst.result] && matches!(inst.op, Op::Arith(_));
            for (index, &arg) in inst.args.iter().enumerate() {
                match inst.op {
                    Op::Failed | Op::Is(TypeTest::Integer) => {}
                    Op::LowBits => low[arg] = true,
                    Op::Arith(Arith::Band) if is_mask(inst.args[1 - index]) => low[arg] = true,
                    Op::Arith(op) if low[inst.result] && keeps_low_bits(op, index) => {
                        low[arg] = true
                    }
                    _ => whole[arg] = true,
                }
            }
        }
    }
    low
}

/// Whether these operands let an operator work on words, if its result fits one.
fn works_on_words(op: Arith, left: Ty, right: Ty) -> bool {
    let both_within = |range| left.range.within(range) && right.range.within(range);
    left.is(INTEGER)
        && right.is(INTEGER)
        && match op {
            Arith::Bsl => right.range.within(Range::SHIFT),
            Arith::Bsr => left.range.fits_word() && right.range.within(Range::SHIFT),
            Arith::Div | Arith::Rem if right.range.has(0) => false,
            Arith::Div | Arith::Rem => {
                both_within(Range::UNSIGNED) || (both_within(Range::SIGNED) && !right.range.has(-1))
            }
            Arith::Abs => left.range.within(Range::SIGNED),
            _ => true,
        }
}

/// Whether `select` turns this arithmetic into words, with no test.
pub fn is_selectable(op: Arith, left: Ty, right: Ty) -> bool {
    works_on_words(op, left, right) && Range::apply(op, left.range, right.range).fits_word()
}

pub struct Selector<'a, 'f> {
    pub b: &'a mut Builder<'f>,
    pub scope: &'a Scope,
    pub release: Release,
    pub low_only: &'a SecondaryMap<Value, bool>,
    /// For arithmetic that has been replaced: the truth value that says whether it failed.
    pub failures: &'a mut SecondaryMap<Value, Option<Value>>,
}

impl Selector<'_, '_> {
    /// What to use in place of an instruction whose result has the type `ty`.
    pub fn select(&mut self, inst: &Inst, ty: Ty) -> Option<Value> {
        let (&first, &last) = (inst.args.first()?, inst.args.last()?);
        let (left, right) = (self.scope.ty(first), self.scope.ty(last));
        Some(match inst.op {
            Op::Failed => self.failures[first]?,
            Op::Arith(op) if takes_floats(op) && (left.is(FLOAT) || right.is(FLOAT)) => {
                self.on_floats(op, inst)
            }
            Op::Arith(op) | Op::SmallArith(op) if is_selectable(op, left, right) => {
                let is_tagged = left.is_small()
                    && right.is_small()
                    && !inst.args.iter().all(|&it| self.is_word(it));
                let stays_tagged =
                    matches!(op, Arith::Add | Arith::Sub | Arith::Band | Arith::Bor | Arith::Bxor);
                match inst.op {
                    Op::SmallArith(_) if ty.may_be(FAIL) || (is_tagged && stays_tagged) => {
                        return None;
                    }
                    _ if is_tagged && stays_tagged && ty.is_small() => {
                        self.b.op(Op::SmallArith(op), &inst.args)
                    }
                    _ => {
                        let word = self.on_words(op, first, last);
                        self.box_word(word, ty.range)
                    }
                }
            }
            Op::Arith(op) if self.may_wrap(op, inst) && works_on_words(op, left, right) => {
                self.failures[inst.result] = Some(self.b.op(Op::Bool(false), &[]));
                let word = self.on_words(op, first, last);
                self.b.op(Op::BoxSigned, &[word])
            }
            Op::Compare(comparison) => self.comparison(comparison, first, last)?,
            Op::ToFloat if left.is(FLOAT) || left.is_small() => self.float(first),
            // Whether the rest of a bitstring is whole bytes then does not depend on the position.
            Op::Int(IntOp::And) if right.range.single() == Some(7) => {
                match self.scope.defs.get(first)? {
                    (Op::Int(IntOp::Sub), &[end, start]) | (Op::Span, &[start, end])
                        if self.scope.ty(start).remainder == Some(0) =>
                    {
                        self.b.int(IntOp::And, end, last)
                    }
                    _ => return None,
                }
            }
            Op::LowBits if left.is_small() => self.b.op(Op::UnboxSmall, &[first]),
            // A loop passes a word only if it sees its parameter read as one.
            Op::LowBits => match self.scope.defs.get(first)? {
                (Op::Assume(_), &[term]) if self.scope.ty(term) == left => {
                    self.b.op(Op::LowBits, &[term])
                }
                _ => return None,
            },
            Op::BoxSigned | Op::BoxUnsigned if ty.is_small() => self.b.op(Op::BoxSmall, &[first]),
            Op::BinClose if ty.is(BITSTRING) => self.b.op(Op::BinSlice, &inst.args),
            Op::Is(TypeTest::Integer) if left.range.within(Range::SMALL) => {
                self.b.op(Op::Is(TypeTest::Small), &[first])
            }
            Op::Select if ty.is(FLOAT) && self.b.function.values[last] == eir_ir::Type::Term => {
                let [yes, no] = [inst.args[1], last].map(|arg| self.float(arg));
                let chosen = self.b.op(Op::Select, &[first, yes, no]);
                self.b.op(Op::BoxFloat, &[chosen])
            }
            Op::FieldAt if ty.is_integer_within(Range::new(0, u32::MAX.into())) => {
                let word = self.b.op(Op::Lookup(left.literal?), &[last]);
                self.b.op(Op::BoxSmall, &[word])
            }
            Op::SetField => {
                let arity = left.arity.filter(|&arity| arity <= MAX_REBUILT_ARITY)?;
                let index = self.scope.ty(inst.args[1]).range.single()?;
                let field = |at| {
                    if i128::from(at) == index { last } else { self.b.op(Op::Field(at), &[first]) }
                };
                let fields: Vec<Value> = (0..arity).map(field).collect();
                self.b.op(Op::MakeTuple, &fields)
            }
            Op::MapPutAll(_) => {
                let shape = ty.shape.filter(|_| left.literal.is_none())?;
                if matches!(self.scope.defs.op(first), Some(Op::MakeMap(_))) {
                    return None;
                }
                let values = crate::opt::unbox::map_values(self.b, first, shape);
                let map = self.b.op(Op::MakeMap(shape), &values);
                self.b.op(inst.op, &[&[map], &inst.args[1..]].concat())
            }
            _ => return None,
        })
    }

    /// Whether the low bits will do, and the exact result cannot be too large for the VM.
    fn may_wrap(&self, op: Arith, inst: &Inst) -> bool {
        let is_modest =
            |&arg: &Value| self.scope.ty(arg).range.is_bounded() || self.failures[arg].is_some();
        self.low_only[inst.result] && (op == Arith::Band || inst.args.iter().all(is_modest))
    }

    /// Whether a term's word is to hand.
    fn is_word(&self, term: Value) -> bool {
        matches!(
            self.scope.defs.op(term),
            Some(Op::Const(_) | Op::BoxSmall | Op::BoxSigned | Op::BoxUnsigned)
        )
    }

    fn word(&mut self, term: Value) -> Value {
        self.b
            .op(if self.scope.ty(term).is_small() { Op::UnboxSmall } else { Op::LowBits }, &[term])
    }

    fn box_word(&mut self, word: Value, range: Range) -> Value {
        self.b.op(crate::opt::unbox::boxing_for(range), &[word])
    }

    fn float(&mut self, term: Value) -> Value {
        match self.scope.ty(term) {
            ty if ty.is(FLOAT) => self.b.op(Op::UnboxFloat, &[term]),
            ty if ty.is_small() => {
                let word = self.word(term);
                self.b.op(Op::Unary(UnaryOp::WordToFloat), &[word])
            }
            _ => self.b.op(Op::ToFloat, &[term]),
        }
    }

    /// An operand that is no number is not finite, and then neither is the result.
    fn on_floats(&mut self, op: Arith, inst: &Inst) -> Value {
        let floats: Vec<Value> = inst.args.iter().map(|&arg| self.float(arg)).collect();
        let result = float_arithmetic(self.b, op, &floats, self.release);
        let finite = self.b.op(Op::IsFinite, &[result]);
        self.failures[inst.result] = Some(self.b.op(Op::Not, &[finite]));
        self.b.op(Op::BoxFloat, &[result])
    }

    fn on_words(&mut self, op: Arith, first: Value, last: Value) -> Value {
        let (left, right) = (self.word(first), self.word(last));
        let natural = [first, last].iter().all(|&arg| self.scope.ty(arg).range.low >= 0);
        let op = match op {
            Arith::Add => IntOp::Add,
            Arith::Sub => IntOp::Sub,
            Arith::Mul => IntOp::Mul,
            Arith::Div if natural => IntOp::UnsignedDiv,
            Arith::Div => IntOp::Div,
            Arith::Rem if natural => IntOp::UnsignedRem,
            Arith::Rem => IntOp::Rem,
            Arith::Band => IntOp::And,
            Arith::Bor => IntOp::Or,
            Arith::Bxor => IntOp::Xor,
            Arith::Bsl => IntOp::Shl,
            Arith::Bsr if natural => IntOp::Shr,
            Arith::Bsr => IntOp::Sar,
            Arith::Bnot => return self.b.int_imm(IntOp::Xor, left, -1),
            Arith::Neg | Arith::Abs => {
                let zero = self.b.word(0);
                let negated = self.b.int(IntOp::Sub, zero, left);
                let negative = self.b.test(IntTest::Lt, left, zero);
                return if op == Arith::Neg {
                    negated
                } else {
                    self.b.op(Op::Select, &[negative, negated, left])
                };
            }
        };
        self.b.int(op, left, right)
    }

    fn comparison(&mut self, comparison: Comparison, first: Value, last: Value) -> Option<Value> {
        let (left, right) = (self.scope.ty(first), self.scope.ty(last));
        let both = |holds: &dyn Fn(Ty) -> bool| holds(left) && holds(right);
        let (signed, unsigned, float) = match comparison {
            Comparison::Exact | Comparison::Eq => (IntTest::Eq, IntTest::Eq, FloatTest::Eq),
            Comparison::Lt => (IntTest::Lt, IntTest::Below, FloatTest::Lt),
            Comparison::Le => (IntTest::Le, IntTest::BelowOrEq, FloatTest::Le),
        };
        // `==` is `=:=` unless an integer may meet a float, perhaps deep inside.
        let is_exact = comparison == Comparison::Exact
            || (comparison == Comparison::Eq
                && ([left, right].iter().any(|ty| ty.is(ATOM | NIL | BITSTRING))
                    || both(&|ty| ty.is(INTEGER | ATOM | NIL))));
        // To box a word that may be large costs more than to unbox a small integer.
        let is_wide = |term| !self.scope.ty(term).is_small();
        let has_words =
            (self.is_word(first) && self.is_word(last)) || is_wide(first) || is_wide(last);
        let on_words = has_words
            && [Range::SIGNED, Range::UNSIGNED]
                .into_iter()
                .any(|range| both(&|ty| ty.is_integer_within(range)));
        if !on_words
            && (both(&|ty| ty.is_small())
                || (is_exact && (left.is_immediate() || right.is_immediate())))
        {
            return Some(self.b.op(Op::TermTest(signed), &[first, last]));
        }
        for (range, test) in [(Range::SIGNED, signed), (Range::UNSIGNED, unsigned)] {
            if both(&|ty| ty.is_integer_within(range)) {
                let (left, right) = (self.word(first), self.word(last));
                return Some(self.b.test(test, left, right));
            }
        }
        let converts = both(&|ty| is_float_operand(ty) && ty.range.within(EXACT_AS_FLOAT));
        if comparison != Comparison::Exact && converts && (left.is(FLOAT) || right.is(FLOAT)) {
            let floats = [self.float(first), self.float(last)];
            return Some(self.b.op(Op::FloatTest(float), &floats));
        }
        (is_exact && comparison == Comparison::Eq)
            .then(|| self.b.op(Op::Compare(Comparison::Exact), &[first, last]))
    }
}

pub fn float_arithmetic(b: &mut Builder, op: Arith, floats: &[Value], release: Release) -> Value {
    let op = match op {
        Arith::Add => Op::FloatOp(FloatOp::Add),
        Arith::Sub => Op::FloatOp(FloatOp::Sub),
        Arith::Mul => Op::FloatOp(FloatOp::Mul),
        Arith::Neg => Op::Unary(UnaryOp::Negate),
        _ if release.zeros_differ() => Op::Unary(UnaryOp::Abs),
        // The older releases keep the sign of a zero.
        _ => {
            let zero = b.op(Op::Float(0), &[]);
            let negative = b.op(Op::FloatTest(FloatTest::Lt), &[floats[0], zero]);
            let negated = b.op(Op::Unary(UnaryOp::Negate), floats);
            return b.op(Op::Select, &[negative, negated, floats[0]]);
        }
    };
    b.op(op, floats)
}
