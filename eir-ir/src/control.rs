//! How a block ends.

use crate::{Args, Block, Const, FuncName, Match, Mfa, Segment, Value};
use internment::Intern;
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub block: Block,
    pub args: Args,
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Edge {
        Edge { block, args: args.into() }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        Edge::new(block, &[])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    /// An atom, a small integer or `[]`, in a switch on a term.
    Term(Const),
    Word(i64),
}

/// What the VM does on behalf of native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VmCall {
    Remote(Mfa),
    /// Applies the first argument to this many more.
    Apply(u32),
    /// Takes a value for each segment, followed by its size if it has one.
    BuildBits(Intern<Vec<Segment>>),
    /// From the body of a raw trace to the list that programs see.
    BuildStacktrace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(FuncName),
    /// A remote call that the linker has yet to resolve. Operators and BIFs start as these.
    Remote(Mfa),
    /// The first argument is the fun.
    Fun,
    /// Bit syntax construction that the linker has yet to expand, with the arguments of
    /// `VmCall::BuildBits`.
    BuildBits(Intern<Vec<Segment>>),
    Vm(VmCall),
    /// Lets the runtime collect or yield. It takes and gives nothing.
    Runtime,
    /// Lowered code only: the first argument is the address of a function. It counts among the words.
    Indirect,
}

/// Where a call's results go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Next {
    Tail,
    /// To the parameters of a block that has no other predecessor.
    Block(Block),
    /// The call always raises.
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Callee,
    pub args: Args,
    pub next: Next,
    /// A block with no other predecessor, which takes a class, a reason and a raw trace. A tail call
    /// has none.
    pub handler: Option<Block>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(Edge),
    /// The first edge is taken if the condition holds.
    Branch(Value, [Edge; 2]),
    /// One edge for each case, and last the default.
    Switch(Value, Vec<Case>, Vec<Edge>),
    Call(Call),
    /// Only before the matching pass.
    Match(Box<Match>),
    /// Ends a clause's `retry` block: its match goes on with the clauses that follow.
    NextClause,
    /// In lowered code it has no values, and returns to the runtime.
    Return(Args),
    /// A class, a reason and a raw trace, for the caller. To raise within a function is to jump.
    Raise([Value; 3]),
    #[default]
    Unreachable,
}

impl Terminator {
    /// The edges that pass arguments, which those of a call do not.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, _, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, _, edges) => edges,
            _ => &mut [],
        }
    }

    pub fn successors(&self) -> SmallVec<Block, 4> {
        match self {
            Terminator::Call(call) => {
                let next = if let Next::Block(block) = call.next { Some(block) } else { None };
                next.into_iter().chain(call.handler).collect()
            }
            Terminator::Match(matching) => {
                let bodies = matching.clauses.iter().map(|clause| clause.body);
                bodies.chain([matching.otherwise]).collect()
            }
            _ => self.edges().iter().map(|edge| edge.block).collect(),
        }
    }

    pub fn map_blocks(&mut self, mut map: impl FnMut(Block) -> Block) {
        if let Terminator::Call(call) = self {
            if let Next::Block(block) = &mut call.next {
                *block = map(*block);
            }
            call.handler = call.handler.map(&mut map);
        }
        if let Terminator::Match(matching) = self {
            for clause in &mut matching.clauses {
                clause.body = map(clause.body);
                clause.retry = clause.retry.map(&mut map);
            }
            matching.otherwise = map(matching.otherwise);
        }
        for edge in self.edges_mut() {
            edge.block = map(edge.block);
        }
    }

    /// The values that it reads itself, apart from the arguments of its edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch(value, ..) => {
                std::slice::from_ref(value)
            }
            Terminator::Call(Call { args, .. }) | Terminator::Return(args) => args,
            Terminator::Raise(args) => args,
            Terminator::Match(matching) => &matching.values,
            _ => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch(value, ..) => {
                std::slice::from_mut(value)
            }
            Terminator::Call(Call { args, .. }) | Terminator::Return(args) => args,
            Terminator::Raise(args) => args,
            Terminator::Match(matching) => &mut matching.values,
            _ => &mut [],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for value in self.operands_mut() {
            *value = map(*value);
        }
        for value in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *value = map(*value);
        }
    }
}
