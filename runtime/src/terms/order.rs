//! The order of terms: as `<` sees it, and the stricter one of map keys.

use super::integer::Int;
use super::map::{self, Flat, Map};
use super::number::float_operands;
use super::{CELL_WORK, MAX_DEPTH, SHORT_TUPLE, STEP_WORK, STRIDE, bytes_of, survey};
use crate::bits::Glimpse;
use crate::ctx::Ctx;
use crate::erts;
use crate::redo::Meter;
use crate::term::{Term, release};
use std::cmp::Ordering::{self, Equal, Less};

/// Up to this length, a loop finds the first difference sooner than a call of `memcmp`.
const SHORT_BINARY: usize = 12;

export! {
    fn compare(ctx: &mut Ctx, a: Term, b: Term) -> i64 {
        at_a_glance(a, b).unwrap_or_else(|| compare_any(ctx, a, b))
    }

    fn cmp_term(ctx: &mut Ctx, a: Term, b: Term) -> Term {
        Term::small(charging(ctx, |comparer| comparer.terms::<true>(a, b, MAX_DEPTH)) as i64)
    }

    fn least_missing_key(ctx: &mut Ctx, map: Term, keys: Term) -> Term {
        let keys = keys.as_tuple().unwrap_or_default().iter().copied();
        let missing: Vec<Term> = keys.filter(|&key| ctx.env.map_get(map, key).is_none()).collect();
        missing.into_iter().min_by(|&a, &b| of_keys(ctx, a, b)).unwrap_or(Term::NIL)
    }
}

/// A number with the sign of the order, if floats or small integers give it, on their own or as
/// the first fields that differ in two short tuples.
#[inline(always)]
fn at_a_glance(a: Term, b: Term) -> Option<i64> {
    let Some(a) = a.as_tuple() else { return by_floats(a, b) };
    let b = b.as_tuple()?;
    if a.len() != b.len() || a.len() > SHORT_TUPLE {
        return None;
    }
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((&a, &b)) => match (a.as_small(), b.as_small()) {
            (Some(a), Some(b)) => Some(a - b),
            _ => by_floats(a, b),
        },
        None => Some(0),
    }
}

/// Rounding an integer keeps the order, so only a tie needs a closer look.
#[inline(always)]
fn by_floats(a: Term, b: Term) -> Option<i64> {
    let (a, b) = float_operands(a, b)?;
    (a != b).then_some(if a < b { -1 } else { 1 })
}

#[inline(never)]
fn compare_any(ctx: &mut Ctx, a: Term, b: Term) -> i64 {
    charging(ctx, |comparer| comparer.by_value(a, b)) as i64
}

/// The order of the keys of a flatmap.
#[inline(always)]
pub fn of_keys(ctx: &mut Ctx, a: Term, b: Term) -> Ordering {
    if a.is_atom() && b.is_atom() && release().sorts_atom_keys_by_index() {
        return a.raw().cmp(&b.raw());
    }
    by_first_word(a, b).unwrap_or_else(|| of_any_keys(ctx, a, b))
}

/// The order of two small integers, or of binaries that differ early or are short.
#[inline(always)]
fn by_first_word(a: Term, b: Term) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (a.as_small(), b.as_small()) {
        return Some(a.cmp(&b));
    }
    let (a, b) = (Glimpse::of(a)?, Glimpse::of(b)?);
    (a.prefix != b.prefix || a.is_whole() || b.is_whole())
        .then(|| (a.prefix, a.bytes).cmp(&(b.prefix, b.bytes)))
}

#[inline(never)]
fn of_any_keys(ctx: &mut Ctx, a: Term, b: Term) -> Ordering {
    charging(ctx, |comparer| comparer.terms::<true>(a, b, MAX_DEPTH))
}

#[inline(always)]
fn charging(ctx: &mut Ctx, compare: impl FnOnce(&mut Comparer) -> Ordering) -> Ordering {
    let mut comparer = Comparer::default();
    let order = compare(&mut comparer);
    ctx.afford(comparer.meter.work());
    order
}

