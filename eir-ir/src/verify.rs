//! The rules that reachable code keeps between passes.
//!
//! At every stage:
//! - Each value is defined once, and its definition dominates its uses. No `unit` is used.
//! - An instruction has the arguments and the result type that its operation asks for.
//! - An edge passes values of its block's parameter types. No edge leads to a root.
//! - A branch tests a `bool`. A switch has distinct cases of its value's type, which are immediate if
//!   they are terms, an edge for each, and a default.
//! - A call passes what its callee takes. Its continuation takes what the callee returns, and its
//!   handler three terms; neither has another predecessor. A tail call has no handler.
//! - A match has terms as its values, and as many patterns in each clause. A clause binds each
//!   parameter of its body once; the body has no other predecessor. Each `next_clause` ends the retry
//!   block of one clause, whose body dominates it.
//! - Before `Cps`, a return or a tail call gives what the function returns.
//! - Each function that is exported, called or named by data is in the program, and in `Eir` so is the
//!   body of each fun.
//!
//! | Stage | Further rules |
//! |---|---|
//! | `Eir` | The only stage with matches, remote calls and unexpanded bit syntax. |
//! | `Cps` | Every call is a tail call. The only stage with frames and resumes; no two resumes share a selector. |
//! | `Low` | Only words, floats and truth values, and their operations. Calls are tail calls to a function or an address, with arguments that fit the registers. A return has no values, and nothing raises. The only stage with data, indirect calls and C functions; no two of their symbols are the same. |

mod code;
mod pattern;

use crate::text::{EndText, InstText};
use crate::{Block, Convention, DataItem, FuncName, Function, Program, Stage};
use rustc_hash::FxHashSet;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub function: Option<FuncName>,
    pub block: Option<Block>,
    /// The instruction or terminator at fault, as it prints.
    pub culprit: Option<String>,
    pub message: String,
}

impl VerifyError {
    fn new(function: Option<FuncName>, message: String) -> VerifyError {
        VerifyError { function, block: None, culprit: None, message }
    }

    /// Blames instruction number `index`, or the terminator if there is none of that number.
    fn at(function: &Function, block: Block, index: usize, message: String) -> VerifyError {
        let data = &function.blocks[block];
        let culprit = match data.insts.get(index) {
            Some(inst) => InstText(function, inst).to_string(),
            None => EndText(&data.end).to_string(),
        };
        VerifyError { culprit: Some(culprit), ..VerifyError::in_block(function, block, message) }
    }

    fn in_block(function: &Function, block: Block, message: String) -> VerifyError {
        VerifyError { block: Some(block), ..VerifyError::new(Some(function.name), message) }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.function.map_or(Ok(()), |function| write!(f, "{function}: "))?;
        self.block.map_or(Ok(()), |block| write!(f, "{block}: "))?;
        self.culprit.as_ref().map_or(Ok(()), |culprit| write!(f, "`{culprit}`: "))?;
        f.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}

/// Leaves the function with a message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

type Checked = Result<(), String>;

pub fn verify(program: &Program) -> Result<(), VerifyError> {
    for function in program.functions.values() {
        code::check(function, program.stage, Some(program))?;
    }
    check_names(program).map_err(|message| VerifyError::new(None, message))
}

/// Checks all that can be told without the rest of the program.
pub fn verify_function(function: &Function, stage: Stage) -> Result<(), VerifyError> {
    code::check(function, stage, None)
}

fn find(program: &Program, name: FuncName) -> Result<&Function, String> {
    program.functions.get(&name).ok_or_else(|| format!("{name} is not in the program"))
}

fn check_names(program: &Program) -> Checked {
    program.exports.iter().try_for_each(|&name| find(program, name).map(drop))?;
    let mut selectors = FxHashSet::default();
    let mut symbols = FxHashSet::default();
    for data in &program.data {
        ensure!(program.stage == Stage::Low, "stage {} has no data", program.stage);
        ensure!(symbols.insert(data.symbol), "the symbol {} is defined twice", data.symbol);
    }
    for item in program.data.iter().flat_map(|data| &data.items) {
        if let DataItem::Function(name) = item {
            find(program, *name)?;
        } else if let DataItem::Data(symbol) = item {
            ensure!(symbols.contains(symbol), "the data {symbol} is not in the program");
        }
    }
    for (&name, function) in &program.functions {
        ensure!(name == function.name, "{} is filed as {name}", function.name);
        for &(selector, _) in &function.resumes {
            ensure!(selectors.insert(selector), "{selector} resumes in two places");
        }
        if function.convention == Convention::C {
            ensure!(symbols.insert(name.mfa.name), "the symbol {} is defined twice", name.mfa.name);
        }
    }
    Ok(())
}
