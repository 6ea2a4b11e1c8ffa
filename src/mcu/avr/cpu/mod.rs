//! The processor: it runs decoded instructions until it needs the rest of the chip.

mod decode;
mod dispatch;
mod flags;
mod guards;
mod instructions;
mod lookahead;
mod lookbehind;
mod program;
mod shadow;
mod suspects;
mod taint;
mod translator;

#[cfg(test)]
pub use dispatch::FUSIONS;
pub use dispatch::Kind;
pub use guards::{Check, Guard, Indexing};
pub use lookbehind::{Pointer, is_saved_in_calls};
pub use program::{Op, Program};
pub use shadow::{INTERRUPTED, Origin, trap};
pub use suspects::POINTERS;
pub use taint::{ANALOG, Source, Taint};

use super::chip::Layout;
use flags::Flags;
use std::{hint::cold_path, sync::Arc};
use taint::Taints;
use translator::Translation;

pub const RAMPZ: u16 = 0x5b;
pub const EIND: u16 = 0x5c;
pub const SPL: u16 = 0x5d;
pub const SPH: u16 = 0x5e;
pub const SREG: u16 = 0x5f;

const X: u8 = 26;
const Y: u8 = 28;
pub const Z: u8 = 30;

/// A power of two that holds any chip's RAM, so that a mask can stand in for a bounds check.
const DATA_BYTES: usize = 0x4000;

/// The gap keeps the compiler from merging two byte accesses into one, which would stall the host
/// whenever the bytes had just been written apart.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(2))]
struct Register(u8);

/// The first byte of each [`Exit`] that translated code gives.
mod tag {
    pub const BOUNDARY: u8 = 0;
    pub const LOAD: u8 = 1;
    pub const STORE: u8 = 2;
    pub const STORE_BIT: u8 = 3;
    pub const SKIP_IF_SET: u8 = 4;
    pub const SKIP_IF_CLEAR: u8 = 5;
    pub const SLEEP: u8 = 6;
    pub const WDR: u8 = 7;
}

/// Why the processor stopped running. Unless told otherwise, the instruction has been counted and passed.
///
/// It is four bytes, in the order written here, so that translated code can put one together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Exit {
    /// It is between two instructions: at the limit, say, or where an interrupt may now be taken.
    Boundary = tag::BOUNDARY,
    /// Of anything but RAM with no trap, as is `Store`.
    Load {
        register: u8,
        address: u16,
    } = tag::LOAD,
    Store {
        value: u8,
        address: u16,
    } = tag::STORE,
    /// SBI or CBI.
    StoreBit {
        mask: u8,
        address: u8,
        set: bool,
    } = tag::STORE_BIT,
    /// SBIS or SBIC, which is still to skip `words`.
    SkipIfSet {
        mask: u8,
        address: u8,
        words: u8,
    } = tag::SKIP_IF_SET,
    SkipIfClear {
        mask: u8,
        address: u8,
        words: u8,
    } = tag::SKIP_IF_CLEAR,
    Sleep = tag::SLEEP,
    Wdr = tag::WDR,
    /// SPL or SPH was written, and the stack pointer is now outside the known range.
    StackMoved,
    Spm,
    /// Not executed: it would push below the floor.
    StackFull,
    /// Not executed: it would pop past the end of RAM.
    StackEmpty,
    /// Not executed: it would return from above the limit.
    Return,
    /// Not executed: the sanitizer wants to know of it first.
    Hook,
    /// Not executed: a tainted bit is about to decide something.
    Decides(Source),
    /// Not executed: a jump to itself.
    Spin,
    /// Not executed.
    Illegal,
    Erased,
}

