//! From the syntax tree to `Stage::Eir`.

mod calls;
mod captures;
mod control;
mod data;
mod funs;
mod patterns;
mod scope;

pub use patterns::MAX_PATTERN_DEPTH;

use crate::syntax::constant::text_of;
use crate::syntax::tree::{Id, Kind, Tree};
use crate::{Error, Module, descend};
use eir_ir::{Args, Atom, Block, Builder, Constant, FuncName, Loc, Location, Mfa, Program};
use eir_ir::{Type, Value};
use funs::Names;
use rustc_hash::FxHashMap;
use scope::{Callable, Lifted, Scope};
use std::rc::Rc;

/// A call into this module stands for a construct that only the BEAM can run.
pub const BEAM_MODULE: &str = "$beam";

type Result<T> = std::result::Result<T, Error>;

/// One function for each definition, fun and local function of the module.
pub fn lower(module: &Module) -> Result<Program> {
    let tree = &module.tree;
    let mut shared = Shared {
        tree,
        scope: Scope::new(tree),
        names: Names::new(module.definitions()),
        wrappers: FxHashMap::default(),
        program: Program::default(),
    };
    let file = source_file(module);
    let mut functions = Vec::new();
    for definition in tree.definitions(&module.definitions) {
        let key = (definition.name, definition.arity);
        if shared.scope.function(key).is_some() {
            return Err(tree[definition.fun].error(format!("{} is defined twice", describe(key))));
        }
        let function = Mfa { module: module.name, name: key.0, arity: key.1 };
        let place = Location { function, file, line: 0, caller: Loc::NONE };
        let lifted = Rc::new(Lifted::new(function.into(), place, definition, Vec::new()));
        shared.scope.define(key, Callable::Lifted(lifted.clone()));
        functions.push(lifted);
    }
    for lifted in functions {
        shared.names.enter(lifted.name.mfa);
        shared.lifted(&lifted)?;
    }
    for (export, &id) in module.exports().into_iter().zip(&module.exports) {
        if !shared.program.functions.contains_key(&FuncName::from(export)) {
            let name = describe((export.name, export.arity));
            return Err(tree[id].error(format!("{name} is exported but not defined")));
        }
        shared.program.exports.push(export.into());
    }
    Ok(shared.program)
}

/// From the attribute `'file' = [{Name, Line}]`, for a text without annotations.
fn source_file(module: &Module) -> Option<Atom> {
    let Constant::List(entries, _) = module.attribute("file")?.get() else { return None };
    text_of(*entries.first()?.as_tuple()?.first()?)
}

fn describe((name, arity): (Atom, u32)) -> String {
    format!("'{}'/{arity}", name.as_str())
}

/// What the functions of a module have in common.
struct Shared<'t> {
    tree: &'t Tree,
    scope: Scope,
    names: Names,
    /// For each function that is used as a value, the body of its fun.
    wrappers: FxHashMap<FuncName, FuncName>,
    program: Program,
}

/// Lowers the body of one function. Code that follows a jump or a raise goes to a block that nothing
/// reaches, so every expression can be treated as if it gave its values.
struct Lowerer<'a, 't> {
    tree: &'t Tree,
    shared: &'a mut Shared<'t>,
    builder: Builder<'a>,
    place: Location,
    /// Where an exception goes, unless it leaves the function.
    catch: Option<Block>,
}

/// Where the values of an expression go.
#[derive(Clone, Copy)]
enum Target {
    Return,
    /// To the parameters of a block.
    Block(Block),
    /// Nowhere, however many they are; code goes on at the block.
    Discard(Block),
}

impl Lowerer<'_, '_> {
    fn move_to(&mut self, place: Location) {
        if place != self.place {
            self.place = place;
            self.builder.loc = Loc::new(place);
        }
    }

