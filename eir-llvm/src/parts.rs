//! Dividing a program among threads. No pass of ours looks across functions, so the code is the same.

use eir_ir::{FuncName, Function, Program};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// Fewer instructions than this are not worth a thread.
const PART_INSTRUCTIONS: usize = 2000;
/// It does not follow the number of cores, so that every machine makes the same library.
const MAX_PARTS: usize = 8;

pub enum Part {
    Whole,
    Share { functions: FxHashSet<FuncName>, has_data: bool },
}

impl Part {
    pub fn has(&self, function: &Function) -> bool {
        match self {
            Part::Whole => true,
            Part::Share { functions, .. } => functions.contains(&function.name),
        }
    }

    pub fn has_data(&self) -> bool {
        matches!(self, Part::Whole | Part::Share { has_data: true, .. })
    }
}

pub fn split(program: &Program) -> Vec<Part> {
    let size = |function: &Function| function.blocks.values().map(|it| it.insts.len() + 1).sum();
    let mut sizes: Vec<(usize, _)> = program.functions.values().map(|it| (size(it), it)).collect();
    sizes.sort_by_key(|&(size, _)| Reverse(size));
    let total: usize = sizes.iter().map(|&(size, _)| size).sum();
    let count = (total / PART_INSTRUCTIONS).min(MAX_PARTS).min(sizes.len());
    if count < 2 {
        return vec![Part::Whole];
    }
    let mut shares = vec![(0, FxHashSet::default()); count];
    for (size, function) in sizes {
        if let Some((load, functions)) = shares.iter_mut().min_by_key(|(load, _)| *load) {
            *load += size;
            functions.insert(function.name);
        }
    }
    let part = |(index, (_, functions))| Part::Share { functions, has_data: index == 0 };
    shares.into_iter().enumerate().map(part).collect()
}
