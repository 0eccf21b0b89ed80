//! Maps of up to 32 keys.

use super::layout::{Flat, MAX_FLAT, Root};
use super::trie;
use crate::bits::Glimpse;
use crate::ctx::Ctx;
use crate::term::Term;
use crate::terms::equal::{equal, equal_bytes};
use crate::terms::{bytes_of, order};
use std::cmp::Ordering;

pub type Entry = (Term, Term);

#[inline(always)]
pub fn position(ctx: &mut Ctx, map: Flat, key: Term) -> Option<usize> {
    if key.is_immediate() {
        map.keys().iter().position(|&other| other == key)
    } else {
        position_of_object(ctx, map.keys(), key)
    }
}

#[inline(never)]
fn position_of_object(ctx: &mut Ctx, keys: &[Term], key: Term) -> Option<usize> {
    let Some(glimpse) = Glimpse::of(key) else {
        return keys.iter().position(|&other| equal(ctx, other, key));
    };
    keys.iter().position(|&other| match Glimpse::of(other) {
        Some(theirs) => {
            // One branch, for keys are often alike in one of the two.
            (theirs.prefix ^ glimpse.prefix) | (theirs.bytes ^ glimpse.bytes) as u64 == 0
                && (glimpse.is_whole() || is_same_binary(ctx, other, key))
        }
        None => equal(ctx, other, key),
    })
}

/// Whether one key can stand for the other in a shared tuple. Being `=:=` is not enough, for before
/// OTP 27 the two zeros are that.
#[inline(always)]
fn is_same_key(ctx: &mut Ctx, a: Term, b: Term) -> bool {
    a == b
        || match (Glimpse::of(a), Glimpse::of(b)) {
            (Some(a), Some(b)) if a != b || a.is_whole() => a == b,
            _ => !a.is_immediate() && is_same_binary(ctx, a, b),
        }
}

#[inline(never)]
fn is_same_binary(ctx: &mut Ctx, a: Term, b: Term) -> bool {
    matches!((bytes_of(a), bytes_of(b)), (Some(a), Some(b)) if equal_bytes(ctx, a, b))
}

/// Where a key is among sorted items, or where it would go. Keys often arrive in order.
#[inline]
fn search<T>(
    ctx: &mut Ctx,
    items: &[T],
    key_of: impl Fn(&T) -> Term,
    key: Term,
) -> Result<usize, usize> {
    let Some((last, others)) = items.split_last() else { return Err(0) };
    match order::of_keys(ctx, key_of(last), key) {
        Ordering::Less => Err(items.len()),
        Ordering::Equal => Ok(others.len()),
        Ordering::Greater => others.binary_search_by(|item| order::of_keys(ctx, key_of(item), key)),
    }
}

#[inline(always)]
fn inserted(items: &[Term], at: usize, item: Term) -> impl Fn(usize) -> Term {
    move |position| if position == at { item } else { items[position - usize::from(position > at)] }
}

/// With a key that the map does not have.
#[inline(never)]
pub fn insert(ctx: &mut Ctx, map: Flat, key: Term, value: Term) -> Term {
    let (keys, size) = (map.keys(), map.size());
    if size >= MAX_FLAT {
        let root = to_trie(ctx, map.keys().iter().copied().zip(map.values().iter().copied()));
        return trie::put(ctx, root, key, value).term();
    }
    let known = ctx.memo.growth(map).filter(|&(grown, at)| {
        grown.as_tuple().is_some_and(|grown| is_same_key(ctx, grown[at], key))
    });
    let (grown, at) = known.unwrap_or_else(|| {
        let (Ok(at) | Err(at)) = search(ctx, keys, |&key| key, key);
        let grown = ctx.tuple_with(size + 1, inserted(keys, at, key));
        ctx.memo.note_growth(map, grown, at);
        (grown, at)
    });
    Flat::new(ctx, grown, inserted(map.values(), at, value)).term()
}

