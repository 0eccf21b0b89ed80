//! Making tuples from other tuples and from lists, and lists from tuples.

use super::as_index;
use crate::ctx::Ctx;
use crate::redo;
use crate::term::{Fallible, Term};
use eir_abi::layout::MAX_TUPLE_ARITY;

/// Anything longer is made on a dirty scheduler. The VM's own BIFs would hold a normal one.
const SHORT_LENGTH: usize = 1 << 17;
const CELL_BYTES: usize = 16;

export! {
    fn set_field(ctx: &mut Ctx, tuple: Term, index: usize, value: Term) -> Term {
        with_field(ctx, tuple, index, value)
    }

    fn set_field_owned(ctx: &mut Ctx, tuple: Term, index: usize, value: Term) -> Term {
        if ctx.memo.owns_tuple(tuple) && ctx.overwrite_field(tuple, index, value) {
            return tuple;
        }
        let copy = with_field(ctx, tuple, index, value);
        ctx.memo.own_tuple(copy)
    }

    fn append_element(ctx: &mut Ctx, tuple: Term, value: Term) -> Fallible {
        fields(ctx, tuple).map(|fields| ctx.tuple_of(&[fields, &[value]])).into()
    }

    fn insert_element(ctx: &mut Ctx, position: Term, tuple: Term, value: Term) -> Fallible {
        split(ctx, tuple, position).map(|(front, back)| ctx.tuple_of(&[front, &[value], back])).into()
    }

    fn delete_element(ctx: &mut Ctx, position: Term, tuple: Term) -> Fallible {
        match split(ctx, tuple, position) {
            Some((front, [_, back @ ..])) => ctx.tuple_of(&[front, back]).into(),
            _ => Fallible::FAIL,
        }
    }

    fn make_tuple(ctx: &mut Ctx, arity: Term, value: Term) -> Fallible {
        let arity = as_index(arity).filter(|&arity| admits(ctx, arity));
        arity.map(|arity| ctx.tuple_with(arity, |_| value)).into()
    }

    fn list_to_tuple(ctx: &mut Ctx, list: Term) -> Fallible {
        let mut counted = list.elements();
        let mut arity = counted.by_ref().take(SHORT_LENGTH).count();
        if arity == SHORT_LENGTH {
            redo::allow_long_work();
            arity += counted.by_ref().take(MAX_TUPLE_ARITY as usize).count();
        }
        let mut elements = list.elements();
        let element = |_| elements.next().unwrap_or(Term::NIL);
        (counted.rest.is_nil() && admits(ctx, arity)).then(|| ctx.tuple_with(arity, element)).into()
    }

    fn tuple_to_list(ctx: &mut Ctx, tuple: Term) -> Fallible {
        fields(ctx, tuple).map(|fields| ctx.list(fields.iter().copied(), Term::NIL)).into()
    }
}

/// Whether to make so many elements here. The VM takes what it may refuse, or what has no room.
#[inline(always)]
fn admits(ctx: &Ctx, length: usize) -> bool {
    length <= SHORT_LENGTH || admits_long(ctx, length)
}

#[cold]
fn admits_long(ctx: &Ctx, length: usize) -> bool {
    let room = ctx.capacity.min(ctx.nursery_end.saturating_sub(ctx.abi.hp as usize));
    let fits = length < MAX_TUPLE_ARITY as usize && length * CELL_BYTES <= room;
    if fits {
        redo::allow_long_work();
    }
    fits
}

fn fields<'a>(ctx: &Ctx, tuple: Term) -> Option<&'a [Term]> {
    tuple.as_tuple().filter(|fields| admits(ctx, fields.len()))
}

/// The fields before a position, which counts from 1, and the rest.
fn split<'a>(ctx: &Ctx, tuple: Term, position: Term) -> Option<(&'a [Term], &'a [Term])> {
    fields(ctx, tuple)?.split_at_checked(as_index(position)?.checked_sub(1)?)
}

#[inline]
fn with_field(ctx: &mut Ctx, tuple: Term, index: usize, value: Term) -> Term {
    ctx.tuple_but(tuple.as_tuple().unwrap_or_default(), index, value)
}
