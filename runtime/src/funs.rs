//! Funs that generated code makes. Each is a copy of a template that BEAM code made, with its own
//! captured term, so the VM can call it and compares it as it would the original.

#![allow(unsafe_code)]

use crate::ctx::Ctx;
use crate::erts::{Env, OwnedEnv};
use crate::image;
use crate::term::{Boxed, Term, release};
use eir_abi::image::{FUN_HASH_FACTOR, FUN_HASH_SHIFT, FunBucket, FunTemplate, fun_buckets};
use eir_abi::layout::{FUN_ENTRY_WORD, NIL, SUBTAG_FUN};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

/// Before OTP 27.
const CREATOR_WORD: usize = 4;

/// The templates of one version of the user's module and the companion.
struct Table {
    /// As `Image::funs` describes.
    words: Vec<u64>,
    _memory: OwnedEnv,
}

// SAFETY: a table is not written once it is shared.
unsafe impl Send for Table {}

/// Calls may still be using any of them, so they stay until the library is unloaded.
static TABLES: Mutex<Vec<Table>> = Mutex::new(Vec::new());
/// The entry of the fun that the user's module passed when the current table was bound, or 0.
static OWNER: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
fn as_fun(term: Term) -> Option<Boxed> {
    term.as_boxed().filter(|object| object.subtag() == SUBTAG_FUN)
}

#[inline(always)]
fn entry(fun: Boxed) -> u64 {
    // SAFETY: every fun has its entry there.
    unsafe { fun.word(FUN_ENTRY_WORD as usize) }
}

/// The arity in the low byte, and the words of the environment in the next.
#[inline(always)]
fn counts(fun: Boxed) -> u64 {
    let (word, shift) = release().fun_counts_at();
    // SAFETY: every fun has that word.
    unsafe { fun.word(word as usize) >> shift & 0xFFFF }
}

/// The size of a fun in words, and which of them are captured terms.
pub fn extent(fun: Boxed) -> (usize, Range<usize>) {
    let first = release().fun_env_word() as usize;
    let words = first + (counts(fun) >> 8) as usize;
    // On OTP 27 the last word points at the counted reference to the entry.
    (words, first..words - usize::from(release().number() == 27))
}

/// The terms that a local fun has captured.
pub fn captured<'a>(fun: Term) -> Option<&'a [Term]> {
    let fun = as_fun(fun)?;
    let terms = extent(fun).1;
    // SAFETY: those words are its terms.
    Some(unsafe { fun.terms(terms.start, terms.len()) })
}

/// Where funs are counted references, only the VM can put one in a process. This has it copy a
/// private fun, and leaves the captured term for the caller to fill in.
pub fn export(env: Env, fun: Boxed) -> Option<*mut u64> {
    if release().number() >= 28 {
        return None;
    }
    let slot = extent(fun).1.next().map(|word| fun.address().wrapping_add(word));
    // SAFETY: the fun is private, and is as it was when this returns.
    unsafe {
        if release().number() == 25 {
            *fun.address().add(CREATOR_WORD) = env.pid().raw();
        }
        let captured = slot.map(|slot| (slot, slot.replace(NIL)));
        let copy = env.copy(fun.term()).address();
        if let Some((slot, term)) = captured {
            *slot = term;
        }
        Some(copy)
    }
}

impl Table {
    fn new(funs: &[Term]) -> Option<Table> {
        (funs.len() == image::lambdas().len()).then_some(())?;
        let mut memory = OwnedEnv::default();
        let mut templates: Vec<FunTemplate> = Vec::new();
        let mut buckets = vec![FunBucket::default(); fun_buckets(funs.len())];
        for (index, (&fun, lambda)) in funs.iter().zip(image::lambdas()).enumerate() {
            let fun = as_fun(memory.env().copy(fun))?;
            let words = extent(fun).0;
            let is_alike = counts(fun) & 0xFF == lambda.arity
                && words as u64 == release().fun_words(lambda.has_env != 0);
            is_alike.then_some(())?;
            // SAFETY: the fun has that many words.
            let word = |index| if index < words { unsafe { fun.word(index) } } else { 0 };
            templates.push(std::array::from_fn(word));
            let place = find(&buckets, entry(fun));
            buckets[place] =
                FunBucket { entry: entry(fun), counts: counts(fun), lambda: index as i64 };
        }
        let buckets = buckets.iter().flat_map(|it| [it.entry, it.counts, it.lambda as u64]);
        Some(Table { words: buckets.chain(templates.concat()).collect(), _memory: memory })
    }

    fn buckets(&self) -> &[u64] {
        &self.words[..self.words.len() - image::lambdas().len() * size_of::<FunTemplate>() / 8]
    }
}

/// The bucket that has the entry, or the empty one where it belongs.
#[inline(always)]
fn find(buckets: &[FunBucket], entry: u64) -> usize {
    let mut place = (entry.wrapping_mul(FUN_HASH_FACTOR) >> FUN_HASH_SHIFT) as usize;
    loop {
        place &= buckets.len() - 1;
        if buckets[place].entry == entry || buckets[place].entry == 0 {
            return place;
        }
        place += 1;
    }
}

/// `owner` is a fun of the user's module, or `[]` if any version of that will do.
#[inline(always)]
pub fn is_bound_to(owner: Term) -> bool {
    let bound = OWNER.load(Ordering::Acquire);
    if owner.is_nil() { bound != 0 } else { as_fun(owner).is_some_and(|fun| entry(fun) == bound) }
}

/// Makes a tuple of templates, one for each lambda, the current ones. False if they do not fit.
pub fn bind(owner: Term, templates: Term) -> bool {
    let Some(table) = templates.as_tuple().and_then(Table::new) else { return false };
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let index = tables.iter().position(|known| known.buckets() == table.buckets());
    let index = index.unwrap_or_else(|| {
        tables.push(table);
        tables.len() - 1
    });
    image::funs().store(tables[index].words.as_ptr().cast_mut().cast(), Ordering::Release);
    OWNER.store(as_fun(owner).map_or(NIL, entry), Ordering::Release);
    true
}

/// Has the next call bind again. Those that are running keep their table.
pub fn unbind() {
    OWNER.store(0, Ordering::Release);
}

/// No call may be running.
pub fn free_all() {
    unbind();
    *TABLES.lock().unwrap_or_else(PoisonError::into_inner) = Vec::new();
}

/// A private copy of a fun that captures one term, with `env` in its place. Generated code makes its
/// funs in the same way.
pub fn copy(ctx: &mut Ctx, fun: Boxed, env: Term) -> Term {
    let words = release().fun_words(true) as usize;
    let copy = ctx.alloc(words);
    // SAFETY: the room is fresh, and such a fun has that size.
    unsafe {
        copy.copy_from_nonoverlapping(fun.address(), words);
        *copy.add(release().fun_env_word() as usize) = env.raw();
        Term::from_object(copy)
    }
}

export! {
    pub fn fun_index(term: Term) -> i64 {
        let Some(fun) = as_fun(term) else { return -1 };
        let (first, count) = (image::funs().load(Ordering::Acquire), image::lambdas().len());
        // SAFETY: generated code only runs once a table is bound, and tables outlive all calls.
        let buckets = unsafe { std::slice::from_raw_parts(first, fun_buckets(count)) };
        let bucket = buckets[find(buckets, entry(fun))];
        if bucket.entry != 0 && bucket.counts == counts(fun) { bucket.lambda } else { -1 }
    }

    pub fn fun_arity(term: Term) -> i64 {
        as_fun(term).map_or(-1, |fun| (counts(fun) & 0xFF) as i64)
    }
}
