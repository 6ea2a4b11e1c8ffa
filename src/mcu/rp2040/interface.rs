//! The RP2040 as the board sees any controller.

use super::{
    Firmware, Rp2040, State,
    bus::Master,
    writers::{Writers, marked},
};
use crate::{
    input::Error,
    mcu::{
        self, Conditions, Image, Inspect, Mcu, MemoryUse, Progress, Reply, ResetCause, Stop, Variable, debug,
    },
    net::{Drive, PinId},
    units::Time,
};
use std::collections::BTreeSet;

impl Image for Firmware {
    fn power_on(&self, conditions: Conditions) -> Box<dyn Mcu> {
        Box::new(Rp2040::new(self.clone(), conditions))
    }

    fn variable(&self, name: &str) -> Result<Variable, Error> {
        self.find_variable(name)
    }

    fn statements(&self) -> Vec<debug::Statement> {
        self.own_statements()
    }

    fn is_same(&self, other: &mcu::Firmware) -> bool {
        other.downcast::<Self>() == Some(self)
    }
}

impl Mcu for Rp2040 {
    fn run(&mut self, until: Time) -> &mut Progress {
        let has_reached = self.advance(until);
        let cx = &mut self.bus.cx;
        if !has_reached && cx.outputs.is_empty() {
            self.stop_told = cx.stop != Some(Stop::Breakpoint);
            cx.outputs.push_stop(cx.now());
        }
        cx.outputs.first()
    }

    fn watch(&mut self, pin: PinId) {
        self.bus.cx.watch(pin);
    }

    fn report_reads(&mut self, pin: PinId, wanted: bool) {
        super::pins::assign(&mut self.bus.cx.pins.reported, 1 << pin.0, wanted);
    }

    fn set_input(&mut self, pin: PinId, outside: Drive) {
        self.bus.cx.pins.set_outside(pin, outside);
        self.bus.cx.refresh_pins();
        self.after_activity();
    }

    fn reply(&mut self, reply: Reply) {
        let bus = &mut self.bus;
        match reply {
            Reply::I2c(0, reply) => bus.blocks.i2c0.finish(&mut bus.cx, reply),
            Reply::I2c(_, reply) => bus.blocks.i2c1.finish(&mut bus.cx, reply),
            Reply::Sample(voltage) => bus.blocks.adc.hold(&mut bus.cx, voltage),
            Reply::Stream(bytes) => {
                bus.host.to_device.extend(bytes);
                bus.update_usb();
            }
            Reply::Cable { is_in } => {
                bus.host.is_unplugged = !is_in;
                bus.update_usb();
            }
        }
        self.after_activity();
    }

    fn reset(&mut self, cause: ResetCause) {
        self.restart(cause);
    }

    fn hold_in_reset(&mut self) {
        self.enter_reset(ResetCause::BrownOut);
        self.cores.iter_mut().for_each(|core| core.state = State::InReset);
    }

    fn reflash(&mut self, firmware: &mcu::Firmware) {
        let Some(firmware) = firmware.downcast::<Firmware>() else { return };
        let flash = &mut self.bus.cx.flash;
        if flash.size() == firmware.flash().size() {
            firmware.write_to(flash);
        } else {
            *flash = firmware.flash();
            self.translator = Default::default();
        }
        self.firmware = firmware.clone();
        self.restart(ResetCause::External);
    }

    fn write_variable(&mut self, address: u32, bytes: &[u8]) {
        self.tracer.pokes.push((address, bytes.to_vec()));
        self.apply_pokes();
    }

    fn record_writers(&mut self, variables: &BTreeSet<String>) {
        let found = variables.iter().flat_map(|name| self.firmware.find_variable(name));
        self.bus.writers = Writers::of(found.flat_map(|variable| variable.addresses()));
    }

    fn record_coverage(&mut self) {
        self.tracer.coverage.begin(self.bus.cx.flash.size());
        self.translator.forget();
    }

    fn stop(&self) -> Option<&Stop> {
        self.bus.cx.stop.as_ref()
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        Some(self)
    }
}

impl Inspect for Rp2040 {
    fn place(&self) -> String {
        Rp2040::place(self)
    }

    fn backtrace(&self) -> Vec<String> {
        self.backtrace_of(self.core_in_view())
    }

    fn peek(&self, address: u32) -> Option<u8> {
        self.bus
            .peek(Master::Core { number: 0, ipsr: self.cores[0].cpu.ipsr }, address, 1)
            .map(|byte| byte as u8)
    }

    fn pc(&self) -> u32 {
        self.site_of(self.core_in_view())
    }

    fn has_ended(&self) -> bool {
        self.bus.cx.stop == Some(Stop::Halted) && self.cores[0].state == State::Exited
    }

    fn cycles(&self) -> u64 {
        self.bus.cx.cycle
    }

    fn memory_use(&self) -> Option<MemoryUse> {
        Some(self.memory_used())
    }

    fn place_of(&self, calls: &[u32]) -> Option<String> {
        Some(debug::place(calls.iter().flat_map(|&pc| self.firmware.frames(pc))))
    }

    fn records_writer(&self, address: u32) -> bool {
        self.bus.writers.marks().is_some_and(|marks| marked(marks, address, 1).next().is_some())
    }

    fn last_write(&self, address: u32) -> Option<String> {
        self.bus.writers.last(address).map(|writer| self.describe_writer(writer))
    }

    fn coverage(&self) -> Vec<u32> {
        self.tracer.coverage.addresses()
    }

    /// Of the busier core.
    fn share_asleep(&self) -> f64 {
        self.asleep_cycles(0).min(self.asleep_cycles(1)) as f64 / self.bus.cx.cycle.max(1) as f64
    }
}
