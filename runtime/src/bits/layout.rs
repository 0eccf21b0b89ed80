//! Bitstrings as terms, in the layouts of `eir_abi::bitstrings`.
//!
//! The nursery holds heap binaries and sub-binaries only. The VM makes each larger binary, in the
//! calling process, and so frees it whatever becomes of the call.

#![allow(unsafe_code)]

use super::Bits;
use crate::ctx::Ctx;
use crate::erts::sys;
use crate::term::{Boxed, Term, release};
use eir_abi::bitstrings::{HEAP_BYTES, HEAP_DATA_WORD, heap_header, heap_size_word, new, old};
use std::ops::Range;

/// The first word of an off-heap binary has this bit if it belongs to a resource.
const RESOURCE_FLAG: u64 = 1;

/// What a call to the VM's allocator costs, with the later release, in units of work.
const ALLOCATION_WORK: usize = 400;

impl<'a> Bits<'a> {
    /// Unlike `enif_inspect_binary`, this leaves a binary that the VM appends to appendable.
    #[inline(always)]
    pub fn of(term: Term) -> Option<Bits<'a>> {
        let object = term.as_boxed()?;
        // SAFETY: each reads the layout of the running release.
        unsafe {
            let (base, start, len) =
                if release().has_binary_handles() { new_span(object)? } else { old_span(object)? };
            let bytes = std::slice::from_raw_parts(base as *const u8, (start + len).div_ceil(8));
            Some(Bits::new(bytes, start, len))
        }
    }

    /// The bits of a term that generated code has found to be a bitstring.
    #[inline]
    pub fn known(term: Term) -> Bits<'a> {
        Bits::of(term).unwrap_or(Bits::from(&[][..]))
    }
}

/// The bytes of a binary that starts on a byte. Keys and other short binaries take no call.
#[inline(always)]
pub fn bytes_of<'a>(term: Term) -> Option<&'a [u8]> {
    #[inline(never)]
    fn of_any<'a>(term: Term) -> Option<&'a [u8]> {
        Bits::of(term)?.as_bytes()
    }
    let object = term.as_boxed()?;
    if object.subtag() != new::HEAP_SUBTAG || !release().has_binary_handles() {
        return of_any(term);
    }
    // SAFETY: a heap binary has its size in bits, and then its data.
    unsafe {
        let bits = object.word(1) as usize;
        let bytes = std::slice::from_raw_parts(heap_data(object) as *const u8, bits / 8);
        bits.is_multiple_of(8).then_some(bytes)
    }
}

/// What is quick to read of a heap binary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Glimpse {
    /// The first eight bytes, padded with zeros. Binaries that differ here are in this number's order.
    pub prefix: u64,
    pub bytes: usize,
}

impl Glimpse {
    /// `None` for any term but a heap binary of whole bytes that is not empty.
    #[inline(always)]
    pub fn of(term: Term) -> Option<Glimpse> {
        let release = release();
        let object = term.as_boxed().filter(|it| it.subtag() == release.heap_binary_subtag())?;
        // SAFETY: a heap binary has its size there.
        let bits = unsafe { object.word(1) } << if release.has_binary_handles() { 0 } else { 3 };
        if bits == 0 || bits % 8 != 0 {
            return None;
        }
        // SAFETY: its data takes whole words, and so at least one.
        let first = u64::from_be(unsafe { object.word(HEAP_DATA_WORD) });
        Some(Glimpse { prefix: first & u64::MAX << (64 - bits.min(64)), bytes: bits as usize / 8 })
    }

    pub fn is_whole(self) -> bool {
        self.bytes <= size_of::<u64>()
    }
}

/// The words that hold the bytes of a heap binary, with their number.
#[inline(always)]
pub fn heap_words<'a>(term: Term) -> Option<(&'a [[u8; 8]], usize)> {
    let bytes = Glimpse::of(term)?.bytes;
    let data = heap_data(term.as_boxed()?) as *const [u8; 8];
    // SAFETY: its data takes whole words.
    Some((unsafe { std::slice::from_raw_parts(data, bytes.div_ceil(8)) }, bytes))
}

/// An address, and the start and length in bits from there.
type Span = (usize, usize, usize);

#[inline]
fn heap_data(object: Boxed) -> usize {
    object.address().wrapping_add(HEAP_DATA_WORD) as usize
}

#[inline(always)]
unsafe fn new_span(object: Boxed) -> Option<Span> {
    // SAFETY: the header says which words there are.
    unsafe {
        if object.header() == new::SUB_HEADER {
            let flagged = object.word(new::BASE_WORD);
            let base = if flagged & new::VOLATILE == 0 {
                flagged & !new::FLAGS
            } else {
                owner(object)? + new::OWNER_DATA
            };
            let (start, end) = (object.word(new::START_WORD), object.word(new::END_WORD));
            Some((base as usize, start as usize, (end - start) as usize))
        } else {
            let is_heap = object.subtag() == new::HEAP_SUBTAG;
            is_heap.then(|| (heap_data(object), 0, object.word(1) as usize))
        }
    }
}

