//! Guesses what kind of number each value of unknown type will be, from all that the program does
//! with the values that it mixes with. A wrong guess costs only time.

use super::places::Places;
use crate::opt::types::{Range, Snapshot, Ty, kind, takes_floats};
use eir_ir::{Arith, Callee, Comparison, FuncName, Function, Inst, Next, Op, Program, Terminator};
use eir_ir::{TypeTest, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// Evidence for a float counts up, and for an integer down. At this, the matter is settled.
const SURE: i32 = 8;
const STRONG: i32 = 4;
const FAIR: i32 = 2;
const WEAK: i32 = 1;
const ROUNDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Guess {
    pub is_float: bool,
    /// The other kind is worth code of its own.
    pub is_doubtful: bool,
    /// There is some sign that it is a number at all.
    pub is_number: bool,
    /// If an integer, it is likely to need all 64 bits.
    pub is_wide: bool,
}

pub struct Guesses {
    /// The node of each function's result. Its values follow.
    bases: FxHashMap<FuncName, usize>,
    kinds: UnionFind<usize>,
    widths: UnionFind<usize>,
    scores: Vec<i32>,
    is_wide: Vec<bool>,
    /// Whether two unknowns of the class meet in one operation.
    is_open: Vec<bool>,
    /// Whether the class has a clue that leaves no doubt.
    is_settled: Vec<bool>,
}

#[derive(Default)]
struct Clues {
    scores: Vec<(usize, i32)>,
    wide: Vec<usize>,
    open: Vec<usize>,
    /// A product and one of its factors, which need not be of one kind.
    factors: Vec<(usize, usize)>,
}

impl Guesses {
    pub fn new(program: &Program, snapshots: &FxHashMap<FuncName, Snapshot>) -> Guesses {
        let mut count = 0;
        let bases = program.functions.iter().map(|(&name, function)| {
            count += function.values.len() + 1;
            (name, count - function.values.len() - 1)
        });
        let mut guesses = Guesses {
            bases: bases.collect(),
            kinds: UnionFind::new(count),
            widths: UnionFind::new(count),
            scores: vec![0; count],
            is_wide: vec![false; count],
            is_open: vec![false; count],
            is_settled: vec![false; count],
        };
        let (mut clues, mut places) = (Clues::default(), Places::new(count));
        for function in program.functions.values() {
            Survey {
                guesses: &mut guesses,
                clues: &mut clues,
                places: &mut places,
                function,
                types: &snapshots[&function.name],
                walked: walked_lists(function),
            }
            .run(program);
        }
        guesses.weigh(&clues, &places.groups());
        guesses
    }

    fn weigh(&mut self, clues: &Clues, groups: &[Vec<usize>]) {
        clues.wide.iter().for_each(|&node| self.is_wide[self.widths.find_mut(node)] = true);
        clues.open.iter().for_each(|&node| self.is_open[self.kinds.find_mut(node)] = true);
        // Only the strongest clue each way counts, or mere repetition would outweigh a proof.
        let mut strongest = vec![(0, 0); self.scores.len()];
        for &(node, score) in &clues.scores {
            let (low, high) = &mut strongest[self.kinds.find_mut(node)];
            (*low, *high) = (score.min(*low), score.max(*high));
        }
        self.is_settled =
            strongest.iter().map(|&(low, high)| (low == -SURE) != (high == SURE)).collect();
        for _ in 0..ROUNDS {
            self.scores = strongest.iter().map(|(low, high)| low + high).collect();
            let mut hint = |node: usize, score: i32| {
                let (low, high) = &mut strongest[self.kinds.find(node)];
                (*low, *high) = (score.min(*low), score.max(*high));
            };
            for group in groups {
                let sum: i32 = group.iter().map(|&node| self.scores[self.kinds.find(node)]).sum();
                group.iter().for_each(|&node| hint(node, sum.clamp(-STRONG, STRONG)));
            }
            for &(product, factor) in &clues.factors {
                let [of_product, of_factor] =
                    [product, factor].map(|node| self.scores[self.kinds.find(node)]);
                hint(product, of_factor.clamp(-WEAK, SURE));
                hint(factor, of_product.clamp(-STRONG, WEAK));
            }
        }
        self.scores = strongest.iter().map(|(low, high)| low + high).collect();
    }

    pub fn of(&self, function: FuncName, value: Value) -> Guess {
        let node = self.bases[&function] + 1 + value.as_u32() as usize;
        let class = self.kinds.find(node);
        Guess {
            is_float: self.scores[class] > 0,
            is_doubtful: self.is_open[class] && !self.is_settled[class],
            is_number: self.scores[class] != 0 || self.is_open[class],
            is_wide: self.is_wide[self.widths.find(node)],
        }
    }
}

struct Survey<'a> {
    guesses: &'a mut Guesses,
    clues: &'a mut Clues,
    places: &'a mut Places,
    function: &'a Function,
    types: &'a Snapshot,
    walked: FxHashSet<Value>,
}

/// A cursor that is either a list or a number says nothing about the items that it yields.
fn walked_lists(function: &Function) -> FxHashSet<Value> {
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    insts.filter(|inst| inst.op == Op::Tail).map(|inst| inst.args[0]).collect()
}

