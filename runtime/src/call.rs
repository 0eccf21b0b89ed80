//! One run of a NIF: into generated code, round its exits, and back to the VM.

use crate::ctx::Ctx;
use crate::erts::Env;
use crate::schedule::{self, Mode, Verdict};
use crate::term::Term;
use crate::{arena, atoms, bits, funs, image, request, stack};
use eir_abi::context::{BOTTOM, Exit};

/// Starts a call. `owner` tells which version of the user's module makes it.
#[inline(always)]
pub fn enter(env: Env, mode: Mode, entry: Term, owner: Term, args: &[Term]) -> Term {
    if !funs::is_bound_to(owner) {
        return request::plain(env, atoms::bind());
    }
    let entry = entry.as_small().and_then(|index| image::entries().get(index as usize));
    let Some(entry) = entry.filter(|entry| entry.arity == args.len() as u64) else {
        return fault(env);
    };
    let Some(ctx) = start(env, mode, Term::NIL) else { return fault(env) };
    ctx.set_words(args);
    run(ctx, entry.selector)
}

/// Goes on after a yield, or with the result of a call into the VM.
#[inline(always)]
pub fn resume(env: Env, mode: Mode, frames: Term, result: Term) -> Term {
    let Some(ctx) = start(env, mode, frames) else { return fault(env) };
    ctx.set_words(&[result]);
    let selector = ctx.stack.top(&mut ctx.abi.sp).unwrap_or(BOTTOM);
    run(ctx, selector)
}

/// Goes on after a call into the VM has raised.
pub fn raise(env: Env, frames: Term, class: Term, reason: Term, origin: Term) -> Term {
    let Some(ctx) = start(env, Mode::Normal, frames) else { return fault(env) };
    let body = stack::trace_body(ctx, origin);
    let trace = ctx.tuple(&[class, body]);
    ctx.set_words(&[class, reason, trace]);
    match ctx.stack.unwind(&mut ctx.abi.sp) {
        Some(handler) => run(ctx, handler),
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
fn start<'a>(env: Env, mode: Mode, frames: Term) -> Option<&'a mut Ctx> {
    let ctx = arena::context(env)?;
    ctx.slice.mode = mode;
    ctx.abi.hp = ctx.abi.young_start as *mut u64;
    ctx.abi.sp = ctx.stack.start(frames);
    schedule::grant_quantum(ctx);
    Some(ctx)
}

fn run(ctx: &mut Ctx, mut selector: u64) -> Term {
    let reply = loop {
        ctx.memo.forget();
        let has_exited = image::run(ctx, selector);
        bits::forget_buffers(ctx);
        if !has_exited {
            return fault(ctx.env);
        }
        let next = match ctx.abi.exit {
            Exit::Bottom if ctx.stack.is_finished() => break request::result(ctx),
            Exit::CallVm => break request::call(ctx),
            _ => next_selector(ctx),
        };
        match next {
            Ok(next) => selector = next,
            Err(reply) => break reply,
        }
    };
    finish(ctx, reply)
}

/// What to run after an exit that need not end the slice, or else the reply that ends it.
#[inline(never)]
fn next_selector(ctx: &mut Ctx) -> Result<u64, Term> {
    match ctx.abi.exit {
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
}
