//! Copying out to the process heap, which ends each run of a NIF.

use super::Heap;
use super::copy::{Destination, evacuate};
use crate::erts::Env;
use crate::erts::heap::ProcessHeap;
use crate::term::{Boxed, Term};
use crate::{check, funs, settings};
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
            check::exported(self.heap.private, result, &std::mem::take(&mut self.heap.written));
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
