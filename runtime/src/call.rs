//! One run of a NIF: into generated code, round its exits, and back to the VM.

use crate::ctx::Ctx;
use crate::erts::Env;
use crate::schedule::{self, Mode, Verdict};
use crate::term::Term;
use crate::{arena, atoms, bits, funs, image, request, stack};
use eir_abi::context::{BOTTOM, Exit};
use eir_abi::layout::SMALL_SHIFT;

/// Starts a call. `owner` tells which version of the user's module makes it.
#[inline(always)]
pub fn enter(env: Env, mode: Mode, entry: Term, owner: Term, args: &[Term]) -> Term {
    if !funs::is_bound_to(owner) {
        return request::plain(env, atoms::bind());
    }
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
pub fn raise(env: Env, frames: Term, class: Term, reason: Term, origin: Term) -> Term {
    let Some(ctx) = start(env, Mode::Normal) else { return fault(env) };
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

/// Gives up a call after a panic, or for want of memory.
#[cold]
pub fn fault(env: Env) -> Term {
    if let Some(ctx) = arena::context(env) {
        ctx.scratch.clear();
        schedule::finish_long(ctx, 0);
    }
    request::plain(env, atoms::fault())
}

#[inline(always)]
fn start<'a>(env: Env, mode: Mode) -> Option<&'a mut Ctx> {
    let ctx = arena::context(env)?;
    ctx.slice.start(mode);
    ctx.abi.hp = ctx.abi.young_start as *mut u64;
    ctx.abi.sp = ctx.stack.base();
    schedule::grant_quantum(ctx);
    Some(ctx)
}

/// Most slices end at their first exit.
#[inline(always)]
fn run(ctx: &mut Ctx, selector: u64) -> Term {
    let reply = match run_once(ctx, selector) {
        Some(Exit::Bottom) if ctx.stack.is_finished() => request::result(ctx),
        Some(Exit::CallVm) => request::call(ctx),
        exit => return run_on(ctx, exit),
    };
    finish(ctx, reply)
}

/// `None` if a helper panicked.
#[inline(always)]
fn run_once(ctx: &mut Ctx, selector: u64) -> Option<Exit> {
    ctx.memo.forget();
    let has_exited = image::run(ctx, selector);
    bits::forget_buffers(ctx);
    has_exited.then_some(ctx.abi.exit)
}

#[inline(never)]
fn run_on(ctx: &mut Ctx, mut exit: Option<Exit>) -> Term {
    loop {
        let Some(reason) = exit else { return fault(ctx.env) };
        match next_selector(ctx, reason) {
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
        Exit::Bottom => ctx.abi.sp = ctx.stack.reveal().ok_or_else(|| request::result(ctx))?,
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
