//! What names mean at the point being lowered.

use crate::syntax::tree::{Definition, Id, Kind, Name, Tree};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use eir_ir::{Atom, Block, FuncName, Location, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// One binding of a variable. Unlike a name, it cannot be shadowed. Later ones are greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding(u32);
entity_impl!(Binding, "binding");

pub type FunctionKey = (Atom, u32);

/// A named function, which takes what it captures after its own arguments.
pub struct Lifted {
    pub name: FuncName,
    pub place: Location,
    pub arity: u32,
    pub fun: Id,
    pub captures: Vec<Binding>,
}

impl Lifted {
    pub fn new(name: FuncName, place: Location, of: Definition, captures: Vec<Binding>) -> Lifted {
        Lifted { name, place, arity: of.arity, fun: of.fun, captures }
    }
}

#[derive(Clone)]
pub enum Callable {
    Lifted(Rc<Lifted>),
    /// A block of the named function.
    Label(FuncName, Block),
    /// Defined within the code whose captures are being found.
    Inner,
}

enum Shadowed {
    Variable(Name, Option<Binding>),
    Function(FunctionKey, Option<Callable>),
}

pub struct Scope {
    variables: SecondaryMap<Name, Option<Binding>>,
    functions: FxHashMap<FunctionKey, Callable>,
    /// In the function being lowered.
    pub values: PrimaryMap<Binding, Value>,
    shadowed: Vec<Shadowed>,
}

impl Scope {
    pub fn new(tree: &Tree) -> Scope {
        Scope {
            variables: SecondaryMap::with_capacity(tree.names.len()),
            functions: FxHashMap::default(),
            values: PrimaryMap::new(),
            shadowed: Vec::new(),
        }
    }

    pub fn variable(&self, name: Name) -> Option<Binding> {
        self.variables[name]
    }

    pub fn function(&self, key: FunctionKey) -> Option<&Callable> {
        self.functions.get(&key)
    }

    pub fn bind(&mut self, name: Name, value: Value) {
        let previous = self.variables[name].replace(self.values.push(value));
        self.shadowed.push(Shadowed::Variable(name, previous));
    }

    pub fn bind_all(&mut self, tree: &Tree, variables: &[Id], values: impl Iterator<Item = Value>) {
        for (&variable, value) in variables.iter().zip(values) {
            if let Kind::Variable(name) = tree[variable].kind {
                self.bind(name, value);
            }
        }
    }

    pub fn define(&mut self, key: FunctionKey, callable: Callable) {
        let previous = self.functions.insert(key, callable);
        self.shadowed.push(Shadowed::Function(key, previous));
    }

    pub fn mark(&self) -> usize {
        self.shadowed.len()
    }

    /// Forgets the names bound since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for shadowed in self.shadowed.drain(mark..).rev() {
            match shadowed {
                Shadowed::Variable(name, previous) => self.variables[name] = previous,
                Shadowed::Function(key, Some(previous)) => _ = self.functions.insert(key, previous),
                Shadowed::Function(key, None) => _ = self.functions.remove(&key),
            }
        }
    }
}
