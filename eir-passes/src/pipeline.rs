//! The passes, in order.

use crate::link::{Linker, funs};
use crate::{Compiled, Job, Library, Manifest, Options, cps, lower, matching};
use eir_ir::{Program, Stage};
use std::time::{Duration, Instant};

pub fn optimisation_names() -> Vec<&'static str> {
    Vec::new()
}

struct Runner<'a> {
    options: &'a Options,
    timings: Vec<(&'static str, Duration)>,
}

impl Runner<'_> {
    fn step<T>(
        &mut self,
        name: &'static str,
        program: &mut Program,
        pass: impl FnOnce(&mut Program) -> T,
    ) -> T {
        let start = Instant::now();
        let result = pass(program);
        match self.timings.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += start.elapsed(),
            None => self.timings.push((name, start.elapsed())),
        }
        if self.options.verify
            && let Err(error) = eir_ir::verify(program)
        {
            panic!("after the pass {name}: {error}");
        }
        result
    }
}

pub fn compile(job: Job, library: &mut dyn Library) -> Compiled {
    let options = job.options;
    let mut runner = Runner { options, timings: Vec::new() };
    let mut manifest = Manifest::default();
    let mut program = Program::default();
    let mut linker = Linker::new(&job, library);
    runner.step("link", &mut program, |program| {
        (*program, manifest.refused) = linker.link_tagged(job.tagged);
    });
    manifest.entries = program.exports.iter().map(|name| name.mfa).collect();
    manifest.lambdas = runner.step("funs", &mut program, funs::resolve);
    manifest.linked = linker.linked_modules();
    manifest.trips = linker.trips(&program, manifest.entries.len());
    if options.until >= Stage::Cps {
        runner.step("polls", &mut program, cps::polls::run);
        runner.step("cps", &mut program, cps::run);
    }
    if options.until >= Stage::Low {
        runner.step("lower", &mut program, |program| {
            lower::run(program, &mut manifest, job.companion, options.release);
        });
    }
    Compiled { program, manifest, timings: runner.timings }
}

/// Runs one pass by name, for tests.
pub fn run_pass(name: &str, program: &mut Program, options: &Options) -> Result<(), String> {
    match name {
        "match" => program.functions.values_mut().for_each(matching::run),
        "polls" => cps::polls::run(program),
        "cps" => cps::run(program),
        "lower" => lower::run(program, &mut Manifest::default(), "companion", options.release),
        _ => return Err(format!("there is no pass named {name}")),
    }
    Ok(())
}
