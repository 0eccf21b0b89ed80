//! Writes programs and functions. Broken IR prints too, so that it can be looked at.

use super::Commas;
use super::constant::{Bits, Quoted};
use crate::{Atom, Block, Call, Case, Convention, Data, DataItem, Edge, Function, Inst, Loc, Mfa};
use crate::{Clause, Next, Program, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter, Write};

/// Source positions start in this column, where there is room.
const POSITION_COLUMN: usize = 56;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "stage {}", self.stage)?;
        self.exports.iter().try_for_each(|name| writeln!(f, "export {name}"))?;
        self.functions.values().try_for_each(|function| write!(f, "\n{function}"))?;
        self.data.iter().try_for_each(|data| write!(f, "\n{data}"))
    }
}

impl Display for Data {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let public = if self.public { " public" } else { "" };
        let writable = if self.writable { " writable" } else { "" };
        writeln!(f, "data {}{public}{writable} {{", self.symbol)?;
        for item in &self.items {
            match item {
                DataItem::Word(word) => writeln!(f, "    word {word}"),
                DataItem::Bytes(bytes) => {
                    writeln!(f, "    bytes {}", Bits(bytes, bytes.len() as u64 * 8))
                }
                DataItem::ZeroWords(count) => writeln!(f, "    zero_words {count}"),
                DataItem::Data(symbol) => writeln!(f, "    data {symbol}"),
                DataItem::Function(name) => writeln!(f, "    function {name}"),
            }?;
        }
        writeln!(f, "}}")
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let convention = if self.convention == Convention::C { " c" } else { "" };
        writeln!(f, "function {}{convention} -> ({}) {{", self.name, Commas(&self.returns))?;
        let mut positions = Positions::new(self.name.mfa);
        for block in self.reverse_postorder() {
            let data = &self.blocks[block];
            writeln!(f, "{}", HeaderText(self, block))?;
            let mut current = Loc::NONE;
            let insts = data.insts.iter().map(|inst| (InstText(self, inst).to_string(), inst.loc));
            for (text, loc) in insts.chain([(EndText(&data.end).to_string(), data.loc)]) {
                if std::mem::replace(&mut current, loc) == loc {
                    writeln!(f, "    {text}")?;
                } else {
                    let width = POSITION_COLUMN - 5;
                    writeln!(f, "    {text:width$} @ {}", positions.text(loc)?)?;
                }
            }
            clauses(&data.end).iter().try_for_each(|clause| writeln!(f, "    {clause}"))?;
        }
        writeln!(f, "}}")
    }
}

/// What a source position may leave out: its function if that is the enclosing one, and its file if
/// that is the last one named for its module in the enclosing function.
pub struct Positions {
    pub home: Mfa,
    pub files: FxHashMap<Atom, Option<Atom>>,
}

impl Positions {
    pub fn new(home: Mfa) -> Positions {
        Positions { home, files: FxHashMap::default() }
    }

    fn text(&mut self, loc: Loc) -> Result<String, fmt::Error> {
        let mut text = String::from(if loc == Loc::NONE { "none" } else { "" });
        for frame in loc.frames() {
            if !text.is_empty() {
                text.push_str(" < ");
            }
            if frame.function != self.home {
                write!(text, "{} ", frame.function)?;
            }
            if self.files.insert(frame.function.module, frame.file).flatten() != frame.file {
                match frame.file {
                    Some(file) => write!(text, "{} ", Quoted('"', file.as_str()))?,
                    None => text.push_str("nofile "),
                }
            }
            write!(text, "{}", frame.line)?;
        }
        Ok(text)
    }
}

fn type_of(function: &Function, value: Value) -> Type {
    function.values.get(value).copied().unwrap_or(Type::Unit)
}

/// The line that starts a block.
pub struct HeaderText<'a>(pub &'a Function, pub Block);

impl Display for HeaderText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let HeaderText(function, block) = *self;
        let data = &function.blocks[block];
        write!(f, "{block}")?;
        if !data.params.is_empty() {
            let typed = |&param: &Value| format!("{param}: {}", type_of(function, param));
            write!(f, "({})", Commas(&data.params.iter().map(typed).collect::<Vec<_>>()))?;
        }
        for (selector, _) in function.resumes.iter().filter(|&&(_, root)| root == block) {
            write!(f, " resume {selector}")?;
        }
        f.write_str(if data.cold { " cold:" } else { ":" })
    }
}

pub struct InstText<'a>(pub &'a Function, pub &'a Inst);

impl Display for InstText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let InstText(function, Inst { result, op, args, .. }) = *self;
        match (type_of(function, *result), op.result_type()) {
            (Type::Unit, None | Some(Type::Unit)) => {}
            (ty, implied) if implied == Some(ty) => write!(f, "{result} = ")?,
            (ty, _) => write!(f, "{result}: {ty} = ")?,
        }
        write!(f, "{op}{}", Operands(args))
    }
}

struct Operands<'a>(&'a [Value]);

impl Display for Operands<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, " {}", Commas(self.0)) }
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.args.as_slice() {
            [] => self.block.fmt(f),
            args => write!(f, "{}({})", self.block, Commas(args)),
        }
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Case::Term(term) => term.fmt(f),
            Case::Word(word) => write!(f, "word {word}"),
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let kind = if self.next == Next::Tail { "tail_call" } else { "call" };
        write!(f, "{kind} {}({})", self.callee, Commas(&self.args))?;
        match self.next {
            Next::Tail => {}
            Next::Block(block) => write!(f, " -> {block}")?,
            Next::Never => f.write_str(" -> never")?,
        }
        self.handler.map_or(Ok(()), |handler| write!(f, " catch {handler}"))
    }
}

/// They take a line each, after their terminator's.
pub fn clauses(end: &Terminator) -> &[Clause] {
    if let Terminator::Match(matching) = end { &matching.clauses } else { &[] }
}

pub struct EndText<'a>(pub &'a Terminator);

impl Display for EndText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Terminator::Jump(edge) => write!(f, "jump {edge}"),
            Terminator::Branch(condition, [yes, no]) => {
                write!(f, "branch {condition}, {yes}, {no}")
            }
            Terminator::Switch(value, cases, edges) => {
                write!(f, "switch {value}")?;
                edges.iter().enumerate().try_for_each(|(index, edge)| match cases.get(index) {
                    Some(case) => write!(f, ", {case} -> {edge}"),
                    None => write!(f, ", _ -> {edge}"),
                })
            }
            Terminator::Call(call) => call.fmt(f),
            Terminator::Match(matching) => {
                write!(f, "match{} else {}", Operands(&matching.values), matching.otherwise)
            }
            Terminator::NextClause => f.write_str("next_clause"),
            Terminator::Return(values) => write!(f, "return{}", Operands(values)),
            Terminator::Raise(exception) => write!(f, "raise{}", Operands(exception)),
            Terminator::Unreachable => f.write_str("unreachable"),
        }
    }
}
