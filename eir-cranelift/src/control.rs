//! One function's blocks, and the ways between them.

use crate::convention::{self, AREA_BYTES, AREA_OFFSET, Place, value_type};
use crate::unit::Unit;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, BlockArg, ExtFuncData, ExternalName, InstBuilder, MemFlagsData};
use cranelift_codegen::ir::{Signature, SourceLoc, StackSlotData, StackSlotKind, TrapCode};
use cranelift_codegen::ir::{UserExternalName, UserFuncName};
use cranelift_entity::SecondaryMap;
use eir_ir::target::{Error, Overflows};
use eir_ir::{Block, Call, Callee, Convention, Dominators, Edge, Function, Loc, Terminator, Value};
use rustc_hash::FxHashMap;

pub struct Translator<'a> {
    pub unit: &'a mut Unit,
    pub function: &'a Function,
    pub cursor: FuncCursor<'a>,
    pub overflows: Overflows,
    /// For each leader in `overflows`: the wrapped result, and whether it overflowed.
    pub checked: FxHashMap<Value, [ir::Value; 2]>,
    pub globals: FxHashMap<UserExternalName, ir::GlobalValue>,
    values: SecondaryMap<Value, Option<ir::Value>>,
    blocks: FxHashMap<Block, ir::Block>,
    /// The parameter that stays in the pinned register.
    pinned: Option<Value>,
    locs: Vec<Loc>,
}

/// An edge in Cranelift's terms.
pub type Target = (ir::Block, Vec<BlockArg>);

/// Also gives the meaning of each of the result's source locations.
pub fn translate(unit: &mut Unit, function: &Function) -> Result<(ir::Function, Vec<Loc>), Error> {
    let name = UserFuncName::User(unit.function(function.name));
    let mut clif = ir::Function::with_name_signature(name, convention::signature(function));
    let dominators = Dominators::new(function);
    let mut translator = Translator {
        unit,
        function,
        cursor: FuncCursor::new(&mut clif),
        overflows: Overflows::new(function, &dominators),
        checked: FxHashMap::default(),
        globals: FxHashMap::default(),
        values: SecondaryMap::new(),
        blocks: FxHashMap::default(),
        pinned: None,
        locs: Vec::new(),
    };
    dominators.reverse_postorder().iter().for_each(|&block| translator.declare(block));
    for &block in dominators.reverse_postorder() {
        let data = &function.blocks[block];
        translator.cursor.goto_bottom(translator.blocks[&block]);
        for inst in &data.insts {
            translator.locate(inst.loc);
            translator.values[inst.result] = translator.instruction(inst)?;
        }
        translator.locate(data.loc);
        translator.terminator(&data.end)?;
    }
    let locs = translator.locs;
    Ok((clif, locs))
}

