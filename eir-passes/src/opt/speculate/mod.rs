//! Speculation. Arithmetic on values of unknown type gets a fast version that assumes small integers,
//! words or floats, and the exact general version stays behind it.
//!
//! A check that fails goes back to the last *checkpoint*, in the next version, and does the work again;
//! no effect lies between a checkpoint and its checks. Where a guess is doubtful, a second fast version
//! takes the other side. The general version returns to the first at a loop header, if the values
//! there pass its tests, or as soon as no speculated value is live. Every operation has its own checks,
//! so nothing here is trusted: type inference later removes those that it can prove.

mod guess;
mod places;
mod plan;

use super::types::{Snapshot, infer, kind};
use crate::analysis::{Cfg, Liveness, Loops};
use crate::edit::{assign, copy_block, drop_unreached, localise_constants, rebuild_ssa, tidy};
use cranelift_entity::SecondaryMap;
use eir_abi::layout::Release;
use eir_ir::{
    Block, Builder, Comparison, Edge, Effect, FuncName, Function, Op, Program, Terminator, Type,
    TypeTest, Value,
};
use guess::{Guess, Guesses};
use plan::Plan;
use rustc_hash::FxHashMap;

/// A function with more blocks gets no second fast version.
const MAX_BLOCKS_FOR_SECOND: usize = 1500;

pub fn run(program: &mut Program, release: Release) {
    drop_unreached(program);
    for function in program.functions.values_mut() {
        localise_constants(function);
    }
    let starts: Vec<Vec<Block>> = program.functions.values_mut().map(split_after_effects).collect();
    let types = infer(program);
    let snapshots: FxHashMap<FuncName, Snapshot> = (program.functions.iter())
        .map(|(&name, function)| {
            (name, Snapshot::new(function, &Cfg::new(function), &types[&name]))
        })
        .collect();
    let guesses = Guesses::new(program, &snapshots);
    for (function, starts) in program.functions.values_mut().zip(starts) {
        let (name, cfg) = (function.name, Cfg::new(function));
        let types = &snapshots[&name];
        // The second version takes every doubtful number for a float, unless the first does.
        let doubtful = function
            .values
            .keys()
            .map(|value| guesses.of(name, value))
            .filter(|guess| guess.is_doubtful);
        let second_guess = doubtful.into_iter().any(|guess| !guess.is_float);
        let plan_for = |is_second: bool| {
            plan::plan(function, &cfg, types, |value| {
                let guess = guesses.of(name, value);
                Guess {
                    is_float: if is_second && guess.is_doubtful {
                        second_guess
                    } else {
                        guess.is_float
                    },
                    ..guess
                }
            })
        };
        let mut plans = vec![plan_for(false), plan_for(true)];
        let differs = |(value, step): (Value, &Option<plan::Step>)| {
            step.map(|it| (it.mode, it.tests)) != plans[1][value].map(|it| (it.mode, it.tests))
        };
        if !plans[0].iter().any(differs) || function.blocks.len() > MAX_BLOCKS_FOR_SECOND {
            plans.pop();
        }
        if plans[0].values().any(Option::is_some) {
            Versions::new(function, &cfg, types, &plans, &starts).build(function, release);
            rebuild_ssa(function);
        }
        tidy(function);
    }
}

/// Gives the blocks that now start just after the entry, a call, or an instruction with an effect.
fn split_after_effects(function: &mut Function) -> Vec<Block> {
    let split = |function: &mut Function, block: Block, index: usize| {
        let mut b = Builder::new(function, block);
        let rest = b.new_block(&[]);
        let blocks = &mut b.function.blocks;
        blocks[rest].insts = blocks[block].insts.split_off(index);
        (blocks[rest].end, blocks[rest].loc) =
            (std::mem::take(&mut blocks[block].end), blocks[block].loc);
        b.jump(rest, &[]);
        rest
    };
    let after_calls = crate::analysis::calls(function)
        .flat_map(|(block, _)| function.blocks[block].end.successors());
    let heads: Vec<Block> = after_calls.chain([function.entry]).collect();
    let mut starts: Vec<Block> = heads.into_iter().map(|block| split(function, block, 0)).collect();
    for block in function.blocks.keys() {
        // An update of a map may yet be made in place, which needs the old map dead.
        let lasts = |op: Op| op.effect() == Effect::Writes || super::owned::in_place(op).is_some();
        while let Some(index) = function.blocks[block].insts.iter().rposition(|inst| lasts(inst.op))
        {
            starts.push(split(function, block, index + 1));
            if index == 0 {
                break;
            }
            split(function, block, index);
        }
    }
    localise_constants(function);
    starts
}

