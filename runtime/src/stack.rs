//! The frames of a call. The newest are in the arena, and the rest wait in the process heap.
//!
//! There they are in chunks, `{Older, Position, Slot...}`. `Older` is `[]`, or the chunk whose frames
//! from `Position` on come next. A selector is a small integer, and a raw word is two. A chunk is never
//! written again, and frames come back a few at a time, so no exit costs more for a deeper stack.
//!
//! After a collection, a `BOTTOM` selector covers one frame as a barrier. Until code returns into it,
//! the frames from there down have not changed, and the next collection passes them by.

#![allow(unsafe_code)]

use crate::arena::{KEPT_BYTES, Region};
use crate::collector::Exporter;
use crate::ctx::{Ctx, short_loop};
use crate::image;
use crate::redo::Meter;
use crate::term::Term;
use eir_abi::context::{BOTTOM, SLACK};
use eir_abi::image::{Frame, NO_SITE};
use eir_abi::layout::{FAIL, NIL, SMALL_SHIFT, SUBTAG_TUPLE, header, small};

const LINK_SLOTS: usize = 2;
const CHUNK_SLOTS: usize = 1024;
/// At least one frame and about this many slots come back at first, and twice as many each time after.
const FIRST_STRIDE: usize = 4;
/// Words between two places for the barrier.
const MARK_WORDS: usize = 256;
const KEPT_MARKS: usize = 1024;
/// What it costs to bring back a word of a frame only to pop it.
const UNWIND_WORK: usize = 16;

/// How many sites a trace keeps, and how many frames it looks through for them.
const TRACE_SITES: usize = 16;
const TRACE_FRAMES: usize = 48;

pub struct Stack {
    region: Region,
    /// The word under the oldest frame in the arena.
    base: *mut u64,
    /// `base`, or the frame whose selector is `covered`.
    barrier: *mut u64,
    covered: u64,
    /// The frames under the barrier that it will move to, the nearest last.
    marks: Vec<*mut u64>,
    older: Term,
    position: usize,
    stride: usize,
    most_bytes: usize,
}

#[inline(always)]
fn frame(selector: u64) -> &'static Frame {
    // SAFETY: selectors only come from generated code, by way of frames that no other code sees.
    unsafe { image::frames().get_unchecked(selector as usize) }
}

#[inline(always)]
fn words(frame: &Frame) -> usize {
    (1 + frame.terms + frame.raws) as usize
}

#[inline(always)]
fn slots(frame: &Frame) -> usize {
    words(frame) + frame.raws as usize
}

#[inline(always)]
fn untag(slot: Term) -> u64 {
    slot.raw() >> SMALL_SHIFT
}

/// The frames of a chunk from a position on, and where the next ones are.
#[inline(always)]
fn open<'a>(chunk: Term, position: usize) -> Option<(&'a [Term], Term, usize)> {
    let slots = chunk.as_tuple()?;
    Some((&slots[position..], slots[0], untag(slots[1]) as usize))
}

impl Stack {
    /// The memory must be zero, which is `BOTTOM`.
    pub fn new(region: Region) -> Stack {
        let base = (region.end() - size_of::<u64>()) as *mut u64;
        Stack {
            region,
            base,
            barrier: base,
            covered: BOTTOM,
            marks: Vec::new(),
            older: Term::NIL,
            position: 0,
            stride: FIRST_STRIDE,
            most_bytes: 0,
        }
    }

    /// The stack pointer of an empty stack, as each slice leaves it.
    #[inline(always)]
    pub fn base(&self) -> *mut u64 {
        self.base
    }

    /// Puts the frames that [`Stack::spill`] gave under an empty stack.
    #[inline(always)]
    pub fn restore(&mut self, spilled: Term) {
        (self.older, self.position, self.stride) = (spilled, LINK_SLOTS, FIRST_STRIDE);
    }

