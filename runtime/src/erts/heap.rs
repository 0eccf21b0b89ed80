//! Raw room in the heap of the calling process.

use super::{Env, sys};

const FIRST_FRAGMENT_WORDS: usize = 64;
const LAST_FRAGMENT_WORDS: usize = 8 << 10;

/// The VM walks all that is taken from here, so it must be filled with whole objects that point at
/// nothing private.
pub struct ProcessHeap {
    env: Env,
    /// As many readable words as the largest object has. Their values do not matter.
    filler: *const u64,
    fragment_words: usize,
}

impl ProcessHeap {
    #[inline]
    pub fn new(env: Env, filler: *const u64) -> ProcessHeap {
        ProcessHeap { env, filler, fragment_words: FIRST_FRAGMENT_WORDS }
    }

    #[inline]
    pub fn env(&self) -> Env {
        self.env
    }

    #[inline(always)]
    pub fn alloc(&mut self, words: usize) -> *mut u64 {
        let env = self.env.0;
        // SAFETY: the self-test has checked that these fields bound the free part of the heap.
        unsafe {
            if (*env).hp.wrapping_add(words) > (*env).hp_end {
                self.grow(words);
            }
            let start = (*env).hp;
            (*env).hp = start.add(words);
            start
        }
    }

    /// The API has no call that only allocates, so this makes a tuple and takes its room back.
    #[cold]
    fn grow(&mut self, words: usize) {
        let arity = words.max(self.fragment_words);
        self.fragment_words = LAST_FRAGMENT_WORDS.min(self.fragment_words * 4);
        // SAFETY: the filler is that long, and the tuple is the last object in its fragment.
        unsafe {
            let tuple = sys::enif_make_tuple_from_array(self.env.0, self.filler, arity as _);
            (*self.env.0).hp = (tuple - eir_abi::layout::TAG_BOXED) as *mut u64;
        }
    }
}

/// Whether the environment's heap pointers are where [`ProcessHeap`] expects them.
pub fn is_usable(env: Env) -> bool {
    use crate::term::Term;
    [1, 3, 1000, 2].into_iter().all(|arity| {
        let end = env.tuple(&vec![Term::NIL; arity]).address().wrapping_add(arity + 1);
        // SAFETY: the environment is at least this large on every release.
        let (hp, hp_end) = unsafe { ((*env.0).hp, (*env.0).hp_end) };
        hp == end && hp <= hp_end
    })
}
