//! `cargo xtask stress`: whether native code can stall, bloat or crash a node. The suites are in
//! tests/harness/stress.

use crate::otp::{Otp, Releases};
use crate::packages;
use crate::project::{self, Profile};
use crate::steps::{Step, Tally};
use anyhow::Result;
use std::path::{Path, PathBuf};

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
        /// Run them under Valgrind
        #[arg(long)]
        valgrind: bool,
        /// Only the modules whose names contain one of these
        names: Vec<String>,
    },
}

impl Stress {
    pub fn run(&self, tally: &mut Tally) -> Result<()> {
        let otps = self.releases.find()?;
        let eirc = match self.suite {
            Some(Suite::Check { .. }) => checking_eirc()?,
            Some(Suite::Latency { .. } | Suite::Soak { .. }) => project::eirc(Profile::Release)?,
            Some(Suite::Limits { .. }) | None => project::eirc(Profile::Dev)?,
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
            Some(Suite::Check { valgrind, names }) => {
                if *valgrind {
                    packages::install(packages::TO_WATCH_MEMORY)?;
                }
                let steps = each("check", [&[valgrind.to_string()], &names[..]].concat())?;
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

/// A copy, as the next ordinary build takes its place.
fn checking_eirc() -> Result<PathBuf> {
    if std::env::var_os("NIFFY_EIRC").is_some() {
        return project::eirc(Profile::Dev);
    }
    let mut build = project::cargo(&["build", "--package", "eirc"]);
    project::run(build.env("EIRC_RUNTIME_PROFILE", "runtime-checking"))?;
    let copy = project::target().join("eirc-checking");
    std::fs::copy(project::target().join("debug/eirc"), &copy)?;
    Ok(copy)
}