/// The order of the fields is fixed so that the working registers are at the shortest offsets, and so that the
/// compiler does not pack `pc` and `cycle` into a vector after every instruction.
#[derive(Clone)]
#[repr(C)]
pub struct Cpu {
    /// Any byte can index it, and the one after, without a check. The first 32 are real.
    registers: [Register; 257],
    /// The I/O registers and RAM, by address.
    data: [u8; DATA_BYTES],
    /// Without it a byte and its traps are whole pages apart, and the host takes a store to one for a store to the other.
    gap: [u8; 0x940],
    /// The bits of [`trap`], by address.
    traps: [u8; DATA_BYTES],
    flags: Flags,
    t: bool,
    /// The I bit of SREG.
    pub interrupts_enabled: bool,
    /// True only while the TWI waits for the firmware, with TWINT set and nothing amiss.
    pub twi_waits: bool,
    /// In words.
    pub pc: u32,
    pub sp: u16,
    pub cycle: u64,
    /// One bit for each vector whose flag and enable bit are both set.
    pub requests: u64,
    /// The cycle at which SEI or RETI last ended. One more instruction runs before any interrupt.
    pub enabled_at: u64,
    /// The lowest address that a push may write without a second look.
    pub stack_floor: u16,
    /// The highest value that the stack pointer may be given without one.
    pub stack_ceiling: u16,
    /// The highest stack pointer with which RET needs none.
    pub return_limit: u16,
    /// The last two calls that have not returned.
    pub callers: Origin,
    /// The last instruction that jumped to an address that it did not hold itself.
    pub jumped_from: u32,
    /// The instruction that caused the last [`Exit`].
    pub exit_pc: u32,
    ram_start: u16,
    ram_end: u16,
    pc_mask: u32,
    wide_pc: bool,
    /// For each byte of RAM, the instruction that last stored it, or that made it a return address.
    origins: Box<[Origin]>,
    /// One for each of the program's guarded instructions.
    guards: Vec<Guard>,
    pub taints: Taints,
    /// What interpreting has cost that a translation might have saved, in cycles of the interpreter's own loop.
    heat: u64,
    /// Of the program that it runs. Only one that fits its lists is ever here.
    translation: Option<Arc<Translation>>,
}

/// All that decides what the processor does next, but for memory.
#[derive(PartialEq)]
pub struct Snapshot {
    registers: [u8; 32],
    sreg: u8,
    sp: u16,
    pc: u32,
    taints: taint::Registers,
}

impl Cpu {
    pub fn new(layout: &Layout) -> Self {
        Self {
            registers: [Register(0); _],
            data: [0; _],
            gap: [0; _],
            traps: std::array::from_fn(|address| {
                if (layout.ram_start..=layout.ram_end).contains(&(address as u16)) {
                    0
                } else {
                    trap::NOT_RAM
                }
            }),
            flags: Flags::from_sreg(0),
            t: false,
            interrupts_enabled: false,
            twi_waits: false,
            pc: 0,
            sp: layout.ram_end,
            cycle: 0,
            requests: 0,
            enabled_at: u64::MAX,
            stack_floor: layout.ram_start,
            stack_ceiling: layout.ram_end,
            return_limit: 0,
            callers: Origin::default(),
            jumped_from: 0,
            exit_pc: 0,
            ram_start: layout.ram_start,
            ram_end: layout.ram_end,
            pc_mask: layout.flash_bytes as u32 / 2 - 1,
            wide_pc: layout.return_address_bytes == 3,
            origins: vec![Origin::default(); usize::from(layout.ram_end) + 1].into(),
            guards: Vec::new(),
            taints: Taints::default(),
            heat: 0,
            translation: None,
        }
    }

    /// Fills RAM and the working registers, as the power does.
    pub fn fill(&mut self, mut byte: impl FnMut() -> u8) {
        self.registers[..32].fill_with(|| Register(byte()));
        self.data[usize::from(self.ram_start)..=usize::from(self.ram_end)].fill_with(byte);
    }

    /// RAM and the working registers keep their contents.
    pub fn reset(&mut self) {
        self.data[..usize::from(self.ram_start)].fill(0);
        self.set_sreg(0);
        (self.jumped_from, self.twi_waits) = (0, false);
        (self.pc, self.sp, self.requests) = (0, self.ram_end, 0);
    }

    #[inline(always)]
    pub fn register(&self, number: u8) -> u8 {
        self.registers[number as usize].0
    }

    #[inline(always)]
    pub fn set_register(&mut self, number: u8, value: u8) {
        self.registers[number as usize].0 = value;
    }

