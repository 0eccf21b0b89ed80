//! From object files to a shared library, with the system's C compiler.

use crate::cache::Cache;
use crate::cli::Cli;
use crate::files;
use anyhow::{Context, Result, ensure};
use std::path::{self, Path};
use std::process::{Command, Stdio};
use target_lexicon::Triple;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libeir_runtime.a"));

/// With every other symbol local, the linker can drop the parts of the runtime that go unused.
const EXPORTS: &str = "{ global: nif_init; local: *; };\n";

/// A library ends in its own CRC-32, which makes this the CRC-32 of the whole file. So its companion
/// can be compiled while it is being built.
pub const LIBRARY_CRC: u32 = 0x2144_DF1C;

pub fn check_target(cli: &Cli) -> Result<()> {
    let host = Triple::host();
    let target = cli.target.as_ref().unwrap_or(&host);
    ensure!(
        cli.runtime.is_some()
            || (target.architecture, target.environment) == (host.architecture, host.environment),
        "this eirc carries the runtime for {host} only\n  build one with `cargo build -p eir-runtime \
         --profile runtime --target {target}`,\n  then name it with --runtime, and that target's C \
         compiler with --linker"
    );
    Ok(())
}

pub fn link(objects: &[Vec<u8>], cli: &Cli, cache: &Cache) -> Result<Vec<u8>> {
    let runtime = match &cli.runtime {
        Some(archive) => path::absolute(archive)?,
        None => cache.directory("runtime", &[("runtime.a", RUNTIME)])?.join("runtime.a"),
    };
    let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
    let [exports, library] = ["exports", "library.so"].map(|name| scratch.path().join(name));
    let code: Vec<_> = (0..objects.len()).map(|n| scratch.path().join(format!("{n}.o"))).collect();
    code.iter().zip(objects).try_for_each(|(path, object)| files::write(path, object))?;
    files::write(&exports, EXPORTS.as_bytes())?;
    let linker = cli.linker.as_deref().unwrap_or(Path::new("cc"));
    let outcome = Command::new(linker)
        .args(["-shared", "-Wl,--gc-sections,-u,nif_init,-z,noexecstack,-z,now"])
        .args(["-Xlinker", "--version-script", "-Xlinker"])
        .args([&exports, Path::new("-o"), &library])
        .args(code)
        .arg(runtime)
        .args(["-lm", "-lpthread", "-ldl"])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| {
            anyhow::anyhow!(
                "cannot run the linker `{}`: {error}\n  install a C compiler, or name one with --linker",
                linker.display()
            )
        })?;
    let complaint = String::from_utf8_lossy(&outcome.stderr);
    ensure!(
        outcome.status.success(),
        "the linker `{}` failed\n{}",
        linker.display(),
        complaint.trim_end()
    );
    let mut bytes = files::read(&library)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}
