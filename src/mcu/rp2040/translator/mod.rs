//! Turns the Thumb code that runs often into x86-64. The best interpreter that was measured ran a third as fast.
//!
//! It is only a cache. Translated code does the common case of each instruction, and stops short of anything else, such
//! as an access that is not to SRAM or flash, or a block that would pass the limit. The interpreter takes over there,
//! so state and cycles are the same with it or without it. Other hosts only interpret.

mod instructions;
mod trace;

use super::{
    coverage::Coverage,
    cpu::{Cpu, Exit, PC},
    flash::Flash,
    memory::{Direct, RAM},
};
use memmap2::{Mmap, MmapMut};
use std::collections::HashMap;

/// How often the interpreter comes to an address before it is translated.
const HOT: u8 = 24;
const ARENA_BYTES: usize = 8 << 20;
/// Of the table that translated code finds its way by. An address's place in it is its low bits.
const SLOTS: usize = 1 << 16;

/// Why translated code returned.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
enum Return {
    /// It has no translation in its table for where it is going.
    Unknown,
    /// The next instruction is for the interpreter.
    Interpret,
    /// The next block does not fit before the limit.
    Limit,
    /// The code in SRAM is no longer what was translated.
    Stale,
}

/// All that translated code can reach.
struct Frame {
    cpu: *mut Cpu,
    ram: *mut u8,
    /// The start of flash, and how much of it can be read there.
    flash: *const u8,
    flash_bytes: u32,
    guard_start: u32,
    guard_bytes: u32,
    /// Of the bytes whose writers are recorded. Code that is translated while there are none never reads it.
    marks: *const u8,
    table: *const u32,
    arena: *const u8,
    /// Cycles to the limit.
    left: i64,
}

struct Cache {
    /// It is writable only while nothing runs from it, and absent if the system has refused to make it executable.
    arena: Option<Mmap>,
    used: usize,
    stubs: trace::Stubs,
    /// Where in the arena each address's translation is.
    traces: HashMap<u32, u32>,
    table: Vec<u32>,
    heat: Vec<u8>,
    /// What the translations take for granted: the state of the flash, and whether there is a guard, or any mark.
    flash_state: (u64, bool),
    is_guarded: bool,
    has_marks: bool,
}

#[derive(Default)]
pub struct Translator {
    cache: Option<Box<Cache>>,
    pub is_off: bool,
}

impl Clone for Translator {
    fn clone(&self) -> Self {
        Self { cache: None, is_off: self.is_off }
    }
}

fn slot(pc: u32) -> usize {
    pc as usize / 2 % SLOTS
}

fn state_of(flash: &Flash) -> (u64, bool) {
    (flash.writes, flash.is_mapped())
}

impl Translator {
    pub fn forget(&mut self) {
        self.cache = None;
    }

    /// As [`Cpu::run`].
    #[inline]
    pub fn run(&mut self, cpu: &mut Cpu, memory: &mut Direct, coverage: &mut Coverage, limit: u64) -> Exit {
        if !cfg!(target_arch = "x86_64")
            || self.is_off
            || !memory.guard.is_empty() && memory.guard.start < RAM.start
        {
            return interpret(cpu, memory, coverage, limit);
        }
        let cache = self.cache.get_or_insert_with(Cache::new);
        let has_marks = memory.writers.marks().is_some();
        if cache.flash_state != state_of(memory.flash)
            || !cache.is_guarded && !memory.guard.is_empty()
            || cache.has_marks != has_marks
        {
            cache.flash_state = state_of(memory.flash);
            cache.has_marks = has_marks;
            cache.is_guarded |= !memory.guard.is_empty();
            cache.clear();
        }
        while cpu.cycle < limit {
            let exit = match cache
                .find(cpu.r[PC], memory, coverage)
                .map(|trace| cache.enter(trace, cpu, memory, limit))
            {
                None => run_to_a_jump(cpu, memory, coverage, limit),
                Some(Return::Limit) => return interpret(cpu, memory, coverage, limit),
                Some(Return::Interpret) if cpu.cycle < limit => {
                    interpret(cpu, memory, coverage, cpu.cycle + 1)
                }
                Some(Return::Interpret | Return::Unknown) => continue,
                Some(Return::Stale) => {
                    cache.clear();
                    continue;
                }
            };
            if exit != Exit::Limit {
                return exit;
            }
        }
        Exit::Limit
    }
}

