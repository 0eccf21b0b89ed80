//! Moves the rare side of Elixir's `term.field` out of line. Each use otherwise has a dozen blocks for
//! the error, and for the deprecated call of a module, which would be most of the code of a function
//! that works on structs.

use crate::analysis::{Defs, calls};
use eir_ir::{
    Block, Builder, Call, Callee, Case, Const, Function, IntTest, Mfa, Next, Op, Program,
};
use eir_ir::{Terminator, Type, VmCall};

fn fallback() -> Callee {
    Callee::Vm(VmCall::Remote(Mfa::new("elixir_erl_pass", "no_parens_remote", 2)))
}

pub fn run(program: &mut Program) {
    let shared = shared_function();
    let mut is_used = false;
    for function in program.functions.values_mut().filter(|it| it.name != shared.name) {
        let sites = calls(function).filter(|(_, call)| call.callee == fallback());
        let sites: Vec<(Block, Call)> = sites.map(|(block, call)| (block, call.clone())).collect();
        if sites.is_empty() {
            continue;
        }
        let defs = Defs::new(function);
        for (block, call) in sites {
            let Next::Block(next) = call.next else { continue };
            if call.handler.is_some() || !raises_the_reason(function, &defs, next) {
                continue;
            }
            let b = &mut Builder::new(function, block);
            let value = b.call(Callee::Function(shared.name), &call.args, None);
            let ok = b.atom("ok");
            let result = b.op(Op::MakeTuple, &[ok, value]);
            b.jump(next, &[result]);
            is_used = true;
        }
        super::simplify::run(function);
    }
    if is_used {
        program.add(shared);
    }
}

/// Whether the code at `block` raises `Reason` when it is given `{error, Reason}`, with no handler of
/// its own. That differs by Elixir's version.
fn raises_the_reason(function: &Function, defs: &Defs, mut block: Block) -> bool {
    let Some(&result) = function.blocks[block].params.first() else { return false };
    let is_field = |value, index| defs.get(value) == Some((Op::Field(index), &[result][..]));
    let error = Const::atom("error");
    for _ in 0..8 {
        block = match &function.blocks[block].end {
            Terminator::Branch(test, [pair, _])
                if defs.get(*test)
                    == Some((Op::Is(eir_ir::TypeTest::TupleOf(2)), &[result][..])) =>
            {
                pair.block
            }
            Terminator::Switch(tag, cases, edges) if is_field(*tag, 0) => {
                let Some(at) = cases.iter().position(|&it| it == Case::Term(error)) else { break };
                edges[at].block
            }
            Terminator::Raise([class, reason, _]) => {
                return defs.constant(*class) == Some(error) && is_field(*reason, 1);
            }
            _ => break,
        };
    }
    false
}

/// Gives the value of `{ok, Value}`, and has the VM raise the reason of any other pair.
fn shared_function() -> Function {
    let name = Mfa::new(crate::PRELUDE_MODULE, "shared_field", 2);
    let mut function = Function::new(name.into(), &[Type::Term; 2]);
    let entry = function.entry;
    let b = &mut Builder::new(&mut function, entry);
    let args = b.enter(entry);
    let pair = b.call(fallback(), &args, None);
    let [tag, value] = [0, 1].map(|index| b.op(Op::Field(index), &[pair]));
    let (ok, failed) = (b.atom("ok"), b.cold_block(&[]));
    let is_ok = b.op(Op::TermTest(IntTest::Eq), &[tag, ok]);
    b.require(is_ok, failed);
    b.ret(&[value]);
    b.enter(failed);
    let raise = Callee::Vm(VmCall::Remote(Mfa::new("erlang", "error", 1)));
    b.call_to(raise, &[value], Next::Never, None);
    function
}
