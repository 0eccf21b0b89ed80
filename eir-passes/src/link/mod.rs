//! Linking: brings in the callees from other modules, and decides for each remote call whether it
//! becomes operations, a native call or a call into the VM.

mod access;
mod bifs;
mod freshness;
pub mod funs;
mod fuse;
mod harmless;
mod modules;
mod numeric;
mod predicates;
mod protocols;
mod results;
mod stand_ins;
pub mod trips;

use crate::analysis::{Defs, calls, calls_mut};
use crate::edit::{drop_unreached, retire_names, tidy};
use crate::{Job, Library, PRELUDE_MODULE, TripReason};
use cranelift_entity::SecondaryMap;
use eir_abi::bifs::{Bif, Native};
use eir_ir::VmCall;
use eir_ir::{Atom, Block, Call, Callee, FuncName, Function, Mfa, Next, Op, Program, Terminator};
use indexmap::IndexSet;
use modules::Modules;
use rustc_hash::{FxHashMap, FxHashSet};

pub use bifs::applied;

pub struct Linker<'a> {
    modules: Modules<'a>,
    bifs: FxHashMap<Mfa, &'static Bif>,
    release: eir_abi::layout::Release,
    /// Whether calls to modules that may be reloaded must see that in the middle of a native call.
    guards_changeable: bool,
    /// Whether the user's own code may wait, and so see such a module reloaded in the middle of a call.
    may_wait: bool,
    /// Whether the program makes streams, or has types of its own that are enumerable.
    has_other_enumerables: bool,
    used_modules: IndexSet<Atom>,
    /// Every atom in the user's own code.
    mentioned: FxHashSet<Atom>,
    reasons: FxHashMap<Mfa, TripReason>,
    /// Functions that are called and not yet in the program.
    wanted: Vec<FuncName>,
    wanted_protocols: Vec<Mfa>,
}

/// Modules of the VM whose functions return without waiting for a message.
const NEVER_WAIT: &[&str] = &[
    "erlang",
    "erts_internal",
    "ets",
    "persistent_term",
    "atomics",
    "counters",
    "math",
    "binary",
    "lists",
    "maps",
    "unicode",
    "re",
    "rand",
    "crypto",
    "os",
    "zlib",
    "io_lib",
    "calendar",
];

/// The BIFs and the library functions that have native versions.
pub fn native_functions() -> impl Iterator<Item = &'static Bif> {
    eir_abi::bifs::all().chain(stand_ins::ALL)
}

