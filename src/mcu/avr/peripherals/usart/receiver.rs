//! A USART's sampler, shift register and two-byte receive buffer.

use super::{DOR, FE, Line, MPCM, RXB8, RXC, RXEN, UCSRA, UCSRB, UPE};
use crate::{
    events::FindingKind,
    mcu::{
        Subject,
        avr::{bus::Bus, schedule::Unit},
    },
};
use std::collections::VecDeque;

/// The buffer holds two frames, and a third can wait in the shift register.
const CAPACITY: usize = 3;

#[derive(Clone, Copy, Default)]
struct Frame {
    data: u16,
    /// FE, DOR and UPE, which travel with their frame.
    errors: u8,
}

/// The frame that is coming in. Only its start bit and its stop bit wake the receiver. The samples between them are
/// taken late: when the line or a setting is about to change.
#[derive(Clone, Copy)]
struct Sampling {
    /// The samples so far, lowest first, and how many they are.
    bits: u16,
    count: u8,
    /// By the receiver's own count of cycles.
    next_at: u64,
    /// The line's level since its last edge.
    is_high: bool,
}

#[derive(Clone, Default)]
pub struct Receiver {
    received: VecDeque<Frame>,
    sampling: Option<Sampling>,
    lost: bool,
    last_read: u8,
    /// When the last frame ended, or the receiver was enabled.
    idle_since: u64,
    /// Whether the line has been idle for a whole frame. Until then, a data bit may pass for a start bit.
    in_step: bool,
}

impl Receiver {
    fn unit(line: &Line) -> Unit {
        Unit::Receiver(line.number)
    }

    pub fn peek(&self) -> u8 {
        self.received.front().map_or(self.last_read, |frame| frame.data as u8)
    }

    pub fn take(&mut self, line: &Line, bus: &mut Bus) -> u8 {
        self.last_read = self.peek();
        self.received.pop_front();
        self.show(line, bus);
        self.last_read
    }

    pub fn flush(&mut self, line: &Line, bus: &mut Bus) {
        *self = Self::default();
        bus.schedule.set(Self::unit(line), None);
        self.show(line, bus);
    }

    pub fn enable(&mut self, bus: &Bus) {
        self.idle_since = bus.cycle;
    }

    /// A falling edge may be a start bit. The next sample notices it, and half a bit later it is checked.
    pub fn edge(&mut self, line: &Line, bus: &mut Bus, is_high: bool) {
        self.catch_up(line, bus);
        let unit = Self::unit(line);
        if let Some(sampling) = &mut self.sampling {
            sampling.is_high = is_high;
        } else if !is_high && bus.is_set(line.at(UCSRB), RXEN) && bus.schedule.is_clocked(unit) {
            self.in_step |= bus.cycle - self.idle_since > 10 * line.bit_cycles(bus);
            let now = bus.now(unit);
            let next_at = now + line.until_tick(now, line.sample_cycles) - 1 + line.bit_cycles(bus) / 2;
            self.sampling = Some(Sampling { bits: 0, count: 0, next_at, is_high });
            bus.schedule.set(unit, Some(next_at));
        }
    }

    /// Takes the samples of data and parity that are due.
    pub fn catch_up(&mut self, line: &Line, bus: &Bus) {
        let Some(sampling) = &mut self.sampling else { return };
        let (now, before_stop) = (bus.now(Self::unit(line)), 1..line.stop_bit(bus));
        while sampling.next_at <= now && before_stop.contains(&sampling.count) {
            sampling.bits |= u16::from(sampling.is_high) << sampling.count;
            sampling.count += 1;
            sampling.next_at += line.bit_cycles(bus);
        }
    }

    /// By the settings as they now are, if the start bit has passed.
    pub fn await_stop_bit(&self, line: &Line, bus: &mut Bus) {
        if let Some(Sampling { count: count @ 1.., next_at, .. }) = self.sampling {
            let left = u64::from(line.stop_bit(bus).saturating_sub(count));
            bus.schedule.set(Self::unit(line), Some(next_at + left * line.bit_cycles(bus)));
        }
    }

    /// Of the start bit or the stop bit.
    pub fn sample(&mut self, line: &Line, bus: &mut Bus) {
        self.catch_up(line, bus);
        let Some(sampling) = self.sampling.take() else { return };
        let high = bus.level(line.layout.rx);
        if sampling.count > 0 {
            self.end_frame(line, bus, sampling.bits, high);
        } else if !high {
            if self.received.len() == CAPACITY {
                self.overrun(line, bus);
            }
            self.sampling =
                Some(Sampling { count: 1, next_at: sampling.next_at + line.bit_cycles(bus), ..sampling });
            self.await_stop_bit(line, bus);
        }
    }

    /// `high` is the stop bit.
    fn end_frame(&mut self, line: &Line, bus: &mut Bus, bits: u16, high: bool) {
        let data_bits = line.data_bits(bus);
        let data = bits >> 1 & ((1 << data_bits) - 1);
        self.idle_since = bus.cycle;
        let is_address = if data_bits == 9 { data & 0x100 != 0 } else { high };
        if bus.is_set(line.at(UCSRA), MPCM) && !is_address {
            return;
        }
        let flag = |flag: u8, set: bool| if set { flag } else { 0 };
        let errors = flag(FE, !high)
            | flag(DOR, std::mem::take(&mut self.lost))
            | flag(UPE, line.parity(bus, data) == Some(bits >> (data_bits + 1) & 1 == 0));
        self.received.push_back(Frame { data, errors });
        if line.number == 0 {
            bus.note_byte_in_boot(Some(data as u8));
        }
        self.show(line, bus);
        if !high && self.in_step {
            find_framing_error(line, bus);
        }
    }

    /// The new frame is shifted in over the one that was waiting.
    fn overrun(&mut self, line: &Line, bus: &mut Bus) {
        self.received.pop_back();
        self.lost = true;
        bus.find(FindingKind::SerialOverrun, Subject::Uart(line.number), |bus| {
            let cause = if bus.cpu.interrupts_enabled { "" } else { " while interrupts were off" };
            (
                format!("USART{} lost a received byte: three were already waiting{cause}", line.number),
                "read UDR sooner, keep interrupts off for less than three bytes' time (an LED update \
                 takes longer), or have the host wait for a reply before it sends more",
            )
        });
    }

    fn show(&self, line: &Line, bus: &mut Bus) {
        let next = self.received.front();
        bus.assign(line.at(UCSRA), RXC | FE | DOR | UPE, next.map_or(0, |frame| RXC | frame.errors));
        bus.set_bits(line.at(UCSRB), RXB8, next.is_some_and(|frame| frame.data & 0x100 != 0));
    }
}

fn find_framing_error(line: &Line, bus: &mut Bus) {
    bus.find(FindingKind::SerialFraming, Subject::Uart(line.number), |bus| {
        let baud = 1.0 / bus.clock.duration(line.bit_cycles(bus)).as_secs();
        (
            format!("USART{}, set to {baud:.0} baud, received a frame with no stop bit", line.number),
            "give the firmware and the board file the same baud rate and clock",
        )
    });
}
