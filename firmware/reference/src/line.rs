//! Writing a checked line.

use crate::{Port, squares::Squares, table::Module};

pub const CHECKSUM_START: u16 = 0xffff;

/// One byte of CRC-16/IBM-3740, without a table or a loop.
pub fn checksum(crc: u16, byte: u8) -> u16 {
    let [high, low] = crc.to_be_bytes();
    let mut mixed = high ^ byte;
    mixed ^= mixed >> 4;
    u16::from_be_bytes([low ^ mixed << 4 ^ mixed >> 3, mixed ^ mixed << 5])
}

pub struct Line<'a, P> {
    port: &'a mut P,
    crc: u16,
    empty: bool,
}

impl<'a, P: Port> Line<'a, P> {
    pub fn begin(port: &'a mut P) -> Self {
        port.write(b'$');
        Self { port, crc: CHECKSUM_START, empty: true }
    }

    #[inline(never)]
    fn put(&mut self, byte: u8) -> &mut Self {
        self.crc = checksum(self.crc, byte);
        self.port.write(byte);
        self
    }

    fn space(&mut self) -> &mut Self {
        if core::mem::take(&mut self.empty) { self } else { self.put(b' ') }
    }

    fn digit(&mut self, value: u8) -> &mut Self {
        self.put(if value < 10 { b'0' + value } else { b'a' - 10 + value })
    }

    fn digits(&mut self, bytes: &[u8]) -> &mut Self {
        bytes.iter().fold(self, |line, byte| line.digit(byte >> 4).digit(byte & 15))
    }

    pub fn word(&mut self, text: &str) -> &mut Self {
        text.bytes().fold(self.space(), Self::put)
    }

    pub fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        self.space().digits(bytes)
    }

    pub fn number(&mut self, value: u8) -> &mut Self {
        self.space();
        if value >= 100 {
            self.digit(value / 100);
        }
        if value >= 10 {
            self.digit(value / 10 % 10);
        }
        self.digit(value % 10)
    }

    pub fn square(&mut self, square: u8) -> &mut Self {
        self.space().put(b'a' + (square & 7)).put(b'1' + (square >> 3))
    }

    pub fn mask(&mut self, squares: &Squares) -> &mut Self {
        if *squares == Squares::NONE {
            return self.number(0);
        }
        squares.0.iter().rev().fold(self.space(), |line, &rank| line.digits(&[rank]))
    }

    pub fn address(&mut self, address: u8) -> &mut Self {
        self.word("0x").digits(&[address])
    }

    pub fn module(&mut self, module: &Module) -> &mut Self {
        if module.multiplexer != 0 {
            self.address(module.multiplexer).put(b'.').digit(module.channel).put(b':').empty = true;
        }
        self.address(module.address)
    }

    pub fn end(&mut self) {
        let crc = self.crc;
        self.word("*").digits(&crc.to_be_bytes()).put(b'\r').put(b'\n');
    }
}
