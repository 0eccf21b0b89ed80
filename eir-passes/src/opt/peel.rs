//! Peels the first turn off small loops that repeat a test or a load. The loop proper then finds the
//! answer already computed, though the operation could not have been moved above its guard.

use super::simplify;
use crate::analysis::{Cfg, Loops};
use crate::edit::{copy_block, rebuild_ssa};
use eir_ir::{Block, Effect, Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most instructions that are copied for each one that leaves the loop, and in all.
const SIZE_PER_SAVING: usize = 16;
const MAX_SIZE: usize = 160;

pub fn run(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let mut bodies: Vec<(Block, Vec<Block>)> = Vec::new();
    let mut has_inner: FxHashSet<Block> = FxHashSet::default();
    for &block in cfg.order.iter().filter(|&&block| !function.blocks[block].cold) {
        let Some(header) = loops.enclosing(block).next() else { continue };
        has_inner.extend(loops.enclosing(block).nth(1));
        match bodies.iter_mut().rfind(|(known, _)| *known == header) {
            Some((_, body)) => body.push(block),
            None => bodies.push((header, vec![block])),
        }
    }
    bodies.retain(|(header, body)| {
        // A cold header is no part of its body, which has only the hot blocks.
        body[0] == *header && !has_inner.contains(header) && pays(function, &cfg, *header, body)
    });
    for (header, body) in &bodies {
        let twins: FxHashMap<Block, Block> =
            body.iter().map(|&block| (block, copy_block(function, block))).collect();
        for twin in twins.values() {
            function.blocks[*twin].end.map_blocks(|next| match twins.get(&next) {
                Some(&twin) if next != *header => twin,
                _ => next,
            });
        }
        // Every other way in, of which another loop's twins may now be one, starts with the first turn.
        let own: FxHashSet<Block> =
            twins.iter().flat_map(|(&block, &twin)| [block, twin]).collect();
        for (_, data) in function.blocks.iter_mut().filter(|(block, _)| !own.contains(block)) {
            data.end.map_blocks(|next| if next == *header { twins[header] } else { next });
        }
    }
    if !bodies.is_empty() {
        rebuild_ssa(function);
        simplify::run(function);
    }
}

fn pays(function: &Function, cfg: &Cfg, header: Block, body: &[Block]) -> bool {
    let latches: Vec<Block> =
        cfg.predecessors[header].iter().copied().filter(|from| body.contains(from)).collect();
    let mut varying: FxHashSet<Value> = FxHashSet::default();
    let (mut size, mut saving) = (0, 0);
    for &block in body {
        let data = &function.blocks[block];
        if matches!(data.end, eir_ir::Terminator::Call(_)) {
            return false;
        }
        let always_runs = latches.iter().all(|&latch| cfg.dominates(block, latch));
        varying.extend(&data.params);
        for inst in data.insts.iter().filter(|inst| !inst.op.is_constant()) {
            size += 1;
            if inst.op.effect() != Effect::Pure || inst.args.iter().any(|arg| varying.contains(arg))
            {
                varying.insert(inst.result);
            } else if always_runs {
                saving += if matches!(inst.op, Op::MapGet | Op::ToFloat | Op::BinOpen | Op::BinEnd)
                {
                    4
                } else {
                    1
                };
            }
        }
    }
    saving > 1 && size <= MAX_SIZE.min(saving * SIZE_PER_SAVING)
}
