//! The `i2c` and `supply` keys.

use crate::{
    input::{Error, yaml::Node},
    units::{Capacitance, Current, Frequency, Resistance, Time, Voltage},
};

pub const I2C_KEYS: &[&str] = &["pullup", "capacitance", "clock", "sda", "scl"];
pub const SUPPLY_KEYS: &[&str] = &["voltage", "limit", "resistance", "response"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bus {
    /// All of a line's resistors in parallel.
    pub pullup: Option<Resistance>,
    pub capacitance: Capacitance,
    /// The clock of a controller that is not an AVR, and the one that `check` assumes. Firmware sets its own.
    pub clock: Option<Frequency>,
}

impl Bus {
    pub(super) fn read(node: &Node) -> Result<Self, Error> {
        node.keys(I2C_KEYS)?;
        Ok(Self {
            pullup: read_pullup(node.require("pullup")?)?,
            capacitance: node.require("capacitance")?.within(Capacitance::ZERO..=Capacitance::farads(1e-6))?,
            clock: node.optional("clock", |clock| clock.within(Frequency::hertz(1e3)..=Frequency::hertz(3.4e6)))?,
        })
    }
}

pub(super) fn read_pullup(node: &Node) -> Result<Option<Resistance>, Error> {
    if node.is_none() { Ok(None) } else { node.within(Resistance::ohms(10.0)..=Resistance::ohms(1e7)).map(Some) }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Supply {
    pub voltage: Voltage,
    pub limit: Current,
    pub resistance: Resistance,
    pub response: Time,
}

impl Supply {
    pub(super) fn read(node: &Node) -> Result<Self, Error> {
        node.keys(SUPPLY_KEYS)?;
        Ok(Self {
            voltage: node.require("voltage")?.within(Voltage::volts(1.0)..=Voltage::volts(24.0))?,
            limit: node.require("limit")?.within(Current::amps(1e-3)..=Current::amps(1e3))?,
            resistance: node.require("resistance")?.within(Resistance::ZERO..=Resistance::ohms(1e3))?,
            response: node.require("response")?.within(Time::ZERO..=Time::secs(1))?,
        })
    }
}
