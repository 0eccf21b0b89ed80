//! `cargo xtask`: the project's chores. Each first installs what it needs.

mod bench;
mod dist;
mod lint;
mod otp;
mod packages;
mod project;
mod steps;
mod stress;
mod suites;
mod sweep;

use anyhow::Result;
use clap::Parser;
use otp::Releases;
use project::Profile;
use std::process::ExitCode;
use steps::Tally;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "The project's chores")]
enum Task {
    /// Build eirc and run examples/demo
    Demo,
    /// Build the release archive and the Hex package
    Dist,
    /// Run every lint and test
    Test(Releases),
    /// Check formatting, Clippy, compiler warnings and Dialyzer
    Lint(Releases),
    /// Run the tests of the Rust crates
    Rust,
    /// Run niffy's ExUnit suite
    Niffy(Releases),
    /// Compare the conformance cases with the BEAM
    Conform(suites::Conform),
    /// Test deep recursion, scheduling, sharing and stack traces
    Behaviour(Releases),
    /// Compare random programs with the BEAM
    Generate(suites::Generate),
    /// Replace modules of OTP and Elixir by native ones, and compare them
    RealCode(suites::RealCode),
    /// Test that native code does not stall, bloat or crash a node
    Stress(stress::Stress),
    /// Time everyday library calls beside the JIT
    Sweep(sweep::Sweep),
    /// Time native code against the JIT
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    match std::env::set_current_dir(project::root()).map_err(Into::into).and_then(|()| run()) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<ExitCode> {
    let task = Task::parse();
    packages::install(packages::TO_BUILD)?;
    let mut tally = Tally::start();
    match task {
        Task::Demo => return demo(),
        Task::Sweep(sweep) => return sweep.run().map(|()| ExitCode::SUCCESS),
        Task::Bench(bench) => return bench.run().map(|()| ExitCode::SUCCESS),
        Task::Dist => return dist::build().map(|()| ExitCode::SUCCESS),
        Task::Test(releases) => test(&releases, &mut tally)?,
        Task::Lint(releases) => {
            packages::install(packages::TO_TEST)?;
            tally.run(lint::rust());
            tally.run(lint::beam(&releases.find()?, &project::eirc(Profile::Dev)?)?);
        }
        Task::Rust => {
            packages::install(packages::TO_TEST)?;
            tally.run(vec![suites::rust(&otp::newest()?)]);
        }
        Task::Niffy(releases) => {
            packages::install(packages::TO_TEST)?;
            let otps = releases.find()?;
            otps.iter().try_for_each(otp::Otp::provide_rebar3)?;
            tally.run(suites::niffy(&otps, &project::eirc(Profile::Dev)?));
        }
        Task::Behaviour(releases) => {
            tally.run(suites::behaviour(&releases.find()?, &project::eirc(Profile::Dev)?)?);
        }
        Task::Stress(stress) => stress.run(&mut tally)?,
        Task::Conform(conform) => {
            tally.run(conform.steps(&conform.releases.find()?, &project::eirc(Profile::Dev)?)?);
        }
        Task::Generate(generate) => {
            let eirc = project::eirc(Profile::Release)?;
            tally.run(generate.steps(&generate.releases.find()?, &eirc)?);
        }
        Task::RealCode(real) => {
            packages::install(packages::TO_TEST)?;
            tally.run(real.steps(&real.releases.find()?, &project::eirc(Profile::Release)?)?);
        }
    }
    Ok(tally.finish())
}

fn demo() -> Result<ExitCode> {
    let mut mix = otp::newest()?.mix("examples/demo".as_ref(), &project::eirc(Profile::Release)?);
    project::run(mix.args(["run", "-e", "Demo.main()"]))?;
    Ok(ExitCode::SUCCESS)
}

fn test(releases: &Releases, tally: &mut Tally) -> Result<()> {
    packages::install(packages::TO_TEST)?;
    let otps = releases.find()?;
    otps.iter().try_for_each(otp::Otp::provide_rebar3)?;
    let newest = &otps[otps.len() - 1..];
    let eirc = project::everything()?;
    tally.note("set-up and build");
    // Cargo fills every core by itself. The longest of the other steps start first.
    tally.run(lint::rust());
    let mut steps = vec![suites::rust(&newest[0])];
    steps.extend(suites::niffy(&otps, &eirc));
    steps.extend(lint::beam(&otps, &eirc)?);
    steps.extend(suites::RealCode::default().steps(newest, &eirc)?);
    steps.extend(suites::Generate::quick().steps(&otps, &eirc)?);
    steps.extend(stress::quick(&otps, &eirc)?);
    steps.extend(suites::behaviour(&otps, &eirc)?);
    steps.extend(suites::Conform::default().steps(&otps, &eirc)?);
    tally.run(steps);
    Ok(())
}
