//! The TWI peripheral as an embedded-hal bus. The CPU sleeps through each byte.

use crate::{
    chip::{self, Gpio, Register, SDA_SCL},
    system::TICKS,
};
use core::arch::naked_asm;
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};
use hallsim_reference::{Bus, table::Pin};

const TWBR: Register = Register(0xb8);
const TWSR: Register = Register(0xb9);
const TWDR: Register = Register(0xbb);
const TWCR: Register = Register(0xbc);

const TWIE: u8 = 1 << 0;
const TWEN: u8 = 1 << 2;
const TWSTO: u8 = 1 << 4;
const TWSTA: u8 = 1 << 5;
const TWEA: u8 = 1 << 6;
const TWINT: u8 = 1 << 7;

const START: u8 = 0x08;
const REPEATED_START: u8 = 0x10;
const SLA_W_ACK: u8 = 0x18;
const SLA_W_NACK: u8 = 0x20;
const DATA_SENT_ACK: u8 = 0x28;
const DATA_SENT_NACK: u8 = 0x30;
const SLA_R_ACK: u8 = 0x40;
const SLA_R_NACK: u8 = 0x48;
const DATA_READ_ACK: u8 = 0x50;
const DATA_READ_NACK: u8 = 0x58;

/// At least one whole tick.
const TIMEOUT_TICKS: u8 = 2;
/// Half a clock of the bus clear, at 100 kHz or less.
const HALF_CLOCK_US: u16 = 5;

/// Only wakes the CPU. TWINT must stay set, so the handler turns its own interrupt off.
#[cfg_attr(not(atmega2560), unsafe(export_name = "__vector_24"))]
#[cfg_attr(atmega2560, unsafe(export_name = "__vector_39"))]
#[unsafe(naked)]
extern "C" fn twi() {
    naked_asm!("push r24", "ldi r24, {}", "sts {}, r24", "pop r24", "reti", const TWEN, const TWCR.0);
}

pub struct Twi;

impl Twi {
    pub fn start(twbr: u8) -> Self {
        // The chip's own pull-ups keep the lines defined if the board's are unplugged.
        SDA_SCL.into_iter().for_each(|pin| pin.set_high(true));
        TWBR.write(twbr);
        Self
    }
}

/// Starts a step, and gives its status; on a timeout, that of a busy peripheral.
#[inline(never)]
fn step(control: u8) -> u8 {
    let began = TICKS.get();
    TWCR.write(control | TWINT | TWEN | TWIE);
    loop {
        chip::sleep_unless(|| TWCR.read() & TWINT != 0);
        if TWCR.read() & TWINT != 0 || TICKS.get().wrapping_sub(began) >= TIMEOUT_TICKS {
            return TWSR.read();
        }
    }
}

#[inline(always)]
fn expect(status: u8, wanted: u8) -> Result<(), u8> {
    if status == wanted { Ok(()) } else { Err(status) }
}

/// The error is the status that was not expected.
fn exchange(address: u8, operations: &mut [Operation]) -> Result<(), u8> {
    let mut direction = None;
    let mut rest = operations;
    while let [operation, later @ ..] = rest {
        let reading = matches!(operation, Operation::Read(_));
        if direction != Some(reading) {
            expect(step(TWSTA), if direction.is_some() { REPEATED_START } else { START })?;
            TWDR.write(address << 1 | u8::from(reading));
            expect(step(0), if reading { SLA_R_ACK } else { SLA_W_ACK })?;
            direction = Some(reading);
        }
        match operation {
            Operation::Write(bytes) => {
                for &byte in *bytes {
                    TWDR.write(byte);
                    expect(step(0), DATA_SENT_ACK)?;
                }
            }
            Operation::Read(buffer) => {
                let mut unread = &mut **buffer;
                while let [byte, more @ ..] = unread {
                    if more.is_empty() && !matches!(later, [Operation::Read(_), ..]) {
                        expect(step(0), DATA_READ_NACK)?;
                    } else {
                        expect(step(TWEA), DATA_READ_ACK)?;
                    }
                    *byte = TWDR.read();
                    unread = more;
                }
            }
        }
        rest = later;
    }
    Ok(())
}

/// STOP raises no interrupt, but takes only one clock.
fn stop() -> Result<(), ErrorKind> {
    TWCR.write(TWINT | TWSTO | TWEN);
    if (0..u8::MAX).any(|_| TWCR.read() & TWSTO == 0) { Ok(()) } else { Err(ErrorKind::Bus) }
}

impl ErrorType for Twi {
    type Error = ErrorKind;
}

impl I2c for Twi {
    #[inline(never)]
    fn transaction(&mut self, address: u8, operations: &mut [Operation]) -> Result<(), ErrorKind> {
        let refused = |source| stop().and(Err(ErrorKind::NoAcknowledge(source)));
        let result = match exchange(address, operations) {
            Ok(()) => stop(),
            Err(SLA_W_NACK | SLA_R_NACK) => refused(NoAcknowledgeSource::Address),
            Err(DATA_SENT_NACK) => refused(NoAcknowledgeSource::Data),
            Err(_) => Err(ErrorKind::Bus),
        };
        if result == Err(ErrorKind::Bus) {
            TWCR.write(TWINT);
        }
        result
    }
}

impl Bus for Twi {
    fn clear(&mut self) -> bool {
        let [sda, scl] = SDA_SCL;
        TWCR.write(0);
        chip::delay_us(HALF_CLOCK_US);
        if sda.is_high() {
            return false;
        }
        // Each clock ends in an attempt at STOP, which succeeds at the first bit that the chip leaves high.
        (0..9).any(|_| {
            pull_low(scl);
            pull_low(sda);
            release(scl);
            release(sda);
            sda.is_high()
        })
    }
}

#[inline(always)]
fn pull_low(pin: Pin) {
    pin.set_high(false);
    pin.set_output(true);
    chip::delay_us(HALF_CLOCK_US);
}

#[inline(always)]
fn release(pin: Pin) {
    pin.set_output(false);
    pin.set_high(true);
    chip::delay_us(HALF_CLOCK_US);
}
