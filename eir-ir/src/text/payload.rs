//! How the payloads of operations and calls are written and read.

use super::constant::Decimal;
use super::{Commas, Parsed, Reader};
use crate::{Access, Atom, Callee, Const, FuncName, Lambda, LambdaInfo, Mfa, Segment, Selector};
use crate::{TypeTest, VmCall};
use eir_abi::helpers::Helper;
use internment::Intern;
use std::fmt::{self, Display, Formatter};

pub trait Payload: Sized {
    fn print(&self, f: &mut Formatter) -> fmt::Result;
    fn parse(reader: &mut Reader) -> Parsed<Self>;
}

/// For types that `Display` writes, and the given function reads.
macro_rules! displayed {
    ($($ty:ty => $parse:expr,)*) => {$(
        impl Payload for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                Display::fmt(self, f)
            }

            fn parse(reader: &mut Reader) -> Parsed<Self> {
                let parse: fn(&mut Reader) -> Parsed<Self> = $parse;
                parse(reader)
            }
        }
    )*};
}

displayed! {
    bool => |reader| reader.token("`true` or `false`"),
    u8 => |reader| reader.token("a number"),
    u32 => |reader| reader.token("a number"),
    i64 => |reader| reader.token("a signed word"),
    crate::Arith => |reader| reader.token("an arithmetic operator"),
    crate::Comparison => |reader| reader.token("a comparison"),
    crate::FloatOp => |reader| reader.token("a float operator"),
    crate::FloatTest => |reader| reader.token("a float test"),
    crate::IntOp => |reader| reader.token("a word operator"),
    crate::IntTest => |reader| reader.token("a word test"),
    crate::UnaryOp => |reader| reader.token("a unary operator"),
    Atom => |reader| reader.atom(),
    Const => |reader| reader.constant(),
    FuncName => |reader| reader.func_name(),
    Mfa => |reader| reader.mfa(),
    Selector => |reader| reader.id("k").map(Selector::from_u32),
    Access => access,
    Callee => callee,
    Lambda => lambda,
    Segment => segment,
    TypeTest => type_test,
    VmCall => vm_call,
}

/// The bits of a float.
impl Payload for u64 {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let value = f64::from_bits(*self);
        if value.is_finite() { Decimal(value).fmt(f) } else { write!(f, "bits {self}") }
    }

    fn parse(reader: &mut Reader) -> Parsed<u64> {
        if reader.keyword("bits") {
            return reader.token("the bits of a float");
        }
        let start = *reader;
        reader.number()?.as_float().map_or_else(|| start.expected("a float"), |x| Ok(x.to_bits()))
    }
}

impl Payload for &'static Helper {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name)
    }

    fn parse(reader: &mut Reader) -> Parsed<Self> {
        let start = *reader;
        Helper::named(reader.word()).map_or_else(|| start.expected("a helper of the runtime"), Ok)
    }
}

fn flag(set: bool, text: &str) -> &str {
    if set { text } else { "" }
}

const TYPE_TESTS: &[(&str, TypeTest)] = &[
    ("atom", TypeTest::Atom),
    ("boolean", TypeTest::Boolean),
    ("integer", TypeTest::Integer),
    ("small", TypeTest::Small),
    ("unsigned", TypeTest::Unsigned),
    ("float", TypeTest::Float),
    ("number", TypeTest::Number),
    ("cons", TypeTest::Cons),
    ("list", TypeTest::List),
    ("tuple", TypeTest::Tuple),
    ("map", TypeTest::Map),
    ("bitstring", TypeTest::Bitstring),
    ("binary", TypeTest::Binary),
    ("function", TypeTest::Function),
    ("pid", TypeTest::Pid),
    ("port", TypeTest::Port),
    ("reference", TypeTest::Reference),
];

impl Display for TypeTest {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (self, TYPE_TESTS.iter().find(|(_, test)| test == self)) {
            (_, Some((name, _))) => f.write_str(name),
            (TypeTest::TupleOf(size), _) => write!(f, "tuple/{size}"),
            (TypeTest::FunctionOf(arity), _) => write!(f, "function/{arity}"),
            _ => write!(f, "{self:?}"),
        }
    }
}

