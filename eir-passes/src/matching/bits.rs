//! The checks of a bitstring pattern. Segments at fixed offsets from one cursor make a run, which has
//! one bounds check; a segment of varying size ends the run and starts the next.

use super::places::{Character, Cursor, Place, Places, Source};
use super::rows::{Answer, CheckId, ClauseReader, Test};
use super::utf::{self, Encoding};
use eir_abi::helpers::bits::{LITTLE, READ_FLOAT, READ_INTEGER, SIGNED};
use eir_ir::{Const, Endian, IntOp, IntTest, Op, Operand, Pattern, Segment, SegmentKind};
use eir_ir::{SegmentPattern, TypeTest, UnaryOp};
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

/// No bitstring is this long, and sums of such sizes times their units cannot overflow.
const MAX_SIZE: u64 = 1 << 48;
/// A literal with more leading zeros than this is read as an integer and compared.
const MAX_PADDING: u64 = 1024;

pub fn read(
    reader: &mut ClauseReader,
    parent: CheckId,
    subject: Place,
    segments: &[SegmentPattern],
) -> Option<()> {
    let [bin, base, end] =
        [Op::BinOpen, Op::BinStart, Op::BinEnd].map(|op| reader.op(op, &[subject]));
    let mut walk = Walk {
        bounds: reader.add(parent, Test::Always),
        reader,
        segments,
        cursor: Cursor { bin, base, end },
        parent,
        offset: 0,
        in_bounds: false,
        literal: Vec::new(),
        wide: None,
        phase: Phase { origin: base, parent, bits: 0 },
    };
    for (index, pattern) in segments.iter().enumerate() {
        if pattern.segment.kind == SegmentKind::Binary && pattern.size.is_none() {
            walk.rest(pattern)?;
            if index + 1 == segments.len() {
                return Some(());
            }
            walk.start_run(walk.bounds, end, true);
        } else {
            walk.segment(index)?;
        }
    }
    walk.end_run(walk.offset, true);
    Some(())
}

/// The current position is `bits` past `origin`, modulo 8. So clauses that read different amounts
/// still make the same check that whole bytes are left.
struct Phase {
    origin: Place,
    /// The check after which `origin` is known.
    parent: CheckId,
    bits: u64,
}

/// One read that serves several integer segments.
#[derive(Clone, Copy)]
struct Wide {
    word: Place,
    start: u64,
    end: u64,
}

struct Walk<'a, 'b> {
    reader: &'a mut ClauseReader<'b>,
    segments: &'a [SegmentPattern],
    cursor: Cursor,
    /// The check after which the cursor is known.
    parent: CheckId,
    /// The run's bounds check, which gets its size when the run ends.
    bounds: CheckId,
    offset: u64,
    /// Whether the cursor itself is known to be within a bitstring.
    in_bounds: bool,
    /// The literal bits just before `offset`.
    literal: Vec<bool>,
    wide: Option<Wide>,
    phase: Phase,
}

fn is_little(segment: Segment) -> bool {
    // Every supported machine is little-endian.
    segment.endian != Endian::Big
}

/// `None` also if the size is a literal that no segment can have.
fn fixed_bits(pattern: &SegmentPattern) -> Option<u64> {
    let Some(Operand::Const(size)) = pattern.size else { return None };
    let size = size.as_integer()?.to_u64().filter(|&size| size <= MAX_SIZE)?;
    Some(size * u64::from(pattern.segment.unit))
}

/// Whether the bytes of an integer segment are whole, if their order matters.
fn has_plain_layout(segment: Segment, bits: u64) -> bool {
    !is_little(segment) || bits < 8 || bits.is_multiple_of(8)
}

/// `None` if the segment cannot hold the value.
fn integer_bits(value: &BigInt, segment: Segment, bits: u64) -> Option<Vec<bool>> {
    let needed = match value.sign() {
        Sign::NoSign => 0,
        Sign::Plus => value.bits() + u64::from(segment.signed),
        Sign::Minus if segment.signed => (!value).bits() + 1,
        Sign::Minus => return None,
    };
    let big: Vec<bool> = (0..bits).rev().map(|index| value.bit(index)).collect();
    let ordered =
        if is_little(segment) { big.rchunks(8).flatten().copied().collect() } else { big };
    (needed <= bits).then_some(ordered)
}

