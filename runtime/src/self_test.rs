//! Checks what the runtime assumes about the VM against terms that the VM made. Each check only
//! relies on those before it, so a VM with other layouts is refused before they can do harm.

use crate::collector::Exporter;
use crate::ctx::Ctx;
use crate::erts::{self, Env};
use crate::term::Term;
use crate::{bits, funs, terms};
use eir_abi::layout::*;

type Outcome = Result<(), &'static str>;

fn check(holds: bool, assumption: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(assumption) }
}

/// What can be checked with no pointer followed.
pub fn immediates(env: Env) -> Outcome {
    let smalls = [0, 1, -1, SMALL_MIN, SMALL_MAX];
    check(smalls.iter().all(|&n| env.signed(n) == Term::small(n)), "small integer layout")?;
    let booleans = [env.atom(b"false"), env.atom(b"true")];
    check(booleans == [Term::FALSE, Term::TRUE] && env.atom(b"ok").is_atom(), "atom layout")?;
    check(env.pid().raw() & IMMEDIATE_MASK == TAG_PID, "pid layout")?;
    let tags = [env.cons(Term::TRUE, Term::TRUE), env.tuple(&[Term::TRUE]), env.tuple(&[])];
    let expected = [TAG_CONS, TAG_BOXED, TAG_BOXED];
    check(tags.map(|term| term.raw() % WORD) == expected, "pointer tags, also of literals")
}

/// `probes` is the map from `niffy_companion_probes`.
pub fn run(ctx: &mut Ctx, probes: Term) -> Outcome {
    let env = ctx.env;
    let probe =
        |name: &str| env.map_get(probes, env.atom(name.as_bytes())).ok_or("probes are given");
    ctx.abi.hp = ctx.abi.young_start as *mut u64;
    ctx.abi.limit = ctx.nursery_end;
    ctx.memo.forget();

    check(probe("nil")?.is_nil(), "the empty list's word")?;
    check(probe("literal")?.raw() % WORD == TAG_BOXED, "literals have plain tags")?;
    check(probe("empty_tuple")? == Term::empty_tuple(), "there is one empty tuple")?;
    containers(env)?;
    numbers(env)?;
    let subtag = |name| probe(name).map(|term| term.as_boxed().map(|object| object.subtag()));
    check(subtag("reference")? == Some(SUBTAG_REF), "reference layout")?;
    check(probe("port")?.raw() & IMMEDIATE_MASK == TAG_PORT, "port layout")?;
    check(subtag("external_pid")? == Some(SUBTAG_EXTERNAL_PID), "external pid layout")?;
    check(subtag("external_port")? == Some(SUBTAG_EXTERNAL_PORT), "external port layout")?;
    check(subtag("external_reference")? == Some(SUBTAG_EXTERNAL_REF), "external reference layout")?;
    check(erts::heap::is_usable(env), "layout of a NIF's environment")?;
    let closure = funs(ctx, probe("funs")?)?;
    exporting(ctx, closure)?;
    bits::self_test(ctx, probes)?;
    terms::self_test(ctx, probes)
}

fn containers(env: Env) -> Outcome {
    let (a, b) = (Term::small(1), Term::small(2));
    check(env.cons(a, b).as_cons() == Some((a, b)), "list layout")?;
    check(env.tuple(&[a, b]).as_tuple() == Some(&[a, b]), "tuple layout")
}

fn numbers(env: Env) -> Outcome {
    check(env.float(-1.5).as_float() == Some(-1.5), "float layout")?;
    check(env.unsigned(1 << 59).as_big() == Some((false, &[1 << 59])), "bignum layout")?;
    check(env.signed(i64::MIN).as_big() == Some((true, &[1 << 63])), "negative bignum layout")
}

/// Gives a private closure, and the VM's own that it must equal.
fn funs(ctx: &mut Ctx, probe: Term) -> Result<[Term; 2], &'static str> {
    const LAYOUT: &str = "fun layout";
    let Some(&[plain, external, of_one, of_two]) = probe.as_tuple() else { return Err(LAYOUT) };
    check([plain, external, of_one].map(funs::fun_arity) == [3, 2, 1], LAYOUT)?;
    check(funs::captured(plain) == Some(&[]), LAYOUT)?;
    check(funs::captured(of_one) == Some(&[Term::small(1)]), LAYOUT)?;
    let template = of_one.as_boxed().ok_or(LAYOUT)?;
    let copy = funs::copy(ctx, template, Term::small(2));
    check(erts::is_identical(copy, of_two), LAYOUT)?;
    Ok([copy, of_two])
}

fn exporting(ctx: &mut Ctx, [closure, expected_closure]: [Term; 2]) -> Outcome {
    let (env, float) = (ctx.env, ctx.float(0.5));
    let pair = ctx.tuple(&[float, closure]);
    let list = ctx.list(std::iter::repeat_n(pair, 500), Term::NIL);
    let pair = env.tuple(&[env.float(0.5), expected_closure]);
    let expected = (0..500).fold(Term::NIL, |tail, _| env.cons(pair, tail));
    let mut out = Exporter::new(&mut ctx.heap, env);
    let list = out.term(list);
    let list = out.finish(list);
    check(erts::is_identical(list, expected), "terms can be written to the process heap")
}
