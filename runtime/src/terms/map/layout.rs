//! The objects that maps are made of.
//!
//! A flatmap is `[header, size, keys tuple, values...]`. A larger map is a trie on its keys' hashes,
//! four bits a level. Its root is `[header, size, children...]`, another node is
//! `[header, children...]`, and a leaf is the cons `[key | value]`. A header's bitmap says which of
//! the 16 children there are.

#![allow(unsafe_code)]

use crate::ctx::{Ctx, copy_words};
use crate::erts;
use crate::term::{Boxed, Term, release};
use eir_abi::layout::{
    FLATMAP_KEYS_WORD, FLATMAP_VALUES_WORD, MAP_SIZE_WORD, MAX_FLATMAP_SIZE, SUBTAG_TUPLE, header,
};
use std::cmp::Ordering;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub const MAX_FLAT: usize = MAX_FLATMAP_SIZE as usize;
const SIZE: usize = MAP_SIZE_WORD as usize;
const KEYS: usize = FLATMAP_KEYS_WORD as usize;
const VALUES: usize = FLATMAP_VALUES_WORD as usize;

const KIND_MASK: u64 = 3 << 6;
const KIND_NODE: u64 = 1 << 6;
const KIND_FULL_ROOT: u64 = 2 << 6;
const KIND_SPARSE_ROOT: u64 = 3 << 6;
const HAS_SIZE: u64 = 1 << 8;
const BITMAP_SHIFT: u32 = 16;

#[derive(Clone, Copy)]
pub enum Map {
    Flat(Flat),
    Trie(Root),
}

#[derive(Clone, Copy)]
pub struct Flat(Boxed);

#[derive(Clone, Copy)]
pub struct Root(Node<2>);

/// A node of a trie, whose children start at word `FIRST`.
#[derive(Clone, Copy)]
pub struct Node<const FIRST: usize = 1>(Boxed);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Leaf(Term);

/// A word that holds a term, in an object that nothing else can see.
#[derive(Clone, Copy)]
pub struct Slot(*mut Term);

/// The right to write to a map: its root, and those of its parts that were made after the root.
/// Only updates of this map can have linked them to it.
#[derive(Clone, Copy)]
pub struct Owner {
    floor: usize,
    span: usize,
}

impl Map {
    #[inline]
    pub fn of(term: Term) -> Option<Map> {
        term.as_boxed().filter(|object| object.subtag() == release().map_subtag()).map(Map::at)
    }

    /// For a term that generated code has tested.
    #[inline(always)]
    pub fn known(map: Term) -> Map {
        debug_assert!(Map::of(map).is_some());
        // SAFETY: the helpers that take a map are only called with one.
        Map::at(unsafe { map.as_boxed().unwrap_unchecked() })
    }

    #[inline(always)]
    fn at(object: Boxed) -> Map {
        match object.header() & KIND_MASK {
            0 => Map::Flat(Flat(object)),
            _ => Map::Trie(Root(Node(object))),
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Map::Flat(flat) => flat.size(),
            Map::Trie(root) => root.size(),
        }
    }
}

/// # Safety
/// The object must be written before it is read.
#[inline(always)]
unsafe fn boxed(address: *mut u64) -> Boxed {
    // SAFETY: the caller's promise, and the term is made with the tag that is tested for.
    unsafe { Term::from_object(address).as_boxed().unwrap_unchecked() }
}

/// A copy of an object's first `words` words.
///
/// # Safety
/// They must be the whole object.
#[inline(always)]
unsafe fn duplicate(ctx: &mut Ctx, object: Boxed, words: usize) -> Boxed {
    let copy = ctx.alloc(words);
    // SAFETY: the room is fresh, and the caller vouches for the source.
    unsafe {
        copy_words(object.address(), copy, words);
        boxed(copy)
    }
}

impl Flat {
    /// `keys` is a tuple of distinct keys in their order.
    #[inline]
    pub fn new(ctx: &mut Ctx, keys: Term, mut value: impl FnMut(usize) -> Term) -> Flat {
        let size = keys.as_tuple().map_or(0, <[Term]>::len);
        let map = ctx.alloc(VALUES + size);
        // SAFETY: the room is fresh, and all of it is written.
        unsafe {
            map.cast::<[u64; VALUES]>().write([
                release().flatmap_header(),
                size as u64,
                keys.raw(),
            ]);
            (0..size).for_each(|position| map.add(VALUES + position).write(value(position).raw()));
            Flat(boxed(map))
        }
    }

