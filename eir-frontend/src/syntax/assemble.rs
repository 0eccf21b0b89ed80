//! What the grammar's actions call to build the tree. The first fault is kept, and reported at the end.

use super::constant::text_of;
use super::lexer::Position;
use super::nesting::Nesting;
use super::tree::{Id, Ids, Kind, Module, Name, Node, PairOp, Tree};
use super::{MAX_DEPTH, literal, too_deep};
use crate::Error;
use cranelift_entity::EntityRef;
use eir_ir::{Atom, Const, Constant, Mfa};
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

/// OTP puts a handful on a node.
const MAX_NOTES: usize = 100;

/// The top level of a module.
pub struct Outline {
    pub name: Atom,
    pub exports: Ids,
    pub attributes: Ids,
    pub definitions: Vec<Id>,
}

pub struct Assembler<'text> {
    text: &'text str,
    nesting: &'text Nesting,
    tree: Tree,
    // By spelling, which is much quicker than decoding and interning each token.
    literals: FxHashMap<&'text str, Const>,
    strings: FxHashMap<&'text str, Atom>,
    names: FxHashMap<&'text str, Name>,
    pub nil: Const,
    file_key: Atom,
    generated: Const,
    error: Option<Error>,
}

type Decode = fn(&str) -> Result<Const, &'static str>;

