//! What the VM calls: `nif_init`, the loading callbacks, and the companion's unexported NIFs.

use super::Env;
use super::sys::{self, Function, RawEnv, RawTerm};
use crate::redo::Stop;
use crate::schedule::Mode;
use crate::term::Term;
use crate::{arena, call, funs, image, load, request};
use std::any::Any;
use std::ffi::{CStr, c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

/// Makes a NIF of a function from an environment and arguments to a term. The second function gives
/// the start of the slice, should it have to be run again.
macro_rules! nif {
    ($arity:literal, |$env:ident, $args:ident| $body:expr) => {
        nif!($arity, |$env, $args| $body, |_, _| Term::NIL)
    };
    ($arity:literal, |$env:ident, $args:ident| $body:expr, $start:expr) => {{
        unsafe extern "C" fn nif(env: *mut RawEnv, _: c_int, args: *const RawTerm) -> RawTerm {
            // SAFETY: the VM passes as many terms as the NIF is declared to take.
            let $args: &[Term; $arity] = unsafe { &*args.cast() };
            let $env = Env(env);
            let reply = catch_unwind(AssertUnwindSafe(|| $body));
            reply.unwrap_or_else(|payload| stopped($env, payload, $args, $start)).raw()
        }
        ($arity, nif)
    }};
}

#[cold]
fn stopped(
    env: Env,
    payload: Box<dyn Any + Send>,
    args: &[Term],
    start: fn(Env, &[Term]) -> Term,
) -> Term {
    let clean_up = || call::stopped(env, Stop::of(payload), &|| start(env, args));
    catch_unwind(AssertUnwindSafe(clean_up)).unwrap_or_else(|_| call::fault(env))
}

const fn normal(name: &'static CStr, (arity, code): (c_uint, sys::Nif)) -> Function {
    Function { name: name.as_ptr(), arity, code, flags: 0 }
}

const fn dirty(name: &'static CStr, nif: (c_uint, sys::Nif)) -> Function {
    Function { flags: sys::DIRTY_CPU, ..normal(name, nif) }
}

macro_rules! enter {
    ($arity:literal) => {
        normal(
            c"enter",
            nif!(
                $arity,
                |env, args| call::enter(env, Mode::Normal, args[0], args[1], &args[2..]),
                |env, args| env.tuple(&[args[0], env.tuple(&args[2..])])
            ),
        )
    };
}

fn enter_packed(env: Env, mode: Mode, args: &[Term]) -> Term {
    call::enter(env, mode, args[0], args[1], args[2].as_tuple().unwrap_or_default())
}

/// From `{MaxHeapSize, IsContended}`.
fn dirty_mode(terms: Term) -> Mode {
    let field = |index: usize| terms.as_tuple().and_then(|fields| fields.get(index).copied());
    Mode::Dirty {
        max_heap_words: field(0).and_then(Term::as_small).unwrap_or(0) as usize,
        is_contended: field(1) == Some(Term::TRUE),
    }
}

const FUNCTIONS: &[Function] = &[
    enter!(2),
    enter!(3),
    enter!(4),
    enter!(5),
    enter!(6),
    enter!(7),
    enter!(8),
    normal(
        c"enter_packed",
        nif!(3, |env, args| enter_packed(env, Mode::Normal, args), |env, args| env
            .tuple(&[args[0], args[2]])),
    ),
    dirty(c"enter_dirty", nif!(4, |env, args| enter_packed(env, dirty_mode(args[3]), args))),
    normal(
        c"resume",
        nif!(2, |env, args| call::resume(env, Mode::Normal, args[0], args[1]), Env::tuple),
    ),
    normal(
        c"resume_raising",
        nif!(4, |env, args| call::raise(env, Mode::Normal, *args), Env::tuple),
    ),
    normal(
        c"resume_crowded",
        nif!(1, |env, args| call::run_from(env, Mode::Crowded, args[0]), |_, args| args[0]),
    ),
    dirty(c"resume_dirty", nif!(2, |env, args| call::run_from(env, dirty_mode(args[1]), args[0]))),
    normal(c"bind", nif!(2, |_env, args| Term::boolean(funs::bind(args[0], args[1])))),
    normal(c"counters", nif!(0, |env, _args| request::counters(env, &arena::totals()))),
];

struct Entry(sys::Entry);

// SAFETY: it is never written, and points only at constants.
unsafe impl Sync for Entry {}
// SAFETY: as above.
unsafe impl Send for Entry {}

#[unsafe(no_mangle)]
extern "C" fn nif_init() -> *const sys::Entry {
    static ENTRY: OnceLock<Entry> = OnceLock::new();
    let entry = ENTRY.get_or_init(|| {
        Entry(sys::Entry {
            major: 2,
            minor: 16,
            name: image::companion().as_ptr(),
            function_count: FUNCTIONS.len() as c_int,
            functions: FUNCTIONS.as_ptr(),
            load: on_load,
            reload: std::ptr::null(),
            upgrade: on_upgrade,
            unload: on_unload,
            variant: c"beam.vanilla".as_ptr(),
            options: 1,
            resource_init_size: 5 * size_of::<usize>(),
            oldest_erts: c"erts-12.0".as_ptr(),
        })
    });
    &entry.0
}

/// A failure can only be a number, so its cause goes to the loading process as a message.
unsafe extern "C" fn on_load(env: *mut RawEnv, _: *mut *mut c_void, info: RawTerm) -> c_int {
    // SAFETY: the VM passes a term.
    let (env, info) = (Env(env), unsafe { Term::from_raw(info) });
    let outcome = catch_unwind(|| load::load(env, info));
    let Err(cause) = outcome.unwrap_or(Err("the self-test runs to its end")) else { return 0 };
    let message = env.tuple(&[env.atom(b"niffy_refused"), env.binary(cause.as_bytes())]);
    let pid = env.pid().raw();
    // SAFETY: the message is a term of the caller's environment.
    unsafe { sys::enif_send(env.0, &pid, std::ptr::null_mut(), message.raw()) };
    1
}

unsafe extern "C" fn on_upgrade(
    env: *mut RawEnv,
    private: *mut *mut c_void,
    _: *mut *mut c_void,
    info: RawTerm,
) -> c_int {
    // SAFETY: the same contract.
    unsafe { on_load(env, private, info) }
}

extern "C" fn on_unload(_: *mut RawEnv, _: *mut c_void) {
    // Nothing is left to tell of a failure.
    let _ = catch_unwind(load::unload);
}
