//! A benchmark program: one module with `input/1` and `run/1`, and its class on the first line.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::fmt;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Class {
    Numeric,
    Structure,
    Binary,
    Idiomatic,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Erlang,
    Elixir,
}

#[derive(Clone)]
pub struct Program {
    /// The file's name without its extension.
    pub name: String,
    pub module: String,
    pub class: Class,
    pub language: Language,
    pub source: String,
}

const RUN: &str = "\n  def run(";

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Program {
    /// In order of class, then of label.
    pub fn all_in(folder: &Path) -> Result<Vec<Program>> {
        let mut programs = Vec::new();
        for entry in
            folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?
        {
            let path = entry?.path();
            let language = match path.extension().and_then(|it| it.to_str()) {
                Some("erl") => Language::Erlang,
                Some("ex") => Language::Elixir,
                _ => continue,
            };
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let read = || Program::parse(&name, language, &std::fs::read_to_string(&path)?);
            programs.push(read().with_context(|| path.display().to_string())?);
        }
        programs.sort_by(|a, b| (a.class, a.label()).cmp(&(b.class, b.label())));
        Ok(programs)
    }

    pub fn parse(name: &str, language: Language, source: &str) -> Result<Program> {
        let class = source.lines().next().and_then(|line| line.split_once("class: "));
        let class = class.and_then(|(_, class)| Class::from_str(class.trim(), false).ok());
        let class = class
            .context("line 1 must end in `class: ` and numeric, structure, binary or idiomatic")?;
        let module = match language {
            Language::Erlang => name.to_owned(),
            Language::Elixir => {
                ensure!(source.contains(RUN), "there is no `def run(` to tag");
                let mut lines = source.lines().rev();
                let last = lines.find_map(|it| it.strip_prefix("defmodule ")?.strip_suffix(" do"));
                format!("Elixir.{}", last.context("there is no `defmodule`")?)
            }
        };
        Ok(Program { name: name.to_owned(), module, class, language, source: source.to_owned() })
    }

    /// The name without the prefix that keeps Erlang modules apart from OTP's.
    pub fn label(&self) -> &str {
        self.name.strip_prefix("bench_").unwrap_or(&self.name)
    }

    pub fn is_called(&self, name: &str) -> bool {
        name == self.name || name == self.label()
    }

    /// The source of an Elixir program with `run/1` tagged. No line moves.
    pub fn tagged(&self) -> String {
        self.source.replacen(RUN, "\n  use Niffy; @niffy true; def run(", 1)
    }

    /// A copy with one more function, which differs for each `edition`.
    pub fn edited(&self, edition: usize) -> Program {
        let source = match self.language {
            Language::Erlang => {
                let exported = self.source.replacen("-export([", "-export([edition/0, ", 1);
                format!("{exported}\nedition() -> {edition}.\n")
            }
            Language::Elixir => {
                self.source.replacen(RUN, &format!("\n  def edition, do: {edition}{RUN}"), 1)
            }
        };
        Program { source, ..self.clone() }
    }
}

/// Measures each program in turn. One that fails is reported and left out.
pub fn each<'a, Row>(
    programs: &'a [Program],
    mut measure: impl FnMut(&'a Program) -> Result<Row>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for (index, program) in programs.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, programs.len(), program.label());
        match measure(program) {
            Ok(row) => rows.push(row),
            Err(error) => eprintln!("{} FAILED: {error:#}", program.label()),
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_has_three_inputs_and_can_be_edited() -> Result<()> {
        for folder in ["bench/programs", "bench/unseen"] {
            let programs = Program::all_in(&crate::project::root().join(folder))?;
            assert!(!programs.is_empty());
            for program in programs {
                for size in ["small)", "large)", "huge)"] {
                    assert!(program.source.contains(size), "{} lacks {size}", program.name);
                }
                assert_ne!(program.edited(1).source, program.edited(2).source);
            }
        }
        Ok(())
    }

    #[test]
    fn tags_the_first_clause_of_the_outer_module() -> Result<()> {
        let source = "# class: binary\r\ndefmodule A.B do\r\n  defmodule C do\r\n  end\r\n  \
            def run(0), do: 0\r\n  def run(n), do: n\r\nend\r\n";
        let program = Program::parse("b", Language::Elixir, source)?;
        assert_eq!((program.module.as_str(), program.class), ("Elixir.A.B", Class::Binary));
        assert!(program.tagged().contains("@niffy true; def run(0), do: 0\r\n  def run(n)"));
        assert!(Program::parse("b", Language::Erlang, "-module(b).").is_err());
        Ok(())
    }
}
