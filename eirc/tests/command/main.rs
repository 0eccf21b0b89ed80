//! The command, run as a user would, with the `erl` that is on PATH.
#![cfg(test)]

mod folder;
mod libraries;
mod mishaps;

use folder::{Folder, WOOHOO, native};
use std::fs;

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
fn a_call_that_elixir_works_out_while_compiling_keeps_its_value() {
    let source = "defmodule Demo, do: def(port, do: URI.parse(\"https://example.com\").port)";
    let folder = Folder::with(&[("demo.ex", source)]);
    folder.run("elixirc", &["demo.ex"]);
    folder.run("eirc", &["--only", "port/0", "Elixir.Demo.beam", "-o", "out"]);
    fs::remove_file(folder.path("Elixir.Demo.beam")).unwrap();
    let code = "%{native: [port: 0]} = Demo.__niffy__(); IO.write(Demo.port())";
    assert_eq!(folder.run("elixir", &["-pa", "out", "-e", code]), "443");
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
fn every_stage_prints_and_builds_nothing() {
    let folder = Folder::with(&[("m.erl", WOOHOO)]);
    for stage in ["core", "eir", "opt", "cps", "low", "llvm", "asm", "dot"] {
        let text = folder.run("eirc", &["--emit", stage, "m.erl", "-o", "out"]);
        assert!(text.contains("woohoo") && text.lines().count() > 5, "{stage}: {text}");
    }
    assert!(!folder.path("out").exists());
}

#[test]
fn completions_are_printed_for_each_shell() {
    let folder = Folder::with(&[]);
    for shell in ["zsh", "fish", "bash"] {
        let script = folder.run("eirc", &["--completions", shell]);
        assert!(script.contains("explain") && script.contains("cranelift"), "{shell}");
        fs::write(folder.path(shell), script).unwrap();
    }
    let press_tab = ". ./bash; COMP_WORDS=(eirc --exp); COMP_CWORD=1; _eirc eirc --exp eirc; \
                     echo $COMPREPLY";
    assert_eq!(folder.run("bash", &["-c", press_tab]), "--explain\n");
}

#[test]
fn explain_gives_each_trip_its_line_cause_and_remedy() {
    let source = "-module(m). -export([pure/1, busy/2, last/2]).
        pure(L) -> lists:sum(L).
        busy(F, T) ->
            A = ets:lookup(T, key),
            B = F(A),
            [nowhere:call(B)].
        last(F, L) ->
            lists:map(F, L).";
    let text = Folder::with(&[("m.erl", source)]).run("eirc", &["--explain", "m.erl"]);
    for part in [
        "m:pure/1: native\n",
        "m:last/2: native, and calls into the VM at 1 place\n  m.erl:8: a fun of arity 1\n",
        "m:busy/2: native, and calls into the VM at 3 places\n",
        "  m.erl:4: ets:lookup/2\n",
        "  m.erl:5: a fun of arity 1\n      the callee is not known until run time\n      hint: name",
        "  m.erl:6: nowhere:call/1\n      its module was not found at build time\n      hint: put",
    ] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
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
fn funs_that_build_funs_make_a_bounded_amount_of_code() {
    let source = "-module(m). -export([parse/1]).
        parse(Text) -> (sum())(Text).
        char(Set) -> fun([C | R]) -> lists:member(C, Set) andalso {C, R}; ([]) -> false end.
        bind(P, F) -> fun(S) -> case P(S) of {V, R} -> (F(V))(R); false -> false end end.
        pure(V) -> fun(S) -> {V, S} end.
        either(P, Q) -> fun(S) -> case P(S) of false -> Q(S); Found -> Found end end.
        many(P) -> either(bind(P, fun(X) -> bind(many(P), fun(Xs) -> pure([X | Xs]) end) end), pure([])).
        chain(P, Sign) -> bind(P, fun(X) ->
            bind(many(bind(char([Sign]), fun(_) -> P end)), fun(Xs) -> pure([X | Xs]) end) end).
        group() -> bind(char([$(]), fun(_) ->
            bind(sum(), fun(X) -> bind(char([$)]), fun(_) -> pure(X) end) end) end).
        sum() -> chain(chain(either(char([$a, $b]), group()), $*), $+).";
    let folder = Folder::with(&[("m.erl", source)]);
    let lines = folder.run("eirc", &["--emit", "opt", "m.erl"]).lines().count();
    assert!(lines < 20_000, "{lines}");
    folder.run("eirc", &["m.erl", "-o", "out"]);
    let code = r#"{[[$a, [[$b], [$a]]], [$b]], "!"} = m:parse("a*(b+a)+b!")"#;
    folder.check("out", &format!("{code}, {}", native("m", "{parse, 1}")));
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
