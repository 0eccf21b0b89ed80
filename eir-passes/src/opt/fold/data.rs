//! Folds the building and the taking apart of tuples, lists, maps, bitstrings and funs.

use crate::opt::simplify::Rewriter;
use eir_abi::layout::MAX_FLATMAP_SIZE;
use eir_ir::{Const, Constant, IntOp, Op, Value};

/// Each tail of a constant list is a constant of its own, so long ones are left whole.
const MAX_FOLDED_LIST: usize = 64;

/// Whether a key is equal only to a constant that is written the same way, on every release.
pub fn is_plain_key(key: Const) -> bool {
    key.is_immediate() || matches!(key.get(), Constant::Bitstring { .. })
}

/// The tuple that stands for this set of keys, if they make a flatmap and are all plain.
pub fn shape_of(keys: impl Iterator<Item = Const>) -> Option<Const> {
    let mut keys: Vec<Const> = keys.take(MAX_FLATMAP_SIZE as usize + 1).collect();
    if keys.is_empty()
        || keys.len() > MAX_FLATMAP_SIZE as usize
        || !keys.iter().all(|&key| is_plain_key(key))
    {
        return None;
    }
    keys.sort_by_key(|key| match key.get() {
        Constant::Atom(atom) => (0, 0, atom.as_str().as_bytes()),
        Constant::Bitstring { bytes, bits } => (1, *bits as i64, &bytes[..]),
        _ => (2, key.as_small().unwrap_or(i64::MAX), &[][..]),
    });
    Some(Const::tuple(keys))
}

fn constants(r: &Rewriter, values: &[Value]) -> Option<Vec<Const>> {
    values.iter().map(|&value| r.defs.constant(value)).collect()
}

pub fn fold(r: &mut Rewriter, op: Op, args: &[Value]) -> Option<Value> {
    match op {
        Op::MakeMap(_) | Op::MapSize | Op::MapGet | Op::MapPut | Op::MapPutAll(_) => {
            return map(r, op, args);
        }
        Op::BinOpen | Op::BinStart | Op::BinEnd | Op::BinClose | Op::BinSlice | Op::Span => {
            return bitstring(r, op, args);
        }
        Op::MakeTuple => return constants(r, args).map(|fields| r.constant(Const::tuple(fields))),
        Op::FieldAt => {
            let index = u32::try_from(r.defs.word(args[1])?).ok()?;
            return Some(r.op(Op::Field(index), &args[..1]));
        }
        Op::Lookup(table) => {
            let index = usize::try_from(r.defs.word(args[0])?).ok()?;
            return Some(r.word(table.as_tuple()?.get(index)?.as_small()?));
        }
        Op::MakeCons => {
            let parts = constants(r, args)?;
            let is_long = matches!(parts[1].get(), Constant::List(items, _) if items.len() >= MAX_FOLDED_LIST);
            return (!is_long).then(|| r.constant(Const::list(vec![parts[0]], parts[1])));
        }
        Op::Head | Op::Tail | Op::Field(_) | Op::TupleSize | Op::SetField | Op::FunEnv => {}
        _ => return None,
    }
    let (made, parts) = r.def(args[0])?;
    Some(match (op, made) {
        (Op::Head, Op::MakeCons) | (Op::FunEnv, Op::MakeFun(_)) => parts[0],
        (Op::Tail, Op::MakeCons) => parts[1],
        (Op::Field(index), Op::MakeTuple) => *parts.get(index as usize)?,
        (Op::TupleSize, Op::MakeTuple) => r.word(parts.len() as i64),
        (Op::TupleSize, Op::SetField) => r.op(op, &parts[..1]),
        (Op::Field(index), Op::SetField) => match r.defs.word(parts[1])? == i64::from(index) {
            true => parts[2],
            false => r.op(op, &parts[..1]),
        },
        (Op::SetField, Op::MakeTuple) => {
            let mut fields = parts;
            *fields.get_mut(usize::try_from(r.defs.word(args[1])?).ok()?)? = args[2];
            r.op(Op::MakeTuple, &fields)
        }
        (_, Op::Const(constant)) => match (op, constant.get()) {
            (Op::Head, Constant::List(items, _)) => r.constant(items[0]),
            (Op::Tail, Constant::List(items, tail)) if items.len() <= MAX_FOLDED_LIST => {
                r.constant(Const::list(items[1..].to_vec(), *tail))
            }
            (Op::Field(index), Constant::Tuple(fields)) => r.constant(*fields.get(index as usize)?),
            (Op::TupleSize, Constant::Tuple(fields)) => r.word(fields.len() as i64),
            _ => return None,
        },
        _ => return None,
    })
}

/// The keys and values of a small map that is built here, if its keys are all plain.
fn known_pairs(r: &mut Rewriter, map: Value) -> Option<Vec<(Const, Value)>> {
    let pairs: Vec<(Const, Value)> = match r.def(map)? {
        (Op::MakeMap(keys), values) => keys.as_tuple()?.iter().copied().zip(values).collect(),
        (Op::Const(map), _) => match map.get() {
            Constant::Map(pairs) if pairs.len() <= MAX_FLATMAP_SIZE as usize => {
                pairs.iter().map(|&(key, value)| (key, r.constant(value))).collect()
            }
            _ => return None,
        },
        _ => return None,
    };
    pairs.iter().all(|&(key, _)| is_plain_key(key)).then_some(pairs)
}

