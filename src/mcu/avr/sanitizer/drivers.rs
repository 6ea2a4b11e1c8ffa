//! Two ways in which Arduino's drivers fail without a word.

use super::Awaited;
use crate::{
    events::FindingKind,
    mcu::{
        Subject,
        avr::{bus::Bus, cpu::INTERRUPTED},
    },
    units::Time,
};

/// A `HardwareSerial` has its indices within this many bytes, before its buffers of any size.
const SERIAL_HEAD: usize = 32;
/// Longer than a handler takes to start a transfer and return, and shorter than Wire's usual time-outs.
const TWI_PATIENCE: Time = Time::us(2500);

/// A run of the handler that takes a received byte, with its object as it was at the start.
#[derive(Clone)]
pub struct Reception {
    usart: u8,
    address: u16,
    before: [u8; SERIAL_HEAD],
}

/// A step of the TWI that was begun with interrupts off, and that only its interrupt will follow up.
#[derive(Clone, Copy)]
pub struct TwiWait {
    pub due: Time,
    enabled_at: u64,
}

impl Bus {
    /// A USART's interrupt has just been taken.
    pub fn watch_interrupt(&mut self, vector: u8) {
        let serial = self.sanitizer.outline.serials.iter().find(|&&(served, _)| served == vector);
        if let Some(&(_, address)) = serial
            && let Some(usart) = self.layout.usarts.iter().position(|usart| usart.rx_vector == vector)
            && !self.has_parity_error(usart)
        {
            let address = address as u16;
            let reception = Reception { usart: usart as u8, address, before: self.serial_head(address) };
            self.await_return(Awaited::Receiver(reception));
        }
    }

    fn serial_head(&self, address: u16) -> [u8; SERIAL_HEAD] {
        std::array::from_fn(|offset| self[address + offset as u16])
    }

    /// A handler that moved no index had no room for its byte.
    pub(super) fn end_reception(&mut self, reception: Reception) {
        if self.serial_head(reception.address) != reception.before {
            return;
        }
        self.find(FindingKind::SerialOverrun, Subject::Uart(reception.usart), |bus| {
            let serial = bus.sanitizer.outline.statics.at(reception.address.into());
            (
                format!(
                    "`{}` dropped a received byte, because its buffer was full",
                    serial.map_or("Serial", |serial| &serial.name)
                ),
                "read it more often (a delay does not), or have the host wait for a reply before it sends more",
            )
        });
    }

    /// TWCR was written. `awaits_interrupt` says that it began a START whose end will interrupt.
    #[inline(always)]
    pub fn watch_twi(&mut self, awaits_interrupt: bool) {
        let is_blocked = awaits_interrupt && !self.cpu.interrupts_enabled;
        if is_blocked || self.is_watching_twi() {
            self.set_twi_wait(is_blocked);
        }
    }

    #[inline]
    pub fn is_watching_twi(&self) -> bool {
        self.sanitizer.twi_wait.is_some()
    }

    #[cold]
    fn set_twi_wait(&mut self, is_blocked: bool) {
        let wait = TwiWait { due: self.time() + TWI_PATIENCE, enabled_at: self.cpu.enabled_at };
        self.sanitizer.twi_wait = is_blocked.then_some(wait);
        self.schedule_sanitizer();
    }

    pub(super) fn find_twi_wait(&mut self) {
        let now = self.time();
        let Some(wait) = self.sanitizer.twi_wait.take_if(|wait| wait.due <= now) else { return };
        if wait.enabled_at != self.cpu.enabled_at || self.cpu.requests >> self.layout.twi_vector & 1 == 0 {
            return;
        }
        self.find(FindingKind::I2cInInterrupt, Subject::Chip, |bus| {
            let in_handler = bus.cpu.activations().any(|activation| activation.origin.site() >= INTERRUPTED);
            let cause = if in_handler { "in an interrupt handler" } else { "with interrupts off" };
            (
                format!("Wire was called {cause}, where it waits for an interrupt that cannot come"),
                "set a flag in the handler, and use Wire in loop(); a global object's constructor runs with \
                 interrupts off too",
            )
        });
    }
}