    #[inline]
    pub fn term(self) -> Term {
        self.0.term()
    }

    #[inline]
    pub fn size(self) -> usize {
        // SAFETY: every map has its size there.
        unsafe { self.0.word(SIZE) as usize }
    }

    #[inline]
    pub fn keys_tuple(self) -> Term {
        // SAFETY: a flatmap has its keys there.
        unsafe { Term::from_raw(self.0.word(KEYS)) }
    }

    #[inline]
    pub fn keys<'a>(self) -> &'a [Term] {
        // SAFETY: the keys are a tuple of the map's size.
        unsafe { self.keys_tuple().as_boxed().unwrap_unchecked().terms(1, self.size()) }
    }

    #[inline]
    pub fn values<'a>(self) -> &'a [Term] {
        // SAFETY: there is a value for each key.
        unsafe { self.0.terms(VALUES, self.size()) }
    }

    #[inline]
    pub fn copy(self, ctx: &mut Ctx) -> Flat {
        // SAFETY: that is a flatmap's extent.
        Flat(unsafe { duplicate(ctx, self.0, VALUES + self.size()) })
    }

    /// Of a flatmap that the caller owns.
    #[inline]
    pub fn slot(self, position: usize) -> Slot {
        assert!(position < self.size());
        Slot(self.0.address().wrapping_add(VALUES + position).cast())
    }
}

/// Baseline x86-64 lacks the instruction, and each level of a walk waits for the count.
static HAS_POPCNT: AtomicBool = AtomicBool::new(false);

pub fn detect_cpu() {
    #[cfg(target_arch = "x86_64")]
    HAS_POPCNT.store(is_x86_feature_detected!("popcnt"), Relaxed);
}

#[inline(always)]
fn count_bits(bits: u16) -> usize {
    if HAS_POPCNT.load(Relaxed) {
        #[cfg(target_arch = "x86_64")]
        {
            let mut count = usize::from(bits);
            // SAFETY: the CPU has the instruction. Without `pure` it cannot move ahead of that test.
            unsafe {
                std::arch::asm!("popcnt {0}, {0}", inout(reg) count, options(nomem, nostack))
            };
            return count;
        }
    }
    bits.count_ones() as usize
}

/// The bit of the child that the lowest four bits of a hash choose.
#[inline(always)]
pub fn bit(hash: u64) -> u16 {
    1 << (hash & 0xF)
}

impl<const FIRST: usize> Node<FIRST> {
    #[inline]
    fn header(bitmap: u16) -> u64 {
        let kind = match (FIRST, bitmap) {
            (1, _) => KIND_NODE,
            (_, u16::MAX) => KIND_FULL_ROOT | HAS_SIZE,
            _ => KIND_SPARSE_ROOT | HAS_SIZE,
        };
        u64::from(bitmap) << BITMAP_SHIFT | kind | release().map_subtag()
    }

    #[inline]
    pub fn term(self) -> Term {
        self.0.term()
    }

    #[inline(always)]
    pub fn bitmap(self) -> u16 {
        (self.0.header() >> BITMAP_SHIFT) as u16
    }

    #[inline(always)]
    pub fn children<'a>(self) -> &'a [Term] {
        // SAFETY: there is a child for each bit.
        unsafe { self.0.terms(FIRST, count_bits(self.bitmap())) }
    }

    /// Where the child for a hash is, or would be.
    #[inline(always)]
    fn position(self, hash: u64) -> usize {
        count_bits(self.bitmap() & (bit(hash) - 1))
    }

    #[inline(always)]
    pub fn has(self, hash: u64) -> bool {
        self.bitmap() & bit(hash) != 0
    }

    #[inline(always)]
    pub fn child(self, hash: u64) -> Option<Term> {
        self.slot(hash).map(Slot::get)
    }

