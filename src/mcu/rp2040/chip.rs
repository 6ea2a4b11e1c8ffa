//! What is known of the RP2040 before it runs.

use super::{
    Firmware,
    memory::RAM_BYTES,
    peripherals::{i2c::SDA_PINS, uart::TX_PINS},
    pins,
};
use crate::{
    input::Error,
    mcu::{self, Electrics, McuType},
    net::{PinId, Rating},
    physics::Rail,
    units::{Capacitance, Current, Frequency, Resistance, Voltage},
};
use std::{ops::RangeInclusive, path::Path};

/// A Pico: its regulator works down to 1.8 V, has a capacitor before it, and the crystal is good to 30 ppm.
const ELECTRICS: Electrics = Electrics {
    brown_out: Voltage::volts(1.8),
    load: Rail { capacitance: Capacitance::farads(47e-6), load: Current::amps(0.025) },
    clock_tolerance: 30e-6,
    logic: Some(Voltage::volts(3.3)),
    max_input: Some(Voltage::volts(3.8)),
    output: Resistance::ohms(40.0),
    pull: Resistance::ohms(56e3),
    // At the strongest of the pads' settings, and for all of them together.
    rating: Rating::milliamps(12.0, 50.0),
};

#[derive(Clone, Copy, Debug)]
pub struct Chip;

impl Chip {
    /// Whether one I2C block can have these as its SDA and SCL.
    pub fn is_i2c_pair(sda: PinId, scl: PinId) -> bool {
        SDA_PINS.iter().any(|pins| pins >> sda.0 & (pins << 1) >> scl.0 & 1 != 0)
    }
}

impl McuType for Chip {
    fn name(&self) -> &'static str {
        "rp2040"
    }

    fn pins(&self) -> Vec<PinId> {
        (0..pins::COUNT).map(PinId).collect()
    }

    fn pin(&self, name: &str) -> Result<PinId, String> {
        let upper = name.trim().to_ascii_uppercase();
        let digits = upper.strip_prefix("GPIO").or(upper.strip_prefix("GP"));
        let number = digits.filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let number = number.and_then(|digits| digits.parse().ok()).filter(|&number| number < pins::COUNT);
        number.map(PinId).ok_or_else(|| format!("the rp2040 has no pin `{name}`; its pins are GP0 to GP29"))
    }

    fn pin_name(&self, pin: PinId) -> String {
        format!("GP{}", pin.0)
    }

    fn i2c_pins(&self) -> (PinId, PinId) {
        (PinId(4), PinId(5))
    }

    fn uart_pins(&self, uart: u8) -> Option<(PinId, PinId)> {
        [(PinId(0), PinId(1)), (PinId(8), PinId(9))].get(usize::from(uart)).copied()
    }

    fn uart_pin_choices(&self, uart: u8) -> Option<[Vec<PinId>; 2]> {
        let tx = TX_PINS.get(usize::from(uart)).copied().unwrap_or_default();
        Some([tx, tx << 1].map(|mask| self.pins().into_iter().filter(|pin| mask >> pin.0 & 1 != 0).collect()))
    }

    fn has_usb(&self) -> bool {
        true
    }

    /// Of the crystal.
    fn clocks(&self) -> RangeInclusive<Frequency> {
        Frequency::hertz(1e6)..=Frequency::hertz(15e6)
    }

    fn ram_bytes(&self) -> u32 {
        RAM_BYTES as u32
    }

    fn electrics(&self) -> &'static Electrics {
        &ELECTRICS
    }

    fn debugger(&self) -> &'static str {
        "gdb-multiarch"
    }

    fn read_firmware(&self, bytes: &[u8], name: &Path) -> Result<mcu::Firmware, Error> {
        Firmware::parse(bytes, name).map(mcu::Firmware::new)
    }
}
