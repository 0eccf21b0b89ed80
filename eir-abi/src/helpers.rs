//! The runtime's functions that generated code calls, by the C convention, as `eir_<name>`.
//!
//! A helper never collects, moves or raises. It says that it failed by returning `FAIL`.

/// How a helper treats the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It gets no context, so it cannot allocate, and its work is bounded.
    Pure,
    /// It gets the context first, with `hp` and `limit` current. It may allocate, and lowers
    /// `limit` for long work. Equal arguments give equal results, so calls may be merged or dropped.
    Allocates,
    /// As `Allocates`, but it changes memory or gives a fresh object, so each call stays in its place.
    Mutates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Term,
    /// A term or `FAIL`.
    Fallible,
    Word,
    Float,
    /// A word that is 0 or 1.
    Bool,
    /// An opened bitstring of the IR. The helper sees its term.
    Bin,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Helper {
    pub name: &'static str,
    pub access: Access,
    pub params: &'static [Kind],
    pub result: Kind,
}

/// Declares a group of helpers: one static for each, and `ALL`.
macro_rules! helpers {
    ($($(#[$doc:meta])* $id:ident = $access:ident $name:ident($($param:ident),*) -> $result:ident;)*) => {
        use super::{Access, Helper, Kind};
        $($(#[$doc])* pub static $id: Helper = Helper {
            name: stringify!($name),
            access: Access::$access,
            params: &[$(Kind::$param),*],
            result: Kind::$result,
        };)*
        pub static ALL: &[&Helper] = &[$(&$id),*];
    };
}

pub mod bits;
pub mod control;
pub mod terms;

pub fn all() -> impl Iterator<Item = &'static Helper> {
    [bits::ALL, control::ALL, terms::ALL].into_iter().flatten().copied()
}

impl Helper {
    pub fn named(name: &str) -> Option<&'static Helper> {
        all().find(|helper| helper.name == name)
    }

    pub fn symbol(&self) -> String {
        format!("eir_{}", self.name)
    }
}
