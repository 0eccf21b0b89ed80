//! Reads nodes as patterns.

use super::Result;
use crate::descend;
use crate::syntax::tree::{Id, Kind, Name, PairOp, Tree};
use eir_ir::{Const, Operand, Pattern, SegmentPattern};

/// How deep one pattern may nest. The length of a list does not count.
pub const MAX_PATTERN_DEPTH: u16 = 500;

/// A longer list or tuple of atomic literals is compared whole, instead of part by part.
const MAX_UNROLLED: usize = 64;

/// The patterns of one clause.
pub struct ClauseHead<'t> {
    tree: &'t Tree,
    first_operand: usize,
    pub patterns: Vec<Pattern>,
    /// The variables that they bind, in the order of the body's parameters.
    pub bound: Vec<Name>,
    /// The keys and sizes that must be computed before matching.
    pub operands: Vec<Id>,
    pub has_native_record: bool,
}

impl<'t> ClauseHead<'t> {
    /// `first_operand` is where `operands` will start among the values of the match.
    pub fn read(tree: &'t Tree, patterns: &Id, first_operand: usize) -> Result<ClauseHead<'t>> {
        if tree[*patterns].height > MAX_PATTERN_DEPTH {
            let message = format!("this pattern nests more than {MAX_PATTERN_DEPTH} levels deep");
            return Err(tree[*patterns].error(message).with_hint("match it in several steps"));
        }
        let mut head = ClauseHead {
            tree,
            first_operand,
            patterns: Vec::new(),
            bound: Vec::new(),
            operands: Vec::new(),
            has_native_record: false,
        };
        head.patterns = head.all(tree.items(patterns))?;
        Ok(head)
    }

    fn all(&mut self, ids: &[Id]) -> Result<Vec<Pattern>> {
        ids.iter().map(|&id| descend(|| self.pattern(id))).collect()
    }

    fn pattern(&mut self, id: Id) -> Result<Pattern> {
        let tree = self.tree;
        let invalid = |id: Id| tree[id].error("this is not a pattern");
        Ok(match &tree[id].kind {
            Kind::Variable(name) => self.bind(*name, Pattern::Any),
            Kind::Alias(variable, inner) => {
                let Kind::Variable(name) = tree[*variable].kind else { return Err(invalid(id)) };
                let inner = descend(|| self.pattern(*inner))?;
                self.bind(name, inner)
            }
            Kind::Tuple(elements) => match self.whole(id, elements) {
                Some(tuple) => Pattern::Const(tuple),
                None => Pattern::Tuple(self.all(elements)?),
            },
            Kind::Cons(..) => {
                let (mut parts, tail) = tree.spine(id);
                parts.push(tail);
                match self.whole(id, &parts) {
                    Some(list) => Pattern::Const(list),
                    None => {
                        let heads = self.all(&parts[..parts.len() - 1])?;
                        Pattern::List(heads, Box::new(self.pattern(tail)?))
                    }
                }
            }
            Kind::Map { pairs, base: None } if pairs.iter().all(|&pair| self.is_exact(pair)) => {
                Pattern::Map(self.pairs(pairs)?)
            }
            Kind::Binary(segments) => Pattern::Bits(self.segments(segments)?),
            Kind::Record { base: None, fields, .. } => {
                self.has_native_record = true;
                self.pairs(tree.items(fields))?;
                Pattern::Any
            }
            _ => Pattern::Const(tree.constant(id).ok_or_else(|| invalid(id))?),
        })
    }

    fn whole(&self, id: Id, parts: &[Id]) -> Option<Const> {
        let atomic = |&part: &Id| matches!(self.tree[part].kind, Kind::Literal(_));
        (parts.len() > MAX_UNROLLED && parts.iter().all(atomic)).then(|| self.tree.constant(id))?
    }

    fn is_exact(&self, pair: Id) -> bool {
        matches!(self.tree[pair].kind, Kind::Pair(_, PairOp::Exact, _))
    }

    fn bind(&mut self, name: Name, inner: Pattern) -> Pattern {
        self.bound.push(name);
        Pattern::Bind(self.bound.len() as u32 - 1, Box::new(inner))
    }

    fn pairs(&mut self, ids: &[Id]) -> Result<Vec<(Operand, Pattern)>> {
        let mut pairs = Vec::new();
        for &id in ids {
            if let Kind::Pair(key, _, value) = self.tree[id].kind {
                pairs.push((self.operand(key), descend(|| self.pattern(value))?));
            }
        }
        Ok(pairs)
    }

    fn segments(&mut self, ids: &[Id]) -> Result<Vec<SegmentPattern>> {
        let first_bound = self.bound.len();
        let mut segments = Vec::new();
        for (index, &id) in ids.iter().enumerate() {
            let segment = self.tree.segment(id, index)?;
            let (size, value) = match self.tree[id].kind {
                Kind::Segment([value, size, ..]) => {
                    (segment.sized.then(|| self.size(size, first_bound)), self.pattern(value)?)
                }
                Kind::Byte(byte) => {
                    (Some(Operand::Const(Const::integer(8))), Pattern::Const(Const::integer(byte)))
                }
                _ => continue,
            };
            segments.push(SegmentPattern { segment, size, value });
        }
        Ok(segments)
    }

    fn size(&mut self, id: Id, first_bound: usize) -> Operand {
        if let Kind::Variable(name) = self.tree[id].kind
            && let Some(index) = self.bound[first_bound..].iter().rposition(|&bound| bound == name)
        {
            return Operand::Bound((first_bound + index) as u32);
        }
        self.operand(id)
    }

    fn operand(&mut self, id: Id) -> Operand {
        self.tree.constant(id).map(Operand::Const).unwrap_or_else(|| {
            self.operands.push(id);
            Operand::Outer((self.first_operand + self.operands.len() - 1) as u32)
        })
    }
}
