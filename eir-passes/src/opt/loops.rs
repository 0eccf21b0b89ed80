//! Turns a function's calls to itself into loops: tail calls, and calls whose result is only made the
//! tail of a list.

use crate::analysis::{Defs, calls, use_counts};
use eir_ir::{
    Args, Block, Builder, Call, Callee, Const, Edge, FuncName, Function, IntTest, Mfa, Next,
};
use eir_ir::{Op, Program, Terminator, Type, TypeTest, Value};

/// Gives the function a new entry, and returns a builder there, the old entry, and its arguments.
fn open_loop(function: &mut Function) -> (Builder<'_>, Block, Args) {
    let header = function.entry;
    function.entry = function.add_block(&function.types_of(function.params()));
    let entry = function.entry;
    function.blocks[entry].loc = function.blocks[header].loc;
    let mut builder = Builder::new(function, entry);
    let args = builder.enter(entry);
    (builder, header, args)
}

/// Whether there were any.
pub fn from_tail_calls(function: &mut Function) -> bool {
    let own = Callee::Function(function.name);
    let sites = calls(function).filter(|(_, call)| call.callee == own && call.next == Next::Tail);
    let sites: Vec<(Block, Args)> = sites.map(|(block, call)| (block, call.args.clone())).collect();
    if sites.is_empty() {
        return false;
    }
    let (mut builder, header, args) = open_loop(function);
    builder.jump(header, &args);
    for (block, args) in sites {
        function.blocks[block].end = Terminator::Jump(Edge { block: header, args });
    }
    true
}

/// A call that is followed by `return [heads... | result]`.
struct ConsSite {
    block: Block,
    next: Block,
    args: Args,
    /// From the front.
    heads: Vec<Value>,
    /// The cells that the loop makes in another way.
    cells: Vec<Value>,
}

fn cons_sites(function: &Function) -> Vec<ConsSite> {
    let defs = Defs::new(function);
    let uses = use_counts(function, &function.reverse_postorder());
    let sites = calls(function).filter_map(|(block, call)| {
        let (Next::Block(next), None) = (call.next, call.handler) else { return None };
        let after = &function.blocks[next];
        let (&[result], Terminator::Return(returned)) = (&after.params[..], &after.end) else {
            return None;
        };
        let (mut list, mut heads, mut cells) = (*returned.first()?, Vec::new(), Vec::new());
        while let Some((Op::MakeCons, &[head, tail])) = defs.get(list).filter(|_| uses[list] == 1) {
            heads.push(head);
            cells.push(list);
            list = tail;
        }
        let is_pure = after.insts.iter().all(|inst| inst.op.effect() == eir_ir::Effect::Pure);
        let is_own = call.callee == Callee::Function(function.name) && returned.len() == 1;
        (is_own && is_pure && list == result && uses[result] == 1 && !heads.is_empty())
            .then(|| ConsSite { block, next, args: call.args.clone(), heads, cells })
    });
    sites.collect()
}

/// Builds such lists from the front, by setting the tail of the last cell. The first cell is a dummy.
/// When the last cell has reached the process heap it cannot be changed, so a new piece is begun, whose
/// dummy's head is the dummy before; the pieces are joined at the end.
pub fn from_list_recursion(program: &mut Program) -> bool {
    let mut changed = false;
    for function in program.functions.values_mut() {
        let sites = cons_sites(function);
        if !sites.is_empty() {
            build_from_front(function, sites);
            super::simplify::run(function);
            changed = true;
        }
    }
    if changed {
        program.add(join_pieces());
        program.add(copy_piece());
    }
    changed
}

