//! Lowers bitstrings. A `Bin` is a term and the address of its first byte, which is 0 if it starts
//! inside one or is no bitstring. Loads and stores touch no byte outside the bits that they name.

use super::Lowering;
use super::memory::boxed;
use eir_abi::bitstrings::buffer::{CLAIMS_TO_DATA, Claims, SLOT_FACTOR, SLOT_SHIFT, SLOTS};
use eir_abi::bitstrings::{HEAP_DATA_WORD, PARENT_WORD, heap_header, heap_size_word, new, old};
use eir_abi::context::Context;
use eir_abi::helpers::bits;
use eir_abi::layout::{SUBTAG_MASK, TAG_BOXED, WORD};
use eir_ir::{Block, Edge, Inst, IntOp, IntTest, Op, Type, TypeTest, UnaryOp, Value, Width};
use std::mem::offset_of;

/// The widest read whose bytes fit a word wherever it starts, with one byte to spare.
const MAX_SHIFTED_READ: u32 = 56;

/// Splits a count of bytes into the offsets and widths of loads or stores.
fn accesses(bytes: u32) -> impl Iterator<Item = (u32, Width)> {
    let widths = [(8, Width::U64), (4, Width::U32), (2, Width::U16), (1, Width::U8)];
    let used = widths.into_iter().filter(move |&(size, _)| bytes & size != 0);
    used.map(move |(size, width)| (bytes & !(2 * size - 1), width))
}

impl Lowering<'_, '_> {
    /// `None` for an operation that is not on bitstrings. For a result of type `Bin`, gives its term.
    pub(super) fn bit_op(&mut self, inst: &Inst) -> Option<Value> {
        let args = &inst.args[..];
        Some(match inst.op {
            Op::BinOpen => self.get(args[0]),
            Op::BinStart => self.word(0),
            Op::BinEnd => {
                let term = self.get(args[0]);
                self.or_default(-1, |this, other| this.bit_size(term, other))
            }
            Op::BinSlice | Op::BinClose => {
                let args = self.get_all(args);
                self.helper(&bits::BIN_SLICE, &args)
            }
            Op::BinRead(size) => self.read_bits(args[0], args[1], size),
            Op::BinFromWord(bytes) => {
                let word = self.get(args[0]);
                let data = self.in_memory_order(word, bytes * 8);
                let binary = self.heap_binary(bytes);
                self.store(binary, boxed(HEAP_DATA_WORD as u64), data);
                binary
            }
            Op::BinAlloc(bytes) => self.heap_binary(bytes),
            Op::BinClaim => self.claim(args[0], args[1], args[2]),
            Op::BinBuffer => {
                let data = self.address(args[0]);
                self.addresses[inst.result] = Some(data);
                self.load(data, offset_of!(Claims, buffer) as i32 - CLAIMS_TO_DATA as i32)
            }
            Op::BinWrite(size) => self.write_bits(args[0], args[1], size, args[2]),
            Op::BinPut => {
                let (data, args) = (self.address(args[0]), self.get_all(args));
                self.helper(&bits::PUT_WORD, &[data, args[1], args[2], args[3]])
            }
            Op::BinCopy => self.copy_bits(args),
            _ => return None,
        })
    }

    /// Leaves for `no` where it can, and gives the answer for what remains.
    pub(super) fn bit_test(&mut self, test: TypeTest, term: Value, no: Block) -> Value {
        let size = self.bit_size(term, no);
        self.has_tag(size, if test == TypeTest::Binary { 7 } else { 0 }, 0)
    }

    /// It has no side effect, so the back end drops it if the address goes unused.
    pub(super) fn bin_address(&mut self, term: Value) -> Value {
        self.or_default(0, |this, other| {
            if this.release.has_binary_handles() {
                let heap = |this: &mut Self| this.heap_data(term);
                this.by_layout(term, other, |this| this.new_sub_address(term, other), heap)
            } else {
                let whole = |this: &mut Self| this.old_whole_address(term);
                this.by_layout(term, other, |this| this.old_sub_address(term, other), whole)
            }
        })
    }

    fn or_default(&mut self, default: i64, find: impl FnOnce(&mut Self, Block) -> Value) -> Value {
        self.fast_or_slow(find, |this| this.b.word(default))
    }

