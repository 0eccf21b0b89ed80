//! Debian packages.

use crate::project::run;
use anyhow::Result;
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

fn apt() -> Result<Command> {
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    Ok(command)
}
