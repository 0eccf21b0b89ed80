//! Lowers type tests, comparisons and switches to branches.

use super::Lowering;
use super::image::numbering;
use super::memory::boxed;
use eir_abi::helpers::terms;
use eir_abi::layout::*;
use eir_ir::Value;
use eir_ir::{
    Block, Case, Comparison, Const, Edge, IntOp, IntTest, Op, Terminator, Type, TypeTest,
};
use indexmap::IndexSet;

/// Atoms have no numbers until the library loads, so a switch compares with each, or else asks a map.
const MAX_ATOMS_COMPARED: usize = 32;

const LEAST_BYTES_LOOKED_UP: usize = 3;

pub fn is_test(op: Op) -> bool {
    matches!(op, Op::Is(_) | Op::Compare(_))
}

impl Lowering<'_, '_> {
    pub(super) fn branch_on(&mut self, condition: Value, yes: Block, no: Block) {
        match self.defs.get(condition) {
            Some((op, args)) if self.words[condition].is_none() && is_test(op) => {
                let args = eir_ir::Args::from(args);
                self.test(op, &args, yes, no);
            }
            _ => {
                let condition = self.get(condition);
                self.b.branch(condition, yes, no);
            }
        }
    }

    pub(super) fn test_value(&mut self, op: Op, args: &[Value]) -> Value {
        let join = self.b.new_block(&[Type::Bool]);
        let [yes, no] = [true, false].map(|answer| {
            let block = self.b.new_block(&[]);
            self.b.within(block, |b| {
                let answer = b.op(Op::Bool(answer), &[]);
                b.jump(join, &[answer]);
            });
            block
        });
        self.test(op, args, yes, no);
        self.b.enter(join)[0]
    }

    fn test(&mut self, op: Op, args: &[Value], yes: Block, no: Block) {
        let answer = match op {
            Op::Is(test) => {
                let term = self.get(args[0]);
                self.type_test(test, term, yes, no)
            }
            Op::Compare(comparison) => self.compare(comparison, args, yes, no),
            _ => unreachable!("{op:?} is no test"),
        };
        self.b.branch(answer, yes, no);
    }

    pub(super) fn has_tag(&mut self, word: Value, mask: u64, tag: u64) -> Value {
        let bits = self.b.int_imm(IntOp::And, word, mask as i64);
        self.b.test_imm(IntTest::Eq, bits, tag as i64)
    }

    pub(super) fn is_small(&mut self, term: Value) -> Value {
        self.has_tag(term, IMMEDIATE_MASK, TAG_SMALL)
    }

    pub(super) fn both_small(&mut self, left: Value, right: Value) -> Value {
        let both = self.b.int(IntOp::And, left, right);
        self.is_small(both)
    }

    /// Goes on only if the term is boxed. A term never has a header's tag, so one bit tells.
    pub(super) fn header_or(&mut self, term: Value, otherwise: Block) -> Value {
        let is_boxed = self.has_tag(term, PRIMARY_MASK ^ TAG_BOXED, 0);
        self.b.require(is_boxed, otherwise);
        self.load(term, boxed(0))
    }

    /// Leaves for `yes` or `no` where it can, and gives the answer for what remains.
    fn type_test(&mut self, test: TypeTest, term: Value, yes: Block, no: Block) -> Value {
        let immediate = match test {
            TypeTest::Atom => return self.has_tag(term, ATOM_MASK, TAG_ATOM),
            TypeTest::Boolean => return self.has_tag(term, !(TRUE ^ FALSE), FALSE),
            TypeTest::Small => return self.is_small(term),
            TypeTest::Cons => return self.has_tag(term, PRIMARY_MASK ^ TAG_CONS, 0),
            TypeTest::List => {
                let is_cons = self.has_tag(term, PRIMARY_MASK ^ TAG_CONS, 0);
                self.b.leave_if(is_cons, yes);
                return self.b.test_imm(IntTest::Eq, term, NIL as i64);
            }
            TypeTest::Bitstring | TypeTest::Binary => return self.bit_test(test, term, no),
            TypeTest::FunctionOf(arity) => {
                let actual = self.fun_counts_or(term, 0xFF, no);
                return self.b.test_imm(IntTest::Eq, actual, arity.into());
            }
            TypeTest::Integer | TypeTest::Number => Some(self.is_small(term)),
            TypeTest::Unsigned => Some(self.has_tag(term, IMMEDIATE_MASK | 1 << 63, TAG_SMALL)),
            TypeTest::Pid => Some(self.has_tag(term, IMMEDIATE_MASK, TAG_PID)),
            TypeTest::Port => Some(self.has_tag(term, IMMEDIATE_MASK, TAG_PORT)),
            _ => None,
        };
        if let Some(immediate) = immediate {
            self.b.leave_if(immediate, yes);
        }
        let header = self.header_or(term, no);
        let big = (SUBTAG_MASK & !(SUBTAG_POSITIVE_BIG ^ SUBTAG_NEGATIVE_BIG), SUBTAG_POSITIVE_BIG);
        let subtag = |subtag| (SUBTAG_MASK, subtag);
        let (first, last) = match test {
            TypeTest::Integer => (None, big),
            TypeTest::Unsigned => (None, (!0, eir_abi::layout::header(1, SUBTAG_POSITIVE_BIG))),
            TypeTest::Float => (None, (!0, FLOAT_HEADER)),
            TypeTest::Number => (Some((!0, FLOAT_HEADER)), big),
            TypeTest::TupleOf(arity) => {
                (None, (!0, eir_abi::layout::header(arity.into(), SUBTAG_TUPLE)))
            }
            TypeTest::Map => (None, subtag(self.release.map_subtag())),
            TypeTest::Function => (None, subtag(SUBTAG_FUN)),
            TypeTest::Pid => (None, subtag(SUBTAG_EXTERNAL_PID)),
            TypeTest::Port => (None, subtag(SUBTAG_EXTERNAL_PORT)),
            TypeTest::Reference => (Some(subtag(SUBTAG_REF)), subtag(SUBTAG_EXTERNAL_REF)),
            _ => (None, subtag(SUBTAG_TUPLE)),
        };
        if let Some((mask, tag)) = first {
            let found = self.has_tag(header, mask, tag);
            self.b.leave_if(found, yes);
        }
        self.has_tag(header, last.0, last.1)
    }

