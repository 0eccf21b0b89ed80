//! The syntax tree. It is one flat table, so no depth of nesting makes dropping it recurse.
//! Patterns and expressions share their nodes.

use crate::Error;
use cranelift_entity::{PrimaryMap, entity_impl};
use eir_ir::{Atom, Const, Constant, Mfa};
use smallvec::SmallVec;
use std::ops::Index;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(u32);
entity_impl!(Id, "node");

/// The name of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);
entity_impl!(Name, "name");

pub type Ids = SmallVec<Id, 4>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairOp {
    Assoc,
    Exact,
    /// In a native record.
    Field,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Const),
    /// A string in double quotes. OTP prints them only as file names.
    Text(Atom),
    Variable(Name),
    /// `'f'/1`
    Function(Atom, u32),
    Values(Ids),
    Tuple(Ids),
    Cons(Id, Id),
    Alias(Id, Id),
    /// Of `Segment` and `Byte` nodes.
    Binary(Ids),
    /// Value, size, unit, type and flags.
    Segment([Id; 5]),
    Byte(u8),
    Map {
        pairs: Ids,
        base: Option<Id>,
    },
    Pair(Id, PairOp, Id),
    /// `name` is a `Values` of no atom (any record), a name, or a module and a name. `fields` is a
    /// `Values` of pairs.
    Record {
        base: Option<Id>,
        name: Id,
        fields: Id,
    },
    Fun {
        params: Ids,
        body: Id,
    },
    Let {
        vars: Id,
        value: Id,
        body: Id,
    },
    Letrec {
        definitions: Ids,
        body: Id,
    },
    /// A function's name and its fun, or an attribute's name and its value.
    Definition(Id, Id),
    Case {
        subject: Id,
        clauses: Ids,
    },
    Clause {
        patterns: Id,
        guard: Id,
        body: Id,
    },
    /// `clauses` is a `Values`.
    Receive {
        clauses: Id,
        timeout: Id,
        action: Id,
    },
    Apply {
        fun: Id,
        args: Ids,
    },
    /// `args` is a `Values`.
    Call {
        module: Id,
        name: Id,
        args: Id,
    },
    Primop {
        name: Id,
        args: Ids,
    },
    /// The protected expression, its variables, the body, the exception's variables, the handler.
    Try([Id; 5]),
    Do(Id, Id),
    Catch(Id),
}

impl Kind {
    /// Visits the nodes directly below this one, in the order of the text.
    #[inline]
    pub fn each_child(&self, mut visit: impl FnMut(Id)) {
        let mut all = |ids: &[Id]| ids.iter().for_each(|&id| visit(id));
        match self {
            Kind::Literal(_) | Kind::Text(_) | Kind::Byte(_) => {}
            Kind::Variable(_) | Kind::Function(..) => {}
            Kind::Values(ids) | Kind::Tuple(ids) | Kind::Binary(ids) => all(ids),
            Kind::Segment(ids) | Kind::Try(ids) => all(ids),
            Kind::Catch(body) => all(&[*body]),
            Kind::Cons(a, b) | Kind::Alias(a, b) | Kind::Pair(a, _, b) => all(&[*a, *b]),
            Kind::Definition(a, b) | Kind::Do(a, b) => all(&[*a, *b]),
            Kind::Let { vars: a, value: b, body: c }
            | Kind::Clause { patterns: a, guard: b, body: c }
            | Kind::Receive { clauses: a, timeout: b, action: c }
            | Kind::Call { module: a, name: b, args: c } => all(&[*a, *b, *c]),
            Kind::Map { pairs, base } => {
                all(pairs);
                all(base.as_slice());
            }
            Kind::Record { base, name, fields } => {
                all(base.as_slice());
                all(&[*name, *fields]);
            }
            Kind::Fun { params: ids, body } | Kind::Letrec { definitions: ids, body } => {
                all(ids);
                all(&[*body]);
            }
            Kind::Case { subject: first, clauses: ids }
            | Kind::Apply { fun: first, args: ids }
            | Kind::Primop { name: first, args: ids } => {
                all(&[*first]);
                all(ids);
            }
        }
    }
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// In the Erlang or Elixir source. 0 if the text does not say.
    pub line: u32,
    /// The levels of nesting below it.
    pub height: u16,
    /// Whether it is data with only literals in it.
    pub is_literal: bool,
    pub file: Option<Atom>,
    /// A list of its annotations other than line and file.
    pub notes: Option<Const>,
}

