//! The text of Core Erlang.

mod assemble;
pub(crate) mod constant;
mod lexer;
mod literal;
mod nesting;
mod print;
pub(crate) mod tree;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/syntax/grammar.rs"
);

pub use print::print;
pub use tree::Module;

use crate::Error;
use assemble::Assembler;
use lalrpop_util::ParseError;
use lexer::{Lexer, Position, Token};
use nesting::Nesting;
use std::ops::Range;

/// The longest text that is parsed. Elixir's largest module takes 21 MB.
pub const MAX_BYTES: usize = 256 << 20;
/// The most tokens in a text. A character of a string takes four, and a byte of a binary two.
pub const MAX_TOKENS: usize = 16_000_000;
/// How deep expressions may nest. The length of a list does not count.
pub const MAX_DEPTH: u32 = 10_000;

/// Reads a module as `core_pp:format/1` or `core_pp:format_all/1` prints it.
pub fn parse(text: &str) -> Result<Module, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::new(0..0, format!("the text is longer than {} MB", MAX_BYTES >> 20))
            .with_hint("split the module"));
    }
    lexer::check_length(text)?;
    let nesting = Nesting::default();
    let mut assembler = Assembler::new(text, &nesting);
    let parsed = grammar::ModuleParser::new().parse(&mut assembler, Lexer::new(text, &nesting));
    let outline = parsed.map_err(|error| explain(error, text))?;
    assembler.finish(*outline)
}

#[cold]
fn too_deep(span: Range<usize>) -> Error {
    Error::new(span, format!("this expression nests more than {MAX_DEPTH} levels deep"))
        .with_hint("split it into functions")
}

fn explain(error: ParseError<Position, Token, Box<Error>>, text: &str) -> Error {
    let (span, expected) = match error {
        ParseError::User { error } => return *error,
        ParseError::UnrecognizedEof { location, .. } => {
            return Error::new(location.to(location), "the text ends before the module does")
                .with_hint("the file may be truncated; generate it again with `erlc +to_core`");
        }
        ParseError::InvalidToken { location } => (location.to(location), Vec::new()),
        ParseError::ExtraToken { token: (start, _, end) } => (start.to(end), Vec::new()),
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            (start.to(end), expected)
        }
    };
    let found: String = text[span.clone()].chars().take(40).collect();
    let hint = match expected.len() {
        0 => "nothing may follow the module's `end`".to_owned(),
        _ if expected.iter().any(|token| token == "\"letrec\"") => "expected an expression".into(),
        _ => {
            let listed = expected.join(" or ").replace(" or generated", "");
            format!("expected {}", listed.replace('"', "`"))
        }
    };
    Error::new(span, format!("unexpected `{found}`")).with_hint(hint)
}
