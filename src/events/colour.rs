//! What an LED shows.

use std::{fmt, str::FromStr};

/// The values that an LED latched. `white` is zero on a part without a white die.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Colour {
    /// From 0 to 255.
    pub red: u8,
    /// From 0 to 255.
    pub green: u8,
    /// From 0 to 255.
    pub blue: u8,
    /// From 0 to 255.
    pub white: u8,
}

impl Colour {
    /// Dark.
    pub const OFF: Self = Self::rgb(0, 0, 0);

    /// A colour with no white.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self { red, green, blue, white: 0 }
    }

    pub(crate) const NAMED: [(&str, Self); 8] = [
        ("red", Self::rgb(255, 0, 0)),
        ("orange", Self::rgb(255, 128, 0)),
        ("yellow", Self::rgb(255, 255, 0)),
        ("green", Self::rgb(0, 255, 0)),
        ("cyan", Self::rgb(0, 255, 255)),
        ("blue", Self::rgb(0, 0, 255)),
        ("magenta", Self::rgb(255, 0, 255)),
        ("white", Self::rgb(255, 255, 255)),
    ];

    /// The nearest name by hue, at any brightness, or `off`.
    pub fn name(self) -> &'static str {
        let [red, green, blue] =
            [self.red, self.green, self.blue].map(|die| i32::from(die) + i32::from(self.white));
        let brightest = red.max(green).max(blue);
        let chroma = brightest - red.min(green).min(blue);
        if brightest == 0 {
            return "off";
        }
        if chroma * 3 < brightest {
            return "white";
        }
        let hue = match brightest {
            _ if brightest == red => 60 * (green - blue) / chroma,
            _ if brightest == green => 120 + 60 * (blue - red) / chroma,
            _ => 240 + 60 * (red - green) / chroma,
        };
        match hue.rem_euclid(360) {
            12..45 => "orange",
            45..80 => "yellow",
            80..160 => "green",
            160..200 => "cyan",
            200..265 => "blue",
            265..340 => "magenta",
            _ => "red",
        }
    }

    /// The name in [`NAMED`](Self::NAMED) that a colour word stands for.
    pub(crate) fn named(word: &str) -> Option<(&'static str, Self)> {
        let word = match word.trim().to_lowercase().as_str() {
            "purple" | "violet" | "pink" => "magenta".to_owned(),
            "amber" => "orange".to_owned(),
            other => other.to_owned(),
        };
        Self::NAMED.into_iter().find(|(name, _)| *name == word)
    }
}

impl FromStr for Colour {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches('#');
        let number = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
        let [red, green, blue, white] = match (digits.len(), number, Self::named(text)) {
            (.., Some((_, colour))) => return Ok(colour),
            (6, Some(number), _) => (number << 8).to_be_bytes(),
            (8, Some(number), _) => number.to_be_bytes(),
            _ => {
                let names = Self::NAMED.map(|(name, _)| name).join(", ");
                return Err(format!("`{text}` is not a colour; use \"#rrggbb\", \"#rrggbbww\", {names}"));
            }
        };
        Ok(Self { red, green, blue, white })
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.red, self.green, self.blue)?;
        if self.white == 0 { Ok(()) } else { write!(f, "{:02x}", self.white) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_follows_the_hue_at_any_brightness() {
        for (name, Colour { red, green, blue, .. }) in Colour::NAMED {
            assert_eq!(Colour::rgb(red, green, blue).name(), name);
            assert_eq!(Colour::rgb(red / 32, green / 32, blue / 32).name(), name);
        }
        assert_eq!("#000000ff".parse::<Colour>().unwrap().name(), "white");
    }
}
