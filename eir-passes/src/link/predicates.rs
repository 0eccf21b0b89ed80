//! Expands the BIFs that answer `true` or `false`.

use super::bifs::Site;
use crate::analysis::Defs;
use eir_abi::helpers::control;
use eir_ir::{Comparison, Const, Constant, IntTest, Op, TypeTest, Value};

impl Site<'_> {
    pub fn predicate(
        &mut self,
        name: (&str, &str),
        args: &[Value],
        defs: &Defs,
        release: u8,
    ) -> Option<Value> {
        use Comparison::{Eq, Exact, Le, Lt};
        let small = |value| defs.constant(value).and_then(Const::as_small);
        Some(match (name, args) {
            (("erlang", "=:="), &[a, b]) => self.compare(Exact, a, b),
            (("erlang", "=="), &[a, b]) => self.compare(Eq, a, b),
            (("erlang", "<"), &[a, b]) | (("erlang", ">"), &[b, a]) => self.compare(Lt, a, b),
            (("erlang", "=<"), &[a, b]) | (("erlang", ">="), &[b, a]) => self.compare(Le, a, b),
            (("erlang", operator @ ("=/=" | "/=")), &[a, b]) => {
                let equal = self.compare(if operator == "/=" { Eq } else { Exact }, a, b);
                self.b.op(Op::Not, &[equal])
            }
            (("erlang", "not"), &[a]) => {
                let a = self.truth(a);
                self.b.op(Op::Not, &[a])
            }
            (("erlang", operator @ ("and" | "or")), &[a, b]) => {
                let both = [self.truth(a), self.truth(b)];
                self.b.op(if operator == "and" { Op::And } else { Op::Or }, &both)
            }
            (("erlang", "xor"), &[a, b]) => {
                let _ = [self.truth(a), self.truth(b)];
                let same = self.compare(Exact, a, b);
                self.b.op(Op::Not, &[same])
            }
            (("erlang", "is_map_key") | ("maps", "is_key"), &[key, map]) => {
                self.check_type(TypeTest::Map, map);
                let value = self.b.op(Op::MapGet, &[map, key]);
                let absent = self.b.op(Op::Failed, &[value]);
                self.b.op(Op::Not, &[absent])
            }
            (("erlang", "is_function"), &[fun, arity]) => match small(arity) {
                Some(arity @ 0..=255) => self.is(TypeTest::FunctionOf(arity as u32), fun),
                _ => {
                    self.check_type(TypeTest::Integer, arity);
                    let zero = self.b.constant(Const::integer(0));
                    let natural = self.compare(Le, zero, arity);
                    self.check(natural);
                    let actual = self.b.op(Op::Runtime(&control::FUN_ARITY), &[fun]);
                    let actual = self.b.op(Op::BoxSmall, &[actual]);
                    self.compare(Exact, actual, arity)
                }
            },
            (("erlang", "is_integer"), &[term, low, high]) => {
                self.check_type(TypeTest::Integer, low);
                self.check_type(TypeTest::Integer, high);
                let is_integer = self.is(TypeTest::Integer, term);
                self.false_unless(is_integer);
                let above = self.compare(Le, low, term);
                self.false_unless(above);
                self.compare(Le, term, high)
            }
            (("erlang", "is_record"), &[term, tag, ref size @ ..]) => {
                self.is_record(term, tag, size.first().map(|&size| (size, small(size))), release)
            }
            (("erlang", name), &[term]) => {
                let test = type_test(name)?;
                self.is(test, term)
            }
            _ => return None,
        })
    }

    fn is_record(
        &mut self,
        term: Value,
        tag: Value,
        size: Option<(Value, Option<i64>)>,
        release: u8,
    ) -> Value {
        self.check_type(TypeTest::Atom, tag);
        let shaped = match size {
            Some((_, Some(size @ 1..0x1000))) => self.is(TypeTest::TupleOf(size as u32), term),
            _ => {
                if let Some((size, _)) = size {
                    let is_small = self.is(TypeTest::Small, size);
                    self.b.require(is_small, self.defer);
                }
                let is_tuple = self.is(TypeTest::Tuple, term);
                if size.is_none() && release >= 29 {
                    self.defer_native_record(term, is_tuple);
                }
                self.false_unless(is_tuple);
                let actual = self.b.op(Op::TupleSize, &[term]);
                if let Some((size, _)) = size {
                    let size = self.b.op(Op::UnboxSmall, &[size]);
                    let same = self.b.test(IntTest::Eq, actual, size);
                    self.false_unless(same);
                }
                let zero = self.b.word(0);
                self.b.test(IntTest::Lt, zero, actual)
            }
        };
        self.false_unless(shaped);
        let first = self.b.op(Op::Field(0), &[term]);
        self.compare(Comparison::Exact, first, tag)
    }

    /// Native records are the terms that sort between tuples and maps.
    fn defer_native_record(&mut self, term: Value, is_tuple: Value) {
        let other = self.b.new_block(&[]);
        self.b.leave_if(is_tuple, other);
        let first_tuple = self.b.constant(Const::tuple(Vec::new()));
        let first_map = self.b.constant(Const::new(Constant::Map(Vec::new())));
        let after = self.compare(Comparison::Lt, first_tuple, term);
        self.b.require(after, other);
        let before = self.compare(Comparison::Lt, term, first_map);
        self.b.branch(before, self.defer, other);
        self.b.enter(other);
    }

    fn false_unless(&mut self, condition: Value) {
        let no = self.b.atom("false");
        self.b.require(condition, eir_ir::Edge::new(self.done, &[no]));
    }

    fn truth(&mut self, term: Value) -> Value {
        self.check_type(TypeTest::Boolean, term);
        let yes = self.b.atom("true");
        self.compare(Comparison::Exact, term, yes)
    }
}

fn type_test(name: &str) -> Option<TypeTest> {
    Some(match name {
        "is_atom" => TypeTest::Atom,
        "is_binary" => TypeTest::Binary,
        "is_bitstring" => TypeTest::Bitstring,
        "is_boolean" => TypeTest::Boolean,
        "is_float" => TypeTest::Float,
        "is_function" => TypeTest::Function,
        "is_integer" => TypeTest::Integer,
        "is_list" => TypeTest::List,
        "is_map" => TypeTest::Map,
        "is_number" => TypeTest::Number,
        "is_pid" => TypeTest::Pid,
        "is_port" => TypeTest::Port,
        "is_reference" => TypeTest::Reference,
        "is_tuple" => TypeTest::Tuple,
        _ => return None,
    })
}
