//! Takes each access, event, edge and interrupt to the peripheral that it concerns.

use super::{
    Avr, ResetCause, State, Stop,
    bus::Bus,
    cpu::{Exit, Origin, SPH, SPL, SREG, Taint},
    map::Owner,
    peripherals::{adc, external, power, spi, timer, unmodelled, watchdog},
    schedule::Unit,
};
use crate::{events::FindingKind, mcu::Subject};
use std::hint::cold_path;

impl Avr {
    /// A read by the firmware that left the processor's loop, with the bits of it that mean nothing.
    #[inline(always)]
    pub(super) fn read(&mut self, address: u16) -> (u8, Taint) {
        let (read, repeatable) = match self.map.live_owner(address) {
            Owner::Storage => ((self.bus[address], Taint::default()), true),
            Owner::Pin(port) => self.bus.read_pins(port.into()),
            owner => self.read_from(owner, address),
        };
        self.effects += u64::from(!repeatable);
        read
    }

    /// Also says whether another read would give the same, and disturb nothing.
    #[inline(never)]
    fn read_from(&mut self, owner: Owner, address: u16) -> ((u8, Taint), bool) {
        let (bus, clean) = (&mut self.bus, |value: u8| (value, Taint::default()));
        match owner {
            Owner::Timer(number) => (clean(self.timers[usize::from(number)].read(bus, address)), false),
            Owner::Usart(number) => (clean(self.usarts[usize::from(number)].read_data(bus)), false),
            Owner::Twi => (self.twi.data(bus), true),
            Owner::Spi => (self.spi.read(bus, address), address == spi::SPSR),
            Owner::Adc => (self.adc.read(bus, address), false),
            Owner::Eeprom => (clean(self.eeprom.control(bus)), !self.eeprom.is_armed(bus)),
            Owner::Unmodelled => (unmodelled::read_comparator(bus), false),
            _ if bus.cpu.is_ram(address) => (bus.load_ram(address), false),
            _ if address > bus.layout.ram_end => ((0, bus.read_past_ram(address)), false),
            _ => {
                bus.check_null_read(address);
                (clean(self.peek(address).unwrap_or(0)), true)
            }
        }
    }

    /// A write by the firmware that left the processor's loop.
    #[inline(always)]
    pub(super) fn store(&mut self, address: u16, value: u8) {
        let is_plain = !self.bus.cpu.is_watched() && !self.bus.may_be_null_write(address, &self.program);
        match self.map.owner(address) {
            Owner::Port(port) if is_plain => self.write_as(Owner::Port(port), address, value),
            Owner::Twi if is_plain => self.write_as(Owner::Twi, address, value),
            _ => {
                cold_path();
                self.check_and_store(address, value);
            }
        }
    }

    #[inline(never)]
    fn check_and_store(&mut self, address: u16, value: u8) {
        let bus = &mut self.bus;
        let op = self.program.op(bus.cpu.exit_pc);
        let taint = bus.cpu.taints.registers.get(op.d);
        if bus.cpu.is_ram(address) {
            self.effects += 1;
            return bus.store_ram(address, value, taint);
        }
        if bus.check_null_write(address, op) && matches!(self.map.owner(address), Owner::Nobody) {
            return;
        }
        if !taint.is_clean() {
            self.use_taint(taint.only(self.bits_sent_out(address)));
        }
        self.write(address, value);
    }

    /// The bits of a write to the address that show outside the chip. The TWI and the SPI are left out,
    /// because drivers write back to an expander the whole port that they read.
    fn bits_sent_out(&self, address: u16) -> u8 {
        match self.map.owner(address) {
            Owner::Port(_) => self.bus[address - 1],
            Owner::Usart(_) | Owner::Timer(_) => 0xff,
            _ => 0,
        }
    }

    #[inline]
    pub(super) fn use_taint(&mut self, taint: Taint) {
        if !taint.is_clean() {
            self.effects += 1;
            self.bus.use_noise(taint.source());
        }
    }

    /// A byte of the data space, without a read's side effects.
    pub fn peek(&self, address: u16) -> Option<u8> {
        let bus = &self.bus;
        Some(match (self.map.live_owner(address), address) {
            _ if address > bus.layout.ram_end => return None,
            (Owner::Cpu, SREG) => bus.cpu.sreg(),
            (Owner::Cpu, SPL | SPH) => bus.cpu.sp.to_le_bytes()[usize::from(address - SPL)],
            (Owner::Cpu, _) => bus.cpu.register(address as u8),
            (Owner::Pin(port), _) => bus.peek_pins(port.into()),
            (Owner::Timer(number), _) => self.timers[usize::from(number)].peek(bus, address),
            (Owner::Usart(number), _) => self.usarts[usize::from(number)].peek(),
            (Owner::Adc, _) => self.adc.peek(bus, address),
            (Owner::Eeprom, _) => self.eeprom.control(bus),
            _ => bus[address],
        })
    }

