//! Folds arithmetic on constants, and boxing that is undone.

use crate::opt::simplify::Rewriter;
use eir_ir::{Arith, Comparison, Const, Constant, FloatOp, FloatTest, Op, UnaryOp, Value};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

/// Arithmetic on larger constants is left for run time.
const MAX_FOLDED_BITS: u64 = 4096;

/// `None` if the operator raises, or the numbers are large. A unary one ignores `right`.
pub fn integer_result(op: Arith, left: &BigInt, right: &BigInt) -> Option<BigInt> {
    if left.bits().max(right.bits()) > MAX_FOLDED_BITS {
        return None;
    }
    Some(match op {
        Arith::Add => left + right,
        Arith::Sub => left - right,
        Arith::Mul => left * right,
        Arith::Div | Arith::Rem if right.is_zero() => return None,
        Arith::Div => left / right,
        Arith::Rem => left % right,
        Arith::Band => left & right,
        Arith::Bor => left | right,
        Arith::Bxor => left ^ right,
        Arith::Bsl | Arith::Bsr => {
            let amount = right.abs().to_u64().filter(|&amount| amount <= MAX_FOLDED_BITS)?;
            if (op == Arith::Bsl) != right.is_negative() { left << amount } else { left >> amount }
        }
        Arith::Bnot => !left,
        Arith::Neg => -left,
        Arith::Abs => left.abs(),
    })
}

pub fn compare_constants(comparison: Comparison, left: Const, right: Const) -> Option<bool> {
    let order = match (left.get(), right.get()) {
        _ if left == right => Ordering::Equal,
        (Constant::Integer(left), Constant::Integer(right)) => left.cmp(right),
        (Constant::Atom(left), Constant::Atom(right)) => left.cmp(right),
        _ => {
            let is_simple = |it: Const| {
                super::is_plain_key(it)
                    && (comparison == Comparison::Exact || it.as_small().is_none())
            };
            let is_equality = matches!(comparison, Comparison::Exact | Comparison::Eq);
            return (is_equality && (is_simple(left) || is_simple(right))).then_some(false);
        }
    };
    Some(match comparison {
        Comparison::Exact | Comparison::Eq => order.is_eq(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
    })
}

fn float(r: &mut Rewriter, value: f64) -> Value {
    r.op(Op::Float(value.to_bits()), &[])
}

pub fn fold(r: &mut Rewriter, op: Op, args: &[Value]) -> Option<Value> {
    let Some((made, parts)) = r.def(args[0]) else {
        // A float is checked where it is computed.
        return (op == Op::IsFinite).then(|| r.bool(true));
    };
    let boxes_word = matches!(made, Op::BoxSmall | Op::BoxSigned | Op::BoxUnsigned);
    Some(match (op, made) {
        (Op::Arith(arith) | Op::SmallArith(arith), Op::Const(left)) => {
            let right = r.defs.constant(*args.last()?)?;
            let result =
                Const::integer(integer_result(arith, left.as_integer()?, right.as_integer()?)?);
            let overflows = matches!(op, Op::SmallArith(_)) && result.as_small().is_none();
            if overflows { r.op(Op::Fail, &[]) } else { r.constant(result) }
        }
        (Op::UnboxSmall | Op::LowBits, _) if boxes_word => parts[0],
        (Op::UnboxSmall | Op::LowBits, Op::Const(constant)) => {
            let low = constant.as_integer()? & BigInt::from(u64::MAX);
            r.word(low.to_u64()? as i64)
        }
        (Op::BoxSmall | Op::BoxSigned, Op::UnboxSmall) | (Op::BoxFloat, Op::UnboxFloat) => parts[0],
        (Op::BoxSmall | Op::BoxSigned, Op::Word(word)) => r.constant(Const::integer(word)),
        (Op::BoxUnsigned, Op::Word(word)) => r.constant(Const::integer(word as u64)),
        (Op::UnboxFloat | Op::ToFloat, Op::BoxFloat) => parts[0],
        (Op::ToFloat, Op::BoxSmall) => r.op(Op::Unary(UnaryOp::WordToFloat), &parts),
        (Op::UnboxFloat | Op::ToFloat, Op::Const(constant)) => {
            float(r, constant.as_float().or(constant.as_small().map(|value| value as f64))?)
        }
        (Op::Unary(UnaryOp::WordToFloat), Op::Word(word)) => float(r, word as f64),
        (Op::BoxFloat, Op::Float(bits)) if f64::from_bits(bits).is_finite() => {
            r.constant(Const::new(Constant::Float(bits)))
        }
        (Op::IsFinite, Op::Float(bits)) => r.bool(f64::from_bits(bits).is_finite()),
        (Op::IsFinite, Op::UnboxFloat | Op::Unary(UnaryOp::WordToFloat)) => r.bool(true),
        (
            Op::IsFinite,
            Op::Unary(UnaryOp::Negate | UnaryOp::Abs | UnaryOp::Floor | UnaryOp::Ceil),
        ) => r.op(op, &parts),
        (Op::FloatTest(FloatTest::Eq), Op::Float(left)) => {
            let Op::Float(right) = r.defs.op(args[1])? else { return None };
            r.bool(f64::from_bits(left) == f64::from_bits(right))
        }
        (Op::FloatOp(op), Op::Float(left)) => {
            let Op::Float(right) = r.defs.op(args[1])? else { return None };
            let (left, right) = (f64::from_bits(left), f64::from_bits(right));
            float(
                r,
                match op {
                    FloatOp::Add => left + right,
                    FloatOp::Sub => left - right,
                    FloatOp::Mul => left * right,
                    FloatOp::Div => left / right,
                },
            )
        }
        _ => return None,
    })
}
