//! The calling convention, and the small functions that enter and leave generated code.

use super::Registers;
use super::image::CODE_TABLE;
use super::memory::{allocate, call_helper};
use crate::edit::assign;
use cranelift_entity::EntityRef;
use eir_abi::context::{Context, Exit, FLOAT_REGISTERS, WORD_REGISTERS};
use eir_abi::helpers;
use eir_abi::layout::{self, WORD};
use eir_ir::{Access, Atom, Builder, Callee, Convention, FuncName, Function, IntOp, IntTest, Mfa};
use eir_ir::{Op, Program, Selector, Type, UnaryOp, Value, Width};
use std::mem::offset_of;

/// The registers and the selector.
const FIXED_PARAMS: usize = 5;

const ARITY_SHIFT: i64 = 22;
const SITE_SHIFT: i64 = 32;

#[derive(Clone, Copy)]
pub enum Stub {
    Bottom,
    Poll,
    /// Takes a packed request in place of a selector.
    CallVm,
    Raise,
    /// Makes the trace too. Takes a site in place of a selector, then a class, a reason and the
    /// arguments of `Op::Trace`.
    RaiseAt,
}

impl Stub {
    pub fn name(self) -> FuncName {
        let name = match self {
            Stub::Bottom => "bottom",
            Stub::Poll => "poll",
            Stub::CallVm => "call_vm",
            Stub::Raise => "raise",
            Stub::RaiseAt => "raise_at",
        };
        Mfa::new("$exit", name, 0).into()
    }
}

pub fn pack_request(call: u64, site: u64, arity: usize) -> u64 {
    call | (arity as u64) << ARITY_SHIFT | site << SITE_SHIFT
}

/// Where one value travels.
enum Place {
    Word(usize),
    Float(usize),
    Memory(usize),
}

fn places(types: &[Type]) -> impl Iterator<Item = Place> {
    let (mut words, mut floats) = (0.., 0..FLOAT_REGISTERS);
    types.iter().map(move |&ty| {
        if let Some(index) = (ty == Type::Float).then(|| floats.next()).flatten() {
            return Place::Float(index);
        }
        match words.next().unwrap_or(0) {
            index if index < WORD_REGISTERS => Place::Word(index),
            index => Place::Memory(offset_of!(Context, words) + index * WORD as usize),
        }
    })
}

/// An empty function with the parameters to receive any of these lists of types.
pub fn frame_for<'a>(name: FuncName, sent: impl Iterator<Item = &'a [Type]>) -> Function {
    let (mut words, mut floats) = (0, 0);
    for place in sent.flat_map(places) {
        match place {
            Place::Word(index) => words = words.max(index + 1),
            Place::Float(index) => floats = floats.max(index + 1),
            Place::Memory(_) => {}
        }
    }
    let params = [vec![Type::Word; FIXED_PARAMS + words], vec![Type::Float; floats]].concat();
    let mut function = Function::new(name, &params);
    function.returns.clear();
    function
}

pub fn registers(function: &Function) -> (Registers, Value) {
    let params = function.params();
    (Registers { context: params[0], hp: params[1], sp: params[2], limit: params[3] }, params[4])
}

/// The arguments of a tail call that passes `values`.
pub fn send(
    b: &mut Builder,
    registers: Registers,
    selector: Value,
    values: &[Value],
) -> Vec<Value> {
    let Registers { context, hp, sp, limit } = registers;
    let (mut words, mut floats) = (vec![context, hp, sp, limit, selector], Vec::new());
    for (&value, place) in values.iter().zip(places(&b.function.types_of(values))) {
        match (place, b.function.values[value]) {
            (Place::Memory(offset), _) => store_slot(b, context, offset, value),
            (Place::Float(_), _) => floats.push(value),
            (_, Type::Float) => words.push(b.op(Op::Unary(UnaryOp::FloatToBits), &[value])),
            (_, Type::Bool) => words.push(b.op(Op::Unary(UnaryOp::BoolToWord), &[value])),
            _ => words.push(value),
        }
    }
    [words, floats].concat()
}

/// The values that `send` passed to the function being built.
pub fn receive(b: &mut Builder, context: Value, types: &[Type]) -> Vec<Value> {
    let params = b.function.params()[FIXED_PARAMS..].iter();
    let (floats, words): (Vec<Value>, Vec<Value>) =
        params.partition(|&&param| b.function.values[param] == Type::Float);
    let values = types.iter().zip(places(types)).map(|(&ty, place)| match (place, ty) {
        (Place::Memory(offset), _) => load_slot(b, context, offset, ty),
        (Place::Float(index), _) => floats[index],
        (Place::Word(index), Type::Float) => b.op(Op::Unary(UnaryOp::BitsToFloat), &[words[index]]),
        (Place::Word(index), Type::Bool) => b.test_imm(IntTest::Eq, words[index], 1),
        (Place::Word(index), _) => words[index],
    });
    values.collect()
}

fn access(ty: Type, offset: usize) -> Access {
    let width = if ty == Type::Float { Width::F64 } else { Width::U64 };
    Access { width, offset: offset as i32, fixed: false }
}

pub fn load_slot(b: &mut Builder, base: Value, offset: usize, ty: Type) -> Value {
    let value = b.op(Op::Load(access(ty, offset)), &[base]);
    if ty == Type::Bool { b.test_imm(IntTest::Eq, value, 1) } else { value }
}

