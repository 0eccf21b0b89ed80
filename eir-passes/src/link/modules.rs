//! The modules that the linker can draw on, and which of their functions can be native.

use crate::analysis::{calls, fun_bodies};
use crate::{Library, PRELUDE_MODULE, TripReason};
use eir_ir::{Atom, Callee, FuncName, Function, Mfa, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most blocks that one library function may bring from its module. Those past it are tables of
/// Unicode and the like, which take minutes to compile and gain little.
const MAX_LIBRARY_BLOCKS: usize = 10_000;
/// A function of this many blocks is taken for a table, and weighs more.
const TABLE_BLOCKS: usize = 1500;
const TABLE_WEIGHT: usize = 4;

pub struct Modules<'a> {
    pub root: Atom,
    root_program: &'a Program,
    library: &'a mut dyn Library,
    loaded: FxHashMap<Atom, Option<Rc<Program>>>,
    protocols: FxHashMap<Atom, Option<Vec<Atom>>>,
    obstacles: FxHashMap<FuncName, Option<TripReason>>,
}

impl<'a> Modules<'a> {
    pub fn new(root: Atom, root_program: &'a Program, library: &'a mut dyn Library) -> Self {
        let (loaded, protocols, obstacles) = Default::default();
        Modules { root, root_program, library, loaded, protocols, obstacles }
    }

    pub fn is_fixed(&mut self, name: Atom) -> bool {
        name.as_str() == PRELUDE_MODULE || self.library.is_fixed(name)
    }

    pub fn protocol(&mut self, name: Atom) -> Option<Vec<Atom>> {
        let is_elixir = name.as_str().starts_with("Elixir.") && name != self.root;
        let ask = || is_elixir.then(|| self.library.protocol(name)).flatten();
        self.protocols.entry(name).or_insert_with(ask).clone()
    }

    fn program(&mut self, name: Atom) -> Option<&Program> {
        if name == self.root {
            return Some(self.root_program);
        }
        let is_vm = matches!(name.as_str(), "erlang" | "erts_internal" | "$beam");
        let load = || if is_vm { None } else { self.library.module(name) };
        self.loaded.entry(name).or_insert_with(load).as_deref()
    }

    pub fn function(&mut self, name: FuncName) -> Option<Function> {
        self.program(name.mfa.module)?.functions.get(&name).cloned()
    }

    /// Whether a remote call can be linked to this function.
    pub fn check_export(&mut self, mfa: Mfa) -> Result<(), TripReason> {
        let program = self.program(mfa.module).ok_or(TripReason::NoCode)?;
        // These two describe the module that is loaded, and not the one that was linked.
        let is_reflection = matches!(mfa.name.as_str(), "module_info" | "__info__" | "__niffy__");
        if is_reflection || !program.exports.contains(&mfa.into()) {
            return Err(TripReason::Builtin);
        }
        self.obstacle(mfa.into()).map_or(Ok(()), Err)
    }

    /// What stops a function from being native. What stops a private function stops its callers too,
    /// since the VM cannot be asked to call it.
    pub fn obstacle(&mut self, name: FuncName) -> Option<TripReason> {
        if let Some(&known) = self.obstacles.get(&name) {
            return known;
        }
        let module = name.mfa.module;
        let is_limited =
            module != self.root && module.as_str() != PRELUDE_MODULE && self.is_fixed(module);
        let found = self.program(module).map_or(Some(TripReason::NoCode), |program| {
            let blocks = match survey(program, name) {
                Ok(blocks) => blocks,
                Err(reason) => return Some(reason),
            };
            let too_large = blocks > MAX_LIBRARY_BLOCKS && program.exports.contains(&name);
            (is_limited && too_large).then_some(TripReason::TooLarge)
        });
        self.obstacles.insert(name, found);
        found
    }
}

/// Counts the blocks of a function and of the private functions that it reaches.
fn survey(program: &Program, start: FuncName) -> Result<usize, TripReason> {
    let exports: FxHashSet<FuncName> = program.exports.iter().copied().collect();
    let mut seen: FxHashSet<FuncName> = [start].into_iter().collect();
    let (mut pending, mut blocks) = (vec![start], 0);
    while let Some(name) = pending.pop() {
        let function = program.functions.get(&name).ok_or(TripReason::Builtin)?;
        let own = function.blocks.len();
        blocks += if own > TABLE_BLOCKS { own * TABLE_WEIGHT } else { own };
        let mut reached = Vec::new();
        for (_, call) in calls(function) {
            match call.callee {
                Callee::Remote(mfa) if mfa.module.as_str() == "$beam" => {
                    return Err(TripReason::OnBeam);
                }
                Callee::Remote(mfa)
                    if (mfa.module.as_str(), mfa.name.as_str()) == ("erlang", "nif_error") =>
                {
                    return Err(TripReason::Builtin);
                }
                Callee::Function(callee) if !exports.contains(&callee) => reached.push(callee),
                _ => {}
            }
        }
        reached.extend(fun_bodies(function).map(|(body, _)| body));
        pending.extend(reached.into_iter().filter(|&name| seen.insert(name)));
    }
    Ok(blocks)
}
