//! Copies of small funs that are safe to call out of turn: they end, and they raise where the original
//! might have an effect.

use super::{called_as, native_functions};
use crate::PRELUDE_MODULE;
use crate::analysis::{Defs, calls, size};
use crate::edit::{fresh_name, tidy};
use eir_ir::{
    Block, Builder, Call, Callee, Const, Constant, FuncName, Function, Lambda, LambdaInfo,
};
use eir_ir::{Mfa, Next, Op, Program, Value, VmCall};
use rustc_hash::FxHashMap;

/// With more work than this for each item, the lists between stages cost little.
const MAX_SIZE: usize = 400;

/// Whether a function with a native version is sure to call no fun and no protocol.
fn is_self_contained(mfa: Mfa) -> bool {
    let (module, name) = (mfa.module.as_str(), mfa.name.as_str());
    let is_plain = match module.strip_prefix("Elixir.") {
        Some("String") => name != "replace",
        Some("MapSet") => name != "new",
        Some(other) => matches!(other, "Float" | "Integer"),
        None => !matches!(name, "apply" | "fold" | "foreach" | "map" | "replace"),
    };
    is_plain
        && native_functions()
            .any(|it| (it.module, it.name, it.arity.into()) == (module, name, mfa.arity))
}

/// For each function that has been looked at, its copy and the size of all that it reaches.
#[derive(Default)]
pub struct Copies(FxHashMap<FuncName, Option<(FuncName, usize)>>);

impl Copies {
    /// Whether `fun` can stand in for this value.
    pub fn prepare(&mut self, program: &mut Program, defs: &Defs, fun: Value, arity: u32) -> bool {
        match defs.op(fun) {
            Some(Op::MakeFun(lambda)) => {
                lambda.arity == arity
                    && !lambda.on_beam
                    && self.copy(program, lambda.body).is_some()
            }
            Some(Op::Const(constant)) => {
                matches!(*constant.get(), Constant::ExternalFun(mfa)
                    if mfa.arity == arity && is_self_contained(mfa))
            }
            _ => false,
        }
    }

    pub fn fun(&self, b: &mut Builder, defs: &Defs, fun: Value) -> Value {
        match defs.get(fun) {
            Some((Op::MakeFun(lambda), env)) if let Some((body, _)) = self.0[&lambda.body] => {
                b.op(Op::MakeFun(Lambda::new(LambdaInfo { body, site: None, ..*lambda })), env)
            }
            _ => fun,
        }
    }

    fn copy(&mut self, program: &mut Program, name: FuncName) -> Option<(FuncName, usize)> {
        if let Some(&known) = self.0.get(&name) {
            return known;
        }
        // A recursion finds this, and is refused, for it might not end.
        self.0.insert(name, None);
        let mut function = program.functions[&name].clone();
        let mut total = Some(size(&function)).filter(|&size| size <= MAX_SIZE)?;
        let sites: Vec<(Block, Call)> = calls(&function).map(|it| (it.0, it.1.clone())).collect();
        for (block, call) in sites {
            match call.callee {
                Callee::Function(callee) => {
                    if called_as(call.callee).is_some_and(is_self_contained)
                        || is_closed_loop(&program.functions[&callee])
                    {
                        continue;
                    }
                    // A handler would catch the giving up.
                    let (copy, size) =
                        call.handler.is_none().then(|| self.copy(program, callee))??;
                    total = Some(total + size).filter(|&size| size <= MAX_SIZE)?;
                    super::set_callee(&mut function, block, Callee::Function(copy));
                }
                Callee::Vm(request) => {
                    let is_harmless = match request {
                        VmCall::Remote(mfa) => is_self_contained(mfa),
                        VmCall::BuildBits(_) => true,
                        VmCall::Apply(_) | VmCall::BuildStacktrace => false,
                    };
                    let is_rare = function.blocks[block].cold || is_prelude(name);
                    match (is_harmless, call.next == Next::Never && call.handler.is_none()) {
                        (_, true) => give_up(&mut function, block),
                        (true, _) => {}
                        _ => is_rare.then(|| give_up(&mut function, block))?,
                    }
                }
                _ => return None,
            }
        }
        function.name = fresh_name(program, name);
        tidy(&mut function);
        let copy = Some((function.name, total));
        program.add(function);
        self.0.insert(name, copy);
        copy
    }
}

fn is_prelude(name: FuncName) -> bool {
    name.mfa.module.as_str() == PRELUDE_MODULE
}

/// The prelude's loops all end.
fn is_closed_loop(function: &Function) -> bool {
    is_prelude(function.name)
        && calls(function).all(|(_, call)| call.callee == Callee::Function(function.name))
}

fn give_up(function: &mut Function, block: Block) {
    function.blocks[block].cold = true;
    let b = &mut Builder::new(function, block);
    let (class, nothing) = (b.atom("throw"), b.constant(Const::nil()));
    b.throw([class, nothing, nothing], None);
}
