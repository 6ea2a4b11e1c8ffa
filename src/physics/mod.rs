//! Fields and lumped electrical models.

mod grade;
mod magnet;

pub use grade::Grade;
pub use magnet::{Field, Magnet};
