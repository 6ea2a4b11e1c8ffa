//! Asynchronous serial, with eight data bits, no parity and one stop bit.

use crate::units::Time;

/// Start, data and stop.
pub const FRAME_BITS: u64 = 10;

/// The edges that send a byte on an idle line.
pub fn edges(byte: u8, start: Time, bit: Time) -> impl Iterator<Item = (Time, bool)> {
    // Bit 0 is the idle line, then come the start bit, the data and the stop bit.
    let levels = 1 | u16::from(byte) << 2 | 1 << 10;
    (0..FRAME_BITS)
        .filter(move |index| (levels ^ levels >> 1) >> index & 1 != 0)
        .map(move |index| (start + bit * index, levels >> (index + 1) & 1 != 0))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The start bit's falling edge.
    pub start: Time,
    pub byte: u8,
    /// The stop bit was low.
    pub framing_error: bool,
}

/// A receiver that samples the middle of each bit.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    bit: Time,
    level: Option<bool>,
    start: Option<Time>,
    samples: u16,
    sampled: u64,
}

impl Decoder {
    /// `bit` is the time of one bit.
    pub fn new(bit: Time) -> Self {
        Self { bit, level: None, start: None, samples: 0, sampled: 0 }
    }

    /// Takes a level, and gives the frame that ended before it.
    pub fn edge(&mut self, at: Time, level: bool) -> Option<Frame> {
        let frame = self.advance(at);
        if self.level.replace(level) == Some(true) && !level && self.start.is_none() {
            *self = Self { start: Some(at), samples: 0, sampled: 0, ..*self };
        }
        frame
    }

    /// The middle of the stop bit, when [`Decoder::advance`] gives the frame.
    pub fn deadline(&self) -> Option<Time> {
        self.start.map(|start| self.middle(start, FRAME_BITS - 1))
    }

    /// Lets time pass with no edge.
    pub fn advance(&mut self, now: Time) -> Option<Frame> {
        let start = self.start?;
        while self.sampled < FRAME_BITS && self.middle(start, self.sampled) <= now {
            self.samples |= u16::from(self.level == Some(true)) << self.sampled;
            self.sampled += 1;
        }
        // A start bit that is over by its middle was a glitch.
        let glitch = self.samples & 1 != 0;
        if glitch || self.sampled == FRAME_BITS {
            self.start = None;
        }
        let frame = Frame { start, byte: (self.samples >> 1) as u8, framing_error: self.samples >> 9 == 0 };
        (!glitch && self.sampled == FRAME_BITS).then_some(frame)
    }

    fn middle(&self, start: Time, index: u64) -> Time {
        start + self.bit * index + self.bit / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BIT: Time = Time::us(100);

    /// The bytes, and their framing errors, in edges on a line that was idle.
    fn receive(edges: impl IntoIterator<Item = (Time, bool)>) -> Vec<(u8, bool)> {
        let mut decoder = Decoder::new(BIT);
        let levels = [(Time::ZERO, true)].into_iter().chain(edges);
        let mut frames: Vec<Frame> = levels.filter_map(|(at, level)| decoder.edge(at, level)).collect();
        frames.extend(decoder.deadline().and_then(|deadline| decoder.advance(deadline)));
        frames.iter().map(|frame| (frame.byte, frame.framing_error)).collect()
    }

    #[test]
    fn the_lowest_bit_goes_first() {
        let expected = [(0, false), (1, true), (2, false), (7, true), (8, false), (9, true)];
        assert!(edges(b'A', Time::ZERO, BIT).eq(expected.map(|(bits, level)| (BIT * bits, level))));
    }

    #[test]
    fn every_byte_survives_back_to_back_at_a_rate_four_per_cent_off() {
        for bit in [96, 100, 104].map(Time::us) {
            let sent = (0..=255).flat_map(|byte| edges(byte, bit * (1 + FRAME_BITS * u64::from(byte)), bit));
            assert!(receive(sent).into_iter().eq((0..=255).map(|byte| (byte, false))), "{bit}");
        }
    }

    #[test]
    fn a_break_is_one_framing_error_and_a_glitch_is_nothing() {
        assert_eq!(receive([(BIT, false), (BIT * 40, true)]), [(0, true)]);
        assert_eq!(receive([(BIT, false), (BIT + BIT / 4, true)]), []);
    }
}