pub fn store_slot(b: &mut Builder, base: Value, offset: usize, value: Value) {
    let ty = b.function.values[value];
    let value =
        if ty == Type::Bool { b.op(Op::Unary(UnaryOp::BoolToWord), &[value]) } else { value };
    b.op(Op::Store(access(ty, offset)), &[base, value]);
}

pub fn push_frame(b: &mut Builder, sp: Value, selector: Selector, slots: &[Value]) {
    let top = b.int_imm(IntOp::Sub, sp, (slots.len() as i64 + 1) * WORD as i64);
    let selector = b.word(selector.index() as i64);
    for (index, &value) in [selector].iter().chain(slots).enumerate() {
        store_slot(b, top, index * WORD as usize, value);
    }
    assign(b, sp, top);
}

pub fn run_selector(b: &mut Builder, selector: Value, args: &[Value]) {
    let table = b.op(Op::Address(Atom::new(CODE_TABLE)), &[]);
    let offset = b.int_imm(IntOp::Mul, selector, WORD as i64);
    let slot = b.int(IntOp::Add, table, offset);
    let code = load_slot(b, slot, 0, Type::Word);
    b.tail_call(Callee::Indirect, &[&[code], args].concat());
}

pub const SHARED_REGISTERS: [usize; 3] =
    [offset_of!(Context, hp), offset_of!(Context, sp), offset_of!(Context, limit)];

/// Where the context keeps each of these, if they all travel in registers.
fn homes(words: usize, floats: usize) -> Vec<(Type, usize)> {
    let at = |ty, start: usize| move |index: usize| (ty, start + index * WORD as usize);
    let words = (0..words).map(at(Type::Word, offset_of!(Context, words)));
    words.chain((0..floats).map(at(Type::Float, offset_of!(Context, floats)))).collect()
}

pub fn add(program: &mut Program) {
    program.add(exit(Stub::Bottom, Exit::Bottom, &homes(WORD_REGISTERS, FLOAT_REGISTERS)));
    program.add(exit(Stub::Poll, Exit::Poll, &[]));
    program.add(exit(Stub::CallVm, Exit::CallVm, &homes(WORD_REGISTERS, 0)));
    program.add(exit(Stub::Raise, Exit::Raise, &homes(3, 0)));
    program.add(raise_at());
    let run = entry();
    program.exports.push(run.name);
    program.add(run);
}

fn exit(stub: Stub, exit: Exit, saved: &[(Type, usize)]) -> Function {
    let types: Vec<Type> = saved.iter().map(|&(ty, _)| ty).collect();
    let mut function = frame_for(stub.name(), [&types[..]].into_iter());
    let (Registers { context, hp, sp, limit }, request) = registers(&function);
    let entry = function.entry;
    let b = &mut Builder::new(&mut function, entry);
    let mut fields: Vec<(usize, Value)> =
        SHARED_REGISTERS.into_iter().zip([hp, sp, limit]).collect();
    fields.extend(saved.iter().map(|&(_, offset)| offset).zip(receive(b, context, &types)));
    fields.push((offset_of!(Context, exit), b.word(exit as i64)));
    if exit == Exit::CallVm {
        let arity = b.int_imm(IntOp::Shr, request, ARITY_SHIFT);
        let arity = b.int_imm(IntOp::And, arity, (1 << (SITE_SHIFT - ARITY_SHIFT)) - 1);
        let call = b.int_imm(IntOp::And, request, (1 << ARITY_SHIFT) - 1);
        fields.push((offset_of!(Context, vm_call), call));
        fields.push((offset_of!(Context, vm_arity), arity));
        fields.push((offset_of!(Context, vm_site), b.int_imm(IntOp::Shr, request, SITE_SHIFT)));
    }
    for (offset, value) in fields {
        store_slot(b, context, offset, value);
    }
    b.ret(&[]);
    function
}

fn raise_at() -> Function {
    let sent = [Type::Word; 4];
    let mut function = frame_for(Stub::RaiseAt.name(), [&sent[..]].into_iter());
    let ((registers, site), entry) = (registers(&function), function.entry);
    let b = &mut Builder::new(&mut function, entry);
    let sent = receive(b, registers.context, &sent);
    let body = call_helper(b, registers, &helpers::control::TRACE, &[site, sent[2], sent[3]]);
    let header = b.word(layout::header(2, layout::SUBTAG_TUPLE) as i64);
    let trace = allocate(b, registers.hp, &[header, sent[0], body], layout::TAG_BOXED);
    let args = send(b, registers, site, &[sent[0], sent[1], trace]);
    b.tail_call(Callee::Function(Stub::Raise.name()), &args);
    function
}

fn entry() -> Function {
    let name = Mfa::new("$entry", eir_abi::image::RUN_SYMBOL, 2).into();
    let mut function = Function::new(name, &[Type::Word; 2]);
    function.convention = Convention::C;
    function.returns.clear();
    let (entry, context, selector) = (function.entry, function.params()[0], function.params()[1]);
    let b = &mut Builder::new(&mut function, entry);
    let [hp, sp, limit] = SHARED_REGISTERS.map(|offset| load_slot(b, context, offset, Type::Word));
    let homes = homes(WORD_REGISTERS, FLOAT_REGISTERS).into_iter();
    let values: Vec<Value> = homes.map(|(ty, offset)| load_slot(b, context, offset, ty)).collect();
    let args = send(b, Registers { context, hp, sp, limit }, selector, &values);
    run_selector(b, selector, &args);
    function
}
