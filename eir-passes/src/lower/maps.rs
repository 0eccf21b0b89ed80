//! Lowers maps. An access by a constant key first tries the position where it last found that key.

use super::Lowering;
use super::memory::boxed;
use eir_abi::helpers::terms;
use eir_abi::layout::*;
use eir_ir::{Block, Const, IntOp, IntTest, Op, Type, Value};

impl Lowering<'_, '_> {
    pub(super) fn map_op(&mut self, op: Op, sources: &[Value]) -> Value {
        let args = self.get_all(sources);
        match op {
            Op::MakeMap(keys) => self.make_map(keys, &args),
            Op::MapSize => self.load(args[0], boxed(MAP_SIZE_WORD)),
            Op::MapGet if self.is_immediate(sources[1]) && !self.is_cold() => {
                let (map, key, hint) = (args[0], args[1], self.new_hint());
                let by_hint = |this: &mut Self, miss: Block| {
                    this.require_flat(map, miss);
                    let offset = this.hinted_offset(map, key, hint, miss);
                    let address = this.b.int(IntOp::Add, map, offset);
                    this.load(address, boxed(FLATMAP_VALUES_WORD))
                };
                self.fast_or_slow(by_hint, |this| {
                    this.helper(&terms::MAP_GET_NOTING, &[map, key, hint])
                })
            }
            Op::MapGet if !self.is_cold() && !self.is_compound(sources[1]) => {
                let other = self.b.new_block(&[]);
                self.either(
                    other,
                    |this, other| this.scan(args[0], args[1], other),
                    |this| this.helper(&terms::MAP_GET, &args),
                )
            }
            Op::MapGet => self.helper(&terms::MAP_GET, &args),
            Op::MapPutAll(keys) => self.put_all(keys, args[0], &args[1..]),
            _ => self.helper(&terms::MAP_PUT, &args),
        }
    }

    fn is_compound(&self, key: Value) -> bool {
        matches!(
            self.defs.op(key),
            Some(Op::Const(_) | Op::MakeTuple | Op::MakeCons | Op::BinSlice | Op::BinClose)
        )
    }

    /// Looks for an immediate key among those of a flatmap.
    fn scan(&mut self, map: Value, key: Value, otherwise: Block) -> Value {
        self.require_flat(map, otherwise);
        let is_immediate = self.has_tag(key, PRIMARY_MASK, TAG_IMMEDIATE);
        self.b.require(is_immediate, otherwise);
        let (size, keys) =
            (self.load(map, boxed(MAP_SIZE_WORD)), self.load(map, boxed(FLATMAP_KEYS_WORD)));
        let (step, done) = (self.b.new_block(&[Type::Word]), self.b.new_block(&[Type::Word]));
        let (first, absent) = (self.word(0), self.word(FAIL));
        self.b.jump(step, &[first]);
        let position = self.b.enter(step)[0];
        let at_end = self.b.test(IntTest::Eq, position, size);
        self.b.leave_if(at_end, eir_ir::Edge::new(done, &[absent]));
        let (offset, next) = (
            self.b.int_imm(IntOp::Mul, position, WORD as i64),
            self.b.int_imm(IntOp::Add, position, 1),
        );
        let address = self.b.int(IntOp::Add, keys, offset);
        let candidate = self.load(address, boxed(1));
        let found = self.b.test(IntTest::Eq, candidate, key);
        self.b.require(found, eir_ir::Edge::new(step, &[next]));
        let address = self.b.int(IntOp::Add, map, offset);
        let value = self.load(address, boxed(FLATMAP_VALUES_WORD));
        self.b.jump(done, &[value]);
        self.b.enter(done)[0]
    }

    fn make_map(&mut self, keys: Const, values: &[Value]) -> Value {
        let shape = self.tables.shape(keys);
        let start = self.registers.hp;
        for (index, &value) in values.iter().enumerate() {
            let offset = self.load_fixed(shape, index + 1);
            let address = self.b.int(IntOp::Add, start, offset);
            self.store(address, (FLATMAP_VALUES_WORD * WORD) as i32, value);
        }
        let (size, keys) = (self.word(values.len() as u64), self.load_fixed(shape, 0));
        let map = self.allocate_boxed(self.release.flatmap_header(), &[size, keys]);
        let bytes = self.word(values.len() as u64 * WORD);
        self.reserve(bytes, 0);
        map
    }

