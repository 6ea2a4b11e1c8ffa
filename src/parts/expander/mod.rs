//! I2C GPIO expanders: the table of parts, and what each must do.

mod chip;
pub mod mcp23s17;
mod pins;

pub use chip::ExpanderChip;

use crate::{
    net::Drive,
    parts::{Register, is_called},
    random::Random,
    units::{Current, Frequency, Voltage},
};
use dyn_clone::DynClone;
use pins::{Outputs, Pins};
use std::{fmt, ops::RangeInclusive};

/// Declares each chip's file and lists its parts, so that a new chip takes one line.
macro_rules! parts {
    ($($file:ident: $($part:ident),+;)+) => {
        $(mod $file;)+
        const PARTS: &[ExpanderPart] = &[$($($file::$part),+),+];
    };
}

parts! {
    mcp23017: MCP23017, MCP23008;
    pcf857x: PCF8574, PCF8574A, PCF8575;
    pca9555: PCA9555, TCA9555, TCA6408A;
}

/// What a datasheet says of an expander.
#[derive(Clone, Debug)]
pub struct ExpanderPart {
    pub name: &'static str,
    /// At most 16, in the order that a board file's `sensors` lists them.
    pub pins: &'static [&'static str],
    pub interrupts: &'static [&'static str],
    pub addresses: RangeInclusive<u8>,
    pub top_clock: Frequency,
    pub min_supply: Voltage,
    pub max_supply: Voltage,
    pub current: Current,
    /// The fraction of the supply from which an input is sure to read high.
    pub logic_high: f64,
    /// Whether a pin can be pulled up from inside, always or by a register.
    pub pull_ups: bool,
    /// A bit for each pin that can corrupt SDA if it changes while it is being read.
    pub erratum_pins: u16,
    pub has_reset: bool,
    new: fn(Pins) -> Box<dyn Expander>,
}

impl ExpanderPart {
    /// In any letter case, and with any package suffix.
    pub fn by_name(name: &str) -> Option<&'static Self> {
        PARTS.iter().filter(|part| is_called(part.name, name)).max_by_key(|part| part.name.len())
    }

    pub fn names() -> Vec<&'static str> {
        PARTS.iter().map(|part| part.name).collect()
    }

    /// A chip with nothing on its pins, whose floating inputs read as `noise` says. To power it on with
    /// something on them, call [`Expander::set_input`] and then [`Expander::reset`].
    pub fn build(&self, noise: Random) -> Box<dyn Expander> {
        let mut chip = (self.new)(Pins::new(noise));
        chip.reset();
        chip
    }
}

impl PartialEq for ExpanderPart {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What a data byte on the bus stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The address of a register.
    Pointer,
    /// A register that holds what was written to it.
    Register(&'static str),
    /// Pins as they are now. Bit n shows pin `first_pin + n`, upside down if it is set in `inverted`.
    /// The bits in `inputs` depend on the outside.
    Pins { register: &'static str, first_pin: usize, inputs: u8, inverted: u8 },
    /// What the pins from `first_pin` up did earlier, such as interrupt flags.
    History { register: &'static str, first_pin: usize },
    /// An address with no register.
    Unmapped,
}

impl Meaning {
    pub fn register(self) -> Option<&'static str> {
        match self {
            Self::Register(register) | Self::Pins { register, .. } | Self::History { register, .. } => {
                Some(register)
            }
            Self::Pointer | Self::Unmapped => None,
        }
    }
}

/// An expander, seen from the bus and from its pins. Any `&mut` call may change its outputs and
/// interrupt pins, so look at them after each.
pub trait Expander: DynClone + fmt::Debug + Send + Sync {
    /// A START or repeated START came with this chip's address, which it always acknowledges.
    fn start(&mut self);

    /// Takes a byte, and says whether it is acknowledged.
    fn write(&mut self, byte: u8) -> bool;

    /// The byte to send, sampled before its first bit goes out.
    fn begin_read(&mut self) -> u8;

    /// The byte's last bit is out, and the read has its side effects. A byte cut short has none.
    fn end_read(&mut self);

    /// A repeated START or a STOP ended the transfer.
    fn end(&mut self) {}

    /// Power-on, or the RESET pin.
    fn reset(&mut self);

    /// Whether one of [`ExpanderPart::interrupts`] is asserted, whatever its polarity.
    fn interrupt_is_active(&self, index: usize) -> bool;

    /// What the chip does to that pin. On most it is open-drain.
    fn interrupt(&self, index: usize) -> Drive {
        Drive::open_drain(!self.interrupt_is_active(index))
    }

    /// Every register, without a read's side effects.
    fn registers(&self) -> Vec<Register>;

    /// What the next byte read, or written, stands for.
    fn next_byte(&self, read: bool) -> Meaning;

    /// What the chip does to its pins.
    fn outputs(&self) -> Outputs;

    fn pins(&self) -> &Pins;

    fn pins_mut(&mut self) -> &mut Pins;

    /// For a chip that must notice a change as it happens.
    fn inputs_changed(&mut self) {}

    /// Says what everything but the chip does to a pin.
    fn set_input(&mut self, pin: usize, drive: Drive) {
        let outputs = self.outputs();
        self.pins_mut().set(pin, drive, outputs);
        self.inputs_changed();
    }

    /// What the chip itself does to a pin.
    fn drive(&self, pin: usize) -> Drive {
        self.outputs().drive(pin)
    }

    /// A bit for each pin that is high.
    fn levels(&self) -> u16 {
        self.pins().levels(self.outputs())
    }

    /// A bit for each pin that nothing drives.
    fn floating(&self) -> u16 {
        self.pins().floating(self.outputs())
    }

    /// A bit for each pin that cannot be read, because the chip has no direction register and its latch is low.
    fn latched_low(&self) -> u16 {
        0
    }

    /// A bit for each pin whose level says nothing of what is on it.
    fn unreadable(&self) -> u16 {
        self.floating() | self.latched_low()
    }

    /// Lets a port's floating pins drift, as they do between one read and the next.
    fn drift(&mut self, port: usize) {
        let floating = self.floating() & 0xff << (8 * port);
        if floating != 0 {
            self.pins_mut().drift(floating);
            self.inputs_changed();
        }
    }

    /// One register, by its name in any letter case.
    fn register(&self, name: &str) -> Option<Register> {
        self.registers().into_iter().find(|register| name.eq_ignore_ascii_case(register.name))
    }
}

dyn_clone::clone_trait_object!(Expander);

#[cfg(test)]
mod tests;
