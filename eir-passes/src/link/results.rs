//! Calls that make a tagged function's result, and are better made by the VM. Only the way in from the
//! BEAM changes: native callers keep the function as it was.

use super::{Linker, called_as, set_callee};
use crate::analysis::{CallGraph, Defs, calls};
use crate::edit::fresh_name;
use crate::{PRELUDE_MODULE, TripReason};
use eir_ir::{Block, Builder, Call, Callee, FuncName, Function, IntTest, Mfa, Next, Op, Program};
use eir_ir::{Terminator, Value, VmCall};
use rustc_hash::{FxHashMap, FxHashSet};

/// Functions whose whole work is to write their result, with the argument that tells its size. Native
/// code would write it twice, since results are copied out.
const COPIERS: &[(&str, &str, u32, usize)] = &[
    ("erlang", "++", 2, 0),
    ("erlang", "binary_to_list", 1, 0),
    ("erlang", "iolist_to_binary", 1, 0),
    ("erlang", "list_to_binary", 1, 0),
    ("binary", "bin_to_list", 1, 0),
    ("binary", "list_to_bin", 1, 0),
    ("lists", "append", 1, 0),
    ("lists", "append", 2, 0),
    ("lists", "reverse", 1, 0),
    ("lists", "reverse", 2, 0),
    ("lists", "seq", 2, 1),
    ("maps", "to_list", 1, 0),
    ("unicode", "characters_to_list", 1, 0),
    ("Elixir.Enum", "concat", 1, 0),
    ("Elixir.Enum", "concat", 2, 0),
    ("Elixir.Enum", "reverse", 1, 0),
    ("Elixir.Enum", "to_list", 1, 0),
    ("Elixir.String", "to_charlist", 1, 0),
];

/// What a function builds into its result.
#[derive(Default)]
struct Outcome {
    /// Whether that may be a fun of another module's.
    has_foreign_fun: bool,
    params: Vec<usize>,
    /// The calls that give it such a fun.
    givers: Vec<(Block, FuncName)>,
}

type Outcomes = FxHashMap<FuncName, Outcome>;

impl Outcome {
    /// It follows terms into constructors, and not out of them.
    fn of(function: &Function, known: &Outcomes) -> Outcome {
        let mut returned: FxHashSet<Value> = FxHashSet::default();
        loop {
            let (before, mut outcome) = (returned.len(), Outcome::default());
            for (block, data) in function.blocks.iter().rev().filter(|(_, data)| !data.cold) {
                match &data.end {
                    Terminator::Return(values) => returned.extend(values.iter().copied()),
                    Terminator::Call(Call {
                        callee: Callee::Function(name), args, next, ..
                    }) => {
                        let is_returned = match *next {
                            Next::Block(next) => {
                                returned.contains(&function.blocks[next].params[0])
                            }
                            next => next == Next::Tail,
                        };
                        if let Some(callee) = known.get(name).filter(|_| is_returned) {
                            returned.extend(callee.params.iter().map(|&index| args[index]));
                            outcome.givers.extend(callee.has_foreign_fun.then_some((block, *name)));
                        }
                    }
                    end => {
                        for edge in end.edges() {
                            let pairs = function.blocks[edge.block].params.iter().zip(&edge.args);
                            let sent = pairs.filter(|(param, _)| returned.contains(param));
                            returned.extend(sent.map(|(_, &arg)| arg).collect::<Vec<_>>());
                        }
                    }
                }
                for inst in data.insts.iter().rev() {
                    use Op::*;
                    if returned.contains(&inst.result)
                        && let MakeFun(_) | MakeCons | MakeTuple | MakeMap(_) | MapPut = inst.op
                    {
                        returned.extend(inst.args.iter().copied());
                        outcome.has_foreign_fun |=
                            matches!(inst.op, MakeFun(it) if it.site.is_none());
                    }
                }
            }
            if returned.len() == before {
                let params = function.params().iter().enumerate();
                outcome.params =
                    params.filter(|it| returned.contains(it.1)).map(|it| it.0).collect();
                outcome.has_foreign_fun |= !outcome.givers.is_empty();
                return outcome;
            }
        }
    }
}

