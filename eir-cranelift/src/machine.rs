//! Cranelift's description of the target.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use eir_ir::target::{Cpu, Error, Settings};

pub fn create(settings: &Settings) -> Result<OwnedTargetIsa, Error> {
    let (_, cpu) = settings.machine()?;
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if settings.level < 2 { "none" } else { "speed" }),
        ("is_pic", "true"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("unwind_info", "false"),
        // The calling convention rests on these two.
        ("preserve_frame_pointers", "true"),
        ("enable_pinned_reg", "true"),
    ] {
        flags.set(name, value).map_err(Error::internal)?;
    }
    let mut builder = isa::lookup(settings.triple.clone()).map_err(Error::internal)?;
    match cpu {
        Cpu::Generic | Cpu::X86V1 => {}
        Cpu::Native => {
            cranelift_native::infer_native_flags(&mut builder).map_err(Error::internal)?
        }
        Cpu::X86V2 | Cpu::X86V3 | Cpu::X86V4 => {
            builder.enable(&cpu.to_string()).map_err(Error::internal)?;
        }
    }
    builder.finish(settings::Flags::new(flags)).map_err(Error::internal)
}
