//! Checks the value and size of each segment, and turns it into pieces.

use super::pieces::{Field, Piece, Pieces, Size, Slice};
use eir_abi::helpers::bits::{ENCODE_UTF8, ENCODE_UTF16, FLOAT_BITS, LITTLE, LITTLE_ENDIAN};
use eir_ir::{Block, Builder, Const, Constant, Edge, Endian, FloatTest, IntOp, IntTest, Op};
use eir_ir::{Segment, SegmentKind, Type, TypeTest, UnaryOp, Value};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

/// Larger sizes are the VM's business. Sums of smaller ones, times any unit, cannot overflow.
const MAX_SIZE: i64 = 1 << 32;

/// Longer constants are copied rather than spelt out in stores.
const MAX_INLINE_BITS: u64 = 512;

/// Every integer below this is exactly a float.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

pub struct Checker<'b, 'f> {
    b: &'b mut Builder<'f>,
    constants: FxHashMap<Value, Option<Const>>,
    invalid: Block,
    defer: Block,
}

/// The size of a segment in bits, and its value if that is known.
type Measure = (Size, Option<u64>);

impl<'b, 'f> Checker<'b, 'f> {
    pub fn new(b: &'b mut Builder<'f>, args: &[Value], invalid: Block, defer: Block) -> Self {
        let mut constants: FxHashMap<_, _> = args.iter().map(|&arg| (arg, None)).collect();
        for inst in b.function.blocks.values().flat_map(|block| &block.insts) {
            if let Op::Const(constant) = inst.op {
                constants.entry(inst.result).and_modify(|entry| *entry = Some(constant));
            }
        }
        Checker { b, constants, invalid, defer }
    }

    fn constant(&self, value: Value) -> Option<Const> {
        self.constants.get(&value).copied().flatten()
    }

    /// Whether a first segment could be the result of an earlier append.
    pub fn may_accumulate(&self, value: Value) -> bool {
        self.constant(value).is_none()
    }

    pub fn segment(
        &mut self,
        segment: &Segment,
        value: Value,
        size: Option<Value>,
        out: &mut Pieces,
    ) {
        // Every supported machine is little-endian.
        let flags = if segment.endian == Endian::Big { 0 } else { LITTLE };
        let size = size.map(|size| self.measure(size, segment.unit));
        match (segment.kind, size) {
            (SegmentKind::Integer, Some(size)) => self.integer(value, size, flags, out),
            (SegmentKind::Float, Some(size)) => self.float(value, size, flags, out),
            (SegmentKind::Binary, Some(size)) => self.prefix(value, size, out),
            (SegmentKind::Binary, None) => self.whole(value, segment.unit, out),
            (SegmentKind::Utf8, _) => self.utf8(value, out),
            (SegmentKind::Utf16, _) => self.utf16(value, flags, out),
            (SegmentKind::Utf32, _) => self.utf32(value, flags, out),
            (SegmentKind::Integer | SegmentKind::Float, None) => {
                let never = self.b.op(Op::Bool(false), &[]);
                self.b.require(never, self.invalid);
            }
        }
    }

    fn require(&mut self, test: TypeTest, term: Value) {
        let passes = self.b.op(Op::Is(test), &[term]);
        self.b.require(passes, self.invalid);
    }

    fn small(&mut self, term: Value) -> Value {
        self.require(TypeTest::Small, term);
        self.b.op(Op::UnboxSmall, &[term])
    }

    fn measure(&mut self, size: Value, unit: u32) -> Measure {
        let known = self.constant(size).and_then(Const::as_small);
        if let Some(size) = known.filter(|size| (0..MAX_SIZE).contains(size)) {
            let bits = size * i64::from(unit);
            let size = Size { bits: self.b.word(bits), is_whole_bytes: bits % 8 == 0 };
            return (size, Some(bits as u64));
        }
        let size = self.small(size);
        let (is_usual, odd) =
            (self.b.test_imm(IntTest::Below, size, MAX_SIZE), self.b.cold_block(&[]));
        self.b.require(is_usual, odd);
        let (invalid, defer) = (self.invalid, self.defer);
        self.b.within(odd, |b| {
            let is_negative = b.test_imm(IntTest::Lt, size, 0);
            b.branch(is_negative, invalid, defer);
        });
        let bits = if unit == 1 { size } else { self.b.int_imm(IntOp::Mul, size, unit.into()) };
        (Size { bits, is_whole_bytes: unit.is_multiple_of(8) }, None)
    }