    fn compare(&mut self, comparison: Comparison, args: &[Value], yes: Block, no: Block) -> Value {
        let (left, right) = (self.get(args[0]), self.get(args[1]));
        let test = match comparison {
            Comparison::Exact | Comparison::Eq => IntTest::Eq,
            Comparison::Lt => IntTest::Lt,
            Comparison::Le => IntTest::Le,
        };
        if comparison == Comparison::Exact && args.iter().any(|&arg| self.is_immediate(arg)) {
            return self.b.test(test, left, right);
        }
        // Calls are laid out as cold, so that the quick cases keep their registers.
        let (was_cold, general) = (self.is_cold(), self.b.cold_block(&[]));
        if test == IntTest::Eq {
            let same = self.b.test(test, left, right);
            self.b.leave_if(same, yes);
            // Of other terms, an immediate can equal only a float, and only by `==`.
            if comparison == Comparison::Exact {
                let tags = self.b.int(IntOp::Or, left, right);
                let unlike = self.has_tag(tags, PRIMARY_MASK, TAG_IMMEDIATE);
                self.b.branch(unlike, no, general);
                self.b.enter(general);
                return self.helper(&terms::EXACT_EQ, &[left, right]);
            }
            let tags = self.b.int(IntOp::And, left, right);
            let immediates = self.has_tag(tags, PRIMARY_MASK, TAG_IMMEDIATE);
            self.b.branch(immediates, no, general);
        } else {
            let smalls = self.both_small(left, right);
            self.b.require(smalls, general);
            let holds = self.b.test(test, left, right);
            self.b.branch(holds, yes, no);
        }
        let may_be_boxed = |&arg: &Value| {
            !self.is_immediate(arg)
                && !matches!(self.defs.op(arg), Some(Op::BoxSmall | Op::SmallArith(_)))
        };
        let is_worth_code = test != IntTest::Eq && !was_cold && args.iter().all(may_be_boxed);
        self.b.enter(general);
        if is_worth_code {
            self.order_by_leading_numbers([left, right], yes, no);
        }
        let order = self.helper(&terms::COMPARE, &[left, right]);
        self.b.test_imm(test, order, 0)
    }

    /// Leaves for `less` or `greater` if the terms are two floats that differ, or tuples of one size that
    /// start with two such floats or small integers, as the items of queues and sorts do.
    fn order_by_leading_numbers(&mut self, terms: [Value; 2], less: Block, greater: Block) {
        let (undecided, boxes) = (self.b.new_block(&[]), self.b.new_block(&[Type::Word; 2]));
        let common_header = |this: &mut Self, [left, right]: [Value; 2]| {
            let tags = this.b.int(IntOp::Or, left, right);
            let are_boxed = this.has_tag(tags, PRIMARY_MASK ^ TAG_BOXED, 0);
            this.b.require(are_boxed, undecided);
            let headers = [left, right].map(|term| this.load(term, boxed(0)));
            let alike = this.b.test(IntTest::Eq, headers[0], headers[1]);
            this.b.require(alike, undecided);
            headers[0]
        };
        let header = common_header(self, terms);
        let are_floats = self.b.test_imm(IntTest::Eq, header, FLOAT_HEADER as i64);
        self.b.leave_if(are_floats, Edge::new(boxes, &terms));
        let are_tuples = self.has_tag(header, SUBTAG_MASK, SUBTAG_TUPLE);
        self.b.require(are_tuples, undecided);
        let are_empty = self.b.test_imm(IntTest::Eq, header, SUBTAG_TUPLE as i64);
        self.b.leave_if(are_empty, undecided);

        let firsts = terms.map(|tuple| self.load(tuple, boxed(1)));
        let (others, smalls) = (self.b.new_block(&[]), self.both_small(firsts[0], firsts[1]));
        self.b.require(smalls, others);
        let decide = |this: &mut Self, is_less: Op, [left, right]: [Value; 2]| {
            let is_below = this.b.op(is_less, &[left, right]);
            this.b.leave_if(is_below, less);
            let is_above = this.b.op(is_less, &[right, left]);
            this.b.branch(is_above, greater, undecided);
        };
        decide(self, Op::IntTest(IntTest::Lt), firsts);
        self.b.enter(others);
        let header = common_header(self, firsts);
        let are_floats = self.b.test_imm(IntTest::Eq, header, FLOAT_HEADER as i64);
        self.b.branch(are_floats, Edge::new(boxes, &firsts), undecided);
        let floats = self.b.enter(boxes);
        let floats =
            [floats[0], floats[1]].map(|it| self.load_as(eir_ir::Width::F64, it, boxed(1)));
        decide(self, Op::FloatTest(eir_ir::FloatTest::Lt), floats);
        self.b.enter(undecided);
    }

