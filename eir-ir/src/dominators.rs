//! The dominator tree, by the semi-NCA algorithm.

use crate::{Block, Function};
use cranelift_entity::SecondaryMap;

/// A function with several roots has a forest: a block that two roots reach by paths with nothing in
/// common has no dominator but itself.
#[derive(Clone, Debug)]
pub struct Dominators {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    idom: Option<Block>,
    first_child: Option<Block>,
    next_sibling: Option<Block>,
    depth: u32,
    /// The subtree is numbered `start..start + size`. An unreachable block has size 0.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(function: &Function) -> Dominators {
        let order = function.reverse_postorder();
        let mut nodes: SecondaryMap<Block, Node> = SecondaryMap::new();
        nodes.resize(function.blocks.len());
        let search = Search::new(function);
        for (block, idom) in search.blocks.iter().zip(search.immediate_dominators()) {
            if let Some(block) = *block {
                nodes[block].idom = search.blocks[idom];
            }
        }
        for &block in order.iter().rev() {
            nodes[block].size += 1;
            if let Some(parent) = nodes[block].idom {
                nodes[parent].size += nodes[block].size;
                nodes[block].next_sibling = nodes[parent].first_child.replace(block);
            }
        }
        let mut next_free: SecondaryMap<Block, u32> = SecondaryMap::new();
        let mut next_top = 0;
        for &block in &order {
            let Node { idom, size, .. } = nodes[block];
            let free = idom.map_or(&mut next_top, |parent| &mut next_free[parent]);
            let start = std::mem::replace(free, *free + size);
            next_free[block] = start + 1;
            nodes[block].start = start;
            nodes[block].depth = idom.map_or(0, |parent| nodes[parent].depth + 1);
        }
        Dominators { order, nodes }
    }

    /// The reachable blocks, each before those that it dominates.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].size > 0
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        self.nodes[block].idom
    }

    /// The blocks whose immediate dominator is `block`, in reverse postorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.nodes[block].first_child, |&child| {
            self.nodes[child].next_sibling
        })
    }

    /// How many other blocks dominate `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// A reachable block dominates itself. False if either block is unreachable.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        b.size > 0 && b.start.wrapping_sub(a.start) < a.size
    }

    /// The deepest block that dominates both.
    pub fn common(&self, a: Block, b: Block) -> Option<Block> {
        std::iter::successors(Some(a), |&block| self.idom(block))
            .find(|&block| self.dominates(block, b))
    }
}

/// A depth-first spanning tree, numbered in preorder. Vertex 0 stands above all the roots.
struct Search {
    blocks: Vec<Option<Block>>,
    parents: Vec<usize>,
    /// `(to, from)`, sorted.
    edges: Vec<(usize, usize)>,
}

impl Search {
    fn new(function: &Function) -> Search {
        let mut search = Search { blocks: vec![None], parents: vec![0], edges: Vec::new() };
        let mut numbers: SecondaryMap<Block, usize> = SecondaryMap::new();
        let mut pending: Vec<_> = function.roots().map(|root| (root, 0)).collect();
        while let Some((block, from)) = pending.pop() {
            if numbers[block] == 0 {
                let number = search.blocks.len();
                numbers[block] = number;
                search.blocks.push(Some(block));
                search.parents.push(from);
                let successors = function.blocks[block].end.successors();
                pending.extend(successors.into_iter().map(|next| (next, number)));
            }
            search.edges.push((numbers[block], from));
        }
        search.edges.sort_unstable();
        search
    }

    fn immediate_dominators(&self) -> Vec<usize> {
        let mut semi: Vec<usize> = (0..self.blocks.len()).collect();
        // The least semidominator on the compressed path from a vertex up to its ancestor.
        let mut least = semi.clone();
        let mut ancestors = self.parents.clone();
        let mut path = Vec::new();
        for &(to, from) in self.edges.iter().rev() {
            let mut top = from;
            while ancestors[top] > to {
                path.push(top);
                top = ancestors[top];
            }
            while let Some(vertex) = path.pop() {
                least[vertex] = least[vertex].min(least[top]);
                ancestors[vertex] = ancestors[top];
                top = vertex;
            }
            semi[to] = semi[to].min(least[from]);
            least[to] = semi[to];
        }
        let mut idoms = self.parents.clone();
        for vertex in 1..idoms.len() {
            while idoms[vertex] > semi[vertex] {
                idoms[vertex] = idoms[idoms[vertex]];
            }
        }
        idoms
    }
}
