//! The command, run as a user would, with the `erl` that is on PATH.
#![cfg(test)]

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

const WOOHOO: &str = "-module(m).
-export([woohoo/1, other/0]).
woohoo(1) -> woo;
woohoo(2) -> 1;
woohoo(A) -> A + 2.
other() -> ok.
";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("eirc 'é' ").tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command =
            Command::new(if program == "eirc" { env!("CARGO_BIN_EXE_eirc") } else { program });
        command.args(args).current_dir(&self.0).env("LC_ALL", "C.UTF-8");
        command
    }

    fn run(&self, program: &str, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(program, args).output().unwrap();
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert!(status.success(), "{program} {args:?}: {text}");
        text
    }

    /// Runs matches, which must hold without a word from the VM.
    fn check(&self, directory: &str, code: &str) {
        let code = format!("{code}, logger_std_h:filesync(default), halt().");
        assert_eq!(self.run("erl", &["-noshell", "-pa", directory, "-eval", &code]), "");
    }

    fn contents(&self, directory: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(self.path(directory)).unwrap().map(|entry| entry.unwrap().path());
        let mut all: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
        all.sort();
        all
    }
}

fn native(module: &str, functions: &str) -> String {
    format!("#{{native := [{functions}], beam := []}} = {module}:'__niffy__'()")
}

fn refusal(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stdout.len()), (Some(1), 0), "{text}");
    assert!(text.starts_with("error: ") && text.matches("error: ").count() == 1, "{text}");
    text
}

#[test]
fn each_kind_of_input_gives_a_module_that_can_be_moved() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    folder.run("erlc", &["+to_core", "m.erl"]);
    folder.run("erlc", &["+debug_info", "m.erl"]);
    fs::create_dir(folder.path("in")).unwrap();
    fs::rename(folder.path("m.beam"), folder.path("in/m.beam")).unwrap();
    for (input, place) in [("m.core", "a"), ("m.erl", "b"), ("in/m.beam", "c")] {
        assert_eq!(folder.run("eirc", &[input, "-o", "new/out"]), "");
        fs::rename(folder.path("new/out"), folder.path(place)).unwrap();
        let answers =
            "[woo, 1, 5, 3.5, (1 bsl 63) + 2] = [m:woohoo(X) || X <- [1, 2, 3, 1.5, 1 bsl 63]],
                       {'EXIT', {badarith, _}} = (catch m:woohoo(\"x\"))";
        folder.check(place, &format!("{answers}, {}", native("m", "{other, 0}, {woohoo, 1}")));
    }
}

#[test]
fn the_option_comes_before_the_attribute() {
    let source = WOOHOO.replace("-export", "-include(\"tags.hrl\").\n-export");
    let folder = Folder::with(&[("m.erl", &source), ("inc/tags.hrl", "-niffy([other/0]).\n")]);
    folder.run("eirc", &["-I", "inc", "m.erl", "-o", "out"]);
    folder.check("out", &native("m", "{other, 0}"));
    folder.run("eirc", &["-I", "inc", "--only", "woohoo/1", "m.erl", "-o", "out"]);
    folder.check("out", &native("m", "{woohoo, 1}"));
    assert_eq!(folder.contents("out").len(), 3);
}

#[test]
fn a_library_for_this_cpu_passes_the_check_at_load() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    folder.run("eirc", &["--cpu", "native", "m.erl", "-o", "out"]);
    folder.check("out", &native("m", "_, _"));
}

#[test]
fn every_stage_prints_and_builds_nothing() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    for stage in ["core", "eir", "opt", "cps", "low", "llvm", "asm", "dot"] {
        let text = folder.run("eirc", &["--emit", stage, "m.erl", "-o", "out"]);
        assert!(text.contains("woohoo") && text.lines().count() > 5, "{stage}: {text}");
    }
    assert!(!folder.path("out").exists());
    assert!(folder.run("eirc", &["--completions", "bash"]).contains("--explain"));
}

