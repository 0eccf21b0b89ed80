//! The generated half of the library: its tables, and the way into and out of its code.

#![allow(unsafe_code)]

use crate::ctx::Ctx;
use crate::term::Term;
use eir_abi::image::{Entry, Frame, Image, Lambda, Table};
use eir_abi::layout::{FLATMAP_KEYS_WORD, FLATMAP_VALUES_WORD, MAP_SIZE_WORD, Release, WORD};
use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

unsafe extern "C" {
    static eir_image: Image;
    fn eir_run(context: *mut c_void, selector: u64);
}

#[inline(always)]
fn image() -> &'static Image {
    // SAFETY: the image itself is never written.
    unsafe { &eir_image }
}

#[inline(always)]
fn items<T>(table: &'static Table<T>) -> &'static [T] {
    // SAFETY: the compiler emits that many items, at an address that is not null.
    unsafe { std::slice::from_raw_parts(table.items, table.len) }
}

pub fn release() -> Option<Release> {
    Release::new(image().release)
}

pub fn companion() -> &'static CStr {
    // SAFETY: it is a C string.
    unsafe { CStr::from_ptr(image().companion.cast()) }
}

pub fn build_id() -> &'static CStr {
    // SAFETY: it is a C string.
    unsafe { CStr::from_ptr(image().build_id.cast()) }
}

#[inline(always)]
pub fn entries() -> &'static [Entry] {
    items(&image().entries)
}

#[inline(always)]
pub fn frames() -> &'static [Frame] {
    items(&image().frames)
}

pub fn lambdas() -> &'static [Lambda] {
    items(&image().lambdas)
}

/// Stores the companion's literals, and the order that this VM gives the keys of each shape.
///
/// An older instance of the companion may be running this code. It goes on with the new literals,
/// which are equal to its own and are purged later than it is.
pub fn fill(constants: &[Term]) -> Option<()> {
    let store = |table: *mut u64, index: usize, word: u64| {
        // SAFETY: each index is checked against its table, and the tables are writable.
        unsafe { AtomicU64::from_ptr(table.add(index)) }.store(word, Relaxed);
    };
    let mut words = Vec::new();
    for shape in items(&image().shapes) {
        let template = constants.get(shape.template as usize)?.as_boxed()?;
        (template.header() == crate::term::release().flatmap_header()).then_some(())?;
        // SAFETY: that is a flatmap's layout.
        let (keys, numbers) = unsafe {
            let size = template.word(MAP_SIZE_WORD as usize) as usize;
            let values = template.terms(FLATMAP_VALUES_WORD as usize, size);
            (template.word(FLATMAP_KEYS_WORD as usize), values)
        };
        words.push((shape.slots, 0, keys));
        for (position, number) in numbers.iter().enumerate() {
            let number = Some(number.as_small()? as usize).filter(|&n| n < numbers.len())?;
            words.push((shape.slots, 1 + number, position as u64 * WORD));
        }
    }
    (constants.len() == image().constants.len).then_some(())?;
    for (index, constant) in constants.iter().enumerate() {
        store(image().constants.items, index, constant.raw());
    }
    words.into_iter().for_each(|(table, index, word)| store(table, index, word));
    Some(())
}

/// Runs generated code until it exits. False if a helper panicked.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn run(ctx: &mut Ctx, selector: u64) -> bool {
    let finished: u64;
    // SAFETY: the context is set up as generated code expects. The block keeps the stack aligned, and
    // restores or declares every register that `abandon` skips the restoring of.
    unsafe {
        std::arch::asm!(
            "push rbx",
            "push rbp",
            "lea rax, [rip + 2f]",
            "push rax",
            "push rax",
            "mov [rdi + {landing}], rsp",
            "call {run}",
            "mov eax, 1",
            "2:",
            "add rsp, 16",
            "pop rbp",
            "pop rbx",
            landing = const std::mem::offset_of!(Ctx, landing),
            run = sym eir_run,
            in("rdi") std::ptr::from_mut(ctx),
            in("rsi") selector,
            out("rax") finished,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
    }
    finished != 0
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn run(ctx: &mut Ctx, selector: u64) -> bool {
    // SAFETY: the context is set up as generated code expects.
    unsafe { eir_run(std::ptr::from_mut(ctx).cast(), selector) };
    true
}

/// Runs a helper for generated code, which cannot be unwound through.
#[inline(always)]
pub fn guarded<T>(helper: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(helper)).unwrap_or_else(|payload| abandon(payload))
}

/// Leaves generated code from within a helper. Its machine frames own nothing.
#[cold]
#[inline(never)]
fn abandon(payload: Box<dyn std::any::Any + Send>) -> ! {
    drop(payload);
    #[cfg(target_arch = "x86_64")]
    if let Some(landing) = crate::arena::landing() {
        // SAFETY: `run` is active on this thread, and left the address to go on from there.
        unsafe {
            std::arch::asm!("mov rsp, rdi", "xor eax, eax", "jmp [rsp]", in("rdi") landing, options(noreturn));
        }
    }
    std::process::abort()
}
