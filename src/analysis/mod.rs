//! Questions about a board, a scenario or a trace.

pub mod design;
pub mod traces;
