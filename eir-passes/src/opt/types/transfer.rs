//! The type of an instruction's result, from those of its arguments.

use super::kind::*;
use super::{Range, Ty};
use eir_abi::bifs::Native;
use eir_abi::helpers::{self, Helper, Kind};
use eir_abi::layout::MAX_TUPLE_ARITY;
use eir_ir::{
    Arith, Comparison, Const, Constant, IntOp, IntTest, Mfa, Op, Type, TypeTest, UnaryOp,
};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// A table of constants that is longer is not scanned for the type of its elements.
const MAX_TABLE_SCAN: usize = 1024;

static BIF_RESULTS: LazyLock<FxHashMap<Mfa, Ty>> = LazyLock::new(|| {
    let name = |bif: &eir_abi::bifs::Bif| Mfa::new(bif.module, bif.name, bif.arity.into());
    crate::native_functions().map(|bif| (name(bif), Ty::yielded(bif.yields))).collect()
});

static HELPER_RESULTS: LazyLock<FxHashMap<&str, Ty>> = LazyLock::new(|| {
    let maps = helpers::terms::ALL
        .iter()
        .filter(|it| ["map_put", "map_remove"].iter().any(|prefix| it.name.starts_with(prefix)));
    let rows = eir_abi::bifs::all().filter_map(|bif| match bif.native {
        Native::Total(helper) | Native::Partial(helper) => {
            Some((helper.name, Ty::yielded(bif.yields)))
        }
        Native::Inline | Native::Prelude => None,
    });
    let mut results: FxHashMap<&str, Ty> = FxHashMap::default();
    for (name, ty) in rows.chain(maps.map(|helper| (helper.name, Ty::of(MAP)))) {
        let known = results.entry(name).or_default();
        *known = known.join(ty);
    }
    results
});

/// What a remote call gives, whoever makes it.
pub fn remote_result(mfa: Mfa) -> Ty {
    BIF_RESULTS.get(&mfa).copied().unwrap_or(Ty::ANY)
}

fn helper_result(helper: &Helper) -> Ty {
    let ty = HELPER_RESULTS.get(helper.name).copied();
    match helper.result {
        Kind::Term => ty.unwrap_or(Ty::ANY),
        Kind::Fallible => ty.unwrap_or(Ty::ANY).or_fail(),
        kind => Ty::unknown(kind.into()),
    }
}

