//! Each thread's private memory: one reservation of address space, of which little is resident.

#![allow(unsafe_code)]

use crate::collector::Heap;
use crate::ctx::Ctx;
use crate::erts::Env;
use crate::schedule::Slice;
use crate::stack::Stack;
use eir_abi::context::{SLACK, YOUNG_REACH};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;
const HUGE_PAGE: usize = 2 * MB;

/// The most that a slice may keep in the stack and the older generation: as a rule, and where address
/// space is short. The spaces are multiples of it.
const CAPACITIES: [usize; 2] = [256 * MB, 16 * MB];
const STACK_SHARE: usize = 2;
const NURSERY_SHARE: usize = 4;
/// Each half of the older generation holds a full nursery besides all that a slice may keep.
const OLD_SHARE: usize = 6;
const _: () = assert!(YOUNG_REACH < (OLD_SHARE - NURSERY_SHARE - 1) * CAPACITIES[1]);

/// What stays resident at the busy end of the stack, the nursery and the first half of the older
/// generation. It is in small pages, so that a thread with only small calls holds only a few.
pub const KEPT_BYTES: usize = 1280 * KB;

/// A range of addresses.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: usize,
    pub bytes: usize,
}

impl Region {
    pub fn between(start: usize, end: usize) -> Region {
        Region { start, bytes: end - start }
    }

    pub fn end(self) -> usize {
        self.start + self.bytes
    }

    #[inline(always)]
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    /// Gives the pages back to the system. The start must be that of a page.
    pub fn release(self) {
        self.advise(libc::MADV_DONTNEED);
    }

    /// Releases the part of `used` bytes that is not kept resident.
    pub fn trim(self, used: usize) {
        if used > KEPT_BYTES {
            Region::between(self.start + KEPT_BYTES, self.end()).release();
        }
    }

    fn advise(self, advice: libc::c_int) {
        // SAFETY: a region lies in an arena, and is only released when nothing in it is live.
        unsafe { libc::madvise(self.start as *mut _, self.bytes, advice) };
    }

    /// Huge pages take a small part of the faults, which would cost more than the work in them.
    fn prefer_huge_pages(self, huge: bool) {
        #[cfg(target_os = "linux")]
        self.advise(if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE });
    }
}

/// What a thread has done, for `'__niffy__'/0`. Only that thread writes them.
pub struct Counters {
    pub events: [AtomicU64; 3],
    /// By site, and last those with none.
    pub trips: Box<[AtomicU64]>,
}

#[derive(Clone, Copy)]
pub enum Event {
    Collection,
    Yield,
    DirtySlice,
}

impl Counters {
    pub fn count(&self, event: Event) {
        increment(&self.events[event as usize]);
    }

    #[inline]
    pub fn count_trip(&self, site: u64) {
        if let Some(counter) = self.trips.get(site as usize).or(self.trips.last()) {
            increment(counter);
        }
    }
}

#[inline]
fn increment(counter: &AtomicU64) {
    counter.store(counter.load(Relaxed) + 1, Relaxed);
}

struct Arena {
    memory: Region,
    ctx: *mut Ctx,
    counters: Box<Counters>,
}

// SAFETY: other threads only read the counters, and drop the arena when no call is running.
unsafe impl Send for Arena {}

impl Arena {
    fn new(env: Env, capacity: usize) -> Option<Arena> {
        let bytes = (STACK_SHARE + NURSERY_SHARE + 2 * OLD_SHARE) * capacity + HUGE_PAGE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a fresh anonymous mapping touches nothing else.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return None;
        }
        let memory = Region { start: start as usize, bytes };
        #[cfg(target_os = "linux")]
        memory.advise(libc::MADV_DONTDUMP);

        // The kept part of each space ends where a huge page starts.
        let first = (memory.start + KEPT_BYTES).next_multiple_of(HUGE_PAGE) - KEPT_BYTES;
        let stack = Region { start: first, bytes: STACK_SHARE * capacity };
        let lower = Region { start: stack.end(), bytes: OLD_SHARE * capacity };
        let nursery = Region { start: lower.end(), bytes: NURSERY_SHARE * capacity };
        let upper = Region { start: nursery.end(), bytes: OLD_SHARE * capacity };
        memory.prefer_huge_pages(true);
        Region::between(lower.start - KEPT_BYTES, lower.start + KEPT_BYTES)
            .prefer_huge_pages(false);
        Region { start: nursery.start, bytes: KEPT_BYTES }.prefer_huge_pages(false);