/// While writers are recorded, instructions run one at a time, so that each store's own registers are at hand.
#[inline(always)]
fn interpret(cpu: &mut Cpu, memory: &mut Direct, coverage: &mut Coverage, limit: u64) -> Exit {
    if memory.writers.marks().is_none() {
        return coverage.interpret(cpu, memory, limit);
    }
    let mut exit = Exit::Limit;
    while exit == Exit::Limit && cpu.cycle < limit {
        let pc = cpu.r[PC];
        exit = coverage.interpret(cpu, memory, cpu.cycle + 1);
        if memory.writers.has_unplaced() {
            memory.writers.place(*cpu, pc, memory.ram);
        }
    }
    exit
}

fn run_to_a_jump(cpu: &mut Cpu, memory: &mut Direct, coverage: &mut Coverage, limit: u64) -> Exit {
    loop {
        let next = cpu.r[PC].wrapping_add(2);
        let exit = interpret(cpu, memory, coverage, cpu.cycle + 1);
        if exit != Exit::Limit || cpu.r[PC] != next || cpu.cycle >= limit {
            return exit;
        }
    }
}

impl Cache {
    fn new() -> Box<Self> {
        let (bytes, stubs) = trace::stubs();
        let mut cache = Box::new(Self {
            arena: MmapMut::map_anon(ARENA_BYTES).and_then(MmapMut::make_exec).ok(),
            used: 0,
            stubs,
            traces: HashMap::new(),
            table: vec![0; SLOTS],
            heat: vec![0; SLOTS],
            flash_state: (0, false),
            is_guarded: false,
            has_marks: false,
        });
        cache.append(&bytes);
        cache
    }

    fn clear(&mut self) {
        for (pc, _) in self.traces.drain() {
            (self.table[slot(pc)], self.heat[slot(pc)]) = (0, 0);
        }
        self.used = self.stubs.end;
    }

    fn append(&mut self, code: &[u8]) -> Option<()> {
        let mut arena = self.arena.take()?.make_mut().ok()?;
        arena[self.used..][..code.len()].copy_from_slice(code);
        self.used = (self.used + code.len()).next_multiple_of(16);
        self.arena = Some(arena.make_exec().ok()?);
        Some(())
    }

    /// Where the translation of an address is, if it has one by now.
    #[inline]
    fn find(&mut self, pc: u32, memory: &mut Direct, coverage: &Coverage) -> Option<usize> {
        let trace = self.table[slot(pc)] as usize;
        if trace != 0 && trace::address_of(self.arena.as_ref()?, trace) == pc {
            return Some(trace);
        }
        let heat = &mut self.heat[slot(pc)];
        *heat = heat.saturating_add(1);
        if *heat < HOT { None } else { self.find_or_translate(pc, memory, coverage) }
    }

    fn find_or_translate(&mut self, pc: u32, memory: &mut Direct, coverage: &Coverage) -> Option<usize> {
        self.arena.as_ref()?;
        if !self.traces.contains_key(&pc) {
            if self.used + trace::MAX_BYTES > ARENA_BYTES {
                self.clear();
            }
            let (code, trace) = (trace::translate(pc, memory, self, coverage)?, self.used);
            self.append(&code)?;
            self.traces.insert(pc, trace as u32);
        }
        self.table[slot(pc)] = self.traces[&pc];
        Some(self.table[slot(pc)] as usize)
    }

    #[inline]
    fn enter(&self, trace: usize, cpu: &mut Cpu, memory: &mut Direct, limit: u64) -> Return {
        let Some(arena) = &self.arena else { return Return::Limit };
        let budget = (limit - cpu.cycle).min(i64::MAX as u64) as i64;
        let mut frame = Frame {
            cpu,
            ram: memory.ram.as_mut_ptr(),
            flash: memory.first_chunk.as_ptr(),
            flash_bytes: memory.first_chunk.len() as u32,
            guard_start: memory.guard.start,
            guard_bytes: memory.guard.len() as u32,
            marks: memory.writers.marks().map_or(std::ptr::null(), |marks| marks.as_ptr()),
            table: self.table.as_ptr(),
            arena: arena.as_ptr(),
            left: budget,
        };
        let why = call(&arena[self.stubs.enter..], &mut frame, &arena[trace..]);
        cpu.cycle += (budget - frame.left) as u64;
        why
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn call(stub: &[u8], frame: &mut Frame, trace: &[u8]) -> Return {
    type Stub = unsafe extern "sysv64" fn(*mut Frame, *const u8) -> Return;
    // SAFETY: the stub and all that it can jump to were made by `trace`, and keep to this signature. They touch only what
    // the frame points to, which the caller has borrowed, and check each of the firmware's addresses against its length.
    unsafe { std::mem::transmute::<*const u8, Stub>(stub.as_ptr())(frame, trace.as_ptr()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn call(_: &[u8], _: &mut Frame, _: &[u8]) -> Return {
    Return::Limit
}
