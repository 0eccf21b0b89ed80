//! Control-flow graphs for Graphviz.

use super::print::{HeaderText, clauses};
use super::{EndText, InstText};
use crate::{Block, Function, Program, Terminator};
use std::fmt::{self, Display, Formatter};

/// Displays a program in the `dot` language, with a cluster for each function.
pub struct Graph<'a>(pub &'a Program);

impl Display for Graph<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "digraph eir {{")?;
        writeln!(f, "  node [shape=box, fontname=monospace];")?;
        for (index, function) in self.0.functions.values().enumerate() {
            writeln!(f, "  subgraph cluster_{index} {{")?;
            writeln!(f, "    label=\"{}\";", escape(function.name))?;
            for block in function.reverse_postorder() {
                write_block(f, index, function, block)?;
            }
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")
    }
}

fn write_block(f: &mut Formatter, index: usize, function: &Function, block: Block) -> fmt::Result {
    let data = &function.blocks[block];
    write!(f, "    f{index}_{block} [label=\"{}\\l", escape(HeaderText(function, block)))?;
    for inst in &data.insts {
        write!(f, "  {}\\l", escape(InstText(function, inst)))?;
    }
    let style = if data.cold { ", color=gray, fontcolor=gray40" } else { "" };
    write!(f, "  {}\\l", escape(EndText(&data.end)))?;
    clauses(&data.end).iter().try_for_each(|clause| write!(f, "  {}\\l", escape(clause)))?;
    writeln!(f, "\"{style}];")?;
    for (position, next) in data.end.successors().into_iter().enumerate() {
        let label = match &data.end {
            Terminator::Branch(..) => escape(position == 0),
            Terminator::Switch(_, cases, _) => cases.get(position).map_or(escape("_"), escape),
            Terminator::Call(call) if call.handler == Some(next) => escape("catch"),
            _ => String::new(),
        };
        writeln!(f, "    f{index}_{block} -> f{index}_{next} [label=\"{label}\"];")?;
    }
    Ok(())
}

fn escape(text: impl Display) -> String {
    text.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