        let counters = Box::new(Counters {
            events: Default::default(),
            trips: (0..=SITES.load(Relaxed)).map(|_| AtomicU64::new(0)).collect(),
        });
        let mut ctx = Box::new(Ctx {
            // SAFETY: zero is a value of every field.
            abi: unsafe { std::mem::zeroed() },
            nursery_end: nursery.end() - SLACK,
            env,
            scratch: Default::default(),
            binaries: Default::default(),
            memo: Default::default(),
            stack: Stack::new(stack),
            heap: Heap::new(lower, nursery, upper),
            slice: Slice::new(),
            // SAFETY: the box outlives the context, and its contents do not move.
            counters: unsafe { &*std::ptr::from_ref(&*counters) },
            capacity,
            are_links_checked: false,
            landing: 0,
        });
        (ctx.abi.young_start, ctx.abi.young_bytes) = (nursery.start, nursery.bytes);
        ctx.abi.hp = nursery.start as *mut u64;
        Some(Arena { memory, ctx: Box::into_raw(ctx), counters })
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: both are ours, and no call is running.
        unsafe {
            drop(Box::from_raw(self.ctx));
            libc::munmap(self.memory.start as *mut _, self.memory.bytes);
        }
    }
}

static ARENAS: Mutex<Vec<Arena>> = Mutex::new(Vec::new());
static SITES: AtomicUsize = AtomicUsize::new(0);
/// Changes when the arenas are freed. The library, and so the thread-locals, may outlive them.
static EPOCH: AtomicUsize = AtomicUsize::new(1);

thread_local! {
    // It must have no destructor, which would keep the library mapped for good.
    static CURRENT: Cell<(usize, *mut Ctx)> = const { Cell::new((0, std::ptr::null_mut())) };
}

fn arenas() -> MutexGuard<'static, Vec<Arena>> {
    ARENAS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn set_site_count(sites: usize) {
    SITES.store(sites, Relaxed);
}

/// This thread's context, for the one call that it is running. `None` if the system has no room.
#[inline(always)]
pub fn context<'a>(env: Env) -> Option<&'a mut Ctx> {
    let (epoch, ctx) = CURRENT.get();
    let ctx = if epoch == EPOCH.load(Relaxed) { ctx } else { create(env)? };
    // SAFETY: only this thread uses it, and NIFs do not nest.
    let ctx = unsafe { &mut *ctx };
    ctx.env = env;
    Some(ctx)
}

#[cold]
fn create(env: Env) -> Option<*mut Ctx> {
    let capacities = &CAPACITIES[usize::from(is_address_space_limited())..];
    let arena = capacities.iter().find_map(|&capacity| Arena::new(env, capacity))?;
    let ctx = arena.ctx;
    arenas().push(arena);
    CURRENT.set((EPOCH.load(Relaxed), ctx));
    Some(ctx)
}

/// Under such a limit, what we reserve is taken from the VM.
fn is_address_space_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it writes to the struct that it is given.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

/// As many readable words as the largest object has, for a thread that has a context.
pub fn filler() -> *const u64 {
    // SAFETY: the thread's context is alive while it runs a NIF, and this field never changes.
    unsafe { (*CURRENT.get().1).abi.young_start as *const u64 }
}

/// Where the generated code that this thread is running was entered.
pub fn landing() -> Option<usize> {
    let (epoch, ctx) = CURRENT.get();
    // SAFETY: the context of this epoch is alive.
    (epoch == EPOCH.load(Relaxed)).then(|| unsafe { (*ctx).landing })
}

/// No call may be running.
pub fn free_all() {
    EPOCH.fetch_add(1, Relaxed);
    *arenas() = Vec::new();
}

/// The events and then the trips, summed over all threads.
pub fn totals() -> Vec<u64> {
    let mut totals = Vec::new();
    for Arena { counters, .. } in arenas().iter() {
        totals.resize(counters.events.len() + counters.trips.len(), 0);
        for (total, counter) in totals.iter_mut().zip(counters.events.iter().chain(&counters.trips))
        {
            *total += counter.load(Relaxed);
        }
    }
    totals
}
