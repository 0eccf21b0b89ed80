//! What one fast version of a function assumes, and the code that checks it.

use super::guess::Guess;
use crate::analysis::{Cfg, Defs};
use crate::edit::assign;
use crate::opt::types::{
    Range, Snapshot, Ty, float_arithmetic, is_selectable, kind, low_bits_only, takes_floats,
};
use cranelift_entity::SecondaryMap;
use eir_abi::layout::Release;
use eir_ir::{
    Arith, Block, Builder, Comparison, Const, Function, Inst, IntOp, IntTest, Op, Type, TypeTest,
    Value,
};

/// How one instruction is made fast.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Its operands are tested, and the choice of operation is left to the types that follow.
    Tested,
    /// Its result must be a small integer.
    Small,
    /// Its result must fit a signed word, and is soon made smaller.
    Signed,
    Float,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub mode: Mode,
    pub tests: [Option<TypeTest>; 2],
    /// What its result is then known to be.
    pub gives: Option<TypeTest>,
}

/// By the instruction's result.
pub type Plan = SecondaryMap<Value, Option<Step>>;

pub fn plan(
    function: &Function,
    cfg: &Cfg,
    types: &Snapshot,
    guess: impl Fn(Value) -> Guess,
) -> Plan {
    let low_only = low_bits_only(function, cfg, |block| !function.blocks[block].cold);
    let reduced = soon_reduced(function, cfg);
    let mut plan = Plan::new();
    let gives = |plan: &Plan, value: Value| plan[value].and_then(|step| step.gives);
    let mut chooses: SecondaryMap<Value, bool> = SecondaryMap::new();
    for inst in
        function.blocks.values().flat_map(|block| &block.insts).filter(|inst| inst.op == Op::Select)
    {
        let guess = guess(inst.result);
        chooses[inst.args[0]] = guess.is_number && !guess.is_wide;
    }
    for inst in cfg
        .order
        .iter()
        .map(|&it| &function.blocks[it])
        .filter(|it| !it.cold)
        .flat_map(|it| &it.insts)
    {
        let watched = Step { mode: Mode::Tested, tests: [None; 2], gives: None };
        plan[inst.result] = match inst.op {
            // A float's overflow leaves the fast version, so that checks can be merged.
            Op::FloatOp(_) => Some(watched),
            Op::Compare(Comparison::Lt | Comparison::Le) => {
                let operands = types.operands[inst.result];
                let hunches = [0, 1].map(|index| {
                    let (arg, ty) = (inst.args[index], operands[index]);
                    let by_type = [TypeTest::Float, TypeTest::Small]
                        .into_iter()
                        .find(|&test| ty.test(test) == Some(true));
                    let guess = Some(guess(arg)).filter(|it| it.is_number && !it.is_wide);
                    let guessed =
                        guess.map(|it| if it.is_float { TypeTest::Float } else { TypeTest::Small });
                    (by_type.or(gives(&plan, arg)), guessed)
                });
                comparison_step(hunches, operands, chooses[inst.result])
            }
            Op::Arith(op) => {
                let [left, right] = types.operands[inst.result];
                let ty = types.defined[inst.result];
                if is_selectable(op, left, right) || !ty.may_be(kind::NUMBER) {
                    None
                } else if takes_floats(op)
                    && ty.may_be(kind::FLOAT)
                    && (guess(inst.result).is_float
                        || inst.args.iter().any(|&arg| gives(&plan, arg) == Some(TypeTest::Float))
                        || !ty.may_be(kind::INTEGER))
                {
                    Some(Step { mode: Mode::Float, gives: Some(TypeTest::Float), ..watched })
                } else {
                    let is_word = |arg: Value| {
                        plan[arg].is_some_and(|it| it.mode == Mode::Signed || low_only[arg])
                    };
                    let is_wide = [inst.result, inst.args[0]].iter().any(|&it| guess(it).is_wide);
                    let facts = Facts {
                        low_only: low_only[inst.result],
                        reduced: reduced[inst.result],
                        is_wide,
                    };
                    integer_step(
                        op,
                        [left, right],
                        [inst.args[0], inst.args[inst.args.len() - 1]].map(is_word),
                        facts,
                    )
                }
            }
            _ => None,
        };
    }
    plan
}

/// A comparison is quick on small integers as it is, and a bound may well be an atom such as `infinity`.
/// So only floats are tested for, and the operands of a `min` or `max` whose result is used as a number.
/// Each hunch is what the version knows of an operand, and what it guesses.
fn comparison_step(
    hunches: [(Option<TypeTest>, Option<TypeTest>); 2],
    operands: [Ty; 2],
    chooses: bool,
) -> Option<Step> {
    let has_float =
        hunches.iter().any(|(known, guessed)| known.or(*guessed) == Some(TypeTest::Float));
    let usual = if has_float { TypeTest::Float } else { TypeTest::Small };
    let tests = [0, 1].map(|index| match hunches[index] {
        (Some(known), _) => Some(known),
        (None, guessed) if has_float => {
            guessed.filter(|&it| it == TypeTest::Float).or(chooses.then_some(usual))
        }
        (None, _) => Some(usual),
    });
    let is_possible =
        |index: usize| tests[index].is_some_and(|test| operands[index].test(test) != Some(false));
    ((has_float || chooses) && is_possible(0) && is_possible(1)).then_some(Step {
        mode: Mode::Tested,
        tests,
        gives: None,
    })
}

