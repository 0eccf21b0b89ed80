//! The code for a match stays in proportion to its patterns.
#![cfg(test)]

use eir_ir::{Function, Terminator};

fn matched(subjects: usize, clauses: impl Iterator<Item = (String, &'static str)>) -> Function {
    let params = (0..subjects).map(|index| format!("X{index}")).collect::<Vec<_>>().join(",");
    let clause = |(patterns, guard)| format!("<{patterns}> when {guard} -> 'ok'\n");
    let clauses: String = clauses.map(clause).collect();
    let text = format!(
        "module 'm' [] attributes [] 'f'/{subjects} = fun ({params}) -> case <{params}> of {clauses} end end"
    );
    let mut program = eir_frontend::lower(&eir_frontend::parse(&text).unwrap()).unwrap();
    program.functions.values_mut().for_each(eir_passes::matching::run);
    eir_ir::verify(&program).unwrap();
    program.functions.pop().unwrap().1
}

fn tests_in(function: &Function) -> usize {
    let ends = function.blocks.values().map(|block| &block.end);
    ends.filter(|end| matches!(end, Terminator::Branch(..) | Terminator::Switch(..))).count()
}

#[test]
fn thousands_of_integers_make_one_switch() {
    let function = matched(1, (0..7000).map(|number| (number.to_string(), "'true'")));
    assert_eq!(tests_in(&function), 1);
}

#[test]
fn thousands_of_guarded_clauses_are_tested_once_each() {
    let pattern = |number| if number % 2 == 0 { format!("{number}") } else { "_".into() };
    let function = matched(1, (0..7000).map(|number| (pattern(number), "X0")));
    assert_eq!(tests_in(&function), 3500 + 7000);
}

/// A full decision tree for these has a number of nodes exponential in the number of clauses.
#[test]
fn clauses_on_different_subjects_do_not_multiply() {
    let (subjects, clauses) = (60, 300);
    let row = |clause: usize| {
        let tested = [clause % subjects, clause * 7 % subjects, clause * 13 % 59];
        let pattern = |column| match tested.contains(&column) {
            true => ((clause / 3 + column) % 4).to_string(),
            false => format!("_{column}"),
        };
        ((0..subjects).map(pattern).collect::<Vec<_>>().join(","), "'true'")
    };
    assert!(tests_in(&matched(subjects, (0..clauses).map(row))) <= 3 * 3 * clauses);
}

#[test]
fn a_long_list_pattern_takes_no_stack() {
    let pattern = format!("[{}|T]", vec!["1"; 20_000].join(","));
    assert_eq!(tests_in(&matched(1, std::iter::once((pattern, "'true'")))), 40_000);
}
