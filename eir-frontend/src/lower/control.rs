//! Cases, guards, labels and exception handlers.

use super::patterns::ClauseHead;
use super::scope::Callable;
use super::{Lowerer, Result, Target};
use crate::syntax::tree::{Id, Kind, Name};
use eir_ir::VmCall;
use eir_ir::{Block, Callee, Case, Clause, Const, Edge, Match, Op, Terminator, Type, Value};

/// What is left to lower of a clause once its patterns are read.
struct Arm {
    id: Id,
    bound: Vec<Name>,
    guard: Id,
    body: Id,
    entry: Block,
    retry: Option<Block>,
}

impl Lowerer<'_, '_> {
    pub(super) fn case(&mut self, subject: Id, ids: &[Id], target: Target) -> Result<()> {
        let tree = self.tree;
        let parts = ids.iter().filter_map(|&id| match &tree[id].kind {
            Kind::Clause { patterns, guard, body } => Some((id, patterns, *guard, *body)),
            _ => None,
        });
        let width = parts.clone().next().map_or(0, |(_, patterns, ..)| tree.items(patterns).len());
        let mut values = self.values(subject, width)?;
        let (mut clauses, mut arms) = (Vec::new(), Vec::new());
        for (id, patterns, guard, body) in parts {
            let head = ClauseHead::read(tree, patterns, values.len())?;
            if head.has_native_record {
                return self.on_beam("native_record", target);
            }
            if head.patterns.len() != width {
                let message = format!("expected {width} pattern(s), as in the first clause");
                return Err(tree[*patterns].error(message));
            }
            values.extend(self.each(&head.operands)?);
            let entry = self.block_of(head.bound.len());
            let retry = (!self.is_atom(guard, "true")).then(|| self.block_of(0));
            clauses.push(Clause { patterns: head.patterns, body: entry, retry });
            arms.push(Arm { id, bound: head.bound, guard, body, entry, retry });
        }
        let otherwise = self.builder.cold_block(&[]);
        self.builder.end(Terminator::Match(Box::new(Match { values, clauses, otherwise })));
        for arm in arms {
            self.at(arm.id, |this| this.scoped(|this| this.arm(arm, target)))?;
        }
        // OTP leaves out the last clause only where it cannot be reached, but other input may not.
        self.builder.enter(otherwise);
        self.raise_atom("if_clause");
        Ok(())
    }

    fn arm(&mut self, arm: Arm, target: Target) -> Result<()> {
        for (name, value) in arm.bound.into_iter().zip(self.builder.enter(arm.entry)) {
            self.shared.scope.bind(name, value);
        }
        if let Some(retry) = arm.retry {
            self.builder.within(retry, |builder| builder.end(Terminator::NextClause));
            let ignore = self.builder.cold_block(&[Type::Term; 3]);
            self.builder.within(ignore, |builder| builder.jump(retry, &[]));
            self.catching(ignore, |this| this.guard(arm.guard, retry))?;
        }
        self.flow(arm.body, target)
    }

    /// Goes on only if the expression is `true`. An exception already leads to `failure`.
    fn guard(&mut self, id: Id, failure: Block) -> Result<()> {
        let tree = self.tree;
        self.at(id, |this| match &tree[id].kind {
            Kind::Try([tried, vars, body, _, handler])
                if this.is_atom(*handler, "false") && this.gives_back(vars, *body) =>
            {
                this.guard(*tried, failure)
            }
            Kind::Let { vars, value, body } => this.scoped(|this| {
                this.define(vars, *value)?;
                this.guard(*body, failure)
            }),
            _ => {
                let value = this.value(id)?;
                let success = this.block_of(0);
                this.switch_on_atoms(value, &[("true", success)], failure);
                this.builder.enter(success);
                Ok(())
            }
        })
    }

    /// Whether `of Variables -> Body` is the identity.
    fn gives_back(&self, variables: &Id, body: Id) -> bool {
        let &[variable] = self.tree.items(variables) else { return false };
        let kinds = (&self.tree[variable].kind, &self.tree[body].kind);
        matches!(kinds, (Kind::Variable(bound), Kind::Variable(used)) if bound == used)
    }

