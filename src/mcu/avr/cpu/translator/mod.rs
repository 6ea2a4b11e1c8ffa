//! Turns a program that has run for a while into x86-64, all at once.
//!
//! It is only a cache. Translated code does the common case of each instruction, and stops short of anything else, such
//! as a hook, a new depth of the stack, or a block that would pass the limit. The interpreter takes over there, so state
//! and cycles are the same with it or without it. Other hosts only interpret.

mod arithmetic;
mod blocks;
mod control;
mod memory;
mod twi;
mod usage;

use super::{Cpu, Exit, Program};
use memmap2::{Mmap, MmapMut};
use std::sync::Arc;

pub use blocks::MAX_BLOCK_CYCLES;

/// Translating a word of flash takes about as long as interpreting this many cycles.
const HEAT_PER_WORD: u64 = 64;
/// And so does leaving translated code for one instruction, in a program that has lost hooks.
pub const HEAT_PER_STEP: u64 = 16;

pub struct Translation {
    arena: Mmap,
    /// Where in the arena the code is entered.
    entrance: usize,
}

impl Program {
    pub fn translate(&self) {
        self.translation.get_or_init(|| Translation::new(self).map(Arc::new));
    }
}

impl Translation {
    fn new(program: &Program) -> Option<Self> {
        if !cfg!(target_arch = "x86_64") {
            return None;
        }
        let (bytes, entrance) = blocks::translate(program);
        let mut arena = MmapMut::map_anon(bytes.len()).ok()?;
        arena.copy_from_slice(&bytes);
        Some(Self { arena: arena.make_exec().ok()?, entrance })
    }
}

impl Cpu {
    #[inline(always)]
    pub fn is_translated(&self) -> bool {
        self.translation.is_some()
    }

    /// The program is about to be another.
    pub fn forget_translation(&mut self) {
        self.translation = None;
    }

    /// Takes up the program's translation. One is made, or made again, when interpreting has cost as much as that will.
    pub fn translate_if_hot(&mut self, program: &mut Arc<Program>) {
        if self.heat >= HEAT_PER_WORD * program.plain.len() as u64 {
            (self.heat, self.translation) = (0, None);
            if program.has_lost_hooks {
                let program = Arc::make_mut(program);
                (program.translation, program.has_lost_hooks) = Default::default();
            }
            program.translate();
        }
        if let (None, Some(translation)) = (&self.translation, program.translation.get()) {
            let has_ram = usize::from(program.chip.layout().ram_end) < self.origins.len();
            assert!(has_ram && program.guarded.len() <= self.guards.len());
            self.translation.clone_from(translation);
        }
    }

    /// As [`interpret`](Self::interpret), but ends at the boundary before anything that is for the interpreter.
    #[inline(always)]
    pub fn run_translated(&mut self, limit: u64) -> Exit {
        match &self.translation {
            Some(translation) if !self.is_watched() => {
                call(translation.arena.as_ptr().wrapping_add(translation.entrance), self, limit)
            }
            _ => Exit::Boundary,
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn call(code: *const u8, cpu: &mut Cpu, limit: u64) -> Exit {
    type Code = unsafe extern "sysv64" fn(*mut Cpu, u64, *mut super::Origin, *mut super::Guard) -> Exit;
    let (origins, guards) = (cpu.origins.as_mut_ptr(), cpu.guards.as_mut_ptr());
    // SAFETY: the code was made by `blocks`, keeps to this signature, and is kept alive by the processor. It touches only
    // its arena, the processor, and those two lists, which were seen to be long enough when it was taken up. It holds
    // each of the firmware's addresses to the end of RAM.
    unsafe { std::mem::transmute::<*const u8, Code>(code)(cpu, limit, origins, guards) }
}

#[cfg(not(target_arch = "x86_64"))]
fn call(_: *const u8, _: &mut Cpu, _: u64) -> Exit {
    Exit::Boundary
}
