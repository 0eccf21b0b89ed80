//! Sorting the front of a list, as much of it as one step has time for. The prelude merges the runs.

use super::order::Comparer;
use super::{STEP_WORK, as_index, bytes_of};
use crate::ctx::Ctx;
use crate::term::{Fallible, Term, release};

/// The longest run of small integers or of floats, and of any other keys.
const MAX_NUMBER_RUN: usize = 1 << 14;
const MAX_TERM_RUN: usize = 1 << 12;

/// Keys that take longer than this to compare are left to code that can yield.
const MAX_WORK: usize = 1 << 22;

/// What to charge for each element, besides what comparing its key in full costs.
const ELEMENT_WORK: usize = 12 * STEP_WORK;

export! {
    /// Sorts stably, by the field at a position from 1 or, at 0, by the whole element. Gives
    /// `[Run | Rest]`. Fails on a bad element or tail.
    fn sort_run(ctx: &mut Ctx, position: Term, list: Term) -> Fallible {
        as_index(position).and_then(|position| run(ctx, position, list)).into()
    }
}

/// A key that is cheap to compare. Where two ranks differ, the keys are in the same order.
type Rank = i64;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Small,
    Float,
    Binary,
}

/// The kind and rank of a key that has one.
#[inline]
fn rank(key: Term) -> Option<(Kind, Rank)> {
    if let Some(value) = key.as_small() {
        Some((Kind::Small, value))
    } else if let Some(float) = key.as_float() {
        let magnitude = float.abs().to_bits() as Rank;
        Some((Kind::Float, if float < 0.0 { -magnitude } else { magnitude }))
    } else {
        let bytes = bytes_of(key)?;
        let prefix = bytes.first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|position| bytes.get(position).copied().unwrap_or(0))
        });
        Some((Kind::Binary, Rank::from_be_bytes(prefix) ^ Rank::MIN))
    }
}

/// Tuples of one size are ranked by their first fields. The size is 0 for any other key.
#[inline]
fn shape_and_rank(key: Term) -> Option<((usize, Kind), Rank)> {
    let (size, first) = match key.as_tuple() {
        Some(fields) => (fields.len(), *fields.first()?),
        None => (0, key),
    };
    rank(first).map(|(kind, rank)| ((size, kind), rank))
}

fn run(ctx: &mut Ctx, position: usize, list: Term) -> Option<Term> {
    let key_of = |element: Term| match position {
        0 => Some(element),
        _ => element.as_tuple()?.get(position - 1).copied(),
    };
    let mut elements = list.elements();
    let mut shape = shape_and_rank(key_of(list.as_cons()?.0)?).map(|(shape, _)| shape);
    let ranks_decide = |shape| matches!(shape, Some((0, Kind::Small | Kind::Float)));
    let mut items: Vec<(Rank, Term)> = Vec::with_capacity(64);
    while let Some((element, rest)) = elements.rest.as_cons() {
        let ranked = shape_and_rank(key_of(element)?).filter(|ranked| Some(ranked.0) == shape);
        let shape_with_it = ranked.map(|(shape, _)| shape);
        if items.len() >= if ranks_decide(shape_with_it) { MAX_NUMBER_RUN } else { MAX_TERM_RUN } {
            break;
        }
        items.push((ranked.map_or(0, |(_, rank)| rank), element));
        (shape, elements.rest) = (shape_with_it, rest);
    }
    if !elements.rest.is_nil() {
        elements.rest.as_cons()?;
    }
    ctx.charge(items.len() * ELEMENT_WORK);

    if position == 0 && shape == Some((0, Kind::Small)) {
        let mut values: Vec<i64> = items.iter().map(|item| item.0).collect();
        values.sort_unstable();
        let run = ctx.list(values.into_iter().map(Term::small), Term::NIL);
        return Some(ctx.cons(run, elements.rest));
    }
    let mut comparer = Comparer::default();
    if shape.is_some() {
        items.sort_by_key(|item| item.0);
    }
    if !ranks_decide(shape) || position == 0 {
        let mut spare = Vec::new();
        let mut is_after = |a: Term, b: Term| {
            comparer.meter.start_walk();
            let order = comparer.by_value(key_of(a)?, key_of(b)?);
            (comparer.meter.work() <= MAX_WORK).then_some(order.is_gt())
        };
        let mut ties = items.chunk_by_mut(|a, b| shape.is_none() || a.0 == b.0);
        let finished = ties.try_for_each(|tie| {
            let ranked =
                matches!(shape, Some((2.., Kind::Small))) && rank_again(tie, key_of).is_some();
            let mut ties = tie.chunk_by_mut(|a, b| !ranked || a.0 == b.0);
            ties.try_for_each(|tie| merge_sort(tie, &mut spare, &mut is_after))
        });
        ctx.charge(comparer.meter.work());
        finished?;
    }
    if position == 0 && comparer.saw_loose_tie && !release().sorts_stably() {
        return None;
    }
    let run = ctx.list(items.iter().map(|item| item.1), Term::NIL);
    Some(ctx.cons(run, elements.rest))
}

/// Sorts tuples whose first fields are the same by the ranks of their second, if those are of one kind.
fn rank_again(items: &mut [(Rank, Term)], key_of: impl Fn(Term) -> Option<Term>) -> Option<()> {
    let second = |element| rank(*key_of(element)?.as_tuple()?.get(1)?);
    let (kind, _) = second(items.get(1)?.1)?;
    for item in items.iter_mut() {
        (_, item.0) = second(item.1).filter(|ranked| ranked.0 == kind)?;
    }
    items.sort_by_key(|item| item.0);
    Some(())
}

/// A stable sort that, unlike the library's, stops when a comparison gives up.
fn merge_sort(
    items: &mut [(Rank, Term)],
    spare: &mut Vec<Term>,
    is_after: &mut impl FnMut(Term, Term) -> Option<bool>,
) -> Option<()> {
    if items.len() <= 4 {
        for end in 1..items.len() {
            let mut at = end;
            while at > 0 && is_after(items[at - 1].1, items[at].1)? {
                items.swap(at - 1, at);
                at -= 1;
            }
        }
        return Some(());
    }
    let middle = items.len() / 2;
    merge_sort(&mut items[..middle], spare, is_after)?;
    merge_sort(&mut items[middle..], spare, is_after)?;
    if !is_after(items[middle - 1].1, items[middle].1)? {
        return Some(());
    }
    spare.clear();
    spare.extend(items[..middle].iter().map(|item| item.1));
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let out = left + right - middle;
        if right < items.len() && is_after(spare[left], items[right].1)? {
            items[out].1 = items[right].1;
            right += 1;
        } else {
            items[out].1 = spare[left];
            left += 1;
        }
    }
    Some(())
}
