//! What can be known of a value.

use super::Range;
use eir_abi::bifs::Yields;
use eir_ir::{Atom, Const, Constant, Lambda, Type, TypeTest};
use num_traits::{Signed, ToPrimitive};

/// Sets of kinds of term. Words count as integers, and truth values as `true` and `false`.
pub mod kind {
    pub const INTEGER: u16 = 1;
    pub const FLOAT: u16 = 1 << 1;
    pub const TRUE: u16 = 1 << 2;
    pub const FALSE: u16 = 1 << 3;
    pub const OTHER_ATOM: u16 = 1 << 4;
    pub const NIL: u16 = 1 << 5;
    pub const CONS: u16 = 1 << 6;
    pub const TUPLE: u16 = 1 << 7;
    pub const MAP: u16 = 1 << 8;
    pub const BINARY: u16 = 1 << 9;
    pub const PARTIAL_BINARY: u16 = 1 << 10;
    pub const FUN: u16 = 1 << 11;
    pub const OTHER: u16 = 1 << 12;
    pub const FAIL: u16 = 1 << 13;

    pub const NUMBER: u16 = INTEGER | FLOAT;
    pub const BOOLEAN: u16 = TRUE | FALSE;
    pub const ATOM: u16 = BOOLEAN | OTHER_ATOM;
    pub const LIST: u16 = NIL | CONS;
    pub const BITSTRING: u16 = BINARY | PARTIAL_BINARY;
    pub const TERM: u16 = FAIL - 1;
}
use kind::*;

/// A set of values. Each detail narrows one kind, and is empty or `None` if that kind is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub kinds: u16,
    pub range: Range,
    /// Of a word, when divided by 8.
    pub remainder: Option<u8>,
    pub atom: Option<Atom>,
    pub arity: Option<u32>,
    /// The keys of a map, as `MakeMap` has them.
    pub shape: Option<Const>,
    pub lambda: Option<Lambda>,
    /// The only value, if it is not an immediate.
    pub literal: Option<Const>,
}

impl Default for Ty {
    fn default() -> Ty {
        Ty::NONE
    }
}

impl Ty {
    pub const NONE: Ty = Ty::of(0);
    pub const ANY: Ty = Ty::of(TERM);

    pub const fn of(kinds: u16) -> Ty {
        let range = if kinds & INTEGER == 0 { Range::EMPTY } else { Range::ALL };
        Ty {
            kinds,
            range,
            remainder: None,
            atom: None,
            arity: None,
            shape: None,
            lambda: None,
            literal: None,
        }
    }

    pub fn integer(range: Range) -> Ty {
        Ty::of(INTEGER).with_range(range)
    }

    /// A word whose exact result would be in `range`, so that it may have wrapped.
    pub fn word(range: Range) -> Ty {
        let remainder = range.single().map(|value| (value & 7) as u8);
        let ty = Ty::integer(if range.within(Range::SIGNED) { range } else { Range::SIGNED });
        Ty { remainder, ..ty }
    }

    pub fn truth(answer: Option<bool>) -> Ty {
        Ty::of(answer.map_or(BOOLEAN, |answer| if answer { TRUE } else { FALSE }))
    }

    pub fn tuple(arity: usize) -> Ty {
        Ty { arity: Some(arity as u32), ..Ty::of(TUPLE) }
    }

    pub fn unknown(ty: Type) -> Ty {
        match ty {
            Type::Word => Ty::integer(Range::SIGNED),
            Type::Bool => Ty::truth(None),
            _ => Ty::ANY,
        }
    }

