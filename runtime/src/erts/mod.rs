//! The one module that talks to ERTS.

#![allow(unsafe_code)]

pub mod heap;
mod nif;
pub mod sys;

use crate::term::Term;
use std::cmp::Ordering;

/// An environment that is alive. A term of the nursery must never be put in a term of the calling
/// process's environment, even one that is dropped: the VM's collector would follow the pointer.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Env(*mut sys::RawEnv);

/// An environment of no process, made on first use.
#[derive(Default)]
pub struct OwnedEnv(Option<Env>);

/// Term order, in which 1 and 1.0 are equal.
#[inline]
pub fn compare(a: Term, b: Term) -> Ordering {
    // SAFETY: both are terms.
    unsafe { sys::enif_compare(a.raw(), b.raw()) }.cmp(&0)
}

#[inline]
pub fn is_identical(a: Term, b: Term) -> bool {
    // SAFETY: both are terms.
    unsafe { sys::enif_is_identical(a.raw(), b.raw()) != 0 }
}

/// The hash that places a key in a large map.
#[inline]
pub fn internal_hash(term: Term) -> u64 {
    // SAFETY: it is a term.
    unsafe { sys::enif_hash(sys::INTERNAL_HASH, term.raw(), 0) }
}

/// `erlang:phash2/1`
pub fn portable_hash(term: Term) -> u32 {
    // SAFETY: it is a term.
    unsafe { sys::enif_hash(sys::PHASH2, term.raw(), 0) as u32 }
}

/// Wraps functions that make a term from plain values and other terms.
macro_rules! makers {
    ($($name:ident($($arg:ident: $type:ty),*) = $function:ident($($pass:expr),*);)*) => {$(
        pub fn $name(self, $($arg: $type),*) -> Term {
            // SAFETY: the environment is alive, and the function gives a term.
            unsafe { Term::from_raw(sys::$function(self.0, $($pass),*)) }
        }
    )*};
}

impl Env {
    #[inline]
    pub fn raw(self) -> *mut sys::RawEnv {
        self.0
    }

    makers! {
        signed(value: i64) = enif_make_long(value);
        unsigned(value: u64) = enif_make_ulong(value);
        float(finite: f64) = enif_make_double(finite);
        atom(latin1: &[u8]) = enif_make_atom_len(latin1.as_ptr().cast(), latin1.len().min(255));
        cons(head: Term, tail: Term) = enif_make_list_cell(head.raw(), tail.raw());
        tuple(terms: &[Term]) = enif_make_tuple_from_array(terms.as_ptr().cast(), terms.len() as _);
        reference() = enif_make_ref();
        empty_map() = enif_make_new_map();
        copy(term: Term) = enif_make_copy(term.raw());
    }

    /// Of the calling process.
    pub fn pid(self) -> Term {
        let mut pid = Term::NIL.raw();
        // SAFETY: the environment is alive, and a local pid is an immediate.
        unsafe {
            sys::enif_self(self.0, &mut pid);
            Term::from_raw(pid)
        }
    }

    /// False once a process on a dirty scheduler has been killed.
    pub fn is_process_alive(self) -> bool {
        // SAFETY: the environment is a calling process's.
        unsafe { sys::enif_is_current_process_alive(self.0) != 0 }
    }

    /// Charges the calling process hundredths of its turn on the scheduler.
    pub fn consume_turn(self, percent: usize) {
        // SAFETY: the environment is a calling process's, and the share is in range.
        unsafe { sys::enif_consume_timeslice(self.0, percent.clamp(1, 100) as _) };
    }

    pub fn binary(self, bytes: &[u8]) -> Term {
        let mut term = 0;
        // SAFETY: the VM gives room for that many bytes, and a term for them.
        unsafe {
            let data = sys::enif_make_new_binary(self.0, bytes.len(), &mut term);
            data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Term::from_raw(term)
        }
    }

    /// A binary in the external term format.
    pub fn encode(self, term: Term) -> Option<Term> {
        let mut binary = std::mem::MaybeUninit::uninit();
        // SAFETY: success leaves a binary, which the term that is made of it owns.
        unsafe {
            (sys::enif_term_to_binary(self.0, term.raw(), binary.as_mut_ptr()) != 0)
                .then(|| Term::from_raw(sys::enif_make_binary(self.0, binary.as_mut_ptr())))
        }
    }

    /// From the external term format.
    pub fn decode(self, bytes: &[u8]) -> Option<Term> {
        let mut term = 0;
        // SAFETY: the bytes are readable, and success leaves a term.
        unsafe {
            (sys::enif_binary_to_term(self.0, bytes.as_ptr(), bytes.len(), &mut term, 0) != 0)
                .then(|| Term::from_raw(term))
        }
    }

    /// `None` if a key is there twice.
    pub fn map(self, keys: &[Term], values: &[Term]) -> Option<Term> {
        let (count, mut map) = (keys.len().min(values.len()), 0);
        let (keys, values) = (keys.as_ptr().cast(), values.as_ptr().cast());
        // SAFETY: both arrays hold that many terms, and success leaves one.
        unsafe {
            (sys::enif_make_map_from_arrays(self.0, keys, values, count, &mut map) != 0)
                .then(|| Term::from_raw(map))
        }
    }

    pub fn map_get(self, map: Term, key: Term) -> Option<Term> {
        let mut value = 0;
        // SAFETY: both are terms, and success leaves one.
        unsafe {
            (sys::enif_get_map_value(self.0, map.raw(), key.raw(), &mut value) != 0)
                .then(|| Term::from_raw(value))
        }
    }

    pub fn map_put(self, map: Term, key: Term, value: Term) -> Option<Term> {
        let mut result = 0;
        // SAFETY: all three are terms, and success leaves one.
        unsafe {
            (sys::enif_make_map_put(self.0, map.raw(), key.raw(), value.raw(), &mut result) != 0)
                .then(|| Term::from_raw(result))
        }
    }
}

impl OwnedEnv {
    pub fn env(&mut self) -> Env {
        // SAFETY: it has no precondition.
        *self.0.get_or_insert_with(|| Env(unsafe { sys::enif_alloc_env() }))
    }

    pub fn clear(&mut self) {
        if let Some(env) = self.0 {
            // SAFETY: the environment is ours.
            unsafe { sys::enif_clear_env(env.0) }
        }
    }
}

impl Drop for OwnedEnv {
    fn drop(&mut self) {
        if let Some(env) = self.0 {
            // SAFETY: the environment is ours, and is not used again.
            unsafe { sys::enif_free_env(env.0) }
        }
    }
}
