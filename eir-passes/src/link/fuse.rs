//! Runs a chain such as `map |> filter |> sum` as one loop, with no lists between its stages.
//!
//! That changes the order in which the funs are called, which only an effect or an exception could
//! show. So the loop calls copies of the funs that give up before any effect, and if it raises or gives
//! up, the chain starts again as it was written. The prelude has the parts of the loop.

use super::{Linker, called_as, harmless::Copies};
use crate::analysis::{Defs, calls, use_counts};
use crate::opt::{inline::inline_call, simplify};
use crate::{PRELUDE_MODULE, TripReason};
use eir_ir::{Args, Block, Builder, Call, Callee, FuncName, Function, Mfa, Next, Program};
use eir_ir::{Terminator, Type, Value, VmCall};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Makes a list of its arguments.
    Source,
    /// Makes a list of the list at this position.
    Stage(usize),
    /// Makes one value of the list at this position.
    End(usize),
}
use Role::*;

const ENUM: &str = "Elixir.Enum";

/// With the position and the arity of the fun that it takes. Its part in the prelude is `pipe:m:f`.
type Row = (&'static str, &'static str, u32, Role, Option<(usize, u32)>);

const ROWS: &[Row] = &[
    (ENUM, "to_list", 1, Source, None),
    (ENUM, "zip", 2, Source, None),
    ("lists", "seq", 2, Source, None),
    (ENUM, "map", 2, Stage(0), Some((1, 1))),
    (ENUM, "filter", 2, Stage(0), Some((1, 1))),
    (ENUM, "reject", 2, Stage(0), Some((1, 1))),
    (ENUM, "with_index", 1, Stage(0), None),
    ("lists", "map", 2, Stage(1), Some((0, 1))),
    ("lists", "filter", 2, Stage(1), Some((0, 1))),
    (ENUM, "reduce", 2, End(0), Some((1, 2))),
    (ENUM, "reduce", 3, End(0), Some((2, 2))),
    (ENUM, "sum", 1, End(0), None),
    (ENUM, "count", 1, End(0), None),
    (ENUM, "count", 2, End(0), Some((1, 1))),
    (ENUM, "min", 1, End(0), None),
    (ENUM, "max", 1, End(0), None),
    (ENUM, "frequencies", 1, End(0), None),
    ("lists", "foldl", 3, End(2), Some((0, 2))),
    ("lists", "sum", 1, End(0), None),
    ("erlang", "length", 1, End(0), None),
];

struct Link {
    block: Block,
    call: Call,
    mfa: Mfa,
    role: Role,
}

impl Link {
    fn input(&self) -> Option<Value> {
        if let Stage(at) | End(at) = self.role { Some(self.call.args[at]) } else { None }
    }
}

fn row(callee: Callee) -> Option<(Mfa, &'static Row)> {
    let mfa = called_as(callee)?;
    let name = (mfa.module.as_str(), mfa.name.as_str(), mfa.arity);
    Some((mfa, ROWS.iter().find(|row| (row.0, row.1, row.2) == name)?))
}

