//! Elixir's protocols. A call to one goes to a dispatcher that calls the implementations which are
//! worth linking, and leaves other types to the real protocol module.

use super::Linker;
use crate::TripReason;
use eir_ir::{Atom, Builder, Callee, Case, Const, Constant, Edge, Function, Mfa, Op, Terminator};
use eir_ir::{Type, TypeTest, VmCall};
use rustc_hash::FxHashSet;

/// Each implementation of the user's own adds a check of its module to every call.
const MAX_IMPLEMENTATIONS: usize = 24;

const BUILT_IN: &[(&str, TypeTest)] = &[
    ("Elixir.List", TypeTest::List),
    ("Elixir.BitString", TypeTest::Bitstring),
    ("Elixir.Integer", TypeTest::Integer),
    ("Elixir.Atom", TypeTest::Atom),
    ("Elixir.Float", TypeTest::Float),
    ("Elixir.Tuple", TypeTest::Tuple),
    ("Elixir.Function", TypeTest::Function),
];
/// Types that callers pass in without the program naming them.
const COMMON_STRUCTS: &[&str] = &["Elixir.Map", "Elixir.Range", "Elixir.MapSet"];
/// Streams are made of these.
const LAZY: &[&str] = &["Elixir.Function", "Elixir.Stream"];

pub fn note_atoms(constant: Const, atoms: &mut FxHashSet<Atom>) {
    let mut pending = vec![constant];
    while let Some(constant) = pending.pop() {
        match constant.get() {
            Constant::Atom(atom) => drop(atoms.insert(*atom)),
            Constant::List(items, _) | Constant::Tuple(items) => pending.extend(items),
            Constant::Map(pairs) => pending.extend(pairs.iter().map(|&(_, value)| value)),
            _ => {}
        }
    }
}

fn implementation(protocol: Mfa, ty: Atom) -> Mfa {
    let suffix = ty.as_str().strip_prefix("Elixir.").unwrap_or(ty.as_str());
    Mfa { module: Atom::new(&format!("{}.{suffix}", protocol.module.as_str())), ..protocol }
}

impl Linker<'_> {
    pub(super) fn has_implementation(&mut self, mfa: Mfa) -> bool {
        let is_callback = mfa.arity > 0 && !mfa.name.as_str().starts_with("impl_for");
        is_callback
            && !mfa.name.as_str().starts_with("__")
            && self.modules.protocol(mfa.module).is_some()
    }

    pub(super) fn finds_other_enumerables(&mut self) -> bool {
        if !self.used_modules.contains(&Atom::new(crate::PRELUDE_MODULE))
            || !self
                .used_modules
                .iter()
                .chain(&self.mentioned)
                .any(|name| name.as_str().starts_with("Elixir."))
        {
            return false;
        }
        let types = self.modules.protocol(Atom::new("Elixir.Enumerable")).unwrap_or_default();
        let is_other = |ty: &Atom| {
            !COMMON_STRUCTS.contains(&ty.as_str()) && !BUILT_IN.iter().any(|it| it.0 == ty.as_str())
        };
        types.into_iter().filter(is_other).any(|ty| self.mentioned.contains(&ty))
    }

    fn is_likely(&mut self, protocol: Atom, ty: Atom) -> bool {
        let name = ty.as_str();
        if LAZY.contains(&name) && protocol.as_str() == "Elixir.Enumerable" {
            return self.mentioned.contains(&Atom::new("Elixir.Stream"));
        }
        // The user's protocols are there for the user's types, wherever those are made.
        let of_lists = implementation(Mfa::new(protocol.as_str(), "", 0), Atom::new("Elixir.List"));
        !self.modules.is_fixed(of_lists.module)
            || COMMON_STRUCTS.contains(&name)
            || BUILT_IN.iter().any(|&(built_in, _)| built_in == name)
            || self.mentioned.contains(&ty)
    }

    pub(super) fn protocol_dispatcher(&mut self, mfa: Mfa) -> Function {
        let mut types = self.modules.protocol(mfa.module).unwrap_or_default();
        types.sort();
        types.retain(|&ty| {
            let is_inspection = mfa.module.as_str() == "Elixir.Inspect";
            !is_inspection
                && !matches!(
                    ty.as_str(),
                    "Elixir.Any" | "Elixir.PID" | "Elixir.Port" | "Elixir.Reference"
                )
                && self.is_likely(mfa.module, ty)
                && self.check_linkable(implementation(mfa, ty)).is_ok()
        });
        types.truncate(MAX_IMPLEMENTATIONS);
        self.reasons.insert(mfa, TripReason::Dynamic);

        let mut function = Function::new(mfa.into(), &vec![Type::Term; mfa.arity as usize]);
        let entry = function.entry;
        let b = &mut Builder::new(&mut function, entry);
        let args = b.enter(entry);
        let other = b.cold_block(&[]);
        b.within(other, |b| b.tail_call(Callee::Vm(VmCall::Remote(mfa)), &args));
        let calling = |b: &mut Builder, ty: Atom| {
            let block = b.new_block(&[]);
            b.within(block, |b| b.tail_call(Callee::Remote(implementation(mfa, ty)), &args));
            block
        };
        let mut take = |name: &str| {
            let index = types.iter().position(|ty| ty.as_str() == name)?;
            Some(types.remove(index))
        };
        for &(name, test) in BUILT_IN {
            if let Some(ty) = take(name) {
                let (passes, block) = (b.op(Op::Is(test), &[args[0]]), calling(b, ty));
                b.leave_if(passes, block);
            }
        }
        let plain_map = take("Elixir.Map").map_or(other, |ty| calling(b, ty));
        let is_map = b.op(Op::Is(TypeTest::Map), &[args[0]]);
        b.require(is_map, other);
        let key = b.atom("__struct__");
        let name = b.attempt(Op::MapGet, &[args[0], key], plain_map);
        let cases = types.iter().map(|&ty| Case::Term(ty.into())).collect();
        let edges = types.iter().map(|&ty| calling(b, ty)).chain([other]).map(Edge::from).collect();
        b.end(Terminator::Switch(name, cases, edges));
        function
    }
}
