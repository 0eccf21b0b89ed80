//! The dominator tree against its definition, on random graphs.
#![cfg(test)]

use eir_ir::{Block, Dominators, Function, Mfa, Selector, Terminator, Value};

fn random_function(mut seed: u64) -> Function {
    let mut below = |limit: u32| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as u32 % limit
    };
    let mut function = Function::new(Mfa::new("m", "f", 0).into(), &[]);
    let (roots, others) = (1 + below(3), 1 + below(20));
    for number in 1..roots + others {
        let block = function.add_block(&[]);
        function.resumes.extend((number < roots).then(|| (Selector::from_u32(number), block)));
    }
    for data in function.blocks.values_mut() {
        let edges = (0..below(4)).map(|_| Block::from_u32(roots + below(others)).into());
        data.end = Terminator::Switch(Value::from_u32(0), Vec::new(), edges.collect());
    }
    function
}

#[test]
fn a_block_dominates_those_that_are_lost_without_it() {
    for seed in 0..2000 {
        let function = random_function(seed);
        let (tree, reachable) = (Dominators::new(&function), function.reverse_postorder());
        for a in function.blocks.keys() {
            let mut cut = function.clone();
            cut.blocks[a].end = Terminator::Unreachable;
            let left = cut.reverse_postorder();
            for b in function.blocks.keys() {
                let expected = reachable.contains(&b) && (a == b || !left.contains(&b));
                assert_eq!(tree.dominates(a, b), expected, "{a} and {b} with seed {seed}");
                assert_eq!(tree.children(a).any(|child| child == b), tree.idom(b) == Some(a));
            }
        }
    }
}