    /// Whether a return to `BOTTOM` ends the call.
    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.barrier == self.base && self.older.is_nil()
    }

    /// Bytes of the arena in use.
    pub fn measure(&mut self, sp: *mut u64) -> usize {
        let bytes = self.base as usize - sp as usize;
        self.most_bytes = self.most_bytes.max(bytes);
        bytes
    }

    pub fn reset(&mut self) {
        (self.barrier, self.older) = (self.base, Term::NIL);
        self.marks.clear();
        self.marks.shrink_to(KEPT_MARKS);
        // Frames that were pushed since the last poll have not been measured.
        if std::mem::take(&mut self.most_bytes) > KEPT_BYTES - SLACK / 4 {
            Region::between(self.region.start, self.region.end() - KEPT_BYTES).release();
        }
    }

    /// The selector of the top frame, which is first uncovered or brought back if need be.
    #[inline(always)]
    pub fn top(&mut self, sp: &mut *mut u64) -> Option<u64> {
        if *sp == self.barrier {
            *sp = self.reveal()?;
        }
        // SAFETY: the stack pointer is at a frame.
        Some(unsafe { **sp })
    }

    /// After a return to `BOTTOM`, makes the next frame ready to run and gives its address.
    #[inline(always)]
    pub fn reveal(&mut self) -> Option<*mut u64> {
        if self.barrier == self.base {
            let stride = self.stride;
            self.stride = CHUNK_SLOTS.min(stride * 2);
            return self.bring_back(stride);
        }
        let sp = self.barrier;
        self.lower_barrier();
        Some(sp)
    }

    #[inline(always)]
    fn lift_barrier(&mut self) {
        if self.barrier != self.base {
            // SAFETY: the barrier is at a frame.
            unsafe { *self.barrier = self.covered };
            self.barrier = self.base;
        }
    }

    /// Moves the barrier to the nearest mark.
    fn lower_barrier(&mut self) {
        self.lift_barrier();
        if let Some(mark) = self.marks.pop() {
            // SAFETY: a mark is at a frame that has not been popped.
            (self.barrier, self.covered) = (mark, unsafe { mark.replace(BOTTOM) });
        }
    }

    #[inline(always)]
    fn bring_back(&mut self, stride: usize) -> Option<*mut u64> {
        let (mut waiting, mut older, mut position) = open(self.older, self.position)?;
        while waiting.is_empty() {
            (self.older, self.position) = (older, position);
            (waiting, older, position) = open(older, position)?;
        }
        let (mut taken, mut size) = (0, 0);
        while taken < waiting.len().min(stride) {
            let frame = frame(untag(waiting[taken]));
            (taken, size) = (taken + slots(frame), size + words(frame));
        }
        if taken == waiting.len() {
            (self.older, self.position) = (older, position);
        } else {
            self.position += taken;
        }
        let sp = self.base.wrapping_sub(size);
        let (mut from, mut to) = (waiting.as_ptr(), sp);
        // SAFETY: the chunk holds whole frames, and the stack is empty and has room for these.
        unsafe {
            while to < self.base {
                *to = untag(*from);
                let frame = frame(*to);
                (from, to) = (from.add(1), to.add(1));
                for _ in 0..frame.terms {
                    *to = short_loop((*from).raw());
                    (from, to) = (from.add(1), to.add(1));
                }
                for _ in 0..frame.raws {
                    *to = short_loop(untag(*from) << 32 | untag(*from.add(1)));
                    (from, to) = (from.add(2), to.add(1));
                }
            }
        }
        Some(sp)
    }

    /// Moves all frames to the process heap. Gives `[]` if there are none.
    #[inline(always)]
    pub fn spill(&mut self, mut sp: *mut u64, out: &mut Exporter) -> Term {
        self.lift_barrier();
        let older = std::mem::replace(&mut self.older, Term::NIL);
        if sp == self.base && (older.is_nil() || self.position == LINK_SLOTS) {
            return older;
        }
        let mut first = NIL;
        let mut link = &raw mut first;
        // SAFETY: whole frames lie between the stack pointer and the base, and each chunk gets as many
        // slots as were counted for it.
        unsafe {
            loop {
                let (mut end, mut arity) = (sp, LINK_SLOTS);
                while end < self.base && arity < CHUNK_SLOTS {
                    let frame = frame(*end);
                    (end, arity) = (end.add(words(frame)), arity + slots(frame));
                }
                let chunk = out.alloc(1 + arity);
                *chunk = header(arity as u64, SUBTAG_TUPLE);
                *link = Term::from_object(chunk).raw();
                link = chunk.add(1);
                let mut to = link.add(LINK_SLOTS);
                while sp < end {
                    let frame = frame(*sp);
                    *to = small(*sp as i64);
                    (sp, to) = (sp.add(1), to.add(1));
                    for _ in 0..frame.terms {
                        *to = if *sp == FAIL { NIL } else { out.term(Term::from_raw(*sp)).raw() };
                        (sp, to) = (sp.add(1), to.add(1));
                    }
                    for _ in 0..frame.raws {
                        let raw = short_loop(*sp);
                        to.cast::<[u64; 2]>()
                            .write([raw >> 32, raw & 0xFFFF_FFFF].map(|half| small(half as i64)));
                        (sp, to) = (sp.add(1), to.add(2));
                    }
                }
                if sp == self.base {
                    (*link, *link.add(1)) = (older.raw(), small(self.position as i64));
                    return Term::from_raw(first);
                }
                *link.add(1) = small(LINK_SLOTS as i64);
            }
        }
    }

    /// Pops frames down to one with a handler, and gives the handler.
    pub fn unwind(&mut self, sp: &mut *mut u64) -> Option<u64> {
        let mut meter = Meter::default();
        loop {
            let frame = frame(self.top(sp)?);
            meter.spend(words(frame) * UNWIND_WORK);
            if frame.handler != 0 {
                return Some(frame.handler);
            }
            *sp = sp.wrapping_add(words(frame));
        }
    }

    /// Visits the term slots of the frames that may have changed since the last collection, or of all
    /// in the arena.
    #[inline(always)]
    pub fn visit(&mut self, mut sp: *mut u64, all: bool, mut visit: impl FnMut(*mut u64)) {
        let end = if all { self.base } else { self.barrier };
        self.lift_barrier();
        if all {
            self.marks.clear();
        } else if end != self.base {
            self.marks.push(end);
        }
        let (known, mut next_mark) = (self.marks.len(), sp.wrapping_add(MARK_WORDS / 8));
        while sp < end {
            if sp >= next_mark {
                self.marks.push(sp);
                next_mark = sp.wrapping_add(MARK_WORDS);
            }
            // SAFETY: whole frames lie between the stack pointer and the base.
            let frame = frame(unsafe { *sp });
            (1..1 + frame.terms as usize).for_each(|slot| visit(sp.wrapping_add(slot)));
            sp = sp.wrapping_add(words(frame));
        }
        self.marks[known..].reverse();
        self.lower_barrier();
    }

    /// The frames from the top, wherever they are.
    fn frames(&self, mut sp: *mut u64) -> impl Iterator<Item = &'static Frame> {
        let (mut waiting, mut older, mut position) = (&[][..], self.older, self.position);
        std::iter::from_fn(move || {
            if sp < self.base {
                // SAFETY: whole frames lie between the stack pointer and the base.
                let frame = frame(if sp == self.barrier { self.covered } else { unsafe { *sp } });
                sp = sp.wrapping_add(words(frame));
                return Some(frame);
            }
            while waiting.is_empty() {
                (waiting, older, position) = open(older, position)?;
            }
            let frame = frame(untag(waiting[0]));
            waiting = &waiting[slots(frame)..];
            Some(frame)
        })
    }
}

/// The body of a raw trace: `{Origin, Site...}` with the sites of the newest frames, where the
/// origin is for the companion to read. Like the VM, it keeps one of each run of equal frames.
pub fn trace_body(ctx: &mut Ctx, origin: Term) -> Term {
    let mut body = [origin; 1 + TRACE_SITES];
    let mut count = 1;
    for frame in ctx.stack.frames(ctx.abi.sp).take(TRACE_FRAMES) {
        let site = Term::small(frame.site as i64);
        if frame.site != NO_SITE && site != body[count - 1] {
            body[count] = site;
            count += 1;
            if count == body.len() {
                break;
            }
        }
    }
    ctx.tuple(&body[..count])
}

export! {
    pub fn trace(ctx: &mut Ctx, site: u64, args: Term, options: Term) -> Term {
        let origin = ctx.tuple(&[Term::small(site as i64), args, options]);
        trace_body(ctx, origin)
    }
}
