//! Pairs each test for overflow with the arithmetic that it is about, so that one instruction does both.

use crate::{Block, Dominators, Function, IntOp, IntTest, Op, Value};
use rustc_hash::FxHashMap;

/// Equal constants are the same operand, whichever values hold them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Operand {
    Value(Value),
    Word(i64),
}

/// The groups of instructions that one checked operation serves. The first of a group, its leader,
/// dominates the others.
pub struct Overflows {
    leaders: FxHashMap<Value, (Value, IntOp)>,
}

struct Group {
    block: Block,
    members: Vec<Value>,
    tested: bool,
}

impl Overflows {
    pub fn new(function: &Function, dominators: &Dominators) -> Overflows {
        let mut words = FxHashMap::default();
        let mut groups: FxHashMap<_, Vec<Group>> = FxHashMap::default();
        for &block in dominators.reverse_postorder() {
            for inst in &function.blocks[block].insts {
                let (op, tested) = match inst.op {
                    Op::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::Mul)) => (op, false),
                    Op::IntTest(IntTest::AddOverflows) => (IntOp::Add, true),
                    Op::IntTest(IntTest::SubOverflows) => (IntOp::Sub, true),
                    Op::IntTest(IntTest::MulOverflows) => (IntOp::Mul, true),
                    Op::Word(word) => {
                        words.insert(inst.result, Operand::Word(word));
                        continue;
                    }
                    _ => continue,
                };
                let mut operands = [inst.args[0], inst.args[1]]
                    .map(|value| words.get(&value).copied().unwrap_or(Operand::Value(value)));
                if op != IntOp::Sub {
                    operands.sort();
                }
                let alike = groups.entry((op, operands)).or_default();
                let mut recent = alike.iter_mut().rev().take(SEARCH_LIMIT);
                match recent.find(|group| dominators.dominates(group.block, block)) {
                    Some(group) => {
                        group.members.push(inst.result);
                        group.tested |= tested;
                    }
                    None => alike.push(Group { block, members: vec![inst.result], tested }),
                }
            }
        }
        let mut leaders = FxHashMap::default();
        for ((op, _), alike) in groups {
            for Group { members, .. } in alike.iter().filter(|group| group.tested) {
                leaders.extend(members.iter().map(|&member| (member, (members[0], op))));
            }
        }
        Overflows { leaders }
    }

    /// For the result of an instruction in a group: that of its leader, and the group's operator.
    /// Every test for overflow is in one.
    pub fn leader(&self, result: Value) -> Option<(Value, IntOp)> {
        self.leaders.get(&result).copied()
    }
}

/// Keeps the search linear when thousands of branches compute the same sum.
const SEARCH_LIMIT: usize = 8;
