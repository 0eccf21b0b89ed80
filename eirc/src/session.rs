//! One run of the command, from the inputs to what is printed or written.

use crate::cache::{self, Cache};
use crate::cli::{Cli, Emit};
use crate::etf::{Term, tuple};
use crate::input::{self, Unit};
use crate::library::Modules;
use crate::otp::{self, Otp};
use crate::output::{self, Built};
use crate::{cpu, explain, link, manifest};
use anyhow::{Context, Result, bail, ensure};
use eir_abi::layout::Release;
use eir_ir::target::{Output, Settings};
use eir_ir::{Atom, DataItem, Graph, Program, Stage};
use eir_passes::{Compiled, Job, Options};
use indexmap::IndexMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, iter};
use target_lexicon::Triple;

const BUILD_ID_SYMBOL: &str = "eir_build_id";

type Asked = IndexMap<Atom, Term>;

pub fn run(cli: &Cli) -> Result<()> {
    let mut session = Session::start(cli)?;
    let mut units: Vec<Unit> = Vec::new();
    for file in &cli.files {
        let unit = session.timed("compile to BEAM", |s| input::open(file, cli, &mut s.otp))?;
        let is_repeated = units.iter().any(|earlier| earlier.module == unit.module);
        ensure!(
            !is_repeated,
            "{}: another input is the module {} too",
            file.display(),
            unit.module
        );
        units.push(unit);
    }
    if cli.explain {
        units.iter().try_for_each(|unit| session.explain(unit))?;
    }
    match (cli.emit, &cli.output) {
        (Some(stage), _) => units.iter().try_for_each(|unit| session.emit(unit, stage))?,
        (None, None) => {}
        (None, Some(directory)) => {
            link::check_target(cli)?;
            units.iter().try_for_each(output::check_name)?;
            let build = |unit| session.build(&unit).map(|built| (unit, built));
            output::install(directory, &units.into_iter().map(build).collect::<Result<Vec<_>>>()?)?;
        }
    }
    if cli.time_passes {
        let total = ("total", session.started.elapsed());
        for (step, time) in session.timings.into_iter().chain([total]) {
            eprintln!("{:>10.1} ms  {step}", time.as_secs_f64() * 1000.0);
        }
    }
    Ok(())
}

struct Session<'a> {
    cli: &'a Cli,
    otp: Otp,
    cache: Cache,
    release: Release,
    toolchain: Vec<u8>,
    cpu_features: Vec<String>,
    started: Instant,
    timings: IndexMap<&'static str, Duration>,
}

fn settings(cli: &Cli, output: Output) -> Settings {
    let triple = cli.target.clone().unwrap_or_else(Triple::host);
    Settings { triple, cpu: cli.cpu.clone(), level: cli.level, output }
}

