//! Appends code to a function.

use crate::{
    Args, Block, Call, Callee, Const, Edge, Function, Inst, IntOp, IntTest, Loc, Next, Op,
};
use crate::{Terminator, Type, Value};

pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// Where instructions go.
    pub block: Block,
    pub loc: Loc,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Builder<'f> {
        let loc = function.blocks[block].loc;
        Builder { function, block, loc }
    }

    /// A new block, which is cold if the current one is.
    pub fn new_block(&mut self, params: &[Type]) -> Block {
        let block = self.function.add_block(params);
        self.function.blocks[block].cold = self.function.blocks[self.block].cold;
        block
    }

    pub fn cold_block(&mut self, params: &[Type]) -> Block {
        let block = self.function.add_block(params);
        self.function.blocks[block].cold = true;
        block
    }

    /// Moves to `block`, and gives its parameters.
    pub fn enter(&mut self, block: Block) -> Args {
        self.block = block;
        self.function.blocks[block].params.as_slice().into()
    }

    /// Fills `block` and comes back.
    pub fn within(&mut self, block: Block, fill: impl FnOnce(&mut Self)) {
        let current = std::mem::replace(&mut self.block, block);
        fill(self);
        self.block = current;
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let chosen = || args.last().map_or(Type::Unit, |&last| self.function.values[last]);
        let ty = op.result_type().unwrap_or_else(chosen);
        self.typed_op(op, args, ty)
    }

    pub fn typed_op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.function.values.push(ty);
        let inst = Inst { result, op, args: args.into(), loc: self.loc };
        self.function.blocks[self.block].insts.push(inst);
        result
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        self.op(Op::Const(constant), &[])
    }

    pub fn atom(&mut self, text: &str) -> Value {
        self.constant(Const::atom(text))
    }

    pub fn word(&mut self, value: i64) -> Value {
        self.op(Op::Word(value), &[])
    }

    pub fn int(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        self.op(Op::Int(op), &[left, right])
    }

    pub fn int_imm(&mut self, op: IntOp, left: Value, right: i64) -> Value {
        let right = self.word(right);
        self.int(op, left, right)
    }

    pub fn test(&mut self, test: IntTest, left: Value, right: Value) -> Value {
        self.op(Op::IntTest(test), &[left, right])
    }

    pub fn test_imm(&mut self, test: IntTest, left: Value, right: i64) -> Value {
        let right = self.word(right);
        self.test(test, left, right)
    }

    pub fn end(&mut self, end: Terminator) {
        let block = &mut self.function.blocks[self.block];
        block.end = end;
        block.loc = self.loc;
    }

    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.end(Terminator::Jump(Edge::new(block, args)));
    }

    pub fn branch(&mut self, condition: Value, yes: impl Into<Edge>, no: impl Into<Edge>) {
        self.end(Terminator::Branch(condition, [yes.into(), no.into()]));
    }

    /// Goes on in a new block if `condition` holds.
    pub fn require(&mut self, condition: Value, otherwise: impl Into<Edge>) {
        let next = self.new_block(&[]);
        self.branch(condition, next, otherwise);
        self.block = next;
    }

    /// Goes on in a new block unless `condition` holds.
    pub fn leave_if(&mut self, condition: Value, exit: impl Into<Edge>) {
        let next = self.new_block(&[]);
        self.branch(condition, exit, next);
        self.block = next;
    }

    /// An operation that may fail, with its test.
    pub fn attempt(&mut self, op: Op, args: &[Value], failure: impl Into<Edge>) -> Value {
        let result = self.op(op, args);
        let failed = self.op(Op::Failed, &[result]);
        self.leave_if(failed, failure);
        result
    }

    pub fn ret(&mut self, values: &[Value]) {
        self.end(Terminator::Return(values.into()));
    }

    pub fn tail_call(&mut self, callee: Callee, args: &[Value]) {
        self.call_to(callee, args, Next::Tail, None);
    }

    /// Ends the block with a call. `catch` takes a class, a reason and a raw trace, and may be shared.
    pub fn call_to(&mut self, callee: Callee, args: &[Value], next: Next, catch: Option<Block>) {
        let handler = catch.map(|catch| {
            let pad = self.cold_block(&[Type::Term; 3]);
            self.within(pad, |builder| {
                let exception = builder.enter(pad);
                builder.jump(catch, &exception);
            });
            pad
        });
        self.end(Terminator::Call(Call { callee, args: args.into(), next, handler }));
    }

    /// A call that gives one term, after which code goes on in a new block.
    pub fn call(&mut self, callee: Callee, args: &[Value], catch: Option<Block>) -> Value {
        let next = self.new_block(&[Type::Term]);
        self.call_to(callee, args, Next::Block(next), catch);
        self.enter(next)[0]
    }

    /// Ends the block by raising here. `details` are the last two arguments of `erlang:error/3`, or fewer.
    pub fn raise(&mut self, class: &str, reason: Value, details: &[Value], catch: Option<Block>) {
        let class = self.atom(class);
        let args = details.first().copied().unwrap_or_else(|| self.atom("none"));
        let options = details.get(1).copied().unwrap_or_else(|| self.constant(Const::nil()));
        let body = self.op(Op::Trace, &[args, options]);
        let trace = self.op(Op::MakeTuple, &[class, body]);
        self.throw([class, reason, trace], catch);
    }

    /// Ends the block by passing an exception on.
    pub fn throw(&mut self, exception: [Value; 3], catch: Option<Block>) {
        match catch {
            Some(catch) => self.jump(catch, &exception),
            None => self.end(Terminator::Raise(exception)),
        }
    }
}
