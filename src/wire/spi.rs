//! SPI from controller to target.

use crate::units::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// The clock idles high.
    pub cpol: bool,
    /// Data is sampled on the clock's second edge.
    pub cpha: bool,
    pub lsb_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Sck,
    Mosi,
}

/// The levels, changed or not, that send a byte in eight periods from `start`.
pub fn edges(byte: u8, start: Time, period: Time, mode: Mode) -> impl Iterator<Item = (Time, Line, bool)> {
    let byte = if mode.lsb_first { byte.reverse_bits() } else { byte };
    let sampling = mode.cpol == mode.cpha;
    let bits = (0..8).flat_map(move |bit| {
        let at = start + period * bit;
        let level = byte << bit & 0x80 != 0;
        [(at, Line::Sck, !sampling), (at, Line::Mosi, level), (at + period / 2, Line::Sck, sampling)]
    });
    bits.chain([(start + period * 8, Line::Sck, mode.cpol)])
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Decoder {
    mode: Mode,
    sck: Option<bool>,
    byte: u8,
    bits: u8,
}

impl Decoder {
    pub fn new(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Takes both lines' levels, and gives the byte that they complete.
    pub fn update(&mut self, sck: bool, mosi: bool) -> Option<u8> {
        let edge = self.sck.replace(sck) == Some(!sck);
        if !edge || sck != (self.mode.cpol == self.mode.cpha) {
            return None;
        }
        self.byte = self.byte << 1 | u8::from(mosi);
        self.bits = (self.bits + 1) % 8;
        (self.bits == 0).then(|| if self.mode.lsb_first { self.byte.reverse_bits() } else { self.byte })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mode_decodes_what_it_sends_and_leaves_the_clock_idle() {
        for bits in 0..8 {
            let mode = Mode { cpol: bits & 1 != 0, cpha: bits & 2 != 0, lsb_first: bits & 4 != 0 };
            let (mut decoder, mut levels) = (Decoder::new(mode), [mode.cpol, false]);
            decoder.update(mode.cpol, false);
            let received = edges(0xc5, Time::ZERO, Time::us(1), mode).filter_map(|(_, line, level)| {
                levels[line as usize] = level;
                decoder.update(levels[0], levels[1])
            });
            assert_eq!(received.collect::<Vec<_>>(), [0xc5], "{mode:?}");
            assert_eq!(levels, [mode.cpol, true]);
        }
    }
}
