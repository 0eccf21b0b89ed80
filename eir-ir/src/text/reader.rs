//! A cursor over IR text. Only `end_line` and `skip_lines` move it to another line.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Both count from 1.
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ParseError {}

pub type Parsed<T> = Result<T, ParseError>;

/// A copy marks a place, to go back to or to blame. It never rests on a space or a comment.
#[derive(Clone, Copy)]
pub struct Reader<'t> {
    text: &'t str,
    rest: &'t str,
}

pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str) -> Reader<'t> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut reader = Reader { text, rest: text };
        reader.advance(0);
        reader
    }

    pub fn rest(&self) -> &'t str {
        self.rest
    }

    pub fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with('%') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Err(ParseError { line, column, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found: String = self.rest.chars().take_while(|c| !c.is_whitespace()).take(30).collect();
        match found.as_str() {
            "" if self.at_line_end() => self.error(format!("expected {what}, but the line ends")),
            _ => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    pub fn at(&self, symbol: &str) -> bool {
        self.rest.starts_with(symbol)
    }

    pub fn at_digit(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether an id such as `v7` comes next.
    pub fn at_id(&self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .is_some_and(|id| id.starts_with(|c: char| c.is_ascii_digit()))
    }

    fn at_line_end(&self) -> bool {
        self.rest.is_empty() || self.at("\n")
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        if found {
            self.advance(symbol.len());
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    pub fn skip_lines(&mut self) {
        while self.eat("\n") {}
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.at_line_end() {
            return self.expected("the end of the line");
        }
        self.skip_lines();
        Ok(())
    }

    pub fn take_while(&mut self, accept: impl FnMut(char) -> bool) -> &'t str {
        let taken = &self.rest[..self.rest.len() - self.rest.trim_start_matches(accept).len()];
        self.advance(taken.len());
        taken
    }

    /// Empty if no word comes next.
    pub fn word(&mut self) -> &'t str {
        self.take_while(is_word_char)
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        ahead.word() == keyword && self.eat(keyword)
    }

    /// A word or a signed number, as `T` reads it.
    pub fn token<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        let start = *self;
        let sign = usize::from(self.at("-") || self.at("+"));
        let length = self.rest.len() - self.rest[sign..].trim_start_matches(is_word_char).len();
        self.advance(length);
        start.rest[..length].parse().or_else(|_| start.expected(what))
    }

    /// The number in an id such as `v7`.
    pub fn id(&mut self, prefix: &str) -> Parsed<u32> {
        let start = *self;
        match self.word().strip_prefix(prefix).map(str::parse) {
            Some(Ok(number)) if number < u32::MAX => Ok(number),
            _ => start.expected(&format!("a name like `{prefix}1`")),
        }
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Text between two `quote`s, with the escapes that `Quoted` writes.
    pub fn quoted(&mut self, quote: char) -> Parsed<String> {
        let Some(mut rest) = self.rest.strip_prefix(quote) else {
            return self.expected(&format!("`{quote}`"));
        };
        let mut text = String::new();
        loop {
            let mut chars = rest.chars();
            let (c, after) = match chars.next() {
                None | Some('\n') => return self.error("this quote is never closed"),
                Some(c) if c == quote => {
                    self.advance(self.rest.len() - chars.as_str().len());
                    return Ok(text);
                }
                Some('\\') => match unescape(chars.as_str()) {
                    Some(escape) => escape,
                    None => return Reader { rest, ..*self }.error("unknown escape"),
                },
                Some(c) => (c, chars.as_str()),
            };
            text.push(c);
            rest = after;
        }
    }
}

fn unescape(text: &str) -> Option<(char, &str)> {
    if let Some(code) = text.strip_prefix("x{") {
        let (digits, rest) = code.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest));
    }
    let c = match text.chars().next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        c @ ('\\' | '\'' | '"') => c,
        _ => return None,
    };
    Some((c, &text[1..]))
}
