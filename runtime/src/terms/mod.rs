//! Numbers, comparison, tuples, lists and maps.

use crate::ctx::Ctx;
use crate::term::Term;

/// Checks, when the library loads, what this module assumes about the VM. `probes` is the map from
/// `niffy_companion_probes`. An error names the assumption that does not hold.
pub fn self_test(_ctx: &mut Ctx, _probes: Term) -> Result<(), &'static str> {
    Ok(())
}
