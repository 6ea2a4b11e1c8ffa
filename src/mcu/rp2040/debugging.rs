//! What a debugger needs: breakpoints, watchpoints, single steps, and a hand on registers and memory.
//! With any of them set, instructions run one at a time, and take the same cycles and turns as ever.

use super::{
    Rp2040,
    bus::Master,
    cpu::{Cpu, Exit, Flags, Memory, PC, SP},
    memory::XIP,
};
use crate::mcu::{Stop, Trap, Watchpoint};

/// Where to stop.
#[derive(Clone, Debug, Default)]
pub struct Traps {
    pub breakpoints: Vec<u32>,
    pub watchpoints: Vec<Watchpoint>,
    /// After this core's next instruction. An interrupt that comes first is run through.
    pub step: Option<usize>,
    /// The debugger takes the other core to be standing still, and cannot be told of its traps.
    pub only_step: bool,
}

impl Traps {
    fn apply_to(&self, core: usize) -> bool {
        !self.only_step || self.step.is_none_or(|stepped| stepped == core)
    }
}

#[derive(Clone)]
pub struct Debugging {
    traps: Traps,
    /// Each core's program counter and stack pointer as it was resumed, until that instruction has run.
    resumed_at: [Option<(u32, u32)>; 2],
    sprung: Option<(usize, Trap)>,
}

struct Watched<'a, M> {
    memory: &'a mut M,
    watchpoints: &'a [Watchpoint],
    hit: Option<&'a Watchpoint>,
}

impl<M: Memory> Watched<'_, M> {
    fn note(&mut self, address: u32, bytes: u32, writes: bool) {
        self.hit = self.hit.or(self.watchpoints.iter().find(|watch| {
            let overlaps =
                address < watch.addresses.end && watch.addresses.start < address.saturating_add(bytes);
            overlaps && if writes { watch.writes } else { watch.reads }
        }));
    }
}

impl<M: Memory> Memory for Watched<'_, M> {
    fn fetch(&mut self, address: u32) -> Option<u16> {
        self.memory.fetch(address)
    }

    fn load<const BYTES: u32>(&mut self, address: u32) -> Option<u32> {
        self.memory.load::<BYTES>(address).inspect(|_| self.note(address, BYTES, false))
    }

    fn store<const BYTES: u32>(&mut self, address: u32, value: u32) -> Option<()> {
        self.memory.store::<BYTES>(address, value).inspect(|()| self.note(address, BYTES, true))
    }
}

impl Debugging {
    /// Whether a trap has sprung, or does at this program counter and stack pointer.
    pub fn stops_before(&mut self, core: usize, at: (u32, u32)) -> bool {
        if self.traps.breakpoints.contains(&at.0)
            && self.traps.apply_to(core)
            && self.resumed_at[core] != Some(at)
        {
            self.sprung.get_or_insert((core, Trap::Breakpoint));
        }
        self.sprung.is_some()
    }

    /// Runs an instruction, watching what it touches.
    pub fn step(&mut self, core: usize, cpu: &mut Cpu, memory: &mut impl Memory) -> Exit {
        let watchpoints = if self.traps.apply_to(core) { &self.traps.watchpoints[..] } else { &[] };
        let mut watched = Watched { memory, watchpoints, hit: None };
        let exit = cpu.step(&mut watched);
        if let Some(watchpoint) = watched.hit.filter(|_| exit != Exit::Refused) {
            self.sprung = Some((core, Trap::Watchpoint(watchpoint.clone())));
        }
        exit
    }

    /// The core has run the instruction that it was at, with the stack pointer that it had.
    pub fn note_progress(&mut self, core: usize, from: (u32, u32)) {
        if self.resumed_at[core].take_if(|at| *at == from).is_some() && self.traps.step == Some(core) {
            self.sprung.get_or_insert((core, Trap::Step));
        }
    }
}

impl Rp2040 {
    /// Goes on from a breakpoint, or from wherever the firmware is, until one of `traps`.
    pub fn resume(&mut self, traps: Traps) {
        self.bus.cx.stop.take_if(|stop| *stop == Stop::Breakpoint);
        // The other core may have come to a breakpoint that has not been told yet.
        let stopped = self.trap().map(|(core, _)| core);
        let resumed_at = [0, 1].map(|number| {
            let cpu = &self.cores[number].cpu;
            (stopped.is_none_or(|core| core == number) || traps.step == Some(number))
                .then_some((cpu.r[PC], cpu.r[SP]))
        });
        let is_armed = traps.step.is_some() || !traps.breakpoints.is_empty() || !traps.watchpoints.is_empty();
        self.debugging = is_armed.then(|| Box::new(Debugging { traps, resumed_at, sprung: None }));
    }

    /// The core that stopped, and why.
    pub fn trap(&self) -> Option<(usize, &Trap)> {
        self.debugging.as_ref()?.sprung.as_ref().map(|(core, trap)| (*core, trap))
    }

    /// r0 to r15, and xPSR.
    pub fn registers(&self, core: usize) -> [u32; 17] {
        let cpu = &self.cores[core].cpu;
        let mut registers = [cpu.xpsr(); 17];
        registers[..16].copy_from_slice(&cpu.r);
        registers[PC] &= !1;
        registers
    }

    pub fn set_registers(&mut self, core: usize, [registers @ .., xpsr]: [u32; 17]) {
        if registers[PC] != self.cores[core].cpu.r[PC] {
            self.resume_core(core);
        }
        let cpu = &mut self.cores[core].cpu;
        cpu.r = registers;
        cpu.r[PC] &= !1;
        cpu.flags = Flags::from_apsr(xpsr);
    }

    /// A byte as that core would read it.
    pub fn peek_as(&self, core: usize, address: u32) -> Option<u8> {
        self.bus
            .peek(Master::Core { number: core, ipsr: self.cores[core].cpu.ipsr }, address, 1)
            .map(|byte| byte as u8)
    }

    /// Writes as that core would, but to flash as a programmer would. Says whether there is such an address.
    pub fn poke_as(&mut self, core: usize, address: u32, bytes: &[u8]) -> bool {
        if XIP.contains(&address) {
            self.bus.cx.flash.load(address & 0xff_ffff, bytes);
            return true;
        }
        let master = Master::Core { number: core, ipsr: self.cores[core].cpu.ipsr };
        let size = if (address | bytes.len() as u32).is_multiple_of(4) { 4 } else { 1 };
        let written = bytes.chunks(size as usize).zip(0..).try_for_each(|(part, index)| {
            let value = super::memory::read_le(part, 0, size)?;
            self.bus.write(master, address.checked_add(size * index)?, size, value)
        });
        self.after_activity();
        self.bus.writers.note_other(address, bytes.len() as u32, "the debugger");
        written.is_some()
    }

    pub(super) fn stop_if_trapped(&mut self) {
        if self.trap().is_some() {
            self.bus.cx.halt(Stop::Breakpoint);
        }
    }
}
