//! One function's blocks, and the ways between them.

use crate::debug::DebugInfo;
use crate::unit::{PRESERVE_NONE, Unit};
use crate::{Built, fault};
use cranelift_entity::SecondaryMap;
use eir_ir::target::Overflows;
use eir_ir::{Block, Call, Callee, Case, Convention, Dominators, Edge, Function, TAIL_FLOATS};
use eir_ir::{TAIL_WORDS, Terminator, Type, Value};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue, InstructionValue};
use inkwell::values::{IntValue, LLVMTailCallKind, PhiValue};
use rustc_hash::FxHashMap;

/// How much likelier an ordinary edge is than one into a cold block.
const HOT_WEIGHT: u64 = 1 << 16;

pub struct Translator<'a, 'm, 'c> {
    pub unit: &'a mut Unit<'m, 'c>,
    pub function: &'a Function,
    pub builder: Builder<'c>,
    pub overflows: Overflows,
    /// For each leader in `overflows`: the wrapped result, and whether it overflowed.
    pub checked: FxHashMap<Value, [BasicValueEnum<'c>; 2]>,
    /// The block that is being translated.
    pub current: Block,
    target: FunctionValue<'c>,
    values: SecondaryMap<Value, Option<BasicValueEnum<'c>>>,
    blocks: FxHashMap<Block, (BasicBlock<'c>, Vec<PhiValue<'c>>)>,
}

/// Where arguments of these types go in the uniform prototype.
fn tail_slots(types: Vec<Type>) -> impl Iterator<Item = usize> {
    let (mut words, mut floats) = (0, TAIL_WORDS);
    types.into_iter().map(move |ty| {
        let next = if ty == Type::Float { &mut floats } else { &mut words };
        std::mem::replace(next, *next + 1)
    })
}

impl<'a, 'm, 'c> Translator<'a, 'm, 'c> {
    pub fn run(
        unit: &'a mut Unit<'m, 'c>,
        debug: &mut DebugInfo<'c>,
        function: &'a Function,
    ) -> Built<()> {
        let dominators = Dominators::new(function);
        let mut translator = Translator {
            builder: unit.context.create_builder(),
            target: unit.functions[&function.name],
            unit,
            function,
            overflows: Overflows::new(function, &dominators),
            checked: FxHashMap::default(),
            current: function.entry,
            values: SecondaryMap::new(),
            blocks: FxHashMap::default(),
        };
        let places = &mut debug.enter(function, translator.target);
        let mut layout = dominators.reverse_postorder().to_vec();
        layout[1..].sort_by_key(|&block| function.blocks[block].cold);
        layout.into_iter().try_for_each(|block| translator.declare(block))?;
        for &block in dominators.reverse_postorder() {
            let data = &function.blocks[block];
            translator.current = block;
            translator.builder.position_at_end(translator.blocks[&block].0);
            for inst in &data.insts {
                translator.builder.set_current_debug_location(debug.location(places, inst.loc));
                translator.values[inst.result] = translator.instruction(inst)?;
            }
            translator.builder.set_current_debug_location(debug.location(places, data.loc));
            translator.terminator(&data.end)?;
        }
        Ok(())
    }

    fn declare(&mut self, block: Block) -> Built<()> {
        let function = self.function;
        let label = self.unit.context.append_basic_block(self.target, &block.to_string());
        self.builder.position_at_end(label);
        let params = &function.blocks[block].params;
        let mut phis = Vec::new();
        if block == function.entry {
            let slots = tail_slots(function.types_of(params));
            for (index, (&param, slot)) in params.iter().zip(slots).enumerate() {
                let slot = if function.convention == Convention::C { index } else { slot };
                self.values[param] = self.target.get_nth_param(slot as u32);
            }
        } else {
            for &param in params {
                let phi =
                    self.builder.build_phi(self.unit.value_type(function.values[param]), "")?;
                self.values[param] = Some(phi.as_basic_value());
                phis.push(phi);
            }
        }
        self.blocks.insert(block, (label, phis));
        Ok(())
    }

