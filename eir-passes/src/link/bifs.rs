//! Expands BIFs into operations. Only success is native: on failure the VM makes the same call, and
//! raises the real error.

use super::Linker;
use crate::TripReason;
use crate::analysis::Defs;
use eir_abi::bifs::{Native, Yields};
use eir_abi::helpers::{control, terms};
use eir_ir::{Args, Block, Builder, Call, Callee, Comparison, Const, Constant, Function, IntOp};
use eir_ir::{IntTest, Mfa, Next, Op, Terminator, Type, TypeTest, Value, VmCall};

/// One call that is being expanded.
pub struct Site<'f> {
    pub b: Builder<'f>,
    /// Goes here if the call is sure to raise.
    pub invalid: Block,
    /// Goes here to have the VM make the call.
    defer: Block,
    /// Takes the result.
    pub done: Block,
    catch: Option<Block>,
}

/// A BIF is never tail-called, so its caller stays in stack traces.
pub fn keep_callers_frame(function: &mut Function, block: Block) {
    let mut b = Builder::new(function, block);
    if let Terminator::Call(call @ Call { next: Next::Tail, .. }) =
        b.function.blocks[block].end.clone()
    {
        let result = b.call(call.callee, &call.args, None);
        b.ret(&[result]);
    }
}

/// The elements of a proper list whose length is known.
pub fn list_elements(b: &mut Builder, defs: &Defs, mut list: Value) -> Option<Args> {
    let mut elements = Args::new();
    while let Some((Op::MakeCons, &[head, tail])) = defs.get(list) {
        elements.push(head);
        list = tail;
    }
    match defs.constant(list)?.get() {
        Constant::Nil => {}
        Constant::List(items, tail) if *tail == Const::nil() => {
            elements.extend(items.iter().map(|&item| b.constant(item)));
        }
        _ => return None,
    }
    (elements.len() < 255).then_some(elements)
}

/// The function that `apply(M, F, Args)` calls, with its arguments, if those are known.
pub fn applied(b: &mut Builder, defs: &Defs, args: &[Value]) -> Option<(Mfa, Args)> {
    let &[module, name, list] = args else { return None };
    let (module, name) = (defs.constant(module)?.as_atom()?, defs.constant(name)?.as_atom()?);
    let args = list_elements(b, defs, list)?;
    Some((Mfa { module, name, arity: args.len() as u32 }, args))
}