impl Session<'_> {
    fn start(cli: &Cli) -> Result<Session<'_>> {
        let started = Instant::now();
        let cpu_features = cpu::features(settings(cli, Output::Object).machine()?.1)?;
        let cache = Cache::open()?;
        let mut otp = if cli.hosted { Otp::hosted() } else { Otp::start(&cache)? };
        // The callees of a compiled module are most likely beside it.
        let beams = cli
            .files
            .iter()
            .filter(|file| !cli.hosted && file.extension() == Some("beam".as_ref()));
        let beside = beams.filter_map(|file| file.parent()).map(|dir| Path::new(".").join(dir));
        let reply = otp.ask(&tuple!("start", otp::paths(&cli.code_paths)?, otp::paths(beside)?))?;
        let [Term::Integer(number), Term::Binary(toolchain)] = reply.elements() else {
            return Err(otp::unexpected());
        };
        let (oldest, newest) = (Release::OLDEST.number(), Release::NEWEST.number());
        let release = Release::new(*number as u64).with_context(|| {
            format!("this is OTP {number}; eirc supports OTP {oldest} to {newest}")
        })?;
        let timings = IndexMap::from([("start OTP", started.elapsed())]);
        Ok(Session {
            cli,
            otp,
            cache,
            release,
            toolchain: toolchain.clone(),
            cpu_features,
            started,
            timings,
        })
    }

    fn timed<T>(&mut self, step: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = work(self);
        *self.timings.entry(step).or_default() += start.elapsed();
        result
    }

    fn lower(&mut self, unit: &Unit) -> Result<Program> {
        self.timed("front end", |_| input::lower(unit.module, &unit.core))
    }

    fn compile(&mut self, unit: &Unit, until: Stage) -> Result<(Compiled, Asked)> {
        let program = self.lower(unit)?;
        self.run_passes(unit, &program, until)
    }

    fn explain(&mut self, unit: &Unit) -> Result<()> {
        let mut program = self.lower(unit)?;
        explain::keep_frames(&mut program);
        let (compiled, asked) = self.run_passes(unit, &program, Stage::Opt)?;
        self.otp.print(&explain::explain(unit.module, &compiled, &asked))
    }

    fn run_passes(
        &mut self,
        unit: &Unit,
        program: &Program,
        until: Stage,
    ) -> Result<(Compiled, Asked)> {
        let options = Options {
            release: self.release,
            level: self.cli.level,
            disabled: self.cli.disable.clone(),
            verify: self.cli.verify || cfg!(debug_assertions),
            until,
        };
        let (module, companion) = (unit.module, unit.companion.as_str());
        let job = Job { module, program, tagged: &unit.tagged, companion, options: &options };
        let mut modules = Modules::new(&mut self.otp, &self.cache, &self.toolchain);
        let compiled = eir_passes::compile(job, &mut modules);
        let Modules { asked, failure, time, .. } = modules;
        failure.map_or(Ok(()), Err)?;
        for (pass, time) in
            iter::once(&("read callees (within link)", time)).chain(&compiled.timings)
        {
            *self.timings.entry(pass).or_default() += *time;
        }
        Ok((compiled, asked))
    }

    fn emit(&mut self, unit: &Unit, stage: Emit) -> Result<()> {
        let cli = self.cli;
        let mut program = |until| self.compile(unit, until).map(|(compiled, _)| compiled.program);
        let text = match stage {
            Emit::Core => unit.core.clone(),
            Emit::Eir => self.lower(unit)?.to_string(),
            Emit::Opt => program(Stage::Opt)?.to_string(),
            Emit::Dot => Graph(&program(Stage::Opt)?).to_string(),
            Emit::Cps => program(Stage::Cps)?.to_string(),
            Emit::Low => program(Stage::Low)?.to_string(),
            Emit::Llvm | Emit::Asm => {
                let output = if stage == Emit::Asm { Output::Assembly } else { Output::Ir };
                let bytes = cli.backend.emit(&program(Stage::Low)?, &settings(cli, output))?;
                String::from_utf8_lossy(&bytes).into_owned()
            }
        };
        self.otp.print(&text)
    }

    fn build(&mut self, unit: &Unit) -> Result<Built> {
        let key = self.key(unit)?;
        if let Some(built) = self.timed("cache", |session| session.cached(unit, &key))? {
            return Ok(built);
        }
        let (Compiled { mut program, manifest, .. }, asked) = self.compile(unit, Stage::Low)?;
        let dependencies: Term =
            asked.iter().map(|(&name, about)| tuple!(name, about.clone())).collect();
        let id = build_id(&key, &dependencies);
        set_build_id(&mut program, &id)?;
        let mut entries = manifest::entries(&manifest, &asked);
        entries.extend([
            ("release", u32::from(self.release.number()).into()),
            ("library_crc", link::LIBRARY_CRC.into()),
            ("build_id", Term::binary(&id)),
            ("library", tuple!("beside", Term::string(&output::library_name(unit, &id)))),
            ("cpu_features", self.cpu_features.iter().map(Term::binary).collect()),
        ]);
        let manifest = Term::Binary(Term::Map(entries).encode());
        self.otp.send(&tuple!("companion", unit.module, manifest.clone(), dependencies.clone()))?;
        let library = self.library(&program);
        let companion = self.timed("companion (after the back end)", Self::companion)?;
        let library = library?;
        let entry = tuple!(dependencies, manifest, Term::binary(&library));
        self.cache.put("libraries", &key, &entry.encode());
        Ok(Built { id, library, companion })
    }

    fn library(&mut self, program: &Program) -> Result<Vec<u8>> {
        let cli = self.cli;
        let objects = self
            .timed("back end", |_| cli.backend.objects(program, &settings(cli, Output::Object)))?;
        self.timed("C linker", |session| link::link(&objects, cli, &session.cache))
    }

    fn companion(&mut self) -> Result<Vec<u8>> {
        if let Term::Binary(beam) = self.otp.receive()? { Ok(beam) } else { Err(otp::unexpected()) }
    }

    /// Covers all that a library depends on, but for other modules.
    fn key(&self, unit: &Unit) -> Result<String> {
        let Cli { backend, level, disable, target, cpu, linker, runtime, verify, .. } = self.cli;
        let runtime = runtime.as_deref().map(cache::identity).transpose()?;
        let eirc = cache::identity(&env::current_exe()?)?;
        let options = (
            eirc,
            backend,
            level,
            disable,
            target,
            cpu,
            &self.cpu_features,
            linker,
            runtime,
            verify,
        );
        let about = format!("{options:?} {} {} {:?}", unit.module, unit.stamp, self.release);
        Ok(cache::hash(&[about.as_bytes(), &self.toolchain, unit.core.as_bytes()]))
    }

    /// The last build with this key, if every module that it asked about is as it was.
    fn cached(&mut self, unit: &Unit, key: &str) -> Result<Option<Built>> {
        let entry = self.cache.get("libraries", key).and_then(|bytes| Term::decode(&bytes));
        let Some([dependencies, manifest, Term::Binary(library)]) =
            entry.as_ref().map(Term::elements)
        else {
            return Ok(None);
        };
        for dependency in dependencies.elements() {
            let [name, about] = dependency.elements() else { return Ok(None) };
            if self.otp.ask(&tuple!("describe", name.clone()))? != *about {
                return Ok(None);
            }
        }
        self.otp.send(&tuple!("companion", unit.module, manifest.clone(), dependencies.clone()))?;
        let (id, companion) = (build_id(key, dependencies), self.companion()?);
        Ok(Some(Built { id, library: library.clone(), companion }))
    }
}

fn build_id(key: &str, dependencies: &Term) -> String {
    cache::hash(&[key.as_bytes(), &dependencies.encode()])[..output::ID_DIGITS].into()
}

fn set_build_id(program: &mut Program, id: &str) -> Result<()> {
    let Some(data) = program.data.iter_mut().find(|data| data.symbol.as_str() == BUILD_ID_SYMBOL)
    else {
        bail!("the lowered program has no {BUILD_ID_SYMBOL}, which is a bug of ours");
    };
    data.items = vec![DataItem::Bytes(format!("{id}\0").into())];
    Ok(())
}
