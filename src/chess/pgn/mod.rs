//! Portable Game Notation.

mod read;
mod tokens;
mod write;

pub use read::read;
pub use write::write;
