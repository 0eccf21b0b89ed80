//! The tests that every back end passes. They link lowered programs with `host.c`, and run them.
//! The crate that includes this module supplies `emit`.
#![cfg(test)]

mod operations;

use super::emit;
use eir_ir::target::{Output, Settings};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

fn home() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/backend")
}

fn source(name: &str) -> String {
    std::fs::read_to_string(home().join(format!("programs/{name}.eir"))).unwrap()
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaints.is_empty(), "{command:?}: {complaints}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn text(source: &str, settings: &Settings) -> String {
    String::from_utf8(emit(&eir_ir::parse(source).unwrap(), settings).unwrap()).unwrap()
}

/// Gives a directory that holds `program`.
fn link(source: &str, settings: &Settings) -> TempDir {
    let directory = TempDir::new().unwrap();
    let object = emit(&eir_ir::parse(source).unwrap(), settings).unwrap();
    std::fs::write(directory.path().join("code.o"), object).unwrap();
    let flags = ["code.o", "-O2", "-fPIE", "-pie", "-Wl,-z,text", "-lm", "-o", "program"];
    let linker = if is_emulated(settings) { "aarch64-linux-gnu-gcc" } else { "cc" };
    output_of(Command::new(linker).current_dir(&directory).arg(home().join("host.c")).args(flags));
    directory
}

fn run(source: &str, settings: &Settings) -> String {
    let directory = link(source, settings);
    let program = directory.path().join("program");
    if is_emulated(settings) {
        output_of(Command::new("qemu-aarch64").args(["-L", "/usr/aarch64-linux-gnu"]).arg(program))
    } else {
        output_of(&mut Command::new(program))
    }
}

fn is_emulated(settings: &Settings) -> bool {
    settings.triple != Settings::host().triple
}

/// It needs Debian's gcc-aarch64-linux-gnu and qemu-user, which `cargo xtask` installs.
#[test]
fn aarch64_code_runs() {
    let triple = "aarch64-unknown-linux-gnu".parse().unwrap();
    let settings = Settings { triple, ..Settings::host() };
    check_programs(&settings);
    check_switches(&settings);
    operations::check(&[settings]);
}

const PROGRAMS: [&str; 5] = ["calls", "control", "memory", "names", "registers"];

#[test]
fn programs_print_what_they_say() {
    (0..=3).for_each(|level| check_programs(&Settings { level, ..Settings::host() }));
}

fn check_programs(settings: &Settings) {
    for name in PROGRAMS {
        let source = source(name);
        let expected = source.lines().find_map(|line| line.strip_prefix("% prints: ")).unwrap();
        let printed = run(&source, settings).trim_end().replace('\n', " ");
        assert_eq!(printed, expected, "{name} at level {}", settings.level);
    }
}

#[test]
fn programs_compile_for_each_target() {
    for (triple, cpu, elf_machine) in [
        ("x86_64-unknown-linux-gnu", "x86-64-v3", 62),
        ("aarch64-unknown-linux-gnu", "generic", 183),
    ] {
        let (triple, cpu) = (triple.parse().unwrap(), Some(cpu.into()));
        let mut settings = Settings { triple, cpu, ..Settings::host() };
        for (name, level) in PROGRAMS.into_iter().flat_map(|name| [(name, 0), (name, 2)]) {
            settings.level = level;
            let object = emit(&eir_ir::parse(&source(name)).unwrap(), &settings).unwrap();
            assert_eq!((&object[..4], object[18]), (&b"\x7fELF"[..], elf_machine));
        }
    }
}

#[test]
fn text_outputs_name_the_functions() {
    for output in [Output::Ir, Output::Assembly] {
        let text = text(&source("names"), &Settings { output, ..Settings::host() });
        assert!(text.contains("Elixir.Demo.woohoo/1") && !text.contains('\0'), "{text}");
    }
}

