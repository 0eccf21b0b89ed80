//! What is in the libraries that each back end makes, and when they are made again.

use crate::folder::{Folder, WOOHOO, native, refusal};
use std::fs;

const BACKENDS: &[&str] =
    if cfg!(feature = "llvm") { &["llvm", "cranelift"] } else { &["cranelift"] };

#[test]
fn a_library_for_this_cpu_passes_the_check_at_load() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    folder.run("eirc", &["--cpu", "native", "m.erl", "-o", "out"]);
    folder.check("out", &native("m", "_, _"));
}

#[test]
fn a_library_comes_from_the_cache_until_a_callee_changes_or_the_entry_is_damaged() {
    let folder = Folder::with(&[("m.erl", "-module(m). -export([f/0]). f() -> [part:g()].")]);
    fs::create_dir(folder.path("lib")).unwrap();
    for (round, answer, is_built) in [(0, 1, true), (1, 1, false), (2, 2, true), (3, 2, true)] {
        if round == 3 {
            let entries = [folder.contents("cache/core"), folder.contents("cache/libraries")];
            assert!(entries.iter().all(|shelf| !shelf.is_empty()));
            for (path, bytes) in entries.concat() {
                fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
            }
        }
        fs::write(
            folder.path("part.erl"),
            format!("-module(part). -export([g/0]). g() -> {answer}."),
        )
        .unwrap();
        folder.run("erlc", &["+debug_info", "+deterministic", "-o", "lib", "part.erl"]);
        let mut eirc =
            folder.command("eirc", &["--time-passes", "-pa", "lib", "m.erl", "-o", "lib"]);
        let times = String::from_utf8(
            eirc.env("NIFFY_CACHE", folder.path("cache")).output().unwrap().stderr,
        )
        .unwrap();
        for step in ["front end", "inline", "lower", "back end", "C linker"] {
            assert_eq!(times.contains(&format!(" ms  {step}\n")), is_built, "{times}");
        }
        folder.check("lib", &format!("[{answer}] = m:f(), {}", native("m", "{f, 0}")));
    }
}

#[test]
fn symbols_and_line_tables_name_the_users_source() {
    let source = "defmodule Demo do\n  def woohoo(a) do\n    b = a * a\n    {b + 2}\n  end\nend\n";
    let folder = Folder::with(&[("lib/demo.ex", source)]);
    folder.run("elixirc", &["lib/demo.ex"]);
    for backend in BACKENDS {
        folder.run("eirc", &["Elixir.Demo.beam", "--backend", backend, "-o", backend]);
        let files = folder.contents(backend);
        let mut names = files.iter().map(|(path, _)| path.to_str().unwrap());
        let library = names.find(|name| name.ends_with(".so")).unwrap();
        let symbols = folder.run("nm", &["-S", library]);
        let symbol = symbols.lines().find(|line| line.ends_with(" Elixir.Demo.woohoo/1")).unwrap();
        let field = |n| u64::from_str_radix(symbol.split(' ').nth(n).unwrap(), 16).unwrap();
        let addresses: Vec<_> = (0..field(1)).map(|at| format!("{:x}", field(0) + at)).collect();
        let mut args = vec!["-f", "-e", library];
        args.extend(addresses.iter().map(String::as_str));
        let places = folder.run("addr2line", &args);
        for line in [3, 4] {
            let place = format!("Elixir.Demo.woohoo/1\nlib/demo.ex:{line}\n");
            assert!(places.contains(&place), "{backend}: no {place} in {places}");
        }
    }
}

/// LLVM divides a program of this size among threads.
#[test]
fn a_module_of_many_functions_links_whole() {
    let function = |n| {
        format!(
            "f{n}([]) -> {n}; f{n}([{{A, B}} | T]) -> A * f{0}(T) + B * f{0}(T).\n",
            (n + 1) / 2 - 1
        )
    };
    let functions: String = (1..40).map(function).collect();
    let source =
        format!("-module(m). -compile([export_all, nowarn_export_all]). f0(_) -> 1.\n{functions}");
    let folder =
        Folder::with(&[("m.erl", &source), ("linker", "#!/bin/sh\necho \"$@\" >args; cc \"$@\"")]);
    folder.run("chmod", &["+x", "linker"]);
    folder
        .run("eirc", &["m.erl", "-o", "out", "--linker", folder.path("linker").to_str().unwrap()]);
    let is_divided = fs::read_to_string(folder.path("args")).unwrap().contains("/1.o");
    assert_eq!(is_divided, cfg!(feature = "llvm"));
    let code = "All = fun() -> [m:F([{2, 3}, {1.5, 4}]) || {F, 1} <- lists:sort(m:module_info(exports)),
                                                           hd(atom_to_list(F)) =:= $f] end,
                Native = All(), 40 = length(Native), #{native := [_ | _], beam := []} = m:'__niffy__'(),
                {ok, m, Beam} = compile:file(m, [binary]), code:load_binary(m, [], Beam), Native = All()";
    folder.check("out", code);
}

#[test]
fn another_target_gets_its_own_code_and_needs_its_own_runtime() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    let target = ["m.erl", "--target", "aarch64-unknown-linux-gnu"];
    for backend in BACKENDS {
        let args = [&target[..], &["--backend", backend, "--emit", "asm"]].concat();
        let code = folder.run("eirc", &args);
        assert!(code.contains("ldr") && !code.contains("%rax"), "{backend}: {code}");
    }
    let text = refusal(folder.command("eirc", &target).args(["-o", "out"]));
    assert!(text.contains("name it with --runtime"), "{text}");
}
