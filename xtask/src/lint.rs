//! Formatting, warnings and Dialyzer.

use crate::otp::Otp;
use crate::project::{cargo, files};
use crate::steps::Step;
use anyhow::{Context, Result};
use std::path::Path;

pub fn rust() -> Vec<Step> {
    let clippy = [
        "clippy",
        "--quiet",
        "--keep-going",
        "--workspace",
        "--all-targets",
        "--",
        "-D",
        "warnings",
    ];
    vec![
        Step::new("clippy", cargo(&clippy)),
        Step::new("rustfmt", cargo(&["fmt", "--all", "--check"])),
    ]
}

pub fn beam(otps: &[Otp], eirc: &Path) -> Result<Vec<Step>> {
    let newest = otps.last().context("there is no OTP")?;
    let mut steps = vec![dialyzer(newest, eirc)?, format(newest)?];
    for otp in otps {
        steps.extend(warnings(otp, eirc)?);
    }
    Ok(steps)
}

fn dialyzer(otp: &Otp, eirc: &Path) -> Result<Step> {
    let mut command = otp.harness(eirc)?("dialyze");
    command.arg(otp.scratch("dialyzer"));
    Ok(Step::new(format!("OTP {}: Dialyzer", otp.release), command))
}

/// Only on one release, as the formatter changes.
fn format(otp: &Otp) -> Result<Step> {
    let mut sources = Vec::new();
    for top in ["niffy", "examples", "tests", "bench"] {
        sources.extend(files(&[&format!("{top}/**/*.ex"), &format!("{top}/**/*.exs")])?);
    }
    let mut mix = otp.command("mix");
    mix.args(["format", "--check-formatted"]).args(sources);
    Ok(Step::new("mix format", mix))
}

fn warnings(otp: &Otp, eirc: &Path) -> Result<Vec<Step>> {
    let output = otp.scratch("lint");
    std::fs::create_dir_all(&output)?;
    let name = |what: &str| format!("OTP {}: warnings in {what}", otp.release);
    let erlc = |what: &str, flags: &[&str], patterns: &[&str]| -> Result<Step> {
        let mut erlc = otp.command("erlc");
        erlc.args(["-Werror", "+strong_validation"]).args(flags).args(files(patterns)?);
        Ok(Step::new(name(what), erlc))
    };
    // The harness and the conformance cases are held to this whenever they are compiled to run.
    let others = ["eir-passes/prelude/*.erl", "bench/**/*.erl", "examples/**/*.erl"];
    let mut steps = vec![
        erlc("niffy's Erlang", &["+warn_missing_spec_all"], &["niffy/src/*.erl"])?,
        erlc("other Erlang", &[], &others)?,
    ];
    for manifest in files(&["niffy/mix.exs", "examples/*/mix.exs"])? {
        let project = manifest.parent().context("mix.exs has no directory")?;
        let mut mix = otp.mix(project, eirc);
        mix.args(["compile", "--force", "--warnings-as-errors"]);
        steps.push(Step::new(name(&project.display().to_string()), mix));
    }
    let mut elixirc = otp.command("elixirc");
    elixirc.args(["--warnings-as-errors", "--ignore-module-conflict", "-o"]).arg(output);
    elixirc.args(files(&["bench/programs/**/*.ex", "bench/unseen/*.ex", "tests/**/*.ex"])?);
    steps.push(Step::new(name("other Elixir"), elixirc));
    Ok(steps)
}
