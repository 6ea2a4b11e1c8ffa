//! Sets of squares.

use super::Square;
use std::{fmt, ops};

/// A set of squares, a1 in bit 0. It iterates from a1 along the ranks, and prints with rank 8 on top.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Bitboard(pub u64);

impl Bitboard {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(!0);
    pub const LIGHT: Self = Self(0x55aa_55aa_55aa_55aa);

    pub const fn of(square: Square) -> Self {
        Self(1 << square.index())
    }

    /// A file, counted from 0.
    pub const fn file(file: u8) -> Self {
        Self(0x0101_0101_0101_0101 << file)
    }

    /// A rank, counted from 0.
    pub const fn rank(rank: u8) -> Self {
        Self(0xff << (8 * rank))
    }

    /// The squares strictly between two on one rank, file or diagonal; otherwise none.
    #[inline(always)]
    pub fn between(a: Square, b: Square) -> Self {
        super::attacks::between(a, b)
    }

    pub const fn contains(self, square: Square) -> bool {
        self.0 >> square.index() & 1 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The lowest square.
    pub const fn first(self) -> Option<Square> {
        if self.is_empty() { None } else { Some(Square::from_index(self.0.trailing_zeros() as u8)) }
    }

    /// The square, if there is exactly one.
    pub const fn single(self) -> Option<Square> {
        if self.0 & self.0.wrapping_sub(1) == 0 { self.first() } else { None }
    }

    pub const fn with(self, square: Square) -> Self {
        Self(self.0 | Self::of(square).0)
    }

    pub const fn without(self, square: Square) -> Self {
        Self(self.0 & !Self::of(square).0)
    }
}

macro_rules! operator {
    ($trait:ident $method:ident, $assigning:ident $assign:ident, $sign:tt) => {
        impl ops::$trait for Bitboard {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0 $sign other.0)
            }
        }

        impl ops::$assigning for Bitboard {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                self.0 = self.0 $sign other.0;
            }
        }
    };
}

operator!(BitAnd bitand, BitAndAssign bitand_assign, &);
operator!(BitOr bitor, BitOrAssign bitor_assign, |);
operator!(BitXor bitxor, BitXorAssign bitxor_assign, ^);

impl ops::Not for Bitboard {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The squares of a [`Bitboard`], lowest first.
#[derive(Clone)]
pub struct Squares(Bitboard);

impl Iterator for Squares {
    type Item = Square;
    #[inline(always)]
    fn next(&mut self) -> Option<Square> {
        let square = self.0.first()?;
        self.0.0 &= self.0.0 - 1;
        Some(square)
    }
}

impl IntoIterator for Bitboard {
    type Item = Square;
    type IntoIter = Squares;
    #[inline(always)]
    fn into_iter(self) -> Squares {
        Squares(self)
    }
}

impl FromIterator<Square> for Bitboard {
    fn from_iter<I: IntoIterator<Item = Square>>(squares: I) -> Self {
        squares.into_iter().fold(Self::EMPTY, Self::with)
    }
}

/// Draws a character for each square, as White sees the board.
pub(super) fn diagram(f: &mut fmt::Formatter<'_>, symbol: impl Fn(Square) -> char) -> fmt::Result {
    for rank in (0..8).rev() {
        write!(f, "{} ", rank + 1)?;
        Bitboard::rank(rank).into_iter().try_for_each(|square| write!(f, " {}", symbol(square)))?;
        writeln!(f)?;
    }
    f.write_str("   a b c d e f g h")
}

impl fmt::Display for Bitboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        diagram(f, |square| if self.contains(square) { '1' } else { '.' })
    }
}

impl fmt::Debug for Bitboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(*self).finish()
    }
}
