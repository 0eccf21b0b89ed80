//! Lowered IR to machine code, through LLVM. Nothing here knows Erlang.

mod control;
mod debug;
mod instruction;
mod machine;
mod parts;
mod unit;

use eir_ir::Program;
pub use eir_ir::target::{Error, Output, Settings};
use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::FileType;
use parts::Part;
use std::{panic, thread};

/// LLVM recurses over long blocks. Only the pages that are touched take memory.
const STACK_BYTES: usize = 64 << 20;

/// The program is already optimised as a whole, so these only tidy what lowering expanded. Nothing
/// inlines, unrolls or vectorises.
fn pipeline(level: u8) -> Option<String> {
    // With no bonus, a chain of tests stays a chain of branches.
    const SIMPLIFY: &str = "simplifycfg<bonus-inst-threshold=0>";
    const COMBINE: &str = "instcombine<no-verify-fixpoint>";
    let passes: &[&str] = match level {
        0 => return None,
        1 => &[SIMPLIFY, "early-cse"],
        _ => &[
            SIMPLIFY,
            "early-cse",
            COMBINE,
            "jump-threading",
            "correlated-propagation",
            "loop-mssa(licm)",
            COMBINE,
            "adce",
            SIMPLIFY,
        ],
    };
    Some(format!("function({})", passes.join(",")))
}

pub fn emit(program: &Program, settings: &Settings) -> Result<Vec<u8>, Error> {
    eir_ir::target::check_lowered(program)?;
    emit_part(program, &Part::Whole, settings)
}

/// As `emit`, but a large program becomes several objects, which are made side by side.
pub fn emit_objects(program: &Program, settings: &Settings) -> Result<Vec<Vec<u8>>, Error> {
    eir_ir::target::check_lowered(program)?;
    let parts = parts::split(program);
    thread::scope(|scope| {
        let start = |part| {
            let work = move || emit_part(program, part, settings);
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
        };
        let workers: Result<Vec<_>, _> = parts.iter().map(start).collect();
        let joined = workers.map_err(Error::internal)?.into_iter().map(|worker| worker.join());
        joined.map(|result| result.unwrap_or_else(|fault| panic::resume_unwind(fault))).collect()
    })
}

fn emit_part(program: &Program, part: &Part, settings: &Settings) -> Result<Vec<u8>, Error> {
    let machine = machine::create(settings)?;
    let context = Context::create();
    let module = context.create_module("eir");
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    unit::translate(&context, &module, program, part, settings).map_err(|Fault(error)| error)?;
    if cfg!(debug_assertions) {
        module.verify().map_err(Error::internal)?;
    }
    if let Some(passes) = pipeline(settings.level) {
        module
            .run_passes(&passes, &machine, PassBuilderOptions::create())
            .map_err(Error::internal)?;
    }
    let file_type = match settings.output {
        Output::Ir => return Ok(module.print_to_string().to_bytes().to_vec()),
        Output::Assembly => FileType::Assembly,
        Output::Object => FileType::Object,
    };
    machine.set_asm_verbosity(true);
    let buffer = machine.write_to_memory_buffer(&module, file_type).map_err(Error::internal)?;
    Ok(buffer.as_slice().to_vec())
}

/// Lets `?` pass on the errors of inkwell, none of which verified code causes.
struct Fault(Error);

type Built<T> = Result<T, Fault>;

fn fault(cause: impl std::fmt::Display) -> Fault {
    Fault(Error::internal(cause))
}

impl From<BuilderError> for Fault {
    fn from(error: BuilderError) -> Fault {
        fault(error)
    }
}
