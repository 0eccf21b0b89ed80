//! Debian packages.

use crate::project::run;
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;

pub const TO_BUILD: &[&str] = &[
    "build-essential",
    "llvm-22-dev",
    "libpolly-22-dev",
    "libzstd-dev",
    "zlib1g-dev",
    "erlang-base",
    "erlang-dev",
    "elixir",
];

pub const TO_TEST: &[&str] = &[
    "erlang-dialyzer",
    "erlang-eunit",
    "erlang-tools",
    "git",
    "rebar3",
    "time",
    // The back ends' tests run aarch64 code under emulation.
    "gcc-aarch64-linux-gnu",
    "libc6-dev-arm64-cross",
    "qemu-user",
];

/// Installs those that are missing. Other systems are left to their owners.
pub fn install(packages: &[&str]) -> Result<()> {
    let format = "--showformat=${db:Status-Status} ${Package}\n";
    let Ok(known) = Command::new("dpkg-query").args(["--show", format]).args(packages).output()
    else {
        println!("This is not Debian. You need the equivalents of: {}", packages.join(" "));
        return Ok(());
    };
    let known = String::from_utf8(known.stdout)?;
    let installed: Vec<_> = known.lines().filter_map(|it| it.strip_prefix("installed ")).collect();
    let missing: Vec<_> = packages.iter().copied().filter(|it| !installed.contains(it)).collect();
    if !missing.is_empty() {
        println!("Installing with apt: {}", missing.join(" "));
        run(apt()?.arg("update"))?;
        run(apt()?.args(["install", "--yes", "--no-install-recommends"]).args(missing))?;
    }
    Ok(())
}

/// Copies a program out of a package of another release of Debian, and changes nothing in the system.
pub fn borrow(suite: &str, program: &str, destination: &Path) -> Result<()> {
    let query = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
    let mirrors = String::from_utf8(Command::new("apt-get").args(query).output()?.stdout)?;
    let mirror = mirrors.lines().next().context("apt has no Debian mirror")?;
    let scratch = crate::project::target().join("apt");
    fs::create_dir_all(scratch.join("lists/partial"))?;
    let key = "/usr/share/keyrings/debian-archive-keyring.gpg";
    fs::write(
        scratch.join("sources.list"),
        format!("deb [signed-by={key}] {mirror} {suite} main\n"),
    )?;
    for action in [&["update"][..], &["download", program]] {
        let mut apt = Command::new("apt-get");
        for (option, place) in [
            ("Etc::SourceList", "sources.list"),
            ("Etc::SourceParts", "none"),
            ("State::Lists", "lists"),
            ("Cache", "lists/partial"),
        ] {
            apt.arg(format!("-oDir::{option}={}", scratch.join(place).display()));
        }
        run(apt.args(["-qq", "-oAcquire::Languages=none"]).args(action).current_dir(&scratch))?;
    }
    run(Command::new("sh").args(["-c", "dpkg-deb -x ./*.deb files"]).current_dir(&scratch))?;
    fs::copy(scratch.join("files/usr/bin").join(program), destination)?;
    Ok(fs::remove_dir_all(scratch)?)
}

fn apt() -> Result<Command> {
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    Ok(command)
}
