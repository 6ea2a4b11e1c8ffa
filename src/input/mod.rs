//! Users' files: reading them, replacing them, and saying what is wrong with them.

mod error;
mod file;
pub mod yaml;

pub use error::{Error, Place, Source, nearest, printable, unknown};
pub use file::{OutputFile, read_bytes, refuse_to_replace, write_file};