fn put_all(pairs: &mut Vec<(Const, Value)>, new: impl IntoIterator<Item = (Const, Value)>) {
    for (key, value) in new {
        pairs.retain(|pair| pair.0 != key);
        pairs.push((key, value));
    }
}

fn make_map(r: &mut Rewriter, pairs: &[(Const, Value)]) -> Option<Value> {
    let shape = shape_of(pairs.iter().map(|pair| pair.0))?;
    let value_of = |key: &Const| pairs.iter().find(|pair| pair.0 == *key).map(|pair| pair.1);
    let values: Vec<Value> = shape.as_tuple()?.iter().map(value_of).collect::<Option<_>>()?;
    Some(r.op(Op::MakeMap(shape), &values))
}

fn map(r: &mut Rewriter, op: Op, args: &[Value]) -> Option<Value> {
    let key = args.get(1).and_then(|&key| r.defs.constant(key)).filter(|&key| is_plain_key(key));
    let with_keys = |keys: Const, values: &[Value]| -> Vec<(Const, Value)> {
        keys.as_tuple().unwrap_or_default().iter().copied().zip(values.iter().copied()).collect()
    };
    match op {
        Op::MakeMap(keys) => {
            let shape = shape_of(keys.as_tuple()?.iter().copied())?;
            if let Some(values) = constants(r, args) {
                let pairs = keys.as_tuple()?.iter().copied().zip(values).collect();
                return Some(r.constant(Const::new(Constant::Map(pairs))));
            }
            if shape == keys { None } else { make_map(r, &with_keys(keys, args)) }
        }
        Op::MapSize => known_pairs(r, args[0]).map(|pairs| r.word(pairs.len() as i64)),
        Op::MapGet => match r.def(args[0])? {
            (Op::MapPut, put) if put[1] == args[1] => Some(put[2]),
            (Op::MapPutAll(keys), put) => {
                let key = key?;
                let found = with_keys(keys, &put[1..]).into_iter().find(|pair| pair.0 == key);
                Some(found.map_or_else(|| r.op(op, &[put[0], args[1]]), |pair| pair.1))
            }
            _ => {
                let key = key?;
                let found = known_pairs(r, args[0])?.into_iter().find(|pair| pair.0 == key);
                Some(found.map_or_else(|| r.op(Op::Fail, &[]), |pair| pair.1))
            }
        },
        Op::MapPut if key?.as_atom().is_some() => {
            Some(r.op(Op::MapPutAll(Const::tuple(vec![key?])), &[args[0], args[2]]))
        }
        Op::MapPut => {
            let mut pairs = known_pairs(r, args[0])?;
            put_all(&mut pairs, [(key?, args[2])]);
            make_map(r, &pairs)
        }
        Op::MapPutAll(keys) => {
            let new = with_keys(keys, &args[1..]);
            if let Some((Op::MapPutAll(earlier), put)) = r.def(args[0]) {
                let mut pairs = with_keys(earlier, &put[1..]);
                put_all(&mut pairs, new);
                let (keys, values): (Vec<Const>, Vec<Value>) = pairs.into_iter().unzip();
                return Some(
                    r.op(Op::MapPutAll(Const::tuple(keys)), &[&put[..1], &values].concat()),
                );
            }
            let mut pairs = known_pairs(r, args[0])?;
            put_all(&mut pairs, new);
            make_map(r, &pairs)
        }
        _ => None,
    }
}

fn bitstring(r: &mut Rewriter, op: Op, args: &[Value]) -> Option<Value> {
    if op == Op::Span {
        return match (r.defs.word(args[0]), r.def(args[1])?) {
            (Some(start), (Op::Word(end), _)) => Some(r.word(end.wrapping_sub(start))),
            (_, (Op::Int(IntOp::Add), sum)) if sum[0] == args[0] => Some(sum[1]),
            _ => (args[0] == args[1]).then(|| r.word(0)),
        };
    }
    let (made, parts) = r.def(args[0])?;
    Some(match (op, made) {
        (Op::BinOpen, Op::BinSlice | Op::BinClose) => parts[0],
        (Op::BinStart, Op::BinSlice | Op::BinClose) => parts[1],
        (Op::BinEnd, Op::BinSlice | Op::BinClose) => parts[2],
        (Op::BinStart, Op::Const(_)) => r.word(0),
        (Op::BinEnd, Op::Const(constant)) => match constant.get() {
            Constant::Bitstring { bits, .. } => r.word(*bits as i64),
            _ => r.word(-1),
        },
        (Op::BinClose | Op::BinSlice, Op::BinOpen) => {
            let is = |value: Value, op: Op| r.defs.get(value) == Some((op, &parts[..]));
            let from_start = is(args[1], Op::BinStart) || r.defs.word(args[1]) == Some(0);
            (from_start && is(args[2], Op::BinEnd)).then_some(parts[0])?
        }
        _ => return None,
    })
}