impl Linker<'_> {
    /// A fun that linked code makes belongs to the companion. That would show, and be slow, if the caller
    /// got it, so the real module makes such funs as those of a stream that is returned.
    pub(super) fn return_real_funs(&mut self, program: &mut Program) {
        let mut outcomes = Outcomes::default();
        for component in CallGraph::new(program).components {
            let names = component.iter().filter(|name| name.mfa.module.as_str() != PRELUDE_MODULE);
            // Twice, for what a recursion passes to itself.
            for name in names.clone().chain(names) {
                outcomes.insert(*name, Outcome::of(&program.functions[name], &outcomes));
            }
        }
        let mut copies = FxHashMap::default();
        for index in 0..program.exports.len() {
            let name = program.exports[index];
            program.exports[index] = self.with_real_funs(program, name, &outcomes, &mut copies);
        }
    }

    fn with_real_funs(
        &mut self,
        program: &mut Program,
        name: FuncName,
        outcomes: &Outcomes,
        copies: &mut FxHashMap<FuncName, FuncName>,
    ) -> FuncName {
        let givers = outcomes.get(&name).map_or(&[][..], |outcome| &outcome.givers);
        if givers.is_empty() || copies.contains_key(&name) {
            return copies.get(&name).copied().unwrap_or(name);
        }
        let copy = add_copy(program, name);
        copies.insert(name, copy);
        for &(block, giver) in givers {
            let callee = if giver.mfa.module == self.modules.root {
                Callee::Function(self.with_real_funs(program, giver, outcomes, copies))
            } else {
                self.reasons.insert(giver.mfa, TripReason::ReturnsFun);
                Callee::Vm(VmCall::Remote(giver.mfa))
            };
            set_callee(&mut program.functions[&copy], block, callee);
        }
        copy
    }

    /// Leaves to the VM a last call that only copies a bulky argument of the tagged function.
    pub fn hand_over(&mut self, program: &mut Program) {
        for index in 0..program.exports.len() {
            let sites = self.copying_calls(&program.functions[&program.exports[index]]);
            if sites.is_empty() {
                continue;
            }
            let copy = add_copy(program, program.exports[index]);
            program.exports[index] = copy;
            let function = &mut program.functions[&copy];
            for (block, call, mfa, measure) in sites {
                let b = &mut Builder::new(function, block);
                let (native, bulky) = (b.new_block(&[]), b.new_block(&[]));
                let test = Callee::Remote(Mfa::new(PRELUDE_MODULE, "is_bulky", 1));
                let (answer, yes) = (b.call(test, &[measure], None), b.atom("true"));
                let is_bulky = b.op(Op::TermTest(IntTest::Eq), &[answer, yes]);
                b.branch(is_bulky, bulky, native);
                for block in [native, bulky] {
                    b.within(block, |b| b.tail_call(call.callee, &call.args));
                }
                self.call_vm(function, bulky, mfa, copy.mfa, TripReason::Fallback);
            }
        }
        self.link(program);
    }

    fn copying_calls(&self, function: &Function) -> Vec<(Block, Call, Mfa, Value)> {
        let defs = Defs::new(function);
        let is_given = |mut value: Value| loop {
            match defs.get(value) {
                Some((Op::Field(_) | Op::Head | Op::Tail | Op::MapGet, args)) => value = args[0],
                _ => return defs.is_constant(value) || function.params().contains(&value),
            }
        };
        let sites = calls(function).filter_map(|(block, call)| {
            let mfa = called_as(call.callee).filter(|mfa| mfa.module != self.modules.root)?;
            let name = (mfa.module.as_str(), mfa.name.as_str(), mfa.arity);
            let &(.., measure) = COPIERS.iter().find(|row| (row.0, row.1, row.2) == name)?;
            (call.next == Next::Tail && call.args.iter().all(|&arg| is_given(arg)))
                .then(|| (block, call.clone(), mfa, call.args[measure]))
        });
        // The last call of a loop gets what the loop has built.
        let is_loop = calls(function).any(|(_, call)| {
            matches!(call.callee, Callee::Function(callee) if callee.mfa == function.name.mfa)
        });
        sites.filter(|_| !is_loop).collect()
    }
}

fn add_copy(program: &mut Program, name: FuncName) -> FuncName {
    let copy = fresh_name(program, name);
    program.add(Function { name: copy, ..program.functions[&name].clone() });
    copy
}