impl<'a> Linker<'a> {
    pub fn new(job: &Job<'a>, library: &'a mut dyn Library) -> Linker<'a> {
        let rows = native_functions();
        Linker {
            modules: Modules::new(job.module, job.program, library),
            bifs: rows.map(|bif| (Mfa::new(bif.module, bif.name, bif.arity.into()), bif)).collect(),
            release: job.options.release,
            guards_changeable: false,
            may_wait: false,
            has_other_enumerables: false,
            used_modules: IndexSet::new(),
            mentioned: FxHashSet::default(),
            reasons: FxHashMap::default(),
            wanted: Vec::new(),
            wanted_protocols: Vec::new(),
        }
    }

    /// The program that the tagged functions need, and those of them that cannot be native.
    pub fn link_tagged(&mut self, tagged: &[Mfa]) -> (Program, Vec<(Mfa, String)>) {
        let (mut native, mut refused) = (Vec::new(), Vec::new());
        for &mfa in tagged {
            match self.modules.obstacle(mfa.into()) {
                None => native.push(FuncName::from(mfa)),
                Some(_) => refused.push((mfa, "it is built into the VM, or is a NIF".to_owned())),
            }
        }
        loop {
            let mut program = Program { exports: native.clone(), ..Program::default() };
            self.wanted.clone_from(&native);
            self.link(&mut program);
            let used = self.used_modules.clone();
            let changeable = used.into_iter().any(|module| !self.modules.is_fixed(module));
            // Both are known only now, and either means starting again.
            if !self.guards_changeable && self.may_wait && changeable {
                self.guards_changeable = true;
            } else if !self.has_other_enumerables && self.finds_other_enumerables() {
                self.has_other_enumerables = true;
            } else {
                self.return_real_funs(&mut program);
                return (program, refused);
            }
            self.used_modules.clear();
        }
    }

    /// Resolves every remote call, also those that optimisation has uncovered. Whether there were any.
    pub fn link(&mut self, program: &mut Program) -> bool {
        let found = program.functions.values().flat_map(calls).any(|(_, call)| is_unresolved(call));
        if found {
            drop_unreached(program);
            retire_names(program);
        }
        for function in program.functions.values_mut() {
            if calls(function).any(|(_, call)| is_unresolved(call)) {
                self.resolve(function);
            }
        }
        loop {
            // Protocols come last, when it is known which types the program mentions.
            let mut function = if let Some(name) = self.wanted.pop() {
                if program.functions.contains_key(&name) {
                    continue;
                }
                self.load(name)
            } else if let Some(mfa) = self.wanted_protocols.pop() {
                if program.functions.contains_key(&FuncName::from(mfa)) {
                    continue;
                }
                self.protocol_dispatcher(mfa)
            } else {
                return found;
            };
            self.resolve(&mut function);
            program.add(function);
        }
    }

    /// The other modules whose code has been used.
    pub fn linked_modules(&self) -> Vec<Atom> {
        let others = self.used_modules.iter().copied().filter(|&name| name != self.modules.root);
        others.filter(|name| name.as_str() != PRELUDE_MODULE).collect()
    }

    fn load(&mut self, name: FuncName) -> Function {
        let mut function =
            self.modules.function(name).expect("only functions that exist are wanted");
        crate::matching::run(&mut function);
        let is_users = !self.modules.is_fixed(name.mfa.module);
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            match inst.op {
                Op::MakeFun(lambda) if lambda.on_beam => self.may_wait = true,
                Op::MakeFun(lambda) => self.wanted.push(lambda.body),
                Op::Const(constant) if is_users => {
                    protocols::note_atoms(constant, &mut self.mentioned)
                }
                _ => {}
            }
        }
        for call in calls_mut(&mut function) {
            match call.callee {
                // A local call to a BIF's stub, or to what only the BEAM can run.
                Callee::Function(callee) if self.modules.obstacle(callee).is_some() => {
                    call.callee = Callee::Remote(callee.mfa);
                }
                Callee::Function(callee) if self.stands_in_for(callee.mfa, name) => {
                    call.callee = Callee::Remote(callee.mfa);
                }
                Callee::Function(callee) => self.wanted.push(callee),
                _ => {}
            }
        }
        function
    }

    /// Whether the table's version of a library function also serves that library's own calls to it.
    fn stands_in_for(&self, callee: Mfa, caller: FuncName) -> bool {
        self.bifs.contains_key(&callee)
            && callee != caller.mfa
            && callee.module != self.modules.root
    }

    fn resolve(&mut self, function: &mut Function) {
        tidy(function);
        // Raising comes first, since it shows which paths only build an error, and need no speed.
        self.expand_all(
            function,
            |_, callee| matches!(callee, Callee::Remote(mfa) if is_error(mfa)),
        );
        let doomed = doomed_blocks(function);
        self.expand_all(function, |block, callee| {
            !doomed[block] || matches!(callee, Callee::Remote(_))
        });
        let doomed = doomed_blocks(function);
        for (block, data) in function.blocks.iter_mut() {
            data.cold |= doomed[block];
            if let Terminator::Call(call) = &mut data.end
                && let Callee::BuildBits(segments) = call.callee
            {
                call.callee = Callee::Vm(VmCall::BuildBits(segments));
            }
        }
        for block in function.reverse_postorder() {
            let Terminator::Call(Call { callee: Callee::Remote(mfa), next, .. }) =
                function.blocks[block].end
            else {
                continue;
            };
            let caller =
                function.blocks[block].loc.get().map_or(function.name.mfa, |it| it.function);
            if !self.modules.is_fixed(caller.module) {
                self.mentioned.insert(mfa.module);
            }
            let target = if doomed[block] {
                Err(TripReason::Error)
            } else if mfa.module.as_str() == "elixir_erl_pass" {
                // Where `map.field` goes when it is given no map, or one without the field.
                function.blocks[block].cold = true;
                Err(TripReason::Error)
            } else if mfa.module == self.modules.root
                && caller.module == mfa.module
                && next == Next::Tail
            {
                Err(TripReason::Upgradable)
            } else {
                self.native_target(mfa)
            };
            match target {
                Ok(name) if self.needs_guard(name) => {
                    self.reasons.insert(mfa, TripReason::Upgradable);
                    freshness::guard(function, block, mfa, name);
                }
                Ok(name) => set_callee(function, block, Callee::Function(name)),
                Err(reason) => self.call_vm(function, block, mfa, caller, reason),
            }
        }
        tidy(function);
    }

    fn needs_guard(&mut self, callee: FuncName) -> bool {
        let module = callee.mfa.module;
        self.guards_changeable
            && !self.modules.is_fixed(module)
            && self.modules.protocol(module).is_none()
    }

    fn expand_all(&mut self, function: &mut Function, wanted: impl Fn(Block, Callee) -> bool) {
        let mut defs = Defs::new(function);
        let mut blocks: Vec<Block> = function.blocks.keys().collect();
        while let Some(block) = blocks.pop() {
            if let Terminator::Call(call) = &function.blocks[block].end
                && is_unresolved(call)
                && wanted(block, call.callee)
                && self.expand(function, block, &call.clone(), &mut defs)
            {
                // What `apply` turned out to call may be a BIF too.
                blocks.push(block);
            }
        }
    }

    fn native_target(&mut self, mfa: Mfa) -> Result<FuncName, TripReason> {
        if let Some(Bif { native: Native::Prelude, module, name, .. }) = self.bifs.get(&mfa) {
            let stand_in = Mfa::new(PRELUDE_MODULE, &format!("{module}:{name}"), mfa.arity);
            if let Ok(name) = self.library_target(stand_in) {
                return Ok(name);
            }
        }
        let is_left = |&(module, names): &(&str, &[&str])| {
            module == mfa.module.as_str() && names.contains(&mfa.name.as_str())
        };
        if stand_ins::LEFT_TO_VM.iter().any(is_left) {
            return Err(TripReason::Builtin);
        }
        if self.has_implementation(mfa) {
            self.wanted_protocols.push(mfa);
            return Ok(mfa.into());
        }
        self.library_target(mfa)
    }

    fn library_target(&mut self, mfa: Mfa) -> Result<FuncName, TripReason> {
        self.check_linkable(mfa)?;
        self.used_modules.insert(mfa.module);
        self.wanted.push(mfa.into());
        Ok(mfa.into())
    }

    fn check_linkable(&mut self, mfa: Mfa) -> Result<(), TripReason> {
        // The companion cannot tell which version of its own module is the newest.
        if self.guards_changeable && mfa.module == self.modules.root {
            return Err(TripReason::Upgradable);
        }
        self.modules.check_export(mfa)
    }

    fn call_vm(
        &mut self,
        function: &mut Function,
        block: Block,
        mfa: Mfa,
        caller: Mfa,
        why: TripReason,
    ) {
        let is_builtin = NEVER_WAIT.contains(&mfa.module.as_str());
        if why != TripReason::Error {
            let why =
                if is_builtin && why == TripReason::NoCode { TripReason::Builtin } else { why };
            self.reasons.insert(mfa, why);
            let is_library = self.modules.is_fixed(mfa.module) || is_builtin;
            // A pure library leaves its own kind only to warn or to load code.
            function.blocks[block].cold |= !is_library && self.modules.is_fixed(caller.module);
            self.may_wait |= !is_library && !self.modules.is_fixed(caller.module);
        }
        set_callee(function, block, Callee::Vm(VmCall::Remote(mfa)));
        if is_builtin && mfa.name.as_str() != "apply" {
            bifs::keep_callers_frame(function, block);
        }
    }
}