    #[inline(always)]
    pub(super) fn write(&mut self, address: u16, value: u8) {
        self.write_as(self.map.owner(address), address, value);
    }

    #[inline(always)]
    fn write_as(&mut self, owner: Owner, address: u16, value: u8) {
        let bus = &mut self.bus;
        self.effects += 1;
        match owner {
            Owner::Port(port) if bus.write_port_plainly(port.into(), address, value) => return,
            Owner::Port(port) => bus.write_port(port.into(), address, value),
            _ if power::is_off(bus, owner) => return find_write_while_off(bus, owner, address, value),
            Owner::Twi => self.twi.write(bus, address, value),
            _ => self.write_to(owner, address, value),
        }
        self.settle();
    }

    /// The registers that are written less often.
    #[inline(never)]
    fn write_to(&mut self, owner: Owner, address: u16, value: u8) {
        let bus = &mut self.bus;
        match owner {
            Owner::Port(_) | Owner::Twi => {}
            Owner::Pin(port) => {
                let toggled = bus[address + 2] ^ value;
                self.write_as(Owner::Port(port), address + 2, toggled);
            }
            Owner::Ddr(port) => bus.write_ddr(port.into(), address, value),
            Owner::InputDisable => bus.write_input_disable(address, value),
            Owner::External => external::write(bus, address, value),
            Owner::Timer(number) => self.timers[usize::from(number)].write(bus, address, value),
            Owner::Prescalers => timer::write_shared(&mut self.timers, bus, address, value),
            Owner::Usart(number) => self.usarts[usize::from(number)].write(bus, address, value),
            Owner::Spi => self.spi.write(bus, address, value),
            Owner::Adc => self.adc.write(bus, address, value),
            Owner::Eeprom => self.eeprom.write(bus, address, value),
            Owner::Flash => self.flash.write(bus, value),
            Owner::Watchdog => self.watchdog.write(bus, value),
            Owner::Power => {
                self.power.write(bus, address, value);
                if address == power::CLKPR {
                    self.clock_changed();
                }
            }
            Owner::Unmodelled => unmodelled::write(bus, address, value),
            Owner::Storage => bus[address] = value,
            Owner::Cpu => match address {
                SREG => bus.cpu.set_sreg(value),
                SPL | SPH => {
                    let mut bytes = bus.cpu.sp.to_le_bytes();
                    bytes[usize::from(address - SPL)] = value;
                    bus.cpu.sp = u16::from_le_bytes(bytes);
                    bus.stack_moved();
                }
                _ => bus.cpu.set_register(address as u8, value),
            },
            Owner::Nobody if bus.cpu.is_ram(address) => {
                bus.cpu.write_ram(address, value, Taint::default(), Origin::default());
            }
            Owner::Nobody if address > bus.layout.ram_end => bus.write_past_ram(address),
            Owner::Nobody => bus.find(FindingKind::RegisterMisuse, Subject::Address(address.into()), |bus| {
                (
                    format!(
                        "address {address:#04x} was written, but the {} has no register there",
                        bus.chip()
                    ),
                    "look for a null or stray pointer, or for code that was written for another chip",
                )
            }),
        }
    }

    /// SBI and CBI leave the other bits alone, even those that writing back a one would clear or toggle.
    #[inline(always)]
    pub(super) fn write_bit(&mut self, address: u16, mask: u8, set: bool) {
        let kept = match self.map.owner(address) {
            Owner::Pin(_) => 0,
            // The only timer registers within reach are the flags.
            Owner::Timer(_) => 0,
            Owner::External if external::is_flags(address) => 0,
            _ => self.bus[address] & !mask,
        };
        self.write(address, kept | if set { mask } else { 0 });
    }

    /// Moves what waits for a time, not for a count of cycles.
    pub(super) fn clock_changed(&mut self) {
        self.eeprom.refresh(&mut self.bus);
        self.flash.refresh(&mut self.bus);
        self.watchdog.refresh(&mut self.bus);
        self.bus.schedule_findings();
        self.bus.schedule_sanitizer();
        self.end = self.bus.clock.cycle_at(self.until);
    }

