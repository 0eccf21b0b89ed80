//! Inline decoding of UTF-8 and UTF-16.

use eir_ir::{Block, Builder, Edge, IntOp, IntTest, Op, Type, UnaryOp, Value};

pub const SURROGATES: i64 = 0xD800;
pub const SURROGATE_MASK: i64 = !0x7FF;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Encoding {
    Utf8,
    Utf16 { little: bool },
}

impl Encoding {
    pub fn unit_bits(self) -> u64 {
        if self == Encoding::Utf8 { 8 } else { 16 }
    }
}

/// The code units of a character, in the encoding whose units have this many bits.
pub fn units(character: char, unit_bits: u64) -> Vec<u32> {
    match unit_bits {
        8 => character.encode_utf8(&mut [0; 4]).bytes().map(u32::from).collect(),
        16 => character.encode_utf16(&mut [0; 2]).iter().map(|&unit| unit.into()).collect(),
        _ => vec![character.into()],
    }
}

/// Where a character starts. Its first code unit is within bounds, and has been read.
pub struct Decoder {
    pub bin: Value,
    pub position: Value,
    pub end: Value,
    pub first: Value,
    pub failure: Block,
}

/// For sequences of 2, 3 and 4 bytes: the bits that are fixed, their values, and the code points.
const UTF8_FORMS: [(i64, i64, i64, i64); 3] = [
    (0xE0C0, 0xC080, 0x80, 0x7FF),
    (0xF0_C0C0, 0xE0_8080, 0x800, 0xFFFF),
    (0xF8C0_C0C0, 0xF080_8080, 0x1_0000, 0x10_FFFF),
];

impl Decoder {
    /// Goes on in a new block, with the code point and the position after it.
    pub fn decode(&self, builder: &mut Builder, encoding: Encoding) -> (Value, Value) {
        let done = builder.new_block(&[Type::Word; 2]);
        match encoding {
            Encoding::Utf8 => self.utf8(builder, done),
            Encoding::Utf16 { little } => self.utf16(builder, little, done),
        }
        let results = builder.enter(done);
        (results[0], results[1])
    }

    fn utf8(&self, builder: &mut Builder, done: Block) {
        let after = builder.int_imm(IntOp::Add, self.position, 8);
        let ascii = builder.test_imm(IntTest::Below, self.first, 0x80);
        builder.leave_if(ascii, Edge::new(done, &[self.first, after]));
        for (bytes, next_lead) in [(2, 0xE0), (3, 0xF0)] {
            let form = builder.new_block(&[]);
            let is_form = builder.test_imm(IntTest::Below, self.first, next_lead);
            builder.leave_if(is_form, form);
            builder.within(form, |builder| self.utf8_sequence(builder, bytes, done));
        }
        self.utf8_sequence(builder, 4, done);
    }

    fn utf8_sequence(&self, builder: &mut Builder, bytes: u32, done: Block) {
        let (mask, fixed, least, most) = UTF8_FORMS[bytes as usize - 2];
        let (word, after) = self.read(builder, bytes * 8);
        let well_formed = has_bits(builder, word, mask, fixed);
        builder.require(well_formed, self.failure);
        let mut code = builder.int_imm(IntOp::And, word, 0x3F);
        for byte in 1..i64::from(bytes) {
            let payload = builder.int_imm(IntOp::And, word, !mask & (0xFF << (8 * byte)));
            let moved = builder.int_imm(IntOp::Shr, payload, 2 * byte);
            code = builder.int(IntOp::Or, code, moved);
        }
        let above_least = builder.int_imm(IntOp::Sub, code, least);
        let in_range = builder.test_imm(IntTest::BelowOrEq, above_least, most - least);
        builder.require(in_range, self.failure);
        if bytes == 3 {
            let surrogate = has_bits(builder, code, SURROGATE_MASK, SURROGATES);
            builder.leave_if(surrogate, self.failure);
        }
        builder.jump(done, &[code, after]);
    }

    fn utf16(&self, builder: &mut Builder, little: bool, done: Block) {
        let ordered = |builder: &mut Builder, unit| {
            if !little {
                return unit;
            }
            let swapped = builder.op(Op::Unary(UnaryOp::ByteSwap), &[unit]);
            builder.int_imm(IntOp::Shr, swapped, 48)
        };
        let high = ordered(builder, self.first);
        let after = builder.int_imm(IntOp::Add, self.position, 16);
        let surrogate = has_bits(builder, high, SURROGATE_MASK, SURROGATES);
        builder.require(surrogate, Edge::new(done, &[high, after]));

        let (both, after) = self.read(builder, 32);
        let second = builder.int_imm(IntOp::And, both, 0xFFFF);
        let low = ordered(builder, second);
        for (unit, expected) in [(high, 0xD800), (low, 0xDC00)] {
            let paired = has_bits(builder, unit, 0xFC00, expected);
            builder.require(paired, self.failure);
        }
        let upper = builder.int_imm(IntOp::Shl, high, 10);
        let sum = builder.int(IntOp::Add, upper, low);
        let code = builder.int_imm(IntOp::Add, sum, 0x1_0000 - (0xD800 << 10) - 0xDC00);
        builder.jump(done, &[code, after]);
    }

    /// The first bits of the character, and the position after them.
    fn read(&self, builder: &mut Builder, bits: u32) -> (Value, Value) {
        let after = builder.int_imm(IntOp::Add, self.position, bits.into());
        let fits = builder.test(IntTest::Le, after, self.end);
        builder.require(fits, self.failure);
        (builder.op(Op::BinRead(bits), &[self.bin, self.position]), after)
    }
}

fn has_bits(builder: &mut Builder, word: Value, mask: i64, expected: i64) -> Value {
    let masked = builder.int_imm(IntOp::And, word, mask);
    builder.test_imm(IntTest::Eq, masked, expected)
}
