//! Broken IR, with the line that must be blamed and the reason.
#![cfg(test)]

use eir_ir::{parse, verify};

/// `body` continues a block that has a term `v0` and a word `v1`, or two words when lowered. A `;`
/// ends a line.
fn complaint(stage: &str, body: &str) -> String {
    let ty = if stage == "low" { "word" } else { "term" };
    let text = format!("stage {stage};function m:f/1 {{;block0(v0: {ty}, v1: word):;{body};}}");
    verify(&parse(&text.replace(';', "\n")).unwrap()).unwrap_err().to_string()
}

fn check(stage: &str, cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        let found = complaint(stage, body);
        assert!(found.ends_with(expected), "{body}\n  gives {found}\n  not   {expected}");
    }
}

#[test]
fn values() {
    check(
        "opt",
        &[
            (
                "v2 = head v2;return v2",
                "m:f/1: block0: `v2 = head v2`: no definition of v2 dominates this use",
            ),
            ("v0 = const 1;return v0", "`v0 = const 1`: v0 is defined twice"),
            ("v2 = head v1;return v2", "`v2 = head v1`: v1 is a word, but must be a term"),
            ("v2: word = head v0;return v0", "v2 is a word, but must be a term"),
            ("v2 = arith add v0;return v2", "it cannot take 1 arguments"),
            (
                "v2 = bool true;v3: term = select v2, v0, v1;return v3",
                "v1 is a word, but must be a term",
            ),
            (
                "v2 = bool true;branch v2, block1, block2;block1:;v3 = const 1;jump block2;block2:;return v3",
                "block2: `return v3`: no definition of v3 dominates this use",
            ),
        ],
    );
}

#[test]
fn edges() {
    check(
        "opt",
        &[
            ("jump block0(v0, v1)", "block0: an edge leads to this root"),
            (
                "jump block1(v1);block1(v2: term):;return v2",
                "the arguments of block1 are (word), but must be (term)",
            ),
            ("branch v0, block1, block1;block1:;return v0", "v0 is a term, but must be a bool"),
            (
                "switch v0, a -> block1, a -> block1, _ -> block1;block1:;return v0",
                "the case a comes twice",
            ),
            (
                "switch v0, 1.0 -> block1, _ -> block1;block1:;return v0",
                "the case 1.0 is not immediate",
            ),
            (
                "switch v1, a -> block1, _ -> block1;block1:;return v0",
                "v1 is a word, but must be a term",
            ),
            ("return v1", "`return v1`: the results are (word), but must be (term)"),
        ],
    );
}

#[test]
fn calls() {
    check(
        "opt",
        &[
            ("tail_call m:g/0()", "m:g/0 is not in the program"),
            ("tail_call m:f/1(v0)", "the arguments are (term), but must be (term, word)"),
            ("tail_call vm m:g/2(v0)", "the callee takes 2 arguments"),
            (
                "call fun(v0) -> block1;block1:;return v0",
                "the parameters of block1 are (), but must be (term)",
            ),
            (
                "call fun(v0) -> block1;block1(v2: term):;jump block1(v2)",
                "block1 has another predecessor",
            ),
            (
                "call fun(v0) -> never catch block1;block1:;return v0",
                "but must be (term, term, term)",
            ),
            ("tail_call fun(v0) catch block1;block1:;return v0", "a tail call has no handler"),
        ],
    );
}

#[test]
fn funs() {
    check("eir", &[("v2 = make_fun m:f/1 arity 3 v0;return v2", "the body takes 2 arguments")]);
}

#[test]
fn matches() {
    let clause = |clause| {
        format!("match v0 else block2;| {clause};block1(v2: term):;return v2;block2:;return v0")
    };
    check(
        "eir",
        &[
            (&clause("_ -> block1"), "the clause of block1 leaves a parameter unbound"),
            (&clause("{$0, $0} -> block1"), "the clause of block1 binds $0 twice"),
            (&clause("$1 -> block1"), "block1 has no parameter $1"),
            (&clause("$0, _ -> block1"), "the clause of block1 has 2 patterns"),
            (&clause("#{^1 := $0} -> block1"), "uses ^1, which has no value"),
            (
                &clause("$0 -> block1 retry block2"),
                "block2 does not belong to the clause of block1 alone",
            ),
            ("next_clause", "this is no clause's retry block"),
        ],
    );
}

#[test]
fn stages() {
    check(
        "opt",
        &[
            ("match v0 else block1;block1:;return v0", "stage opt has no matches"),
            ("tail_call remote m:f/1(v0)", "stage opt has no such callee"),
            ("push_frame k1;return v0", "stage opt has no `push_frame`"),
            ("return v0;block1 resume k1:;unreachable", "stage opt has no resumes"),
        ],
    );
    check(
        "cps",
        &[
            ("call fun(v0) -> never", "in stage cps every call is a tail call"),
            ("return;block1 resume k1:;return v0", "no definition of v0 dominates this use"),
            (
                "return;block1 resume k1:;return;block2 resume k1:;return",
                "k1 resumes in two places",
            ),
        ],
    );
    check(
        "low",
        &[
            ("v2 = const 1;return", "stage low has no `const`"),
            ("return v0", "the results are (word), but must be ()"),
            ("v2 = bool true;tail_call m:f/1(v2)", "lowered functions take only words and floats"),
            (
                &format!("tail_call indirect(v0{})", ", v0".repeat(12)),
                "at most 12 words and 8 floats",
            ),
            ("return;};data d {;data e", "the data e is not in the program"),
        ],
    );
}
