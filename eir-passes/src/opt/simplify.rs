//! Folds, and merges equal computations, in one walk over the dominator tree.

use super::fold;
use crate::analysis::{Cfg, Defs, Visit};
use crate::edit::tidy;
use cranelift_entity::SecondaryMap;
use eir_ir::{
    Args, Block, Builder, Const, Effect, Function, Inst, Loc, Op, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

/// Folding a branch can uncover more. Stopping sooner still leaves correct code.
const MAX_ROUNDS: usize = 6;

pub fn run(function: &mut Function) {
    tidy(function);
    for _ in 0..MAX_ROUNDS {
        let changed = round(function);
        tidy(function);
        if !changed {
            break;
        }
    }
}

/// Builds instructions, folding and reusing as it goes.
pub struct Rewriter<'f> {
    pub function: &'f mut Function,
    pub defs: Defs,
    cfg: &'f Cfg,
    block: Block,
    loc: Loc,
    computed: FxHashMap<(Op, Args), (Value, Block)>,
    /// Truth values that a branch has decided, with the block from which that holds.
    decided: FxHashMap<Value, (bool, Block)>,
}

/// Whether the control flow has changed.
fn round(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let (block, defs) = (function.entry, Defs::default());
    let (computed, decided) = Default::default();
    let mut rewriter =
        Rewriter { function, defs, cfg: &cfg, block, loc: Loc::NONE, computed, decided };
    let mut renamed: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut changed = false;
    for step in cfg.walk() {
        let Visit::Enter(block) = step else { continue };
        rewriter.enter(block);
        for inst in std::mem::take(&mut rewriter.function.blocks[block].insts) {
            let args: Args = inst.args.iter().map(|&arg| renamed[arg].unwrap_or(arg)).collect();
            rewriter.loc = inst.loc;
            let ty = rewriter.function.values[inst.result];
            renamed[inst.result] = Some(rewriter.typed(inst.op, &args, ty));
        }
        let mut end = std::mem::take(&mut rewriter.function.blocks[block].end);
        end.map_uses(|value| renamed[value].unwrap_or(value));
        rewriter.loc = rewriter.function.blocks[block].loc;
        changed |= fold::terminator(&mut rewriter, &mut end);
        rewriter.function.blocks[block].end = end;
    }
    changed
}

impl Rewriter<'_> {
    fn enter(&mut self, block: Block) {
        self.block = block;
        let end = self.cfg.sole_predecessor(block).map(|from| &self.function.blocks[from].end);
        if let Some(Terminator::Branch(condition, [yes, _])) = end {
            self.decided.insert(*condition, (yes.block == block, block));
        }
    }

    /// For code that needs no folding. Its instructions have no entry in `defs`.
    pub fn builder(&mut self) -> Builder<'_> {
        Builder { function: self.function, block: self.block, loc: self.loc }
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let chosen = || args.last().map_or(Type::Unit, |&last| self.function.values[last]);
        self.typed(op, args, op.result_type().unwrap_or_else(chosen))
    }

    fn typed(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let value =
            fold::instruction(self, op, args).unwrap_or_else(|| self.reuse_or_add(op, args, ty));
        match self.truth(value) {
            Some(answer) if !op.is_constant() => self.op(Op::Bool(answer), &[]),
            _ => value,
        }
    }

    fn reuse_or_add(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        // A trace depends on where it is made.
        let key = (op.effect() == Effect::Pure && op != Op::Trace).then(|| (op, Args::from(args)));
        if let Some(&(value, block)) = key.as_ref().and_then(|key| self.computed.get(key))
            && self.cfg.dominates(block, self.block)
        {
            return value;
        }
        let inst =
            Inst { result: self.function.values.push(ty), op, args: args.into(), loc: self.loc };
        let result = inst.result;
        self.defs.record(&inst);
        self.function.blocks[self.block].insts.push(inst);
        self.computed.extend(key.map(|key| (key, (result, self.block))));
        result
    }

    pub fn truth(&self, value: Value) -> Option<bool> {
        if self.function.values[value] != Type::Bool {
            return None;
        }
        match (self.defs.op(value), self.decided.get(&value)) {
            (Some(Op::Bool(answer)), _) => Some(answer),
            (_, Some(&(answer, from))) => self.cfg.dominates(from, self.block).then_some(answer),
            _ => None,
        }
    }

    /// The instruction behind a value.
    pub fn def(&self, value: Value) -> Option<(Op, Args)> {
        self.defs.get(value).map(|(op, args)| (op, args.into()))
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        self.op(Op::Const(constant), &[])
    }

    pub fn word(&mut self, word: i64) -> Value {
        self.op(Op::Word(word), &[])
    }

    pub fn bool(&mut self, answer: bool) -> Value {
        self.op(Op::Bool(answer), &[])
    }
}
