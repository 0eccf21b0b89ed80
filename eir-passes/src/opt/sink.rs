//! Moves each pure computation down to where it runs least often, making copies where that helps, so
//! that a term which only a cold path or the end of a loop needs is built there.

use crate::analysis::{Cfg, Loops};
use crate::edit::{localise_constants, rebuild_ssa, tidy};
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Effect, Function, Inst, Op, Type, Value};
use std::collections::BTreeMap;

/// A move must save this share of the runs, since it may make operands live for longer.
const LEAST_GAIN: f32 = 0.9;
const MAX_COPIES: usize = 24;

pub fn run(function: &mut Function) {
    let cfg = Cfg::new(function);
    let frequency = Loops::new(function, &cfg).frequencies(function, &cfg);
    let mut users: SecondaryMap<Value, Vec<Block>> = SecondaryMap::new();
    // The instructions that arrive in each block, last first.
    let mut arrivals: SecondaryMap<Block, Vec<Inst>> = SecondaryMap::new();
    for &block in cfg.order.iter().rev() {
        function.blocks[block].end.uses().for_each(|value| users[value].push(block));
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut function.blocks[block].insts).into_iter().rev() {
            let moves = inst.op.effect() == Effect::Pure
                && !inst.op.is_constant()
                && inst.op != Op::Failed
                && function.values[inst.result] != Type::Bool;
            let places = if moves {
                best_places(&cfg, &frequency, block, &users[inst.result])
            } else {
                vec![block]
            };
            for &arg in &inst.args {
                users[arg].extend(&places);
            }
            for place in places {
                if place == block {
                    kept.push(inst.clone())
                } else {
                    arrivals[place].push(inst.clone())
                }
            }
        }
        kept.reverse();
        function.blocks[block].insts = kept;
    }
    for &block in &cfg.order {
        function.blocks[block].insts.splice(0..0, arrivals[block].drain(..).rev());
    }
    rebuild_ssa(function);
    localise_constants(function);
    tidy(function);
}

/// Blocks under `home` in the dominator tree that between them dominate all the `users`.
fn best_places(
    cfg: &Cfg,
    frequency: &SecondaryMap<Block, f32>,
    home: Block,
    users: &[Block],
) -> Vec<Block> {
    if users.is_empty() || users.contains(&home) {
        return vec![home];
    }
    // By position, so that children come off the end before their parents: the cheapest cover of the
    // users under each block, if the block has none itself.
    let mut covers: BTreeMap<u32, Option<(f32, Vec<Block>)>> =
        users.iter().map(|&user| (cfg.position[user], None)).collect();
    while let Some((position, below)) = covers.pop_last() {
        let block = cfg.order[position as usize];
        // Further down, a tie goes to the later place; from `home`, only a real gain moves anything.
        let enough = if block == home { LEAST_GAIN } else { 1.001 };
        let (cost, places) = below
            .filter(|(cost, places)| {
                *cost <= enough * frequency[block] && places.len() <= MAX_COPIES
            })
            .filter(|(cost, places)| places.len() == 1 || *cost <= LEAST_GAIN * frequency[block])
            .unwrap_or_else(|| (frequency[block], vec![block]));
        let Some(parent) = cfg.idom(block).filter(|_| block != home) else { return places };
        if let Some((total, all)) =
            covers.entry(cfg.position[parent]).or_insert(Some((0.0, Vec::new())))
        {
            *total += cost;
            all.extend(places);
        }
    }
    vec![home]
}
