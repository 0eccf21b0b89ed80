//! A module may be reloaded while native code waits. In a program that can wait, a call to such a module
//! runs the linked copy only if that has been found current since the VM last had control.

use eir_abi::helpers::control;
use eir_ir::{
    Block, Builder, Call, Callee, FuncName, Function, IntTest, Mfa, Next, Op, Terminator, VmCall,
};

/// Not a real function: the companion answers whether all the linked modules are as they were.
pub fn check() -> VmCall {
    VmCall::Remote(Mfa::new("eir", "are_links_fresh", 0))
}

/// Makes the remote call that ends `block` go to `linked`, or else through the VM.
pub fn guard(function: &mut Function, block: Block, mfa: Mfa, linked: FuncName) {
    let Terminator::Call(call) = function.blocks[block].end.clone() else { return };
    let b = &mut Builder::new(function, block);
    let (native, unsure, stale) = (b.new_block(&[]), b.cold_block(&[]), b.cold_block(&[]));
    let is_known = b.op(Op::Runtime(&control::LINKS_CHECKED), &[]);
    b.branch(is_known, native, unsure);

    b.enter(unsure);
    let (answer, yes) = (b.call(Callee::Vm(check()), &[], None), b.atom("true"));
    let is_fresh = b.op(Op::TermTest(IntTest::Eq), &[answer, yes]);
    b.require(is_fresh, stale);
    b.op(Op::Runtime(&control::NOTE_LINKS_CHECKED), &[]);
    b.jump(native, &[]);

    for (start, callee) in
        [(native, Callee::Function(linked)), (stale, Callee::Vm(VmCall::Remote(mfa)))]
    {
        b.enter(start);
        let Call { args, handler, .. } = &call;
        if let Next::Block(next) = call.next {
            let result = b.call(callee, args, *handler);
            b.jump(next, &[result]);
        } else {
            b.call_to(callee, args, call.next, *handler);
        }
    }
}
