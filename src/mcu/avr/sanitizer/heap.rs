//! Follows avr-libc's allocator from outside, and guards what lies around its blocks.

use super::Awaited;
use crate::{
    mcu::{
        avr::{
            bus::Bus,
            cpu::{Kind, trap},
        },
        sanitizer::{Calls, Heap, Misuse, Refusal},
    },
    units::Time,
};
use std::ops::Range;

/// Each block has its size in this many bytes before it.
const HEADER: u32 = 2;
/// What the allocator keeps clear below the stack, and its own frame.
const MARGIN: u32 = 64;
/// A sketch that measures free memory asks again for less, well within this time of a refusal.
const RETRY: Time = Time::ms(1);
/// Code that reads the allocator's own variables walks the heap within this many instructions.
const WALKER_REACH: usize = 40;
/// The registers of the first argument and the result, and of the second argument.
const FIRST: u8 = 24;
const SECOND: u8 = 22;

const OF_THE_HEAP: u8 = trap::UNWRITTEN | trap::FREED | trap::FENCE;

#[derive(Clone, Copy)]
pub enum Function {
    Malloc,
    Realloc,
    Free,
}

#[derive(Clone)]
pub struct Request {
    /// The block that is given up, or zero.
    old: u32,
    /// Absent for `free`.
    size: Option<u32>,
    calls: Calls,
}

#[derive(Clone, Default)]
pub struct Allocator {
    /// The last request that was refused, and when to report it unless it turns out to be a search.
    refused: Option<(Request, Option<Time>)>,
    /// The size and the caller of the block that was freed last, if nothing has been asked for since.
    just_freed: Option<(u32, Calls)>,
    is_lost: bool,
}

impl Allocator {
    pub fn due(&self) -> Option<Time> {
        self.refused.as_ref()?.1
    }
}

impl Bus {
    pub(super) fn is_in_allocator(&self) -> bool {
        self.sanitizer.awaited.iter().any(|(_, awaited)| matches!(awaited, Awaited::Allocator(_)))
    }

    pub(super) fn enter_allocator(&mut self, function: Function) {
        if self.is_in_allocator() || self.sanitizer.allocator.is_lost {
            return;
        }
        let (first, second) = (u32::from(self.cpu.pair(FIRST)), u32::from(self.cpu.pair(SECOND)));
        let (old, size) = match function {
            Function::Malloc => (0, Some(first)),
            Function::Realloc => (first, Some(second)),
            Function::Free if first == 0 => return,
            Function::Free => (first, None),
        };
        let calls: Calls = self.calls().skip(1).collect();
        if old != 0
            && let Some(misuse) = self.sanitizer.heap.check_free(old)
        {
            self.find_misuse_at(calls, misuse);
            return self.lose_track_of_heap();
        }
        self.await_return(Awaited::Allocator(Request { old, size, calls }));
    }

    pub(super) fn leave_allocator(&mut self, request: Request) {
        let address = u32::from(self.cpu.pair(FIRST));
        let just_freed = self.sanitizer.allocator.just_freed.take();
        match request.size {
            Some(size) if address == 0 => {
                self.suspect_refusal(FIRST);
                // Asking for ever more, and freeing each block, is the other way to measure free memory.
                if !just_freed.is_some_and(|(freed, calls)| freed < size && calls == request.calls) {
                    self.note_refusal(request);
                }
            }
            Some(size) => {
                let kept = self.release(request.old, &request.calls).min(size);
                self.guard(address..address + size, kept);
                let allocator = &mut self.sanitizer.allocator;
                allocator.refused.take_if(|(refused, _)| refused.calls == request.calls);
                self.sanitizer.heap.allocate(address..address + size, request.calls);
            }
            None => {
                let block = self.sanitizer.heap.at(request.old);
                self.sanitizer.allocator.just_freed =
                    block.map(|block| (block.range.len() as u32, block.allocated.clone()));
                self.release(request.old, &request.calls);
            }
        }
        self.reach(self.cpu.sp + 1);
    }

    /// Marks the block at `address` as freed, and gives its size.
    fn release(&mut self, address: u32, calls: &Calls) -> u32 {
        let range = self.sanitizer.heap.free(address, calls.clone()).unwrap_or_default();
        self.cpu.change_traps(range.clone(), OF_THE_HEAP, trap::FREED);
        range.len() as u32
    }

