//! The hash of map keys from OTP 27 on: the rounds of MurmurHash3, fed with a term's parts.

use super::{MAX_DEPTH, MAX_ROUNDS, STEP_WORK, ask_vm, bytes_of, little_endian, take_bytes};
use crate::ctx::Ctx;
use crate::term::{Term, release};

const C1: u64 = 0x87C3_7B91_1142_53D5;
const C2: u64 = 0x4CF5_AD43_2745_937F;

// What ERTS mixes in to tell the kinds of term apart.
const IMMEDIATE: u64 = 1;
const DEFERRED: u64 = 2;
const HEAD: u64 = 3;
const TAIL: u64 = 4;
const STRING: u64 = 5;
const TUPLE: u64 = 6;
// These are one higher from OTP 29 on, which numbers native records before them.
const BINARY: u64 = 11;
const NEGATIVE_BIG: u64 = 14;
const POSITIVE_BIG: u64 = 15;
const FLOAT: u64 = 20;

#[inline]
fn renumbered(kind: u64) -> u64 {
    kind + u64::from(release().number() >= 29)
}

/// The whole hash of an immediate, and the last step of any other.
#[inline(always)]
pub fn avalanche(word: u64) -> u64 {
    let word = (word ^ word >> 33).wrapping_mul(0xFF51_AFD7_ED55_8CCD);
    let word = (word ^ word >> 33).wrapping_mul(0xC4CE_B9FE_1A85_EC53);
    word ^ word >> 33
}

/// Of any term but an immediate.
#[inline(never)]
pub fn hash(ctx: &mut Ctx, key: Term) -> u64 {
    // The commonest keys keep the state in registers, and their first rounds fold to constants.
    let mut state = State::default();
    if let Some(&[first, second]) = key.as_tuple()
        && first.is_immediate()
        && second.is_immediate()
    {
        // A put often follows a get of the same key.
        if let Some(hash) = ctx.memo.pair_hash([first, second]) {
            return hash;
        }
        state.both(TUPLE, 2);
        state.both(IMMEDIATE, first.raw());
        state.both(IMMEDIATE, second.raw());
        let hash = state.finish();
        ctx.memo.note_pair_hash([first, second], hash);
        hash
    } else if let Some(bytes) = bytes_of(key) {
        ctx.afford(bytes.len());
        state.binary(bytes);
        state.finish()
    } else {
        hash_any(ctx, key)
    }
}

#[inline(never)]
fn hash_any(ctx: &mut Ctx, key: Term) -> u64 {
    let mut state = State::default();
    let known = state.term(key, MAX_DEPTH).is_some();
    ctx.afford(state.rounds as usize * STEP_WORK);
    if known { state.finish() } else { ask_vm(ctx, key) }
}

#[derive(Default)]
struct State {
    alpha: u64,
    beta: u64,
    rounds: u64,
}

#[inline(always)]
fn for_alpha(word: u64) -> u64 {
    word.wrapping_mul(C1).rotate_left(31).wrapping_mul(C2)
}

#[inline(always)]
fn for_beta(word: u64) -> u64 {
    word.wrapping_mul(C2).rotate_left(33).wrapping_mul(C1)
}

impl State {
    #[inline(always)]
    fn alpha(&mut self, word: u64) {
        let mixed = (self.alpha ^ for_alpha(word)).rotate_left(27).wrapping_add(self.beta);
        self.alpha = mixed.wrapping_mul(5).wrapping_add(0x52DC_E729);
        self.rounds += 1;
    }

    #[inline(always)]
    fn beta(&mut self, word: u64) {
        let mixed = (self.beta ^ for_beta(word)).rotate_left(31).wrapping_add(self.alpha);
        self.beta = mixed.wrapping_mul(5).wrapping_add(0x3849_5AB5);
        self.rounds += 1;
    }

    #[inline(always)]
    fn both(&mut self, alpha: u64, beta: u64) {
        self.alpha(alpha);
        self.beta(beta);
    }

