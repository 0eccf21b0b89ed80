//! Intervals of integers. The ends of `i128` stand for no bound.

use eir_abi::layout::{SMALL_MAX, SMALL_MIN};
use eir_ir::Arith;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

const INFINITY: i128 = i128::MAX;
/// A bound past this is no bound, which keeps the arithmetic on bounds from overflowing.
const HUGE: i128 = 1 << 100;

impl Range {
    pub const ALL: Range = Range { low: -INFINITY, high: INFINITY };
    pub const EMPTY: Range = Range { low: INFINITY, high: -INFINITY };
    pub const SMALL: Range = Range { low: SMALL_MIN as i128, high: SMALL_MAX as i128 };
    pub const SIGNED: Range = Range { low: i64::MIN as i128, high: i64::MAX as i128 };
    pub const UNSIGNED: Range = Range { low: 0, high: u64::MAX as i128 };
    /// Of anything in memory, even in bits.
    pub const SIZE: Range = Range { low: 0, high: 1 << 54 };
    pub const SHIFT: Range = Range { low: 0, high: 63 };

    pub fn new(low: i128, high: i128) -> Range {
        let low = if low < -HUGE { -INFINITY } else { low.min(HUGE) };
        Range { low, high: if high > HUGE { INFINITY } else { high.max(-HUGE) } }
    }

    pub fn at_least(low: i128) -> Range {
        Range::new(low, INFINITY)
    }

    pub fn at_most(high: i128) -> Range {
        Range::new(-INFINITY, high)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn has(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn is_bounded(self) -> bool {
        self.magnitude() < INFINITY
    }

    pub fn fits_word(self) -> bool {
        self.within(Range::SIGNED) || self.within(Range::UNSIGNED)
    }

    pub fn join(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn meet(self, other: Range) -> Range {
        let met = Range { low: self.low.max(other.low), high: self.high.min(other.high) };
        if met.is_empty() { Range::EMPTY } else { met }
    }

    /// Without `value`, if that is at one end.
    pub fn without(self, value: i128) -> Range {
        let low = if self.low == value { value + 1 } else { self.low };
        self.meet(Range { low, high: if self.high == value { value - 1 } else { self.high } })
    }

    /// Moves each end that has grown since `before` out to a bound that decides a representation.
    pub fn widen(self, before: Range) -> Range {
        let steps =
            [Range::new(-1, Range::SIZE.high), Range::SMALL, Range::SIGNED, Range::UNSIGNED];
        let low = [0].into_iter().chain(steps.map(|it| it.low)).find(|&low| low <= self.low);
        let high = steps.into_iter().map(|it| it.high).find(|&high| high >= self.high);
        Range {
            low: if self.low < before.low { low.unwrap_or(-INFINITY) } else { self.low },
            high: if self.high > before.high { high.unwrap_or(INFINITY) } else { self.high },
        }
    }

    fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// The least interval of the form `-2^n..2^n` or `0..2^n` that holds this one.
    fn bitwise_hull(self) -> Range {
        let bits = 128 - self.high.max(!self.low).max(0).leading_zeros();
        let top = if bits > 100 { INFINITY } else { (1 << bits) - 1 };
        Range::new(if self.low >= 0 { 0 } else { !top }, top)
    }

    /// The results of an operator that succeeds. A unary one ignores `right`.
    pub fn apply(op: Arith, left: Range, right: Range) -> Range {
        if left.is_empty() || right.is_empty() {
            return Range::EMPTY;
        }
        let add = |a: i128, b: i128| if a.abs() == INFINITY { a } else { a.saturating_add(b) };
        let corners = |right: Range, apply: fn(i128, i128) -> i128| {
            let all = [left.low, left.high].map(|a| [right.low, right.high].map(|b| apply(a, b)));
            let all = all.as_flattened().iter().copied();
            Range::new(all.clone().min().unwrap_or(0), all.max().unwrap_or(0))
        };
        let natural = left.low >= 0;
        match op {
            Arith::Add => Range::new(add(left.low, right.low), add(left.high, right.high)),
            Arith::Sub => Range::new(add(left.low, -right.high), add(left.high, -right.low)),
            Arith::Mul => corners(right, i128::saturating_mul),
            Arith::Neg => Range::new(-left.high, -left.low),
            Arith::Bnot => Range::new(add(-left.high, -1), add(-left.low, -1)),
            Arith::Abs => Range::new(left.low.max(-left.high).max(0), left.magnitude()),
            Arith::Div if right.low > 0 && left.magnitude() < INFINITY => {
                corners(right, |a, b| a / b)
            }
            Arith::Div if natural && right.low >= 0 => Range::new(0, left.high),
            Arith::Div => Range::new(-left.magnitude(), left.magnitude()),
            Arith::Rem => {
                let most = (right.magnitude() - 1).max(0);
                Range::new(left.low.min(0).max(-most), left.high.max(0).min(most))
            }
            Arith::Band if natural || right.low >= 0 => {
                let bound = |it: Range| if it.low >= 0 { it.high } else { INFINITY };
                Range::new(0, bound(left).min(bound(right)))
            }
            Arith::Band | Arith::Bor | Arith::Bxor => left.join(right).bitwise_hull(),
            Arith::Bsl if right.within(Range::new(0, 100)) => {
                corners(right, |a, b| a.saturating_mul(1 << b))
            }
            Arith::Bsr if right.low >= 0 => {
                corners(right, |a, b| if a.abs() == INFINITY { a } else { a >> b.min(127) }).join(
                    if right.high > 100 {
                        Range::new(-i128::from(!natural), 0)
                    } else {
                        Range::EMPTY
                    },
                )
            }
            Arith::Bsl | Arith::Bsr if natural => Range::at_least(0),
            Arith::Bsl | Arith::Bsr => Range::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_the_range_of_its_operator() {
        use Arith::*;
        let points = [-300, -8, -1, 0, 1, 2, 7, 64, 255];
        let ranges: Vec<Range> = (points.iter().flat_map(|&a| points.map(|b| Range::new(a, b))))
            .chain([Range::ALL, Range::at_least(1), Range::at_most(-1)])
            .collect();
        for op in [Add, Sub, Mul, Div, Rem, Band, Bor, Bxor, Bsl, Bsr, Bnot, Neg, Abs] {
            for (a, b) in points.iter().flat_map(|&a| points.map(|b| (a, b))) {
                let Some(exact) = crate::opt::fold::integer_result(op, &a.into(), &b.into()) else {
                    continue;
                };
                let exact = crate::opt::types::Ty::of_constant(eir_ir::Const::integer(exact)).range;
                for &left in ranges.iter().filter(|it| it.has(a)) {
                    for &right in ranges.iter().filter(|it| it.has(b)) {
                        let range = Range::apply(op, left, right);
                        assert!(exact.within(range), "{a} {op} {b} with {left:?} and {right:?}");
                    }
                }
            }
        }
    }
}
