//! Where a linked program calls into the VM, and why.

use super::{Linker, doomed_blocks, funs};
use crate::analysis::{Defs, calls};
use crate::{Trip, TripReason};
use eir_ir::{Callee, FuncName, Function, Program, VmCall};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

impl Linker<'_> {
    /// For each of the program's first `count` exports.
    pub fn trips(&self, program: &Program, count: usize) -> Vec<Vec<Trip>> {
        let own: FxHashMap<FuncName, Vec<Trip>> =
            program.functions.iter().map(|(&name, it)| (name, self.trips_of(it))).collect();
        let reached = |&export: &FuncName| {
            let mut names: IndexSet<FuncName> = [export].into();
            let mut next = 0;
            while let Some(&name) = names.get_index(next) {
                names.extend(calls(&program.functions[&name]).filter_map(|(_, call)| {
                    if let Callee::Function(callee) = call.callee { Some(callee) } else { None }
                }));
                next += 1;
            }
            let trips: IndexSet<Trip> = names.iter().flat_map(|name| &own[name]).copied().collect();
            trips.into_iter().collect()
        };
        program.exports[..count].iter().map(reached).collect()
    }

    fn trips_of(&self, function: &Function) -> Vec<Trip> {
        let (doomed, defs) = (doomed_blocks(function), Defs::new(function));
        let trips = calls(function).filter_map(|(block, call)| {
            let Callee::Vm(request) = call.callee else { return None };
            let reason = match request {
                _ if request == super::freshness::check() => return None,
                _ if doomed[block] => TripReason::Error,
                VmCall::Remote(mfa) => self.reasons.get(&mfa).copied().unwrap_or(TripReason::Error),
                VmCall::Apply(_) if defs.op(call.args[0]).is_some_and(funs::is_on_beam) => {
                    TripReason::OnBeam
                }
                VmCall::Apply(_) => TripReason::Dynamic,
                VmCall::BuildBits(_) => TripReason::Fallback,
                VmCall::BuildStacktrace => TripReason::Error,
            };
            Some(Trip { call: request, loc: function.blocks[block].loc, reason })
        });
        trips.collect()
    }
}
