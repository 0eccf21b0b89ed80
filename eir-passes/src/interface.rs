//! What a compilation takes and gives.

use eir_abi::layout::Release;
use eir_ir::{Atom, Const, Lambda, Loc, Mfa, Program, Stage, VmCall};
use std::rc::Rc;
use std::time::Duration;

/// The module whose functions, named `'module:name'`, stand in for BIFs.
pub const PRELUDE_MODULE: &str = "eir_prelude";

/// Where the linker finds other modules. It asks for each at most once.
pub trait Library {
    /// The module as the front end gives it. `None` if it cannot be linked: it is missing, has no
    /// debug_info, or is a protocol.
    fn module(&mut self, name: Atom) -> Option<Rc<Program>>;

    /// If `name` is an Elixir protocol, the types that implement it: `Elixir.List`, a struct's module
    /// and so on. The implementation for `Elixir.T` is the module `<name>.T`.
    fn protocol(&mut self, name: Atom) -> Option<Vec<Atom>>;

    /// Whether the module is one of the pure modules of OTP and Elixir, which nobody reloads.
    fn is_fixed(&mut self, name: Atom) -> bool;
}

#[derive(Clone, Debug)]
pub struct Options {
    pub release: Release,
    /// 0 to 3.
    pub level: u8,
    /// Optimisations that are switched off, by name.
    pub disabled: Vec<String>,
    /// Verify after each pass.
    pub verify: bool,
    /// Stop with the program in this stage.
    pub until: Stage,
}

pub struct Job<'a> {
    pub module: Atom,
    /// As the front end gives it.
    pub program: &'a Program,
    /// The functions to make native. They need not be exported.
    pub tagged: &'a [Mfa],
    pub companion: &'a str,
    pub options: &'a Options,
}

pub struct Compiled {
    pub program: Program,
    /// Whole only for a lowered program, but `entries`, `refused`, `linked` and `trips` are always set.
    pub manifest: Manifest,
    pub timings: Vec<(&'static str, Duration)>,
}

/// What the companion module must supply. Native code refers to each item by its index.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// The tagged functions that are native. The image's entries start with these.
    pub entries: Vec<Mfa>,
    /// The tagged functions that stay BEAM code, with the reason.
    pub refused: Vec<(Mfa, String)>,
    pub constants: Vec<Const>,
    /// A lambda with a `site` takes its template from the user's module. Any other comes with an
    /// entry, which takes the captured term and the arguments, and the companion makes a fun that
    /// calls it.
    pub lambdas: Vec<(Lambda, Option<usize>)>,
    pub vm_calls: Vec<VmCall>,
    pub sites: Vec<Loc>,
    /// The other modules whose code is in the library.
    pub linked: Vec<Atom>,
    /// For each of `entries`, where it may call into the VM.
    pub trips: Vec<Vec<Trip>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trip {
    pub call: VmCall,
    pub loc: Loc,
    pub reason: TripReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TripReason {
    /// Only on the way to an exception.
    Error,
    /// Only for arguments that the native version leaves to the VM.
    Fallback,
    /// A BIF or NIF with no native version, or a function that has effects of its own.
    Builtin,
    /// The callee's module is missing or has no debug_info.
    NoCode,
    /// The callee is not known until run time.
    Dynamic,
    /// A `receive`, or another construct that only the BEAM can run.
    OnBeam,
    /// The call must see a newer version of its module.
    Upgradable,
    /// The callee makes a fun that the tagged function returns.
    ReturnsFun,
    /// The callee brings more code with it than it is worth.
    TooLarge,
}
