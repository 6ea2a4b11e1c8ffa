//! From samples to occupancy: glitches are ignored, and a sensor that keeps changing is set aside.

use crate::{TICK_MS, journal::Journal, report::Report, squares::Squares};

/// A change must be in every sample for 10 ms.
const SAMPLES: u8 = (10 / TICK_MS) as u8 + 1;
/// Each edge adds one to a square's unrest, and [`Debouncer::calm`] takes an eighth away. So it reaches this
/// at about eight edges a second, which no hand keeps up.
const SUSPECT: u8 = 12;
const STEADY: u8 = 4;

pub struct Debouncer {
    /// How many samples in a row have contradicted `occupied`.
    against: [u8; 64],
    unrest: [u8; 64],
    any_unrest: bool,
    pub suspects: Squares,
    occupied: Squares,
    /// `occupied` as the journal has it.
    pub reported: Squares,
    changed: bool,
}

impl Debouncer {
    pub const fn new() -> Self {
        Self {
            against: [0; 64],
            unrest: [0; 64],
            any_unrest: false,
            suspects: Squares::NONE,
            occupied: Squares::NONE,
            reported: Squares::NONE,
            changed: false,
        }
    }

    /// Takes one square's sample. True if it needs more of them.
    pub fn sample(&mut self, square: u8, active: bool, edge: bool, journal: &mut Journal) -> bool {
        let index = usize::from(square & 63);
        if edge && self.unrest[index] < SUSPECT {
            self.unrest[index] += 1;
            self.any_unrest = true;
            if self.unrest[index] == SUSPECT && !self.suspects.contains(square) {
                self.suspects.set(square, true);
                journal.push(Report::Suspect(square));
            }
        }
        let against = &mut self.against[index];
        let contradicts = active != self.occupied.contains(square) && !self.suspects.contains(square);
        *against = if contradicts { *against + 1 } else { 0 };
        if *against == SAMPLES {
            *against = 0;
            self.occupied.set(square, active);
            self.changed = true;
        }
        *against > 0
    }

    /// Forgets the samples so far, when they turn out not to be trustworthy.
    pub fn start_over(&mut self, square: u8) {
        self.against[usize::from(square & 63)] = 0;
    }

    /// Call four times a second. True if a suspect has become steady, and needs sampling again.
    pub fn calm(&mut self, journal: &mut Journal) -> bool {
        let mut steadied = false;
        if core::mem::take(&mut self.any_unrest) {
            for (square, unrest) in (0..).zip(&mut self.unrest).filter(|(_, unrest)| **unrest > 0) {
                *unrest -= unrest.div_ceil(8);
                self.any_unrest = true;
                if *unrest <= STEADY && self.suspects.contains(square) {
                    self.suspects.set(square, false);
                    journal.push(Report::Steady(square));
                    steadied = true;
                }
            }
        }
        steadied
    }

    /// Lifts come first, because a piece leaves one square before it reaches another.
    pub fn report(&mut self, journal: &mut Journal) {
        if !core::mem::take(&mut self.changed) {
            return;
        }
        for now in [false, true] {
            for (rank, (&is, &was)) in (0..).zip(self.occupied.0.iter().zip(&self.reported.0)) {
                let mut files = if now { is & !was } else { was & !is };
                while files != 0 {
                    let square = rank * 8 + files.trailing_zeros() as u8;
                    journal.push(if now { Report::Place(square) } else { Report::Lift(square) });
                    files &= files - 1;
                }
            }
        }
        self.reported = self.occupied;
    }
}