fn type_test(reader: &mut Reader) -> Parsed<TypeTest> {
    let start = *reader;
    match reader.word() {
        "tuple" if reader.eat("/") => reader.token("a size").map(TypeTest::TupleOf),
        "function" if reader.eat("/") => reader.token("an arity").map(TypeTest::FunctionOf),
        word => match TYPE_TESTS.iter().find(|(name, _)| *name == word) {
            Some(&(_, test)) => Ok(test),
            None => start.expected("a type test"),
        },
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {:+}{}", self.width, self.offset, flag(self.fixed, " fixed"))
    }
}

fn access(reader: &mut Reader) -> Parsed<Access> {
    let width = reader.token("a width")?;
    Ok(Access { width, offset: reader.token("an offset")?, fixed: reader.keyword("fixed") })
}

impl Display for LambdaInfo {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} arity {}{}", self.body, self.arity, flag(self.has_env, " env"))?;
        if let Some(site) = self.site {
            write!(f, " site {site}")?;
        }
        f.write_str(flag(self.on_beam, " on_beam"))
    }
}

fn lambda(reader: &mut Reader) -> Parsed<Lambda> {
    let body = reader.func_name()?;
    reader.expect("arity")?;
    Ok(Intern::new(LambdaInfo {
        body,
        arity: reader.token("an arity")?,
        has_env: reader.keyword("env"),
        site: if reader.keyword("site") { Some(reader.token("a number")?) } else { None },
        on_beam: reader.keyword("on_beam"),
    }))
}

impl Display for Segment {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Segment { kind, unit, signed, endian, sized, number } = *self;
        let (signed, sized) = (flag(signed, " signed"), flag(sized, " sized"));
        write!(f, "#{number} {kind}/{unit} {endian}{signed}{sized}")
    }
}

fn segment(reader: &mut Reader) -> Parsed<Segment> {
    reader.expect("#")?;
    let number = reader.token("a segment's number")?;
    let kind = reader.token("a kind of segment")?;
    reader.expect("/")?;
    Ok(Segment {
        number,
        kind,
        unit: reader.token("a unit")?,
        endian: reader.token("a byte order")?,
        signed: reader.keyword("signed"),
        sized: reader.keyword("sized"),
    })
}

fn segments(reader: &mut Reader) -> Parsed<Intern<Vec<Segment>>> {
    reader.expect("[")?;
    reader.list("]", segment).map(Intern::new)
}

impl Display for VmCall {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            VmCall::Remote(mfa) => mfa.fmt(f),
            VmCall::Apply(arity) => write!(f, "apply/{arity}"),
            VmCall::BuildBits(segments) => write!(f, "build_bits [{}]", Commas(segments)),
            VmCall::BuildStacktrace => f.write_str("build_stacktrace"),
        }
    }
}

fn vm_call(reader: &mut Reader) -> Parsed<VmCall> {
    if reader.at_mfa() {
        return reader.mfa().map(VmCall::Remote);
    }
    let start = *reader;
    match reader.word() {
        "apply" if reader.eat("/") => reader.token("an arity").map(VmCall::Apply),
        "build_bits" => segments(reader).map(VmCall::BuildBits),
        "build_stacktrace" => Ok(VmCall::BuildStacktrace),
        _ => start.expected("a call into the VM"),
    }
}

impl Display for Callee {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Callee::Function(name) => name.fmt(f),
            Callee::Remote(mfa) => write!(f, "remote {mfa}"),
            Callee::Fun => f.write_str("fun"),
            Callee::BuildBits(segments) => VmCall::BuildBits(*segments).fmt(f),
            Callee::Vm(call) => write!(f, "vm {call}"),
            Callee::Runtime => f.write_str("runtime"),
            Callee::Indirect => f.write_str("indirect"),
        }
    }
}

fn callee(reader: &mut Reader) -> Parsed<Callee> {
    if reader.at_mfa() {
        return reader.func_name().map(Callee::Function);
    }
    let start = *reader;
    match reader.word() {
        "remote" => reader.mfa().map(Callee::Remote),
        "fun" => Ok(Callee::Fun),
        "build_bits" => segments(reader).map(Callee::BuildBits),
        "vm" => vm_call(reader).map(Callee::Vm),
        "runtime" => Ok(Callee::Runtime),
        "indirect" => Ok(Callee::Indirect),
        _ => start.expected("a callee"),
    }
}
