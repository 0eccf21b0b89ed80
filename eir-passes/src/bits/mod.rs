//! Expands bit syntax construction.

use eir_ir::{Block, Builder, Segment, Value};

pub fn expand(b: &mut Builder, _: &[Segment], _: &[Value], _invalid: Block, defer: Block) -> Value {
    b.jump(defer, &[]);
    b.block = b.new_block(&[]);
    b.atom("unreached")
}
