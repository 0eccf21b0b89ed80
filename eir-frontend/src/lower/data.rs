//! Expressions that give one value: variables, literals and constructors.

use super::{Lowerer, Result};
use crate::syntax::constant::has_zero;
use crate::syntax::tree::{Id, Kind, PairOp};
use eir_abi::helpers::terms::LEAST_MISSING_KEY;
use eir_abi::layout::MAX_FLATMAP_SIZE;
use eir_ir::{Args, Block, Builder, Callee, Const, Constant, Op, TypeTest, Value};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

/// One `=>` or `:=`, with its operands computed.
struct Update {
    literal: Option<Const>,
    must_exist: bool,
    key: Value,
    value: Value,
}

impl Lowerer<'_, '_> {
    pub(super) fn value(&mut self, id: Id) -> Result<Value> {
        let tree = self.tree;
        if let Kind::Variable(name) = tree[id].kind {
            let unbound = || tree[id].error(format!("variable {} is unbound", tree.names[name]));
            let binding = self.shared.scope.variable(name).ok_or_else(unbound)?;
            return Ok(self.shared.scope.values[binding]);
        }
        if let Some(constant) = tree.constant(id) {
            return Ok(self.builder.constant(constant));
        }
        self.at(id, |this| match &tree[id].kind {
            Kind::Tuple(elements) => {
                let elements = this.each(elements)?;
                Ok(this.builder.op(Op::MakeTuple, &elements))
            }
            Kind::Cons(..) => this.list(id),
            Kind::Binary(segments) => this.bitstring(segments),
            Kind::Map { pairs, base } => this.map(pairs, *base),
            Kind::Fun { params, .. } => this.closure(id, params.len()),
            Kind::Function(name, arity) => this.function_value(id, *name, *arity),
            Kind::Alias(..) => Err(tree[id].error("only a pattern can hold `=`")),
            _ => Ok(this.joined(id, 1)?[0]),
        })
    }

    /// The part of the list that is literal stays one constant.
    fn list(&mut self, mut id: Id) -> Result<Value> {
        let mut heads = Vec::new();
        let mut try_literal = true;
        while let Kind::Cons(head, tail) = self.tree[id].kind {
            if try_literal && self.tree[id].is_literal {
                if self.tree.constant(id).is_some() {
                    break;
                }
                try_literal = false;
            }
            heads.push(self.value(head)?);
            id = tail;
        }
        let tail = self.value(id)?;
        Ok(self.prepend(&heads, tail))
    }

    fn prepend(&mut self, heads: &[Value], tail: Value) -> Value {
        heads.iter().rfold(tail, |tail, &head| self.builder.op(Op::MakeCons, &[head, tail]))
    }

    pub(super) fn proper_list(&mut self, elements: &[Value]) -> Value {
        let nil = self.builder.constant(Const::nil());
        self.prepend(elements, nil)
    }

    fn bitstring(&mut self, ids: &[Id]) -> Result<Value> {
        let (mut segments, mut args) = (Vec::new(), Args::new());
        for (index, &id) in ids.iter().enumerate() {
            let segment = self.tree.segment(id, index)?;
            match self.tree[id].kind {
                Kind::Segment([value, size, ..]) => {
                    args.extend(self.each(&[value, size][..1 + usize::from(segment.sized)])?);
                }
                Kind::Byte(byte) => {
                    args.extend([byte, 8].map(|n| self.builder.constant(Const::integer(n))));
                }
                _ => continue,
            }
            segments.push(segment);
        }
        Ok(self.builder.call(Callee::BuildBits(segments.into()), &args, self.catch))
    }

    fn map(&mut self, pairs: &[Id], base: Option<Id>) -> Result<Value> {
        let base = base.map(|base| self.value(base)).transpose()?;
        let mut updates = Vec::new();
        for &pair in pairs {
            if let Kind::Pair(key, op, value) = self.tree[pair].kind {
                updates.push(Update {
                    literal: self.tree.constant(key).filter(|&key| !has_zero(key)),
                    must_exist: op == PairOp::Exact,
                    key: self.value(key)?,
                    value: self.value(value)?,
                });
            }
        }
        let (mut map, rest) = match base {
            Some(base) => {
                let is_map = self.builder.op(Op::Is(TypeTest::Map), &[base]);
                let failure = self.raising("badmap", |_| base);
                self.builder.require(is_map, failure);
                (base, updates.as_slice())
            }
            None => self.new_map(&updates),
        };
        // The BEAM updates a run of literal keys at once, and each other key on its own.
        for run in rest.chunk_by(|a, b| a.literal.is_some() && b.literal.is_some()) {
            self.require_keys(map, run);
            for update in run {
                map = self.builder.op(Op::MapPut, &[map, update.key, update.value]);
            }
        }
        Ok(map)
    }

    /// A map of as many of the first updates as make a literal shape, and the updates left over.
    fn new_map<'u>(&mut self, updates: &'u [Update]) -> (Value, &'u [Update]) {
        let mut fields = IndexMap::new();
        let mut rest = updates;
        while let [Update { literal: Some(key), must_exist: false, value, .. }, more @ ..] = rest
            && fields.len() < MAX_FLATMAP_SIZE as usize
        {
            fields.insert(*key, *value);
            rest = more;
        }
        if fields.is_empty() {
            return (self.builder.constant(Const::new(Constant::Map(Vec::new()))), rest);
        }
        let (keys, values): (Vec<_>, Args) = fields.into_iter().unzip();
        (self.builder.op(Op::MakeMap(Const::tuple(keys)), &values), rest)
    }

    /// Of several missing keys, the BEAM reports the first in an order that only the running VM knows.
    fn require_keys(&mut self, map: Value, run: &[Update]) {
        let mut seen = FxHashSet::default();
        let required: Vec<_> =
            run.iter().filter(|update| seen.insert(update.literal) && update.must_exist).collect();
        let failure = match required[..] {
            [] => return,
            [only] => self.raising("badkey", |_| only.key),
            _ => self.raising("badkey", |builder| {
                let keys = required.iter().filter_map(|update| update.literal).collect();
                let keys = builder.constant(Const::tuple(keys));
                builder.op(Op::Runtime(&LEAST_MISSING_KEY), &[map, keys])
            }),
        };
        for update in required {
            self.builder.attempt(Op::MapGet, &[map, update.key], failure);
        }
    }

    /// A block that raises `{tag, culprit}`.
    fn raising(&mut self, tag: &str, culprit: impl FnOnce(&mut Builder) -> Value) -> Block {
        let (block, catch) = (self.builder.cold_block(&[]), self.catch);
        self.builder.within(block, |builder| {
            let (tag, culprit) = (builder.atom(tag), culprit(builder));
            let reason = builder.op(Op::MakeTuple, &[tag, culprit]);
            builder.raise("error", reason, &[], catch);
        });
        block
    }
}
