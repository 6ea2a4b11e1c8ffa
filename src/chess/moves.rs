//! Moves, and what they do to the pieces.

use super::{Piece, Role, Square};
use std::{fmt, str::FromStr};

/// A move, packed as `from | to << 6 | promotion << 12`, where a knight is 1 and a queen 4.
/// Castling is the king's move of two squares. It prints as UCI.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move(u16);

impl Move {
    pub const fn new(from: Square, to: Square, promotion: Option<Role>) -> Self {
        let promotion = if let Some(role) = promotion { role as u16 } else { 0 };
        Self(from.index() as u16 | (to.index() as u16) << 6 | promotion << 12)
    }

    pub const fn from(self) -> Square {
        Square::from_index(self.0 as u8)
    }

    pub const fn to(self) -> Square {
        Square::from_index((self.0 >> 6) as u8)
    }

    pub const fn promotion(self) -> Option<Role> {
        match self.0 >> 12 {
            0 => None,
            role => Some(Role::ALL[role as usize]),
        }
    }
}

/// Reads UCI, whether or not the move is legal anywhere.
impl FromStr for Move {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let lower = text.trim().to_ascii_lowercase();
            let promotion = match lower.get(4..)? {
                "" => None,
                "q" => Some(Role::Queen),
                "r" => Some(Role::Rook),
                "b" => Some(Role::Bishop),
                "n" => Some(Role::Knight),
                _ => return None,
            };
            Some(Self::new(lower.get(..2)?.parse().ok()?, lower.get(2..4)?.parse().ok()?, promotion))
        };
        read().ok_or_else(|| format!("`{text}` is not a move in UCI, such as e2e4 or e7e8q"))
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.from(), self.to())?;
        self.promotion().map_or(Ok(()), |role| write!(f, "{}", role.of(super::Side::Black).letter()))
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Everything that a move does to the pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub mover: Piece,
    /// The piece taken and its square, which en passant is not the move's target.
    pub victim: Option<(Piece, Square)>,
    /// Where a castling rook comes from and goes to.
    pub rook: Option<(Square, Square)>,
    pub promotion: Option<Piece>,
}