    /// Gives `sub()` of a sub-binary and `whole()` of any other bitstring, or leaves for `other`.
    fn by_layout(
        &mut self,
        term: Value,
        other: Block,
        sub: impl FnOnce(&mut Self) -> Value,
        whole: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let header = self.header_or(term, other);
        let (sub_header, whole_mask) = if self.release.has_binary_handles() {
            (new::SUB_HEADER, SUBTAG_MASK)
        } else {
            (old::SUB_HEADER, SUBTAG_MASK & !(old::HEAP_SUBTAG ^ old::REFC_HEADER))
        };
        let not_sub = self.b.new_block(&[]);
        self.either(
            not_sub,
            |this, not_sub| {
                let is_sub = this.b.test_imm(IntTest::Eq, header, sub_header as i64);
                this.b.require(is_sub, not_sub);
                sub(this)
            },
            |this| {
                let subtag = this.release.heap_binary_subtag() & whole_mask;
                let is_whole = this.has_tag(header, whole_mask, subtag);
                this.b.require(is_whole, other);
                whole(this)
            },
        )
    }

    fn object_word(&mut self, term: Value, index: usize) -> Value {
        self.load(term, boxed(index as u64))
    }

    fn bit_size(&mut self, term: Value, other: Block) -> Value {
        if self.release.has_binary_handles() {
            let sub = |this: &mut Self| {
                let start = this.object_word(term, new::START_WORD);
                let end = this.object_word(term, new::END_WORD);
                this.b.int(IntOp::Sub, end, start)
            };
            return self.by_layout(term, other, sub, |this| this.object_word(term, 1));
        }
        let whole = |this: &mut Self| {
            let bytes = this.object_word(term, 1);
            this.b.int_imm(IntOp::Shl, bytes, 3)
        };
        let sub = |this: &mut Self| {
            let bits = whole(this);
            let extra = this.load_as(Width::U8, term, boxed(old::DETAILS_WORD as u64));
            this.b.int(IntOp::Add, bits, extra)
        };
        self.by_layout(term, other, sub, whole)
    }

    fn heap_data(&mut self, term: Value) -> Value {
        self.b.int_imm(IntOp::Add, term, boxed(HEAP_DATA_WORD as u64).into())
    }

    fn new_sub_address(&mut self, sub: Value, unaligned: Block) -> Value {
        let start = self.object_word(sub, new::START_WORD);
        let is_aligned = self.has_tag(start, 7, 0);
        self.b.require(is_aligned, unaligned);
        let base = self.object_word(sub, new::BASE_WORD);
        let flagged = self.b.new_block(&[]);
        let base = self.either(
            flagged,
            |this, volatile| {
                let stays = this.has_tag(base, new::VOLATILE, 0);
                this.b.require(stays, volatile);
                this.b.int_imm(IntOp::And, base, !new::FLAGS as i64)
            },
            |this| {
                let handle = this.object_word(sub, PARENT_WORD);
                let owner = this.object_word(handle, new::OWNER_WORD);
                this.b.int_imm(IntOp::Add, owner, new::OWNER_DATA as i64)
            },
        );
        self.byte_at(base, start)
    }

    fn old_whole_address(&mut self, whole: Value) -> Value {
        let (on_heap, join) = (self.heap_data(whole), self.b.new_block(&[Type::Word]));
        let header = self.object_word(whole, 0);
        let is_refc = self.b.test_imm(IntTest::Eq, header, old::REFC_HEADER as i64);
        self.b.require(is_refc, Edge::new(join, &[on_heap]));
        let off_heap = self.object_word(whole, old::REFC_DATA_WORD);
        self.b.jump(join, &[off_heap]);
        self.b.enter(join)[0]
    }

    fn old_sub_address(&mut self, sub: Value, unaligned: Block) -> Value {
        let bit_offset = self.load_as(Width::U8, sub, boxed(old::DETAILS_WORD as u64) + 1);
        let is_aligned = self.b.test_imm(IntTest::Eq, bit_offset, 0);
        self.b.require(is_aligned, unaligned);
        let whole = self.object_word(sub, PARENT_WORD);
        let (base, offset) =
            (self.old_whole_address(whole), self.object_word(sub, old::OFFSET_WORD));
        self.b.int(IntOp::Add, base, offset)
    }

    /// The address of the byte that holds the bit at `position`.
    fn byte_at(&mut self, data: Value, position: Value) -> Value {
        let bytes = self.b.int_imm(IntOp::Shr, position, 3);
        self.b.int(IntOp::Add, data, bytes)
    }