    pub fn of_constant(constant: Const) -> Ty {
        let ty = match constant.get() {
            Constant::Integer(value) => {
                let beyond = if value.is_negative() { -i128::MAX } else { i128::MAX };
                let value = value.to_i128().unwrap_or(beyond);
                Ty::integer(Range::new(value, value))
            }
            Constant::Atom(atom) => match atom.as_str() {
                "true" => Ty::of(TRUE),
                "false" => Ty::of(FALSE),
                _ => Ty { atom: Some(*atom), ..Ty::of(OTHER_ATOM) },
            },
            Constant::Float(_) => Ty::of(FLOAT),
            Constant::Nil => Ty::of(NIL),
            Constant::List(..) => Ty::of(CONS),
            Constant::Tuple(elements) => Ty::tuple(elements.len()),
            Constant::Map(pairs) => {
                Ty { shape: crate::opt::fold::shape_of(pairs.iter().map(|it| it.0)), ..Ty::of(MAP) }
            }
            Constant::Bitstring { bits, .. } => {
                Ty::of(if bits % 8 == 0 { BINARY } else { PARTIAL_BINARY })
            }
            Constant::ExternalFun(_) => Ty::of(FUN),
        };
        Ty { literal: Some(constant).filter(|it| !it.is_immediate()), ..ty }
    }

    pub fn yielded(yields: Yields) -> Ty {
        match yields {
            Yields::Any => Ty::ANY,
            Yields::Atom => Ty::of(ATOM),
            Yields::Boolean => Ty::of(BOOLEAN),
            Yields::Integer => Ty::of(INTEGER),
            Yields::Size => Ty::integer(Range::SIZE),
            Yields::Float => Ty::of(FLOAT),
            Yields::Binary => Ty::of(BINARY),
            Yields::Bitstring => Ty::of(BITSTRING),
            Yields::List => Ty::of(LIST),
            Yields::Tuple => Ty::of(TUPLE),
            Yields::Map => Ty::of(MAP),
        }
    }

    pub fn is(&self, kinds: u16) -> bool {
        self.kinds != 0 && self.kinds & !kinds == 0
    }

    pub fn may_be(&self, kinds: u16) -> bool {
        self.kinds & kinds != 0
    }

    pub fn is_integer_within(&self, range: Range) -> bool {
        self.is(INTEGER) && self.range.within(range)
    }

    pub fn is_small(&self) -> bool {
        self.is_integer_within(Range::SMALL)
    }

    pub fn is_immediate(&self) -> bool {
        self.is(ATOM | NIL | INTEGER) && self.range.within(Range::SMALL)
    }

    pub fn as_truth(&self) -> Option<bool> {
        matches!(self.kinds, TRUE | FALSE).then_some(self.kinds == TRUE)
    }

    /// The only term that it can be.
    pub fn as_constant(&self) -> Option<Const> {
        self.literal.or_else(|| match self.kinds {
            INTEGER => self.range.single().map(Const::integer),
            TRUE | FALSE => Some(Const::boolean(self.kinds == TRUE)),
            OTHER_ATOM => self.atom.map(Const::from),
            NIL => Some(Const::nil()),
            _ => None,
        })
    }

    pub fn only(self, kinds: u16) -> Ty {
        let kinds = self.kinds & kinds;
        let has = |kind: u16| kinds & kind != 0;
        Ty {
            kinds,
            range: if has(INTEGER) { self.range } else { Range::EMPTY },
            remainder: self.remainder.filter(|_| has(INTEGER)),
            atom: self.atom.filter(|_| has(OTHER_ATOM)),
            arity: self.arity.filter(|_| has(TUPLE)),
            shape: self.shape.filter(|_| has(MAP)),
            lambda: self.lambda.filter(|_| has(FUN)),
            literal: self.literal.filter(|_| kinds != 0),
        }
    }

    pub fn or_fail(self) -> Ty {
        self.join(Ty::of(FAIL))
    }

    /// Narrows its integers, and keeps its other kinds.
    pub fn with_range(self, range: Range) -> Ty {
        let range = self.range.meet(range);
        if range.is_empty() { self.only(!INTEGER) } else { Ty { range, ..self } }
    }

