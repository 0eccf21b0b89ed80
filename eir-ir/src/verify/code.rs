//! The rules for one function.

use super::{Checked, VerifyError, ensure, find, pattern};
use crate::text::Commas;
use crate::{Block, Call, Callee, Case, Convention, Dominators, Edge, Function, Inst, Next, Op};
use crate::{
    Match, Program, Segment, Stage, TAIL_FLOATS, TAIL_WORDS, Terminator, Type, Value, VmCall,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

pub fn check(
    function: &Function,
    stage: Stage,
    program: Option<&Program>,
) -> Result<(), VerifyError> {
    check_outline(function, stage).map_err(|text| VerifyError::new(Some(function.name), text))?;
    let dominators = &Dominators::new(function);
    let mut checker = Checker {
        function,
        stage,
        program,
        dominators,
        homes: SecondaryMap::new(),
        ways_in: SecondaryMap::new(),
        retries: FxHashSet::default(),
    };
    for &block in dominators.reverse_postorder() {
        for next in function.blocks[block].end.successors() {
            checker.ways_in[next] += 1;
        }
    }
    if let Some(root) = function.roots().find(|&root| checker.ways_in[root] > 0) {
        return Err(VerifyError::in_block(function, root, "an edge leads to this root".into()));
    }
    // In this order a definition is seen before every use that it dominates.
    dominators.reverse_postorder().iter().try_for_each(|&block| checker.block(block))
}

/// What must hold before the graph can be walked.
fn check_outline(function: &Function, stage: Stage) -> Checked {
    let mut seen = vec![false; function.blocks.len()];
    let mut pending: Vec<Block> = function.roots().collect();
    while let Some(block) = pending.pop() {
        ensure!(function.blocks.is_valid(block), "{block} does not exist");
        if !std::mem::replace(&mut seen[block.as_u32() as usize], true) {
            pending.extend(function.blocks[block].end.successors());
        }
    }
    ensure!(stage == Stage::Cps || function.resumes.is_empty(), "stage {stage} has no resumes");
    let mut roots = FxHashSet::default();
    ensure!(function.roots().all(|root| roots.insert(root)), "a block is a root twice");
    let is_c = function.convention == Convention::C;
    ensure!(stage == Stage::Low || !is_c, "stage {stage} has no C functions");
    Ok(())
}

fn same_types(what: &str, found: &[Type], wanted: &[Type]) -> Checked {
    ensure!(found == wanted, "{what} ({}), but must be ({})", Commas(found), Commas(wanted));
    Ok(())
}

fn fits_registers(types: &[Type]) -> Checked {
    let count = |wanted| types.iter().filter(|&&ty| ty == wanted).count();
    let (words, floats) = (count(Type::Word), count(Type::Float));
    ensure!(words + floats == types.len(), "lowered functions take only words and floats");
    ensure!(
        words <= TAIL_WORDS && floats <= TAIL_FLOATS,
        "lowered functions take at most {TAIL_WORDS} words and {TAIL_FLOATS} floats"
    );
    Ok(())
}

fn segment_arguments(segments: &[Segment]) -> usize {
    segments.iter().map(|segment| 1 + usize::from(segment.sized)).sum()
}

struct Checker<'a> {
    function: &'a Function,
    stage: Stage,
    program: Option<&'a Program>,
    dominators: &'a Dominators,
    /// The block that defines each value seen so far.
    homes: SecondaryMap<Value, Option<Block>>,
    ways_in: SecondaryMap<Block, u32>,
    /// The retry blocks of the matches seen so far.
    retries: FxHashSet<Block>,
}

