//! The one routine that moves terms. It keeps sharing, and does not recurse.

use crate::arena::{MB, Region};
use crate::term::{Boxed, Term, release};
use crate::{bits, funs};
use eir_abi::layout::*;
use std::ops::Range;

/// The head of a cell that has moved. Its tail is the new term. In a boxed object that has moved, the
/// new term takes the place of the header.
const MOVED: u64 = 0;

pub trait Destination {
    fn alloc(&mut self, words: usize) -> *mut u64;

    /// A copy of a fun, where it takes more than copying its words.
    fn counted_fun(&mut self, _fun: Boxed) -> Option<*mut u64> {
        None
    }
}

#[inline(always)]
pub fn points_into(region: Region, word: u64) -> bool {
    // Hidden from the optimiser, which would work out both answers for every word.
    region.contains(word as usize) && crate::ctx::short_loop(word) & PRIMARY_MASK != TAG_IMMEDIATE
}

/// The size of an object that native code made, and which of its words are terms.
#[inline(always)]
pub fn extent(object: Boxed) -> (usize, Range<usize>) {
    const MAP_KIND_SHIFT: u32 = 6;
    let release = release();
    let terms_from = |first: usize, count: usize| (first + count, first..first + count);
    match object.subtag() {
        SUBTAG_TUPLE => terms_from(1, object.arity()),
        subtag if subtag == release.map_subtag() => {
            let children = ((object.header() >> 16) as u16).count_ones() as usize;
            match object.header() >> MAP_KIND_SHIFT & 3 {
                // SAFETY: a flatmap has its size there.
                0 => terms_from(2, 1 + unsafe { object.word(MAP_SIZE_WORD as usize) } as usize),
                1 => terms_from(1, children),
                _ => terms_from(2, children),
            }
        }
        SUBTAG_FUN => funs::extent(object),
        subtag if subtag == release.sub_binary_subtag() => bits::extent(object),
        _ => (1 + object.arity(), 0..0),
    }
}

/// How far from a term to fetch ahead. Terms that were made together are mostly reached together, but in
/// an order that the CPU cannot guess.
#[derive(Clone, Copy)]
pub struct Reach(u64);

impl Reach {
    /// For data that is in the cache. Beside it lie pages that are not mapped, which are slow to ask for.
    pub const NONE: Reach = Reach(0);
    pub const WIDE: Reach = Reach(1024);

    pub fn within(bytes: usize) -> Reach {
        if bytes > MB { Reach::WIDE } else { Reach::NONE }
    }

    #[inline(always)]
    pub fn prefetch(self, _pointer: u64) {
        #[cfg(target_arch = "x86_64")]
        for address in [_pointer.wrapping_sub(self.0), _pointer.wrapping_add(self.0)] {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch of any address is harmless.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
        }
    }
}

/// Moves the term in a slot, and all of `from` that it reaches. It goes depth first and from the
/// left, which is how most code will read the copy.
///
/// # Safety
/// The slot must hold a term that points into `from`, where no object may be used afterwards.
#[inline(always)]
pub unsafe fn evacuate(
    mut slot: *mut u64,
    from: Region,
    reach: Reach,
    to: &mut impl Destination,
    pending: &mut Vec<*mut u64>,
) {
    // SAFETY: each slot that is visited holds a term in `from`, so its object is whole or has moved.
    unsafe {
        let mut term = *slot;
        loop {
            reach.prefetch(term);
            if term & TAG_CONS != 0 {
                let cell = (term - TAG_CONS) as *mut [u64; 2];
                let [head, tail] = *cell;
                if head == MOVED {
                    *slot = tail;
                } else {
                    let copy = to.alloc(2);
                    copy.cast::<[u64; 2]>().write([head, tail]);
                    *slot = copy as u64 + TAG_CONS;
                    *cell = [MOVED, copy as u64 + TAG_CONS];
                    if points_into(from, head) {
                        if points_into(from, tail) {
                            pending.push(copy.add(1));
                        }
                        (slot, term) = (copy, head);
                        continue;
                    } else if points_into(from, tail) {
                        (slot, term) = (copy.add(1), tail);
                        continue;
                    }
                }
            } else {
                let object = (term - TAG_BOXED) as *mut u64;
                let header = *object;
                if header & PRIMARY_MASK != TAG_HEADER {
                    *slot = header;
                } else {
                    let (copy, terms) = if header & SUBTAG_MASK == SUBTAG_TUPLE {
                        let words = 1 + (header >> ARITY_SHIFT) as usize;
                        let copy = to.alloc(words);
                        *copy = header;
                        (copy, 1..words)
                    } else {
                        copy_other(Term::from_raw(term).as_boxed().unwrap_unchecked(), to)
                    };
                    *slot = copy as u64 + TAG_BOXED;
                    *object = copy as u64 + TAG_BOXED;
                    let mut leftmost = std::ptr::null_mut();
                    for index in terms.rev() {
                        let word = *object.add(index);
                        *copy.add(index) = word;
                        if points_into(from, word) {
                            if !<*mut u64>::is_null(leftmost) {
                                pending.push(leftmost);
                            }
                            (leftmost, term) = (copy.add(index), word);
                        }
                    }
                    if !leftmost.is_null() {
                        slot = leftmost;
                        continue;
                    }
                }
            }
            let Some(next) = pending.pop() else { return };
            (slot, term) = (next, *next);
        }
    }
}

/// Copies at least the words that are not terms, and says which are.
#[inline(always)]
fn copy_other(object: Boxed, to: &mut impl Destination) -> (*mut u64, Range<usize>) {
    let (words, terms) = if object.header() == FLOAT_HEADER { (2, 0..0) } else { extent(object) };
    if object.subtag() == SUBTAG_FUN
        && let Some(copy) = to.counted_fun(object)
    {
        return (copy, terms);
    }
    let copy = to.alloc(words);
    let raw_words = if terms.end == words { terms.start } else { words };
    // SAFETY: the room is fresh, and every object here has at least two words.
    unsafe {
        copy.copy_from_nonoverlapping(object.address(), 2);
        if raw_words > 2 {
            copy.copy_from_nonoverlapping(object.address(), raw_words);
        }
    }
    (copy, terms)
}
