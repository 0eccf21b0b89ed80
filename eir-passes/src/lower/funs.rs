//! Lowers the making and recognising of funs, from the table that the runtime has bound.

use super::Lowering;
use super::image::FUNS;
use super::memory::boxed;
use eir_abi::helpers::control;
use eir_abi::image::{FUN_HASH_FACTOR, FUN_HASH_SHIFT, FunBucket, FunTemplate};
use eir_abi::layout::{FUN_ENTRY_WORD, SUBTAG_FUN, SUBTAG_MASK, TAG_BOXED, WORD};
use eir_ir::{Atom, Block, IntOp, IntTest, Lambda, Op, Value};
use std::mem::offset_of;

impl Lowering<'_, '_> {
    fn fun_table(&mut self) -> Value {
        let pointer = self.b.op(Op::Address(Atom::new(FUNS)), &[]);
        self.load(pointer, 0)
    }

    pub(super) fn make_fun(&mut self, lambda: Lambda, env: Value) -> Value {
        let (table, index) = (self.fun_table(), self.tables.lambda(lambda));
        let start =
            self.tables.bucket_count() * size_of::<FunBucket>() + index * size_of::<FunTemplate>();
        let words = (0..self.release.fun_words(lambda.has_env)).map(|word| match word {
            _ if lambda.has_env && word == self.release.fun_env_word() => env,
            _ => self.load(table, (start as u64 + word * WORD) as i32),
        });
        let words: Vec<Value> = words.collect();
        self.allocate(&words, TAG_BOXED)
    }

    /// Goes on only if the term is a fun, and gives those of its counts that are in `mask`.
    pub(super) fn fun_counts_or(&mut self, term: Value, mask: i64, otherwise: Block) -> Value {
        let header = self.header_or(term, otherwise);
        let is_fun = self.has_tag(header, SUBTAG_MASK, SUBTAG_FUN);
        self.b.require(is_fun, otherwise);
        let (word, shift) = self.release.fun_counts_at();
        let word = self.load(term, boxed(word));
        let counts = self.b.int_imm(IntOp::Shr, word, shift.into());
        self.b.int_imm(IntOp::And, counts, mask)
    }

    /// Looks in the first bucket, and leaves the others to the runtime.
    pub(super) fn fun_index(&mut self, term: Value) -> Value {
        let first_bucket = |this: &mut Self, otherwise| {
            let counts = this.fun_counts_or(term, 0xFFFF, otherwise);
            let entry = this.load(term, boxed(FUN_ENTRY_WORD));
            let mixed = this.b.int_imm(IntOp::Mul, entry, FUN_HASH_FACTOR as i64);
            let hash = this.b.int_imm(IntOp::Shr, mixed, FUN_HASH_SHIFT.into());
            let place = this.b.int_imm(IntOp::And, hash, this.tables.bucket_count() as i64 - 1);
            let offset = this.b.int_imm(IntOp::Mul, place, size_of::<FunBucket>() as i64);
            let table = this.fun_table();
            let bucket = this.b.int(IntOp::Add, table, offset);
            for (field, expected) in
                [(offset_of!(FunBucket, entry), entry), (offset_of!(FunBucket, counts), counts)]
            {
                let found = this.load(bucket, field as i32);
                let agrees = this.b.test(IntTest::Eq, found, expected);
                this.b.require(agrees, otherwise);
            }
            this.load(bucket, offset_of!(FunBucket, lambda) as i32)
        };
        self.fast_or_slow(first_bucket, |this| this.helper(&control::FUN_INDEX, &[term]))
    }
}
