//! Builds the runtime and gathers niffy's Erlang sources, so that eirc is one file.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["runtime", "eir-abi", "niffy/src"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    build_runtime(&root, &out)?;
    list_erlang_sources(&root.join("niffy/src"), &out)
}

fn build_runtime(root: &Path, out: &Path) -> Result<(), Box<dyn Error>> {
    let profile = if env::var("PROFILE")? == "release" { "runtime" } else { "runtime-quick" };
    let target = env::var("TARGET")?;
    // The outer cargo has locked its own directory. This one is shared by build, check and clippy.
    let directory = out.ancestors().nth(4).unwrap_or(out).join("embedded");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--quiet", "-p", "eir-runtime", "--profile", profile, "--target", &target])
        .arg("--target-dir")
        .arg(&directory)
        .current_dir(root)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the runtime did not build".into());
    }
    let archive = out.join("libeir_runtime.a");
    fs::copy(directory.join(target).join(profile).join("libeir_runtime.a"), &archive)?;
    // The standard library's debug information and bitcode are most of the file, and slow every link.
    // Without binutils they just stay.
    let sections = ["--strip-debug", "-R", ".llvmbc", "-R", ".llvmcmd"];
    let _ = Command::new("objcopy").args(sections).arg(&archive).output();
    Ok(())
}

fn list_erlang_sources(directory: &Path, out: &Path) -> Result<(), Box<dyn Error>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    let mut list = String::from("&[");
    for name in names.iter().filter(|name| name.ends_with(".erl") || name.ends_with(".hrl")) {
        write!(list, "({name:?}, include_str!({:?})),", directory.join(name))?;
    }
    Ok(fs::write(out.join("erlang_sources.rs"), list + "]")?)
}
