//! `--explain`: where each tagged function calls into the VM, why, and what would change that.

use crate::etf::Term;
use eir_ir::{Atom, Callee, FuncName, Loc, Location, Mfa, Next, Program, Terminator, VmCall};
use eir_passes::{Compiled, PRELUDE_MODULE, Trip, TripReason};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, BTreeSet};

/// A tail call drops its frame, so a trip within its callee would have no line of the user's. This
/// gives it a second frame to keep. The program's stack traces are then wrong, so it is only explained.
pub fn keep_frames(program: &mut Program) {
    for block in program.functions.values_mut().flat_map(|function| function.blocks.values_mut()) {
        if let (Terminator::Call(call), Some(frame)) = (&block.end, block.loc.get())
            && call.next == Next::Tail
        {
            block.loc = Loc::new(Location { caller: block.loc, ..*frame });
        }
    }
}

pub fn explain(module: Atom, compiled: &Compiled, asked: &IndexMap<Atom, Term>) -> String {
    let Compiled { program, manifest, .. } = compiled;
    let is_users = |frame: &&Location| {
        let home = frame.function.module;
        home == module || asked.get(&home).is_some_and(|about| about.tag() == "changeable")
    };
    let names = Names { in_elixir: module.as_str().starts_with("Elixir.") };
    let (name, callee) = (|mfa| names.function(mfa), |call| names.callee(call));
    let mut lines = Vec::new();
    for ((function, trips), &entry) in
        manifest.entries.iter().zip(&manifest.trips).zip(&program.exports)
    {
        let sites = sites(program, entry, |loc| loc.frames().find(is_users));
        // One line for each place and cause, with all its callees.
        let mut places: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        let mut rare = BTreeSet::new();
        for trip in trips.iter().filter(|trip| trip.reason != TripReason::Error) {
            let Some(cause) = cause(trip, asked) else {
                rare.insert(callee(trip.call));
                continue;
            };
            for &place in sites.get(&(trip.call, trip.loc)).into_iter().flatten() {
                places.entry((place, cause)).or_default().insert(callee(trip.call));
            }
        }
        lines.push(match places.len() {
            0 => format!("{}: native", name(*function)),
            1 => format!("{}: native, and calls into the VM at 1 place", name(*function)),
            count => {
                format!("{}: native, and calls into the VM at {count} places", name(*function))
            }
        });
        for ((place, (why, advice)), callees) in places {
            let place = match place {
                Some((file, line, within)) if within.module == module => format!("{file}:{line}"),
                Some((file, line, within)) => format!("{file}:{line} (in {})", name(within)),
                None => "within a library function".into(),
            };
            lines.push(format!("  {place}: {}", Vec::from_iter(callees).join(", ")));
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
        let linked: Vec<_> = linked.into_iter().map(|&module| names.module(module)).collect();
        lines.push(format!("Linked into {}: {}", names.module(module), linked.join(", ")));
    }
    lines.join("\n") + "\n"
}

/// A file, a line and the function there.
type Place = Option<(&'static str, u32, Mfa)>;

/// For each call into the VM that `entry` reaches, the last lines of the user's on the ways to it.
fn sites(
    program: &Program,
    entry: FuncName,
    users_frame: impl Fn(Loc) -> Option<&'static Location>,
) -> IndexMap<(VmCall, Loc), BTreeSet<Place>> {
    let mut sites: IndexMap<_, BTreeSet<_>> = IndexMap::new();
    let mut reached: IndexSet<(FuncName, Place)> = [(entry, None)].into();
    let mut next = 0;
    while let Some(&(name, from)) = reached.get_index(next) {
        next += 1;
        let function = &program.functions[&name];
        for block in function.reverse_postorder().into_iter().map(|it| &function.blocks[it]) {
            let Terminator::Call(call) = &block.end else { continue };
            let here = users_frame(block.loc)
                .map(|it| (it.file.map_or("nofile", Atom::as_str), it.line, it.function));
            match call.callee {
                Callee::Function(callee) => reached.insert((callee, here.or(from))),
                Callee::Vm(call) => {
                    sites.entry((call, block.loc)).or_default().insert(here.or(from))
                }
                _ => false,
            };
        }
    }
    sites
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
        // The implementations are linked, so this is for the types that have none yet.
        (TripReason::Dynamic, "protocol") => return None,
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
        (TripReason::ReturnsFun, _) => (
            "it makes a fun that is returned, which must be its own module's",
            "tag the function that uses the fun, too",
        ),
        (TripReason::TooLarge, _) => (
            "it would bring more code with it than it is worth",
            "tag that function in its own module",
        ),
    })
}

/// Writes names as the user's language does.
struct Names {
    in_elixir: bool,
}

impl Names {
    fn callee(&self, call: VmCall) -> String {
        match call {
            VmCall::Remote(mfa) => self.function(mfa),
            VmCall::Apply(arity) => format!("a fun of arity {arity}"),
            VmCall::BuildBits(_) => "building a binary".into(),
            VmCall::BuildStacktrace => "building a stack trace".into(),
        }
    }

    fn module(&self, module: Atom) -> String {
        match module.as_str().strip_prefix("Elixir.") {
            _ if !self.in_elixir => module.to_string(),
            Some(alias) => alias.into(),
            None => format!(":{}", module.as_str()),
        }
    }

    fn function(&self, mfa: Mfa) -> String {
        if self.in_elixir {
            format!("{}.{}/{}", self.module(mfa.module), mfa.name.as_str(), mfa.arity)
        } else {
            mfa.to_string()
        }
    }
}
