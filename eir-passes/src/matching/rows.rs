//! A clause as checks on places. Each check unlocks those that are safe only once it has passed.

use super::places::{Character, Cursor, Place, Places, Source};
use cranelift_entity::{PrimaryMap, entity_impl};
use eir_ir::{Block, Clause, Comparison, Const, Op, Operand, Pattern, Value};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CheckId(u32);
entity_impl!(CheckId, "check");

/// What a place turns out to hold. No place gives two different answers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Answer {
    Cons,
    Tuple(u32),
    Map,
    Immediate(Const),
    Word(i64),
    Truth(bool),
}

#[derive(Clone)]
pub enum Test {
    Always,
    Is(Place, Answer),
    /// That this many bits follow the cursor, and perhaps that no more do.
    Size {
        cursor: Cursor,
        bits: u64,
        exact: bool,
    },
    /// That the bits at `offset` are `literal[from..]`. It waits until they are known to exist.
    Literal {
        cursor: Cursor,
        offset: u64,
        literal: Rc<[bool]>,
        from: usize,
    },
    Decodes(Character),
}

pub struct Check {
    pub test: Test,
    pub unlocks: Vec<CheckId>,
}

/// Where a row leads once all its checks have passed.
pub struct Leaf {
    pub body: Block,
    pub args: Vec<Place>,
    pub retry: Option<Block>,
    /// How much code a copy of the row may cost.
    pub weight: usize,
}

#[derive(Clone)]
pub struct Row {
    /// The checks that are unlocked and have yet to pass.
    pub pending: Vec<CheckId>,
    pub leaf: Rc<Leaf>,
}

/// The checks of one match.
#[derive(Default)]
pub struct Checks {
    pub places: Places,
    pub all: PrimaryMap<CheckId, Check>,
}

impl Checks {
    /// `wanted` says which bindings the body uses. `None` if the clause can never match.
    pub fn add_clause(
        &mut self,
        clause: &Clause,
        values: &[Value],
        wanted: &[bool],
    ) -> Option<Row> {
        let before = self.all.len();
        let root = self.all.push(Check { test: Test::Always, unlocks: Vec::new() });
        let bound = vec![None; wanted.len()];
        let mut reader = ClauseReader { checks: self, values, wanted, bound };
        for (pattern, &subject) in clause.patterns.iter().zip(values) {
            let place = reader.checks.places.add(Source::Given(subject));
            reader.pattern(root, place, pattern)?;
        }
        let kept = reader.bound.into_iter().zip(wanted).filter(|&(_, &wanted)| wanted);
        let args = kept.map(|(place, _)| place).collect::<Option<_>>()?;
        let weight = self.all.len() - before;
        let leaf = Rc::new(Leaf { body: clause.body, args, retry: clause.retry, weight });
        let mut row = Row { pending: vec![root], leaf };
        self.pass(&mut row, 0);
        Some(row)
    }

    /// Replaces the row's check at `index` by those that it unlocks.
    pub fn pass(&self, row: &mut Row, index: usize) {
        let mut unlocked = Vec::new();
        let mut stack: Vec<_> = self.all[row.pending[index]].unlocks.iter().rev().collect();
        while let Some(&id) = stack.pop() {
            match self.all[id].test {
                Test::Always => stack.extend(self.all[id].unlocks.iter().rev()),
                _ => unlocked.push(id),
            }
        }
        row.pending.splice(index..=index, unlocked);
    }
}

/// Adds the checks of one clause. Its methods give `None` for a pattern that nothing matches.
pub struct ClauseReader<'a> {
    pub checks: &'a mut Checks,
    values: &'a [Value],
    pub wanted: &'a [bool],
    bound: Vec<Option<Place>>,
}

impl ClauseReader<'_> {
    pub fn add(&mut self, parent: CheckId, test: Test) -> CheckId {
        let id = self.checks.all.push(Check { test, unlocks: Vec::new() });
        self.checks.all[parent].unlocks.push(id);
        id
    }

    pub fn require(&mut self, parent: CheckId, condition: Place, truth: bool) -> CheckId {
        self.add(parent, Test::Is(condition, Answer::Truth(truth)))
    }

    pub fn op(&mut self, op: Op, args: &[Place]) -> Place {
        self.checks.places.op(op, args)
    }

    pub fn operand(&mut self, operand: Operand) -> Option<Place> {
        match operand {
            Operand::Const(constant) => Some(self.op(Op::Const(constant), &[])),
            Operand::Outer(index) => {
                Some(self.checks.places.add(Source::Given(self.values[index as usize])))
            }
            Operand::Bound(index) => self.bound[index as usize],
        }
    }

    /// Matches the result of an operation that may fail.
    pub fn attempt(&mut self, parent: CheckId, result: Place, pattern: &Pattern) -> Option<()> {
        let failed = self.op(Op::Failed, &[result]);
        let succeeded = self.require(parent, failed, false);
        self.pattern(succeeded, result, pattern)
    }

    pub fn pattern(&mut self, parent: CheckId, place: Place, pattern: &Pattern) -> Option<()> {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(index, inner) => {
                self.bound[*index as usize] = Some(place);
                self.pattern(parent, place, inner)?;
            }
            Pattern::Const(constant) if constant.is_immediate() => {
                self.add(parent, Test::Is(place, Answer::Immediate(*constant)));
            }
            Pattern::Const(constant) => {
                let constant = self.op(Op::Const(*constant), &[]);
                let equal = self.op(Op::Compare(Comparison::Exact), &[place, constant]);
                self.require(parent, equal, true);
            }
            Pattern::Tuple(elements) => {
                let tuple = self.add(parent, Test::Is(place, Answer::Tuple(elements.len() as u32)));
                for (index, element) in (0..).zip(elements) {
                    let field = self.op(Op::Field(index), &[place]);
                    self.pattern(tuple, field, element)?;
                }
            }
            Pattern::List(heads, tail) => {
                let (mut parent, mut cell) = (parent, place);
                for pattern in heads {
                    parent = self.add(parent, Test::Is(cell, Answer::Cons));
                    let head = self.op(Op::Head, &[cell]);
                    self.pattern(parent, head, pattern)?;
                    cell = self.op(Op::Tail, &[cell]);
                }
                self.pattern(parent, cell, tail)?;
            }
            Pattern::Map(pairs) => {
                let map = self.add(parent, Test::Is(place, Answer::Map));
                for (key, pattern) in pairs {
                    let key = self.operand(*key)?;
                    let value = self.op(Op::MapGet, &[place, key]);
                    self.attempt(map, value, pattern)?;
                }
            }
            Pattern::Bits(segments) => super::bits::read(self, parent, place, segments)?,
        }
        Some(())
    }
}
