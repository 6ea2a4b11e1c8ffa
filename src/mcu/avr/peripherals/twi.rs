//! The two-wire interface as a master. The bus outside times each step and says how it went.

use super::{gpio::Claim, power};
use crate::{
    mcu::{
        Output,
        avr::{bus::Bus, cpu::Taint, map::Owner, sanitizer::Noise},
    },
    wire::i2c::{Reply, Step},
};

pub const TWBR: u16 = 0xb8;
pub const TWSR: u16 = 0xb9;
const TWPS: u8 = 0x03;
pub const TWAR: u16 = 0xba;
pub const TWDR: u16 = 0xbb;
pub const TWCR: u16 = 0xbc;
pub const TWINT: u8 = 0x80;
const TWEA: u8 = 0x40;
const TWSTA: u8 = 0x20;
const TWSTO: u8 = 0x10;
const TWWC: u8 = 0x08;
pub const TWEN: u8 = 0x04;
pub const TWIE: u8 = 0x01;
/// The bits of TWCR that hold what is written.
pub const CONTROLS: u8 = TWEA | TWSTA | TWSTO | TWEN | TWIE;
pub const TWAMR: u16 = 0xbd;

const START: u8 = 0x08;
const REPEATED_START: u8 = 0x10;
const ADDRESS_WRITE_ACK: u8 = 0x18;
const DATA_SENT_ACK: u8 = 0x28;
const ARBITRATION_LOST: u8 = 0x38;
const ADDRESS_READ_ACK: u8 = 0x40;
const DATA_RECEIVED_ACK: u8 = 0x50;
/// Each status for a NACK is this much above the one for an ACK.
const NACK: u8 = 0x08;
const NO_STATE: u8 = 0xf8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// The bus is not ours.
    #[default]
    Idle,
    Address,
    Sending,
    Receiving,
}

#[derive(Clone, Default)]
pub struct Twi {
    phase: Phase,
    on_the_wire: Option<Step>,
    /// Of TWDR.
    taint: Taint,
}

impl Twi {
    pub fn new(bus: &mut Bus) -> Self {
        (bus[TWSR], bus[TWAR], bus[TWDR]) = (NO_STATE, 0xfe, 0xff);
        Self::default()
    }

    pub fn data(&self, bus: &Bus) -> (u8, Taint) {
        (bus[TWDR], self.taint)
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        self.taint.is_clean()
    }

    /// Says whether each of the bits can be followed.
    pub fn follow_floating(&mut self, bus: &mut Bus, bits: u8, first: u32) -> bool {
        let is_reading = matches!(self.on_the_wire, Some(Step::Read { .. }));
        is_reading
            && (0..8).filter(|bit| bits >> bit & 1 != 0).all(|bit| {
                let taint = bus.taint(1 << bit, Noise::Remote(first + bit));
                self.taint = self.taint.or(taint);
                !taint.is_clean()
            })
    }

    #[inline(always)]
    pub fn write(&mut self, bus: &mut Bus, address: u16, value: u8) {
        bus.cpu.twi_waits = false;
        match address {
            TWSR => bus.assign(TWSR, TWPS, value),
            TWDR => {
                let ready = bus.is_set(TWCR, TWINT);
                bus.set_bits(TWCR, TWWC, !ready);
                if ready {
                    bus[TWDR] = value;
                }
            }
            TWCR => self.control(bus, value),
            _ => bus[address] = value,
        }
    }

    #[inline(always)]
    fn control(&mut self, bus: &mut Bus, value: u8) {
        bus.watch_twi(value & (TWINT | TWSTA | TWIE) == TWINT | TWSTA | TWIE);
        let was = bus[TWCR];
        bus.assign(TWCR, CONTROLS | value & TWINT, value & !TWINT);
        if was & value & TWEN == 0 {
            self.switch(bus, was & TWEN != 0, value & TWEN != 0);
        }
        self.proceed(bus);
    }

