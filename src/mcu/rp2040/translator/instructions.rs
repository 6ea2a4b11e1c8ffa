//! Each Thumb instruction as x86-64. Results pass through EAX, and addresses through ECX.

use super::trace::{Builder, CPU, LEFT, guest};
use crate::mcu::rp2040::{
    cpu::{Cpu, Kind, LR, Memory as _, PC, PRIMASK, SP, call_target, kind_of, set_bits},
    memory::RAM,
};
use crate::mcu::x86::{Arithmetic::*, Operand::*, *};
use std::mem::offset_of;

const NZ: u8 = 1;
const C: u8 = 2;
const V: u8 = 4;
pub const ALL_FLAGS: u8 = NZ | C | V;

const EAX: Operand = Register(RAX);
const ECX: Operand = Register(RCX);
const EDX: Operand = Register(RDX);
const RESULT: Operand = Memory(CPU, None, offset_of!(Cpu, flags.result) as i32);
const CARRY: Operand = Memory(CPU, None, offset_of!(Cpu, flags.carry) as i32);
const OVERFLOW: Operand = Memory(CPU, None, offset_of!(Cpu, flags.overflow) as i32);

/// What the host's own flags still say of the last instruction, so that a branch can use them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostFlags {
    Unknown,
    SignAndZero,
    Subtraction,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub bytes: u32,
    /// Of a conditional branch, when it is not taken.
    pub cycles: u32,
    pub ends_block: bool,
    pub goes_on: bool,
}

fn next(cycles: u32) -> Step {
    Step { bytes: 2, cycles, ends_block: false, goes_on: true }
}

fn jumped(cycles: u32) -> Step {
    Step { bytes: 2, cycles, ends_block: true, goes_on: false }
}

fn host(low_register: usize) -> Gpr {
    8 + low_register as Gpr
}

