//! Lowering to words and loads. Tags, allocation and frames are spelt out here, once, so that a back
//! end knows nothing of Erlang.

mod bits;
mod clusters;
mod control;
mod funs;
mod image;
mod maps;
mod memory;
mod numbers;
mod ops;
mod stubs;
mod tests;

use crate::Manifest;
use crate::analysis::{Defs, use_counts};
use crate::edit::{compact, localise_constants, rebuild_ssa, remove_dead_values};
use clusters::Plan;
use cranelift_entity::SecondaryMap;
use eir_abi::layout::Release;
use eir_ir::{Args, Block, Builder, FuncName, Function, Op, Program, Selector, Stage, Type, Value};
use image::Tables;
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program, manifest: &mut Manifest, companion: &str, release: Release) {
    program.functions.values_mut().for_each(localise_constants);
    let plan = Plan::new(program);
    let mut tables = Tables::new(manifest);
    let mut lowered = Program { stage: Stage::Low, ..Program::default() };
    for cluster in &plan.clusters {
        lowered.add(control::lower_cluster(program, cluster, &plan, &mut tables, release));
    }
    stubs::add(&mut lowered);
    for function in lowered.functions.values_mut() {
        rebuild_ssa(function);
        remove_dead_values(function);
        compact(function);
    }
    tables.finish(program, &plan, &mut lowered, manifest, companion, release);
    *program = lowered;
}

/// The first parameters of every lowered function, but for the selector that follows them. All but
/// `context` are variables, which `edit::assign` changes.
#[derive(Clone, Copy)]
struct Registers {
    context: Value,
    hp: Value,
    sp: Value,
    limit: Value,
}

/// Lowers one function into its cluster.
struct Lowering<'a, 'f> {
    b: &'a mut Builder<'f>,
    registers: Registers,
    release: Release,
    tables: &'a mut Tables,
    plan: &'a Plan,
    /// The blocks of the cluster that start a function or a continuation.
    ways_in: &'a FxHashMap<Selector, Block>,
    source: &'a Function,
    defs: Defs,
    uses: SecondaryMap<Value, u32>,
    computed_with: SecondaryMap<Value, bool>,
    /// The lowered form of each value: for a `Bin`, its term.
    words: SecondaryMap<Value, Option<Value>>,
    /// For a `Bin`, the address of its first byte, or 0 if it starts inside one.
    addresses: SecondaryMap<Value, Option<Value>>,
    /// For arithmetic on small integers, whether it has failed.
    overflows: SecondaryMap<Value, Option<Value>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    /// Where the function's returns meet.
    exit: Option<Block>,
}

impl Lowering<'_, '_> {
    fn name(&self) -> FuncName {
        self.source.name
    }

    /// The lowered form of a source value. A constant is made anew at each use.
    fn get(&mut self, value: Value) -> Value {
        match self.defs.op(value) {
            Some(Op::Const(constant)) => self.constant(constant),
            Some(Op::Fail) => self.word(eir_abi::layout::FAIL),
            Some(op) if op.is_constant() => self.b.op(op, &[]),
            _ => self.words[value].expect("blocks are lowered in dominator order"),
        }
    }

    /// The address that goes with a `Bin`.
    fn address(&self, bin: Value) -> Value {
        self.addresses[bin].expect("blocks are lowered in dominator order")
    }

    /// The remainder of a source word when divided by 8, if it is known.
    fn low_bits(&self, value: Value) -> Option<u32> {
        match self.defs.op(value)? {
            Op::Word(word) => Some((word & 7) as u32),
            Op::Offset(remainder) => Some(remainder),
            _ => None,
        }
    }

    /// The lowered forms of source values, in which a `Bin` takes two places.
    fn parts(&mut self, values: &[Value]) -> Args {
        let mut parts = Args::new();
        for &value in values {
            parts.push(self.get(value));
            parts.extend(self.addresses[value]);
        }
        parts
    }

    /// The reverse of `parts`.
    fn bind(&mut self, values: &[Value], parts: &[Value]) {
        let mut parts = parts.iter().copied();
        for &value in values {
            self.words[value] = parts.next();
            if self.source.values[value] == Type::Bin {
                self.addresses[value] = parts.next();
            }
        }
    }

    fn is_cold(&self) -> bool {
        self.b.function.blocks[self.b.block].cold
    }

    /// Gives `fast()`, unless that leaves for the block that it is handed; then gives `slow()`.
    fn fast_or_slow(
        &mut self,
        fast: impl FnOnce(&mut Self, Block) -> Value,
        slow: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let otherwise = self.b.cold_block(&[]);
        self.either(otherwise, fast, slow)
    }

    /// As `fast_or_slow`, with the block given.
    fn either(
        &mut self,
        otherwise: Block,
        first: impl FnOnce(&mut Self, Block) -> Value,
        second: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let cold = self.is_cold();
        let value = first(self, otherwise);
        let join = self.b.function.add_block(&[self.b.function.values[value]]);
        self.b.function.blocks[join].cold = cold;
        self.b.jump(join, &[value]);
        self.b.enter(otherwise);
        let value = second(self);
        self.b.jump(join, &[value]);
        self.b.enter(join)[0]
    }
}

fn part_types(types: &[Type]) -> Vec<Type> {
    let parts = types.iter().flat_map(|ty| match ty {
        Type::Term => &[Type::Word][..],
        Type::Bin => &[Type::Word, Type::Word],
        _ => std::slice::from_ref(ty),
    });
    parts.copied().collect()
}

fn counts(function: &Function) -> SecondaryMap<Value, u32> {
    use_counts(function, &function.reverse_postorder())
}
