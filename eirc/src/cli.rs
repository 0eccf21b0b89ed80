//! The command line.

use crate::backend::Backend;
use clap::builder::PossibleValuesParser;
use clap::{ArgGroup, Parser, ValueEnum, ValueHint};
use std::ffi::OsString;
use std::path::PathBuf;
use target_lexicon::Triple;

const EXAMPLES: &str = "\
Examples:
  eirc fib.erl -o out                 every export, or the functions in -niffy([...])
  eirc --only fib/1 fib.beam -o out   then: erl -pa out
  eirc --explain fib.erl              what is native, and what calls into the VM
  eirc --emit opt fib.erl             the optimised IR";

/// Compiles Erlang and Elixir functions to native code that stands in for the BEAM's.
#[derive(Debug, Parser)]
#[command(name = "eirc", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(group = ArgGroup::new("action").required(true).multiple(true))]
pub struct Cli {
    /// Modules to compile: .erl, .core, or .beam with debug_info
    #[arg(value_name = "FILE", required_unless_present = "completions", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,

    /// Write each module, its companion and its library to this directory
    #[arg(short, value_name = "DIR", group = "action", value_hint = ValueHint::DirPath)]
    pub output: Option<PathBuf>,

    /// The functions to make native [default: those in -niffy([...]), else every export]
    #[arg(long, value_name = "F/A,...", value_parser = functions)]
    pub only: Vec<Functions>,

    /// Where native calls run
    #[arg(long, value_name = "SCHEDULER")]
    pub schedule: Option<Schedule>,

    /// Look here first for callees and parse transforms (also written -pa)
    #[arg(long = "pa", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub code_paths: Vec<PathBuf>,

    /// Look here for include files
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub includes: Vec<PathBuf>,

    /// Print one stage of the compilation, and build nothing
    #[arg(long, value_name = "STAGE", group = "action", help_heading = "Inspection")]
    pub emit: Option<Emit>,

    /// Print what is native, and where it calls into the VM and why
    #[arg(long, group = "action", conflicts_with = "emit", help_heading = "Inspection")]
    pub explain: bool,

    /// Print the time that each step takes, on standard error
    #[arg(long, help_heading = "Inspection")]
    pub time_passes: bool,

    /// Check the IR after each pass
    #[arg(long, help_heading = "Inspection")]
    pub verify: bool,

    /// The code generator
    #[arg(
        long,
        env = "NIFFY_BACKEND",
        default_value_t,
        value_enum,
        help_heading = "Code generation"
    )]
    pub backend: Backend,

    /// How hard to optimise, from 0 to 3
    #[arg(
        short = 'O',
        value_name = "LEVEL",
        default_value_t = 2,
        help_heading = "Code generation"
    )]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: u8,

    /// Switch optimisations off
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Code generation")]
    #[arg(value_parser = PossibleValuesParser::new(eir_passes::optimisation_names()))]
    pub disable: Vec<String>,

    /// The machine to build for, such as aarch64-unknown-linux-gnu [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = triple, help_heading = "Code generation")]
    pub target: Option<Triple>,

    /// generic, x86-64-v2, x86-64-v3, x86-64-v4 or native [default: generic]
    #[arg(long, help_heading = "Code generation")]
    pub cpu: Option<String>,

    /// The C compiler that links the library [default: cc]
    #[arg(long, value_name = "COMMAND", env = "NIFFY_LINKER", help_heading = "Code generation")]
    pub linker: Option<PathBuf>,

    /// A libeir_runtime.a to link in place of the built-in one, as another --target needs
    #[arg(long, value_name = "FILE", help_heading = "Code generation")]
    pub runtime: Option<PathBuf>,

    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL", group = "action")]
    pub completions: Option<clap_complete::Shell>,

    /// The VM that started eirc answers its questions, over standard input and output
    #[arg(long, hide = true)]
    pub hosted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// The Core Erlang that is compiled
    Core,
    /// The IR as written, with patterns
    Eir,
    /// Linked and optimised
    Opt,
    /// With every call a tail call
    Cps,
    /// Lowered to words and loads
    Low,
    /// The back end's own IR
    #[value(alias = "clif")]
    Llvm,
    /// Assembly
    Asm,
    /// The optimised IR as a Graphviz graph
    Dot,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Schedule {
    Normal,
    DirtyCpu,
}

#[derive(Clone, Debug)]
pub struct Functions(pub Vec<(String, u8)>);

/// A name may hold commas and slashes, so an item ends only at `/ARITY,`. Quotes are optional.
fn functions(text: &str) -> Result<Functions, String> {
    let (mut found, mut start) = (Vec::new(), 0);
    for end in text.match_indices(',').map(|(at, _)| at).chain([text.len()]) {
        if let Some((name, Ok(arity))) =
            text[start..end].rsplit_once('/').map(|(name, arity)| (name.trim(), arity.parse()))
        {
            let unquoted = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\''));
            found.push((unquoted.unwrap_or(name).to_owned(), arity));
            start = end + 1;
        }
    }
    if start <= text.len() || found.iter().any(|(name, _)| name.chars().count() > 255) {
        return Err("expected functions such as fib/1,sum/2".into());
    }
    Ok(Functions(found))
}

fn triple(text: &str) -> Result<Triple, String> {
    text.parse().map_err(|error| format!("{error}"))
}

/// The process's arguments, with erlc's `-pa` spelt as a long option.
pub fn arguments() -> impl Iterator<Item = OsString> {
    let mut has_options = true;
    std::env::args_os().map(move |argument| {
        has_options &= argument != "--";
        if has_options && argument == "-pa" { "--pa".into() } else { argument }
    })
}
