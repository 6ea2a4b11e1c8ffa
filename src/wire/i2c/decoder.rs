//! From the levels of SCL and SDA to symbols.

use super::Symbol;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Bus {
    /// Neither a START nor a STOP has been seen, so clocks mean nothing yet.
    #[default]
    Unknown,
    Free,
    Busy,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Decoder {
    levels: Option<(bool, bool)>,
    bus: Bus,
    byte: u8,
    bits: u8,
}

impl Decoder {
    /// Takes both lines' levels, and gives the symbol that they complete.
    ///
    /// When both change at once, as in a coarse capture, SDA is taken to have moved while SCL was low.
    /// On a free bus that cannot be, and it is a START.
    pub fn update(&mut self, scl: bool, sda: bool) -> Option<Symbol> {
        let (was_scl, was_sda) = self.levels.replace((scl, sda))?;
        if was_scl && was_sda && !sda && (scl || self.bus == Bus::Free) {
            (self.bus, self.bits) = (Bus::Busy, 0);
            Some(Symbol::Start)
        } else if was_scl && scl && !was_sda && sda {
            self.bus = Bus::Free;
            Some(Symbol::Stop)
        } else if was_scl || !scl || self.bus != Bus::Busy {
            None
        } else if self.bits == 8 {
            self.bits = 0;
            Some(Symbol::Byte { value: self.byte, ack: !sda })
        } else {
            self.byte = self.byte << 1 | u8::from(sda);
            self.bits += 1;
            None
        }
    }

    /// How many bits of the current byte are in, and their values.
    pub(super) fn progress(&self) -> (u8, u8) {
        (self.bits, self.byte)
    }

    pub(super) fn scl(&self) -> Option<bool> {
        self.levels.map(|(scl, _)| scl)
    }
}
