//! Expands the BIFs on numbers.

use super::bifs::Site;
use eir_ir::{Arith, Atom, Builder, Comparison, FloatOp, FloatTest, IntOp, Op, TypeTest};
use eir_ir::{UnaryOp, Value};

/// From here up, every float is whole.
const ALL_WHOLE: f64 = (1u64 << 52) as f64;

impl Site<'_> {
    pub fn numeric(&mut self, name: (&str, &str), args: &[Value]) -> Option<Value> {
        Some(match (name, args) {
            (("erlang", "+"), &[number]) => {
                self.check_type(TypeTest::Number, number);
                number
            }
            (("erlang", "/"), _) => self.on_floats(Op::FloatOp(FloatOp::Div), args),
            (("erlang", "float"), &[number]) => {
                let float = self.float_operand(number);
                self.b.op(Op::BoxFloat, &[float])
            }
            (("erlang", how @ ("trunc" | "round" | "floor" | "ceil")), &[number]) => {
                self.whole_number(how, number)
            }
            // On a tie, both give their first argument.
            (("erlang", which @ ("min" | "max")), &[first, second]) => {
                let (low, high) = if which == "min" { (second, first) } else { (first, second) };
                let second_wins = self.compare(Comparison::Lt, low, high);
                self.b.op(Op::Select, &[second_wins, second, first])
            }
            (("math", "sqrt"), _) => self.on_floats(Op::Unary(UnaryOp::Sqrt), args),
            (("math", "floor"), _) => self.on_floats(Op::Unary(UnaryOp::Floor), args),
            (("math", "ceil"), _) => self.on_floats(Op::Unary(UnaryOp::Ceil), args),
            (("math", "pow"), &[base, exponent]) => {
                self.finish_if_square(base, exponent);
                self.on_floats(Op::Math(Atom::new("pow")), args)
            }
            (("math", name), _) => self.on_floats(Op::Math(Atom::new(name)), args),
            (("erlang", name), _) => {
                self.b.attempt(Op::Arith(operator(name, args.len())?), args, self.invalid)
            }
            _ => return None,
        })
    }

    fn check_finite(&mut self, float: Value) -> Value {
        let finite = self.b.op(Op::IsFinite, &[float]);
        self.check(finite);
        float
    }

    fn float_operand(&mut self, number: Value) -> Value {
        let float = self.b.op(Op::ToFloat, &[number]);
        self.check_finite(float)
    }

    fn on_floats(&mut self, op: Op, args: &[Value]) -> Value {
        let floats: Vec<Value> = args.iter().map(|&arg| self.float_operand(arg)).collect();
        let result = self.b.op(op, &floats);
        self.check_finite(result);
        self.b.op(Op::BoxFloat, &[result])
    }

    /// The C library's `pow` may be 0.05 of a last place off before it rounds, so it gives the rounded
    /// product unless the exact square is about that near a tie. Dekker's product measures how near.
    fn finish_if_square(&mut self, base: Value, exponent: Value) {
        const SPLITTER: f64 = ((1 << 27) + 1) as f64;
        /// Takes an error of 0.435 of a last place to a tie.
        const MARGIN: f64 = 1.15;
        /// Above this, no part of the product underflows. An overflow fails the test by itself.
        const LEAST_SQUARE: f64 = 1e-270;
        let [base, exponent] = [base, exponent].map(|number| self.float_operand(number));
        let [two, splitter, margin, least] =
            [2.0, SPLITTER, MARGIN, LEAST_SQUARE].map(|value| self.float(value));
        let (other, b) = (self.b.new_block(&[]), &mut self.b);
        let require = |b: &mut Builder, test, operands: [Value; 2]| {
            let holds = b.op(Op::FloatTest(test), &operands);
            b.require(holds, other);
        };
        require(b, FloatTest::Eq, [exponent, two]);

        let mut op = |op, left, right| b.op(Op::FloatOp(op), &[left, right]);
        let square = op(FloatOp::Mul, base, base);
        let scaled = op(FloatOp::Mul, base, splitter);
        let excess = op(FloatOp::Sub, scaled, base);
        let high = op(FloatOp::Sub, scaled, excess);
        let low = op(FloatOp::Sub, base, high);
        let highs = op(FloatOp::Mul, high, high);
        let mut error = op(FloatOp::Sub, highs, square);
        for factor in [op(FloatOp::Add, high, high), low] {
            let part = op(FloatOp::Mul, factor, low);
            error = op(FloatOp::Add, error, part);
        }
        let widened = op(FloatOp::Mul, error, margin);
        let pushed = op(FloatOp::Add, square, widened);
        require(b, FloatTest::Eq, [pushed, square]);
        require(b, FloatTest::Lt, [least, square]);
        let boxed = b.op(Op::BoxFloat, &[square]);
        b.jump(self.done, &[boxed]);
        b.enter(other);
    }

    fn float(&mut self, value: f64) -> Value {
        self.b.op(Op::Float(value.to_bits()), &[])
    }

    fn whole_number(&mut self, how: &str, number: Value) -> Value {
        let is_integer = self.is(TypeTest::Integer, number);
        self.finish_if(is_integer, number);
        self.check_type(TypeTest::Float, number);
        let float = self.b.op(Op::UnboxFloat, &[number]);
        let (magnitude, bound) =
            (self.b.op(Op::Unary(UnaryOp::Abs), &[float]), self.float(ALL_WHOLE));
        let modest = self.b.op(Op::FloatTest(FloatTest::Lt), &[magnitude, bound]);
        let (huge, done) = (self.b.cold_block(&[]), self.done);
        self.b.within(huge, |b| {
            let integer = b.op(Op::FloatToInteger, &[float]);
            b.jump(done, &[integer]);
        });
        self.b.require(modest, huge);

        let mut whole = self.b.op(Op::Unary(UnaryOp::FloatToWord), &[float]);
        let truncated = self.b.op(Op::Unary(UnaryOp::WordToFloat), &[whole]);
        let fraction = self.b.op(Op::FloatOp(FloatOp::Sub), &[float, truncated]);
        let (test, edge) = if how == "round" { (FloatTest::Le, 0.5) } else { (FloatTest::Lt, 0.0) };
        let (above, below) = (self.float(edge), self.float(-edge));
        for (applies, step, operands) in [
            (matches!(how, "round" | "ceil"), IntOp::Add, [above, fraction]),
            (matches!(how, "round" | "floor"), IntOp::Sub, [fraction, below]),
        ] {
            if applies {
                let beyond = self.b.op(Op::FloatTest(test), &operands);
                let one = self.b.op(Op::Unary(UnaryOp::BoolToWord), &[beyond]);
                whole = self.b.int(step, whole, one);
            }
        }
        self.b.op(Op::BoxSmall, &[whole])
    }
}

fn operator(name: &str, arity: usize) -> Option<Arith> {
    Some(match (name, arity) {
        ("+", 2) => Arith::Add,
        ("-", 2) => Arith::Sub,
        ("*", 2) => Arith::Mul,
        ("-", 1) => Arith::Neg,
        ("div" | "rem" | "band" | "bor" | "bxor" | "bsl" | "bsr" | "bnot" | "abs", _) => {
            name.parse().ok()?
        }
        _ => return None,
    })
}
