//! Loading and unloading. Several instances of the companion may share one mapping of the library, so
//! its statics last from the first load to the last unload.

use crate::bits::Bits;
use crate::erts::Env;
use crate::term::{self, Term};
use crate::{arena, atoms, funs, image, self_test, settings};
use std::io::Write;
use std::sync::{Mutex, PoisonError};

const VERSION: &str = env!("CARGO_PKG_VERSION");

static INSTANCES: Mutex<usize> = Mutex::new(0);

/// `info` is the map from `niffy_companion_load`. An error names what should be true and is not.
pub fn load(env: Env, info: Term) -> Result<(), &'static str> {
    let mut instances = INSTANCES.lock().unwrap_or_else(PoisonError::into_inner);
    // The default hook may walk the machine stack, which cannot be done through generated code.
    std::panic::set_hook(Box::new(|panic| {
        let _ =
            writeln!(std::io::stderr(), "niffy: a bug in the runtime of eirc {VERSION}: {panic}");
    }));
    let outcome = prepare(env, info);
    *instances += usize::from(outcome.is_ok());
    if *instances == 0 {
        free();
    }
    outcome
}

fn prepare(env: Env, info: Term) -> Result<(), &'static str> {
    const MATCHING: &str = "the library was built with its companion module";
    let field = |name: &str| env.map_get(info, env.atom(name.as_bytes())).ok_or(MATCHING);
    let number = |name| field(name)?.as_small().map(|number| number as usize).ok_or(MATCHING);

    self_test::immediates(env)?;
    let running = number("release")?;
    let release = image::release().filter(|release| usize::from(release.number()) == running);
    term::load(release.ok_or("the library was built for this OTP release")?, env.tuple(&[]));
    atoms::load(env);
    let build_id = Bits::of(field("build_id")?).and_then(Bits::as_bytes);
    (build_id == Some(image::build_id().to_bytes())).then_some(()).ok_or(MATCHING)?;

    settings::set(number("nursery_bytes")?, |name| field(name) == Ok(Term::TRUE));
    arena::set_site_count(number("sites")?);
    let ctx = arena::context(env).ok_or("address space can be reserved")?;
    self_test::run(ctx, field("probes")?)?;

    field("constants")?.as_tuple().and_then(image::fill).ok_or(MATCHING)?;
    funs::unbind();
    Ok(())
}

pub fn unload() {
    let mut instances = INSTANCES.lock().unwrap_or_else(PoisonError::into_inner);
    *instances -= 1;
    if *instances == 0 {
        free();
    }
}

fn free() {
    arena::free_all();
    funs::free_all();
}
