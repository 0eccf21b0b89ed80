//! The control-flow graph and its dominator tree.

use cranelift_entity::SecondaryMap;
use eir_ir::{Block, Dominators, Function};
use smallvec::SmallVec;

pub type Blocks = SmallVec<Block, 2>;

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Once for each edge.
    pub predecessors: SecondaryMap<Block, Blocks>,
    /// In the dominator tree, in reverse postorder.
    pub children: SecondaryMap<Block, Blocks>,
    pub position: SecondaryMap<Block, u32>,
    dominators: Dominators,
}

/// A step of a walk over the dominator tree.
#[derive(Clone, Copy)]
pub enum Visit {
    Enter(Block),
    Leave,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let dominators = Dominators::new(function);
        let order = dominators.reverse_postorder().to_vec();
        let mut cfg = Cfg {
            predecessors: SecondaryMap::with_capacity(function.blocks.len()),
            children: SecondaryMap::with_capacity(function.blocks.len()),
            position: SecondaryMap::with_default(u32::MAX),
            order,
            dominators,
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = position as u32;
            for next in function.blocks[block].end.successors() {
                cfg.predecessors[next].push(block);
            }
            if let Some(parent) = cfg.dominators.idom(block) {
                cfg.children[parent].push(block);
            }
        }
        cfg
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        self.dominators.idom(block)
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(above, below)
    }

    pub fn sole_predecessor(&self, block: Block) -> Option<Block> {
        if let [only] = self.predecessors[block][..] { Some(only) } else { None }
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position[to] <= self.position[from]
    }

    /// Every cycle passes through a header.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.is_back_edge(from, block))
    }

    /// The dominator tree, depth first. A block comes after its predecessors, but for back edges.
    pub fn walk(&self) -> Vec<Visit> {
        let roots = self.order.iter().rev().filter(|&&block| self.idom(block).is_none());
        let mut stack: Vec<Visit> = roots.map(|&block| Visit::Enter(block)).collect();
        let mut steps = Vec::with_capacity(2 * self.order.len());
        while let Some(step) = stack.pop() {
            steps.push(step);
            if let Visit::Enter(block) = step {
                stack.push(Visit::Leave);
                stack.extend(self.children[block].iter().rev().map(|&child| Visit::Enter(child)));
            }
        }
        steps
    }
}
