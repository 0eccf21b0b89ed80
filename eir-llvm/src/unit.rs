//! A module's symbols: its functions, its data and what it takes from outside.

use crate::control::Translator;
use crate::debug::DebugInfo;
use crate::parts::Part;
use crate::{Built, fault};
use eir_ir::target::{Cpu, Settings};
use eir_ir::{Atom, Convention, Data, DataItem, FuncName, Function, Program, Type};
use eir_ir::{TAIL_FLOATS, TAIL_WORDS};
use inkwell::GlobalVisibility;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValueEnum, FunctionValue, GlobalValue, PointerValue};
use rustc_hash::FxHashMap;

/// LLVM's number for `preserve_nonecc`, under which the callee saves no register and every argument
/// of ours gets one.
pub const PRESERVE_NONE: u32 = 21;
pub const PRESERVE_MOST: u32 = 14;

const WORD_BYTES: usize = 8;

pub struct Unit<'m, 'c> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    /// A guaranteed tail call needs caller and callee to have one prototype, so all have this one.
    pub tail_type: FunctionType<'c>,
    pub functions: FxHashMap<FuncName, FunctionValue<'c>>,
    symbols: FxHashMap<Atom, GlobalValue<'c>>,
    part: &'m Part,
}

pub fn translate<'c>(
    context: &'c Context,
    module: &Module<'c>,
    program: &Program,
    part: &Part,
    settings: &Settings,
) -> Built<()> {
    let mut params = vec![context.i64_type().into(); TAIL_WORDS];
    params.extend([BasicMetadataTypeEnum::from(context.f64_type()); TAIL_FLOATS]);
    let mut unit = Unit {
        context,
        module,
        tail_type: context.void_type().fn_type(&params, false),
        functions: FxHashMap::default(),
        symbols: FxHashMap::default(),
        part,
    };
    let is_native = matches!(settings.machine(), Ok((_, Cpu::Native)));
    let globals: Vec<_> = program.data.iter().map(|data| unit.declare_data(data)).collect();
    for function in program.functions.values() {
        let declared = unit.declare_function(function);
        if !is_native {
            // Otherwise LLVM tunes for the oldest CPU that can run the code.
            let tuning = context.create_string_attribute("tune-cpu", "generic");
            declared.add_attribute(AttributeLoc::Function, tuning);
        }
    }
    // The other parts only read a constant's value.
    for (data, global) in program.data.iter().zip(globals) {
        if !part.has_data() {
            if data.writable {
                continue;
            }
            global.set_linkage(Linkage::AvailableExternally);
        }
        let items: Vec<_> = data.items.iter().map(|item| unit.item(item)).collect();
        global.set_initializer(&context.const_struct(&items, true));
    }
    let mut debug = DebugInfo::new(context, module, program);
    for function in program.functions.values().filter(|function| part.has(function)) {
        Translator::run(&mut unit, &mut debug, function)?;
    }
    debug.finish();
    Ok(())
}

