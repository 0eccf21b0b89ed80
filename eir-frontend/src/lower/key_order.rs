//! The order of literal map keys.

use eir_ir::{Atom, Const, Constant, Mfa};
use num_bigint::BigInt;

/// One node of a term. The variants are in the order of keys, where integers precede floats.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Integer(&'static BigInt),
    Float(i64),
    Atom(Atom),
    Fun(Mfa),
    Tuple(usize),
    Map(usize),
    Nil,
    Cons,
    Bitstring(&'static [u8], u64),
}

/// The nodes of a key in preorder, which sort as the keys do.
pub fn rank(key: Const) -> Vec<Step> {
    let mut steps = Vec::new();
    add_steps(key, &mut steps);
    steps
}

fn add_steps(term: Const, steps: &mut Vec<Step>) {
    crate::descend(|| match term.get() {
        Constant::Integer(value) => steps.push(Step::Integer(value)),
        Constant::Float(bits) => {
            let magnitude = (bits & !(1 << 63)) as i64;
            steps.push(Step::Float(if bits >> 63 == 0 { magnitude } else { -magnitude }));
        }
        Constant::Atom(atom) => steps.push(Step::Atom(*atom)),
        Constant::ExternalFun(fun) => steps.push(Step::Fun(*fun)),
        Constant::Nil => steps.push(Step::Nil),
        Constant::Bitstring { bytes, bits } => steps.push(Step::Bitstring(bytes, *bits)),
        Constant::Tuple(elements) => {
            steps.push(Step::Tuple(elements.len()));
            elements.iter().for_each(|&element| add_steps(element, steps));
        }
        Constant::List(heads, tail) => {
            for &head in heads {
                steps.push(Step::Cons);
                add_steps(head, steps);
            }
            add_steps(*tail, steps);
        }
        Constant::Map(pairs) => {
            steps.push(Step::Map(pairs.len()));
            let mut pairs: Vec<_> = pairs.iter().map(|&(k, v)| (rank(k), rank(v))).collect();
            pairs.sort();
            let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            steps.extend(keys.into_iter().chain(values).flatten());
        }
    });
}