    fn integer(&mut self, term: Value, (size, known): Measure, flags: u64, out: &mut Pieces) {
        let constant = self.constant(term).and_then(Const::as_integer);
        if let (Some(value), Some(bits @ ..=MAX_INLINE_BITS)) = (constant, known) {
            return self.constant_integer(value, bits as u32, flags, out);
        }
        self.require(TypeTest::Integer, term);
        if let Some(bits @ ..=64) = known {
            let word = self.b.op(Op::LowBits, &[term]);
            self.ordered(bits as u32, Field::Unknown(word), flags, out);
        } else {
            out.push(self.b, Piece::Integer { size, term, flags });
        }
    }

    fn constant_integer(&mut self, value: &BigInt, bits: u32, flags: u64, out: &mut Pieces) {
        let mut starts: Vec<u32> = (0..bits).step_by(64).collect();
        if flags != LITTLE {
            starts.reverse();
        }
        for start in starts {
            let digit = (value >> start) & BigInt::from(u64::MAX);
            let digit = Field::Known(digit.iter_u64_digits().next().unwrap_or(0));
            self.ordered((bits - start).min(64), digit, flags, out);
        }
    }

    /// In little-endian order the whole bytes come first, and then the bits left over at the top.
    fn ordered(&mut self, bits: u32, field: Field, flags: u64, out: &mut Pieces) {
        if flags != LITTLE || bits <= 8 {
            return out.push_field(self.b, bits, field);
        }
        let (whole, rest) = (bits - bits % 8, bits % 8);
        let swapped = match field {
            Field::Known(word) => Field::Known(word.swap_bytes()),
            Field::Unknown(word) => {
                Field::Unknown(self.b.op(Op::Unary(UnaryOp::ByteSwap), &[word]))
            }
        };
        let bytes = swapped.shifted_right(self.b, 64 - whole);
        out.push_field(self.b, whole, bytes);
        if rest > 0 {
            let top = field.shifted_right(self.b, whole);
            out.push_field(self.b, rest, top);
        }
    }

    fn float(&mut self, term: Value, (size, known): Measure, flags: u64, out: &mut Pieces) {
        let float = self.b.op(Op::ToFloat, &[term]);
        let is_number = self.b.op(Op::IsFinite, &[float]);
        self.b.require(is_number, self.invalid);
        let [is_16, is_32, is_64] =
            [16, 32, 64].map(|bits| self.b.test_imm(IntTest::Eq, size.bits, bits));
        let double = self.b.op(Op::Unary(UnaryOp::FloatToBits), &[float]);
        let done = self.b.new_block(&[Type::Word]);
        self.b.leave_if(is_64, Edge::new(done, &[double]));
        let is_narrow = self.b.op(Op::Or, &[is_16, is_32]);
        self.b.require(is_narrow, self.invalid);
        let narrow = self.narrow_float(term, float, size.bits);
        self.b.jump(done, &[narrow]);

        let mut word = self.b.enter(done)[0];
        if let Some(bits @ ..=64) = known {
            return self.ordered(bits as u32, Field::Unknown(word), flags, out);
        }
        if flags == LITTLE {
            word = self.b.op(Op::Runtime(&LITTLE_ENDIAN), &[word, size.bits]);
        }
        out.push(self.b, Piece::Short(Size { is_whole_bytes: true, ..size }, word));
    }

    fn narrow_float(&mut self, term: Value, float: Value, bits: Value) -> Value {
        // The VM narrows a small integer directly, where the way through 64 bits would round twice.
        let magnitude = self.b.op(Op::Unary(UnaryOp::Abs), &[float]);
        let exact = self.b.op(Op::Float(EXACT_FLOATS.to_bits()), &[]);
        let is_large = self.b.op(Op::FloatTest(FloatTest::Le), &[exact, magnitude]);
        let is_small = self.b.op(Op::Is(TypeTest::Small), &[term]);
        let may_be_rounded = self.b.op(Op::And, &[is_small, is_large]);
        self.b.leave_if(may_be_rounded, self.defer);
        self.b.op(Op::Runtime(&FLOAT_BITS), &[float, bits])
    }

    fn slice(&mut self, term: Value) -> Slice {
        let bin = self.b.op(Op::BinOpen, &[term]);
        let (start, end) = (self.b.op(Op::BinStart, &[term]), self.b.op(Op::BinEnd, &[term]));
        Slice { bin, start, bits: self.b.op(Op::Span, &[start, end]) }
    }

