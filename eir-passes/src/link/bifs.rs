//! Expands BIFs into operations. Only success is native: on failure the VM makes the same call, and
//! raises the real error.

use super::Linker;
use crate::TripReason;
use crate::analysis::Defs;
use eir_abi::bifs::{Native, Yields};
use eir_abi::helpers::control;
use eir_ir::{
    Args, Block, Builder, Call, Callee, Comparison, Const, Constant, Function, Mfa, Next,
};
use eir_ir::{Op, Terminator, Type, TypeTest, Value, VmCall};

/// One call that is being expanded.
pub struct Site<'f> {
    pub b: Builder<'f>,
    /// Goes here if the call is sure to raise.
    pub invalid: Block,
    /// Goes here to have the VM make the call.
    pub defer: Block,
    /// Takes the result.
    pub done: Block,
    catch: Option<Block>,
}

/// A BIF is never tail-called, so its caller stays in stack traces.
pub fn keep_callers_frame(function: &mut Function, block: Block) {
    let mut b = Builder::new(function, block);
    if let Terminator::Call(call @ Call { next: Next::Tail, .. }) =
        b.function.blocks[block].end.clone()
    {
        let result = b.call(call.callee, &call.args, None);
        b.ret(&[result]);
    }
}

/// The elements of a proper list whose length is known.
pub fn list_elements(b: &mut Builder, defs: &Defs, mut list: Value) -> Option<Args> {
    let mut elements = Args::new();
    while let Some((Op::MakeCons, &[head, tail])) = defs.get(list) {
        elements.push(head);
        list = tail;
    }
    match defs.constant(list)?.get() {
        Constant::Nil => {}
        Constant::List(items, tail) if *tail == Const::nil() => {
            elements.extend(items.iter().map(|&item| b.constant(item)));
        }
        _ => return None,
    }
    (elements.len() < 255).then_some(elements)
}

/// The function that `apply(M, F, Args)` calls, with its arguments, if those are known.
pub fn applied(b: &mut Builder, defs: &Defs, args: &[Value]) -> Option<(Mfa, Args)> {
    let &[module, name, list] = args else { return None };
    let (module, name) = (defs.constant(module)?.as_atom()?, defs.constant(name)?.as_atom()?);
    let args = list_elements(b, defs, list)?;
    Some((Mfa { module, name, arity: args.len() as u32 }, args))
}

impl Linker<'_> {
    /// Replaces the call that ends `block`, unless it is to an ordinary function.
    pub(super) fn expand(
        &mut self,
        function: &mut Function,
        block: Block,
        call: &Call,
        defs: &mut Defs,
    ) -> bool {
        let mut b = Builder::new(function, block);
        let mfa = match call.callee {
            Callee::Remote(mfa) => mfa,
            Callee::BuildBits(segments) => {
                let mut site = Site::new(b, call, VmCall::BuildBits(segments));
                let (invalid, defer) = (site.invalid, site.defer);
                let result =
                    crate::bits::expand(&mut site.b, &segments, &call.args, invalid, defer);
                site.b.jump(site.done, &[result]);
                return true;
            }
            _ => return false,
        };
        if let Some(call) = self.redirect(&mut b, mfa, call, defs) {
            b.end(Terminator::Call(call));
            for inst in &b.function.blocks[block].insts {
                defs.record(inst);
            }
            return true;
        }
        if mfa.module.as_str() == "eir" && !self.bifs.contains_key(&mfa) {
            let mut site = Site::new(b, call, VmCall::Remote(mfa));
            let answer = match mfa.name.as_str() {
                "failed" => site.b.op(Op::Failed, &call.args),
                "has_proved_keys" => site.b.op(Op::HasProvedKeys, &call.args),
                "rarely" => {
                    site.b.function.blocks[site.done].cold = true;
                    site.b.op(Op::Bool(true), &[])
                }
                _ => panic!("the prelude calls {mfa}, which is no intrinsic"),
            };
            let answer = site.b.op(Op::BoxBool, &[answer]);
            site.b.jump(site.done, &[answer]);
            return true;
        }
        let native = match self.bifs.get(&mfa).map(|bif| bif.native) {
            Some(_) if mfa.name.as_str() == "apply" => {
                self.reasons.insert(mfa, TripReason::Dynamic);
                return false;
            }
            Some(Native::Prelude) | None => return false,
            Some(native) => native,
        };
        self.reasons.insert(mfa, TripReason::Fallback);
        let mut site = Site::new(b, call, VmCall::Remote(mfa));
        let result = match native {
            // The prelude tests its own helpers for failure.
            Native::Total(helper) if mfa.module.as_str() == "eir" => {
                Some(site.b.op(Op::Runtime(helper), &call.args))
            }
            Native::Total(helper) => {
                Some(site.b.attempt(Op::Runtime(helper), &call.args, site.invalid))
            }
            Native::Partial(helper) => {
                Some(site.b.attempt(Op::Runtime(helper), &call.args, site.defer))
            }
            _ => site.inline(mfa, &call.args, defs, self.release.number()),
        };
        if let Some(result) = result {
            site.b.jump(site.done, &[result]);
        }
        true
    }

    /// The call that `apply` or one of the prelude's intrinsics stands for.
    fn redirect(&mut self, b: &mut Builder, mfa: Mfa, call: &Call, defs: &Defs) -> Option<Call> {
        let mut next = call.next;
        let (callee, args) = match (mfa.module.as_str(), mfa.name.as_str(), &call.args[..]) {
            ("erlang", "apply", &[fun, list]) => {
                (Callee::Fun, [fun].into_iter().chain(list_elements(b, defs, list)?).collect())
            }
            ("erlang", "apply", args) => {
                let (target, args) = applied(b, defs, args)?;
                (Callee::Remote(target), args)
            }
            ("eir", intrinsic @ ("vm" | "fail" | "original" | "library"), args) => {
                let (target, args) = applied(b, defs, args)?;
                self.reasons.insert(target, TripReason::Fallback);
                if intrinsic == "fail" {
                    next = Next::Never;
                }
                let links = intrinsic == "original"
                    || (intrinsic == "library" && self.has_other_enumerables);
                if intrinsic == "library" {
                    b.function.blocks[b.block].cold |= !links;
                    next = self.with_known_result(b, target, next);
                }
                let linked = links.then(|| self.library_target(target).ok());
                (
                    linked.flatten().map_or(Callee::Vm(VmCall::Remote(target)), Callee::Function),
                    args,
                )
            }
            _ => return None,
        };
        Some(Call { callee, args, next, handler: call.handler })
    }

    /// Goes on to `next` with the knowledge of what the table says that `callee` yields.
    fn with_known_result(&self, b: &mut Builder, callee: Mfa, next: Next) -> Next {
        let test = match self.bifs.get(&callee).map(|bif| bif.yields) {
            Some(Yields::List) => TypeTest::List,
            Some(Yields::Map) => TypeTest::Map,
            Some(Yields::Binary) => TypeTest::Binary,
            _ => return next,
        };
        let after = b.new_block(&[Type::Term]);
        b.within(after, |b| {
            let result = b.enter(after);
            let result = b.op(Op::Assume(test), &result);
            match next {
                Next::Block(next) => b.jump(next, &[result]),
                Next::Tail => b.ret(&[result]),
                Next::Never => {}
            }
        });
        Next::Block(after)
    }
}

