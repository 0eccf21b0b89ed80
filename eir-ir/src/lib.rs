//! SSA with block arguments, for every stage from Core Erlang's meaning down to words and loads.

mod builder;
mod constant;
mod control;
mod dominators;
mod function;
mod machine;
mod names;
mod op;
mod pattern;
mod program;
pub mod target;
mod text;
mod verify;

pub use builder::Builder;
pub use constant::{Const, Constant};
pub use control::{Call, Callee, Case, Edge, Next, Terminator, VmCall};
pub use dominators::Dominators;
pub use function::{Args, Block, BlockData, Convention, Function, Inst, Selector, Type, Value};
pub use function::{TAIL_FLOATS, TAIL_WORDS};
pub use machine::{Access, FloatOp, FloatTest, IntOp, IntTest, UnaryOp, Width};
pub use names::{Atom, FuncName, Lambda, LambdaInfo, Loc, Location, Mfa};
pub use op::{Arith, Comparison, Effect, Endian, Op, Segment, SegmentKind, TypeTest};
pub use pattern::{Clause, Match, Operand, Pattern, SegmentPattern};
pub use program::{Data, DataItem, Program, Stage};
pub use text::{Graph, ParseError, parse};
pub use verify::{VerifyError, verify, verify_function};
