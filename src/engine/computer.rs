//! The side whose moves are dictated.

use crate::chess::{Move, Position, Side};

/// Enough answers for a take-back of a few moves to find the same ones again.
const REMEMBERED: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Computer {
    pub side: Option<Side>,
    answers: Vec<(Position, Move)>,
}

impl Computer {
    pub fn playing(side: Option<Side>) -> Self {
        Self { side, answers: Vec::new() }
    }

    pub fn has_turn(&self, position: &Position) -> bool {
        self.side == Some(position.side_to_move())
    }

    pub fn answer(&self, position: &Position) -> Option<Move> {
        self.answers.iter().find(|(asked, _)| asked == position).map(|&(_, mv)| mv)
    }

    pub fn decide(&mut self, position: &Position, mv: Move) {
        self.answers.truncate(REMEMBERED - 1);
        self.answers.insert(0, (position.clone(), mv));
    }

    /// The moves that may be made on the board.
    pub fn allowed(&self, position: &Position) -> Vec<Move> {
        if self.has_turn(position) {
            self.answer(position).into_iter().collect()
        } else {
            position.legal_moves()
        }
    }
}
