//! Expands the BIFs that read or update tuples, lists, maps and binaries.

use super::bifs::Site;
use eir_abi::helpers::terms;
use eir_ir::{Block, Builder, IntOp, IntTest, Op, TypeTest, Value};

impl Site<'_> {
    pub fn access(&mut self, name: (&str, &str), args: &[Value], release: u8) -> Option<Value> {
        Some(match (name, args) {
            (("erlang", part @ ("hd" | "tl")), &[list]) => {
                self.check_type(TypeTest::Cons, list);
                self.b.op(if part == "hd" { Op::Head } else { Op::Tail }, &[list])
            }
            (("erlang", "element" | "setelement"), &[index, tuple, ref value @ ..]) => {
                let index = self.small_argument(index);
                self.check_type(TypeTest::Tuple, tuple);
                let (index, size) =
                    (self.b.int_imm(IntOp::Sub, index, 1), self.b.op(Op::TupleSize, &[tuple]));
                let inside = self.b.test(IntTest::Below, index, size);
                self.check(inside);
                let op = if value.is_empty() { Op::FieldAt } else { Op::SetField };
                self.b.op(op, &[&[tuple, index], value].concat())
            }
            (("erlang", "tuple_size"), &[tuple]) => {
                self.size_of(TypeTest::Tuple, Op::TupleSize, tuple)
            }
            (("erlang", "map_size"), &[map]) => self.size_of(TypeTest::Map, Op::MapSize, map),
            (("erlang", measure @ ("bit_size" | "byte_size" | "size")), &[term]) => {
                if measure == "size" {
                    let (tuple, is_tuple) = (self.b.new_block(&[]), self.is(TypeTest::Tuple, term));
                    self.b.leave_if(is_tuple, tuple);
                    let rest = std::mem::replace(&mut self.b.block, tuple);
                    let size = self.size_of(TypeTest::Tuple, Op::TupleSize, term);
                    self.b.jump(self.done, &[size]);
                    self.b.enter(rest);
                }
                let (_, bits) = self.extent(term);
                let bits =
                    self.b.int_imm(IntOp::Add, bits, if measure == "byte_size" { 7 } else { 0 });
                let size =
                    self.b.int_imm(IntOp::Sar, bits, if measure == "bit_size" { 0 } else { 3 });
                self.b.op(Op::BoxSmall, &[size])
            }
            (("erlang", "binary_part"), &[binary, span]) => {
                self.check_type(TypeTest::TupleOf(2), span);
                let [from, length] = [0, 1].map(|index| self.b.op(Op::Field(index), &[span]));
                self.binary_part(binary, from, length, release)
            }
            (("erlang", "binary_part") | ("binary", "part"), &[binary, from, length]) => {
                self.binary_part(binary, from, length, release)
            }
            (("binary", which @ ("at" | "first" | "last")), &[binary, ref index @ ..]) => {
                let (start, bits) = self.extent(binary);
                let bytes = self.whole_bytes(bits, self.defer);
                let index = match index {
                    &[index] => self.small_argument(index),
                    _ if which == "first" => self.b.word(0),
                    _ => self.b.int_imm(IntOp::Sub, bytes, 1),
                };
                let inside = self.b.test(IntTest::Below, index, bytes);
                self.check(inside);
                let (bin, position) =
                    (self.b.op(Op::BinOpen, &[binary]), self.bit_position(start, index));
                let byte = self.b.op(Op::BinRead(8), &[bin, position]);
                self.b.op(Op::BoxSmall, &[byte])
            }
            (("erlang", "map_get"), &[key, map]) => self.map_access("get", key, map, None),
            (("maps", name), &[key, map]) => self.map_access(name, key, map, None),
            (("maps", name), &[key, value, map]) => self.map_access(name, key, map, Some(value)),
            _ => return None,
        })
    }

    fn size_of(&mut self, test: TypeTest, op: Op, term: Value) -> Value {
        self.check_type(test, term);
        let size = self.b.op(op, &[term]);
        self.b.op(Op::BoxSmall, &[size])
    }

    fn map_access(&mut self, name: &str, key: Value, map: Value, new: Option<Value>) -> Value {
        self.check_type(TypeTest::Map, map);
        let absent = match name {
            "put" | "remove" => None,
            "find" | "take" => Some(eir_ir::Edge::new(self.done, &[self.b.atom("error")])),
            _ => Some(self.invalid.into()),
        };
        let old = absent.map(|absent| self.b.attempt(Op::MapGet, &[map, key], absent));
        let without = |b: &mut Builder| b.op(Op::Runtime(&terms::MAP_REMOVE), &[map, key]);
        match (name, old, new) {
            (_, _, Some(new)) => self.b.op(Op::MapPut, &[map, key, new]),
            ("find", Some(old), _) => {
                let ok = self.b.atom("ok");
                self.b.op(Op::MakeTuple, &[ok, old])
            }
            ("take", Some(old), _) => {
                let rest = without(&mut self.b);
                self.b.op(Op::MakeTuple, &[old, rest])
            }
            (_, Some(old), _) => old,
            _ => without(&mut self.b),
        }
    }

    /// Where a bitstring starts, and its size.
    fn extent(&mut self, term: Value) -> (Value, Value) {
        let (start, end) = (self.b.op(Op::BinStart, &[term]), self.b.op(Op::BinEnd, &[term]));
        let other = self.b.test_imm(IntTest::Lt, end, 0);
        self.b.leave_if(other, self.invalid);
        (start, self.b.op(Op::Span, &[start, end]))
    }

    fn whole_bytes(&mut self, bits: Value, otherwise: Block) -> Value {
        let spare = self.b.int_imm(IntOp::And, bits, 7);
        let whole = self.b.test_imm(IntTest::Eq, spare, 0);
        self.b.require(whole, otherwise);
        self.b.int_imm(IntOp::Sar, bits, 3)
    }

    fn bit_position(&mut self, start: Value, bytes: Value) -> Value {
        let bits = self.b.int_imm(IntOp::Shl, bytes, 3);
        self.b.int(IntOp::Add, start, bits)
    }

    fn binary_part(&mut self, binary: Value, from: Value, length: Value, release: u8) -> Value {
        let (start, bits) = self.extent(binary);
        let bytes = match release {
            ..27 => self.b.int_imm(IntOp::Sar, bits, 3),
            _ => self.whole_bytes(bits, self.invalid),
        };
        let (from, length) = (self.small_argument(from), self.small_argument(length));
        let to = self.b.int(IntOp::Add, from, length);
        let backwards = self.b.test_imm(IntTest::Lt, length, 0);
        let low = self.b.op(Op::Select, &[backwards, to, from]);
        let high = self.b.op(Op::Select, &[backwards, from, to]);
        for (below, above) in [(low, high), (high, bytes)] {
            let ordered = self.b.test(IntTest::BelowOrEq, below, above);
            self.check(ordered);
        }
        let (low, high) = (self.bit_position(start, low), self.bit_position(start, high));
        let bin = self.b.op(Op::BinOpen, &[binary]);
        self.b.op(Op::BinSlice, &[bin, low, high])
    }

    fn small_argument(&mut self, term: Value) -> Value {
        self.check_type(TypeTest::Small, term);
        self.b.op(Op::UnboxSmall, &[term])
    }
}
