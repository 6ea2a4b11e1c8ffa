//! Runs a copy of a core ahead, to see what it would do. It is refused whatever would leave a trace outside RAM.

use super::{
    access::Requester,
    blocks::Block,
    bus::{Bus, lanes, wait_states},
    cpu::{Cpu, Exit, Memory, PC},
    memory::{RAM, XIP_BASE, load_item},
    peripherals::{sio, timer::Reading},
    system::mpu::Access,
    writers::marked,
};
use std::collections::BTreeMap;

/// Room for this many is made at once, which is enough for most loops.
const USUAL_WORDS: usize = 32;

/// A load or store of the last instruction.
#[derive(Clone, Copy)]
pub struct Accessed {
    pub address: u32,
    pub bytes: u32,
    /// The timer's count, if this read its low half.
    pub count: Option<u64>,
}

pub struct Rehearsal<'a> {
    bus: &'a Bus,
    requester: Requester,
    /// Whether only alignment can be held against an access.
    is_trusted: bool,
    /// The flash round where it began, and where that begins.
    flash: (u32, &'a [u8]),
    cycle: u64,
    pc: u32,
    fetched: [u16; 2],
    wait_states: i64,
    /// The words of RAM that it has written, with what they hold.
    pub written: Vec<(u32, u32)>,
    /// The lowest and highest of their addresses.
    span: (u32, u32),
    /// When it last wrote each byte whose writers are recorded.
    pub recorded: BTreeMap<usize, u64>,
    /// The words of RAM that it has read, if asked for.
    pub read: Option<Vec<u32>>,
    pub spinlocks: u32,
    pub uses_spinlocks: bool,
    /// Whether it has read one of the chip's registers.
    pub polls: bool,
    /// The timer's count when it was first read, if it was.
    pub first_count: Option<u64>,
    pub accessed: Vec<Accessed>,
}

impl<'a> Rehearsal<'a> {
    pub fn new(bus: &'a Bus, core: usize, cpu: &Cpu) -> Self {
        Self {
            bus,
            requester: Requester::new(core, cpu),
            is_trusted: cpu.is_privileged() && bus.mpus[core].is_off(),
            flash: bus
                .cx
                .flash
                .mapped_chunk(cpu.r[PC])
                .or(bus.cx.flash.mapped_chunk(XIP_BASE))
                .unwrap_or_default(),
            cycle: cpu.cycle,
            pc: 0,
            fetched: [0; 2],
            wait_states: 0,
            written: Vec::with_capacity(USUAL_WORDS),
            span: (u32::MAX, 0),
            recorded: BTreeMap::new(),
            read: None,
            spinlocks: bus.sio.spinlocks,
            uses_spinlocks: false,
            polls: false,
            first_count: None,
            accessed: Vec::with_capacity(USUAL_WORDS),
        }
    }

    /// Gives the instruction's halfwords, if it could be run.
    #[inline(always)]
    pub fn step(&mut self, cpu: &mut Cpu) -> Option<[u16; 2]> {
        (self.cycle, self.pc, self.wait_states) = (cpu.cycle, cpu.r[PC], 0);
        self.accessed.clear();
        let exit = cpu.step_inline(self);
        cpu.cycle = cpu.cycle.saturating_add_signed(self.wait_states);
        let goes_on = exit == Exit::Limit
            || exit == Exit::Unmasked && !self.bus.cx.nvics[self.requester.core].has_requests();
        goes_on.then_some(self.fetched)
    }

    #[inline(always)]
    fn place_of(&self, address: u32) -> Option<usize> {
        let may_be_written = (self.span.0..=self.span.1).contains(&address);
        may_be_written.then(|| self.written.iter().position(|&(at, _)| at == address))?
    }

    #[inline(always)]
    fn read_ram(&mut self, address: u32, bytes: u32) -> u32 {
        let at = address & !3;
        if let Some(read) = &mut self.read {
            read.push(at);
        }
        let word = self.place_of(at).map_or_else(|| self.bus.ram.word(at), |place| self.written[place].1);
        lanes(word, address, bytes)
    }

