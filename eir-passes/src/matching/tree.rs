//! Builds the decision tree, one question at a time.

use super::emit;
use super::places::Facts;
use super::questions::Question;
use super::rows::{Answer, Checks, Row};
use eir_ir::{Args, Block, Builder};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// The most checks that one question may copy.
const MAX_COPIED: usize = 32;

/// Rows that have yet to be tried, in a block that has yet to be filled.
struct Task {
    block: Block,
    rows: VecDeque<Row>,
    facts: Facts,
    failure: Block,
}

struct Tree<'f> {
    builder: Builder<'f>,
    checks: Checks,
    tasks: Vec<Task>,
    /// How many more checks the whole match may copy.
    budget: usize,
}

/// Ends the builder's block with the tests that find the first row to match.
pub fn build(builder: Builder, checks: Checks, rows: Vec<Row>, failure: Block) {
    let first = Task { block: builder.block, rows: rows.into(), facts: Facts::default(), failure };
    let budget = MAX_COPIED + checks.all.len();
    let mut tree = Tree { builder, checks, tasks: vec![first], budget };
    while let Some(task) = tree.tasks.pop() {
        tree.builder.enter(task.block);
        match tree.checks.choose(&task.rows, &task.facts) {
            Some(question) => tree.branch(task, question),
            None => tree.leaf(task),
        }
    }
}

impl Tree<'_> {
    fn leaf(&mut self, mut task: Task) {
        let Some(Row { leaf, .. }) = task.rows.pop_front() else {
            return self.builder.jump(task.failure, &[]);
        };
        let load = |&place| self.checks.places.load(place, &mut self.builder, &mut task.facts);
        let args: Args = leaf.args.iter().map(load).collect();
        self.builder.jump(leaf.body, &args);
        let blocks = &mut self.builder.function.blocks;
        blocks[task.block].cold |= blocks[leaf.body].cold;
        // A guarded row is never copied, so all that is known here is known when its guard fails.
        if let Some(block) = leaf.retry {
            self.tasks.push(Task { block, ..task });
        }
    }

    fn branch(&mut self, task: Task, question: Question) {
        let Task { mut rows, mut facts, failure, .. } = task;
        let count = self.group_size(&rows, question);
        let (branches, unanswered) = self.sort(rows.drain(..count), question);
        let subject =
            emit::prepare(&mut self.builder, &mut self.checks.places, &mut facts, question);
        let failure = self.defer(rows, &facts, failure);
        let default = self.defer(unanswered, &facts, failure);

        let targets: Vec<_> =
            branches.keys().map(|&answer| (answer, self.builder.new_block(&[]))).collect();
        emit::branch(&mut self.builder, &mut facts, subject, &targets, default);
        let copies = std::iter::repeat_n(facts, targets.len());
        for (((answer, block), rows), mut facts) in
            targets.into_iter().zip(branches.into_values()).zip(copies)
        {
            match (question, answer) {
                (Question::Value(place), _) => _ = facts.answers.insert(place, answer),
                (Question::AtLeast(cursor, bits), _) => facts.learn(cursor, bits),
                (Question::Length(cursor), Answer::Word(bits)) => {
                    facts.learn(cursor, bits as u64);
                }
                _ => {}
            }
            self.tasks.push(Task { block, rows, facts, failure });
        }
    }

    /// The block that tries these rows.
    fn defer(&mut self, rows: VecDeque<Row>, facts: &Facts, failure: Block) -> Block {
        if rows.is_empty() {
            return failure;
        }
        let block = self.builder.new_block(&[]);
        self.tasks.push(Task { block, rows, facts: facts.clone(), failure });
        block
    }

    /// How many of the first rows the question should sort. The last of them has a stake in it; those
    /// before it that have none are copied into every branch.
    fn group_size(&mut self, rows: &VecDeque<Row>, question: Question) -> usize {
        let allowance = self.budget.min(MAX_COPIED);
        let mut answers = FxHashSet::default();
        let (mut size, mut cost, mut copied) = (0, 0, 0);
        for (index, row) in rows.iter().enumerate() {
            let stake = self.checks.stake(row, question);
            match stake {
                Some(stake) => answers.extend(stake.answer),
                None if row.leaf.retry.is_some() || row.pending.is_empty() => break,
                None => copied += row.leaf.weight,
            }
            if copied * answers.len().max(1) > allowance {
                break;
            }
            if stake.is_some() {
                (size, cost) = (index + 1, copied * answers.len().max(1));
            }
        }
        self.budget -= cost;
        size
    }

    /// The rows for each answer, and those for any other.
    fn sort(
        &mut self,
        rows: impl Iterator<Item = Row>,
        question: Question,
    ) -> (IndexMap<Answer, VecDeque<Row>>, VecDeque<Row>) {
        let mut branches: IndexMap<Answer, VecDeque<Row>> = IndexMap::new();
        let (mut indifferent, mut unanswered) = (VecDeque::new(), VecDeque::new());
        for row in rows {
            let Some(stake) = self.checks.stake(&row, question) else {
                for branch in branches.values_mut().chain([&mut unanswered]) {
                    branch.push_back(row.clone());
                }
                indifferent.push_back(row);
                continue;
            };
            let branch = match stake.answer {
                Some(answer) => branches.entry(answer).or_insert_with(|| indifferent.clone()),
                None => &mut unanswered,
            };
            branch.push_back(self.checks.narrow(row, question, stake));
        }
        (branches, unanswered)
    }
}
