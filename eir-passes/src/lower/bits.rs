//! Lowers bitstrings.

use super::Lowering;
use eir_abi::helpers::bits;
use eir_ir::{Block, Inst, IntTest, Op, TypeTest, Value};

impl Lowering<'_, '_> {
    /// The address of a term's first byte, or 0 if it starts inside one or is no bitstring. Code with
    /// no side effect is dropped if the address goes unused.
    pub(super) fn bin_address(&mut self, term: Value) -> Value {
        self.helper(&bits::BIN_DATA, &[term])
    }

    /// `None` for an operation that is not on bitstrings. For a result of type `Bin`, give its term;
    /// its address is worked out after, unless this sets it in `self.addresses`.
    pub(super) fn bit_op(&mut self, inst: &Inst) -> Option<Value> {
        Some(match inst.op {
            Op::BinOpen => self.get(inst.args[0]),
            Op::BinStart => self.word(0),
            Op::BinEnd => {
                let term = self.get(inst.args[0]);
                self.helper(&bits::BIN_SIZE, &[term])
            }
            Op::BinSlice | Op::BinClose => {
                let args = self.get_all(&inst.args);
                self.helper(&bits::BIN_SLICE, &args)
            }
            Op::BinRead(size) => {
                let _ = (self.address(inst.args[0]), self.low_bits(inst.args[1]));
                let (args, size) = (self.get_all(&inst.args), self.word(size.into()));
                self.helper(&bits::READ_WORD, &[args[0], args[1], size])
            }
            _ => return None,
        })
    }

    /// Leaves for `no` where it can, and gives the answer for what remains.
    pub(super) fn bit_test(&mut self, test: TypeTest, term: Value, no: Block) -> Value {
        let size = self.helper(&bits::BIN_SIZE, &[term]);
        let other = self.b.test_imm(IntTest::Lt, size, 0);
        self.b.leave_if(other, no);
        self.has_tag(size, if test == TypeTest::Binary { 7 } else { 0 }, 0)
    }
}
