//! What each square reads, and how it came to.

use crate::{
    chess::{Bitboard, Square},
    units::Time,
};

/// A square that is empty for less than this may only have flickered.
const BRIEF: Time = Time::ms(100);
/// Landings on one square that come closer together than this are a run.
const RUN: Time = Time::ms(700);
/// No hand sets a piece down this many times in a run.
const RESTLESS: u8 = 3;

/// When something was reported. Reports can arrive in a batch, so `order` ranks those of one instant; 0 is never.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub order: u64,
    pub at: Time,
}

/// The last time that a square emptied, and the last time that it filled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Past {
    pub lifted: Moment,
    pub landed: Moment,
    /// The time before that it emptied.
    pub lifted_earlier: Moment,
    /// The whole board, just after the landing.
    pub board_at_landing: Bitboard,
    /// The landing was seen as it happened, not found after a gap in the reports.
    pub witnessed: bool,
    run: u8,
}

impl Past {
    pub fn changed(&self) -> Moment {
        self.lifted.max(self.landed)
    }

    /// Whether the square is occupied, and had been empty only for an instant.
    pub fn was_brief(&self) -> bool {
        self.landed > self.lifted && self.landed.at - self.lifted.at < BRIEF
    }

    pub fn is_restless(&self) -> bool {
        self.run >= RESTLESS
    }
}

#[derive(Clone, Debug)]
pub struct Sensors {
    pub occupied: Bitboard,
    /// Squares with no sensor, or on a module that is lost.
    pub blind: Bitboard,
    /// Squares whose sensors chatter.
    pub suspect: Bitboard,
    past: Box<[Past; 64]>,
    latest: Moment,
}

impl Sensors {
    pub fn new(blind: Bitboard) -> Self {
        Self {
            occupied: Bitboard::EMPTY,
            blind,
            suspect: Bitboard::EMPTY,
            past: Box::new([Past::default(); 64]),
            latest: Moment::default(),
        }
    }

    pub fn latest(&self) -> Moment {
        self.latest
    }

    pub fn trusted(&self) -> Bitboard {
        !(self.blind | self.suspect)
    }

    /// The squares that are known not to be as in `expected`.
    pub fn differences(&self, expected: Bitboard) -> Bitboard {
        (self.occupied ^ expected) & self.trusted()
    }

    pub fn past(&self, square: Square) -> &Past {
        &self.past[square.index()]
    }

    /// When any of `squares` last changed.
    pub fn last_change(&self, squares: Bitboard) -> Moment {
        squares.into_iter().map(|square| self.past(square).changed()).max().unwrap_or_default()
    }

    pub fn select(&self, among: Bitboard, wanted: impl Fn(&Past) -> bool) -> Bitboard {
        among.into_iter().filter(|&square| wanted(self.past(square))).collect()
    }

    /// Whether the piece that left `from` touched the squares on its way to `to`.
    pub fn was_slid(&self, from: Square, to: Square) -> bool {
        let lifted = self.past(from).lifted;
        !self.select(Bitboard::between(from, to), |past| past.landed > lifted).is_empty()
    }

    pub fn toggle(&mut self, now: Time, square: Square, witnessed: bool) {
        self.latest = Moment { order: self.latest.order + 1, at: now };
        self.occupied ^= Bitboard::of(square);
        let past = &mut self.past[square.index()];
        if self.occupied.contains(square) {
            let in_run = past.witnessed && now - past.landed.at < RUN;
            past.run = if in_run { past.run.saturating_add(1) } else { 1 };
            past.landed = self.latest;
            past.board_at_landing = self.occupied;
            past.witnessed = witnessed;
        } else {
            past.lifted_earlier = std::mem::replace(&mut past.lifted, self.latest);
        }
    }
}
