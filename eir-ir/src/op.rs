//! Instructions. Each gives one value and none raises: one that can fail gives `FAIL`, which the
//! `Failed` that follows it tests. An operation is only valid where the tests that its comment asks
//! for have passed, so passes may merge it with one that dominates it, or sink it, but not hoist it.

use crate::text::{Parsed, Payload, Reader};
use crate::{Access, Atom, Const, FloatOp, FloatTest, IntOp, IntTest, Lambda, Selector, Type};
use crate::{UnaryOp, Width};
use eir_abi::helpers::{self, Helper, Kind};
use std::fmt;
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeTest {
    Atom,
    Boolean,
    Integer,
    Small,
    Float,
    Number,
    Cons,
    List,
    Tuple,
    TupleOf(u32),
    Map,
    Bitstring,
    Binary,
    Function,
    FunctionOf(u32),
    Pid,
    Port,
    Reference,
    /// An integer from 0 to 2^64 - 1.
    Unsigned,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Comparison {
    /// `=:=`
    Exact,
    /// `==`
    Eq,
    Lt,
    Le,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Band,
    Bor,
    Bxor,
    Bsl,
    Bsr,
    Bnot,
    Neg,
    Abs,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum SegmentKind {
    Integer,
    Float,
    Binary,
    Utf8,
    Utf16,
    Utf32,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Endian {
    Big,
    Little,
    Native,
}

/// One segment of the bit syntax, less its value and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Segment {
    pub kind: SegmentKind,
    pub unit: u32,
    pub signed: bool,
    pub endian: Endian,
    /// False for a UTF segment, and for a binary segment of size `all`.
    pub sized: bool,
    /// Its number in the source, for error details.
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// May be merged, sunk and dropped.
    Pure,
    /// Stays in its place, but may be dropped if unused.
    Pinned,
    /// Stays in its place.
    Writes,
}

/// The table of operations: `Name(payload) "mnemonic" (argument types) -> result, effect`. A type
/// list may end in `..Type`, for any number more. `Any` marks types that `Op::signature` works out.
macro_rules! ops {
    ($($(#[$doc:meta])* $name:ident $(($payload:ty))? $mnemonic:literal
        ($($arg:ident),* $(..$rest:ident)?) -> $result:ident, $effect:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $name $(($payload))?,)*
        }

        /// The rows of the table, in order.
        #[derive(PartialEq, PartialOrd)]
        enum Row {
            $($name,)*
        }

        impl Payload for Op {
            fn print(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(self.mnemonic())?;
                match self {
                    $($(Op::$name(payload) => {
                        f.write_str(" ")?;
                        <$payload>::print(payload, f)
                    })?)*
                    _ => Ok(()),
                }
            }

            fn parse(reader: &mut Reader) -> Parsed<Op> {
                let start = *reader;
                match reader.word() {
                    $($mnemonic => Ok(Op::$name $((<$payload as Payload>::parse(reader)?))?),)*
                    _ => start.expected("an operation or a terminator"),
                }
            }
        }

        impl Op {
            /// Whether lowered code may hold it, as it may `Word` and all the rows after.
            pub fn is_low(self) -> bool {
                let row = match self {
                    $(Op::$name { .. } => Row::$name,)*
                };
                row >= Row::Word
            }

            pub fn mnemonic(self) -> &'static str {
                match self {
                    $(Op::$name { .. } => $mnemonic,)*
                }
            }

            fn row(self) -> (&'static [Option<Type>], Option<Option<Type>>, Option<Type>, Effect) {
                match self {
                    $(Op::$name { .. } => (
                        &[$(ops!(@type $arg)),*],
                        ops!(@rest $($rest)?),
                        ops!(@type $result),
                        Effect::$effect,
                    ),)*
                }
            }
        }
    };
    (@type Any) => { None };
    (@type $name:ident) => { Some(Type::$name) };
    (@rest) => { None };
    (@rest $name:ident) => { Some(ops!(@type $name)) };
}

ops! {
    // Terms.
    Const(Const) "const" () -> Term, Pure;
    /// What a failed operation gives.
    Fail "fail" () -> Term, Pure;
    Is(TypeTest) "is" (Term) -> Bool, Pure;
    Failed "failed" (Term) -> Bool, Pure;
    Compare(Comparison) "compare" (Term, Term) -> Bool, Pure;
    /// `true` or `false`.
    BoxBool "box_bool" (Bool) -> Term, Pure;
    /// Fails exactly when the operator raises.
    Arith(Arith) "arith" (Term ..Term) -> Term, Pure;
    /// A call to the runtime. Its types and its effect are the helper's.
    Runtime(&'static Helper) "runtime" (..Any) -> Any, Pure;

    // What the optimiser has learnt.
    /// Its argument, under another name.
    Copy "copy" (Any) -> Any, Pure;
    /// Its argument, which is known to pass the test.
    Assume(TypeTest) "assume" (Term) -> Term, Pure;
    /// Its argument, which is known to leave this remainder when divided by 8.
    Offset(u32) "offset" (Word) -> Word, Pure;
    /// May be true of a map. It is, if its keys are proved soon enough.
    HasProvedKeys "has_proved_keys" (Term) -> Bool, Pure;
    /// Does nothing. The code after it does work again, exactly, so it is always safe to come here.
    Retreat "retreat" () -> Unit, Writes;
    /// Does nothing, but its block is not cold, though only cold blocks may lead there.
    Warm "warm" () -> Unit, Writes;
    /// Tests the terms' own words: equality with an immediate, or the order of two small integers.
    TermTest(IntTest) "term_test" (Term, Term) -> Bool, Pure;
    /// `add`, `sub`, `mul`, `band`, `bor` or `bxor` of small integers. Fails unless the result is one.
    SmallArith(Arith) "small_arith" (Term, Term) -> Term, Pure;

    // Unboxed numbers.
    /// Of a word that fits a small integer.
    BoxSmall "box_small" (Word) -> Term, Pure;
    BoxSigned "box_signed" (Word) -> Term, Pure;
    BoxUnsigned "box_unsigned" (Word) -> Term, Pure;
    /// Of a small integer.
    UnboxSmall "unbox_small" (Term) -> Word, Pure;
    /// The low 64 bits of any integer, in two's complement.
    LowBits "low_bits" (Term) -> Word, Pure;
    /// Of a finite float.
    BoxFloat "box_float" (Float) -> Term, Pure;
    /// Of a float.
    UnboxFloat "unbox_float" (Term) -> Float, Pure;
    /// Any term as a float operand. Not finite if it is no number, or too large.
    ToFloat "to_float" (Term) -> Float, Pure;
    IsFinite "is_finite" (Float) -> Bool, Pure;
    /// The integer equal to a finite, whole float.
    FloatToInteger "float_to_integer" (Float) -> Term, Pure;

    // Lists and tuples. Indices count from 0, and are in range.
    MakeCons "make_cons" (Term, Term) -> Term, Pure;
    Head "head" (Term) -> Term, Pure;
    Tail "tail" (Term) -> Term, Pure;
    MakeTuple "make_tuple" (..Term) -> Term, Pure;
    TupleSize "tuple_size" (Term) -> Word, Pure;
    Field(u32) "field" (Term) -> Term, Pure;
    FieldAt "field_at" (Term, Word) -> Term, Pure;
    /// An element of a constant tuple of integers from 0 to 2^32 - 1.
    Lookup(Const) "lookup" (Word) -> Word, Pure;
    SetField "set_field" (Term, Word, Term) -> Term, Pure;
    /// A new cell with this head, whose tail is `[]` until it is set.
    OpenCons "open_cons" (Term) -> Term, Pinned;
    /// Of an open cell. False, and nothing is done, if the cell has reached the process heap.
    SetTail "set_tail" (Term, Term) -> Bool, Writes;
    ReadTail "read_tail" (Term) -> Term, Pinned;

    // Maps. The first argument is one.
    /// The payload is a tuple of 1 to 32 distinct keys, and the arguments are their values.
    MakeMap(Const) "make_map" (..Term) -> Term, Pure;
    MapSize "map_size" (Term) -> Word, Pure;
    /// `(map, key)`. Fails if the key is absent.
    MapGet "map_get" (Term, Term) -> Term, Pure;
    /// `(map, key, value)`
    MapPut "map_put" (Term, Term, Term) -> Term, Pure;
    /// `(map, values...)`: puts each of the payload's keys, which are distinct immediates.
    MapPutAll(Const) "map_put_all" (Term ..Term) -> Term, Pure;

    // Bitstrings. Any term is `BinStart..BinEnd` of its `BinOpen`; when the term is a slice, those
    // three fold to the slice's arguments, and the slice is never built.
    BinOpen "bin_open" (Term) -> Bin, Pure;
    BinStart "bin_start" (Term) -> Word, Pure;
    /// -1 if the term is no bitstring.
    BinEnd "bin_end" (Term) -> Word, Pure;
    /// `(start, end)`: the number of bits between two positions that are in order.
    Span "span" (Word, Word) -> Word, Pure;
    /// `(bin, start, end)`, within bounds.
    BinSlice "bin_slice" (Bin, Word, Word) -> Term, Pure;
    /// As `BinSlice`, but `end` may be -1, which gives back the term that was opened.
    BinClose "bin_close" (Bin, Word, Word) -> Term, Pure;
    /// `(bin, position)`: 1 to 64 bits, within bounds, as an unsigned big-endian number.
    BinRead(u32) "bin_read" (Bin, Word) -> Word, Pure;
    /// A binary of 1 to 8 bytes: the low ones of a word, most significant first.
    BinFromWord(u32) "bin_from_word" (Word) -> Term, Pure;
    /// A binary of up to 64 bytes, to be filled.
    BinAlloc(u32) "bin_alloc" () -> Term, Pinned;
    /// `(bin, end, bits)`: claims the bits after `end`, if `bin` is an open buffer that has them free.
    BinClaim "bin_claim" (Bin, Word, Word) -> Bool, Writes;
    /// Right after a claim that succeeded: the whole buffer, of which `bin` may be only the start.
    BinBuffer "bin_buffer" (Bin) -> Bin, Pinned;
    /// `(bin, position, word)`: writes the low 1 to 64 bits. Writes to a binary go in order.
    BinWrite(u32) "bin_write" (Bin, Word, Word) -> Unit, Writes;
    /// `(bin, position, bits, word)`: writes the low 0 to 64 bits.
    BinPut "bin_put" (Bin, Word, Word, Word) -> Unit, Writes;
    /// `(bin, position, source, start, bits)`
    BinCopy "bin_copy" (Bin, Word, Bin, Word, Word) -> Unit, Writes;

    // Funs and exceptions.
    /// Takes the captured term, or `[]`.
    MakeFun(Lambda) "make_fun" (Term) -> Term, Pure;
    /// `(args, options)` as for `erlang:error/3`: the body of a raw trace, `{Class, Body}`, that
    /// starts at this instruction's location.
    Trace "trace" (Term, Term) -> Term, Pure;
    /// The term that a fun of one of this program's lambdas has captured.
    FunEnv "fun_env" (Term) -> Term, Pure;

    // Frames, from the CPS pass on.
    /// Whether the runtime is due a turn. Then it charges this many bytes of work.
    Poll(u32) "poll" () -> Bool, Writes;
    /// Every selector that no instruction pushes is the handler of the frame numbered just before it.
    PushFrame(Selector) "push_frame" (..Any) -> Unit, Writes;

    // Words and floats. Lowered code holds nothing else.
    Word(i64) "word" () -> Word, Pure;
    /// The payload is the float's bits.
    Float(u64) "float" () -> Float, Pure;
    Bool(bool) "bool" () -> Bool, Pure;
    Not "not" (Bool) -> Bool, Pure;
    And "and" (Bool, Bool) -> Bool, Pure;
    Or "or" (Bool, Bool) -> Bool, Pure;
    /// `(condition, if true, if false)`
    Select "select" (Bool, Any, Any) -> Any, Pure;
    Int(IntOp) "int" (Word, Word) -> Word, Pure;
    IntTest(IntTest) "int_test" (Word, Word) -> Bool, Pure;
    FloatOp(FloatOp) "float_op" (Float, Float) -> Float, Pure;
    FloatTest(FloatTest) "float_test" (Float, Float) -> Bool, Pure;
    Unary(UnaryOp) "unary" (Any) -> Any, Pure;
    /// A function of the C library from floats to a float, which no back end may fold or replace.
    Math(Atom) "math" (Float ..Float) -> Float, Pure;
    /// `(address)`
    Load(Access) "load" (Word) -> Any, Pinned;
    /// `(address, value)`
    Store(Access) "store" (Word, Any) -> Unit, Writes;
    /// Of a `Data` of this program, or else of a symbol of the runtime.
    Address(Atom) "address" () -> Word, Pure;
    /// Calls the runtime's symbol by the C convention. The result is a word, a float or nothing.
    CallC(Atom) "call_c" (..Any) -> Any, Writes;
}

impl Op {
    pub fn effect(self) -> Effect {
        match self {
            Op::Runtime(helper) if helper.access == helpers::Access::Mutates => Effect::Writes,
            _ => self.row().3,
        }
    }

    /// The type that argument `index` must have, unless any will do.
    pub fn argument_type(self, index: usize) -> Option<Type> {
        let (fixed, rest, ..) = self.row();
        match self {
            Op::Runtime(helper) => helper.params.get(index).map(|&kind| kind.into()),
            Op::Unary(op) => Some(op.signature().0),
            Op::Store(access) if index == 1 => Some(access.width.into()),
            _ => fixed.get(index).copied().or(rest).flatten(),
        }
    }

    pub fn accepts_count(self, count: usize) -> bool {
        let (fixed, rest, ..) = self.row();
        match self {
            Op::Runtime(helper) => count == helper.params.len(),
            Op::Arith(Arith::Bnot | Arith::Neg | Arith::Abs) => count == 1,
            Op::Arith(_) => count == 2,
            Op::MakeMap(keys) => keys.as_tuple().is_some_and(|keys| keys.len() == count),
            _ => count == fixed.len() || (rest.is_some() && count > fixed.len()),
        }
    }

    /// The type of the result, unless the instruction chooses it.
    pub fn result_type(self) -> Option<Type> {
        match self {
            Op::Runtime(helper) => Some(helper.result.into()),
            Op::Unary(op) => Some(op.signature().1),
            Op::Load(access) => Some(access.width.into()),
            _ => self.row().2,
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Fail | Op::Word(_) | Op::Float(_) | Op::Bool(_))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.print(f)
    }
}

impl UnaryOp {
    fn signature(self) -> (Type, Type) {
        use UnaryOp::*;
        match self {
            ByteSwap | PopCount => (Type::Word, Type::Word),
            BoolToWord => (Type::Bool, Type::Word),
            WordToFloat | BitsToFloat => (Type::Word, Type::Float),
            FloatToWord | FloatToBits => (Type::Float, Type::Word),
            Negate | Abs | Sqrt | Floor | Ceil | Trunc => (Type::Float, Type::Float),
        }
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        match kind {
            Kind::Term | Kind::Fallible => Type::Term,
            Kind::Word => Type::Word,
            Kind::Float => Type::Float,
            Kind::Bool => Type::Bool,
            Kind::Bin => Type::Bin,
        }
    }
}

impl From<Width> for Type {
    fn from(width: Width) -> Type {
        if width == Width::F64 { Type::Float } else { Type::Word }
    }
}
