//! Going through a map's entries, a bounded number at a time.
//!
//! A place in a trie is a path, as in the VM's own iterators: four bits for the position of the
//! child at each level, the root's lowest.

use super::layout::{self, Flat, Leaf, Map, Root};
use super::trie::LEVEL_BITS;
use crate::atoms;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term, release};
use crate::terms::as_index;

/// A walk only stops this near the root, which keeps paths short and out of buckets.
const MAX_PATH_LEVELS: u32 = 8;
const ITERATOR_STEP: usize = 64;
const LIST_STEP: usize = 4096;
const MAX_REVALUED: usize = 1 << 15;

export! {
    /// `erts_internal:map_next/3`, for an iterator in the map's own order.
    fn map_next(ctx: &mut Ctx, path: Term, map: Term, kind: Term) -> Fallible {
        let place = as_index(path).zip(Map::of(map)).filter(|_| kind == atoms::iterator());
        match place {
            Some((0, Map::Flat(flat))) => {
                let entries = flat.keys().iter().zip(flat.values());
                entries.rfold(atoms::none(), |next, (&key, &value)| ctx.tuple(&[key, value, next])).into()
            }
            Some((path, Map::Trie(root))) if is_path(root, path) => iterate(ctx, root, path).into(),
            _ => Fallible::FAIL,
        }
    }

    fn map_keys(ctx: &mut Ctx, map: Term, path: Term, tail: Term) -> Term {
        list(ctx, map, path, tail, |_, key, _| key)
    }

    fn map_values(ctx: &mut Ctx, map: Term, path: Term, tail: Term) -> Term {
        list(ctx, map, path, tail, |_, _, value| value)
    }

    fn map_pairs(ctx: &mut Ctx, map: Term, path: Term, tail: Term) -> Term {
        list(ctx, map, path, tail, |ctx, key, value| ctx.tuple(&[key, value]))
    }

    /// The same keys with other values, listed in the iterator's order. Fails if there are many.
    fn map_with_values(ctx: &mut Ctx, map: Term, values: Term) -> Fallible {
        let mut values = values.elements();
        let mut next = || values.next().unwrap_or(Term::NIL);
        match Map::known(map) {
            Map::Flat(flat) => Flat::new(ctx, flat.keys_tuple(), |_| next()).term().into(),
            Map::Trie(root) if root.size() > MAX_REVALUED => Fallible::FAIL,
            Map::Trie(root) => root.map(ctx, |ctx, child| revalue(ctx, child, &mut next)).term().into(),
        }
    }
}

impl Map {
    /// All the entries at once, in the iterator's order.
    pub fn for_each(self, mut visit: impl FnMut(Term, Term)) {
        match self {
            Map::Flat(flat) => {
                flat.keys().iter().zip(flat.values()).for_each(|(&key, &value)| visit(key, value));
            }
            Map::Trie(root) => {
                each_leaf(root.node().children(), &mut |leaf| visit(leaf.key(), leaf.value()));
            }
        }
    }
}

pub fn each_leaf(children: &[Term], visit: &mut impl FnMut(Leaf)) {
    let mut walk = Walk { budget: usize::MAX, backwards: false, visit };
    walk.from(children, 0, 0);
}

struct Walk<F> {
    budget: usize,
    backwards: bool,
    visit: F,
}

impl<F: FnMut(Leaf)> Walk<F> {
    /// Gives the path to go on from, unless it came to the end.
    fn from(&mut self, children: &[Term], path: usize, depth: u32) -> Option<usize> {
        let mut below = path >> LEVEL_BITS;
        for position in path & 0xF..children.len() {
            if self.budget == 0 && depth < MAX_PATH_LEVELS {
                return Some(position);
            }
            let child =
                children[if self.backwards { children.len() - 1 - position } else { position }];
            if let Some(leaf) = Leaf::of(child) {
                self.budget = self.budget.saturating_sub(1);
                (self.visit)(leaf);
            } else if let Some(rest) = self.from(layout::children(child), below, depth + 1) {
                return Some(rest << LEVEL_BITS | position);
            }
            below = 0;
        }
        None
    }
}

/// Whether a path, which a program may have made up, is short and leads to a leaf.
fn is_path(root: Root, mut path: usize) -> bool {
    let mut children = root.node().children();
    for _ in 0..MAX_PATH_LEVELS {
        let Some(&child) = children.get(path & 0xF) else { return false };
        path >>= LEVEL_BITS;
        if path == 0 || Leaf::of(child).is_some() {
            break;
        }
        children = layout::children(child);
    }
    path == 0
}

fn iterate(ctx: &mut Ctx, root: Root, path: usize) -> Term {
    let mut leaves = Vec::with_capacity(ITERATOR_STEP);
    let visit = |leaf| leaves.push(leaf);
    let mut walk = Walk { budget: ITERATOR_STEP, backwards: false, visit };
    let end = match walk.from(root.node().children(), path, 0) {
        Some(path) => ctx.cons(Term::small(path as i64), root.term()),
        None => atoms::none(),
    };
    leaves.iter().rfold(end, |next, leaf| ctx.tuple(&[leaf.key(), leaf.value(), next]))
}

/// Puts some entries before `tail`, in the order of `maps:keys/1`, starting with path 0. Gives
/// `[Path | List]`, where the path is `[]` at the end.
#[inline]
fn list(
    ctx: &mut Ctx,
    map: Term,
    path: Term,
    mut tail: Term,
    item: impl Fn(&mut Ctx, Term, Term) -> Term,
) -> Term {
    let mut prepend = |key, value| {
        let head = item(ctx, key, value);
        tail = ctx.cons(head, tail);
    };
    let rest = match Map::known(map) {
        Map::Flat(flat) => {
            let entries = flat.keys().iter().zip(flat.values());
            entries.rev().for_each(|(&key, &value)| prepend(key, value));
            None
        }
        Map::Trie(root) => {
            let visit = |leaf: Leaf| prepend(leaf.key(), leaf.value());
            let backwards = release().lists_maps_in_iterator_order();
            let mut walk = Walk { budget: LIST_STEP, backwards, visit };
            walk.from(root.node().children(), as_index(path).unwrap_or(0), 0)
        }
    };
    ctx.cons(rest.map_or(Term::NIL, |path| Term::small(path as i64)), tail)
}

fn revalue(ctx: &mut Ctx, child: Term, next: &mut impl FnMut() -> Term) -> Term {
    match Leaf::of(child) {
        Some(leaf) => Leaf::new(ctx, leaf.key(), next()).term(),
        None => layout::map_branch(ctx, child, |ctx, child| revalue(ctx, child, next)),
    }
}
