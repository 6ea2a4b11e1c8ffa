//! The rules of chess, its notations, and a search.

mod attacks;
mod bitboard;
mod fen;
mod game;
mod generate;
mod moves;
mod notation;
pub mod pgn;
mod piece;
mod placement;
mod position;
mod square;

pub use bitboard::Bitboard;
pub use game::{Game, Outcome};
pub use moves::{Effect, Move};
pub use piece::{Piece, Role, Side};
pub use placement::Placement;
pub use position::Position;
pub use square::Square;
