//! What tests may change when a library loads, to make rare events common.

use crate::schedule::QUANTUM;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

static WORK_BETWEEN_POLLS: AtomicUsize = AtomicUsize::new(QUANTUM);
static NURSERY_BYTES: AtomicUsize = AtomicUsize::new(0);
static CHECKS_HEAP: AtomicBool = AtomicBool::new(false);
static ALWAYS_REDOES: AtomicBool = AtomicBool::new(false);
static PANICS: AtomicBool = AtomicBool::new(false);

/// A nursery of 0 bytes is the usual one, which adapts.
pub fn set(nursery_bytes: usize, flag: impl Fn(&str) -> bool) {
    let always_yields = flag("always_yields");
    let quantum = if nursery_bytes == 0 { QUANTUM } else { nursery_bytes.min(QUANTUM) };
    WORK_BETWEEN_POLLS.store(if always_yields { 0 } else { quantum }, Relaxed);
    NURSERY_BYTES.store(nursery_bytes.min(crate::arena::MB), Relaxed);
    ALWAYS_REDOES.store(flag("always_redoes"), Relaxed);
    CHECKS_HEAP.store(flag("checks_heap") || always_redoes() || cfg!(debug_assertions), Relaxed);
    PANICS.store(flag("panics"), Relaxed);
}

#[inline(always)]
pub fn quantum() -> usize {
    WORK_BETWEEN_POLLS.load(Relaxed)
}

pub fn always_yields() -> bool {
    quantum() == 0
}

pub fn nursery_bytes() -> Option<usize> {
    Some(NURSERY_BYTES.load(Relaxed)).filter(|&bytes| bytes != 0)
}

#[inline(always)]
pub fn checks_heap() -> bool {
    CHECKS_HEAP.load(Relaxed)
}

pub fn always_redoes() -> bool {
    ALWAYS_REDOES.load(Relaxed)
}

pub fn panics() -> bool {
    PANICS.load(Relaxed)
}