    pub(super) fn is_immediate(&self, value: Value) -> bool {
        self.defs.constant(value).is_some_and(Const::is_immediate)
    }

    /// `targets` has one block for each case, and last the default.
    pub(super) fn switch(&mut self, value: Value, cases: &[Case], targets: &[Block]) {
        let mut word = self.get(value);
        let default = targets[cases.len()];
        let (mut numbers, mut atoms) = (Vec::new(), Vec::new());
        for (&case, &target) in cases.iter().zip(targets) {
            match case {
                Case::Word(number) => numbers.push((number, target)),
                Case::Term(term) => match term.as_small() {
                    Some(number) => numbers.push((small(number) as i64, target)),
                    None => atoms.push((term, target)),
                },
            }
        }
        if self.defs.op(value) == Some(Op::BinRead(8)) && numbers.len() >= LEAST_BYTES_LOOKED_UP {
            return self.switch_on_byte(word, &numbers, default);
        }
        if atoms.len() > MAX_ATOMS_COMPARED {
            let others = self.b.new_block(&[]);
            let is_atom = self.has_tag(word, ATOM_MASK, TAG_ATOM);
            let is_nil = self.b.test_imm(IntTest::Eq, word, NIL as i64);
            let listed = self.b.op(Op::Or, &[is_atom, is_nil]);
            self.b.require(listed, others);
            let keys: Vec<Const> = atoms.iter().map(|&(atom, _)| atom).collect();
            let table = self.constant(numbering(&keys));
            let index = self.helper(&terms::MAP_GET, &[table, word]);
            let cases = (0..).map(|index| small(index) as i64).zip(atoms.drain(..).map(|it| it.1));
            self.switch_on_word(index, cases.collect(), default);
            self.b.enter(others);
        }
        for (atom, target) in atoms {
            let atom = self.constant(atom);
            let found = self.b.test(IntTest::Eq, word, atom);
            self.b.leave_if(found, target);
        }
        // Untagged cases are dense enough for a jump table.
        if self.source.values[value] == Type::Term && numbers.len() > 3 {
            let is_small = self.is_small(word);
            self.b.require(is_small, default);
            word = self.b.int_imm(IntOp::Sar, word, SMALL_SHIFT.into());
            numbers.iter_mut().for_each(|(number, _)| *number >>= SMALL_SHIFT);
        }
        self.switch_on_word(word, numbers, default);
    }

    /// Looks up which way a byte goes, so that the usual way takes one predictable branch.
    fn switch_on_byte(&mut self, byte: Value, cases: &[(i64, Block)], default: Block) {
        let mut ways: IndexSet<Block> = [default].into();
        let mut classes = [0; 256];
        for &(value, target) in cases {
            if let Ok(value) = u8::try_from(value) {
                classes[usize::from(value)] = ways.insert_full(target).0;
            }
        }
        let Ok(classes) = classes.into_iter().map(u8::try_from).collect() else {
            return self.switch_on_word(byte, cases.to_vec(), default);
        };
        let table = self.b.op(Op::Address(self.tables.bytes(classes)), &[]);
        let address = self.b.int(IntOp::Add, table, byte);
        let class = self.load_as(eir_ir::Width::U8, address, 0);
        let is_usual = self.b.test_imm(IntTest::Eq, class, 0);
        self.b.leave_if(is_usual, default);
        // Scaled, or the back end would merge that test into this switch.
        let class = self.b.int_imm(IntOp::Mul, class, 3);
        let mut others: Vec<(i64, Block)> = (0..).step_by(3).zip(ways).skip(1).collect();
        let last = others.pop().map_or(default, |(_, last)| last);
        self.switch_on_word(class, others, last);
    }

    fn switch_on_word(&mut self, word: Value, cases: Vec<(i64, Block)>, default: Block) {
        if cases.is_empty() {
            return self.b.jump(default, &[]);
        }
        let edges =
            cases.iter().map(|&(_, block)| block).chain([default]).map(Edge::from).collect();
        let cases = cases.iter().map(|&(number, _)| Case::Word(number)).collect();
        self.b.end(Terminator::Switch(word, cases, edges));
    }
}