    pub fn whole_slice(&mut self, term: Value, unit: u32) -> Slice {
        let is_binary = unit.is_multiple_of(8);
        self.require(if is_binary { TypeTest::Binary } else { TypeTest::Bitstring }, term);
        let mut slice = self.slice(term);
        if unit > 1 && unit != 8 {
            let rest = self.b.int_imm(IntOp::UnsignedRem, slice.bits, unit.into());
            let is_whole = self.b.test_imm(IntTest::Eq, rest, 0);
            self.b.require(is_whole, self.invalid);
        }
        if is_binary {
            slice.bits = self.b.op(Op::Offset(0), &[slice.bits]);
        }
        slice
    }

    fn whole(&mut self, term: Value, unit: u32, out: &mut Pieces) {
        if let Some(Constant::Bitstring { bytes, bits }) = self.constant(term).map(Const::get)
            && *bits <= MAX_INLINE_BITS
            && bits.is_multiple_of(unit.into())
        {
            for (&byte, start) in bytes.iter().zip((0..*bits).step_by(8)) {
                let width = (bits - start).min(8) as u32;
                out.push_field(self.b, width, Field::Known((byte >> (8 - width)).into()));
            }
            return;
        }
        let Slice { bin, start, bits } = self.whole_slice(term, unit);
        let size = Size { bits, is_whole_bytes: unit.is_multiple_of(8) };
        out.push(self.b, Piece::Copy { size, bin, start });
    }

    fn prefix(&mut self, term: Value, (size, known): Measure, out: &mut Pieces) {
        self.require(TypeTest::Bitstring, term);
        let Slice { bin, start, bits } = self.slice(term);
        let is_long_enough = self.b.test(IntTest::Le, size.bits, bits);
        self.b.require(is_long_enough, self.invalid);
        if let Some(bits @ 1..=64) = known {
            let word = self.b.op(Op::BinRead(bits as u32), &[bin, start]);
            out.push_field(self.b, bits as u32, Field::Unknown(word));
        } else {
            out.push(self.b, Piece::Copy { size, bin, start });
        }
    }

    fn constant_character(&self, term: Value) -> Option<char> {
        char::from_u32(self.constant(term)?.as_small()?.try_into().ok()?)
    }

    fn utf8(&mut self, term: Value, out: &mut Pieces) {
        if let Some(character) = self.constant_character(term) {
            for byte in character.to_string().bytes() {
                out.push_field(self.b, 8, Field::Known(byte.into()));
            }
            return;
        }
        let point = self.small(term);
        let (is_ascii, one_byte) = (self.b.test_imm(IntTest::Below, point, 0x80), self.b.word(8));
        let done = self.b.new_block(&[Type::Word; 2]);
        self.b.leave_if(is_ascii, Edge::new(done, &[one_byte, point]));
        let encoded = self.b.op(Op::Runtime(&ENCODE_UTF8), &[point]);
        let parts = self.unpack(encoded);
        self.b.jump(done, &parts);
        let parts = self.b.enter(done);
        self.character([parts[0], parts[1]], out);
    }

    fn utf16(&mut self, term: Value, flags: u64, out: &mut Pieces) {
        if let Some(character) = self.constant_character(term) {
            for &mut unit in character.encode_utf16(&mut [0; 2]) {
                self.ordered(16, Field::Known(unit.into()), flags, out);
            }
            return;
        }
        let (point, flags) = (self.small(term), self.b.word(flags as i64));
        let encoded = self.b.op(Op::Runtime(&ENCODE_UTF16), &[point, flags]);
        let parts = self.unpack(encoded);
        self.character(parts, out);
    }

    /// The size and the bits from what an encoding helper gives.
    fn unpack(&mut self, encoded: Value) -> [Value; 2] {
        let is_invalid = self.b.test_imm(IntTest::Eq, encoded, 0);
        self.b.leave_if(is_invalid, self.invalid);
        [self.b.int_imm(IntOp::And, encoded, 0x38), self.b.int_imm(IntOp::Shr, encoded, 8)]
    }

    fn character(&mut self, [bits, word]: [Value; 2], out: &mut Pieces) {
        let bits = self.b.op(Op::Offset(0), &[bits]);
        out.push(self.b, Piece::Short(Size { bits, is_whole_bytes: true }, word));
    }

    fn utf32(&mut self, term: Value, flags: u64, out: &mut Pieces) {
        let point = self.small(term);
        let is_in_range = self.b.test_imm(IntTest::BelowOrEq, point, u32::from(char::MAX).into());
        self.b.require(is_in_range, self.invalid);
        let block = self.b.int_imm(IntOp::And, point, !0x7FF);
        let is_surrogate = self.b.test_imm(IntTest::Eq, block, 0xD800);
        self.b.leave_if(is_surrogate, self.invalid);
        self.ordered(32, Field::Unknown(point), flags, out);
    }
}