impl Walk<'_, '_> {
    fn places(&mut self) -> &mut Places {
        &mut self.reader.checks.places
    }

    fn position(&mut self) -> Place {
        self.reader.checks.places.position(self.cursor, self.offset)
    }

    fn advance(&mut self, bits: u64) -> Option<()> {
        self.offset += bits;
        self.phase.bits = (self.phase.bits + bits) % 8;
        (self.offset <= MAX_SIZE).then_some(())
    }

    fn flush_literal(&mut self) {
        if !self.literal.is_empty() {
            let offset = self.offset - self.literal.len() as u64;
            let literal = std::mem::take(&mut self.literal).into();
            self.reader
                .add(self.parent, Test::Literal { cursor: self.cursor, offset, literal, from: 0 });
        }
    }

    fn end_run(&mut self, bits: u64, exact: bool) {
        self.flush_literal();
        if exact || bits > 0 || !self.in_bounds {
            self.reader.checks.all[self.bounds].test =
                Test::Size { cursor: self.cursor, bits, exact };
        }
    }

    fn start_run(&mut self, parent: CheckId, base: Place, in_bounds: bool) {
        self.bounds = self.reader.add(parent, Test::Always);
        (self.parent, self.cursor.base, self.in_bounds) = (parent, base, in_bounds);
        (self.offset, self.wide) = (0, None);
    }

    /// Whether nothing depends on the segment's value.
    fn is_ignored(&self, pattern: &Pattern) -> bool {
        match pattern {
            Pattern::Any => true,
            Pattern::Bind(index, inner) => {
                let is_size = |other: &SegmentPattern| other.size == Some(Operand::Bound(*index));
                !self.reader.wanted[*index as usize]
                    && **inner == Pattern::Any
                    && !self.segments.iter().any(is_size)
            }
            _ => false,
        }
    }

    fn segment(&mut self, index: usize) -> Option<()> {
        let pattern = &self.segments[index];
        if let Pattern::Const(value) = pattern.value
            && let Some(literal) = Self::literal(pattern, value)
        {
            let literal = literal?;
            self.advance(literal.len() as u64)?;
            self.literal.extend(literal);
            return Some(());
        }
        self.flush_literal();
        match (pattern.segment.kind, pattern.size) {
            (SegmentKind::Utf8, _) => self.character(Encoding::Utf8, &pattern.value),
            (SegmentKind::Utf16, _) => {
                let little = is_little(pattern.segment);
                self.character(Encoding::Utf16 { little }, &pattern.value)
            }
            (SegmentKind::Utf32, _) => self.utf32(pattern),
            (_, Some(Operand::Const(_))) => {
                let bits = fixed_bits(pattern)?;
                self.fixed(index, bits)?;
                self.advance(bits)
            }
            (_, size) => self.varying(pattern, size?),
        }
    }

    /// The bits that spell a literal segment, if they are worth spelling out. The inner `None` is
    /// for a value that the segment cannot hold.
    fn literal(pattern: &SegmentPattern, value: Const) -> Option<Option<Vec<bool>>> {
        let (segment, value) = (pattern.segment, value.as_integer()?);
        let unit_bits = match segment.kind {
            SegmentKind::Float | SegmentKind::Binary => return None,
            SegmentKind::Integer => {
                let bits = fixed_bits(pattern)?;
                let worthwhile =
                    has_plain_layout(segment, bits) && bits <= value.bits() + MAX_PADDING;
                return worthwhile.then(|| integer_bits(value, segment, bits));
            }
            SegmentKind::Utf8 => 8,
            SegmentKind::Utf16 => 16,
            SegmentKind::Utf32 => 32,
        };
        let unsigned = Segment { signed: false, ..segment };
        let spell = |unit: u32| integer_bits(&unit.into(), unsigned, unit_bits);
        let character = value.to_u32().and_then(char::from_u32);
        Some(
            character.map(|c| {
                utf::units(c, unit_bits).into_iter().filter_map(spell).flatten().collect()
            }),
        )
    }

