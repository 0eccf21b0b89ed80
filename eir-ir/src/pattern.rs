//! Pattern matching as the front end leaves it. The matching pass turns it into tests and branches.

use crate::{Args, Block, Const, Segment};

/// Goes to the body of the first clause whose patterns all match.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Match {
    /// The subjects, followed by the values that patterns use as keys and sizes.
    pub values: Args,
    pub clauses: Vec<Clause>,
    /// Where to go if no clause matches. It has no parameters.
    pub otherwise: Block,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clause {
    /// One for each subject.
    pub patterns: Vec<Pattern>,
    /// It has no other predecessor, and takes the terms that the patterns bind.
    pub body: Block,
    /// If `body` starts with a guard, where that goes when it fails: a block of this clause alone,
    /// with no parameters, that ends in `Terminator::NextClause`.
    pub retry: Option<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    Any,
    /// Passes the term to this parameter of the body, if it matches the inner pattern.
    Bind(u32, Box<Pattern>),
    /// A term that is `=:=` to the constant.
    Const(Const),
    Tuple(Vec<Pattern>),
    /// One or more elements, and the tail after them.
    List(Vec<Pattern>, Box<Pattern>),
    /// A map with at least these keys.
    Map(Vec<(Operand, Pattern)>),
    Bits(Vec<SegmentPattern>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SegmentPattern {
    pub segment: Segment,
    /// Present exactly if the segment is sized.
    pub size: Option<Operand>,
    pub value: Pattern,
}

/// A map key or a segment size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Const(Const),
    /// An index into `Match::values`.
    Outer(u32),
    /// What an earlier segment of the same bitstring bound to this parameter of the body.
    Bound(u32),
}