/// `arg` gives the type of an argument by its index.
pub fn transfer(op: Op, result: Type, count: usize, arg: impl Fn(usize) -> Ty) -> Ty {
    let boxed = |range: Range| Ty::integer(arg(0).range.meet(range));
    match op {
        Op::Const(constant) => Ty::of_constant(constant),
        Op::Fail => Ty::of(FAIL),
        Op::Word(word) => Ty::word(Range::new(word.into(), word.into())),
        Op::Bool(answer) => Ty::truth(Some(answer)),
        Op::Copy | Op::BoxBool => arg(0),
        Op::Offset(remainder) => Ty { remainder: Some(remainder as u8), ..arg(0) },
        Op::Assume(test) => arg(0).tested(test, true),
        Op::Select => match arg(0).as_truth() {
            Some(answer) => arg(if answer { 1 } else { 2 }),
            None => arg(1).join(arg(2)),
        },
        Op::Is(test) => Ty::truth(arg(0).test(test)),
        Op::HasProvedKeys => Ty::truth(
            arg(0).test(TypeTest::Map).filter(|&is_map| !is_map || arg(0).shape.is_some()),
        ),
        Op::Failed => Ty::truth(decide(arg(0).is(FAIL), !arg(0).may_be(FAIL))),
        Op::Compare(comparison) => Ty::truth(compare(comparison, arg(0), arg(1))),
        Op::TermTest(test) => Ty::truth(compare(as_comparison(test), arg(0), arg(1))),
        Op::IntTest(test) => Ty::truth(word_test(test, arg(0), arg(1))),
        Op::Not => Ty::truth(arg(0).as_truth().map(|answer| !answer)),
        Op::And | Op::Or => {
            let (settling, answers) = (op == Op::Or, [arg(0).as_truth(), arg(1).as_truth()]);
            let both = answers[0].and(answers[1]);
            Ty::truth(if answers.contains(&Some(settling)) { Some(settling) } else { both })
        }
        Op::Arith(op) => arithmetic(op, arg(0), arg(count - 1)),
        Op::SmallArith(op) => {
            let [left, right] = [0, 1].map(|index| arg(index).range.meet(Range::SMALL));
            let exact = Range::apply(op, left, right);
            let ty = Ty::integer(exact.meet(Range::SMALL));
            if exact.within(Range::SMALL) { ty } else { ty.or_fail() }
        }
        Op::Int(op) => word_arithmetic(op, arg(0), arg(1)),
        Op::Unary(UnaryOp::BoolToWord) => Ty::word(Range::new(0, 1)),
        Op::Unary(UnaryOp::PopCount) => Ty::word(Range::new(0, 64)),
        Op::BoxSmall => boxed(Range::SMALL),
        Op::BoxSigned => boxed(Range::SIGNED),
        Op::BoxUnsigned if arg(0).range.low >= 0 => boxed(Range::SIGNED),
        Op::BoxUnsigned => Ty::integer(Range::UNSIGNED),
        Op::UnboxSmall => Ty::word(arg(0).range.meet(Range::SMALL)),
        Op::LowBits => Ty::word(arg(0).range),
        Op::BoxFloat => Ty::of(FLOAT),
        Op::FloatToInteger => Ty::of(INTEGER),
        Op::MakeCons | Op::OpenCons => Ty::of(CONS),
        Op::MakeTuple => Ty::tuple(count),
        Op::SetField => Ty { arity: arg(0).arity, ..Ty::of(TUPLE) },
        Op::TupleSize => Ty::word(match arg(0).arity {
            Some(arity) => Range::new(arity.into(), arity.into()),
            None => Range::new(0, MAX_TUPLE_ARITY.into()),
        }),
        Op::FieldAt => arg(0).literal.map_or(Ty::ANY, any_element),
        Op::Lookup(table) => Ty::word(any_element(table).range),
        Op::MakeMap(keys) => {
            let keys = keys.as_tuple().unwrap_or_default().iter().copied();
            Ty { shape: crate::opt::fold::shape_of(keys), ..Ty::of(MAP) }
        }
        Op::MapPut => Ty::of(MAP),
        Op::MapPutAll(keys) => {
            let keys = keys.as_tuple().unwrap_or_default();
            let has_all = |shape: &Const| keys.iter().all(|key| shape_keys(*shape).contains(key));
            Ty { shape: arg(0).shape.filter(has_all), ..Ty::of(MAP) }
        }
        Op::MapGet => map_lookup(arg(0), arg(1)),
        Op::MapSize | Op::BinStart | Op::Span => {
            let remainder =
                (op == Op::Span).then(|| word_arithmetic(IntOp::Sub, arg(1), arg(0)).remainder);
            Ty { remainder: remainder.flatten(), ..Ty::word(Range::SIZE) }
        }
        Op::BinEnd if arg(0).is(BITSTRING) => Ty::word(Range::SIZE),
        Op::BinEnd if arg(0).may_be(BITSTRING) => Ty::word(Range::new(-1, Range::SIZE.high)),
        Op::BinEnd => Ty::word(Range::new(-1, -1)),
        Op::BinSlice => match word_arithmetic(IntOp::Sub, arg(2), arg(1)).remainder {
            Some(remainder) => Ty::of(if remainder == 0 { BINARY } else { PARTIAL_BINARY }),
            None => Ty::of(BITSTRING),
        },
        Op::BinFromWord(_) | Op::BinAlloc(_) => Ty::of(BINARY),
        Op::BinClose if arg(2).range.low >= 0 => Ty::of(BITSTRING),
        Op::BinRead(bits @ ..64) => Ty::word(Range::new(0, (1 << bits) - 1)),
        Op::MakeFun(lambda) => Ty { lambda: Some(lambda), ..Ty::of(FUN) },
        Op::Runtime(helper) => helper_result(helper),
        _ => Ty::unknown(result),
    }
}

fn any_element(tuple: Const) -> Ty {
    match tuple.as_tuple() {
        Some(table) if table.len() <= MAX_TABLE_SCAN => {
            table.iter().fold(Ty::NONE, |all, &element| all.join(Ty::of_constant(element)))
        }
        _ => Ty::ANY,
    }
}

fn shape_keys(shape: Const) -> &'static [Const] {
    shape.as_tuple().unwrap_or_default()
}

fn map_lookup(map: Ty, key: Ty) -> Ty {
    let key = key.as_constant().filter(|&key| crate::opt::fold::is_plain_key(key));
    match (map.shape.zip(key), map.literal.map(Const::get)) {
        (Some((shape, key)), _) if shape_keys(shape).contains(&key) => Ty::ANY,
        (Some(_), _) => Ty::of(FAIL),
        (None, Some(Constant::Map(pairs))) if pairs.len() <= MAX_TABLE_SCAN => {
            pairs.iter().fold(Ty::of(FAIL), |all, &(_, value)| all.join(Ty::of_constant(value)))
        }
        _ => Ty::ANY.or_fail(),
    }
}

fn decide(always: bool, never: bool) -> Option<bool> {
    (always || never).then_some(always)
}

pub fn as_comparison(test: IntTest) -> Comparison {
    match test {
        IntTest::Lt => Comparison::Lt,
        IntTest::Le => Comparison::Le,
        _ => Comparison::Exact,
    }
}

fn order(or_equal: bool, left: Range, right: Range) -> Option<bool> {
    let bounded = |a: i128, b: i128| a != i128::MAX && b != -i128::MAX;
    let holds = |a: i128, b: i128, or_equal: bool| bounded(a, b) && (a < b || (or_equal && a == b));
    decide(holds(left.high, right.low, or_equal), holds(right.high, left.low, !or_equal))
}