    /// Lowers a node at its own line and file, or else at those of the code around it.
    fn at<T>(&mut self, id: Id, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (self.place, self.builder.loc);
        self.move_to(locate(self.tree, id, self.place));
        let result = descend(|| lower(self));
        (self.place, self.builder.loc) = outer;
        result
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mark = self.shared.scope.mark();
        let result = lower(self);
        self.shared.scope.leave(mark);
        result
    }

    fn bind(&mut self, variables: &[Id], values: &[Value]) {
        self.shared.scope.bind_all(self.tree, variables, values.iter().copied());
    }

    fn block_of(&mut self, terms: usize) -> Block {
        self.builder.new_block(&vec![Type::Term; terms])
    }

    /// Ends the current block, and all that it leads to, by sending the node's values to `target`.
    fn flow(&mut self, id: Id, target: Target) -> Result<()> {
        let tree = self.tree;
        self.at(id, |this| match &tree[id].kind {
            Kind::Let { vars, value, body } => this.scoped(|this| {
                this.define(vars, *value)?;
                this.flow(*body, target)
            }),
            Kind::Do(first, second) => {
                let next = this.block_of(0);
                this.flow(*first, Target::Discard(next))?;
                this.builder.enter(next);
                this.flow(*second, target)
            }
            Kind::Letrec { definitions, body } if tree[id].has_flag("letrec_goto") => {
                this.scoped(|this| this.labels(definitions, *body, target))
            }
            Kind::Letrec { definitions, body } => this.scoped(|this| {
                this.local_functions(definitions)?;
                this.flow(*body, target)
            }),
            Kind::Case { subject, clauses } => this.case(*subject, clauses, target),
            Kind::Try(parts) => this.try_catch(parts, target),
            Kind::Catch(body) => this.old_catch(id, *body, target),
            Kind::Apply { fun, args } => this.apply(*fun, args, target),
            Kind::Call { module, name, args } => this.remote_call(*module, *name, args, target),
            Kind::Primop { name, args } => this.primop(id, *name, args, target),
            Kind::Receive { .. } => this.on_beam("receive", target),
            Kind::Record { .. } => this.on_beam("native_record", target),
            _ => {
                let values = this.each(tree.items(&id))?;
                this.deliver(id, &values, target)
            }
        })
    }

    fn deliver(&mut self, id: Id, values: &[Value], target: Target) -> Result<()> {
        match (target, self.count_for(target)) {
            (_, Some(wanted)) if wanted != values.len() => {
                let message = format!("expected {wanted} value(s) here, found {}", values.len());
                return Err(self.tree[id].error(message));
            }
            (Target::Return, _) => self.builder.ret(values),
            (Target::Block(block), _) => self.builder.jump(block, values),
            (Target::Discard(block), _) => self.builder.jump(block, &[]),
        }
        Ok(())
    }

    fn count_for(&self, target: Target) -> Option<usize> {
        match target {
            Target::Return => Some(1),
            Target::Block(block) => Some(self.builder.function.blocks[block].params.len()),
            Target::Discard(_) => None,
        }
    }

    fn define(&mut self, variables: &Id, value: Id) -> Result<()> {
        let variables = self.tree.items(variables);
        let values = self.values(value, variables.len())?;
        self.bind(variables, &values);
        Ok(())
    }

    fn values(&mut self, id: Id, count: usize) -> Result<Args> {
        match self.tree.items(&id) {
            items if items.len() == count => self.each(items),
            _ => self.joined(id, count),
        }
    }

    /// The values of an expression that may branch or call.
    fn joined(&mut self, id: Id, count: usize) -> Result<Args> {
        let join = self.block_of(count);
        self.flow(id, Target::Block(join))?;
        Ok(self.builder.enter(join))
    }

    fn each(&mut self, ids: &[Id]) -> Result<Args> {
        ids.iter().map(|&id| self.value(id)).collect()
    }
}

fn locate(tree: &Tree, id: Id, around: Location) -> Location {
    let node = &tree[id];
    let line = if node.line == 0 { around.line } else { node.line };
    Location { line, file: node.file.or(around.file), ..around }
}
