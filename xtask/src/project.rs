//! The checkout, and building it. The working directory is its root.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

pub fn root() -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask).to_owned()
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The source files that match any of the patterns, relative to the root.
pub fn files(patterns: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for pattern in patterns {
        for path in glob::glob(pattern)? {
            found.push(path?);
        }
    }
    found.retain(|path| !path.iter().any(|part| part == "_build" || part == "deps"));
    Ok(found)
}

/// Runs a command on our own terminal.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // Build scripts watch some of the variables that describe xtask's own package.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.args(arguments);
    command
}

/// The compiler that `NIFFY_EIRC` names, or else one built now.
pub fn eirc(profile: Profile) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("NIFFY_EIRC") {
        return Ok(std::path::absolute(path)?);
    }
    let (name, directory) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    run(&mut cargo(&["build", "--package", "eirc", "--profile", name]))?;
    Ok(target().join(directory).join("eirc"))
}

/// Builds the compiler together with the Rust tests, so that no crate is built twice.
pub fn everything() -> Result<PathBuf> {
    run(&mut cargo(&["build", "--workspace", "--bins", "--tests"]))?;
    Ok(target().join("debug/eirc"))
}
