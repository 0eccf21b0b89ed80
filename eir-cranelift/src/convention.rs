//! How arguments travel between lowered functions.
//!
//! Cranelift's tail calls have six registers for words. They would put further ones on the stack, and
//! then caller and callee would have to agree on their number. So the first word goes in the pinned
//! register, the next six go in Cranelift's, and the rest go in an area at the bottom of the frame of
//! the C function that made the first call. Tail calls with no stack arguments all start with the same
//! stack pointer, so each function finds that area just above its return address.

use cranelift_codegen::ir::{self, AbiParam, Signature, types};
use cranelift_codegen::isa::CallConv;
use eir_ir::{Convention, Function, TAIL_WORDS, Type};

const WORD_REGISTERS: usize = 6;

pub const AREA_BYTES: u32 = 8 * (TAIL_WORDS - 1 - WORD_REGISTERS) as u32;

/// From the frame pointer, past the saved one and the return address.
pub const AREA_OFFSET: i32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Pinned,
    Register,
    /// At this offset in the area.
    Area(i32),
}

pub fn places(types: &[Type]) -> Vec<Place> {
    let mut words = 0;
    let place = |&ty: &Type| {
        if ty == Type::Float {
            return Place::Register;
        }
        words += 1;
        match words - 1 {
            0 => Place::Pinned,
            1..=WORD_REGISTERS => Place::Register,
            index => Place::Area(8 * (index - 1 - WORD_REGISTERS) as i32),
        }
    };
    types.iter().map(place).collect()
}

pub fn value_type(ty: Type) -> ir::Type {
    match ty {
        Type::Float => types::F64,
        Type::Bool => types::I8,
        _ => types::I64,
    }
}

/// Each call has the signature of what it passes, which need not be the callee's.
pub fn tail_signature(types: &[Type]) -> Signature {
    let passed = types.iter().zip(places(types)).filter(|&(_, place)| place == Place::Register);
    let params = passed.map(|(&ty, _)| AbiParam::new(value_type(ty))).collect();
    Signature { params, ..Signature::new(CallConv::Tail) }
}

pub fn c_signature(params: &[Type], result: Type) -> Signature {
    let param = |&ty: &Type| AbiParam::new(value_type(ty));
    Signature {
        params: params.iter().map(param).collect(),
        returns: (result != Type::Unit).then(|| param(&result)).into_iter().collect(),
        call_conv: CallConv::SystemV,
    }
}

pub fn signature(function: &Function) -> Signature {
    let params = function.types_of(function.params());
    match function.convention {
        Convention::Tail => tail_signature(&params),
        Convention::C => c_signature(&params, Type::Unit),
    }
}
