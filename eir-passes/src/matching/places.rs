//! The values that patterns look at, as expressions. Equal expressions are one place, which is how
//! clauses come to share their loads and tests.

use super::rows::Answer;
use super::utf::Encoding;
use cranelift_entity::{EntityRef, entity_impl};
use eir_ir::{Args, Builder, IntOp, IntTest, Op, Value};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(u32);
entity_impl!(Place, "place");

/// A position in a bitstring, from which a run of segments is at fixed offsets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub bin: Place,
    pub base: Place,
    pub end: Place,
}

/// A character of varying length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Character {
    pub encoding: Encoding,
    pub cursor: Cursor,
    pub offset: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Given(Value),
    Op(Op, SmallVec<Place, 4>),
    /// The code point. Decoding the character supplies it.
    Code(Character),
    /// The position after the character. Decoding supplies it too.
    After(Character),
}

#[derive(Default)]
pub struct Places(IndexSet<Source, FxBuildHasher>);

/// What holds on one path through the tests.
#[derive(Clone, Default)]
pub struct Facts {
    pub values: FxHashMap<Place, Value>,
    pub answers: FxHashMap<Place, Answer>,
    /// How many bits are known to follow each cursor.
    pub available: FxHashMap<Cursor, u64>,
}

impl Facts {
    pub fn learn(&mut self, cursor: Cursor, bits: u64) {
        let known = self.available.entry(cursor).or_default();
        *known = bits.max(*known);
    }
}

impl Places {
    pub fn add(&mut self, source: Source) -> Place {
        Place::new(self.0.insert_full(source).0)
    }

    pub fn source(&self, place: Place) -> &Source {
        &self.0[place.index()]
    }

    pub fn op(&mut self, op: Op, args: &[Place]) -> Place {
        self.add(Source::Op(op, args.into()))
    }

    pub fn word(&mut self, value: u64) -> Place {
        self.op(Op::Word(value as i64), &[])
    }

    pub fn int(&mut self, op: IntOp, left: Place, right: u64) -> Place {
        match (op, right) {
            (IntOp::Add | IntOp::Shl | IntOp::Shr | IntOp::Sar, 0) | (IntOp::Mul, 1) => left,
            _ => {
                let right = self.word(right);
                self.op(Op::Int(op), &[left, right])
            }
        }
    }

    pub fn test(&mut self, test: IntTest, left: Place, right: u64) -> Place {
        let right = self.word(right);
        self.op(Op::IntTest(test), &[left, right])
    }

    pub fn position(&mut self, cursor: Cursor, offset: u64) -> Place {
        self.int(IntOp::Add, cursor.base, offset)
    }

    pub fn read(&mut self, cursor: Cursor, offset: u64, bits: u64) -> Place {
        let position = self.position(cursor, offset);
        self.op(Op::BinRead(bits as u32), &[cursor.bin, position])
    }

    /// Computes the place here, unless this path already has.
    pub fn load(&self, place: Place, builder: &mut Builder, facts: &mut Facts) -> Value {
        if let Some(&value) = facts.values.get(&place) {
            return value;
        }
        let value = match self.source(place) {
            Source::Given(value) => return *value,
            Source::Op(op, args) => {
                let args: Args = args.iter().map(|&arg| self.load(arg, builder, facts)).collect();
                builder.op(*op, &args)
            }
            Source::Code(_) | Source::After(_) => {
                unreachable!("a character is used only by the checks that its decoding unlocks")
            }
        };
        facts.values.insert(place, value);
        value
    }
}
