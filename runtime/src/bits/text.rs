//! Numbers and atoms to and from binaries and strings. All of these leave to the VM whatever raises.

use super::names::{existing_atom, with_name};
use super::{Bits, floats, layout};
use crate::atoms;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use crate::terms::integer::{self, Int};
use dashu_int::UBig;

/// Longer numbers take more than a step to convert.
const MAX_DIGITS: usize = 1 << 12;
const MAX_BIG_WORDS: usize = MAX_DIGITS / 16;

const MAX_OPTIONS: usize = 4;
const DEFAULT_DECIMALS: i64 = 20;

/// What a conversion to or from text costs, in units of work.
const WORK: usize = 64;

const DECIMAL: Term = Term::small(10);

/// Makes a term of text.
trait Output: Fn(&mut Ctx, &str) -> Term {}
impl<F: Fn(&mut Ctx, &str) -> Term> Output for F {}

#[inline]
fn to_binary(ctx: &mut Ctx, text: &str) -> Term {
    layout::binary(ctx, text.as_bytes())
}

#[inline]
fn to_list(ctx: &mut Ctx, text: &str) -> Term {
    ctx.list(text.chars().map(|next| Term::small(u32::from(next).into())), Term::NIL)
}

/// Has `write` fill a buffer that is kept between calls.
#[inline]
fn written(
    ctx: &mut Ctx,
    output: impl Output,
    write: impl FnOnce(&mut String) -> Option<()>,
) -> Option<Term> {
    let mut text = std::mem::take(&mut ctx.binaries.text);
    text.clear();
    let term = write(&mut text).map(|()| output(ctx, &text));
    ctx.binaries.text = text;
    ctx.charge(WORK);
    term
}

#[inline]
fn from_binary(
    ctx: &mut Ctx,
    binary: Term,
    parse: impl FnOnce(&mut Ctx, &[u8]) -> Option<Term>,
) -> Fallible {
    let bits = Bits::of(binary).filter(|bits| bits.len() <= MAX_DIGITS * 8);
    ctx.charge(WORK);
    bits.and_then(|bits| parse(ctx, &bits.to_bytes()?)).into()
}

fn from_list(
    ctx: &mut Ctx,
    list: Term,
    parse: impl FnOnce(&mut Ctx, &[u8]) -> Option<Term>,
) -> Fallible {
    let mut text = std::mem::take(&mut ctx.binaries.text);
    text.clear();
    let mut elements = list.elements();
    let is_ascii = elements.by_ref().take(MAX_DIGITS).all(|element| {
        let byte = element.as_small().and_then(|code| u8::try_from(code).ok());
        byte.filter(u8::is_ascii).map(|byte| text.push(byte.into())).is_some()
    });
    ctx.charge(WORK + text.len() * 8);
    let term = (is_ascii && elements.rest.is_nil()).then(|| parse(ctx, text.as_bytes()));
    ctx.binaries.text = text;
    term.flatten().into()
}

fn radix(base: Term) -> Option<u32> {
    base.as_small().filter(|base| (2..=36).contains(base)).map(|base| base as u32)
}

#[inline]
fn write_integer(ctx: &mut Ctx, term: Term, base: Term, output: impl Output) -> Option<Term> {
    let Some(value) = term.as_small() else {
        let words =
            term.as_big().map(|(_, digits)| digits.len()).filter(|&n| n <= MAX_BIG_WORDS)?;
        ctx.charge(WORK * 8 * words + words * words * 8);
        let big = Int::of(term)?;
        let sign = if big.negative { "-" } else { "" };
        let text = format!("{sign}{:#}", big.magnitude().in_radix(radix(base)? as _));
        return Some(output(ctx, &text));
    };
    if base == DECIMAL {
        return Some(output(ctx, itoa::Buffer::new().format(value)));
    }
    let (radix, magnitude) = (u64::from(radix(base)?), value.unsigned_abs());
    let (mut digits, mut count, mut rest) = ([0; 64], 0, magnitude);
    while count == 0 || rest > 0 {
        digits[count] = (rest % radix) as u32;
        (count, rest) = (count + 1, rest / radix);
    }
    written(ctx, output, |text| {
        text.extend((value < 0).then_some('-'));
        let digits = digits[..count].iter().rev().filter_map(|&digit| char::from_digit(digit, 36));
        text.extend(digits.map(|digit| digit.to_ascii_uppercase()));
        Some(())
    })
}

#[inline]
fn parse_integer(ctx: &mut Ctx, text: &[u8], base: Term) -> Option<Term> {
    let (radix, negative) = (radix(base)?, *text.first()? == b'-');
    let digits = if negative || text[0] == b'+' { &text[1..] } else { text };
    let digit = |byte: u8| char::from(byte).to_digit(radix);
    // So many digits fit a small integer in this radix.
    let short = if radix <= 10 { 17 } else { 11 };
    if (1..=short).contains(&digits.len()) {
        let next = |value, &byte| Some(value * i64::from(radix) + i64::from(digit(byte)?));
        let value = digits.iter().try_fold(0, next)?;
        return Some(Term::small(if negative { -value } else { value }));
    }
    // The library would also take underscores.
    let text =
        str::from_utf8(digits).ok().filter(|_| digits.iter().all(|&b| digit(b).is_some()))?;
    ctx.charge(WORK * text.len());
    integer::from_digits(ctx, negative, UBig::from_str_radix(text, radix).ok()?.as_words())
}