impl<'f> Site<'f> {
    fn new(mut b: Builder<'f>, call: &Call, redo: VmCall) -> Site<'f> {
        let done = b.new_block(&[Type::Term]);
        b.within(done, |b| {
            let result = b.enter(done);
            match call.next {
                Next::Block(next) => b.jump(next, &result),
                Next::Tail => b.ret(&result),
                Next::Never => {}
            }
        });
        let (invalid, defer) = (b.cold_block(&[]), b.cold_block(&[]));
        b.within(invalid, |b| b.call_to(Callee::Vm(redo), &call.args, Next::Never, call.handler));
        b.within(defer, |b| {
            let result = b.call(Callee::Vm(redo), &call.args, call.handler);
            b.jump(done, &[result]);
        });
        Site { b, invalid, defer, done, catch: call.handler }
    }

    pub fn is(&mut self, test: TypeTest, term: Value) -> Value {
        self.b.op(Op::Is(test), &[term])
    }

    pub fn check(&mut self, condition: Value) {
        self.b.require(condition, self.invalid);
    }

    pub fn check_type(&mut self, test: TypeTest, term: Value) {
        let passes = self.is(test, term);
        self.check(passes);
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.b.op(Op::Compare(comparison), &[left, right])
    }

    /// Finishes with `result` if `condition` holds.
    pub fn finish_if(&mut self, condition: Value, result: Value) {
        self.b.leave_if(condition, eir_ir::Edge::new(self.done, &[result]));
    }

    /// The result, or `None` if the block has been ended.
    fn inline(&mut self, mfa: Mfa, args: &[Value], defs: &Defs, release: u8) -> Option<Value> {
        let name = (mfa.module.as_str(), mfa.name.as_str());
        let is_step = |arg: &Value| defs.constant(*arg).and_then(Const::as_small).is_some();
        let is_increment = match (name, args) {
            (("erlang", "+"), [_, _]) => args.iter().any(is_step),
            (("erlang", "-"), [_, step]) => is_step(step),
            _ => false,
        };
        // That release has an instruction for these, which leaves the operator out of the trace.
        if release == 25 && is_increment {
            let catch = self.catch;
            self.b.within(self.invalid, |b| {
                let reason = b.atom("badarith");
                b.raise("error", reason, &[], catch);
            });
        }
        if let Some(result) = self.numeric(name, args) {
            return Some(result);
        }
        if let Some(answer) = self.predicate(name, args, defs, release) {
            return Some(self.b.op(Op::BoxBool, &[answer]));
        }
        if let Some(result) = self.access(name, args, release) {
            return Some(result);
        }
        match (name, args) {
            (("erlang", class @ ("error" | "exit" | "throw")), [reason, details @ ..]) => {
                self.b.raise(class, *reason, details, self.catch);
                return None;
            }
            (("erlang", "self"), []) => return Some(self.b.op(Op::Runtime(&control::SELF), &[])),
            (("erlang", "make_fun"), &[module, name, arity]) => {
                let atom = |value| defs.constant(value)?.as_atom();
                let arity = defs.constant(arity).and_then(Const::as_small).map(u8::try_from);
                if let (Some(module), Some(name), Some(Ok(arity))) =
                    (atom(module), atom(name), arity)
                {
                    let fun = Constant::ExternalFun(Mfa { module, name, arity: arity.into() });
                    return Some(self.b.constant(Const::new(fun)));
                }
            }
            _ => {}
        }
        self.b.jump(self.defer, &[]);
        None
    }
}
