//! What the VM calls: `nif_init`, the loading callbacks, and the companion's unexported NIFs.

use super::Env;
use super::sys::{self, Function, RawEnv, RawTerm};
use crate::schedule::Mode;
use crate::term::Term;
use crate::{arena, call, funs, image, load, request};
use std::ffi::{CStr, c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

/// Makes a NIF of a function from an environment and arguments to a term.
macro_rules! nif {
    (|$env:ident, $args:ident| $body:expr) => {{
        unsafe extern "C" fn nif(env: *mut RawEnv, count: c_int, args: *const RawTerm) -> RawTerm {
            // SAFETY: the VM passes that many terms.
            let $args: &[Term] = unsafe { std::slice::from_raw_parts(args.cast(), count as usize) };
            let $env = Env(env);
            catch_unwind(AssertUnwindSafe(|| $body)).unwrap_or_else(|_| call::fault($env)).raw()
        }
        nif
    }};
}

const fn function(name: &'static CStr, arity: c_uint, code: sys::Nif, flags: c_uint) -> Function {
    Function { name: name.as_ptr(), arity, code, flags }
}

macro_rules! enter {
    ($arity:literal) => {
        function(
            c"enter",
            $arity,
            nif!(|env, args| match <&[Term; $arity]>::try_from(args) {
                Ok([entry, owner, args @ ..]) =>
                    call::enter(env, Mode::Normal, *entry, *owner, args),
                Err(_) => call::fault(env),
            }),
            0,
        )
    };
}

fn enter_packed(env: Env, mode: Mode, args: &[Term]) -> Term {
    call::enter(env, mode, args[0], args[1], args[2].as_tuple().unwrap_or_default())
}

fn dirty(max_heap_words: Term) -> Mode {
    Mode::Dirty { max_heap_words: max_heap_words.as_small().unwrap_or(0) as usize }
}

const FUNCTIONS: &[Function] = &[
    enter!(2),
    enter!(3),
    enter!(4),
    enter!(5),
    enter!(6),
    enter!(7),
    enter!(8),
    function(c"enter_packed", 3, nif!(|env, args| enter_packed(env, Mode::Normal, args)), 0),
    function(
        c"enter_dirty",
        4,
        nif!(|env, args| enter_packed(env, dirty(args[3]), args)),
        sys::DIRTY_CPU,
    ),
    function(c"resume", 2, nif!(|env, args| call::resume(env, Mode::Normal, args[0], args[1])), 0),
    function(
        c"resume_crowded",
        1,
        nif!(|env, args| call::resume(env, Mode::Crowded, args[0], Term::NIL)),
        0,
    ),
    function(
        c"resume_dirty",
        2,
        nif!(|env, args| call::resume(env, dirty(args[1]), args[0], Term::NIL)),
        sys::DIRTY_CPU,
    ),
    function(
        c"resume_raising",
        4,
        nif!(|env, args| call::raise(env, args[0], args[1], args[2], args[3])),
        0,
    ),
    function(c"bind", 2, nif!(|_env, args| Term::boolean(funs::bind(args[0], args[1]))), 0),
    function(c"counters", 0, nif!(|env, _args| request::counters(env, &arena::totals())), 0),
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
