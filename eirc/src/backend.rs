//! Choosing a code generator.

use anyhow::Result;
use clap::ValueEnum;
use eir_ir::Program;
use eir_ir::target::Settings;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    /// The fastest code
    #[cfg_attr(feature = "llvm", default)]
    Llvm,
    /// The fastest builds
    #[cfg_attr(not(feature = "llvm"), default)]
    Cranelift,
}

impl Backend {
    pub fn objects(self, program: &Program, settings: &Settings) -> Result<Vec<Vec<u8>>> {
        #[cfg(feature = "llvm")]
        if self == Backend::Llvm {
            return Ok(eir_llvm::emit_objects(program, settings)?);
        }
        Ok(vec![self.emit(program, settings)?])
    }

    pub fn emit(self, program: &Program, settings: &Settings) -> Result<Vec<u8>> {
        match self {
            #[cfg(feature = "llvm")]
            Backend::Llvm => Ok(eir_llvm::emit(program, settings)?),
            #[cfg(not(feature = "llvm"))]
            Backend::Llvm => {
                anyhow::bail!("this eirc was built without LLVM; use the cranelift back end")
            }
            Backend::Cranelift => Ok(eir_cranelift::emit(program, settings)?),
        }
    }
}
