//! Literal terms. They are interned, so two are the same `Const` exactly when they are written alike.

use crate::{Atom, Mfa};
use internment::Intern;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Integer(BigInt),
    /// The bits of a finite float.
    Float(u64),
    Atom(Atom),
    Nil,
    /// At least one element, and a tail that is not itself a `List`.
    List(Vec<Const>, Const),
    Tuple(Vec<Const>),
    /// Distinct keys, in no particular order.
    Map(Vec<(Const, Const)>),
    /// The unused low bits of the last byte are zero.
    Bitstring {
        bytes: Vec<u8>,
        bits: u64,
    },
    ExternalFun(Mfa),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Const(Intern<Constant>);

impl Const {
    pub fn new(constant: Constant) -> Const {
        Const(Intern::new(constant))
    }

    pub fn get(self) -> &'static Constant {
        self.0.as_ref()
    }

    pub fn integer(value: impl Into<BigInt>) -> Const {
        Const::new(Constant::Integer(value.into()))
    }

    pub fn float(value: f64) -> Const {
        Const::new(Constant::Float(value.to_bits()))
    }

    pub fn atom(text: &str) -> Const {
        Atom::new(text).into()
    }

    pub fn boolean(value: bool) -> Const {
        Const::atom(if value { "true" } else { "false" })
    }

    pub fn nil() -> Const {
        Const::new(Constant::Nil)
    }

    pub fn tuple(elements: Vec<Const>) -> Const {
        Const::new(Constant::Tuple(elements))
    }

    pub fn list(mut elements: Vec<Const>, tail: Const) -> Const {
        match tail.get() {
            _ if elements.is_empty() => tail,
            Constant::List(more, end) => {
                elements.extend(more);
                Const::new(Constant::List(elements, *end))
            }
            _ => Const::new(Constant::List(elements, tail)),
        }
    }

    pub fn as_atom(self) -> Option<Atom> {
        if let Constant::Atom(atom) = self.get() { Some(*atom) } else { None }
    }

    pub fn as_integer(self) -> Option<&'static BigInt> {
        if let Constant::Integer(value) = self.get() { Some(value) } else { None }
    }

    pub fn as_small(self) -> Option<i64> {
        self.as_integer()?.to_i64().filter(|&value| eir_abi::layout::fits_small(value))
    }

    pub fn as_float(self) -> Option<f64> {
        if let Constant::Float(bits) = self.get() { Some(f64::from_bits(*bits)) } else { None }
    }

    pub fn as_tuple(self) -> Option<&'static [Const]> {
        if let Constant::Tuple(elements) = self.get() { Some(elements) } else { None }
    }

    /// Whether the term is one word, and so equal to another exactly when the words are.
    pub fn is_immediate(self) -> bool {
        matches!(self.get(), Constant::Atom(_) | Constant::Nil) || self.as_small().is_some()
    }
}

impl From<Atom> for Const {
    fn from(atom: Atom) -> Const {
        Const::new(Constant::Atom(atom))
    }
}
