//! What is published: an archive with eirc built, and niffy as a Hex package.

use crate::project::{self, Profile, run};
use anyhow::Result;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

pub fn build() -> Result<()> {
    let eirc = project::eirc(Profile::Release)?;
    let dist = project::target().join("dist");
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    let name = format!("eirc-{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let folder = dist.join(&name);
    export("HEAD", &["LICENSE", "*README.md", "docs", "examples", "niffy"], &folder)?;
    fs::create_dir(folder.join("bin"))?;
    fs::copy(&eirc, folder.join("bin/eirc"))?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in [("bash", "eirc.bash"), ("zsh", "_eirc"), ("fish", "eirc.fish")] {
        let script = File::create(folder.join("completions").join(file))?;
        run(Command::new(&eirc).args(["--completions", shell]).stdout(script))?;
    }
    let archive = format!("{name}.tar.gz");
    run(Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist))?;

    // A package cannot reach outside its own directory, so it holds the sources of eirc.
    let package = dist.join("niffy");
    export("HEAD:niffy", &[], &package)?;
    export(
        "HEAD",
        &[".", ":!docs", ":!examples", ":!tests", ":!fuzz/seeds"],
        &package.join("native"),
    )?;
    println!("The archive is {}", dist.join(archive).display());
    println!("The Hex package is in {}", package.display());
    Ok(())
}

/// Copies committed files.
fn export(tree: &str, paths: &[&str], directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)?;
    let tar = directory.join("export.tar");
    run(Command::new("git").args(["archive", "-o"]).arg(&tar).arg(tree).args(paths))?;
    run(Command::new("tar").arg("-xf").arg(&tar).current_dir(directory))?;
    Ok(fs::remove_file(tar)?)
}