    #[inline(always)]
    fn finish(self) -> u64 {
        let alpha = (self.alpha ^ self.rounds).wrapping_add(self.beta ^ self.rounds);
        let beta = avalanche((self.beta ^ self.rounds).wrapping_add(alpha));
        let alpha = avalanche(alpha).wrapping_add(beta);
        alpha ^ beta.wrapping_add(alpha)
    }

    /// `None` for a term that only the VM can hash.
    #[inline(always)]
    fn term(&mut self, term: Term, depth: u32) -> Option<()> {
        if term.is_immediate() {
            self.both(IMMEDIATE, term.raw());
            return Some(());
        }
        self.object(term, depth.checked_sub(1)?)
    }

    #[inline(always)]
    fn has_time_for(&self, words: usize) -> Option<()> {
        (self.rounds as usize + words < MAX_ROUNDS).then_some(())
    }

    fn object(&mut self, term: Term, depth: u32) -> Option<()> {
        if let Some(fields) = term.as_tuple() {
            self.has_time_for(fields.len())?;
            return self.tuple(fields, depth);
        } else if term.as_cons().is_some() {
            return self.list(term, depth);
        } else if let Some(float) = term.as_float() {
            self.both(renumbered(FLOAT), float.to_bits());
        } else if let Some((negative, digits)) = term.as_big() {
            self.has_time_for(digits.len())?;
            let kind = renumbered(if negative { NEGATIVE_BIG } else { POSITIVE_BIG });
            self.alpha(kind | (digits.len() as u64) << 32);
            let (pairs, odd) = digits.as_chunks();
            pairs.iter().for_each(|&[low, high]| self.both(low, high));
            odd.iter().for_each(|&digit| self.beta(digit));
        } else {
            let bytes = bytes_of(term)?;
            self.has_time_for(bytes.len() / 8)?;
            self.binary(bytes);
        }
        Some(())
    }

    /// Immediates go in at once. The other fields follow the last one, backwards.
    #[inline(always)]
    fn tuple(&mut self, fields: &[Term], depth: u32) -> Option<()> {
        self.both(TUPLE, fields.len() as u64);
        let Some((&last, others)) = fields.split_last() else { return Some(()) };
        for field in others {
            if field.is_immediate() {
                self.both(IMMEDIATE, field.raw());
            } else {
                self.alpha(DEFERRED);
            }
        }
        self.term(last, depth)?;
        let mut deferred = others.iter().rev().filter(|field| !field.is_immediate());
        deferred.try_for_each(|&field| self.term(field, depth))
    }

    #[inline(never)]
    fn list(&mut self, mut list: Term, depth: u32) -> Option<()> {
        loop {
            self.has_time_for(0)?;
            if let (count @ 1.., bytes) = take_bytes(&mut list) {
                self.alpha(STRING | u64::from(count) << 8 | u64::from(bytes) << 32);
                continue;
            }
            let Some((head, tail)) = list.as_cons() else { return self.term(list, depth) };
            let is_last = tail.as_cons().is_none();
            if head.is_immediate() {
                self.both(IMMEDIATE | HEAD << 32, head.raw());
                if is_last {
                    self.alpha(TAIL);
                }
            } else {
                self.alpha(HEAD);
                self.term(head, depth)?;
                if is_last {
                    self.beta(TAIL);
                }
            }
            list = tail;
        }
    }

    #[inline(always)]
    fn binary(&mut self, bytes: &[u8]) {
        self.both(renumbered(BINARY), bytes.len() as u64 * 8);
        let (blocks, rest) = bytes.as_chunks::<16>();
        for &block in blocks {
            let block = u128::from_le_bytes(block);
            self.both(block as u64, (block >> 64) as u64);
        }
        match rest.split_first_chunk() {
            Some((&low, high)) => {
                self.alpha ^= for_alpha(u64::from_le_bytes(low));
                self.beta ^= for_beta(little_endian(high));
            }
            None => self.alpha ^= for_alpha(little_endian(rest)),
        }
    }
}
