//! Questions about a board's design, answered before it is built.

pub mod calibrate;
pub mod check;
mod plot;
mod relocate;
mod rewrite;
mod search;
mod table;
