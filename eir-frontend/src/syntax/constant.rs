//! Literals are printed like constructors. This finds their values again.

use super::tree::{Id, Kind, PairOp, Tree};
use crate::{Error, descend};
use eir_ir::{Atom, Const, Constant, Endian, Segment, SegmentKind};
use indexmap::IndexMap;
use num_traits::ToPrimitive;

/// A wider segment is built when the code runs, so that `<<0:N>>` takes no room in the library.
const MAX_LITERAL_SEGMENT_BITS: u64 = 2048;

impl Tree {
    /// The value of a literal, if it is the same on every release.
    pub fn constant(&self, id: Id) -> Option<Const> {
        self.evaluate(id, true)
    }

    /// The value of a literal that was printed from a term, so that its maps have distinct keys.
    pub fn term(&self, id: Id) -> Option<Const> {
        self.evaluate(id, false)
    }

    fn evaluate(&self, id: Id, portable: bool) -> Option<Const> {
        let one = |id| descend(|| self.evaluate(id, portable));
        let all = |ids: &[Id]| ids.iter().map(|&id| one(id)).collect::<Option<Vec<_>>>();
        match &self[id].kind {
            _ if !self[id].is_literal => None,
            Kind::Literal(literal) => Some(*literal),
            Kind::Text(text) => Some(string(text.as_str())),
            Kind::Tuple(elements) => Some(Const::tuple(all(elements)?)),
            Kind::Cons(..) => {
                let (heads, tail) = self.spine(id);
                Some(Const::list(all(&heads)?, one(tail)?))
            }
            Kind::Binary(segments) => self.bitstring(segments),
            Kind::Map { pairs, base: None } => {
                let mut map = IndexMap::new();
                for &pair in pairs {
                    let Kind::Pair(key, PairOp::Assoc, value) = self[pair].kind else {
                        return None;
                    };
                    map.insert(one(key)?, one(value)?);
                }
                let may_collide = portable && map.keys().filter(|&&key| has_zero(key)).count() > 1;
                (!may_collide).then(|| Const::new(Constant::Map(map.into_iter().collect())))
            }
            _ => None,
        }
    }

    fn bitstring(&self, segments: &[Id]) -> Option<Const> {
        let mut bytes: Vec<u8> = Vec::new();
        let mut bits = 0;
        for &id in segments {
            if let (Kind::Byte(byte), 0) = (&self[id].kind, bits % 8) {
                bytes.push(*byte);
                bits += 8;
                continue;
            }
            let (value, width) = self.literal_segment(id)?;
            let value = value.as_integer()?;
            for index in (0..width).rev() {
                if bits % 8 == 0 {
                    bytes.push(0);
                }
                *bytes.last_mut()? |= u8::from(value.bit(index)) << (7 - bits % 8);
                bits += 1;
            }
        }
        Some(Const::new(Constant::Bitstring { bytes, bits }))
    }

    /// The value and the width of a big-endian integer segment.
    fn literal_segment(&self, id: Id) -> Option<(Const, u64)> {
        match self[id].kind {
            Kind::Byte(byte) => Some((Const::integer(byte), 8)),
            Kind::Segment([value, size, ..]) => {
                let segment = self.segment(id, 0).ok()?;
                let size = self.constant(size)?.as_integer()?.to_u32()?;
                let width = u64::from(size) * u64::from(segment.unit);
                let plain = segment.kind == SegmentKind::Integer && segment.endian == Endian::Big;
                (plain && width <= MAX_LITERAL_SEGMENT_BITS).then_some(())?;
                Some((self.constant(value)?, width))
            }
            _ => None,
        }
    }

    /// The type, unit and flags of the segment at `index` of its binary.
    pub fn segment(&self, id: Id, index: usize) -> Result<Segment, Error> {
        let number = self[id].note("segment").and_then(|number| number.as_integer()?.to_u32());
        let mut segment = Segment {
            kind: SegmentKind::Integer,
            unit: 1,
            signed: false,
            endian: Endian::Big,
            sized: true,
            number: number.unwrap_or(index as u32 + 1),
        };
        let Kind::Segment([_, size, unit, kind, flags]) = self[id].kind else { return Ok(segment) };
        segment.kind = (self.atom(kind).and_then(|kind| kind.as_str().parse().ok()))
            .ok_or_else(|| self[kind].error("this is not a type of segment"))?;
        if matches!(segment.kind, SegmentKind::Utf8 | SegmentKind::Utf16 | SegmentKind::Utf32) {
            segment.sized = false;
        } else {
            let is_all = self.atom(size).is_some_and(|size| size.as_str() == "all");
            segment.sized = !(is_all && segment.kind == SegmentKind::Binary);
            segment.unit = (self.constant(unit).and_then(|unit| unit.as_integer()?.to_u32()))
                .filter(|unit| (1..=256).contains(unit))
                .ok_or_else(|| self[unit].error("a unit is an integer from 1 to 256"))?;
        }
        for flag in self.spine(flags).0 {
            match self.atom(flag).map_or("", Atom::as_str) {
                "signed" => segment.signed = true,
                "unsigned" => segment.signed = false,
                other => {
                    let unknown = |_| self[flag].error("this is not a flag of a segment");
                    segment.endian = other.parse().map_err(unknown)?;
                }
            }
        }
        Ok(segment)
    }
}

fn string(text: &str) -> Const {
    Const::list(text.chars().map(|c| Const::integer(u32::from(c))).collect(), Const::nil())
}

/// The text of a list of code points.
pub fn text_of(list: Const) -> Option<Atom> {
    let Constant::List(codes, _) = list.get() else { return None };
    let chars = codes.iter().map(|code| char::from_u32(code.as_integer()?.to_u32()?));
    Some(Atom::new(&chars.collect::<Option<String>>()?))
}

/// Whether a term holds `0.0` or `-0.0`, which are the same key up to OTP 26 and differ after it.
pub fn has_zero(term: Const) -> bool {
    let mut pending = vec![term];
    while let Some(term) = pending.pop() {
        match term.get() {
            Constant::Float(bits) if f64::from_bits(*bits) == 0.0 => return true,
            Constant::List(heads, tail) => pending.extend(heads.iter().chain([tail])),
            Constant::Tuple(elements) => pending.extend(elements),
            Constant::Map(pairs) => pending.extend(pairs.iter().flat_map(|&(k, v)| [k, v])),
            _ => {}
        }
    }
    false
}
