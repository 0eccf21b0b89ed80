//! A short, repeatable form of the fuzzing: the seeds, with pieces dropped, swapped and repeated.
#![cfg(test)]

use std::{fs, panic, path::Path};

const ROUNDS: u64 = 3000;

/// Words and single other characters, so that most changes get past the lexer.
fn pieces(text: &str) -> Vec<&[u8]> {
    let joins = |byte: &u8| byte.is_ascii_alphanumeric() || b"_'".contains(byte) || *byte > 127;
    text.as_bytes().chunk_by(|a, b| joins(a) && joins(b) || (*a, *b) == (b' ', b' ')).collect()
}

fn mutate(folder: &str, check: fn(&str) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(folder);
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    let seeds: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(seeds.iter().filter(|seed| check(seed)).count() >= 3);
    let mut accepted = 0;
    for round in 0..ROUNDS {
        let mut random = fastrand::Rng::with_seed(round);
        let mut pieces = pieces(random.choice(&seeds).unwrap());
        for _ in 0..random.usize(1..4) {
            let [from, to] = [(); 2].map(|()| random.usize(..pieces.len()));
            match random.u8(..3) {
                0 => pieces[to] = b"",
                1 => pieces[to] = pieces[from],
                _ => pieces.insert(to, pieces[from]),
            }
        }
        let text = String::from_utf8(pieces.concat()).unwrap();
        let outcome = panic::catch_unwind(|| check(&text));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("round {round}:\n{text}")));
    }
    assert!((ROUNDS / 100..ROUNDS).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn core() {
    mutate("core", eir_fuzz::core);
}

#[test]
fn ir() {
    mutate("ir", eir_fuzz::ir);
}