    /// As `low_bits`, but it also looks through the addition of a constant.
    fn bit_offset(&self, position: Value) -> Option<u32> {
        self.low_bits(position).or_else(|| match self.defs.get(position)? {
            (Op::Int(IntOp::Add), &[left, right]) => {
                Some((self.low_bits(left)? + self.low_bits(right)?) % 8)
            }
            _ => None,
        })
    }

    /// Goes on only if a source position lies between two bytes, and gives its lowered form.
    fn aligned(&mut self, position: Value, otherwise: Block) -> Value {
        let lowered = self.get(position);
        if self.bit_offset(position) != Some(0) {
            let is_aligned = self.has_tag(lowered, 7, 0);
            self.b.require(is_aligned, otherwise);
        }
        lowered
    }

    fn address_or(&mut self, bin: Value, otherwise: Block) -> Value {
        let data = self.address(bin);
        let is_missing = self.b.test_imm(IntTest::Eq, data, 0);
        self.b.leave_if(is_missing, otherwise);
        data
    }

    fn shift(&mut self, op: IntOp, word: Value, bits: u32) -> Value {
        if bits == 0 { word } else { self.b.int_imm(op, word, bits.into()) }
    }

    fn masked(&mut self, word: Value, bits: u32) -> Value {
        self.b.int_imm(IntOp::And, word, (u64::MAX >> (64 - bits)) as i64)
    }

    /// Up to 8 bytes as a big-endian number.
    fn load_bytes(&mut self, address: Value, bytes: u32) -> Value {
        let mut word = None;
        for (offset, width) in accesses(bytes) {
            let part = self.load_as(width, address, offset as i32);
            let part = self.shift(IntOp::Shl, part, offset * 8);
            word = Some(word.map_or(part, |low| self.b.int(IntOp::Or, low, part)));
        }
        let word = word.unwrap_or_else(|| self.word(0));
        if bytes <= 1 {
            return word;
        }
        let swapped = self.b.op(Op::Unary(UnaryOp::ByteSwap), &[word]);
        self.shift(IntOp::Shr, swapped, 64 - bytes * 8)
    }

    fn read_bits(&mut self, bin: Value, position: Value, size: u32) -> Value {
        let fast = |this: &mut Self, slow: Block| {
            let data = this.address_or(bin, slow);
            let lowered = this.get(position);
            let address = this.byte_at(data, lowered);
            match this.bit_offset(position).filter(|offset| offset + size <= 64) {
                Some(offset) => this.read_at_offset(address, offset, size),
                None if size == 1 => this.read_anywhere(data, lowered, size),
                None if size > MAX_SHIFTED_READ => {
                    this.aligned(position, slow);
                    this.read_at_offset(address, 0, size)
                }
                None => {
                    let inside = this.b.new_block(&[]);
                    let between = |this: &mut Self, inside| {
                        this.aligned(position, inside);
                        this.read_at_offset(address, 0, size)
                    };
                    this.either(inside, between, |this| this.read_anywhere(data, lowered, size))
                }
            }
        };
        self.fast_or_slow(fast, |this| {
            let args = [this.get(bin), this.get(position), this.word(size.into())];
            let word = this.helper(&bits::READ_WORD, &args);
            // This tells the back end the range on both paths.
            this.masked(word, size)
        })
    }

    fn read_at_offset(&mut self, address: Value, offset: u32, size: u32) -> Value {
        let bytes = (offset + size).div_ceil(8);
        let word = self.load_bytes(address, bytes);
        let word = self.shift(IntOp::Shr, word, bytes * 8 - offset - size);
        if offset == 0 { word } else { self.masked(word, size) }
    }

    /// The last byte is read on its own. If it was read already, the shift drops the second copy.
    fn read_anywhere(&mut self, data: Value, position: Value, size: u32) -> Value {
        let bytes = size.div_ceil(8);
        let first = self.byte_at(data, position);
        let word = self.load_bytes(first, bytes);
        let mut word = self.shift(IntOp::Shl, word, 8);
        if size > 1 {
            let last = self.b.int_imm(IntOp::Add, position, (size - 1).into());
            let last = self.byte_at(data, last);
            let last = self.load_as(Width::U8, last, 0);
            word = self.b.int(IntOp::Or, word, last);
        }
        let offset = self.b.int_imm(IntOp::And, position, 7);
        let spare = self.word((bytes * 8 + 8 - size).into());
        let below = self.b.int(IntOp::Sub, spare, offset);
        let word = self.b.int(IntOp::Shr, word, below);
        self.masked(word, size)
    }