impl Builder<'_, '_> {
    /// `None`, with nothing emitted, for one that is left to the interpreter.
    pub fn instruction(&mut self) -> Option<Step> {
        use Kind::*;
        use Size::{Byte, Half, Word};
        let halfword = self.memory.fetch(self.pc)?;
        let (op, kind) = (u32::from(halfword), kind_of(halfword));
        let [d, n, m, upper] = [0, 3, 6, 8].map(|lowest| (op >> lowest & 7) as usize);
        let (high_d, high_m) = (op as usize >> 4 & 8 | d, op as usize >> 3 & 15);
        let (imm3, imm5, imm8, has_extra) = (op >> 6 & 7, op >> 6 & 31, op & 0xff, op & 0x100 != 0);
        let literal = (self.pc & !3).wrapping_add(4 + 4 * imm8);
        let host_flags = std::mem::replace(&mut self.host_flags, HostFlags::Unknown);
        Some(match kind {
            Movs => self.logical(Some(d), guest(n), Or, Immediate(0)),
            MovImm => self.logical(Some(upper), Immediate(imm8), Or, Immediate(0)),
            LslImm => self.shift(d, n, Shift::Shl, imm5),
            LsrImm => self.shift(d, n, Shift::Shr, (imm5 + 31) % 32 + 1),
            AsrImm => self.shift(d, n, Shift::Sar, (imm5 + 31) % 32 + 1),
            AddReg => self.sum(Some(d), guest(n), Add, guest(m)),
            SubReg => self.sum(Some(d), guest(n), Sub, guest(m)),
            AddImm3 => self.sum(Some(d), guest(n), Add, Immediate(imm3)),
            SubImm3 => self.sum(Some(d), guest(n), Sub, Immediate(imm3)),
            AddImm8 => self.sum(Some(upper), guest(upper), Add, Immediate(imm8)),
            SubImm8 => self.sum(Some(upper), guest(upper), Sub, Immediate(imm8)),
            CmpImm => self.sum(None, guest(upper), Sub, Immediate(imm8)),
            Kind::Adc => self.sum(Some(d), guest(d), Arithmetic::Adc, guest(n)),
            Sbc => self.sum(Some(d), guest(d), Sbb, guest(n)),
            Neg => self.sum(Some(d), Immediate(0), Sub, guest(n)),
            Kind::Cmp => self.sum(None, guest(d), Sub, guest(n)),
            Cmn => self.sum(None, guest(d), Add, guest(n)),
            CmpHigh => self.sum(None, self.any(high_d), Sub, self.any(high_m)),
            Kind::And => self.logical(Some(d), guest(d), Arithmetic::And, guest(n)),
            Tst => self.logical(None, guest(d), Arithmetic::And, guest(n)),
            Eor => self.logical(Some(d), guest(d), Xor, guest(n)),
            Orr => self.logical(Some(d), guest(d), Or, guest(n)),
            Mvn => self.logical(Some(d), guest(n), Xor, Immediate(u32::MAX)),
            Bic => {
                self.asm.mov(Word, ECX, guest(n));
                self.asm.arithmetic(Xor, Word, ECX, Immediate(u32::MAX));
                self.logical(Some(d), guest(d), Arithmetic::And, ECX)
            }
            Mul => {
                self.asm.mov(Word, EAX, guest(d));
                self.asm.multiply(RAX, guest(n));
                self.set_result(Some(d), HostFlags::Unknown)
            }
            Lsl => self.shift_by_register(d, n, Shift::Shl),
            Lsr => self.shift_by_register(d, n, Shift::Shr),
            Asr => self.shift_by_register(d, n, Shift::Sar),
            Ror => self.shift_by_register(d, n, Shift::Ror),
            AddHigh | MovHigh | MovLowFromLow | MovLowFromHigh if high_d != SP => {
                self.asm.mov(Word, EDX, self.any(high_m));
                if kind == AddHigh {
                    self.asm.arithmetic(Add, Word, EDX, self.any(high_d));
                }
                if high_d == PC {
                    return Some(self.branch_to_edx(Arithmetic::And, !1, 2));
                }
                self.asm.mov(Word, guest(high_d), EDX);
                next(1)
            }
            Bx | Blx => {
                self.asm.mov(Word, EDX, self.any(high_m));
                if kind == Blx {
                    self.asm.mov(Word, guest(LR), Immediate(self.pc + 3));
                }
                self.branch_to_edx(Xor, 1, 2)
            }
            LdrLiteral if RAM.contains(&self.pc) => {
                self.load(upper, Word, false, Immediate(literal), Immediate(0))
            }
            LdrLiteral => {
                let constant = self.memory.load::<4>(literal)?;
                self.asm.mov(Word, guest(upper), Immediate(constant));
                next(2)
            }
            LdrReg => self.load(d, Word, false, guest(n), guest(m)),
            LdrhReg | LdrshReg => self.load(d, Half, kind == LdrshReg, guest(n), guest(m)),
            LdrbReg | LdrsbReg => self.load(d, Byte, kind == LdrsbReg, guest(n), guest(m)),
            LdrImm => self.load(d, Word, false, guest(n), Immediate(4 * imm5)),
            LdrhImm => self.load(d, Half, false, guest(n), Immediate(2 * imm5)),
            LdrbImm => self.load(d, Byte, false, guest(n), Immediate(imm5)),
            LdrSp => self.load(upper, Word, false, guest(SP), Immediate(4 * imm8)),
            StrReg => self.store(d, Word, guest(n), guest(m)),
            StrhReg => self.store(d, Half, guest(n), guest(m)),
            StrbReg => self.store(d, Byte, guest(n), guest(m)),
            StrImm => self.store(d, Word, guest(n), Immediate(4 * imm5)),
            StrhImm => self.store(d, Half, guest(n), Immediate(2 * imm5)),
            StrbImm => self.store(d, Byte, guest(n), Immediate(imm5)),
            StrSp => self.store(upper, Word, guest(SP), Immediate(4 * imm8)),
            Adr => {
                self.asm.mov(Word, guest(upper), Immediate(literal));
                next(1)
            }
            AddFromSp => {
                self.asm.mov(Word, guest(upper), guest(SP));
                self.asm.arithmetic(Add, Word, guest(upper), Immediate(4 * imm8));
                next(1)
            }
            AddSp => {
                self.asm.arithmetic(Add, Word, guest(SP), Immediate(4 * (op & 0x7f)));
                next(1)
            }
            SubSp => {
                self.lower_stack(4 * (op & 0x7f));
                self.asm.mov(Word, guest(SP), EDX);
                next(1)
            }
            Sxth | Sxtb | Uxth | Uxtb => {
                self.asm.extend(host(d), guest(n), if op & 0x40 == 0 { Half } else { Byte }, op & 0x80 == 0);
                next(1)
            }
            Rev | Rev16 | Revsh => {
                self.asm.mov(Word, EAX, guest(n));
                self.asm.swap_bytes_of_eax();
                self.asm.shift(
                    if kind == Revsh { Shift::Sar } else { Shift::Ror },
                    Word,
                    RAX,
                    Some(if kind == Rev { 0 } else { 16 }),
                );
                self.asm.mov(Word, guest(d), EAX);
                next(1)
            }
            Push if op & 0x1ff != 0 => {
                let list = imm8 | u32::from(has_extra) << LR;
                self.lower_stack(4 * list.count_ones());
                self.transfer(list, EDX, false);
                self.asm.mov(Word, guest(SP), EDX);
                next(1 + list.count_ones())
            }
            Pop if op & 0x1ff != 0 => {
                let list = imm8 | u32::from(has_extra) << PC;
                self.transfer(list, guest(SP), true);
                self.asm.arithmetic(Add, Word, guest(SP), Immediate(4 * list.count_ones()));
                if has_extra {
                    self.branch_to_edx(Xor, 1, 3 + list.count_ones())
                } else {
                    next(1 + list.count_ones())
                }
            }
            Stm | Ldm if imm8 != 0 => {
                self.transfer(imm8, guest(upper), kind == Ldm);
                if kind == Stm || imm8 >> upper & 1 == 0 {
                    self.asm.arithmetic(Add, Word, guest(upper), Immediate(4 * imm8.count_ones()));
                }
                next(1 + imm8.count_ones())
            }
            Hint if op == 0xbf00 => next(1),
            Cps if op == 0xb672 => {
                self.asm.arithmetic(
                    Arithmetic::Cmp,
                    Byte,
                    at(CPU, offset_of!(Cpu, unprivileged)),
                    Immediate(0),
                );
                self.interpret_if(Some(Condition::ABOVE));
                self.asm.mov(Byte, at(CPU, offset_of!(Cpu, primask)), Immediate(1));
                next(1)
            }
            Beq | Bne | Bcs | Bcc | Bmi | Bpl | Bvs | Bvc | Bhi | Bls | Bge | Blt | Bgt | Ble => {
                let condition = self.condition(op >> 9 & 7, host_flags).negated_if(has_extra);
                let not_taken = self.asm.jump_forward(Some(condition.negated()));
                self.asm.arithmetic(Sub, Size::Long, Register(LEFT), Immediate(1));
                self.go_to((self.pc + 4).wrapping_add_signed(2 * i32::from(op as i8)));
                self.asm.land(not_taken);
                Step { ends_block: true, ..next(1) }
            }
            B if op != 0xe7fe => {
                self.go_to((self.pc + 4).wrapping_add_signed((op << 21) as i32 >> 20));
                jumped(2)
            }
            Wide => Step { bytes: 4, ..self.wide(op)? },
            _ => return None,
        })
    }

