//! What a NIF gives the companion: a result as it is, or a tuple that starts with the request atom.
//!
//! | After the atom | The companion is to |
//! |---|---|
//! | `Call, Site, Frames, Arg...` | make a VM call, and resume with its outcome |
//! | `pause, Frames` or `heavy, Frames` | resume, if `heavy` then on a dirty scheduler |
//! | `long, Start` | run the slice again, on a dirty scheduler |
//! | `raise, Class, Reason, RawTrace` | raise |
//! | `value, Result` | return a result that looks like a request |
//! | `repay, Nanoseconds, Reply` | let others run for that long, then act on the reply |
//! | `bind` | give the templates of funs, and call again |
//! | `fault` | raise an error, as the call cannot go on |

use crate::arena::Event;
use crate::atoms;
use crate::collector::Exporter;
use crate::ctx::Ctx;
use crate::erts::Env;
use crate::term::Term;
use std::time::Duration;

#[inline(always)]
pub fn result(ctx: &mut Ctx) -> Term {
    let result = ctx.words(1)[0];
    let is_mistakable = result.as_tuple().and_then(<[_]>::first) == Some(&atoms::request());
    if is_mistakable || ctx.heap.is_private(result) {
        export_result(ctx, result, is_mistakable)
    } else {
        result
    }
}

#[inline(never)]
fn export_result(ctx: &mut Ctx, result: Term, is_mistakable: bool) -> Term {
    let mut out = Exporter::new(&mut ctx.heap, ctx.env);
    let reply = if is_mistakable {
        out.tuple([atoms::request(), atoms::value()], &[result])
    } else {
        out.term(result)
    };
    out.finish(reply)
}

#[inline(never)]
pub fn call(ctx: &mut Ctx) -> Term {
    ctx.counters.count_trip(ctx.abi.vm_site);
    let args = ctx.words(ctx.abi.vm_arity as usize);
    let [call, site] = [ctx.abi.vm_call, ctx.abi.vm_site].map(|index| Term::small(index as i64));
    let mut out = Exporter::new(&mut ctx.heap, ctx.env);
    let frames = ctx.stack.spill(ctx.abi.sp, &mut out);
    let reply = out.tuple([atoms::request(), call, site, frames], args);
    out.finish(reply)
}

#[inline(never)]
pub fn pause(ctx: &mut Ctx) -> Term {
    ctx.counters.count(Event::Yield);
    ctx.heap.exported_bytes = ctx.stack.measure(ctx.abi.sp);
    let frames = ctx.stack.spill(ctx.abi.sp, &mut Exporter::new(&mut ctx.heap, ctx.env));
    let kind =
        if ctx.slice.is_heavy(ctx.heap.exported_bytes) { atoms::heavy() } else { atoms::pause() };
    let mut out = Exporter::new(&mut ctx.heap, ctx.env);
    let reply = out.tuple([atoms::request(), kind, frames], &[]);
    out.finish(reply)
}

#[inline(never)]
pub fn raise(ctx: &mut Ctx) -> Term {
    let exception = ctx.words(3);
    let mut out = Exporter::new(&mut ctx.heap, ctx.env);
    let reply = out.tuple([atoms::request(), atoms::raise()], exception);
    out.finish(reply)
}

#[cold]
pub fn repay(env: Env, time: Duration, reply: Term) -> Term {
    env.tuple(&[atoms::request(), atoms::repay(), Term::small(time.as_nanos() as i64), reply])
}

#[cold]
pub fn long(env: Env, start: Term) -> Term {
    env.tuple(&[atoms::request(), atoms::long(), start])
}

#[cold]
pub fn plain(env: Env, kind: Term) -> Term {
    env.tuple(&[atoms::request(), kind])
}

pub fn counters(env: Env, totals: &[u64]) -> Term {
    totals.iter().rfold(Term::NIL, |tail, &total| env.cons(env.unsigned(total), tail))
}
