//! Each operation on awkward operands, beside what Rust computes.

use super::run;
use eir_ir::Op;
use eir_ir::target::Settings;
use std::fmt::Write;

const WORDS: [i64; 7] = [0, 1, -3, 63, 1 << 32, i64::MIN, i64::MAX];
const FLOATS: [f64; 7] = [0.0, -0.0, 2.5, -1.5, 9.1e15, f64::INFINITY, f64::NAN];

/// A mnemonic, and its result's bits where it is defined.
type Row<T> = (&'static str, fn(T, T) -> Option<i64>);

fn shift(amount: i64) -> Option<u32> {
    u32::try_from(amount).ok().filter(|&amount| amount < 64)
}

fn bits(value: f64) -> Option<i64> {
    (!value.is_nan()).then(|| value.to_bits() as i64)
}

const ON_WORDS: &[Row<i64>] = &[
    ("int add", |a, b| Some(a.wrapping_add(b))),
    ("int sub", |a, b| Some(a.wrapping_sub(b))),
    ("int mul", |a, b| Some(a.wrapping_mul(b))),
    ("int div", i64::checked_div),
    ("int rem", i64::checked_rem),
    ("int unsigned_div", |a, b| Some((a as u64).checked_div(b as u64)? as i64)),
    ("int unsigned_rem", |a, b| Some((a as u64).checked_rem(b as u64)? as i64)),
    ("int and", |a, b| Some(a & b)),
    ("int or", |a, b| Some(a | b)),
    ("int xor", |a, b| Some(a ^ b)),
    ("int shl", |a, b| Some(a << shift(b)?)),
    ("int shr", |a, b| Some((a as u64 >> shift(b)?) as i64)),
    ("int sar", |a, b| Some(a >> shift(b)?)),
    ("int_test eq", |a, b| Some((a == b).into())),
    ("int_test lt", |a, b| Some((a < b).into())),
    ("int_test le", |a, b| Some((a <= b).into())),
    ("int_test below", |a, b| Some(((a as u64) < b as u64).into())),
    ("int_test below_or_eq", |a, b| Some((a as u64 <= b as u64).into())),
    ("int_test add_overflows", |a, b| Some(a.overflowing_add(b).1.into())),
    ("int_test sub_overflows", |a, b| Some(a.overflowing_sub(b).1.into())),
    ("int_test mul_overflows", |a, b| Some(a.overflowing_mul(b).1.into())),
    ("unary byte_swap", |a, _| Some(a.swap_bytes())),
    ("unary pop_count", |a, _| Some(a.count_ones().into())),
    ("unary word_to_float", |a, _| bits(a as f64)),
    ("unary bits_to_float", |a, _| Some(a)),
];

const ON_FLOATS: &[Row<f64>] = &[
    ("float_op add", |a, b| bits(a + b)),
    ("float_op sub", |a, b| bits(a - b)),
    ("float_op mul", |a, b| bits(a * b)),
    ("float_op div", |a, b| bits(a / b)),
    ("float_test eq", |a, b| Some((a == b).into())),
    ("float_test lt", |a, b| Some((a < b).into())),
    ("float_test le", |a, b| Some((a <= b).into())),
    ("unary float_to_word", |a, _| a.is_finite().then_some(a as i64)),
    ("unary negate", |a, _| bits(-a)),
    ("unary abs", |a, _| bits(a.abs())),
    ("unary sqrt", |a, _| bits(a.sqrt())),
    ("unary floor", |a, _| bits(a.floor())),
    ("unary ceil", |a, _| bits(a.ceil())),
    ("unary trunc", |a, _| bits(a.trunc())),
];

#[derive(Default)]
struct Script {
    code: String,
    values: usize,
    /// What each printed line must be, and why.
    expected: Vec<(i64, String)>,
}

impl Script {
    fn add(&mut self, operation: &str) -> String {
        self.values += 1;
        writeln!(self.code, "v{} = {operation}", self.values).unwrap();
        format!("v{}", self.values)
    }

    /// A value that the compiler cannot know.
    fn hidden(&mut self, width: &str, constant: &str) -> String {
        let (cell, constant) = (self.add("address host_cell"), self.add(constant));
        writeln!(self.code, "store {width} +0 {cell}, {constant}\ncall_c twice {cell}").unwrap();
        self.add(&format!("load {width} +0 {cell}"))
    }

    /// The left operand is hidden. The right one is hidden too, or else a constant.
    fn cover<T: Copy>(&mut self, rows: &[Row<T>], inputs: &[T], width: &str, op: fn(T) -> Op) {
        for (&a, (index, &b)) in
            inputs.iter().flat_map(|a| inputs.iter().enumerate().map(move |b| (a, b)))
        {
            let left = self.hidden(width, &op(a).to_string());
            let rights = [self.hidden(width, &op(b).to_string()), self.add(&op(b).to_string())];
            for (mnemonic, oracle) in rows {
                let Some(result) = oracle(a, b) else { continue };
                let why = format!("{mnemonic} of {} and {}", op(a), op(b));
                if !mnemonic.starts_with("unary") {
                    for right in &rights {
                        self.check(&format!("{mnemonic} {left}, {right}"), result, &why);
                    }
                } else if index == 0 {
                    self.check(&format!("{mnemonic} {left}"), result, &why);
                }
            }
        }
    }

    fn check(&mut self, operation: &str, result: i64, why: &str) {
        let mut value = self.add(operation);
        let gives_word = operation.starts_with("int ")
            || ["byte_swap", "pop_count", "to_word"].iter().any(|name| operation.contains(name));
        if operation.contains("_test") {
            value = self.add(&format!("unary bool_to_word {value}"));
        } else if !gives_word {
            value = self.add(&format!("unary float_to_bits {value}"));
        }
        writeln!(self.code, "call_c print {value}").unwrap();
        self.expected.push((result, why.into()));
    }
}

#[test]
fn operations_agree_with_rust() {
    let variants = [(0, None), (2, None), (2, Some("native".into()))];
    check(&variants.map(|(level, cpu)| Settings { level, cpu, ..Settings::host() }));
}

pub fn check(variants: &[Settings]) {
    let mut script = Script::default();
    script.cover(ON_WORDS, &WORDS, "u64", Op::Word);
    script.cover(ON_FLOATS, &FLOATS, "f64", |value| Op::Float(value.to_bits()));
    let source = format!("stage low\nfunction t:start/0 c {{\nblock0:\n{}return\n}}", script.code);
    for settings in variants {
        let printed = run(&source, settings);
        assert_eq!(printed.lines().count(), script.expected.len());
        for (line, (result, why)) in printed.lines().zip(&script.expected) {
            assert_eq!(line, result.to_string(), "{why} with {settings:?}");
        }
    }
}