    fn wide(&mut self, first: u32) -> Option<Step> {
        let second = u32::from(self.memory.fetch(self.pc + 2)?);
        match (first, second) {
            _ if second & 0xd000 == 0xd000 => {
                self.asm.mov(Size::Word, guest(LR), Immediate(self.pc + 5));
                self.go_to(call_target(self.pc, first, second));
                Some(jumped(3))
            }
            // After ISB, code that has just been written must be seen.
            (0xf3bf, 0x8f40..0x8f70) => Some(Step { ends_block: second >= 0x8f60, ..next(3) }),
            (0xf3ef, 0x8000..0x8800) if second as u8 == PRIMASK => {
                self.asm.extend(
                    host(second as usize >> 8 & 7),
                    at(CPU, offset_of!(Cpu, primask)),
                    Size::Byte,
                    false,
                );
                Some(next(3))
            }
            _ => None,
        }
    }

    fn any(&self, number: usize) -> Operand {
        if number == PC { Immediate(self.pc + 4) } else { guest(number) }
    }

    fn branch_to_edx(&mut self, operation: Arithmetic, thumb_bit: u32, cycles: u32) -> Step {
        self.asm.arithmetic(operation, Size::Word, EDX, Immediate(thumb_bit));
        self.go_to_edx();
        jumped(cycles)
    }

