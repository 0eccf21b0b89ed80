//! Natural loops, and a guess at how often each block runs.

use super::Cfg;
use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Function};

const TRIPS: f32 = 8.0;
const COLD_SHARE: f32 = 0.001;

pub struct Loops {
    /// The header of the innermost loop that holds each block.
    innermost: SecondaryMap<Block, Option<Block>>,
    /// The header of the loop around each header's loop.
    outer: SecondaryMap<Block, Option<Block>>,
}

impl Loops {
    /// Cold code may jump into the middle of a hot loop, so it is no part of one.
    pub fn new(function: &Function, cfg: &Cfg) -> Loops {
        let mut loops = Loops { innermost: SecondaryMap::new(), outer: SecondaryMap::new() };
        for &header in cfg.order.iter().rev() {
            let inside = |&block: &Block| match function.blocks[header].cold {
                true => cfg.dominates(header, block),
                false => !function.blocks[block].cold && cfg.is_back_edge(block, header),
            };
            let mut pending: Vec<Block> =
                cfg.predecessors[header].iter().copied().filter(inside).collect();
            if !pending.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let from = match loops.enclosing(block).last() {
                    Some(known) if known == header => continue,
                    Some(nested) => {
                        loops.outer[nested] = Some(header);
                        nested
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        block
                    }
                };
                pending.extend(cfg.predecessors[from].iter().copied().filter(inside));
            }
        }
        loops
    }

    /// The headers of the loops that hold `block`, from the innermost.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block], |&header| self.outer[header])
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.enclosing(block).any(|known| known == header)
    }

    /// Runs of each block for one run of the function.
    pub fn frequencies(&self, function: &Function, cfg: &Cfg) -> SecondaryMap<Block, f32> {
        let mut frequency: SecondaryMap<Block, f32> = SecondaryMap::new();
        function.roots().for_each(|root| frequency[root] = 1.0);
        for &block in &cfg.order {
            if self.innermost[block] == Some(block) {
                frequency[block] *= TRIPS;
            }
            let weight = |next: Block| match self.innermost[block] {
                _ if function.blocks[next].cold && !function.blocks[block].cold => COLD_SHARE,
                Some(header) if !self.contains(header, next) => 1.0 / TRIPS,
                _ => 1.0,
            };
            let successors = function.blocks[block].end.successors();
            let total: f32 = successors.iter().map(|&next| weight(next)).sum();
            for next in successors.into_iter().filter(|&next| !cfg.is_back_edge(block, next)) {
                frequency[next] += frequency[block] * weight(next) / total;
            }
        }
        frequency
    }
}
