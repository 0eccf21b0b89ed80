//! The hash that places a key in a large map. The VM has it too, but a call costs more than the
//! hash of a common key.

mod jenkins;
mod murmur;
mod portable;

use super::map::Map;
use super::{MAX_DEPTH, STEP_WORK, UNKNOWN_WORK, bytes_of, integer, opaque_work, survey};
use crate::ctx::Ctx;
use crate::erts;
use crate::redo::Meter;
use crate::term::{Term, release};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const ASK_VM: u8 = 0;
const JENKINS: u8 = 1;
const MURMUR: u8 = 2;

/// A key that takes more rounds is left to the VM.
const MAX_ROUNDS: usize = 1 << 16;

static SCHEME: AtomicU8 = AtomicU8::new(ASK_VM);

#[inline(always)]
pub fn of_key(ctx: &mut Ctx, key: Term) -> u64 {
    by_scheme(ctx, SCHEME.load(Relaxed), key)
}

#[inline(always)]
fn by_scheme(ctx: &mut Ctx, scheme: u8, key: Term) -> u64 {
    match scheme {
        MURMUR if key.is_immediate() => murmur::avalanche(key.raw()),
        MURMUR => murmur::hash(ctx, key),
        JENKINS => jenkins::internal(ctx, key),
        _ => ask_vm(ctx, key),
    }
}

/// The hash, if it takes no call.
#[inline(always)]
pub fn at_a_glance(key: Term) -> Option<u64> {
    (key.is_immediate() && SCHEME.load(Relaxed) == MURMUR).then(|| murmur::avalanche(key.raw()))
}

#[cold]
fn ask_vm(ctx: &mut Ctx, key: Term) -> u64 {
    let mut meter = Meter::default();
    survey::whole(&mut meter, key);
    ctx.afford(meter.work());
    erts::internal_hash(key)
}

/// The work of hashing a term, if that is known to be at most `limit`.
fn weight(term: Term, limit: usize) -> Option<usize> {
    fn spend(term: Term, depth: u32, left: &mut usize) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        let mut elements = term.elements();
        elements.try_for_each(|head| spend(head, depth, left))?;
        let last = elements.rest;
        let own = if last.is_immediate() || last.as_float().is_some() {
            0
        } else if let Some(fields) = last.as_tuple() {
            fields.iter().try_for_each(|&field| spend(field, depth, left)).map(|()| 0)?
        } else if let Some(map) = Map::of(last) {
            *left = left.checked_sub(map.size() * STEP_WORK)?;
            let mut fits = Some(());
            map.for_each(|key, value| {
                fits = fits.and_then(|()| spend(key, depth, left).and(spend(value, depth, left)));
            });
            fits.map(|()| 0)?
        } else if let Some((_, digits)) = last.as_big() {
            digits.len() * 2 * STEP_WORK
        } else if let Some(bytes) = bytes_of(last) {
            bytes.len() * 2
        } else {
            Some(opaque_work(last)).filter(|&work| work < UNKNOWN_WORK)?
        };
        *left = left.checked_sub(own + 2 * STEP_WORK)?;
        Some(())
    }
    let mut left = limit;
    spend(term, MAX_DEPTH, &mut left).map(|()| limit - left)
}

/// Hashes natively from now on if that gives what the VM gives, for a key of each kind.
pub fn choose_scheme(ctx: &mut Ctx) {
    let scheme = if release().has_wide_hash() { MURMUR } else { JENKINS };
    let agrees = ctx.with_scratch(|ctx, env| {
        let text: Vec<u8> = (0..70u8).map(|index| index.wrapping_mul(89) ^ 0xA5).collect();
        let mut keys = vec![Term::small(-7), Term::small(1 << 40), Term::TRUE, Term::NIL];
        keys.extend([ctx.float(-0.0), ctx.float(2.5), Term::empty_tuple()]);
        keys.extend([1 << 62, -1 << 100].map(|value| integer::from_i128(ctx, value)));
        keys.extend(integer::from_digits(ctx, false, &[1, 2, 3]));
        keys.extend((0..=33).chain([70]).map(|len| env.binary(&text[..len])));
        for len in [3, 4, 9] {
            let string = text[..len].iter().map(|&byte| Term::small(byte.into()));
            keys.push(ctx.list(string, Term::NIL));
        }
        for (head, tail) in [(0, 1), (0, 3), (5, 3), (5, 6), (20, 47)] {
            keys.extend([ctx.cons(keys[head], keys[tail]), ctx.tuple(&[keys[head], keys[tail]])]);
        }
        keys.extend([ctx.tuple(&keys), ctx.list(keys.iter().copied(), Term::NIL)]);
        keys.iter().all(|&key| by_scheme(ctx, scheme, key) == erts::internal_hash(key))
    });
    SCHEME.store(if agrees { scheme } else { ASK_VM }, Relaxed);
}

/// The next four elements of a list, or fewer, as long as they are bytes: how many, and their value
/// as a big-endian number.
#[inline]
fn take_bytes(list: &mut Term) -> (u32, u32) {
    let (mut count, mut value) = (0, 0);
    while count < 4
        && let Some((head, tail)) = list.as_cons()
        && let Some(byte @ 0..=255) = head.as_small()
    {
        (count, value, *list) = (count + 1, value << 8 | byte as u32, tail);
    }
    (count, value)
}

/// Up to eight bytes as a little-endian number, from loads that may overlap.
#[inline(always)]
fn little_endian(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
        (Some(&first), Some(&last), _) => {
            let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(half)));
            first | last << (8 * (len - 4))
        }
        (.., []) => 0,
        _ => {
            [0, len / 2, len - 1].iter().fold(0, |sum, &at| sum | u64::from(bytes[at]) << (8 * at))
        }
    }
}
