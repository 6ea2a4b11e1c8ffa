//! What needs the address of each instruction that runs: coverage, who wrote a variable, and the start of `main`,
//! which a poke waits for.

use super::{Rp2040, coverage::Coverage, memory::RAM};

#[derive(Clone, Default)]
pub struct Tracer {
    /// Its address, until it has begun. Before then, start-up code is still giving variables their values.
    pub main: Option<u32>,
    pub coverage: Coverage,
    pub pokes: Vec<(u32, Vec<u8>)>,
}

impl Tracer {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.main.is_some() || self.coverage.is_on()
    }

    /// Says whether `main` has just begun.
    #[inline]
    pub fn note(&mut self, pc: u32) -> bool {
        self.coverage.mark(pc);
        self.main.take_if(|main| *main == pc).is_some()
    }
}

impl Rp2040 {
    /// The last core has run the instruction at `pc`. What start-up code writes is no line's doing.
    pub(super) fn place_writes(&mut self, pc: u32) {
        if self.tracer.main.is_some() {
            self.bus.writers.forget();
        } else if self.bus.writers.has_unplaced() {
            self.bus.writers.place(self.cores[self.last_core].cpu, pc, self.bus.ram.bytes());
        }
    }

    /// Neither start-up code nor a handler that has read the old value may undo them.
    pub(super) fn apply_pokes(&mut self) {
        if self.tracer.main.is_none() && self.cores.iter().all(|core| core.cpu.ipsr == 0) {
            for (address, bytes) in std::mem::take(&mut self.tracer.pokes) {
                let offset = address.wrapping_sub(RAM.start) as usize;
                if let Some(target) = self.bus.ram.bytes_mut().get_mut(offset..offset + bytes.len()) {
                    target.copy_from_slice(&bytes);
                    self.bus.writers.note_other(address, bytes.len() as u32, "a `poke`");
                }
            }
        }
    }
}
