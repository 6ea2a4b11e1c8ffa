//! From symbols to the waveform that a controller and its targets would make.

use super::Symbol;
use crate::units::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Scl,
    Sda,
}

/// Begins with both lines high.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoder {
    low: [bool; 2],
}

impl Encoder {
    /// Gives each edge of a symbol, in order. A START or STOP takes one period from `start`, and a byte nine.
    pub fn draw(
        &mut self,
        symbol: Symbol,
        start: Time,
        period: Time,
        mut edge: impl FnMut(Time, Line, bool),
    ) {
        let mut set = |quarter: u64, line: Line, level: bool| {
            if std::mem::replace(&mut self.low[line as usize], !level) == level {
                edge(start + period * quarter / 4, line, level);
            }
        };
        match symbol {
            Symbol::Start | Symbol::Stop => {
                let stop = symbol == Symbol::Stop;
                set(1, Line::Sda, !stop);
                set(2, Line::Scl, true);
                set(3, Line::Sda, stop);
                set(4, Line::Scl, stop);
            }
            Symbol::Byte { value, ack } => {
                let bits = u16::from(value) << 1 | u16::from(!ack);
                for bit in 0..9 {
                    set(4 * bit + 1, Line::Sda, bits >> (8 - bit) & 1 != 0);
                    set(4 * bit + 2, Line::Scl, true);
                    set(4 * bit + 4, Line::Scl, false);
                }
            }
        }
    }
}