impl Checker<'_> {
    fn block(&mut self, block: Block) -> Result<(), VerifyError> {
        let function = self.function;
        let data = &function.blocks[block];
        self.params(block).map_err(|text| VerifyError::in_block(function, block, text))?;
        for (index, inst) in data.insts.iter().enumerate() {
            self.inst(block, inst).map_err(|text| VerifyError::at(function, block, index, text))?;
        }
        self.terminator(block, &data.end)
            .map_err(|text| VerifyError::at(function, block, data.insts.len(), text))
    }

    fn params(&mut self, block: Block) -> Checked {
        let params = &self.function.blocks[block].params;
        for &param in params {
            self.define(block, param)?;
            ensure!(self.function.values[param] != Type::Unit, "{param} is a unit");
        }
        if self.stage == Stage::Low && block == self.function.entry {
            fits_registers(&self.function.types_of(params))?;
        }
        Ok(())
    }

    fn define(&mut self, block: Block, value: Value) -> Checked {
        ensure!(self.function.values.is_valid(value), "{value} does not exist");
        ensure!(self.homes[value].replace(block).is_none(), "{value} is defined twice");
        let ty = self.function.values[value];
        let is_high = matches!(ty, Type::Term | Type::Bin);
        ensure!(self.stage != Stage::Low || !is_high, "{value} is a {ty}, which is not lowered");
        Ok(())
    }

    fn use_value(&self, block: Block, value: Value) -> Checked {
        let dominated = self.homes[value].is_some_and(|at| self.dominators.dominates(at, block));
        ensure!(dominated, "no definition of {value} dominates this use");
        ensure!(self.function.values[value] != Type::Unit, "{value} is a unit");
        Ok(())
    }

    fn has_type(&self, value: Value, wanted: Type) -> Checked {
        let found = self.function.values[value];
        ensure!(found == wanted, "{value} is a {found}, but must be a {wanted}");
        Ok(())
    }

    fn inst(&mut self, block: Block, inst: &Inst) -> Checked {
        let Inst { result, op, ref args, .. } = *inst;
        let allowed = match op {
            Op::PushFrame(_) => self.stage == Stage::Cps,
            _ => self.stage != Stage::Low || op.is_low(),
        };
        ensure!(allowed, "stage {} has no `{}`", self.stage, op.mnemonic());
        ensure!(op.accepts_count(args.len()), "it cannot take {} arguments", args.len());
        for (index, &arg) in args.iter().enumerate() {
            self.use_value(block, arg)?;
            op.argument_type(index).map_or(Ok(()), |ty| self.has_type(arg, ty))?;
        }
        self.define(block, result)?;
        op.result_type().map_or(Ok(()), |ty| self.has_type(result, ty))?;
        let ty = self.function.values[result];
        match (op, self.program) {
            (Op::Select, _) => args[1..].iter().try_for_each(|&arg| self.has_type(arg, ty))?,
            (Op::BinRead(bits), _) => {
                ensure!((1..=64).contains(&bits), "it reads 1 to 64 bits");
            }
            (Op::CallC(_), _) => {
                let has_bool =
                    ty == Type::Bool || self.function.types_of(args).contains(&Type::Bool);
                ensure!(!has_bool, "no bool passes to or from C");
            }
            (Op::MakeFun(lambda), Some(program)) if !lambda.on_beam && self.stage == Stage::Eir => {
                let count = find(program, lambda.body)?.params().len();
                ensure!(count == lambda.arity as usize + 1, "the body takes {count} arguments");
            }
            _ => {}
        }
        Ok(())
    }

    fn param_types(&self, block: Block) -> Vec<Type> {
        let params = self.function.blocks[block].params.iter();
        params.map(|&param| self.function.values.get(param).map_or(Type::Unit, |&ty| ty)).collect()
    }

    fn edge(&self, edge: &Edge) -> Checked {
        let (found, wanted) = (self.function.types_of(&edge.args), self.param_types(edge.block));
        same_types("", &found, &wanted)
            .map_err(|text| format!("the arguments of {} are{text}", edge.block))
    }

    fn terminator(&mut self, block: Block, end: &Terminator) -> Checked {
        end.uses().try_for_each(|value| self.use_value(block, value))?;
        end.edges().iter().try_for_each(|edge| self.edge(edge))?;
        match end {
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
            Terminator::Branch(condition, _) => self.has_type(*condition, Type::Bool),
            Terminator::Switch(value, cases, edges) => self.switch(*value, cases, edges),
            Terminator::Call(call) => self.call(call),
            Terminator::Match(matching) => self.matching(matching),
            Terminator::NextClause => {
                ensure!(self.retries.contains(&block), "this is no clause's retry block");
                Ok(())
            }
            Terminator::Return(values) => self.returned(&self.function.types_of(values)),
            Terminator::Raise(exception) => {
                exception.iter().try_for_each(|&value| self.has_type(value, Type::Term))
            }
        }
    }

    fn matching(&mut self, matching: &Match) -> Checked {
        let Match { values, clauses, otherwise } = matching;
        ensure!(self.stage == Stage::Eir, "stage {} has no matches", self.stage);
        values.iter().try_for_each(|&value| self.has_type(value, Type::Term))?;
        self.edge(&Edge::from(*otherwise))?;
        for clause in clauses {
            let (body, subjects) = (clause.body, clause.patterns.len());
            let agrees = subjects == clauses[0].patterns.len() && subjects <= values.len();
            ensure!(agrees, "the clause of {body} has {subjects} patterns");
            let params = self.function.blocks[body].params.len();
            self.landing(body, Some(&vec![Type::Term; params]))?;
            pattern::check(clause, values.len(), params)?;
            if let Some(retry) = clause.retry.filter(|&retry| self.dominators.is_reachable(retry)) {
                self.edge(&retry.into())?;
                let is_own = self.retries.insert(retry) && self.dominators.dominates(body, retry);
                ensure!(is_own, "{retry} does not belong to the clause of {body} alone");
                let goes_on = self.function.blocks[retry].end == Terminator::NextClause;
                ensure!(goes_on, "{retry} must end in `next_clause`");
            }
        }
        Ok(())
    }

    fn returned(&self, types: &[Type]) -> Checked {
        match self.stage {
            Stage::Eir | Stage::Opt => same_types("the results are", types, &self.function.returns),
            Stage::Cps => Ok(()),
            Stage::Low => same_types("the results are", types, &[]),
        }
    }

    fn switch(&self, value: Value, cases: &[Case], edges: &[Edge]) -> Checked {
        ensure!(edges.len() == cases.len() + 1, "it needs an edge for each case, and a default");
        let ty = self.function.values[value];
        ensure!(matches!(ty, Type::Term | Type::Word), "it cannot switch on a {ty}");
        let mut seen = FxHashSet::default();
        for case in cases {
            ensure!(seen.insert(case), "the case {case} comes twice");
            match case {
                Case::Word(_) => self.has_type(value, Type::Word)?,
                Case::Term(term) => {
                    self.has_type(value, Type::Term)?;
                    ensure!(term.is_immediate(), "the case {case} is not immediate");
                }
            }
        }
        Ok(())
    }

    fn call(&self, call: &Call) -> Checked {
        let stage = self.stage;
        let allowed = match call.callee {
            Callee::Function(_) => true,
            Callee::Remote(_) | Callee::BuildBits(_) => stage == Stage::Eir,
            Callee::Fun | Callee::Vm(_) | Callee::Runtime => stage != Stage::Low,
            Callee::Indirect => stage == Stage::Low,
        };
        ensure!(allowed, "stage {stage} has no such callee");
        let is_tail = call.next == Next::Tail;
        ensure!(is_tail || stage < Stage::Cps, "in stage {stage} every call is a tail call");
        ensure!(!is_tail || call.handler.is_none(), "a tail call has no handler");
        let args = self.function.types_of(&call.args);
        if stage == Stage::Low {
            return self.lowered_call(call.callee, &args);
        }
        let signature = self.signature(call)?;
        if let Some((params, _)) = &signature {
            same_types("the arguments are", &args, params)?;
        }
        let results = signature.as_ref().map(|(_, results)| results.as_slice());
        match call.next {
            Next::Tail => results.map_or(Ok(()), |results| self.returned(results))?,
            Next::Block(next) => self.landing(next, results)?,
            Next::Never => {}
        }
        call.handler.map_or(Ok(()), |handler| self.landing(handler, Some(&[Type::Term; 3])))
    }

    /// The callee's parameters and results, if they are known.
    fn signature(&self, call: &Call) -> Result<Option<Signature>, String> {
        let count = match call.callee {
            Callee::Function(name) => {
                let Some(program) = self.program else { return Ok(None) };
                let callee = find(program, name)?;
                return Ok(Some((callee.types_of(callee.params()), callee.returns.clone())));
            }
            Callee::Runtime => return Ok(Some((Vec::new(), Vec::new()))),
            Callee::Remote(mfa) | Callee::Vm(VmCall::Remote(mfa)) => mfa.arity as usize,
            Callee::Fun | Callee::Indirect => call.args.len().max(1),
            Callee::Vm(VmCall::Apply(arity)) => arity as usize + 1,
            Callee::Vm(VmCall::BuildStacktrace) => 1,
            Callee::BuildBits(segments) | Callee::Vm(VmCall::BuildBits(segments)) => {
                segment_arguments(&segments)
            }
        };
        ensure!(count == call.args.len(), "the callee takes {count} arguments");
        Ok(Some((vec![Type::Term; count], vec![Type::Term])))
    }

    fn lowered_call(&self, callee: Callee, args: &[Type]) -> Checked {
        let Callee::Function(name) = callee else {
            ensure!(args.first() == Some(&Type::Word), "the first argument must be an address");
            // The address needs a register too.
            return fits_registers(args);
        };
        if let Some(program) = self.program {
            ensure!(find(program, name)?.convention == Convention::Tail, "{name} is a C function");
        }
        fits_registers(args)
    }

    /// A block that gets its arguments from a call or a match.
    fn landing(&self, block: Block, wanted: Option<&[Type]>) -> Checked {
        ensure!(self.ways_in[block] == 1, "{block} has another predecessor");
        let Some(wanted) = wanted else { return Ok(()) };
        same_types("", &self.param_types(block), wanted)
            .map_err(|text| format!("the parameters of {block} are{text}"))
    }
}

type Signature = (Vec<Type>, Vec<Type>);
