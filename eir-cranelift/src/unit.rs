//! An object file's symbols: its functions, its data and what it takes from outside.

use crate::{Job, convention, debug};
use cranelift_codegen::ir::{Signature, UserExternalName};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_module::{DataDescription, DataId, FuncId, FuncOrDataId, Linkage, Module};
use cranelift_module::{ModuleReloc, ModuleRelocTarget, default_libcall_names};
use cranelift_object::object::SymbolScope;
use cranelift_object::{ObjectBuilder, ObjectModule};
use eir_ir::target::Error;
use eir_ir::{Atom, Convention, Data, DataItem, FuncName, Function, Program};
use rustc_hash::FxHashMap;

const WORD_BYTES: usize = 8;
const FUNCTION_ALIGNMENT: u64 = 16;

pub struct Unit {
    module: ObjectModule,
    functions: FxHashMap<FuncName, FuncId>,
    /// What the runtime is to define.
    imports: Vec<Atom>,
}

/// As `cranelift_module` numbers them.
fn external_name(id: FuncOrDataId) -> UserExternalName {
    match id {
        FuncOrDataId::Func(id) => UserExternalName::new(0, id.as_u32()),
        FuncOrDataId::Data(id) => UserExternalName::new(1, id.as_u32()),
    }
}

impl Unit {
    pub fn new(isa: OwnedTargetIsa, program: &Program) -> Result<Unit, Error> {
        let builder = ObjectBuilder::new(isa, "eir", default_libcall_names());
        let module = ObjectModule::new(builder.map_err(Error::internal)?);
        let mut unit = Unit { module, functions: FxHashMap::default(), imports: Vec::new() };
        let ids = program.data.iter().map(|data| {
            let linkage = if data.public { Linkage::Hidden } else { Linkage::Local };
            let id = unit.module.declare_data(data.symbol.as_str(), linkage, data.writable, false);
            id.map_err(Error::internal)
        });
        let ids: Vec<_> = ids.collect::<Result<_, _>>()?;
        program.functions.values().try_for_each(|function| unit.declare(function))?;
        program.data.iter().zip(ids).try_for_each(|(data, id)| unit.define_data(data, id))?;
        Ok(unit)
    }

    fn declare(&mut self, function: &Function) -> Result<(), Error> {
        let mut symbol = function.symbol();
        // `'a.b':c` and `a:'b.c'` read alike.
        while self.module.get_name(&symbol).is_some() {
            symbol.push('\'');
        }
        let is_c = function.convention == Convention::C;
        let linkage = if is_c { Linkage::Hidden } else { Linkage::Local };
        let id = self.module.declare_function(&symbol, linkage, &convention::signature(function));
        self.functions.insert(function.name, id.map_err(Error::internal)?);
        Ok(())
    }

    fn define_data(&mut self, data: &Data, id: DataId) -> Result<(), Error> {
        let mut description = DataDescription::new();
        let mut bytes = Vec::new();
        for item in &data.items {
            let offset = u32::try_from(bytes.len()).map_err(Error::internal)?;
            match item {
                DataItem::Word(word) => bytes.extend(word.to_le_bytes()),
                DataItem::Bytes(text) => {
                    bytes.extend(text);
                    bytes.resize(bytes.len().next_multiple_of(WORD_BYTES), 0);
                }
                DataItem::ZeroWords(count) => bytes.resize(bytes.len() + count * WORD_BYTES, 0),
                DataItem::Data(symbol) => {
                    let UserExternalName { namespace, index } = self.symbol(*symbol)?;
                    let target = ModuleRelocTarget::user(namespace, index);
                    let target = description.import_global_value(target);
                    description.write_data_addr(offset, target, 0);
                    bytes.extend([0; WORD_BYTES]);
                }
                DataItem::Function(name) => {
                    let target =
                        self.module.declare_func_in_data(self.functions[name], &mut description);
                    description.write_function_addr(offset, target);
                    bytes.extend([0; WORD_BYTES]);
                }
            }
        }
        description.define(bytes.into());
        description.set_align(WORD_BYTES as u64);
        self.module.define_data(id, &description).map_err(Error::internal)
    }

    pub fn function(&self, name: FuncName) -> UserExternalName {
        external_name(FuncOrDataId::Func(self.functions[&name]))
    }

    /// A symbol of this program, or else of the runtime.
    pub fn symbol(&mut self, name: Atom) -> Result<UserExternalName, Error> {
        if self.module.get_name(name.as_str()).is_none() {
            self.imports.push(name);
        }
        self.foreign(name)
    }

    /// A symbol that may be in another library.
    pub fn foreign(&mut self, name: Atom) -> Result<UserExternalName, Error> {
        if let Some(id) = self.module.get_name(name.as_str()) {
            return Ok(external_name(id));
        }
        // Each use brings its own signature.
        let signature = Signature::new(CallConv::SystemV);
        let id = self.module.declare_function(name.as_str(), Linkage::Import, &signature);
        Ok(external_name(FuncOrDataId::Func(id.map_err(Error::internal)?)))
    }

    pub fn finish(mut self, jobs: &[Job]) -> Result<Vec<u8>, Error> {
        for Job { function, context, .. } in jobs {
            let id = self.functions[&function.name];
            let code = context.compiled_code().ok_or_else(|| Error::internal("no code"))?;
            let relocs = code.buffer.relocs().iter();
            let relocs: Vec<_> = relocs
                .map(|reloc| ModuleReloc::from_mach_reloc(reloc, &context.func, id))
                .collect();
            let alignment = FUNCTION_ALIGNMENT.max(code.buffer.min_alignment.into());
            self.module
                .define_function_bytes(id, alignment, code.code_buffer(), &relocs)
                .map_err(Error::internal)?;
        }
        let mut product = self.module.finish();
        for name in &self.imports {
            if let Some(symbol) = product.object.symbol_id(name.as_str().as_bytes()) {
                product.object.symbol_mut(symbol).scope = SymbolScope::Linkage;
            }
        }
        let symbols =
            jobs.iter().map(|job| product.function_symbol(self.functions[&job.function.name]));
        let symbols: Vec<_> = symbols.collect();
        debug::add(&mut product.object, jobs, &symbols)?;
        product.emit().map_err(Error::internal)
    }
}