impl Node {
    pub fn notes(&self) -> &'static [Const] {
        match self.notes.map(Const::get) {
            Some(Constant::List(notes, _)) => notes,
            _ => &[],
        }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.notes().iter().any(|note| note.as_atom().is_some_and(|atom| atom.as_str() == flag))
    }

    /// The value of the annotation `{key, Value}`.
    pub fn note(&self, key: &str) -> Option<Const> {
        self.notes().iter().find_map(|note| match note.as_tuple()? {
            [name, value] if name.as_atom()?.as_str() == key => Some(*value),
            _ => None,
        })
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.start as usize..self.end as usize, message)
    }
}

#[derive(Debug, Default)]
pub struct Tree {
    /// Children come before their parents.
    pub nodes: Vec<Node>,
    pub names: PrimaryMap<Name, Box<str>>,
}

impl Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Tree {
    /// The members of a value list. Any other node is a list of one.
    pub fn items<'a>(&'a self, id: &'a Id) -> &'a [Id] {
        match &self[*id].kind {
            Kind::Values(ids) => ids,
            _ => std::slice::from_ref(id),
        }
    }

    /// The heads of a chain of cons cells, and the first tail that is not one.
    pub fn spine(&self, mut id: Id) -> (Vec<Id>, Id) {
        let mut heads = Vec::new();
        while let Kind::Cons(head, tail) = self[id].kind {
            heads.push(head);
            id = tail;
        }
        (heads, id)
    }

    pub fn atom(&self, id: Id) -> Option<Atom> {
        if let Kind::Literal(literal) = self[id].kind { literal.as_atom() } else { None }
    }
}

/// `'f'/1 = fun ...`
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub name: Atom,
    pub arity: u32,
    pub fun: Id,
}

impl Tree {
    pub fn definitions<'a>(&'a self, ids: &'a [Id]) -> impl Iterator<Item = Definition> + 'a {
        ids.iter().filter_map(|&id| {
            let Kind::Definition(head, fun) = self[id].kind else { return None };
            let Kind::Function(name, arity) = self[head].kind else { return None };
            Some(Definition { name, arity, fun })
        })
    }
}

/// A parsed module.
#[derive(Debug)]
pub struct Module {
    pub(crate) tree: Tree,
    pub(crate) name: Atom,
    pub(crate) exports: Ids,
    pub(crate) attributes: Ids,
    pub(crate) definitions: Vec<Id>,
}

impl Module {
    pub fn name(&self) -> Atom {
        self.name
    }

    pub fn exports(&self) -> Vec<Mfa> {
        let function = |&id: &Id| match self.tree[id].kind {
            Kind::Function(name, arity) => Some(Mfa { module: self.name, name, arity }),
            _ => None,
        };
        self.exports.iter().filter_map(function).collect()
    }

    pub fn definitions(&self) -> Vec<Mfa> {
        let mfa = |Definition { name, arity, .. }| Mfa { module: self.name, name, arity };
        self.tree.definitions(&self.definitions).map(mfa).collect()
    }

    pub fn attributes(&self) -> Vec<(Atom, Const)> {
        let decode = |(name, value)| Some((name, self.tree.term(value)?));
        self.attribute_nodes().filter_map(decode).collect()
    }

    /// The value of the first attribute of this name. Others are not decoded, and they can be large.
    pub fn attribute(&self, name: &str) -> Option<Const> {
        self.tree.term(self.attribute_nodes().find(|(key, _)| key.as_str() == name)?.1)
    }

    pub(crate) fn attribute_nodes(&self) -> impl Iterator<Item = (Atom, Id)> {
        self.attributes.iter().filter_map(|&id| match self.tree[id].kind {
            Kind::Definition(key, value) => Some((self.tree.atom(key)?, value)),
            _ => None,
        })
    }
}
