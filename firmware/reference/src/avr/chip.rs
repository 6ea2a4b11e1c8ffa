//! Registers, and what differs between the two chips.

use core::{arch::asm, cell::UnsafeCell};
use hallsim_reference::table::Pin;

#[derive(Clone, Copy)]
pub struct Register(pub u16);

impl Register {
    #[inline(always)]
    pub fn read(self) -> u8 {
        // SAFETY: every `Register` is made from an address in the chip's datasheet.
        unsafe { (self.0 as *const u8).read_volatile() }
    }

    #[inline(always)]
    pub fn write(self, value: u8) {
        // SAFETY: as for `read`.
        unsafe { (self.0 as *mut u8).write_volatile(value) }
    }

    #[inline(always)]
    pub fn set(self, mask: u8, on: bool) {
        self.write(if on { self.read() | mask } else { self.read() & !mask });
    }
}

#[cfg(not(atmega2560))]
pub const SDA_SCL: [Pin; 2] = [Pin { port: 0x28, mask: 1 << 4 }, Pin { port: 0x28, mask: 1 << 5 }];
#[cfg(atmega2560)]
pub const SDA_SCL: [Pin; 2] = [Pin { port: 0x2b, mask: 1 << 1 }, Pin { port: 0x2b, mask: 1 << 0 }];

/// A pin's DDR register lies just below its PORT, and PIN below that.
pub trait Gpio {
    fn set_high(self, high: bool);
    fn set_output(self, output: bool);
    fn is_high(&self) -> bool;
}

impl Gpio for Pin {
    #[inline(always)]
    fn set_high(self, high: bool) {
        Register(self.port).set(self.mask, high);
    }

    #[inline(always)]
    fn set_output(self, output: bool) {
        Register(self.port - 1).set(self.mask, output);
    }

    #[inline(always)]
    fn is_high(&self) -> bool {
        Register(self.port - 2).read() & self.mask != 0
    }
}

/// A byte that an interrupt handler shares with the main program.
pub struct Shared(UnsafeCell<u8>);

// SAFETY: there is one core, and it reads or writes a byte in one instruction.
unsafe impl Sync for Shared {}

impl Shared {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(0))
    }

    #[inline(always)]
    pub fn get(&self) -> u8 {
        // SAFETY: see `Sync`.
        unsafe { self.0.get().read_volatile() }
    }

    #[inline(always)]
    pub fn set(&self, value: u8) {
        // SAFETY: see `Sync`.
        unsafe { self.0.get().write_volatile(value) }
    }
}

#[inline(always)]
pub fn without_interrupts<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the firmware runs with interrupts on, and never nests these sections.
    unsafe { asm!("cli") };
    let result = work();
    unsafe { asm!("sei") };
    result
}

/// Sleeps until an interrupt, unless `done`. Gives `done`.
#[inline(always)]
pub fn sleep_unless(done: impl FnOnce() -> bool) -> bool {
    // SAFETY: as for `without_interrupts`. SLEEP runs before any interrupt that SEI lets in, so none is missed.
    unsafe { asm!("cli") };
    let done = done();
    if done {
        unsafe { asm!("sei") };
    } else {
        unsafe { asm!("sei", "sleep") };
    }
    done
}

#[inline(always)]
pub fn delay_us(microseconds: u16) {
    // SAFETY: touches only its own register. A round takes four cycles, a quarter of a microsecond.
    unsafe {
        asm!("1: sbiw {0}, 1", "brne 1b", inout(reg_iw) microseconds * 4 => _, options(nomem, nostack))
    };
}
