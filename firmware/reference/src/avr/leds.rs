//! LED chains on any pins.

use crate::{
    chip::{self, Gpio, Register},
    usart,
};
use core::arch::asm;
use hallsim_reference::{
    Pixel,
    table::{Chain, LedKind},
};

/// The slowest one-wire part, the WS2812B-V5, needs 280 µs.
const LATCH_US: u16 = 300;
const APA102_FULL_BRIGHTNESS: u8 = 0xff;

/// Drives the pins low, for long enough to end whatever a reset cut short.
pub fn claim(chain: &Chain) {
    chain.data.set_output(true);
    if chain.kind == LedKind::Apa102 {
        chain.clock.set_output(true);
    }
    chip::delay_us(LATCH_US);
}

pub fn send<'a>(chain: &Chain, pixels: impl Iterator<Item = &'a Pixel>) {
    match chain.kind {
        LedKind::Grb => one_wire(chain, 3, pixels),
        LedKind::Grbw => one_wire(chain, 4, pixels),
        LedKind::Apa102 => clocked(chain, pixels),
    }
}

#[inline(never)]
fn one_wire<'a>(chain: &Chain, bytes: u8, pixels: impl Iterator<Item = &'a Pixel>) {
    let port = chain.data.port;
    let low = Register(port).read() & !chain.data.mask;
    let high = low | chain.data.mask;
    chip::without_interrupts(|| {
        for pixel in pixels {
            // A bit takes 20 cycles, and is high for 5 (313 ns) or 11 (688 ns): within the datasheets of the
            // WS2812B, its V5 and the SK6812 alike. Comments give the cycle at which an instruction ends.
            // SAFETY: reads at most the pixel's four bytes, and writes only the port.
            unsafe {
                asm!(
                    "1: ld {byte}, Z+",
                    "   ldi {bits}, 8",
                    "2: st X, {high}",   // 0
                    "   mov {level}, {low}",
                    "   sbrc {byte}, 7",
                    "   mov {level}, {high}", // 3
                    "   st X, {level}",  // 5
                    "   lsl {byte}",
                    "   rjmp 3f",
                    "3: dec {bits}",     // 9
                    "   st X, {low}",    // 11
                    "   breq 6f",
                    "   rjmp 4f",
                    "4: rjmp 5f",
                    "5: rjmp 2b",        // 18
                    "6: dec {bytes}",
                    "   brne 1b",
                    byte = out(reg) _,
                    bits = out(reg_upper) _,
                    level = out(reg) _,
                    bytes = inout(reg) bytes => _,
                    high = in(reg) high,
                    low = in(reg) low,
                    in("X") port,
                    inout("Z") core::ptr::from_ref(pixel) => _,
                    options(nostack),
                );
            }
            // The receiver holds two bytes, and a frame lasts for over twenty.
            usart::receive();
        }
    });
    chip::delay_us(LATCH_US);
}

#[inline(never)]
fn clocked<'a>(chain: &Chain, pixels: impl Iterator<Item = &'a Pixel>) {
    let shift = |mut byte: u8| {
        for _ in 0..8 {
            chain.data.set_high(byte & 0x80 != 0);
            chain.clock.set_high(true);
            chain.clock.set_high(false);
            byte <<= 1;
        }
    };
    (0..4).for_each(|_| shift(0));
    for pixel in pixels {
        [APA102_FULL_BRIGHTNESS, pixel.blue, pixel.green, pixel.red].into_iter().for_each(shift);
    }
    // An SK9822 latches on 32 zero bits, and each LED delays the data by half a clock.
    (0..4 + chain.length.div_ceil(16)).for_each(|_| shift(0));
}
