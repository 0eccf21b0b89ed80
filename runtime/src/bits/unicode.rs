//! UTF-8 text. Whatever could differ between versions of Unicode is left to the library.

use super::{Bits, STEP_BYTES, layout};
use crate::atoms;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};

/// The most bytes that one step takes a character at a time.
const STEP_TEXT: usize = 1 << 15;
const WORK_PER_BYTE: usize = 16;

fn bytes_of<'a>(binary: Term) -> Option<&'a [u8]> {
    Bits::of(binary)?.as_bytes().filter(|bytes| bytes.len() <= STEP_BYTES)
}

fn short_text<'a>(ctx: &mut Ctx, bytes: &'a [u8]) -> Option<&'a str> {
    let bytes = Some(bytes).filter(|bytes| bytes.len() <= STEP_TEXT)?;
    ctx.charge(bytes.len() * WORK_PER_BYTE);
    simdutf8::basic::from_utf8(bytes).ok()
}

/// Blocks that have no cases, or whose cases are the same in every Unicode from 14 on.
fn has_settled_case(character: char) -> bool {
    matches!(
        u32::from(character),
        ..0x180
            | 0x300..0x530
            | 0x590..0x1000
            | 0x1E00..0x1F00
            | 0x2000..0x2100
            | 0x3000..0xA000
            | 0xAC00..0xD7A4
            | 0x1F000..0x1FB00
    )
}

/// Letters and signs that never join a neighbour of the same sort into one grapheme, but for CR LF.
fn never_joins(character: i64) -> bool {
    matches!(
        character,
        0..0x300
            | 0x370..0x483
            | 0x48A..0x591
            | 0x5D0..0x5EB
            | 0x620..0x64B
            | 0x1E00..0x200B
            | 0x2010..0x20D0
            | 0x2100..0x2C00
            | 0x3000..0x302A
            | 0x3041..0x3097
            | 0x30A0..0x3100
            | 0x4E00..0xA000
            | 0xAC00..0xD7A4
            | 0xFF01..0xFF9E
            | 0x1F300..0x1F3FB
            | 0x1F400..0x1FB00
    )
}

#[inline]
fn change_case<I: Iterator<Item = char>>(
    ctx: &mut Ctx,
    string: Term,
    mode: Term,
    ascii: impl Fn(&u8) -> u8,
    unicode: impl Fn(char) -> I,
) -> Option<Term> {
    let bytes = bytes_of(string)?;
    if mode != atoms::default() && mode != atoms::ascii() {
        return None;
    }
    if mode == atoms::ascii() || bytes.is_ascii() {
        let (changed, out) = layout::new_binary(ctx, bytes.len());
        out.iter_mut().zip(bytes).for_each(|(out, byte)| *out = ascii(byte));
        return Some(changed);
    }
    let text = short_text(ctx, bytes).filter(|text| text.chars().all(has_settled_case))?;
    let mut changed = std::mem::take(&mut ctx.binaries.text);
    changed.clear();
    text.chars().for_each(|character| changed.extend(unicode(character)));
    let binary = layout::binary(ctx, changed.as_bytes());
    ctx.binaries.text = changed;
    Some(binary)
}

fn count_graphemes(ctx: &mut Ctx, string: Term) -> Option<usize> {
    let bytes = bytes_of(string)?;
    ctx.charge(bytes.len());
    let characters = if bytes.is_ascii() {
        bytes.len()
    } else {
        let text = short_text(ctx, bytes)?;
        text.chars()
            .try_fold(0, |count, next| never_joins(u32::from(next).into()).then_some(count + 1))?
    };
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    Some(characters - pairs.filter(|&pair| pair == (&b'\r', &b'\n')).count())
}

/// Decodes the last characters before `end` onto `tail`.
fn prepend_characters(ctx: &mut Ctx, utf8: Term, end: Term, tail: Term) -> Option<Term> {
    let (bits, end) = (Bits::of(utf8)?, end.as_small()? as usize);
    let mut start = end.saturating_sub(STEP_TEXT);
    while start > 0 && bits.word(start * 8, 2) == 0b10 {
        start += 1;
    }
    let bytes = bits.part(start * 8..end * 8).to_bytes()?;
    let text = simdutf8::basic::from_utf8(&bytes).ok()?;
    let list = ctx.list(text.chars().map(|next| Term::small(u32::from(next).into())), tail);
    Some(if start == 0 { list } else { ctx.tuple(&[Term::small(start as i64), list]) })
}

export! {
    pub fn is_ascii(ctx: &mut Ctx, binary: Term) -> Term {
        let bytes = bytes_of(binary).inspect(|bytes| ctx.charge(bytes.len() / 4));
        Term::boolean(bytes.is_some_and(<[u8]>::is_ascii))
    }

    pub fn utf8_to_list(ctx: &mut Ctx, utf8: Term, end: Term, tail: Term) -> Fallible {
        prepend_characters(ctx, utf8, end, tail).into()
    }

    pub fn stands_alone(character: Term) -> Term {
        Term::boolean(character.as_small().is_some_and(never_joins))
    }

    pub fn string_length(ctx: &mut Ctx, string: Term) -> Fallible {
        count_graphemes(ctx, string).map(|count| Term::small(count as i64)).into()
    }

    pub fn downcase(ctx: &mut Ctx, string: Term) -> Fallible {
        downcase_as(ctx, string, atoms::default())
    }

    pub fn downcase_as(ctx: &mut Ctx, string: Term, mode: Term) -> Fallible {
        change_case(ctx, string, mode, u8::to_ascii_lowercase, char::to_lowercase).into()
    }

    pub fn upcase(ctx: &mut Ctx, string: Term) -> Fallible {
        upcase_as(ctx, string, atoms::default())
    }

    pub fn upcase_as(ctx: &mut Ctx, string: Term, mode: Term) -> Fallible {
        change_case(ctx, string, mode, u8::to_ascii_uppercase, char::to_uppercase).into()
    }
}