/// What one fast version knows of values and asks of them.
#[derive(Default)]
struct Wishes {
    /// What it makes of a value, or of a parameter's sources.
    gives: SecondaryMap<Value, Option<TypeTest>>,
    /// The test that an operation puts a value to, and where.
    asks: SecondaryMap<Value, Vec<(TypeTest, Block)>>,
}

struct Versions<'a> {
    cfg: &'a Cfg,
    types: &'a Snapshot,
    plans: &'a [Plan],
    loops: Loops,
    live: Liveness,
    wishes: Vec<Wishes>,
    /// Values that the program itself tests for being something other than a number.
    inspected: SecondaryMap<Value, bool>,
    /// Blocks where no speculated value is live.
    clean: SecondaryMap<Block, bool>,
    checkpoint: SecondaryMap<Block, Option<Block>>,
    /// For each version but the first, which is the blocks themselves, and last the general one.
    twins: Vec<SecondaryMap<Block, Option<Block>>>,
    gates: FxHashMap<(usize, Block, bool), Block>,
    retreats: FxHashMap<(usize, Block), Block>,
}

impl<'a> Versions<'a> {
    fn new(
        function: &Function,
        cfg: &'a Cfg,
        types: &'a Snapshot,
        plans: &'a [Plan],
        starts: &[Block],
    ) -> Self {
        let wishes: Vec<Wishes> =
            plans.iter().map(|plan| wishes(function, cfg, types, plan)).collect();
        let mut touched: SecondaryMap<Value, bool> = SecondaryMap::new();
        let mut inspected = SecondaryMap::new();
        for data in cfg.order.iter().map(|&block| &function.blocks[block]).filter(|data| !data.cold)
        {
            for inst in &data.insts {
                let is_planned = plans.iter().any(|plan| plan[inst.result].is_some());
                let follows = inst.args.iter().any(|&arg| touched[arg])
                    && (function.values[inst.result] != Type::Term
                        || types.defined[inst.result].is(kind::NUMBER));
                touched[inst.result] |= is_planned || follows;
                let tests_kind = matches!(inst.op, Op::Is(test) if !matches!(test, TypeTest::Small | TypeTest::Unsigned))
                    || (matches!(inst.op, Op::TermTest(_) | Op::Compare(Comparison::Exact))
                        && types.operands[inst.result].iter().any(|ty| !ty.may_be(kind::NUMBER)));
                for &arg in &inst.args {
                    touched[arg] |= is_planned;
                    inspected[arg] |= tests_kind;
                }
            }
            if let Terminator::Switch(value, cases, _) = &data.end {
                inspected[*value] |= cases
                    .iter()
                    .any(|case| matches!(case, eir_ir::Case::Term(it) if it.as_small().is_none()));
            }
        }
        let is_touched =
            |value: Value| touched[value] || wishes.iter().any(|it| it.gives[value].is_some());
        let live = Liveness::new(function, cfg, is_touched);

        let mut clean: SecondaryMap<Block, bool> = SecondaryMap::new();
        let mut checkpoint: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        starts.iter().for_each(|&start| checkpoint[start] = Some(start));
        for &block in &cfg.order {
            let data = &function.blocks[block];
            let follows_call = cfg
                .sole_predecessor(block)
                .is_some_and(|from| matches!(function.blocks[from].end, Terminator::Call(_)));
            clean[block] = !follows_call
                && block != function.entry
                && live.at(block).is_empty()
                && !data.params.iter().any(|&it| is_touched(it));
            // Cold code rejoins in the general version, so a rare detour does not end a stretch.
            let sources = cfg.predecessors[block].iter();
            let sources = sources.filter(|&&from| data.cold || !function.blocks[from].cold);
            let mut inherited = sources.map(|&from| checkpoint[from]);
            let agreed = inherited
                .next()
                .flatten()
                .filter(|&first| inherited.all(|other| other == Some(first)));
            checkpoint[block] = checkpoint[block]
                .or(agreed.filter(|_| !clean[block] && !cfg.is_header(block)))
                .or(Some(block));
        }
        let (loops, gates, retreats) =
            (Loops::new(function, cfg), FxHashMap::default(), FxHashMap::default());
        Versions {
            cfg,
            types,
            plans,
            loops,
            live,
            wishes,
            inspected,
            clean,
            checkpoint,
            twins: Vec::new(),
            gates,
            retreats,
        }
    }

