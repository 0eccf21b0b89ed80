//! `erlang:phash2/1,2`, for terms that are soon hashed.

use super::{jenkins, weight};
use crate::ctx::Ctx;
use crate::erts;
use crate::term::{Fallible, Term};

const DEFAULT_RANGE: i64 = 1 << 27;
const MAX_RANGE: i64 = 1 << 32;
const MAX_WORK: usize = 1 << 20;

export! {
    fn phash2(ctx: &mut Ctx, term: Term) -> Fallible {
        within(ctx, term, DEFAULT_RANGE).into()
    }

    fn phash2_within(ctx: &mut Ctx, term: Term, range: Term) -> Fallible {
        let range = range.as_small().filter(|range| (1..=MAX_RANGE).contains(range));
        range.and_then(|range| within(ctx, term, range)).into()
    }
}

fn within(ctx: &mut Ctx, term: Term, range: i64) -> Option<Term> {
    let work = weight(term, MAX_WORK);
    ctx.charge(work.unwrap_or(MAX_WORK / 4));
    work?;
    let from_vm = || (DEFAULT_RANGE % range == 0).then(|| erts::portable_hash(term));
    let hash = jenkins::portable(term).or_else(from_vm)?;
    Some(Term::small(i64::from(hash) % range))
}
