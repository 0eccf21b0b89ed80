//! Tokens. They carry no values: the assembler decodes each distinct spelling once.

use super::MAX_TOKENS;
use crate::Error;
use logos::Logos;
use std::ops::Range;

/// Far past what `MAX_DEPTH` allows. It stops the parser's stack from growing with such a text.
const MAX_OPEN: i32 = 100_000;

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
    count: usize,
    /// How many parentheses and braces are open. A string nests square brackets without limit.
    open: i32,
}

impl<'text> Lexer<'text> {
    pub fn new(text: &'text str) -> Lexer<'text> {
        let mut tokens = Token::lexer(text);
        tokens.bump(text.strip_prefix('\u{feff}').map_or(0, |rest| text.len() - rest.len()));
        Lexer { tokens, count: 0, open: 0 }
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

    #[cold]
    fn too_deep(&self) -> Error {
        Error::new(self.tokens.span(), format!("brackets nest more than {MAX_OPEN} levels deep"))
    }

    #[cold]
    fn too_long(&self) -> Error {
        Error::new(self.tokens.span(), format!("the text has more than {MAX_TOKENS} tokens"))
            .with_hint("split the module, or read large data from a file")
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
                Ok(_) if self.count == MAX_TOKENS => return Some(Err(self.too_long().into())),
                Ok(token) => {
                    self.count += 1;
                    self.open += i32::from(matches!(token, Token::OpenParen | Token::OpenBrace));
                    self.open -= i32::from(matches!(token, Token::CloseParen | Token::CloseBrace));
                    if self.open > MAX_OPEN {
                        return Some(Err(self.too_deep().into()));
                    }
                    let span = self.tokens.span();
                    let start = Position::new(span.start, line);
                    return Some(Ok((start, token, Position::new(span.end, 0))));
                }
            }
        }
    }
}