#[test]
fn addresses_lead_back_to_source_lines() {
    let directory = link(&source("names"), &Settings::host());
    let tool = |name: &str, args: &[&str]| {
        output_of(Command::new(name).current_dir(&directory).args(args))
    };
    let symbols = tool("nm", &["-S", "program"]);
    let symbol = symbols.lines().find(|line| line.ends_with(" Elixir.Demo.woohoo/1")).unwrap();
    let field = |n| u64::from_str_radix(symbol.split(' ').nth(n).unwrap(), 16).unwrap();
    let addresses: Vec<_> = (0..field(1)).map(|at| format!("{:x}", field(0) + at)).collect();
    let mut args = vec!["-fis", "-e", "program"];
    args.extend(addresses.iter().map(String::as_str));
    let places = tool("addr2line", &args);
    for place in ["Elixir.Demo.woohoo/1\ndemo.ex:12", "lists.erl:345", "demo.ex:14"] {
        assert!(places.contains(place), "no {place} in {places}");
    }
    let inlined = "lists.map/2\nlists.erl:345\nElixir.Demo.woohoo/1\ndemo.ex:13";
    assert!(places.contains(inlined), "{places}");
}

#[test]
fn what_cannot_be_built_is_an_error() {
    let refusal = |source: &str, settings: &Settings| {
        emit(&eir_ir::parse(source).unwrap(), settings).unwrap_err().to_string()
    };
    let cpu = Settings { cpu: Some("z80".into()), ..Settings::host() };
    assert!(refusal("stage low", &cpu).starts_with("`z80` is no CPU of"));
    let triple = Settings { triple: "i686-unknown-linux-gnu".parse().unwrap(), ..Settings::host() };
    assert!(refusal("stage low", &triple).contains("is not supported"));
    assert!(refusal("stage cps", &Settings::host()).contains("stage cps"));
    let broken = "stage low\nfunction t:f/0 {\nblock0:\ncall_c print v1\nreturn\n}";
    assert!(refusal(broken, &Settings::host()).contains("no definition of v1"));
}

#[test]
fn wide_switches_find_their_case() {
    check_switches(&Settings::host());
}

fn check_switches(settings: &Settings) {
    let dense = (-3..9).filter(|&word| word != 4).collect();
    let tagged = (0..12).map(|number| number << 4 | 15).collect();
    let sparse = (0..30).map(|n| n * n * n).chain([i64::MIN, i64::MAX]).collect();
    let top = (0..6).map(|number| i64::MAX - 2 * number).collect();
    for cases in [dense, tagged, sparse, top, Vec::<i64>::new()] {
        let near = |&case: &i64| [0, 1, -1, 8, 1 << 32].map(|step| case.wrapping_add(step));
        let inputs: Vec<_> = cases.iter().flat_map(near).chain([0]).collect();
        let lines = |line: &dyn Fn(usize, i64) -> String, words: &[i64]| -> String {
            words.iter().enumerate().map(|(index, &word)| line(index, word)).collect()
        };
        let source = format!(
            "stage low\ndata inputs writable {{\n{}}}\n\
             function t:start/0 c {{\nblock0:\nv0 = address inputs\nv1 = word {}\nv2 = int add v0, v1\n\
             v3 = word -1\n{}jump block1(v0)\n\
             block1(v4: word):\nv5 = load u64 +0 v4\nswitch v5{}, _ -> block2(v3)\n\
             block2(v6: word):\ncall_c print v6\nv7 = word 8\nv8 = int add v4, v7\n\
             v9 = int_test eq v8, v2\nbranch v9, block3, block1(v8)\nblock3:\nreturn\n}}",
            lines(&|_, word| format!("word {}\n", word as u64), &inputs),
            inputs.len() * 8,
            lines(&|index, _| format!("v{} = word {index}\n", 10 + index), &cases),
            lines(&|index, word| format!(", word {word} -> block2(v{})", 10 + index), &cases),
        );
        let case_of = |word| cases.iter().position(|&case| case == word).map_or(-1, |at| at as i64);
        let expected = lines(&|_, word| format!("{}\n", case_of(word)), &inputs);
        assert_eq!(run(&source, settings), expected);
    }
}
