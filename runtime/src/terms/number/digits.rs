//! The linear loops on magnitudes. They write straight into the nursery, which a bignum library
//! cannot, and copying in and out of one would cost more than the loop.
//!
//! Digits run from the least. Each function writes all of `out`.

use std::cmp::Ordering;

#[inline]
pub fn trimmed(digits: &[u64]) -> &[u64] {
    &digits[..digits.iter().rposition(|&digit| digit != 0).map_or(0, |top| top + 1)]
}

/// Of trimmed magnitudes.
#[inline]
pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Runs `step` along both magnitudes, and gives the last carry.
#[inline]
fn with_carry(
    out: &mut [u64],
    long: &[u64],
    short: &[u64],
    step: impl Fn(u64, u64, bool) -> (u64, bool),
) -> bool {
    let mut carry = false;
    let (both, rest) = out.split_at_mut(short.len());
    for ((out, &a), &b) in both.iter_mut().zip(long).zip(short) {
        (*out, carry) = step(a, b, carry);
    }
    for (out, &a) in rest.iter_mut().zip(&long[short.len()..]) {
        (*out, carry) = step(a, 0, carry);
    }
    carry
}

/// `out` is one digit longer than `long`.
pub fn add(out: &mut [u64], long: &[u64], short: &[u64]) {
    out[long.len()] = with_carry(out, long, short, u64::carrying_add).into();
}

/// `out` is as long as `larger`.
pub fn subtract(out: &mut [u64], larger: &[u64], smaller: &[u64]) {
    with_carry(out, larger, smaller, u64::borrowing_sub);
}

/// `out` is as long as both together.
pub fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    let Some((&first, rest)) = short.split_first() else { return out.fill(0) };
    let mut carry = 0;
    for (out, &digit) in out.iter_mut().zip(long) {
        (*out, carry) = digit.carrying_mul(first, carry);
    }
    out[long.len()] = carry;
    for (row, &factor) in rest.iter().enumerate() {
        let out = &mut out[row + 1..];
        let mut carry = 0;
        for (out, &digit) in out.iter_mut().zip(long) {
            (*out, carry) = digit.carrying_mul_add(factor, *out, carry);
        }
        out[long.len()] = carry;
    }
}

/// Gives the remainder, and each digit of the quotient with its position.
#[inline]
pub fn divide(dividend: &[u64], divisor: u64, mut digit: impl FnMut(usize, u64)) -> u64 {
    dividend.iter().enumerate().rfold(0, |remainder, (position, &low)| {
        let quotient =
            ((u128::from(remainder) << 64 | u128::from(low)) / u128::from(divisor)) as u64;
        digit(position, quotient);
        low.wrapping_sub(quotient.wrapping_mul(divisor))
    })
}

/// `out` is `bits / 64 + 1` digits longer.
pub fn shift_left(out: &mut [u64], digits: &[u64], bits: usize) {
    let (zeros, out) = out.split_at_mut(bits / 64);
    zeros.fill(0);
    let mut carry = 0;
    for (out, &digit) in out.iter_mut().zip(digits) {
        let wide = u128::from(digit) << (bits % 64);
        (*out, carry) = (wide as u64 | carry, (wide >> 64) as u64);
    }
    out[digits.len()] = carry;
}

/// By less than a digit. `out` is as long as `digits`.
pub fn shift_right(out: &mut [u64], digits: &[u64], bits: usize) {
    let mut above = 0;
    for (out, &digit) in out.iter_mut().zip(digits).rev() {
        *out = ((u128::from(above) << 64 | u128::from(digit)) >> (bits % 64)) as u64;
        above = digit;
    }
}

pub fn increment(digits: &mut [u64]) {
    for digit in digits {
        *digit = digit.wrapping_add(1);
        if *digit != 0 {
            break;
        }
    }
}

/// Turns the digits of a magnitude, one by one, into those of its two's complement, and back.
pub fn complement_if(negative: bool) -> impl FnMut(u64) -> u64 {
    let flip = if negative { u64::MAX } else { 0 };
    let mut carry = negative;
    move |digit| {
        let (sum, overflow) = (digit ^ flip).overflowing_add(carry.into());
        carry = overflow;
        sum
    }
}