impl Translator<'_> {
    fn locate(&mut self, loc: Loc) {
        if self.locs.last() != Some(&loc) {
            self.cursor.set_srcloc(SourceLoc::new(self.locs.len() as u32));
            self.locs.push(loc);
        }
    }

    fn declare(&mut self, block: Block) {
        let function = self.function;
        let label = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(label);
        self.cursor.goto_bottom(label);
        self.blocks.insert(block, label);
        let (data, is_entry) = (&function.blocks[block], block == function.entry);
        if data.cold && !is_entry {
            self.cursor.func.layout.set_cold(label);
        }
        let places = match function.convention {
            Convention::Tail if is_entry => convention::places(&function.types_of(&data.params)),
            _ => vec![Place::Register; data.params.len()],
        };
        for (&param, place) in data.params.iter().zip(places) {
            let ty = value_type(function.values[param]);
            self.values[param] = match place {
                Place::Register => Some(self.cursor.func.dfg.append_block_param(label, ty)),
                Place::Area(offset) => {
                    let frame = self.cursor.ins().get_frame_pointer(I64);
                    let flags = MemFlagsData::trusted();
                    Some(self.cursor.ins().load(ty, flags, frame, AREA_OFFSET + offset))
                }
                Place::Pinned => {
                    self.pinned = Some(param);
                    None
                }
            };
        }
        if is_entry && function.convention == Convention::C {
            // The first slot is the lowest in the frame.
            let area = StackSlotData::new(StackSlotKind::ExplicitSlot, AREA_BYTES, 3);
            self.cursor.func.create_sized_stack_slot(area);
        }
    }

    pub fn values(&mut self, values: &[Value]) -> Result<Vec<ir::Value>, Error> {
        let translate = |&value: &Value| match self.values[value] {
            Some(known) => Ok(known),
            // Read at each use, so that it does not take up a second register.
            None if self.pinned == Some(value) => Ok(self.cursor.ins().get_pinned_reg(I64)),
            None => Err(Error::internal(format!("{value} has no definition"))),
        };
        values.iter().map(translate).collect()
    }

    pub fn word(&mut self, word: i64) -> ir::Value {
        self.cursor.ins().iconst(I64, word)
    }

    fn target(&mut self, edge: &Edge) -> Result<Target, Error> {
        let args = self.values(&edge.args)?.into_iter().map(BlockArg::Value).collect();
        Ok((self.blocks[&edge.block], args))
    }

    fn terminator(&mut self, end: &Terminator) -> Result<(), Error> {
        if let Terminator::Call(call) = end {
            return self.tail_call(call);
        }
        let targets = end.edges().iter().map(|edge| self.target(edge));
        let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
        let operands = self.values(end.operands())?;
        match (end, targets.as_slice()) {
            (Terminator::Jump(_), [(block, args)]) => self.cursor.ins().jump(*block, args),
            (Terminator::Branch(..), [yes, no]) => {
                self.cursor.ins().brif(operands[0], yes.0, &yes.1, no.0, &no.1)
            }
            (Terminator::Switch(_, cases, _), [targets @ .., default]) => {
                return self.switch(operands[0], cases, targets, default);
            }
            (Terminator::Return(_), _) => self.cursor.ins().return_(&[]),
            (Terminator::Unreachable, _) => self.cursor.ins().trap(TrapCode::unwrap_user(1)),
            _ => return Err(Error::internal("a terminator is not lowered")),
        };
        Ok(())
    }

    /// `near` if the callee is sure to be in this library.
    pub fn import(
        &mut self,
        name: UserExternalName,
        signature: Signature,
        near: bool,
    ) -> ir::FuncRef {
        let clif = &mut self.cursor.func;
        let name = ExternalName::user(clif.declare_imported_user_function(name));
        let signature = clif.import_signature(signature);
        clif.import_function(ExtFuncData { name, signature, colocated: near, patchable: false })
    }

    fn tail_call(&mut self, call: &Call) -> Result<(), Error> {
        let from_c = self.function.convention == Convention::C;
        let (address, passed) = call.args.split_at(usize::from(call.callee == Callee::Indirect));
        let address = self.values(address)?;
        let types = self.function.types_of(passed);
        // To C, the pinned register is one that a callee saves.
        let saved = from_c.then(|| self.cursor.ins().get_pinned_reg(I64));
        let args = self.place_arguments(passed, convention::places(&types))?;
        let signature = convention::tail_signature(&types);
        if let Callee::Function(name) = call.callee {
            let callee = self.import(self.unit.function(name), signature, true);
            let ins = self.cursor.ins();
            if from_c {
                ins.call(callee, &args)
            } else {
                ins.return_call(callee, &args)
            };
        } else {
            let signature = self.cursor.func.import_signature(signature);
            if from_c {
                self.cursor.ins().call_indirect(signature, address[0], &args);
            } else {
                self.cursor.ins().return_call_indirect(signature, address[0], &args);
            }
        }
        if let Some(saved) = saved {
            self.cursor.ins().set_pinned_reg(saved);
            self.cursor.ins().return_(&[]);
        }
        Ok(())
    }

    /// Gives those that Cranelift is to pass.
    fn place_arguments(
        &mut self,
        args: &[Value],
        places: Vec<Place>,
    ) -> Result<Vec<ir::Value>, Error> {
        // All are read before the pinned register changes.
        let values = self.values(args)?;
        let mut registers = Vec::new();
        for ((&arg, value), place) in args.iter().zip(values).zip(places) {
            match place {
                Place::Register => registers.push(value),
                Place::Pinned if self.pinned == Some(arg) => {}
                Place::Pinned => drop(self.cursor.ins().set_pinned_reg(value)),
                Place::Area(offset) => {
                    let (base, start) = match self.function.convention {
                        Convention::C => (self.cursor.ins().get_stack_pointer(I64), 0),
                        Convention::Tail => (self.cursor.ins().get_frame_pointer(I64), AREA_OFFSET),
                    };
                    self.cursor.ins().store(MemFlagsData::trusted(), value, base, start + offset);
                }
            }
        }
        Ok(registers)
    }
}