    fn require_flat(&mut self, map: Value, otherwise: Block) {
        let header = self.load(map, boxed(0));
        let flat = self.b.test_imm(IntTest::Eq, header, self.release.flatmap_header() as i64);
        self.b.require(flat, otherwise);
    }

    /// The distance from a flatmap's first value to that of `key`, if the hint is right.
    fn hinted_offset(&mut self, map: Value, key: Value, hint: Value, miss: Block) -> Value {
        let (position, size) = (self.load(hint, 0), self.load(map, boxed(MAP_SIZE_WORD)));
        let inside = self.b.test(IntTest::Below, position, size);
        self.b.require(inside, miss);
        let offset = self.b.int_imm(IntOp::Mul, position, WORD as i64);
        let keys = self.load(map, boxed(FLATMAP_KEYS_WORD));
        let address = self.b.int(IntOp::Add, keys, offset);
        let found = self.load(address, boxed(1));
        let right = self.b.test(IntTest::Eq, found, key);
        self.b.require(right, miss);
        offset
    }

    fn put_all(&mut self, keys: Const, map: Value, values: &[Value]) -> Value {
        let keys = keys.as_tuple().unwrap_or_default();
        let put_each = |this: &mut Self| {
            keys.iter().zip(values).fold(map, |map, (&key, &value)| {
                let key = this.constant(key);
                this.helper(&terms::MAP_PUT, &[map, key, value])
            })
        };
        if self.is_cold() {
            return put_each(self);
        }
        let hints: Vec<Value> = keys.iter().map(|_| self.new_hint()).collect();
        let by_hints = |this: &mut Self, miss: Block| {
            this.require_flat(map, miss);
            let offsets: Vec<Value> = (keys.iter().zip(&hints))
                .map(|(&key, &hint)| {
                    let key = this.constant(key);
                    this.hinted_offset(map, key, hint, miss)
                })
                .collect();
            let copy = this.copy_flatmap(map);
            for (offset, &value) in offsets.into_iter().zip(values) {
                let address = this.b.int(IntOp::Add, copy, offset);
                this.store(address, boxed(FLATMAP_VALUES_WORD), value);
            }
            copy
        };
        self.fast_or_slow(by_hints, |this| {
            let result = put_each(this);
            for (&key, &hint) in keys.iter().zip(&hints) {
                let key = this.constant(key);
                this.helper(&terms::MAP_GET_NOTING, &[map, key, hint]);
            }
            result
        })
    }

    /// Of a flatmap that is not empty. It moves two words at a time, from the end.
    fn copy_flatmap(&mut self, map: Value) -> Value {
        let size = self.load(map, boxed(MAP_SIZE_WORD));
        let values = self.b.int_imm(IntOp::Mul, size, WORD as i64);
        let bytes = self.b.int_imm(IntOp::Add, values, (FLATMAP_VALUES_WORD * WORD) as i64);
        let copy = self.reserve(bytes, TAG_BOXED);
        let (header, keys) =
            (self.word(self.release.flatmap_header()), self.load(map, boxed(FLATMAP_KEYS_WORD)));
        for (index, word) in [header, size, keys].into_iter().enumerate() {
            self.store(copy, boxed(index as u64), word);
        }
        let (step, done) = (self.b.new_block(&[Type::Word]), self.b.new_block(&[]));
        self.b.jump(step, &[values]);
        let left = self.b.enter(step)[0];
        let (from, to) = (self.b.int(IntOp::Add, map, left), self.b.int(IntOp::Add, copy, left));
        // With an odd size, the last step copies the keys once more.
        let offsets = [1, 2].map(|back| boxed(FLATMAP_VALUES_WORD - back));
        for (offset, word) in offsets.into_iter().zip(offsets.map(|at| self.load(from, at))) {
            self.store(to, offset, word);
        }
        let left = self.b.int_imm(IntOp::Sub, left, 2 * WORD as i64);
        let finished = self.b.test_imm(IntTest::Le, left, 0);
        self.b.branch(finished, done, eir_ir::Edge::new(step, &[left]));
        self.b.enter(done);
        copy
    }
}
