//! A trace is the blocks that follow each other from one address, up to a branch that is always taken.
//!
//! While translated code runs, r0 to r7 are in the host's r8 to r15, and the other registers and the flags in the `Cpu`.
//! RAX, RCX and RDX are free, but that RDX takes the program counter from one trace to another.

use super::{
    Cache, Frame, Return, SLOTS,
    instructions::{ALL_FLAGS, HostFlags, Step},
};
use crate::mcu::rp2040::{
    coverage::Coverage,
    cpu::{Cpu, Memory, PC},
    memory::{Direct, RAM, XIP_BASE},
};
use crate::mcu::x86::{Arithmetic::*, Operand::*, *};
use std::mem::offset_of;

pub const CPU: Gpr = RBX;
pub const LEFT: Gpr = RBP;
pub const SRAM: Gpr = RSI;
pub const FRAME: Gpr = RDI;
const CALLEE_SAVED: [Gpr; 6] = [RBX, RBP, 12, 13, 14, 15];

const MAX_BLOCK: usize = 24;
const MAX_BLOCKS: usize = 8;
/// More than the longest trace takes.
pub const MAX_BYTES: usize = MAX_BLOCKS * MAX_BLOCK * 512;
/// A trace begins by checking that it is the one wanted: `cmp edx, address`, and a jump.
const ADDRESS_OFFSET: usize = 2;
const CHECK_BYTES: usize = 12;

/// Where the code that all traces share is. The table's zero leads to the start, which returns `Unknown`.
#[derive(Clone, Copy)]
pub struct Stubs {
    leave: usize,
    pub enter: usize,
    pub end: usize,
}

/// Where one of the firmware's registers is.
pub fn guest(number: usize) -> Operand {
    if number < 8 { Register(8 + number as u8) } else { saved(number) }
}

fn saved(number: usize) -> Operand {
    at(CPU, offset_of!(Cpu, r) + 4 * number)
}

pub fn stubs() -> (Vec<u8>, Stubs) {
    let mut asm = Assembler::new(0);
    asm.mov(Size::Word, Register(RAX), Immediate(Return::Unknown as u32));
    let leave = asm.here();
    (0..8).for_each(|number| asm.mov(Size::Word, saved(number), guest(number)));
    asm.mov(Size::Word, saved(PC), Register(RDX));
    asm.mov(Size::Long, at(FRAME, offset_of!(Frame, left)), Register(LEFT));
    CALLEE_SAVED.into_iter().rev().for_each(|register| asm.pop(register));
    asm.ret();

    let enter = asm.here();
    CALLEE_SAVED.into_iter().for_each(|register| asm.push(register));
    asm.mov(Size::Long, Register(RAX), Register(RSI));
    for (register, offset) in
        [(CPU, offset_of!(Frame, cpu)), (SRAM, offset_of!(Frame, ram)), (LEFT, offset_of!(Frame, left))]
    {
        asm.mov(Size::Long, Register(register), at(FRAME, offset));
    }
    (0..8).for_each(|number| asm.mov(Size::Word, guest(number), saved(number)));
    asm.mov(Size::Word, Register(RDX), saved(PC));
    asm.jump_through(RAX);
    let end = asm.here().next_multiple_of(16);
    (asm.bytes, Stubs { leave, enter, end })
}

/// The address that a trace is the translation of.
#[inline]
pub fn address_of(arena: &[u8], trace: usize) -> u32 {
    arena[trace + ADDRESS_OFFSET..].first_chunk().map_or(1, |&bytes| u32::from_le_bytes(bytes))
}

/// A way out that is seldom taken, and so is put after the rest.
struct SideExit {
    jumps: Vec<Forward>,
    pc: u32,
    /// What the block was charged for this instruction and those after it.
    refund: u32,
    why: Return,
}

