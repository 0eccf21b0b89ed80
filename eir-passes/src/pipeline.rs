//! The passes, in order.

use crate::analysis::size;
use crate::edit::drop_unreached;
use crate::link::{Linker, funs};
use crate::opt::inline::{self, Appetite};
use crate::opt::specialise::Specialiser;
use crate::opt::types::Goals;
use crate::opt::{
    self, branches, finite, loops, owned, peel, recursion, simplify, sink, speculate, unbox,
};
use crate::{Compiled, Job, Library, Manifest, Options, cps, lower, matching};
use eir_ir::{Function, Program, Stage};
use std::time::{Duration, Instant};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

/// Inlining and specialisation stop when the program has this size, and so many times that of the code
/// that was linked. Funs that build funs, as parser combinators do, would double it in every round.
const BASE_SIZE: usize = 2000;
const GROWTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Optimisation {
    Simplify,
    Loops,
    Branches,
    FieldErrors,
    Inline,
    Specialise,
    Types,
    Select,
    Thread,
    ListLoops,
    Unbox,
    Sink,
    Recursion,
    Speculate,
    FiniteChecks,
    Peel,
    ByteClasses,
    InPlace,
    Fuse,
    HandOver,
}
use Optimisation::*;

impl Optimisation {
    /// The lowest `-O` at which it runs.
    fn level(self) -> u8 {
        match self {
            Simplify | Loops | Branches | FieldErrors | Inline | Specialise | Types | Select => 1,
            _ => 2,
        }
    }
}

pub fn optimisation_names() -> Vec<&'static str> {
    Optimisation::iter().map(Into::into).collect()
}

struct Runner<'a> {
    options: &'a Options,
    program: Program,
    specialiser: Specialiser,
    linked_size: usize,
    timings: Vec<(&'static str, Duration)>,
}

pub fn compile(job: Job, library: &mut dyn Library) -> Compiled {
    let options = job.options;
    let mut runner = Runner::new(options, Program::default());
    let mut manifest = Manifest::default();
    let mut linker = Linker::new(&job, library);
    runner.step("link", |program| (*program, manifest.refused) = linker.link_tagged(job.tagged));
    manifest.entries = runner.program.exports.iter().map(|name| name.mfa).collect();
    runner.linked_size = runner.size();

    // These two look for calls as they were written.
    for (optimisation, pass) in
        [(Fuse, Linker::fuse as fn(&mut _, &mut _)), (HandOver, Linker::hand_over)]
    {
        if runner.is_on(optimisation) {
            runner.step(optimisation.into(), |program| pass(&mut linker, program));
        }
    }
    runner.all(&[Simplify, FieldErrors, Loops, Branches]);
    runner.remove_funs(&mut linker, Appetite::Light);
    runner.step("proofs", opt::end_proofs);
    runner.run(Types);
    // Lists are built in loops before those are inlined, and only then do funs in tuples come to light.
    runner.run(ListLoops);
    runner.remove_funs(&mut linker, Appetite::Full);
    runner.run(ListLoops);
    runner.until_settled(3, &[Unbox, Types]);
    runner.remove_funs(&mut linker, Appetite::Full);
    runner.step("proofs", opt::end_proofs);
    runner.all(&[Types, Sink]);
    manifest.lambdas = runner.step("funs", |program| linker.close(program));
    // Closing has linked the functions that are held as funs.
    runner.step("proofs", opt::end_proofs);
    runner.inline(Appetite::Full);
    runner.all(&[Recursion, Branches]);
    runner.until_settled(4, &[Types, Unbox]);

    // Speculation comes when all that can be proved has been, and no more code will move into a loop.
    runner.all(&[Sink, Speculate]);
    runner.until_settled(2, &[Types]);
    runner.until_settled(3, &[Unbox, Types]);
    runner.step("starts", opt::fix_starts);
    runner.all(&[Types, FiniteChecks, Sink, Peel, Types, Sink, Branches, ByteClasses, InPlace]);
    if runner.is_on(Types) {
        let goals =
            Goals { release: options.release, select: false, thread: false, mark_offsets: true };
        runner.step("offsets", |program| opt::use_types(program, goals));
    }
    runner.step("unreached", drop_unreached);
    manifest.linked = linker.linked_modules();
    manifest.trips = linker.trips(&runner.program, manifest.entries.len());

    if options.until >= Stage::Cps {
        runner.step("polls", cps::polls::run);
        runner.step("cps", cps::run);
    }
    if options.until >= Stage::Low {
        runner.step("lower", |program| {
            lower::run(program, &mut manifest, job.companion, options.release)
        });
    }
    Compiled { program: runner.program, manifest, timings: runner.timings }
}