    /// Serves every event up to and including `cycle`, and says whether the instruction may go on to `exit`.
    /// A reset drops it. An output puts it off: the board may answer on a pin that is about to be sampled.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, cycle: u64, exit: Exit) -> bool {
        if self.bus.schedule.next() <= cycle {
            cold_path();
            if !self.serve_events(cycle, exit) {
                return false;
            }
        }
        self.bus.cycle = cycle;
        true
    }

    #[inline(never)]
    fn serve_events(&mut self, cycle: u64, exit: Exit) -> bool {
        while self.bus.schedule.next() <= cycle {
            if !self.serve_next_event() {
                return false;
            }
            if self.bus.output_pending {
                self.unfinished = Some(exit);
                return false;
            }
        }
        true
    }

    fn serve_next_event(&mut self) -> bool {
        let bus = &mut self.bus;
        bus.cycle = bus.schedule.next();
        self.effects += 1;
        match bus.schedule.pop() {
            Unit::Timer(number) => self.timers[usize::from(number)].wake(bus),
            Unit::Transmitter(number) => self.usarts[usize::from(number)].wake_transmitter(bus),
            Unit::Receiver(number) => self.usarts[usize::from(number)].wake_receiver(bus),
            Unit::Spi => self.spi.wake(bus),
            Unit::Adc => self.adc.wake(bus, self.supply),
            Unit::Eeprom => self.eeprom.wake(bus),
            Unit::Flash => self.flash.wake(bus),
            Unit::Sanitizer => bus.wake_sanitizer(),
            Unit::Findings => bus.report_repeats(),
            // A reset would hide why the firmware stopped.
            Unit::Watchdog if matches!(bus.stop, Some(Stop::Crashed(_) | Stop::Unmodelled(_))) => {}
            Unit::Watchdog => {
                if self.watchdog.wake(bus, matches!(self.state, State::Asleep(_))) {
                    self.reset(ResetCause::Watchdog);
                    return false;
                }
            }
        }
        self.settle();
        true
    }

    /// Lets the peripherals react to what has just changed.
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        if !self.bus.edges.is_empty() {
            cold_path();
            self.pass_on_edges();
        }
        self.adc.follow_trigger(&mut self.bus);
    }

    #[inline(never)]
    fn pass_on_edges(&mut self) {
        let bus = &mut self.bus;
        while let Some((pin, high)) = bus.edges.pop_front() {
            let listeners = &self.map.listeners[pin.index()];
            external::pin_changed(bus, listeners, high);
            if let Some(number) = listeners.timer_clock {
                self.timers[usize::from(number)].clock_pin_changed(bus, high);
            }
            if let Some(number) = listeners.timer_capture {
                self.timers[usize::from(number)].capture_pin_changed(bus, high);
            }
            if let Some(number) = listeners.receiver {
                self.usarts[usize::from(number)].rx_changed(bus, high);
                if number == 0 && !high && matches!(self.state, State::StartingUp { .. }) {
                    bus.note_byte_in_boot(None);
                }
            }
            if pin == bus.layout.spi.ss && !high {
                self.spi.configure(bus);
            }
        }
    }

    /// Clears the flag of an interrupt that is being taken, if it is one that the hardware clears.
    #[inline(always)]
    pub(super) fn acknowledge(&mut self, vector: u8) {
        let bus = &mut self.bus;
        match self.map.vectors[usize::from(vector)] {
            Owner::External => external::acknowledge(bus, vector),
            Owner::Timer(number) => self.timers[usize::from(number)].acknowledge(bus, vector),
            Owner::Usart(number) => self.usarts[usize::from(number)].acknowledge(bus, vector),
            Owner::Watchdog => watchdog::acknowledge(bus),
            Owner::Spi => self.spi.acknowledge(bus),
            Owner::Adc => adc::acknowledge(bus),
            _ => return,
        }
        self.settle();
    }
}

#[cold]
fn find_write_while_off(bus: &mut Bus, owner: Owner, address: u16, value: u8) {
    let name = match owner {
        // Sleep libraries restore a timer just before they switch it on, to no ill effect that users see.
        _ if value == bus[address] || matches!(owner, Owner::Timer(_)) => return,
        Owner::Usart(_) => "a USART",
        Owner::Twi => "the TWI",
        Owner::Spi => "the SPI",
        _ => "the ADC",
    };
    bus.find(FindingKind::RegisterMisuse, Subject::Address(address.into()), |_| {
        (
            format!(
                "a write to {name} (address {address:#04x}) was ignored, because PRR has switched it off"
            ),
            "switch it on first, or write its registers before switching it off",
        )
    });
}