/// The kinds of term that are compared here, in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Number,
    Atom,
    Tuple,
    Map,
    Nil,
    Cons,
    Binary,
}

impl Class {
    fn of(term: Term) -> Option<Class> {
        Some(match term {
            _ if term.is_atom() => Class::Atom,
            _ if term.is_nil() => Class::Nil,
            _ if term.as_cons().is_some() => Class::Cons,
            _ if term.as_tuple().is_some() => Class::Tuple,
            _ if term.as_float().is_some() || Int::of(term).is_some() => Class::Number,
            _ if Map::of(term).is_some() => Class::Map,
            _ => bytes_of(term).map(|_| Class::Binary)?,
        })
    }
}

/// Where `STRICT` is set, every integer is less than every float.
#[derive(Default)]
pub struct Comparer {
    pub meter: Meter,
    /// Whether terms that a program can tell apart, such as 1 and 1.0, may have been found equal.
    pub saw_loose_tie: bool,
}

impl Comparer {
    #[inline(always)]
    pub fn by_value(&mut self, a: Term, b: Term) -> Ordering {
        match (a.as_tuple(), b.as_tuple()) {
            (Some(left), Some(right)) if a != b => self.tuples::<false>(left, right, MAX_DEPTH),
            _ => self.terms::<false>(a, b, MAX_DEPTH),
        }
    }

    #[inline(always)]
    fn terms<const STRICT: bool>(&mut self, a: Term, b: Term, depth: u32) -> Ordering {
        if a == b {
            Equal
        } else {
            by_first_word(a, b).unwrap_or_else(|| self.distinct::<STRICT>(a, b, depth))
        }
    }

    #[inline(never)]
    fn distinct<const STRICT: bool>(&mut self, a: Term, b: Term, depth: u32) -> Ordering {
        let Some(depth) = depth.checked_sub(1) else {
            return self.ask_vm::<STRICT>(a, b);
        };
        if a.is_atom() && b.is_atom() {
            erts::compare(a, b)
        } else if let (Some(a), Some(b)) = (a.as_tuple(), b.as_tuple()) {
            self.tuples::<STRICT>(a, b, depth)
        } else if let (Some(a), Some(b)) = (a.as_float(), b.as_float()) {
            self.floats::<STRICT>(a, b)
        } else if let Some(a) = bytes_of(a)
            && let Some(b) = bytes_of(b)
        {
            self.bytes(a, b)
        } else if let Some(sign) = by_floats(a, b).filter(|_| !STRICT) {
            sign.cmp(&0)
        } else if a.as_cons().is_some() && b.as_cons().is_some() {
            self.lists::<STRICT>(a, b, depth)
        } else {
            self.others::<STRICT>(a, b, depth)
        }
    }

    #[inline(always)]
    fn tuples<const STRICT: bool>(&mut self, a: &[Term], b: &[Term], depth: u32) -> Ordering {
        if a.len() != b.len() {
            return a.len().cmp(&b.len());
        }
        if a.len() > STRIDE {
            return self.long_tuples::<STRICT>(a, b, depth);
        }
        self.meter.spend(a.len() * STEP_WORK);
        for (&a, &b) in a.iter().zip(b) {
            let order = self.terms::<STRICT>(a, b, depth);
            if order.is_ne() {
                return order;
            }
        }
        Equal
    }

    #[inline(never)]
    fn long_tuples<const STRICT: bool>(&mut self, a: &[Term], b: &[Term], depth: u32) -> Ordering {
        let pieces = a.chunks(STRIDE).zip(b.chunks(STRIDE));
        let mut orders = pieces.map(|(a, b)| self.tuples::<STRICT>(a, b, depth));
        orders.find(|order| order.is_ne()).unwrap_or(Equal)
    }

    #[inline(never)]
    fn long_bytes(&mut self, a: &[u8], b: &[u8]) -> Ordering {
        let mut orders = a.chunks(8 * STRIDE).zip(b.chunks(8 * STRIDE)).map(|(a, b)| {
            self.meter.spend(a.len() / 2);
            a.cmp(b)
        });
        orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
    }

