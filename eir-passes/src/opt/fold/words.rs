//! Folds operations on words and truth values. The back end does more; these rules are the ones that
//! let other rules apply.

use crate::opt::simplify::Rewriter;
use eir_ir::{IntOp, IntTest, Op, UnaryOp, Value};

pub fn fold(r: &mut Rewriter, op: Op, args: &[Value]) -> Option<Value> {
    match (op, args) {
        (Op::Int(op), &[left, right]) => arithmetic(r, op, left, right),
        (Op::IntTest(test), &[left, right]) => {
            let is_order = !matches!(
                test,
                IntTest::AddOverflows | IntTest::SubOverflows | IntTest::MulOverflows
            );
            let (left, right) = if left == right && is_order {
                (0, 0)
            } else {
                (r.defs.word(left)?, r.defs.word(right)?)
            };
            Some(r.bool(word_test(test, left, right)))
        }
        (Op::Not, &[value]) => match r.defs.get(value) {
            Some((Op::Not, &[original])) => Some(original),
            _ => r.truth(value).map(|answer| r.bool(!answer)),
        },
        (Op::And | Op::Or, &[left, right]) => {
            let (known, answer, other) = match (r.truth(left), r.truth(right)) {
                (Some(answer), _) => (left, answer, right),
                (_, answer) => (right, answer?, left),
            };
            Some(if answer == (op == Op::Or) { known } else { other })
        }
        (Op::Select, &[_, yes, no]) if yes == no => Some(yes),
        (Op::Select, &[condition, yes, no]) => {
            r.truth(condition).map(|answer| if answer { yes } else { no })
        }
        (Op::Unary(UnaryOp::BoolToWord), &[value]) => {
            r.truth(value).map(|answer| r.word(answer.into()))
        }
        _ => None,
    }
}

fn arithmetic(r: &mut Rewriter, op: IntOp, left: Value, right: Value) -> Option<Value> {
    use IntOp::*;
    let inner = r.def(left);
    Some(match (op, r.defs.word(left), r.defs.word(right)) {
        (_, Some(left), Some(right)) => r.word(word_result(op, left, right)?),
        (Add | Mul | And | Or | Xor, Some(_), None) => r.op(Op::Int(op), &[right, left]),
        (Add | Sub | Or | Xor | Shl | Shr | Sar, _, Some(0))
        | (Mul, _, Some(1))
        | (And, _, Some(-1)) => left,
        (Mul | And, _, Some(0)) => right,
        (Sub, _, Some(step)) => {
            let step = r.word(step.wrapping_neg());
            r.op(Op::Int(Add), &[left, step])
        }
        (Sub, ..) if left == right => r.word(0),
        (Sub, ..) => match inner? {
            (Op::Int(Add), sum) if sum[0] == right => sum[1],
            _ => return None,
        },
        (Add, _, Some(step)) => match inner? {
            (Op::Int(Add), sum) => {
                let total = r.word(r.defs.word(sum[1])?.wrapping_add(step));
                r.op(Op::Int(Add), &[sum[0], total])
            }
            _ => return None,
        },
        _ => return None,
    })
}

pub fn word_result(op: IntOp, left: i64, right: i64) -> Option<i64> {
    let shift = u32::try_from(right).ok();
    Some(match op {
        IntOp::Add => left.wrapping_add(right),
        IntOp::Sub => left.wrapping_sub(right),
        IntOp::Mul => left.wrapping_mul(right),
        IntOp::Div => left.checked_div(right)?,
        IntOp::Rem => left.checked_rem(right)?,
        IntOp::UnsignedDiv => (left as u64).checked_div(right as u64)? as i64,
        IntOp::UnsignedRem => (left as u64).checked_rem(right as u64)? as i64,
        IntOp::And => left & right,
        IntOp::Or => left | right,
        IntOp::Xor => left ^ right,
        IntOp::Shl => left.checked_shl(shift?)?,
        IntOp::Shr => (left as u64).checked_shr(shift?)? as i64,
        IntOp::Sar => left.checked_shr(shift?)?,
    })
}

pub fn word_test(test: IntTest, left: i64, right: i64) -> bool {
    match test {
        IntTest::Eq => left == right,
        IntTest::Lt => left < right,
        IntTest::Le => left <= right,
        IntTest::Below => (left as u64) < right as u64,
        IntTest::BelowOrEq => left as u64 <= right as u64,
        IntTest::AddOverflows => left.checked_add(right).is_none(),
        IntTest::SubOverflows => left.checked_sub(right).is_none(),
        IntTest::MulOverflows => left.checked_mul(right).is_none(),
    }
}
