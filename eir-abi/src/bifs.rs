//! Every BIF that has a native version. The linker and the manual both read this table.

use crate::helpers::Helper;

#[derive(Debug)]
pub struct Bif {
    pub module: &'static str,
    pub name: &'static str,
    pub arity: u8,
    pub native: Native,
    /// What a call that succeeds gives.
    pub yields: Yields,
}

#[derive(Clone, Copy, Debug)]
pub enum Native {
    /// The linker expands it into operations of the IR.
    Inline,
    /// A helper from terms to a term, which fails exactly when the BIF raises.
    Total(&'static Helper),
    /// A helper that may also fail for want of a case, or because the work is long. The VM then
    /// makes the call.
    Partial(&'static Helper),
    /// The prelude's function `'module:name'`.
    Prelude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    Any,
    Atom,
    Boolean,
    Integer,
    /// A small integer that is not negative.
    Size,
    Float,
    Binary,
    Bitstring,
    List,
    Tuple,
    Map,
}

/// Declares a group of rows as `ALL`.
#[macro_export]
macro_rules! bifs {
    ($($module:literal $name:literal / $arity:literal = $native:expr => $yields:ident;)*) => {
        use $crate::bifs::Native::*;
        pub static ALL: &[$crate::bifs::Bif] = &[$($crate::bifs::Bif {
            module: $module,
            name: $name,
            arity: $arity,
            native: $native,
            yields: $crate::bifs::Yields::$yields,
        }),*];
    };
}

mod bits;
mod inline;
mod terms;

pub fn all() -> impl Iterator<Item = &'static Bif> {
    [inline::ALL, terms::ALL, bits::ALL].into_iter().flatten()
}
