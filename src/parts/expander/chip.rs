//! An expander on a board: its register model joined to its pins and its bus, and what firmware gets wrong with it.

use super::{Expander, ExpanderPart, Meaning, Outputs};
use crate::{
    events::FindingKind,
    net::{Drive, PinId},
    parts::{Design, I2cTarget, Io, LeftOut, Part, Pin, Register, Stimulus, Supply},
    random::stream,
    units::{Time, ones},
};

/// An interrupt line that stays active for this long has been forgotten.
const FORGOTTEN_AFTER: Time = Time::ms(500);
/// The pulses that free SDA after the erratum: what is left of the byte.
const ERRATUM_PULSES: u8 = 8;

impl ExpanderPart {
    pub fn design(&'static self) -> Design {
        let (pins, model) = self.ports();
        Design::new(self.name, pins, model)
            .powered(self.supply())
            .on_i2c(self.addresses.clone(), self.top_clock)
            .with_channels(PinId(0), self.pins.len())
    }

    pub(super) fn supply(&self) -> Supply {
        Supply { min: self.min_supply, max: self.max_supply, current: self.current }
    }

    /// All but its bus. Its port pins come first, then its interrupts, and then any RESET.
    pub(super) fn ports(&'static self) -> (Vec<Pin>, ExpanderChip) {
        let port =
            |name| Pin { advice: Some("make the pin an input"), ..Pin::io(std::slice::from_ref(name)) };
        let interrupt = |name| Pin {
            advice: Some("set IOCON.ODR on every chip that shares the line, and pull it up"),
            ..Pin::open_drain(std::slice::from_ref(name))
        };
        let mut pins: Vec<Pin> =
            self.pins.iter().map(port).chain(self.interrupts.iter().map(interrupt)).collect();
        pins.extend(self.has_reset.then_some(Pin::input(&["RESET", "RST"]).or(LeftOut::High)));
        let model = ExpanderChip {
            part: self,
            registers: self.build(stream(0, "")),
            has_own_noise: false,
            has_wired_interrupt: false,
            is_in_reset: false,
            shown: None,
            were_outputs: 0,
            were_driven: 0,
            erratum: None,
            interrupting_since: None,
        };
        (pins, model)
    }
}

#[derive(Clone, Debug)]
pub struct ExpanderChip {
    pub part: &'static ExpanderPart,
    pub registers: Box<dyn Expander>,
    has_own_noise: bool,
    has_wired_interrupt: bool,
    is_in_reset: bool,
    /// What its port pins were last set to.
    shown: Option<Outputs>,
    /// A bit for each pin that it has ever driven, and for each that something else has.
    were_outputs: u16,
    were_driven: u16,
    /// With the erratum on, the pins' levels at the last read.
    erratum: Option<u16>,
    interrupting_since: Option<Time>,
}

impl ExpanderChip {
    fn interrupt_pin(&self, line: usize) -> PinId {
        PinId((self.part.pins.len() + line) as u8)
    }

    fn follow_reset_pin(&mut self, io: &Io) {
        self.is_in_reset =
            self.part.has_reset && io.level(self.interrupt_pin(self.part.interrupts.len())) == Some(false);
        if self.is_in_reset {
            self.registers.reset();
        }
    }

    /// Follows up whatever has just been done to the registers.
    #[inline]
    fn show(&mut self, io: &mut Io) {
        let outputs = self.registers.outputs();
        if self.shown != Some(outputs) {
            self.drive_ports(outputs, io);
        }
        self.show_interrupts(io);
    }

    /// The same after a read, or the start of a transfer, which cannot change what the ports drive.
    #[inline]
    fn show_interrupts(&mut self, io: &mut Io) {
        if self.has_wired_interrupt {
            self.drive_interrupts(io);
        }
    }

    #[inline(never)]
    fn drive_ports(&mut self, outputs: Outputs, io: &mut Io) {
        (self.shown, self.were_outputs) = (Some(outputs), self.were_outputs | outputs.low | outputs.high);
        (0..self.part.pins.len()).for_each(|pin| io.drive(PinId(pin as u8), outputs.drive(pin)));
    }

    #[inline(never)]
    fn drive_interrupts(&mut self, io: &mut Io) {
        let mut is_interrupting = false;
        for line in 0..self.part.interrupts.len() {
            if io.wiring(self.interrupt_pin(line)).is_wired {
                io.drive(self.interrupt_pin(line), self.registers.interrupt(line));
                is_interrupting |= self.registers.interrupt_is_active(line);
            }
        }
        self.interrupting_since = is_interrupting.then(|| self.interrupting_since.unwrap_or(io.now()));
        if self.interrupting_since == Some(io.now()) {
            io.wake_by(io.now() + FORGOTTEN_AFTER);
        }
    }

    /// A pin is meant as an input if it has a sensor or a switch, or is only ever driven from outside.
    fn check_floating(&self, first_pin: usize, io: &mut Io) {
        let unreadable = self.registers.unreadable() & 0xff << first_pin;
        if unreadable == 0 {
            return;
        }
        let only_driven = self.were_driven & !self.were_outputs;
        let is_input = |&pin: &u8| only_driven >> pin & 1 != 0 || io.has_other_driver(PinId(pin));
        let pins = ones(unreadable).filter(|&pin| usize::from(pin) < self.part.pins.len());
        let bits: u8 = pins.filter(is_input).map(|pin| 1 << (pin % 8)).sum();
        if bits != 0 {
            io.send_floating(bits, PinId(first_pin as u8));
        }
    }

