//! What the hands are going to do.

use super::Habit;
use crate::{
    chess::{Piece, Square},
    units::Time,
};

/// The paths of the pieces for one turn. Every time in it counts from the plan's beginning.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// When the next step may begin. Before an early reply, some motions last longer than this.
    pub duration: Time,
    /// When the move is complete on the board: its last piece is down, or its last victim is lifted.
    pub landed: Time,
    pub habits: Vec<Habit>,
    /// At most one for each piece. They may overlap in time.
    pub motions: Vec<Motion>,
}

/// All that one piece does, rests included.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    pub origin: Origin,
    /// The first is where the piece is when it starts to move. It goes straight from each to the next.
    pub waypoints: Vec<Waypoint>,
    /// Whether the last is beside the board, and the piece out of the game.
    pub leaves: bool,
}

/// Which piece moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The one that stands here when the plan begins.
    Square(Square),
    /// A new one, from beside the board.
    Aside(Piece),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    pub at: Time,
    /// Millimetres along the ranks and up the files from the outer corner of a1, and above the board.
    pub point: [f64; 3],
}
