//! The AVR as the board sees any controller.

use super::{Avr, Chip, Firmware, Pin};
use crate::{
    input::Error,
    mcu::{
        self, Conditions, Electrics, Image, Inspect, Mcu, McuType, MemoryUse, Progress, Reply, ResetCause,
        Stop, Variable, sanitizer::Calls,
    },
    net::{Drive, PinId, Rating},
    physics::{self, Rail},
    units::{Capacitance, Current, Frequency, Resistance, Time, Voltage},
};
use std::{
    ops::{Range, RangeInclusive},
    path::Path,
};

/// An Uno's class of board: where its fuses put the brown-out detector, its chips and lamps, the capacitor on
/// its 5 V pin, and a ceramic resonator.
const ELECTRICS: Electrics = Electrics {
    brown_out: Voltage::volts(2.7),
    load: Rail { capacitance: Capacitance::farads(47e-6), load: Current::amps(0.05) },
    clock_tolerance: 0.005,
    logic: None,
    max_input: None,
    output: Resistance::ohms(25.0),
    pull: physics::Bus::INTERNAL_PULLUP,
    rating: Rating::milliamps(20.0, 40.0),
};

impl McuType for Chip {
    fn name(&self) -> &'static str {
        self.layout().name
    }

    fn pins(&self) -> Vec<PinId> {
        let analog_only = (self.layout().analog.len() as u8..8).map(|channel| self.adc_pin(channel));
        Chip::pins(*self).map(Pin::id).chain(analog_only).collect()
    }

    fn pin(&self, name: &str) -> Result<PinId, String> {
        let is_named = |pin: &PinId| McuType::pin_name(self, *pin).eq_ignore_ascii_case(name.trim());
        Chip::pin(*self, name)
            .map(Pin::id)
            .or_else(|why| McuType::pins(self).into_iter().find(is_named).ok_or(why))
    }

    fn pin_name(&self, pin: PinId) -> String {
        match Pin::from_id(pin) {
            Some(pin) => Chip::pin_name(*self, pin),
            None => format!("A{}", pin.index() - Pin::COUNT),
        }
    }

    fn i2c_pins(&self) -> (PinId, PinId) {
        let twi = &self.layout().twi;
        (twi.sda.id(), twi.scl.id())
    }

    fn uart_pins(&self, uart: u8) -> Option<(PinId, PinId)> {
        self.layout().usarts.get(usize::from(uart)).map(|usart| (usart.tx.id(), usart.rx.id()))
    }

    fn clocks(&self) -> RangeInclusive<Frequency> {
        Frequency::hertz(32e3)..=Frequency::hertz(32e6)
    }

    fn ram_bytes(&self) -> u32 {
        u32::from(self.layout().ram_end - self.layout().ram_start) + 1
    }

    fn electrics(&self) -> &'static Electrics {
        &ELECTRICS
    }

    fn debugger(&self) -> &'static str {
        "avr-gdb"
    }

    fn read_firmware(&self, bytes: &[u8], name: &Path) -> Result<mcu::Firmware, Error> {
        Firmware::parse(bytes, name, *self).map(mcu::Firmware::new)
    }
}

impl Image for Firmware {
    fn power_on(&self, conditions: Conditions) -> Box<dyn Mcu> {
        let mut avr = Avr::new(self.clone(), conditions.clock, conditions.random);
        avr.set_supply(conditions.supply);
        conditions.bootloader.into_iter().for_each(|bootloader| avr.fit_bootloader(bootloader));
        Box::new(avr)
    }

    fn variable(&self, name: &str) -> Result<Variable, Error> {
        Firmware::variable(self, name)
    }

    fn statements(&self) -> Vec<mcu::debug::Statement> {
        Firmware::statements(self)
    }

    fn is_same(&self, other: &mcu::Firmware) -> bool {
        other.downcast() == Some(self)
    }
}

impl Avr {
    /// Tells of a stop once, and then lets time pass without the processor.
    #[cold]
    fn run_stopped(&mut self, until: Time) {
        while self.bus.outputs.is_empty() {
            match &self.bus.stop {
                None | Some(Stop::Halted) => {}
                Some(Stop::Breakpoint) if self.unfinished.is_some() => {}
                Some(Stop::Breakpoint) => return self.bus.outputs.push_stop(self.now()),
                Some(_) if self.stop_told => {}
                Some(_) => {
                    self.stop_told = true;
                    return self.bus.outputs.push_stop(self.now());
                }
            }
            if self.has_reached(until) {
                return;
            }
            Avr::run(self, until);
        }
    }
}

