//! Checks the layouts of bitstrings against terms that the VM made.

use super::{Bits, buffer, floats, layout};
use crate::ctx::Ctx;
use crate::erts::{self, Env};
use crate::term::{Term, release};

type Outcome = Result<(), &'static str>;

fn check(holds: bool, assumption: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(assumption) }
}

/// Runs while the library loads. An error names the assumption that does not hold.
pub fn self_test(ctx: &mut Ctx, probes: Term) -> Outcome {
    buffer::load(ctx.env).ok_or("a resource type can be opened")?;
    let bytes: Vec<u8> = (1..=200).collect();
    let sample = Bits::from(&bytes[..]);
    for len in [0, 5, 8, 77, 512, 513, 1600] {
        let term = made_by_vm(ctx.env, sample.part(0..len)).ok_or("bitstrings can be decoded")?;
        check(
            Bits::of(term).is_some_and(|bits| bits.same(sample.part(0..len))),
            "bitstring layout",
        )?;
    }
    let whole = ctx.env.binary(&bytes);
    check(!layout::is_resource(whole) && !layout::is_writable(whole), "flags of a plain binary")?;
    let is_findable = !release().has_binary_handles() || layout::has_data_in_owner(whole);
    check(is_findable, "off-heap binary layout")?;
    slices(ctx, whole)?;
    appending(ctx, whole)?;
    let half = ctx.env.map_get(probes, ctx.env.atom(b"half")).and_then(layout::bytes_of);
    half.and_then(floats::learn_rounding).ok_or("floats round to 16 bits in a known way")?;
    let appended = ctx.env.map_get(probes, ctx.env.atom(b"appended")).ok_or("an appended probe")?;
    check(Bits::of(appended).is_some_and(|bits| bits.same(sample)), "appended binary layout")?;
    slices(ctx, appended)
}

fn made_by_vm(env: Env, bits: Bits) -> Option<Term> {
    const VERSION: u8 = 131;
    const BIT_BINARY: u8 = 77;
    let bytes = bits.len().div_ceil(8);
    if bytes == 0 {
        return Some(env.binary(&[]));
    }
    let mut encoded = vec![VERSION, BIT_BINARY];
    encoded.extend((bytes as u32).to_be_bytes());
    encoded.push((bits.len() + 8 - bytes * 8) as u8);
    let start = encoded.len();
    encoded.resize(start + bytes, 0);
    bits.write(&mut encoded[start..], 0);
    env.decode(&encoded)
}

fn slices(ctx: &mut Ctx, whole: Term) -> Outcome {
    for range in [8..8, 8..40, 3..22, 16..1000, 11..1500] {
        let expected = made_by_vm(ctx.env, Bits::known(whole).part(range.clone()));
        let slice = layout::slice(ctx, whole, range);
        check(expected.is_some_and(|term| erts::is_identical(term, slice)), "sub-binary layout")?;
    }
    Ok(())
}

fn appending(ctx: &mut Ctx, whole: Term) -> Outcome {
    let first =
        buffer::bin_grow(ctx, whole, 0, 800, 8, Term::NIL).get().ok_or("buffers can be made")?;
    let slice = layout::slice(ctx, first, 0..808);
    let second = buffer::bin_grow(ctx, slice, 0, 808, 8, Term::NIL)
        .get()
        .ok_or("buffers can be extended")?;
    buffer::forget_buffers(ctx);
    let [first, second] = [first, second].map(Bits::known);
    let is_kept = first.part(0..800).same(Bits::known(whole).part(0..800));
    check(is_kept && first.address() == second.address(), "resource binary layout")
}
