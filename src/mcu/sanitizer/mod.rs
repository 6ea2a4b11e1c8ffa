//! What any processor's sanitizer knows of memory: the variables, the heap's blocks and the stack's room.
//!
//! A processor says what its firmware does, and gets back a [`Misuse`] to report. How it comes to see a call
//! of `malloc` or a stray store is its own affair.

mod heap;
mod leds;
mod misuse;
mod stack;
mod statics;

pub use heap::{Block, Heap};
pub use leds::PixelBuffer;
pub use misuse::{Misuse, Refusal};
pub use stack::Stack;
pub use statics::{Static, Statics};

use std::{fmt, sync::Arc};

/// The byte address of an instruction, and then those of the calls that led to it.
pub type Calls = Arc<[u32]>;

/// The most memory that a firmware has used so far, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUse {
    /// Of the main stack. A task's stack counts as the variable or block that holds it.
    pub stack: u32,
    /// With the allocator's headers and gaps. Absent if the image has no symbols.
    pub heap: Option<u32>,
    /// The least room that there has been between the heap and the stack. Absent with `heap`.
    pub free: Option<u32>,
}

impl MemoryUse {
    /// What the sanitizer could not do, if the image has no symbols.
    pub fn unwatched(&self) -> Option<&'static str> {
        let words = "no symbols, so the heap and the variables were not watched: use the ELF";
        self.heap.is_none().then_some(words)
    }
}

impl fmt::Display for MemoryUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "peak stack {} bytes", self.stack)?;
        self.heap
            .zip(self.free)
            .iter()
            .try_for_each(|(heap, free)| write!(f, ", heap {heap}, least free {free}"))
    }
}
