//! The targets' side of a bus whose pins the firmware drives itself.

use super::{Decoder, Symbol};

/// All the chips on a bus, a byte at a time.
pub trait Targets {
    /// A START or a repeated START.
    fn start(&mut self);
    /// Says whether anyone acknowledges.
    fn address(&mut self, address: u8, read: bool) -> bool;
    /// Says whether anyone acknowledges.
    fn write(&mut self, byte: u8) -> bool;
    /// The byte to send, asked for before its first bit goes out.
    fn begin_read(&mut self) -> u8;
    /// The byte's last bit is out.
    fn end_read(&mut self);
    fn stop(&mut self);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    /// Deaf until the next START.
    #[default]
    Idle,
    Address,
    Write,
    Read,
}

/// Shifts bits in and out for [`Targets`].
#[derive(Clone, Copy, Debug, Default)]
pub struct TargetPort {
    decoder: Decoder,
    phase: Phase,
    sending: u8,
    holds_sda: bool,
}

impl TargetPort {
    /// Takes the levels that the lines would have without the targets, and gives the symbol that the bus
    /// completed. The first call says where the lines stand.
    pub fn update(&mut self, scl: bool, sda: bool, targets: &mut impl Targets) -> Option<Symbol> {
        let fell = self.decoder.scl() == Some(true) && !scl;
        let symbol = self.decoder.update(scl, sda && !self.holds_sda);
        match (symbol, self.phase) {
            (Some(Symbol::Start), _) => {
                self.phase = Phase::Address;
                targets.start();
            }
            (Some(Symbol::Stop), _) => {
                self.phase = Phase::Idle;
                targets.stop();
            }
            (Some(Symbol::Byte { value, .. }), Phase::Address) if self.holds_sda => {
                self.phase = if value & 1 == 0 { Phase::Write } else { Phase::Read };
            }
            (Some(Symbol::Byte { .. }), Phase::Address)
            | (Some(Symbol::Byte { ack: false, .. }), Phase::Read) => {
                self.phase = Phase::Idle;
            }
            _ => {}
        }
        if fell {
            self.holds_sda = self.next_bit_is_low(targets);
        }
        symbol
    }

    /// Whether the targets pull SDA low. It changes only as SCL falls.
    pub fn holds_sda(&self) -> bool {
        self.holds_sda
    }

    fn next_bit_is_low(&mut self, targets: &mut impl Targets) -> bool {
        match (self.phase, self.decoder.progress()) {
            (Phase::Address, (8, byte)) => targets.address(byte >> 1, byte & 1 != 0),
            (Phase::Write, (8, byte)) => targets.write(byte),
            (Phase::Read, (8, _)) => {
                targets.end_read();
                false
            }
            (Phase::Read, (bits, _)) => {
                if bits == 0 {
                    self.sending = targets.begin_read();
                }
                self.sending << bits & 0x80 == 0
            }
            _ => false,
        }
    }
}
