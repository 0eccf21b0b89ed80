//! What a helper may do with the running call: allocate in the nursery and account for its work.

#![allow(unsafe_code)]

use crate::arena::Counters;
use crate::bits;
use crate::collector::Heap;
use crate::erts::{Env, OwnedEnv};
use crate::redo::{self, LONG_WORK, Stop};
use crate::schedule::Slice;
use crate::stack::Stack;
use crate::term::Term;
use crate::terms;
use eir_abi::context::Context;
use eir_abi::layout::{FLOAT_HEADER, SUBTAG_TUPLE, header};
use std::mem::MaybeUninit;

/// No single object in the nursery may be larger. It has room for the largest tuple.
pub const MAX_OBJECT_WORDS: usize = 1 << 25;
/// To fill a larger object, and to copy it out, is long work.
const LONG_OBJECT_WORDS: usize = 3 << 16;

#[repr(C)]
pub struct Ctx {
    pub abi: Context,
    /// Helpers allocate no further than this.
    pub nursery_end: usize,
    pub env: Env,
    pub scratch: OwnedEnv,
    pub binaries: bits::Store,
    pub memo: terms::Memo,
    pub stack: Stack,
    pub heap: Heap,
    pub slice: Slice,
    pub counters: &'static Counters,
    /// The most bytes that a slice may keep in the stack and the older generation.
    pub capacity: usize,
    /// The companion checks the linked modules before a call, but not before it resumes one.
    pub are_links_checked: bool,
    /// The machine stack pointer to go back to if a helper unwinds.
    pub landing: usize,
}

/// Gives a word back, and keeps the loop that it is in from being unrolled, vectorised or made a
/// `memcpy`. For a few words, setting those up costs more than the loop.
#[inline(always)]
pub fn short_loop(mut word: u64) -> u64 {
    // SAFETY: it is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) word, options(nomem, nostack, preserves_flags))
    };
    word
}

/// Copies words. Up to the size of a map's node, that takes no call, and few branches to mispredict.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub unsafe fn copy_words(from: *const u64, to: *mut u64, count: usize) {
    /// Two pieces that may overlap cover any count from `N` to twice that.
    #[inline(always)]
    unsafe fn ends<const N: usize>(from: *const u64, to: *mut u64, count: usize) {
        // SAFETY: both pieces lie within `count` words.
        [0, count - N].into_iter().for_each(|at| unsafe {
            to.add(at).cast::<[u64; N]>().write(from.add(at).cast::<[u64; N]>().read())
        });
    }
    // SAFETY: the caller's promise.
    unsafe {
        match count {
            10..=20 => ends::<10>(from, to, count),
            4..=8 => ends::<4>(from, to, count),
            2..4 => ends::<2>(from, to, count),
            9 => ends::<6>(from, to, count),
            _ => to.copy_from_nonoverlapping(from, count),
        }
    }
}

impl Ctx {
    /// The first of the words that generated code left, where its exit says that they are terms.
    #[inline(always)]
    pub fn words<'a>(&self, count: usize) -> &'a [Term] {
        // SAFETY: they are not written again until generated code is next entered.
        unsafe { std::slice::from_raw_parts(self.abi.words[..count].as_ptr().cast(), count) }
    }

    #[inline(always)]
    pub fn set_words(&mut self, terms: &[Term]) {
        for (word, term) in self.abi.words.iter_mut().zip(terms) {
            *word = short_loop(term.raw());
        }
    }

    /// Room for whole objects in ERTS's layout. The nursery is never walked, so a part that no term
    /// reaches may stay unwritten.
    #[inline]
    pub fn alloc(&mut self, words: usize) -> *mut u64 {
        let start = self.abi.hp;
        if words > LONG_OBJECT_WORDS {
            redo::allow_long_work();
        }
        if words > MAX_OBJECT_WORDS || start as usize + words * 8 > self.nursery_end {
            Stop::Fault.unwind();
        }
        self.abi.hp = start.wrapping_add(words);
        start
    }

    /// Gives back the nursery from `end` on.
    ///
    /// # Safety
    /// `end` must lie in what this helper allocated, and nothing after it may be in use.
    #[inline]
    pub unsafe fn truncate(&mut self, end: *mut u64) {
        self.abi.hp = end;
    }

    /// Brings the next poll nearer. A unit is about what it costs to allocate a byte, a quarter of a
    /// nanosecond. Allocation counts by itself.
    #[inline]
    pub fn charge(&mut self, work: usize) {
        // Generated code lowers the limit further, and must not take it below zero.
        self.abi.limit = self.abi.limit.saturating_sub(work).max(self.abi.young_start / 2);
    }

