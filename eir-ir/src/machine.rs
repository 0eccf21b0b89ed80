//! Operations on words and floats. They are all that a back end sees.

use strum::{Display, EnumString};

/// Word arithmetic wraps. Shifts take an amount below 64; divisions, a divisor that cannot trap.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    UnsignedDiv,
    UnsignedRem,
    And,
    Or,
    Xor,
    Shl,
    /// Shifts in zeros.
    Shr,
    /// Shifts in the sign.
    Sar,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum IntTest {
    Eq,
    Lt,
    Le,
    Below,
    BelowOrEq,
    /// Whether the signed result would not fit.
    AddOverflows,
    SubOverflows,
    MulOverflows,
}

/// IEEE 754 arithmetic, never fused or reordered.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

/// False if either side is NaN.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum FloatTest {
    Eq,
    Lt,
    Le,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum UnaryOp {
    ByteSwap,
    PopCount,
    BoolToWord,
    /// From a signed word, rounding to nearest.
    WordToFloat,
    /// Towards zero, for a float that fits a signed word.
    FloatToWord,
    FloatToBits,
    BitsToFloat,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
}

/// What a load or store moves. Narrow loads extend with zeros. No alignment is assumed.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Width {
    U8,
    U16,
    U32,
    U64,
    F64,
}

impl Width {
    pub fn bytes(self) -> u8 {
        match self {
            Width::U8 => 1,
            Width::U16 => 2,
            Width::U32 => 4,
            Width::U64 | Width::F64 => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub width: Width,
    pub offset: i32,
    /// The memory is always readable, and no store of generated code changes it.
    pub fixed: bool,
}
