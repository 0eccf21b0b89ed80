//! Appending in amortised constant time. Generated code claims room in an open buffer by itself, and
//! comes here for the rest.
//!
//! A short buffer is a heap binary of the nursery, and is a buffer only while it is open. A long one
//! is a resource, which any later call in the process that made it may open again.

#![allow(unsafe_code)]

use super::{Bits, STEP_BYTES, layout};
use crate::ctx::Ctx;
use crate::erts::{Env, sys};
use crate::term::{Fallible, Term};
use eir_abi::bitstrings::HEAP_BYTES;
use eir_abi::bitstrings::buffer::{CLAIMS_TO_DATA, Claims, SLOTS, slot};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// Room is released to generated code this much at a time, so that filling it is charged for.
const STRIDE_BITS: usize = 8 << 15;

/// A buffer moves this much in a step. Writing to pages for the first time is slow.
const MOVE_BITS: usize = 8 << 18;
const FRESH_BYTE_WORK: usize = 2;

/// A trip into the VM costs about as much as copying this many bytes.
const TRIP_BYTES: usize = 1024;

const LEAST_CAPACITY: usize = 256;

static RESOURCE_TYPE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// What comes before the data of a long buffer.
#[repr(C)]
struct Resource {
    claims: Claims,
    /// Other processes may hold slices, but only this one appends, so claims need no atomics.
    owner: u64,
    capacity_bits: usize,
}

const _: () = assert!(size_of::<Resource>() == CLAIMS_TO_DATA);

/// The type has no destructor, so binaries that outlive the library do not keep it loaded.
pub fn load(env: Env) -> Option<()> {
    let (name, flags) = (c"buffer".as_ptr(), sys::CREATE_OR_TAKE_OVER);
    // SAFETY: the library is being loaded in this environment.
    let kind = unsafe {
        sys::enif_open_resource_type(env.raw(), std::ptr::null(), name, None, flags, null_mut())
    };
    RESOURCE_TYPE.store(kind, Relaxed);
    (!kind.is_null()).then_some(())
}

/// To be called whenever generated code has exited, as terms may then move or die.
#[inline]
pub fn forget_buffers(ctx: &mut Ctx) {
    if ctx.binaries.has_open_buffers {
        ctx.binaries.has_open_buffers = false;
        ctx.abi.open_buffers = [0; SLOTS];
    }
}

fn open(ctx: &mut Ctx, claims: &mut Claims, buffer: Term) {
    claims.buffer = buffer.raw();
    let address = std::ptr::from_mut(claims) as usize;
    ctx.binaries.has_open_buffers = true;
    ctx.abi.open_buffers[slot(address)] = address;
}

fn this_process(ctx: &Ctx) -> u64 {
    let mut pid = 0;
    // SAFETY: the environment is alive, and a pid is one word.
    unsafe { sys::enif_self(ctx.env.raw(), &mut pid) };
    pid
}

export! {
    pub fn bin_grow(
        ctx: &mut Ctx,
        base: Term,
        start: usize,
        end: usize,
        extra: usize,
        progress: Term,
    ) -> Fallible {
        if start == 0 && extra == 0 {
            base.into()
        } else if end - start + extra <= HEAP_BYTES * 8 {
            short_buffer(ctx, base, start..end, extra).into()
        } else if let Some((buffer, moved)) = progress.as_cons() {
            let source = Bits::known(base).part(start..end);
            moved.as_small().map(|moved| move_to(ctx, buffer, source, moved as usize)).into()
        } else {
            long_buffer(ctx, base, start..end, extra).into()
        }
    }
}

/// Whether `end` bits of `base` are all that an open buffer holds.
fn is_open_at(ctx: &Ctx, base: Bits, end: usize) -> bool {
    base.address().map(|data| data.wrapping_sub(CLAIMS_TO_DATA)).is_some_and(|claims| {
        // SAFETY: the table lists only buffers that are alive.
        ctx.abi.open_buffers[slot(claims)] == claims
            && unsafe { (*(claims as *const Claims)).used } == end
    })
}

fn short_buffer(ctx: &mut Ctx, base: Term, range: Range<usize>, extra: usize) -> Term {
    let base = Bits::known(base);
    let used = range.len() + extra;
    // A lone concatenation gets no spare room, so its result needs no further copy.
    let accumulates = range.is_empty() || is_open_at(ctx, base, range.end);
    let limit = if accumulates { HEAP_BYTES * 8 } else { used };
    let claims = ctx.alloc(size_of::<Claims>() / 8).cast::<Claims>();
    // SAFETY: the room is fresh. The binary's two first words follow, and then its data.
    let claims = unsafe {
        claims.write(Claims { used, limit, buffer: 0 });
        &mut *claims
    };
    let (buffer, out) = layout::heap_binary(ctx, limit);
    base.part(range).write(out, 0);
    open(ctx, claims, buffer);
    buffer
}

