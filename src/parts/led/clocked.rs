//! APA102 and SK9822: 32 zeros, then a word for each LED, which delays the rest by half a clock.

use super::strip::Strip;
use crate::{events::Colour, units::Time};
use std::collections::VecDeque;

const WORD: u32 = 32;
/// These parts have no latch to mark a frame, so one that stops short is announced after this much quiet.
const QUIET: Time = Time::ms(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Clocked {
    buffered: bool,
    clocks: u64,
    zeros: u32,
    /// The LED that takes the next word, once a start frame has come.
    next: Option<usize>,
    word: u32,
    bits: u32,
    /// Received, by a part that waits for 32 zeros to show it.
    held: Vec<Colour>,
    /// On their way down the chain: the clock at which each arrives, the LED and its colour.
    travelling: VecDeque<(u64, usize, Colour)>,
    unannounced: bool,
    last_clock: Time,
}

impl Clocked {
    pub fn new(buffered: bool) -> Self {
        Self { buffered, ..Self::default() }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.unannounced.then_some(self.last_clock + QUIET)
    }

    pub fn advance(&mut self, now: Time, strip: &mut Strip) {
        if let Some(deadline) = self.deadline().filter(|&deadline| deadline <= now) {
            self.announce(deadline, strip);
        }
    }

    /// A rising clock edge.
    pub fn shift(&mut self, at: Time, bit: bool, strip: &mut Strip) {
        self.advance(at, strip);
        self.last_clock = at;
        self.clocks += 1;
        self.zeros = if bit { 0 } else { self.zeros.saturating_add(1) };
        // An LED waits for the 1 that begins its word.
        if let Some(index) = self.next.filter(|&index| index < strip.colours.len() && (bit || self.bits > 0))
        {
            self.word = self.word << 1 | u32::from(bit);
            self.bits += 1;
            if self.bits == WORD {
                self.take_word(index);
            }
        }
        if self.zeros == WORD {
            self.next = Some(0);
            for (index, colour) in std::mem::take(&mut self.held).into_iter().enumerate() {
                self.send(index, colour);
            }
        }
        while let Some((_, index, colour)) = self.travelling.pop_front_if(|(due, ..)| *due <= self.clocks) {
            if index == 0 && self.unannounced {
                self.announce(at, strip);
            }
            strip.show(index, colour);
            self.unannounced = true;
            if index + 1 == strip.colours.len() {
                self.announce(at, strip);
            }
        }
    }

    fn take_word(&mut self, index: usize) {
        let [header, blue, green, red] = self.word.to_be_bytes();
        let dimmed = |value: u8| (u16::from(value) * u16::from(header & 31)).div_ceil(31) as u8;
        let colour = Colour::rgb(dimmed(red), dimmed(green), dimmed(blue));
        if self.buffered {
            self.held.push(colour);
        } else {
            self.send(index, colour);
        }
        // The first LED looks for the next start frame only after its own word.
        if index == 0 {
            self.zeros = 0;
        }
        self.next = Some(index + 1);
        self.bits = 0;
    }

    fn send(&mut self, index: usize, colour: Colour) {
        self.travelling.push_back((self.clocks + index.div_ceil(2) as u64, index, colour));
    }

    fn announce(&mut self, at: Time, strip: &mut Strip) {
        self.unannounced = false;
        strip.announce(at);
    }
}
