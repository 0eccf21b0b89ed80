//! The tests of every back end, and then of the code that LLVM in particular makes.
#![cfg(test)]

#[path = "../../tests/backend/mod.rs"]
mod suite;

use eir_llvm::{Output, Settings, emit};

/// Sums a list of pairs, as lowered code would.
const SUM: &str = "
stage low
function t:sum/2 -> () {
block0(v0: word, v1: word):
    jump block1(v0, v1)
block1(v2: word, v3: word):
    v4 = address constants
    v5 = load u64 +8 fixed v4
    v6 = int_test eq v2, v5
    branch v6, block4, block2
block2:
    v7 = load u64 -1 v2
    v8 = int_test add_overflows v3, v7
    branch v8, block5, block3
block5 cold:
    v9: word = call_c slow v3, v7
    jump block6(v9)
block3:
    v10 = int add v7, v3
    jump block6(v10)
block6(v11: word):
    v12 = load u64 +7 v2
    jump block1(v12, v11)
block4:
    tail_call indirect(v0, v3)
}
data constants public writable {
    zero_words 2
    function t:sum/2
}";

fn mnemonics(source: &str, triple: &str, cpu: &str) -> Vec<String> {
    let (triple, cpu) = (triple.parse().unwrap(), Some(cpu.into()));
    let text = suite::text(source, &Settings { triple, cpu, level: 2, output: Output::Assembly });
    let words = text.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next());
    words.filter(|word| !word.starts_with(['.', '#', '/'])).map(String::from).collect()
}

#[test]
fn a_checked_sum_is_one_instruction_and_a_jump() {
    let code = mnemonics(SUM, "x86_64-unknown-linux-gnu", "generic");
    let jump = code.iter().position(|word| word == "jo" || word == "jno").unwrap();
    assert_eq!(code[jump - 1], "addq", "{code:?}");
    assert!(!code.iter().any(|word| word == "seto" || word == "leaq"), "{code:?}");
}

#[test]
fn cold_code_comes_last() {
    let code = mnemonics(SUM, "aarch64-unknown-linux-gnu", "generic");
    let position = |mnemonic: &str| code.iter().position(|word| word == mnemonic).unwrap();
    assert!(position("adds") < position("bl"), "{code:?}");
    assert_eq!(code[position("adds") + 1].as_str()[..3], *"b.v", "{code:?}");
}

#[test]
fn floats_are_never_fused_and_the_c_library_is_never_folded() {
    let source = "
stage low
function t:f/0 c -> () {
block0(v0: float, v1: float):
    v2 = float_op mul v0, v1
    v3 = float_op add v2, v1
    v4 = float 2.0
    v5 = math pow v3, v4
    tail_call t:g/0(v5)
}
function t:g/0 -> () {
block0(v0: float):
    return
}";
    let code = mnemonics(source, "x86_64-unknown-linux-gnu", "x86-64-v3");
    let count = |mnemonic: &str| code.iter().filter(|word| *word == mnemonic).count();
    assert_eq!((count("vmulsd"), count("vaddsd"), count("callq")), (1, 1, 2), "{code:?}");
}

#[test]
fn cold_ways_into_a_loop_leave_it_in_one_piece() {
    let source = "
stage low
function t:f/0 -> () {
block0(v0: word, v1: word):
    switch v0, word 1 -> block4, word 2 -> block5, _ -> block1(v1)
block1(v2: word):
    v3: word = call_c hot v2
    v4 = int_test lt v3, v1
    branch v4, block4, block2(v3)
block2(v5: word):
    v6: word = call_c hot v5
    v7 = int_test lt v6, v1
    branch v7, block5, block3(v6)
block3(v8: word):
    v9: word = call_c hot v8
    v10 = int_test lt v9, v1
    branch v10, block1(v9), block6
block4 cold:
    v11: word = call_c cold v0
    jump block2(v11)
block5 cold:
    v12: word = call_c cold v1
    jump block3(v12)
block6:
    return
}
data ways public {
    function t:f/0
}";
    let text = suite::text(source, &Settings { output: Output::Assembly, ..Settings::host() });
    let code = text.split_once("func_end").unwrap().0;
    assert!(code.rfind("\thot").unwrap() < code.find("\tcold").unwrap(), "{code}");
}
