//! Lowered IR to machine code, through Cranelift. Nothing here knows Erlang.

mod control;
mod convention;
mod debug;
mod instruction;
mod machine;
mod switch;
mod unit;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::TargetIsa;
pub use eir_ir::target::{Error, Output, Settings};
use eir_ir::{Function, Loc, Program};
use std::sync::{Mutex, PoisonError};
use unit::Unit;

/// A function on its way to machine code.
struct Job<'p> {
    function: &'p Function,
    context: Context,
    /// Indexed by Cranelift's source locations.
    locs: Vec<Loc>,
}

/// Its assembly is Cranelift's listing, for people to read.
pub fn emit(program: &Program, settings: &Settings) -> Result<Vec<u8>, Error> {
    let isa = machine::create(settings)?;
    eir_ir::target::check_lowered(program)?;
    let mut unit = Unit::new(isa.clone(), program)?;
    let mut jobs = Vec::new();
    for function in program.functions.values() {
        let (clif, locs) = control::translate(&mut unit, function)?;
        let mut context = Context::for_function(clif);
        context.set_disasm(settings.output == Output::Assembly);
        jobs.push(Job { function, context, locs });
    }
    if settings.output == Output::Ir {
        return Ok(listing(&jobs, |context| Some(context.func.to_string())));
    }
    compile(&*isa, jobs.iter_mut().map(|job| &mut job.context).collect())?;
    if settings.output == Output::Assembly {
        return Ok(listing(&jobs, |context| context.compiled_code()?.vcode.clone()));
    }
    unit.finish(&jobs)
}

fn listing(jobs: &[Job], text: impl Fn(&Context) -> Option<String>) -> Vec<u8> {
    let section = |job: &Job| {
        format!("; {}\n{}\n", job.function.symbol(), text(&job.context).unwrap_or_default())
    };
    jobs.iter().map(section).collect::<String>().into_bytes()
}

/// Compiles on every core, the largest functions first.
fn compile(isa: &dyn TargetIsa, mut contexts: Vec<&mut Context>) -> Result<(), Error> {
    contexts.sort_by_key(|context| context.func.dfg.num_insts());
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(contexts.len());
    let queue = Mutex::new(contexts);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let work = || {
        while let Some(context) = next() {
            let result = context.compile(isa, &mut ControlPlane::default());
            result.map_err(|error| Error::internal(format!("{:?}", error.inner)))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let mut results = workers.into_iter().map(|worker| worker.join());
        results
            .try_for_each(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