    fn set_flag(&mut self, flag: u8, condition: Condition) {
        self.writes |= flag;
        if self.live & flag != 0 {
            self.asm.set_if(condition, if flag == C { CARRY } else { OVERFLOW });
        }
    }

    /// Takes N and Z from EAX, with no change to the host's flags.
    fn set_result(&mut self, target: Option<usize>, host_flags: HostFlags) -> Step {
        if let Some(number) = target {
            self.asm.mov(Size::Word, guest(number), EAX);
        }
        self.writes |= NZ;
        if self.live & NZ != 0 {
            self.asm.extend(RAX, EAX, Size::Word, true);
            self.asm.mov(Size::Long, RESULT, EAX);
        }
        self.host_flags = host_flags;
        next(1)
    }

    fn logical(
        &mut self,
        target: Option<usize>,
        first: Operand,
        operation: Arithmetic,
        second: Operand,
    ) -> Step {
        self.asm.mov(Size::Word, EAX, first);
        if second == Immediate(0) {
            return self.set_result(target, HostFlags::Unknown);
        }
        self.asm.arithmetic(operation, Size::Word, EAX, second);
        self.set_result(target, HostFlags::SignAndZero)
    }

    /// The host's carry is a borrow in a subtraction, and ARM's is the lack of one.
    fn sum(&mut self, target: Option<usize>, first: Operand, operation: Arithmetic, second: Operand) -> Step {
        let subtracts = matches!(operation, Sub | Sbb);
        if operation == Sbb {
            self.asm.arithmetic(Cmp, Size::Byte, CARRY, Immediate(1));
        } else if operation == Adc {
            self.asm.extend(RCX, CARRY, Size::Byte, false);
            self.asm.shift(Shift::Shr, Size::Word, RCX, Some(1));
        }
        self.reads |= if matches!(operation, Adc | Sbb) { C } else { 0 };
        self.asm.mov(Size::Word, EAX, first);
        self.asm.arithmetic(operation, Size::Word, EAX, second);
        self.set_flag(C, Condition::BELOW.negated_if(subtracts));
        self.set_flag(V, Condition::OVERFLOW);
        self.set_result(target, if subtracts { HostFlags::Subtraction } else { HostFlags::SignAndZero })
    }

    /// A shift to the right is of all of RAX, since it can be by 32.
    fn shift(&mut self, target: usize, source: usize, shift: Shift, places: u32) -> Step {
        self.asm.extend(RAX, guest(source), Size::Word, shift == Shift::Sar);
        self.asm.shift(shift, if shift == Shift::Shl { Size::Word } else { Size::Long }, RAX, Some(places));
        self.set_flag(C, Condition::BELOW);
        self.set_result(Some(target), HostFlags::SignAndZero)
    }

    fn shift_by_register(&mut self, target: usize, places: usize, shift: Shift) -> Step {
        self.asm.extend(RAX, guest(target), Size::Word, shift == Shift::Sar);
        self.asm.extend(RCX, guest(places), Size::Byte, false);
        self.asm.arithmetic(Cmp, Size::Word, ECX, Immediate(0));
        // A shift by nothing leaves the carry alone.
        let by_nothing = self.asm.jump_forward(Some(Condition::EQUAL));
        self.reads |= C;
        if shift == Shift::Ror {
            self.asm.shift(shift, Size::Word, RAX, None);
            self.asm.arithmetic(Cmp, Size::Word, EAX, Immediate(0));
            self.set_flag(C, Condition::SIGN);
        } else {
            self.asm.mov(Size::Word, EDX, Immediate(33));
            self.asm.arithmetic(Cmp, Size::Word, ECX, EDX);
            self.asm.move_if(Condition::ABOVE, RCX, EDX);
            let lift = Some(if shift == Shift::Shl { 32 } else { 0 });
            self.asm.shift(Shift::Shl, Size::Long, RAX, lift);
            self.asm.shift(shift, Size::Long, RAX, None);
            self.set_flag(C, Condition::BELOW);
            self.asm.shift(Shift::Shr, Size::Long, RAX, lift);
        }
        self.asm.land(by_nothing);
        self.set_result(Some(target), HostFlags::Unknown)
    }

