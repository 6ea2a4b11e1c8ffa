//! Pieces and sides.

use std::{fmt, ops::Not};

/// A player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    White,
    Black,
}

impl Side {
    pub const ALL: [Self; 2] = [Self::White, Self::Black];

    /// The rank, counted from 0, on which this side's king starts.
    pub const fn home_rank(self) -> u8 {
        self as u8 * 7
    }
}

/// The opponent.
impl Not for Side {
    type Output = Self;
    fn not(self) -> Self {
        if self == Self::White { Self::Black } else { Self::White }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["White", "Black"][*self as usize])
    }
}

/// What a piece is, whoever owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Pawn,
    Knight,
    Bishop,
    Rook,
    Queen,
    King,
}

impl Role {
    pub const ALL: [Self; 6] = [Self::Pawn, Self::Knight, Self::Bishop, Self::Rook, Self::Queen, Self::King];
    pub const PROMOTIONS: [Self; 4] = [Self::Queen, Self::Rook, Self::Bishop, Self::Knight];

    /// The piece of this role that `side` owns.
    pub const fn of(self, side: Side) -> Piece {
        Piece { side, role: self }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["pawn", "knight", "bishop", "rook", "queen", "king"][*self as usize])
    }
}

/// A chess piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub side: Side,
    pub role: Role,
}

const LETTERS: &[u8; 12] = b"PNBRQKpnbrqk";

impl Piece {
    /// The piece that a FEN letter stands for.
    pub fn from_letter(letter: char) -> Option<Self> {
        let index = LETTERS.iter().position(|&known| char::from(known) == letter)?;
        Some(Self { side: if index < 6 { Side::White } else { Side::Black }, role: Role::ALL[index % 6] })
    }

    /// The piece's FEN letter: upper case for White.
    pub fn letter(self) -> char {
        char::from(LETTERS[self.index()])
    }

    pub(crate) const fn index(self) -> usize {
        self.side as usize * 6 + self.role as usize
    }
}
