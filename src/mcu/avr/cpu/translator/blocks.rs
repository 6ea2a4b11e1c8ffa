//! Cuts a program into blocks, and lays out their code.
//!
//! A block pays for all its cycles as it begins. The arena starts with a table that says, for each word of flash, where
//! its instruction's code is and what the rest of its block costs, so that code can be entered in the middle of one.

use super::{
    arithmetic::guest,
    memory::{DATA, byte_of},
    usage::{Usage, flag, usage},
};
use crate::mcu::{
    avr::{
        chip::Layout,
        cpu::{Cpu, DATA_BYTES, Flags, Kind as K, Op, Program, tag},
    },
    x86::{Arithmetic::*, Operand::*, Size::*, *},
};
use std::mem::offset_of;

// What the host's registers hold. RAX, RCX and RDX are free, but that RDX takes a program counter to the shared code.
pub const CPU: Gpr = RDI;
/// Cycles to the limit.
pub const LEFT: Gpr = RSI;
pub const ORIGINS: Gpr = RBX;
pub const SP: Gpr = RBP;
pub const CARRY: Gpr = 8;
pub const NONZERO: Gpr = 9;
pub const SIGNED: Gpr = 10;
pub const CARRIES: Gpr = 11;
// And its stack.
pub const LIMIT: Operand = Memory(RSP, None, 8);
pub const GUARDS: Operand = Memory(RSP, None, 0);

pub const FLAGS: [(Gpr, usize); 4] = [
    (CARRY, offset_of!(Flags, carry)),
    (NONZERO, offset_of!(Flags, nonzero)),
    (SIGNED, offset_of!(Flags, signed)),
    (CARRIES, offset_of!(Flags, carries)),
];

/// What does not fit before a limit is interpreted, so blocks are kept short.
const MAX_BLOCK: usize = 16;
/// Further from a limit than this, code that stops has not stopped for want of cycles.
pub const MAX_BLOCK_CYCLES: u64 = 4 * MAX_BLOCK as u64 + 1;
const ENTRY_BYTES: usize = 8;
/// LPM reaches this much of flash.
const NEAR_FLASH: usize = 0x1_0000;

/// Where the tables and the code that all blocks share are.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    /// The four flags for each value of the low six bits of SREG.
    pub flags_of_sreg: usize,
    pub flash: usize,
    /// For each address below RAM, whether it is a PORTx.
    is_port: usize,
    /// Returns the exit in EAX.
    leave: usize,
    /// Returns at a boundary, for the interpreter to go on from.
    stop: usize,
    /// Gives the cycles in RCX back, and goes on to `stop`.
    unaffordable: usize,
    dispatch: usize,
}

/// A way out that is seldom taken, and so is put after the rest.
struct SideExit {
    jumps: Vec<Forward>,
    pc: u32,
    /// What the block was charged for what it leaves undone.
    refund: u32,
    way: Way,
    /// For a store, where to go on from if it gives a port the value that it has.
    if_unchanged: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// At the boundary before the instruction.
    Before,
    /// After a one-word instruction, with its access to the address in ECX: the exit's tag, and the register.
    After(u8, u8),
}

pub struct Builder<'a> {
    pub asm: Assembler,
    program: &'a Program,
    pub layout: &'static Layout,
    pub shared: Shared,
    /// For each word, whether an instruction names it as where to go.
    targets: Vec<bool>,
    /// For each word, where the block that begins there is.
    heads: Vec<Option<usize>>,
    jumps: Vec<(Forward, u32)>,
    side_exits: Vec<SideExit>,
    /// Of the instruction in hand: its address, the flags that anything after it can see, its cycles, and those of the
    /// rest of its block.
    pub pc: u32,
    pub live: u8,
    pub cycles: u32,
    pub later_cycles: u32,
    /// What a branch that was not taken has yet to give back.
    pub credit: u32,
}

pub fn field(offset: usize) -> Operand {
    at(CPU, offset)
}

