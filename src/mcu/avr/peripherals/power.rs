//! Sleep modes, power reduction and the system clock's prescaler.

use super::timer::ASYNCHRONOUS;
use crate::mcu::{
    ResetCause,
    avr::{bus::Bus, chip::Layout, map::Owner, schedule::Unit},
};

const SMCR: u16 = 0x53;
const SE: u8 = 0x01;
pub const MCUSR: u16 = 0x54;
pub const MCUCR: u16 = 0x55;
const JTD: u8 = 0x80;
pub const PUD: u8 = 0x10;
const IVSEL: u8 = 0x02;
const IVCE: u8 = 0x01;
pub const CLKPR: u16 = 0x61;
const CLKPCE: u8 = 0x80;
const PRR0: u16 = 0x64;
const PRTWI: u8 = 7;
const PRSPI: u8 = 2;
const PRADC: u8 = 0;
pub const PRR1: u16 = 0x65;
pub const REGISTERS: [u16; 5] = [SMCR, MCUSR, MCUCR, CLKPR, PRR0];

/// How long a crystal takes to start, with the fuses of an Arduino.
const CRYSTAL_START_CYCLES: u64 = 16 << 10;
const STANDBY_START_CYCLES: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SleepMode {
    Idle,
    AdcNoiseReduction,
    PowerDown,
    PowerSave,
    Standby,
    ExtendedStandby,
}

impl SleepMode {
    /// What SLEEP would do now.
    pub fn selected(bus: &Bus) -> Option<Self> {
        bus.is_set(SMCR, SE).then(|| match bus[SMCR] >> 1 {
            1 => Self::AdcNoiseReduction,
            2 => Self::PowerDown,
            3 => Self::PowerSave,
            6 => Self::Standby,
            7 => Self::ExtendedStandby,
            _ => Self::Idle,
        })
    }

    fn clocks(self, owner: Owner) -> bool {
        match self {
            Self::Idle => true,
            Self::AdcNoiseReduction => owner == Owner::Adc,
            Self::PowerSave | Self::ExtendedStandby => owner == Owner::Timer(ASYNCHRONOUS),
            Self::PowerDown | Self::Standby => false,
        }
    }

    /// One bit for each vector that ends this sleep.
    pub fn woken_by(self, layout: &Layout) -> u64 {
        // The external and pin change interrupts come first in the table, and then the watchdog's.
        let without_a_clock = (2 << layout.wdt_vector) - 1;
        without_a_clock
            | match self {
                Self::Idle => u64::MAX,
                Self::AdcNoiseReduction => 1 << layout.adc_vector | 1 << layout.eeprom_vector,
                Self::PowerSave | Self::ExtendedStandby => {
                    0b111 << layout.timers[usize::from(ASYNCHRONOUS)].compare_a_vector
                }
                Self::PowerDown | Self::Standby => 0,
            }
    }

    /// From the interrupt until the clocks run again.
    pub fn start_up_cycles(self, bus: &Bus) -> u64 {
        match self {
            Self::Idle | Self::AdcNoiseReduction => 0,
            Self::PowerDown | Self::PowerSave => bus.clock.divided(CRYSTAL_START_CYCLES),
            Self::Standby | Self::ExtendedStandby => STANDBY_START_CYCLES,
        }
    }
}

#[derive(Clone, Default)]
pub struct Power {
    /// The last cycle in which CLKPCE still allows a change.
    unlocked_until: Option<u64>,
    /// The same for IVCE.
    vectors_unlocked_until: Option<u64>,
}

impl Power {
    pub fn write(&mut self, bus: &mut Bus, address: u16, value: u8) {
        match address {
            SMCR => bus[SMCR] = value & 0x0f,
            MCUSR => bus[MCUSR] &= value,
            MCUCR => {
                let unlocked = self.vectors_unlocked_until.is_some_and(|last| bus.cycle <= last);
                bus.assign(MCUCR, JTD | PUD | if unlocked && value & IVCE == 0 { IVSEL } else { 0 }, value);
                self.vectors_unlocked_until = (value & IVCE != 0).then_some(bus.cycle + 4);
                bus.refresh_ports();
            }
            CLKPR if value == CLKPCE => self.unlocked_until = Some(bus.cycle + 4),
            CLKPR => {
                if self.unlocked_until.take().is_some_and(|last| bus.cycle <= last) && value & CLKPCE == 0 {
                    bus[CLKPR] = value & 0x0f;
                    bus.clock.divide(bus.cycle, bus[CLKPR].min(8));
                }
            }
            _ => {
                (bus[address], bus.cpu.twi_waits) = (value, false);
                gate_clocks(bus, None);
            }
        }
    }
}

/// The word address of the interrupt vectors.
#[inline]
pub fn vector_table(bus: &Bus) -> u32 {
    if !bus.is_set(MCUCR, IVSEL) {
        return 0;
    }
    std::hint::cold_path();
    bus.firmware.bootloader_start().unwrap_or(bus.layout.nrww_start() as u32) / 2
}

/// Whether PRR has switched a peripheral off.
#[inline]
pub fn is_off(bus: &Bus, owner: Owner) -> bool {
    let off = u16::from_le_bytes([bus[PRR0], bus[PRR1]]);
    if off == 0 {
        return false;
    }
    std::hint::cold_path();
    let bit = match owner {
        Owner::Timer(number) => bus.layout.timers[usize::from(number)].power_bit,
        Owner::Usart(number) => bus.layout.usarts[usize::from(number)].power_bit,
        Owner::Twi => PRTWI,
        Owner::Spi => PRSPI,
        Owner::Adc => PRADC,
        _ => return false,
    };
    off & 1 << bit != 0
}

/// Gives each peripheral its clock, or not, as PRR and the sleep mode say.
pub fn gate_clocks(bus: &mut Bus, sleep: Option<SleepMode>) {
    let timers = (0..bus.layout.timers.len() as u8).map(|n| (Owner::Timer(n), Unit::Timer(n)));
    let usarts = (0..bus.layout.usarts.len() as u8)
        .flat_map(|n| [(Owner::Usart(n), Unit::Transmitter(n)), (Owner::Usart(n), Unit::Receiver(n))]);
    for (owner, unit) in timers.chain(usarts).chain([(Owner::Spi, Unit::Spi), (Owner::Adc, Unit::Adc)]) {
        let clocked = !is_off(bus, owner) && sleep.is_none_or(|mode| mode.clocks(owner));
        bus.schedule.gate(unit, clocked, bus.cycle);
    }
}

/// The bit of MCUSR that records a reset's cause.
pub fn reset_flag(cause: ResetCause) -> u8 {
    match cause {
        ResetCause::PowerOn => 1,
        ResetCause::External => 2,
        ResetCause::BrownOut => 4,
        ResetCause::Watchdog => 8,
    }
}
