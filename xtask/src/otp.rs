//! The releases of OTP, each with its Elixir: the system's own, and others from conda-forge.

use crate::{packages, project};
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const OLDEST: u8 = 25;
const NEWEST: u8 = 29;

#[derive(clap::Args, Default)]
pub struct Releases {
    /// Releases of OTP, such as 25,29, or all [default: the system's and the newest]
    #[arg(long, value_delimiter = ',', value_parser = ["25", "26", "27", "28", "29", "all"])]
    otp: Vec<String>,
}

pub struct Otp {
    pub release: u8,
    /// A `PATH` on which it comes first.
    path: OsString,
}

impl Releases {
    /// Oldest first, and at least one.
    pub fn find(&self) -> Result<Vec<Otp>> {
        let system = system()?;
        let mut wanted: Vec<u8> = self.otp.iter().filter_map(|it| it.parse().ok()).collect();
        if self.otp.iter().any(|it| it == "all") {
            wanted.extend(OLDEST..=NEWEST);
        } else if wanted.is_empty() {
            wanted = vec![system.release, NEWEST];
        }
        wanted.sort_unstable();
        wanted.dedup();
        let mut found = Vec::new();
        for release in wanted {
            if release == system.release {
                found.push(Otp { release, path: system.path.clone() });
            } else if let Some(otp) = from_conda(release)? {
                found.push(otp);
            } else {
                ensure!(self.otp.is_empty(), "OTP {release} needs micromamba on PATH");
                println!("micromamba is not on PATH, so only OTP {} is used.", system.release);
            }
        }
        Ok(found)
    }
}

pub fn newest() -> Result<Otp> {
    Releases::default().find()?.pop().context("there is no OTP")
}

pub fn release(release: u8) -> Result<Otp> {
    Releases { otp: vec![release.to_string()] }.find()?.pop().context("there is no OTP")
}

fn cache() -> Result<PathBuf> {
    Ok(std::env::home_dir().context("there is no home directory")?.join(".cache/eirc-otp"))
}

fn path_with(first: Option<PathBuf>) -> Result<OsString> {
    let (path, cache) = (std::env::var_os("PATH").unwrap_or_default(), cache()?);
    let others = std::env::split_paths(&path).filter(|it| !it.starts_with(&cache));
    Ok(std::env::join_paths(first.into_iter().chain(others))?)
}

fn system() -> Result<Otp> {
    let path = path_with(None)?;
    let query = ["-noshell", "-eval", "io:put_chars(erlang:system_info(otp_release)), halt()."];
    let answer = Command::new("erl").env("PATH", &path).args(query).output();
    let release = String::from_utf8(answer.context("cannot run erl")?.stdout)?;
    Ok(Otp { release: release.parse().context("erl did not name its release")?, path })
}

fn from_conda(release: u8) -> Result<Option<Otp>> {
    let home = cache()?.join(release.to_string());
    if !home.join("bin/elixir").exists() {
        if Command::new("micromamba").arg("--version").output().is_err() {
            return Ok(None);
        }
        // Elixir 1.19 needs OTP 26.
        let elixir = if release > OLDEST { "1.19" } else { "1.14" };
        println!("Installing OTP {release} and Elixir {elixir} into {}", home.display());
        let mut create = Command::new("micromamba");
        create.args(["create", "--quiet", "-y", "-p"]).arg(&home).args(["-c", "conda-forge"]);
        project::run(create.arg(format!("erlang={release}")).arg(format!("elixir={elixir}")))?;
    }
    Ok(Some(Otp { release, path: path_with(Some(home.join("bin")))? }))
}

impl Otp {
    /// The rebar3 of Debian 12 does not load on OTP 28 or later. With none, niffy's tests leave it out.
    pub fn provide_rebar3(&self) -> Result<()> {
        let bin = cache()?.join(self.release.to_string()).join("bin");
        if self.release >= 28 && bin.exists() && !bin.join("rebar3").exists() {
            println!("Installing the rebar3 of Debian 13 into {}", bin.display());
            if let Err(error) = packages::borrow("trixie", "rebar3", &bin.join("rebar3")) {
                println!("rebar3 is not tested on OTP {}: {error:#}", self.release);
            }
        }
        Ok(())
    }

    /// Makes a command find this release.
    pub fn around(&self, mut command: Command) -> Command {
        command.env("PATH", &self.path).env("LANG", "C.UTF-8");
        command
    }

    pub fn command(&self, program: &str) -> Command {
        self.around(Command::new(program))
    }

    /// A directory for what is built with this release.
    pub fn scratch(&self, name: impl AsRef<Path>) -> PathBuf {
        project::target().join(format!("otp-{}", self.release)).join(name)
    }

    pub fn mix(&self, project: &Path, eirc: &Path) -> Command {
        let mut mix = self.command("mix");
        mix.current_dir(project);
        mix.env("MIX_BUILD_ROOT", self.scratch(project)).env("NIFFY_EIRC", eirc);
        mix
    }

    /// Compiles tests/harness, and gives the way to call `main/1` of a module there.
    pub fn harness(&self, eirc: &Path) -> Result<impl Fn(&str) -> Command> {
        let ebin = self.scratch("harness");
        std::fs::create_dir_all(&ebin)?;
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let mut sources = project::files(&["tests/harness/**/*.erl"])?;
        sources.retain(|source| {
            let beam = ebin.join(source.file_name().unwrap_or_default()).with_extension("beam");
            modified(&beam) < modified(source)
        });
        if !sources.is_empty() {
            project::run(self.command("erlc").arg("-Werror").arg("-o").arg(&ebin).args(sources))?;
        }
        Ok(move |module: &str| {
            let mut erl = self.command("erl");
            erl.env("NIFFY_EIRC", eirc).args(["-noshell", "+sbwt", "none", "-pa"]).arg(&ebin);
            erl.args(["-run", "harness", "main", module, "-extra"]);
            erl
        })
    }
}
