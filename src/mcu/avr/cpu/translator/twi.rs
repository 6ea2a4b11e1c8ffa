//! The accesses to the TWI that begin nothing. A driver makes as many of these as of any other.

use super::{
    arithmetic::guest,
    blocks::{Builder, field},
    memory::DATA,
};
use crate::mcu::{
    avr::{
        cpu::{Cpu, Kind as K, Op},
        peripherals::twi::{CONTROLS, TWCR, TWDR, TWEN, TWIE, TWINT},
    },
    x86::{Arithmetic::*, Operand::*, Size::*, *},
};
use std::mem::offset_of;

impl Builder<'_> {
    /// Makes the access in place while the TWI [waits](Cpu::twi_waits), and otherwise leaves with `exit`.
    /// Absent if it is to anything else.
    pub fn access_twi(&mut self, op: Op, exit: [u8; 4]) -> Option<()> {
        let address = u16::try_from(op.k).ok()?;
        if !matches!((op.kind, address), (K::lds_io | K::sts_io, TWDR) | (K::sts_io, TWCR)) {
            return None;
        }
        let (own, register) = (field(DATA + usize::from(address)), guest(op.d));
        let mut to_exit = Vec::new();
        if address == TWCR {
            self.widen(RAX, register, false);
            self.asm.arithmetic(And, Word, Register(RAX), Immediate((TWINT | TWEN | TWIE).into()));
            self.asm.arithmetic(Cmp, Word, Register(RAX), Immediate(TWEN.into()));
            to_exit.push(self.asm.jump_forward(Some(Condition::EQUAL.negated())));
        }
        self.asm.test(Byte, field(offset_of!(Cpu, twi_waits)), Immediate(1));
        to_exit.push(self.asm.jump_forward(Some(Condition::EQUAL)));
        match (op.kind, address) {
            (K::lds_io, _) => self.copy_byte(register, own),
            (_, TWDR) => self.copy_byte(own, register),
            _ => self.mask_twi_interrupt(register),
        }
        let done = self.asm.jump_forward(None);
        to_exit.into_iter().for_each(|jump| self.asm.land(jump));
        self.leave_with(op.kind.words() as u32, exit);
        self.asm.land(done);
        Some(())
    }

    /// A write to TWCR that keeps the TWI on and TWINT set, and clears TWIE.
    fn mask_twi_interrupt(&mut self, value: Operand) {
        self.widen(RAX, value, false);
        self.asm.arithmetic(And, Word, Register(RAX), Immediate(CONTROLS.into()));
        self.asm.arithmetic(Or, Word, Register(RAX), Immediate(TWINT.into()));
        self.asm.mov(Byte, field(DATA + usize::from(TWCR)), Register(RAX));
        let (requests, vector) = (field(offset_of!(Cpu, requests)), self.layout.twi_vector);
        self.asm.mov(Word, Register(RAX), Immediate(1));
        self.asm.shift(Shift::Shl, Long, RAX, Some(vector.into()));
        self.asm.arithmetic(Xor, Long, Register(RAX), Immediate(u32::MAX));
        self.asm.arithmetic(And, Long, requests, Register(RAX));
    }
}
