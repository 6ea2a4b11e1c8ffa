//! A USART in asynchronous mode, bit by bit on its pins.

mod receiver;
mod transmitter;

use super::gpio::Claim;
use crate::mcu::avr::{bus::Bus, chip};
use receiver::Receiver;
use transmitter::Transmitter;

pub const UCSRA: u16 = 0;
pub const RXC: u8 = 0x80;
const TXC: u8 = 0x40;
pub const UDRE: u8 = 0x20;
pub const FE: u8 = 0x10;
const DOR: u8 = 0x08;
const UPE: u8 = 0x04;
pub const U2X: u8 = 0x02;
const MPCM: u8 = 0x01;
pub const UCSRB: u16 = 1;
pub const RXEN: u8 = 0x10;
pub const TXEN: u8 = 0x08;
const UCSZ2: u8 = 0x04;
const RXB8: u8 = 0x02;
const TXB8: u8 = 0x01;
const UCSRC: u16 = 2;
const UMSEL: u8 = 0xc0;
const UPM1: u8 = 0x20;
const UPM0: u8 = 0x10;
const USBS: u8 = 0x08;
pub const UBRRL: u16 = 4;
const UBRRH: u16 = 5;
pub const UDR: u16 = 6;
pub const PASSIVE: [u16; 5] = [UCSRA, UCSRB, UCSRC, UBRRL, UBRRH];

#[derive(Clone)]
pub struct Usart {
    line: Line,
    transmitter: Transmitter,
    receiver: Receiver,
}

/// What the two halves share.
#[derive(Clone)]
struct Line {
    number: u8,
    layout: &'static chip::Usart,
    /// UBRR + 1. Writing UBRR restarts the baud rate generator.
    sample_cycles: u64,
    restarted_at: u64,
}

impl Line {
    fn at(&self, offset: u16) -> u16 {
        self.layout.address + offset
    }

    fn bit_cycles(&self, bus: &Bus) -> u64 {
        self.sample_cycles * if bus.is_set(self.at(UCSRA), U2X) { 8 } else { 16 }
    }

    /// The cycles from `now` until the baud rate generator next completes a `period`.
    fn until_tick(&self, now: u64, period: u64) -> u64 {
        period - (now - self.restarted_at) % period
    }

    fn data_bits(&self, bus: &Bus) -> u8 {
        if bus.is_set(self.at(UCSRB), UCSZ2) { 9 } else { 5 + (bus[self.at(UCSRC)] >> 1 & 3) }
    }

    /// Its place in a frame, where the start bit's is 0.
    fn stop_bit(&self, bus: &Bus) -> u8 {
        1 + self.data_bits(bus) + u8::from(bus.is_set(self.at(UCSRC), UPM1))
    }

    /// The parity bit that goes with `data`, if frames have one.
    fn parity(&self, bus: &Bus, data: u16) -> Option<bool> {
        let format = bus[self.at(UCSRC)];
        (format & UPM1 != 0).then(|| (data.count_ones() % 2 == 1) != (format & UPM0 != 0))
    }
}

impl Bus {
    /// Whether the next byte in that USART's buffer came with the wrong parity.
    pub fn has_parity_error(&self, usart: usize) -> bool {
        self.is_set(self.layout.usarts[usart].address + UCSRA, UPE)
    }
}

impl Usart {
    pub fn new(number: u8, bus: &mut Bus) -> Self {
        let layout = &bus.layout.usarts[usize::from(number)];
        let line = Line { number, layout, sample_cycles: 1, restarted_at: bus.cycle };
        (bus[line.at(UCSRA)], bus[line.at(UCSRC)]) = (UDRE, 0x06);
        Self { line, transmitter: Transmitter::default(), receiver: Receiver::default() }
    }

    pub fn peek(&self) -> u8 {
        self.receiver.peek()
    }

    pub fn read_data(&mut self, bus: &mut Bus) -> u8 {
        let data = self.receiver.take(&self.line, bus);
        self.refresh(bus);
        data
    }

    pub fn write(&mut self, bus: &mut Bus, address: u16, value: u8) {
        let line = &mut self.line;
        self.receiver.catch_up(line, bus);
        match address - line.layout.address {
            UCSRA => bus.assign(address, U2X | MPCM | value & TXC, value & !TXC),
            UCSRB => {
                if !bus.is_set(address, RXEN) {
                    self.receiver.enable(bus);
                }
                bus.assign(address, !RXB8, value);
                bus.claim(line.layout.rx, if value & RXEN != 0 { Claim::Input } else { Claim::None });
                if value & RXEN == 0 {
                    self.receiver.flush(line, bus);
                }
                self.transmitter.resume(line, bus);
            }
            offset @ (UBRRL | UBRRH) => {
                bus[address] = if offset == UBRRH { value & 0x0f } else { value };
                let ubrr = u16::from_le_bytes([bus[line.at(UBRRL)], bus[line.at(UBRRH)]]);
                (line.sample_cycles, line.restarted_at) =
                    (u64::from(ubrr) + 1, bus.now(Transmitter::unit(line)));
            }
            UDR => self.transmitter.load(line, bus, value),
            _ => bus[address] = value,
        }
        self.receiver.await_stop_bit(line, bus);
        let mode = bus[line.at(UCSRC)] & UMSEL;
        if mode != 0 && bus.is_set(line.at(UCSRB), RXEN | TXEN) {
            let name = if mode == UMSEL { "master SPI" } else { "synchronous" };
            bus.unmodelled(format!("USART{} in {name} mode", line.number));
        }
        self.refresh(bus);
    }

    pub fn wake_transmitter(&mut self, bus: &mut Bus) {
        self.transmitter.shift(&self.line, bus);
        self.refresh(bus);
    }

    pub fn wake_receiver(&mut self, bus: &mut Bus) {
        self.receiver.sample(&self.line, bus);
        self.refresh(bus);
    }

    pub fn rx_changed(&mut self, bus: &mut Bus, is_high: bool) {
        self.receiver.edge(&self.line, bus, is_high);
    }

    /// Only TXC is cleared by its interrupt. RXC and UDRE are levels.
    pub fn acknowledge(&mut self, bus: &mut Bus, vector: u8) {
        if vector == self.line.layout.rx_vector + 2 {
            bus[self.line.at(UCSRA)] &= !TXC;
            self.refresh(bus);
        }
    }

    fn refresh(&self, bus: &mut Bus) {
        // Each enable bit in UCSRnB is in the place of its flag in UCSRnA.
        let raised = bus[self.line.at(UCSRA)] & bus[self.line.at(UCSRB)];
        for (flag, vector) in [RXC, UDRE, TXC].into_iter().zip(self.line.layout.rx_vector..) {
            bus.request(vector, raised & flag != 0);
        }
    }
}
