//! Lowers arithmetic on terms, and the boxing of numbers.

use super::Lowering;
use super::memory::boxed;
use cranelift_entity::SecondaryMap;
use eir_abi::helpers::{Helper, terms};
use eir_abi::layout::*;
use eir_ir::Function;
use eir_ir::{Arith, Block, FloatOp, FloatTest, Inst, IntOp, IntTest, Op, UnaryOp, Value, Width};

impl Lowering<'_, '_> {
    pub(super) fn number_op(&mut self, inst: &Inst) -> Option<Value> {
        let first = *inst.args.first()?;
        Some(match inst.op {
            Op::Failed => self.failed(first),
            Op::Arith(op) => {
                let args = self.get_all(&inst.args);
                self.arithmetic(op, &args)
            }
            Op::SmallArith(op) => {
                let args = self.get_all(&inst.args);
                let (result, overflows) = self.small_arithmetic(op, args[0], args[1]);
                self.overflows[inst.result] = overflows;
                result
            }
            Op::TermTest(test) => {
                let args = self.get_all(&inst.args);
                self.b.test(test, args[0], args[1])
            }
            Op::Int(op @ (IntOp::Rem | IntOp::UnsignedRem))
                if !self.is_cold()
                    && !self.defs.is_constant(inst.args[1])
                    && !self.computed_with[inst.result] =>
            {
                let args = self.get_all(&inst.args);
                self.remainder_by_floats(op, args[0], args[1])
            }
            op => {
                let convert = Self::conversion(op)?;
                let value = self.get(first);
                convert(self, value)
            }
        })
    }

    fn conversion(op: Op) -> Option<fn(&mut Self, Value) -> Value> {
        Some(match op {
            Op::BoxSmall => Self::tag,
            Op::UnboxSmall => Self::untag,
            Op::BoxSigned => Self::box_signed,
            Op::BoxUnsigned => Self::box_unsigned,
            Op::LowBits => Self::low_word,
            Op::BoxFloat => |this, float| this.allocate_boxed(FLOAT_HEADER, &[float]),
            Op::UnboxFloat => |this, term| this.load_as(Width::F64, term, boxed(1)),
            Op::ToFloat => Self::convert_to_float,
            Op::IsFinite => Self::is_finite,
            Op::FloatToInteger => |this, float| this.helper(&terms::FLOAT_TO_INTEGER, &[float]),
            _ => return None,
        })
    }

    /// Many CPUs overlap divisions of floats but not of integers, which pays when only a branch waits
    /// for the result. Below 2^53, the quotient cannot round up to the next integer.
    fn remainder_by_floats(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        let by_floats = |this: &mut Self, large: Block| {
            let both = this.b.int(IntOp::Or, left, right);
            let are_exact = this.b.test_imm(IntTest::Below, both, 1 << 53);
            this.b.require(are_exact, large);
            let floats = [left, right].map(|it| this.b.op(Op::Unary(UnaryOp::WordToFloat), &[it]));
            let quotient = this.b.op(Op::FloatOp(FloatOp::Div), &floats);
            let quotient = this.b.op(Op::Unary(UnaryOp::FloatToWord), &[quotient]);
            let multiple = this.b.int(IntOp::Mul, quotient, right);
            this.b.int(IntOp::Sub, left, multiple)
        };
        self.fast_or_slow(by_floats, |this| this.b.int(op, left, right))
    }

    fn failed(&mut self, value: Value) -> Value {
        if let Some(Op::SmallArith(_)) = self.defs.op(value) {
            return self.overflows[value].unwrap_or_else(|| self.b.op(Op::Bool(false), &[]));
        }
        let result = self.get(value);
        self.b.test_imm(IntTest::Eq, result, FAIL as i64)
    }

    pub(super) fn tag(&mut self, word: Value) -> Value {
        let shifted = self.b.int_imm(IntOp::Shl, word, SMALL_SHIFT.into());
        self.b.int_imm(IntOp::Or, shifted, TAG_SMALL as i64)
    }

    pub(super) fn untag(&mut self, term: Value) -> Value {
        self.b.int_imm(IntOp::Sar, term, SMALL_SHIFT.into())
    }

    /// The tagged result, and whether it overflowed if it can. Either way it has a small's tag.
    fn small_arithmetic(&mut self, op: Arith, left: Value, right: Value) -> (Value, Option<Value>) {
        match op {
            Arith::Band => return (self.b.int(IntOp::And, left, right), None),
            Arith::Bor => return (self.b.int(IntOp::Or, left, right), None),
            _ => {}
        }
        let right = self.b.int_imm(IntOp::Sub, right, TAG_SMALL as i64);
        let (op, test, left) = match op {
            Arith::Add => (IntOp::Add, IntTest::AddOverflows, left),
            Arith::Sub => (IntOp::Sub, IntTest::SubOverflows, left),
            Arith::Mul => (IntOp::Mul, IntTest::MulOverflows, self.untag(left)),
            _ => return (self.b.int(IntOp::Xor, left, right), None),
        };
        let overflows = self.b.test(test, left, right);
        let mut result = self.b.int(op, left, right);
        if op == IntOp::Mul {
            result = self.b.int_imm(IntOp::Or, result, TAG_SMALL as i64);
        }
        (result, Some(overflows))
    }

