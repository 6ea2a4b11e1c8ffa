//! Who last wrote the bytes of SRAM that were asked for. Recording every store would slow all code down.

use super::{
    cpu::{Cpu, PC, SP},
    memory::{RAM, RAM_BYTES, Ram, load_item},
};
use std::{collections::BTreeMap, sync::Arc};

/// A writer's callers are looked for in this much of its stack.
const STACK_BYTES: usize = 512;
/// A byte is let go after so many stores, and one more for each so many cycles. To record a loop's counter for good
/// would make the loop a hundred times as slow.
const FREE_STORES: u64 = 50_000;
const CYCLES_PER_STORE: u64 = 1000;

/// For each byte of SRAM, 1 if it is recorded. Translated code reads this too.
pub type Marks = [u8; RAM_BYTES];

#[derive(Clone)]
pub enum Writer {
    Core(Arc<CoreState>),
    Other(&'static str),
}

/// A core at a store. Unwinding takes too long to be done at each, so this keeps what it will need.
pub struct CoreState {
    pub cpu: Cpu,
    stack: Vec<u8>,
}

impl CoreState {
    pub fn stack_word(&self, address: u32) -> Option<u32> {
        load_item::<4>(&self.stack, address, self.cpu.r[SP])
    }
}

/// Bytes are known by their offsets in SRAM.
#[derive(Clone, Default)]
pub struct Writers {
    marks: Option<Arc<Marks>>,
    /// What the instruction in hand has written. Memory cannot see the core that stores to it.
    unplaced: Vec<usize>,
    last: BTreeMap<usize, Writer>,
    stores: BTreeMap<usize, u64>,
}

impl Writers {
    pub fn of(addresses: impl Iterator<Item = u32>) -> Self {
        let mut marks: Option<Box<Marks>> = None;
        for offset in addresses.filter_map(Ram::offset) {
            marks.get_or_insert_with(|| Box::new([0; RAM_BYTES]))[offset] = 1;
        }
        Self { marks: marks.map(Arc::from), ..Self::default() }
    }

    #[inline(always)]
    pub fn marks(&self) -> Option<&Marks> {
        self.marks.as_deref()
    }

    pub fn last(&self, address: u32) -> Option<&Writer> {
        self.last.get(&Ram::offset(address)?)
    }

    pub fn forget(&mut self) {
        self.unplaced.clear();
        self.last.clear();
    }

    /// A core has stored, and [`place`](Self::place) will follow when its instruction is over.
    #[inline(always)]
    pub fn note_store(&mut self, address: u32, bytes: u32) {
        if let Some(marks) = &self.marks {
            self.unplaced.extend(marked(marks, address, bytes));
        }
    }

    pub fn note_other(&mut self, address: u32, bytes: u32, name: &'static str) {
        if let Some(marks) = &self.marks {
            self.last.extend(marked(marks, address, bytes).map(|offset| (offset, Writer::Other(name))));
        }
    }

    #[inline(always)]
    pub fn has_unplaced(&self) -> bool {
        !self.unplaced.is_empty()
    }

    /// Puts the stores that were noted down to the instruction at `pc`, which `cpu` has just run.
    pub fn place(&mut self, mut cpu: Cpu, pc: u32, ram: &[u8]) {
        cpu.r[PC] = pc;
        let stack = ram.get(cpu.r[SP].wrapping_sub(RAM.start) as usize..).unwrap_or_default();
        let state = Arc::new(CoreState { cpu, stack: stack[..stack.len().min(STACK_BYTES)].to_vec() });
        for offset in self.unplaced.drain(..) {
            let stores = self.stores.entry(offset).or_default();
            *stores += 1;
            if *stores <= FREE_STORES + cpu.cycle / CYCLES_PER_STORE {
                self.last.insert(offset, Writer::Core(state.clone()));
            } else if let Some(marks) = &mut self.marks {
                Arc::make_mut(marks)[offset] = 0;
                self.last.remove(&offset);
            }
        }
    }
}

/// The offsets of the recorded ones among so many bytes from `address`.
#[inline(always)]
pub fn marked(marks: &Marks, address: u32, bytes: u32) -> impl Iterator<Item = usize> {
    let offsets = (address..address.saturating_add(bytes)).filter_map(Ram::offset);
    offsets.filter(|&offset| marks[offset] != 0)
}
