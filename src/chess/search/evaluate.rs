//! What a quiet position is worth, in hundredths of a pawn.

use crate::chess::{Bitboard, Position, Role, Side, Square, attacks};

pub fn worth(role: Role) -> i32 {
    [100, 320, 330, 500, 950, 0][role as usize]
}

/// The worth of one side's knights, bishops, rooks and queen at the start.
const FULL_ARMY: i32 = 3250;

/// The worth of a side's pieces other than pawns.
pub fn army(position: &Position, side: Side) -> i32 {
    Role::PROMOTIONS
        .into_iter()
        .map(|role| worth(role) * position.squares_of(role.of(side)).len() as i32)
        .sum()
}

/// For the side to move.
pub fn evaluate(position: &Position) -> i32 {
    const TEMPO: i32 = 10;
    assets(position, position.side) - assets(position, !position.side) + TEMPO
}

/// 0 in a corner, 6 on the four middle squares.
fn centrality(square: Square) -> i32 {
    i32::from(square.file().min(7 - square.file()) + square.rank().min(7 - square.rank()))
}

fn assets(position: &Position, side: Side) -> i32 {
    let threat = army(position, !side).min(FULL_ARMY);
    let blend = |opening: i32, ending: i32| (opening * threat + ending * (FULL_ARMY - threat)) / FULL_ARMY;
    let [pawns, their_pawns] = [side, !side].map(|owner| position.squares_of(Role::Pawn.of(owner)));
    let roomy = !position.occupied_by(side) & !attacks::pawns(!side, their_pawns);
    let advance = |square: Square| square.rank().abs_diff(side.home_rank());
    let mut total = if position.squares_of(Role::Bishop.of(side)).len() > 1 { 30 } else { 0 };

    for square in pawns {
        let steps = i32::from(advance(square)) - 1;
        let file = Bitboard::file(square.file());
        let beside = attacks::pawns(side, file);
        let ahead =
            if side == Side::White { !0 << 8 << (8 * square.rank()) } else { !(!0 << (8 * square.rank())) };
        let is_central = matches!(square.file(), 3 | 4);
        total += worth(Role::Pawn) + blend(if is_central { 12 * steps.min(2) } else { 0 }, 5 * steps);
        if (their_pawns & (file | beside) & Bitboard(ahead)).is_empty() {
            total += blend(2, 5) * steps * steps;
        }
        total -= 10 * (i32::from((pawns & file).len() > 1) + i32::from((pawns & beside).is_empty()));
    }

    for role in Role::PROMOTIONS {
        for square in position.squares_of(role.of(side)) {
            let mobility = (attacks::of(role.of(side), square, position.occupied()) & roomy).len() as i32;
            let on_open_file = (pawns & Bitboard::file(square.file())).is_empty();
            total += worth(role)
                + match role {
                    Role::Knight => 3 * mobility + 6 * centrality(square) - 25,
                    Role::Bishop => 3 * mobility - if advance(square) == 0 { 25 } else { 10 },
                    Role::Rook => 2 * mobility + 15 * i32::from(on_open_file),
                    _ => mobility,
                };
        }
    }

    let (king, their_king) = (position.king(side), position.king(!side));
    let shelter = 10 * (attacks::king(king) & pawns).len() as i32;
    let tucked_away = if matches!(king.file(), 3..=5) { 0 } else { 35 };
    total += blend(shelter + tucked_away - 25 * i32::from(advance(king)), 10 * centrality(king));
    if position.occupied_by(!side).len() == 1 {
        // A lone king cannot be mated without the other's help.
        total += 6 * i32::from(
            14 - king.file().abs_diff(their_king.file()) - king.rank().abs_diff(their_king.rank()),
        );
    }
    total
}
