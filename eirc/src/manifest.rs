//! The manifest as `niffy_companion:compile/1` takes it.

use crate::etf::{Term, tuple};
use eir_ir::{Atom, Lambda, Loc, Mfa, Segment, VmCall};
use eir_passes::Manifest;
use indexmap::IndexMap;

/// All the entries but those that name the build. `asked` describes the linked modules.
pub fn entries(manifest: &Manifest, asked: &IndexMap<Atom, Term>) -> Vec<(&'static str, Term)> {
    let refusal = |(name, why): &(Mfa, String)| tuple!(function(name), Term::binary(why));
    let linked = |module: &Atom| match asked.get(module)?.elements() {
        [kind, md5, _] => Some(tuple!(*module, md5.clone(), kind.clone())),
        _ => None,
    };
    vec![
        ("entries", manifest.entries.iter().map(function).collect()),
        ("refused", manifest.refused.iter().map(refusal).collect()),
        ("constants", manifest.constants.iter().copied().map(Term::Literal).collect()),
        ("lambdas", manifest.lambdas.iter().map(lambda).collect()),
        ("vm_calls", manifest.vm_calls.iter().map(vm_call).collect()),
        ("sites", manifest.sites.iter().map(site).collect()),
        ("linked", manifest.linked.iter().filter_map(linked).collect()),
    ]
}

fn function(mfa: &Mfa) -> Term {
    tuple!(mfa.name, mfa.arity)
}

fn lambda((lambda, entry): &(Lambda, Option<usize>)) -> Term {
    let origin = match lambda.site {
        Some(site) => Some(("site", site.into())),
        None => entry.map(|entry| ("entry", Term::Integer(entry as i64))),
    };
    let shape = [("arity", lambda.arity.into()), ("has_env", lambda.has_env.into())];
    Term::Map(shape.into_iter().chain(origin).collect())
}

fn vm_call(call: &VmCall) -> Term {
    match call {
        VmCall::Remote(mfa) => tuple!("remote", mfa.module, mfa.name, mfa.arity),
        VmCall::Apply(arity) => tuple!("apply", *arity),
        VmCall::BuildBits(segments) => {
            tuple!("build_bits", Term::from_iter(segments.iter().map(segment)))
        }
        VmCall::BuildStacktrace => "build_stacktrace".into(),
    }
}

fn segment(segment: &Segment) -> Term {
    Term::Map(vec![
        ("kind", segment.kind.to_string().as_str().into()),
        ("unit", segment.unit.into()),
        ("signed", segment.signed.into()),
        ("endian", segment.endian.to_string().as_str().into()),
        ("sized", segment.sized.into()),
        ("number", segment.number.into()),
    ])
}

fn site(loc: &Loc) -> Term {
    loc.frames()
        .map(|frame| {
            let Mfa { module, name, arity } = frame.function;
            let file = frame.file.map_or("none".into(), |file| Term::string(file.as_str()));
            tuple!(module, name, arity, file, frame.line)
        })
        .collect()
}
