//! The instructions that move data to and from RAM, flash and the stack. Addresses pass through ECX.

use super::{
    arithmetic::guest,
    blocks::{Builder, CPU, GUARDS, ORIGINS, SP, field},
};
use crate::mcu::{
    avr::cpu::{Cpu, Guard, Kind as K, Op, Origin, Z, shadow::SITE_BITS, tag, trap},
    x86::{Arithmetic::*, Operand::*, Size::*, *},
};
use std::mem::offset_of;

pub const DATA: usize = offset_of!(Cpu, data);
pub const TRAPS: usize = offset_of!(Cpu, traps);
pub const CALLERS: usize = offset_of!(Cpu, callers);
const STACK_FLOOR: usize = offset_of!(Cpu, stack_floor);

/// The byte of `DATA` or `TRAPS` that is `offset` past the address in a register.
pub fn byte_of(list: usize, address: Gpr, offset: i32) -> Operand {
    Memory(CPU, Some((address, 0)), list as i32 + offset)
}

pub fn origin_of(address: Gpr, offset: i32) -> Operand {
    Memory(ORIGINS, Some((address, size_of::<Origin>().ilog2())), size_of::<Origin>() as i32 * offset)
}

impl Builder<'_> {
    /// Absent if the instruction is of another sort.
    pub fn transfer(&mut self, op: Op) -> Option<()> {
        let (d, address) = (guest(op.d), op.k as usize);
        match op.kind {
            K::ldd | K::ld_inc | K::ld_dec => {
                self.follow_pointer(op);
                self.check_traps(tag::LOAD, trap::LOAD, op.d);
                self.copy_byte(d, byte_of(DATA, RCX, 0));
            }
            K::std | K::st_inc | K::st_dec => {
                self.follow_pointer(op);
                self.store(op.d);
                if (op.kind, op.k) == (K::std, 0) {
                    self.stay_if_port_is_unchanged();
                }
            }
            K::std_guarded => {
                self.follow_pointer(op.unguarded());
                self.check_guard(op, |builder, fails| builder.access_if(fails, tag::STORE, op.d));
                self.store(op.d);
            }
            K::subi_guarded => {
                self.load_pair(RCX, op.d, false);
                self.check_guard(op, Self::interpret_if);
                return self.compute(op.unguarded());
            }
            K::lds_guarded => {
                self.asm.extend(RCX, field(DATA + usize::from(op.operand()) - 1), Half, false);
                self.check_guard(op, Self::interpret_if);
                return self.transfer(op.unguarded());
            }
            K::lds if address < self.layout.ram_start.into() => self.copy_byte(d, field(DATA + address)),
            K::lds => {
                self.asm.test(Byte, field(TRAPS + address), Immediate(trap::TAINTED.into()));
                self.interpret_if(Condition::EQUAL.negated());
                self.copy_byte(d, field(DATA + address));
            }
            K::sts => {
                self.asm.arithmetic(And, Byte, field(TRAPS + address), Immediate((!trap::TAINTED).into()));
                self.copy_byte(field(DATA + address), d);
                self.extend_callers();
                self.asm.mov(Long, at(ORIGINS, size_of::<Origin>() * address), Register(RAX));
            }
            K::in_passive => self.copy_byte(d, field(DATA + address)),
            K::lpm | K::lpm_inc => self.load_program(op),
            K::in_sp => {
                self.asm.mov(Word, Register(RAX), Register(SP));
                self.asm.shift(Shift::Shr, Word, RAX, Some(op.r.into()));
                self.asm.mov(Byte, d, Register(RAX));
            }
            K::out_sp => self.set_half_of_sp(d, op.r.into()),
            K::reserve => self.push_address(op.k),
            _ => return None,
        }
        Some(())
    }

    pub fn push(&mut self, registers: impl ExactSizeIterator<Item = u8>) {
        let count = registers.len() as i32;
        self.check_room(count as u32);
        for (register, place) in registers.zip(0..) {
            self.copy_byte(byte_of(DATA, SP, -place), guest(register));
            self.asm.mov(Byte, byte_of(TRAPS, SP, -place), Immediate(0));
        }
        self.asm.arithmetic(Sub, Word, Register(SP), Immediate(count as u32));
    }

    pub fn pop(&mut self, registers: impl ExactSizeIterator<Item = u8>) {
        let count = registers.len() as i32;
        self.check_sp_at_most(self.layout.ram_end - count as u16);
        self.widen(RAX, byte_of(TRAPS, SP, 1), false);
        for place in 2..=count {
            self.asm.arithmetic(Or, Byte, Register(RAX), byte_of(TRAPS, SP, place));
        }
        self.asm.test(Byte, Register(RAX), Immediate(trap::TAINTED.into()));
        self.interpret_if(Condition::EQUAL.negated());
        for (register, place) in registers.zip(1..) {
            self.copy_byte(guest(register), byte_of(DATA, SP, place));
        }
        self.asm.arithmetic(Add, Word, Register(SP), Immediate(count as u32));
    }

    /// Works out the address, and moves the pointer if the instruction does.
    fn follow_pointer(&mut self, op: Op) {
        self.load_pair(RCX, op.r, false);
        match op.kind {
            K::ld_inc | K::st_inc => self.store_next(op.r),
            K::ld_dec | K::st_dec => {
                self.asm.arithmetic(Sub, Half, Register(RCX), Immediate(1));
                self.asm.mov(Word, Register(RAX), Register(RCX));
                self.store_pair(op.r, RAX);
            }
            _ if op.k == 0 => {}
            _ => self.asm.arithmetic(Add, Half, Register(RCX), Immediate(op.k)),
        }
    }

    /// Gives a pointer the address after the one in ECX.
    fn store_next(&mut self, pointer: u8) {
        self.asm.lea(RAX, at(RCX, 1));
        self.store_pair(pointer, RAX);
    }

    fn check_traps(&mut self, tag: u8, heeded: u8, register: u8) {
        self.asm.arithmetic(Cmp, Word, Register(RCX), Immediate(self.layout.ram_end.into()));
        self.access_if(Condition::ABOVE, tag, register);
        self.asm.test(Byte, byte_of(TRAPS, RCX, 0), Immediate(heeded.into()));
        self.access_if(Condition::EQUAL.negated(), tag, register);
    }

    /// Of the value in ECX.
    fn check_guard(&mut self, op: Op, leave_if: impl FnOnce(&mut Self, Condition)) {
        let guard = |offset: usize| at(RDX, size_of::<Guard>() * op.guard_number() + offset);
        self.asm.mov(Long, Register(RDX), GUARDS);
        self.asm.mov(Word, Register(RAX), Register(RCX));
        self.asm.arithmetic(Sub, Half, Register(RAX), guard(offset_of!(Guard, start)));
        self.asm.arithmetic(Cmp, Half, Register(RAX), guard(offset_of!(Guard, length)));
        leave_if(self, Condition::BELOW.negated());
        self.asm.mov(Byte, guard(offset_of!(Guard, is_proven)), Immediate(1));
    }

    fn store(&mut self, register: u8) {
        self.check_traps(tag::STORE, 0xff, register);
        self.copy_byte(byte_of(DATA, RCX, 0), guest(register));
        self.extend_callers();
        self.asm.mov(Long, origin_of(RCX, 0), Register(RAX));
    }

    /// The origin of the instruction in hand, in RAX.
    pub fn extend_callers(&mut self) {
        self.asm.mov(Long, Register(RAX), field(CALLERS));
        self.asm.shift(Shift::Shl, Long, RAX, Some(SITE_BITS));
        self.asm.arithmetic(Or, Long, Register(RAX), Immediate(self.pc));
    }

    fn load_program(&mut self, op: Op) {
        self.load_pair(RCX, Z, false);
        if op.kind == K::lpm_inc {
            self.store_next(Z);
        }
        self.asm.arithmetic(And, Word, Register(RCX), Immediate(self.near_flash_bytes() as u32 - 1));
        self.asm.lea_of_code(RAX, self.shared.flash);
        self.copy_byte(guest(op.d), Memory(RAX, Some((RCX, 0)), 0));
    }

    fn set_half_of_sp(&mut self, from: Operand, shift: u32) {
        self.widen(RAX, from, false);
        self.asm.shift(Shift::Shl, Word, RAX, Some(shift));
        self.asm.mov(Word, Register(RCX), Register(SP));
        self.asm.arithmetic(And, Word, Register(RCX), Immediate(0xff00 >> shift));
        self.asm.arithmetic(Or, Word, Register(RCX), Register(RAX));
        self.asm.arithmetic(Cmp, Half, Register(RCX), field(offset_of!(Cpu, stack_ceiling)));
        self.interpret_if(Condition::ABOVE);
        self.asm.lea(RAX, at(RCX, 1));
        self.asm.arithmetic(Cmp, Half, Register(RAX), field(STACK_FLOOR));
        self.interpret_if(Condition::BELOW);
        self.asm.mov(Word, Register(SP), Register(RCX));
    }

    pub fn check_sp_at_most(&mut self, most: u16) {
        self.asm.arithmetic(Cmp, Word, Register(SP), Immediate(most.into()));
        self.interpret_if(Condition::ABOVE);
    }

    /// That so many bytes can be pushed, and that the lowest of them is an address.
    fn check_room(&mut self, bytes: u32) {
        let most = u32::from(self.layout.ram_end) + 1 - bytes;
        let lowest = if bytes == 1 { SP } else { RAX };
        if bytes > 1 {
            self.asm.lea(lowest, Memory(SP, None, 1 - bytes as i32));
        }
        self.asm.arithmetic(Cmp, Word, Register(lowest), Immediate(most));
        self.interpret_if(Condition::ABOVE);
        self.asm.arithmetic(Cmp, Half, Register(lowest), field(STACK_FLOOR));
        self.interpret_if(Condition::BELOW);
    }

    pub fn push_address(&mut self, address: u32) {
        let bytes = self.layout.return_address_bytes;
        self.check_room(bytes.into());
        for (byte, place) in address.to_le_bytes().into_iter().zip(0..bytes.into()) {
            self.asm.mov(Byte, byte_of(DATA, SP, -place), Immediate(byte.into()));
            self.asm.mov(Byte, byte_of(TRAPS, SP, -place), Immediate(0));
        }
        self.asm.arithmetic(Sub, Word, Register(SP), Immediate(bytes.into()));
    }
}