pub fn remove(ctx: &mut Ctx, map: Flat, at: usize) -> Flat {
    let without =
        |items: &'static [Term]| move |position| items[position + usize::from(position >= at)];
    let keys = ctx.tuple_with(map.size() - 1, without(map.keys()));
    Flat::new(ctx, keys, without(map.values()))
}

/// The caller owns the result, and must see to it that it ends up too large for a flatmap.
pub fn to_trie(ctx: &mut Ctx, entries: impl Iterator<Item = Entry>) -> Root {
    entries.fold(Root::empty(ctx), |root, (key, value)| trie::put(ctx, root, key, value))
}

/// Of a trie that has few enough keys, leaving out the one given by its very word.
pub fn from_trie(ctx: &mut Ctx, root: Root, except: Option<Term>) -> Flat {
    let mut entries = Vec::with_capacity(MAX_FLAT);
    super::Map::Trie(root).for_each(|key, value| {
        if Some(key) != except {
            entries.push((key, value));
        }
    });
    from_entries(ctx, &entries)
}

/// Of at most 32 entries in any order. The last entry for a key wins.
pub fn from_entries(ctx: &mut Ctx, entries: &[Entry]) -> Flat {
    // Maps made in a row often have the same keys. They share one tuple, and are sorted once.
    if let Some((tuple, sources)) = ctx.memo.shape(entries.len())
        && let Some(keys) = tuple.as_tuple()
        && (keys.iter().zip(&sources))
            .all(|(&key, &source)| is_same_key(ctx, key, entries[usize::from(source)].0))
    {
        return Flat::new(ctx, tuple, |position| entries[usize::from(sources[position])].1);
    }
    let mut sources = [0; MAX_FLAT];
    let mut size = 0;
    let entry = |&source: &u8| entries[usize::from(source)];
    for (mut source, &(key, _)) in (0..).zip(entries) {
        match search(ctx, &sources[..size], |source| entry(source).0, key) {
            Ok(at) => sources[at] = source,
            Err(at) => {
                size += 1;
                sources[at..size].iter_mut().for_each(|slot| std::mem::swap(slot, &mut source));
            }
        }
    }
    let tuple = ctx.tuple_with(size, |position| entry(&sources[position]).0);
    if size == entries.len() {
        ctx.memo.note_shape(size, tuple, sources);
    }
    Flat::new(ctx, tuple, |position| entry(&sources[position]).1)
}

/// `b` wins where both have a key.
pub fn merge(ctx: &mut Ctx, a: Flat, b: Flat) -> Term {
    if a.keys_tuple() == b.keys_tuple() {
        return b.term();
    }
    if let Some(updated) = update_all(ctx, a, b) {
        return updated.term();
    }
    let mut merged = [(Term::NIL, Term::NIL); 2 * MAX_FLAT];
    let (mut left, mut right, mut size) = (0, 0, 0);
    loop {
        let order = match (a.keys().get(left), b.keys().get(right)) {
            (Some(&a), Some(&b)) => order::of_keys(ctx, a, b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => break,
        };
        let (map, at) = if order.is_lt() { (a, left) } else { (b, right) };
        merged[size] = (map.keys()[at], map.values()[at]);
        left += usize::from(order.is_le());
        right += usize::from(order.is_ge());
        size += 1;
    }
    if size == b.size() {
        b.term()
    } else if size > MAX_FLAT {
        to_trie(ctx, merged[..size].iter().copied()).term()
    } else {
        from_entries(ctx, &merged[..size]).term()
    }
}

/// The merge, if `b` only gives new values to keys of `a`, as it does for a struct.
fn update_all(ctx: &mut Ctx, a: Flat, b: Flat) -> Option<Flat> {
    let mut positions = [0u8; MAX_FLAT];
    let mut unseen = (0..).zip(a.keys());
    for (position, &key) in positions.iter_mut().zip(b.keys()) {
        *position = unseen.find(|&(_, &other)| is_same_key(ctx, other, key))?.0;
    }
    let updated = a.copy(ctx);
    for (&position, &value) in positions.iter().zip(b.values()) {
        updated.slot(position.into()).set(value);
    }
    Some(updated)
}
