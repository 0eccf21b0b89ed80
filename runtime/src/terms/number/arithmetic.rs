//! `+`, `-`, `*`, `div`, `rem` and `abs`.

use super::digits;
use super::integer::{self, Int, from_i128, from_magnitude, one_digit, to_float};
use crate::ctx::Ctx;
use crate::term::{Fallible, Term, release};

/// Past this many digits in the shorter factor, the library's algorithms repay the copying.
const MAX_SCHOOLBOOK_DIGITS: usize = 24;

/// What to charge for the product of two digits.
const DIGIT_WORK: usize = 4;

export! {
    fn add(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        operate(ctx, a, b, |a, b| a + b, |ctx, a, b| from_i128(ctx, a + b), sum)
    }

    fn sub(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        let difference = |ctx: &mut Ctx, a: Int, b: Int| sum(ctx, a, b.negated());
        operate(ctx, a, b, |a, b| a - b, |ctx, a, b| from_i128(ctx, a - b), difference)
    }

    fn mul(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        let size = |value: i128| u128::from(value.unsigned_abs() as u64);
        let short = |ctx: &mut Ctx, a: i128, b: i128| from_magnitude(ctx, a ^ b < 0, size(a) * size(b));
        operate(ctx, a, b, |a, b| a * b, short, product)
    }

    fn div(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        division(a, b).and_then(|(a, b)| quotient(ctx, a, b)).into()
    }

    fn rem(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        division(a, b).and_then(|(a, b)| remainder(ctx, a, b)).into()
    }

    #[inline]
    fn neg(ctx: &mut Ctx, number: Term) -> Fallible {
        if let Some(float) = number.as_float() {
            return ctx.float(-float).into();
        }
        Int::of(number).and_then(|int| integer::from_digits(ctx, !int.negative, int.digits())).into()
    }

    fn abs(ctx: &mut Ctx, number: Term) -> Fallible {
        if let Some(float) = number.as_float() {
            let negative = float < 0.0 || float.is_sign_negative() && release().zeros_differ();
            return if negative { ctx.float(-float) } else { number }.into();
        }
        Int::of(number).map_or(Fallible::FAIL, |int| if int.negative { neg(ctx, number) } else { number.into() })
    }
}

#[inline(always)]
fn operate(
    ctx: &mut Ctx,
    a: Term,
    b: Term,
    on_floats: impl FnOnce(f64, f64) -> f64,
    on_digits: impl FnOnce(&mut Ctx, i128, i128) -> Term,
    on_integers: impl FnOnce(&mut Ctx, Int, Int) -> Option<Term>,
) -> Fallible {
    if let Some((a, b)) = float_operands(a, b) {
        return finite(ctx, on_floats(a, b));
    }
    match (one_digit(a), one_digit(b)) {
        (Some(a), Some(b)) => on_digits(ctx, a, b).into(),
        _ => on_numbers(ctx, a, b, on_integers, on_floats),
    }
}

/// Of a float with another, or with a small integer.
#[inline(always)]
pub fn float_operands(a: Term, b: Term) -> Option<(f64, f64)> {
    if let Some(a) = a.as_small() {
        return Some((a as f64, b.as_float()?));
    }
    Some((a.as_float()?, b.as_small().map(|b| b as f64).or_else(|| b.as_float())?))
}

#[inline(always)]
fn finite(ctx: &mut Ctx, result: f64) -> Fallible {
    result.is_finite().then(|| ctx.float(result)).into()
}

#[inline(never)]
fn on_numbers(
    ctx: &mut Ctx,
    a: Term,
    b: Term,
    on_integers: impl FnOnce(&mut Ctx, Int, Int) -> Option<Term>,
    on_floats: impl FnOnce(f64, f64) -> f64,
) -> Fallible {
    if let (Some(a), Some(b)) = (Int::of(a), Int::of(b)) {
        return on_integers(ctx, a, b).into();
    }
    // An operand that is no number, or too large, is not finite, and neither is the result then.
    finite(ctx, on_floats(to_float(a), to_float(b)))
}

