//! The watchdog timer, which runs from its own 128 kHz oscillator.

use super::power::{MCUSR, reset_flag};
use crate::{
    events::FindingKind,
    mcu::{
        ResetCause, Subject,
        avr::{bus::Bus, schedule::Unit},
    },
    units::Time,
};

pub const WDTCSR: u16 = 0x60;
const WDIF: u8 = 0x80;
const WDIE: u8 = 0x40;
const WDP3: u8 = 0x20;
const WDCE: u8 = 0x10;
const WDE: u8 = 0x08;
const WDP: u8 = WDP3 | 0x07;

/// Firmware that wants a reset waits for it this soon after arming the watchdog.
const AT_ONCE: Time = Time::ms(1);
/// A time-out up to this long, and never fed, is a way to reset whatever the firmware does meanwhile.
const SHORT: Time = Time::ms(128);

#[derive(Clone)]
pub struct Watchdog {
    counting_since: Time,
    /// The last cycle in which WDCE still allows a change.
    unlocked_until: Option<u64>,
    /// When the firmware set it to reset the chip, unless it has been fed since.
    armed_at: Option<Time>,
    /// Whether the firmware then went straight to sleep, or into a jump to itself.
    is_awaited: bool,
    /// Whether WDTCSR has been written since the last reset.
    was_set: bool,
}

/// Whether a time-out will reset the chip, now or after one interrupt.
pub fn will_reset(bus: &Bus) -> bool {
    bus.is_set(WDTCSR, WDE)
}

pub fn acknowledge(bus: &mut Bus) {
    bus[WDTCSR] &= if will_reset(bus) { !(WDIF | WDIE) } else { !WDIF };
    bus.request(bus.layout.wdt_vector, false);
}

fn timeout(bus: &Bus) -> Time {
    Time::ms(16 << ((bus[WDTCSR] & WDP3) >> 2 | bus[WDTCSR] & 7).min(9))
}

fn find_bootloader_loop(bus: &mut Bus) {
    bus.find(FindingKind::WatchdogReset, Subject::Chip, |_| {
        (
            "the old Nano's watchdog loop: its bootloader leaves the watchdog on after a watchdog reset, and is \
             reset every 16 ms before it starts the sketch, until the power is cycled"
                .into(),
            "burn Optiboot (`board: nano`), or do not use the watchdog to reset this board",
        )
    });
}

impl Watchdog {
    pub fn new(bus: &mut Bus) -> Self {
        let mut watchdog = Self {
            counting_since: bus.time(),
            unlocked_until: None,
            armed_at: None,
            is_awaited: false,
            was_set: false,
        };
        watchdog.write(bus, 0);
        Self { was_set: false, ..watchdog }
    }

    /// As firmware leaves it that has cleared MCUSR and disabled it.
    pub fn off(bus: &mut Bus) -> Self {
        bus[WDTCSR] = 0;
        Self::new(bus)
    }

    pub fn write(&mut self, bus: &mut Bus, value: u8) {
        if !bus.is_set(WDTCSR, WDE | WDIE) {
            self.counting_since = bus.time();
        }
        let unlocked = self.unlocked_until.take().is_some_and(|last| bus.cycle <= last);
        let guarded = if unlocked { WDE | WDP } else { value & WDE };
        bus.assign(WDTCSR, WDIE | guarded | value & WDIF, value & !WDIF);
        if value & (WDCE | WDE) == WDCE | WDE {
            self.unlocked_until = Some(bus.cycle + 4);
        }
        if bus.is_set(MCUSR, reset_flag(ResetCause::Watchdog)) {
            bus[WDTCSR] |= WDE;
        }
        self.was_set = true;
        (self.armed_at, self.is_awaited) = ((value & WDE != 0).then(|| bus.time()), false);
        self.refresh(bus);
    }

    /// WDR. It is left on the schedule, and finds that it was fed when it wakes.
    pub fn feed(&mut self, bus: &Bus) {
        (self.armed_at, self.is_awaited) = (None, false);
        self.counting_since = bus.time();
    }

    /// The firmware sleeps, or jumps to itself.
    #[inline(always)]
    pub fn note_wait(&mut self, bus: &Bus) {
        if let Some(armed) = self.armed_at {
            self.is_awaited |= bus.time() <= armed + AT_ONCE;
        }
    }

    /// Times out, unless it has been fed, and says whether that resets the chip.
    pub fn wake(&mut self, bus: &mut Bus, asleep: bool) -> bool {
        if bus.cycle < bus.clock.cycle_at(self.counting_since + timeout(bus)) {
            self.refresh(bus);
            return false;
        }
        let resets = will_reset(bus) && bus[WDTCSR] & (WDIE | WDIF) != WDIE;
        if resets {
            self.judge_reset(bus, asleep);
        }
        bus[WDTCSR] |= WDIF;
        self.counting_since = bus.time();
        self.refresh(bus);
        resets
    }

    /// A reset that was asked for is only advice, unless it keeps coming. One that ends a sleep is a wake-up.
    fn judge_reset(&self, bus: &mut Bus, asleep: bool) {
        let is_meant = self.is_awaited || (self.armed_at.is_some() && timeout(bus) <= SHORT);
        if bus.is_booting() {
            // Optiboot sets the watchdog itself, to start the sketch.
            if !self.was_set {
                find_bootloader_loop(bus);
            }
        } else if !is_meant {
            bus.find(FindingKind::WatchdogReset, Subject::Chip, |bus| {
                (
                    format!("the watchdog reset the controller after {} with no WDR", timeout(bus)),
                    "find what keeps the firmware there; after such a reset the watchdog stays on at 16 ms \
                     until the firmware clears MCUSR and disables it, or a bootloader does (`board: uno`)",
                )
            });
        } else if !asleep && bus.is_restart_loop() {
            bus.find(FindingKind::WatchdogReset, Subject::Chip, |bus| {
                (
                    format!(
                        "the watchdog resets the controller again and again, {} after it is set",
                        timeout(bus)
                    ),
                    "feed it with wdt_reset(), or find what makes the firmware ask for a restart each time",
                )
            });
        } else {
            bus.find_meant(FindingKind::WatchdogReset, |_| {
                ("the firmware had the watchdog reset the controller".into(), "none, if that was meant")
            });
        }
    }

    pub fn refresh(&self, bus: &mut Bus) {
        bus.request(bus.layout.wdt_vector, bus[WDTCSR] & (WDIF | WDIE) == WDIF | WDIE);
        let due = bus.is_set(WDTCSR, WDE | WDIE).then(|| self.counting_since + timeout(bus));
        bus.wake_at(Unit::Watchdog, due);
    }
}