    /// It may only be set in a node that the caller owns.
    #[inline(always)]
    pub fn slot(self, hash: u64) -> Option<Slot> {
        // The upper levels of a large map are full, and need no count before the next load.
        let position = match self.bitmap() {
            u16::MAX => (hash & 0xF) as usize,
            _ if self.has(hash) => self.position(hash),
            _ => return None,
        };
        Some(Slot(self.0.address().wrapping_add(FIRST + position).cast()))
    }

    #[inline]
    pub fn copy(self, ctx: &mut Ctx) -> Self {
        // SAFETY: that is a node's extent.
        Node(unsafe { duplicate(ctx, self.0, FIRST + self.children().len()) })
    }

    /// A copy with a child for a hash that has none.
    #[inline]
    pub fn with_child(self, ctx: &mut Ctx, hash: u64, child: Term) -> Self {
        assert!(!self.has(hash));
        let (at, words) = (FIRST + self.position(hash), FIRST + self.children().len());
        let (old, new) = (self.0.address(), ctx.alloc(words + 1));
        // SAFETY: the room is fresh and one word longer than the node, as the new bitmap says.
        unsafe {
            (1..words).for_each(|word| *new.add(word + usize::from(word >= at)) = *old.add(word));
            new.add(at).write(child.raw());
            new.write(Self::header(self.bitmap() | bit(hash)));
            Node(boxed(new))
        }
    }

    /// A copy without the child that a hash has.
    pub fn without_child(self, ctx: &mut Ctx, hash: u64) -> Self {
        assert!(self.has(hash));
        let (at, words) = (FIRST + self.position(hash), FIRST + self.children().len() - 1);
        let (old, new) = (self.0.address(), ctx.alloc(words));
        // SAFETY: the room is fresh and one word shorter than the node, as the new bitmap says.
        unsafe {
            (1..words).for_each(|word| *new.add(word) = *old.add(word + usize::from(word >= at)));
            new.write(Self::header(self.bitmap() & !bit(hash)));
            Node(boxed(new))
        }
    }
}

impl Node {
    /// For a child that is no leaf and lies above the buckets.
    #[inline(always)]
    pub fn known(child: Term) -> Node {
        // SAFETY: such a child is a node.
        Node(unsafe { child.as_boxed().unwrap_unchecked() })
    }

    #[inline]
    pub fn new<const N: usize>(ctx: &mut Ctx, bitmap: u16, children: [Term; N]) -> Node {
        assert!(count_bits(bitmap) == N);
        let node = ctx.alloc(1 + N);
        // SAFETY: the room is fresh, and gets a child for each bit.
        unsafe {
            node.write(Self::header(bitmap));
            node.add(1).cast::<[Term; N]>().write(children);
            Node(boxed(node))
        }
    }
}

/// The children of anything below a root but a leaf: a node, or a tuple of colliding leaves.
#[inline(always)]
pub fn children<'a>(branch: Term) -> &'a [Term] {
    branch.as_tuple().unwrap_or_else(|| Node::known(branch).children())
}

/// A copy of a node or a tuple of colliding leaves, with each child replaced.
pub fn map_branch(
    ctx: &mut Ctx,
    branch: Term,
    replace: impl FnMut(&mut Ctx, Term) -> Term,
) -> Term {
    map_children(ctx, Node::known(branch).0, 1, children(branch), replace).term()
}

#[inline]
fn map_children(
    ctx: &mut Ctx,
    object: Boxed,
    first: usize,
    children: &[Term],
    mut replace: impl FnMut(&mut Ctx, Term) -> Term,
) -> Boxed {
    // SAFETY: both callers give the children that end the object, and where they start.
    let copy = unsafe { duplicate(ctx, object, first + children.len()) };
    for (position, &child) in children.iter().enumerate() {
        Slot(copy.address().wrapping_add(first + position).cast()).set(replace(ctx, child));
    }
    copy
}

impl Root {
    /// It is no map until it has more keys than a flatmap.
    pub fn empty(ctx: &mut Ctx) -> Root {
        let root = ctx.alloc(2);
        // SAFETY: the room is fresh, and a root with no children is only its header and size.
        unsafe {
            root.cast::<[u64; 2]>().write([Node::<2>::header(0), 0]);
            Root(Node(boxed(root)))
        }
    }

