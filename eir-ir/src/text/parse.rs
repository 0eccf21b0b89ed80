//! Reads programs. Blocks and values keep the numbers that the text gives them.

use super::print::Positions;
use super::{ParseError, Parsed, Payload, Reader};
use crate::{Args, Atom, Block, BlockData, Call, Case, Convention, Data, DataItem, Edge, Function};
use crate::{Clause, Inst, Loc, Location, Match, Next, Op, Program, Terminator, Type, Value};
use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashSet;

/// A number costs memory for all those below it, so a text may skip only so many: this many, and
/// some more for each of its bytes.
const SPARE_NUMBERS: usize = 1 << 18;
const SPARE_NUMBERS_PER_BYTE: usize = 4;

/// Reads what `Display` writes. The result may still break the rules that `verify` checks.
pub fn parse(text: &str) -> Result<Program, ParseError> {
    let reader = &mut Reader::new(text);
    let mut spare_numbers = SPARE_NUMBERS + SPARE_NUMBERS_PER_BYTE * text.len();
    let mut program = Program::default();
    reader.skip_lines();
    while !reader.rest().is_empty() {
        let start = *reader;
        match reader.word() {
            "stage" => program.stage = reader.token("a stage")?,
            "export" => program.exports.push(reader.func_name()?),
            "data" => program.data.push(data(reader)?),
            "function" => {
                let function = function(reader, &mut spare_numbers)?;
                if program.functions.contains_key(&function.name) {
                    return start.error(format!("{} is defined twice", function.name));
                }
                program.add(function);
            }
            _ => return start.expected("`stage`, `export`, `function` or `data`"),
        }
        reader.end_line()?;
    }
    Ok(program)
}

fn data(reader: &mut Reader) -> Parsed<Data> {
    let mut data = Data {
        symbol: reader.atom()?,
        public: reader.keyword("public"),
        writable: reader.keyword("writable"),
        items: Vec::new(),
    };
    reader.expect("{")?;
    reader.end_line()?;
    while !reader.eat("}") {
        let start = *reader;
        data.items.push(match reader.word() {
            "word" => DataItem::Word(reader.token("an unsigned word")?),
            "bytes" => DataItem::Bytes(reader.bits()?.0),
            "zero_words" => DataItem::ZeroWords(reader.token::<u32>("a count")? as usize),
            "data" => DataItem::Data(reader.atom()?),
            "function" => DataItem::Function(reader.func_name()?),
            _ => return start.expected("an item of data or `}`"),
        });
        reader.end_line()?;
    }
    Ok(data)
}

fn function(reader: &mut Reader, spare_numbers: &mut usize) -> Parsed<Function> {
    let mut function = Function::new(reader.func_name()?, &[]);
    if reader.keyword("c") {
        function.convention = Convention::C;
    }
    if reader.eat("->") {
        reader.expect("(")?;
        function.returns = reader.list(")", |reader| reader.token("a type"))?;
    }
    reader.expect("{")?;
    reader.end_line()?;
    let mut body = Body {
        positions: Positions::new(function.name.mfa),
        function,
        spare_numbers,
        defined: FxHashSet::default(),
        mentions: Vec::new(),
    };
    body.function.entry = body.block(reader)?;
    while !reader.eat("}") {
        body.block(reader)?;
    }
    body.finish()
}

