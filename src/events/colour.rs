//! What an LED shows.

use std::fmt;

/// The values that an LED latched. `white` is zero on a part without a white die.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Colour {
    pub red: u8,
    pub green: u8,
    pub blue: u8,
    pub white: u8,
}

impl Colour {
    /// Dark.
    pub const OFF: Self = Self::rgb(0, 0, 0);

    /// A colour with no white.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self { red, green, blue, white: 0 }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.red, self.green, self.blue)?;
        if self.white == 0 { Ok(()) } else { write!(f, "{:02x}", self.white) }
    }
}
