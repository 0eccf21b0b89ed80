//! LLVM's description of the target.

use eir_ir::target::{Cpu, Error, Isa, Settings};
use inkwell::OptimizationLevel;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode};
use inkwell::targets::{Target, TargetMachine, TargetTriple};

pub fn create(settings: &Settings) -> Result<TargetMachine, Error> {
    let (isa, cpu) = settings.machine()?;
    let config = InitializationConfig { disassembler: false, ..InitializationConfig::default() };
    match isa {
        Isa::X86_64 => Target::initialize_x86(&config),
        Isa::Aarch64 => Target::initialize_aarch64(&config),
    }
    let (name, features) = match (isa, cpu) {
        (_, Cpu::Native) => (
            TargetMachine::get_host_cpu_name().to_string(),
            TargetMachine::get_host_cpu_features().to_string(),
        ),
        (Isa::X86_64, Cpu::Generic) => (Cpu::X86V1.to_string(), String::new()),
        _ => (cpu.to_string(), String::new()),
    };
    let level = match settings.level {
        // With `None`, the register allocator finds no register for an indirect call's target.
        0 | 1 => OptimizationLevel::Less,
        2 => OptimizationLevel::Default,
        _ => OptimizationLevel::Aggressive,
    };
    let triple = TargetTriple::create(&settings.triple.to_string());
    Target::from_triple(&triple)
        .map_err(|cause| Error(format!("this LLVM has no target {}: {cause}", settings.triple)))?
        .create_target_machine(&triple, &name, &features, level, RelocMode::PIC, CodeModel::Small)
        .ok_or_else(|| Error(format!("LLVM cannot make code for {}", settings.triple)))
}