    fn fixed(&mut self, index: usize, bits: u64) -> Option<()> {
        let pattern = &self.segments[index];
        let segment = pattern.segment;
        match segment.kind {
            SegmentKind::Integer if self.is_word(pattern) => {
                let raw = self.field(index, bits);
                let word = self.extend(raw, segment, bits);
                let boxing = match (segment.signed, bits) {
                    (true, ..=60) | (false, ..=59) => Op::BoxSmall,
                    (true, _) => Op::BoxSigned,
                    (false, _) => Op::BoxUnsigned,
                };
                let term = self.reader.op(boxing, &[word]);
                self.reader.pattern(self.bounds, term, &pattern.value)
            }
            SegmentKind::Float if bits == 64 => {
                let raw = self.reader.checks.places.read(self.cursor, self.offset, bits);
                let word = self.extend(raw, segment, bits);
                let float = self.reader.op(Op::Unary(UnaryOp::BitsToFloat), &[word]);
                self.float(float, &pattern.value)
            }
            _ => {
                let start = self.position();
                let end = self.reader.checks.places.position(self.cursor, self.offset + bits);
                let bits = self.places().word(bits);
                self.any_size(pattern, [start, bits, end])
            }
        }
    }

    /// Whether it is an integer that is wanted, and can be read into a word.
    fn is_word(&self, pattern: &SegmentPattern) -> bool {
        let fits = |bits| (1..=64).contains(&bits) && has_plain_layout(pattern.segment, bits);
        pattern.segment.kind == SegmentKind::Integer
            && fixed_bits(pattern).is_some_and(fits)
            && !matches!(pattern.value, Pattern::Const(_))
            && !self.is_ignored(&pattern.value)
    }

    /// The bits of a segment, cut from a read that it shares with the segments around it.
    fn field(&mut self, index: usize, bits: u64) -> Place {
        let wide = self.wide.filter(|wide| self.offset < wide.end).unwrap_or_else(|| {
            let neighbours = self.segments[index..].iter().take_while(|next| self.is_word(next));
            let totals = neighbours.filter_map(fixed_bits).scan(0, |total, bits| {
                *total += bits;
                (*total <= 64).then_some(*total)
            });
            let best = totals.max_by_key(|&total| (total >= 8 && total.is_power_of_two(), total));
            let total = best.unwrap_or(bits);
            let word = self.reader.checks.places.read(self.cursor, self.offset, total);
            Wide { word, start: self.offset, end: self.offset + total }
        });
        self.wide = Some(wide);
        let below = wide.end - self.offset - bits;
        let shifted = self.places().int(IntOp::Shr, wide.word, below);
        if self.offset == wide.start {
            return shifted;
        }
        self.places().int(IntOp::And, shifted, (1 << bits) - 1)
    }

    /// From bits as they were read to the number that they stand for.
    fn extend(&mut self, raw: Place, segment: Segment, bits: u64) -> Place {
        let at_top = match (is_little(segment) && bits > 8, segment.signed) {
            (true, _) => self.reader.op(Op::Unary(UnaryOp::ByteSwap), &[raw]),
            (false, true) => self.places().int(IntOp::Shl, raw, 64 - bits),
            (false, false) => return raw,
        };
        self.places().int(if segment.signed { IntOp::Sar } else { IntOp::Shr }, at_top, 64 - bits)
    }

    fn float(&mut self, float: Place, pattern: &Pattern) -> Option<()> {
        let finite = self.reader.op(Op::IsFinite, &[float]);
        let checked = self.reader.require(self.bounds, finite, true);
        let term = self.reader.op(Op::BoxFloat, &[float]);
        self.reader.pattern(checked, term, pattern)
    }

