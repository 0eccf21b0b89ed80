//! Calls, primitive operations and raising.

use super::funs::named_function;
use super::scope::Callable;
use super::{BEAM_MODULE, Lowerer, Result, Target, describe};
use crate::syntax::tree::{Id, Kind};
use eir_ir::{Atom, Callee, Const, Constant, Location, Mfa, Op, Value};

impl Lowerer<'_, '_> {
    fn call(&mut self, callee: Callee, args: &[Value], target: Target) {
        if let Target::Return = target {
            return self.builder.tail_call(callee, args);
        }
        let result = self.builder.call(callee, args, self.catch);
        match (target, self.count_for(target)) {
            (Target::Block(block), Some(1)) => self.builder.jump(block, &[result]),
            (Target::Discard(block), _) => self.builder.jump(block, &[]),
            // A call stands for several values only if it never returns.
            _ => self.raise_atom("badarg"),
        }
    }

    pub(super) fn callable(&self, id: Id, name: Atom, arity: u32) -> Result<Callable> {
        let undefined =
            || self.tree[id].error(format!("{} is not defined", describe((name, arity))));
        self.shared.scope.function((name, arity)).cloned().ok_or_else(undefined)
    }

    pub(super) fn apply(&mut self, fun: Id, args: &[Id], target: Target) -> Result<()> {
        let (name, arity) = match self.tree[fun].kind {
            Kind::Function(name, arity) if arity as usize == args.len() => (name, arity),
            _ => {
                let args = self.each(&[&[fun], args].concat())?;
                self.call(Callee::Fun, &args, target);
                return Ok(());
            }
        };
        let mut args = self.each(args)?;
        match self.callable(fun, name, arity)? {
            Callable::Lifted(lifted) => {
                args.extend(self.shared.values_of(&lifted.captures));
                self.call(Callee::Function(lifted.name), &args, target);
            }
            Callable::Label(owner, block) if owner == self.builder.function.name => {
                self.builder.jump(block, &args);
            }
            Callable::Label(..) | Callable::Inner => {
                return Err(self.tree[fun].error("a fun cannot jump to a label outside it"));
            }
        }
        Ok(())
    }

    pub(super) fn remote_call(
        &mut self,
        module: Id,
        name: Id,
        args: &Id,
        to: Target,
    ) -> Result<()> {
        let args = self.tree.items(args);
        if let (Some(module), Some(name)) = (self.tree.atom(module), self.tree.atom(name)) {
            let callee = Callee::Remote(Mfa { module, name, arity: args.len() as u32 });
            let args = self.each(args)?;
            if (module.as_str(), name.as_str()) == ("erlang", "error") {
                self.mark_cold();
            }
            self.call(callee, &args, to);
            return Ok(());
        }
        let (module, name, args) = (self.value(module)?, self.value(name)?, self.each(args)?);
        let list = self.proper_list(&args);
        self.call(Callee::Remote(Mfa::new("erlang", "apply", 3)), &[module, name, list], to);
        Ok(())
    }

    /// Stands in for a construct that only the BEAM can run.
    pub(super) fn on_beam(&mut self, construct: &str, target: Target) -> Result<()> {
        self.call(Callee::Remote(Mfa::new(BEAM_MODULE, construct, 0)), &[], target);
        Ok(())
    }

    pub(super) fn primop(&mut self, id: Id, name: Id, args: &[Id], target: Target) -> Result<()> {
        let text = self.tree.atom(name).map_or("", Atom::as_str);
        if let ("match_fail", &[reason]) = (text, args) {
            return self.match_fail(id, reason);
        }
        let args = self.each(args)?;
        let result = match (text, args.as_slice()) {
            ("raise", &[trace, reason]) => {
                let class = self.builder.op(Op::Field(0), &[trace]);
                self.builder.throw([class, reason, trace], self.catch);
                return Ok(());
            }
            ("raw_raise", &[class, reason, trace]) => {
                self.raise_if_class(class, reason, trace);
                return match self.count_for(target) {
                    None | Some(1) => {
                        let badarg = self.builder.atom("badarg");
                        self.deliver(id, &[badarg], target)
                    }
                    Some(_) => {
                        self.raise_atom("badarg");
                        Ok(())
                    }
                };
            }
            ("build_stacktrace", &[trace]) => self.build_stacktrace(trace),
            ("bs_init_writable", [_]) => self
                .builder
                .constant(Const::new(Constant::Bitstring { bytes: Vec::new(), bits: 0 })),
            ("executable_line" | "debug_line", _) => self.builder.atom("ok"),
            ("recv_peek_message", []) => {
                let callee = Callee::Remote(Mfa::new(BEAM_MODULE, text, 0));
                let message = self.builder.call(callee, &[], self.catch);
                return self.deliver(id, &[message, message], target);
            }
            ("recv_next" | "remove_message" | "nif_start", [])
            | ("recv_wait_timeout", [_])
            | ("record_field" | "is_native_record", _) => return self.on_beam(text, target),
            _ => {
                let message = format!("unknown primop '{text}'/{}", args.len());
                return Err(self.tree[name]
                    .error(message)
                    .with_hint("only the Core Erlang of OTP 25 to 29 is supported"));
            }
        };
        self.deliver(id, &[result], target)
    }

    /// Goes on only if `class` is not the class of an exception.
    fn raise_if_class(&mut self, class: Value, reason: Value, trace: Value) {
        let (valid, invalid) = (self.block_of(0), self.builder.cold_block(&[]));
        self.switch_on_atoms(class, &["error", "exit", "throw"].map(|atom| (atom, valid)), invalid);
        self.builder.enter(valid);
        let body = self.builder.op(Op::Field(1), &[trace]);
        let trace = self.builder.op(Op::MakeTuple, &[class, body]);
        self.builder.throw([class, reason, trace], self.catch);
        self.builder.enter(invalid);
    }

    fn match_fail(&mut self, id: Id, reason: Id) -> Result<()> {
        self.mark_cold();
        if let Kind::Tuple(parts) = &self.tree[reason].kind
            && let [tag, args @ ..] = &**parts
            && self.is_atom(*tag, "function_clause")
        {
            if let Some(function) = named_function(self.tree, id, self.place.function.module) {
                self.move_to(Location { function, ..self.place });
            }
            let (reason, args) = (self.value(*tag)?, self.each(args)?);
            let args = self.proper_list(&args);
            self.builder.raise("error", reason, &[args], self.catch);
            return Ok(());
        }
        let reason = self.value(reason)?;
        self.builder.raise("error", reason, &[], self.catch);
        Ok(())
    }

    pub(super) fn raise_atom(&mut self, reason: &str) {
        self.mark_cold();
        let reason = self.builder.atom(reason);
        self.builder.raise("error", reason, &[], self.catch);
    }

    fn mark_cold(&mut self) {
        self.builder.function.blocks[self.builder.block].cold = true;
    }
}