    fn twin(&self, version: usize, block: Block) -> Block {
        version.checked_sub(1).and_then(|index| self.twins[index][block]).unwrap_or(block)
    }

    fn build(mut self, function: &mut Function, release: Release) {
        let (cfg, general) = (self.cfg, self.plans.len());
        let cold: Vec<bool> = function.blocks.values().map(|data| data.cold).collect();
        let is_cold = |block: Block| cold[block.as_u32() as usize];
        let mut checked: SecondaryMap<Block, bool> = SecondaryMap::new();
        for &block in &cfg.order {
            if let Some(checkpoint) = self.checkpoint[block] {
                checked[checkpoint] |= function.blocks[block]
                    .insts
                    .iter()
                    .any(|inst| self.plans[0][inst.result].is_some());
            }
        }
        for version in 1..=general {
            let mut twins = SecondaryMap::new();
            for &block in &cfg.order {
                let twin = copy_block(function, block);
                function.blocks[twin].cold |= version == general;
                twins[block] = Some(twin);
            }
            self.twins.push(twins);
        }
        for (version, &block) in
            (0..=general).flat_map(|version| cfg.order.iter().map(move |it| (version, it)))
        {
            let (twin, checkpoint) =
                (self.twin(version, block), self.checkpoint[block].unwrap_or(block));
            let mut end = std::mem::take(&mut function.blocks[twin].end);
            // Errors and other rare paths are the general version's alone.
            let branches = end.edges().len() > 1
                && version < general
                && checked[checkpoint]
                && !is_cold(block);
            let is_call = matches!(end, Terminator::Call(_));
            end.map_blocks(|next| match next {
                _ if is_call => self.twin(version, next),
                _ if branches && is_cold(next) => self.retreat(function, version, checkpoint),
                _ if cfg.is_header(next) && version == general => {
                    self.gate(function, 0, next, true)
                }
                _ if cfg.is_header(next) && !self.clean[next] => {
                    self.gate(function, version, next, !cfg.is_back_edge(block, next))
                }
                _ if is_cold(block) && !is_cold(next) && self.checkpoint[next] != Some(next) => {
                    self.twin(general, next)
                }
                _ => self.twin(if self.clean[next] { 0 } else { version }, next),
            });
            let insts = std::mem::take(&mut function.blocks[twin].insts);
            let needs_retreat = self
                .plans
                .get(version)
                .is_some_and(|plan| insts.iter().any(|it| plan[it.result].is_some()));
            let retreat = needs_retreat.then(|| self.retreat(function, version, checkpoint));
            let b = &mut Builder::new(function, twin);
            let loc = b.loc;
            if 0 < version
                && version < general
                && checkpoint == block
                && !b.function.blocks[twin].cold
            {
                b.op(Op::Warm, &[]);
            }
            for inst in insts {
                b.loc = inst.loc;
                match retreat.and_then(|retreat| Some((retreat, self.plans[version][inst.result]?)))
                {
                    Some((retreat, step)) => {
                        let operands = self.types.operands[inst.result];
                        plan::emit(b, inst, step, operands, retreat, release);
                    }
                    None => b.function.blocks[b.block].insts.push(inst),
                }
            }
            b.loc = loc;
            b.end(end);
        }
    }

    /// The way from `version` to the same checkpoint in the next.
    fn retreat(&mut self, function: &mut Function, version: usize, checkpoint: Block) -> Block {
        if let Some(&known) = self.retreats.get(&(version, checkpoint)) {
            return known;
        }
        let target = match self.cfg.is_header(checkpoint) {
            true => self.gate(function, version + 1, checkpoint, true),
            false => self.twin(version + 1, checkpoint),
        };
        let block = function.add_block(&[]);
        let edge = Edge::new(target, &function.blocks[checkpoint].params);
        (function.blocks[block].end, function.blocks[block].cold) = (Terminator::Jump(edge), true);
        Builder::new(function, block).op(Op::Retreat, &[]);
        self.retreats.insert((version, checkpoint), block);
        block
    }