/// A load whose address, less that of SRAM and rotated, is in ECX and is not in SRAM.
struct FlashLoad {
    jump: Forward,
    resume: usize,
    exit: usize,
    target: Gpr,
    size: Size,
    is_signed: bool,
}

pub struct Builder<'a, 'm> {
    pub asm: Assembler,
    pub memory: &'a mut Direct<'m>,
    cache: &'a Cache,
    start: u32,
    side_exits: Vec<SideExit>,
    flash_loads: Vec<FlashLoad>,
    /// Of the instruction in hand: its address, the flags that anything after it can see, and those it reads and writes.
    pub pc: u32,
    pub live: u8,
    pub reads: u8,
    pub writes: u8,
    pub host_flags: HostFlags,
}

/// What a first pass over an instruction has learnt.
struct Planned {
    pc: u32,
    step: Step,
    reads: u8,
    writes: u8,
}

/// There is nothing to translate where no code can be fetched, nor where coverage has yet to see it run.
pub fn translate(start: u32, memory: &mut Direct, cache: &Cache, coverage: &Coverage) -> Option<Vec<u8>> {
    memory.fetch(start)?;
    let mut builder = Builder::new(start, memory, cache);
    if builder.is_awaited(start, coverage) {
        return None;
    }
    builder.asm.bytes.extend([0x81, 0xfa].into_iter().chain(start.to_le_bytes()));
    builder.asm.jump(Some(Condition::EQUAL.negated()), 0);
    let mut next = Some(start);
    for _ in 0..MAX_BLOCKS {
        next = next.and_then(|pc| builder.block(pc));
        if next.is_none_or(|pc| cache.traces.contains_key(&pc) || builder.is_awaited(pc, coverage)) {
            break;
        }
    }
    if let Some(pc) = next {
        builder.go_to(pc);
    }
    builder.finish();
    Some(builder.asm.bytes)
}

impl<'a, 'm> Builder<'a, 'm> {
    fn new(start: u32, memory: &'a mut Direct<'m>, cache: &'a Cache) -> Self {
        Self {
            asm: Assembler::new(cache.used),
            memory,
            cache,
            start,
            side_exits: Vec::new(),
            flash_loads: Vec::new(),
            pc: start,
            live: ALL_FLAGS,
            reads: 0,
            writes: 0,
            host_flags: HostFlags::Unknown,
        }
    }

    /// Translates a block for nothing but to learn its length, its cycles, and the flags that it uses.
    fn plan(&mut self, mut pc: u32) -> Vec<Planned> {
        let mut trial = Builder::new(self.start, self.memory, self.cache);
        let mut plan: Vec<Planned> = Vec::new();
        while plan.len() < MAX_BLOCK && plan.last().is_none_or(|last| !last.step.ends_block) {
            let step = trial.begin_instruction(pc, 0);
            plan.push(Planned { pc, step, reads: trial.reads, writes: trial.writes });
            pc = pc.wrapping_add(step.bytes);
        }
        plan
    }

    /// Whether the block at `pc` has an instruction that the interpreter must be the first to run.
    fn is_awaited(&mut self, pc: u32, coverage: &Coverage) -> bool {
        coverage.is_on() && self.plan(pc).iter().any(|planned| coverage.awaits(planned.pc))
    }

    fn begin_instruction(&mut self, pc: u32, refund: u32) -> Step {
        (self.pc, self.reads, self.writes) = (pc, 0, 0);
        self.side_exits.push(SideExit { jumps: Vec::new(), pc, refund, why: Return::Interpret });
        self.instruction().unwrap_or_else(|| {
            self.interpret_if(None);
            Step { bytes: 0, cycles: 0, ends_block: true, goes_on: false }
        })
    }

