//! Bad input, odd names, and builds that cannot finish or do not run alone.

use crate::folder::{Folder, WOOHOO, native, refusal};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};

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
fn a_slash_in_a_module_name_stays_within_the_output() {
    let module = |name: &str| format!("-module('{name}'). -export([f/0]). f() -> 1.");
    let folder = Folder::with(&[("m.erl", &module("a/b"))]);
    folder.run("eirc", &["m.erl", "-o", "out"]);
    // The code server of a recent OTP does not look in subdirectories.
    let load = r#"{ok, B} = file:read_file("out/a/b.beam"), code:load_binary('a/b', "", B)"#;
    folder.check("out", &format!("{load}, 1 = 'a/b':f(), {}", native("'a/b'", "{f, 0}")));
    let outside = folder.path("outside").to_str().unwrap().replace('\'', "\\'");
    for name in [&outside, "a/../../outside"] {
        fs::write(folder.path("m.erl"), module(name)).unwrap();
        refusal(&mut folder.command("eirc", &["m.erl", "-o", "out"]));
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let core = |body: &str| format!("module 'm' [] attributes [] 'f'/0 = fun () -> {body}");
    let folder = Folder::with(&[
        ("deep.core", &core(&"[".repeat(15_000_000))),
        ("long.core", &core(&"[1|".repeat(5_400_000))),
    ]);
    fs::File::create(folder.path("huge.core")).unwrap().set_len(1 << 30).unwrap();
    for (file, message) in [
        ("deep.core", "nests more than 10000 levels"),
        ("long.core", "more than 16000000 tokens"),
        ("huge.core", "over the limit of 256 MB"),
    ] {
        let timed = ["-qf%M", "-opeak", env!("CARGO_BIN_EXE_eirc"), file, "-o", "out"];
        let text = refusal(&mut folder.command("time", &timed));
        assert!(text.contains(message) && text.len() < 500, "{text}");
        let peak_kb: u32 = fs::read_to_string(folder.path("peak")).unwrap().trim().parse().unwrap();
        assert!(peak_kb < 250_000, "{file} took {peak_kb} KB");
    }
}

/// Builds another version of a module into `out`, with a linker that does something when it is done.
fn rebuild_with(folder: &Folder, afterwards: &str) -> std::process::Command {
    fs::write(folder.path("m.erl"), WOOHOO.replace("woo;", "changed;")).unwrap();
    fs::write(folder.path("linker"), format!("#!/bin/sh\ncc \"$@\" && {afterwards}")).unwrap();
    fs::set_permissions(folder.path("linker"), Permissions::from_mode(0o755)).unwrap();
    // With the signal ignored, a write past the limit on file size fails as one to a full disk does.
    let start = ["-c", "trap '' XFSZ; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_eirc")];
    let mut command = folder.command("sh", &start);
    command.args(["m.erl", "-o", "out", "--linker", "./linker"]).env("TMPDIR", folder.path(""));
    command
}

#[test]
fn a_write_that_fails_or_is_cut_short_leaves_the_last_build_in_use() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    folder.run("eirc", &["m.erl", "-o", "out"]);
    let before = folder.contents("out");

    let text = refusal(&mut rebuild_with(&folder, "prlimit --pid $PPID --fsize=4096"));
    assert!(text.starts_with("error: cannot write out/m@niffy-"), "{text}");
    assert!(before == folder.contents("out"));

    // As Ctrl-C does, this signals the whole of the build's own process group.
    let interrupted = rebuild_with(&folder, "kill -TERM 0").process_group(0).output().unwrap();
    assert_eq!(interrupted.status.signal(), Some(15));
    assert!(before == folder.contents("out"));
    folder.check("out", &format!("woo = m:woohoo(1), {}", native("m", "_, _")));

    fs::write(folder.path("out/.eirc-staged-by-a-killed-build"), "half").unwrap();
    folder.run("eirc", &["m.erl", "-o", "out"]);
    assert_eq!(folder.contents("out").len(), 3);
    folder.check("out", &format!("changed = m:woohoo(1), {}", native("m", "_, _")));
}