    #[inline(always)]
    pub fn node(self) -> Node<2> {
        self.0
    }

    #[inline]
    pub fn term(self) -> Term {
        self.0.term()
    }

    #[inline]
    pub fn size(self) -> usize {
        // SAFETY: every map has its size there.
        unsafe { self.0.0.word(SIZE) as usize }
    }

    #[inline]
    pub fn copy(self, ctx: &mut Ctx) -> Root {
        Root(self.0.copy(ctx))
    }

    /// A copy with each child replaced.
    pub fn map(self, ctx: &mut Ctx, replace: impl FnMut(&mut Ctx, Term) -> Term) -> Root {
        Root(Node(map_children(ctx, self.0.0, 2, self.0.children(), replace)))
    }

    /// The root of a node that the caller owns, after it has gained or lost a key.
    #[inline]
    pub fn resized(node: Node<2>, change: i64) -> Root {
        // SAFETY: a root has its size there, and nothing else can see this one.
        unsafe { *node.0.address().add(SIZE) = node.0.word(SIZE).wrapping_add_signed(change) };
        Root(node)
    }
}

impl Leaf {
    #[inline(always)]
    pub fn new(ctx: &mut Ctx, key: Term, value: Term) -> Leaf {
        Leaf(ctx.cons(key, value))
    }

    #[inline(always)]
    pub fn of(child: Term) -> Option<Leaf> {
        // A child is never an immediate, so one bit tells.
        (child.raw() & 1 != 0).then_some(Leaf(child))
    }

    #[inline(always)]
    pub fn term(self) -> Term {
        self.0
    }

    #[inline(always)]
    pub fn key(self) -> Term {
        self.slot(0).get()
    }

    #[inline(always)]
    pub fn value(self) -> Term {
        self.slot(1).get()
    }

    /// Of a leaf that the caller owns.
    #[inline(always)]
    pub fn set_key(self, key: Term) {
        self.slot(0).set(key);
    }

    /// Of a leaf that the caller owns.
    #[inline(always)]
    pub fn set_value(self, value: Term) {
        self.slot(1).set(value);
    }

    #[inline(always)]
    fn slot(self, word: usize) -> Slot {
        Slot(((self.0.raw() - 1) as *mut Term).wrapping_add(word))
    }
}

impl Slot {
    #[inline(always)]
    pub fn get(self) -> Term {
        // SAFETY: a slot lies in an object and holds a term.
        unsafe { *self.0 }
    }

    #[inline(always)]
    pub fn set(self, term: Term) {
        // SAFETY: slots are only set in young objects that nothing else can see.
        unsafe { *self.0 = term }
    }
}

impl Owner {
    /// For a young root that nothing else refers to.
    #[inline(always)]
    pub fn of(ctx: &Ctx, root: Term) -> Owner {
        let floor = root.raw() as usize;
        Owner { floor, span: ctx.abi.hp as usize - floor }
    }

    #[inline(always)]
    pub fn owns(self, part: Term) -> bool {
        (part.raw() as usize).wrapping_sub(self.floor) < self.span
    }
}

/// The VM's API has no strict order of its own, but it compares the keys of two maps strictly.
pub fn compare_as_keys_in_vm(a: Term, b: Term) -> Ordering {
    let keys = [a, b].map(|key| [header(1, SUBTAG_TUPLE), key.raw()]);
    // SAFETY: these are two tuples and two flatmaps, which outlive the call that reads them.
    unsafe {
        let maps = [&keys[0], &keys[1]].map(|keys| {
            [release().flatmap_header(), 1, Term::from_object(keys.as_ptr()).raw(), Term::NIL.raw()]
        });
        erts::compare(Term::from_object(maps[0].as_ptr()), Term::from_object(maps[1].as_ptr()))
    }
}

/// Leaves a hint for generated code, which other threads run too.
#[inline]
pub fn note_position(address: usize, position: usize) {
    // SAFETY: generated code gives the address of a word that is only accessed atomically.
    unsafe { AtomicU64::from_ptr(address as *mut u64) }.store(position as u64, Relaxed);
}
