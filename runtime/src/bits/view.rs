//! Reading and writing runs of bits, wherever they lie.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

/// A run of bits, most significant first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    /// Exactly the bytes that hold some of the run.
    bytes: &'a [u8],
    /// Below 8.
    offset: usize,
    len: usize,
}

impl<'a> Bits<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], start: usize, len: usize) -> Bits<'a> {
        Bits { bytes: &bytes[start / 8..(start + len).div_ceil(8)], offset: start % 8, len }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// The address of the first byte, unless the run starts inside one.
    #[inline]
    pub fn address(self) -> Option<usize> {
        (self.offset == 0).then_some(self.bytes.as_ptr() as usize)
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        self.len.is_multiple_of(8)
    }

    /// The bytes, if the run starts and ends between two.
    #[inline]
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        (self.offset == 0 && self.is_binary()).then_some(self.bytes)
    }

    /// The bytes of a binary, which are copied if it starts inside a byte.
    #[inline]
    pub fn to_bytes(self) -> Option<Cow<'a, [u8]>> {
        self.as_bytes().map(Cow::Borrowed).or_else(|| self.is_binary().then(|| self.realigned()))
    }

    #[cold]
    fn realigned(self) -> Cow<'a, [u8]> {
        let mut copy = vec![0; self.len / 8];
        self.write(&mut copy, 0);
        Cow::Owned(copy)
    }

    #[inline]
    pub fn part(self, range: Range<usize>) -> Bits<'a> {
        Bits::new(self.bytes, self.offset + range.start, range.end - range.start)
    }

    /// The bytes from `position` on, if it lies between two and there are that many.
    #[inline]
    pub fn window<const N: usize>(self, position: usize) -> Option<&'a [u8; N]> {
        let start = Some(self.offset + position).filter(|start| start.is_multiple_of(8))?;
        self.bytes.get(start / 8..)?.first_chunk()
    }

    /// Up to 64 bits, as an unsigned number.
    #[inline]
    pub fn word(self, position: usize, bits: usize) -> u64 {
        if bits == 0 {
            return 0;
        }
        let start = self.offset + position;
        let rest = &self.bytes[start / 8..];
        let window = match rest.first_chunk() {
            Some(&chunk) => u128::from_be_bytes(chunk),
            None => {
                let used = &rest[..(start % 8 + bits).div_ceil(8)];
                used.iter().rfold(0, |window, &byte| window >> 8 | u128::from(byte) << 120)
            }
        };
        (window << (start % 8) >> (128 - bits)) as u64
    }

    /// Copies the run to `position`, on the terms of [`write_word`].
    #[inline]
    pub fn write(self, out: &mut [u8], position: usize) {
        if self.offset == 0 && position.is_multiple_of(8) {
            out[position / 8..][..self.bytes.len()].copy_from_slice(self.bytes);
        } else {
            self.write_shifted(out, position);
        }
    }

    #[inline(never)]
    fn write_shifted(self, out: &mut [u8], position: usize) {
        let lead = (position.wrapping_neg() % 8).min(self.len);
        write_word(out, position, lead, self.word(0, lead));
        let mut done = lead;
        let (words, _) = out[(position + lead) / 8..].as_chunks_mut::<8>();
        for word in &mut words[..(self.len - lead) / 64] {
            *word = self.word(done, 64).to_be_bytes();
            done += 64;
        }
        write_word(out, position + done, self.len - done, self.word(done, self.len - done));
    }

    /// Term order.
    #[inline]
    pub fn compare(self, other: Bits) -> Ordering {
        match (self.as_bytes(), other.as_bytes()) {
            (Some(ours), Some(theirs)) => ours.cmp(theirs),
            _ => self.compare_shifted(other),
        }
    }

    #[inline(never)]
    fn compare_shifted(self, other: Bits) -> Ordering {
        let common = self.len.min(other.len);
        let mut orders = (0..common).step_by(64).map(|position| {
            let bits = (common - position).min(64);
            self.word(position, bits).cmp(&other.word(position, bits))
        });
        orders.find(|order| order.is_ne()).unwrap_or(self.len.cmp(&other.len))
    }

    #[inline]
    pub fn same(self, other: Bits) -> bool {
        self.len == other.len && self.compare(other).is_eq()
    }
}

impl<'a> From<&'a [u8]> for Bits<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Bits<'a> {
        Bits { bytes, offset: 0, len: bytes.len() * 8 }
    }
}

/// Writes the low `bits` of `word`, at most 64. What comes before `position` stays; the rest of the
/// last byte does not.
#[inline]
pub fn write_word(out: &mut [u8], position: usize, bits: usize, word: u64) {
    if bits == 0 {
        return;
    }
    let offset = position % 8;
    let out = &mut out[position / 8..(position + bits).div_ceil(8)];
    let kept = u128::from(out[0] & !(0xFF >> offset)) << 120;
    let mut window = kept | u128::from(word) << (128 - bits) >> offset;
    for byte in out {
        *byte = (window >> 120) as u8;
        window <<= 8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        (0..40u32).map(|index| (index * 167 + 13) as u8).collect()
    }

    fn one_by_one(bytes: &[u8], range: Range<usize>) -> Vec<bool> {
        range.map(|bit| bytes[bit / 8] >> (7 - bit % 8) & 1 == 1).collect()
    }

    #[test]
    fn copies_between_any_two_offsets() {
        let source = sample();
        for (start, position) in (0..9).flat_map(|start| (0..9).map(move |to| (start, to))) {
            for len in [0, 1, 7, 8, 9, 63, 64, 65, 128, 200] {
                let mut out = vec![0xFF; usize::div_ceil(position + len, 8)];
                Bits::new(&source, start, len).write(&mut out, position);
                let expected = [vec![true; position], one_by_one(&source, start..start + len)];
                assert_eq!(one_by_one(&out, 0..position + len), expected.concat());
            }
        }
    }

    #[test]
    fn orders_like_lists_of_bits() {
        let source = [sample(), sample()].concat();
        let ranges = [0..0, 3..3, 0..8, 0..9, 320..329, 5..205, 325..525, 325..526, 8..80];
        for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let view = |range: &Range<usize>| Bits::from(&source[..]).part(range.clone());
            let expected = one_by_one(&source, a.clone()).cmp(&one_by_one(&source, b.clone()));
            assert_eq!(view(a).compare(view(b)), expected, "{a:?} {b:?}");
        }
    }
}
