//! What to ask next, and what each answer means for a row.

use super::places::{Character, Cursor, Facts, Place};
use super::rows::{Answer, Check, Checks, Row, Test};
use std::collections::VecDeque;

/// How many rows, and how many checks of the first, a choice looks at.
const ROW_HORIZON: usize = 128;
const CHECK_HORIZON: usize = 24;

#[derive(Clone, Copy)]
pub enum Question {
    /// What does the place hold?
    Value(Place),
    /// Do this many bits follow the cursor?
    AtLeast(Cursor, u64),
    /// How many bits follow the cursor?
    Length(Cursor),
    /// What are these bits, which are known to exist?
    Bits {
        cursor: Cursor,
        offset: u64,
        width: u64,
    },
    Decodes(Character),
}

/// The one outcome of a question that leaves a row in the running.
#[derive(Clone, Copy)]
pub struct Stake {
    /// `None` for the default branch.
    pub answer: Option<Answer>,
    /// Which of the row's pending checks is concerned.
    index: usize,
    /// Whether the answer is all that the check needs.
    settles: bool,
}

const YES: Option<Answer> = Some(Answer::Truth(true));

impl Checks {
    fn tests<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Test> {
        row.pending.iter().map(|&id| &self.all[id].test)
    }

    /// The question about the first row that concerns the most rows after it. `None` if the first
    /// row has matched.
    pub fn choose(&self, rows: &VecDeque<Row>, facts: &Facts) -> Option<Question> {
        let candidates = self.tests(rows.front()?).filter_map(|test| self.ask(test, rows, facts));
        candidates.take(CHECK_HORIZON).min_by_key(|&question| {
            let concerned = |row: &&Row| self.stake(row, question).is_some();
            let reach = rows.iter().take(ROW_HORIZON).take_while(concerned).count();
            // Bits that tell rows apart go before a bounds check that only some of them need.
            std::cmp::Reverse((reach, reach > 1 && matches!(question, Question::Bits { .. })))
        })
    }

    fn ask(&self, test: &Test, rows: &VecDeque<Row>, facts: &Facts) -> Option<Question> {
        match *test {
            Test::Always => None,
            Test::Is(place, _) => Some(Question::Value(place)),
            Test::Decodes(character) => Some(Question::Decodes(character)),
            Test::Size { cursor, bits, exact } => {
                let known = facts.available.get(&cursor).copied().unwrap_or(0);
                let is_sized = |row: &&Row| {
                    let here =
                        |test: &Test| matches!(*test, Test::Size { cursor: c, .. } if c == cursor);
                    self.tests(row).any(here)
                };
                let run = rows.iter().take(ROW_HORIZON).take_while(is_sized);
                let open_ended =
                    run.flat_map(|row| self.tests(row)).filter_map(|other| match *other {
                        Test::Size { cursor: same, bits, exact: false } if same == cursor => {
                            Some(bits)
                        }
                        _ => None,
                    });
                Some(match open_ended.filter(|&least| least > known).min() {
                    Some(least) if exact && (least <= bits || self.splits(rows, cursor, least)) => {
                        Question::AtLeast(cursor, least)
                    }
                    _ if exact => Question::Length(cursor),
                    least => Question::AtLeast(cursor, least.map_or(bits, |least| least.min(bits))),
                })
            }
            Test::Literal { cursor, offset, ref literal, from } => {
                let readable = facts.available.get(&cursor)?.checked_sub(offset)?;
                if readable < ((literal.len() - from) as u64).min(8) {
                    return None;
                }
                let nearby = rows.iter().take(ROW_HORIZON).flat_map(|row| self.tests(row));
                let lengths = nearby.filter_map(|other| match other {
                    Test::Literal { cursor: same, offset: at, literal, from } => {
                        ((*same, *at) == (cursor, offset)).then(|| (literal.len() - from) as u64)
                    }
                    _ => None,
                });
                let most = lengths.fold(readable.min(64), u64::min);
                let width = if most < 8 { most } else { 1 << most.ilog2() };
                Some(Question::Bits { cursor, offset, width })
            }
        }
    }

    /// Whether the second row needs this many bits, so that asking for them parts it from the first.
    fn splits(&self, rows: &VecDeque<Row>, cursor: Cursor, least: u64) -> bool {
        let stake = rows.get(1).and_then(|row| self.stake(row, Question::AtLeast(cursor, least)));
        stake.is_some_and(|stake| stake.answer == YES)
    }

    /// `None` if the row may match whatever the answer is.
    pub fn stake(&self, row: &Row, question: Question) -> Option<Stake> {
        self.tests(row).enumerate().find_map(|(index, test)| {
            let (answer, settles) = outcome(question, test)?;
            Some(Stake { answer, index, settles })
        })
    }

    /// What is left of a row in the branch of its answer.
    pub fn narrow(&mut self, mut row: Row, question: Question, stake: Stake) -> Row {
        if stake.settles {
            self.pass(&mut row, stake.index);
        } else if let Question::Bits { width, .. } = question {
            let mut test = self.all[row.pending[stake.index]].test.clone();
            if let Test::Literal { offset, from, .. } = &mut test {
                *offset += width;
                *from += width as usize;
            }
            row.pending[stake.index] = self.all.push(Check { test, unlocks: Vec::new() });
        }
        row
    }
}

/// The answer that the test needs, and whether that answer settles it.
fn outcome(question: Question, test: &Test) -> Option<(Option<Answer>, bool)> {
    match (question, test) {
        (Question::Value(asked), &Test::Is(place, answer)) if asked == place => {
            Some((Some(answer), true))
        }
        (Question::Decodes(asked), &Test::Decodes(character)) if asked == character => {
            Some((YES, true))
        }
        (Question::AtLeast(asked, least), &Test::Size { cursor, bits, exact })
            if asked == cursor =>
        {
            if bits >= least {
                Some((YES, bits == least && !exact))
            } else {
                exact.then_some((None, false))
            }
        }
        (Question::Length(asked), &Test::Size { cursor, bits, exact: true }) if asked == cursor => {
            Some((Some(Answer::Word(bits as i64)), true))
        }
        (
            Question::Bits { cursor: asked, offset: at, width },
            Test::Literal { cursor, offset, literal, from },
        ) if (asked, at) == (*cursor, *offset) => {
            let bits = literal[*from..].get(..width as usize)?;
            let word = bits.iter().fold(0, |word: i64, &bit| word << 1 | i64::from(bit));
            Some((Some(Answer::Word(word)), from + bits.len() == literal.len()))
        }
        _ => None,
    }
}