struct Body<'t, 's> {
    function: Function,
    positions: Positions,
    spare_numbers: &'s mut usize,
    defined: FxHashSet<Block>,
    mentions: Vec<(Block, Reader<'t>)>,
}

impl<'t> Body<'t, '_> {
    fn finish(mut self) -> Parsed<Function> {
        if let Some((block, at)) = self.mentions.iter().find(|m| !self.defined.contains(&m.0)) {
            return at.error(format!("{block} is not defined"));
        }
        for inst in self.function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if inst.result.is_reserved_value() {
                inst.result =
                    self.function.values.push(inst.op.result_type().unwrap_or(Type::Unit));
            }
        }
        Ok(self.function)
    }

    /// Reads an id, and gives its number and how many entries a table of `length` lacks to hold it.
    fn id(&mut self, reader: &mut Reader, prefix: &str, length: usize) -> Parsed<(u32, usize)> {
        let start = *reader;
        let number = reader.id(prefix)?;
        let lacking = (number as usize + 1).saturating_sub(length);
        match self.spare_numbers.checked_sub(lacking) {
            Some(left) => *self.spare_numbers = left,
            None => return start.error("this number is too large for a text of this size"),
        }
        Ok((number, lacking))
    }

    fn value(&mut self, reader: &mut Reader) -> Parsed<Value> {
        let (number, lacking) = self.id(reader, "v", self.function.values.len())?;
        for _ in 0..lacking {
            self.function.values.push(Type::Unit);
        }
        Ok(Value::from_u32(number))
    }

    fn label(&mut self, reader: &mut Reader<'t>) -> Parsed<Block> {
        let start = *reader;
        let (number, lacking) = self.id(reader, "block", self.function.blocks.len())?;
        for _ in 0..lacking {
            self.function.add_block(&[]);
        }
        let block = Block::from_u32(number);
        self.mentions.push((block, start));
        Ok(block)
    }

    fn operands(&mut self, reader: &mut Reader) -> Parsed<Args> {
        let mut values = Args::new();
        while if values.is_empty() { reader.at_id("v") } else { reader.eat(",") } {
            values.push(self.value(reader)?);
        }
        Ok(values)
    }

    fn arguments(&mut self, reader: &mut Reader) -> Parsed<Args> {
        let values = if reader.eat("(") { reader.list(")", |r| self.value(r))? } else { vec![] };
        Ok(values.into())
    }

    fn edge(&mut self, reader: &mut Reader<'t>) -> Parsed<Edge> {
        Ok(Edge { block: self.label(reader)?, args: self.arguments(reader)? })
    }

    fn param(&mut self, reader: &mut Reader) -> Parsed<Value> {
        let value = self.value(reader)?;
        reader.expect(":")?;
        self.function.values[value] = reader.token("a type")?;
        Ok(value)
    }

    fn block(&mut self, reader: &mut Reader<'t>) -> Parsed<Block> {
        let start = *reader;
        let block = self.label(reader)?;
        if !self.defined.insert(block) {
            return start.error(format!("{block} is defined twice"));
        }
        let mut data = BlockData::default();
        if reader.eat("(") {
            data.params = reader.list(")", |reader| self.param(reader))?;
        }
        while reader.keyword("resume") {
            self.function.resumes.push((Payload::parse(reader)?, block));
        }
        data.cold = reader.keyword("cold");
        reader.expect(":")?;
        reader.end_line()?;
        data.end = loop {
            if let Some(end) = self.terminator(reader)? {
                break end;
            }
            let (result, op, args) = self.inst(reader)?;
            data.loc = self.end_line(reader, data.loc)?;
            data.insts.push(Inst { result, op, args, loc: data.loc });
        };
        data.loc = self.end_line(reader, data.loc)?;
        while let Terminator::Match(matching) = &mut data.end
            && reader.eat("|")
        {
            matching.clauses.push(self.clause(reader)?);
        }
        self.function.blocks[block] = data;
        Ok(block)
    }

    fn clause(&mut self, reader: &mut Reader<'t>) -> Parsed<Clause> {
        let patterns = reader.list("->", |reader| reader.pattern(0))?;
        let mut clause = Clause { patterns, body: self.label(reader)?, retry: None };
        if reader.keyword("retry") {
            clause.retry = Some(self.label(reader)?);
            // If the guard cannot fail, the block is unreachable and was not printed.
            self.mentions.pop();
        }
        reader.end_line()?;
        Ok(clause)
    }

    fn inst(&mut self, reader: &mut Reader) -> Parsed<(Value, Op, Args)> {
        if !reader.at_id("v") {
            return Ok((Value::reserved_value(), Op::parse(reader)?, self.operands(reader)?));
        }
        let start = *reader;
        let result = self.value(reader)?;
        let written = if reader.eat(":") { Some(reader.token("a type")?) } else { None };
        reader.expect("=")?;
        let op = Op::parse(reader)?;
        match written.or(op.result_type()) {
            Some(ty) => self.function.values[result] = ty,
            None => return start.error(format!("{result} needs a type, as in `{result}: word`")),
        }
        Ok((result, op, self.operands(reader)?))
    }

    fn terminator(&mut self, reader: &mut Reader<'t>) -> Parsed<Option<Terminator>> {
        let start = *reader;
        Ok(Some(match reader.word() {
            "jump" => Terminator::Jump(self.edge(reader)?),
            "branch" => {
                let condition = self.value(reader)?;
                let mut edge = || reader.expect(",").and_then(|()| self.edge(reader));
                Terminator::Branch(condition, [edge()?, edge()?])
            }
            "switch" => self.switch(reader)?,
            "call" => self.call(reader, false)?,
            "tail_call" => self.call(reader, true)?,
            "match" => {
                let values = self.operands(reader)?;
                reader.expect("else")?;
                let otherwise = self.label(reader)?;
                Terminator::Match(Box::new(Match { values, clauses: Vec::new(), otherwise }))
            }
            "next_clause" => Terminator::NextClause,
            "return" => Terminator::Return(self.operands(reader)?),
            "raise" => match *self.operands(reader)? {
                [class, reason, trace] => Terminator::Raise([class, reason, trace]),
                _ => return start.error("`raise` takes a class, a reason and a trace"),
            },
            "unreachable" => Terminator::Unreachable,
            _ => {
                *reader = start;
                return Ok(None);
            }
        }))
    }

    fn switch(&mut self, reader: &mut Reader<'t>) -> Parsed<Terminator> {
        let value = self.value(reader)?;
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        while edges.len() == cases.len() {
            reader.expect(",")?;
            let mut ahead = *reader;
            if ahead.keyword("word") && !ahead.at("->") {
                *reader = ahead;
                cases.push(Case::Word(Payload::parse(reader)?));
            } else if !reader.keyword("_") {
                cases.push(Case::Term(reader.constant()?));
            }
            reader.expect("->")?;
            edges.push(self.edge(reader)?);
        }
        Ok(Terminator::Switch(value, cases, edges))
    }

    fn call(&mut self, reader: &mut Reader<'t>, tail: bool) -> Parsed<Terminator> {
        let callee = Payload::parse(reader)?;
        let args = self.arguments(reader)?;
        let next = if tail {
            Next::Tail
        } else {
            reader.expect("->")?;
            if reader.keyword("never") { Next::Never } else { Next::Block(self.label(reader)?) }
        };
        let handler = if reader.keyword("catch") { Some(self.label(reader)?) } else { None };
        Ok(Terminator::Call(Call { callee, args, next, handler }))
    }

    /// Gives the line's source position, which is `current` unless the line has its own.
    fn end_line(&mut self, reader: &mut Reader, current: Loc) -> Parsed<Loc> {
        let loc = if reader.eat("@") { self.position(reader)? } else { current };
        reader.end_line()?;
        Ok(loc)
    }

    fn position(&mut self, reader: &mut Reader) -> Parsed<Loc> {
        if !reader.at_mfa() && reader.keyword("none") {
            return Ok(Loc::NONE);
        }
        let mut frames = Vec::new();
        while frames.is_empty() || reader.eat("<") {
            let function = if reader.at_mfa() { reader.mfa()? } else { self.positions.home };
            let file = self.positions.files.entry(function.module).or_default();
            if reader.at("\"") {
                *file = Some(Atom::new(&reader.quoted('"')?));
            } else if reader.keyword("nofile") {
                *file = None;
            }
            let line = reader.token("a line number")?;
            frames.push(Location { function, file: *file, line, caller: Loc::NONE });
        }
        Ok(frames.iter().rfold(Loc::NONE, |caller, &frame| Loc::new(Location { caller, ..frame })))
    }
}
