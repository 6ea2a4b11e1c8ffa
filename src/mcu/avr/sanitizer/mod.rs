//! Finds the bugs of an unmodified image, from its symbols and from what it does.
//!
//! The processor runs at full speed, and leaves its loop for the sanitizer only at a hooked instruction, at a
//! guard that fails, at a trap on a byte of RAM, at a new depth of the stack, and while it follows a tainted bit.

mod drivers;
mod heap;
mod noise;
mod outline;
mod pointers;
mod pokes;
mod restarts;
mod stack;
mod stores;
mod stray_leds;

pub use noise::Noise;
pub use outline::Outline;

use super::{
    Firmware,
    bus::Bus,
    cpu::{Check, trap},
    schedule::Unit,
};
use crate::mcu::{
    Subject,
    sanitizer::{Calls, Heap, MemoryUse, Misuse, Stack},
};
use std::{collections::BTreeMap, ops::Range, sync::Arc};

/// In words. A loop's constants are set up well before it.
const POINTER_REACH: u32 = 500;

#[derive(Clone)]
pub struct Sanitizer {
    outline: Arc<Outline>,
    stack: Stack,
    heap: Heap,
    /// The calls and interrupts whose return is of interest, each with its stack pointer, innermost last.
    awaited: Vec<(u16, Awaited)>,
    allocator: heap::Allocator,
    /// By the word address of the store.
    walks: BTreeMap<u32, stores::Walk>,
    sources: noise::Sources,
    pointers: pointers::Pointers,
    restarts: restarts::Restarts,
    twi_wait: Option<drivers::TwiWait>,
    pulses: stray_leds::PulseTrain,
    /// Whether the start-up code has yet to call `main`.
    awaits_main: bool,
    /// The bytes that are still to be poked.
    pokes: Vec<(u16, u8)>,
}

#[derive(Clone)]
pub enum Awaited {
    Allocator(heap::Request),
    Receiver(drivers::Reception),
    Poke,
}

impl Sanitizer {
    pub fn new(firmware: &Firmware) -> Self {
        let room = u32::from(firmware.static_end())..u32::from(firmware.chip().layout().ram_end) + 1;
        Self {
            outline: firmware.outline().clone(),
            stack: Stack::new(room),
            heap: Heap::default(),
            awaited: Vec::new(),
            allocator: heap::Allocator::default(),
            walks: BTreeMap::new(),
            sources: noise::Sources::default(),
            pointers: pointers::Pointers::default(),
            restarts: restarts::Restarts::default(),
            twi_wait: None,
            pulses: stray_leds::PulseTrain::default(),
            awaits_main: false,
            pokes: Vec::new(),
        }
    }

    pub fn objects(&self) -> Vec<Range<u32>> {
        let variables = self.outline.statics.iter().map(|variable| variable.range.clone());
        variables.chain(self.heap.in_use().map(|block| block.range.clone())).collect()
    }

    pub fn memory_use(&self) -> MemoryUse {
        self.stack.peaks(self.outline.has_symbols)
    }
}

impl Bus {
    /// The firmware is about to start, and knows nothing of what memory holds.
    pub fn restart_sanitizer(&mut self) {
        let sanitizer = &mut self.sanitizer;
        sanitizer.stack.restart();
        (sanitizer.heap, sanitizer.allocator, sanitizer.pointers, sanitizer.twi_wait) = Default::default();
        sanitizer.awaits_main = sanitizer.outline.main.is_some();
        sanitizer.walks.clear();
        sanitizer.awaited.clear();
        (self.cpu.taints, self.cpu.callers) = Default::default();
        self.cpu.change_traps(0..u32::MAX, 0xff, 0);
        for edge in sanitizer.outline.edges() {
            self.cpu.change_traps(edge, 0, trap::EDGE);
        }
        self.cpu.set_guards(self.firmware.program());
        self.set_stack_limits();
    }

    /// The part of its function that lies before an instruction, as far as that may have set up its pointers.
    fn code_before(&self, pc: u32) -> Range<u32> {
        let start =
            self.firmware.symbols().function_at(2 * pc).map_or(0, |function| function.range.start / 2);
        start.max(pc.saturating_sub(POINTER_REACH))..pc
    }

    /// The instruction in hand is hooked, or is an addition that its guard refuses.
    pub fn hook(&mut self) {
        let pc = self.site();
        match self.sanitizer.outline.allocator_function(pc) {
            Some(function) => self.enter_allocator(function),
            None if pc == 0 => self.reach_reset_vector(),
            None if Some(pc) == self.sanitizer.outline.main => {
                self.sanitizer.awaits_main = false;
                self.write_pokes();
            }
            None => match self.firmware.program().guard_at(pc) {
                Some((number, Check::Element(indexing))) => self.suspect_element(number, &indexing.clone()),
                _ => self.cpu.jumped_from = pc,
            },
        }
    }

    /// The firmware has returned from a call or an interrupt that was awaited.
    pub fn returned(&mut self, awaited: Awaited) {
        match awaited {
            Awaited::Allocator(request) => self.leave_allocator(request),
            Awaited::Receiver(reception) => self.end_reception(reception),
            Awaited::Poke => self.write_pokes(),
        }
    }

    pub fn schedule_sanitizer(&mut self) {
        let sanitizer = &self.sanitizer;
        let due =
            [sanitizer.allocator.due(), sanitizer.pointers.due, sanitizer.twi_wait.map(|wait| wait.due)];
        self.wake_at(Unit::Sanitizer, due.into_iter().flatten().min());
    }

    pub fn wake_sanitizer(&mut self) {
        self.find_refusal();
        self.stop_following();
        self.find_twi_wait();
        self.schedule_sanitizer();
    }

    fn find_misuse(&mut self, misuse: Misuse) {
        self.find_misuse_at(self.calls().collect(), misuse);
    }

    fn find_misuse_at(&mut self, calls: Calls, misuse: Misuse) {
        let subject = Subject::Site(calls.first().copied().unwrap_or(0));
        self.find_at(misuse.kind(), subject, Some(&calls), |bus| {
            (misuse.message(&|calls| bus.firmware.own_line(calls)), misuse.remedy())
        });
    }
}