    /// The host's condition for the first of a pair of ARM's: EQ, CS, MI, VS, HI, GE or GT.
    fn condition(&mut self, pair: u32, host_flags: HostFlags) -> Condition {
        let (equal, below) = (Condition::EQUAL, Condition::BELOW);
        self.reads = ALL_FLAGS;
        if host_flags == HostFlags::Subtraction
            || host_flags == HostFlags::SignAndZero && matches!(pair, 0 | 2)
        {
            let (sign, overflow, less) = (Condition::SIGN, Condition::OVERFLOW, Condition::LESS);
            return [
                equal,
                below.negated(),
                sign,
                overflow,
                Condition::ABOVE,
                less.negated(),
                Condition::GREATER,
            ][pair as usize];
        }
        let (size, flag) = match pair {
            0 | 4 => (Size::Word, RESULT),
            1 => (Size::Byte, CARRY),
            3 => (Size::Byte, OVERFLOW),
            _ => (Size::Long, RESULT),
        };
        self.asm.arithmetic(Cmp, size, flag, Immediate(0));
        match pair {
            0 => equal,
            1 | 3 => equal.negated(),
            2 => Condition::SIGN,
            4 => {
                self.asm.set_if(equal.negated(), EAX);
                self.asm.arithmetic(And, Size::Byte, EAX, CARRY);
                equal.negated()
            }
            _ => {
                self.asm.set_if(Condition::SIGN, EAX);
                self.asm.arithmetic(Xor, Size::Byte, EAX, OVERFLOW);
                if pair == 6 {
                    self.asm.arithmetic(Cmp, Size::Word, RESULT, Immediate(0));
                    self.asm.set_if(equal, ECX);
                    self.asm.arithmetic(Or, Size::Byte, EAX, ECX);
                }
                equal
            }
        }
    }

    /// Puts the sum, less the address of SRAM, in ECX.
    fn offset_in_sram(&mut self, base: Operand, offset: Operand) {
        let base = if let Register(register) = base {
            register
        } else {
            self.asm.mov(Size::Word, ECX, base);
            RCX
        };
        let (index, constant) = match offset {
            Register(index) => (Some((index, 0)), 0),
            Immediate(constant) => (None, constant),
            Memory(..) => unreachable!("an offset is a low register or a constant"),
        };
        self.asm.lea(RCX, Memory(base, index, constant.wrapping_sub(RAM.start) as i32));
    }

    fn load(&mut self, target: usize, size: Size, is_signed: bool, base: Operand, offset: Operand) -> Step {
        self.offset_in_sram(base, offset);
        self.load_item(host(target), size, is_signed);
        next(2)
    }

    fn store(&mut self, source: usize, size: Size, base: Operand, offset: Operand) -> Step {
        self.offset_in_sram(base, offset);
        let item = self.sram_items(size, 1);
        self.check_marks(size, 1);
        self.asm.mov(size, item(0), guest(source));
        next(2)
    }

    /// Puts the new stack pointer in EDX.
    fn lower_stack(&mut self, bytes: u32) {
        self.asm.mov(Size::Word, EDX, guest(SP));
        self.asm.arithmetic(Sub, Size::Word, EDX, Immediate(bytes));
        self.asm.arithmetic(Cmp, Size::Word, EDX, at(CPU, offset_of!(Cpu, stack_mark)));
        self.interpret_if(Some(Condition::BELOW));
    }

    /// A program counter is loaded into EDX.
    fn transfer(&mut self, list: u32, base: Operand, loads: bool) {
        self.offset_in_sram(base, Immediate(0));
        let item = self.sram_items(Size::Word, list.count_ones());
        if !loads {
            self.check_marks(Size::Word, list.count_ones());
        }
        for (index, number) in set_bits(list).enumerate() {
            match number {
                PC => self.asm.mov(Size::Word, EDX, item(index)),
                LR => {
                    self.asm.mov(Size::Word, EAX, guest(LR));
                    self.asm.mov(Size::Word, item(index), EAX);
                }
                _ if loads => self.asm.mov(Size::Word, guest(number), item(index)),
                _ => self.asm.mov(Size::Word, item(index), guest(number)),
            }
        }
    }
}
