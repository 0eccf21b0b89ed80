//! The rules for the patterns of one clause.

use super::{Checked, ensure};
use crate::{Clause, Operand, Pattern};

/// `values` counts the match's values, and `params` the parameters of the clause's body.
pub fn check(clause: &Clause, values: usize, params: usize) -> Checked {
    let body = clause.body;
    let mut bound = vec![false; params];
    let operand = |operand: Operand, bound: &[bool]| {
        let known = match operand {
            Operand::Const(_) => true,
            Operand::Outer(index) => (index as usize) < values,
            Operand::Bound(index) => bound.get(index as usize) == Some(&true),
        };
        ensure!(known, "the clause of {body} uses {operand}, which has no value");
        Ok(())
    };
    // Popped from left to right, each with the key or size that it needs first.
    let mut pending: Vec<_> = clause.patterns.iter().rev().map(|inner| (None, inner)).collect();
    while let Some((needed, pattern)) = pending.pop() {
        needed.map_or(Ok(()), |needed| operand(needed, &bound))?;
        match pattern {
            Pattern::Any | Pattern::Const(_) => {}
            Pattern::Bind(index, inner) => {
                let index = *index as usize;
                ensure!(index < params, "{body} has no parameter ${index}");
                ensure!(!bound[index], "the clause of {body} binds ${index} twice");
                bound[index] = true;
                pending.push((None, inner));
            }
            Pattern::Tuple(elements) => pending.extend(elements.iter().rev().map(|e| (None, e))),
            Pattern::List(elements, tail) => {
                ensure!(!elements.is_empty(), "a list pattern has no element");
                pending.push((None, tail));
                pending.extend(elements.iter().rev().map(|element| (None, element)));
            }
            Pattern::Map(pairs) => pending.extend(pairs.iter().rev().map(|(k, v)| (Some(*k), v))),
            Pattern::Bits(segments) => {
                for part in segments.iter().rev() {
                    let agrees = part.size.is_some() == part.segment.sized;
                    ensure!(agrees, "a segment has a size exactly if it is sized");
                    pending.push((part.size, &part.value));
                }
            }
        }
    }
    ensure!(!bound.contains(&false), "the clause of {body} leaves a parameter unbound");
    Ok(())
}
