//! Joining serial bytes into lines.

use crate::units::Time;

/// Silence that ends a line with no newline, as a prompt or a binary message has none.
const PAUSE: Time = Time::ms(10);
/// The same in the middle of a character, long enough for the slowest lines.
const PAUSE_IN_CHARACTER: Time = Time::ms(100);
const LONGEST: Time = Time::ms(200);
const MOST_BYTES: usize = 4096;

/// The unfinished line of one end of the serial link.
#[derive(Default)]
pub struct SerialLine {
    bytes: Vec<u8>,
    first: Time,
    last: Time,
}

/// When a line began, and its bytes.
pub type Line = (Time, Vec<u8>);

impl SerialLine {
    /// Adds a byte, and gives the line if that completes it.
    pub fn push(&mut self, at: Time, byte: u8) -> Option<Line> {
        if self.bytes.is_empty() {
            self.first = at;
        }
        self.last = at;
        self.bytes.push(byte);
        let full = self.bytes.len() >= MOST_BYTES || at - self.first >= LONGEST;
        if byte == b'\n' || (full && self.cut_character().is_none()) { self.take() } else { None }
    }

    /// Gives the line if the sender has fallen silent by `now`.
    pub fn take_if_silent(&mut self, now: Time) -> Option<Line> {
        let silence = now - self.last;
        let over = !self.bytes.is_empty()
            && silence > PAUSE
            && (silence > PAUSE_IN_CHARACTER || self.cut_character().is_none());
        if over { self.take() } else { None }
    }

    /// Gives all but a character whose last bytes are still to come.
    pub fn take_whole_characters(&mut self) -> Option<Line> {
        let rest = self.cut_character().map(|start| self.bytes.split_off(start)).unwrap_or_default();
        let line = self.take();
        (self.bytes, self.first) = (rest, self.last);
        line
    }

    pub fn take(&mut self) -> Option<Line> {
        (!self.bytes.is_empty()).then(|| (self.first, std::mem::take(&mut self.bytes)))
    }

    /// Where the last character begins, if the line is text that ends in the middle of one.
    fn cut_character(&self) -> Option<usize> {
        str::from_utf8(&self.bytes).err().filter(|end| end.error_len().is_none()).map(|end| end.valid_up_to())
    }
}