#[inline]
fn write_float(ctx: &mut Ctx, float: Term, options: Term, output: impl Output) -> Option<Term> {
    let (value, mut options) = (float.as_float()?, options.elements());
    let (mut form, mut compact) = (None, false);
    for option in options.by_ref().take(MAX_OPTIONS) {
        if option == atoms::compact() {
            compact = true;
        } else if form.replace(option).is_some() {
            return None;
        }
    }
    written(ctx, output, |text| match form.map(|form| (form, form.as_tuple())) {
        _ if !options.rest.is_nil() => None,
        None => floats::write_scientific(value, DEFAULT_DECIMALS, text),
        Some((form, _)) if form == atoms::short() => {
            floats::write_short(value, text);
            Some(())
        }
        Some((_, Some(&[tag, decimals]))) if tag == atoms::decimals() => {
            floats::write_decimals(value, decimals.as_small()?, compact, text)
        }
        Some((_, Some(&[tag, decimals]))) if tag == atoms::scientific() => {
            floats::write_scientific(value, decimals.as_small()?, text)
        }
        Some(_) => None,
    })
}

#[inline]
fn parse_float(ctx: &mut Ctx, text: &[u8]) -> Option<Term> {
    floats::parse(text).map(|value| ctx.float(value))
}

/// Whether ASCII is all that the encoding shares with UTF-8, or `None` if there is no such encoding.
fn is_latin1(encoding: Term) -> Option<bool> {
    let is_utf8 = encoding == atoms::utf8() || encoding == atoms::unicode();
    (is_utf8 || encoding == atoms::latin1()).then_some(!is_utf8)
}

export! {
    pub fn integer_to_binary(ctx: &mut Ctx, integer: Term) -> Fallible {
        write_integer(ctx, integer, DECIMAL, to_binary).into()
    }

    pub fn integer_to_binary_in(ctx: &mut Ctx, integer: Term, base: Term) -> Fallible {
        write_integer(ctx, integer, base, to_binary).into()
    }

    pub fn integer_to_list(ctx: &mut Ctx, integer: Term) -> Fallible {
        integer_to_list_in(ctx, integer, DECIMAL)
    }

    pub fn integer_to_list_in(ctx: &mut Ctx, integer: Term, base: Term) -> Fallible {
        write_integer(ctx, integer, base, to_list).into()
    }

    pub fn binary_to_integer(ctx: &mut Ctx, binary: Term) -> Fallible {
        from_binary(ctx, binary, |ctx, text| parse_integer(ctx, text, DECIMAL))
    }

    pub fn binary_to_integer_in(ctx: &mut Ctx, binary: Term, base: Term) -> Fallible {
        from_binary(ctx, binary, |ctx, text| parse_integer(ctx, text, base))
    }

    pub fn list_to_integer(ctx: &mut Ctx, list: Term) -> Fallible {
        list_to_integer_in(ctx, list, DECIMAL)
    }

    pub fn list_to_integer_in(ctx: &mut Ctx, list: Term, base: Term) -> Fallible {
        from_list(ctx, list, |ctx, text| parse_integer(ctx, text, base))
    }

    pub fn float_to_binary(ctx: &mut Ctx, float: Term) -> Fallible {
        float_to_binary_as(ctx, float, Term::NIL)
    }

    pub fn float_to_binary_as(ctx: &mut Ctx, float: Term, options: Term) -> Fallible {
        write_float(ctx, float, options, to_binary).into()
    }

    pub fn float_to_list(ctx: &mut Ctx, float: Term) -> Fallible {
        float_to_list_as(ctx, float, Term::NIL)
    }

    pub fn float_to_list_as(ctx: &mut Ctx, float: Term, options: Term) -> Fallible {
        write_float(ctx, float, options, to_list).into()
    }

    pub fn binary_to_float(ctx: &mut Ctx, binary: Term) -> Fallible {
        from_binary(ctx, binary, parse_float)
    }

    pub fn list_to_float(ctx: &mut Ctx, list: Term) -> Fallible {
        from_list(ctx, list, parse_float)
    }

    pub fn atom_to_binary(ctx: &mut Ctx, atom: Term) -> Fallible {
        atom_to_binary_as(ctx, atom, atoms::utf8())
    }

    pub fn atom_to_binary_as(ctx: &mut Ctx, atom: Term, encoding: Term) -> Fallible {
        let encode = |ctx: &mut Ctx, name: &str| {
            (!is_latin1(encoding)? || name.is_ascii()).then(|| to_binary(ctx, name))
        };
        with_name(ctx, atom, encode).into()
    }

    pub fn atom_to_list(ctx: &mut Ctx, atom: Term) -> Fallible {
        with_name(ctx, atom, |ctx, name| Some(to_list(ctx, name))).into()
    }

    pub fn binary_to_atom(ctx: &mut Ctx, binary: Term) -> Fallible {
        from_binary(ctx, binary, existing_atom)
    }

    pub fn binary_to_atom_as(ctx: &mut Ctx, binary: Term, encoding: Term) -> Fallible {
        is_latin1(encoding).map_or(Fallible::FAIL, |_| binary_to_atom(ctx, binary))
    }

    pub fn list_to_atom(ctx: &mut Ctx, list: Term) -> Fallible {
        from_list(ctx, list, existing_atom)
    }
}
