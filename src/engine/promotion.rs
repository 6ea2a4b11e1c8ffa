//! The underpromotion gesture: the piece is touched down on a menu square on its way to the last rank.

use super::sensors::Sensors;
use crate::chess::{Bitboard, Move, Position, Role, Square};

/// The first empty squares from a4 on, and what each stands for.
pub fn menu(before: &Position) -> impl Iterator<Item = (Square, Role)> {
    let from_a4 = Bitboard(!0 << 24);
    (from_a4 & !before.occupied()).into_iter().zip([Role::Knight, Role::Bishop, Role::Rook, Role::Queen])
}

/// What the player chose last for the pawn that makes `mv`.
pub fn choice(before: &Position, mv: Move, sensors: &Sensors) -> Option<Role> {
    let lifted = sensors.past(mv.from()).lifted;
    let was_touched = |square: Square| {
        let past = sensors.past(square);
        // With any other piece off its square, it could be that one which touched down.
        let displaced = (past.board_at_landing ^ before.occupied()) & sensors.trusted();
        let flickered = sensors.select(displaced.without(square).without(mv.from()), |past| {
            past.is_restless() || past.was_brief()
        });
        past.landed > lifted
            && !past.is_restless()
            && past.lifted > past.landed
            && !(past.landed..past.lifted).contains(&sensors.past(mv.to()).landed)
            && displaced.without(mv.to()) & !flickered == Bitboard::of(square).with(mv.from())
    };
    menu(before)
        .filter(|&(square, _)| was_touched(square))
        .max_by_key(|&(square, _)| sensors.past(square).landed)
        .map(|(_, role)| role)
}
