//! The VM compares and hashes in one step, however long that takes. These walks go first, and spend
//! about what the VM will, so that long work moves to a dirty scheduler and can be killed there.

use super::map::Map;
use super::{STEP_WORK, UNKNOWN_WORK};
use crate::bits::Bits;
use crate::collector;
use crate::redo::Meter;
use crate::term::{Term, release};
use eir_abi::layout::*;

/// For this walk's visit to a subterm, and the VM's.
const VISIT_WORK: usize = 4 * STEP_WORK;
/// The VM goes through all of two large maps, even the parts that they share.
const ENTRY_WORK: usize = 16 * STEP_WORK;

/// The terms in a cons, a tuple, a fun, a flatmap, or a node of a larger map.
#[allow(unsafe_code)]
pub fn parts<'a>(term: Term) -> &'a [Term] {
    match term.as_boxed() {
        Some(object) if matches!(object.subtag(), SUBTAG_TUPLE | SUBTAG_FUN) || is_map(term) => {
            let terms = collector::extent(object).1;
            // SAFETY: those words are its terms.
            unsafe { object.terms(terms.start, terms.len()) }
        }
        Some(_) => &[],
        None => term.as_cell(),
    }
}

fn is_map(term: Term) -> bool {
    term.as_boxed().is_some_and(|object| object.subtag() == release().map_subtag())
}

/// The work of reading what is no subterm.
fn own_work(term: Term) -> usize {
    let Some(object) = term.as_boxed() else { return 0 };
    match object.subtag() {
        SUBTAG_POSITIVE_BIG | SUBTAG_NEGATIVE_BIG => object.arity() * STEP_WORK,
        SUBTAG_TUPLE | SUBTAG_FLOAT | SUBTAG_FUN | SUBTAG_REF => 0,
        SUBTAG_EXTERNAL_PID | SUBTAG_EXTERNAL_PORT | SUBTAG_EXTERNAL_REF => 0,
        _ if is_map(term) => 0,
        _ => Bits::of(term).map_or(UNKNOWN_WORK, |bits| bits.len() / 2),
    }
}

/// For a walk over all of a term.
pub fn whole(meter: &mut Meter, term: Term) {
    let (mut row, mut waiting) = (&[term][..], Vec::new());
    loop {
        while let [first, rest @ ..] = row {
            meter.spend(VISIT_WORK + own_work(*first));
            row = rest;
            if let below @ [_, ..] = parts(*first) {
                waiting.extend(Some(rest).filter(|rest| !rest.is_empty()));
                row = below;
            }
        }
        let Some(next) = waiting.pop() else { return };
        row = next;
    }
}

/// Subterms that a comparison takes side by side.
#[derive(Clone, Copy)]
struct Rows<'a> {
    left: &'a [Term],
    right: &'a [Term],
    /// In a map, the first difference need not be the one that decides.
    is_in_map: bool,
    /// Whether they are children in a large map, and not keys or values.
    are_branches: bool,
}

/// For a comparison.
pub fn pair(meter: &mut Meter, a: Term, b: Term) {
    let mut rows = Rows { left: &[a], right: &[b], is_in_map: false, are_branches: false };
    let mut waiting = Vec::new();
    loop {
        while let (&[a, ref left @ ..], &[b, ref right @ ..]) = (rows.left, rows.right) {
            (rows.left, rows.right) = (left, right);
            meter.spend(VISIT_WORK);
            if a == b {
                continue;
            } else if a.is_immediate() && b.is_immediate() && !rows.is_in_map {
                return;
            }
            if let Some(below) = descend(meter, a, b, rows) {
                waiting.extend(Some(rows).filter(|rows| !rows.left.is_empty()));
                rows = below;
            }
        }
        let Some(next) = waiting.pop() else { return };
        rows = next;
    }
}

/// The rows under two terms that are alike. If they are not, spends what it takes to find that out.
fn descend<'a>(meter: &mut Meter, a: Term, b: Term, above: Rows) -> Option<Rows<'a>> {
    let mut are_branches = above.are_branches && a.as_cons().is_none();
    if !above.are_branches
        && let (Some(Map::Trie(a)), Some(Map::Trie(b))) = (Map::of(a), Map::of(b))
    {
        meter.spend(Some(a.size()).filter(|&size| size == b.size())? * ENTRY_WORK);
        are_branches = true;
    }
    let (left, right) = (parts(a), parts(b));
    let [a_header, b_header] = [a, b].map(|term| term.as_boxed().map(|object| object.header()));
    if a_header == b_header && left.len() == right.len() && !left.is_empty() {
        return Some(Rows { left, right, is_in_map: above.is_in_map || is_map(a), are_branches });
    }
    if are_branches || above.are_branches {
        [a, b].into_iter().for_each(|branch| whole(meter, branch));
    } else {
        meter.spend(own_work(a).min(own_work(b)));
    }
    None
}
