//! Putting many entries in a map.

use super::flat::{self, Entry};
use super::layout::{MAX_FLAT, Map, Root};
use super::{own_trie, trie};
use crate::ctx::Ctx;
use crate::term::{Elements, Fallible, Term};
use crate::terms::{STEP_WORK, hash};

/// The most entries that a merge moves from one map to the other. Past it, the VM's merge of whole
/// nodes repays the trip.
const MAX_MERGED: usize = 256;

/// What to charge for a put, besides what it allocates and hashes.
const PUT_WORK: usize = 16 * STEP_WORK;

export! {
    fn map_put_pairs(ctx: &mut Ctx, map: Term, list: Term) -> Fallible {
        let entry = |pair: Term| match pair.as_tuple() {
            Some(&[key, value]) => Some((key, value)),
            _ => None,
        };
        extend(ctx, Map::known(map), list, entry).into()
    }

    fn map_put_keys(ctx: &mut Ctx, map: Term, list: Term, value: Term) -> Fallible {
        extend(ctx, Map::known(map), list, |key| Some((key, value))).into()
    }

    fn map_merge(ctx: &mut Ctx, a: Term, b: Term) -> Fallible {
        let (Some(left), Some(right)) = (Map::of(a), Map::of(b)) else { return Fallible::FAIL };
        match (left, right) {
            _ if right.size() == 0 => a.into(),
            _ if left.size() == 0 || a == b => b.into(),
            _ if left.size().min(right.size()) > MAX_MERGED => Fallible::FAIL,
            (Map::Flat(a), Map::Flat(b)) => flat::merge(ctx, a, b).into(),
            (_, Map::Trie(root)) if left.size() < right.size() => absorb(ctx, root, left, false),
            (Map::Trie(root), _) => absorb(ctx, root, right, true),
            (Map::Flat(_), Map::Trie(root)) => absorb(ctx, root, left, false),
        }
    }
}

fn absorb(ctx: &mut Ctx, root: Root, other: Map, other_wins: bool) -> Fallible {
    ctx.charge(other.size() * PUT_WORK);
    let mut root = root.copy(ctx);
    other.for_each(|key, value| {
        let mut is_absent = || {
            let hash = hash::of_key(ctx, key);
            trie::find(ctx, root, key, hash).is_none()
        };
        if other_wins || is_absent() {
            root = trie::put(ctx, root, key, value);
        }
    });
    root.term().into()
}

/// Most lists are this short, and are not worth the room for a whole flatmap's entries.
const FEW: usize = 4;

/// Puts entries from the front of a list in an owned map, until it is time for a poll. Gives
/// `[Map | Rest]`, or `None` if it meets a bad entry or tail.
#[inline(always)]
fn extend(
    ctx: &mut Ctx,
    map: Map,
    list: Term,
    entry: impl Fn(Term) -> Option<Entry>,
) -> Option<Term> {
    let mut items = list.elements();
    let mut entries = [(Term::NIL, Term::NIL); FEW];
    let count = gather(&mut entries, &mut items, &entry)?;
    if map.size() > 0 || !items.rest.is_nil() {
        return extend_any(ctx, map, list, entry);
    }
    let map = flat::from_entries(ctx, &entries[..count]);
    Some(ctx.cons(map.term(), Term::NIL))
}

/// Fills as much of `entries` as there are items for, and gives how much that is.
#[inline(always)]
fn gather(
    entries: &mut [Entry],
    items: &mut Elements,
    entry: impl Fn(Term) -> Option<Entry>,
) -> Option<usize> {
    entries.iter_mut().zip(items).try_fold(0, |count, (slot, item)| {
        *slot = entry(item)?;
        Some(count + 1)
    })
}

#[inline(never)]
fn extend_any(
    ctx: &mut Ctx,
    map: Map,
    list: Term,
    entry: impl Fn(Term) -> Option<Entry>,
) -> Option<Term> {
    let mut items = list.elements();
    let mut root = match map {
        Map::Trie(root) => own_trie(ctx, root),
        Map::Flat(_) => {
            let mut entries = [(Term::NIL, Term::NIL); MAX_FLAT];
            let mut count = 0;
            map.for_each(|key, value| {
                entries[count] = (key, value);
                count += 1;
            });
            count += gather(&mut entries[count..], &mut items, &entry)?;
            if items.rest.is_nil() {
                let map = flat::from_entries(ctx, &entries[..count]);
                return Some(ctx.cons(map.term(), Term::NIL));
            }
            flat::to_trie(ctx, entries[..count].iter().copied())
        }
    };
    // Even when a poll is already due, each call must do enough to repay its start.
    let mut at_least = 2 * MAX_FLAT;
    while !items.rest.is_nil() && (at_least > 0 || !ctx.is_poll_due()) {
        let (key, value) = entry(items.next()?)?;
        root = trie::put(ctx, root, key, value);
        ctx.charge(PUT_WORK);
        at_least = at_least.saturating_sub(1);
    }
    let is_small = root.size() <= MAX_FLAT;
    let map = if is_small { flat::from_trie(ctx, root, None).term() } else { root.term() };
    Some(ctx.cons(map, items.rest))
}