#[test]
fn a_failure_gives_one_error_and_leaves_the_output_alone() {
    let core = "module 'm' ['f'/0] attributes []\n'f'/0 = fun () ->\n  primop 'frob'()\nend\n";
    let folder = Folder::with(&[
        ("m.erl", WOOHOO),
        ("primop.core", core),
        ("cut.core", &core[..45]),
        ("cut.erl", &WOOHOO[..55]),
        ("cut.beam", "FOR1"),
        ("up.erl", "-module('../up')."),
    ]);
    folder.run("eirc", &["m.erl", "-o", "out"]);
    let before = folder.contents("out");
    for (args, message) in [
        (&["cut.core"][..], "cut.core:2:"),
        (&["primop.core"], "primop.core:3:"),
        (&["primop.core"], "3 |   primop 'frob'()"),
        (&["cut.erl"], "cut.erl:3:"),
        (&["cut.beam"], "not a whole BEAM file"),
        (&["absent.erl"], "cannot read absent.erl"),
        (&["up.erl"], "'../up'"),
        (&["m.erl", "--only", "nope/2"], "no function nope/2"),
        (&["m.erl", "--cpu", "z80"], "`z80` is no CPU"),
        (&["m.erl", "--linker", "no-such-cc"], "cannot run the linker `no-such-cc`"),
        (&["m.erl", "--linker", "false"], "the linker `false` failed"),
    ] {
        let text = refusal(folder.command("eirc", args).args(["-o", "out"]));
        assert!(text.contains(message), "{args:?}: {text}");
    }
    let text =
        refusal(folder.command("eirc", &["m.erl", "-o", "out"]).env("PATH", folder.path("")));
    assert!(text.contains("cannot find `erl`"), "{text}");
    assert!(before == folder.contents("out"));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    folder.run("erlc", &["+to_core", "m.erl"]);
    for name in ["m.erl", "m.core"] {
        let clean = folder.run("eirc", &["--emit", "core", name]);
        let text = fs::read_to_string(folder.path(name)).unwrap();
        fs::write(folder.path(name), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        assert_eq!(folder.run("eirc", &["--emit", "core", name]), clean);
    }
}

#[test]
fn odd_names_work() {
    let module = r#"'-é "$(x)" \'y'"#;
    let source = format!(
        "-module({module}). -export(['../a, \"日本\"'/1]). '../a, \"日本\"'(X) -> fun() -> X end."
    );
    let folder = Folder::with(&[("-odd \"file\".erl", &source)]);
    folder.run("eirc", &["--only=../a, \"日本\"/1", "-o=-out; x", "--", "-odd \"file\".erl"]);
    let code = format!("1 = ({module}:'../a, \"日本\"'(1))(), {}", native(module, "{_, 1}"));
    folder.check("./-out; x", &code);
    assert_eq!(folder.contents("-out; x").len(), 3);
}

#[test]
fn builds_at_once_leave_one_whole_module() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    let builds = ["woohoo/1", "other/0", "woohoo/1"].map(|only| {
        folder.command("eirc", &["--only", only, "m.erl", "-o", "out"]).spawn().unwrap()
    });
    for mut build in builds {
        assert!(build.wait().unwrap().success());
    }
    folder.check("out", &native("m", "_"));
    assert_eq!(folder.contents("out").len(), 3);
}

#[test]
fn a_library_comes_from_the_cache_until_a_callee_changes() {
    let folder = Folder::with(&[("m.erl", "-module(m). -export([f/0]). f() -> [part:g()].")]);
    fs::create_dir(folder.path("lib")).unwrap();
    for (answer, is_built) in [(1, true), (1, false), (2, true)] {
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
        assert_eq!(times.contains("ms  back end"), is_built, "{times}");
        folder.check("lib", &format!("[{answer}] = m:f(), {}", native("m", "{f, 0}")));
    }
}

#[test]
fn funs_are_equal_whichever_side_makes_them() {
    let source = "-module(m). -export([all/2]).
        all(A, B) ->
            [fun() -> ok end, fun() -> A end, fun(X) -> {A, B, X} end, fun all/2,
             fun Loop(0) -> B; Loop(N) -> (fun() -> Loop(N - 1) end)() end].";
    let folder = Folder::with(&[("m.erl", source)]);
    folder.run("eirc", &["m.erl", "-o", "out"]);
    let code = "[F, G, H, _, Loop] = Funs = m:all(a, b), Funs = (m:'__niffy__'(local))(0, [a, b]),
                {ok, a, {a, b, c}, b} = {F(), G(), H(c), Loop(3)}, true = Funs =/= m:all(a, c),
                Names = fun() -> [erlang:fun_info(X, name) || X <- m:all(a, b)] end, Ours = Names()";
    let plain =
        "{ok, m, Beam} = compile:file(m, [binary]), {module, m} = code:load_binary(m, [], Beam)";
    folder.check("out", &format!("{code}, {}, {plain}, Ours = Names()", native("m", "{all, 2}")));
}

#[test]
fn waiting_on_a_new_reference_does_not_scan_the_mailbox() {
    let source = "-module(m). -export([inline/0, helped/0]).
        inline() -> R = make_ref(), self() ! {R, 1}, receive {R, X} -> X + 1 end.
        helped() -> R = make_ref(), self() ! {R, 2}, wait(R).
        wait(R) -> receive {R, X} -> X end.";
    let folder = Folder::with(&[("m.erl", source)]);
    folder.run("eirc", &["m.erl", "-o", "out"]);
    // Passing over a message costs a reduction.
    let code = "Count = fun() -> element(2, process_info(self(), reductions)) end,
                Cost = fun(F) -> Before = Count(), 2 = m:F(), Count() - Before end,
                [self() ! N || N <- lists:seq(1, 100000)],
                [true = lists:min([Cost(F) || _ <- [1, 2, 3]]) < 20000 || F <- [inline, helped]]";
    folder.check("out", &format!("{}, {code}", native("m", "_, _")));
}
