//! The tree as text that OTP's `core_scan` (given the bytes) and `core_parse` accept.

use super::tree::{Id, Kind, Module, Name, PairOp, Tree};
use crate::descend;
use eir_ir::{Atom, Const, Constant};
use num_bigint::BigUint;
use std::fmt::Display;
use std::fmt::Write;

/// Deeper code is not indented further, which keeps the text linear in the size of the tree.
const MAX_INDENT: usize = 40;

/// The module with all its annotations. Variables that OTP cannot read are renamed.
///
/// OTP's parser takes no map, bitstring or fun in an attribute. Such a value is annotated
/// `'encoded'`, and holds `{'tuple', Elements}`, `{'map', Pairs}`, `{'bits', Integer, Size}` and
/// `{'fun', Module, Name, Arity}` in place of those terms.
pub fn print(module: &Module) -> String {
    let mut printer = Printer { tree: &module.tree, out: String::new(), indent: 1 };
    printer.put("module ").atom(module.name).put(" [").list(&module.exports).put("]");
    printer.line().put("attributes [");
    for (index, (name, value)) in module.attribute_nodes().enumerate() {
        printer.put(if index == 0 { "" } else { "," }).line().atom(name).put(" = ");
        printer.attribute(value);
    }
    printer.put("]");
    printer.indent = 0;
    for &definition in &module.definitions {
        printer.line().line().node(definition);
    }
    printer.put("\nend\n");
    printer.out
}

struct Printer<'a> {
    tree: &'a Tree,
    out: String,
    indent: usize,
}

