//! Which values are live on entry to each block.

use super::Cfg;
use cranelift_entity::{EntityRef, SecondaryMap};
use eir_ir::{Block, Function, Value};

pub struct Liveness(SecondaryMap<Block, Vec<Value>>);

impl Liveness {
    /// Follows the values that `wanted` picks, which may each have several definitions. The work is
    /// the sum of their live ranges.
    pub fn new(function: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Liveness {
        // Sorted, this lists a value's defining blocks and then the blocks that read it from outside.
        let mut events: Vec<(Value, bool, Block)> = Vec::new();
        let mut defined_in: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
        for &block in &cfg.order {
            let data = &function.blocks[block];
            let mut note = |value: Value, is_use: bool| {
                if wanted(value) && defined_in[value] != Some(block) {
                    events.push((value, is_use, block));
                    if !is_use {
                        defined_in[value] = Some(block);
                    }
                }
            };
            data.params.iter().for_each(|&param| note(param, false));
            for inst in &data.insts {
                inst.args.iter().for_each(|&arg| note(arg, true));
                note(inst.result, false);
            }
            data.end.uses().for_each(|value| note(value, true));
        }
        events.sort_unstable();

        let mut live: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        let mut defines = vec![None; function.blocks.len()];
        let mut pending = Vec::new();
        for (value, is_use, block) in events {
            if !is_use {
                defines[block.index()] = Some(value);
                continue;
            }
            pending.push(block);
            while let Some(block) = pending.pop() {
                if live[block].last() != Some(&value) {
                    live[block].push(value);
                    let sources = cfg.predecessors[block].iter();
                    pending.extend(sources.filter(|from| defines[from.index()] != Some(value)));
                }
            }
        }
        Liveness(live)
    }

    /// In ascending order, and without the block's own parameters.
    pub fn at(&self, block: Block) -> &[Value] {
        &self.0[block]
    }

    pub fn contains(&self, block: Block, value: Value) -> bool {
        self.0[block].binary_search(&value).is_ok()
    }
}