impl Survey<'_> {
    fn node_in(&self, function: FuncName, value: Value) -> usize {
        self.guesses.bases[&function] + 1 + value.as_u32() as usize
    }

    fn node(&self, value: Value) -> usize {
        self.node_in(self.function.name, value)
    }

    fn score(&mut self, value: Value, score: i32) {
        self.clues.scores.push((self.node(value), score));
    }

    /// Notes that `value`, of type `ty`, is likely of one kind and width with `node`.
    fn mixes(&mut self, value: Value, ty: Ty, node: usize) {
        let own = self.node(value);
        if ty.may_be(kind::CONS | kind::TUPLE | kind::MAP) {
            self.places.flows(own, node);
        }
        if ty.is(kind::FLOAT) {
            self.clues.scores.push((node, SURE));
        } else if ty.is(kind::INTEGER) {
            // A sum of floats often starts from 0.
            let is_constant = ty.as_constant().is_some();
            self.clues.scores.push((node, if is_constant { -WEAK } else { -STRONG }));
        } else if ty.may_be(kind::NUMBER) && !self.walked.contains(&value) {
            self.guesses.kinds.union(own, node);
        }
        self.widens(value, ty, node);
    }

    fn widens(&mut self, value: Value, ty: Ty, node: usize) {
        if ty.may_be(kind::INTEGER) && !ty.range.within(Range::SMALL) {
            self.guesses.widths.union(self.node(value), node);
        }
    }

    fn run(mut self, program: &Program) {
        let (function, types) = (self.function, self.types);
        let result = self.guesses.bases[&function.name];
        for data in function.blocks.values().filter(|data| !data.cold) {
            data.insts.iter().for_each(|inst| self.instruction(inst));
            let mut send = |values: &[Value], owner: FuncName, params: &[Value]| {
                for (&value, &param) in values.iter().zip(params) {
                    // It got there by a test, which says nothing of its other uses.
                    if owner == function.name
                        && types.defined[param].is(kind::INTEGER)
                        && !types.defined[value].is(kind::INTEGER)
                    {
                        continue;
                    }
                    self.mixes(value, types.defined[value], self.node_in(owner, param));
                }
            };
            match &data.end {
                Terminator::Jump(edge) => {
                    send(&edge.args, function.name, &function.blocks[edge.block].params)
                }
                Terminator::Call(call @ eir_ir::Call { callee: Callee::Function(callee), .. }) => {
                    send(&call.args, *callee, program.functions[callee].params());
                    let receiver = match call.next {
                        Next::Block(next) if function.blocks[next].params.len() == 1 => {
                            self.node(function.blocks[next].params[0])
                        }
                        Next::Tail => result,
                        _ => continue,
                    };
                    self.guesses.kinds.union(receiver, self.guesses.bases[callee]);
                    self.places.flows(receiver, self.guesses.bases[callee]);
                    self.guesses.widths.union(receiver, self.guesses.bases[callee]);
                }
                Terminator::Return(values) if values.len() == 1 => {
                    self.mixes(values[0], types.defined[values[0]], result)
                }
                _ => {}
            }
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let (result, ty) =
            (self.node(inst.result), self.types.defined[inst.result].only(kind::TERM));
        let operands = self.types.operands[inst.result];
        if ty.is(kind::FLOAT) || ty.is(kind::INTEGER) {
            self.score(inst.result, if ty.is(kind::FLOAT) { SURE } else { -SURE });
        }
        let first = self.node(Value::from_u32(0));
        let node = |value: Value| first + value.as_u32() as usize;
        self.places.note(inst, operands[0].arity, operands[1].as_constant(), node);
        let grows = matches!(
            inst.op,
            Op::Arith(Arith::Add | Arith::Sub | Arith::Mul | Arith::Bsl) | Op::BoxSigned
        );
        if ty.is(kind::INTEGER)
            && !ty.is_small()
            && ((ty.range.within(Range::UNSIGNED) && !grows) || ty.literal.is_some())
        {
            self.clues.wide.push(result);
        }
        match inst.op {
            Op::Arith(op) => self.arithmetic(op, inst, ty),
            Op::Select | Op::Assume(_) => {
                inst.args
                    .iter()
                    .rev()
                    .take(2)
                    .for_each(|&arg| self.mixes(arg, self.types.defined[arg], result));
            }
            Op::Compare(Comparison::Lt | Comparison::Le) => {
                for (&arg, other) in inst.args.iter().zip([operands[1], operands[0]]) {
                    self.score(arg, if other.is(kind::FLOAT) { STRONG } else { 0 });
                }
            }
            Op::ToFloat => self.score(inst.args[0], WEAK),
            Op::UnboxFloat => self.score(inst.args[0], STRONG),
            Op::UnboxSmall | Op::LowBits | Op::SmallArith(_) | Op::Is(TypeTest::Small) => {
                inst.args.iter().for_each(|&arg| self.score(arg, -SURE));
            }
            _ => {}
        }
    }

    fn arithmetic(&mut self, op: Arith, inst: &Inst, ty: Ty) {
        let (result, operands) = (self.node(inst.result), self.types.operands[inst.result]);
        if operands.iter().all(|it| it.as_constant().is_none()) || op == Arith::Mul {
            self.clues.open.push(result);
        }
        for (index, (&arg, operand)) in inst.args.iter().zip(operands).enumerate() {
            let is_count = index == 1 && matches!(op, Arith::Bsl | Arith::Bsr);
            if !is_count && !ty.is_small() {
                self.widens(arg, operand, result);
            }
            if !takes_floats(op) {
                self.score(arg, -SURE);
            } else if ty.is(kind::FLOAT) {
                self.score(arg, if op == Arith::Mul { FAIR } else { STRONG });
            } else if op == Arith::Mul {
                self.clues.factors.push((result, self.node(arg)));
            } else if operand.is(kind::INTEGER) {
                self.score(
                    inst.result,
                    if operand.as_constant().is_some() { -FAIR } else { -WEAK },
                );
            } else {
                self.mixes(arg, operand, result);
            }
        }
    }
}
