//! Flattens iodata and chardata: one pass measures and a second fills. Either can pause, and then
//! gives the rest of its input as iodata, so that the prelude can take long work in steps.

#![allow(unsafe_code)]

use super::build::character;
use super::view::write_word;
use super::{Bits, layout};
use crate::collector::Reach;
use crate::ctx::{Ctx, short_loop};
use crate::term::{Fallible, Term};

// What the input holds. The prelude names the same numbers.
const BYTES: u8 = 0;
const BITS: u8 = 1;
/// Characters and UTF-8, which are flattened to UTF-8.
const UNICODE: u8 = 2;
/// Bytes, which are flattened to UTF-8.
const LATIN1: u8 = 3;

/// A step visits this many cells, and reading a cache line or so counts as one.
const STEP_CELLS: isize = 1 << 14;
const BITS_PER_CELL: usize = 256;
const WORK_PER_CELL: usize = 12;

/// A longer binary is read in pieces.
const PIECE_BITS: usize = 8 << 17;

trait Sink {
    /// Whether it reads the contents of binaries.
    const READS: bool;

    fn integer(&mut self, value: i64) -> Option<()>;
    fn bits(&mut self, bits: Bits) -> Option<()>;

    /// A quicker way to take a short binary, which is the first `bytes` of `words`. False if it declines.
    fn words(&mut self, words: &[[u8; 8]], bytes: usize) -> bool;
}

struct Measure<const KIND: u8> {
    bits: usize,
}

impl<const KIND: u8> Sink for Measure<KIND> {
    const READS: bool = KIND >= UNICODE;

    #[inline]
    fn words(&mut self, _: &[[u8; 8]], bytes: usize) -> bool {
        self.bits += if Self::READS { 0 } else { bytes * 8 };
        !Self::READS
    }

    #[inline]
    fn integer(&mut self, value: i64) -> Option<()> {
        let bytes = match KIND {
            UNICODE => character(value as u64)?.len_utf8(),
            LATIN1 => char::from(u8::try_from(value).ok()?).len_utf8(),
            _ => u8::try_from(value).ok().map(|_| 1)?,
        };
        self.bits += bytes * 8;
        Some(())
    }

    #[inline]
    fn bits(&mut self, bits: Bits) -> Option<()> {
        self.bits += bits.len();
        match KIND {
            BYTES => bits.is_binary().then_some(()),
            UNICODE => simdutf8::basic::from_utf8(&bits.to_bytes()?).ok().map(drop),
            LATIN1 => {
                self.bits += 8 * bits.to_bytes()?.iter().filter(|byte| !byte.is_ascii()).count();
                Some(())
            }
            _ => Some(()),
        }
    }
}

/// Takes only what has been measured.
struct Fill<'a, const KIND: u8> {
    out: &'a mut [u8],
    position: usize,
}

impl<const KIND: u8> Sink for Fill<'_, KIND> {
    const READS: bool = true;

    /// What it writes past the binary's end is overwritten by what follows.
    #[inline]
    fn words(&mut self, words: &[[u8; 8]], bytes: usize) -> bool {
        let (room, _) = self.out[self.position / 8..].as_chunks_mut();
        if KIND == LATIN1 || !self.position.is_multiple_of(8) || room.len() < words.len() {
            return false;
        }
        for (to, &word) in room.iter_mut().zip(words) {
            *to = short_loop(u64::from_ne_bytes(word)).to_ne_bytes();
        }
        self.position += bytes * 8;
        true
    }

    #[inline]
    fn integer(&mut self, value: i64) -> Option<()> {
        let at = self.position / 8;
        if KIND >= UNICODE {
            self.position += character(value as u64)?.encode_utf8(&mut self.out[at..]).len() * 8;
            return Some(());
        }
        if KIND == BITS && !self.position.is_multiple_of(8) {
            write_word(self.out, self.position, 8, value as u64);
        } else {
            self.out[at] = value as u8;
        }
        self.position += 8;
        Some(())
    }

    #[inline]
    fn bits(&mut self, bits: Bits) -> Option<()> {
        if KIND == LATIN1 {
            return bits.to_bytes()?.iter().try_for_each(|&byte| self.integer(byte.into()));
        }
        bits.write(self.out, self.position);
        self.position += bits.len();
        Some(())
    }
}

/// Feeds `data` to the sink for about `cells` cells. Gives what remains, or `None` if it is malformed.
#[inline]
fn walk<S: Sink>(
    ctx: &mut Ctx,
    data: Term,
    cells: isize,
    reach: Reach,
    sink: &mut S,
) -> Option<Term> {
    let mut tails = std::mem::take(&mut ctx.binaries.terms);
    let mut fuel = cells;
    let rest = visit(data, reach, &mut tails, &mut fuel, sink).and_then(|current| {
        let current = if S::READS { read_piece(ctx, current, &mut fuel, sink)? } else { current };
        let Some((&last, others)) = tails.split_first() else { return Some(current) };
        let later = others.iter().fold(last, |later, &tail| ctx.cons(tail, later));
        Some(ctx.cons(current, later))
    });
    ctx.charge((cells - fuel) as usize * WORK_PER_CELL);
    tails.clear();
    ctx.binaries.terms = tails;
    rest
}

