//! The Core Erlang of the installed stdlib, compiler and Elixir must parse, lower and verify, before
//! and after matching. It uses the `escript` and `elixir` on the path.

use eir_ir::{Program, Terminator};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {output:?}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Generating the text takes a minute, so it is kept for each pair of versions.
fn core_directory() -> Result<PathBuf> {
    let query =
        "IO.write([System.otp_release(), ?-, System.version(), 32, :code.lib_dir(:elixir)])";
    let answer = output_of(Command::new("elixir").args(["-e", query]))?;
    let (versions, elixir) = answer.split_once(' ').ok_or("no answer from elixir")?;
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("core-{versions}"));
    let marker = directory.join("complete");
    if !marker.exists() {
        std::fs::create_dir_all(&directory)?;
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/installed/dump_core.escript");
        let ebin = Path::new(elixir).join("ebin");
        output_of(Command::new("escript").arg(script).arg(&directory).arg(ebin))?;
        std::fs::write(marker, "")?;
    }
    Ok(directory)
}

fn has_patterns(program: &Program) -> bool {
    let mut blocks = program.functions.values().flat_map(|function| function.blocks.values());
    blocks.any(|block| matches!(block.end, Terminator::Match(_) | Terminator::NextClause))
}

fn check(path: &Path) -> Result<()> {
    let text = std::fs::read_to_string(path)?;
    let lowered = eir_frontend::parse(&text).and_then(|module| eir_frontend::lower(&module));
    let mut program = lowered.map_err(|error| format!("{error}, at bytes {:?}", error.span))?;
    eir_ir::verify(&program).map_err(|error| format!("before matching: {error}"))?;
    program.functions.values_mut().for_each(eir_passes::matching::run);
    eir_ir::verify(&program).map_err(|error| format!("after matching: {error}"))?;
    if has_patterns(&program) {
        return Err("a match is left".into());
    }
    Ok(())
}

#[test]
fn every_installed_module_lowers_and_verifies() -> Result<()> {
    let (mut modules, mut failures) = (0, Vec::new());
    for entry in std::fs::read_dir(core_directory()?)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "core") {
            modules += 1;
            failures.extend(check(&path).err().map(|error| format!("{}: {error}", path.display())));
        }
    }
    assert!(modules > 350, "only {modules} modules were found");
    assert!(
        failures.is_empty(),
        "{} of {modules} failed:\n{}",
        failures.len(),
        failures.join("\n")
    );
    Ok(())
}
