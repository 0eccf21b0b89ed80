//! The helpers behind bit syntax patterns.

use super::{Bits, layout};
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use crate::terms::integer;
use eir_abi::helpers::bits::{LITTLE, SIGNED};
use half::f16;

export! {
    pub fn bin_data(term: Term) -> usize {
        Bits::of(term).and_then(Bits::address).unwrap_or(0)
    }

    pub fn bin_size(term: Term) -> i64 {
        Bits::of(term).map_or(-1, |bits| bits.len() as i64)
    }

    pub fn bin_slice(ctx: &mut Ctx, term: Term, start: usize, end: i64) -> Term {
        usize::try_from(end).map_or(term, |end| layout::slice(ctx, term, start..end))
    }

    pub fn read_word(term: Term, position: usize, bits: usize) -> u64 {
        Bits::known(term).word(position, bits)
    }

    pub fn read_integer(
        ctx: &mut Ctx,
        term: Term,
        position: usize,
        bits: usize,
        flags: u64,
    ) -> Fallible {
        to_integer(ctx, Bits::known(term).part(position..position + bits), flags)
    }

    pub fn read_float(term: Term, position: usize, bits: usize, flags: u64) -> f64 {
        let word = || digit(Bits::known(term).part(position..position + bits), 0, flags);
        match bits {
            0 => 0.0,
            16 => f16::from_bits(word() as u16).to_f64(),
            32 => f32::from_bits(word() as u32).into(),
            64 => f64::from_bits(word()),
            _ => f64::NAN,
        }
    }
}

/// Digit `index` of a segment as an unsigned number, counting 64 bits each from the least.
#[inline]
fn digit(segment: Bits, index: usize, flags: u64) -> u64 {
    let below = index * 64;
    let bits = (segment.len() - below).min(64);
    if flags & LITTLE == 0 {
        return segment.word(segment.len() - below - bits, bits);
    }
    // Whole bytes come first, and the bits left over are the most significant.
    let (word, rest) = (segment.word(below, bits), bits % 8);
    let whole = (bits - rest) as u32;
    let bytes = (word >> rest).swap_bytes().unbounded_shr(64 - whole);
    bytes | (word & ((1 << rest) - 1)).unbounded_shl(whole)
}

pub fn to_integer(ctx: &mut Ctx, segment: Bits, flags: u64) -> Fallible {
    let spare = (segment.len().wrapping_neg() % 64) as u32;
    let extend = |top: u64| {
        if flags & SIGNED == 0 {
            i128::from(top)
        } else {
            i128::from((top << spare) as i64 >> spare)
        }
    };
    if segment.len() <= 64 {
        return integer::from_i128(ctx, extend(digit(segment, 0, flags))).into();
    }
    ctx.afford(segment.len() / 2);
    let mut digits: Vec<u64> =
        (0..segment.len().div_ceil(64)).map(|index| digit(segment, index, flags)).collect();
    let top = digits.len() - 1;
    let negative = extend(digits[top]) < 0;
    if negative {
        digits[top] = extend(digits[top]) as u64;
        negate(&mut digits);
    }
    integer::from_digits(ctx, negative, &digits).into()
}

/// Two's complement.
pub fn negate(digits: &mut [u64]) {
    let mut carry = true;
    for digit in digits {
        (*digit, carry) = (!*digit).overflowing_add(carry.into());
    }
}
