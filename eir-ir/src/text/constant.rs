//! Names and constants, in Erlang's syntax. Constants may nest to any depth, so nothing here recurses.

use super::reader::is_word_char;
use super::{Parsed, Reader};
use crate::{Atom, Const, Constant, FuncName, Mfa};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_hash::FxHashSet;
use std::fmt::{self, Display, Formatter, Write};

const RESERVED: &[&str] = &[
    "after", "and", "andalso", "band", "begin", "bnot", "bor", "bsl", "bsr", "bxor", "case",
    "catch", "cond", "div", "else", "end", "fun", "if", "let", "maybe", "not", "of", "or",
    "orelse", "receive", "rem", "try", "when", "xor",
];

/// Text between two of the given quotes.
pub struct Quoted<'a>(pub char, pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Quoted(quote, text) = *self;
        f.write_char(quote)?;
        for c in text.chars() {
            match c {
                '\n' | '\t' | '\r' | '\\' => write!(f, "{}", c.escape_default())?,
                _ if c == quote => write!(f, "\\{c}")?,
                _ if c.is_control() => write!(f, "\\x{{{:x}}}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char(quote)
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let text = self.as_str();
        let bare = text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(is_word_char)
            && !RESERVED.contains(&text);
        if bare { f.write_str(text) } else { Quoted('\'', text).fmt(f) }
    }
}

impl Display for Mfa {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}:{}/{}", self.module, self.name, self.arity)
    }
}

impl Display for FuncName {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.variant {
            0 => self.mfa.fmt(f),
            variant => write!(f, "{}#{variant}", self.mfa),
        }
    }
}

/// A finite float.
pub struct Decimal(pub f64);

impl Display for Decimal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let text = format!("{:?}", self.0);
        f.write_str(&if text.contains('.') { text } else { text.replace('e', ".0e") })
    }
}

/// Bytes, and how many of their bits count.
pub struct Bits<'a>(pub &'a [u8], pub u64);

impl Display for Bits<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Bits(bytes, bits) = *self;
        let (whole, last) = bytes.split_at(bytes.len().min((bits / 8) as usize));
        let mut parts = Vec::new();
        for run in whole.chunk_by(|&a, &b| is_text(a) && is_text(b)) {
            match str::from_utf8(run) {
                Ok(text) if is_text(run[0]) => parts.push(Quoted('"', text).to_string()),
                _ => parts.push(run[0].to_string()),
            }
        }
        if let (Some(byte), spare @ 1..) = (last.first(), bits % 8) {
            parts.push(format!("{}:{spare}", byte >> (8 - spare)));
        }
        write!(f, "<<{}>>", parts.join(", "))
    }
}

fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

fn as_string(elements: &[Const]) -> Option<String> {
    let character = |element: &Const| {
        element.as_integer()?.to_u8().filter(|&byte| is_text(byte)).map(char::from)
    };
    elements.iter().map(character).collect()
}

enum Piece {
    Text(&'static str),
    Term(Const),
}

impl Display for Const {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut pending = vec![Piece::Term(*self)];
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Text(text) => f.write_str(text)?,
                Piece::Term(term) => write_outermost(term, &mut pending, f)?,
            }
        }
        Ok(())
    }
}

/// Writes the start of `term`, and stacks the rest of it.
fn write_outermost(term: Const, pending: &mut Vec<Piece>, f: &mut Formatter) -> fmt::Result {
    fn stack(pending: &mut Vec<Piece>, elements: &[Const]) {
        for (index, &element) in elements.iter().enumerate().rev() {
            pending.push(Piece::Term(element));
            pending.extend((index > 0).then_some(Piece::Text(", ")));
        }
    }
    match term.get() {
        Constant::Integer(value) => write!(f, "{value}"),
        Constant::Float(bits) => Decimal(f64::from_bits(*bits)).fmt(f),
        Constant::Atom(atom) => atom.fmt(f),
        Constant::Nil => f.write_str("[]"),
        Constant::Bitstring { bytes, bits } => Bits(bytes, *bits).fmt(f),
        Constant::ExternalFun(mfa) => write!(f, "fun {mfa}"),
        Constant::List(elements, tail) => {
            let proper = *tail.get() == Constant::Nil;
            if proper && let Some(text) = as_string(elements) {
                return Quoted('"', &text).fmt(f);
            }
            pending.push(Piece::Text("]"));
            if !proper {
                pending.extend([Piece::Term(*tail), Piece::Text(" | ")]);
            }
            stack(pending, elements);
            f.write_str("[")
        }
        Constant::Tuple(elements) => {
            pending.push(Piece::Text("}"));
            stack(pending, elements);
            f.write_str("{")
        }
        Constant::Map(pairs) => {
            pending.push(Piece::Text("}"));
            for (index, &(key, value)) in pairs.iter().enumerate().rev() {
                pending.extend([Piece::Term(value), Piece::Text(" => "), Piece::Term(key)]);
                pending.extend((index > 0).then_some(Piece::Text(", ")));
            }
            f.write_str("#{")
        }
    }
}

/// A constant that has been opened and not yet closed.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    List,
    ListTail,
    Tuple,
    Map,
}

impl Open {
    fn closer(self) -> &'static str {
        if matches!(self, Open::List | Open::ListTail) { "]" } else { "}" }
    }
}