    pub(super) fn is_atom(&self, id: Id, text: &str) -> bool {
        self.tree.atom(id).is_some_and(|atom| atom.as_str() == text)
    }

    pub(super) fn switch_on_atoms(&mut self, value: Value, arms: &[(&str, Block)], default: Block) {
        let cases = arms.iter().map(|(atom, _)| Case::Term(Const::atom(atom))).collect();
        let edges = arms.iter().map(|&(_, block)| block).chain([default]).map(Edge::from).collect();
        self.builder.end(Terminator::Switch(value, cases, edges));
    }

    fn catching<T>(&mut self, catch: Block, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.catch.replace(catch);
        let result = lower(self);
        self.catch = outer;
        result
    }

    /// A `letrec` whose functions are only jumped to.
    pub(super) fn labels(&mut self, definitions: &[Id], body: Id, target: Target) -> Result<()> {
        let mut labels = Vec::new();
        for definition in self.tree.definitions(definitions) {
            let block = self.block_of(definition.arity as usize);
            let label = Callable::Label(self.builder.function.name, block);
            self.shared.scope.define((definition.name, definition.arity), label);
            labels.push((block, self.shared.fun_parts(definition.fun, definition.arity)?));
        }
        self.flow(body, target)?;
        for (block, (params, body)) in labels {
            let values = self.builder.enter(block);
            self.with(params, &values, body, target)?;
        }
        Ok(())
    }

    fn with(&mut self, variables: &[Id], values: &[Value], body: Id, target: Target) -> Result<()> {
        self.scoped(|this| {
            this.bind(variables, values);
            this.flow(body, target)
        })
    }

    pub(super) fn try_catch(&mut self, parts: &[Id; 5], target: Target) -> Result<()> {
        let [tried, vars, body, caught, handler] = parts;
        let (vars, exception) = (self.tree.items(vars), self.tree.items(caught));
        if !(2..=3).contains(&exception.len()) {
            return Err(self.tree[*caught].error("a handler takes two or three variables"));
        }
        let catch = self.builder.cold_block(&[Type::Term; 3]);
        let values = self.catching(catch, |this| this.values(*tried, vars.len()))?;
        self.with(vars, &values, *body, target)?;
        let values = self.builder.enter(catch);
        self.with(exception, &values, *handler, target)
    }

    /// `catch Body`
    pub(super) fn old_catch(&mut self, id: Id, body: Id, target: Target) -> Result<()> {
        let catch = self.builder.cold_block(&[Type::Term; 3]);
        let value = self.catching(catch, |this| this.value(body))?;
        self.deliver(id, &[value], target)?;

        let exception = self.builder.enter(catch);
        let (class, reason, trace) = (exception[0], exception[1], exception[2]);
        let [thrown, failed, exited, wrap] = [0, 0, 0, 1].map(|terms| self.block_of(terms));
        self.switch_on_atoms(class, &[("throw", thrown), ("error", failed)], exited);

        self.builder.enter(thrown);
        self.deliver(id, &[reason], target)?;

        self.builder.enter(failed);
        let stack = self.build_stacktrace(trace);
        let detailed = self.builder.op(Op::MakeTuple, &[reason, stack]);
        self.builder.jump(wrap, &[detailed]);

        self.builder.enter(exited);
        self.builder.jump(wrap, &[reason]);

        let reason = self.builder.enter(wrap)[0];
        let tag = self.builder.atom("EXIT");
        let wrapped = self.builder.op(Op::MakeTuple, &[tag, reason]);
        self.deliver(id, &[wrapped], target)
    }

    pub(super) fn build_stacktrace(&mut self, trace: Value) -> Value {
        let body = self.builder.op(Op::Field(1), &[trace]);
        self.builder.call(Callee::Vm(VmCall::BuildStacktrace), &[body], self.catch)
    }
}