impl Linker<'_> {
    pub fn fuse(&mut self, program: &mut Program) {
        let may_have_chain =
            |function: &Function| calls(function).filter_map(|it| row(it.1.callee)).count() > 1;
        let is_users = |name: &FuncName| name.mfa.module.as_str() != PRELUDE_MODULE;
        let functions = program.functions.values().filter(|it| may_have_chain(it));
        let names: Vec<FuncName> = functions.map(|it| it.name).filter(is_users).collect();
        let mut copies = Copies::default();
        for name in names {
            let mut function = program.functions[&name].clone();
            inline_makers(&mut function, program);
            let chains = self.chains(&function, program, &mut copies);
            if !chains.is_empty() {
                let defs = Defs::new(&function);
                chains.iter().for_each(|it| self.join(&mut function, it, &defs, &copies));
                program.add(function);
            }
        }
        self.link(program);
    }

    fn chains(
        &self,
        function: &Function,
        program: &mut Program,
        copies: &mut Copies,
    ) -> Vec<Vec<Link>> {
        let order = function.reverse_postorder();
        let (defs, uses) = (Defs::new(function), use_counts(function, &order));
        let result = |call: &Call| match call.next {
            Next::Block(next) => Some((next, function.blocks[next].params[0])),
            _ => None,
        };
        let of_streams = |call: &&Call| {
            called_as(call.callee).is_some_and(|mfa| mfa.module.as_str() == "Elixir.Stream")
        };
        let streams = calls(function).map(|(_, call)| call).filter(of_streams);
        let streams: Vec<Value> = streams.filter_map(|call| Some(result(call)?.1)).collect();

        let mut chains: Vec<Vec<Link>> = Vec::new();
        for block in order.into_iter().filter(|&block| !function.blocks[block].cold) {
            let Terminator::Call(call) = &function.blocks[block].end else { continue };
            let Some((mfa, &(.., role, fun))) = row(call.callee) else { continue };
            let link = Link { block, call: call.clone(), mfa, role };
            let is_fit = mfa.module != self.modules.root
                && !call.args.iter().any(|arg| streams.contains(arg))
                && fun
                    .is_none_or(|(at, arity)| copies.prepare(program, &defs, call.args[at], arity));
            if !is_fit {
                continue;
            }
            let feeds_it = |last: &Link| {
                let input = link.input().filter(|&input| uses[input] == 1);
                !matches!(last.role, End(_))
                    && input.is_some_and(|input| result(&last.call) == Some((block, input)))
            };
            match chains.iter_mut().find(|chain| chain.last().is_some_and(feeds_it)) {
                Some(chain) => chain.push(link),
                None => chains.push(vec![link]),
            }
        }
        chains.retain(|chain| chain.len() > 1);
        chains
    }

    /// Puts the loop before the chain, which only its handler then leads to.
    fn join(&mut self, function: &mut Function, chain: &[Link], defs: &Defs, copies: &Copies) {
        let [first, .., last] = chain else { return };
        for link in &chain[1..] {
            let insts = std::mem::take(&mut function.blocks[link.block].insts);
            function.blocks[first.block].insts.extend(insts);
        }
        let b = &mut Builder::new(function, first.block);
        let (catch, again) = (b.cold_block(&[Type::Term; 3]), b.cold_block(&[]));
        let (redone, done) = (b.cold_block(&[Type::Term]), b.new_block(&[Type::Term]));
        b.within(catch, |b| b.jump(again, &[]));
        b.function.blocks[again].loc = b.loc;
        for link in chain {
            let mut call = link.call.clone();
            if !self.has_other_enumerables {
                self.reasons.entry(link.mfa).or_insert(TripReason::Fallback);
                call.callee = Callee::Vm(VmCall::Remote(link.mfa));
            }
            if link.block == last.block && call.next != Next::Tail {
                call.next = Next::Block(redone);
            }
            let block = if link.block == first.block { again } else { link.block };
            b.function.blocks[block].end = Terminator::Call(call);
            b.function.blocks[block].cold = true;
        }
        b.within(redone, |b| {
            let result = b.enter(redone);
            b.jump(done, &result);
        });
        b.within(done, |b| {
            let result = b.enter(done);
            match last.call.next {
                Next::Block(next) => b.jump(next, &result),
                _ => b.ret(&result),
            }
        });

        let part = |b: &mut Builder, name: &str, args: &[Value]| {
            let mfa = Mfa::new(PRELUDE_MODULE, &format!("pipe:{name}"), args.len() as u32);
            b.call(Callee::Remote(mfa), args, Some(catch))
        };
        let start = if first.mfa.module.as_str() == ENUM { "enumerable" } else { "list" };
        let mut pipe = first.input().map(|input| part(b, start, &[input]));
        for link in chain {
            let mut args: Args = link.call.args.clone();
            if let Some((_, (.., Some((at, _))))) = row(link.call.callee) {
                args[*at] = copies.fun(b, defs, args[*at]);
            }
            if let (Stage(at) | End(at), Some(pipe)) = (link.role, pipe) {
                args[at] = pipe;
            }
            let name = format!("{}:{}", link.mfa.module.as_str(), link.mfa.name.as_str());
            pipe = Some(part(b, &name, &args));
        }
        let result =
            pipe.map(|it| if let End(_) = last.role { it } else { part(b, "items", &[it]) });
        b.jump(done, result.as_slice());
    }
}

/// A reference to a local function is made by a call, which would stand between two stages.
fn inline_makers(function: &mut Function, program: &Program) {
    let makers = calls(function).filter_map(|(block, call)| match call.callee {
        Callee::Function(name) if call.args.is_empty() && name != function.name => {
            let maker = &program.functions[&name];
            (maker.blocks.len() == 1 && calls(maker).next().is_none()).then_some((block, maker))
        }
        _ => None,
    });
    for (block, maker) in makers.collect::<Vec<_>>() {
        inline_call(function, block, maker);
    }
    simplify::run(function);
}