impl<'text> Assembler<'text> {
    pub fn new(text: &'text str, nesting: &'text Nesting) -> Assembler<'text> {
        Assembler {
            text,
            nesting,
            tree: Tree::default(),
            literals: FxHashMap::default(),
            strings: FxHashMap::default(),
            names: FxHashMap::default(),
            nil: Const::nil(),
            file_key: Atom::new("file"),
            generated: Const::list(vec![Const::atom("compiler_generated")], Const::nil()),
            error: None,
        }
    }

    pub fn finish(self, outline: Outline) -> Result<Module, Error> {
        let Outline { name, exports, attributes, definitions } = outline;
        let module = Module { tree: self.tree, name, exports, attributes, definitions };
        if let Some(error) = self.error {
            return Err(error);
        }
        let computed = module.attribute_nodes().find(|&(_, id)| !module.tree[id].is_literal);
        match computed {
            Some((_, id)) => Err(module.tree[id].error("an attribute's value must be a literal")),
            None => Ok(module),
        }
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    pub fn add(&mut self, start: Position, kind: Kind, end: Position) -> Id {
        let mut is_literal = matches!(kind, Kind::Literal(_) | Kind::Text(_) | Kind::Byte(_))
            || matches!(kind, Kind::Tuple(_) | Kind::Cons(..) | Kind::Binary(_) | Kind::Segment(_))
            || matches!(kind, Kind::Map { base: None, .. } | Kind::Pair(_, PairOp::Assoc, _));
        let mut height = 0;
        kind.each_child(|id| {
            let child = &self.tree[id];
            let continues_list =
                matches!((&kind, &child.kind), (Kind::Cons(_, tail), Kind::Cons(..)) if *tail == id);
            height = height.max(child.height.saturating_add(u16::from(!continues_list)));
            is_literal &= child.is_literal;
        });
        if u32::from(height) > MAX_DEPTH && self.error.is_none() {
            self.fail(too_deep(start.to(end)));
        }
        let (line, start, end) = (start.line(), start.offset(), end.offset());
        self.nesting.close(start, end);
        let node = Node { kind, start, end, line, height, is_literal, file: None, notes: None };
        self.tree.nodes.push(node);
        Id::new(self.tree.nodes.len() - 1)
    }

    pub fn values(&mut self, start: Position, ids: Ids, end: Position) -> Id {
        self.add(start, Kind::Values(ids), end)
    }

    pub fn list(&mut self, start: Position, heads: Ids, tail: Option<Id>, end: Position) -> Id {
        let mut list = tail.unwrap_or_else(|| self.add(end, Kind::Literal(self.nil), end));
        for head in heads.into_iter().rev() {
            list = self.add(start, Kind::Cons(head, list), end);
        }
        list
    }

    pub fn literal(&mut self, start: Position, decode: Decode, end: Position) -> Const {
        let spelling = &self.text[start.to(end)];
        if let Some(&known) = self.literals.get(spelling) {
            return known;
        }
        let value = decode(spelling).unwrap_or_else(|message| {
            self.fail(Error::new(start.to(end), message));
            self.nil
        });
        self.literals.insert(spelling, value);
        value
    }

    pub fn atom(&mut self, start: Position, end: Position) -> Atom {
        self.literal(start, literal::atom, end).as_atom().unwrap_or(self.file_key)
    }

    pub fn arity(&mut self, start: Position, end: Position) -> u32 {
        let arity = self.literal(start, literal::integer, end).as_integer().and_then(|n| n.to_u8());
        if arity.is_none() {
            self.fail(Error::new(start.to(end), "an arity is an integer from 0 to 255"));
        }
        arity.unwrap_or(0).into()
    }

    pub fn external_fun(module: Atom, name: Atom, arity: u32) -> Kind {
        Kind::Literal(Const::new(Constant::ExternalFun(Mfa { module, name, arity })))
    }

    pub fn string(&mut self, start: Position, end: Position) -> Kind {
        let spelling = &self.text[start.to(end)];
        let decode = || Atom::new(&literal::unquote(spelling));
        Kind::Text(*self.strings.entry(spelling).or_insert_with(decode))
    }

    pub fn variable(&mut self, start: Position, end: Position) -> Id {
        let spelling = &self.text[start.to(end)];
        let declare = || self.tree.names.push(spelling.into());
        let name = *self.names.entry(spelling).or_insert_with(declare);
        self.add(start, Kind::Variable(name), end)
    }

    pub fn byte(&mut self, start: Position, end: Position) -> Id {
        let digits = self.text[start.to(end)].bytes().skip(2).take_while(u8::is_ascii_digit);
        let byte = digits.fold(0, |byte, digit| byte * 10 + (digit - b'0'));
        self.add(start, Kind::Byte(byte), end)
    }

    /// `( node -| [annotations] )`, where `node` is the last node made before its annotations.
    pub fn annotate(&mut self, start: Position, id: Id, annotations: Ids, end: Position) -> Id {
        self.nesting.close(start.offset(), end.offset());
        let (mut line, mut file) = (None, None);
        let mut notes = self.tree[id].notes().to_vec();
        for annotation in annotations {
            if let Some(number) = self.line_in(annotation) {
                line.get_or_insert(number);
            } else if let Some(name) = self.file_in(annotation) {
                file = Some(name);
            } else if let Some(note) = self.tree.term(annotation) {
                notes.push(note);
            } else {
                self.fail(self.tree[annotation].error("an annotation must be a literal"));
            }
        }
        if notes.len() > MAX_NOTES {
            self.fail(Error::new(
                start.to(end),
                format!("this has more than {MAX_NOTES} annotations"),
            ));
            notes.clear();
        }
        self.tree.nodes.truncate(id.index() + 1);
        let node = &mut self.tree.nodes[id.index()];
        node.line = line.unwrap_or(node.line.max(start.line()));
        node.file = file.or(node.file);
        node.notes = (!notes.is_empty()).then(|| Const::list(notes, self.nil));
        id
    }

    /// `( node -| ['compiler_generated'] )`. An inner annotation says more, so it is kept instead.
    pub fn mark_generated(&mut self, start: Position, id: Id, end: Position) -> Id {
        self.nesting.close(start.offset(), end.offset());
        let node = &mut self.tree.nodes[id.index()];
        node.line = node.line.max(start.line());
        node.notes.get_or_insert(self.generated);
        id
    }

    /// `Line` or `{Line, Column}`.
    fn line_in(&self, annotation: Id) -> Option<u32> {
        let number = match &self.tree[annotation].kind {
            Kind::Tuple(parts) if parts.len() == 2 => parts[0],
            _ => annotation,
        };
        let Kind::Literal(number) = self.tree[number].kind else { return None };
        Some(number.as_integer()?.to_u32().unwrap_or(0))
    }

    fn file_in(&self, annotation: Id) -> Option<Atom> {
        let Kind::Tuple(parts) = &self.tree[annotation].kind else { return None };
        let [key, name] = **parts else { return None };
        match self.tree[name].kind {
            _ if self.tree.atom(key) != Some(self.file_key) => None,
            Kind::Text(text) => Some(text),
            _ => text_of(self.tree.term(name)?),
        }
    }
}
