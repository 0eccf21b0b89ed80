//! `cargo xtask bench`: what users gain and pay, measured through the interfaces that they call.

mod build;
mod calls;
mod chart;
mod compile;
mod program;
mod report;
mod scale;
mod speed;
mod vm;

use crate::otp::{self, Otp};
use crate::project::{self, Profile};
use anyhow::{Result, ensure};
use build::Builder;
use program::{Class, Program};
use report::Section;
use std::path::{Path, PathBuf};

const PROGRAMS: &str = "bench/programs";
const CHART: &str = "docs/speed.svg";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Bench {
    #[command(subcommand)]
    mode: Option<Mode>,
    #[command(flatten)]
    selection: Selection,
    /// Compare the large input with one that is ten times the work
    #[arg(long, value_name = "FACTOR", value_parser = ["10"])]
    scale: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
enum Mode {
    /// Time a call to a trivial tagged function, and a trip into the VM
    Calls(Options),
    /// Time the build after an edit to each program, with each back end
    Compile {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
struct Selection {
    /// Programs, such as fib or bench_tak [default: all]
    #[arg(conflicts_with = "write")]
    names: Vec<String>,
    /// Only programs of these classes
    #[arg(long, value_delimiter = ',', conflicts_with = "write")]
    class: Vec<Class>,
    /// Where the programs are, from the project's root
    #[arg(long, default_value = PROGRAMS)]
    folder: PathBuf,
}

#[derive(clap::Args)]
struct Options {
    /// The release of OTP [default: the newest]
    #[arg(long, value_parser = clap::value_parser!(u8).range(25..=29))]
    otp: Option<u8>,
    /// The code generator [default: llvm; both for `compile`]
    #[arg(long)]
    backend: Option<Backend>,
    /// Replace the table in docs/performance.md, and the README's chart
    #[arg(long)]
    write: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Backend {
    #[default]
    Llvm,
    Cranelift,
}

impl Backend {
    fn name(self) -> &'static str {
        match self {
            Backend::Llvm => "LLVM",
            Backend::Cranelift => "Cranelift",
        }
    }
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self.mode {
            Some(Mode::Calls(options)) => {
                options.publish("calls", |otp, eirc| calls::measure(&options.builder(otp, eirc)))
            }
            Some(Mode::Compile { selection, options }) => {
                let programs = selection.programs()?;
                let backends =
                    options.backend.map_or(vec![Backend::Cranelift, Backend::Llvm], |it| vec![it]);
                options.publish(&selection.section("compile"), |otp, eirc| {
                    compile::measure(otp, eirc, &backends, &programs)
                })
            }
            None if self.scale.is_some() => {
                let programs = self.selection.programs()?;
                self.options.publish(&self.selection.section("scale"), |otp, eirc| {
                    scale::measure(&self.options.builder(otp, eirc), &programs)
                })
            }
            None => self.speed(),
        }
    }

    fn speed(&self) -> Result<()> {
        let programs = self.selection.programs()?;
        self.options.publish(&self.selection.section("speed"), |otp, eirc| {
            let builder = self.options.builder(otp, eirc);
            let rows = speed::measure(&builder, &programs)?;
            let is_headline =
                self.selection.folder == Path::new(PROGRAMS) && builder.backend == Backend::Llvm;
            let path = if self.options.write && is_headline && rows.len() == programs.len() {
                PathBuf::from(CHART)
            } else {
                otp.scratch("bench/speed.svg")
            };
            std::fs::write(&path, chart::draw(&rows, otp.release)?)?;
            eprintln!("The chart is in {}", path.display());
            Ok(speed::table(&rows).with_failures(programs.len() - rows.len()))
        })
    }
}

impl Selection {
    fn programs(&self) -> Result<Vec<Program>> {
        let mut programs = Program::all_in(&self.folder)?;
        for name in &self.names {
            let known = programs.iter().any(|it| it.is_called(name));
            ensure!(known, "{} has no program {name}", self.folder.display());
        }
        programs.retain(|program| {
            (self.names.is_empty() || self.names.iter().any(|name| program.is_called(name)))
                && (self.class.is_empty() || self.class.contains(&program.class))
        });
        ensure!(!programs.is_empty(), "no program in {} was selected", self.folder.display());
        Ok(programs)
    }

    fn section(&self, mode: &str) -> String {
        format!("{mode} {}", self.folder.file_name().unwrap_or_default().display())
    }
}

impl Options {
    fn builder<'a>(&self, otp: &'a Otp, eirc: &'a Path) -> Builder<'a> {
        Builder { otp, eirc, backend: self.backend.unwrap_or_default() }
    }

    /// Measures and prints a table. With `--write` it also goes into the docs, if it is whole.
    fn publish(
        &self,
        section: &str,
        measure: impl FnOnce(&Otp, &Path) -> Result<report::Table>,
    ) -> Result<()> {
        let suffix = if self.backend == Some(Backend::Cranelift) { " cranelift" } else { "" };
        let section =
            self.write.then(|| Section::find(&format!("{section}{suffix}"))).transpose()?;
        let otp = self.otp.map_or_else(otp::newest, otp::release)?;
        let table = measure(&otp, &project::eirc(Profile::Release)?)?;
        let text = format!("{table}\n{}\n", report::caption(&otp));
        print!("\n{text}");
        ensure!(table.failures == 0, "{} of the programs failed", table.failures);
        section.map_or(Ok(()), |section| section.replace(&text))
    }
}
