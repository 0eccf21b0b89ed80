//! Interned names and source positions. They are `Copy`, and mean the same in every function, so code
//! moves between modules unchanged. They hash by address: never let a hash map's order reach output.

use internment::Intern;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atom(Intern<String>);

impl Atom {
    pub fn new(text: &str) -> Atom {
        Atom(Intern::from_ref(text))
    }

    pub fn as_str(self) -> &'static str {
        self.0.as_ref()
    }
}

impl Ord for Atom {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Atom {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A function as Erlang names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mfa {
    pub module: Atom,
    pub name: Atom,
    pub arity: u32,
}

impl Mfa {
    pub fn new(module: &str, name: &str, arity: u32) -> Mfa {
        Mfa { module: Atom::new(module), name: Atom::new(name), arity }
    }
}

/// A function of the IR. Variant 0 is the function as written; passes number their copies from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncName {
    pub mfa: Mfa,
    pub variant: u32,
}

impl From<Mfa> for FuncName {
    fn from(mfa: Mfa) -> FuncName {
        FuncName { mfa, variant: 0 }
    }
}

/// A place in the user's source, as a stack trace would show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub function: Mfa,
    pub file: Option<Atom>,
    /// 0 if unknown.
    pub line: u32,
    /// The call that this code was inlined at, unless that was a tail call.
    pub caller: Loc,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc(Option<Intern<Location>>);

impl Loc {
    pub const NONE: Loc = Loc(None);

    pub fn new(location: Location) -> Loc {
        Loc(Some(Intern::new(location)))
    }

    pub fn get(self) -> Option<&'static Location> {
        self.0.map(Intern::as_ref)
    }

    /// This place, then the places that it was inlined at.
    pub fn frames(self) -> impl Iterator<Item = &'static Location> {
        std::iter::successors(self.get(), |location| location.caller.get())
    }
}

/// One `fun` expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LambdaInfo {
    /// It takes the captured term first, `[]` if there is none, and then `arity` arguments.
    pub body: FuncName,
    pub arity: u32,
    pub has_env: bool,
    /// The number under which its module gives a template of the fun, if the module was prepared.
    pub site: Option<u32>,
    /// Only the BEAM can run it, so `body` names no function.
    pub on_beam: bool,
}

pub type Lambda = Intern<LambdaInfo>;