impl Mcu for Avr {
    fn run(&mut self, until: Time) -> &mut Progress {
        self.bus.output_pending = false;
        if !self.bus.outputs.is_empty() {
            std::hint::cold_path();
            return self.bus.outputs.first();
        }
        if self.bus.stop.is_none() {
            Avr::run(self, until);
        }
        if self.bus.stop.is_some() {
            self.run_stopped(until);
        }
        self.bus.outputs.first()
    }

    fn watch(&mut self, pin: PinId) {
        match Pin::from_id(pin) {
            Some(pin) => Avr::watch(self, pin),
            None => self.bus.analog_only_watched |= 1 << (pin.index() - Pin::COUNT),
        }
    }

    fn set_input(&mut self, pin: PinId, outside: Drive) {
        if let Some(pin) = Pin::from_id(pin) {
            Avr::set_input(self, pin, outside);
        }
    }

    fn report_reads(&mut self, pin: PinId, wanted: bool) {
        if let Some(pin) = Pin::from_id(pin) {
            self.bus.report_reads(pin, wanted);
        }
    }

    fn reply(&mut self, reply: Reply) {
        match reply {
            Reply::I2c(_, reply) => self.twi_done(reply),
            Reply::Sample(Some(voltage)) => self.adc.hold(voltage),
            Reply::Sample(None) | Reply::Stream(_) | Reply::Cable { .. } => {}
        }
    }

    fn follow_floating(&mut self, bits: u8, first: u32) -> bool {
        self.twi.follow_floating(&mut self.bus, bits, first)
    }

    fn reset(&mut self, cause: ResetCause) {
        Avr::reset(self, cause);
    }

    fn hold_in_reset(&mut self) {
        Avr::hold_in_reset(self);
    }

    fn reflash(&mut self, firmware: &mcu::Firmware) {
        if let Some(firmware) = firmware.downcast::<Firmware>().filter(|new| new.chip() == self.bus.chip()) {
            Avr::reflash(self, firmware.clone());
        }
    }

    fn write_variable(&mut self, address: u32, bytes: &[u8]) {
        self.bus.poke(address as u16, bytes);
    }

    fn record_coverage(&mut self) {
        self.coverage.get_or_insert_default();
        self.load_program();
    }

    fn stop(&self) -> Option<&Stop> {
        Avr::stop(self)
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        Some(self)
    }
}

impl Inspect for Avr {
    fn place(&self) -> String {
        self.bus.place()
    }

    fn has_ended(&self) -> bool {
        let after_cli = self.program.op(self.bus.cpu.pc.wrapping_sub(1)).kind == super::cpu::Kind::cli;
        self.bus.stop == Some(Stop::Halted) && (after_cli || matches!(self.state, super::State::Asleep(_)))
    }

    fn backtrace(&self) -> Vec<String> {
        self.bus.backtrace()
    }

    fn peek(&self, address: u32) -> Option<u8> {
        Avr::peek(self, address.try_into().ok()?)
    }

    fn pc(&self) -> u32 {
        2 * self.bus.cpu.pc
    }

    fn cycles(&self) -> u64 {
        self.bus.cpu.cycle
    }

    fn share_asleep(&self) -> f64 {
        self.asleep_cycles as f64 / self.cycles().max(1) as f64
    }

    fn memory_use(&self) -> Option<MemoryUse> {
        Some(self.bus.sanitizer.memory_use())
    }

    fn objects(&self) -> Vec<Range<u32>> {
        self.bus.sanitizer.objects()
    }

    fn coverage(&self) -> Vec<u32> {
        self.coverage.iter().flatten().map(|pc| 2 * pc).collect()
    }

    fn calls(&self) -> Calls {
        self.bus.calls().collect()
    }

    fn place_of(&self, calls: &[u32]) -> Option<String> {
        Some(self.bus.firmware.trail(calls))
    }

    fn last_write(&self, address: u32) -> Option<String> {
        self.bus.place_of(self.bus.cpu.origin(address.try_into().ok()?))
    }

    fn last_pin_write(&self, pin: PinId) -> Option<String> {
        self.bus.place_of(self.bus.pin_origin(Pin::from_id(pin)?))
    }
}
