//! The shape of expanded constructions. The conformance cases check their results.

use super::expand;
use eir_ir::{Builder, Callee, Function, Next, Stage, Terminator};

/// The text of `build_bits [segments](args)`, where `v0` to `v2` are unknown and `v3` is 8.
fn expanded(segments: &str, args: &str) -> String {
    let source = format!(
        "stage eir
        function m:f/3 -> (term) {{
        block0(v0: term, v1: term, v2: term):
            v3 = const 8
            tail_call build_bits [{segments}]({args})
        }}"
    );
    let mut program = eir_ir::parse(&source).unwrap();
    let function: &mut Function = program.functions.values_mut().next().unwrap();
    let entry = function.entry;
    let Terminator::Call(call) = std::mem::take(&mut function.blocks[entry].end) else { panic!() };
    let (Callee::BuildBits(segments), Next::Tail) = (call.callee, call.next) else { panic!() };
    let mut b = Builder::new(function, entry);
    let [invalid, defer] = [(); 2].map(|()| b.cold_block(&[]));
    let result = expand(&mut b, &segments, &call.args, invalid, defer);
    b.ret(&[result]);
    eir_ir::verify_function(function, Stage::Eir).unwrap();
    function.to_string()
}

const BYTE: &str = "#1 integer/1 big sized";
const BINARY: &str = "#1 binary/8 big";

#[test]
fn a_few_bytes_are_one_pure_operation() {
    let text = expanded(&[BYTE; 3].join(", "), "v0, v3, v1, v3, v2, v3");
    assert!(text.contains("bin_from_word 3"), "{text}");
    assert!(!text.contains("bin_write") && !text.contains("runtime"), "{text}");
}

#[test]
fn appended_bytes_are_one_claim_and_one_write() {
    let text = expanded(&[BINARY, BYTE, BYTE].join(", "), "v0, v1, v3, v2, v3");
    assert_eq!(text.matches("bin_claim").count(), 1, "{text}");
    assert_eq!(text.matches("bin_write").count(), 1, "{text}");
    assert!(text.contains("bin_write 16") && text.contains("bin_slice"), "{text}");
}

#[test]
fn a_binary_that_is_not_first_is_copied() {
    let text = expanded(&[BYTE, BINARY].join(", "), "v3, v3, v0");
    assert!(text.contains("bin_copy") && !text.contains("bin_claim"), "{text}");
}