#[inline(always)]
unsafe fn old_span(object: Boxed) -> Option<Span> {
    // SAFETY: the header says which words there are.
    unsafe {
        let data = |whole: Boxed| match whole.header() {
            old::REFC_HEADER => whole.word(old::REFC_DATA_WORD) as usize,
            _ => heap_data(whole),
        };
        if object.header() == old::SUB_HEADER {
            let [extra, offset, ..] = object.word(old::DETAILS_WORD).to_le_bytes();
            let start = object.word(old::OFFSET_WORD) as usize * 8 + usize::from(offset);
            let len = object.word(1) as usize * 8 + usize::from(extra);
            Some((data(parent(object)?), start, len))
        } else {
            let is_whole =
                object.header() == old::REFC_HEADER || object.subtag() == old::HEAP_SUBTAG;
            is_whole.then(|| (data(object), 0, object.word(1) as usize * 8))
        }
    }
}

#[inline]
fn is_sub(object: Boxed) -> bool {
    object.subtag() == release().sub_binary_subtag()
}

/// What a sub-binary refers to. Any other object stands for itself.
#[inline]
fn parent(object: Boxed) -> Option<Boxed> {
    if !is_sub(object) {
        return Some(object);
    }
    // SAFETY: the last word of a sub-binary is a term.
    unsafe { object.terms(eir_abi::bitstrings::PARENT_WORD, 1)[0].as_boxed() }
}

/// The address of the off-heap binary that holds the bytes, if one does.
#[inline]
fn owner(object: Boxed) -> Option<u64> {
    let handle =
        parent(object).filter(|handle| handle.subtag() == release().refc_binary_subtag())?;
    let word = if release().has_binary_handles() { new::OWNER_WORD } else { old::OWNER_WORD };
    // SAFETY: it is a handle, which has that word.
    Some(unsafe { handle.word(word) })
}

/// Whether the bytes belong to a resource of any library.
pub fn is_resource(term: Term) -> bool {
    // SAFETY: an off-heap binary starts with its flags.
    let flags = |owner| unsafe { *(owner as *const u64) };
    term.as_boxed().and_then(owner).is_some_and(|owner| flags(owner) & RESOURCE_FLAG != 0)
}

/// The term by which the VM finds the resource that a bitstring belongs to.
pub fn resource_handle(term: Term) -> Option<Term> {
    if release().has_binary_handles() { Some(term) } else { Some(parent(term.as_boxed()?)?.term()) }
}

/// Whether the VM would append to this very term in place.
pub fn is_writable(term: Term) -> bool {
    // SAFETY: a sub-binary has both words.
    term.as_boxed().filter(|&object| is_sub(object)).is_some_and(|sub| unsafe {
        if release().has_binary_handles() {
            sub.word(new::BASE_WORD) & new::FLAGS == new::FLAGS
        } else {
            sub.word(old::DETAILS_WORD).to_le_bytes()[2] != 0
        }
    })
}

/// Whether the bytes lie where a volatile sub-binary would look for them.
pub fn has_data_in_owner(term: Term) -> bool {
    let expected = term.as_boxed().and_then(owner).map(|owner| (owner + new::OWNER_DATA) as usize);
    expected == Bits::known(term).address()
}

/// The size in words of a binary in the nursery, and which of its words are terms.
#[inline]
pub fn extent(object: Boxed) -> (usize, Range<usize>) {
    use eir_abi::bitstrings::PARENT_WORD;
    if is_sub(object) {
        (PARENT_WORD + 1, PARENT_WORD..PARENT_WORD + 1)
    } else {
        (1 + object.arity(), 0..0)
    }
}

/// A heap binary for the caller to fill. Before OTP 27 its size is rounded up to whole bytes.
#[inline]
pub fn heap_binary<'a>(ctx: &mut Ctx, bits: usize) -> (Term, &'a mut [u8]) {
    let bytes = bits.div_ceil(8);
    let object = ctx.alloc(HEAP_DATA_WORD + bytes.div_ceil(8));
    // SAFETY: the room is fresh, and any bytes will do for its data.
    unsafe {
        let data = object.add(HEAP_DATA_WORD).cast();
        (start_heap_binary(object, bits), std::slice::from_raw_parts_mut(data, bytes))
    }
}

/// # Safety
/// There must be fresh room at `object` for a heap binary of this size.
#[inline]
unsafe fn start_heap_binary(object: *mut u64, bits: usize) -> Term {
    let (release, bits) = (release(), bits as u64);
    // SAFETY: the caller's promise.
    unsafe {
        object.write(heap_header(release, bits.div_ceil(8)));
        object.add(1).write(heap_size_word(release, bits));
        Term::from_object(object)
    }
}

