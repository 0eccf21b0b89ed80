//! Bounds the parser's stack. A node's height is known only when the node ends, which is too late for
//! a text that opens millions of them.

use super::MAX_DEPTH;
use std::cell::RefCell;

/// One level of nesting may take several tokens, such as a fun with its annotation.
const MAX_OPEN: usize = 10 * MAX_DEPTH as usize;

/// The offsets of the tokens that have opened something which is not yet a node.
#[derive(Default)]
pub struct Nesting(RefCell<Vec<u32>>);

impl Nesting {
    /// False if too much is open.
    #[inline]
    pub fn open(&self, offset: u32) -> bool {
        let mut open = self.0.borrow_mut();
        open.push(offset);
        open.len() <= MAX_OPEN
    }

    /// The text from `start` to `end` is now one node. The parser may have read one token past it.
    #[inline]
    pub fn close(&self, start: u32, end: u32) {
        let mut open = self.0.borrow_mut();
        let ahead = open.pop_if(|offset| *offset >= end);
        while open.pop_if(|offset| *offset >= start).is_some() {}
        open.extend(ahead);
    }
}
