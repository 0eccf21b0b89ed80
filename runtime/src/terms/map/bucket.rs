//! Leaves whose keys have the same hash in all its bits.
//!
//! Some versions of ERTS keep them in a sorted tuple, and others in more levels of nodes under hashes
//! that a NIF cannot compute. They are rare, so the VM arranges them and the result is copied.

use super::layout::{self, Leaf, MAX_FLAT, Map};
use super::{trie, walk};
use crate::ctx::Ctx;
use crate::term::Term;
use crate::terms::equal::equal;
use crate::terms::{UNKNOWN_WORK, as_index, hash};

fn leaves(bucket: Term) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    walk::each_leaf(layout::children(bucket), &mut |leaf| leaves.push(leaf));
    leaves
}

#[cold]
pub fn find(ctx: &mut Ctx, bucket: Term, key: Term) -> Option<Leaf> {
    leaves(bucket).into_iter().find(|leaf| equal(ctx, leaf.key(), key))
}

/// The new bucket, and whether it has one more leaf.
#[cold]
pub fn put(ctx: &mut Ctx, bucket: Term, hash: u64, key: Term, value: Term) -> (Term, bool) {
    let mut leaves = leaves(bucket);
    let before = leaves.len();
    leaves.retain(|leaf| !equal(ctx, leaf.key(), key));
    leaves.push(Leaf::new(ctx, key, value));
    ctx.memo.forget_leaf();
    (of(ctx, &leaves, hash), leaves.len() > before)
}

#[cold]
pub fn remove(ctx: &mut Ctx, bucket: Term, hash: u64, leaf: Leaf) -> Term {
    let mut leaves = leaves(bucket);
    leaves.retain(|&other| other != leaf);
    match *leaves {
        [alone] => alone.term(),
        _ => of(ctx, &leaves, hash),
    }
}

/// The bucket of two or more leaves.
#[cold]
pub fn of(ctx: &mut Ctx, leaves: &[Leaf], hash: u64) -> Term {
    ctx.charge(UNKNOWN_WORK * leaves.len());
    // Other keys make the VM's map a trie. Its values say which leaf stands where.
    let padding = (0..).map(Term::small).filter(|&key| hash::of_key(ctx, key) != hash);
    let keys: Vec<Term> =
        leaves.iter().map(|leaf| leaf.key()).chain(padding.take(MAX_FLAT)).collect();
    let numbers: Vec<Term> = (0..keys.len() as i64).map(Term::small).collect();
    ctx.with_scratch(|ctx, env| {
        let Some(Map::Trie(root)) = env.map(&keys, &numbers).and_then(Map::of) else {
            unreachable!("more than 32 distinct keys make a trie")
        };
        let model = trie::descend(root, hash);
        let Some(model) = model else { unreachable!("keys with one hash share a path") };
        imitate(ctx, model, leaves)
    })
}

fn imitate(ctx: &mut Ctx, model: Term, leaves: &[Leaf]) -> Term {
    match Leaf::of(model).and_then(|leaf| as_index(leaf.value())) {
        Some(number) => leaves[number].term(),
        None => layout::map_branch(ctx, model, |ctx, child| imitate(ctx, child, leaves)),
    }
}
