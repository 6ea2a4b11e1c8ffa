//! The instructions that end a block: jumps, calls, and accesses to the chip's registers.

use super::{
    arithmetic::guest,
    blocks::{Builder, CARRY, NONZERO, SIGNED, SP, field},
    memory::{CALLERS, DATA, TRAPS, byte_of, origin_of},
};
use crate::mcu::{
    avr::cpu::{Cpu, EIND, Kind as K, Op, Z, shadow::SITE_BITS, tag, trap},
    x86::{Arithmetic::*, Operand::*, Size::*, *},
};
use std::mem::offset_of;

const JUMPED_FROM: usize = offset_of!(Cpu, jumped_from);

impl Builder<'_> {
    /// Says whether the next instruction's code can be reached from this one's.
    pub fn control(&mut self, op: Op) -> bool {
        let (words, [low, high, ..]) = (op.kind.words() as u32, op.k.to_le_bytes());
        match op.kind {
            K::lds_io | K::in_io | K::sts_io | K::out_io => {
                let tag = if matches!(op.kind, K::lds_io | K::in_io) { tag::LOAD } else { tag::STORE };
                if self.access_twi(op, [tag, op.d, low, high]).is_some() {
                    return true;
                }
                self.leave_with(words, [tag, op.d, low, high]);
            }
            K::sbi | K::cbi => {
                self.leave_with(words, [tag::STORE_BIT, op.r, op.d, (op.kind == K::sbi).into()])
            }
            K::sbis_io => self.leave_with(words, [tag::SKIP_IF_SET, op.r, op.d, low]),
            K::sbic_io => self.leave_with(words, [tag::SKIP_IF_CLEAR, op.r, op.d, low]),
            K::sleep => self.leave_with(words, [tag::SLEEP, 0, 0, 0]),
            K::wdr => self.leave_with(words, [tag::WDR, 0, 0, 0]),
            K::rjmp | K::jmp => self.go_to(None, op.k),
            K::rcall | K::call => {
                self.enter(op);
                self.go_to(None, op.k);
            }
            K::ijmp | K::eijmp => self.go_to_z(op.kind == K::eijmp),
            K::icall | K::eicall => {
                self.enter(op);
                self.go_to_z(op.kind == K::eicall);
            }
            K::ret | K::reti => self.leave_function(op.kind == K::reti),
            _ => {
                self.branch(op);
                return true;
            }
        }
        false
    }

    /// Also a skip.
    fn branch(&mut self, op: Op) {
        let mask = Immediate(op.r.into());
        match op.kind {
            K::breq | K::brne => self.asm.test(Word, Register(NONZERO), Register(NONZERO)),
            K::brcs | K::brcc => self.asm.test(Word, Register(CARRY), Register(CARRY)),
            K::brmi | K::brpl => self.asm.test(Byte, Register(SIGNED), Immediate(0x80)),
            K::brlt | K::brge => self.asm.test(Word, Register(SIGNED), Immediate(0x100)),
            K::brbs | K::brbc => {
                self.gather_sreg();
                self.asm.test(Byte, Register(RAX), mask);
            }
            K::cpse => {
                self.widen(RAX, guest(op.d), false);
                self.asm.arithmetic(Cmp, Byte, Register(RAX), guest(op.r));
            }
            K::sbrc | K::sbrs => self.asm.test(Byte, guest(op.d), mask),
            K::sbic | K::sbis => self.asm.test(Byte, field(DATA + usize::from(op.d)), mask),
            kind => unreachable!("{kind:?} has a usage, and no translation"),
        }
        let goes_on_zero =
            matches!(op.kind, K::breq | K::brcc | K::brpl | K::brge | K::brbc | K::cpse | K::sbrc | K::sbic);
        let skips = matches!(op.kind, K::cpse | K::sbrc | K::sbrs | K::sbic | K::sbis);
        self.go_to(
            Some(Condition::EQUAL.negated_if(!goes_on_zero)),
            if skips { self.pc + 1 + op.k } else { op.k },
        );
        self.credit = self.cycles - 1;
    }

    /// All of a call but its jump.
    fn enter(&mut self, op: Op) {
        self.push_address(self.pc + op.kind.words() as u32);
        self.extend_callers();
        self.asm.mov(Long, field(CALLERS), Register(RAX));
        self.asm.mov(Long, origin_of(SP, 1), Register(RAX));
        self.asm.mov(Byte, byte_of(TRAPS, SP, 1), Immediate(trap::RETURN.into()));
    }

    fn go_to_z(&mut self, is_extended: bool) {
        self.load_pair(RDX, Z, false);
        if is_extended {
            self.widen(RAX, field(DATA + usize::from(EIND)), false);
            self.asm.shift(Shift::Shl, Word, RAX, Some(16));
            self.asm.arithmetic(Or, Word, Register(RDX), Register(RAX));
        }
        self.go_indirectly();
    }

    fn leave_function(&mut self, enables_interrupts: bool) {
        let bytes = self.layout.return_address_bytes;
        self.check_sp_at_most(self.layout.ram_end - u16::from(bytes));
        self.asm.arithmetic(Cmp, Half, Register(SP), field(offset_of!(Cpu, return_limit)));
        self.interpret_if(Condition::ABOVE);
        if enables_interrupts {
            self.enable_interrupts();
        }
        self.widen(RDX, byte_of(DATA, SP, 1), false);
        for place in 2..=bytes.into() {
            self.asm.shift(Shift::Shl, Word, RDX, Some(8));
            self.asm.arithmetic(Or, Byte, Register(RDX), byte_of(DATA, SP, place));
        }
        self.asm.mov(Byte, byte_of(TRAPS, SP, 1), Immediate(0));
        self.asm.mov(Long, Register(RAX), origin_of(SP, 1));
        self.asm.shift(Shift::Shr, Long, RAX, Some(SITE_BITS));
        self.asm.mov(Long, field(CALLERS), Register(RAX));
        self.asm.arithmetic(Add, Word, Register(SP), Immediate(bytes.into()));
        self.go_indirectly();
    }

    /// To the address in EDX, which wraps round flash.
    fn go_indirectly(&mut self) {
        self.asm.mov(Word, field(JUMPED_FROM), Immediate(self.pc));
        self.asm.arithmetic(And, Word, Register(RDX), Immediate(self.layout.flash_bytes as u32 / 2 - 1));
        self.go_to_edx();
    }
}
