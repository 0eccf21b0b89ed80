//! Maps, in the VM's own layout and order.

mod bucket;
mod bulk;
mod flat;
mod layout;
mod memo;
mod trie;
mod walk;

pub use layout::{Flat, Map, compare_as_keys_in_vm, detect_cpu};
pub use memo::Memo;

use super::equal::{self, equal};
use super::hash;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use crate::{atoms, erts};
use layout::{Leaf, MAX_FLAT, Owner, Root};

export! {
    #[inline(always)]
    fn map_get(ctx: &mut Ctx, map: Term, key: Term) -> Fallible {
        // An immediate key needs no call, and so no register is saved for one.
        match Map::known(map) {
            Map::Flat(flat) if key.is_immediate() => return get_from_flat(ctx, flat, key),
            Map::Trie(root) if let Some(hash) = hash::at_a_glance(key) => {
                match trie::descend(root, hash).map(Leaf::of) {
                    Some(Some(leaf)) if leaf.key() == key => return found(ctx, map, leaf),
                    Some(None) => {}
                    _ => return Fallible::FAIL,
                }
            }
            _ => {}
        }
        get_any(ctx, map, key)
    }

    fn map_get_noting(ctx: &mut Ctx, map: Term, key: Term, hint: usize) -> Fallible {
        let Map::Flat(flat) = Map::known(map) else { return map_get(ctx, map, key) };
        let position = flat.keys().iter().position(|&other| other == key);
        position.inspect(|&at| layout::note_position(hint, at)).map(|at| flat.values()[at]).into()
    }

    fn map_put(ctx: &mut Ctx, map: Term, key: Term, value: Term) -> Term {
        match Map::known(map) {
            Map::Flat(flat) => put_in_flat(ctx, flat, false, key, value),
            Map::Trie(root) => {
                let root = root.copy(ctx);
                trie::put(ctx, root, key, value).term()
            }
        }
    }

    fn map_remove(ctx: &mut Ctx, map: Term, key: Term) -> Term {
        // The result counts as owned, so it cannot be the argument.
        remove(ctx, map, key, Root::copy).unwrap_or_else(|| own(ctx, map))
    }

    fn own(ctx: &mut Ctx, map: Term) -> Term {
        // A loop may be entered with any term, and test it only later.
        match Map::of(map) {
            Some(Map::Flat(flat)) => flat.copy(ctx).term(),
            Some(Map::Trie(root)) => root.copy(ctx).term(),
            None => ctx.memo.disown_tuple(map),
        }
    }

    fn map_put_owned(ctx: &mut Ctx, map: Term, key: Term, value: Term) -> Term {
        match leaf_just_found(ctx, map) {
            Some(leaf) if equal::at_a_glance(leaf.key(), key) == Some(true) => {
                leaf.set_value(value);
                map
            }
            _ => put_owned(ctx, map, key, value),
        }
    }

    fn map_remove_owned(ctx: &mut Ctx, map: Term, key: Term) -> Term {
        ctx.memo.forget_leaf();
        remove(ctx, map, key, |root, ctx| own_trie(ctx, root)).unwrap_or(map)
    }
}

/// A root that can be written to, for one that nothing else refers to.
#[inline(always)]
fn own_trie(ctx: &mut Ctx, root: Root) -> Root {
    if ctx.is_young(root.term()) { root } else { root.copy(ctx) }
}

#[inline(always)]
fn get_from_flat(ctx: &mut Ctx, flat: Flat, key: Term) -> Fallible {
    flat::position(ctx, flat, key).map(|at| flat.values()[at]).into()
}

#[inline(always)]
fn found(ctx: &mut Ctx, map: Term, leaf: Leaf) -> Fallible {
    ctx.memo.note_leaf(map, leaf);
    leaf.value().into()
}

#[inline(never)]
fn get_any(ctx: &mut Ctx, map: Term, key: Term) -> Fallible {
    match Map::known(map) {
        Map::Flat(flat) => get_from_flat(ctx, flat, key),
        Map::Trie(root) => {
            let hash = hash::of_key(ctx, key);
            trie::find(ctx, root, key, hash).map_or(Fallible::FAIL, |leaf| found(ctx, map, leaf))
        }
    }
}

/// The leaf of an owned map that the last get found, if it can be written to. A put often follows a
/// get of the same key.
#[inline(always)]
fn leaf_just_found(ctx: &Ctx, map: Term) -> Option<Leaf> {
    ctx.memo.leaf(map).filter(|leaf| ctx.is_young(map) && Owner::of(ctx, map).owns(leaf.term()))
}

#[inline(never)]
fn put_owned(ctx: &mut Ctx, map: Term, key: Term, value: Term) -> Term {
    match (Map::known(map), leaf_just_found(ctx, map)) {
        (Map::Flat(flat), _) => put_in_flat(ctx, flat, ctx.is_young(map), key, value),
        (_, Some(leaf)) if equal(ctx, leaf.key(), key) => {
            trie::overwrite(leaf, key, value);
            map
        }
        (Map::Trie(root), _) => {
            let root = own_trie(ctx, root);
            trie::put(ctx, root, key, value).term()
        }
    }
}

#[inline(always)]
fn put_in_flat(ctx: &mut Ctx, flat: Flat, in_place: bool, key: Term, value: Term) -> Term {
    let Some(at) = flat::position(ctx, flat, key) else {
        return flat::insert(ctx, flat, key, value);
    };
    let flat = if in_place { flat } else { flat.copy(ctx) };
    flat.slot(at).set(value);
    flat.term()
}

/// `None` if the key is not there.
#[inline]
fn remove(ctx: &mut Ctx, map: Term, key: Term, own: fn(Root, &mut Ctx) -> Root) -> Option<Term> {
    let root = match Map::known(map) {
        Map::Trie(root) => root,
        Map::Flat(flat) => {
            return flat::position(ctx, flat, key).map(|at| flat::remove(ctx, flat, at).term());
        }
    };
    let hash = hash::of_key(ctx, key);
    let leaf = trie::find(ctx, root, key, hash)?;
    if root.size() == MAX_FLAT + 1 {
        return Some(flat::from_trie(ctx, root, Some(leaf.key())).term());
    }
    let root = own(root, ctx);
    Some(trie::remove(ctx, root, leaf, hash).term())
}

/// Grows a map here and in the VM. Its equality is structural, so it sees any difference in a header,
/// in the order of keys or in the shape of the trie.
pub fn self_test(ctx: &mut Ctx) -> Result<(), &'static str> {
    ctx.with_scratch(|ctx, env| {
        let mut keys = vec![atoms::undefined(), Term::TRUE, atoms::error(), Term::FALSE, Term::NIL];
        keys.extend([ctx.float(-1.5), ctx.float(0.0), ctx.float(-0.0), env.binary(b"key")]);
        keys.extend([ctx.tuple(&[Term::TRUE]), ctx.tuple(&[atoms::error()])]);
        keys.extend((0..128).map(|number| Term::small(64 - number)));
        let (mut ours, mut theirs) = (env.empty_map(), env.empty_map());
        let mut agrees = Map::of(ours).is_some();
        for &key in &keys {
            if !agrees {
                break;
            }
            ours = map_put(ctx, ours, key, key);
            theirs = env.map_put(theirs, key, key).unwrap_or(Term::NIL);
            agrees = erts::is_identical(ours, theirs);
        }
        ctx.memo.forget();
        agrees.then_some(()).ok_or("the layout of maps")
    })
}
