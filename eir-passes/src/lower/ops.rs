//! Lowers instructions, and hands on those that have a file of their own.

use super::memory::boxed;
use super::{Lowering, tests};
use crate::edit::assign;
use eir_abi::helpers::{control, terms};
use eir_abi::layout::{self, ARITY_SHIFT, SUBTAG_TUPLE, TAG_CONS, WORD};
use eir_ir::{Args, Const, Inst, IntOp, IntTest, Op, Type, Value, Width};

const HEAD: i32 = -(TAG_CONS as i32);
const TAIL: i32 = HEAD + WORD as i32;

impl Lowering<'_, '_> {
    pub(super) fn lower_inst(&mut self, inst: &Inst) {
        let value = match inst.op {
            op if tests::is_test(op) => self.test_value(op, &inst.args),
            Op::Copy | Op::Assume(_) | Op::Offset(_) => {
                self.addresses[inst.result] = self.addresses[inst.args[0]];
                self.get(inst.args[0])
            }
            Op::MakeMap(_) | Op::MapSize | Op::MapGet | Op::MapPut | Op::MapPutAll(_) => {
                self.map_op(inst.op, &inst.args)
            }
            _ => match self.bit_op(inst).or_else(|| self.number_op(inst)) {
                Some(value) => value,
                None => self.plain_op(inst),
            },
        };
        self.words[inst.result] = Some(value);
        if self.source.values[inst.result] == Type::Bin && self.addresses[inst.result].is_none() {
            self.addresses[inst.result] = Some(self.bin_address(value));
        }
    }

    pub(super) fn get_all(&mut self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// From a packed copy of the tuple.
    fn lookup(&mut self, tuple: Const, index: Value) -> Value {
        let elements = tuple.as_tuple().unwrap_or_default().iter();
        let numbers: Vec<i64> = elements.filter_map(|it| it.as_small()).collect();
        let fits = |width: &Width| numbers.iter().all(|it| it >> (8 * width.bytes()) == 0);
        let width = [Width::U8, Width::U16].into_iter().find(fits).unwrap_or(Width::U32);
        let bytes = |number: &i64| number.to_le_bytes().into_iter().take(width.bytes() as usize);
        let packed = self.tables.bytes(numbers.iter().flat_map(bytes).collect());
        let table = self.b.op(Op::Address(packed), &[]);
        let offset = self.b.int_imm(IntOp::Mul, index, width.bytes().into());
        let address = self.b.int(IntOp::Add, table, offset);
        self.load_as(width, address, 0)
    }

    fn plain_op(&mut self, inst: &Inst) -> Value {
        let args = self.get_all(&inst.args);
        match inst.op {
            Op::BoxBool => {
                let (yes, no) = (self.word(layout::TRUE), self.word(layout::FALSE));
                self.b.op(Op::Select, &[args[0], yes, no])
            }
            Op::Span => self.b.int(IntOp::Sub, args[1], args[0]),
            Op::Runtime(helper) if helper == &control::FUN_INDEX => self.fun_index(args[0]),
            Op::Runtime(helper) => self.helper(helper, &args),
            Op::MakeCons => self.allocate(&args, TAG_CONS),
            Op::Head => self.load(args[0], HEAD),
            Op::Tail | Op::ReadTail => self.load(args[0], TAIL),
            Op::OpenCons => {
                let nil = self.word(layout::NIL);
                self.allocate(&[args[0], nil], TAG_CONS)
            }
            Op::SetTail => self.fast_or_slow(
                |this, old| {
                    let young = this.is_recent(args[0]);
                    this.b.require(young, old);
                    this.store(args[0], TAIL, args[1]);
                    this.b.op(Op::Bool(true), &[])
                },
                |this| this.helper(&control::LINK, &args),
            ),
            Op::MakeTuple if args.is_empty() => self.constant(Const::tuple(Vec::new())),
            Op::MakeTuple => {
                self.allocate_boxed(layout::header(args.len() as u64, SUBTAG_TUPLE), &args)
            }
            Op::TupleSize => {
                let header = self.load(args[0], boxed(0));
                self.b.int_imm(IntOp::Shr, header, ARITY_SHIFT.into())
            }
            Op::Field(index) => self.load(args[0], boxed(u64::from(index) + 1)),
            Op::Lookup(tuple) => self.lookup(tuple, args[0]),
            Op::FieldAt => {
                let offset = self.b.int_imm(IntOp::Mul, args[1], WORD as i64);
                let address = self.b.int(IntOp::Add, args[0], offset);
                self.load(address, boxed(1))
            }
            Op::SetField => self.helper(&terms::SET_FIELD, &args),
            Op::MakeFun(lambda) => self.make_fun(lambda, args[0]),
            Op::FunEnv => self.load(args[0], boxed(self.release.fun_env_word())),
            Op::Trace => {
                let site = self.tables.site(inst.loc);
                let site = self.word(site);
                self.helper(&control::TRACE, &[site, args[0], args[1]])
            }
            Op::Poll(cost) => {
                let super::Registers { hp, limit, .. } = self.registers;
                let due = self.b.test(IntTest::Below, limit, hp);
                if cost > 0 {
                    let lowered = self.b.int_imm(IntOp::Sub, limit, cost.into());
                    assign(self.b, limit, lowered);
                }
                due
            }
            op => match self.source.values[inst.result] {
                Type::Term | Type::Bin => self.b.typed_op(op, &args, Type::Word),
                ty => self.b.typed_op(op, &args, ty),
            },
        }
    }
}
