//! Finds the values that are likely to be of one kind because they are kept in the same place in data.

use eir_ir::{Const, Inst, Op, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// How deep in nested data places are followed.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// Of a list, or of a tuple or a map that is used as a table.
    Item,
    Field(u32),
    Key(Const),
}

struct Access {
    container: usize,
    part: Part,
    /// The arity of a tuple, if it is known.
    arity: Option<u32>,
    value: usize,
    is_store: bool,
}

/// Values are numbered over the whole program.
pub struct Places {
    /// Values that may be the same list, tuple or map.
    containers: UnionFind<usize>,
    accesses: Vec<Access>,
}

impl Places {
    pub fn new(count: usize) -> Places {
        Places { containers: UnionFind::new(count), accesses: Vec::new() }
    }

    pub fn flows(&mut self, from: usize, to: usize) {
        self.containers.union(from, to);
    }

    /// `arity` is that of the first argument, and `key` is the second, where those are known.
    pub fn note(
        &mut self,
        inst: &Inst,
        arity: Option<u32>,
        key: Option<Const>,
        node: impl Fn(Value) -> usize,
    ) {
        let (result, args) = (node(inst.result), &inst.args[..]);
        let mut access = |container: usize, part: Part, arity: Option<u32>, value: usize| {
            let is_store = container == result;
            self.accesses.push(Access { container, part, arity, value, is_store });
        };
        match (inst.op, args) {
            (Op::Head | Op::FieldAt, &[whole, ..]) => access(node(whole), Part::Item, None, result),
            (Op::Field(at), &[tuple]) => access(node(tuple), Part::Field(at), arity, result),
            (Op::MapGet, &[map, _]) => {
                access(node(map), key.map_or(Part::Item, Part::Key), None, result);
            }
            (Op::MakeCons | Op::OpenCons, &[item, ..])
            | (Op::SetField | Op::MapPut, &[.., item]) => {
                access(result, Part::Item, None, node(item));
            }
            (Op::MakeTuple, _) => {
                for (at, &field) in (0..).zip(args) {
                    access(result, Part::Field(at), Some(args.len() as u32), node(field));
                }
            }
            (Op::MakeMap(keys) | Op::MapPutAll(keys), _) => {
                let keys = keys.as_tuple().unwrap_or_default();
                for (&key, &value) in keys.iter().rev().zip(args.iter().rev()) {
                    access(result, Part::Key(key), None, node(value));
                }
            }
            _ => {}
        }
        match (inst.op, args) {
            (Op::Tail | Op::ReadTail | Op::Assume(_), &[whole])
            | (Op::SetField | Op::MapPut | Op::MapPutAll(_), &[whole, ..])
            | (Op::MakeCons, &[_, whole]) => self.flows(node(whole), result),
            (Op::SetTail, &[cell, tail]) => self.flows(node(cell), node(tail)),
            _ => {}
        }
    }

    /// The values of each place. Where the program stores nothing that is seen to get there, all fields
    /// of one name count as one place, as do those at one index of tuples of one size.
    pub fn groups(mut self) -> Vec<Vec<usize>> {
        for _ in 0..MAX_DEPTH {
            let mut first: FxHashMap<(usize, Part), usize> = FxHashMap::default();
            for access in &self.accesses {
                let place = (self.containers.find_mut(access.container), access.part);
                self.containers.union(*first.entry(place).or_insert(access.value), access.value);
            }
        }
        let mut traced: FxHashMap<(usize, Part), Vec<&Access>> = FxHashMap::default();
        for access in &self.accesses {
            let place = (self.containers.find_mut(access.container), access.part);
            traced.entry(place).or_default().push(access);
        }
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut named: FxHashMap<(Part, Option<u32>), Vec<usize>> = FxHashMap::default();
        for accesses in traced.into_values() {
            let is_filled = accesses.iter().any(|it| it.is_store);
            for access in accesses.iter().filter(|it| it.is_store || !is_filled) {
                // Pairs are too common to tell anything.
                if matches!(access.part, Part::Key(_)) || access.arity.is_some_and(|it| it > 2) {
                    named.entry((access.part, access.arity)).or_default().push(access.value);
                }
            }
            groups.push(accesses.iter().map(|it| it.value).collect());
        }
        groups.extend(named.into_values());
        groups
    }
}
