//! What `NIFFY_CHECK_HEAP` verifies of each object that leaves for the VM, and of the memory that a
//! slice leaves behind. Each check panics.

#![allow(unsafe_code)]

use crate::arena::Region;
use crate::bits::Bits;
use crate::collector::extent;
use crate::erts::OwnedEnv;
use crate::term::{Boxed, Term, release};
use crate::terms::parts;
use eir_abi::bitstrings::{HEAP_BYTES, PARENT_WORD, heap_header, new, old};
use eir_abi::layout::*;

/// A larger map is not looked into, as a loop may export a new root of it at every turn.
const MAX_CHECKED_KEYS: u64 = 1000;

/// `objects` are all that a slice wrote to the process heap, each with the words that it was given.
pub fn exported(private: Region, result: Term, objects: &[(*mut u64, usize)]) {
    word(private, result.raw());
    let mut boxed = Vec::new();
    for &(start, size) in objects {
        // SAFETY: the exporter wrote these words.
        let (words, term) =
            unsafe { (std::slice::from_raw_parts(start, size), Term::from_object(start)) };
        let object = term.as_boxed().filter(|_| words[0] & PRIMARY_MASK == TAG_HEADER);
        let (expected, terms) = object.map_or((2, 0..2), extent);
        assert!(size == expected, "an object does not fill its room");
        assert!(words[0] != 0, "there is a second empty tuple");
        words[terms].iter().for_each(|&raw| word(private, raw));
        boxed.extend(object);
    }
    // Only now is it safe to follow pointers further.
    boxed.into_iter().for_each(object);
}

fn word(private: Region, raw: u64) {
    assert!(raw != FAIL && raw & PRIMARY_MASK != TAG_HEADER, "{raw:#x} is no term");
    // SAFETY: if it is no term, a crash here is better than one in the VM's collector.
    let term = unsafe { Term::from_raw(raw) };
    if term.is_immediate() {
        let is_known = raw & IMMEDIATE_MASK != TAG_ATOM & IMMEDIATE_MASK;
        return assert!(is_known || term.is_atom() || term.is_nil(), "{raw:#x} is no immediate");
    }
    assert!(!private.contains(raw as usize), "a private term reached the process heap");
    assert!(raw % WORD == raw & PRIMARY_MASK, "{raw:#x} is not aligned");
    // SAFETY: as above.
    let is_header = unsafe { *term.address() } & PRIMARY_MASK == TAG_HEADER;
    assert!(is_header == term.as_boxed().is_some(), "{raw:#x} points at another kind of object");
}

/// The VM takes every term to be in its one canonical form.
fn object(object: Boxed) {
    let (term, release) = (object.term(), release());
    match object.subtag() {
        SUBTAG_TUPLE => assert!(object.arity() as u64 <= MAX_TUPLE_ARITY, "a tuple is too long"),
        SUBTAG_FLOAT => assert!(term.as_float().is_some_and(f64::is_finite), "a bad float"),
        SUBTAG_POSITIVE_BIG | SUBTAG_NEGATIVE_BIG => {
            let (negative, digits) = term.as_big().unwrap_or_default();
            let least = if negative { SMALL_MIN.unsigned_abs() } else { SMALL_MAX as u64 };
            let top = digits.last().copied().unwrap_or(0);
            assert!(top > if digits.len() == 1 { least } else { 0 }, "a bignum is not canonical");
        }
        // From OTP 28 on a fun is plain data, and before that the VM writes it.
        SUBTAG_FUN => assert!(release.number() >= 28, "a counted fun was copied by hand"),
        subtag if subtag == release.map_subtag() => map(object),
        subtag if subtag == release.sub_binary_subtag() => sub_binary(object),
        subtag if subtag == release.heap_binary_subtag() => {
            let bytes = Bits::known(term).len().div_ceil(8);
            let fits = bytes <= HEAP_BYTES && object.header() == heap_header(release, bytes as u64);
            assert!(fits, "a heap binary has the wrong size");
        }
        subtag => panic!("an object of subtag {subtag:#x} was copied by hand"),
    }
}

fn map(map: Boxed) {
    let is_flat = map.header() == release().flatmap_header();
    let is_root = extent(map).1.start == 2;
    // SAFETY: every map and node has a second word.
    let size = unsafe { map.word(MAP_SIZE_WORD as usize) };
    let mut scratch = OwnedEnv::default();
    let env = scratch.env();
    if is_flat {
        let keys = parts(map.term())[0].as_tuple().expect("a flatmap's keys are a tuple");
        assert!(keys.len() as u64 == size && size <= MAX_FLATMAP_SIZE, "a bad flatmap size");
        let sorted = env.map(keys, keys).and_then(|map| parts(map)[0].as_tuple());
        assert!(sorted == Some(keys), "a flatmap's keys are out of order");
    } else if is_root && size <= MAX_CHECKED_KEYS {
        let (mut branches, mut leaves) = (vec![map.term()], 0);
        while let Some(branch) = branches.pop() {
            let Some((key, value)) = branch.as_cons() else {
                branches.extend(parts(branch));
                continue;
            };
            assert!(env.map_get(map.term(), key) == Some(value), "the VM does not find a key");
            leaves += 1;
        }
        assert!(leaves == size && size > MAX_FLATMAP_SIZE, "a large map has the wrong size");
    }
}

fn sub_binary(sub: Boxed) {
    let release = release();
    // SAFETY: the last word of a sub-binary is a term.
    let parent = unsafe { sub.terms(PARENT_WORD, 1)[0] };
    let subtag = parent.as_boxed().map(Boxed::subtag);
    let is_handle = subtag == Some(release.refc_binary_subtag());
    if release.has_binary_handles() {
        // SAFETY: the header says that it has these words.
        let [base, start, end] =
            [new::BASE_WORD, new::START_WORD, new::END_WORD].map(|at| unsafe { sub.word(at) });
        let is_sound = sub.header() == new::SUB_HEADER && is_handle && start <= end;
        assert!(is_sound && base & new::MUTABLE == 0, "a bad sub-binary");
    } else {
        assert!(is_handle || subtag == Some(old::HEAP_SUBTAG), "a sub-binary has a bad parent");
        // SAFETY: as above.
        let [offset, details] =
            [old::OFFSET_WORD, old::DETAILS_WORD].map(|at| unsafe { sub.word(at) });
        let [_, offset_bits, is_writable, ..] = details.to_le_bytes();
        let end = offset as usize * 8 + usize::from(offset_bits) + Bits::known(sub.term()).len();
        assert!(end <= Bits::known(parent).len() && is_writable == 0, "a bad sub-binary");
    }
}

/// Overwrites a part of the nursery in which nothing is live, so that a stale pointer finds what is no
/// term.
pub fn poison(dead: Region) {
    // SAFETY: it lies in this thread's arena.
    unsafe { (dead.start as *mut u8).write_bytes(0xFC, dead.bytes) };
}
