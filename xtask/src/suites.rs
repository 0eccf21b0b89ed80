//! The test suites. Those that compare native code with the BEAM are in tests/harness.

use crate::otp::{Otp, Releases};
use crate::project::{cargo, files};
use crate::steps::Step;
use anyhow::{Result, ensure};
use std::path::Path;

pub fn rust(otp: &Otp) -> Step {
    Step::new("cargo test", otp.around(cargo(&["test", "--workspace", "--no-fail-fast"])))
}

pub fn niffy(otps: &[Otp], eirc: &Path) -> Vec<Step> {
    let step = |otp: &Otp| {
        let mut mix = otp.mix("niffy".as_ref(), eirc);
        mix.args(["test", "--warnings-as-errors"]);
        Step::new(format!("OTP {}: niffy", otp.release), mix)
    };
    otps.iter().map(step).collect()
}

pub fn behaviour(otps: &[Otp], eirc: &Path) -> Result<Vec<Step>> {
    let step = |otp: &Otp| {
        Ok(Step::new(format!("OTP {}: behaviour", otp.release), otp.harness(eirc)?("behaviour")))
    };
    otps.iter().map(step).collect()
}

#[derive(clap::Args, Default)]
pub struct Conform {
    #[command(flatten)]
    pub releases: Releases,
    /// Give eirc the output of `erlc +to_core` in place of the source
    #[arg(long)]
    core: bool,
    /// Run again with a tiny nursery, a yield at every chance and the heap checker
    #[arg(long)]
    stress: bool,
    /// Only the modules whose names contain one of these
    names: Vec<String>,
    /// Flags for eirc
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Conform {
    pub fn steps(&self, otps: &[Otp], eirc: &Path) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for otp in otps {
            let harness = otp.harness(eirc)?;
            for source in files(&["tests/conformance/*.erl"])? {
                let name = source.file_stem().unwrap_or_default().to_string_lossy();
                if self.names.is_empty() || self.names.iter().any(|it| name.contains(it)) {
                    let mut command = harness("conform");
                    command.arg(&source).arg(if self.core { "core" } else { "erl" });
                    command.arg(self.stress.to_string()).args(&self.flags);
                    steps.push(Step::new(format!("OTP {}: {name}", otp.release), command));
                }
            }
        }
        ensure!(!steps.is_empty(), "no module in tests/conformance has such a name");
        Ok(steps)
    }
}

#[derive(clap::Args, Default)]
pub struct Generate {
    #[command(flatten)]
    pub releases: Releases,
    /// The seed of the first program; the others count up from it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many programs to try on each release
    #[arg(long, default_value_t = 1000)]
    programs: u64,
    /// Flags for eirc and perhaps `stress`, as in --build='-O1 stress'; repeat it for more builds
    /// [default: each hundred programs take the next back end and level]
    #[arg(long = "build", value_name = "FLAGS", allow_hyphen_values = true)]
    builds: Vec<String>,
}

impl Generate {
    pub fn quick() -> Generate {
        let builds = vec!["-O2".into(), "-O1 --backend cranelift".into()];
        Generate { seed: 1, programs: 100, builds, ..Generate::default() }
    }

    pub fn steps(&self, otps: &[Otp], eirc: &Path) -> Result<Vec<Step>> {
        const PROGRAMS_IN_A_STEP: u64 = 1000;
        let end = self.seed + self.programs;
        let mut steps = Vec::new();
        for otp in otps {
            let harness = otp.harness(eirc)?;
            for first in (self.seed..end).step_by(PROGRAMS_IN_A_STEP as usize) {
                let last = end.min(first + PROGRAMS_IN_A_STEP) - 1;
                let mut command = harness("generate");
                command.args([first.to_string(), last.to_string()]).args(&self.builds);
                let name = format!("OTP {}: random programs {first} to {last}", otp.release);
                steps.push(Step::new(name, command).reporting());
            }
        }
        Ok(steps)
    }
}

#[derive(clap::Args, Default)]
pub struct RealCode {
    #[command(flatten)]
    pub releases: Releases,
    /// Take every module, in place of a few small ones
    #[arg(long, conflicts_with = "modules")]
    all: bool,
    /// Take these modules, such as lists or Elixir.Enum
    modules: Vec<String>,
}

impl RealCode {
    pub fn steps(&self, otps: &[Otp], eirc: &Path) -> Result<Vec<Step>> {
        let step = |otp: &Otp| {
            let mut command = otp.harness(eirc)?("real_code");
            command.args(self.all.then_some("all")).args(&self.modules);
            Ok(Step::new(format!("OTP {}: real code", otp.release), command).reporting())
        };
        otps.iter().map(step).collect()
    }
}
