//! Builds programs as users do: Elixir with Mix and `@niffy true`, Erlang with erlc or eirc.

use super::Backend;
use super::program::{Language, Program};
use crate::otp::Otp;
use crate::project;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const MIX_PROJECT: &str = r#"defmodule Bench.MixProject do
  use Mix.Project

  def project, do: [app: :bench, version: "1.0.0", deps: deps(System.get_env("BENCH_NIFFY"))]

  defp deps(nil), do: []
  defp deps(path), do: [{:niffy, path: path}]
end
"#;

pub struct Builder<'a> {
    pub otp: &'a Otp,
    pub eirc: &'a Path,
    pub backend: Backend,
}

/// A directory with a Mix project, and Erlang modules beside it in `erl/`.
pub struct Project<'a> {
    otp: &'a Otp,
    /// The compiler and its back end, unless this is plain BEAM code.
    native: Option<(&'a Path, Backend)>,
    directory: PathBuf,
}

impl Builder<'_> {
    /// The code paths of the programs: plain, then native.
    pub fn both(&self, programs: &[Program]) -> Result<[Vec<PathBuf>; 2]> {
        let mut common = vec![self.harness()?];
        if programs.iter().any(|it| it.language == Language::Elixir) {
            let query = ["-e", "IO.write(:code.lib_dir(:elixir))"];
            let elixir = PathBuf::from(quietly(self.otp.command("elixir").args(query))?);
            common.extend(subdirectories(elixir.parent().unwrap_or(&elixir), "ebin"));
        }
        let build = |native| -> Result<Vec<PathBuf>> {
            let project = Project::new(self.otp, native, "run")?;
            eprintln!("Building {}", project.directory.display());
            programs.iter().try_for_each(|program| project.write(program))?;
            for language in [Language::Erlang, Language::Elixir] {
                if programs.iter().any(|it| it.language == language) {
                    quietly(&mut project.rebuild(language)?)?;
                }
            }
            Ok([project.code_paths(), common.clone()].concat())
        };
        Ok([build(None)?, build(Some((self.eirc, self.backend)))?])
    }

    fn harness(&self) -> Result<PathBuf> {
        let ebin = self.otp.scratch("bench/harness");
        fs::create_dir_all(&ebin)?;
        let sources = ["bench/bench_vm.erl", "bench/rustler/bench_rustler.erl"];
        quietly(self.otp.command("erlc").arg("-o").arg(&ebin).args(sources))?;
        Ok(ebin)
    }

    /// Puts the hand-written NIFs beside the module that loads them.
    pub fn rustler(&self) -> Result<()> {
        let target = project::target().join("rustler");
        let build = ["build", "--release", "--manifest-path", "bench/rustler/Cargo.toml"];
        project::run(project::cargo(&build).arg("--target-dir").arg(&target))?;
        let library = self.otp.scratch("bench/harness/bench_rustler.so");
        fs::copy(target.join("release/libbench_rustler.so"), library)?;
        Ok(())
    }
}

impl<'a> Project<'a> {
    /// Starts with no programs, but keeps niffy built.
    pub fn new(otp: &'a Otp, native: Option<(&'a Path, Backend)>, purpose: &str) -> Result<Self> {
        let side = native.map_or("plain", |(_, backend)| backend.name()).to_lowercase();
        let directory = otp.scratch(format!("bench/{purpose}-{side}"));
        for part in ["lib", "erl", "_build/prod/lib/bench"] {
            empty(&directory.join(part))?;
        }
        fs::write(directory.join("mix.exs"), MIX_PROJECT)?;
        Ok(Project { otp, native, directory })
    }

    pub fn write(&self, program: &Program) -> Result<()> {
        let Program { name, source, .. } = program;
        let (file, source) = match program.language {
            Language::Erlang => (format!("erl/{name}.erl"), source.clone()),
            Language::Elixir if self.native.is_some() => {
                (format!("lib/{name}.ex"), program.tagged())
            }
            Language::Elixir => (format!("lib/{name}.ex"), source.clone()),
        };
        Ok(fs::write(self.directory.join(file), source)?)
    }

    /// The command that brings the programs in one language up to date.
    pub fn rebuild(&self, language: Language) -> Result<Command> {
        let mut command = match (language, self.native) {
            (Language::Elixir, _) => self.otp.command("mix"),
            (Language::Erlang, None) => self.otp.command("erlc"),
            (Language::Erlang, Some((eirc, _))) => {
                let mut eirc = self.otp.around(Command::new(eirc));
                eirc.args(["--only", "run/1"]);
                eirc
            }
        };
        if language == Language::Elixir {
            command.arg("compile").env("MIX_ENV", "prod");
            command.env_remove("MIX_BUILD_ROOT").env_remove("MIX_BUILD_PATH");
        } else {
            command.args(["-o", "erl"]);
            for entry in self.directory.join("erl").read_dir()? {
                command
                    .args(Some(entry?.path()).filter(|it| it.extension() == Some("erl".as_ref())));
            }
        }
        if let Some((eirc, backend)) = self.native {
            command.env("NIFFY_EIRC", eirc).env("NIFFY_BACKEND", backend.name().to_lowercase());
            command.env("BENCH_NIFFY", project::root().join("niffy"));
        }
        command.current_dir(&self.directory);
        Ok(command)
    }

    /// In the order of search: consolidated protocols come first.
    fn code_paths(&self) -> Vec<PathBuf> {
        let applications = self.directory.join("_build/prod/lib");
        let mut paths = subdirectories(&applications, "consolidated");
        paths.extend(subdirectories(&applications, "ebin"));
        paths.push(self.directory.join("erl"));
        paths
    }
}

fn subdirectories(applications: &Path, name: &str) -> Vec<PathBuf> {
    let entries = applications.read_dir().into_iter().flatten().flatten();
    entries.map(|it| it.path().join(name)).filter(|it| it.is_dir()).collect()
}

pub fn empty(directory: &Path) -> Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    Ok(fs::create_dir_all(directory)?)
}

/// Gives a command's output, which is shown only if it fails.
pub fn quietly(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{program} failed ({})\n{stdout}{stderr}", output.status);
    Ok(stdout.into_owned())
}
