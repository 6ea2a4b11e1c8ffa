//! Sets of squares.

/// One byte a rank, with the a-file in bit 0: an 8-bit controller shifts a `u64` slowly.
#[derive(Clone, Copy, PartialEq)]
pub struct Squares(pub [u8; 8]);

impl Squares {
    pub const NONE: Self = Self([0; 8]);

    pub fn contains(&self, square: u8) -> bool {
        self.0[usize::from(square >> 3 & 7)] & 1 << (square & 7) != 0
    }

    pub fn set(&mut self, square: u8, member: bool) {
        let (rank, file) = (&mut self.0[usize::from(square >> 3 & 7)], 1 << (square & 7));
        *rank = if member { *rank | file } else { *rank & !file };
    }
}
