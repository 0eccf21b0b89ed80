//! Bob Jenkins's hash over a term's parts. One variant places map keys before OTP 27, and the
//! `PORTABLE` one is `phash2`.

use super::{MAX_DEPTH, MAX_ROUNDS, STEP_WORK, ask_vm, bytes_of, little_endian, take_bytes};
use crate::ctx::Ctx;
use crate::term::Term;

const GOLDEN: u32 = 0x9E37_79B9;
const INTERNAL_SALT: u32 = 0xCC9E_2D51;

/// ERTS tells the kinds of term apart by these multiples of `GOLDEN`.
#[derive(Clone, Copy)]
enum Kind {
    Immediate = 1,
    Nil = 2,
    String = 4,
    Tuple = 9,
    NegativeBig = 10,
    PositiveBig = 11,
    Float = 12,
    Binary = 13,
    Head = 17,
    Tail = 18,
    StringEnd = 22,
}

impl Kind {
    fn seed(self) -> u32 {
        GOLDEN.wrapping_mul(self as u32)
    }
}

#[inline(never)]
pub fn internal(ctx: &mut Ctx, key: Term) -> u64 {
    let mut state = State::<false> { hash: INTERNAL_SALT, rounds: 0 };
    let known = state.term(key, MAX_DEPTH).is_some();
    ctx.afford(state.rounds * 2 * STEP_WORK);
    if known { state.hash.into() } else { ask_vm(ctx, key) }
}

/// All 32 bits, of which the VM gives a NIF only 27. `None` if the term holds an atom, a map or
/// another thing that only the VM can hash.
pub fn portable(term: Term) -> Option<u32> {
    let mut state = State::<true> { hash: 0, rounds: 0 };
    state.term(term, MAX_DEPTH).map(|()| state.hash)
}

struct State<const PORTABLE: bool> {
    hash: u32,
    rounds: usize,
}

#[inline(always)]
fn mix([mut a, mut b, mut c]: [u32; 3]) -> [u32; 3] {
    for (first, second, third) in [(13, 8, 13), (12, 16, 5), (3, 10, 15)] {
        a = a.wrapping_sub(b).wrapping_sub(c) ^ c >> first;
        b = b.wrapping_sub(c).wrapping_sub(a) ^ a << second;
        c = c.wrapping_sub(a).wrapping_sub(b) ^ b >> third;
    }
    [a, b, c]
}

impl<const PORTABLE: bool> State<PORTABLE> {
    /// Takes the word as two halves, the low one first.
    #[inline(always)]
    fn word(&mut self, kind: Kind, word: u64) {
        let [low, high] = [word, word >> 32].map(|half| kind.seed().wrapping_add(half as u32));
        self.hash = mix([low, high, self.hash])[2];
        self.rounds += 1;
    }

    fn mark(&mut self, kind: Kind) {
        self.hash = (self.hash ^ kind.seed()).rotate_left(17);
    }

    #[inline(always)]
    fn term(&mut self, term: Term, depth: u32) -> Option<()> {
        if !term.is_immediate() {
            self.object(term, depth.checked_sub(1)?)
        } else if PORTABLE {
            self.portable_immediate(term)
        } else {
            self.word(Kind::Immediate, term.raw());
            Some(())
        }
    }

    fn portable_immediate(&mut self, term: Term) -> Option<()> {
        const LONE_NIL: u32 = 3_468_870_702;
        const NIL_NUMBER: u64 = 2;
        const SHORT: std::ops::Range<i64> = -(1 << 27)..1 << 27;
        match term.as_small() {
            Some(value) if SHORT.contains(&value) => {
                if value < 0 {
                    self.word(Kind::Immediate, value.unsigned_abs());
                }
                self.word(Kind::Immediate, (value as u32).into());
            }
            Some(value) => self.big(value < 0, &[value.unsigned_abs()]),
            None if term.is_nil() && self.hash == 0 => self.hash = LONE_NIL,
            None if term.is_nil() => self.word(Kind::Nil, NIL_NUMBER),
            None => return None,
        }
        Some(())
    }

    /// For `phash2` the term has been weighed.
    #[inline(always)]
    fn has_time_for(&self, words: usize) -> Option<()> {
        (PORTABLE || self.rounds + words < MAX_ROUNDS / 2).then_some(())
    }

    fn object(&mut self, term: Term, depth: u32) -> Option<()> {
        if let Some(fields) = term.as_tuple() {
            self.has_time_for(fields.len())?;
            self.word(Kind::Tuple, fields.len() as u64);
            return fields.iter().try_for_each(|&field| self.term(field, depth));
        } else if term.as_cons().is_some() {
            return self.list(term, depth);
        } else if let Some(float) = term.as_float() {
            // Adding zero makes a negative zero positive.
            let bits = (float + 0.0).to_bits();
            self.word(Kind::Float, if PORTABLE { bits.rotate_left(32) } else { bits });
        } else if let Some((negative, digits)) = term.as_big() {
            self.has_time_for(digits.len())?;
            self.big(negative, digits);
        } else {
            let bytes = bytes_of(term)?;
            self.has_time_for(bytes.len() / 8)?;
            self.binary(bytes);
        }
        Some(())
    }

    fn big(&mut self, negative: bool, digits: &[u64]) {
        let kind = if negative { Kind::NegativeBig } else { Kind::PositiveBig };
        digits.iter().for_each(|&digit| self.word(kind, digit));
    }

    fn list(&mut self, mut list: Term, depth: u32) -> Option<()> {
        loop {
            self.has_time_for(0)?;
            if let (count @ 1.., bytes) = take_bytes(&mut list) {
                if PORTABLE || count == 4 {
                    self.word(Kind::String, bytes.into());
                } else {
                    self.word(Kind::StringEnd, u64::from(bytes) | u64::from(count) << 32);
                }
                continue;
            }
            let Some((head, tail)) = list.as_cons() else { return self.term(list, depth) };
            if !PORTABLE {
                self.mark(Kind::Head);
            }
            self.term(head, depth)?;
            if !PORTABLE && tail.as_cons().is_none() {
                self.mark(Kind::Tail);
            }
            list = tail;
        }
    }

    fn binary(&mut self, bytes: &[u8]) {
        self.hash = self.hash.wrapping_add(Kind::Binary.seed());
        if bytes.is_empty() {
            return;
        }
        let absorb = |[a, b, c]: [u32; 3], low: u64, high: u32| {
            mix([
                a.wrapping_add(low as u32),
                b.wrapping_add((low >> 32) as u32),
                c.wrapping_add(high),
            ])
        };
        let (blocks, rest) = bytes.as_chunks::<12>();
        let state = blocks.iter().fold([GOLDEN, GOLDEN, self.hash], |state, block| {
            absorb(state, little_endian(&block[..8]), little_endian(&block[8..]) as u32)
        });
        let (low, high) = rest.split_at(rest.len().min(8));
        let high = ((little_endian(high) as u32) << 8).wrapping_add(bytes.len() as u32);
        self.hash = absorb(state, little_endian(low), high)[2];
        self.rounds += blocks.len();
    }
}
