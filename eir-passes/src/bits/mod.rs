//! Bit syntax construction. Every segment is checked and measured before any room is claimed, so a
//! construction that fails leaves no mark on a buffer.

mod pieces;
mod segments;
#[cfg(test)]
mod tests;
mod writer;

use eir_abi::bitstrings::HEAP_BYTES;
use eir_abi::helpers::bits::{BIN_GROW, BIN_NEW};
use eir_ir::TypeTest;
use eir_ir::{Block, Builder, Const, Edge, IntOp, IntTest, Op, Segment, SegmentKind, Type, Value};
use pieces::{Offset, Piece, Pieces, Slice};
use segments::Checker;

/// Emits the construction, and gives its term. It leaves by `invalid` if the construction is sure to
/// raise, and by `defer` if the VM should do it.
pub fn expand(
    b: &mut Builder,
    segments: &[Segment],
    args: &[Value],
    invalid: Block,
    defer: Block,
) -> Value {
    let mut checker = Checker::new(b, args, invalid, defer);
    let mut args = args.iter().copied();
    let mut pieces = Pieces::default();
    let mut base = None;
    for (index, segment) in segments.iter().enumerate() {
        let Some(value) = args.next() else { break };
        let size = if segment.sized { args.next() } else { None };
        let is_whole = segment.kind == SegmentKind::Binary && !segment.sized;
        if index == 0 && is_whole && checker.may_accumulate(value) {
            base = Some(checker.whole_slice(value, segment.unit));
        } else {
            checker.segment(segment, value, size, &mut pieces);
        }
    }
    let pieces = pieces.finish(b);
    match base {
        Some(base) => append(b, base, &pieces, defer),
        None => create(b, &pieces, defer),
    }
}

fn append(b: &mut Builder, base: Slice, pieces: &[Piece], defer: Block) -> Value {
    let end = b.int(IntOp::Add, base.start, base.bits);
    if pieces.is_empty() {
        return b.op(Op::BinSlice, &[base.bin, base.start, end]);
    }
    let extra = Offset::default().past_all(b, pieces).value(b);
    let (grow, claimed) = (b.cold_block(&[]), b.new_block(&[Type::Bin]));
    let is_prefix = b.test_imm(IntTest::Eq, base.start, 0);
    b.require(is_prefix, grow);
    let has_room = b.op(Op::BinClaim, &[base.bin, base.bits, extra]);
    b.require(has_room, grow);
    let buffer = b.op(Op::BinBuffer, &[base.bin]);
    b.jump(claimed, &[buffer]);

    b.enter(grow);
    let (step, nil) = (b.new_block(&[Type::Term]), b.constant(Const::nil()));
    b.jump(step, &[nil]);
    let args = [base.bin, base.start, end, extra, b.enter(step)[0]];
    let buffer = b.attempt(Op::Runtime(&BIN_GROW), &args, defer);
    let has_more = b.op(Op::Is(TypeTest::Cons), &[buffer]);
    b.leave_if(has_more, Edge::new(step, &[buffer]));
    let buffer = b.op(Op::BinOpen, &[buffer]);
    b.jump(claimed, &[buffer]);

    let buffer = b.enter(claimed)[0];
    writer::write(b, buffer, Offset::from(base.bits), pieces);
    let (start, end) = (b.word(0), b.int(IntOp::Add, base.bits, extra));
    b.op(Op::BinSlice, &[buffer, start, end])
}

fn create(b: &mut Builder, pieces: &[Piece], defer: Block) -> Value {
    let size = Offset::default().past_all(b, pieces);
    let bits = size.value(b);
    let binary = match (pieces, size.known()) {
        (&[Piece::Word(width, word)], _) => {
            let padded = b.int_imm(IntOp::Shl, word, (width.wrapping_neg() % 8).into());
            b.op(Op::BinFromWord(width.div_ceil(8)), &[padded])
        }
        (_, known) => {
            let binary = match known.filter(|&bits| bits <= HEAP_BYTES as u64 * 8) {
                Some(bits) => b.op(Op::BinAlloc(bits.div_ceil(8) as u32), &[]),
                None => b.attempt(Op::Runtime(&BIN_NEW), &[bits], defer),
            };
            let bin = b.op(Op::BinOpen, &[binary]);
            writer::write(b, bin, Offset::default(), pieces);
            binary
        }
    };
    if pieces.iter().all(Piece::is_whole_bytes) {
        return binary;
    }
    let (bin, start) = (b.op(Op::BinOpen, &[binary]), b.word(0));
    b.op(Op::BinSlice, &[bin, start, bits])
}