/// The function that the source named, for a call that has been linked.
fn called_as(callee: Callee) -> Option<Mfa> {
    let Callee::Function(FuncName { mfa, .. }) = callee else { return None };
    if mfa.module.as_str() != PRELUDE_MODULE {
        return Some(mfa);
    }
    let (module, name) = mfa.name.as_str().split_once(':')?;
    Some(Mfa::new(module, name, mfa.arity))
}

fn is_error(mfa: Mfa) -> bool {
    (mfa.module.as_str(), mfa.name.as_str()) == ("erlang", "error")
}

fn is_unresolved(call: &Call) -> bool {
    matches!(call.callee, Callee::Remote(_) | Callee::BuildBits(_))
}

fn set_callee(function: &mut Function, block: Block, callee: Callee) {
    if let Terminator::Call(call) = &mut function.blocks[block].end {
        call.callee = callee;
    }
}

/// Blocks from which every path raises an error. What they call only builds that error.
pub fn doomed_blocks(function: &Function) -> SecondaryMap<Block, bool> {
    let defs = Defs::new(function);
    let mut doomed = SecondaryMap::new();
    for block in function.reverse_postorder().into_iter().rev() {
        let data = &function.blocks[block];
        let is_error = |class| defs.constant(class) == Some(eir_ir::Const::atom("error"));
        let raises_here = data.insts.iter().any(|inst| {
            inst.op == Op::MakeTuple
                && matches!(inst.args[..], [class, body] if is_error(class) && defs.op(body) == Some(Op::Trace))
        });
        doomed[block] = raises_here
            || match &data.end {
                Terminator::Call(call) => match call.next {
                    Next::Block(next) => doomed[next],
                    next => next == Next::Never,
                },
                Terminator::Return(_) | Terminator::Raise(_) => false,
                end => end.successors().iter().all(|&next| doomed[next]),
            };
    }
    doomed
}
