//! Operations on words and floats.

use crate::control::Translator;
use crate::convention::c_signature;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{ExternalName, GlobalValueData, InstBuilder, MemFlagsData, Value};
use eir_ir::target::Error;
use eir_ir::{Access, Atom, FloatOp, FloatTest, Inst, IntOp, IntTest, Op, UnaryOp, Width};

impl Translator<'_> {
    /// Gives the result, unless it is a unit.
    pub fn instruction(&mut self, inst: &Inst) -> Result<Option<Value>, Error> {
        let args = self.values(&inst.args)?;
        if let Some((leader, op)) = self.overflows.leader(inst.result) {
            if leader == inst.result {
                let (result, overflowed) = match op {
                    IntOp::Add => self.cursor.ins().sadd_overflow(args[0], args[1]),
                    IntOp::Sub => self.cursor.ins().ssub_overflow(args[0], args[1]),
                    _ => self.cursor.ins().smul_overflow(args[0], args[1]),
                };
                self.checked.insert(leader, [result, overflowed]);
            }
            return Ok(Some(self.checked[&leader][usize::from(matches!(inst.op, Op::IntTest(_)))]));
        }
        let cursor = &mut self.cursor;
        Ok(Some(match inst.op {
            Op::Word(word) => self.word(word),
            Op::Float(bits) => cursor.ins().f64const(Ieee64::with_bits(bits)),
            Op::Bool(truth) => cursor.ins().iconst(I8, i64::from(truth)),
            Op::Not => {
                let zero = cursor.ins().iconst(I8, 0);
                cursor.ins().icmp(IntCC::Equal, args[0], zero)
            }
            Op::And => cursor.ins().band(args[0], args[1]),
            Op::Or => cursor.ins().bor(args[0], args[1]),
            Op::Select => cursor.ins().select(args[0], args[1], args[2]),
            Op::Int(op) => self.int_op(op, args[0], args[1]),
            Op::IntTest(test) => cursor.ins().icmp(condition(test)?, args[0], args[1]),
            Op::FloatOp(FloatOp::Add) => cursor.ins().fadd(args[0], args[1]),
            Op::FloatOp(FloatOp::Sub) => cursor.ins().fsub(args[0], args[1]),
            Op::FloatOp(FloatOp::Mul) => cursor.ins().fmul(args[0], args[1]),
            Op::FloatOp(FloatOp::Div) => cursor.ins().fdiv(args[0], args[1]),
            Op::FloatTest(test) => {
                let condition = match test {
                    FloatTest::Eq => FloatCC::Equal,
                    FloatTest::Lt => FloatCC::LessThan,
                    FloatTest::Le => FloatCC::LessThanOrEqual,
                };
                cursor.ins().fcmp(condition, args[0], args[1])
            }
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Load(access) => self.load(access, args[0]),
            Op::Store(access) => {
                self.store(access, args[0], args[1]);
                return Ok(None);
            }
            Op::Address(symbol) => self.address(symbol)?,
            Op::Math(name) => return self.call_c(inst, name, &args, false),
            Op::CallC(name) => return self.call_c(inst, name, &args, true),
            op => return Err(Error::internal(format!("`{op}` is not lowered"))),
        }))
    }

    fn int_op(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        let ins = self.cursor.ins();
        match op {
            IntOp::Add => ins.iadd(left, right),
            IntOp::Sub => ins.isub(left, right),
            IntOp::Mul => ins.imul(left, right),
            IntOp::Div => ins.sdiv(left, right),
            IntOp::Rem => ins.srem(left, right),
            IntOp::UnsignedDiv => ins.udiv(left, right),
            IntOp::UnsignedRem => ins.urem(left, right),
            IntOp::And => ins.band(left, right),
            IntOp::Or => ins.bor(left, right),
            IntOp::Xor => ins.bxor(left, right),
            IntOp::Shl => ins.ishl(left, right),
            IntOp::Shr => ins.ushr(left, right),
            IntOp::Sar => ins.sshr(left, right),
        }
    }

    fn unary(&mut self, op: UnaryOp, arg: Value) -> Value {
        let ins = self.cursor.ins();
        match op {
            UnaryOp::ByteSwap => ins.bswap(arg),
            UnaryOp::PopCount => ins.popcnt(arg),
            UnaryOp::BoolToWord => ins.uextend(I64, arg),
            UnaryOp::WordToFloat => ins.fcvt_from_sint(F64, arg),
            // The other conversion may trap, and so could be neither moved nor dropped.
            UnaryOp::FloatToWord => ins.fcvt_to_sint_sat(I64, arg),
            UnaryOp::FloatToBits => ins.bitcast(I64, MemFlagsData::new(), arg),
            UnaryOp::BitsToFloat => ins.bitcast(F64, MemFlagsData::new(), arg),
            UnaryOp::Negate => ins.fneg(arg),
            UnaryOp::Abs => ins.fabs(arg),
            UnaryOp::Sqrt => ins.sqrt(arg),
            UnaryOp::Floor => ins.floor(arg),
            UnaryOp::Ceil => ins.ceil(arg),
            UnaryOp::Trunc => ins.trunc(arg),
        }
    }

    fn load(&mut self, Access { width, offset, fixed }: Access, address: Value) -> Value {
        let flags = MemFlagsData::new().with_notrap().with_readonly(fixed).with_can_move(fixed);
        let ins = self.cursor.ins();
        match width {
            Width::U8 => ins.uload8(I64, flags, address, offset),
            Width::U16 => ins.uload16(I64, flags, address, offset),
            Width::U32 => ins.uload32(flags, address, offset),
            Width::U64 => ins.load(I64, flags, address, offset),
            Width::F64 => ins.load(F64, flags, address, offset),
        }
    }

    fn store(&mut self, Access { width, offset, .. }: Access, address: Value, value: Value) {
        let (flags, ins) = (MemFlagsData::new().with_notrap(), self.cursor.ins());
        match width {
            Width::U8 => ins.istore8(flags, value, address, offset),
            Width::U16 => ins.istore16(flags, value, address, offset),
            Width::U32 => ins.istore32(flags, value, address, offset),
            Width::U64 | Width::F64 => ins.store(flags, value, address, offset),
        };
    }

    fn address(&mut self, symbol: Atom) -> Result<Value, Error> {
        let name = self.unit.symbol(symbol)?;
        let clif = &mut self.cursor.func;
        let global = *self.globals.entry(name.clone()).or_insert_with(|| {
            let name = ExternalName::user(clif.declare_imported_user_function(name));
            let data =
                GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
            clif.create_global_value(data)
        });
        Ok(self.cursor.ins().symbol_value(I64, global))
    }

    fn call_c(
        &mut self,
        inst: &Inst,
        name: Atom,
        args: &[Value],
        near: bool,
    ) -> Result<Option<Value>, Error> {
        let function = self.function;
        let signature = c_signature(&function.types_of(&inst.args), function.values[inst.result]);
        let name = if near { self.unit.symbol(name) } else { self.unit.foreign(name) }?;
        let callee = self.import(name, signature, near);
        let call = self.cursor.ins().call(callee, args);
        Ok(self.cursor.func.dfg.inst_results(call).first().copied())
    }
}

fn condition(test: IntTest) -> Result<IntCC, Error> {
    Ok(match test {
        IntTest::Eq => IntCC::Equal,
        IntTest::Lt => IntCC::SignedLessThan,
        IntTest::Le => IntCC::SignedLessThanOrEqual,
        IntTest::Below => IntCC::UnsignedLessThan,
        IntTest::BelowOrEq => IntCC::UnsignedLessThanOrEqual,
        IntTest::AddOverflows | IntTest::SubOverflows | IntTest::MulOverflows => {
            return Err(Error::internal(format!("{test} is no comparison")));
        }
    })
}
