//! ERTS's terms, read by their tags.
//!
//! A `Term` is always a well-formed term. Terms move only between runs of generated code, so a term
//! and every view of it stay valid until the helper returns. Keep none for longer.

#![allow(unsafe_code)]

use eir_abi::layout::{self, *};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

static RELEASE: AtomicU8 = AtomicU8::new(Release::NEWEST.number());
static EMPTY_TUPLE: Global = Global::new();

/// The release of the VM that loaded the library.
#[inline]
pub fn release() -> Release {
    Release::new(RELEASE.load(Relaxed).into()).unwrap_or(Release::NEWEST)
}

pub fn load(release: Release, empty_tuple: Term) {
    RELEASE.store(release.number(), Relaxed);
    EMPTY_TUPLE.set(empty_tuple);
}

/// `==` compares the words, which is `=:=` only for immediates.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term(u64);

/// A term or `FAIL`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fallible(u64);

/// A term that lives as long as the VM, and is set when the library loads.
pub struct Global(AtomicU64);

/// An object that starts with a header.
#[derive(Clone, Copy, Debug)]
pub struct Boxed(*const u64);

impl Term {
    pub const NIL: Term = Term(NIL);
    pub const TRUE: Term = Term(TRUE);
    pub const FALSE: Term = Term(FALSE);

    /// # Safety
    /// The word must be a well-formed term.
    #[inline]
    pub const unsafe fn from_raw(word: u64) -> Term {
        Term(word)
    }

    /// # Safety
    /// A whole object must start at the address before the term is read or the helper returns.
    #[inline]
    pub unsafe fn from_object(address: *const u64) -> Term {
        Term(address as u64 + TAG_BOXED)
    }

    /// # Safety
    /// As for [`Term::from_object`], with a head and a tail.
    #[inline]
    pub unsafe fn from_cell(address: *const u64) -> Term {
        Term(address as u64 + TAG_CONS)
    }

    #[inline]
    pub const fn raw(self) -> u64 {
        self.0
    }

    /// Keeps only the bits that fit.
    #[inline]
    pub const fn small(value: i64) -> Term {
        Term(layout::small(value))
    }

    #[inline]
    pub fn try_small(value: i64) -> Option<Term> {
        fits_small(value).then_some(Term::small(value))
    }

    #[inline]
    pub const fn boolean(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    #[inline]
    pub fn empty_tuple() -> Term {
        EMPTY_TUPLE.get()
    }

    #[inline]
    pub const fn is_immediate(self) -> bool {
        self.0 & PRIMARY_MASK == TAG_IMMEDIATE
    }

    #[inline]
    pub const fn is_atom(self) -> bool {
        self.0 & ATOM_MASK == TAG_ATOM
    }

    #[inline]
    pub const fn is_nil(self) -> bool {
        self.0 == NIL
    }

    /// Where a cons or a boxed term starts.
    #[inline]
    pub const fn address(self) -> *mut u64 {
        (self.0 & !PRIMARY_MASK) as *mut u64
    }

    #[inline]
    pub fn as_small(self) -> Option<i64> {
        (self.0 & IMMEDIATE_MASK == TAG_SMALL).then_some(self.0 as i64 >> SMALL_SHIFT)
    }

    #[inline]
    pub fn as_cons(self) -> Option<(Term, Term)> {
        let cell = self.0.wrapping_sub(TAG_CONS) as *const Term;
        // SAFETY: a term with this tag points at two terms.
        (self.0 & PRIMARY_MASK == TAG_CONS).then(|| unsafe { (*cell, *cell.add(1)) })
    }

    /// The head and the tail of a cons, and nothing of any other term.
    #[inline]
    pub fn as_cell<'a>(self) -> &'a [Term] {
        // SAFETY: a cons points at two terms.
        self.as_cons().map_or(&[], |_| unsafe { &*self.address().cast::<[Term; 2]>() })
    }

    #[inline]
    pub fn as_boxed(self) -> Option<Boxed> {
        (self.0 & PRIMARY_MASK == TAG_BOXED).then(|| Boxed((self.0 - TAG_BOXED) as *const u64))
    }

    #[inline]
    pub fn as_tuple<'a>(self) -> Option<&'a [Term]> {
        let object = self.as_boxed()?;
        // SAFETY: a tuple's arity counts its elements.
        (object.subtag() == SUBTAG_TUPLE).then(|| unsafe { object.terms(1, object.arity()) })
    }

    #[inline]
    pub fn as_float(self) -> Option<f64> {
        let object = self.as_boxed()?;
        // SAFETY: a float has one word after its header.
        (object.header() == FLOAT_HEADER).then(|| f64::from_bits(unsafe { object.word(1) }))
    }

    /// Whether a bignum is negative, and its digits from the least.
    #[inline]
    pub fn as_big<'a>(self) -> Option<(bool, &'a [u64])> {
        let big = self.as_boxed()?;
        let negative = big.subtag() == SUBTAG_NEGATIVE_BIG;
        // SAFETY: a bignum's arity counts its digits.
        (negative || big.subtag() == SUBTAG_POSITIVE_BIG)
            .then(|| (negative, unsafe { big.words(1, big.arity()) }))
    }

    /// The heads of a list. What remains of the list is in [`Elements::rest`].
    #[inline]
    pub fn elements(self) -> Elements {
        Elements { rest: self }
    }
}

pub struct Elements {
    pub rest: Term,
}

impl Iterator for Elements {
    type Item = Term;

    #[inline]
    fn next(&mut self) -> Option<Term> {
        let (head, tail) = self.rest.as_cons()?;
        self.rest = tail;
        Some(head)
    }
}

impl Boxed {
    #[inline]
    pub fn term(self) -> Term {
        Term(self.0 as u64 + TAG_BOXED)
    }

    #[inline]
    pub fn address(self) -> *mut u64 {
        self.0.cast_mut()
    }

    #[inline]
    pub fn header(self) -> u64 {
        // SAFETY: every boxed term has a header.
        unsafe { *self.0 }
    }

    #[inline]
    pub fn subtag(self) -> u64 {
        self.header() & SUBTAG_MASK
    }

    #[inline]
    pub fn arity(self) -> usize {
        (self.header() >> ARITY_SHIFT) as usize
    }

    /// # Safety
    /// The object must have this word. The header is word 0.
    #[inline]
    pub unsafe fn word(self, index: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { *self.0.add(index) }
    }

    /// # Safety
    /// The object must have these words.
    #[inline]
    pub unsafe fn words<'a>(self, first: usize, count: usize) -> &'a [u64] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.0.add(first), count) }
    }

    /// # Safety
    /// The object must have these words, and they must be terms.
    #[inline]
    pub unsafe fn terms<'a>(self, first: usize, count: usize) -> &'a [Term] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.0.add(first).cast(), count) }
    }
}

impl Fallible {
    pub const FAIL: Fallible = Fallible(FAIL);

    #[inline]
    pub fn get(self) -> Option<Term> {
        (self != Fallible::FAIL).then_some(Term(self.0))
    }
}

impl From<Term> for Fallible {
    #[inline]
    fn from(term: Term) -> Fallible {
        Fallible(term.0)
    }
}

impl From<Option<Term>> for Fallible {
    #[inline]
    fn from(term: Option<Term>) -> Fallible {
        term.map_or(Fallible::FAIL, Fallible::from)
    }
}

impl Global {
    pub const fn new() -> Global {
        Global(AtomicU64::new(NIL))
    }

    #[inline]
    pub fn get(&self) -> Term {
        Term(self.0.load(Relaxed))
    }

    pub fn set(&self, term: Term) {
        self.0.store(term.0, Relaxed);
    }
}