impl Reader<'_> {
    pub fn atom(&mut self) -> Parsed<Atom> {
        if self.at("'") {
            Ok(Atom::new(&self.quoted('\'')?))
        } else if self.rest().starts_with(|c: char| c.is_ascii_lowercase()) {
            Ok(Atom::new(self.word()))
        } else {
            self.expected("an atom")
        }
    }

    pub fn at_mfa(&self) -> bool {
        let mut ahead = *self;
        self.at("'") || (!ahead.word().is_empty() && ahead.at(":"))
    }

    pub fn mfa(&mut self) -> Parsed<Mfa> {
        let module = self.atom()?;
        self.expect(":")?;
        let name = self.atom()?;
        self.expect("/")?;
        Ok(Mfa { module, name, arity: self.token("an arity")? })
    }

    pub fn func_name(&mut self) -> Parsed<FuncName> {
        let mfa = self.mfa()?;
        Ok(FuncName { mfa, variant: if self.eat("#") { self.token("a variant")? } else { 0 } })
    }

    pub fn number(&mut self) -> Parsed<Const> {
        let start = *self;
        let text = self.take_while(|c| is_word_char(c) || matches!(c, '.' | '-' | '+'));
        let number = if text.contains('.') {
            text.parse().ok().filter(|value: &f64| value.is_finite()).map(Const::float)
        } else {
            text.parse::<BigInt>().ok().map(Const::integer)
        };
        number.map_or_else(|| start.expected("a number"), Ok)
    }

    /// Bytes, and how many of their bits count.
    pub fn bits(&mut self) -> Parsed<(Vec<u8>, u64)> {
        self.expect("<<")?;
        let (mut bytes, mut unused) = (Vec::new(), 0);
        self.list(">>", |reader| {
            if unused > 0 {
                return reader.error("only the last segment may be shorter than a byte");
            }
            if reader.at("\"") {
                bytes.extend(reader.quoted('"')?.bytes());
                return Ok(());
            }
            let start = *reader;
            let byte: u8 = reader.token("a byte")?;
            let size: u32 = if reader.eat(":") { reader.token("a size")? } else { 8 };
            if !(1..=8).contains(&size) || byte.leading_zeros() < 8 - size {
                return start.error("a segment has 1 to 8 bits, and a value that fits them");
            }
            unused = 8 - size;
            bytes.push(byte << unused);
            Ok(())
        })?;
        let bits = bytes.len() as u64 * 8 - u64::from(unused);
        Ok((bytes, bits))
    }

    fn simple_constant(&mut self) -> Parsed<Const> {
        if self.at("<<") {
            let (bytes, bits) = self.bits()?;
            Ok(Const::new(Constant::Bitstring { bytes, bits }))
        } else if self.at("\"") {
            let codes = self.quoted('"')?.chars().map(|c| Const::integer(u32::from(c))).collect();
            Ok(Const::list(codes, Const::nil()))
        } else if self.at("-") || self.at_digit() {
            self.number()
        } else if self.keyword("fun") {
            Ok(Const::new(Constant::ExternalFun(self.mfa()?)))
        } else {
            self.atom().map(Const::from).or_else(|error| match self.at("'") {
                true => Err(error),
                false => self.expected("a constant"),
            })
        }
    }

    pub fn constant(&mut self) -> Parsed<Const> {
        let mut stack: Vec<(Open, Vec<Const>)> = Vec::new();
        loop {
            let openers = [("[", Open::List), ("{", Open::Tuple), ("#{", Open::Map)];
            let mut term = match openers.into_iter().find(|(opener, _)| self.eat(opener)) {
                None => self.simple_constant()?,
                Some((_, open)) if self.at(open.closer()) => self.close(open, Vec::new())?,
                Some((_, open)) => {
                    stack.push((open, Vec::new()));
                    continue;
                }
            };
            loop {
                let Some((mut open, mut items)) = stack.pop() else { return Ok(term) };
                items.push(term);
                if self.goes_on(&mut open, items.len())? {
                    stack.push((open, items));
                    break;
                }
                term = self.close(open, items)?;
            }
        }
    }

    /// Reads the separator after item number `count`, if there is one.
    fn goes_on(&mut self, open: &mut Open, count: usize) -> Parsed<bool> {
        if *open == Open::Map && count % 2 == 1 {
            return self.expect("=>").map(|()| true);
        }
        if *open == Open::List && self.eat("|") {
            *open = Open::ListTail;
            return if self.at("[") { self.expected("a tail that is no list") } else { Ok(true) };
        }
        Ok(*open != Open::ListTail && self.eat(","))
    }

    fn close(&mut self, open: Open, mut items: Vec<Const>) -> Parsed<Const> {
        let term = match open {
            Open::List | Open::ListTail => {
                let tail = items.pop_if(|_| open == Open::ListTail);
                Const::list(items, tail.unwrap_or_else(Const::nil))
            }
            Open::Tuple => Const::tuple(items),
            Open::Map => {
                let mut keys = FxHashSet::default();
                if !items.iter().step_by(2).all(|key| keys.insert(key)) {
                    return self.error("the map that ends here has a key twice");
                }
                Const::new(Constant::Map(items.chunks(2).map(|pair| (pair[0], pair[1])).collect()))
            }
        };
        self.expect(open.closer())?;
        Ok(term)
    }
}
