//! Portable Game Notation.

mod write;

pub use write::write;
