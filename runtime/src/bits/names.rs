//! The names of atoms. Atoms are never freed, so a name once read stays right.

#![allow(unsafe_code)]

use super::Bits;
use crate::ctx::Ctx;
use crate::erts::{Env, sys};
use crate::term::Term;
use eir_abi::layout::ARITY_SHIFT;

const SLOTS: usize = 512;

/// What a look-up in the VM's atom table costs, in units of work.
const TABLE_WORK: usize = 256;

/// The names last asked for, placed by the atom's number.
#[derive(Default)]
pub struct Names(Vec<Option<(Term, Box<str>)>>);

#[inline]
pub fn with_name(
    ctx: &mut Ctx,
    atom: Term,
    convert: impl FnOnce(&mut Ctx, &str) -> Option<Term>,
) -> Option<Term> {
    let slot = (atom.raw() >> ARITY_SHIFT) as usize % SLOTS;
    if !matches!(ctx.binaries.names.0.get(slot), Some(Some((known, _))) if *known == atom) {
        learn(ctx, atom, slot)?;
    }
    let name: *const str = &*ctx.binaries.names.0[slot].as_ref()?.1;
    // SAFETY: only `learn` frees a name, and no conversion asks for another.
    convert(ctx, unsafe { &*name })
}

#[cold]
fn learn(ctx: &mut Ctx, atom: Term, slot: usize) -> Option<()> {
    let name = atom.is_atom().then(|| read_name(ctx.env, atom))??;
    ctx.charge(TABLE_WORK);
    ctx.binaries.names.0.resize(SLOTS, None);
    ctx.binaries.names.0[slot] = Some((atom, name.into()));
    Some(())
}

/// The external format is the one way to read any name on every release.
fn read_name(env: Env, atom: Term) -> Option<String> {
    const LATIN1: u8 = 100;
    const SHORT_LATIN1: u8 = 115;
    const UTF8: u8 = 118;
    const SHORT_UTF8: u8 = 119;
    match Bits::of(env.encode(atom)?)?.as_bytes()? {
        [_, LATIN1, _, _, name @ ..] | [_, SHORT_LATIN1, _, name @ ..] => {
            Some(name.iter().copied().map(char::from).collect())
        }
        [_, UTF8, _, _, name @ ..] | [_, SHORT_UTF8, _, name @ ..] => {
            String::from_utf8(name.to_vec()).ok()
        }
        _ => None,
    }
}

/// The atom of an ASCII name, if there is one. The VM makes new atoms, as it may run out of them.
pub fn existing_atom(ctx: &mut Ctx, name: &[u8]) -> Option<Term> {
    ctx.charge(TABLE_WORK);
    let (env, text, mut atom) = (ctx.env.raw(), name.as_ptr().cast(), 0);
    // SAFETY: the name is readable, and success leaves an atom.
    unsafe {
        let exists = name.is_ascii()
            && sys::enif_make_existing_atom_len(env, text, name.len(), &mut atom, sys::LATIN1) != 0;
        exists.then(|| Term::from_raw(atom))
    }
}
