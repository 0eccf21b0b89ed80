//! Continuation-passing style: each call that has work left pushes a frame and becomes a tail call.

pub mod polls;

use crate::analysis::{Cfg, Liveness};
use crate::edit::{compact, localise_constants, rebuild_ssa};
use cranelift_entity::EntityRef;
use eir_ir::{Builder, Callee, Function, Loc, Next, Op, Program, Selector, Stage, Terminator};
use eir_ir::{Type, Value};

pub fn run(program: &mut Program) {
    let mut used = eir_abi::context::BOTTOM as usize;
    for function in program.functions.values_mut() {
        convert(function, &mut || {
            used += 1;
            Selector::new(used)
        });
    }
    program.stage = Stage::Cps;
}

fn convert(function: &mut Function, fresh: &mut dyn FnMut() -> Selector) {
    localise_constants(function);
    let cfg = Cfg::new(function);
    let live = Liveness::new(function, &cfg, |_| true);
    for &block in &cfg.order {
        let Terminator::Call(call) = &mut function.blocks[block].end else { continue };
        let (callee, handler) = (call.callee, call.handler.take());
        let next = match std::mem::replace(&mut call.next, Next::Tail) {
            Next::Tail => continue,
            Next::Block(next) => next,
            Next::Never => Builder::new(function, block).cold_block(&[]),
        };
        let ways_back = || std::iter::once(next).chain(handler);
        let mut slots: Vec<Value> = ways_back().flat_map(|way| live.at(way)).copied().collect();
        slots.sort_by_key(|&slot| (!matches!(function.values[slot], Type::Term | Type::Bin), slot));
        slots.dedup();

        let selectors: Vec<Selector> = ways_back().map(|_| fresh()).collect();
        for (way, &selector) in ways_back().zip(&selectors) {
            function.blocks[way].params.splice(0..0, slots.iter().copied());
            function.resumes.push((selector, way));
        }
        let mut builder = Builder::new(function, block);
        // A call into the VM carries its own site, and a poll is in no stack trace.
        if !matches!(callee, Callee::Function(_)) {
            builder.loc = Loc::NONE;
        }
        builder.op(Op::PushFrame(selectors[0]), &slots);
    }
    rebuild_ssa(function);
    compact(function);
}
