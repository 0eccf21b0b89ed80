//! Tokens. They carry no values: the assembler decodes each distinct spelling once.

use super::nesting::Nesting;
use super::{MAX_TOKENS, too_deep};
use crate::Error;
use logos::Logos;
use std::ops::Range;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C]+")]
#[repr(u64)]
#[rustfmt::skip]
pub enum Token {
    #[token("module")] Module,
    #[token("attributes")] Attributes,
    #[token("do")] Do,
    #[token("let")] Let,
    #[token("letrec")] Letrec,
    #[token("in")] In,
    #[token("apply")] Apply,
    #[token("call")] Call,
    #[token("primop")] Primop,
    #[token("case")] Case,
    #[token("of")] Of,
    #[token("end")] End,
    #[token("when")] When,
    #[token("fun")] Fun,
    #[token("try")] Try,
    #[token("catch")] Catch,
    #[token("receive")] Receive,
    #[token("after")] After,
    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("<")] OpenAngle,
    #[token(">")] CloseAngle,
    #[token("|")] Bar,
    #[token(",")] Comma,
    #[token("=")] Equals,
    #[token("/")] Slash,
    #[token(":")] Colon,
    #[token("#")] Hash,
    #[token("~")] Tilde,
    #[token("->")] Arrow,
    #[token("-|")] Annotate,
    /// The commonest annotation, with the parenthesis that closes it.
    #[token("-| ['compiler_generated'] )")] Generated,
    #[token("=>")] Assoc,
    #[token(":=")] Exact,
    #[token("'", |lexer| quoted(lexer, b'\''))] Atom,
    #[token("\"", |lexer| quoted(lexer, b'"'))] String,
    #[regex(r"[+-]?[0-9]+(#[0-9a-fA-F]+)?")]
    #[regex(r"\$([^\\]|\\([0-7]{1,3}|\^[ -~]|[^0-7^]))")] Integer,
    #[regex(r"[+-]?[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?")] Float,
    #[regex(r"[A-Z_À-Þ]", variable)] Variable,
    /// A whole segment, as each byte of a literal binary is printed.
    #[regex(r"#<(1?[0-9]?[0-9]|2[0-4][0-9]|25[0-5])>\(8,1,'integer',\['unsigned'\|\['big'\]\]\)")] Byte,
    #[token("%", comment)] Comment,
    /// No rule takes it, so that a misspelt keyword is reported whole.
    #[regex("[a-z][a-zA-Z0-9_]*", priority = 1)] Word,
}

impl Token {
    /// Whether an expression can nest through it. The tail of a list does not count as nesting.
    fn opens(self, previous: Token) -> bool {
        use Token::*;
        match self {
            OpenBracket => previous != Bar,
            OpenParen | OpenBrace | OpenAngle | Tilde | Equals => true,
            Do | Letrec | Apply | Call | Primop | Case | Try | Catch | Receive | Arrow => true,
            _ => false,
        }
    }
}

fn tokens(text: &str) -> logos::Lexer<'_, Token> {
    let mut tokens = Token::lexer(text);
    tokens.bump(text.strip_prefix('\u{feff}').map_or(0, |rest| text.len() - rest.len()));
    tokens
}

/// Counts before anything is built, so that a refusal takes no memory.
pub fn check_length(text: &str) -> Result<(), Error> {
    if text.len() <= MAX_TOKENS {
        return Ok(());
    }
    let valid = tokens(text).spanned().take_while(|(token, _)| token.is_ok());
    match valid.filter(|(token, _)| *token != Ok(Token::Comment)).nth(MAX_TOKENS) {
        Some((_, span)) => {
            Err(Error::new(span, format!("the text has more than {MAX_TOKENS} tokens"))
                .with_hint("split the module, or read large data from a file"))
        }
        None => Ok(()),
    }
}

fn quoted(lexer: &mut logos::Lexer<Token>, quote: u8) -> bool {
    let rest = lexer.remainder().as_bytes();
    let mut at = 0;
    while let Some(&byte) = rest.get(at) {
        if byte == quote {
            lexer.bump(at + 1);
            return true;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    false
}

/// A variable's name is printed unquoted whatever it holds, so it runs up to the next delimiter.
fn variable(lexer: &mut logos::Lexer<Token>) {
    let rest = lexer.remainder().as_bytes();
    let ends = |at: &usize| match rest[*at] {
        b'-' => matches!(rest.get(at + 1), Some(b'>' | b'|')),
        ..=b' ' | b'(' | b')' | b'{' | b'}' | b'[' | b']' | b'<' | b'>' | b',' | b'|' => true,
        b'=' | b':' | b'#' | b'~' | b'%' | b'\'' | b'"' => true,
        _ => false,
    };
    lexer.bump((0..rest.len()).find(ends).unwrap_or(rest.len()));
}

fn comment(lexer: &mut logos::Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
}

/// An offset and a line. Like a `Token` it is one whole word: the parser copies them all the time,
/// and a copy stalls on narrower stores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position(u64);

impl Position {
    fn new(offset: usize, line: u32) -> Position {
        Position(offset as u64 | u64::from(line) << 32)
    }

    pub fn offset(self) -> u32 {
        self.0 as u32
    }

    /// From a `%% Line N` comment just before this token, or 0.
    pub fn line(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn to(self, end: Position) -> Range<usize> {
        self.offset() as usize..end.offset() as usize
    }
}

pub struct Lexer<'text> {
    tokens: logos::Lexer<'text, Token>,
    nesting: &'text Nesting,
    previous: Token,
}

impl<'text> Lexer<'text> {
    pub fn new(text: &'text str, nesting: &'text Nesting) -> Lexer<'text> {
        Lexer { tokens: tokens(text), nesting, previous: Token::Comment }
    }

    #[cold]
    fn bad_token(&self) -> Error {
        let start = self.tokens.span().start;
        let first = self.tokens.source()[start..].chars().next().unwrap_or_default();
        let span = start..start + first.len_utf8();
        match first {
            '\'' | '"' => Error::new(span, "this quote is never closed")
                .with_hint("the file may be truncated; generate it again with `erlc +to_core`"),
            _ => Error::new(span, format!("unexpected character {first:?}")),
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Result<(Position, Token, Position), Box<Error>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut line = 0;
        loop {
            match self.tokens.next()? {
                Err(()) => return Some(Err(self.bad_token().into())),
                Ok(Token::Comment) => {
                    let number = self.tokens.slice().strip_prefix("%% Line ");
                    line = number.and_then(|text| text.trim_end().parse().ok()).unwrap_or(line);
                }
                Ok(token) => {
                    let span = self.tokens.span();
                    if token.opens(self.previous) && !self.nesting.open(span.start as u32) {
                        return Some(Err(too_deep(span).into()));
                    }
                    self.previous = token;
                    let start = Position::new(span.start, line);
                    return Some(Ok((start, token, Position::new(span.end, 0))));
                }
            }
        }
    }
}
