//! Runs each file under `tests/files` through the passes that its comments name, and checks the
//! printed result against its other comments. docs/ir.md lists the directives.
#![cfg(test)]

use eir_abi::layout::Release;
use eir_ir::{Program, Stage};
use eir_passes::{Options, run_pass};
use libtest_mimic::{Arguments, Trial};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || Ok(run(&path)?))
    };
    let mut trials: Vec<_> =
        entries(&root).iter().flat_map(|pass| entries(pass)).map(trial).collect();
    trials.push(Trial::test("directives", || {
        directives_pass_and_fail_as_described();
        Ok(())
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

struct Directive<'t> {
    line: usize,
    name: &'t str,
    text: &'t str,
}

/// A directive is a comment that starts with a lower-case word and a colon.
fn directives(source: &str) -> Vec<Directive<'_>> {
    let lines = source.trim_start_matches('\u{feff}').lines().zip(1..);
    let found = lines.filter_map(|(text, line)| {
        let (name, text) =
            text.trim().strip_prefix('%')?.trim_start_matches(['%', ' ']).split_once(": ")?;
        name.chars().all(|c| c.is_ascii_lowercase()).then(|| Directive {
            line,
            name,
            text: text.trim(),
        })
    });
    found.collect()
}

fn run(path: &Path) -> Result<(), String> {
    let source = std::fs::read_to_string(path).unwrap();
    let mut program = if path.extension().is_some_and(|extension| extension == "core") {
        let module = eir_frontend::parse(&source).map_err(|error| format!("{error:?}"))?;
        eir_frontend::lower(&module).map_err(|error| format!("{error:?}"))?
    } else {
        eir_ir::parse(&source).map_err(|error| format!("{}:{error}", path.display()))?
    };
    let (settings, expectations): (Vec<_>, Vec<_>) = directives(&source)
        .into_iter()
        .partition(|directive| matches!(directive.name, "passes" | "disable"));
    let words = |name: &str| -> Vec<String> {
        let lists = settings.iter().filter(|directive| directive.name == name);
        let words = lists.flat_map(|directive| directive.text.split([',', ' ']));
        words.filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let options = Options {
        release: Release::NEWEST,
        level: 2,
        disabled: words("disable"),
        verify: true,
        until: Stage::Low,
    };
    let mut printed = print_checked(&program, "the input")?;
    for pass in words("passes") {
        run_pass(&pass, &mut program, &options)?;
        printed = print_checked(&program, &format!("the result of {pass}"))?;
    }
    check(&printed, &expectations).map_err(|cause| format!("{printed}\n{}:{cause}", path.display()))
}

fn print_checked(program: &Program, what: &str) -> Result<String, String> {
    let printed = program.to_string();
    let fail = |problem: &str, cause: String| format!("{printed}\n{what} {problem}: {cause}");
    eir_ir::verify(program).map_err(|error| fail("is broken", error.to_string()))?;
    let again =
        eir_ir::parse(&printed).map_err(|error| fail("does not parse", error.to_string()))?;
    match again.to_string() {
        reprinted if reprinted == printed => Ok(printed),
        reprinted => Err(fail("parses back as", reprinted)),
    }
}

fn check(printed: &str, expectations: &[Directive]) -> Result<(), String> {
    if expectations.is_empty() {
        return Err("1: the test expects nothing".into());
    }
    let all: Vec<Vec<&str>> = printed.lines().map(tokens).collect();
    let (mut scope, mut rest) = (&all[..], &all[..]);
    for (index, Directive { line, name, text }) in expectations.iter().enumerate() {
        let fail = |cause: &str| format!("{line}: `{name}: {text}`: {cause}");
        let missing = || fail("no line matches");
        match *name {
            "function" => {
                let header = [&["function"], &tokens(text)[..]].concat();
                let is_header = |line: &Vec<_>| {
                    line.starts_with(&header) && matches!(line.get(header.len()), Some(&"-" | &"c"))
                };
                let start = all.iter().position(is_header).ok_or_else(missing)?;
                let length = all[start..].iter().take_while(|line| **line != ["}"]).count();
                scope = &all[start..start + length];
                rest = scope;
            }
            "check" => rest = &rest[find(rest, text).ok_or_else(missing)? + 1..],
            "next" if find(rest, text) == Some(0) => rest = &rest[1..],
            "next" => return Err(fail("the next line does not match")),
            "not" => {
                let following = expectations[index..].iter().find(|other| other.name != "not");
                let bound = following.filter(|other| other.name == "check");
                let end = bound.and_then(|other| find(rest, other.text)).unwrap_or(rest.len());
                if find(&rest[..end], text).is_some() {
                    return Err(fail("a line matches"));
                }
            }
            "count" => {
                let (wanted, pattern) = text.split_once(' ').ok_or_else(|| fail("no number"))?;
                let found = scope.chunks(1).filter(|line| find(line, pattern).is_some()).count();
                if found.to_string() != wanted {
                    return Err(fail(&format!("{found} lines match")));
                }
            }
            _ => return Err(fail("there is no such directive")),
        }
    }
    Ok(())
}

/// Whole words, and each other character but space.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = rest.len() - rest.trim_start_matches(is_word).len();
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

/// The first line that holds the pattern, in which `...` stands for any text.
fn find(lines: &[Vec<&str>], pattern: &str) -> Option<usize> {
    let parts: Vec<_> = pattern.split("...").map(tokens).filter(|part| !part.is_empty()).collect();
    lines.iter().position(|line| {
        let rest = parts.iter().try_fold(&line[..], |rest, part| {
            let start = rest.windows(part.len()).position(|window| window == part)?;
            Some(&rest[start + part.len()..])
        });
        rest.is_some()
    })
}

fn directives_pass_and_fail_as_described() {
    let printed = "function m:f/0 -> () {\nv1 = head v12\ntail_call g(v1)\n}\n\
                   function m:g/0 -> () {\nv1 = head v2\nreturn\n}";
    for (script, passes) in [
        ("check: head v12; next: tail_call ... v1; check: return", true),
        ("check: return; check: head", false),
        ("check: head; next: return", false),
        ("check: head v1", false),
        ("not: call", true),
        ("not: return; check: tail_call", true),
        ("check: tail_call; not: return", false),
        ("count: 2 head; function: m:f/0; count: 1 head; not: return", true),
        ("count: 1 head", false),
        ("function: m:h/0", false),
        ("chekc: head", false),
        ("Nothing is expected", false),
    ] {
        let source = format!("% {}", script.replace("; ", "\n% "));
        assert_eq!(check(printed, &directives(&source)).is_ok(), passes, "{script}");
    }
}