/// A binary for the caller to fill.
#[inline]
pub fn new_binary<'a>(ctx: &mut Ctx, bytes: usize) -> (Term, &'a mut [u8]) {
    if bytes <= HEAP_BYTES { heap_binary(ctx, bytes * 8) } else { off_heap_binary(ctx, bytes) }
}

fn off_heap_binary<'a>(ctx: &mut Ctx, bytes: usize) -> (Term, &'a mut [u8]) {
    account(ctx, bytes, bytes.min(super::STEP_BYTES));
    let mut term = 0;
    // SAFETY: the VM gives room for that many bytes, and a term for them.
    unsafe {
        let data = sys::enif_make_new_binary(ctx.env.raw(), bytes, &mut term);
        (Term::from_raw(term), std::slice::from_raw_parts_mut(data, bytes))
    }
}

/// Notes an allocation outside the nursery, of which `written` bytes are about to be filled.
pub fn account(ctx: &mut Ctx, bytes: usize, written: usize) {
    ctx.binaries.bytes += bytes;
    ctx.charge(ALLOCATION_WORK + written);
}

/// The bytes of a binary that is still being filled.
///
/// # Safety
/// It must come from [`new_binary`] or be an append buffer, and the program must not yet have seen
/// the part that the caller writes.
#[inline]
pub unsafe fn unfinished<'a>(term: Term) -> &'a mut [u8] {
    let bits = Bits::known(term);
    // SAFETY: the caller's promise.
    bits.address().map_or(&mut [], |address| unsafe {
        std::slice::from_raw_parts_mut(address as *mut u8, bits.len().div_ceil(8))
    })
}

#[inline]
pub fn binary(ctx: &mut Ctx, bytes: &[u8]) -> Term {
    let (term, out) = new_binary(ctx, bytes.len());
    out.copy_from_slice(bytes);
    term
}

/// Part of a bitstring, in bits. A short part is copied, so that it keeps no large binary alive.
#[inline]
pub fn slice(ctx: &mut Ctx, term: Term, range: Range<usize>) -> Term {
    let whole = Bits::known(term);
    let len = range.end - range.start;
    if len == whole.len() {
        return term;
    }
    match whole.window::<HEAP_BYTES>(range.start) {
        Some(window) if len <= HEAP_BYTES * 8 && len.is_multiple_of(8) => {
            prefix(ctx, window, len / 8)
        }
        _ => any_slice(ctx, term, range),
    }
}

/// To copy the whole window is quicker than to branch on the length.
#[inline]
fn prefix<const N: usize>(ctx: &mut Ctx, window: &[u8; N], bytes: usize) -> Term {
    const { assert!(N <= HEAP_BYTES && N.is_multiple_of(8)) };
    let object = ctx.alloc(HEAP_DATA_WORD + N / 8);
    let bytes = bytes.min(N);
    // SAFETY: the room is fresh, and what is given back lies after the binary's last word.
    unsafe {
        object.add(HEAP_DATA_WORD).cast::<[u8; N]>().write(*window);
        ctx.truncate(object.add(HEAP_DATA_WORD + bytes.div_ceil(8)));
        start_heap_binary(object, bytes * 8)
    }
}

#[inline(never)]
fn any_slice(ctx: &mut Ctx, term: Term, range: Range<usize>) -> Term {
    let len = range.end - range.start;
    if len > HEAP_BYTES * 8 {
        return sub_binary(ctx, term, range);
    }
    let (copy, out) = heap_binary(ctx, len);
    Bits::known(term).part(range).write(out, 0);
    if len.is_multiple_of(8) || release().has_binary_handles() {
        copy
    } else {
        sub_binary(ctx, copy, 0..len)
    }
}

/// Part of a bitstring, which from OTP 27 on must be an off-heap one.
pub fn sub_binary(ctx: &mut Ctx, term: Term, range: Range<usize>) -> Term {
    let Some((object, parent)) = term.as_boxed().and_then(|object| Some((object, parent(object)?)))
    else {
        return term;
    };
    let (start, end, parent) = (range.start as u64, range.end as u64, parent.term().raw());
    // SAFETY: these are the two layouts of a sub-binary, and the range lies within the parent.
    unsafe {
        if release().has_binary_handles() {
            // The right to append stays with the original, but the bytes may move for both.
            let base = object.word(new::BASE_WORD) & !new::MUTABLE;
            let origin = object.word(new::START_WORD);
            ctx.object(&[new::SUB_HEADER, base, origin + start, origin + end, parent])
        } else {
            let from = old_span(object).map_or(0, |(_, origin, _)| origin as u64) + start;
            let len = end - start;
            let details = (len % 8) | (from % 8) << 8;
            ctx.object(&[old::SUB_HEADER, len / 8, from / 8, details, parent])
        }
    }
}
