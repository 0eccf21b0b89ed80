//! LLVM's description of the target.

use eir_ir::target::{Cpu, Error, Isa, Settings};
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode};
use inkwell::targets::{Target, TargetMachine, TargetTriple};
use std::ffi::CStr;
use std::sync::Once;

/// LLVM takes these only as a command line, which holds for the whole process.
const OPTIONS: &[&CStr] = &[
    c"eirc",
    // Ways into the middle of loops make them irreducible. There the usual estimate of frequencies
    // takes cold blocks for hot ones, and the usual layout, which goes loop by loop, mixes the two.
    c"-use-iterative-bfi-inference",
    c"-enable-ext-tsp-block-placement",
    // Rough frequencies will do. The default precision adds half to the compile time.
    c"-iterative-bfi-precision=1e-6",
    c"-iterative-bfi-max-iterations-per-block=100",
    // It gives the heap pointer and the limit extra counters, which cost registers.
    c"-disable-lsr",
    // A few comparisons are predicted better than an indirect jump, above all for returns.
    c"-min-jump-table-entries=8",
    // Tests of tags are predictable, so two jumps beat combining their flags.
    c"-x86-br-merging-base-cost=-1",
    // There are no variables to track, but the newer way of tracking them takes its time even so.
    c"-experimental-debug-variable-locations=false",
    // Both searches are quadratic, and a function can have hundreds of cold exits that end alike.
    c"-tail-merge-threshold=10",
    c"-ext-tsp-chain-split-threshold=32",
];

#[allow(unsafe_code)]
fn set_options() {
    let arguments: Vec<_> = OPTIONS.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the count is the array's, and all the strings are static and end in a zero.
    unsafe { LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr()) }
}

pub fn create(settings: &Settings) -> Result<TargetMachine, Error> {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        set_options();
        let config =
            InitializationConfig { disassembler: false, ..InitializationConfig::default() };
        Target::initialize_x86(&config);
        Target::initialize_aarch64(&config);
    });
    let (isa, cpu) = settings.machine()?;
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