    /// The way into a loop's header in `version`, or in the first later version whose tests pass. From
    /// outside the loop, the values that it does not change are tested too.
    fn gate(
        &mut self,
        function: &mut Function,
        version: usize,
        header: Block,
        from_outside: bool,
    ) -> Block {
        let Some(wishes) = self.wishes.get(version) else { return self.twin(version, header) };
        if let Some(&known) = self.gates.get(&(version, header, from_outside)) {
            return known;
        }
        let params = function.blocks[header].params.clone();
        let invariants = self.live.at(header).iter().filter(|_| from_outside);
        let tests: Vec<(Value, TypeTest)> = (params.iter().chain(invariants))
            .filter(|&&value| function.values[value] == Type::Term)
            .filter_map(|&value| {
                let ty = self.types.defined[value].only(kind::TERM);
                let asked = wishes.asks[value]
                    .iter()
                    .find(|&&(_, block)| self.loops.contains(header, block));
                let asked = asked.map(|it| it.0).filter(|&test| test != TypeTest::Integer);
                let matters = |test| params.contains(&value) || test != TypeTest::Small;
                let given = wishes.gives[value].filter(|&test| matters(test));
                let given = given.filter(|_| ty.is(kind::NUMBER) || !wishes.asks[value].is_empty());
                let test =
                    given.or(asked).filter(|_| !self.inspected[value] || ty.is(kind::NUMBER))?;
                ty.test(test).is_none().then_some((value, test))
            })
            .collect();
        let gate = function.add_block(&[]);
        let sent: Vec<Value> =
            params.iter().map(|&param| function.values.push(function.values[param])).collect();
        function.blocks[gate].params.clone_from(&sent);
        self.gates.insert((version, header, from_outside), gate);

        let otherwise = function.add_block(&[]);
        let next = self.gate(function, version + 1, header, true);
        (function.blocks[otherwise].end, function.blocks[otherwise].cold) =
            (Terminator::Jump(Edge::new(next, &sent)), true);
        let b = &mut Builder::new(function, gate);
        let mut args = sent.clone();
        let incoming = |value: Value| params.iter().position(|&param| param == value);
        for &(value, test) in &tests {
            let passes = b.op(Op::Is(test), &[incoming(value).map_or(value, |index| sent[index])]);
            b.require(passes, otherwise);
        }
        for (value, test) in tests {
            match incoming(value) {
                Some(index) => args[index] = b.op(Op::Assume(test), &[sent[index]]),
                None => {
                    let known = b.op(Op::Assume(test), &[value]);
                    assign(b, value, known);
                }
            }
        }
        b.jump(self.twin(version, header), &args);
        gate
    }
}

fn wishes(function: &Function, cfg: &Cfg, types: &Snapshot, plan: &Plan) -> Wishes {
    let mut wishes = Wishes::default();
    let hot =
        || cfg.order.iter().map(|&block| (block, &function.blocks[block])).filter(|it| !it.1.cold);
    // Twice, so that what a back edge brings to a header goes on from there.
    for (pass, (block, data)) in [0, 1].into_iter().flat_map(|pass| hot().map(move |it| (pass, it)))
    {
        let offered = |wishes: &Wishes, value: Value| {
            let ty = types.defined[value].only(kind::TERM);
            let proved = [TypeTest::Float, TypeTest::Small, TypeTest::Unsigned]
                .into_iter()
                .find(|&it| ty.test(it) == Some(true));
            proved
                .filter(|&test| test == TypeTest::Float || ty.as_constant().is_none())
                .or(wishes.gives[value])
        };
        // A value that is sometimes a float or a wide integer will stay one.
        let widest = |a: Option<TypeTest>, b: Option<TypeTest>| {
            [TypeTest::Float, TypeTest::Unsigned, TypeTest::Small]
                .into_iter()
                .find(|&it| a == Some(it) || b == Some(it))
        };
        for inst in &data.insts {
            if let Some(step) = plan[inst.result] {
                wishes.gives[inst.result] = step.gives;
                for (&arg, test) in inst.args.iter().zip(step.tests).filter(|_| pass == 0) {
                    // A float operand needs no test, but is known to be used as a number.
                    wishes.asks[arg].push((test.unwrap_or(TypeTest::Integer), block));
                }
            } else if inst.op == Op::Select && types.defined[inst.result].may_be(kind::NUMBER) {
                wishes.gives[inst.result] =
                    widest(wishes.gives[inst.args[1]], wishes.gives[inst.args[2]]);
            } else if inst.op == Op::ToFloat && pass == 0 {
                wishes.asks[inst.args[0]].push((TypeTest::Integer, block));
            }
        }
        if let Terminator::Jump(edge) = &data.end {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.block].params) {
                let ty = types.defined[param];
                if function.values[param] == Type::Term && !ty.is(kind::FLOAT) && !ty.is_small() {
                    wishes.gives[param] = widest(wishes.gives[param], offered(&wishes, arg));
                }
            }
        }
    }
    wishes
}