impl Printer<'_> {
    fn put(&mut self, text: impl Display) -> &mut Self {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{text}");
        self
    }

    fn line(&mut self) -> &mut Self {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.indent.min(MAX_INDENT)));
        self
    }

    fn indented(&mut self, ids: &[Id]) -> &mut Self {
        self.indent += 1;
        for &id in ids {
            self.line().node(id);
        }
        self.indent -= 1;
        self
    }

    fn separated<T: Copy>(&mut self, items: &[T], each: impl Fn(&mut Self, T)) -> &mut Self {
        for (index, &item) in items.iter().enumerate() {
            each(self.put(if index == 0 { "" } else { ", " }), item);
        }
        self
    }

    fn list(&mut self, ids: &[Id]) -> &mut Self {
        self.separated(ids, |printer, id| _ = printer.node(id))
    }

    /// Characters past ASCII are never escaped, because OTP reads an escape as a byte.
    fn quoted(&mut self, text: &str, quote: char) -> &mut Self {
        self.out.push(quote);
        for c in text.chars() {
            match c {
                _ if c == quote || c == '\\' => self.put('\\').put(c),
                _ if c.is_ascii_control() => self.put(format_args!("\\{:03o}", u32::from(c))),
                _ => self.put(c),
            };
        }
        self.put(quote)
    }

    fn atom(&mut self, atom: Atom) -> &mut Self {
        self.quoted(atom.as_str(), '\'')
    }

    fn string(&mut self, text: Atom) -> &mut Self {
        if text.as_str().is_ascii() {
            return self.quoted(text.as_str(), '"');
        }
        let codes: Vec<u32> = text.as_str().chars().map(u32::from).collect();
        self.put("[").separated(&codes, |printer, code| _ = printer.put(code)).put("]")
    }

    /// Names that start with `_@@` are kept for renaming.
    fn variable(&mut self, name: Name) -> &mut Self {
        let text = &self.tree.names[name];
        let readable = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '@';
        if text.chars().all(readable) && !text.starts_with("_@@") && text.len() <= 255 {
            return self.put(text);
        }
        let stem: String = text.chars().filter(char::is_ascii_alphabetic).take(40).collect();
        self.put("_@@").put(stem).put(name.as_u32())
    }

    fn attribute(&mut self, id: Id) {
        match self.tree.term(id) {
            Some(value) if needs_encoding(value) => {
                self.put("( ").constant(value, true).put(" -| ['encoded'] )")
            }
            Some(value) => self.constant(value, false),
            None => self.node(id),
        };
    }

    fn constant(&mut self, constant: Const, encode: bool) -> &mut Self {
        let each = |printer: &mut Self, item| descend(|| _ = printer.constant(item, encode));
        match constant.get() {
            Constant::Integer(value) => self.put(value),
            Constant::Float(bits) => {
                let text = format!("{:e}", f64::from_bits(*bits));
                self.put(if text.contains('.') { text } else { text.replace('e', ".0e") })
            }
            Constant::Atom(atom) => self.atom(*atom),
            Constant::Nil => self.put("[]"),
            Constant::List(heads, tail) => {
                self.put("[").separated(heads, each);
                if *tail.get() != Constant::Nil {
                    each(self.put("|"), *tail);
                }
                self.put("]")
            }
            Constant::Tuple(elements) if encode => {
                self.put("{'tuple', [").separated(elements, each).put("]}")
            }
            Constant::Tuple(elements) => self.put("{").separated(elements, each).put("}"),
            Constant::ExternalFun(fun) if !encode => {
                self.put("fun ").atom(fun.module).put(":").atom(fun.name).put("/").put(fun.arity)
            }
            Constant::ExternalFun(fun) => {
                self.put("{'fun', ").atom(fun.module).put(", ").atom(fun.name);
                self.put(", ").put(fun.arity).put("}")
            }
            // In code, maps and bitstrings are nodes of their own.
            Constant::Map(pairs) => {
                let pair = |printer: &mut Self, (key, value)| {
                    printer.put("{").separated(&[key, value], each).put("}");
                };
                self.put("{'map', [").separated(pairs, pair).put("]}")
            }
            Constant::Bitstring { bytes, bits } => {
                let value = BigUint::from_bytes_be(bytes) >> (bytes.len() as u64 * 8 - bits);
                self.put(format_args!("{{'bits', {value}, {bits}}}"))
            }
        }
    }

    fn node(&mut self, id: Id) -> &mut Self {
        let node = &self.tree[id];
        // The others either never reach a stack trace, or take no annotation in OTP's grammar.
        let located = node.line != 0
            && !matches!(
                node.kind,
                Kind::Literal(_) | Kind::Variable(_) | Kind::Values(_) | Kind::Definition(..)
            )
            && !matches!(node.kind, Kind::Tuple(_) | Kind::Cons(..) | Kind::Alias(..));
        if !located && node.notes.is_none() {
            descend(|| self.bare(id));
            return self;
        }
        self.put("( ");
        descend(|| self.bare(id));
        self.put(" -| [");
        if located {
            self.put(node.line);
            if let Some(file) = node.file {
                self.put(", {'file', ").string(file).put("}");
            }
            self.put(if node.notes.is_some() { ", " } else { "" });
        }
        self.separated(node.notes(), |printer, note| _ = printer.constant(note, false)).put("] )")
    }

    fn bare(&mut self, id: Id) {
        let tree = self.tree;
        match &tree[id].kind {
            Kind::Literal(literal) => self.constant(*literal, false),
            Kind::Text(text) => self.string(*text),
            Kind::Variable(name) => self.variable(*name),
            Kind::Function(name, arity) => self.atom(*name).put("/").put(arity),
            Kind::Values(ids) => self.put("<").list(ids).put(">"),
            Kind::Tuple(ids) => self.put("{").list(ids).put("}"),
            Kind::Cons(..) => {
                let (heads, tail) = tree.spine(id);
                self.put("[").list(&heads);
                if !matches!(tree[tail].kind, Kind::Literal(end) if *end.get() == Constant::Nil) {
                    self.put("|").node(tail);
                }
                self.put("]")
            }
            Kind::Alias(name, pattern) => self.node(*name).put(" = ").node(*pattern),
            Kind::Binary(segments) => self.put("#{").list(segments).put("}#"),
            Kind::Segment([value, rest @ ..]) => {
                self.put("#<").node(*value).put(">(").list(rest).put(")")
            }
            Kind::Byte(byte) => {
                self.put("#<").put(byte).put(">(8,1,'integer',['unsigned'|['big']])")
            }
            Kind::Map { pairs, base } => self.map(pairs, *base),
            Kind::Pair(key, op, value) => {
                let op = match op {
                    PairOp::Assoc => " => ",
                    PairOp::Exact => " := ",
                    PairOp::Field => " = ",
                };
                self.node(*key).put(op).node(*value)
            }
            Kind::Record { base, name, fields } => {
                self.put("~").list(base.as_slice()).put("#");
                match tree.items(name) {
                    [module, name] => self.node(*module).put(":").node(*name),
                    [name] => self.node(*name),
                    _ => self.put("/"),
                };
                self.put("{").list(tree.items(fields)).put("}")
            }
            Kind::Fun { params, body } => {
                self.put("fun (").list(params).put(") ->").indented(&[*body])
            }
            Kind::Let { vars, value, body } => {
                self.put("let ").node(*vars).put(" =").indented(&[*value]);
                self.line().put("in ").node(*body)
            }
            Kind::Letrec { definitions, body } => {
                self.put("letrec").indented(definitions).line().put("in ").node(*body)
            }
            Kind::Definition(name, fun) => self.node(*name).put(" =").indented(&[*fun]),
            Kind::Case { subject, clauses } => {
                self.put("case ").node(*subject).put(" of").indented(clauses).line().put("end")
            }
            Kind::Clause { patterns, guard, body } => {
                self.put("<").list(tree.items(patterns)).put("> when ").node(*guard);
                self.put(" ->").indented(&[*body])
            }
            Kind::Receive { clauses, timeout, action } => {
                self.put("receive").indented(tree.items(clauses));
                self.line().put("after ").node(*timeout).put(" ->").indented(&[*action])
            }
            Kind::Apply { fun, args } => self.put("apply ").node(*fun).put("(").list(args).put(")"),
            Kind::Call { module, name, args } => {
                self.put("call ").node(*module).put(":").node(*name);
                self.put("(").list(tree.items(args)).put(")")
            }
            Kind::Primop { name, args } => {
                self.put("primop ").node(*name).put("(").list(args).put(")")
            }
            Kind::Try([tried, vars, body, caught, handler]) => {
                self.put("try").indented(&[*tried]);
                self.line().put("of ").node(*vars).put(" ->").indented(&[*body]);
                self.line().put("catch ").node(*caught).put(" ->").indented(&[*handler])
            }
            Kind::Do(first, second) => self.put("do ").node(*first).line().node(*second),
            Kind::Catch(body) => self.put("catch").indented(&[*body]),
        };
    }

    fn map(&mut self, pairs: &[Id], base: Option<Id>) -> &mut Self {
        let Some(base) = base else { return self.put("~{").list(pairs).put("}~") };
        match self.tree[base].kind {
            _ if pairs.is_empty() => self.node(base),
            Kind::Variable(_) | Kind::Map { .. } => {
                self.put("~{").list(pairs).put(" | ").node(base).put("}~")
            }
            // OTP prints other bases, but does not read them.
            _ => self.put("let <_@@> = ").node(base).put(" in ~{").list(pairs).put(" | _@@}~"),
        }
    }
}

fn needs_encoding(term: Const) -> bool {
    descend(|| match term.get() {
        Constant::Map(_) | Constant::Bitstring { .. } | Constant::ExternalFun(_) => true,
        Constant::List(heads, tail) => heads.iter().chain([tail]).any(|&item| needs_encoding(item)),
        Constant::Tuple(elements) => elements.iter().any(|&item| needs_encoding(item)),
        _ => false,
    })
}