    /// Charges for work that is still to come, or that more may follow with no poll between. If a poll
    /// is then long overdue, the slice moves to a dirty scheduler: see [`redo`].
    #[inline]
    pub fn afford(&mut self, work: usize) {
        self.charge(work);
        if self.abi.hp as usize > self.abi.limit + LONG_WORK {
            redo::allow_long_work();
            self.abi.limit = self.abi.hp as usize - 1;
        }
    }

    #[inline]
    pub fn is_poll_due(&self) -> bool {
        self.abi.hp as usize > self.abi.limit
    }

    /// Whether the term was made since the last collection, so that its owner may update it.
    #[inline]
    pub fn is_young(&self, term: Term) -> bool {
        !term.is_immediate()
            && (term.raw() as usize).wrapping_sub(self.abi.young_start) < self.abi.young_bytes
    }

    /// Sets an element of a tuple that nobody else can see. False if the tuple is no longer young.
    #[inline]
    pub fn overwrite_field(&mut self, tuple: Term, index: usize, value: Term) -> bool {
        let field = tuple.as_boxed().filter(|it| index < it.arity() && self.is_young(tuple));
        // SAFETY: the word is an element of a tuple in our own nursery, where any term may be stored.
        field.map(|it| unsafe { it.address().add(1 + index).write(value.raw()) }).is_some()
    }

    /// Runs `work` with an environment whose terms die when it returns. Unlike the caller's
    /// environment, it may be given terms of the nursery.
    pub fn with_scratch<T>(&mut self, work: impl FnOnce(&mut Ctx, Env) -> T) -> T {
        let env = self.scratch.env();
        let result = work(self, env);
        self.scratch.clear();
        result
    }

    #[inline]
    pub fn cons(&mut self, head: Term, tail: Term) -> Term {
        let cell = self.alloc(2);
        // SAFETY: both words are ours, and are written here.
        unsafe {
            cell.cast::<[Term; 2]>().write([head, tail]);
            Term::from_cell(cell)
        }
    }

    #[inline]
    pub fn float(&mut self, value: f64) -> Term {
        // SAFETY: that is a float's layout.
        unsafe { self.object(&[FLOAT_HEADER, value.to_bits()]) }
    }

    /// # Safety
    /// The words, header first, must be a well-formed object.
    #[inline]
    pub unsafe fn object(&mut self, words: &[u64]) -> Term {
        let object = self.alloc(words.len());
        // SAFETY: the room is fresh, and the caller vouches for the contents.
        unsafe {
            object.copy_from_nonoverlapping(words.as_ptr(), words.len());
            Term::from_object(object)
        }
    }

    #[inline]
    pub fn tuple(&mut self, elements: &[Term]) -> Term {
        self.tuple_with(elements.len(), |index| elements[index])
    }

    /// Asks for the elements in order.
    #[inline]
    pub fn tuple_with(&mut self, arity: usize, mut element: impl FnMut(usize) -> Term) -> Term {
        if arity == 0 {
            return Term::empty_tuple();
        }
        let tuple = self.alloc(arity + 1);
        // SAFETY: the room is fresh, and all of it is written before the term exists.
        unsafe {
            tuple.write(header(arity as u64, SUBTAG_TUPLE));
            let slots: &mut [MaybeUninit<Term>] =
                std::slice::from_raw_parts_mut(tuple.add(1).cast(), arity);
            for (index, slot) in slots.iter_mut().enumerate() {
                slot.write(element(index));
            }
            Term::from_object(tuple)
        }
    }

    /// A copy of a tuple's elements, with another at `index`.
    #[inline]
    pub fn tuple_but(&mut self, fields: &[Term], index: usize, value: Term) -> Term {
        assert!(index < fields.len());
        let tuple = self.alloc(fields.len() + 1);
        // SAFETY: the room is fresh, and the fields fill it.
        unsafe {
            tuple.write(header(fields.len() as u64, SUBTAG_TUPLE));
            copy_words(fields.as_ptr().cast(), tuple.add(1), fields.len());
            tuple.add(1 + index).write(value.raw());
            Term::from_object(tuple)
        }
    }

    /// The tuple of several rows of elements, one after the other.
    #[inline]
    pub fn tuple_of(&mut self, rows: &[&[Term]]) -> Term {
        let arity: usize = rows.iter().map(|row| row.len()).sum();
        if arity == 0 {
            return Term::empty_tuple();
        }
        let tuple = self.alloc(arity + 1);
        // SAFETY: the room is fresh, and the rows fill it.
        unsafe {
            tuple.write(header(arity as u64, SUBTAG_TUPLE));
            rows.iter().fold(tuple.add(1).cast::<Term>(), |next, row| {
                next.copy_from_nonoverlapping(row.as_ptr(), row.len());
                next.add(row.len())
            });
            Term::from_object(tuple)
        }
    }

    #[inline]
    pub fn list(&mut self, elements: impl DoubleEndedIterator<Item = Term>, tail: Term) -> Term {
        elements.rfold(tail, |tail, head| self.cons(head, tail))
    }
}