    /// Sets the traps of a new block, whose first `kept` bytes have their contents already.
    fn guard(&mut self, block: Range<u32>, kept: u32) {
        let cpu = &mut self.cpu;
        cpu.change_traps(block.start..block.start + kept, OF_THE_HEAP, 0);
        cpu.change_traps(block.start + kept..block.end, OF_THE_HEAP | trap::TAINTED, trap::UNWRITTEN);
        cpu.change_traps(block.start.saturating_sub(HEADER)..block.start, OF_THE_HEAP, trap::FENCE);
        cpu.change_traps(block.end..block.end + HEADER, OF_THE_HEAP, trap::FENCE);
    }

    fn note_refusal(&mut self, request: Request) {
        let due = self.time() + RETRY;
        let refused = &mut self.sanitizer.allocator.refused;
        let is_waiting = refused.as_ref().is_some_and(|(earlier, due)| {
            due.is_some() && (earlier.calls != request.calls || earlier.size <= request.size)
        });
        if !is_waiting {
            *refused = Some((request, Some(due)));
            self.schedule_sanitizer();
        }
    }

    fn why_refused(&self, request: &Request) -> Misuse {
        let capacity = self.sanitizer.stack.heap_capacity().saturating_sub(MARGIN);
        self.sanitizer.heap.refusal(request.size.unwrap_or(0), request.old != 0, capacity)
    }

    pub(super) fn find_refusal(&mut self) {
        let now = self.time();
        let Some((request, due)) = &mut self.sanitizer.allocator.refused else { return };
        if due.take_if(|due| *due <= now).is_some() {
            let request = request.clone();
            let misuse = self.why_refused(&request);
            self.find_misuse_at(request.calls, misuse);
        }
    }

    /// A write through the null ends the run before the refusal's own finding is due.
    pub(super) fn last_refusal(&self) -> Option<Refusal> {
        let (request, due) = self.sanitizer.allocator.refused.as_ref()?;
        let held = match due.map(|_| self.why_refused(request)) {
            Some(Misuse::OutOfMemory { held, .. }) => held,
            _ => Vec::new(),
        };
        Some(Refusal { size: request.size?, calls: request.calls.clone(), held })
    }

    /// Stops watching the heap until the firmware starts again, since anything more would be a guess.
    pub(super) fn lose_track_of_heap(&mut self) {
        self.sanitizer.allocator.is_lost = true;
        self.sanitizer.heap = Heap::default();
        self.cpu.change_traps(0..u32::MAX, OF_THE_HEAP, 0);
        self.set_stack_limits();
    }

    /// The firmware's own code touches a byte that is freed, or that lies just outside a block.
    pub(super) fn check_heap_access(&mut self, address: u16, writes: bool) {
        let (heap, at) = (&self.sanitizer.heap, u32::from(address));
        let is_stack = self.sanitizer.stack.task().is_none() && address >= self.cpu.sp;
        let in_use = |address: u32| heap.at(address).filter(|block| block.freed.is_none()).cloned();
        let misuse = if is_stack {
            None
        } else if self.cpu.traps(address) & trap::FREED != 0 {
            heap.at(at).map(|block| Misuse::UseAfterFree { block: block.clone(), writes })
        } else {
            let below = (1..=HEADER).find_map(|gap| in_use(at - gap)).map(|block| (block, true));
            let above = || (1..=HEADER).find_map(|gap| in_use(at + gap)).map(|block| (block, false));
            below.or_else(above).map(|(block, upwards)| Misuse::BlockOverflow { block, upwards })
        };
        match misuse {
            Some(_) if self.is_walking_the_heap() => {}
            Some(misuse) => self.find_misuse(misuse),
            None => self.cpu.change_traps(at..at + 1, trap::FREED | trap::FENCE, 0),
        }
    }

    /// As do the routines that add up free memory, or paint it to measure the stack.
    fn is_walking_the_heap(&self) -> bool {
        let roots = &self.sanitizer.outline.allocator_roots;
        let before = self.firmware.program().before(self.site()).take(WALKER_REACH);
        before
            .take_while(|(_, op)| op.kind != Kind::ret)
            .any(|(_, op)| op.kind == Kind::lds && roots.contains(&op.k))
    }
}