    /// Gives the address after it, if it can be reached.
    fn block(&mut self, start: u32) -> Option<u32> {
        let plan = self.plan(start);
        let last = plan.last()?;
        let (end, mut cycles) =
            (last.pc.wrapping_add(last.step.bytes), plan.iter().map(|planned| planned.step.cycles).sum());
        if RAM.contains(&start) {
            self.check_code(start, end);
        }
        self.asm.arithmetic(Sub, Size::Long, Register(LEFT), Immediate(cycles));
        let jumps = vec![self.asm.jump_forward(Some(Condition::LESS))];
        self.side_exits.push(SideExit { jumps, pc: start, refund: cycles, why: Return::Limit });
        self.host_flags = HostFlags::Unknown;
        for (index, planned) in plan.iter().enumerate() {
            self.live = plan[index + 1..]
                .iter()
                .rev()
                .fold(ALL_FLAGS, |live, later| live & !later.writes | later.reads);
            cycles -= self.begin_instruction(planned.pc, cycles).cycles;
        }
        last.step.goes_on.then_some(end)
    }

    /// Code in SRAM compares itself with what was translated, so that no store has to look out for it.
    fn check_code(&mut self, start: u32, end: u32) {
        let mut jumps = Vec::new();
        for address in (start..end).step_by(4) {
            let offset = (address - RAM.start) as usize;
            let (size, bytes) = if address + 4 <= end { (Size::Word, 4) } else { (Size::Half, 2) };
            let code =
                crate::mcu::rp2040::memory::read_le(self.memory.ram, offset, bytes).unwrap_or_default();
            self.asm.extend(RAX, at(SRAM, offset), size, false);
            self.asm.arithmetic(Cmp, Size::Word, Register(RAX), Immediate(code));
            jumps.push(self.asm.jump_forward(Some(Condition::EQUAL.negated())));
        }
        self.side_exits.push(SideExit { jumps, pc: start, refund: 0, why: Return::Stale });
        self.side_exits.push(SideExit { jumps: Vec::new(), pc: start, refund: 0, why: Return::Interpret });
        self.asm.mov(Size::Word, Register(RCX), Immediate(start - RAM.start));
        self.check_guard(0);
    }

    /// Leaves the instruction in hand to the interpreter. Nothing of it may have been done yet.
    pub fn interpret_if(&mut self, condition: Option<Condition>) {
        self.reads = ALL_FLAGS;
        let jump = self.asm.jump_forward(condition);
        self.side_exits.last_mut().expect("each instruction has a side exit").jumps.push(jump);
    }

    /// Of the address that is `offset` past the one in ECX.
    fn check_guard(&mut self, offset: u32) {
        if self.cache.is_guarded {
            self.asm.lea(RAX, Memory(RCX, None, (RAM.start + offset) as i32));
            self.asm.arithmetic(Sub, Size::Word, Register(RAX), at(FRAME, offset_of!(Frame, guard_start)));
            self.asm.arithmetic(Cmp, Size::Word, Register(RAX), at(FRAME, offset_of!(Frame, guard_bytes)));
            self.interpret_if(Some(Condition::BELOW));
        }
    }

    /// Turns the offset into SRAM in ECX into an index, and compares it with the last at which `count` items fit.
    /// One that is not aligned has its low bits rotated to the top.
    fn index_sram(&mut self, size: Size, count: u32) {
        self.check_guard(0);
        if count > 1 {
            self.check_guard(4 * (count - 1));
        }
        self.asm.shift(Shift::Ror, Size::Word, RCX, Some(size as u32));
        self.asm.arithmetic(
            Cmp,
            Size::Word,
            Register(RCX),
            Immediate((RAM.len() as u32 >> size as u32) - count),
        );
    }

    /// Checks that `count` items from the offset in ECX are in SRAM, and gives where each is.
    pub fn sram_items(&mut self, size: Size, count: u32) -> impl Fn(usize) -> Operand + use<> {
        self.index_sram(size, count);
        self.interpret_if(Some(Condition::ABOVE));
        move |index| Memory(SRAM, Some((RCX, size as u32)), 4 * index as i32)
    }