/// Gives the arena, and where in it the code is entered.
pub fn translate(program: &Program) -> (Vec<u8>, usize) {
    let mut builder = Builder::new(program);
    let entrance = builder.add_shared();
    let (mut block, mut pc, mut falls_through) = (Vec::with_capacity(MAX_BLOCK), 0, false);
    while let Some(&op) = program.plain.get(pc as usize) {
        // A delay's turns are quicker to count than to run.
        let is_countdown = program.fused[pc as usize].kind == K::countdown;
        let usage = usage(op, builder.layout.return_address_bytes).filter(|_| !is_countdown);
        if usage.is_none() || builder.targets[pc as usize] || block.len() == MAX_BLOCK {
            falls_through = builder.add_block(&mut block).unwrap_or(falls_through);
        }
        match usage {
            Some(usage) => block.push((pc, op, usage)),
            None if falls_through => builder.add_stop(pc),
            None => {}
        }
        if usage.is_none_or(|usage| usage.ends_block) {
            falls_through = builder.add_block(&mut block).unwrap_or(false);
        }
        pc += program.op(pc).kind.words() as u32;
    }
    assert!(block.is_empty() && !falls_through, "a program ends with erased words");
    builder.finish();
    (builder.asm.bytes, entrance)
}

fn targets(ops: &[Op]) -> Vec<bool> {
    let mut targets = vec![false; ops.len()];
    for (pc, op) in (0..).zip(ops) {
        let target = match op.kind {
            K::cpse | K::sbrc | K::sbrs | K::sbic | K::sbis => pc + 1 + op.k,
            K::rjmp | K::jmp | K::rcall | K::call => op.k,
            kind if kind.is_branch() => op.k,
            _ => continue,
        };
        targets.get_mut(target as usize).into_iter().for_each(|is_target| *is_target = true);
    }
    targets
}

impl<'a> Builder<'a> {
    fn new(program: &'a Program) -> Self {
        let layout = program.chip.layout();
        assert!(usize::from(layout.ram_end) < DATA_BYTES);
        Self {
            asm: Assembler::new(0),
            program,
            layout,
            shared: Shared::default(),
            targets: targets(&program.plain),
            heads: vec![None; program.plain.len()],
            jumps: Vec::new(),
            side_exits: Vec::new(),
            pc: 0,
            live: flag::ALL,
            cycles: 0,
            later_cycles: 0,
            credit: 0,
        }
    }

    /// The part of flash that LPM can read, which repeats if it is smaller than Z's reach.
    pub fn near_flash_bytes(&self) -> usize {
        self.layout.flash_bytes.min(NEAR_FLASH)
    }

    /// Gives the entrance, whose arguments are those that `call` passes.
    fn add_shared(&mut self) -> usize {
        let (words, flash_bytes) = (self.program.plain.len(), self.near_flash_bytes());
        let (asm, shared) = (&mut self.asm, &mut self.shared);
        asm.bytes.reserve(flash_bytes + 64 * words);
        asm.bytes.resize(ENTRY_BYTES * words, 0);
        shared.flags_of_sreg = asm.here();
        for Flags { carry, nonzero, signed, carries } in (0..0x40).map(Flags::from_sreg) {
            asm.bytes.extend([carry, nonzero, signed, carries].into_iter().flat_map(i32::to_le_bytes));
        }
        shared.flash = asm.here();
        asm.bytes.extend(&self.program.flash);
        asm.bytes.resize(shared.flash + flash_bytes, 0xff);

        shared.is_port = asm.here();
        let is_port = |address| self.layout.ports.iter().any(|port| port.address + 2 == address);
        asm.bytes.extend((0..self.layout.ram_start).map(|address| u8::from(is_port(address))));

        shared.unaffordable = asm.here();
        asm.arithmetic(Add, Long, Register(LEFT), Register(RCX));
        shared.stop = asm.here();
        asm.mov(Word, Register(RAX), Immediate(tag::BOUNDARY.into()));
        shared.leave = asm.here();
        asm.mov(Word, field(offset_of!(Cpu, pc)), Register(RDX));
        asm.mov(Half, field(offset_of!(Cpu, sp)), Register(SP));
        for (register, offset) in FLAGS {
            asm.mov(Word, field(offset_of!(Cpu, flags) + offset), Register(register));
        }
        [RCX, RCX, RBP, RBX].into_iter().for_each(|register| asm.pop(register));
        asm.arithmetic(Sub, Long, Register(RCX), Register(LEFT));
        asm.mov(Long, field(offset_of!(Cpu, cycle)), Register(RCX));
        asm.ret();

        let entrance = asm.here();
        [RBX, RBP, LEFT, RCX].into_iter().for_each(|register| asm.push(register));
        asm.arithmetic(Sub, Long, Register(LEFT), field(offset_of!(Cpu, cycle)));
        asm.mov(Long, Register(ORIGINS), Register(RDX));
        for (register, offset) in FLAGS {
            asm.mov(Word, Register(register), field(offset_of!(Cpu, flags) + offset));
        }
        asm.extend(SP, field(offset_of!(Cpu, sp)), Half, false);
        asm.mov(Word, Register(RDX), field(offset_of!(Cpu, pc)));
        shared.dispatch = asm.here();
        self.go_to_edx();
        (0..words as u32).for_each(|pc| self.set_entry(pc, self.shared.stop, 0));
        entrance
    }

