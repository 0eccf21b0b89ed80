//! What happens at a poll: whether to collect, to go on, or to give the scheduler back.

use crate::arena::{Event, KB, MB, Region};
use crate::ctx::Ctx;
use crate::erts::Env;
use crate::{check, collector, redo, settings};
use std::time::{Duration, Instant};

/// Work between two polls, in the units of [`Ctx::charge`]. Reading the clock costs under 1% of it.
pub const QUANTUM: usize = 64 * KB;
/// Work that counts as a hundredth of a process's turn, which is 40 reductions.
const WORK_PER_PERCENT: usize = KB;

const NORMAL_SLICE: Duration = Duration::from_micros(800);
const DIRTY_SLICE: Duration = Duration::from_millis(200);
/// For one that has little to copy at its end.
const LIGHT_DIRTY_SLICE: Duration = Duration::from_millis(10);
/// A dirty slice grows with the data that its end would have to copy. That copy, and the VM's collections
/// after it, take about half of this.
const DIRTY_NANOS_PER_BYTE: u64 = 12;
/// A slice that is shorter is no longer than a turn of BEAM code.
const FAIR_SLICE: Duration = Duration::from_micros(30);

const FIRST_NURSERY_BYTES: usize = 256 * KB;
const NORMAL_NURSERY_BYTES: usize = 2 * MB;
const DIRTY_NURSERY_BYTES: usize = 32 * MB;
/// Off-heap binaries that a slice may make. Only the VM's collector frees them.
const BINARY_BYTES: usize = 32 * MB;
/// A call that copies out more at a yield had better run where it need not yield so often.
const HEAVY_BYTES: usize = 64 * KB;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// On a normal scheduler, to be left early if the call proves heavy.
    Normal,
    /// On a normal scheduler, because the dirty ones are all taken.
    Crowded,
    /// On a dirty scheduler. The process's `max_heap_size` is 0 if it has none.
    /// Where it had to queue, the VM's own collections may be queueing behind it.
    Dirty { max_heap_words: usize, is_contended: bool },
}

impl Mode {
    /// How much the older generation and the stack may hold before the VM gets to see them.
    fn private_bytes(self) -> usize {
        match self {
            Mode::Normal => 512 * KB,
            Mode::Crowded => 768 * KB,
            Mode::Dirty { max_heap_words: 0, .. } => usize::MAX,
            Mode::Dirty { max_heap_words, .. } => max_heap_words.saturating_mul(8).max(MB),
        }
    }
}

/// One run of a NIF.
pub struct Slice {
    mode: Mode,
    /// Less work than this leaves nothing to clean up. It is 0 once there has been a poll.
    short_work: usize,
    /// The time of the first poll. Most calls end before it, and never read the clock.
    started: Option<Instant>,
    nursery_bytes: usize,
    /// Work too small to have been charged as reductions yet. It passes to the thread's next call.
    unpaid: usize,
    is_full: bool,
    /// Most of the nursery survived the last collection, so the call is probably building its result.
    is_building: bool,
    /// How far into the nursery a helper has written, and then given the room back.
    touched_bytes: usize,
}

pub enum Verdict {
    Continue,
    Yield,
    Killed,
}

impl Slice {
    pub fn new() -> Slice {
        Slice {
            mode: Mode::Normal,
            short_work: if settings::checks_heap() { 0 } else { QUANTUM },
            started: None,
            nursery_bytes: FIRST_NURSERY_BYTES,
            unpaid: 0,
            is_full: false,
            is_building: false,
            touched_bytes: 0,
        }
    }

    #[inline(always)]
    pub fn start(&mut self, env: Env, mode: Mode) {
        if let Mode::Dirty { .. } = mode {
            redo::note_dirty_slice(env);
        }
        if mode != Mode::Normal {
            (self.mode, self.short_work) = (mode, 0);
        }
    }

    /// Whether a call that yields, and has copied out this much, should go on at a dirty scheduler.
    pub fn is_heavy(&self, exported_bytes: usize) -> bool {
        self.is_full || exported_bytes > HEAVY_BYTES
    }
}

#[inline(always)]
pub fn grant_quantum(ctx: &mut Ctx) {
    ctx.abi.limit = ctx.abi.hp as usize + settings::quantum();
}

fn young_bytes(ctx: &Ctx) -> usize {
    ctx.abi.hp as usize - ctx.abi.young_start
}

fn dirty_slice(private_bytes: usize, is_contended: bool) -> Duration {
    let least = match private_bytes {
        _ if is_contended => NORMAL_SLICE,
        0..=HEAVY_BYTES => LIGHT_DIRTY_SLICE,
        _ => DIRTY_SLICE,
    };
    least.max(Duration::from_nanos(private_bytes as u64 * DIRTY_NANOS_PER_BYTE))
}

