//! Simulated time, laid against the clocks that the program can read.

use crate::units::Time;
use nix::time::ClockId;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// When simulated time was zero.
    pub origin: Instant,
}

impl Clock {
    /// The simulated time that the wall clock has reached.
    pub fn now(&self) -> Time {
        self.origin.elapsed().into()
    }

    pub fn monotonic_ns(&self, at: Time) -> u64 {
        self.reading(ClockId::CLOCK_MONOTONIC, at)
    }

    pub fn realtime_ns(&self, at: Time) -> u64 {
        self.reading(ClockId::CLOCK_REALTIME, at)
    }

    /// What a clock read at a time that has passed.
    fn reading(&self, clock: ClockId, at: Time) -> u64 {
        let reading = clock.now().map_or(Duration::ZERO, Duration::from);
        reading.saturating_sub((self.now() - at).into()).as_nanos() as u64
    }
}
