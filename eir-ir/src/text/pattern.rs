//! Patterns. `$1` is a parameter of the clause's body, and `^1` one of the match's values.

use super::{Commas, Parsed, Payload, Reader};
use crate::{Clause, Constant, Operand, Pattern, SegmentPattern};
use std::fmt::{self, Display, Formatter};

/// Patterns are trees that Rust drops by recursion.
const MAX_DEPTH: usize = 200;

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "| {} -> {}", Commas(&self.patterns), self.body)?;
        self.retry.map_or(Ok(()), |retry| write!(f, " retry {retry}"))
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Pattern::Any => f.write_str("_"),
            Pattern::Bind(index, inner) if **inner == Pattern::Any => write!(f, "${index}"),
            Pattern::Bind(index, inner) => write!(f, "${index} = {inner}"),
            Pattern::Const(term) => match term.get() {
                Constant::Integer(_) | Constant::Float(_) | Constant::Atom(_) | Constant::Nil => {
                    term.fmt(f)
                }
                _ => write!(f, "({term})"),
            },
            Pattern::Tuple(elements) => write!(f, "{{{}}}", Commas(elements)),
            Pattern::List(elements, tail) => write!(f, "[{} | {tail}]", Commas(elements)),
            Pattern::Map(pairs) => {
                let pairs: Vec<_> = pairs.iter().map(|(k, v)| format!("{k} := {v}")).collect();
                write!(f, "#{{{}}}", Commas(&pairs))
            }
            Pattern::Bits(segments) => write!(f, "<<{}>>", Commas(segments)),
        }
    }
}

impl Display for SegmentPattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.segment.fmt(f)?;
        self.size.map_or(Ok(()), |size| write!(f, " {size}"))?;
        write!(f, ": {}", self.value)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Operand::Const(term) => term.fmt(f),
            Operand::Outer(index) => write!(f, "^{index}"),
            Operand::Bound(index) => write!(f, "${index}"),
        }
    }
}

impl Reader<'_> {
    pub fn pattern(&mut self, depth: usize) -> Parsed<Pattern> {
        if depth > MAX_DEPTH {
            return self.error(format!("patterns nest at most {MAX_DEPTH} deep"));
        }
        let inner = |reader: &mut Self| reader.pattern(depth + 1);
        Ok(if self.keyword("_") {
            Pattern::Any
        } else if self.eat("$") {
            let index = self.token("a parameter's index")?;
            Pattern::Bind(index, Box::new(if self.eat("=") { inner(self)? } else { Pattern::Any }))
        } else if self.eat("(") {
            let term = self.constant()?;
            self.expect(")")?;
            Pattern::Const(term)
        } else if self.eat("{") {
            Pattern::Tuple(self.list("}", inner)?)
        } else if !self.at("[]") && self.eat("[") {
            let list = Pattern::List(self.list("|", inner)?, Box::new(inner(self)?));
            self.expect("]")?;
            list
        } else if self.eat("#{") {
            Pattern::Map(self.list("}", |reader| {
                let key = reader.operand()?;
                reader.expect(":=")?;
                Ok((key, inner(reader)?))
            })?)
        } else if self.eat("<<") {
            Pattern::Bits(self.list(">>", |reader| {
                let segment = Payload::parse(reader)?;
                let size = if reader.at(":") { None } else { Some(reader.operand()?) };
                reader.expect(":")?;
                Ok(SegmentPattern { segment, size, value: inner(reader)? })
            })?)
        } else {
            Pattern::Const(self.constant()?)
        })
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if self.eat("^") {
            self.token("a value's index").map(Operand::Outer)
        } else if self.eat("$") {
            self.token("a parameter's index").map(Operand::Bound)
        } else {
            self.constant().map(Operand::Const)
        }
    }
}