    /// Leaves a store to those items to the interpreter, if the writer of any of their bytes is recorded.
    pub fn check_marks(&mut self, size: Size, count: u32) {
        if self.cache.has_marks {
            self.asm.mov(Size::Long, Register(RAX), at(FRAME, offset_of!(Frame, marks)));
            for index in 0..count as i32 {
                self.asm.arithmetic(
                    Cmp,
                    size,
                    Memory(RAX, Some((RCX, size as u32)), 4 * index),
                    Immediate(0),
                );
                self.interpret_if(Some(Condition::EQUAL.negated()));
            }
        }
    }

    /// Loads from the offset in ECX, in SRAM or in flash.
    pub fn load_item(&mut self, target: Gpr, size: Size, is_signed: bool) {
        self.index_sram(size, 1);
        self.reads = ALL_FLAGS;
        let jump = self.asm.jump_forward(Some(Condition::ABOVE));
        self.asm.extend(target, Memory(SRAM, Some((RCX, size as u32)), 0), size, is_signed);
        let (resume, exit) = (self.asm.here(), self.side_exits.len() - 1);
        self.flash_loads.push(FlashLoad { jump, resume, exit, target, size, is_signed });
    }

    pub fn go_to(&mut self, pc: u32) {
        let known = self.cache.traces.get(&pc).map(|&trace| trace as usize);
        if let Some(trace) = known.or((pc == self.start).then_some(self.cache.used)) {
            return self.asm.jump(None, trace + CHECK_BYTES);
        }
        self.asm.mov(Size::Word, Register(RDX), Immediate(pc));
        self.go_to_edx();
    }

    pub fn go_to_edx(&mut self) {
        self.asm.mov(Size::Word, Register(RAX), Register(RDX));
        self.asm.arithmetic(And, Size::Word, Register(RAX), Immediate(2 * (SLOTS as u32 - 1)));
        self.asm.mov(Size::Long, Register(RCX), at(FRAME, offset_of!(Frame, table)));
        self.asm.mov(Size::Word, Register(RAX), Memory(RCX, Some((RAX, 1)), 0));
        self.asm.arithmetic(Add, Size::Long, Register(RAX), at(FRAME, offset_of!(Frame, arena)));
        self.asm.jump_through(RAX);
    }

    fn finish(&mut self) {
        let asm = &mut self.asm;
        for FlashLoad { jump, resume, exit, target, size, is_signed } in self.flash_loads.drain(..) {
            asm.land(jump);
            asm.shift(Shift::Rol, Size::Word, RCX, Some(size as u32));
            asm.arithmetic(Add, Size::Word, Register(RCX), Immediate(RAM.start - XIP_BASE));
            asm.shift(Shift::Ror, Size::Word, RCX, Some(size as u32));
            asm.mov(Size::Word, Register(RAX), at(FRAME, offset_of!(Frame, flash_bytes)));
            asm.shift(Shift::Shr, Size::Word, RAX, Some(size as u32));
            asm.arithmetic(Cmp, Size::Word, Register(RCX), Register(RAX));
            self.side_exits[exit].jumps.push(asm.jump_forward(Some(Condition::BELOW.negated())));
            asm.mov(Size::Long, Register(RAX), at(FRAME, offset_of!(Frame, flash)));
            asm.extend(target, Memory(RAX, Some((RCX, size as u32)), 0), size, is_signed);
            asm.jump(None, resume);
        }
        for SideExit { jumps, pc, refund, why } in
            self.side_exits.drain(..).filter(|exit| !exit.jumps.is_empty())
        {
            jumps.into_iter().for_each(|jump| asm.land(jump));
            asm.arithmetic(Add, Size::Long, Register(LEFT), Immediate(refund));
            asm.mov(Size::Word, Register(RDX), Immediate(pc));
            asm.mov(Size::Word, Register(RAX), Immediate(why as u32));
            asm.jump(None, self.cache.stubs.leave);
        }
    }
}