fn compare(comparison: Comparison, left: Ty, right: Ty) -> Option<bool> {
    match comparison {
        Comparison::Lt | Comparison::Le if left.is(INTEGER) && right.is(INTEGER) => {
            order(comparison == Comparison::Le, left.range, right.range)
        }
        // Numbers come before all other terms.
        Comparison::Lt | Comparison::Le => decide(
            left.is(NUMBER) && !right.may_be(NUMBER),
            right.is(NUMBER) && !left.may_be(NUMBER),
        ),
        Comparison::Exact | Comparison::Eq => {
            let mixes = |a: &Ty, b: &Ty| a.may_be(FLOAT) && b.may_be(INTEGER);
            let converts =
                comparison == Comparison::Eq && (mixes(&left, &right) || mixes(&right, &left));
            let same = left.as_constant().is_some_and(|it| Some(it) == right.as_constant());
            decide(same, !converts && left.meet(right).kinds == 0)
        }
    }
}

fn word_test(test: IntTest, left: Ty, right: Ty) -> Option<bool> {
    let (a, b) = (left.range, right.range);
    let overflows = |op| Range::apply(op, a, b).within(Range::SIGNED).then_some(false);
    match test {
        IntTest::Eq => {
            let apart = left.remainder.zip(right.remainder).is_some_and(|(a, b)| a != b);
            decide(a.single().is_some() && a == b, apart || a.meet(b).is_empty())
        }
        IntTest::Lt | IntTest::Le => order(test == IntTest::Le, a, b),
        IntTest::Below | IntTest::BelowOrEq => {
            order(test == IntTest::BelowOrEq, a, b).filter(|_| a.low >= 0 && b.low >= 0)
        }
        IntTest::AddOverflows => overflows(Arith::Add),
        IntTest::SubOverflows => overflows(Arith::Sub),
        IntTest::MulOverflows => overflows(Arith::Mul),
    }
}

pub fn takes_floats(op: Arith) -> bool {
    matches!(op, Arith::Add | Arith::Sub | Arith::Mul | Arith::Neg | Arith::Abs)
}

fn arithmetic(op: Arith, left: Ty, right: Ty) -> Ty {
    let exact = Range::apply(op, left.range, right.range);
    let numbers = left.may_be(NUMBER) && right.may_be(NUMBER);
    let floats = takes_floats(op) && numbers && (left.may_be(FLOAT) || right.may_be(FLOAT));
    let ty = Ty::integer(exact).join(Ty::of(if floats { FLOAT } else { 0 }));
    // A result can be too large for the VM, unless it is bounded or no longer than an operand.
    let succeeds = match op {
        Arith::Neg | Arith::Abs => left.is(NUMBER),
        _ if !left.is(INTEGER) || !right.is(INTEGER) => false,
        Arith::Div | Arith::Rem => !right.range.has(0),
        Arith::Bsr => right.range.low >= 0,
        _ => exact.low > -i128::MAX && exact.high < i128::MAX,
    };
    if succeeds { ty } else { ty.or_fail() }
}

fn word_arithmetic(op: IntOp, left: Ty, right: Ty) -> Ty {
    let (a, b) = (left.range, right.range);
    let natural = a.low >= 0;
    let shift = b.meet(Range::SHIFT);
    let range = match op {
        IntOp::Add => Range::apply(Arith::Add, a, b),
        IntOp::Sub => Range::apply(Arith::Sub, a, b),
        IntOp::Mul => Range::apply(Arith::Mul, a, b),
        IntOp::Div => Range::apply(Arith::Div, a, b),
        IntOp::Rem => Range::apply(Arith::Rem, a, b),
        IntOp::UnsignedDiv if natural => Range::new(0, a.high),
        IntOp::UnsignedRem if b.low >= 0 => Range::new(0, b.high),
        IntOp::UnsignedDiv | IntOp::UnsignedRem => Range::SIGNED,
        IntOp::And => Range::apply(Arith::Band, a, b),
        IntOp::Or | IntOp::Xor => Range::apply(Arith::Bor, a, b),
        IntOp::Shl => Range::apply(Arith::Bsl, a, shift),
        IntOp::Shr if !natural => Range::apply(Arith::Bsr, Range::UNSIGNED, shift),
        IntOp::Shr | IntOp::Sar => Range::apply(Arith::Bsr, a, shift),
    };
    let both = left.remainder.zip(right.remainder);
    let remainder = match op {
        IntOp::Add => both.map(|(a, b)| a + b),
        IntOp::Sub => both.map(|(a, b)| a + 8 - b),
        IntOp::Mul | IntOp::And if left.remainder == Some(0) || right.remainder == Some(0) => {
            Some(0)
        }
        IntOp::Shl if shift.low >= 3 => Some(0),
        _ => None,
    };
    if let (IntOp::And, Some(low), Some(mask @ 0..8)) = (op, left.remainder, b.single()) {
        return Ty::word(Range::new(i128::from(low) & mask, i128::from(low) & mask));
    }
    let ty = Ty::word(range);
    Ty { remainder: ty.remainder.or(remainder.map(|it| it & 7)), ..ty }.only(INTEGER)
}
