//! A legal position, and how a move changes it.

use super::{Bitboard, Effect, Move, Piece, Placement, Role, Side, Square, attacks};
use std::fmt;

/// The pieces, and the rest of what a FEN holds. Each side has one king, and only the side to move
/// can be in check.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Position {
    pub(super) placement: Placement,
    /// The corners whose rooks may still castle.
    pub(super) castling: Bitboard,
    pub(super) side: Side,
    /// Set only when the capture is legal, so that equal positions compare equal.
    pub(super) en_passant: Option<Square>,
    pub(super) halfmoves: u16,
    pub(super) fullmove: u32,
}

impl Position {
    pub fn start() -> Self {
        Self {
            placement: Placement::start(),
            castling: Bitboard(0x8100_0000_0000_0081),
            side: Side::White,
            en_passant: None,
            halfmoves: 0,
            fullmove: 1,
        }
    }

    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        self.placement.piece_at(square)
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.placement.occupied()
    }

    #[inline(always)]
    pub fn occupied_by(&self, side: Side) -> Bitboard {
        self.placement.occupied_by(side)
    }

    #[inline(always)]
    pub fn squares_of(&self, piece: Piece) -> Bitboard {
        self.placement.squares_of(piece)
    }

    pub fn side_to_move(&self) -> Side {
        self.side
    }

    /// The number of the move about to be played, from 1.
    pub fn move_number(&self) -> u32 {
        self.fullmove
    }

    #[inline(always)]
    pub fn king(&self, side: Side) -> Square {
        Square::from_index(self.squares_of(Role::King.of(side)).0.trailing_zeros() as u8)
    }

    /// Whether the side to move is in check.
    pub fn in_check(&self) -> bool {
        self.is_attacked(self.king(self.side), !self.side, self.occupied())
    }

    /// The pieces of `side` that move along diagonals, and those that move along ranks and files.
    #[inline(always)]
    pub(super) fn sliders(&self, side: Side) -> (Bitboard, Bitboard) {
        let queens = self.squares_of(Role::Queen.of(side));
        (self.squares_of(Role::Bishop.of(side)) | queens, self.squares_of(Role::Rook.of(side)) | queens)
    }

    /// Whether `by` would attack `square` if only `occupied` held pieces.
    #[inline(always)]
    pub(super) fn is_attacked(&self, square: Square, by: Side, occupied: Bitboard) -> bool {
        let (diagonal, straight) = self.sliders(by);
        let attackers = attacks::knight(square) & self.squares_of(Role::Knight.of(by))
            | attacks::king(square) & self.squares_of(Role::King.of(by))
            | attacks::pawns(!by, Bitboard::of(square)) & self.squares_of(Role::Pawn.of(by))
            | attacks::bishop(square, occupied) & diagonal
            | attacks::rook(square, occupied) & straight;
        !(attackers & occupied).is_empty()
    }

    /// The pawns of `side` that can legally take en passant on `target`.
    pub(super) fn en_passant_takers(&self, side: Side, target: Square) -> Bitboard {
        let beside = attacks::pawns(!side, Bitboard::of(target)) & self.squares_of(Role::Pawn.of(side));
        let after = self.occupied().with(target) & !attacks::forward(!side, Bitboard::of(target));
        let safe = |&from: &Square| !self.is_attacked(self.king(side), !side, after.without(from));
        beside.into_iter().filter(safe).collect()
    }

    /// What a legal move does.
    pub fn effect(&self, mv: Move) -> Effect {
        let mover = self.mover(mv).of(self.side);
        let taken_on = match mover.role {
            Role::Pawn if Some(mv.to()) == self.en_passant => passed_pawn(mv),
            _ => mv.to(),
        };
        Effect {
            mover,
            victim: self.piece_at(taken_on).map(|piece| (piece, taken_on)),
            rook: if mover.role == Role::King { castling_rook(mv) } else { None },
            promotion: mv.promotion().map(|role| role.of(self.side)),
        }
    }

    fn mover(&self, mv: Move) -> Role {
        self.placement.role_at(self.side, mv.from()).expect("a legal move starts from one's own piece")
    }

    /// Plays a move, which must be legal.
    pub fn play(&mut self, mv: Move) {
        self.play_as(self.mover(mv).of(self.side), mv);
    }

    /// The position after a legal move.
    pub fn after(&self, mv: Move) -> Self {
        let mut next = self.clone();
        next.play(mv);
        next
    }

    /// Inlined where `mover` is a constant, most of this folds away.
    #[inline(always)]
    pub(super) fn play_as(&mut self, mover: Piece, mv: Move) {
        let (us, them, from, to) = (mover.side, !mover.side, mv.from(), mv.to());
        let touched = Bitboard::of(from).with(to);
        let en_passant = self.en_passant.take();
        self.halfmoves = self.halfmoves.saturating_add(1);
        self.fullmove = self.fullmove.saturating_add(us as u32);
        self.side = them;
        self.castling &= !touched;
        if let Some(victim) = self.placement.role_at(them, to) {
            self.placement.toggle(victim.of(them), Bitboard::of(to));
            self.halfmoves = 0;
        }
        self.placement.toggle(mover, touched);
        if mover.role == Role::Pawn {
            self.halfmoves = 0;
            if let Some(role) = mv.promotion() {
                self.placement.toggle(mover, Bitboard::of(to));
                self.placement.toggle(role.of(us), Bitboard::of(to));
            } else if Some(to) == en_passant {
                self.placement.toggle(Role::Pawn.of(them), Bitboard::of(passed_pawn(mv)));
            } else if from.index() ^ to.index() == 16 {
                let passed = Square::from_index(((from.index() + to.index()) / 2) as u8);
                let beside = attacks::pawns(us, Bitboard::of(passed)) & self.squares_of(Role::Pawn.of(them));
                if !beside.is_empty() && !self.en_passant_takers(them, passed).is_empty() {
                    self.en_passant = Some(passed);
                }
            }
        } else if mover.role == Role::King {
            self.castling &= !Bitboard::rank(us.home_rank());
            if let Some((corner, beside)) = castling_rook(mv) {
                self.placement.toggle(Role::Rook.of(us), Bitboard::of(corner).with(beside));
            }
        }
    }

    /// Whether the two are the same position for the rule of repetition, which ignores the counters.
    pub fn repeats(&self, other: &Self) -> bool {
        (self.side, self.castling, self.en_passant) == (other.side, other.castling, other.en_passant)
            && self.placement == other.placement
    }

    /// Whether no mate is possible with this material: bare kings, one knight, or bishops all on one colour.
    pub fn is_dead(&self) -> bool {
        let all = |role: Role| self.squares_of(role.of(Side::White)) | self.squares_of(role.of(Side::Black));
        let others = self.occupied() & !all(Role::King);
        let bishops = all(Role::Bishop);
        others == bishops & Bitboard::LIGHT
            || others == bishops & !Bitboard::LIGHT
            || others == all(Role::Knight) && others.len() == 1
    }
}

/// The square of the pawn that an en passant capture takes.
fn passed_pawn(mv: Move) -> Square {
    Square::from_index(mv.from().rank() * 8 + mv.to().file())
}

/// The rook's part, if this move of a king is castling.
#[inline(always)]
fn castling_rook(mv: Move) -> Option<(Square, Square)> {
    let king = mv.from().index() as u8;
    match mv.to().index() as i8 - king as i8 {
        2 => Some((Square::from_index(king + 3), Square::from_index(king + 1))),
        -2 => Some((Square::from_index(king - 4), Square::from_index(king - 1))),
        _ => None,
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fen())
    }
}
