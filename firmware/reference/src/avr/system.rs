//! The tick, sleep and the watchdog.

use crate::{
    chip::{self, Register, Shared},
    leds, usart,
};
use core::arch::asm;
use hallsim_reference::{Cause, Frame, Platform, Route, TICK_MS, table::Chain};

const TCCR0A: Register = Register(0x44);
const TCCR0B: Register = Register(0x45);
const OCR0A: Register = Register(0x47);
const SMCR: Register = Register(0x53);
const MCUSR: Register = Register(0x54);
const WDTCSR: Register = Register(0x60);
const TIMSK0: Register = Register(0x6e);

const WGM01: u8 = 1 << 1;
const CLOCK_BY_256: u8 = 0b100;
const OCIE0A: u8 = 1 << 1;
const SE: u8 = 1 << 0;
const PORF: u8 = 1 << 0;
const BORF: u8 = 1 << 2;
const WDRF: u8 = 1 << 3;
const WDE: u8 = 1 << 3;
const WDCE: u8 = 1 << 4;
const WDP_1_SECOND: u8 = 0b110;

pub static TICKS: Shared = Shared::new();

#[cfg_attr(not(atmega2560), unsafe(export_name = "__vector_14"))]
#[cfg_attr(atmega2560, unsafe(export_name = "__vector_21"))]
extern "avr-interrupt" fn timer0_compa() {
    TICKS.set(TICKS.get().wrapping_add(1));
}

pub struct System;

impl System {
    pub fn start() -> (Self, Cause) {
        let cause = match MCUSR.read() {
            flags if flags & PORF != 0 => Cause::Power,
            flags if flags & BORF != 0 => Cause::BrownOut,
            flags if flags & WDRF != 0 => Cause::Watchdog,
            _ => Cause::Reset,
        };
        MCUSR.write(0);
        TCCR0A.write(WGM01);
        OCR0A.write((16_000 * TICK_MS / 256 - 1) as u8);
        TIMSK0.write(OCIE0A);
        TCCR0B.write(CLOCK_BY_256);
        SMCR.write(SE);
        // SAFETY: the datasheet's timed sequence, whose second write must come within four cycles.
        chip::without_interrupts(|| unsafe {
            asm!(
                "wdr",
                "sts {wdtcsr}, {unlock}",
                "sts {wdtcsr}, {setting}",
                wdtcsr = const WDTCSR.0,
                unlock = in(reg) WDCE | WDE,
                setting = in(reg) WDE | WDP_1_SECOND,
            );
        });
        (Self, cause)
    }
}

impl Platform for System {
    fn ticks(&self) -> u8 {
        TICKS.get()
    }

    fn sleep(&mut self, tick: u8) {
        // SAFETY: WDR touches nothing but the watchdog.
        unsafe { asm!("wdr", options(nomem, nostack, preserves_flags)) };
        while !chip::sleep_unless(|| TICKS.get() != tick || usart::has_input()) {}
    }

    fn light(&mut self, chain: &Chain, frame: &Frame, route: &Route) {
        leds::send(chain, frame, route);
    }
}
