//! `cargo xtask stress`: whether native code can stall, bloat or crash a node. The suites are in
//! tests/harness/stress.

use crate::otp::{Otp, Releases};
use crate::project::{self, Profile};
use crate::steps::{Step, Tally};
use anyhow::Result;
use std::path::Path;

#[derive(clap::Args)]
pub struct Stress {
    #[command(subcommand)]
    suite: Option<Suite>,
    #[command(flatten)]
    releases: Releases,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// Test long steps, kills, heap limits, idle memory, leaks, panics and forged calls
    Limits {
        /// Only these tests
        names: Vec<String>,
    },
    /// Measure how late timers are, and a neighbour's share, on a machine that is otherwise idle
    Latency {
        /// Keep the dirty scheduler taken
        #[arg(long)]
        crowded: bool,
        /// Only the programs and cases whose names contain one of these
        names: Vec<String>,
    },
    /// Check the answers of many processes while faults strike
    Soak {
        #[arg(long, default_value_t = 1200)]
        seconds: u32,
        #[arg(long, default_value_t = 1)]
        seed: u32,
        #[arg(long, default_value_t = 1000)]
        processes: u32,
        /// The share of one core that each VM aims to take
        #[arg(long, default_value_t = 100)]
        cpu_percent: u32,
    },
    /// Run the conformance cases with the checking build of the runtime
    Check {
        /// Also build the runtime with AddressSanitizer
        #[arg(long)]
        sanitise: bool,
        /// Only the modules whose names contain one of these
        names: Vec<String>,
    },
}

impl Stress {
    pub fn run(&self, tally: &mut Tally) -> Result<()> {
        let otps = self.releases.find()?;
        let eirc = match self.suite {
            Some(Suite::Limits { .. }) | None => project::eirc(Profile::Dev)?,
            Some(_) => project::eirc(Profile::Release)?,
        };
        let each = |suite, arguments: Vec<String>| steps(&otps, &eirc, suite, &arguments);
        match &self.suite {
            None => tally.run(quick(&otps, &eirc)?),
            Some(Suite::Limits { names }) => tally.run(each("limits", names.clone())?),
            Some(Suite::Latency { crowded, names }) => {
                // One at a time, or they would delay each other.
                for step in each("latency", [&[crowded.to_string()], &names[..]].concat())? {
                    tally.run(vec![step.reporting()]);
                }
            }
            Some(Suite::Soak { seconds, seed, processes, cpu_percent }) => {
                let numbers = [seconds, seed, processes, cpu_percent].map(u32::to_string);
                let steps = each("soak", [&["seconds".into()], &numbers[..]].concat())?;
                tally.run(steps.into_iter().map(Step::reporting).collect());
            }
            Some(Suite::Check { sanitise, names }) => {
                let build = [checking_runtime(*sanitise)?, sanitise.to_string()];
                let steps = each("check", [&build[..], names].concat())?;
                tally.run(steps.into_iter().map(Step::reporting).collect());
            }
        }
        Ok(())
    }
}

/// The forms that depend on no timing.
pub fn quick(otps: &[Otp], eirc: &Path) -> Result<Vec<Step>> {
    let soak = ["faults", "60", "1", "50", "50"].map(String::from);
    let mut all = steps(otps, eirc, "limits", &[])?;
    all.extend(steps(otps, eirc, "soak", &soak)?);
    Ok(all)
}

fn steps(otps: &[Otp], eirc: &Path, suite: &str, arguments: &[String]) -> Result<Vec<Step>> {
    let step = |otp: &Otp| {
        let mut command = otp.harness(eirc)?(&format!("stress_{suite}"));
        command.args(arguments);
        Ok(Step::new(format!("OTP {}: stress, {suite}", otp.release), command))
    };
    otps.iter().map(step).collect()
}

/// Builds a runtime with assertions, and gives the archive's path.
fn checking_runtime(sanitise: bool) -> Result<String> {
    const PROFILE: &str = "runtime-checking";
    // Naming the target keeps the flags from build scripts.
    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let mut build = project::cargo(&["build", "--package", "eir-runtime", "--profile", PROFILE]);
    if sanitise {
        // Only the heap is watched: a helper may leave by a jump, which would leave the stack poisoned.
        let flags = "-Zsanitizer=address -Cllvm-args=-asan-stack=0 -Cllvm-args=-asan-globals=0";
        build.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", flags);
    }
    project::run(build.args(["--target", &target]))?;
    Ok(project::target().join(target).join(PROFILE).join("libeir_runtime.a").display().to_string())
}
