//! A set of functions: one module as written, or all that a library holds.

use crate::{Atom, FuncName, Function};
use indexmap::IndexMap;
use strum::{Display, EnumString};

/// Which rules a program keeps.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, PartialOrd, Ord)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// One module, with patterns and unresolved calls.
    #[default]
    Eir,
    /// Linked: no patterns, and every callee is a function of the program, a fun or the VM.
    Opt,
    /// Every call is a tail call.
    Cps,
    /// Only words, floats and truth values.
    Low,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub stage: Stage,
    /// A module's exports, or a library's ways in.
    pub exports: Vec<FuncName>,
    pub functions: IndexMap<FuncName, Function>,
    /// Lowered code only.
    pub data: Vec<Data>,
}

impl Program {
    pub fn add(&mut self, function: Function) {
        self.functions.insert(function.name, function);
    }
}

/// Static memory, aligned to a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub symbol: Atom,
    pub writable: bool,
    /// The runtime refers to it by name.
    pub public: bool,
    pub items: Vec<DataItem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataItem {
    Word(u64),
    /// Padded with zeros to whole words.
    Bytes(Vec<u8>),
    ZeroWords(usize),
    Data(Atom),
    Function(FuncName),
}
