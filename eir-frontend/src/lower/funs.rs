//! Functions: definitions, lifted local functions, and funs.

use super::captures::captures;
use super::scope::{Binding, Callable, Lifted};
use super::{Lowerer, Result, Shared, Target, locate};
use crate::syntax::tree::{Id, Kind, Tree};
use eir_ir::{Args, Atom, Builder, Callee, Const, FuncName, Function, Lambda, LambdaInfo, Loc};
use eir_ir::{Location, Mfa, Op, Type, Value};
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Names for the functions that have none in the source, after the BEAM's: `-f/1-fun-0-`.
pub struct Names {
    taken: FxHashSet<Mfa>,
    copies: FxHashMap<Mfa, u32>,
    /// `f/1`, for the definition being lowered.
    owner: String,
    /// How many local functions, and how many funs, it has had so far.
    counts: [u32; 2],
}

impl Names {
    pub fn new(definitions: Vec<Mfa>) -> Names {
        let taken = definitions.into_iter().collect();
        Names { taken, copies: FxHashMap::default(), owner: String::new(), counts: [0; 2] }
    }

    pub fn enter(&mut self, definition: Mfa) {
        self.owner = format!("{}/{}", definition.name.as_str(), definition.arity);
        self.counts = [0; 2];
    }

    fn next(&mut self, kind: &str) -> Atom {
        let count = &mut self.counts[usize::from(kind == "fun")];
        let name = format!("-{}-{kind}-{count}-", self.owner);
        *count += 1;
        // It may become an atom in a stack trace.
        Atom::new(&name.chars().take(255).collect::<String>())
    }

    /// A name in the IR that no other function has, as near to this one as may be.
    fn claim(&mut self, like: Mfa, params: usize) -> FuncName {
        let wanted = Mfa { arity: params as u32, ..like };
        let mut mfa = wanted;
        while !self.taken.insert(mfa) {
            let copies = self.copies.entry(wanted).or_default();
            *copies += 1;
            mfa.name = Atom::new(&format!("{}{copies}", like.name.as_str()));
        }
        mfa.into()
    }
}

/// From the annotation `{function, {Name, Arity}}`.
pub fn named_function(tree: &Tree, id: Id, module: Atom) -> Option<Mfa> {
    let [name, arity] = tree[id].note("function")?.as_tuple()? else { return None };
    Some(Mfa { module, name: name.as_atom()?, arity: arity.as_integer()?.to_u32()? })
}

/// How a function is given what it captures.
#[derive(Clone, Copy)]
enum Passing {
    /// One by one, after the arguments.
    Spread,
    /// As one term, before the arguments.
    Packed,
}

fn new_function(name: FuncName, place: Location) -> Function {
    let mut function = Function::new(name, &vec![Type::Term; name.mfa.arity as usize]);
    function.blocks[function.entry].loc = Loc::new(place);
    function
}

fn pack(builder: &mut Builder, captured: &[Value]) -> Value {
    match captured {
        [] => builder.constant(Const::nil()),
        [only] => *only,
        _ => builder.op(Op::MakeTuple, captured),
    }
}

fn unpack(builder: &mut Builder, env: Value, count: usize) -> Args {
    match count {
        1 => Args::from([env]),
        _ => (0..count as u32).map(|index| builder.op(Op::Field(index), &[env])).collect(),
    }
}

impl<'t> Shared<'t> {
    pub(super) fn values_of(&self, bindings: &[Binding]) -> Args {
        bindings.iter().map(|&binding| self.scope.values[binding]).collect()
    }

    fn rebind(&mut self, bindings: &[Binding], values: &[Value]) {
        for (&binding, &value) in bindings.iter().zip(values) {
            self.scope.values[binding] = value;
        }
    }

    /// The parameters and the body of the fun that defines a function of this arity.
    pub(super) fn fun_parts(&self, fun: Id, arity: u32) -> Result<(&'t [Id], Id)> {
        match &self.tree[fun].kind {
            Kind::Fun { params, body } if params.len() == arity as usize => Ok((params, *body)),
            _ => Err(self.tree[fun].error(format!("this fun should take {arity} argument(s)"))),
        }
    }

    pub(super) fn lifted(&mut self, lifted: &Lifted) -> Result<()> {
        self.function(lifted, Passing::Spread)
    }

