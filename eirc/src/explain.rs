//! `--explain`: where each tagged function calls into the VM, why, and what would change that.

use crate::etf::Term;
use eir_ir::{Atom, Location, Mfa, VmCall};
use eir_passes::{Manifest, PRELUDE_MODULE, Trip, TripReason};
use indexmap::IndexMap;
use std::collections::{BTreeMap, BTreeSet};

pub fn explain(module: Atom, manifest: &Manifest, asked: &IndexMap<Atom, Term>) -> String {
    let mut lines = Vec::new();
    for (function, trips) in manifest.entries.iter().zip(&manifest.trips) {
        // One line for each place and cause, with all its callees.
        let mut places: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        let mut rare = BTreeSet::new();
        for trip in trips {
            match cause(trip, asked) {
                Some(cause) => places
                    .entry((place(trip, module), cause))
                    .or_default()
                    .insert(callee(trip.call)),
                None => trip.reason == TripReason::Fallback && rare.insert(callee(trip.call)),
            };
        }
        lines.push(match places.len() {
            0 => format!("{}: native", name(*function)),
            1 => format!("{}: native, and calls into the VM at 1 place", name(*function)),
            count => {
                format!("{}: native, and calls into the VM at {count} places", name(*function))
            }
        });
        for (((file, line, within), (why, advice)), callees) in places {
            let within =
                within.map(|function| format!(" (in {})", name(function))).unwrap_or_default();
            lines.push(format!("  {file}:{line}{within}: {}", Vec::from_iter(callees).join(", ")));
            lines.push(format!("      {why}"));
            lines.push(format!("      hint: {advice}"));
        }
        if !rare.is_empty() {
            let callees = Vec::from_iter(rare).join(", ");
            lines.push(format!("  only for unusual or very large arguments: {callees}"));
        }
    }
    for (function, why) in &manifest.refused {
        lines.push(format!("{}: BEAM code: {why}", name(*function)));
    }
    let linked: BTreeSet<_> =
        manifest.linked.iter().filter(|m| m.as_str() != PRELUDE_MODULE).collect();
    if !linked.is_empty() {
        let names: Vec<_> = linked.into_iter().map(|&module| module_name(module)).collect();
        lines.push(format!("Linked into {}: {}", module_name(module), names.join(", ")));
    }
    lines.join("\n") + "\n"
}

/// The innermost line of the user's own module, or else the line in a linked module and its function.
fn place(trip: &Trip, module: Atom) -> (&'static str, u32, Option<Mfa>) {
    let is_own = |frame: &&Location| frame.function.module == module;
    match trip.loc.frames().find(is_own).or(trip.loc.get()) {
        Some(frame) => {
            let file = frame.file.map_or("nofile", Atom::as_str);
            (file, frame.line, (!is_own(&frame)).then_some(frame.function))
        }
        None => ("nofile", 0, None),
    }
}

/// Why, and what to change. The trips that ordinary runs never make have none.
fn cause(trip: &Trip, asked: &IndexMap<Atom, Term>) -> Option<(&'static str, &'static str)> {
    const KEEP_OUT: &str = "each call costs a trip, so keep it out of inner loops";
    let description = match trip.call {
        VmCall::Remote(callee) => asked.get(&callee.module).map_or("", Term::tag),
        _ => "",
    };
    Some(match (trip.reason, description) {
        (TripReason::Error | TripReason::Fallback, _) => return None,
        (TripReason::Builtin, _) => ("it has effects, or no native version", KEEP_OUT),
        (TripReason::NoCode, "system") => ("that part of OTP or Elixir is never linked", KEEP_OUT),
        (TripReason::NoCode, "missing") => (
            "its module was not found at build time",
            "put the module on the code path, or define it earlier with `use Niffy`",
        ),
        (TripReason::NoCode, "protocol") => (
            "the protocol dispatches in the VM for a type with no linked implementation",
            "compile the implementation before this module is built",
        ),
        (TripReason::NoCode, _) => (
            "its module has no debug_info to link, or it needs a NIF or a native record",
            "compile that module with debug_info",
        ),
        (TripReason::Dynamic, _) => (
            "the callee is not known until run time",
            "name the function, or make the fun within the tagged code",
        ),
        (TripReason::OnBeam, _) => {
            ("only the BEAM can run a receive, a NIF or a native record", KEEP_OUT)
        }
        (TripReason::Upgradable, _) => (
            "it must see its module's newest version: always, for a call by the module's own name, and \
             otherwise only if that module is reloaded while this code waits",
            "within one module, make it a local call",
        ),
        (TripReason::TooLarge, _) => (
            "it would bring more code with it than it is worth",
            "tag that function in its own module",
        ),
    })
}

fn callee(call: VmCall) -> String {
    match call {
        VmCall::Remote(mfa) => name(mfa),
        VmCall::Apply(arity) => format!("a fun of arity {arity}"),
        VmCall::BuildBits(_) => "building a binary".into(),
        VmCall::BuildStacktrace => "building a stack trace".into(),
    }
}

fn module_name(module: Atom) -> String {
    module.as_str().strip_prefix("Elixir.").map_or_else(|| module.to_string(), str::to_owned)
}

fn name(Mfa { module, name, arity }: Mfa) -> String {
    match module.as_str().strip_prefix("Elixir.") {
        Some(alias) => format!("{alias}.{}/{arity}", name.as_str()),
        None => format!("{module}:{name}/{arity}"),
    }
}
