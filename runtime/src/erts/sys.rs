//! The part of `erl_nif.h`, version 2.16, that the runtime uses.

use std::ffi::{c_char, c_int, c_long, c_uint, c_ulong, c_void};

pub type RawTerm = u64;

/// The start of `ErlNifEnv`. Its layout is private to ERTS, and checked at load.
#[repr(C)]
pub struct RawEnv {
    pub module: *mut c_void,
    pub process: *mut c_void,
    pub hp: *mut u64,
    pub hp_end: *mut u64,
}

#[repr(C)]
pub struct Binary {
    pub size: usize,
    pub data: *mut u8,
    pub private: [*mut c_void; 3],
}

pub type Nif = unsafe extern "C" fn(Env, c_int, *const RawTerm) -> RawTerm;

#[repr(C)]
pub struct Function {
    pub name: *const c_char,
    pub arity: c_uint,
    pub code: Nif,
    pub flags: c_uint,
}

type Private = *mut *mut c_void;

#[repr(C)]
pub struct Entry {
    pub major: c_int,
    pub minor: c_int,
    pub name: *const c_char,
    pub function_count: c_int,
    pub functions: *const Function,
    pub load: unsafe extern "C" fn(Env, Private, RawTerm) -> c_int,
    pub reload: *const c_void,
    pub upgrade: unsafe extern "C" fn(Env, Private, Private, RawTerm) -> c_int,
    pub unload: extern "C" fn(Env, *mut c_void),
    pub variant: *const c_char,
    pub options: c_uint,
    pub resource_init_size: usize,
    pub oldest_erts: *const c_char,
}

pub const DIRTY_CPU: c_uint = 1;
pub const LATIN1: c_int = 1;
pub const CREATE_OR_TAKE_OVER: c_int = 3;
pub const INTERNAL_HASH: c_int = 1;
pub const PHASH2: c_int = 2;

type Env = *mut RawEnv;

unsafe extern "C" {
    pub fn enif_alloc_env() -> Env;
    pub fn enif_clear_env(env: Env);
    pub fn enif_free_env(env: Env);

    pub fn enif_compare(a: RawTerm, b: RawTerm) -> c_int;
    pub fn enif_is_identical(a: RawTerm, b: RawTerm) -> c_int;
    pub fn enif_hash(kind: c_int, term: RawTerm, salt: u64) -> u64;
    pub fn enif_make_copy(env: Env, term: RawTerm) -> RawTerm;
    pub fn enif_term_to_binary(env: Env, term: RawTerm, binary: *mut Binary) -> c_int;
    pub fn enif_binary_to_term(
        env: Env,
        data: *const u8,
        size: usize,
        term: *mut RawTerm,
        options: c_uint,
    ) -> usize;

    pub fn enif_make_atom_len(env: Env, name: *const c_char, len: usize) -> RawTerm;
    pub fn enif_make_existing_atom_len(
        env: Env,
        name: *const c_char,
        len: usize,
        atom: *mut RawTerm,
        encoding: c_int,
    ) -> c_int;
    pub fn enif_make_ref(env: Env) -> RawTerm;
    pub fn enif_make_long(env: Env, value: c_long) -> RawTerm;
    pub fn enif_make_ulong(env: Env, value: c_ulong) -> RawTerm;
    pub fn enif_make_double(env: Env, value: f64) -> RawTerm;
    pub fn enif_make_list_cell(env: Env, head: RawTerm, tail: RawTerm) -> RawTerm;
    pub fn enif_make_tuple_from_array(env: Env, terms: *const RawTerm, count: c_uint) -> RawTerm;

    pub fn enif_make_new_map(env: Env) -> RawTerm;
    pub fn enif_make_map_from_arrays(
        env: Env,
        keys: *const RawTerm,
        values: *const RawTerm,
        count: usize,
        result: *mut RawTerm,
    ) -> c_int;
    pub fn enif_get_map_value(env: Env, map: RawTerm, key: RawTerm, value: *mut RawTerm) -> c_int;
    pub fn enif_make_map_put(
        env: Env,
        map: RawTerm,
        key: RawTerm,
        value: RawTerm,
        result: *mut RawTerm,
    ) -> c_int;

    pub fn enif_make_binary(env: Env, binary: *mut Binary) -> RawTerm;
    pub fn enif_make_new_binary(env: Env, size: usize, term: *mut RawTerm) -> *mut u8;

    pub fn enif_consume_timeslice(env: Env, percent: c_int) -> c_int;
    pub fn enif_is_current_process_alive(env: Env) -> c_int;
    pub fn enif_send(env: Env, to: *const RawTerm, from: Env, message: RawTerm) -> c_int;
    pub fn enif_self(env: Env, pid: *mut RawTerm) -> *mut RawTerm;
    pub fn enif_open_resource_type(
        env: Env,
        module: *const c_char,
        name: *const c_char,
        destructor: Option<unsafe extern "C" fn(Env, *mut c_void)>,
        flags: c_int,
        tried: *mut c_int,
    ) -> *mut c_void;
    pub fn enif_alloc_resource(kind: *mut c_void, size: usize) -> *mut c_void;
    pub fn enif_release_resource(object: *mut c_void);
    pub fn enif_get_resource(
        env: Env,
        term: RawTerm,
        kind: *mut c_void,
        object: *mut *mut c_void,
    ) -> c_int;
    pub fn enif_make_resource_binary(
        env: Env,
        object: *mut c_void,
        data: *const c_void,
        size: usize,
    ) -> RawTerm;
}