    fn any_size(&mut self, pattern: &SegmentPattern, [start, bits, end]: [Place; 3]) -> Option<()> {
        let (segment, bin) = (pattern.segment, self.cursor.bin);
        let flags = SIGNED * u64::from(segment.signed) + LITTLE * u64::from(is_little(segment));
        let args = [bin, start, bits, self.places().word(flags)];
        match segment.kind {
            SegmentKind::Float => {
                let float = self.reader.op(Op::Runtime(&READ_FLOAT), &args);
                self.float(float, &pattern.value)
            }
            SegmentKind::Binary => {
                let slice = self.reader.op(Op::BinSlice, &[bin, start, end]);
                self.reader.pattern(self.bounds, slice, &pattern.value)
            }
            _ if self.is_ignored(&pattern.value) => Some(()),
            _ => {
                let integer = self.reader.op(Op::Runtime(&READ_INTEGER), &args);
                self.reader.attempt(self.bounds, integer, &pattern.value)
            }
        }
    }

    fn varying(&mut self, pattern: &SegmentPattern, size: Operand) -> Option<()> {
        let size = self.reader.operand(size)?;
        let (mut parent, start) = (self.bounds, self.position());
        // The next run's bounds check covers the cursor too.
        self.in_bounds = true;
        self.end_run(self.offset, false);
        let count = match self.places().source(size) {
            Source::Op(Op::BoxSmall, word) => word[0],
            _ => {
                let small = self.reader.op(Op::Is(TypeTest::Small), &[size]);
                parent = self.reader.require(parent, small, true);
                self.reader.op(Op::UnboxSmall, &[size])
            }
        };
        let plausible = self.places().test(IntTest::BelowOrEq, count, MAX_SIZE);
        parent = self.reader.require(parent, plausible, true);
        let bits = self.places().int(IntOp::Mul, count, pattern.segment.unit.into());
        let end = self.reader.op(Op::Int(IntOp::Add), &[start, bits]);
        self.start_run(parent, end, false);
        if !pattern.segment.unit.is_multiple_of(8) {
            self.phase = Phase { origin: end, parent, bits: 0 };
        }
        self.any_size(pattern, [start, bits, end])
    }

    fn character(&mut self, encoding: Encoding, pattern: &Pattern) -> Option<()> {
        let character = Character { encoding, cursor: self.cursor, offset: self.offset };
        self.end_run(self.offset + encoding.unit_bits(), false);
        let decoded = self.reader.add(self.bounds, Test::Decodes(character));
        let code = self.places().add(Source::Code(character));
        let term = self.reader.op(Op::BoxSmall, &[code]);
        self.reader.pattern(decoded, term, pattern)?;
        let after = self.places().add(Source::After(character));
        self.start_run(decoded, after, true);
        Some(())
    }

    fn utf32(&mut self, pattern: &SegmentPattern) -> Option<()> {
        let raw = self.reader.checks.places.read(self.cursor, self.offset, 32);
        let code = self.extend(raw, Segment { signed: false, ..pattern.segment }, 32);
        let in_range = self.places().test(IntTest::BelowOrEq, code, char::MAX.into());
        let block = self.places().int(IntOp::And, code, utf::SURROGATE_MASK as u64);
        let surrogate = self.places().test(IntTest::Eq, block, utf::SURROGATES as u64);
        let checked = self.reader.require(self.bounds, in_range, true);
        let checked = self.reader.require(checked, surrogate, false);
        let term = self.reader.op(Op::BoxSmall, &[code]);
        self.reader.pattern(checked, term, &pattern.value)?;
        self.advance(32)
    }

    /// A segment that takes all that is left.
    fn rest(&mut self, pattern: &SegmentPattern) -> Option<()> {
        self.end_run(self.offset, false);
        let (start, Cursor { bin, end, .. }) = (self.position(), self.cursor);
        let unit = u64::from(pattern.segment.unit);
        if unit == 8 {
            let length = self.reader.op(Op::Int(IntOp::Sub), &[end, self.phase.origin]);
            let odd = self.places().int(IntOp::And, length, 7);
            self.reader.add(self.phase.parent, Test::Is(odd, Answer::Word(self.phase.bits as i64)));
        } else if unit > 1 {
            let length = self.reader.op(Op::Int(IntOp::Sub), &[end, start]);
            let odd = self.places().int(IntOp::UnsignedRem, length, unit);
            self.reader.add(self.bounds, Test::Is(odd, Answer::Word(0)));
        }
        let slice = self.reader.op(Op::BinSlice, &[bin, start, end]);
        self.reader.pattern(self.bounds, slice, &pattern.value)
    }
}
