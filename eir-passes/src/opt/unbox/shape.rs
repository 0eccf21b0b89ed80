//! The ways in which a term can travel in parts.

use crate::opt::types::{Range, Ty, kind};
use eir_ir::{Args, Builder, Const, IntTest, Lambda, Op, Type, Value};

/// A wider tuple or map costs more to pass in parts than to build.
const MAX_PARTS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Tuple(u32),
    Map(Const),
    Fun(Lambda),
    Float,
    /// With the operation that boxes it.
    Integer(Op),
    Boolean,
    Slice,
}

pub fn boxing_for(range: Range) -> Op {
    if range.within(Range::SMALL) {
        Op::BoxSmall
    } else if range.within(Range::SIGNED) {
        Op::BoxSigned
    } else {
        Op::BoxUnsigned
    }
}

/// The values of a map that is known to have these keys.
pub fn map_values(b: &mut Builder, map: Value, keys: Const) -> Args {
    let value = |&key: &Const| {
        let key = b.constant(key);
        b.op(Op::MapGet, &[map, key])
    };
    keys.as_tuple().unwrap_or_default().iter().map(value).collect()
}

impl Shape {
    pub fn of(ty: Ty) -> Option<Shape> {
        let shape = match ty.kinds & kind::TERM {
            kind::TUPLE => Shape::Tuple(ty.arity?),
            kind::MAP => Shape::Map(ty.shape?),
            kind::FUN => Shape::Fun(ty.lambda.filter(|lambda| !lambda.on_beam)?),
            kind::FLOAT => Shape::Float,
            kind::INTEGER if ty.range.fits_word() => Shape::Integer(boxing_for(ty.range)),
            kind::BOOLEAN => Shape::Boolean,
            // Any term can be opened as if it were a bitstring.
            kinds if kinds & kind::BITSTRING != 0 => Shape::Slice,
            _ => return None,
        };
        // A failed result may be passed on, unused, and must not be taken apart.
        (shape.types().len() <= MAX_PARTS && !ty.may_be(kind::FAIL)).then_some(shape)
    }

    pub fn is_like(self, other: Shape) -> bool {
        self == other || matches!((self, other), (Shape::Integer(_), Shape::Integer(_)))
    }

    pub fn allocates(self) -> bool {
        !matches!(self, Shape::Boolean | Shape::Integer(Op::BoxSmall))
    }

    pub fn types(self) -> Vec<Type> {
        match self {
            Shape::Tuple(arity) => vec![Type::Term; arity as usize],
            Shape::Map(keys) => vec![Type::Term; keys.as_tuple().map_or(0, <[Const]>::len)],
            Shape::Fun(lambda) => vec![Type::Term; lambda.has_env.into()],
            Shape::Float => vec![Type::Float],
            Shape::Integer(_) => vec![Type::Word],
            Shape::Boolean => vec![Type::Bool],
            Shape::Slice => vec![Type::Bin, Type::Word, Type::Word],
        }
    }

    pub fn is_built_by(self, op: Op) -> bool {
        matches!(
            (self, op),
            (Shape::Tuple(_), Op::MakeTuple)
                | (Shape::Map(_), Op::MakeMap(_))
                | (Shape::Fun(_), Op::MakeFun(_))
                | (Shape::Float, Op::BoxFloat)
                | (Shape::Integer(_), Op::BoxSmall | Op::BoxSigned | Op::BoxUnsigned)
                | (Shape::Boolean, Op::BoxBool)
                | (Shape::Slice, Op::BinSlice | Op::BinClose)
        )
    }

    /// Whether the operation needs only the parts of its first argument.
    pub fn is_read_by(self, op: Op) -> bool {
        matches!(
            (self, op),
            (Shape::Tuple(_), Op::Field(_))
                | (Shape::Map(_), Op::MapGet | Op::MapPutAll(_))
                | (Shape::Fun(_), Op::FunEnv)
                | (Shape::Float, Op::UnboxFloat | Op::ToFloat)
                | (Shape::Integer(_), Op::UnboxSmall | Op::LowBits)
                | (Shape::Boolean, Op::TermTest(_) | Op::Compare(_))
                | (Shape::Slice, Op::BinOpen | Op::BinEnd)
        )
    }

    pub fn take_apart(self, b: &mut Builder, term: Value) -> Args {
        let ops: &[Op] = match self {
            Shape::Tuple(arity) => {
                return (0..arity).map(|index| b.op(Op::Field(index), &[term])).collect();
            }
            Shape::Map(keys) => return map_values(b, term, keys),
            Shape::Boolean => {
                let yes = b.atom("true");
                return [b.op(Op::TermTest(IntTest::Eq), &[term, yes])][..].into();
            }
            Shape::Fun(lambda) if lambda.has_env => &[Op::FunEnv],
            Shape::Fun(_) => &[],
            Shape::Float => &[Op::UnboxFloat],
            Shape::Integer(Op::BoxSmall) => &[Op::UnboxSmall],
            Shape::Integer(_) => &[Op::LowBits],
            Shape::Slice => &[Op::BinOpen, Op::BinStart, Op::BinEnd],
        };
        ops.iter().map(|&op| b.op(op, &[term])).collect()
    }

    pub fn build(self, b: &mut Builder, parts: &[Value]) -> Value {
        let op = match self {
            Shape::Tuple(_) => Op::MakeTuple,
            Shape::Map(keys) => Op::MakeMap(keys),
            Shape::Fun(lambda) if !lambda.has_env => {
                let nothing = b.constant(Const::nil());
                return b.op(Op::MakeFun(lambda), &[nothing]);
            }
            Shape::Fun(lambda) => Op::MakeFun(lambda),
            Shape::Float => Op::BoxFloat,
            Shape::Integer(op) => op,
            Shape::Boolean => Op::BoxBool,
            Shape::Slice => Op::BinClose,
        };
        b.op(op, parts)
    }
}
