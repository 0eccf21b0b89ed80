//! Numbers, comparison, tuples, lists and maps.

mod equal;
mod hash;
mod identity;
mod map;
mod number;
mod order;
mod sort;
mod survey;
mod tuple;

pub use map::Memo;
pub use number::integer;
pub use survey::parts;

use crate::bits::bytes_of;
use crate::ctx::Ctx;
use crate::term::{Boxed, Term};
use eir_abi::layout::{SUBTAG_EXTERNAL_PID, SUBTAG_EXTERNAL_PORT, SUBTAG_REF};

/// How deep a walk over a term recurses. The VM takes over whatever lies deeper.
const MAX_DEPTH: u32 = 40;

/// Up to this arity, going through a tuple's words is not worth a charge.
const SHORT_TUPLE: usize = 16;

/// What to charge for a walk that the VM makes, whose length is not known.
const UNKNOWN_WORK: usize = 1 << 14;

/// What to charge for each subterm that a walk visits.
const STEP_WORK: usize = 8;
/// The same for a cell of a list, which cannot be fetched before the last one has been.
const CELL_WORK: usize = 2 * STEP_WORK;

/// A walk along a list, a tuple or a binary pays after this many elements, as it may end early.
const STRIDE: usize = 1 << 12;

/// Checks, when the library loads, what this module assumes about the VM. An error names the
/// assumption that does not hold.
pub fn self_test(ctx: &mut Ctx, _probes: Term) -> Result<(), &'static str> {
    map::detect_cpu();
    hash::choose_scheme(ctx);
    map::self_test(ctx)
}

/// A small integer that is not negative.
#[inline]
fn as_index(term: Term) -> Option<usize> {
    term.as_small().and_then(|value| usize::try_from(value).ok())
}

/// What to charge when the VM compares or hashes a term that is not looked into here.
fn opaque_work(term: Term) -> usize {
    match term.as_boxed().map(Boxed::subtag) {
        None | Some(SUBTAG_REF | SUBTAG_EXTERNAL_PID | SUBTAG_EXTERNAL_PORT) => 8 * STEP_WORK,
        Some(_) => UNKNOWN_WORK,
    }
}
