//! Writes pieces to room that has been claimed for them.

use super::pieces::{Offset, Piece};
use eir_abi::helpers::bits::{LITTLE, LITTLE_ENDIAN, PUT_INTEGER};
use eir_ir::{Builder, IntTest, Op, Value};

pub fn write(b: &mut Builder, bin: Value, mut offset: Offset, pieces: &[Piece]) {
    for piece in pieces {
        let position = offset.value(b);
        write_piece(b, bin, position, piece);
        offset = offset.past(b, piece);
    }
}

fn write_piece(b: &mut Builder, bin: Value, position: Value, piece: &Piece) {
    match *piece {
        Piece::Word(bits, word) => {
            b.op(Op::BinWrite(bits), &[bin, position, word]);
        }
        Piece::Copy { size, bin: source, start } => {
            b.op(Op::BinCopy, &[bin, position, source, start, size.bits]);
        }
        Piece::Short(size, word) => {
            let is_byte = b.test_imm(IntTest::Eq, size.bits, 8);
            either(
                b,
                is_byte,
                |b| b.op(Op::BinWrite(8), &[bin, position, word]),
                |b| b.op(Op::BinPut, &[bin, position, size.bits, word]),
            );
        }
        Piece::Integer { size, term, flags } => {
            let fits_word = b.test_imm(IntTest::Le, size.bits, 64);
            let short = |b: &mut Builder| {
                let mut word = b.op(Op::LowBits, &[term]);
                if flags == LITTLE {
                    word = b.op(Op::Runtime(&LITTLE_ENDIAN), &[word, size.bits]);
                }
                b.op(Op::BinPut, &[bin, position, size.bits, word])
            };
            let long = |b: &mut Builder| {
                let flags = b.word(flags as i64);
                b.op(Op::Runtime(&PUT_INTEGER), &[bin, position, size.bits, term, flags])
            };
            either(b, fits_word, short, long);
        }
    }
}

fn either(
    b: &mut Builder,
    condition: Value,
    yes: impl FnOnce(&mut Builder) -> Value,
    no: impl FnOnce(&mut Builder) -> Value,
) {
    let [if_yes, if_no, join] = [(); 3].map(|()| b.new_block(&[]));
    b.branch(condition, if_yes, if_no);
    b.enter(if_yes);
    yes(b);
    b.jump(join, &[]);
    b.enter(if_no);
    no(b);
    b.jump(join, &[]);
    b.enter(join);
}
