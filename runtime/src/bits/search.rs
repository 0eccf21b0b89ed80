//! `binary:match`, `matches` and `split`: the leftmost match wins, and of those the longest.

use super::{Bits, layout};
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use memchr::memmem;
use std::ops::Range;

// What to give. The prelude names the same numbers.
const PIECES: i64 = 1;
const NO_EMPTY_PIECES: i64 = 2;
const FIRST_ONLY: i64 = 4;

/// A step looks at this many bytes, divided by what each may cost, and finds at most so many matches.
const STEP_BYTES: usize = 1 << 18;
const STEP_MATCHES: usize = 1 << 12;

/// Past these, the VM's automaton is worth what it costs to build.
const MAX_PATTERNS: usize = 32;
const MAX_PATTERN_BYTES: usize = 1 << 10;

/// Below this many bytes, preparing a vectorised search takes longer than a plain one.
const SHORT_SUBJECT: usize = 64;

trait Finder {
    fn longest(&self) -> usize;

    /// What a byte of the subject may cost, where a plain scan costs 1.
    fn cost(&self) -> usize {
        1
    }

    /// The first match that starts before `limit`.
    fn find(&self, bytes: &[u8], limit: usize) -> Option<Range<usize>>;
}

impl Finder for u8 {
    fn longest(&self) -> usize {
        1
    }

    #[inline]
    fn find(&self, bytes: &[u8], limit: usize) -> Option<Range<usize>> {
        memchr::memchr(*self, &bytes[..limit]).map(|at| at..at + 1)
    }
}

impl Finder for memmem::Finder<'_> {
    fn longest(&self) -> usize {
        self.needle().len()
    }

    #[inline]
    fn find(&self, bytes: &[u8], limit: usize) -> Option<Range<usize>> {
        self.find(bytes).filter(|&at| at < limit).map(|at| at..at + self.longest())
    }
}

/// A few patterns, found by their first bytes.
struct Several<'a> {
    patterns: &'a [&'a [u8]],
    /// For each byte, a bit for each pattern that starts with it.
    starters: [u32; 256],
}

impl<'a> Several<'a> {
    fn new(patterns: &'a [&'a [u8]]) -> Several<'a> {
        let mut starters = [0; 256];
        for (index, pattern) in patterns.iter().enumerate() {
            starters[usize::from(pattern[0])] |= 1 << index;
        }
        Several { patterns, starters }
    }
}

impl Finder for Several<'_> {
    fn longest(&self) -> usize {
        self.patterns.iter().map(|pattern| pattern.len()).max().unwrap_or(1)
    }

    fn cost(&self) -> usize {
        4 + self.patterns.len() * (1 + self.longest() / 32)
    }

    #[inline]
    fn find(&self, bytes: &[u8], limit: usize) -> Option<Range<usize>> {
        bytes[..limit].iter().enumerate().find_map(|(at, &byte)| {
            let (mut candidates, mut longest) = (self.starters[usize::from(byte)], 0);
            while candidates != 0 {
                let pattern = self.patterns[candidates.trailing_zeros() as usize];
                if pattern.len() == 1 || bytes[at..].starts_with(pattern) {
                    longest = longest.max(pattern.len());
                }
                candidates &= candidates - 1;
            }
            (longest > 0).then_some(at..at + longest)
        })
    }
}

impl Finder for &[u8] {
    fn longest(&self) -> usize {
        self.len()
    }

    #[inline]
    fn find(&self, bytes: &[u8], limit: usize) -> Option<Range<usize>> {
        let found = (0..limit).find(|&at| bytes[at] == self[0] && bytes[at..].starts_with(self));
        found.map(|at| at..at + self.len())
    }
}

struct Search<'a> {
    subject: Term,
    /// Up to the end of the scope.
    bytes: &'a [u8],
    flags: i64,
    piece_start: usize,
    position: usize,
    /// What earlier steps found, last first.
    earlier: Term,
}

