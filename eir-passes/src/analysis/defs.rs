//! What defines each value, and how often it is used.

use cranelift_entity::SecondaryMap;
use eir_ir::{Args, Block, Const, Function, Inst, Op, Value};

/// A copy of the instruction behind each value, so that a pass can read it while it edits.
#[derive(Default)]
pub struct Defs(SecondaryMap<Value, Option<(Op, Args)>>);

impl Defs {
    pub fn new(function: &Function) -> Defs {
        let mut defs = Defs(SecondaryMap::with_capacity(function.values.len()));
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            defs.record(inst);
        }
        defs
    }

    pub fn record(&mut self, inst: &Inst) {
        self.0[inst.result] = Some((inst.op, inst.args.clone()));
    }

    /// `None` for a parameter.
    pub fn get(&self, value: Value) -> Option<(Op, &[Value])> {
        self.0[value].as_ref().map(|(op, args)| (*op, args.as_slice()))
    }

    pub fn op(&self, value: Value) -> Option<Op> {
        self.get(value).map(|(op, _)| op)
    }

    pub fn constant(&self, value: Value) -> Option<Const> {
        if let Some(Op::Const(constant)) = self.op(value) { Some(constant) } else { None }
    }

    pub fn word(&self, value: Value) -> Option<i64> {
        if let Some(Op::Word(word)) = self.op(value) { Some(word) } else { None }
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.op(value).is_some_and(Op::is_constant)
    }
}

pub fn use_counts(function: &Function, blocks: &[Block]) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::with_capacity(function.values.len());
    for block in blocks.iter().map(|&block| &function.blocks[block]) {
        let args = block.insts.iter().flat_map(|inst| inst.args.iter().copied());
        for value in args.chain(block.end.uses()) {
            counts[value] += 1;
        }
    }
    counts
}
