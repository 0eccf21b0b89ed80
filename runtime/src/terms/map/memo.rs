//! What recent map operations found out, for the next ones to reuse.

use super::layout::{Flat, Leaf, MAX_FLAT};
use crate::term::Term;

/// It holds terms that the collector does not know of, so it must forget them when terms move.
pub struct Memo {
    /// The last trie in which a key was found, with the leaf.
    found: (Term, Term),
    /// The last tuples that updates in place have had to copy, and that only their loops can see.
    owned_tuples: [Term; 4],
    /// The last pair of immediates that was hashed. This one never goes stale.
    pair: Option<([Term; 2], u64)>,
    /// A bit for each size that has an entry in `growths`, and in `shapes`.
    known_growths: u64,
    known_shapes: u64,
    /// By size, the last keys tuple that gained a key: itself, the result, and the key's position.
    growths: [(Term, Term, usize); MAX_FLAT],
    /// By size, the last keys tuple made from unsorted entries, and which entry gave each key.
    shapes: [(Term, [u8; MAX_FLAT]); MAX_FLAT + 1],
}

impl Default for Memo {
    fn default() -> Memo {
        Memo {
            found: (Term::NIL, Term::NIL),
            owned_tuples: [Term::NIL; _],
            pair: None,
            known_growths: 0,
            known_shapes: 0,
            growths: [(Term::NIL, Term::NIL, 0); _],
            shapes: [(Term::NIL, [0; _]); _],
        }
    }
}

impl Memo {
    #[inline]
    pub fn forget(&mut self) {
        self.forget_leaf();
        (self.known_growths, self.known_shapes) = (0, 0);
        self.owned_tuples = [Term::NIL; _];
    }

    #[inline]
    pub fn owns_tuple(&self, tuple: Term) -> bool {
        self.owned_tuples.contains(&tuple)
    }

    pub fn own_tuple(&mut self, tuple: Term) -> Term {
        self.owned_tuples.rotate_right(1);
        self.owned_tuples[0] = tuple;
        tuple
    }

    /// A tuple that comes into a loop may be shared, so its first update copies it.
    pub fn disown_tuple(&mut self, tuple: Term) -> Term {
        self.owned_tuples = self.owned_tuples.map(|it| if it == tuple { Term::NIL } else { it });
        tuple
    }

    #[inline(always)]
    pub fn note_pair_hash(&mut self, pair: [Term; 2], hash: u64) {
        self.pair = Some((pair, hash));
    }

    #[inline(always)]
    pub fn pair_hash(&self, [first, second]: [Term; 2]) -> Option<u64> {
        // One branch, for half of a pair is often the same as in the last one.
        let differs = |[a, b]: [Term; 2]| (a.raw() ^ first.raw()) | (b.raw() ^ second.raw());
        self.pair.filter(|&(pair, _)| differs(pair) == 0).map(|(_, hash)| hash)
    }

    /// For when a leaf may have left a map that is updated in place.
    #[inline]
    pub(super) fn forget_leaf(&mut self) {
        self.found.0 = Term::NIL;
    }

    #[inline(always)]
    pub(super) fn note_leaf(&mut self, map: Term, leaf: Leaf) {
        self.found = (map, leaf.term());
    }

    #[inline(always)]
    pub(super) fn leaf(&self, map: Term) -> Option<Leaf> {
        if self.found.0 == map { Leaf::of(self.found.1) } else { None }
    }

    #[inline]
    pub(super) fn note_growth(&mut self, map: Flat, grown: Term, position: usize) {
        self.known_growths |= 1 << map.size();
        self.growths[map.size()] = (map.keys_tuple(), grown, position);
    }

    #[inline]
    pub(super) fn growth(&self, map: Flat) -> Option<(Term, usize)> {
        let (keys, grown, position) = self.growths[map.size()];
        (self.known_growths >> map.size() & 1 != 0 && keys == map.keys_tuple())
            .then_some((grown, position))
    }

    #[inline]
    pub(super) fn note_shape(&mut self, size: usize, keys: Term, sources: [u8; MAX_FLAT]) {
        self.known_shapes |= 1 << size;
        self.shapes[size] = (keys, sources);
    }

    #[inline]
    pub(super) fn shape(&self, size: usize) -> Option<(Term, [u8; MAX_FLAT])> {
        (self.known_shapes >> size & 1 != 0).then(|| self.shapes[size])
    }
}
