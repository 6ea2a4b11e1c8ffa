//! Pieces and sides.

/// A player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    White,
    Black,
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
