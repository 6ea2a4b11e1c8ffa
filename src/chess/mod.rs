//! The rules of chess.

mod piece;
mod square;

pub use piece::{Piece, Role, Side};
pub use square::Square;