    fn report_floating(&self, pin: PinId, io: &mut Io) {
        if self.registers.latched_low() >> pin.0 & 1 != 0 {
            return io.report(FindingKind::LatchedInput, None, |names| {
                (
                    format!("{} was read while its own latch holds it low", names.pin(pin)),
                    "write a 1 to every pin that is an input, and never write back what was read".into(),
                )
            });
        }
        io.report(FindingKind::FloatingInput, None, |names| {
            let remedy = if self.part.pull_ups {
                "an open-drain output needs a pull-up: set the pin's bit in GPPU, or fit a resistor (`sensor.pullup`)"
            } else {
                "an open-drain output needs a pull-up, and this chip has none: fit a resistor (`sensor.pullup`)"
            };
            (format!("{} was read while it floats", names.pin(pin)), remedy.into())
        });
    }

    /// A read there is harmless, and is how firmware can tell which register map is in use.
    fn report_unmapped(&self, io: &mut Io) {
        io.report(FindingKind::RegisterMisuse, None, |names| {
            let remedy = match self.registers.register("IOCON").map(|iocon| iocon.value >> 7) {
                Some(1) => "IOCON.BANK is 1, which moves every register and outlives a controller's reset: clear bit 7 at 0x05 first",
                _ => "check the register's address, and the length of the transfer",
            };
            (format!("{} has no register at the address that was written", names.part()), remedy.into())
        });
    }

    /// Whether one of these pins has changed since it was last read, and so hangs the bus.
    fn trips_erratum(&mut self, pins: u16, io: &mut Io) -> bool {
        let Some(last) = &mut self.erratum else { return false };
        let changed = (self.registers.levels() ^ *last) & self.part.erratum_pins & pins;
        *last ^= changed;
        let Some(pin) = ones(changed).next() else { return false };
        io.jam_bus(ERRATUM_PULSES);
        io.report(FindingKind::Erratum, None, |names| {
            let message = format!("{} changed during a read, and hung SDA", names.pin(PinId(pin)));
            (message, "keep sensors off GPA7 and GPB7, or time out and clock the bus free".into())
        });
        true
    }
}

impl Part for ExpanderChip {
    fn power_on(&mut self, io: &mut Io) {
        if !std::mem::replace(&mut self.has_own_noise, true) {
            self.registers = self.part.build(io.random().clone());
        }
        (0..self.part.pins.len()).for_each(|pin| self.registers.set_input(pin, io.outside(PinId(pin as u8))));
        self.registers.reset();
        self.follow_reset_pin(io);
        (self.shown, self.interrupting_since) = (None, None);
        self.has_wired_interrupt =
            (0..self.part.interrupts.len()).any(|line| io.wiring(self.interrupt_pin(line)).is_wired);
        self.show(io);
    }

    fn input(&mut self, pin: PinId, io: &mut Io) {
        if pin.index() < self.part.pins.len() {
            self.were_driven |= u16::from(io.outside(pin) != Drive::Floating) << pin.0;
            self.registers.set_input(pin.index(), io.outside(pin));
        } else {
            self.follow_reset_pin(io);
        }
        self.show(io);
    }

    fn wake(&mut self, io: &mut Io) {
        match self.interrupting_since.map(|since| since + FORGOTTEN_AFTER) {
            Some(due) if due > io.now() => io.wake_by(due),
            Some(_) => io.report(FindingKind::InterruptNotCleared, None, |names| {
                (
                    format!(
                        "{} has held its INT line for {FORGOTTEN_AFTER}, so no new edge can come",
                        names.part()
                    ),
                    "read the port that fired (GPIO or INTCAP) after every interrupt, and once at start-up"
                        .into(),
                )
            }),
            None => {}
        }
    }

    fn stimulate(&mut self, stimulus: Stimulus, io: &mut Io) {
        match stimulus {
            Stimulus::Erratum(shows) => self.erratum = shows.then(|| self.registers.levels()),
            Stimulus::FloatingUsed(pin) => self.report_floating(pin, io),
            _ => {}
        }
    }

    fn i2c(&mut self) -> Option<&mut dyn I2cTarget> {
        Some(self)
    }

    fn registers(&self) -> Vec<Register> {
        self.registers.registers()
    }
}

impl I2cTarget for ExpanderChip {
    fn start(&mut self, _: bool, io: &mut Io) -> bool {
        if self.is_in_reset {
            return false;
        }
        self.registers.start();
        self.show_interrupts(io);
        true
    }

    fn write(&mut self, byte: u8, io: &mut Io) -> bool {
        if self.registers.next_byte(false) == Meaning::Unmapped {
            self.report_unmapped(io);
        }
        let ack = self.registers.write(byte);
        self.show(io);
        ack
    }

    fn begin_read(&mut self, io: &mut Io) -> u8 {
        let mut byte = self.registers.begin_read();
        if let Meaning::Pins { first_pin, inputs, .. } = self.registers.next_byte(true) {
            let pins = u16::from(inputs) << first_pin;
            self.check_floating(first_pin, io);
            if io.may_be_unready() {
                ones(pins).for_each(|pin| io.check_ready(PinId(pin)));
            }
            if self.trips_erratum(pins, io) {
                byte = 0;
            }
        }
        self.show_interrupts(io);
        byte
    }

    fn end_read(&mut self, io: &mut Io) {
        self.registers.end_read();
        self.show_interrupts(io);
    }

    fn end(&mut self, io: &mut Io) {
        self.registers.end();
        self.show(io);
    }
}
