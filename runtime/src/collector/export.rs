//! Copying out to the process heap, which ends each run of a NIF.

use super::Heap;
use super::copy::{Destination, Reach, evacuate};
use crate::erts::Env;
use crate::erts::heap::{ProcessHeap, Run};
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

struct Outside<'a, const CHECKS: bool> {
    run: Run,
    words: usize,
    written: &'a mut Written,
}

impl<const CHECKS: bool> Destination for Outside<'_, CHECKS> {
    #[inline(always)]
    fn alloc(&mut self, words: usize) -> *mut u64 {
        let start = self.run.alloc(words);
        self.words += words;
        if CHECKS {
            note(self.written, start, words);
        }
        start
    }

    #[inline(always)]
    fn counted_fun(&mut self, fun: Boxed) -> Option<*mut u64> {
        self.run.outside(|heap| funs::export(heap.env(), fun))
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
        match self.heap.is_private(term) {
            false => term,
            true if settings::checks_heap() => export::<true>(self.heap, self.to.env(), term),
            true => export::<false>(self.heap, self.to.env(), term),
        }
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
fn export<const CHECKS: bool>(heap: &mut Heap, env: Env, term: Term) -> Term {
    let mut slot = term.raw();
    // A term this far into the nursery may have as much behind it.
    let young = heap.nursery.contains(slot as usize).then(|| slot as usize - heap.nursery.start);
    let reach = Reach::within(heap.old.bytes + young.unwrap_or(0));
    let run = Run::open(ProcessHeap::new(env));
    let mut to = Outside::<CHECKS> { run, words: 0, written: &mut heap.written };
    // SAFETY: the term is private, and private memory is given up after the export.
    let term = unsafe {
        evacuate(&raw mut slot, heap.private, reach, &mut to, &mut heap.pending);
        Term::from_raw(slot)
    };
    to.run.close();
    heap.exported_bytes += to.words * size_of::<u64>();
    term
}
