//! Seeded random games, rich in special moves. The rules are cozy-chess's, not the ones under test.

use cozy_chess::{Board, Move, Piece, Rank, util::display_uci_move};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Quiet,
    Capture,
    Castling,
    EnPassant,
    Promotion,
    Underpromotion,
}

/// Up to `plies` half-moves, in UCI.
pub fn game(seed: u64, plies: usize) -> Vec<(String, Kind)> {
    let (mut board, mut random) = (Board::default(), Xoshiro256PlusPlus::seed_from_u64(seed));
    let mut played = Vec::new();
    // With five pieces or more, a game this short is unlikely to be drawn by rule.
    while played.len() < plies && board.occupied().len() >= 5 {
        let mut moves = Vec::new();
        board.generate_moves(|of_one_piece| {
            moves.extend(of_one_piece);
            false
        });
        let Ok(&mv) = moves.choose_weighted(&mut random, |&mv| weight(&board, mv)) else { break };
        played.push((display_uci_move(&board, mv).to_string(), kind(&board, mv)));
        board.play(mv);
    }
    played
}

fn kind(board: &Board, mv: Move) -> Kind {
    match (mv.promotion, board.color_on(mv.to)) {
        (Some(Piece::Queen), _) => Kind::Promotion,
        (Some(_), _) => Kind::Underpromotion,
        // cozy-chess castles by moving the king onto its own rook.
        (_, Some(colour)) if colour == board.side_to_move() => Kind::Castling,
        (_, Some(_)) => Kind::Capture,
        _ if board.piece_on(mv.from) == Some(Piece::Pawn) && mv.from.file() != mv.to.file() => {
            Kind::EnPassant
        }
        _ => Kind::Quiet,
    }
}

/// Favours the special moves, and the moves that lead to them.
fn weight(board: &Board, mv: Move) -> u32 {
    let us = board.side_to_move();
    let may_castle = board.castle_rights(us).short.or(board.castle_rights(us).long).is_some();
    let (from, to) = (mv.from.rank().relative_to(us), mv.to.rank().relative_to(us));
    let beside = mv.to.file().adjacent() & mv.to.rank().bitboard();
    let invites_en_passant = (from, to) == (Rank::Second, Rank::Fourth)
        && !(beside & board.colored_pieces(!us, Piece::Pawn)).is_empty();
    match (kind(board, mv), board.piece_on(mv.from)) {
        (Kind::EnPassant | Kind::Castling | Kind::Promotion, _) => 3000,
        (Kind::Underpromotion, _) => 700,
        (_, Some(Piece::King | Piece::Rook)) if may_castle => 1,
        (_, Some(Piece::Pawn)) if invites_en_passant => 500,
        (_, Some(Piece::Pawn)) if from >= Rank::Fourth => 150,
        (Kind::Capture, _) => 50,
        _ if may_castle && from == Rank::First && to != Rank::First => 60,
        _ => 10,
    }
}