#[derive(Clone, Copy)]
struct Facts {
    low_only: bool,
    reduced: bool,
    is_wide: bool,
}

/// `is_word` tells which operands this version has already made words of.
fn integer_step(op: Arith, operands: [Ty; 2], is_word: [bool; 2], facts: Facts) -> Option<Step> {
    use Arith::*;
    let is_masked = op == Band
        && operands.iter().any(|it| it.literal.is_some() || it.is_integer_within(Range::UNSIGNED));
    let grows = matches!(op, Add | Sub | Mul | Bsl | Neg);
    let (mode, test) = match (facts.low_only || is_masked, facts.is_wide) {
        (true, true) => (Mode::Tested, TypeTest::Integer),
        (false, true) if matches!(op, Bsr | Div | Rem | Band | Bor | Bxor) => {
            (Mode::Tested, TypeTest::Unsigned)
        }
        (false, true) => return None,
        (false, false) if grows && facts.reduced && op != Neg => (Mode::Signed, TypeTest::Small),
        (false, false) if grows => (Mode::Small, TypeTest::Small),
        (_, false) => (Mode::Tested, TypeTest::Small),
    };
    let tests = [0, 1].map(|index| match operands[index] {
        _ if index == 1 && matches!(op, Bsl | Bsr) => Some(TypeTest::Small),
        _ if is_word[index] && mode != Mode::Small => None,
        ty if mode == Mode::Tested && ty.is(kind::INTEGER) && ty.range.fits_word() => None,
        _ => Some(test),
    });
    let hopeless = (0..2)
        .any(|index| tests[index].is_some_and(|test| operands[index].test(test) == Some(false)))
        || second_range(op, operands[1])
            .is_some_and(|range| operands[1].range.meet(range).is_empty());
    let gives = match mode {
        _ if facts.low_only || mode == Mode::Signed => None,
        _ => Some(if facts.is_wide { TypeTest::Unsigned } else { TypeTest::Small }),
    };
    (!hopeless).then_some(Step { mode, tests, gives })
}

/// The range that a fast version asks of a divisor or of the amount of a shift.
fn second_range(op: Arith, operand: Ty) -> Option<Range> {
    match op {
        Arith::Bsl | Arith::Bsr => Some(Range::SHIFT),
        Arith::Div | Arith::Rem if operand.range.has(0) || operand.range.has(-1) => {
            Some(Range::at_least(1))
        }
        _ => None,
    }
}

/// Products, and sums of products, that only go on to be divided or shifted down.
fn soon_reduced(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let defs = Defs::new(function);
    let is_product = |value| matches!(defs.op(value), Some(Op::Arith(Arith::Mul | Arith::Bsl)));
    let mut reduced: SecondaryMap<Value, bool> = SecondaryMap::with_default(true);
    for data in
        cfg.order.iter().rev().map(|&block| &function.blocks[block]).filter(|data| !data.cold)
    {
        data.end.uses().for_each(|value| reduced[value] = false);
        for inst in data.insts.iter().rev() {
            reduced[inst.result] &=
                is_product(inst.result) || inst.args.iter().any(|&arg| is_product(arg));
            for (index, &arg) in inst.args.iter().enumerate() {
                reduced[arg] &= match inst.op {
                    Op::Failed => true,
                    Op::Arith(Arith::Div | Arith::Rem | Arith::Bsr) => index == 0,
                    Op::Arith(Arith::Add | Arith::Sub) => reduced[inst.result],
                    _ => false,
                };
            }
        }
    }
    reduced
}

