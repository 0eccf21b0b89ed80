//! Functions, blocks and values.

use crate::{FuncName, Loc, Op, Terminator};
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use strum::{Display, EnumString};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A place where code can be entered: the start of a function, or a continuation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Selector(u32);
entity_impl!(Selector, "k");

/// The most words and floats that a lowered function takes.
pub const TAIL_WORDS: usize = 12;
pub const TAIL_FLOATS: usize = 8;

pub type Args = SmallVec<Value, 4>;

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Type {
    Term,
    /// A term with the address of its bytes, which is worked out again whenever terms may have moved.
    Bin,
    Word,
    Float,
    Bool,
    Unit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub result: Value,
    pub op: Op,
    pub args: Args,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub end: Terminator,
    /// Where `end` is in the source.
    pub loc: Loc,
    /// Seldom run.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
pub enum Convention {
    /// Entered by tail calls. Lowered functions take at most 12 words and 8 floats, numbered apart. A
    /// call may pass fewer or more of each than the callee names; those not passed are undefined.
    #[default]
    Tail,
    /// Lowered code only: called from C, and known to the linker by its bare name. A tail call from
    /// it is an ordinary call and a return.
    C,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: FuncName,
    pub convention: Convention,
    /// Its parameters are the function's. No edge leads to it.
    pub entry: Block,
    /// From the CPS pass until lowering: the other ways in. Such a block takes the slots of its frame,
    /// which it pops, and then the values that it was sent.
    pub resumes: Vec<(Selector, Block)>,
    pub returns: Vec<Type>,
    /// Blocks that no way in reaches are garbage, and mean nothing.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Type>,
}

impl Function {
    pub fn new(name: FuncName, params: &[Type]) -> Function {
        let mut function = Function {
            name,
            convention: Convention::Tail,
            entry: Block(0),
            resumes: Vec::new(),
            returns: vec![Type::Term],
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
        };
        function.add_block(params);
        function
    }

    pub fn add_block(&mut self, params: &[Type]) -> Block {
        let params = params.iter().map(|&ty| self.values.push(ty)).collect();
        self.blocks.push(BlockData { params, ..BlockData::default() })
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry].params
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.values[value]).collect()
    }

    pub fn roots(&self) -> impl DoubleEndedIterator<Item = Block> {
        std::iter::once(self.entry).chain(self.resumes.iter().map(|&(_, block)| block))
    }

    /// The reachable blocks, each before those that it dominates. The search goes down hot edges first, so
    /// that a loop which cold code jumps into still starts at its own header.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let successors = |block: Block| {
            let mut successors = self.blocks[block].end.successors();
            successors.sort_by_key(|&next| !self.blocks[next].cold);
            successors
        };
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::new();
        for root in self.roots().rev() {
            seen[root.0 as usize] = true;
            let mut stack = vec![(root, successors(root))];
            while let Some((block, untried)) = stack.last_mut() {
                match untried.pop() {
                    Some(next) if seen[next.0 as usize] => {}
                    Some(next) => {
                        seen[next.0 as usize] = true;
                        stack.push((next, successors(next)));
                    }
                    None => {
                        order.push(*block);
                        stack.pop();
                    }
                }
            }
        }
        order.reverse();
        order
    }
}