    fn heap_binary(&mut self, bytes: u32) -> Value {
        let bytes = u64::from(bytes);
        let total = self.word(HEAP_DATA_WORD as u64 * WORD + bytes.next_multiple_of(WORD));
        let binary = self.reserve(total, TAG_BOXED);
        let start = [heap_header(self.release, bytes), heap_size_word(self.release, bytes * 8)];
        for (index, word) in (0..).zip(start) {
            let word = self.word(word);
            self.store(binary, boxed(index), word);
        }
        binary
    }

    /// The word which, when stored, starts with the low `size` bits of this one.
    fn in_memory_order(&mut self, word: Value, size: u32) -> Value {
        if size <= 8 {
            return self.shift(IntOp::Shl, word, 8 - size);
        }
        let word = self.shift(IntOp::Shl, word, 64 - size);
        self.b.op(Op::Unary(UnaryOp::ByteSwap), &[word])
    }

    fn claim(&mut self, bin: Value, end: Value, extra: Value) -> Value {
        let [used_at, limit_at] = [offset_of!(Claims, used), offset_of!(Claims, limit)];
        let (data, end, extra) = (self.address(bin), self.get(end), self.get(extra));
        let claim = |this: &mut Self, refused: Block| {
            let claims = this.b.int_imm(IntOp::Sub, data, CLAIMS_TO_DATA as i64);
            let hash = this.b.int_imm(IntOp::Mul, claims, SLOT_FACTOR as i64);
            let hash = this.shift(IntOp::Shr, hash, SLOT_SHIFT);
            let slot = this.b.int_imm(IntOp::And, hash, SLOTS as i64 - 1);
            let slot = this.b.int_imm(IntOp::Mul, slot, WORD as i64);
            let slot = this.b.int(IntOp::Add, this.registers.context, slot);
            let open = this.load(slot, offset_of!(Context, open_buffers) as i32);
            let is_open = this.b.test(IntTest::Eq, open, claims);
            this.b.require(is_open, refused);
            let used = this.load(claims, used_at as i32);
            let is_latest = this.b.test(IntTest::Eq, used, end);
            this.b.require(is_latest, refused);
            let (wanted, limit) =
                (this.b.int(IntOp::Add, end, extra), this.load(claims, limit_at as i32));
            let fits = this.b.test(IntTest::BelowOrEq, wanted, limit);
            this.b.require(fits, refused);
            this.store(claims, used_at as i32, wanted);
            this.b.op(Op::Bool(true), &[])
        };
        self.fast_or_slow(claim, |this| this.b.op(Op::Bool(false), &[]))
    }

    fn write_bits(&mut self, bin: Value, position: Value, size: u32, word: Value) -> Value {
        let (data, word) = (self.address(bin), self.get(word));
        let between = |this: &mut Self, inside: Block| {
            let position = this.aligned(position, inside);
            let (address, word) = (this.byte_at(data, position), this.in_memory_order(word, size));
            for (offset, width) in accesses(size.div_ceil(8)) {
                let part = this.shift(IntOp::Shr, word, offset * 8);
                this.store_as(width, address, offset as i32, part);
            }
            this.word(0)
        };
        self.fast_or_slow(between, |this| {
            let args = [data, this.get(position), this.word(size.into()), word];
            this.helper(&bits::PUT_WORD, &args)
        })
    }

    fn copy_bits(&mut self, args: &[Value]) -> Value {
        let (data, lowered) = (self.address(args[0]), self.get_all(args));
        let bytewise = |this: &mut Self, shifted: Block| {
            let source = this.address_or(args[2], shifted);
            let (position, start) =
                (this.aligned(args[1], shifted), this.aligned(args[3], shifted));
            let (to, from) = (this.byte_at(data, position), this.byte_at(source, start));
            let padded = this.b.int_imm(IntOp::Add, lowered[4], 7);
            let count = this.shift(IntOp::Shr, padded, 3);
            this.helper(&bits::PUT_BYTES, &[to, from, count])
        };
        self.fast_or_slow(bytewise, |this| {
            this.helper(&bits::PUT_BITS, &[&[data], &lowered[1..]].concat())
        })
    }
}
