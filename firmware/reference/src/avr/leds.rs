//! LED chains on any pins.

use crate::{
    chip::{self, Gpio, Register},
    usart,
};
use core::arch::asm;
use hallsim_reference::{
    Frame, Route,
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

pub fn send(chain: &Chain, frame: &Frame, route: &Route) {
    match chain.kind {
        LedKind::Grb => one_wire(chain, 3, frame, route),
        LedKind::Grbw => one_wire(chain, 4, frame, route),
        LedKind::Apa102 => clocked(chain, frame, route),
    }
}

/// One bit of 20 cycles, high for 5 (313 ns) or 12 (750 ns), which the WS2812B, its V5 and the SK6812 all take.
/// `$first` must last exactly 5 cycles and `$second` 6. Nothing here touches the flags.
macro_rules! bit {
    ($bit:literal, [$($first:literal),*], [$($second:literal),*]) => {
        concat!(
            "st X, {high} \n mov {level}, {low} \n sbrc {byte}, ", $bit, "\n mov {level}, {high} \n",
            "st X, {level} \n", $($first, "\n",)*
            "st X, {low} \n", $($second, "\n",)*
        )
    };
}

/// Finding the next byte and polling the receiver are spread over the slack in each byte's bits, so the
/// waveform never pauses and no serial byte is lost while interrupts are off.
#[inline(never)]
fn one_wire(chain: &Chain, channels: u8, frame: &Frame, route: &Route) {
    let low = Register(chain.data.port).read() & !chain.data.mask;
    usart::lend_input(|ring, mut pushed| {
        // SAFETY: reads the route up to one entry past the chain, and the pixels that it names. Writes only
        // the port and the ring.
        unsafe {
            asm!(
                "1:",
                // Step to the next channel, and after the last to the next LED.
                bit!(7,
                    ["inc {channel}", "cp {channel}, {channels}", "sbc {next}, {next}", "and {channel}, {next}", "inc {next}"],
                    ["add {led:l}, {next}", "adc {led:h}, r1", "movw r30, {led}", "ld {next}, Z", "nop"]),
                // Fetch that channel of that square's pixel.
                bit!(6,
                    ["mov r30, {next}", "clr r31", "lsl r30", "lsl r30", "rol r31"],
                    ["or r30, {channel}", "add r30, {frame:l}", "adc r31, {frame:h}", "ld {next}, Z", "nop"]),
                // Write the ring's free slot in any case, and count it only if a byte had come.
                bit!(5,
                    ["lds {status}, {UCSR0A}", "sbrc {status}, {RXC0}", "lds {input}, {UDR0}"],
                    ["sbrc {status}, {FE0}", "ldi {input}, {DAMAGE}", "mov r30, {pushed}", "andi r30, {SLOTS} - 1", "clr r31", "nop"]),
                bit!(4,
                    ["add r30, {ring:l}", "adc r31, {ring:h}", "st Z, {input}", "nop"],
                    ["sbrc {status}, {RXC0}", "inc {pushed}", ".fill 4, 2, 0"]),
                // Zero is NOP.
                bit!(3, [".fill 5, 2, 0"], [".fill 6, 2, 0"]),
                bit!(2, [".fill 5, 2, 0"], [".fill 6, 2, 0"]),
                bit!(1, [".fill 5, 2, 0"], [".fill 6, 2, 0"]),
                bit!(0, [".fill 5, 2, 0"], ["mov {byte}, {next}", "nop", "nop", "cpse {led:l}, {end}", "rjmp 1b"]),
                byte = inout(reg) frame[usize::from(route[0])].green => _,
                channel = inout(reg) 0_u8 => _,
                led = inout(reg_pair) route.as_ptr() => _,
                pushed = inout(reg) pushed,
                next = out(reg) _,
                level = out(reg) _,
                status = out(reg) _,
                input = out(reg_upper) _,
                channels = in(reg) channels,
                end = in(reg) (route.as_ptr() as u8).wrapping_add(chain.length),
                frame = in(reg_pair) frame.as_ptr(),
                ring = in(reg_pair) ring,
                high = in(reg) low | chain.data.mask,
                low = in(reg) low,
                UCSR0A = const usart::UCSR0A.0,
                UDR0 = const usart::UDR0.0,
                RXC0 = const usart::RXC0.ilog2(),
                FE0 = const usart::FE0.ilog2(),
                DAMAGE = const usart::DAMAGE,
                SLOTS = const usart::INPUT_SLOTS,
                in("X") chain.data.port,
                out("Z") _,
                options(nostack),
            );
        }
        pushed
    });
    chip::delay_us(LATCH_US);
}

#[inline(never)]
fn clocked(chain: &Chain, frame: &Frame, route: &Route) {
    let shift = |mut byte: u8| {
        for _ in 0..8 {
            chain.data.set_high(byte & 0x80 != 0);
            chain.clock.set_high(true);
            chain.clock.set_high(false);
            byte <<= 1;
        }
    };
    (0..4).for_each(|_| shift(0));
    for &square in &route[..usize::from(chain.length)] {
        let pixel = frame[usize::from(square)];
        [APA102_FULL_BRIGHTNESS, pixel.blue, pixel.green, pixel.red].into_iter().for_each(shift);
    }
    // An SK9822 latches on 32 zero bits, and each LED delays the data by half a clock.
    (0..4 + chain.length.div_ceil(16)).for_each(|_| shift(0));
}
