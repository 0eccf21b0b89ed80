//! Raw room in the heap of the calling process.

use super::{Env, sys};

/// The words of a first fragment. Each of the next is larger, up to the second size.
const FRAGMENT_WORDS: [usize; 2] = [32, 8 << 10];

/// The VM walks all that is taken from here, so it must be filled with whole objects that point at
/// nothing private.
pub struct ProcessHeap {
    env: Env,
    fragment_words: usize,
}

impl ProcessHeap {
    #[inline]
    pub fn new(env: Env) -> ProcessHeap {
        ProcessHeap { env, fragment_words: FRAGMENT_WORDS[0] }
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
                grow(self.env, words.max(self.fragment_words));
                self.fragment_words = FRAGMENT_WORDS[1].min(self.fragment_words * 4);
            }
            let start = (*env).hp;
            (*env).hp = start.add(words);
            start
        }
    }
}

/// A [`ProcessHeap`] whose pointers are kept out of the environment, and so in registers, until `close`.
pub struct Run {
    heap: ProcessHeap,
    next: *mut u64,
    end: *mut u64,
}

impl Run {
    #[inline(always)]
    pub fn open(heap: ProcessHeap) -> Run {
        // SAFETY: as in `ProcessHeap::alloc`.
        let (next, end) = unsafe { ((*heap.env.0).hp, (*heap.env.0).hp_end) };
        Run { heap, next, end }
    }

    #[inline(always)]
    pub fn alloc(&mut self, words: usize) -> *mut u64 {
        let start = self.next;
        if start.wrapping_add(words) > self.end {
            std::hint::cold_path();
            return self.outside(|heap| heap.alloc(words));
        }
        self.next = start.wrapping_add(words);
        start
    }

    /// For anything else that allocates in the process.
    #[inline(always)]
    pub fn outside<T>(&mut self, work: impl FnOnce(&mut ProcessHeap) -> T) -> T {
        self.close();
        let mut heap = ProcessHeap { ..self.heap };
        let result = work(&mut heap);
        *self = Run::open(heap);
        result
    }

    #[inline(always)]
    pub fn close(&mut self) {
        // SAFETY: the room up to there has been handed out.
        unsafe { (*self.heap.env.0).hp = self.next };
    }
}

/// The API has no call that only allocates, so this makes a tuple and takes its room back.
#[cold]
fn grow(env: Env, arity: usize) {
    // SAFETY: the filler is longer than any object, and the tuple is the last in its fragment.
    unsafe {
        let tuple = sys::enif_make_tuple_from_array(env.0, crate::arena::filler(), arity as _);
        (*env.0).hp = (tuple - eir_abi::layout::TAG_BOXED) as *mut u64;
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