    fn function(&mut self, lifted: &Lifted, passing: Passing) -> Result<()> {
        let tree = self.tree;
        let (params, body) = self.fun_parts(lifted.fun, lifted.arity)?;
        let mut place = locate(tree, lifted.fun, lifted.place);
        let named = named_function(tree, lifted.fun, place.function.module);
        place.function = named.unwrap_or(place.function);

        let mut function = new_function(lifted.name, place);
        let (entry, inputs) = (function.entry, function.params().to_vec());
        let position = self.program.functions.len();
        let mut builder = Builder::new(&mut function, entry);
        let (args, captured) = match passing {
            Passing::Spread => (&inputs[..params.len()], inputs[params.len()..].into()),
            Passing::Packed => {
                (&inputs[1..], unpack(&mut builder, inputs[0], lifted.captures.len()))
            }
        };
        let outer = self.values_of(&lifted.captures);
        self.rebind(&lifted.captures, &captured);
        Lowerer { tree, shared: self, builder, place, catch: None }.scoped(|lowerer| {
            lowerer.bind(params, args);
            lowerer.flow(body, Target::Return)
        })?;
        self.rebind(&lifted.captures, &outer);
        self.program.functions.shift_insert(position, function.name, function);
        Ok(())
    }

    /// The body of the funs that refer to a named function.
    fn wrapper(&mut self, lifted: &Lifted) -> FuncName {
        *self.wrappers.entry(lifted.name).or_insert_with(|| {
            let callee = lifted.name.mfa;
            let text = format!("-{}/{}-ref-", callee.name.as_str(), callee.arity);
            let like = Mfa { name: Atom::new(&text), ..callee };
            let name = self.names.claim(like, lifted.arity as usize + 1);
            let mut function = new_function(name, locate(self.tree, lifted.fun, lifted.place));
            let (entry, inputs) = (function.entry, function.params().to_vec());
            let mut builder = Builder::new(&mut function, entry);
            let captured = unpack(&mut builder, inputs[0], lifted.captures.len());
            builder.tail_call(Callee::Function(lifted.name), &[&inputs[1..], &captured].concat());
            self.program.add(function);
            name
        })
    }
}

impl Lowerer<'_, '_> {
    /// Where a function that is defined here is, as a stack trace shows it.
    fn inner_place(&mut self, fun: Id, kind: &str, arity: usize) -> Location {
        let id = self.tree[fun].note("id").and_then(|id| id.as_tuple()?.get(2)?.as_atom());
        let name = id.unwrap_or_else(|| self.shared.names.next(kind));
        Location {
            function: Mfa { name, arity: arity as u32, ..self.place.function },
            ..self.place
        }
    }

    pub(super) fn local_functions(&mut self, definitions: &[Id]) -> Result<()> {
        let captures = captures(self.tree, &mut self.shared.scope, definitions)?;
        let mut functions = Vec::new();
        for definition in self.tree.definitions(definitions) {
            let params = definition.arity as usize + captures.len();
            let kind = format!("{}/{}", definition.name.as_str(), definition.arity);
            let place = self.inner_place(definition.fun, &kind, params);
            let name = self.shared.names.claim(place.function, params);
            let lifted = Rc::new(Lifted::new(name, place, definition, captures.clone()));
            let key = (definition.name, definition.arity);
            self.shared.scope.define(key, Callable::Lifted(lifted.clone()));
            functions.push(lifted);
        }
        functions.iter().try_for_each(|lifted| self.shared.lifted(lifted))
    }

    pub(super) fn closure(&mut self, fun: Id, arity: usize) -> Result<Value> {
        let captures = captures(self.tree, &mut self.shared.scope, &[fun])?;
        let place = self.inner_place(fun, "fun", arity + captures.len());
        let name = self.shared.names.claim(place.function, arity + 1);
        let lifted = Lifted { name, place, arity: arity as u32, fun, captures };
        let on_beam = self.tree[fun].has_flag("niffy_beam");
        if !on_beam {
            self.shared.function(&lifted, Passing::Packed)?;
        }
        self.make_fun(fun, &lifted, name, on_beam)
    }

    pub(super) fn function_value(&mut self, id: Id, name: Atom, arity: u32) -> Result<Value> {
        let Callable::Lifted(lifted) = self.callable(id, name, arity)? else {
            return Err(self.tree[id].error("a label can only be jumped to"));
        };
        let body = self.shared.wrapper(&lifted);
        self.make_fun(id, &lifted, body, false)
    }

    fn make_fun(&mut self, id: Id, of: &Lifted, body: FuncName, on_beam: bool) -> Result<Value> {
        let site_of = |id: Id| self.tree[id].note("niffy_site")?.as_integer()?.to_u32();
        let site = site_of(id).or_else(|| site_of(of.fun));
        if site.is_some() && of.captures.len() > 1 {
            return Err(
                self.tree[id].error("a fun with a `niffy_site` may capture only one variable")
            );
        }
        let has_env = !of.captures.is_empty();
        let lambda = Lambda::new(LambdaInfo { body, arity: of.arity, has_env, site, on_beam });
        let env = pack(&mut self.builder, &self.shared.values_of(&of.captures));
        Ok(self.builder.op(Op::MakeFun(lambda), &[env]))
    }
}
