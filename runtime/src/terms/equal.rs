//! `=:=`

use super::map::{Flat, Map};
use super::{CELL_WORK, MAX_DEPTH, SHORT_TUPLE, STEP_WORK, STRIDE, bytes_of, survey};
use crate::bits::Glimpse;
use crate::ctx::Ctx;
use crate::erts;
use crate::redo::Meter;
use crate::term::{Term, release};
use eir_abi::layout::{
    PRIMARY_MASK, SUBTAG_FLOAT, SUBTAG_NEGATIVE_BIG, SUBTAG_POSITIVE_BIG, SUBTAG_TUPLE,
};

export! {
    fn exact_eq(ctx: &mut Ctx, a: Term, b: Term) -> u64 {
        equal(ctx, a, b).into()
    }
}

#[inline(always)]
pub fn equal(ctx: &mut Ctx, a: Term, b: Term) -> bool {
    at_a_glance(a, b).unwrap_or_else(|| equal_objects(ctx, a, b, MAX_DEPTH))
}

/// The answer, if the words themselves give it, or the fields of two short tuples, or the starts of
/// two binaries.
#[inline(always)]
pub fn at_a_glance(a: Term, b: Term) -> Option<bool> {
    if a == b || !point_alike(a, b) {
        return Some(a == b);
    }
    let Some((a, b)) = a.as_tuple().zip(b.as_tuple()) else {
        let (a, b) = (Glimpse::of(a)?, Glimpse::of(b)?);
        return (a != b || a.is_whole()).then_some(a == b);
    };
    if a.len() != b.len() {
        return Some(false);
    }
    if a.len() > SHORT_TUPLE {
        return None;
    }
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((&a, &b)) => (!point_alike(a, b)).then_some(false),
        None => Some(true),
    }
}

/// Whether both are conses or both are boxed.
#[inline(always)]
fn point_alike(a: Term, b: Term) -> bool {
    !a.is_immediate() && (a.raw() ^ b.raw()) & PRIMARY_MASK == 0
}

#[inline(always)]
fn equal_within(ctx: &mut Ctx, a: Term, b: Term, depth: u32) -> bool {
    a == b || point_alike(a, b) && equal_objects(ctx, a, b, depth)
}

/// Of two conses or two boxed terms.
fn equal_objects(ctx: &mut Ctx, a: Term, b: Term, depth: u32) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return ask_vm(ctx, a, b) };
    let (Some(left), Some(right)) = (a.as_boxed(), b.as_boxed()) else {
        return equal_lists(ctx, a, b, depth);
    };
    match left.subtag() {
        SUBTAG_TUPLE => match (a.as_tuple(), b.as_tuple()) {
            (Some(a), Some(b)) => equal_rows(ctx, a, b, depth),
            _ => false,
        },
        SUBTAG_FLOAT => match (a.as_float(), b.as_float()) {
            (Some(a), Some(b)) if release().zeros_differ() => a.to_bits() == b.to_bits(),
            (a, b) => a == b,
        },
        SUBTAG_POSITIVE_BIG | SUBTAG_NEGATIVE_BIG => {
            ctx.afford(left.arity());
            left.header() == right.header() && a.as_big() == b.as_big()
        }
        _ => match (bytes_of(a), bytes_of(b)) {
            (Some(a), Some(b)) => equal_bytes(ctx, a, b),
            _ => equal_others(ctx, a, b, depth),
        },
    }
}

#[inline]
pub fn equal_bytes(ctx: &mut Ctx, a: &[u8], b: &[u8]) -> bool {
    /// Two loads that may overlap cover a short binary.
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            0..2 => a.first() == b.first(),
            2..4 => ends::<2>(a) == ends::<2>(b),
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            len @ ..STRIDE => {
                ctx.charge(len / 4);
                a == b
            }
            _ => equal_long_bytes(ctx, a, b),
        }
}

#[inline(never)]
fn equal_long_bytes(ctx: &mut Ctx, a: &[u8], b: &[u8]) -> bool {
    a.chunks(8 * STRIDE).zip(b.chunks(8 * STRIDE)).all(|(a, b)| {
        ctx.afford(a.len() / 2);
        a == b
    })
}

#[inline(always)]
fn equal_rows(ctx: &mut Ctx, a: &[Term], b: &[Term], depth: u32) -> bool {
    if a.len() != b.len() || a.len() > STRIDE {
        return a.len() == b.len() && equal_long_rows(ctx, a, b, depth);
    }
    ctx.afford(a.len() * STEP_WORK);
    a.iter().zip(b).all(|(&a, &b)| equal_within(ctx, a, b, depth))
}

#[inline(never)]
fn equal_long_rows(ctx: &mut Ctx, a: &[Term], b: &[Term], depth: u32) -> bool {
    a.chunks(STRIDE).zip(b.chunks(STRIDE)).all(|(a, b)| equal_rows(ctx, a, b, depth))
}

#[inline(never)]
fn equal_lists(ctx: &mut Ctx, mut a: Term, mut b: Term, depth: u32) -> bool {
    let mut steps = 0;
    let verdict = loop {
        match (a.as_cons(), b.as_cons()) {
            (Some(left), Some(right)) if a != b => {
                if !equal_within(ctx, left.0, right.0, depth) {
                    break false;
                }
                (a, b) = (left.1, right.1);
                steps += 1;
                if steps == STRIDE {
                    ctx.afford(std::mem::take(&mut steps) * CELL_WORK);
                }
            }
            _ => break equal_within(ctx, a, b, depth),
        }
    };
    ctx.afford(steps * CELL_WORK);
    verdict
}

#[inline(never)]
fn equal_others(ctx: &mut Ctx, a: Term, b: Term, depth: u32) -> bool {
    match (Map::of(a), Map::of(b)) {
        (Some(Map::Flat(a)), Some(Map::Flat(b))) => equal_flatmaps(ctx, a, b, depth),
        (Some(Map::Trie(a)), Some(Map::Trie(b))) => {
            a.size() == b.size() && equal_branches(ctx, a.term(), b.term(), depth)
        }
        (None, None) => ask_vm(ctx, a, b),
        _ => false,
    }
}

fn equal_flatmaps(ctx: &mut Ctx, a: Flat, b: Flat, depth: u32) -> bool {
    (a.keys_tuple() == b.keys_tuple() || equal_rows(ctx, a.keys(), b.keys(), depth))
        && equal_rows(ctx, a.values(), b.values(), depth)
}

/// The shape of a large map follows from its keys, and a leaf is a cons.
fn equal_branches(ctx: &mut Ctx, a: Term, b: Term, depth: u32) -> bool {
    let (Some(left), Some(right)) = (a.as_boxed(), b.as_boxed()) else {
        return equal_within(ctx, a, b, depth);
    };
    let mut children = survey::parts(a).iter().zip(survey::parts(b));
    ctx.afford(children.len() * 2 * CELL_WORK);
    left.header() == right.header()
        && children.all(|(&a, &b)| {
            let are_same_leaves = || a.as_cons().is_some_and(|leaf| Some(leaf) == b.as_cons());
            a == b || are_same_leaves() || equal_branches(ctx, a, b, depth)
        })
}

fn ask_vm(ctx: &mut Ctx, a: Term, b: Term) -> bool {
    let mut meter = Meter::default();
    survey::pair(&mut meter, a, b);
    ctx.afford(meter.work());
    erts::is_identical(a, b)
}
