//! A controller whose program runs outside the simulation: on Linux, or in a Rust test through embedded-hal.

use super::{Electrics, Firmware, Inspect, Mcu, Outbox, Output, Progress, Reply, ResetCause, Stop};
use crate::{
    net::{Drive, PinId, Rating},
    physics::Rail,
    units::{Capacitance, Current, Resistance, Time, Voltage},
    wire::i2c,
};

/// Its program moves the pins through the simulation's own calls, so it only collects the board's answers.
#[derive(Clone, Default)]
pub struct Outside {
    pub i2c_reply: Option<i2c::Reply>,
    outputs: Outbox,
}

impl Outside {
    /// It runs on the board's supply, and takes from it what an Uno would.
    pub const ANY: Electrics = Electrics {
        brown_out: Voltage::ZERO,
        load: Rail { capacitance: Capacitance::farads(47e-6), load: Current::amps(0.05) },
        clock_tolerance: 0.0,
        logic: None,
        max_input: None,
        output: Resistance::ohms(25.0),
        pull: Resistance::ohms(50e3),
        rating: Rating::milliamps(20.0, 40.0),
    };

    /// No limit on an input is published. This is the usual half a volt over the supply.
    pub const PI: Electrics = Electrics {
        logic: Some(Voltage::volts(3.3)),
        max_input: Some(Voltage::volts(3.8)),
        output: Resistance::ohms(50.0),
        rating: Rating::milliamps(16.0, 32.0),
        ..Self::ANY
    };
}

impl Mcu for Outside {
    fn run(&mut self, _: Time) -> &mut Progress {
        self.outputs.first()
    }

    fn watch(&mut self, _: PinId) {}

    fn set_input(&mut self, _: PinId, _: Drive) {}

    fn reply(&mut self, reply: Reply) {
        if let Reply::I2c(_, reply) = reply {
            self.i2c_reply = Some(reply);
        }
    }

    fn reset(&mut self, cause: ResetCause) {
        self.outputs.push(Time::ZERO, || Output::Reset(cause));
    }

    fn hold_in_reset(&mut self) {}

    fn reflash(&mut self, _: &Firmware) {}

    fn stop(&self) -> Option<&Stop> {
        None
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        None
    }
}
