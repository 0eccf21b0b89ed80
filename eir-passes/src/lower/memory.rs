//! Loads, stores, allocation, constants and calls to the runtime.

use super::image::{CONSTANTS, HINTS};
use super::{Lowering, stubs};
use crate::edit::assign;
use eir_abi::context::YOUNG_REACH;
use eir_abi::helpers::{self, Helper, Kind};
use eir_abi::layout::{self, TAG_BOXED, WORD};
use eir_ir::{Access, Atom, Builder, Const, Constant, IntOp, IntTest, Op, Type, Value, Width};

/// From a boxed term to its word `index`, where the header is word 0.
pub const fn boxed(index: u64) -> i32 {
    (index * WORD) as i32 - TAG_BOXED as i32
}

impl Lowering<'_, '_> {
    pub(super) fn word(&mut self, word: u64) -> Value {
        self.b.word(word as i64)
    }

    pub(super) fn load(&mut self, base: Value, offset: i32) -> Value {
        self.load_as(Width::U64, base, offset)
    }

    pub(super) fn load_as(&mut self, width: Width, base: Value, offset: i32) -> Value {
        self.b.op(Op::Load(Access { width, offset, fixed: false }), &[base])
    }

    pub(super) fn store(&mut self, base: Value, offset: i32, value: Value) {
        let is_float = self.b.function.values[value] == Type::Float;
        self.store_as(if is_float { Width::F64 } else { Width::U64 }, base, offset, value);
    }

    pub(super) fn store_as(&mut self, width: Width, base: Value, offset: i32, value: Value) {
        self.b.op(Op::Store(Access { width, offset, fixed: false }), &[base, value]);
    }

    /// Word `index` of a table that is filled when the library loads.
    pub(super) fn load_fixed(&mut self, table: Atom, index: usize) -> Value {
        let table = self.b.op(Op::Address(table), &[]);
        let offset = (index as u64 * WORD) as i32;
        self.b.op(Op::Load(Access { width: Width::U64, offset, fixed: true }), &[table])
    }

    /// The address of a new static word, which starts as 0.
    pub(super) fn new_hint(&mut self) -> Value {
        let hints = self.b.op(Op::Address(Atom::new(HINTS)), &[]);
        let offset = self.tables.hint() as u64 * WORD;
        self.b.int_imm(IntOp::Add, hints, offset as i64)
    }

    pub(super) fn constant(&mut self, constant: Const) -> Value {
        match (constant.as_small(), constant.get()) {
            (Some(value), _) => self.word(layout::small(value)),
            (_, Constant::Nil) => self.word(layout::NIL),
            (_, Constant::Atom(atom)) if atom.as_str() == "true" => self.word(layout::TRUE),
            (_, Constant::Atom(atom)) if atom.as_str() == "false" => self.word(layout::FALSE),
            _ => {
                let index = self.tables.constant(constant);
                self.load_fixed(Atom::new(CONSTANTS), index)
            }
        }
    }

    /// Takes `bytes` from the nursery, and gives their address plus `tag`.
    pub(super) fn reserve(&mut self, bytes: Value, tag: u64) -> Value {
        reserve(self.b, self.registers.hp, bytes, tag)
    }

    /// A new object of these words or floats.
    pub(super) fn allocate(&mut self, contents: &[Value], tag: u64) -> Value {
        allocate(self.b, self.registers.hp, contents, tag)
    }

    pub(super) fn allocate_boxed(&mut self, header: u64, contents: &[Value]) -> Value {
        let header = self.word(header);
        self.allocate(&[&[header], contents].concat(), TAG_BOXED)
    }

    /// True only of an object in the nursery, and of all that were made lately.
    pub(super) fn is_recent(&mut self, object: Value) -> Value {
        let age = self.b.int(IntOp::Sub, self.registers.hp, object);
        self.b.test_imm(IntTest::Below, age, YOUNG_REACH as i64)
    }

    /// Calls the runtime with lowered values.
    pub(super) fn helper(&mut self, helper: &Helper, args: &[Value]) -> Value {
        call_helper(self.b, self.registers, helper, args)
    }
}

fn reserve(b: &mut Builder, hp: Value, bytes: Value, tag: u64) -> Value {
    let object = b.int_imm(IntOp::Add, hp, tag as i64);
    let end = b.int(IntOp::Add, hp, bytes);
    assign(b, hp, end);
    object
}

pub fn allocate(b: &mut Builder, hp: Value, contents: &[Value], tag: u64) -> Value {
    for (index, &value) in contents.iter().enumerate() {
        stubs::store_slot(b, hp, index * WORD as usize, value);
    }
    let bytes = b.word(contents.len() as i64 * WORD as i64);
    reserve(b, hp, bytes, tag)
}

pub fn call_helper(
    b: &mut Builder,
    registers: super::Registers,
    helper: &Helper,
    args: &[Value],
) -> Value {
    let super::Registers { context, hp, sp, limit } = registers;
    let takes_context = helper.access != helpers::Access::Pure;
    let [hp_at, sp_at, limit_at] = stubs::SHARED_REGISTERS;
    let mut all = Vec::new();
    if takes_context {
        stubs::store_slot(b, context, hp_at, hp);
        if helper == &helpers::control::TRACE {
            stubs::store_slot(b, context, sp_at, sp);
        }
        stubs::store_slot(b, context, limit_at, limit);
        all.push(context);
    }
    for &arg in args {
        all.push(match b.function.values[arg] {
            Type::Bool => b.op(Op::Unary(eir_ir::UnaryOp::BoolToWord), &[arg]),
            _ => arg,
        });
    }
    let ty = if helper.result == Kind::Float { Type::Float } else { Type::Word };
    let result = b.typed_op(Op::CallC(Atom::new(&helper.symbol())), &all, ty);
    if takes_context {
        for (register, offset) in [(hp, hp_at), (limit, limit_at)] {
            let value = stubs::load_slot(b, context, offset, Type::Word);
            assign(b, register, value);
        }
    }
    if helper.result == Kind::Bool { b.test_imm(IntTest::Eq, result, 1) } else { result }
}