fn longer_first<'a>(a: &'a Int, b: &'a Int) -> (&'a [u64], &'a [u64]) {
    let (a, b) = (a.digits(), b.digits());
    if a.len() < b.len() { (b, a) } else { (a, b) }
}

pub fn sum(ctx: &mut Ctx, a: Int, b: Int) -> Option<Term> {
    if a.negative == b.negative {
        let (long, short) = longer_first(&a, &b);
        return integer::build(ctx, a.negative, long.len() + 1, |out| {
            digits::add(out, long, short)
        });
    }
    let (larger, smaller) =
        if digits::compare(a.digits(), b.digits()).is_lt() { (b, a) } else { (a, b) };
    // The result may be short, so its allocation says nothing of the work.
    ctx.afford(smaller.digits().len() * DIGIT_WORK);
    integer::build(ctx, larger.negative, larger.digits().len(), |out| {
        digits::subtract(out, larger.digits(), smaller.digits())
    })
}

fn product(ctx: &mut Ctx, a: Int, b: Int) -> Option<Term> {
    let negative = a.negative != b.negative;
    let (long, short) = longer_first(&a, &b);
    let len = long.len() + short.len();
    if short.len() <= MAX_SCHOOLBOOK_DIGITS {
        ctx.afford(long.len() * short.len() * DIGIT_WORK);
        integer::build(ctx, negative, len, |out| digits::multiply(out, long, short))
    } else if len - 1 <= integer::max_digits() {
        ctx.afford(long.len() * row_work(short.len()));
        integer::from_digits(ctx, negative, (a.magnitude() * b.magnitude()).as_words())
    } else {
        None
    }
}

#[inline]
fn division<'a>(a: Term, b: Term) -> Option<(Int<'a>, Int<'a>)> {
    Some((Int::of(a)?, Int::of(b).filter(|divisor| !divisor.is_zero())?))
}

#[inline]
fn quotient(ctx: &mut Ctx, a: Int, b: Int) -> Option<Term> {
    let negative = a.negative != b.negative;
    if let (Some(a), Some(b)) = (a.short_magnitude(), b.short_magnitude()) {
        return Some(from_magnitude(ctx, negative, a / b));
    }
    charge_division(ctx, &a, &b);
    match *b.digits() {
        [divisor] => integer::build(ctx, negative, a.digits().len(), |out| {
            digits::divide(a.digits(), divisor, |position, digit| out[position] = digit);
        }),
        _ => integer::from_digits(ctx, negative, (a.magnitude() / b.magnitude()).as_words()),
    }
}

#[inline]
fn remainder(ctx: &mut Ctx, a: Int, b: Int) -> Option<Term> {
    if let (Some(dividend), Some(divisor)) = (a.short_magnitude(), b.short_magnitude()) {
        return Some(from_magnitude(ctx, a.negative, dividend % divisor));
    }
    charge_division(ctx, &a, &b);
    match *b.digits() {
        [divisor] => {
            let rest = digits::divide(a.digits(), divisor, |_, _| ());
            Some(from_magnitude(ctx, a.negative, rest.into()))
        }
        _ => integer::from_digits(ctx, a.negative, (a.magnitude() % b.magnitude()).as_words()),
    }
}

fn charge_division(ctx: &mut Ctx, a: &Int, b: &Int) {
    // Each digit of the quotient takes a division by the machine and a row of products.
    let (dividend, divisor) = (a.digits().len(), b.digits().len());
    let rows = (dividend + 1).saturating_sub(divisor);
    ctx.afford((dividend + rows * 16) * DIGIT_WORK + rows * 2 * row_work(divisor));
}

/// What the library takes to multiply this many digits by each of many others.
fn row_work(digits: usize) -> usize {
    digits.min((4 * MAX_SCHOOLBOOK_DIGITS * digits).isqrt()) * DIGIT_WORK
}