    fn set_entry(&mut self, pc: u32, code: usize, cycles: u32) {
        let entry = u64::from(cycles) << 32 | code as u64;
        self.asm.bytes[ENTRY_BYTES * pc as usize..][..ENTRY_BYTES].copy_from_slice(&entry.to_le_bytes());
    }

    /// Empties the list, and says whether its code runs on into what comes next, unless there was nothing in it.
    fn add_block(&mut self, block: &mut Vec<(u32, Op, Usage)>) -> Option<bool> {
        let &(start, ..) = block.first()?;
        self.later_cycles = block.iter().map(|(.., usage)| u32::from(usage.cycles)).sum();
        if self.targets[start as usize] {
            self.give_credit();
            self.heads[start as usize] = Some(self.asm.here());
        }
        let price = self.later_cycles.wrapping_sub(std::mem::take(&mut self.credit));
        self.asm.arithmetic(Sub, Long, Register(LEFT), Immediate(price));
        self.pc = start;
        self.add_side_exit(Condition::LESS, self.later_cycles, Way::Before);
        let (mut lives, mut live) = ([0; MAX_BLOCK], flag::ALL);
        for (index, (.., usage)) in block.iter().enumerate().rev() {
            (lives[index], live) = (live, live & !usage.writes | usage.reads);
        }
        let mut goes_on = true;
        let mut lives = lives.into_iter();
        // A run of pushes or pops is checked and done as one, so only the interpreter can begin inside it.
        for run in block.chunk_by(|(_, one, _), (_, next, _)| {
            one.kind == next.kind && matches!(one.kind, K::push | K::pop)
        }) {
            let (pc, op, usage) = run[0];
            self.set_entry(pc, self.asm.here(), self.later_cycles);
            self.live = lives.nth(run.len() - 1).unwrap_or(flag::ALL);
            (self.pc, self.cycles) = (pc, u32::from(usage.cycles) * run.len() as u32);
            self.later_cycles -= self.cycles;
            let registers = run.iter().map(|(_, op, _)| op.d);
            match op.kind {
                K::push => self.push(registers),
                K::pop => self.pop(registers),
                _ => goes_on = self.instruction(op),
            }
        }
        block.clear();
        Some(goes_on)
    }

    fn give_credit(&mut self) {
        if self.credit != 0 {
            self.asm.arithmetic(Add, Long, Register(LEFT), Immediate(std::mem::take(&mut self.credit)));
        }
    }

    /// Stands where there is an instruction for the interpreter.
    fn add_stop(&mut self, pc: u32) {
        self.give_credit();
        self.asm.mov(Word, Register(RDX), Immediate(pc));
        self.asm.jump(None, self.shared.stop);
    }

    /// Says whether the next instruction's code can be reached from this one's.
    fn instruction(&mut self, op: Op) -> bool {
        self.compute(op).or_else(|| self.transfer(op)).map_or_else(|| self.control(op), |()| true)
    }

    fn add_side_exit(&mut self, condition: Condition, refund: u32, way: Way) {
        let (jump, pc) = (self.asm.jump_forward(Some(condition)), self.pc);
        match self.side_exits.last_mut().filter(|last| (last.pc, last.way) == (pc, way)) {
            Some(last) => last.jumps.push(jump),
            None => self.side_exits.push(SideExit { jumps: vec![jump], pc, refund, way, if_unchanged: None }),
        }
    }

    /// Leaves the instruction in hand to the interpreter. Nothing of it may have been done yet.
    pub fn interpret_if(&mut self, condition: Condition) {
        self.add_side_exit(condition, self.cycles + self.later_cycles, Way::Before);
    }

    /// Leaves the one-word instruction's load or store, at the address in ECX, to the chip.
    pub fn access_if(&mut self, condition: Condition, tag: u8, register: u8) {
        self.add_side_exit(condition, self.later_cycles, Way::After(tag, register));
    }

