//! The values of atom, string and number tokens.

use eir_ir::Const;
use num_bigint::BigInt;
use std::iter::Peekable;
use std::str::Chars;

const MAX_ATOM_LENGTH: usize = 255;
/// A little more than the largest integer of a current VM has.
const MAX_DIGITS: usize = 1_300_000;

/// The text between the quotes of a token.
pub fn unquote(token: &str) -> String {
    let mut chars = token[1..token.len() - 1].chars().peekable();
    std::iter::from_fn(|| character(&mut chars)).collect()
}

fn character(chars: &mut Peekable<Chars>) -> Option<char> {
    let first = chars.next()?;
    if first != '\\' {
        return Some(first);
    }
    Some(match chars.next()? {
        digit @ '0'..='7' => {
            let more = std::iter::from_fn(|| chars.next_if(|next| next.is_digit(8))).take(2);
            let digits = std::iter::once(digit).chain(more).filter_map(|digit| digit.to_digit(8));
            char::from_u32(digits.fold(0, |code, digit| code * 8 + digit))?
        }
        '^' => char::from(chars.next()? as u8 & 31),
        'b' => '\x08',
        'd' => '\x7f',
        'e' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        's' => ' ',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    })
}

pub fn atom(token: &str) -> Result<Const, &'static str> {
    let text = unquote(token);
    if text.chars().count() > MAX_ATOM_LENGTH {
        return Err("this atom is longer than 255 characters");
    }
    Ok(Const::atom(&text))
}

pub fn float(token: &str) -> Result<Const, &'static str> {
    let value = token.parse().ok().filter(|value: &f64| value.is_finite());
    value.map(Const::float).ok_or("this float is out of range")
}

pub fn integer(token: &str) -> Result<Const, &'static str> {
    if token.len() > MAX_DIGITS {
        return Err("this integer has more than 1300000 digits");
    }
    let value = match (token.strip_prefix('$'), token.split_once('#')) {
        (Some(rest), _) => character(&mut rest.chars().peekable()).map(|c| u32::from(c).into()),
        (None, Some((base, digits))) => (base.parse().ok())
            .filter(|base| (2..=16).contains(base))
            .and_then(|base| BigInt::parse_bytes(digits.as_bytes(), base)),
        (None, None) => token.parse().ok(),
    };
    value.map(Const::integer).ok_or("this integer is malformed")
}
