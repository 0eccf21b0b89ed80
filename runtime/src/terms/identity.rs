//! References, and the nodes that identifiers belong to.

use super::STEP_WORK;
use crate::bits::bytes_of;
use crate::ctx::Ctx;
use crate::term::{Fallible, Term};
use eir_abi::layout::{SUBTAG_EXTERNAL_PID, SUBTAG_EXTERNAL_PORT, SUBTAG_EXTERNAL_REF, SUBTAG_REF};

/// What a conversion to the external format and back costs.
const CODING_WORK: usize = 128 * STEP_WORK;

// Tags of the external format.
const VERSION: u8 = 131;
const PID: u8 = 88;
const PORT: u8 = 89;
const WIDE_PORT: u8 = 120;
const REFERENCE: u8 = 90;

fn is_identifier(term: Term) -> bool {
    match term.as_boxed() {
        Some(object) => matches!(
            object.subtag(),
            SUBTAG_REF | SUBTAG_EXTERNAL_PID | SUBTAG_EXTERNAL_PORT | SUBTAG_EXTERNAL_REF
        ),
        None => {
            term.is_immediate() && !term.is_atom() && !term.is_nil() && term.as_small().is_none()
        }
    }
}

export! {
    fn make_ref(ctx: &mut Ctx) -> Fallible {
        ctx.charge(CODING_WORK);
        Some(ctx.env.reference()).into()
    }

    fn own_node(ctx: &mut Ctx) -> Fallible {
        node_of(ctx, ctx.env.pid())
    }

    /// The NIF API shows a node's name only in the external format.
    fn node_of(ctx: &mut Ctx, identifier: Term) -> Fallible {
        if !is_identifier(identifier) {
            return Fallible::FAIL;
        }
        ctx.charge(CODING_WORK);
        let node = ctx.with_scratch(|_, env| match bytes_of(env.encode(identifier)?)? {
            [_, PID | PORT | WIDE_PORT, rest @ ..] | [_, REFERENCE, _, _, rest @ ..] => {
                env.decode(&[&[VERSION], rest].concat())
            }
            _ => None,
        });
        node.into()
    }
}
