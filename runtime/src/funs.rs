//! Funs that generated code makes. Each is a copy of a template that BEAM code made, with its own
//! captured term, so the VM can call it and compares it as it would the original.

#![allow(unsafe_code)]

use crate::ctx::{Ctx, short_loop};
use crate::erts::{Env, OwnedEnv};
use crate::image;
use crate::term::{Boxed, Term, release};
use eir_abi::layout::{NIL, SUBTAG_FUN};
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

const ENTRY_WORD: usize = 1;
/// Before OTP 27. From then on the header has the arity and the size of the environment.
const COUNTS_WORD: usize = 3;
const CREATOR_WORD: usize = 4;

struct Template {
    fun: Boxed,
    words: usize,
    has_env: bool,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    entry: u64,
    counts: u64,
    lambda: i64,
}

/// The templates of one version of the user's module and the companion.
struct Table {
    templates: Vec<Template>,
    /// An open-addressed table by entry, never more than half full.
    buckets: Vec<Bucket>,
    _memory: OwnedEnv,
}

// SAFETY: a table is not written once it is shared.
unsafe impl Send for Table {}

/// Calls may still be using any of them, so they stay until the library is unloaded.
#[expect(clippy::vec_box, reason = "their addresses are shared")]
static TABLES: Mutex<Vec<Box<Table>>> = Mutex::new(Vec::new());
static CURRENT: AtomicPtr<Table> = AtomicPtr::new(std::ptr::null_mut());
/// The entry of the fun that the user's module passed when the current table was bound, or 0.
static OWNER: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
fn as_fun(term: Term) -> Option<Boxed> {
    term.as_boxed().filter(|object| object.subtag() == SUBTAG_FUN)
}

#[inline(always)]
fn entry(fun: Boxed) -> u64 {
    // SAFETY: every fun has its entry there.
    unsafe { fun.word(ENTRY_WORD) }
}

/// The arity in the low byte, and the words of the environment in the next.
#[inline(always)]
fn counts(fun: Boxed) -> u64 {
    if release().number() >= 27 {
        return fun.header() >> 8 & 0xFFFF;
    }
    // SAFETY: on the older releases every fun has that word.
    unsafe { fun.word(COUNTS_WORD) & 0xFFFF }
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
        let mut templates = Vec::new();
        let mut buckets = vec![Bucket::default(); (4 * funs.len()).next_power_of_two()];
        for (index, (&fun, lambda)) in funs.iter().zip(image::lambdas()).enumerate() {
            let fun = as_fun(memory.env().copy(fun))?;
            let (words, terms) = extent(fun);
            let is_alike =
                counts(fun) & 0xFF == lambda.arity && terms.len() as u64 == lambda.has_env;
            is_alike.then_some(())?;
            templates.push(Template { fun, words, has_env: !terms.is_empty() });
            let place = find(&buckets, entry(fun));
            buckets[place] =
                Bucket { entry: entry(fun), counts: counts(fun), lambda: index as i64 };
        }
        Some(Table { templates, buckets, _memory: memory })
    }

    fn entries(&self) -> impl Iterator<Item = u64> {
        self.templates.iter().map(|template| entry(template.fun))
    }
}

/// The bucket that has the entry, or the empty one where it belongs.
#[inline(always)]
fn find(buckets: &[Bucket], entry: u64) -> usize {
    let mut place = (entry.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize;
    loop {
        place &= buckets.len() - 1;
        if buckets[place].entry == entry || buckets[place].entry == 0 {
            return place;
        }
        place += 1;
    }
}

#[inline(always)]
fn current() -> &'static Table {
    // SAFETY: generated code only runs once a table is bound, and tables outlive all calls.
    unsafe { &*CURRENT.load(Ordering::Acquire) }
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
    let index = tables.iter().position(|known| known.entries().eq(table.entries()));
    let index = index.unwrap_or_else(|| {
        tables.push(Box::new(table));
        tables.len() - 1
    });
    CURRENT.store(std::ptr::from_ref(&*tables[index]).cast_mut(), Ordering::Release);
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

/// A private copy of a fun of this size, which captures `env` in place of its own one term.
#[inline(always)]
pub fn copy(ctx: &mut Ctx, fun: Boxed, words: usize, env: Option<Term>) -> Term {
    let copy = ctx.alloc(words);
    // SAFETY: the room is fresh, and the callers know the fun's size and whether it captures a term.
    unsafe {
        (0..words).for_each(|word| *copy.add(word) = short_loop(fun.word(word)));
        if let Some(env) = env {
            *copy.add(release().fun_env_word() as usize) = env.raw();
        }
        Term::from_object(copy)
    }
}

export! {
    pub fn make_fun(ctx: &mut Ctx, lambda: usize, env: Term) -> Term {
        let template = &current().templates[lambda];
        copy(ctx, template.fun, template.words, template.has_env.then_some(env))
    }

    pub fn fun_index(term: Term) -> i64 {
        let Some(fun) = as_fun(term) else { return -1 };
        let buckets = &current().buckets;
        let bucket = buckets[find(buckets, entry(fun))];
        if bucket.entry != 0 && bucket.counts == counts(fun) { bucket.lambda } else { -1 }
    }

    pub fn fun_arity(term: Term) -> i64 {
        as_fun(term).map_or(-1, |fun| (counts(fun) & 0xFF) as i64)
    }
}