    /// For the store that has just been translated. Code that sends a bit in fixed time writes a port whether or not that
    /// changes it.
    pub fn stay_if_port_is_unchanged(&mut self) {
        if let Some(exit) = self.side_exits.last_mut() {
            exit.if_unchanged = Some(self.asm.here());
        }
    }

    fn go_back_if_port_is_unchanged(&mut self, register: u8, back: usize) {
        self.asm.arithmetic(Cmp, Word, Register(RCX), Immediate(self.layout.ram_start.into()));
        let is_ram = self.asm.jump_forward(Some(Condition::BELOW.negated()));
        self.widen(RAX, guest(register), false);
        self.asm.arithmetic(Cmp, Byte, Register(RAX), byte_of(DATA, RCX, 0));
        let changes = self.asm.jump_forward(Some(Condition::EQUAL.negated()));
        self.asm.lea_of_code(RAX, self.shared.is_port);
        self.asm.test(Byte, Memory(RAX, Some((RCX, 0)), 0), Immediate(1));
        self.asm.jump(Some(Condition::EQUAL.negated()), back);
        [is_ram, changes].into_iter().for_each(|jump| self.asm.land(jump));
    }

    /// Returns an exit after the instruction in hand. A store's is given its register in place of its value.
    pub fn leave_with(&mut self, words: u32, exit: [u8; 4]) {
        self.make_exit(exit);
        self.leave_after(words);
    }

    fn make_exit(&mut self, exit: [u8; 4]) {
        if let [tag::STORE, register, low, high] = exit {
            self.widen(RAX, guest(register), false);
            self.asm.shift(Shift::Shl, Word, RAX, Some(8));
            let rest = u32::from_le_bytes([tag::STORE, 0, low, high]);
            self.asm.arithmetic(Or, Word, Register(RAX), Immediate(rest));
        } else {
            self.asm.mov(Word, Register(RAX), Immediate(u32::from_le_bytes(exit)));
        }
    }

    fn leave_after(&mut self, words: u32) {
        self.asm.mov(Word, field(offset_of!(Cpu, exit_pc)), Immediate(self.pc));
        self.asm.mov(Word, Register(RDX), Immediate(self.pc + words));
        self.asm.jump(None, self.shared.leave);
    }

    pub fn go_to(&mut self, condition: Option<Condition>, pc: u32) {
        self.jumps.push((self.asm.jump_forward(condition), pc));
    }

    pub fn go_to_edx(&mut self) {
        let asm = &mut self.asm;
        asm.arithmetic(Cmp, Word, Register(RDX), Immediate(self.program.plain.len() as u32));
        asm.jump(Some(Condition::BELOW.negated()), self.shared.stop);
        asm.lea_of_code(RAX, 0);
        asm.mov(Word, Register(RCX), Memory(RAX, Some((RDX, 3)), 4));
        asm.arithmetic(Sub, Long, Register(LEFT), Register(RCX));
        asm.jump(Some(Condition::LESS), self.shared.unaffordable);
        asm.mov(Word, Register(RCX), Memory(RAX, Some((RDX, 3)), 0));
        asm.arithmetic(Add, Long, Register(RAX), Register(RCX));
        asm.jump_through(RAX);
    }

    fn finish(&mut self) {
        for (jump, pc) in std::mem::take(&mut self.jumps) {
            if let Some(&Some(head)) = self.heads.get(pc as usize) {
                self.asm.aim(jump, head);
            } else {
                self.asm.land(jump);
                self.asm.mov(Word, Register(RDX), Immediate(pc));
                self.asm.jump(None, self.shared.dispatch);
            }
        }
        for SideExit { jumps, pc, refund, way, if_unchanged } in std::mem::take(&mut self.side_exits) {
            jumps.into_iter().for_each(|jump| self.asm.land(jump));
            if let (Way::After(_, register), Some(back)) = (way, if_unchanged) {
                self.go_back_if_port_is_unchanged(register, back);
            }
            self.asm.arithmetic(Add, Long, Register(LEFT), Immediate(refund));
            match way {
                Way::Before => self.add_stop(pc),
                Way::After(tag, register) => {
                    self.pc = pc;
                    self.make_exit([tag, register, 0, 0]);
                    self.asm.shift(Shift::Shl, Word, RCX, Some(16));
                    self.asm.arithmetic(Or, Word, Register(RAX), Register(RCX));
                    self.leave_after(1);
                }
            }
        }
    }
}
