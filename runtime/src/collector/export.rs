//! Copying out to the process heap, which ends each run of a NIF.

use super::Heap;
use super::copy::{Destination, evacuate, extent, points_into};
use crate::erts::Env;
use crate::erts::heap::ProcessHeap;
use crate::term::{Boxed, Term};
use crate::{funs, settings};
use eir_abi::layout::*;

/// Once a term has been exported, no private term may be read, only exported.
pub struct Exporter<'a> {
    heap: &'a mut Heap,
    to: ProcessHeap,
}

/// The objects written to the process heap, kept in checking mode.
pub type Written = Vec<(*mut u64, usize)>;

struct Outside<'a> {
    heap: ProcessHeap,
    words: usize,
    written: Option<&'a mut Written>,
}

impl Destination for Outside<'_> {
    #[inline(always)]
    fn alloc(&mut self, words: usize) -> *mut u64 {
        let start = self.heap.alloc(words);
        self.words += words;
        if let Some(written) = &mut self.written {
            note(written, start, words);
        }
        start
    }

    #[inline(always)]
    fn counted_fun(&mut self, fun: Boxed) -> Option<*mut u64> {
        funs::export(self.heap.env(), fun)
    }
}

#[cold]
fn note(written: &mut Written, start: *mut u64, words: usize) {
    written.push((start, words));
}

impl Exporter<'_> {
    #[inline(always)]
    pub fn new(heap: &mut Heap, env: Env) -> Exporter<'_> {
        Exporter { to: ProcessHeap::new(env), heap }
    }

    /// Room that must be filled with one whole object of exported terms.
    #[inline(always)]
    pub fn alloc(&mut self, words: usize) -> *mut u64 {
        let start = self.to.alloc(words);
        if settings::checks_heap() {
            note(&mut self.heap.written, start, words);
        }
        start
    }

    #[inline(always)]
    pub fn term(&mut self, term: Term) -> Term {
        if self.heap.is_private(term) { export(self.heap, self.to.env(), term) } else { term }
    }

    /// A tuple of `first`, which are not private, and then `rest`.
    #[inline(always)]
    pub fn tuple<const N: usize>(&mut self, first: [Term; N], rest: &[Term]) -> Term {
        let tuple = self.alloc(1 + N + rest.len());
        // SAFETY: the room is fresh, and all of it is written.
        unsafe {
            *tuple = header((N + rest.len()) as u64, SUBTAG_TUPLE);
            tuple.add(1).cast::<[Term; N]>().write(first);
            for (index, &term) in rest.iter().enumerate() {
                *tuple.add(1 + N + index) = self.term(term).raw();
            }
            Term::from_object(tuple)
        }
    }

    /// In checking mode, panics unless the VM's collector can walk all that was written.
    #[inline(always)]
    pub fn finish(self, result: Term) -> Term {
        if settings::checks_heap() {
            check(self.heap, result);
        }
        result
    }
}

#[inline(never)]
fn export(heap: &mut Heap, env: Env, term: Term) -> Term {
    let mut slot = term.raw();
    let written = settings::checks_heap().then_some(&mut heap.written);
    let mut to = Outside { heap: ProcessHeap::new(env), words: 0, written };
    // SAFETY: the term is private, and private memory is given up after the export.
    let term = unsafe {
        evacuate(&raw mut slot, heap.private, &mut to, &mut heap.pending);
        Term::from_raw(slot)
    };
    heap.exported_bytes += to.words * size_of::<u64>();
    term
}

#[cold]
fn check(heap: &mut Heap, result: Term) {
    let (private, objects) = (heap.private, std::mem::take(&mut heap.written));
    let check_term = |word: u64| {
        assert!(!points_into(private, word), "a private term reached the process heap");
        assert!(word != FAIL && word & PRIMARY_MASK != TAG_HEADER, "{word:#x} is no term");
        // SAFETY: if it is no term, a crash here is better than one in the VM's collector.
        let term = unsafe { Term::from_raw(word) };
        if let Some(object) = term.as_boxed() {
            assert!(object.header() & PRIMARY_MASK == TAG_HEADER, "a boxed term has no header");
        } else if let Some((head, _)) = term.as_cons() {
            assert!(head.raw() & PRIMARY_MASK != TAG_HEADER, "a list starts with a header");
        }
        if let Some((negative, digits)) = term.as_big() {
            let least = if negative { SMALL_MIN.unsigned_abs() } else { SMALL_MAX as u64 };
            let top = digits.last().copied().unwrap_or(0);
            assert!(top > if digits.len() == 1 { least } else { 0 }, "a bignum is not canonical");
        }
        assert!(term.as_float().is_none_or(f64::is_finite), "a float is not finite");
    };
    check_term(result.raw());
    for (start, size) in objects {
        // SAFETY: the exporter wrote these words.
        let (words, object) =
            unsafe { (std::slice::from_raw_parts(start, size), Term::from_object(start)) };
        let (expected, terms) = match object.as_boxed() {
            Some(object) if words[0] & PRIMARY_MASK == TAG_HEADER => extent(object),
            _ => (2, 0..2),
        };
        assert!(size == expected && words[0] != 0, "an object does not fill its room");
        words[terms].iter().copied().for_each(check_term);
    }
}
