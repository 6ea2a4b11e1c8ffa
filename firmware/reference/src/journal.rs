//! Numbered reports, kept until the host has acknowledged them.

use crate::{TICK_MS, report::Report};

const KEPT: u8 = 64;
const REPEAT_TICKS: u16 = 50 / TICK_MS;
const SLOW_REPEAT_TICKS: u16 = 1000 / TICK_MS;
const QUICK_REPEATS: u8 = 40;

/// `acknowledged`, `sent` and `latest` are report numbers, in that order modulo 256.
pub struct Journal {
    reports: [Report; KEPT as usize],
    acknowledged: u8,
    sent: u8,
    latest: u8,
    /// Whether a program listens, which will acknowledge.
    repeating: bool,
    /// The number of the last `board` line, until the host has acknowledged it.
    unconfirmed_state: Option<u8>,
    owes_state: bool,
    waited: u16,
    repeats: u8,
}

impl Journal {
    pub const fn new() -> Self {
        Self {
            reports: [Report::Cleared; KEPT as usize],
            acknowledged: 0,
            sent: 0,
            latest: 0,
            repeating: false,
            unconfirmed_state: None,
            owes_state: false,
            waited: 0,
            repeats: 0,
        }
    }

    #[inline(never)]
    pub fn push(&mut self, report: Report) {
        self.latest = self.latest.wrapping_add(1);
        self.reports[usize::from(self.latest % KEPT)] = report;
        self.owes_state |= self.latest.wrapping_sub(self.acknowledged) > KEPT;
    }

    /// The next report to send, with its number.
    pub fn next(&mut self) -> Option<(u8, Report)> {
        if self.sent == self.latest || self.repeating && self.unconfirmed_state.is_some() {
            return None;
        }
        self.sent = self.sent.wrapping_add(1);
        if !self.repeating {
            self.acknowledged = self.sent;
        }
        Some((self.sent, self.reports[usize::from(self.sent % KEPT)]))
    }

    pub fn owes_state(&self) -> bool {
        self.owes_state
    }

    /// Forgets the reports, because a `board` line takes their place. Gives that line's number.
    pub fn restart(&mut self) -> u8 {
        (self.acknowledged, self.sent) = (self.latest, self.latest);
        self.unconfirmed_state = Some(self.latest);
        self.owes_state = false;
        self.waited = 0;
        self.latest
    }

    /// Notes a command, from a program or from a person.
    pub fn heard(&mut self, program: bool) {
        self.repeating = program;
        self.heard_something();
    }

    /// Even a damaged line shows that the host is still there.
    pub fn heard_something(&mut self) {
        self.repeats = 0;
    }

    pub fn acknowledge(&mut self, number: u8) {
        let ahead = number.wrapping_sub(self.acknowledged);
        let known = match self.unconfirmed_state {
            Some(state) => number == state && ahead == 0,
            None => ahead <= self.latest.wrapping_sub(self.acknowledged),
        };
        if !known {
            // If a `board` is on its way, answering at once could keep two of them in flight for ever.
            self.owes_state |= self.unconfirmed_state.is_none();
        } else if self.unconfirmed_state.take().is_some() || ahead > 0 {
            if ahead > self.sent.wrapping_sub(self.acknowledged) {
                self.sent = number;
            }
            self.acknowledged = number;
            self.waited = 0;
        }
    }

    /// The wait for an acknowledgement runs only while nothing is being sent.
    pub fn tick(&mut self, line_is_idle: bool) {
        let waiting = self.acknowledged != self.sent || self.unconfirmed_state.is_some();
        if !(self.repeating && waiting && line_is_idle) {
            return;
        }
        self.waited += 1;
        if self.waited >= if self.repeats < QUICK_REPEATS { REPEAT_TICKS } else { SLOW_REPEAT_TICKS } {
            self.waited = 0;
            self.repeats = self.repeats.saturating_add(1);
            self.sent = self.acknowledged;
            self.owes_state |= self.unconfirmed_state.is_some();
        }
    }
}
