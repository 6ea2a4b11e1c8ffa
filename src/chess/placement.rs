//! Which piece stands where, legal or not.

use super::{Bitboard, Piece, Role, Side, Square, bitboard::diagram};
use std::fmt;

/// Pieces on squares, with no rule applied. It prints as a diagram with rank 8 on top.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// Indexed by colour × 6 + role.
    pieces: [Bitboard; 12],
    /// Only `toggle` writes either array, so they cannot fall out of step.
    sides: [Bitboard; 2],
}

impl Placement {
    pub const EMPTY: Self = Self { pieces: [Bitboard::EMPTY; 12], sides: [Bitboard::EMPTY; 2] };

    pub fn start() -> Self {
        use Role::{Bishop, King, Knight, Pawn, Queen, Rook};
        let mut placement = Self::EMPTY;
        for (side, pawn_rank) in [(Side::White, 1), (Side::Black, 6)] {
            placement.toggle(Pawn.of(side), Bitboard::rank(pawn_rank));
            for (file, role) in (0..).zip([Rook, Knight, Bishop, Queen, King, Bishop, Knight, Rook]) {
                placement.toggle(role.of(side), Bitboard::rank(side.home_rank()) & Bitboard::file(file));
            }
        }
        placement
    }

    #[inline(always)]
    pub(super) fn toggle(&mut self, piece: Piece, squares: Bitboard) {
        self.pieces[piece.index()] ^= squares;
        self.sides[piece.side as usize] ^= squares;
    }

    /// Replaces whatever stands on `square`.
    pub fn set(&mut self, square: Square, piece: Option<Piece>) {
        for piece in [self.piece_at(square), piece].into_iter().flatten() {
            self.toggle(piece, Bitboard::of(square));
        }
    }

    #[inline(always)]
    pub fn squares_of(&self, piece: Piece) -> Bitboard {
        self.pieces[piece.index()]
    }

    #[inline(always)]
    pub fn occupied_by(&self, side: Side) -> Bitboard {
        self.sides[side as usize]
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.sides[0] | self.sides[1]
    }

    #[inline(always)]
    pub(super) fn role_at(&self, side: Side, square: Square) -> Option<Role> {
        if !self.occupied_by(side).contains(square) {
            return None;
        }
        Role::ALL.into_iter().find(|role| self.squares_of(role.of(side)).contains(square))
    }

    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        Side::ALL.into_iter().find_map(|side| Some(self.role_at(side, square)?.of(side)))
    }

    /// Every piece, from a1 along the ranks.
    pub fn pieces(&self) -> impl Iterator<Item = (Square, Piece)> + '_ {
        self.occupied().into_iter().filter_map(|square| Some((square, self.piece_at(square)?)))
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        diagram(f, |square| self.piece_at(square).map_or('.', Piece::letter))
    }
}

impl fmt::Debug for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fen())
    }
}
