//! The simpler BIFs of the `binary` module.

use super::build::write_integer;
use super::{Bits, STEP_BYTES, layout, read};
use crate::atoms;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use eir_abi::helpers::bits::LITTLE;

/// The smallest limit on integers of any release is above this.
const MAX_INTEGER_BYTES: usize = 1 << 18;

fn endian_flags(endian: Term) -> Option<u64> {
    (endian == atoms::little()).then_some(LITTLE).or((endian == atoms::big()).then_some(0))
}

fn repeat(ctx: &mut Ctx, binary: Term, times: Term) -> Option<Term> {
    let bits = Bits::of(binary).filter(|bits| bits.is_binary())?;
    let total = usize::try_from(times.as_small()?).ok()?.checked_mul(bits.len() / 8)?;
    let (copy, out) = layout::new_binary(ctx, Some(total).filter(|&total| total <= STEP_BYTES)?);
    if total > 0 {
        bits.write(out, 0);
    }
    let mut done = bits.len() / 8;
    while done < total {
        let count = done.min(total - done);
        out.copy_within(..count, done);
        done += count;
    }
    Some(copy)
}

fn encode(ctx: &mut Ctx, integer: Term, flags: u64) -> Option<Term> {
    let (lower_digits, top) = match integer.as_big() {
        Some((false, [lower @ .., top])) => (lower.len(), *top),
        _ => (0, u64::try_from(integer.as_small()?).ok()?),
    };
    let bytes = lower_digits * 8 + top.checked_ilog2().unwrap_or(0) as usize / 8 + 1;
    let (binary, out) = layout::new_binary(ctx, Some(bytes).filter(|&n| n <= MAX_INTEGER_BYTES)?);
    write_integer(out, 0, bytes * 8, integer, flags);
    Some(binary)
}

fn decode(ctx: &mut Ctx, binary: Term, flags: u64) -> Option<Term> {
    let bits = Bits::of(binary).filter(|bits| bits.is_binary())?;
    (bits.len() <= MAX_INTEGER_BYTES * 8).then(|| read::to_integer(ctx, bits, flags).get())?
}

/// The least that `shared` gives for the first binary of a list and any of them.
fn common(ctx: &mut Ctx, list: Term, shared: impl Fn(&[u8], &[u8]) -> usize) -> Option<Term> {
    const WORK_PER_BINARY: usize = 16;
    let mut binaries = list.elements();
    let first = Bits::of(binaries.next()?)?.as_bytes()?;
    let (mut least, mut work) = (first.len(), 0);
    for binary in binaries.by_ref() {
        let other = Bits::of(binary)?.as_bytes()?;
        if work + first.len().min(other.len()) > STEP_BYTES / 4 {
            return None;
        }
        let length = shared(first, other);
        (least, work) = (least.min(length), work + length + WORK_PER_BINARY);
    }
    ctx.charge(work * 2);
    binaries.rest.is_nil().then_some(Term::small(least as i64))
}

export! {
    pub fn binary_copy(ctx: &mut Ctx, binary: Term) -> Fallible {
        repeat(ctx, binary, Term::small(1)).into()
    }

    pub fn binary_repeat(ctx: &mut Ctx, binary: Term, times: Term) -> Fallible {
        repeat(ctx, binary, times).into()
    }

    pub fn encode_unsigned(ctx: &mut Ctx, integer: Term) -> Fallible {
        encode(ctx, integer, 0).into()
    }

    pub fn encode_unsigned_as(ctx: &mut Ctx, integer: Term, endian: Term) -> Fallible {
        endian_flags(endian).and_then(|flags| encode(ctx, integer, flags)).into()
    }

    pub fn decode_unsigned(ctx: &mut Ctx, binary: Term) -> Fallible {
        decode(ctx, binary, 0).into()
    }

    pub fn decode_unsigned_as(ctx: &mut Ctx, binary: Term, endian: Term) -> Fallible {
        endian_flags(endian).and_then(|flags| decode(ctx, binary, flags)).into()
    }

    pub fn common_prefix(ctx: &mut Ctx, list: Term) -> Fallible {
        common(ctx, list, |a, b| a.iter().zip(b).take_while(|(a, b)| a == b).count()).into()
    }

    pub fn common_suffix(ctx: &mut Ctx, list: Term) -> Fallible {
        let shared = |a: &[u8], b: &[u8]| {
            a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        common(ctx, list, shared).into()
    }
}