impl Linker<'_> {
    /// Replaces the call that ends `block`, unless it is to an ordinary function.
    pub(super) fn expand(
        &mut self,
        function: &mut Function,
        block: Block,
        call: &Call,
        defs: &mut Defs,
    ) -> bool {
        let mut b = Builder::new(function, block);
        let mfa = match call.callee {
            Callee::Remote(mfa) => mfa,
            Callee::BuildBits(segments) => {
                let mut site = Site::new(b, call, VmCall::BuildBits(segments));
                let (invalid, defer) = (site.invalid, site.defer);
                let result =
                    crate::bits::expand(&mut site.b, &segments, &call.args, invalid, defer);
                site.b.jump(site.done, &[result]);
                return true;
            }
            _ => return false,
        };
        if let Some(call) = self.redirect(&mut b, mfa, call, defs) {
            b.end(Terminator::Call(call));
            for inst in &b.function.blocks[block].insts {
                defs.record(inst);
            }
            return true;
        }
        if mfa.module.as_str() == "eir" && !self.bifs.contains_key(&mfa) {
            let mut site = Site::new(b, call, VmCall::Remote(mfa));
            let answer = match mfa.name.as_str() {
                "failed" => site.b.op(Op::Failed, &call.args),
                "is_proved_map" => site.b.op(Op::IsProved(TypeTest::Map), &call.args),
                "rarely" => {
                    site.b.function.blocks[site.done].cold = true;
                    site.b.op(Op::Bool(true), &[])
                }
                _ => panic!("the prelude calls {mfa}, which is no intrinsic"),
            };
            let answer = site.b.op(Op::BoxBool, &[answer]);
            site.b.jump(site.done, &[answer]);
            return true;
        }
        let native = match self.bifs.get(&mfa).map(|bif| bif.native) {
            Some(_) if mfa.name.as_str() == "apply" => {
                self.reasons.insert(mfa, TripReason::Dynamic);
                return false;
            }
            Some(Native::Prelude) | None => return false,
            Some(native) => native,
        };
        self.reasons.insert(mfa, TripReason::Fallback);
        let mut site = Site::new(b, call, VmCall::Remote(mfa));
        let result = match native {
            // The prelude tests its own helpers for failure.
            Native::Total(helper) if mfa.module.as_str() == "eir" => {
                Some(site.b.op(Op::Runtime(helper), &call.args))
            }
            Native::Total(helper) => {
                Some(site.b.attempt(Op::Runtime(helper), &call.args, site.invalid))
            }
            Native::Partial(helper) => {
                Some(site.b.attempt(Op::Runtime(helper), &call.args, site.defer))
            }
            _ => site.inline(mfa, &call.args, defs, self.release.number()),
        };
        if let Some(result) = result {
            site.b.jump(site.done, &[result]);
        }
        true
    }

    /// The call that `apply` or one of the prelude's intrinsics stands for.
    fn redirect(&mut self, b: &mut Builder, mfa: Mfa, call: &Call, defs: &Defs) -> Option<Call> {
        let mut next = call.next;
        let (callee, args) = match (mfa.module.as_str(), mfa.name.as_str(), &call.args[..]) {
            ("erlang", "apply", &[fun, list]) => {
                (Callee::Fun, [fun].into_iter().chain(list_elements(b, defs, list)?).collect())
            }
            ("erlang", "apply", args) => {
                let (target, args) = applied(b, defs, args)?;
                (Callee::Remote(target), args)
            }
            ("eir", intrinsic @ ("vm" | "fail" | "original" | "library"), args) => {
                let (target, args) = applied(b, defs, args)?;
                self.reasons.insert(target, TripReason::Fallback);
                if intrinsic == "fail" {
                    next = Next::Never;
                }
                let links = intrinsic == "original"
                    || (intrinsic == "library" && self.has_other_enumerables);
                if intrinsic == "library" {
                    b.function.blocks[b.block].cold |= !links;
                    next = self.with_known_result(b, target, next);
                }
                let linked = links.then(|| self.library_target(target).ok());
                (
                    linked.flatten().map_or(Callee::Vm(VmCall::Remote(target)), Callee::Function),
                    args,
                )
            }
            _ => return None,
        };
        Some(Call { callee, args, next, handler: call.handler })
    }

    /// Goes on to `next` with the knowledge of what the table says that `callee` yields.
    fn with_known_result(&self, b: &mut Builder, callee: Mfa, next: Next) -> Next {
        let test = match self.bifs.get(&callee).map(|bif| bif.yields) {
            Some(Yields::List) => TypeTest::List,
            Some(Yields::Map) => TypeTest::Map,
            Some(Yields::Binary) => TypeTest::Binary,
            _ => return next,
        };
        let after = b.new_block(&[Type::Term]);
        b.within(after, |b| {
            let result = b.enter(after);
            let result = b.op(Op::Assume(test), &result);
            match next {
                Next::Block(next) => b.jump(next, &[result]),
                Next::Tail => b.ret(&[result]),
                Next::Never => {}
            }
        });
        Next::Block(after)
    }
}

