//! Bitstrings and text.

use crate::ctx::Ctx;
use crate::erts::Env;
use crate::term::{Boxed, Term};
use std::ops::Range;

/// Checks, when the library loads, what this module assumes about the VM. `probes` is the map from
/// `niffy_companion_probes`. An error names the assumption that does not hold.
pub fn self_test(_ctx: &mut Ctx, _probes: Term) -> Result<(), &'static str> {
    Ok(())
}

/// The size in words, header included, of a private object with one of the three binary subtags, and
/// which of its words are terms for the collector to follow.
#[inline]
pub fn extent(object: Boxed) -> (usize, Range<usize>) {
    (1 + object.arity(), 0..0)
}

/// What a call's binaries own outside the nursery. There is one for each thread.
#[derive(Default)]
pub struct Store {}

impl Store {
    /// While this is false, the collector calls neither `swept` nor `clear`.
    #[inline]
    pub fn is_in_use(&self) -> bool {
        false
    }

    /// Bytes held outside the nursery. Their growth brings a collection on.
    pub fn bytes(&self) -> usize {
        0
    }

    /// Called once for each live private binary, other than a heap binary, that leaves for the
    /// process heap. Gives the term that stands for it there, made in `env`, or `None` to have it
    /// copied by its `extent`. `export` does the same for a binary that this one refers to, which may
    /// have left already and must not be read before; it gives any other term back.
    pub fn export(
        &mut self,
        _env: Env,
        _object: Boxed,
        _export: &mut dyn FnMut(&mut Store, Term) -> Term,
    ) -> Option<Term> {
        None
    }

    /// Called after a collection within private memory. `survivor` says where an object is now, or
    /// gives `None` if it died.
    pub fn swept(&mut self, _survivor: &dyn Fn(Term) -> Option<Term>) {}

    /// Called at each exit to the VM, when all that is live has been exported.
    pub fn clear(&mut self) {}
}