impl<'c> Unit<'_, 'c> {
    pub fn value_type(&self, ty: Type) -> BasicTypeEnum<'c> {
        match ty {
            Type::Float => self.context.f64_type().into(),
            Type::Bool => self.context.bool_type().into(),
            _ => self.context.i64_type().into(),
        }
    }

    pub fn c_type(&self, params: &[Type], result: Type) -> FunctionType<'c> {
        let params: Vec<_> = params.iter().map(|&ty| self.value_type(ty).into()).collect();
        match result {
            Type::Unit => self.context.void_type().fn_type(&params, false),
            _ => self.value_type(result).fn_type(&params, false),
        }
    }

    /// An attribute with no argument, or with 0: `memory` then means `memory(none)`.
    pub fn attribute(&self, name: &str) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0)
    }

    fn add_attributes(&self, function: FunctionValue, names: &[&str]) {
        for name in names {
            function.add_attribute(AttributeLoc::Function, self.attribute(name));
        }
    }

    fn declare_function(&mut self, function: &Function) -> FunctionValue<'c> {
        let symbol = function.symbol();
        let declared = if function.convention == Convention::Tail {
            let tail = self.module.add_function(&symbol, self.tail_type, None);
            self.keep_private(tail.as_global_value());
            tail.set_call_conventions(PRESERVE_NONE);
            tail
        } else {
            let ty = self.c_type(&function.types_of(function.params()), Type::Unit);
            let public = self.module.add_function(&symbol, ty, None);
            self.share(function.name.mfa.name, public.as_global_value());
            public
        };
        self.add_attributes(declared, &["nounwind", "noinline"]);
        self.functions.insert(function.name, declared);
        if !self.part.has(function) {
            return declared;
        }
        // LLVM works out frequencies with care only for a function that seems to have a profile.
        let count = self.context.i64_type().const_int(1 << 20, false);
        let profile = [self.context.metadata_string("function_entry_count").into(), count.into()];
        let profile = self.context.metadata_node(&profile);
        declared.as_global_value().set_metadata(profile, self.context.get_kind_id("prof"));
        declared
    }

    /// Every part declares the same symbols in the same order, so LLVM renames a clash alike in each.
    fn keep_private(&self, global: GlobalValue<'c>) {
        match self.part {
            Part::Whole => global.set_linkage(Linkage::Internal),
            Part::Share { .. } => global.set_visibility(GlobalVisibility::Hidden),
        }
    }

    /// Makes a symbol known to the rest of the library, but not beyond it.
    fn share(&mut self, symbol: Atom, global: GlobalValue<'c>) {
        global.set_visibility(GlobalVisibility::Hidden);
        self.symbols.insert(symbol, global);
    }

    fn declare_data(&mut self, data: &Data) -> GlobalValue<'c> {
        let pointer = self.context.ptr_type(Default::default()).into();
        let field = |item: &DataItem| match item {
            DataItem::Data(_) | DataItem::Function(_) => pointer,
            _ => self.item(item).get_type(),
        };
        let fields: Vec<_> = data.items.iter().map(field).collect();
        let ty = self.context.struct_type(&fields, true);
        let global = self.module.add_global(ty, None, data.symbol.as_str());
        global.set_alignment(WORD_BYTES as u32);
        global.set_constant(!data.writable);
        if data.public {
            self.share(data.symbol, global);
        } else {
            self.keep_private(global);
            self.symbols.insert(data.symbol, global);
        }
        global
    }

    fn item(&self, item: &DataItem) -> BasicValueEnum<'c> {
        let word = self.context.i64_type();
        match item {
            DataItem::Word(value) => word.const_int(*value, false).into(),
            DataItem::Bytes(bytes) => {
                let mut padded = bytes.clone();
                padded.resize(bytes.len().next_multiple_of(WORD_BYTES), 0);
                self.context.const_string(&padded, false).into()
            }
            DataItem::ZeroWords(count) => word.array_type(*count as u32).const_zero().into(),
            DataItem::Data(symbol) => self.symbols[symbol].as_pointer_value().into(),
            DataItem::Function(name) => {
                self.functions[name].as_global_value().as_pointer_value().into()
            }
        }
    }

    /// A symbol of this program, or else of the runtime; `ty` is given if it is to be called.
    pub fn symbol(&mut self, name: Atom, ty: Option<FunctionType<'c>>) -> PointerValue<'c> {
        if !self.symbols.contains_key(&name) {
            let unknown = self.context.i8_type().array_type(0);
            let global = match ty {
                Some(ty) => self.module.add_function(name.as_str(), ty, None).as_global_value(),
                None => self.module.add_global(unknown, None, name.as_str()),
            };
            self.share(name, global);
        }
        self.symbols[&name].as_pointer_value()
    }

    /// A way to call `name` that keeps the caller's registers, so that hot code need not make room
    /// for a call that it seldom makes.
    pub fn thunk(&mut self, name: Atom, ty: FunctionType<'c>) -> Built<PointerValue<'c>> {
        let symbol = format!("{}.cold", name.as_str());
        if let Some(thunk) = self.module.get_function(&symbol) {
            return Ok(thunk.as_global_value().as_pointer_value());
        }
        let thunk = self.module.add_function(&symbol, ty, Some(Linkage::Internal));
        thunk.set_call_conventions(PRESERVE_MOST);
        self.add_attributes(thunk, &["nounwind", "noinline"]);
        let builder = self.context.create_builder();
        builder.position_at_end(self.context.append_basic_block(thunk, ""));
        let args: Vec<_> = thunk.get_param_iter().map(Into::into).collect();
        let call = builder.build_indirect_call(ty, self.symbol(name, Some(ty)), &args, "")?;
        let result = call.try_as_basic_value().basic();
        builder.build_return(result.as_ref().map(|value| value as _))?;
        Ok(thunk.as_global_value().as_pointer_value())
    }

    /// A function of the C library. LLVM's own idea of its result could differ from the library's.
    pub fn math(&self, name: Atom, ty: FunctionType<'c>) -> PointerValue<'c> {
        let function = self.module.get_function(name.as_str()).unwrap_or_else(|| {
            let function = self.module.add_function(name.as_str(), ty, None);
            let names = ["nobuiltin", "memory", "nounwind", "willreturn", "nonlazybind"];
            self.add_attributes(function, &names);
            function
        });
        function.as_global_value().as_pointer_value()
    }

    pub fn intrinsic(&self, name: &str, ty: BasicTypeEnum<'c>) -> Built<FunctionValue<'c>> {
        inkwell::intrinsics::Intrinsic::find(name)
            .and_then(|intrinsic| intrinsic.get_declaration(self.module, &[ty]))
            .ok_or_else(|| fault(format!("LLVM has no {name}")))
    }
}