impl<'f> Site<'f> {
    fn new(mut b: Builder<'f>, call: &Call, redo: VmCall) -> Site<'f> {
        let done = b.new_block(&[Type::Term]);
        b.within(done, |b| {
            let result = b.enter(done);
            match call.next {
                Next::Block(next) => b.jump(next, &result),
                Next::Tail => b.ret(&result),
                Next::Never => {}
            }
        });
        let (invalid, defer) = (b.cold_block(&[]), b.cold_block(&[]));
        b.within(invalid, |b| b.call_to(Callee::Vm(redo), &call.args, Next::Never, call.handler));
        b.within(defer, |b| {
            let result = b.call(Callee::Vm(redo), &call.args, call.handler);
            b.jump(done, &[result]);
        });
        Site { b, invalid, defer, done, catch: call.handler }
    }

    pub fn is(&mut self, test: TypeTest, term: Value) -> Value {
        self.b.op(Op::Is(test), &[term])
    }

    pub fn check(&mut self, condition: Value) {
        self.b.require(condition, self.invalid);
    }

    pub fn check_type(&mut self, test: TypeTest, term: Value) {
        let passes = self.is(test, term);
        self.check(passes);
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.b.op(Op::Compare(comparison), &[left, right])
    }

    /// Finishes with `result` if `condition` holds.
    pub fn finish_if(&mut self, condition: Value, result: Value) {
        self.b.leave_if(condition, eir_ir::Edge::new(self.done, &[result]));
    }

    fn false_unless(&mut self, condition: Value) {
        let no = self.b.atom("false");
        self.b.require(condition, eir_ir::Edge::new(self.done, &[no]));
    }

    fn small_argument(&mut self, term: Value) -> Value {
        self.check_type(TypeTest::Small, term);
        self.b.op(Op::UnboxSmall, &[term])
    }

    fn truth(&mut self, term: Value) -> Value {
        self.check_type(TypeTest::Boolean, term);
        let yes = self.b.atom("true");
        self.compare(Comparison::Exact, term, yes)
    }

    /// The result, or `None` if the block has been ended.
    fn inline(&mut self, mfa: Mfa, args: &[Value], defs: &Defs, release: u8) -> Option<Value> {
        let name = (mfa.module.as_str(), mfa.name.as_str());
        let is_step = |arg: &Value| defs.constant(*arg).and_then(Const::as_small).is_some();
        let is_increment = match (name, args) {
            (("erlang", "+"), [_, _]) => args.iter().any(is_step),
            (("erlang", "-"), [_, step]) => is_step(step),
            _ => false,
        };
        // That release has an instruction for these, which leaves the operator out of the trace.
        if release == 25 && is_increment {
            let catch = self.catch;
            self.b.within(self.invalid, |b| {
                let reason = b.atom("badarith");
                b.raise("error", reason, &[], catch);
            });
        }
        if let Some(result) = self.numeric(name, args) {
            return Some(result);
        }
        if let Some(answer) = self.predicate(name, args, defs, release) {
            return Some(self.b.op(Op::BoxBool, &[answer]));
        }
        if let Some(result) = self.access(name, args, release) {
            return Some(result);
        }
        match (name, args) {
            (("erlang", class @ ("error" | "exit" | "throw")), [reason, details @ ..]) => {
                self.b.raise(class, *reason, details, self.catch);
                return None;
            }
            (("erlang", "self"), []) => return Some(self.b.op(Op::Runtime(&control::SELF), &[])),
            (("erlang", "make_fun"), &[module, name, arity]) => {
                let atom = |value| defs.constant(value)?.as_atom();
                let arity = defs.constant(arity).and_then(Const::as_small).map(u8::try_from);
                if let (Some(module), Some(name), Some(Ok(arity))) =
                    (atom(module), atom(name), arity)
                {
                    let fun = Constant::ExternalFun(Mfa { module, name, arity: arity.into() });
                    return Some(self.b.constant(Const::new(fun)));
                }
            }
            _ => {}
        }
        self.b.jump(self.defer, &[]);
        None
    }

    fn predicate(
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

    fn access(&mut self, name: (&str, &str), args: &[Value], release: u8) -> Option<Value> {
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
