//! The code that asks a question.

use super::places::{Facts, Place, Places, Source};
use super::questions::Question;
use super::rows::Answer;
use super::utf::{Decoder, Encoding};
use eir_ir::{Block, Builder, Case, Edge, IntOp, IntTest, Op, Terminator, Type, TypeTest, Value};

/// What a question branches on.
pub enum Subject {
    Value(Value),
    /// The question has been answered on this path.
    Known(Answer),
    /// Two words whose difference is the answer.
    Distance {
        from: Value,
        to: Value,
    },
    Character {
        encoding: Encoding,
        inputs: [Value; 4],
        code: Place,
        after: Place,
    },
}

/// Loads what the question needs. This comes before any branch, so later rows can use it too.
pub fn prepare(
    builder: &mut Builder,
    places: &mut Places,
    facts: &mut Facts,
    question: Question,
) -> Subject {
    let place = match question {
        Question::Value(place) => match facts.answers.get(&place) {
            Some(&answer) => return Subject::Known(answer),
            None => place,
        },
        Question::Bits { cursor, offset, width } => places.read(cursor, offset, width),
        Question::AtLeast(cursor, bits) => {
            if facts.available.get(&cursor).is_some_and(|&known| known >= bits) {
                return Subject::Known(Answer::Truth(true));
            }
            let position = places.position(cursor, bits);
            places.op(Op::IntTest(IntTest::Le), &[position, cursor.end])
        }
        Question::Length(cursor) => {
            let [from, to] = [cursor.base, cursor.end].map(|at| places.load(at, builder, facts));
            return Subject::Distance { from, to };
        }
        Question::Decodes(character) => {
            let (encoding, cursor) = (character.encoding, character.cursor);
            let position = places.position(cursor, character.offset);
            let first = places.read(cursor, character.offset, encoding.unit_bits());
            let inputs = [cursor.bin, position, cursor.end, first];
            return Subject::Character {
                encoding,
                inputs: inputs.map(|input| places.load(input, builder, facts)),
                code: places.add(Source::Code(character)),
                after: places.add(Source::After(character)),
            };
        }
    };
    Subject::Value(places.load(place, builder, facts))
}

/// Ends the block. What it adds to `facts` holds in the targets, but not in `default`.
pub fn branch(
    builder: &mut Builder,
    facts: &mut Facts,
    subject: Subject,
    targets: &[(Answer, Block)],
    default: Block,
) {
    let first = targets.first().map_or(default, |&(_, block)| block);
    let target = |answer| targets.iter().find(|arm| arm.0 == answer).map_or(default, |arm| arm.1);
    match (subject, targets) {
        (Subject::Known(answer), _) => builder.jump(target(answer), &[]),
        (Subject::Character { encoding, inputs, code, after }, _) => {
            let [bin, position, end, unit] = inputs;
            let decoder = Decoder { bin, position, end, first: unit, failure: default };
            let results = decoder.decode(builder, encoding);
            facts.values.extend([(code, results.0), (after, results.1)]);
            builder.jump(first, &[]);
        }
        (Subject::Distance { from, to }, &[(Answer::Word(bits), _)]) => {
            let reached = if bits == 0 { from } else { builder.int_imm(IntOp::Add, from, bits) };
            let exact = builder.test(IntTest::Eq, reached, to);
            builder.branch(exact, first, default);
        }
        (Subject::Distance { from, to }, _) => {
            let distance = builder.int(IntOp::Sub, to, from);
            switch(builder, distance, targets, default);
        }
        (Subject::Value(value), _) if builder.function.values[value] == Type::Bool => {
            let [yes, no] = [true, false].map(Answer::Truth).map(target);
            builder.branch(value, yes, no);
        }
        (Subject::Value(word), &[(Answer::Word(expected), _)]) => {
            let equal = builder.test_imm(IntTest::Eq, word, expected);
            builder.branch(equal, first, default);
        }
        (Subject::Value(value), _) => by_kind(builder, value, targets, default),
    }
}

/// One step for each kind of answer, in the order of the clauses. A list cell goes first, since a
/// loop meets many before its `[]`.
fn by_kind(builder: &mut Builder, value: Value, targets: &[(Answer, Block)], default: Block) {
    let mut kinds: Vec<Vec<(Answer, Block)>> = Vec::new();
    for &target in targets {
        let kind = std::mem::discriminant(&target.0);
        match kinds.iter_mut().find(|group| std::mem::discriminant(&group[0].0) == kind) {
            Some(group) => group.push(target),
            None => kinds.push(vec![target]),
        }
    }
    kinds.sort_by_key(|group| group[0].0 != Answer::Cons);
    for (index, group) in kinds.iter().enumerate() {
        let next = if index + 1 == kinds.len() { default } else { builder.new_block(&[]) };
        let test = match group[..] {
            [(Answer::Cons, _)] => Some(TypeTest::Cons),
            [(Answer::Map, _)] => Some(TypeTest::Map),
            [(Answer::Tuple(size), _)] => Some(TypeTest::TupleOf(size)),
            _ => None,
        };
        if let Some(test) = test {
            let passes = builder.op(Op::Is(test), &[value]);
            builder.branch(passes, group[0].1, next);
        } else if let Answer::Tuple(_) = group[0].0 {
            let is_tuple = builder.op(Op::Is(TypeTest::Tuple), &[value]);
            builder.require(is_tuple, next);
            let size = builder.op(Op::TupleSize, &[value]);
            switch(builder, size, group, default);
        } else {
            switch(builder, value, group, next);
        }
        builder.block = next;
    }
}

fn switch(builder: &mut Builder, value: Value, targets: &[(Answer, Block)], default: Block) {
    let arms = targets.iter().filter_map(|&(answer, block)| {
        let case = match answer {
            Answer::Immediate(constant) => Case::Term(constant),
            Answer::Word(word) => Case::Word(word),
            Answer::Tuple(size) => Case::Word(size.into()),
            Answer::Cons | Answer::Map | Answer::Truth(_) => return None,
        };
        Some((case, Edge::from(block)))
    });
    let (cases, mut edges): (Vec<_>, Vec<_>) = arms.unzip();
    edges.push(default.into());
    builder.end(Terminator::Switch(value, cases, edges));
}