    #[inline]
    fn floats<const STRICT: bool>(&mut self, a: f64, b: f64) -> Ordering {
        if a != b || STRICT && release().zeros_differ() {
            return a.total_cmp(&b);
        }
        self.saw_loose_tie |= a.to_bits() != b.to_bits();
        Equal
    }

    #[inline]
    fn bytes(&mut self, a: &[u8], b: &[u8]) -> Ordering {
        let common = a.len().min(b.len());
        if common > STRIDE {
            return self.long_bytes(a, b);
        } else if common > SHORT_BINARY {
            self.meter.spend(common / 4);
            return a.cmp(b);
        }
        let difference = a.iter().zip(b).find(|(a, b)| a != b);
        difference.map_or(a.len().cmp(&b.len()), |(a, b)| a.cmp(b))
    }

    #[inline(never)]
    fn lists<const STRICT: bool>(&mut self, mut a: Term, mut b: Term, depth: u32) -> Ordering {
        while let (Some(left), Some(right), true) = (a.as_cons(), b.as_cons(), a != b) {
            self.meter.spend(CELL_WORK);
            let order = self.terms::<STRICT>(left.0, right.0, depth);
            if order.is_ne() {
                return order;
            }
            (a, b) = (left.1, right.1);
        }
        self.terms::<STRICT>(a, b, depth)
    }

    #[inline(never)]
    fn others<const STRICT: bool>(&mut self, a: Term, b: Term, depth: u32) -> Ordering {
        match (Int::of(a), Int::of(b), a.as_float(), b.as_float()) {
            (Some(a), Some(b), ..) => {
                self.meter.spend(a.digits().len());
                return a.compare(&b);
            }
            (Some(int), _, _, Some(float)) => return self.mixed::<STRICT>(int, float),
            (_, Some(int), Some(float), _) => return self.mixed::<STRICT>(int, float).reverse(),
            _ => {}
        }
        match (Map::of(a), Map::of(b)) {
            (Some(a), Some(b)) if a.size() != b.size() => a.size().cmp(&b.size()),
            // From OTP 26 on, the strict order of maps depends on the numbers of their atoms.
            (Some(Map::Flat(a)), Some(Map::Flat(b)))
                if !STRICT && (a.keys_tuple() == b.keys_tuple() || a.keys() == b.keys()) =>
            {
                self.values(a, b, depth)
            }
            (Some(_), Some(_)) => self.ask_vm::<STRICT>(a, b),
            _ => match (Class::of(a), Class::of(b)) {
                (Some(a), Some(b)) => a.cmp(&b),
                _ => self.ask_vm::<STRICT>(a, b),
            },
        }
    }

    fn mixed<const STRICT: bool>(&mut self, int: Int, float: f64) -> Ordering {
        if STRICT {
            return Less;
        }
        let order = int.compare_float(float);
        self.saw_loose_tie |= order.is_eq();
        order
    }

    /// With the same keys. Of the values that differ, the one with the least key decides, and there
    /// atoms go by their text.
    fn values(&mut self, a: Flat, b: Flat, depth: u32) -> Ordering {
        self.meter.spend(a.size() * STEP_WORK);
        let mut least: Option<(Term, Ordering)> = None;
        for ((&key, &left), &right) in a.keys().iter().zip(a.values()).zip(b.values()) {
            let may_decide = match least {
                _ if left == right => false,
                Some((best, _)) if !(key.is_atom() && best.is_atom()) => break,
                Some((best, _)) => erts::compare(key, best).is_lt(),
                None => true,
            };
            if may_decide {
                let order = self.terms::<false>(left, right, depth);
                least = order.is_ne().then_some((key, order)).or(least);
            }
        }
        least.map_or(Equal, |(_, order)| order)
    }

    fn ask_vm<const STRICT: bool>(&mut self, a: Term, b: Term) -> Ordering {
        survey::pair(&mut self.meter, a, b);
        let order = if STRICT { map::compare_as_keys_in_vm(a, b) } else { erts::compare(a, b) };
        self.saw_loose_tie |= order.is_eq();
        order
    }
}
