//! The private heap of a running call: a nursery, and an older generation in two halves.
//!
//! Survivors of the nursery go to the older generation at once, so that data which dies before the
//! call next exits never reaches the process heap. Terms of the process heap stay where they are.

#![allow(unsafe_code)]

mod copy;
mod export;

pub use copy::{Reach, extent};
pub use export::Exporter;

use crate::arena::{Event, MB, Region};
use crate::ctx::Ctx;
use crate::settings;
use crate::term::Term;
use copy::{Destination, evacuate, points_into};

/// The older generation is collected when it has this many bytes, and twice what survived last time.
const LEAST_OLD_LIMIT: usize = 24 * MB;
/// Entries that a work list keeps room for between calls.
const KEPT_ENTRIES: usize = 4096;

pub struct Heap {
    /// The nursery lies between the halves, so that it makes one range with either.
    private: Region,
    nursery: Region,
    lower: Region,
    upper: Region,
    /// The half in use, as far as it is filled.
    old: Region,
    survived_bytes: usize,
    most_young_bytes: usize,
    /// Slots of the older generation that may hold young terms.
    remembered: Vec<*mut u64>,
    pending: Vec<*mut u64>,
    written: export::Written,
    /// A running total, for whoever takes it.
    pub exported_bytes: usize,
}

struct Bump(*mut u64);

impl Destination for Bump {
    #[inline(always)]
    fn alloc(&mut self, words: usize) -> *mut u64 {
        let start = self.0;
        self.0 = start.wrapping_add(words);
        start
    }
}

impl Heap {
    pub fn new(lower: Region, nursery: Region, upper: Region) -> Heap {
        Heap {
            private: Region::between(lower.start, upper.end()),
            nursery,
            lower,
            upper,
            old: Region { start: lower.start, bytes: 0 },
            survived_bytes: 0,
            most_young_bytes: 0,
            remembered: Vec::new(),
            pending: Vec::new(),
            written: Vec::new(),
            exported_bytes: 0,
        }
    }

    #[inline(always)]
    pub fn is_private(&self, term: Term) -> bool {
        points_into(self.private, term.raw())
    }

    pub fn old_bytes(&self) -> usize {
        self.old.bytes
    }

    pub fn is_old_full(&self) -> bool {
        let least = settings::nursery_bytes().map_or(LEAST_OLD_LIMIT, |bytes| 4 * bytes);
        self.old.bytes >= least.max(2 * self.survived_bytes)
    }

    /// Forgets all private terms, and gives back the memory that an idle thread does not keep.
    pub fn reset(&mut self, young_bytes: usize) {
        self.nursery.trim(young_bytes.max(std::mem::take(&mut self.most_young_bytes)));
        self.release_old();
        self.old = Region { start: self.lower.start, bytes: 0 };
        self.survived_bytes = 0;
        self.written = Vec::new();
        for list in [&mut self.remembered, &mut self.pending] {
            list.clear();
            list.shrink_to(KEPT_ENTRIES);
        }
    }

    fn release_old(&self) {
        if self.old.start == self.lower.start {
            self.lower.trim(self.old.bytes);
        } else {
            self.upper.release();
        }
    }
}

/// Empties the nursery, and with `whole` collects the older generation too. All live terms must be
/// in frames. Gives the bytes that were moved.
pub fn collect(ctx: &mut Ctx, whole: bool) -> usize {
    let heap = &mut ctx.heap;
    let young = Region::between(heap.nursery.start, ctx.abi.hp as usize);
    let (from, old) = match (whole, heap.old.start == heap.lower.start) {
        (false, _) => (young, heap.old),
        (true, true) => {
            (Region::between(heap.lower.start, young.end()), Region { bytes: 0, ..heap.upper })
        }
        (true, false) => {
            (Region::between(young.start, heap.upper.end()), Region { bytes: 0, ..heap.lower })
        }
    };
    let reach = Reach::within(young.bytes + if whole { heap.old.bytes } else { 0 });
    let mut top = old.end() as *mut u64;
    let mut visit = |slot: *mut u64| {
        // SAFETY: a root holds a term, and nothing in `from` is used afterwards.
        unsafe {
            if points_into(from, *slot) {
                top = promote(slot, from, reach, top, &mut heap.pending);
            }
        }
    };
    ctx.stack.visit(ctx.abi.sp, whole, &mut visit);
    heap.remembered.drain(..).filter(|_| !whole).for_each(visit);

    let moved = top as usize - old.end();
    if whole {
        heap.release_old();
        heap.survived_bytes = moved;
    }
    heap.old = Region::between(old.start, top as usize);
    heap.most_young_bytes = heap.most_young_bytes.max(young.bytes);
    ctx.abi.hp = young.start as *mut u64;
    if settings::checks_heap() {
        crate::check::poison(young);
    }
    ctx.counters.count(Event::Collection);
    moved
}

/// # Safety
/// As for [`evacuate`], with room from `top` on.
#[inline(never)]
unsafe fn promote(
    slot: *mut u64,
    from: Region,
    reach: Reach,
    top: *mut u64,
    pending: &mut Vec<*mut u64>,
) -> *mut u64 {
    let mut to = Bump(top);
    // SAFETY: the caller's promise.
    unsafe { evacuate(slot, from, reach, &mut to, pending) };
    to.0
}

export! {
    pub fn link(ctx: &mut Ctx, cell: Term, tail: Term) -> u64 {
        if !ctx.heap.is_private(cell) {
            return 0;
        }
        let slot = cell.address().wrapping_add(1);
        // SAFETY: generated code passes a cell that only it can see.
        unsafe { *slot = tail.raw() };
        if !ctx.is_young(cell) {
            ctx.heap.remembered.push(slot);
        }
        1
    }
}
