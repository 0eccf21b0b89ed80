//! From an input file to a module that has been through niffy's core transform.

use crate::cli::{Cli, Schedule};
use crate::etf::{Term, tuple};
use crate::files;
use crate::otp::{self, Otp};
use anyhow::{Context, Result, anyhow, bail, ensure};
use eir_ir::{Atom, Mfa, Program};
use std::fs;
use std::path::Path;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// How much of a long line an error shows on each side of the fault.
const EXCERPT_CHARS: usize = 60;

pub struct Unit {
    pub module: Atom,
    pub companion: Atom,
    pub stamp: i64,
    pub tagged: Vec<Mfa>,
    /// The tagged functions and those of the module that they reach.
    pub core: String,
    /// The module itself, if it is ours to write.
    pub beam: Option<Vec<u8>>,
}

pub fn open(file: &Path, cli: &Cli, otp: &mut Otp) -> Result<Unit> {
    let kind = file.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    ensure!(
        ["erl", "core", "beam"].contains(&kind),
        "{}: expected a .erl, .core or .beam file",
        file.display()
    );
    let mut request = vec![
        ("kind", kind.into()),
        ("name", otp::path(file)?),
        ("includes", otp::paths(&cli.includes)?),
        ("choice", choice(cli)),
        ("beam", (cli.emit.is_none() && cli.output.is_some()).into()),
    ];
    // A host may hold the module in memory.
    let bytes = if cli.hosted { Vec::new() } else { read(file)? };
    let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK);
    let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
    let mut path = file.to_owned();
    if kind == "core" {
        request.push(("text", Term::binary(plain_core(file, unmarked.unwrap_or(&bytes))?)));
    } else if let Some(source) = unmarked {
        // OTP's scanner refuses the mark.
        path = scratch.path().join("source.erl");
        files::write(&path, source)?;
    }
    request.push(("path", otp::path(&path)?));
    unit(&otp.ask(&tuple!("open", Term::Map(request)))?)
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let limit = eir_frontend::MAX_BYTES;
    let is_large = fs::metadata(file).is_ok_and(|file| file.len() > limit as u64);
    ensure!(!is_large, "{}: the file is over the limit of {} MB", file.display(), limit >> 20);
    files::read(file)
}

fn choice(cli: &Cli) -> Term {
    let names = cli.only.iter().flat_map(|functions| &functions.0);
    let only = names.map(|(name, arity)| tuple!(name.as_str(), u32::from(*arity))).collect();
    let schedule = cli.schedule.map(|schedule| match schedule {
        Schedule::Normal => ("schedule", "normal".into()),
        Schedule::DirtyCpu => ("schedule", "dirty_cpu".into()),
    });
    Term::Map(
        (!cli.only.is_empty()).then_some(("only", only)).into_iter().chain(schedule).collect(),
    )
}

/// Checks Core Erlang, and prints it again in the part of the syntax that OTP's own parser reads.
fn plain_core(file: &Path, bytes: &[u8]) -> Result<String> {
    let name = file.display().to_string();
    let text = str::from_utf8(bytes).with_context(|| format!("{name}: the text is not UTF-8"))?;
    let module = eir_frontend::parse(text).map_err(|error| located(&name, text, &error))?;
    eir_frontend::lower(&module).map_err(|error| located(&name, text, &error))?;
    Ok(eir_frontend::print(&module))
}

fn unit(reply: &Term) -> Result<Unit> {
    use Term::{Binary, Integer, List};
    match reply.elements() {
        [_, Binary(message)] => bail!("{}", String::from_utf8_lossy(message)),
        [
            _,
            Term::Atom(module),
            Term::Atom(companion),
            Integer(stamp),
            List(tagged),
            Binary(core),
            beam,
            Binary(warnings),
        ] => {
            eprint!("{}", String::from_utf8_lossy(warnings));
            let function = |name: &Term| match name.elements() {
                &[Term::Atom(name), Integer(arity)] => {
                    Ok(Mfa { module: *module, name, arity: arity as u32 })
                }
                _ => Err(otp::unexpected()),
            };
            Ok(Unit {
                module: *module,
                companion: *companion,
                stamp: *stamp,
                tagged: tagged.iter().map(function).collect::<Result<_>>()?,
                core: String::from_utf8(core.clone())?,
                beam: if let Binary(beam) = beam { Some(beam.clone()) } else { None },
            })
        }
        _ => Err(otp::unexpected()),
    }
}

/// Lowers the Core that niffy printed for a module.
pub fn lower(module: Atom, core: &str) -> Result<Program> {
    let lowered = eir_frontend::parse(core).and_then(|parsed| eir_frontend::lower(&parsed));
    lowered.map_err(|error| located(&format!("the Core Erlang of {module}"), core, &error))
}

/// The error with its line and column, and the text at fault marked.
fn located(name: &str, text: &str, error: &eir_frontend::Error) -> anyhow::Error {
    let start = text.floor_char_boundary(error.span.start);
    let line = text[..start].matches('\n').count() + 1;
    let before = text[..start].rsplit('\n').next().unwrap_or_default();
    let column = before.chars().count();
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let left: String =
        before.chars().skip(column.saturating_sub(EXCERPT_CHARS)).map(visible).collect();
    let rest = text[start..].lines().next().unwrap_or_default();
    let right: String = rest.chars().take(EXCERPT_CHARS).map(visible).collect();
    let width = right.char_indices().take_while(|&(at, _)| at < error.span.len()).count();
    let gutter = " ".repeat(line.to_string().len());
    let marks = " ".repeat(left.chars().count()) + &"^".repeat(width.max(1));
    let hint = error.hint.as_ref().map(|hint| format!("\n{gutter}  = hint: {hint}"));
    anyhow!(
        "{name}:{line}:{}: {}\n {line} | {left}{right}\n {gutter} | {marks}{}",
        column + 1,
        error.message,
        hint.unwrap_or_default()
    )
}
