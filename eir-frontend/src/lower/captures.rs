//! Finds the variables that a fun takes from the code around it.

use super::Result;
use super::patterns::ClauseHead;
use super::scope::{Binding, Callable, Scope};
use crate::descend;
use crate::syntax::tree::{Id, Kind, Tree};
use cranelift_entity::packed_option::ReservedValue;
use eir_ir::Value;
use indexmap::IndexSet;

/// What these funs or definitions capture, directly or through the local functions that they call.
pub fn captures(tree: &Tree, scope: &mut Scope, ids: &[Id]) -> Result<Vec<Binding>> {
    let first_inner = scope.values.next_key();
    let mut search = Search { tree, scope, first_inner, found: IndexSet::new() };
    search.recursive(ids, &[])?;
    Ok(search.found.into_iter().collect())
}

struct Search<'a> {
    tree: &'a Tree,
    scope: &'a mut Scope,
    first_inner: Binding,
    found: IndexSet<Binding>,
}

impl Search<'_> {
    fn all(&mut self, ids: &[Id]) -> Result<()> {
        ids.iter().try_for_each(|&id| descend(|| self.node(id)))
    }

    fn under(&mut self, variables: &[Id], body: Id) -> Result<()> {
        let mark = self.scope.mark();
        self.scope.bind_all(self.tree, variables, std::iter::repeat(Value::reserved_value()));
        self.all(&[body])?;
        self.scope.leave(mark);
        Ok(())
    }

    fn recursive(&mut self, definitions: &[Id], body: &[Id]) -> Result<()> {
        let mark = self.scope.mark();
        for definition in self.tree.definitions(definitions) {
            self.scope.define((definition.name, definition.arity), Callable::Inner);
        }
        self.all(definitions)?;
        self.all(body)?;
        self.scope.leave(mark);
        Ok(())
    }

    fn node(&mut self, id: Id) -> Result<()> {
        let tree = self.tree;
        match &tree[id].kind {
            _ if tree[id].is_literal => {}
            Kind::Variable(name) => {
                let binding = self.scope.variable(*name);
                self.found.extend(binding.filter(|&binding| binding < self.first_inner));
            }
            Kind::Function(name, arity) => {
                if let Some(Callable::Lifted(lifted)) = self.scope.function((*name, *arity)) {
                    self.found.extend(&lifted.captures);
                }
            }
            Kind::Cons(..) => {
                let (heads, tail) = tree.spine(id);
                self.all(&heads)?;
                self.all(&[tail])?;
            }
            Kind::Fun { params, body } => self.under(params, *body)?,
            Kind::Let { vars, value, body } => {
                self.all(&[*value])?;
                self.under(tree.items(vars), *body)?;
            }
            Kind::Letrec { definitions, body } => self.recursive(definitions, &[*body])?,
            Kind::Try([tried, vars, body, caught, handler]) => {
                self.all(&[*tried])?;
                self.under(tree.items(vars), *body)?;
                self.under(tree.items(caught), *handler)?;
            }
            Kind::Clause { patterns, guard, body } => {
                let head = ClauseHead::read(tree, patterns, 0)?;
                self.all(&head.operands)?;
                let mark = self.scope.mark();
                for name in head.bound {
                    self.scope.bind(name, Value::reserved_value());
                }
                self.all(&[*guard, *body])?;
                self.scope.leave(mark);
            }
            other => {
                let mut children = Vec::new();
                other.each_child(|child| children.push(child));
                self.all(&children)?;
            }
        }
        Ok(())
    }
}