    fn arithmetic(&mut self, op: Arith, args: &[Value]) -> Value {
        let helper: &Helper = match op {
            Arith::Add => &terms::ADD,
            Arith::Sub => &terms::SUB,
            Arith::Mul => &terms::MUL,
            Arith::Div => &terms::DIV,
            Arith::Rem => &terms::REM,
            Arith::Band => &terms::BAND,
            Arith::Bor => &terms::BOR,
            Arith::Bxor => &terms::BXOR,
            Arith::Bsl => &terms::BSL,
            Arith::Bsr => &terms::BSR,
            Arith::Bnot => &terms::BNOT,
            Arith::Neg => &terms::NEG,
            Arith::Abs => &terms::ABS,
        };
        use Arith::{Add, Band, Bor, Bxor, Mul, Sub};
        if self.is_cold() || !matches!(op, Add | Sub | Mul | Band | Bor | Bxor) {
            return self.helper(helper, args);
        }
        let on_smalls = |this: &mut Self, general: Block| {
            let smalls = this.both_small(args[0], args[1]);
            this.b.require(smalls, general);
            let (result, overflows) = this.small_arithmetic(op, args[0], args[1]);
            if let Some(overflows) = overflows {
                this.b.leave_if(overflows, general);
            }
            result
        };
        self.fast_or_slow(on_smalls, |this| this.helper(helper, args))
    }

    fn box_signed(&mut self, word: Value) -> Value {
        let as_small = |this: &mut Self, big: Block| {
            let overflows = this.b.test_imm(IntTest::MulOverflows, word, 1 << SMALL_SHIFT);
            let shifted = this.b.int_imm(IntOp::Mul, word, 1 << SMALL_SHIFT);
            this.b.leave_if(overflows, big);
            this.b.int_imm(IntOp::Or, shifted, TAG_SMALL as i64)
        };
        self.fast_or_slow(as_small, |this| this.helper(&terms::BOX_SIGNED, &[word]))
    }

    /// Words that need this are hashes and the like, most of which are bignums.
    fn box_unsigned(&mut self, word: Value) -> Value {
        let big = self.b.new_block(&[]);
        let as_small = |this: &mut Self, big: Block| {
            let fits = this.b.test_imm(IntTest::BelowOrEq, word, SMALL_MAX);
            this.b.require(fits, big);
            this.tag(word)
        };
        self.either(big, as_small, |this| {
            this.allocate_boxed(header(1, SUBTAG_POSITIVE_BIG), &[word])
        })
    }

    fn low_word(&mut self, term: Value) -> Value {
        let big = self.b.new_block(&[]);
        let of_small = |this: &mut Self, big: Block| {
            let is_small = this.is_small(term);
            this.b.require(is_small, big);
            this.untag(term)
        };
        self.either(big, of_small, |this| {
            let (header, digit) = (this.load(term, boxed(0)), this.load(term, boxed(1)));
            let negative = this.has_tag(header, SUBTAG_MASK, SUBTAG_NEGATIVE_BIG);
            let zero = this.word(0);
            let negated = this.b.int(IntOp::Sub, zero, digit);
            this.b.op(Op::Select, &[negative, negated, digit])
        })
    }

    fn convert_to_float(&mut self, term: Value) -> Value {
        if self.is_cold() {
            return self.helper(&terms::TO_FLOAT, &[term]);
        }
        let convert = |this: &mut Self, rare: Block| {
            let unboxed = this.b.new_block(&[]);
            let of_float = |this: &mut Self, unboxed: Block| {
                let header = this.header_or(term, unboxed);
                let is_float = this.b.test_imm(IntTest::Eq, header, FLOAT_HEADER as i64);
                this.b.require(is_float, rare);
                this.load_as(Width::F64, term, boxed(1))
            };
            this.either(unboxed, of_float, |this| {
                let is_small = this.is_small(term);
                this.b.require(is_small, rare);
                let word = this.untag(term);
                this.b.op(Op::Unary(UnaryOp::WordToFloat), &[word])
            })
        };
        self.fast_or_slow(convert, |this| this.helper(&terms::TO_FLOAT, &[term]))
    }

    /// `x - x` is NaN for an infinity and for NaN, and needs no constant.
    fn is_finite(&mut self, float: Value) -> Value {
        let zero = self.b.op(Op::FloatOp(FloatOp::Sub), &[float, float]);
        self.b.op(Op::FloatTest(FloatTest::Eq), &[zero, zero])
    }
}

/// The values that hot code does more with than to test them.
pub fn computed_with(function: &Function) -> SecondaryMap<Value, bool> {
    let mut computed = SecondaryMap::new();
    for block in function.reverse_postorder().into_iter().rev() {
        let data = &function.blocks[block];
        if data.cold {
            continue;
        }
        let sent = data.end.uses().skip(usize::from(data.end.edges().len() > 1));
        sent.for_each(|value| computed[value] = true);
        for inst in data.insts.iter().rev() {
            let counts = match inst.op {
                Op::IntTest(_) | Op::TermTest(_) => false,
                Op::BoxSmall => computed[inst.result],
                _ => true,
            };
            inst.args.iter().for_each(|&arg| computed[arg] |= counts);
        }
    }
    computed
}
