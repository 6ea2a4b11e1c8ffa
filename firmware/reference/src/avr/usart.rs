//! USART0, with a ring for each direction.

use crate::chip::{self, Register, Shared};
use hallsim_reference::Port;

pub const UCSR0A: Register = Register(0xc0);
const UCSR0B: Register = Register(0xc1);
const UBRR0L: Register = Register(0xc4);
const UBRR0H: Register = Register(0xc5);
pub const UDR0: Register = Register(0xc6);

const U2X0: u8 = 1 << 1;
const DOR0: u8 = 1 << 3;
pub const FE0: u8 = 1 << 4;
pub const RXC0: u8 = 1 << 7;
const TXEN0: u8 = 1 << 3;
const RXEN0: u8 = 1 << 4;
const UDRIE0: u8 = 1 << 5;
const RXCIE0: u8 = 1 << 7;
const ENABLED: u8 = RXCIE0 | RXEN0 | TXEN0;

/// Stands for bytes that were lost or malformed.
pub const DAMAGE: u8 = 0xff;
pub const INPUT_SLOTS: usize = 128;

/// One side only pushes and the other only pops. `N` is a power of two, so the counts may wrap.
/// One slot always stays free.
struct Ring<const N: usize> {
    bytes: [Shared; N],
    pushed: Shared,
    popped: Shared,
}

impl<const N: usize> Ring<N> {
    const fn new() -> Self {
        Self { bytes: [const { Shared::new() }; N], pushed: Shared::new(), popped: Shared::new() }
    }

    #[inline(always)]
    fn len(&self) -> u8 {
        self.pushed.get().wrapping_sub(self.popped.get())
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.len() == N as u8 - 1
    }

    #[inline(always)]
    fn slot(&self, count: u8) -> &Shared {
        &self.bytes[usize::from(count) % N]
    }

    #[inline(always)]
    fn push(&self, byte: u8) {
        let count = self.pushed.get();
        self.slot(count).set(byte);
        self.pushed.set(count.wrapping_add(1));
    }

    #[inline(always)]
    fn pop(&self) -> Option<u8> {
        let count = self.popped.get();
        (count != self.pushed.get()).then(|| {
            let byte = self.slot(count).get();
            self.popped.set(count.wrapping_add(1));
            byte
        })
    }
}

static INPUT: Ring<INPUT_SLOTS> = Ring::new();
static OUTPUT: Ring<64> = Ring::new();

#[inline(always)]
pub fn has_input() -> bool {
    INPUT.len() != 0
}

/// Turns interrupts off for `work`, which receives meanwhile. It gets the input ring's slots and the count of
/// bytes pushed, and gives the new count.
#[inline(always)]
pub fn lend_input(work: impl FnOnce(*const Shared, u8) -> u8) {
    chip::without_interrupts(|| {
        INPUT.pushed.set(work(INPUT.bytes.as_ptr(), INPUT.pushed.get()));
        if usize::from(INPUT.len()) >= INPUT_SLOTS {
            INPUT.popped.set(INPUT.pushed.get());
            INPUT.push(DAMAGE);
        }
    });
}

#[cfg_attr(not(atmega2560), unsafe(export_name = "__vector_18"))]
#[cfg_attr(atmega2560, unsafe(export_name = "__vector_25"))]
extern "avr-interrupt" fn usart_rx() {
    let status = UCSR0A.read();
    let byte = UDR0.read();
    if INPUT.is_full() {
        INPUT.slot(INPUT.pushed.get().wrapping_sub(1)).set(DAMAGE);
    } else {
        INPUT.push(if status & (FE0 | DOR0) == 0 { byte } else { DAMAGE });
    }
}

#[cfg_attr(not(atmega2560), unsafe(export_name = "__vector_19"))]
#[cfg_attr(atmega2560, unsafe(export_name = "__vector_26"))]
extern "avr-interrupt" fn usart_udre() {
    match OUTPUT.pop() {
        Some(byte) => UDR0.write(byte),
        None => UCSR0B.write(ENABLED),
    }
}

pub struct Usart;

impl Usart {
    pub fn start((ubrr, double_speed): (u16, bool)) -> Self {
        let [high, low] = ubrr.to_be_bytes();
        UCSR0A.write(if double_speed { U2X0 } else { 0 });
        UBRR0H.write(high);
        UBRR0L.write(low);
        UCSR0B.write(ENABLED);
        Self
    }
}

impl Port for Usart {
    fn read(&mut self) -> Option<u8> {
        INPUT.pop()
    }

    fn write(&mut self, byte: u8) {
        while !chip::sleep_unless(|| !OUTPUT.is_full()) {}
        OUTPUT.push(byte);
        UCSR0B.write(ENABLED | UDRIE0);
    }

    fn drained(&self) -> bool {
        OUTPUT.len() == 0
    }
}