#[inline(never)]
fn long_buffer(ctx: &mut Ctx, base: Term, range: Range<usize>, extra: usize) -> Option<Term> {
    if extra > STEP_BYTES * 8 {
        return None;
    }
    let (bits, used) = (Bits::known(base), range.len() + extra);
    let accumulates = match resource_ending_at(ctx, base, range.end) {
        Some(resource)
            if range.start.is_multiple_of(8)
                && resource.claims.used + extra <= resource.capacity_bits =>
        {
            return Some(extend(ctx, resource, base, range, extra));
        }
        Some(_) => true,
        None if leaves_to_vm(ctx, base, range.len() / 8) => return None,
        None => range.is_empty() || is_open_at(ctx, bits, range.end),
    };
    let needed = used.div_ceil(8);
    let capacity = if accumulates { grown(needed) } else { needed.next_multiple_of(8) };
    let buffer = allocate(ctx, capacity, used, extra);
    Some(move_to(ctx, buffer, bits.part(range), 0))
}

/// Copies more of `source` to a new buffer. Gives the buffer, or `[buffer | bits moved]`.
fn move_to(ctx: &mut Ctx, buffer: Term, source: Bits, moved: usize) -> Term {
    let end = source.len().min(moved + MOVE_BITS);
    // SAFETY: the program sees the buffer only when it is whole.
    source.part(moved..end).write(unsafe { layout::unfinished(buffer) }, moved);
    ctx.charge((end - moved) / 8 * FRESH_BYTE_WORK);
    if end == source.len() { buffer } else { ctx.cons(buffer, Term::small(end as i64)) }
}

/// Large buffers grow faster: moves are then long, and pages not yet written cost nothing.
fn grown(needed: usize) -> usize {
    let factor = if (STEP_BYTES / 2..64 * STEP_BYTES).contains(&needed) { 4 } else { 2 };
    (needed * factor).max(LEAST_CAPACITY)
}

/// To copy a binary that someone else appends to in place would make them copy it back. So the VM
/// appends to it until those trips have cost as much as the copy, which bounds the loss either way.
fn leaves_to_vm(ctx: &mut Ctx, base: Term, bytes: usize) -> bool {
    if !layout::is_writable(base) && !layout::is_resource(base) {
        return false;
    }
    let spent = &mut ctx.binaries.spent_on_trips;
    *spent += TRIP_BYTES;
    let copies = *spent >= bytes;
    if copies {
        *spent = spent.saturating_sub(bytes.max(TRIP_BYTES));
    }
    !copies
}

/// The long buffer of this process whose claimed bits end where `end` bits of `base` do.
fn resource_ending_at<'a>(ctx: &Ctx, base: Term, end: usize) -> Option<&'a mut Resource> {
    let address = Bits::known(base).address().filter(|_| layout::is_resource(base))?;
    let (handle, kind) = (layout::resource_handle(base)?, RESOURCE_TYPE.load(Relaxed));
    let mut object = null_mut();
    // SAFETY: an object of our type is a `Resource`. Its owner never changes, and only the owner
    // touches the rest.
    unsafe {
        if sys::enif_get_resource(ctx.env.raw(), handle.raw(), kind, &mut object) == 0 {
            return None;
        }
        let resource = object.cast::<Resource>();
        let skipped = address - (resource as usize + CLAIMS_TO_DATA);
        ((*resource).owner == this_process(ctx) && (*resource).claims.used == skipped * 8 + end)
            .then(|| &mut *resource)
    }
}

fn extend(
    ctx: &mut Ctx,
    resource: &mut Resource,
    base: Term,
    range: Range<usize>,
    extra: usize,
) -> Term {
    let room = resource.capacity_bits - resource.claims.used;
    resource.claims.used += extra;
    if resource.claims.used > resource.claims.limit {
        let limit = (resource.claims.used + STRIDE_BITS).min(resource.capacity_bits);
        ctx.charge((limit - resource.claims.limit) / 8);
        resource.claims.limit = limit;
    }
    let is_whole = range.start == 0 && Bits::known(base).len() == range.end + room;
    let rest = range.start..range.end + room;
    let buffer = if is_whole { base } else { layout::sub_binary(ctx, base, rest.clone()) };
    if rest.len() == resource.capacity_bits {
        open(ctx, &mut resource.claims, buffer);
    }
    buffer
}

fn allocate(ctx: &mut Ctx, capacity: usize, used: usize, extra: usize) -> Term {
    let capacity_bits = capacity * 8;
    let limit = (used + STRIDE_BITS).min(capacity_bits);
    layout::account(ctx, capacity, (limit - used + extra) / 8);
    let header = Resource {
        claims: Claims { used, limit, buffer: 0 },
        owner: this_process(ctx),
        capacity_bits,
    };
    // SAFETY: the object has room for the header and the data, and the term keeps it alive.
    unsafe {
        let object =
            sys::enif_alloc_resource(RESOURCE_TYPE.load(Relaxed), CLAIMS_TO_DATA + capacity);
        object.cast::<Resource>().write(header);
        let data = object.byte_add(CLAIMS_TO_DATA);
        let term = sys::enif_make_resource_binary(ctx.env.raw(), object, data, capacity);
        sys::enif_release_resource(object);
        let buffer = Term::from_raw(term);
        open(ctx, &mut *object.cast(), buffer);
        buffer
    }
}
