//! Operations on words and floats.

use crate::control::Translator;
use crate::{Built, fault};
use eir_ir::{Access, FloatOp, FloatTest, Inst, IntOp, IntTest, Op, UnaryOp, Value, Width};
use inkwell::attributes::AttributeLoc;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, FloatValue, IntValue, PointerValue};
use inkwell::{FloatPredicate, IntPredicate};

impl<'c> Translator<'_, '_, 'c> {
    /// Gives the result, unless it is a unit.
    pub fn instruction(&mut self, inst: &Inst) -> Built<Option<BasicValueEnum<'c>>> {
        if let Some((leader, op)) = self.overflows.leader(inst.result) {
            if leader == inst.result {
                self.checked.insert(leader, self.checked_op(op, &inst.args)?);
            }
            return Ok(Some(self.checked[&leader][usize::from(matches!(inst.op, Op::IntTest(_)))]));
        }
        let (context, builder, args) = (self.unit.context, &self.builder, &inst.args);
        let int = |index: usize| self.int(args[index]);
        Ok(Some(match inst.op {
            Op::Word(word) => self.word(word).into(),
            Op::Float(bits) => {
                builder.build_bit_cast(self.word(bits as i64), context.f64_type(), "")?
            }
            Op::Bool(truth) => context.bool_type().const_int(truth.into(), false).into(),
            Op::Not => builder.build_not(int(0)?, "")?.into(),
            Op::And => builder.build_and(int(0)?, int(1)?, "")?.into(),
            Op::Or => builder.build_or(int(0)?, int(1)?, "")?.into(),
            Op::Select => {
                builder.build_select(int(0)?, self.value(args[1])?, self.value(args[2])?, "")?
            }
            Op::Int(op) => self.int_op(op, int(0)?, int(1)?)?.into(),
            Op::IntTest(test) => {
                builder.build_int_compare(predicate(test)?, int(0)?, int(1)?, "")?.into()
            }
            Op::FloatOp(op) => {
                self.float_op(op, self.float(args[0])?, self.float(args[1])?)?.into()
            }
            Op::FloatTest(test) => {
                let predicate = match test {
                    FloatTest::Eq => FloatPredicate::OEQ,
                    FloatTest::Lt => FloatPredicate::OLT,
                    FloatTest::Le => FloatPredicate::OLE,
                };
                let (left, right) = (self.float(args[0])?, self.float(args[1])?);
                builder.build_float_compare(predicate, left, right, "")?.into()
            }
            Op::Unary(op) => self.unary(op, args[0])?,
            Op::Load(access) => self.load(access, args[0])?,
            Op::Store(access) => return self.store(access, args[0], args[1]).map(|()| None),
            Op::Address(symbol) => {
                self.unit.symbol(symbol, None).const_to_int(context.i64_type()).into()
            }
            Op::Math(_) | Op::CallC(_) => return self.call_c(inst),
            op => return Err(fault(format!("`{op}` is not lowered"))),
        }))
    }

    fn float(&self, value: Value) -> Built<FloatValue<'c>> {
        self.value(value).map(BasicValueEnum::into_float_value)
    }

    fn intrinsic(&self, name: &str, args: &[Value]) -> Built<BasicValueEnum<'c>> {
        let function = self.unit.intrinsic(name, self.value(args[0])?.get_type())?;
        let args: Vec<_> =
            args.iter().map(|&arg| Ok(self.value(arg)?.into())).collect::<Built<_>>()?;
        let result = self.builder.build_call(function, &args, "")?.try_as_basic_value();
        result.basic().ok_or_else(|| fault(format!("{name} gives no value")))
    }

    fn checked_op(&self, op: IntOp, args: &[Value]) -> Built<[BasicValueEnum<'c>; 2]> {
        let pair = self.intrinsic(&format!("llvm.s{op}.with.overflow"), args)?.into_struct_value();
        let part = |index| self.builder.build_extract_value(pair, index, "");
        Ok([part(0)?, part(1)?])
    }

    fn int_op(&self, op: IntOp, left: IntValue<'c>, right: IntValue<'c>) -> Built<IntValue<'c>> {
        let builder = &self.builder;
        // A shift by too much is poison, which would spread through a test that discards its result.
        let amount = || builder.build_and(right, self.word(63), "");
        Ok(match op {
            IntOp::Add => builder.build_int_add(left, right, ""),
            IntOp::Sub => builder.build_int_sub(left, right, ""),
            IntOp::Mul => builder.build_int_mul(left, right, ""),
            IntOp::Div => builder.build_int_signed_div(left, right, ""),
            IntOp::Rem => builder.build_int_signed_rem(left, right, ""),
            IntOp::UnsignedDiv => builder.build_int_unsigned_div(left, right, ""),
            IntOp::UnsignedRem => builder.build_int_unsigned_rem(left, right, ""),
            IntOp::And => builder.build_and(left, right, ""),
            IntOp::Or => builder.build_or(left, right, ""),
            IntOp::Xor => builder.build_xor(left, right, ""),
            IntOp::Shl => builder.build_left_shift(left, amount()?, ""),
            IntOp::Shr => builder.build_right_shift(left, amount()?, false, ""),
            IntOp::Sar => builder.build_right_shift(left, amount()?, true, ""),
        }?)
    }

    fn float_op(
        &self,
        op: FloatOp,
        left: FloatValue<'c>,
        right: FloatValue<'c>,
    ) -> Built<FloatValue<'c>> {
        Ok(match op {
            FloatOp::Add => self.builder.build_float_add(left, right, ""),
            FloatOp::Sub => self.builder.build_float_sub(left, right, ""),
            FloatOp::Mul => self.builder.build_float_mul(left, right, ""),
            FloatOp::Div => self.builder.build_float_div(left, right, ""),
        }?)
    }

    fn unary(&self, op: UnaryOp, arg: Value) -> Built<BasicValueEnum<'c>> {
        let builder = &self.builder;
        let (word, float) = (self.unit.context.i64_type(), self.unit.context.f64_type());
        let intrinsic = |name| self.intrinsic(name, &[arg]);
        Ok(match op {
            UnaryOp::ByteSwap => intrinsic("llvm.bswap")?,
            UnaryOp::PopCount => intrinsic("llvm.ctpop")?,
            UnaryOp::BoolToWord => builder.build_int_z_extend(self.int(arg)?, word, "")?.into(),
            UnaryOp::WordToFloat => {
                builder.build_signed_int_to_float(self.int(arg)?, float, "")?.into()
            }
            UnaryOp::FloatToWord => {
                builder.build_float_to_signed_int(self.float(arg)?, word, "")?.into()
            }
            UnaryOp::FloatToBits => builder.build_bit_cast(self.value(arg)?, word, "")?,
            UnaryOp::BitsToFloat => builder.build_bit_cast(self.value(arg)?, float, "")?,
            UnaryOp::Negate => builder.build_float_neg(self.float(arg)?, "")?.into(),
            UnaryOp::Abs => intrinsic("llvm.fabs")?,
            UnaryOp::Sqrt => intrinsic("llvm.sqrt")?,
            UnaryOp::Floor => intrinsic("llvm.floor")?,
            UnaryOp::Ceil => intrinsic("llvm.ceil")?,
            UnaryOp::Trunc => intrinsic("llvm.trunc")?,
        })
    }

    pub fn pointer(&self, address: Value) -> Built<PointerValue<'c>> {
        let ty = self.unit.context.ptr_type(Default::default());
        Ok(self.builder.build_int_to_ptr(self.int(address)?, ty, "")?)
    }

    #[allow(unsafe_code)]
    fn displaced(&self, base: PointerValue<'c>, offset: i32) -> Built<PointerValue<'c>> {
        let (byte, offset) = (self.unit.context.i8_type(), self.word(offset.into()));
        // SAFETY: LLVM crashes on indices that do not suit the type, and one index suits any type.
        Ok(unsafe { self.builder.build_gep(byte, base, &[offset], "") }?)
    }

    fn memory_type(&self, width: Width) -> BasicTypeEnum<'c> {
        let context = self.unit.context;
        match width {
            Width::U8 => context.i8_type().into(),
            Width::U16 => context.i16_type().into(),
            Width::U32 => context.i32_type().into(),
            Width::U64 => context.i64_type().into(),
            Width::F64 => context.f64_type().into(),
        }
    }

    fn load(&self, access: Access, address: Value) -> Built<BasicValueEnum<'c>> {
        let base = self.pointer(address)?;
        let pointer = self.displaced(base, access.offset)?;
        let value = self.builder.build_load(self.memory_type(access.width), pointer, "")?;
        let load = value.as_instruction_value().ok_or_else(|| fault("a load was folded"))?;
        load.set_alignment(1).map_err(fault)?;
        if access.fixed {
            self.annotate(load, "invariant.load", &[])?;
            // The address of a global is no instruction, and LLVM knows a global's size.
            if let Some(cast) = base.as_instruction()
                && access.offset >= 0
            {
                let end = i64::from(access.offset) + i64::from(access.width.bytes());
                self.annotate(cast, "dereferenceable", &[self.word(end).into()])?;
            }
        }
        Ok(match value {
            BasicValueEnum::IntValue(narrow) => {
                let word = self.unit.context.i64_type();
                self.builder.build_int_z_extend_or_bit_cast(narrow, word, "")?.into()
            }
            float => float,
        })
    }

    fn store(&self, access: Access, address: Value, value: Value) -> Built<()> {
        let pointer = self.displaced(self.pointer(address)?, access.offset)?;
        let value = match self.memory_type(access.width) {
            BasicTypeEnum::IntType(narrow) => {
                self.builder.build_int_truncate_or_bit_cast(self.int(value)?, narrow, "")?.into()
            }
            _ => self.value(value)?,
        };
        self.builder.build_store(pointer, value)?.set_alignment(1).map_err(fault)
    }

    fn call_c(&mut self, inst: &Inst) -> Built<Option<BasicValueEnum<'c>>> {
        let function = self.function;
        let ty = self.unit.c_type(&function.types_of(&inst.args), function.values[inst.result]);
        let by_thunk = function.blocks[self.current].cold && matches!(inst.op, Op::CallC(_));
        let callee = match inst.op {
            Op::CallC(name) if by_thunk => self.unit.thunk(name, ty)?,
            Op::Math(name) => self.unit.math(name, ty),
            Op::CallC(name) => self.unit.symbol(name, Some(ty)),
            op => return Err(fault(format!("`{op}` is no call"))),
        };
        let args = inst.args.iter().map(|&arg| Ok(self.value(arg)?.into()));
        let args: Vec<_> = args.collect::<Built<_>>()?;
        let site = self.builder.build_indirect_call(ty, callee, &args, "")?;
        site.add_attribute(AttributeLoc::Function, self.unit.attribute("nounwind"));
        if by_thunk {
            site.set_call_convention(crate::unit::PRESERVE_MOST);
        }
        if function.blocks[self.current].cold {
            site.add_attribute(AttributeLoc::Function, self.unit.attribute("cold"));
        }
        Ok(site.try_as_basic_value().basic())
    }
}

fn predicate(test: IntTest) -> Built<IntPredicate> {
    Ok(match test {
        IntTest::Eq => IntPredicate::EQ,
        IntTest::Lt => IntPredicate::SLT,
        IntTest::Le => IntPredicate::SLE,
        IntTest::Below => IntPredicate::ULT,
        IntTest::BelowOrEq => IntPredicate::ULE,
        IntTest::AddOverflows | IntTest::SubOverflows | IntTest::MulOverflows => {
            return Err(fault(format!("{test} is no comparison")));
        }
    })
}
