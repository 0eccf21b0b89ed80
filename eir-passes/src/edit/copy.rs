//! Copying code within a function and between functions.

use crate::analysis::Defs;
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, BlockData, Function, Inst, Loc, Value};
use rustc_hash::FxHashMap;

/// A twin of `block` that defines the same values, which `rebuild_ssa` must then tell apart.
pub fn copy_block(function: &mut Function, block: Block) -> Block {
    let twin = function.blocks[block].clone();
    function.blocks.push(twin)
}

/// Copies blocks into another function, under new numbers.
#[derive(Default)]
pub struct Copier {
    blocks: SecondaryMap<Block, Option<Block>>,
    values: SecondaryMap<Value, Option<Value>>,
}

impl Copier {
    /// The number that `block` has in `target`. It is an empty block until it is copied.
    pub fn block(&mut self, block: Block, target: &mut Function) -> Block {
        *self.blocks[block].get_or_insert_with(|| target.blocks.push(BlockData::default()))
    }

    pub fn place(&mut self, block: Block, mut data: BlockData, from: &Function, to: &mut Function) {
        let mut value = |value: Value| {
            *self.values[value].get_or_insert_with(|| to.values.push(from.values[value]))
        };
        data.params.iter_mut().for_each(|param| *param = value(*param));
        for inst in &mut data.insts {
            inst.args.iter_mut().for_each(|arg| *arg = value(*arg));
            inst.result = value(inst.result);
        }
        data.end.map_uses(value);
        data.end.map_blocks(|next| self.block(next, to));
        let block = self.block(block, to);
        to.blocks[block] = data;
    }
}

/// Gives each block its own copy of the constants that it uses, so that none is live between blocks.
pub fn localise_constants(function: &mut Function) {
    let defs = Defs::new(function);
    let Function { blocks, values, .. } = function;
    let mut local: FxHashMap<Value, Value> = FxHashMap::default();
    for block in blocks.values_mut() {
        local.clear();
        let mut insts = Vec::with_capacity(block.insts.len());
        let mut localise = |value: Value, insts: &mut Vec<Inst>| match defs.op(value) {
            Some(op) if op.is_constant() => *local.entry(value).or_insert_with(|| {
                let result = values.push(values[value]);
                insts.push(Inst { result, op, args: Default::default(), loc: Loc::NONE });
                result
            }),
            _ => value,
        };
        for mut inst in block.insts.drain(..).filter(|inst| !inst.op.is_constant()) {
            inst.args.iter_mut().for_each(|arg| *arg = localise(*arg, &mut insts));
            insts.push(inst);
        }
        block.end.map_uses(|value| localise(value, &mut insts));
        block.insts = insts;
    }
}