    pub fn value(&self, value: Value) -> Built<BasicValueEnum<'c>> {
        self.values[value].ok_or_else(|| fault(format!("{value} has no definition")))
    }

    pub fn int(&self, value: Value) -> Built<IntValue<'c>> {
        self.value(value).map(BasicValueEnum::into_int_value)
    }

    pub fn word(&self, value: i64) -> IntValue<'c> {
        self.unit.context.i64_type().const_int(value as u64, false)
    }

    pub fn annotate(
        &self,
        instruction: InstructionValue<'c>,
        kind: &str,
        fields: &[BasicMetadataValueEnum<'c>],
    ) -> Built<()> {
        let context = self.unit.context;
        instruction
            .set_metadata(context.metadata_node(fields), context.get_kind_id(kind))
            .map_err(fault)
    }

    fn terminator(&self, end: &Terminator) -> Built<()> {
        let here = self.blocks[&self.current].0;
        match end {
            Terminator::Jump(edge) => {
                self.builder.build_unconditional_branch(self.pass(edge, here)?)?;
            }
            Terminator::Branch(condition, edges @ [yes, no]) => {
                let first = self.pass(yes, here)?;
                let second =
                    if yes.block == no.block { self.detour(no)? } else { self.pass(no, here)? };
                let condition = self.int(*condition)?;
                self.weigh(
                    self.builder.build_conditional_branch(condition, first, second)?,
                    edges,
                )?;
            }
            Terminator::Switch(value, cases, edges) => self.switch(*value, cases, edges)?,
            Terminator::Call(call) => self.tail_call(call)?,
            Terminator::Return(_) => drop(self.builder.build_return(None)?),
            Terminator::Unreachable => drop(self.builder.build_unreachable()?),
            _ => return Err(fault("a terminator is not lowered")),
        }
        Ok(())
    }

    /// Hands the edge's arguments to its block, and gives the block.
    fn pass(&self, edge: &Edge, from: BasicBlock<'c>) -> Built<BasicBlock<'c>> {
        let (label, phis) = &self.blocks[&edge.block];
        for (phi, &arg) in phis.iter().zip(&edge.args) {
            phi.add_incoming(&[(&self.value(arg)?, from)]);
        }
        Ok(*label)
    }

    /// As `pass`, through a block of its own, since a phi cannot tell two edges from one block apart.
    fn detour(&self, edge: &Edge) -> Built<BasicBlock<'c>> {
        let here = self.blocks[&self.current].0;
        if edge.args.is_empty() {
            return self.pass(edge, here);
        }
        let detour = self.unit.context.insert_basic_block_after(here, "");
        self.builder.position_at_end(detour);
        self.builder.build_unconditional_branch(self.pass(edge, detour)?)?;
        self.builder.position_at_end(here);
        Ok(detour)
    }

    fn switch(&self, value: Value, cases: &[Case], edges: &[Edge]) -> Built<()> {
        let (edges, default) = edges.split_at(cases.len());
        let mut arms = Vec::new();
        for (case, edge) in cases.iter().zip(edges) {
            let Case::Word(word) = *case else { return Err(fault("a switch is not lowered")) };
            arms.push((self.word(word), self.detour(edge)?));
        }
        let switch =
            self.builder.build_switch(self.int(value)?, self.detour(&default[0])?, &arms)?;
        self.weigh(switch, default.iter().chain(edges))
    }

    fn weigh<'e>(
        &self,
        branch: InstructionValue<'c>,
        edges: impl IntoIterator<Item = &'e Edge>,
    ) -> Built<()> {
        let cold: Vec<_> = edges.into_iter().map(|e| self.function.blocks[e.block].cold).collect();
        if !cold.contains(&true) || !cold.contains(&false) {
            return Ok(());
        }
        let context = self.unit.context;
        let weight = |&cold| context.i32_type().const_int(if cold { 1 } else { HOT_WEIGHT }, false);
        let mut fields = vec![context.metadata_string("branch_weights").into()];
        fields.extend(cold.iter().map(weight).map(BasicMetadataValueEnum::from));
        self.annotate(branch, "prof", &fields)
    }

    fn tail_call(&self, call: &Call) -> Built<()> {
        let context = self.unit.context;
        let (callee, passed) = match call.callee {
            Callee::Function(name) => {
                (self.unit.functions[&name].as_global_value().as_pointer_value(), &call.args[..])
            }
            _ => (self.pointer(call.args[0])?, &call.args[1..]),
        };
        let mut args = vec![context.i64_type().get_poison().into(); TAIL_WORDS];
        args.extend([BasicMetadataValueEnum::from(context.f64_type().get_poison()); TAIL_FLOATS]);
        for (&arg, slot) in passed.iter().zip(tail_slots(self.function.types_of(passed))) {
            args[slot] = self.value(arg)?.into();
        }
        let site = self.builder.build_indirect_call(self.unit.tail_type, callee, &args, "")?;
        site.set_call_convention(PRESERVE_NONE);
        if self.function.convention == Convention::Tail {
            site.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindMustTail);
        }
        self.builder.build_return(None)?;
        Ok(())
    }
}