    #[inline(always)]
    pub fn pair(&self, low: u8) -> u16 {
        self.registers[low as usize].0 as u16 | (self.registers[low as usize + 1].0 as u16) << 8
    }

    #[inline(always)]
    fn set_pair(&mut self, low: u8, value: u16) {
        self.registers[low as usize].0 = value as u8;
        self.registers[low as usize + 1].0 = (value >> 8) as u8;
    }

    /// A byte of RAM, or what an I/O register holds.
    #[inline(always)]
    pub fn byte(&self, address: u16) -> u8 {
        self.data[address as usize % DATA_BYTES]
    }

    #[inline(always)]
    pub fn word(&self, address: u16) -> u16 {
        u16::from_le_bytes([self.byte(address), self.byte(address.wrapping_add(1))])
    }

    #[inline(always)]
    pub fn byte_ref(&self, address: u16) -> &u8 {
        &self.data[address as usize % DATA_BYTES]
    }

    #[inline(always)]
    pub fn byte_mut(&mut self, address: u16) -> &mut u8 {
        &mut self.data[address as usize % DATA_BYTES]
    }

    #[inline(always)]
    pub fn is_ram(&self, address: u16) -> bool {
        address >= self.ram_start && address <= self.ram_end
    }

    /// Whether an interrupt is waiting, and enabled.
    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.requests != 0 && self.interrupts_enabled
    }

    pub fn sreg(&self) -> u8 {
        self.sreg_with(self.flags)
    }

    #[inline(always)]
    fn sreg_with(&self, flags: Flags) -> u8 {
        flags.sreg() | (self.t as u8) << 6 | (self.interrupts_enabled as u8) << 7
    }

    pub fn set_sreg(&mut self, value: u8) {
        if value & 0x80 != 0 && !self.interrupts_enabled {
            self.enabled_at = self.cycle;
        }
        (self.flags, self.t, self.interrupts_enabled) =
            (Flags::from_sreg(value), value & 0x40 != 0, value & 0x80 != 0);
    }

    #[inline(always)]
    pub fn return_address_bytes(&self) -> u16 {
        2 + self.wide_pc as u16
    }

    /// Pushes a return address, unless the stack has no room above its floor.
    #[inline(always)]
    pub fn push_address(&mut self, address: u32) -> bool {
        let (sp, bytes) = (self.sp, self.return_address_bytes());
        if sp < self.stack_floor + bytes - 1 || sp > self.ram_end {
            cold_path();
            return false;
        }
        *self.byte_mut(sp) = address as u8;
        *self.byte_mut(sp - 1) = (address >> 8) as u8;
        self.clear_traps(sp);
        self.clear_traps(sp - 1);
        if self.wide_pc {
            *self.byte_mut(sp - 2) = (address >> 16) as u8;
            self.clear_traps(sp - 2);
        }
        self.sp = sp - bytes;
        true
    }

    /// Notes that what was just pushed is the return address of the instruction at `site`.
    #[inline(always)]
    pub fn begin_activation(&mut self, site: u32) {
        let slot = self.sp + 1;
        self.callers = self.callers.then(site);
        self.set_origin(slot, self.callers);
        self.traps[usize::from(slot) % DATA_BYTES] = trap::RETURN;
    }

    #[inline(always)]
    fn clear_traps(&mut self, address: u16) {
        self.traps[usize::from(address) % DATA_BYTES] = 0;
    }

    /// Pops a return address, which the stack must hold.
    #[inline(always)]
    fn pop_address(&mut self) -> u32 {
        let (sp, bytes) = (self.sp, self.return_address_bytes());
        let low = self.byte(sp + bytes) as u32 | (self.byte(sp + bytes - 1) as u32) << 8;
        let top = if self.wide_pc { self.byte(sp + 1) as u32 } else { 0 };
        self.clear_traps(sp + 1);
        self.callers = self.origin(sp + 1).callers();
        self.sp = sp + bytes;
        (top << 16 | low) & self.pc_mask
    }

    pub fn snapshot(&self) -> Snapshot {
        let registers = std::array::from_fn(|number| self.registers[number].0);
        Snapshot { registers, sreg: self.sreg(), sp: self.sp, pc: self.pc, taints: self.taints.registers }
    }
}
