//! Turns a tree of tests on one byte into one switch. Text makes such tests hard to predict one by
//! one, and lowering answers them all with a single look in a table.

use crate::analysis::{Defs, use_counts};
use crate::edit::{localise_constants, tidy};
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, BlockData, Case, Edge, Function, Op, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Fewer tests are quicker as they are.
const LEAST_TESTS: usize = 3;
/// A loop that only tests the byte would never end.
const MAX_STEPS: usize = 512;

pub fn run(function: &mut Function) {
    localise_constants(function);
    let (defs, order) = (Defs::new(function), function.reverse_postorder());
    let uses = use_counts(function, &order);
    let mut absorbed: FxHashSet<Block> = FxHashSet::default();
    for &block in &order {
        let data = &function.blocks[block];
        let tested =
            data.end.operands().first().filter(|_| data.end.edges().len() > 1 && !data.cold);
        let Some(byte) = tested.and_then(|&value| byte_under(&defs, value)) else { continue };
        if absorbed.contains(&block) {
            continue;
        }
        let mut walk =
            Walk { function, defs: &defs, uses: &uses, byte, passed: FxHashSet::default() };
        let Some(targets) =
            (0..256).map(|value| walk.follow(block, value)).collect::<Option<Vec<Block>>>()
        else {
            continue;
        };
        let tests: usize =
            walk.passed.iter().map(|&it| function.blocks[it].end.edges().len() - 1).sum();
        if tests >= LEAST_TESTS && walk.passed.len() > 1 {
            absorbed.extend(walk.passed);
            function.blocks[block].end = switch(byte, &targets);
        }
    }
    tidy(function);
}

/// The byte of a bitstring that a condition is about.
fn byte_under(defs: &Defs, value: Value) -> Option<Value> {
    match defs.get(value)? {
        (Op::BinRead(8), _) => Some(value),
        (Op::IntTest(_) | Op::Int(_), &[left, right]) if defs.is_constant(right) => {
            byte_under(defs, left)
        }
        (Op::IntTest(_), &[left, right]) if defs.is_constant(left) => byte_under(defs, right),
        _ => None,
    }
}

/// The default is where most of the letters and other printable characters go.
fn switch(byte: Value, targets: &[Block]) -> Terminator {
    let printable = &targets[usize::from(b' ')..=usize::from(b'~')];
    let share = |target: &&Block| printable.iter().filter(|other| other == target).count();
    let default = *printable.iter().max_by_key(share).unwrap_or(&targets[0]);
    let listed = (0..).zip(targets).filter(|&(_, &target)| target != default);
    let (cases, mut edges): (Vec<Case>, Vec<Edge>) =
        listed.map(|(value, &target)| (Case::Word(value), Edge::from(target))).unzip();
    edges.push(default.into());
    Terminator::Switch(byte, cases, edges)
}

struct Walk<'a> {
    function: &'a Function,
    defs: &'a Defs,
    uses: &'a SecondaryMap<Value, u32>,
    byte: Value,
    /// The blocks whose ends have been decided.
    passed: FxHashSet<Block>,
}

impl Walk<'_> {
    /// The first block from `start` on that does more than test the byte.
    fn follow(&mut self, start: Block, byte: i64) -> Option<Block> {
        let mut block = self.decide(start, byte)?;
        for _ in 0..MAX_STEPS {
            match self
                .is_self_contained(&self.function.blocks[block])
                .then(|| self.decide(block, byte))
            {
                Some(Some(next)) => block = next,
                _ => return Some(block),
            }
        }
        None
    }

    fn is_self_contained(&self, data: &BlockData) -> bool {
        let mut own: FxHashMap<Value, u32> = FxHashMap::default();
        let used =
            data.insts.iter().flat_map(|inst| inst.args.iter().copied()).chain(data.end.uses());
        used.for_each(|value| *own.entry(value).or_default() += 1);
        data.insts.iter().all(|inst| {
            own.get(&inst.result) == Some(&self.uses[inst.result])
                && inst.op.effect() == eir_ir::Effect::Pure
        })
    }

    fn decide(&mut self, block: Block, byte: i64) -> Option<Block> {
        let edge = match &self.function.blocks[block].end {
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => {
                &edges[usize::from(self.evaluate(*condition, byte)? == 0)]
            }
            Terminator::Switch(value, cases, edges) => {
                let case = Case::Word(self.evaluate(*value, byte)?);
                &edges[cases.iter().position(|&it| it == case).unwrap_or(cases.len())]
            }
            _ => return None,
        };
        edge.args.is_empty().then(|| {
            self.passed.insert(block);
            edge.block
        })
    }

    fn evaluate(&self, value: Value, byte: i64) -> Option<i64> {
        match self.defs.get(value)? {
            _ if value == self.byte => Some(byte),
            (Op::Word(word), _) => Some(word),
            (op @ (Op::Int(_) | Op::IntTest(_)), &[left, right])
                if self.defs.is_constant(left) || self.defs.is_constant(right) =>
            {
                let (left, right) = (self.evaluate(left, byte)?, self.evaluate(right, byte)?);
                match op {
                    Op::Int(op) => super::fold::word_result(op, left, right),
                    Op::IntTest(test) => Some(super::fold::word_test(test, left, right).into()),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