impl Search<'_> {
    fn step(mut self, ctx: &mut Ctx, finder: &impl Finder) -> Term {
        let mut found = std::mem::take(&mut ctx.binaries.terms);
        let start = self.position;
        let limit = self.bytes.len().min(start + STEP_BYTES / finder.cost());
        let window = &self.bytes[..self.bytes.len().min(limit + finder.longest() - 1)];
        let mut is_done = false;
        while self.position < limit && found.len() < STEP_MATCHES && !is_done {
            let Some(hit) = finder.find(&window[self.position..], limit - self.position) else {
                self.position = limit;
                break;
            };
            let hit = self.position + hit.start..self.position + hit.end;
            found.extend(self.item(ctx, &hit));
            (self.piece_start, self.position) = (hit.end, hit.end);
            is_done = self.flags & FIRST_ONLY != 0;
        }
        ctx.charge((self.position - start) * finder.cost().min(4) + found.len() * 16);
        let result = if is_done || self.position == self.bytes.len() {
            found.extend(self.piece(ctx, self.bytes.len()));
            ctx.list(found.drain(..), Term::NIL)
        } else {
            let earlier = ctx.list(found.drain(..).rev(), self.earlier);
            let [piece_start, position, end] =
                [self.piece_start, self.position, self.bytes.len()].map(small);
            ctx.tuple(&[piece_start, position, end, earlier])
        };
        ctx.binaries.terms = found;
        result
    }

    #[inline]
    fn item(&self, ctx: &mut Ctx, hit: &Range<usize>) -> Option<Term> {
        if self.flags & PIECES == 0 {
            return Some(ctx.tuple(&[small(hit.start), small(hit.len())]));
        }
        self.piece(ctx, hit.start)
    }

    #[inline]
    fn piece(&self, ctx: &mut Ctx, end: usize) -> Option<Term> {
        let is_dropped = end == self.piece_start && self.flags & NO_EMPTY_PIECES != 0;
        (self.flags & PIECES != 0 && !is_dropped)
            .then(|| layout::slice(ctx, self.subject, self.piece_start * 8..end * 8))
    }
}

fn small(count: usize) -> Term {
    Term::small(count as i64)
}

fn pattern_bytes<'a>(term: Term) -> Option<&'a [u8]> {
    Bits::of(term)?.as_bytes().filter(|bytes| (1..=MAX_PATTERN_BYTES).contains(&bytes.len()))
}

fn search_one(ctx: &mut Ctx, search: Search, pattern: &[u8]) -> Term {
    match pattern {
        [byte] => search.step(ctx, byte),
        _ if search.bytes.len() - search.position < SHORT_SUBJECT => search.step(ctx, &pattern),
        _ => search.step(ctx, &memmem::Finder::new(pattern)),
    }
}

fn search(ctx: &mut Ctx, subject: Term, pattern: Term, flags: Term, state: Term) -> Option<Term> {
    let &[piece_start, position, end, earlier] = state.as_tuple()? else { return None };
    let index = |term: Term| usize::try_from(term.as_small()?).ok();
    let bytes = Bits::of(subject)?.as_bytes()?.get(..index(end)?)?;
    let position = index(position).filter(|&position| position <= bytes.len())?;
    let (flags, piece_start) = (flags.as_small()?, index(piece_start)?);
    let search = Search { subject, bytes, flags, piece_start, position, earlier };
    if pattern.as_cons().is_none() {
        return Some(search_one(ctx, search, pattern_bytes(pattern)?));
    }
    let (mut patterns, mut count) = ([&[][..]; MAX_PATTERNS], 0);
    let mut elements = pattern.elements();
    for element in elements.by_ref() {
        *patterns.get_mut(count)? = pattern_bytes(element)?;
        count += 1;
    }
    elements.rest.is_nil().then(|| match &patterns[..count] {
        [pattern] => search_one(ctx, search, pattern),
        patterns => search.step(ctx, &Several::new(patterns)),
    })
}

export! {
    pub fn binary_search(
        ctx: &mut Ctx,
        subject: Term,
        pattern: Term,
        flags: Term,
        state: Term,
    ) -> Fallible {
        search(ctx, subject, pattern, flags, state).into()
    }
}