    #[cold]
    fn switch(&mut self, bus: &mut Bus, was_on: bool, is_on: bool) {
        if !is_on {
            self.release(bus);
            bus[TWCR] &= !TWSTO;
        }
        if is_on != was_on {
            let claim = if is_on { Claim::Input } else { Claim::None };
            bus.claim(bus.layout.twi.sda, claim);
            bus.claim(bus.layout.twi.scl, claim);
        }
    }

    pub fn release(&mut self, bus: &mut Bus) {
        if self.phase != Phase::Idle || self.on_the_wire.is_some() {
            announce(bus, Step::Release);
        }
        (*self, bus.cpu.twi_waits) = (Self::default(), false);
    }

    /// Begins the step that TWCR asks for, if the last is over and the firmware has cleared TWINT.
    #[inline(always)]
    fn proceed(&mut self, bus: &mut Bus) {
        let control = bus[TWCR];
        bus.request(bus.layout.twi_vector, control & (TWINT | TWIE) == TWINT | TWIE);
        if control & TWINT == 0 {
            self.begin_step(bus, control);
        }
    }

    #[inline(always)]
    fn begin_step(&mut self, bus: &mut Bus, control: u8) {
        bus.assign(TWSR, !TWPS, NO_STATE);
        if control & TWEN != 0 && self.on_the_wire.is_none() {
            self.taint = Taint::default();
            self.on_the_wire = match self.phase {
                Phase::Idle => (control & TWSTA != 0).then_some(Step::Start),
                _ if control & TWSTO != 0 => Some(Step::Stop),
                _ if control & TWSTA != 0 => Some(Step::Start),
                Phase::Address | Phase::Sending => Some(Step::Write(bus[TWDR])),
                Phase::Receiving => Some(Step::Read { ack: control & TWEA != 0 }),
            };
            if let Some(step) = self.on_the_wire {
                announce(bus, step);
            }
        }
        match self.on_the_wire {
            Some(Step::Stop) => bus[TWCR] |= TWSTO,
            _ if self.phase == Phase::Idle => bus[TWCR] &= !TWSTO,
            _ => {}
        }
    }

    #[inline(always)]
    pub fn finish(&mut self, bus: &mut Bus, reply: Reply) {
        let Some(step) = self.on_the_wire.take() else { return };
        let nack = if reply == Reply::Ack(true) { 0 } else { NACK };
        let (phase, status) = match (step, reply, self.phase) {
            (Step::Stop | Step::Release, ..) => (Phase::Idle, NO_STATE),
            (_, Reply::ArbitrationLost, _) => (Phase::Idle, ARBITRATION_LOST),
            (Step::Start, _, Phase::Idle) => (Phase::Address, START),
            (Step::Start, ..) => (Phase::Address, REPEATED_START),
            (Step::Write(byte), _, Phase::Address) if byte & 1 != 0 => {
                (Phase::Receiving, ADDRESS_READ_ACK + nack)
            }
            (Step::Write(_), _, Phase::Address) => (Phase::Sending, ADDRESS_WRITE_ACK + nack),
            (Step::Write(_), ..) => (Phase::Sending, DATA_SENT_ACK + nack),
            (Step::Read { ack }, ..) => (Phase::Receiving, DATA_RECEIVED_ACK + if ack { 0 } else { NACK }),
        };
        if let Reply::Byte(byte) = reply {
            bus[TWDR] = byte;
        }
        self.phase = phase;
        bus.assign(TWSR, !TWPS, status);
        bus.set_bits(TWCR, TWINT, status != NO_STATE);
        self.proceed(bus);
        bus.cpu.twi_waits = bus[TWCR] & (TWINT | TWWC | TWEN) == TWINT | TWEN
            && self.is_clean()
            && !bus.is_watching_twi()
            && !power::is_off(bus, Owner::Twi);
    }
}

#[inline(always)]
fn announce(bus: &mut Bus, step: Step) {
    let cycles = 16 + ((2 * u64::from(bus[TWBR])) << (2 * (bus[TWSR] & TWPS)));
    let (pins, bit) = (&bus.layout.twi, bus.clock.duration(cycles));
    bus.emit_with(|| Output::I2c { port: 0, sda: pins.sda.id(), scl: pins.scl.id(), step, bit });
}
