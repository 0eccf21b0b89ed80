//! Names for copies of functions.

use crate::analysis::{calls_mut, fun_bodies};
use eir_ir::{Callee, FuncName, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// A variant of `name` that the program does not have.
pub fn fresh_name(program: &Program, name: FuncName) -> FuncName {
    let mut variants = (1..).map(|variant| FuncName { variant, ..name });
    variants.find(|name| !program.functions.contains_key(name)).unwrap_or(name)
}

/// Frees the names that functions had in their modules. Once optimised, a function suits only the
/// callers that it has, so a new caller needs a new copy. Exports and the bodies of funs suit anyone.
pub fn retire_names(program: &mut Program) {
    let bodies = program.functions.values().flat_map(fun_bodies).map(|(body, _)| body);
    let open: FxHashSet<FuncName> = bodies.chain(program.exports.iter().copied()).collect();
    let retired = program.functions.keys().filter(|name| name.variant == 0 && !open.contains(name));
    let renamed: FxHashMap<FuncName, FuncName> =
        retired.map(|&name| (name, fresh_name(program, name))).collect();
    let rename = |name: &mut FuncName| *name = renamed.get(name).copied().unwrap_or(*name);
    for mut function in std::mem::take(&mut program.functions).into_values() {
        rename(&mut function.name);
        for call in calls_mut(&mut function) {
            if let Callee::Function(name) = &mut call.callee {
                rename(name);
            }
        }
        program.add(function);
    }
}
