//! Making tuples from other tuples and from lists, and lists from tuples.

use super::as_index;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};

/// The VM makes anything longer.
const MAX_LENGTH: usize = 1 << 17;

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
        fields(tuple).map(|fields| ctx.tuple_of(&[fields, &[value]])).into()
    }

    fn insert_element(ctx: &mut Ctx, position: Term, tuple: Term, value: Term) -> Fallible {
        split(tuple, position).map(|(front, back)| ctx.tuple_of(&[front, &[value], back])).into()
    }

    fn delete_element(ctx: &mut Ctx, position: Term, tuple: Term) -> Fallible {
        match split(tuple, position) {
            Some((front, [_, back @ ..])) => ctx.tuple_of(&[front, back]).into(),
            _ => Fallible::FAIL,
        }
    }

    fn make_tuple(ctx: &mut Ctx, arity: Term, value: Term) -> Fallible {
        let arity = as_index(arity).filter(|&arity| arity <= MAX_LENGTH);
        arity.map(|arity| ctx.tuple_with(arity, |_| value)).into()
    }

    fn list_to_tuple(ctx: &mut Ctx, list: Term) -> Fallible {
        let mut counted = list.elements();
        let arity = counted.by_ref().take(MAX_LENGTH).count();
        let mut elements = list.elements();
        let element = |_| elements.next().unwrap_or(Term::NIL);
        counted.rest.is_nil().then(|| ctx.tuple_with(arity, element)).into()
    }

    fn tuple_to_list(ctx: &mut Ctx, tuple: Term) -> Fallible {
        fields(tuple).map(|fields| ctx.list(fields.iter().copied(), Term::NIL)).into()
    }
}

fn fields<'a>(tuple: Term) -> Option<&'a [Term]> {
    tuple.as_tuple().filter(|fields| fields.len() <= MAX_LENGTH)
}

/// The fields before a position, which counts from 1, and the rest.
fn split<'a>(tuple: Term, position: Term) -> Option<(&'a [Term], &'a [Term])> {
    fields(tuple)?.split_at_checked(as_index(position)?.checked_sub(1)?)
}

#[inline]
fn with_field(ctx: &mut Ctx, tuple: Term, index: usize, value: Term) -> Term {
    ctx.tuple_but(tuple.as_tuple().unwrap_or_default(), index, value)
}
