//! The TCA9548A, which connects any of eight downstream I2C buses to the controller's.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Multiplexer {
    control: u8,
    connected: u8,
}

impl Multiplexer {
    pub const ADDRESSES: RangeInclusive<u8> = 0x70..=0x77;
    pub const CHANNELS: u8 = 8;

    /// Every byte is acknowledged, and the last one wins.
    pub fn write(&mut self, byte: u8) {
        self.control = byte;
    }

    /// The control register, which is all that a read returns.
    pub fn read(&self) -> u8 {
        self.control
    }

    /// The switches move only at a STOP, when the lines are high: a repeated START leaves them be.
    pub fn stop(&mut self) {
        self.connected = self.control;
    }

    pub fn connects(&self, channel: u8) -> bool {
        self.connected >> channel & 1 != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_byte_takes_effect_at_the_stop() {
        let mut mux = Multiplexer::default();
        mux.write(0x01);
        mux.write(0x84);
        assert_eq!((mux.read(), mux.connects(2)), (0x84, false));
        mux.stop();
        assert_eq!((0..8).filter(|&channel| mux.connects(channel)).collect::<Vec<_>>(), [2, 7]);
    }
}
