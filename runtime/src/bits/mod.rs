//! Bitstrings and text.

mod binaries;
mod buffer;
mod build;
mod floats;
mod iodata;
mod layout;
mod names;
mod read;
mod search;
mod self_test;
mod text;
mod unicode;
mod view;

pub use buffer::forget_buffers;
pub use layout::{Glimpse, bytes_of, extent};
pub use self_test::self_test;
pub use view::Bits;

/// The most bytes that one step copies. Longer work is split, or left to the VM.
const STEP_BYTES: usize = 1 << 21;

/// What binaries keep between helpers. There is one for each thread.
#[derive(Default)]
pub struct Store {
    bytes: usize,
    has_open_buffers: bool,
    /// The cost, in bytes copied, of the appends left to the VM since a binary was last taken over.
    spent_on_trips: usize,
    names: names::Names,
    // Scratch space, which means nothing between helpers.
    terms: Vec<crate::term::Term>,
    text: String,
}

impl Store {
    /// Bytes allocated in the calling process since the last exit. Only the VM's collector frees them.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Called at each exit to the VM.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes = 0;
    }
}