fn build_from_front(function: &mut Function, sites: Vec<ConsSite>) {
    let blocks: Vec<Block> = function.blocks.keys().collect();
    let (mut b, header, args) = open_loop(function);
    let nil = b.constant(Const::nil());
    let dummy = b.op(Op::OpenCons, &[nil]);
    b.jump(header, &[&args[..], &[dummy, dummy]].concat());
    let [first, last] = [(); 2].map(|()| b.function.values.push(Type::Term));
    b.function.blocks[header].params.extend([first, last]);

    let finish = b.new_block(&[Type::Term]);
    let tail = b.enter(finish)[0];
    // Apart from the rest, so that the result's type is known.
    let (empty, is_empty) = (b.new_block(&[]), b.op(Op::TermTest(IntTest::Eq), &[first, last]));
    b.within(empty, |b| b.ret(&[tail]));
    b.leave_if(is_empty, empty);
    let give_list = |b: &mut Builder, list: Value| {
        let list = b.op(Op::Assume(TypeTest::Cons), &[list]);
        b.ret(&[list]);
    };
    let (whole, in_pieces) = (b.op(Op::SetTail, &[last, tail]), b.cold_block(&[Type::Term]));
    b.require(whole, Edge::new(in_pieces, &[tail]));
    let earlier = b.op(Op::Head, &[first]);
    let is_only = b.op(Op::TermTest(IntTest::Eq), &[earlier, nil]);
    let list = b.op(Op::ReadTail, &[first]);
    let joining = b.cold_block(&[Type::Term; 2]);
    b.require(is_only, Edge::new(joining, &[earlier, list]));
    give_list(&mut b, list);
    let tail = b.enter(in_pieces)[0];
    b.jump(joining, &[first, tail]);
    let pieces = b.enter(joining);
    let list = b.call(Callee::Function(helper("join")), &pieces, None);
    give_list(&mut b, list);

    for block in blocks {
        b.enter(block);
        b.loc = b.function.blocks[block].loc;
        match b.function.blocks[block].end.clone() {
            Terminator::Return(values) => b.jump(finish, &values),
            // While the list is empty, a tail call stays one.
            Terminator::Call(call @ Call { next: Next::Tail, .. }) => {
                let (empty, is_empty) =
                    (b.new_block(&[]), b.op(Op::TermTest(IntTest::Eq), &[first, last]));
                b.within(empty, |b| b.end(Terminator::Call(call.clone())));
                b.leave_if(is_empty, empty);
                b.loc = eir_ir::Loc::NONE;
                let result = b.call(call.callee, &call.args, None);
                b.jump(finish, &[result]);
            }
            _ => {}
        }
    }
    for site in sites {
        b.enter(site.block);
        b.loc = b.function.blocks[site.block].loc;
        let insts = std::mem::take(&mut b.function.blocks[site.next].insts);
        let others = insts.into_iter().filter(|inst| !site.cells.contains(&inst.result));
        b.function.blocks[site.block].insts.extend(others);
        let Some((&innermost, outer)) = site.heads.split_last() else { continue };
        let cell = b.op(Op::OpenCons, &[innermost]);
        let front = outer.iter().rfold(cell, |tail, &head| b.op(Op::MakeCons, &[head, tail]));
        let (linked, anew) = (b.op(Op::SetTail, &[last, front]), b.cold_block(&[]));
        b.branch(linked, Edge::new(header, &[&site.args[..], &[first, cell]].concat()), anew);
        b.enter(anew);
        let dummy = b.op(Op::OpenCons, &[first]);
        b.op(Op::SetTail, &[dummy, front]);
        b.jump(header, &[&site.args[..], &[dummy, cell]].concat());
    }
}

fn helper(name: &str) -> FuncName {
    Mfa::new("$lists", name, 2).into()
}

/// A function of a list and a tail, which gives the tail if the list is empty, and else goes on.
fn on_cons(name: &str, go_on: impl FnOnce(&mut Builder, Value, Value, Value)) -> Function {
    let mut function = Function::new(helper(name), &[Type::Term; 2]);
    let (entry, list, tail) = (function.entry, function.params()[0], function.params()[1]);
    let b = &mut Builder::new(&mut function, entry);
    let (empty, is_cons) = (b.new_block(&[]), b.op(Op::Is(TypeTest::Cons), &[list]));
    b.within(empty, |b| b.ret(&[tail]));
    b.require(is_cons, empty);
    let (head, rest) = (b.op(Op::Head, &[list]), b.op(Op::ReadTail, &[list]));
    go_on(b, head, rest, tail);
    function
}

fn join_pieces() -> Function {
    on_cons("join", |b, earlier, piece, tail| {
        let tail = b.call(Callee::Function(helper("copy")), &[piece, tail], None);
        b.tail_call(Callee::Function(helper("join")), &[earlier, tail]);
    })
}

/// Its cells are open ones only so that it is not itself made a loop.
fn copy_piece() -> Function {
    on_cons("copy", |b, head, rest, tail| {
        let rest = b.call(Callee::Function(helper("copy")), &[rest, tail], None);
        let cell = b.op(Op::OpenCons, &[head]);
        b.op(Op::SetTail, &[cell, rest]);
        b.ret(&[cell]);
    })
}
