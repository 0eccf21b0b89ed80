//! The helpers behind bit syntax construction. Generated code has checked every segment, and writes
//! them in order to room that it has just claimed.

#![allow(unsafe_code)]

use super::view::write_word;
use super::{Bits, STEP_BYTES, floats, layout, read};
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use eir_abi::helpers::bits::LITTLE;

/// The bytes from `data` that hold `end` bits.
///
/// # Safety
/// They must be those of a binary under construction.
#[inline]
unsafe fn room<'a>(data: usize, end: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(data as *mut u8, end.div_ceil(8)) }
}

export! {
    pub fn bin_new(ctx: &mut Ctx, bits: usize) -> Fallible {
        (bits <= STEP_BYTES * 8).then(|| layout::new_binary(ctx, bits.div_ceil(8)).0).into()
    }

    pub fn put_word(data: usize, position: usize, bits: usize, word: u64) -> u64 {
        if bits != 0 {
            // SAFETY: generated code passes room that it has claimed.
            write_word(unsafe { room(data, position + bits) }, position, bits, word);
        }
        0
    }

    pub fn put_bits(data: usize, position: usize, source: Term, start: usize, bits: usize) -> u64 {
        if bits != 0 {
            // SAFETY: generated code passes room that it has claimed, which the source is not part of.
            let out = unsafe { room(data + position / 8, position % 8 + bits) };
            Bits::known(source).part(start..start + bits).write(out, position % 8);
        }
        0
    }

    pub fn put_bytes(to: usize, from: usize, count: usize) -> u64 {
        // SAFETY: generated code passes room that it has claimed, and bytes of a bitstring.
        unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, count) };
        0
    }

    pub fn put_integer(
        _ctx: &mut Ctx,
        binary: Term,
        position: usize,
        bits: usize,
        integer: Term,
        flags: u64,
    ) -> u64 {
        // SAFETY: generated code passes room that it has claimed.
        write_integer(unsafe { layout::unfinished(binary) }, position, bits, integer, flags);
        0
    }

    pub fn little_endian(word: u64, bits: usize) -> u64 {
        let rest = bits % 8;
        let whole = (bits - rest) as u32;
        let bytes = word.swap_bytes().unbounded_shr(64 - whole);
        bytes << rest | word.unbounded_shr(whole) & ((1 << rest) - 1)
    }

    pub fn float_bits(value: f64, bits: usize) -> i64 {
        if bits == 32 { (value as f32).to_bits().into() } else { floats::half(value).into() }
    }

    pub fn encode_utf8(point: u64) -> u64 {
        let Some(point) = character(point) else { return 0 };
        let mut bytes = [0; 4];
        let bits = point.encode_utf8(&mut bytes).len() * 8;
        u64::from(u32::from_be_bytes(bytes) >> (32 - bits)) << 8 | bits as u64
    }

    pub fn encode_utf16(point: u64, flags: u64) -> u64 {
        let Some(point) = character(point) else { return 0 };
        let mut units = [0; 2];
        let units = point.encode_utf16(&mut units);
        let ordered = |unit: u16| if flags & LITTLE == 0 { unit } else { unit.swap_bytes() };
        let word = units.iter().fold(0, |word, &unit| word << 16 | u64::from(ordered(unit)));
        word << 8 | (units.len() as u64 * 16)
    }
}

#[inline]
pub fn character(point: u64) -> Option<char> {
    char::from_u32(point.try_into().ok()?)
}

pub fn write_integer(out: &mut [u8], position: usize, bits: usize, integer: Term, flags: u64) {
    let (negative, mut digits) = match integer.as_big() {
        Some((negative, digits)) => {
            (negative, digits[..digits.len().min(bits.div_ceil(64))].to_vec())
        }
        None => integer.as_small().map_or((false, vec![]), |n| (n < 0, vec![n.unsigned_abs()])),
    };
    if negative {
        read::negate(&mut digits);
    }
    let digit = |index: usize| digits.get(index).copied().unwrap_or(if negative { !0 } else { 0 });
    let (whole, rest) = (bits / 64, bits % 64);
    if flags & LITTLE == 0 {
        write_word(out, position, rest, digit(whole));
        let words = (0..whole).rev().map(|index| digit(index).to_be_bytes());
        write_words(out, position + rest, words);
    } else {
        write_words(out, position, (0..whole).map(|index| digit(index).to_le_bytes()));
        write_word(out, position + whole * 64, rest, little_endian(digit(whole), rest));
    }
}

fn write_words(out: &mut [u8], position: usize, words: impl Iterator<Item = [u8; 8]>) {
    if position.is_multiple_of(8) {
        let (slots, _) = out[position / 8..].as_chunks_mut();
        slots.iter_mut().zip(words).for_each(|(slot, word)| *slot = word);
    } else {
        for (index, word) in words.enumerate() {
            write_word(out, position + index * 64, 64, u64::from_be_bytes(word));
        }
    }
}
