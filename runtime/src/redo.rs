//! Work that is long and cannot be split, such as one comparison or one product of huge terms.
//!
//! A helper cannot yield. But a slice starts from terms that never change, and all that it does
//! outside its arena is to fill binaries that nobody has seen yet. So on a normal scheduler the helper
//! drops the whole slice, and the companion has it run again on a dirty one.

use crate::erts::Env;
use crate::settings;
use std::cell::Cell;

/// The most work, in the units of [`crate::ctx::Ctx::charge`], for one step on a normal scheduler.
pub const LONG_WORK: usize = 1 << 20;

/// What a dropped slice unwinds with.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// It is to be run again on a dirty scheduler.
    Long,
    /// The process has been killed, there is no more room, or there was a panic.
    Fault,
}

thread_local! {
    /// A dirty scheduler's thread has this in every slice, and a normal one's never.
    static DIRTY_ENV: Cell<Option<Env>> = const { Cell::new(None) };
}

pub fn note_dirty_slice(env: Env) {
    DIRTY_ENV.set(Some(env));
}

impl Stop {
    pub fn of(payload: Box<dyn std::any::Any + Send>) -> Stop {
        payload.downcast_ref().copied().unwrap_or(Stop::Fault)
    }

    /// Unlike a panic, this prints nothing.
    #[cold]
    pub fn unwind(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}

/// Returns only on a dirty scheduler, and only while the process lives.
#[cold]
#[inline(never)]
pub fn allow_long_work() {
    assert!(!settings::panics(), "NIFFY_PANIC is set");
    match DIRTY_ENV.get() {
        None => Stop::Long.unwind(),
        Some(env) if !env.is_process_alive() => Stop::Fault.unwind(),
        Some(_) => {}
    }
}

/// Counts the work of a walk that has no context at hand.
#[derive(Default)]
pub struct Meter {
    work: usize,
    allowed: usize,
}

impl Meter {
    /// To be called before the work, or at least before much more of it.
    #[inline(always)]
    pub fn spend(&mut self, work: usize) {
        self.work += work;
        if self.work - self.allowed > LONG_WORK {
            self.allowed = self.work;
            allow_long_work();
        }
    }

    /// For a caller that sets its own bound on a series of walks: only each one must be short.
    #[inline(always)]
    pub fn start_walk(&mut self) {
        self.allowed = self.work;
    }

    #[inline(always)]
    pub fn work(&self) -> usize {
        self.work
    }
}
