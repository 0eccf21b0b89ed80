//! Erlang's external term format, as far as the talk with OTP needs it.

use eir_ir::{Atom, Const, Constant, Mfa};
use num_bigint::{BigInt, Sign};

const VERSION: u8 = 131;
const FLOAT: u8 = 70;
const BITSTRING: u8 = 77;
const BYTE: u8 = 97;
const INTEGER: u8 = 98;
const SMALL_TUPLE: u8 = 104;
const TUPLE: u8 = 105;
const NIL: u8 = 106;
const BYTE_LIST: u8 = 107;
const LIST: u8 = 108;
const BINARY: u8 = 109;
const SMALL_BIG: u8 = 110;
const BIG: u8 = 111;
const EXPORT: u8 = 113;
const MAP: u8 = 116;
const ATOM: u8 = 118;
const SMALL_ATOM: u8 = 119;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Atom(Atom),
    Integer(i64),
    Binary(Vec<u8>),
    Tuple(Vec<Term>),
    List(Vec<Term>),
    /// These two are only sent.
    Map(Vec<(&'static str, Term)>),
    Literal(Const),
}

/// A tuple of anything that converts to a term. A `&str` is an atom.
macro_rules! tuple {
    ($($element:expr),*) => { $crate::etf::Term::Tuple(vec![$($element.into()),*]) };
}
pub(crate) use tuple;

impl From<Atom> for Term {
    fn from(atom: Atom) -> Term {
        Term::Atom(atom)
    }
}

impl From<&str> for Term {
    fn from(name: &str) -> Term {
        Term::Atom(Atom::new(name))
    }
}

impl From<bool> for Term {
    fn from(value: bool) -> Term {
        if value { "true" } else { "false" }.into()
    }
}

impl From<u32> for Term {
    fn from(value: u32) -> Term {
        Term::Integer(value.into())
    }
}

impl FromIterator<Term> for Term {
    fn from_iter<I: IntoIterator<Item = Term>>(elements: I) -> Term {
        Term::List(elements.into_iter().collect())
    }
}

impl Term {
    pub fn binary(bytes: impl AsRef<[u8]>) -> Term {
        Term::Binary(bytes.as_ref().to_vec())
    }

    pub fn string(text: &str) -> Term {
        text.chars().map(|c| u32::from(c).into()).collect()
    }

    /// The elements of a tuple or a list. Any other term has none.
    pub fn elements(&self) -> &[Term] {
        if let Term::Tuple(elements) | Term::List(elements) = self { elements } else { &[] }
    }

    pub fn as_atom(&self) -> Option<Atom> {
        if let Term::Atom(atom) = self { Some(*atom) } else { None }
    }

    /// An atom's text, or that of the atom that starts a tuple.
    pub fn tag(&self) -> &'static str {
        self.elements().first().unwrap_or(self).as_atom().map_or("", Atom::as_str)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer(vec![VERSION]);
        writer.term(self);
        writer.0
    }

    pub fn decode(bytes: &[u8]) -> Option<Term> {
        let mut reader = Reader(bytes.strip_prefix(&[VERSION])?);
        reader.term().filter(|_| reader.0.is_empty())
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn head(&mut self, tag: u8, count: usize) {
        self.0.push(tag);
        self.0.extend((count as u32).to_be_bytes());
    }

    fn atom(&mut self, text: &str) {
        self.0.push(ATOM);
        self.0.extend((text.len() as u16).to_be_bytes());
        self.0.extend(text.as_bytes());
    }

    fn integer(&mut self, value: &BigInt) {
        if let Ok(small) = i32::try_from(value) {
            self.0.push(INTEGER);
            return self.0.extend(small.to_be_bytes());
        }
        let (sign, digits) = value.to_bytes_le();
        self.head(BIG, digits.len());
        self.0.push((sign == Sign::Minus).into());
        self.0.extend(digits);
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Atom(atom) => self.atom(atom.as_str()),
            Term::Integer(value) => self.integer(&(*value).into()),
            Term::Binary(bytes) => {
                self.head(BINARY, bytes.len());
                self.0.extend(bytes);
            }
            Term::Tuple(elements) => {
                self.head(TUPLE, elements.len());
                elements.iter().for_each(|element| self.term(element));
            }
            Term::List(elements) => {
                if !elements.is_empty() {
                    self.head(LIST, elements.len());
                    elements.iter().for_each(|element| self.term(element));
                }
                self.0.push(NIL);
            }
            Term::Map(pairs) => {
                self.head(MAP, pairs.len());
                for (key, value) in pairs {
                    self.atom(key);
                    self.term(value);
                }
            }
            Term::Literal(constant) => self.constant(*constant),
        }
    }

    fn constant(&mut self, constant: Const) {
        match constant.get() {
            Constant::Integer(value) => self.integer(value),
            Constant::Float(bits) => {
                self.0.push(FLOAT);
                self.0.extend(bits.to_be_bytes());
            }
            Constant::Atom(atom) => self.atom(atom.as_str()),
            Constant::Nil => self.0.push(NIL),
            Constant::List(elements, tail) => {
                self.head(LIST, elements.len());
                elements.iter().chain([tail]).for_each(|&element| self.constant(element));
            }
            Constant::Tuple(elements) => {
                self.head(TUPLE, elements.len());
                elements.iter().for_each(|&element| self.constant(element));
            }
            Constant::Map(pairs) => {
                self.head(MAP, pairs.len());
                pairs.iter().flat_map(|&(k, v)| [k, v]).for_each(|part| self.constant(part));
            }
            Constant::Bitstring { bytes, bits } => {
                let odd_bits = (bits % 8) as u8;
                self.head(if odd_bits == 0 { BINARY } else { BITSTRING }, bytes.len());
                self.0.extend((odd_bits != 0).then_some(odd_bits));
                self.0.extend(bytes);
            }
            Constant::ExternalFun(Mfa { module, name, arity }) => {
                self.0.push(EXPORT);
                self.atom(module.as_str());
                self.atom(name.as_str());
                self.0.extend([BYTE, *arity as u8]);
            }
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.take(bytes)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn counted(&mut self, bytes: usize) -> Option<&'a [u8]> {
        let count = self.number(bytes)?;
        self.take(count)
    }

    fn terms(&mut self, bytes: usize) -> Option<Vec<Term>> {
        (0..self.number(bytes)?).map(|_| self.term()).collect()
    }

    fn term(&mut self) -> Option<Term> {
        Some(match self.number(1)? as u8 {
            BYTE => Term::Integer(self.number(1)? as i64),
            INTEGER => Term::Integer((self.number(4)? as i32).into()),
            SMALL_BIG => {
                let count = self.number(1)?;
                let sign = if self.number(1)? == 0 { Sign::Plus } else { Sign::Minus };
                Term::Integer(BigInt::from_bytes_le(sign, self.take(count)?).try_into().ok()?)
            }
            SMALL_ATOM => str::from_utf8(self.counted(1)?).ok()?.into(),
            ATOM => str::from_utf8(self.counted(2)?).ok()?.into(),
            BINARY => Term::binary(self.counted(4)?),
            SMALL_TUPLE => Term::Tuple(self.terms(1)?),
            TUPLE => Term::Tuple(self.terms(4)?),
            NIL => Term::List(Vec::new()),
            BYTE_LIST => self.counted(2)?.iter().map(|&byte| u32::from(byte).into()).collect(),
            LIST => Term::List(self.terms(4).filter(|_| self.take(1) == Some(&[NIL]))?),
            _ => return None,
        })
    }
}