    #[inline(always)]
    fn check(&self, access: Access, address: u32, bytes: u32) -> Option<()> {
        let is_plain = self.is_trusted && address.is_multiple_of(bytes);
        (is_plain || self.requester.check(self.bus, access, address, bytes).is_ok()).then_some(())
    }

    #[inline(always)]
    fn note(&mut self, access: Access, address: u32, bytes: u32) -> Option<()> {
        self.check(access, address, bytes)?;
        self.accessed.push(Accessed { address, bytes, count: None });
        Some(())
    }

    fn wait_for(&mut self, address: u32, writes: bool) {
        self.wait_states = (self.wait_states + wait_states(address, writes)).max(-1);
    }

    #[inline(never)]
    fn load_from_bus(&mut self, address: u32, bytes: u32) -> Option<u32> {
        self.wait_for(address, false);
        self.polls |= address >> 28 >= 4;
        let master = self.requester.master();
        if let Some(lock) = self.spinlock(address, bytes) {
            let claimed = lock & !self.spinlocks;
            self.spinlocks |= lock;
            Some(claimed)
        } else if address >> 28 == 2 || address == sio::BASE + sio::GPIO_IN && self.bus.doubtful_inputs() != 0
        {
            None
        } else if self.bus.is_steady(master, address) {
            self.bus.peek(master, address, bytes)
        } else if bytes == 4
            && Block::at(address) == Some(Block::Timer)
            && !self.bus.is_in_reset(Block::Timer)
        {
            self.read_timer(address)
        } else {
            None
        }
    }

    fn spinlock(&mut self, address: u32, bytes: u32) -> Option<u32> {
        let offset = address.wrapping_sub(sio::BASE);
        let is_lock = bytes == 4 && (sio::SPINLOCK0..sio::END).contains(&offset);
        self.uses_spinlocks |= is_lock;
        is_lock.then(|| sio::spinlock(offset))
    }

    fn read_timer(&mut self, address: u32) -> Option<u32> {
        let reading = self.bus.blocks.timer.reading(&self.bus.cx, address & 0xffc, self.cycle)?;
        let (Reading::Low(count) | Reading::High(count)) = reading;
        self.first_count.get_or_insert(count);
        if let Reading::High(_) = reading {
            return Some((count >> 32) as u32);
        }
        self.accessed.last_mut()?.count = Some(count);
        Some(count as u32)
    }
}

impl Memory for Rehearsal<'_> {
    #[inline(always)]
    fn fetch(&mut self, address: u32) -> Option<u16> {
        self.check(Access::Fetch, address, 2)?;
        let op = match load_item::<2>(self.flash.1, address, self.flash.0) {
            Some(op) => op as u16,
            None if RAM.contains(&address) => self.read_ram(address, 2) as u16,
            None => self.bus.plain_halfword(address)?,
        };
        self.fetched[usize::from(address != self.pc)] = op;
        Some(op)
    }

    #[inline]
    fn load<const BYTES: u32>(&mut self, address: u32) -> Option<u32> {
        self.note(Access::Read, address, BYTES)?;
        if RAM.contains(&address) {
            return Some(self.read_ram(address, BYTES));
        }
        load_item::<BYTES>(self.flash.1, address, self.flash.0).or_else(|| self.load_from_bus(address, BYTES))
    }

    #[inline]
    fn store<const BYTES: u32>(&mut self, address: u32, value: u32) -> Option<()> {
        self.note(Access::Write, address, BYTES)?;
        if !RAM.contains(&address) {
            self.wait_for(address, true);
            self.spinlocks &= !self.spinlock(address, BYTES)?;
            return Some(());
        }
        if let Some(marks) = self.bus.writers.marks() {
            self.recorded.extend(marked(marks, address, BYTES).map(|byte| (byte, self.cycle)));
        }
        let (at, shift) = (address & !3, 8 * (address & 3));
        let mask = u32::MAX >> (32 - 8 * BYTES) << shift;
        let merged = |word: u32| word & !mask | value << shift & mask;
        match self.place_of(at) {
            Some(place) => self.written[place].1 = merged(self.written[place].1),
            None => {
                self.written.push((at, merged(self.bus.ram.word(at))));
                self.span = (self.span.0.min(at), self.span.1.max(at));
            }
        }
        Some(())
    }
}
