//! What checked segments come to: runs of bits, with neighbours of fixed size packed into words.

use eir_ir::{Builder, IntOp, Value};

#[derive(Clone, Copy)]
pub struct Slice {
    pub bin: Value,
    pub start: Value,
    pub bits: Value,
}

/// A size in bits that is only known at run time.
#[derive(Clone, Copy)]
pub struct Size {
    pub bits: Value,
    pub is_whole_bytes: bool,
}

#[derive(Clone, Copy)]
pub enum Piece {
    /// The low 1 to 64 bits of a word.
    Word(u32, Value),
    /// The low 0 to 64 bits of a word. One byte is the common size.
    Short(Size, Value),
    Integer {
        size: Size,
        term: Value,
        flags: u64,
    },
    Copy {
        size: Size,
        bin: Value,
        start: Value,
    },
}

impl Piece {
    fn size(&self) -> Result<u32, Size> {
        match *self {
            Piece::Word(bits, _) => Ok(bits),
            Piece::Short(size, _) | Piece::Integer { size, .. } | Piece::Copy { size, .. } => {
                Err(size)
            }
        }
    }

    pub fn is_whole_bytes(&self) -> bool {
        self.size().map_or_else(|size| size.is_whole_bytes, |bits| bits.is_multiple_of(8))
    }
}

/// A count of bits, with its constant part kept apart.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    variable: Option<Value>,
    constant: u64,
}

impl From<Value> for Offset {
    fn from(bits: Value) -> Offset {
        Offset { variable: Some(bits), constant: 0 }
    }
}

impl Offset {
    pub fn known(self) -> Option<u64> {
        self.variable.is_none().then_some(self.constant)
    }

    pub fn value(self, b: &mut Builder) -> Value {
        match self.variable {
            None => b.word(self.constant as i64),
            Some(variable) if self.constant == 0 => variable,
            Some(variable) => b.int_imm(IntOp::Add, variable, self.constant as i64),
        }
    }

    pub fn past(self, b: &mut Builder, piece: &Piece) -> Offset {
        match piece.size() {
            Ok(bits) => Offset { constant: self.constant + u64::from(bits), ..self },
            Err(Size { bits, .. }) => {
                let sum = self.variable.map_or(bits, |before| b.int(IntOp::Add, before, bits));
                Offset { variable: Some(sum), ..self }
            }
        }
    }

    pub fn past_all(self, b: &mut Builder, pieces: &[Piece]) -> Offset {
        pieces.iter().fold(self, |offset, piece| offset.past(b, piece))
    }
}

/// The bits of a field are the low ones of a word. The rest of the word is junk.
#[derive(Clone, Copy)]
pub enum Field {
    Known(u64),
    Unknown(Value),
}

impl Field {
    pub fn shifted_right(self, b: &mut Builder, bits: u32) -> Field {
        match self {
            _ if bits == 0 => self,
            Field::Known(word) => Field::Known(word >> bits),
            Field::Unknown(word) => Field::Unknown(b.int_imm(IntOp::Shr, word, bits.into())),
        }
    }
}

#[derive(Default)]
pub struct Pieces {
    done: Vec<Piece>,
    /// The fields of the word that is being packed, with their widths.
    fields: Vec<(u32, Field)>,
    packed_bits: u32,
}

impl Pieces {
    pub fn push(&mut self, b: &mut Builder, piece: Piece) {
        self.close_word(b);
        self.done.push(piece);
    }

    /// A field of 0 to 64 bits.
    pub fn push_field(&mut self, b: &mut Builder, mut bits: u32, field: Field) {
        let free = 64 - self.packed_bits;
        if bits > free {
            bits -= free;
            let high = field.shifted_right(b, bits);
            self.push_field(b, free, high);
        }
        if bits > 0 {
            self.fields.push((bits, field));
            self.packed_bits += bits;
        }
        if self.packed_bits == 64 {
            self.close_word(b);
        }
    }

    fn close_word(&mut self, b: &mut Builder) {
        let total = std::mem::take(&mut self.packed_bits);
        let (mut below, mut known, mut unknown) = (total, 0, None);
        for (bits, field) in self.fields.drain(..) {
            let (is_first, mask) = (below == total, u64::MAX >> (64 - bits));
            below -= bits;
            match field {
                Field::Known(word) => known |= (word & mask) << below,
                Field::Unknown(mut word) => {
                    if !is_first {
                        word = b.int_imm(IntOp::And, word, mask as i64);
                    }
                    if below > 0 {
                        word = b.int_imm(IntOp::Shl, word, below.into());
                    }
                    unknown = Some(unknown.map_or(word, |high| b.int(IntOp::Or, high, word)));
                }
            }
        }
        let word = match unknown {
            _ if total == 0 => return,
            None => b.word(known as i64),
            Some(word) if known == 0 => word,
            Some(word) => b.int_imm(IntOp::Or, word, known as i64),
        };
        self.done.push(Piece::Word(total, word));
    }

    pub fn finish(mut self, b: &mut Builder) -> Vec<Piece> {
        self.close_word(b);
        self.done
    }
}
