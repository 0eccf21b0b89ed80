//! Maps of more than 32 keys.
//!
//! An update takes a root that the caller owns. It writes to the nodes that were made after that
//! root and copies the others, so a run of updates copies each node once.

use super::bucket;
use super::layout::{Leaf, Node, Owner, Root, bit};
use crate::ctx::Ctx;
use crate::term::{Term, release};
use crate::terms::equal::equal;
use crate::terms::hash;

/// Hash bits for each level.
pub const LEVEL_BITS: u32 = 4;

/// How many levels of nodes use up the hash. Below them lie buckets.
#[inline(always)]
fn levels() -> u32 {
    if release().has_wide_hash() { 16 } else { 8 }
}

/// The leaf or bucket that a hash leads to.
#[inline(always)]
pub fn descend(root: Root, mut hash: u64) -> Option<Term> {
    let mut child = root.node().child(hash)?;
    for _ in 1..levels() {
        if Leaf::of(child).is_some() {
            break;
        }
        hash >>= LEVEL_BITS;
        child = Node::known(child).child(hash)?;
    }
    Some(child)
}

#[inline(always)]
pub fn find(ctx: &mut Ctx, root: Root, key: Term, hash: u64) -> Option<Leaf> {
    let end = descend(root, hash)?;
    match Leaf::of(end) {
        Some(leaf) => equal(ctx, leaf.key(), key).then_some(leaf),
        None => bucket::find(ctx, end, key),
    }
}

#[inline(always)]
fn is_bucket_depth(depth: u32) -> bool {
    depth >= 8 && depth == levels()
}

/// The key to store when a leaf gets a new value. The VM stores the new key, which can only be told
/// from the old while the two zeros are the same key. Keeping the old lets the new one die young.
#[inline(always)]
fn surviving_key(leaf: Leaf, key: Term) -> Term {
    if release().zeros_differ() { leaf.key() } else { key }
}

/// Of a leaf that the caller owns.
#[inline(always)]
pub fn overwrite(leaf: Leaf, key: Term, value: Term) {
    leaf.set_key(surviving_key(leaf, key));
    leaf.set_value(value);
}

#[inline(never)]
pub fn put(ctx: &mut Ctx, root: Root, key: Term, value: Term) -> Root {
    let owner = Owner::of(ctx, root.term());
    let whole_hash = hash::of_key(ctx, key);
    let (mut depth, mut hash) = (1, whole_hash);
    let Some(mut slot) = root.node().slot(hash) else {
        let leaf = Leaf::new(ctx, key, value);
        return Root::resized(root.node().with_child(ctx, hash, leaf.term()), 1);
    };
    let grown = loop {
        let child = slot.get();
        hash >>= LEVEL_BITS;
        if let Some(leaf) = Leaf::of(child) {
            if !equal(ctx, leaf.key(), key) {
                let new = Leaf::new(ctx, key, value);
                let leaf_hash = hash::of_key(ctx, leaf.key());
                break fork(ctx, [(leaf, leaf_hash), (new, whole_hash)], depth);
            }
            if owner.owns(child) {
                overwrite(leaf, key, value);
            } else {
                slot.set(Leaf::new(ctx, surviving_key(leaf, key), value).term());
            }
            return root;
        }
        if is_bucket_depth(depth) {
            let (bucket, grew) = bucket::put(ctx, child, whole_hash, key, value);
            slot.set(bucket);
            return Root::resized(root.node(), grew.into());
        }
        let mut node = Node::known(child);
        if !owner.owns(child) && node.has(hash) {
            node = node.copy(ctx);
            slot.set(node.term());
        }
        match node.slot(hash) {
            Some(next) => (slot, depth) = (next, depth + 1),
            None => {
                let leaf = Leaf::new(ctx, key, value);
                break node.with_child(ctx, hash, leaf.term()).term();
            }
        }
    };
    slot.set(grown);
    Root::resized(root.node(), 1)
}

/// The subtree at `depth` that holds just two leaves, given with their whole hashes.
#[inline]
fn fork(ctx: &mut Ctx, [(a, a_hash), (b, b_hash)]: [(Leaf, u64); 2], depth: u32) -> Term {
    let parting = ((a_hash ^ b_hash).trailing_zeros() / LEVEL_BITS).min(levels());
    let bit_at = |hash: u64, depth: u32| bit(hash >> (depth * LEVEL_BITS));
    let bottom = if parting == levels() {
        bucket::of(ctx, &[a, b], a_hash)
    } else {
        let (a_bit, b_bit) = (bit_at(a_hash, parting), bit_at(b_hash, parting));
        let children = if a_bit < b_bit { [a, b] } else { [b, a] };
        Node::new(ctx, a_bit | b_bit, children.map(Leaf::term)).term()
    };
    (depth..parting)
        .rfold(bottom, |child, depth| Node::new(ctx, bit_at(a_hash, depth), [child]).term())
}

/// Without one of its leaves, whose key has this hash.
pub fn remove(ctx: &mut Ctx, root: Root, leaf: Leaf, hash: u64) -> Root {
    let removal = Removal { owner: Owner::of(ctx, root.term()), leaf, hash };
    let node = match root.node().slot(hash) {
        Some(slot) if slot.get() != leaf.term() => {
            slot.set(removal.below(ctx, slot.get(), 1));
            root.node()
        }
        _ => root.node().without_child(ctx, hash),
    };
    Root::resized(node, -1)
}

struct Removal {
    owner: Owner,
    leaf: Leaf,
    hash: u64,
}

impl Removal {
    /// What takes the place of a branch that holds the leaf. A leaf left alone moves up.
    fn below(&self, ctx: &mut Ctx, branch: Term, depth: u32) -> Term {
        if is_bucket_depth(depth) {
            return bucket::remove(ctx, branch, self.hash, self.leaf);
        }
        let (node, hash) = (Node::known(branch), self.hash >> (depth * LEVEL_BITS));
        let Some(child) = node.child(hash).filter(|&child| child != self.leaf.term()) else {
            return match *node.children() {
                [a, b] if Leaf::of(a).and(Leaf::of(b)).is_some() => {
                    if a == self.leaf.term() {
                        b
                    } else {
                        a
                    }
                }
                _ => node.without_child(ctx, hash).term(),
            };
        };
        let child = self.below(ctx, child, depth + 1);
        if node.children().len() == 1 && Leaf::of(child).is_some() {
            return child;
        }
        let node = if self.owner.owns(branch) { node } else { node.copy(ctx) };
        if let Some(slot) = node.slot(hash) {
            slot.set(child);
        }
        node.term()
    }
}