    pub fn join(self, other: Ty) -> Ty {
        fn either<T: PartialEq>(kind: u16, a: (&Ty, Option<T>), b: (&Ty, Option<T>)) -> Option<T> {
            match (a.0.may_be(kind), b.0.may_be(kind)) {
                (true, true) => a.1.filter(|it| Some(it) == b.1.as_ref()),
                _ => a.1.or(b.1),
            }
        }
        let (a, b) = (&self, &other);
        Ty {
            kinds: a.kinds | b.kinds,
            range: a.range.join(b.range),
            remainder: either(INTEGER, (a, a.remainder), (b, b.remainder)),
            atom: either(OTHER_ATOM, (a, a.atom), (b, b.atom)),
            arity: either(TUPLE, (a, a.arity), (b, b.arity)),
            shape: either(MAP, (a, a.shape), (b, b.shape)),
            lambda: either(FUN, (a, a.lambda), (b, b.lambda)),
            literal: either(!0, (a, a.literal), (b, b.literal)),
        }
    }

    /// At least the values that are in both.
    pub fn meet(self, other: Ty) -> Ty {
        fn clash<T: PartialEq>(kind: u16, a: Option<T>, b: Option<T>) -> u16 {
            if a.is_some() && b.is_some() && a != b { kind } else { 0 }
        }
        let clashes =
            clash(OTHER_ATOM, self.atom, other.atom) | clash(TUPLE, self.arity, other.arity);
        let merged =
            Ty { atom: self.atom.or(other.atom), arity: self.arity.or(other.arity), ..self };
        merged.only(other.kinds & !clashes).with_range(other.range)
    }

    /// Without this immediate, as far as that can be said.
    pub fn without(self, constant: Const) -> Ty {
        let other = Ty::of_constant(constant);
        match other.kinds {
            INTEGER => self
                .with_range(other.range.single().map_or(Range::ALL, |it| self.range.without(it))),
            TRUE | FALSE | NIL => self.only(!other.kinds),
            OTHER_ATOM if self.atom == other.atom => self.only(!OTHER_ATOM),
            _ => self,
        }
    }

    /// The values that give this answer to a test.
    pub fn tested(self, test: TypeTest, answer: bool) -> Ty {
        let (passing, is_whole_kind) = match test {
            TypeTest::Atom => (Ty::of(ATOM), true),
            TypeTest::Boolean => (Ty::of(BOOLEAN), true),
            TypeTest::Integer => (Ty::of(INTEGER), true),
            TypeTest::Float => (Ty::of(FLOAT), true),
            TypeTest::Number => (Ty::of(NUMBER), true),
            TypeTest::Cons => (Ty::of(CONS), true),
            TypeTest::List => (Ty::of(LIST), true),
            TypeTest::Tuple => (Ty::of(TUPLE), true),
            TypeTest::Map => (Ty::of(MAP), true),
            TypeTest::Bitstring => (Ty::of(BITSTRING), true),
            TypeTest::Binary => (Ty::of(BINARY), true),
            TypeTest::Function => (Ty::of(FUN), true),
            TypeTest::Small => (Ty::integer(Range::SMALL), self.range.within(Range::SMALL)),
            TypeTest::Unsigned => {
                (Ty::integer(Range::UNSIGNED), self.range.within(Range::UNSIGNED))
            }
            TypeTest::TupleOf(arity) => (Ty::tuple(arity as usize), self.arity == Some(arity)),
            TypeTest::FunctionOf(arity) => match self.fun_arity() {
                Some(known) if known != arity => (Ty::NONE, true),
                known => (Ty::of(FUN), known.is_some()),
            },
            TypeTest::Pid | TypeTest::Port | TypeTest::Reference => (Ty::of(OTHER), false),
        };
        match (answer, is_whole_kind) {
            (true, _) => self.meet(passing),
            (false, true) => self.only(!passing.kinds),
            (false, false) => self,
        }
    }

    fn fun_arity(&self) -> Option<u32> {
        match self.literal.map(Const::get) {
            Some(Constant::ExternalFun(mfa)) => Some(mfa.arity),
            _ => self.lambda.map(|lambda| lambda.arity),
        }
    }

    /// The answer to a test, if there is only one.
    pub fn test(self, test: TypeTest) -> Option<bool> {
        [true, false].into_iter().find(|&answer| self.tested(test, !answer).kinds == 0)
    }
}
