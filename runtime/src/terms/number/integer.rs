//! Integers of any size: reading them, making them, and converting to and from floats.

use super::digits;
use crate::ctx::Ctx;
use crate::schedule;
use crate::term::{Term, release};
use dashu_int::UBig;
use eir_abi::layout::{SUBTAG_NEGATIVE_BIG, SUBTAG_POSITIVE_BIG, header};
use std::cmp::Ordering;

const MANY_DIGITS: usize = 1 << 13;
const DIGIT_BASE: f64 = 18_446_744_073_709_551_616.0;
const EXACT_IN_FLOAT: u128 = 1 << f64::MANTISSA_DIGITS;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// A small integer or a bignum, as a sign and a magnitude.
#[derive(Clone, Copy)]
pub struct Int<'a> {
    pub negative: bool,
    small: [u64; 1],
    big: &'a [u64],
}

impl Int<'_> {
    #[inline]
    pub fn of(term: Term) -> Option<Self> {
        match term.as_small() {
            Some(value) => {
                Some(Int { negative: value < 0, small: [value.unsigned_abs()], big: &[] })
            }
            None => term.as_big().map(|(negative, big)| Int { negative, small: [0], big }),
        }
    }

    /// From the least, with no zero at the top.
    #[inline]
    pub fn digits(&self) -> &[u64] {
        if self.small[0] == 0 { self.big } else { &self.small }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.digits().is_empty()
    }

    #[inline]
    pub fn negated(self) -> Self {
        Int { negative: !self.negative && !self.is_zero(), ..self }
    }

    #[inline]
    pub fn short_magnitude(&self) -> Option<u128> {
        match *self.big {
            [] => Some(self.small[0].into()),
            [low] => Some(low.into()),
            [low, high] => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    pub fn magnitude(&self) -> UBig {
        UBig::from_words(self.digits())
    }

    /// Rounds after each digit, as ERTS does. It is infinite if the integer is too large.
    pub fn to_float(self) -> f64 {
        let digits = self.digits().iter().rev().take(MAX_FLOAT_DIGITS + 1);
        let magnitude = digits.fold(0.0, |sum, &digit| sum * DIGIT_BASE + digit as f64);
        if self.negative { -magnitude } else { magnitude }
    }

    pub fn compare(&self, other: &Int) -> Ordering {
        self.compare_parts(other.negative, other.digits())
    }

    /// Exact, however large both are.
    pub fn compare_float(&self, float: f64) -> Ordering {
        if let Some(0..=EXACT_IN_FLOAT) = self.short_magnitude() {
            return self.to_float().partial_cmp(&float).unwrap_or(Ordering::Equal);
        }
        let whole = WholePart::of(float);
        let by_fraction = || 0.0.partial_cmp(&float.fract()).unwrap_or(Ordering::Equal);
        self.compare_parts(float <= -1.0, digits::trimmed(&whole.0)).then_with(by_fraction)
    }

    fn compare_parts(&self, negative: bool, magnitude: &[u64]) -> Ordering {
        match (self.negative, negative) {
            (false, false) => digits::compare(self.digits(), magnitude),
            (true, true) => digits::compare(magnitude, self.digits()),
            (false, true) => Ordering::Greater,
            (true, false) => Ordering::Less,
        }
    }
}

const MAX_FLOAT_DIGITS: usize = 16;

/// The digits of a finite float's magnitude, without its fraction.
struct WholePart([u64; MAX_FLOAT_DIGITS + 1]);

impl WholePart {
    fn of(float: f64) -> WholePart {
        let mut whole = [0; MAX_FLOAT_DIGITS + 1];
        let magnitude = float.abs();
        if magnitude < DIGIT_BASE {
            whole[0] = magnitude as u64;
        } else {
            let bits = magnitude.to_bits();
            let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
            let exponent = (bits >> FRACTION_BITS) as usize - 1023 - FRACTION_BITS as usize;
            digits::shift_left(&mut whole[..exponent / 64 + 2], &[mantissa], exponent);
        }
        WholePart(whole)
    }
}

/// The most digits that the VM allows in an integer.
pub fn max_digits() -> usize {
    if release().number() >= 26 { (1 << 16) - 1 } else { (1 << 19) - 1 }
}

/// The integer whose `len` digits `fill` writes, in canonical form. `None` if it is too large.
#[inline]
#[allow(unsafe_code)]
pub fn build(
    ctx: &mut Ctx,
    negative: bool,
    len: usize,
    fill: impl FnOnce(&mut [u64]),
) -> Option<Term> {
    // No caller overestimates by more than two digits.
    if len > max_digits() + 2 {
        return None;
    }
    let object = ctx.alloc(1 + len);
    // SAFETY: the room is fresh, and the nursery is mapped memory, in which any bytes are digits.
    let room = unsafe { std::slice::from_raw_parts_mut(object.add(1), len) };
    if len > MANY_DIGITS {
        schedule::note_touched(ctx);
    }
    fill(room);
    let digits = digits::trimmed(room);
    let small = match *digits {
        [] => Some(Term::small(0)),
        [digit] => as_small(negative, digit),
        _ => None,
    };
    let len = digits.len();
    if small.is_some() || len > max_digits() {
        // SAFETY: nothing refers to the room.
        unsafe { ctx.truncate(object) };
        return small;
    }
    // SAFETY: the header counts the digits that are kept, and only the others are given back.
    unsafe {
        object.write(big_header(negative, len));
        ctx.truncate(object.add(1 + len));
        Some(Term::from_object(object))
    }
}

/// `None` if it is too large.
pub fn from_digits(ctx: &mut Ctx, negative: bool, digits: &[u64]) -> Option<Term> {
    let digits = digits::trimmed(digits);
    build(ctx, negative, digits.len(), |room| room.copy_from_slice(digits))
}

#[inline]
#[allow(unsafe_code)]
pub fn from_magnitude(ctx: &mut Ctx, negative: bool, magnitude: u128) -> Term {
    let (low, high) = (magnitude as u64, (magnitude >> 64) as u64);
    if high != 0 {
        // SAFETY: a bignum of two digits, the top one not zero.
        return unsafe { ctx.object(&[big_header(negative, 2), low, high]) };
    }
    // SAFETY: a bignum of one digit, too large for a small integer.
    as_small(negative, low)
        .unwrap_or_else(|| unsafe { ctx.object(&[big_header(negative, 1), low]) })
}

#[inline]
pub fn from_i128(ctx: &mut Ctx, value: i128) -> Term {
    from_magnitude(ctx, value < 0, value.unsigned_abs())
}

/// The value of an integer of at most one digit.
#[inline]
pub fn one_digit(term: Term) -> Option<i128> {
    match (term.as_small(), term.as_big()) {
        (Some(value), _) => Some(value.into()),
        (_, Some((false, &[digit]))) => Some(digit.into()),
        (_, Some((true, &[digit]))) => Some(-i128::from(digit)),
        _ => None,
    }
}

#[inline]
fn as_small(negative: bool, magnitude: u64) -> Option<Term> {
    let value = i64::try_from(magnitude).ok()?;
    Term::try_small(if negative { -value } else { value })
}

#[inline]
fn big_header(negative: bool, len: usize) -> u64 {
    header(len as u64, if negative { SUBTAG_NEGATIVE_BIG } else { SUBTAG_POSITIVE_BIG })
}

export! {
    #[inline]
    pub fn to_float(number: Term) -> f64 {
        match (number.as_small(), number.as_float()) {
            (Some(value), _) => value as f64,
            (_, Some(value)) => value,
            _ => Int::of(number).map_or(f64::NAN, Int::to_float),
        }
    }

    fn float_to_integer(ctx: &mut Ctx, whole: f64) -> Term {
        if whole.abs() < DIGIT_BASE {
            return from_magnitude(ctx, whole < 0.0, (whole.abs() as u64).into());
        }
        // Every float is far below the limit on integers.
        from_digits(ctx, whole < 0.0, &WholePart::of(whole).0).unwrap_or(Term::small(0))
    }

    fn box_signed(ctx: &mut Ctx, value: i64) -> Term {
        from_i128(ctx, value.into())
    }

    fn box_unsigned(ctx: &mut Ctx, value: u64) -> Term {
        from_magnitude(ctx, false, value.into())
    }
}