/// To be called before much room is given back, so that its pages are too.
#[cold]
pub fn note_touched(ctx: &mut Ctx) {
    ctx.slice.touched_bytes = ctx.slice.touched_bytes.max(young_bytes(ctx));
    ctx.slice.short_work = 0;
}

pub fn poll(ctx: &mut Ctx) -> Verdict {
    let (mode, now) = (ctx.slice.mode, Instant::now());
    let elapsed = now - *ctx.slice.started.get_or_insert(now);
    ctx.slice.short_work = 0;
    let stack_bytes = ctx.stack.measure(ctx.abi.sp);
    let (slice, most_nursery_bytes) = match mode {
        Mode::Normal | Mode::Crowded => (NORMAL_SLICE, NORMAL_NURSERY_BYTES),
        Mode::Dirty { .. } if !ctx.env.is_process_alive() => return Verdict::Killed,
        Mode::Dirty { is_contended, .. } => {
            (dirty_slice(ctx.heap.old_bytes() + stack_bytes, is_contended), DIRTY_NURSERY_BYTES)
        }
    };
    if elapsed >= slice || settings::always_yields() || ctx.binaries.bytes() > BINARY_BYTES {
        return Verdict::Yield;
    }
    let young = young_bytes(ctx);
    if young >= settings::nursery_bytes().unwrap_or(ctx.slice.nursery_bytes) {
        // To promote all that and then copy it out would take twice as long.
        if ctx.slice.is_building && !matches!(mode, Mode::Dirty { .. }) {
            ctx.slice.is_full = true;
            return Verdict::Yield;
        }
        let whole = ctx.heap.is_old_full();
        let survived = collector::collect(ctx, whole);
        // A small nursery stays in the cache, and a large one gives more terms time to die.
        ctx.slice.is_building = !whole && survived > young / 2 && young >= FIRST_NURSERY_BYTES;
        let size = &mut ctx.slice.nursery_bytes;
        if ctx.slice.is_building {
            *size = most_nursery_bytes;
        } else if !whole && survived > young / 16 {
            *size = most_nursery_bytes.min(*size * if survived > young / 4 { 4 } else { 2 });
        } else if survived < young / 256 {
            *size = FIRST_NURSERY_BYTES.max(*size / 2);
        }
    }
    if ctx.heap.old_bytes() + stack_bytes > mode.private_bytes().min(ctx.capacity) {
        ctx.slice.is_full = true;
        return Verdict::Yield;
    }
    grant_quantum(ctx);
    Verdict::Continue
}

/// Charges for a slice and leaves the arena ready for the next. Gives the time that other processes
/// are owed, if the slice was longer than its reductions can say.
#[inline(always)]
pub fn finish(ctx: &mut Ctx) -> Option<Duration> {
    ctx.binaries.clear();
    let work = (ctx.abi.hp as usize + settings::quantum()).wrapping_sub(ctx.abi.limit);
    if work >= ctx.slice.short_work {
        return finish_slowly(ctx, work);
    }
    ctx.slice.unpaid += work;
    if ctx.slice.unpaid >= WORK_PER_PERCENT {
        ctx.env.consume_turn(ctx.slice.unpaid / WORK_PER_PERCENT);
        ctx.slice.unpaid %= WORK_PER_PERCENT;
    }
    None
}

#[cold]
fn finish_slowly(ctx: &mut Ctx, last_work: usize) -> Option<Duration> {
    if settings::always_redoes() {
        redo::allow_long_work();
    }
    finish_long(ctx, last_work)
}

#[cold]
pub fn finish_long(ctx: &mut Ctx, last_work: usize) -> Option<Duration> {
    if settings::checks_heap() {
        check::poison(Region { start: ctx.abi.young_start, bytes: young_bytes(ctx) });
    }
    ctx.heap.reset(young_bytes(ctx).max(ctx.slice.touched_bytes));
    ctx.stack.reset();
    let slice = std::mem::replace(&mut ctx.slice, Slice::new());
    if let Mode::Dirty { .. } = slice.mode {
        ctx.counters.count(Event::DirtySlice);
        return None;
    }
    ctx.env.consume_turn(100);
    let elapsed = match slice.started {
        Some(started) => started.elapsed(),
        None => Duration::from_nanos(last_work as u64 / 4).min(NORMAL_SLICE),
    };
    Some(elapsed).filter(|&elapsed| elapsed > FAIR_SLICE)
}