/// Stops at the end, when the fuel is spent, or at a long binary, and gives what comes next.
#[inline]
fn visit<S: Sink>(
    mut current: Term,
    reach: Reach,
    tails: &mut Vec<Term>,
    fuel: &mut isize,
    sink: &mut S,
) -> Option<Term> {
    while *fuel > 0 {
        *fuel -= 1;
        let cell = current.as_cons().inspect(|_| reach.prefetch(current.raw()));
        let (item, tail) = cell.unwrap_or((current, Term::NIL));
        if let Some(value) = item.as_small().filter(|_| item != current) {
            sink.integer(value)?;
        } else if !item.is_nil()
            && !layout::heap_words(item).is_some_and(|(words, bytes)| sink.words(words, bytes))
        {
            let bits = if item.as_cons().is_some() { None } else { Some(Bits::of(item)?) };
            let Some(bits) = bits.filter(|bits| !S::READS || bits.len() <= PIECE_BITS) else {
                // A pause turns tails into elements, where an integer would pass.
                if !tail.is_nil() {
                    tails.push(Some(tail).filter(|tail| !tail.is_immediate())?);
                }
                current = item;
                if bits.is_some() { break } else { continue }
            };
            sink.bits(bits)?;
            *fuel -= if S::READS { (bits.len() / BITS_PER_CELL) as isize } else { 0 };
        }
        current = if tail.is_nil() {
            let Some(next) = tails.pop() else { return Some(Term::NIL) };
            next
        } else {
            tail
        };
    }
    Some(current).filter(|current| current.as_small().is_none())
}

/// If `current` is a long binary, feeds its start to the sink, up to where a character could begin.
#[inline]
fn read_piece(
    ctx: &mut Ctx,
    current: Term,
    fuel: &mut isize,
    sink: &mut impl Sink,
) -> Option<Term> {
    let Some(bits) = Bits::of(current).filter(|bits| bits.len() > PIECE_BITS) else {
        return Some(current);
    };
    let mut ends = (1..=4).map(|back| PIECE_BITS - back * 8);
    let end = ends.find(|&end| bits.word(end, 2) != 0b10).unwrap_or(PIECE_BITS);
    sink.bits(bits.part(0..end))?;
    *fuel -= (end / BITS_PER_CELL) as isize;
    Some(layout::slice(ctx, current, end..bits.len()))
}

fn count(term: Term) -> usize {
    term.as_small().unwrap_or(0) as usize
}

fn paused(ctx: &mut Ctx, rest: Term, bits: usize) -> Term {
    ctx.tuple(&[rest, Term::small(bits as i64)])
}

fn join_as<const KIND: u8>(ctx: &mut Ctx, data: Term) -> Option<Term> {
    let mut measure = Measure::<KIND> { bits: 0 };
    let rest = walk(ctx, data, STEP_CELLS, Reach::NONE, &mut measure)?;
    if !rest.is_nil() || measure.bits > PIECE_BITS {
        return Some(paused(ctx, rest, measure.bits));
    }
    if Bits::of(data).is_some_and(|bits| bits.len() == measure.bits) {
        return Some(data);
    }
    let (binary, out) = layout::new_binary(ctx, measure.bits.div_ceil(8));
    walk(ctx, data, isize::MAX, Reach::NONE, &mut Fill::<KIND> { out, position: 0 })?;
    Some(if KIND == BITS { layout::slice(ctx, binary, 0..measure.bits) } else { binary })
}

fn measure_as<const KIND: u8>(ctx: &mut Ctx, data: Term, before: Term) -> Option<Term> {
    let mut measure = Measure::<KIND> { bits: count(before) };
    let rest = walk(ctx, data, STEP_CELLS, Reach::WIDE, &mut measure)?;
    let bits = Term::try_small(measure.bits as i64)?;
    Some(if rest.is_nil() { bits } else { paused(ctx, rest, measure.bits) })
}

fn fill_as<const KIND: u8>(ctx: &mut Ctx, data: Term, before: Term, binary: Term) -> Option<Term> {
    // SAFETY: the prelude passes a blank, which it shows to nobody until it is full.
    let out = unsafe { layout::unfinished(binary) };
    let mut fill = Fill::<KIND> { out, position: count(before) };
    let rest = walk(ctx, data, STEP_CELLS, Reach::WIDE, &mut fill)?;
    Some(if rest.is_nil() {
        layout::slice(ctx, binary, 0..fill.position)
    } else {
        paused(ctx, rest, fill.position)
    })
}

macro_rules! by_kind {
    ($kind:expr, $function:ident $args:tt) => {
        match count($kind) as u8 {
            BYTES => $function::<BYTES> $args,
            BITS => $function::<BITS> $args,
            UNICODE => $function::<UNICODE> $args,
            _ => $function::<LATIN1> $args,
        }
    };
}

export! {
    pub fn iodata_join(ctx: &mut Ctx, data: Term, kind: Term) -> Fallible {
        by_kind!(kind, join_as(ctx, data)).into()
    }

    pub fn iodata_measure(ctx: &mut Ctx, data: Term, before: Term, kind: Term) -> Fallible {
        by_kind!(kind, measure_as(ctx, data, before)).into()
    }

    pub fn iodata_blank(ctx: &mut Ctx, bits: Term) -> Term {
        layout::new_binary(ctx, count(bits).div_ceil(8)).0
    }

    pub fn iodata_fill(ctx: &mut Ctx, data: Term, before: Term, blank: Term, kind: Term) -> Fallible {
        by_kind!(kind, fill_as(ctx, data, before, blank)).into()
    }
}
