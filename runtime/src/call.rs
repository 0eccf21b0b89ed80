//! One run of a NIF: into generated code, round its exits, and back to the VM.

use crate::ctx::Ctx;
use crate::erts::Env;
use crate::redo::{LONG_WORK, Stop};
use crate::schedule::{self, Mode, Verdict};
use crate::term::Term;
use crate::{arena, atoms, bits, funs, image, landing, request, stack};
use eir_abi::context::{BOTTOM, Exit};
use eir_abi::layout::SMALL_SHIFT;

/// What it costs to bring a byte of frames back from the process heap, and to return through it.
const FRAME_BYTE_WORK: usize = 2;

/// Starts a call. `owner` tells which version of the user's module makes it.
#[inline(always)]
pub fn enter(env: Env, mode: Mode, entry: Term, owner: Term, args: &[Term]) -> Term {
    if !funs::is_bound_to(owner) {
        return request::plain(env, atoms::bind());
    }
    begin(env, mode, entry, args)
}

#[inline(always)]
fn begin(env: Env, mode: Mode, entry: Term, args: &[Term]) -> Term {
    let Some(entry) = image::entries().get((entry.raw() >> SMALL_SHIFT) as usize) else {
        return fault(env);
    };
    let Some(ctx) = start(env, mode) else { return fault(env) };
    ctx.set_words(args);
    ctx.are_links_checked = true;
    run(ctx, entry.selector)
}

/// Goes on after a yield, or with the result of a call into the VM.
#[inline(always)]
pub fn resume(env: Env, mode: Mode, frames: Term, result: Term) -> Term {
    let Some(ctx) = start(env, mode) else { return fault(env) };
    ctx.stack.restore(frames);
    ctx.are_links_checked = false;
    ctx.set_words(&[result]);
    let selector = ctx.stack.top(&mut ctx.abi.sp).unwrap_or(BOTTOM);
    run(ctx, selector)
}

/// Goes on after a call into the VM has raised.
pub fn raise(env: Env, mode: Mode, [frames, class, reason, origin]: [Term; 4]) -> Term {
    let Some(ctx) = start(env, mode) else { return fault(env) };
    ctx.stack.restore(frames);
    ctx.are_links_checked = false;
    let body = stack::trace_body(ctx, origin);
    let trace = ctx.tuple(&[class, body]);
    ctx.set_words(&[class, reason, trace]);
    match ctx.stack.unwind(&mut ctx.abi.sp) {
        Some(handler) => {
            let exit = run_once(ctx, handler);
            run_on(ctx, exit)
        }
        None => {
            let reply = request::raise(ctx);
            finish(ctx, reply)
        }
    }
}

/// Runs a slice from its start: `{Entry, Args}`, or the arguments of [`resume`] or [`raise`].
pub fn run_from(env: Env, mode: Mode, start: Term) -> Term {
    match *start.as_tuple().unwrap_or_default() {
        [entry, args] if entry.as_small().is_some() => {
            begin(env, mode, entry, args.as_tuple().unwrap_or_default())
        }
        [frames, result] => resume(env, mode, frames, result),
        [frames, class, reason, origin] => raise(env, mode, [frames, class, reason, origin]),
        _ => fault(env),
    }
}

/// Cleans up after a slice that has unwound. `start` makes what [`run_from`] takes.
#[cold]
pub fn stopped(env: Env, stop: Stop, start: &dyn Fn() -> Term) -> Term {
    let Some(ctx) = arena::context(env) else { return fault(env) };
    ctx.scratch.clear();
    ctx.binaries.clear();
    bits::forget_buffers(ctx);
    let owed = schedule::finish_long(ctx, LONG_WORK);
    let reply = if stop == Stop::Long { request::long(env, start()) } else { fault(env) };
    owed.map_or(reply, |time| request::repay(env, time, reply))
}

#[cold]
pub fn fault(env: Env) -> Term {
    request::plain(env, atoms::fault())
}

#[inline(always)]
fn start<'a>(env: Env, mode: Mode) -> Option<&'a mut Ctx> {
    let ctx = arena::context(env)?;
    ctx.slice.start(env, mode);
    ctx.abi.hp = ctx.abi.young_start as *mut u64;
    ctx.abi.sp = ctx.stack.base();
    schedule::grant_quantum(ctx);
    Some(ctx)
}

/// Most slices end at their first exit.
#[inline(always)]
fn run(ctx: &mut Ctx, selector: u64) -> Term {
    let reply = match run_once(ctx, selector) {
        Exit::Bottom if ctx.stack.is_finished() => request::result(ctx),
        Exit::CallVm => request::call(ctx),
        exit => return run_on(ctx, exit),
    };
    finish(ctx, reply)
}

#[inline(always)]
fn run_once(ctx: &mut Ctx, selector: u64) -> Exit {
    ctx.memo.forget();
    landing::run(ctx, selector);
    bits::forget_buffers(ctx);
    ctx.abi.exit
}

#[inline(never)]
fn run_on(ctx: &mut Ctx, mut exit: Exit) -> Term {
    loop {
        match next_selector(ctx, exit) {
            Ok(selector) => exit = run_once(ctx, selector),
            Err(reply) => return finish(ctx, reply),
        }
    }
}

/// What to run after an exit, or else the reply that ends the slice.
#[inline(always)]
fn next_selector(ctx: &mut Ctx, exit: Exit) -> Result<u64, Term> {
    match exit {
        Exit::Raise => return ctx.stack.unwind(&mut ctx.abi.sp).ok_or_else(|| request::raise(ctx)),
        Exit::Bottom => {
            let sp = ctx.stack.reveal().ok_or_else(|| request::result(ctx))?;
            // A recursion that unwinds without allocating has no poll.
            ctx.afford((ctx.abi.sp as usize).saturating_sub(sp as usize) * FRAME_BYTE_WORK);
            ctx.abi.sp = sp;
        }
        Exit::CallVm => return Err(request::call(ctx)),
        Exit::Poll => match schedule::poll(ctx) {
            Verdict::Continue => {}
            Verdict::Yield => return Err(request::pause(ctx)),
            Verdict::Killed => return Err(Term::NIL),
        },
    }
    Ok(ctx.stack.top(&mut ctx.abi.sp).unwrap_or(BOTTOM))
}

#[inline(always)]
fn finish(ctx: &mut Ctx, reply: Term) -> Term {
    match schedule::finish(ctx) {
        Some(time) => request::repay(ctx.env, time, reply),
        None => reply,
    }
}

export! {
    pub fn self_pid(ctx: &mut Ctx) -> Term {
        ctx.env.pid()
    }

    pub fn links_checked(ctx: &mut Ctx) -> u64 {
        ctx.are_links_checked.into()
    }

    pub fn note_links_checked(ctx: &mut Ctx) -> u64 {
        ctx.are_links_checked = true;
        1
    }
}
