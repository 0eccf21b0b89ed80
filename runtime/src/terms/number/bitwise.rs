//! The bitwise operators, which see an integer as two's complement of endless width.

use super::arithmetic::sum;
use super::digits;
use super::integer::{self, Int, from_i128, from_magnitude, one_digit};
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use std::iter::repeat;

export! {
    fn band(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        // A mask of one digit sees only the other operand's lowest digit.
        let (mask, other) = match (one_digit(a), one_digit(b)) {
            (_, Some(mask @ 0..)) => (mask, a),
            (Some(mask @ 0..), _) => (mask, b),
            _ => return digit_by_digit(ctx, a, b, |a, b| a & b).into(),
        };
        let lowest = Int::of(other).and_then(|other| complement(&other).next());
        lowest.map(|digit| from_magnitude(ctx, false, (digit & mask as u64).into())).into()
    }

    fn bor(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        match (one_digit(a), one_digit(b)) {
            (Some(a), Some(b)) => from_i128(ctx, a | b).into(),
            _ => digit_by_digit(ctx, a, b, |a, b| a | b).into(),
        }
    }

    fn bxor(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        match (one_digit(a), one_digit(b)) {
            (Some(a), Some(b)) => from_i128(ctx, a ^ b).into(),
            _ => digit_by_digit(ctx, a, b, |a, b| a ^ b).into(),
        }
    }

    fn bnot(ctx: &mut Ctx, a: Term) -> Fallible {
        let operands = Int::of(a).zip(Int::of(Term::small(-1)));
        operands.and_then(|(a, minus_one)| sum(ctx, a.negated(), minus_one)).into()
    }

    fn bsl(ctx: &mut Ctx, value: Term, count: Term) -> Fallible {
        shift_count(count).and_then(|count| shift(ctx, value, count)).into()
    }

    fn bsr(ctx: &mut Ctx, value: Term, count: Term) -> Fallible {
        shift_count(count).and_then(|count| shift(ctx, value, -count)).into()
    }
}

#[inline]
fn complement<'a>(int: &'a Int) -> impl Iterator<Item = u64> + 'a {
    int.digits().iter().copied().chain(repeat(0)).map(digits::complement_if(int.negative))
}

#[inline(never)]
fn digit_by_digit(ctx: &mut Ctx, a: Term, b: Term, op: impl Fn(u64, u64) -> u64) -> Option<Term> {
    let (a, b) = (Int::of(a)?, Int::of(b)?);
    let negative = op(a.negative.into(), b.negative.into()) != 0;
    let len = a.digits().len().max(b.digits().len()) + usize::from(negative);
    ctx.afford(len * size_of::<u64>());
    integer::build(ctx, negative, len, |out| {
        let mut to_magnitude = digits::complement_if(negative);
        for ((out, a), b) in out.iter_mut().zip(complement(&a)).zip(complement(&b)) {
            *out = to_magnitude(op(a, b));
        }
    })
}

/// A bignum counts as a number of bits that no integer has.
#[inline]
fn shift_count(count: Term) -> Option<i64> {
    let endless = |(negative, _)| if negative { -i64::MAX } else { i64::MAX };
    count.as_small().or_else(|| count.as_big().map(endless))
}

/// To the left if `count` is positive.
#[inline]
fn shift(ctx: &mut Ctx, value: Term, count: i64) -> Option<Term> {
    let bits = count.unsigned_abs() as usize;
    match one_digit(value) {
        Some(0) => Some(value),
        Some(value) if count <= 0 => Some(from_i128(ctx, value >> bits.min(64))),
        Some(value) if count < 64 => Some(from_i128(ctx, value << bits)),
        _ if count > 0 => shift_left(ctx, Int::of(value)?, bits),
        _ => shift_right(ctx, Int::of(value)?, bits),
    }
}

#[inline(never)]
fn shift_left(ctx: &mut Ctx, int: Int, bits: usize) -> Option<Term> {
    let len = int.digits().len() + bits / 64 + 1;
    integer::build(ctx, int.negative, len, |out| digits::shift_left(out, int.digits(), bits))
}

/// Rounds down, so a negative number that loses a set bit grows in magnitude.
#[inline(never)]
fn shift_right(ctx: &mut Ctx, int: Int, bits: usize) -> Option<Term> {
    let Some((lost, kept @ [lowest, ..])) = int.digits().split_at_checked(bits / 64) else {
        return Some(Term::small(-i64::from(int.negative)));
    };
    let rounds = int.negative
        && (lowest & ((1 << (bits % 64)) - 1) != 0 || lost.iter().any(|&digit| digit != 0));
    ctx.charge(lost.len());
    integer::build(ctx, int.negative, kept.len() + 1, |out| {
        digits::shift_right(&mut out[..kept.len()], kept, bits);
        out[kept.len()] = 0;
        if rounds {
            digits::increment(out);
        }
    })
}
