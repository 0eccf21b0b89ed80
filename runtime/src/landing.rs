//! The way into generated code, and the way out of it from within a helper. Generated code cannot be
//! unwound through, and its machine frames own nothing, so the way out is a jump.

#![allow(unsafe_code)]

use crate::ctx::Ctx;
use crate::redo::Stop;
use std::arch::asm;
use std::ffi::c_void;
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};

unsafe extern "C" {
    fn eir_run(context: *mut c_void, selector: u64);
}

const EXITED: u64 = 0;
const LONG: u64 = 1;
const FAULT: u64 = 2;

/// Runs generated code until it exits. If a helper unwinds, so does this.
#[inline(always)]
pub fn run(ctx: &mut Ctx, selector: u64) {
    // SAFETY: the context is set up as generated code expects.
    let outcome = unsafe { enter(std::ptr::from_mut(ctx).cast(), selector) };
    if outcome != EXITED {
        if outcome == LONG { Stop::Long } else { Stop::Fault }.unwind()
    }
}

/// Runs a helper for generated code.
#[inline(always)]
pub fn guarded<T>(helper: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(helper)).unwrap_or_else(|payload| abandon(payload))
}

#[cold]
#[inline(never)]
fn abandon(payload: Box<dyn std::any::Any + Send>) -> ! {
    let outcome = if Stop::of(payload) == Stop::Long { LONG } else { FAULT };
    // Only generated code calls a helper this way, and it only runs with a context.
    let Some(landing) = crate::arena::landing() else { std::process::abort() };
    // SAFETY: `enter` is active on this thread, and nothing above it has a destructor left to run.
    unsafe { leave(landing, outcome) }
}

// `enter` leaves the stack pointer in the context, with the address to go on from on top of the stack.
// It restores or declares every register that `leave` skips the restoring of.

#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn enter(context: *mut c_void, selector: u64) -> u64 {
    let outcome;
    // SAFETY: as above, and the stack stays aligned.
    unsafe {
        asm!(
            "push rbx",
            "push rbp",
            "lea rax, [rip + 2f]",
            "push rax",
            "push rax",
            "mov [rdi + {landing}], rsp",
            "call {run}",
            "xor eax, eax",
            "2:",
            "add rsp, 16",
            "pop rbp",
            "pop rbx",
            landing = const offset_of!(Ctx, landing),
            run = sym eir_run,
            in("rdi") context,
            in("rsi") selector,
            out("rax") outcome,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
    }
    outcome
}

#[cfg(target_arch = "x86_64")]
unsafe fn leave(landing: usize, outcome: u64) -> ! {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("mov rsp, rdi", "jmp [rsp]", in("rdi") landing, in("rax") outcome, options(noreturn))
    }
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
unsafe fn enter(context: *mut c_void, selector: u64) -> u64 {
    let outcome;
    // SAFETY: as above, and the stack stays aligned.
    unsafe {
        asm!(
            "adr x9, 2f",
            "stp x9, x19, [sp, #-32]!",
            "str x29, [sp, #16]",
            "mov x9, sp",
            "str x9, [x0, #{landing}]",
            "bl {run}",
            "mov x0, xzr",
            "2:",
            "ldp x19, x29, [sp, #8]",
            "add sp, sp, #32",
            landing = const offset_of!(Ctx, landing),
            run = sym eir_run,
            inout("x0") context => outcome,
            in("x1") selector,
            out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
            out("x25") _, out("x26") _, out("x27") _, out("x28") _,
            clobber_abi("C"),
        );
    }
    outcome
}

#[cfg(target_arch = "aarch64")]
unsafe fn leave(landing: usize, outcome: u64) -> ! {
    // SAFETY: the caller's promise. Unlike `br`, `ret` needs no landing pad where it goes.
    unsafe {
        asm!(
            "mov sp, x1",
            "ldr x30, [sp]",
            "ret",
            in("x1") landing,
            in("x0") outcome,
            options(noreturn),
        )
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("the runtime runs on x86-64 and aarch64");
