//! The things that people do at a board, and how often.

use super::Style;
use std::{fmt, str::FromStr};

macro_rules! habits {
    ($($(#[$doc:meta])* $variant:ident $name:literal, $human:literal, $sloppy:literal, $needs:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Habit {
            $($(#[$doc])* $variant,)*
        }

        impl Habit {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// The kind of move that allows it.
            pub(super) fn needs(self) -> &'static str {
                [$($needs),*][self as usize]
            }

            /// The chance that hands take it up when a move allows it.
            pub(super) fn odds(self, style: Style) -> f64 {
                [$([0.0, $human, $sloppy]),*][self as usize][style as usize]
            }
        }
    };
}

// A habit with no odds is what remains when its alternatives are not drawn.
habits! {
    /// Holds the piece in the air before setting it down.
    Hesitate "hesitate", 0.15, 0.2, "a move in which a piece is carried";
    /// Pushes the piece over every square on its way.
    Slide "slide", 0.15, 0.25, "a move with a clear lane";
    /// Slides, and stops for a while on a square on the way.
    SlideAndPause "slide-and-pause", 0.0, 0.12, "a move of two squares or more with a clear lane";
    /// Carries the piece so low that the sensors on its way may notice.
    Skim "skim", 0.0, 0.15, "a move of two squares or more with a clear lane";
    /// First lifts a piece, thinks better of it, and puts it back.
    PutBack "put-back", 0.0, 0.1, "a move with room around the pieces";
    /// Centres one of the player's own pieces, often the one just moved.
    Adjust "adjust", 0.06, 0.1, "a move with room around the pieces";
    AdjustOpponent "adjust-opponent", 0.0, 0.08, "a move with room around the pieces";
    /// Brushes a bystander, which rocks in and out of its sensor's reach.
    Flicker "flicker", 0.0, 0.06, "a move that leaves some piece standing by";
    /// First knocks some neighbouring pieces over, and stands them up again.
    KnockOver "knock-over", 0.0, 0.03, "a move with room for a piece to fall";
    VictimFirst "victim-first", 0.0, 0.0, "a capture";
    CapturerFirst "capturer-first", 0.5, 0.5, "a capture";
    /// Takes the pawn off after the capturer has landed.
    VictimLast "victim-last", 0.5, 0.35, "a capture en passant";
    /// Pushes the victim off its square with the capturer.
    QuickCapture "quick-capture", 0.0, 0.15, "a capture other than en passant or a promotion";
    /// Knocks the victim off so fast that its square does not read empty.
    HiddenCapture "hidden-capture", 0.0, 0.25, "a plain capture by a piece with one victim, with the reply next";
    KingFirst "king-first", 0.0, 0.0, "a castling move";
    RookFirst "rook-first", 0.15, 0.45, "a castling move";
    /// Starts on the second piece while the first is in the air.
    TwoHands "two-hands", 0.2, 0.35, "a capture or a castling move";
    /// Sets the pawn on the last rank before exchanging it.
    SwapOnBoard "swap-on-board", 0.5, 0.5, "a promotion";
    /// Sets the queen on the last rank before taking the pawn away.
    QueenFirst "queen-first", 0.0, 0.2, "a promotion to a queen";
    /// The opponent begins the reply before this move has landed.
    EarlyReply "early-reply", 0.0, 0.12, "a move followed at once by a reply that does not capture what moved";
}

impl fmt::Display for Habit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Habit {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase().replace(['_', ' '], "-");
        Self::ALL.iter().copied().find(|habit| habit.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|habit| habit.name()).collect();
            format!("`{text}` is not a habit; the choices are {}", names.join(", "))
        })
    }
}