impl<'a> Runner<'a> {
    fn new(options: &'a Options, program: Program) -> Runner<'a> {
        let (specialiser, linked_size, timings) = Default::default();
        Runner { options, program, specialiser, linked_size, timings }
    }

    fn size(&self) -> usize {
        self.program.functions.values().map(size).sum()
    }

    fn room(&self) -> usize {
        (BASE_SIZE + GROWTH * self.linked_size).saturating_sub(self.size())
    }

    fn step<T>(&mut self, name: &'static str, pass: impl FnOnce(&mut Program) -> T) -> T {
        let start = Instant::now();
        let result = pass(&mut self.program);
        if self.program.stage == Stage::Opt {
            funs::leave_late_calls_to_vm(&mut self.program);
        }
        match self.timings.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += start.elapsed(),
            None => self.timings.push((name, start.elapsed())),
        }
        if self.options.verify
            && let Err(error) = eir_ir::verify(&self.program)
        {
            panic!("after the pass {name}: {error}");
        }
        result
    }

    fn is_on(&self, optimisation: Optimisation) -> bool {
        let name: &str = optimisation.into();
        self.options.level >= optimisation.level()
            && !self.options.disabled.iter().any(|it| it == name)
    }

    /// Whether it has done anything that another round could build on.
    fn run(&mut self, optimisation: Optimisation) -> bool {
        if !self.is_on(optimisation) {
            return false;
        }
        let release = self.options.release;
        let goals = Goals {
            release,
            select: self.is_on(Select),
            thread: self.is_on(Thread),
            mark_offsets: false,
        };
        let (mut specialiser, room) = (std::mem::take(&mut self.specialiser), self.room());
        let changed = self.step(optimisation.into(), |program| {
            let mut each = |pass: fn(&mut Function)| program.functions.values_mut().for_each(pass);
            match optimisation {
                Simplify => each(simplify::run),
                Loops => each(|function| {
                    if loops::from_tail_calls(function) {
                        simplify::run(function);
                    }
                }),
                Branches => each(branches::run),
                FieldErrors => opt::field_errors::run(program),
                Sink => each(sink::run),
                FiniteChecks => each(finite::run),
                Peel => each(peel::run),
                ByteClasses => each(opt::byte_classes::run),
                Recursion => recursion::run(program),
                Speculate => speculate::run(program, release),
                InPlace => owned::run(program),
                // They need the linker.
                Fuse | HandOver => {}
                Inline => return inline::run(program, Appetite::Full, room),
                Specialise => return specialiser.run(program, room),
                Types | Select | Thread => return opt::use_types(program, goals),
                ListLoops => return loops::from_list_recursion(program),
                Unbox => return unbox::run(program),
            }
            false
        });
        self.specialiser = specialiser;
        changed
    }

    fn all(&mut self, optimisations: &[Optimisation]) -> bool {
        optimisations.iter().fold(false, |changed, &next| self.run(next) | changed)
    }

    fn until_settled(&mut self, rounds: usize, optimisations: &[Optimisation]) {
        (0..rounds).take_while(|_| self.all(optimisations)).for_each(drop);
    }

    fn inline(&mut self, appetite: Appetite) -> bool {
        let room = self.room();
        self.is_on(Inline) && self.step("inline", |program| inline::run(program, appetite, room))
    }

    /// Inlining shows which fun a call gets, and specialising for it gives more to inline.
    fn remove_funs(&mut self, linker: &mut Linker, appetite: Appetite) {
        const MAX_ROUNDS: usize = 10;
        for _ in 0..MAX_ROUNDS {
            // A fun that only cold code needs is made there, and so does not count as a caller.
            if appetite == Appetite::Full {
                self.run(Sink);
            }
            let mut changed = self.inline(appetite);
            self.run(Types);
            changed |= self.run(Specialise);
            let before = self.size();
            changed |= self.step("link", |program| linker.link(program));
            self.linked_size += self.size().saturating_sub(before);
            if !changed {
                break;
            }
            self.all(&[Loops]);
        }
    }
}

/// Runs one pass by name, for tests.
pub fn run_pass(name: &str, program: &mut Program, options: &Options) -> Result<(), String> {
    match name {
        "match" => program.functions.values_mut().for_each(matching::run),
        "funs" => drop(funs::resolve(program, program.exports.len())),
        "polls" => cps::polls::run(program),
        "cps" => cps::run(program),
        "lower" => lower::run(program, &mut Manifest::default(), "companion", options.release),
        _ => {
            let optimisation =
                name.parse().map_err(|_| format!("there is no pass named {name}"))?;
            program.functions.values_mut().for_each(crate::edit::tidy);
            let mut runner = Runner::new(options, std::mem::take(program));
            runner.run(optimisation);
            *program = runner.program;
        }
    }
    Ok(())
}