/// Emits `inst` with its checks, each of which leaves for `retreat`.
pub fn emit(
    b: &mut Builder,
    inst: Inst,
    step: Step,
    operands: [Ty; 2],
    retreat: Block,
    release: Release,
) {
    for (&arg, test) in inst.args.iter().zip(step.tests) {
        match test {
            Some(TypeTest::Integer) => require_modest(b, arg, retreat),
            Some(test) => {
                let passes = b.op(Op::Is(test), &[arg]);
                b.require(passes, retreat);
            }
            // This version made a word of it, but the general one may have rejoined since.
            None if step.mode == Mode::Signed => {
                let passes = b.op(Op::Is(TypeTest::Integer), &[arg]);
                b.require(passes, retreat);
                require_within(b, arg, Range::SIGNED, retreat);
            }
            None => {}
        }
    }
    let Op::Arith(op) = inst.op else { return b.function.blocks[b.block].insts.push(inst) };
    let (left, right) = (inst.args[0], inst.args[inst.args.len() - 1]);
    if let Some(range) = second_range(op, operands[1]) {
        require_within(b, right, range, retreat);
    }
    let result = match (step.mode, op) {
        (Mode::Tested, _) => return b.function.blocks[b.block].insts.push(inst),
        (Mode::Float, _) => on_floats(b, op, &inst.args, operands, retreat, release),
        (Mode::Small, Arith::Neg) => {
            let zero = b.constant(Const::integer(0));
            b.attempt(Op::SmallArith(Arith::Sub), &[zero, left], retreat)
        }
        (Mode::Small, Arith::Add | Arith::Sub | Arith::Mul) => {
            b.attempt(Op::SmallArith(op), &inst.args, retreat)
        }
        (Mode::Small | Mode::Signed, _) => {
            let word = on_words(b, op, left, right, retreat);
            let boxed = b.op(Op::BoxSigned, &[word]);
            if step.mode == Mode::Small {
                let fits = b.op(Op::Is(TypeTest::Small), &[boxed]);
                b.require(fits, retreat);
                b.op(Op::BoxSmall, &[word])
            } else {
                boxed
            }
        }
    };
    assign(b, inst.result, result);
}

fn require_within(b: &mut Builder, integer: Value, range: Range, retreat: Block) {
    let mut bounds = vec![[b.constant(Const::integer(range.low)), integer]];
    bounds.extend(range.fits_word().then(|| [integer, b.constant(Const::integer(range.high))]));
    for ordered in bounds {
        let holds = b.op(Op::Compare(Comparison::Le), &ordered);
        b.require(holds, retreat);
    }
}

/// Goes on only with a small or an unsigned integer, whose arithmetic the VM's limit cannot stop.
fn require_modest(b: &mut Builder, term: Value, retreat: Block) {
    let (join, signed) = (b.new_block(&[Type::Term]), b.new_block(&[]));
    for (test, otherwise) in [(TypeTest::Unsigned, signed), (TypeTest::Small, retreat)] {
        let passes = b.op(Op::Is(test), &[term]);
        b.require(passes, otherwise);
        let known = b.op(Op::Assume(test), &[term]);
        b.jump(join, &[known]);
        b.enter(signed);
    }
    let known = b.enter(join)[0];
    assign(b, term, known);
}

fn on_words(b: &mut Builder, op: Arith, left: Value, right: Value, retreat: Block) -> Value {
    let (left, right) = (b.op(Op::LowBits, &[left]), b.op(Op::LowBits, &[right]));
    let (op, overflows) = match op {
        Arith::Add => (IntOp::Add, IntTest::AddOverflows),
        Arith::Sub => (IntOp::Sub, IntTest::SubOverflows),
        Arith::Mul => (IntOp::Mul, IntTest::MulOverflows),
        _ => {
            let shifted = b.int(IntOp::Shl, left, right);
            let restored = b.int(IntOp::Sar, shifted, right);
            let intact = b.test(IntTest::Eq, restored, left);
            b.require(intact, retreat);
            return shifted;
        }
    };
    let (overflows, result) = (b.test(overflows, left, right), b.int(op, left, right));
    b.leave_if(overflows, retreat);
    result
}

/// The result is a float if either operand is one.
fn on_floats(
    b: &mut Builder,
    op: Arith,
    args: &[Value],
    types: [Ty; 2],
    retreat: Block,
    release: Release,
) -> Value {
    let likely = (0..args.len())
        .max_by_key(|&at| (types[at].is(kind::FLOAT), types[at].may_be(kind::FLOAT), at == 0));
    let likely = likely.unwrap_or(0);
    let (term, other) = (args[likely], args[args.len() - 1 - likely]);
    let (join, mixed) = (b.new_block(&[Type::Float]), b.cold_block(&[]));
    let is_float = b.op(Op::Is(TypeTest::Float), &[term]);
    b.require(is_float, mixed);
    let float = b.op(Op::UnboxFloat, &[term]);
    b.jump(join, &[float]);
    b.enter(mixed);
    let is_float = b.op(Op::Is(TypeTest::Float), &[other]);
    b.require(is_float, retreat);
    let float = b.op(Op::ToFloat, &[term]);
    b.jump(join, &[float]);

    let float = b.enter(join)[0];
    let floats: Vec<Value> = args
        .iter()
        .map(|&arg| if arg == term { float } else { b.op(Op::ToFloat, &[arg]) })
        .collect();
    let result = float_arithmetic(b, op, &floats, release);
    let finite = b.op(Op::IsFinite, &[result]);
    b.require(finite, retreat);
    b.op(Op::BoxFloat, &[result])
}
