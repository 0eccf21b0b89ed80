//! Switches, as a binary search that ends in jump tables and short runs of comparisons.

use crate::control::{Target, Translator};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData};
use eir_ir::Case;
use eir_ir::target::Error;

/// Up to this many cases are compared one by one.
const SHORT_RUN: usize = 4;
/// A jump table may have this many entries for each case.
const ENTRIES_PER_CASE: u64 = 8;

type Arm<'t> = (i64, &'t Target);

impl Translator<'_> {
    pub fn switch(
        &mut self,
        value: ir::Value,
        cases: &[Case],
        targets: &[Target],
        default: &Target,
    ) -> Result<(), Error> {
        let mut arms = Vec::new();
        for (case, target) in cases.iter().zip(targets) {
            let Case::Word(word) = *case else {
                return Err(Error::internal("a switch is not lowered"));
            };
            arms.push((word, target));
        }
        arms.sort_by_key(|&(word, _)| word);
        self.search(value, &arms, default);
        Ok(())
    }

    /// A block that follows the current one, and is as cold.
    fn next_block(&mut self) -> ir::Block {
        let block = self.cursor.func.dfg.make_block();
        if let Some(current) = self.cursor.current_block() {
            let layout = &mut self.cursor.func.layout;
            layout.insert_block_after(block, current);
            if layout.is_cold(current) {
                layout.set_cold(block);
            }
        }
        block
    }

    /// Goes on in a new block unless `value` compares so with `word`.
    fn leave_if(&mut self, test: IntCC, value: ir::Value, word: i64, (exit, args): &Target) {
        let (word, next) = (self.word(word), self.next_block());
        let holds = self.cursor.ins().icmp(test, value, word);
        self.cursor.ins().brif(holds, *exit, args, next, &[]);
        self.cursor.goto_bottom(next);
    }

    fn search(&mut self, value: ir::Value, arms: &[Arm], default: &Target) {
        if arms.len() <= SHORT_RUN {
            let mut arms = arms.to_vec();
            arms.sort_by_key(|(_, (block, _))| self.cursor.func.layout.is_cold(*block));
            for (word, target) in arms {
                self.leave_if(IntCC::Equal, value, word, target);
            }
            self.cursor.ins().jump(default.0, &default.1);
        } else if !self.table(value, arms, default) {
            let (low, high) = arms.split_at(arms.len() / 2);
            let below = self.next_block();
            self.leave_if(IntCC::SignedLessThan, value, high[0].0, &(below, Vec::new()));
            self.search(value, high, default);
            self.cursor.goto_bottom(below);
            self.search(value, low, default);
        }
    }

    /// False, and nothing is done, if the cases lie too far apart.
    fn table(&mut self, value: ir::Value, arms: &[Arm], default: &Target) -> bool {
        let first = arms[0].0;
        let stride = arms.iter().fold(0, |bits, arm| bits | arm.0.abs_diff(first)).trailing_zeros();
        let index_of = |word: i64| word.abs_diff(first) >> stride;
        let last = index_of(arms[arms.len() - 1].0);
        if last >= ENTRIES_PER_CASE * arms.len() as u64 {
            return false;
        }
        let (first_word, stride_word) = (self.word(first), self.word(stride.into()));
        let mut index = self.cursor.ins().isub(value, first_word);
        if stride > 0 {
            // A value between two strides rotates out of range.
            index = self.cursor.ins().rotr(index, stride_word);
        }
        self.leave_if(IntCC::UnsignedGreaterThan, index, last as i64, default);
        let mut targets = vec![default; last as usize + 1];
        for &(word, target) in arms {
            targets[index_of(word) as usize] = target;
        }
        let clif = &mut self.cursor.func;
        let mut block_call = |(block, args): &Target| clif.dfg.block_call(*block, args);
        let entries: Vec<_> = targets.into_iter().map(&mut block_call).collect();
        let table = JumpTableData::new(block_call(default), &entries);
        let table = clif.create_jump_table(table);
        let index = self.cursor.ins().ireduce(I32, index);
        self.cursor.ins().br_table(index, table);
        true
    }
}
