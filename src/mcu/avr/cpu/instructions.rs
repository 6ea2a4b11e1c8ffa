//! What each instruction does, and how many cycles it takes.

use super::{Cpu, DATA_BYTES, EIND, Exit, Flags, Op, RAMPZ, Z, trap};

/// The processor while it runs, with its busiest state where the compiler can keep it in host registers.
pub struct Running<'a> {
    pub cpu: &'a mut Cpu,
    pub flash: &'a Vec<u8>,
    pub flags: Flags,
    pub pc: usize,
    pub cycle: u64,
    /// No instruction begins at or after this cycle.
    pub limit: u64,
    pub exit: Exit,
}

pub enum Flow {
    Next,
    Jumped,
    /// The reason is in [`Running::exit`].
    Leave,
}

/// Defines each instruction as a method that is always inlined into the dispatch loop.
macro_rules! instructions {
    ($($name:ident($this:ident, $op:pat) $body:block)*) => {
        impl Running<'_> {
            $(#[inline(always)] pub fn $name(&mut self, $op: &Op) -> Flow { let $this = self; $body })*
        }
    };
}

// Arithmetic and logic.
instructions! {
    add(m, op) { let sum = m.flags.add(m.d(op), m.r(op), 0); m.result(op, sum) }
    adc(m, op) { let sum = m.flags.add(m.d(op), m.r(op), m.flags.carry); m.result(op, sum) }
    sub(m, op) { let rest = m.flags.subtract(m.d(op), m.r(op)); m.result(op, rest) }
    subi(m, op) { let rest = m.flags.subtract(m.d(op), op.r); m.result(op, rest) }
    subi_guarded(m, op) {
        if m.cpu.passes_guard(op.guard_number(), m.cpu.pair(op.d)) { m.subi(op) } else { m.leave(0, 0, Exit::Hook) }
    }
    sbc(m, op) { let rest = m.flags.subtract_with_carry(m.d(op), m.r(op)); m.result(op, rest) }
    sbci(m, op) { let rest = m.flags.subtract_with_carry(m.d(op), op.r); m.result(op, rest) }
    neg(m, op) { let rest = m.flags.subtract(0, m.d(op)); m.result(op, rest) }
    cp(m, op) { m.flags.subtract(m.d(op), m.r(op)); m.next(1, 1) }
    cpi(m, op) { m.flags.subtract(m.d(op), op.r); m.next(1, 1) }
    cpc(m, op) { m.flags.subtract_with_carry(m.d(op), m.r(op)); m.next(1, 1) }
    inc(m, op) { let count = m.flags.count(m.d(op) as i8 as i32 + 1); m.result(op, count) }
    dec(m, op) { let count = m.flags.count(m.d(op) as i8 as i32 - 1); m.result(op, count) }
    adiw(m, op) { m.add_word(op, op.r as i32) }
    sbiw(m, op) { m.add_word(op, -(op.r as i32)) }
    and(m, op) { m.logic(op, m.d(op) & m.r(op)) }
    andi(m, op) { m.logic(op, m.d(op) & op.r) }
    or(m, op) { m.logic(op, m.d(op) | m.r(op)) }
    ori(m, op) { m.logic(op, m.d(op) | op.r) }
    eor(m, op) { m.logic(op, m.d(op) ^ m.r(op)) }
    com(m, op) { m.flags.carry = 1; m.logic(op, !m.d(op)) }
    lsr(m, op) { m.shift_right(op, 0) }
    asr(m, op) { m.shift_right(op, m.d(op) & 0x80) }
    ror(m, op) { m.shift_right(op, (m.flags.carry as u8) << 7) }
    swap(m, op) { m.result(op, m.d(op).rotate_left(4)) }
    mul(m, op) { m.product(m.d(op) as i32 * m.r(op) as i32, 0) }
    muls(m, op) { m.product(m.d(op) as i8 as i32 * m.r(op) as i8 as i32, 0) }
    mulsu(m, op) { m.product(m.d(op) as i8 as i32 * m.r(op) as i32, 0) }
    fmul(m, op) { m.product(m.d(op) as i32 * m.r(op) as i32, 1) }
    fmuls(m, op) { m.product(m.d(op) as i8 as i32 * m.r(op) as i8 as i32, 1) }
    fmulsu(m, op) { m.product(m.d(op) as i8 as i32 * m.r(op) as i32, 1) }
}

// Moving data. Where the address is fixed, the decoder has already told memory from a live register.
instructions! {
    mov(m, op) { m.result(op, m.r(op)) }
    movw(m, op) { m.cpu.set_pair(op.d, m.cpu.pair(op.r)); m.next(1, 1) }
    ldi(m, op) { m.result(op, op.r) }
    ldd(m, op) { m.load(op, m.cpu.pair(op.r).wrapping_add(op.k as u16)) }
    ld_inc(m, op) { let address = m.post_increment(op.r); m.load(op, address) }
    ld_dec(m, op) { let address = m.pre_decrement(op.r); m.load(op, address) }
    std(m, op) { m.store(m.d(op), m.cpu.pair(op.r).wrapping_add(op.k as u16)) }
    std_guarded(m, op) { m.store_guarded(op) }
    st_inc(m, op) { let (value, address) = (m.d(op), m.post_increment(op.r)); m.store(value, address) }
    st_dec(m, op) { let (value, address) = (m.d(op), m.pre_decrement(op.r)); m.store(value, address) }
    lds(m, op) {
        if m.cpu.traps[op.k as usize % DATA_BYTES] & trap::TAINTED != 0 {
            return m.lds_io(op);
        }
        m.cpu.set_register(op.d, m.cpu.byte(op.k as u16));
        m.next(2, 2)
    }
    lds_guarded(m, op) {
        let (plain, pointer) = (&op.unguarded(), m.cpu.word(op.operand() - 1));
        if m.cpu.passes_guard(op.guard_number(), pointer) { m.lds(plain) } else { m.lds_io(plain) }
    }
    lds_io(m, op) { m.leave(2, 2, Exit::Load { address: op.k as u16, register: op.d }) }
    sts(m, op) {
        m.cpu.traps[op.k as usize % DATA_BYTES] &= !trap::TAINTED;
        m.write(m.d(op), op.k as u16);
        m.next(2, 2)
    }
    sts_io(m, op) { m.leave(2, 2, Exit::Store { address: op.k as u16, value: m.d(op) }) }
    in_passive(m, op) { m.result(op, m.cpu.byte(op.k as u16)) }
    in_io(m, op) { m.leave(1, 1, Exit::Load { address: op.k as u16, register: op.d }) }
    in_sreg(m, op) { m.result(op, m.sreg()) }
    in_sp(m, op) { m.result(op, (m.cpu.sp >> (op.r & 8)) as u8) }
    out_io(m, op) { m.leave(1, 1, Exit::Store { address: op.k as u16, value: m.d(op) }) }
    out_sreg(m, op) { m.set_sreg(m.d(op)) }
    out_sp(m, op) {
        m.cpu.sp = m.cpu.sp & 0xff00 >> (op.r & 8) | (m.d(op) as u16) << (op.r & 8);
        let is_known = m.cpu.sp >= m.cpu.stack_floor - 1 && m.cpu.sp <= m.cpu.stack_ceiling;
        if is_known { m.next(1, 1) } else { m.leave(1, 1, Exit::StackMoved) }
    }
    lpm(m, op) { m.load_program(op, m.cpu.pair(Z) as u32) }
    lpm_inc(m, op) { let address = m.post_increment(Z); m.load_program(op, address as u32) }
    elpm(m, op) {
        let address = (m.cpu.byte(RAMPZ) as u32) << 16 | m.cpu.pair(Z) as u32;
        m.cpu.set_pair(Z, (address + op.k) as u16);
        *m.cpu.byte_mut(RAMPZ) = ((address + op.k) >> 16) as u8;
        m.load_program(op, address)
    }
    spm(m, _) { m.leave(1, 1, Exit::Spm) }
    push(m, op) {
        let sp = m.cpu.sp;
        if sp < m.cpu.stack_floor || sp > m.cpu.ram_end {
            return m.leave(0, 0, Exit::StackFull);
        }
        (*m.cpu.byte_mut(sp), m.cpu.sp) = (m.d(op), sp - 1);
        m.cpu.clear_traps(sp);
        m.next(1, 2)
    }
    pop(m, op) {
        let sp = m.cpu.sp;
        if sp >= m.cpu.ram_end {
            return m.leave(0, 0, Exit::StackEmpty);
        }
        m.cpu.sp = sp + 1;
        if m.cpu.traps[usize::from(sp + 1) % DATA_BYTES] & trap::TAINTED != 0 {
            return m.leave(1, 2, Exit::Load { address: sp + 1, register: op.d });
        }
        m.cpu.set_register(op.d, m.cpu.byte(sp + 1));
        m.next(1, 2)
    }
}

// Bits.
instructions! {
    bset(m, op) { m.set_sreg(m.sreg() | op.r) }
    bclr(m, op) { m.set_sreg(m.sreg() & !op.r) }
    cli(m, _) { m.cpu.interrupts_enabled = false; m.next(1, 1) }
    bst(m, op) { m.cpu.t = m.d(op) & op.r != 0; m.next(1, 1) }
    bld(m, op) { m.result(op, if m.cpu.t { m.d(op) | op.r } else { m.d(op) & !op.r }) }
    sbi(m, op) { m.leave(1, 2, Exit::StoreBit { address: op.d, mask: op.r, set: true }) }
    cbi(m, op) { m.leave(1, 2, Exit::StoreBit { address: op.d, mask: op.r, set: false }) }
}

// Control.
instructions! {
    breq(m, op) { m.branch(op, m.flags.nonzero == 0) }
    brne(m, op) { m.branch(op, m.flags.nonzero != 0) }
    brcs(m, op) { m.branch(op, m.flags.carry != 0) }
    brcc(m, op) { m.branch(op, m.flags.carry == 0) }
    brmi(m, op) { m.branch(op, m.flags.negative()) }
    brpl(m, op) { m.branch(op, !m.flags.negative()) }
    brlt(m, op) { m.branch(op, m.flags.sign()) }
    brge(m, op) { m.branch(op, !m.flags.sign()) }
    brbs(m, op) { m.branch(op, m.sreg() & op.r != 0) }
    brbc(m, op) { m.branch(op, m.sreg() & op.r == 0) }
    cpse(m, op) { m.skip(op, m.d(op) == m.r(op)) }
    sbrc(m, op) { m.skip(op, m.d(op) & op.r == 0) }
    sbrs(m, op) { m.skip(op, m.d(op) & op.r != 0) }
    sbic(m, op) { m.skip(op, m.cpu.byte(op.d as u16) & op.r == 0) }
    sbis(m, op) { m.skip(op, m.cpu.byte(op.d as u16) & op.r != 0) }
    sbic_io(m, op) { m.test_bit(op, false) }
    sbis_io(m, op) { m.test_bit(op, true) }
    rjmp(m, op) { m.jump(op.k, 2) }
    jmp(m, op) { m.jump(op.k, 3) }
    ijmp(m, _) { let target = m.indirect(0); m.jump(target, 2) }
    eijmp(m, _) { let target = m.indirect(m.cpu.byte(EIND)); m.jump(target, 2) }
    rcall(m, op) { m.enter(op.k, 1) }
    call(m, op) { m.enter(op.k, 2) }
    // RCALL of the next instruction, which compilers use to make room on the stack.
    reserve(m, op) {
        if !m.cpu.push_address(op.k) {
            return m.leave(0, 0, Exit::StackFull);
        }
        m.jump(op.k, 1 + m.cpu.return_address_bytes() as u64)
    }
    icall(m, _) { let target = m.indirect(0); m.enter(target, 1) }
    eicall(m, _) { let target = m.indirect(m.cpu.byte(EIND)); m.enter(target, 1) }
    ret(m, _) {
        if m.cpu.sp > m.cpu.return_limit {
            return m.leave(0, 0, Exit::Return);
        }
        m.cpu.jumped_from = m.pc as u32;
        let target = m.cpu.pop_address();
        m.jump(target, 2 + m.cpu.return_address_bytes() as u64)
    }
    reti(m, op) {
        if let Flow::Leave = m.ret(op) { Flow::Leave } else { m.enable_interrupts(Flow::Jumped) }
    }
    nop(m, _) { m.next(1, 1) }
    sleep(m, _) { m.leave(1, 1, Exit::Sleep) }
    wdr(m, _) { m.leave(1, 1, Exit::Wdr) }
    spin(m, _) { m.leave(0, 0, Exit::Spin) }
    hook(m, _) { m.leave(0, 0, Exit::Hook) }
    illegal(m, _) { m.leave(0, 0, Exit::Illegal) }
    erased(m, _) { m.leave(0, 0, Exit::Erased) }
}

/// Whether a countdown is by DEC, which has no constant.
fn counts_a_byte(op: &Op) -> bool {
    op.r == 0
}

impl Running<'_> {
    /// Runs a [countdown](super::Kind::countdown) to its end, or as far as the limit lets a turn begin.
    #[inline(always)]
    pub fn count_down(&mut self, count: &Op, branch: &Op) {
        self.skip_turns(count);
        if counts_a_byte(count) {
            self.dec(count)
        } else {
            self.sbiw(count)
        };
        self.brne(branch);
    }

    /// Passes all the turns of that but the last.
    #[inline(always)]
    pub fn skip_turns(&mut self, op: &Op) {
        let room = self.limit - self.cycle - 1;
        if counts_a_byte(op) {
            let turns = u64::from(self.d(op).saturating_sub(1)).min(room / 3);
            self.cpu.set_register(op.d, self.d(op) - turns as u8);
            self.cycle += 3 * turns;
        } else {
            let count = self.cpu.pair(op.d);
            let turns = u64::from(count.saturating_sub(1)).min(room / 4);
            self.cpu.set_pair(op.d, count - turns as u16);
            self.cycle += 4 * turns;
        }
    }

    #[inline(always)]
    fn d(&self, op: &Op) -> u8 {
        self.cpu.register(op.d)
    }

    #[inline(always)]
    fn r(&self, op: &Op) -> u8 {
        self.cpu.register(op.r)
    }

    #[inline(always)]
    fn next(&mut self, words: usize, cycles: u64) -> Flow {
        self.pc = self.pc.wrapping_add(words);
        self.cycle = self.cycle.wrapping_add(cycles);
        Flow::Next
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, cycles: u64) -> Flow {
        self.pc = target as usize;
        self.cycle = self.cycle.wrapping_add(cycles);
        Flow::Jumped
    }

    #[inline(always)]
    pub fn leave(&mut self, words: usize, cycles: u64, exit: Exit) -> Flow {
        (self.exit, self.cpu.exit_pc) = (exit, self.pc as u32);
        self.next(words, cycles);
        Flow::Leave
    }

    #[inline(always)]
    fn result(&mut self, op: &Op, value: u8) -> Flow {
        self.cpu.set_register(op.d, value);
        self.next(1, 1)
    }

    #[inline(always)]
    fn logic(&mut self, op: &Op, value: u8) -> Flow {
        self.flags.logic(value);
        self.result(op, value)
    }

    #[inline(always)]
    fn shift_right(&mut self, op: &Op, top: u8) -> Flow {
        let shifted = self.flags.shift_right(self.d(op), top);
        self.result(op, shifted)
    }

    #[inline(always)]
    fn add_word(&mut self, op: &Op, amount: i32) -> Flow {
        let sum = self.flags.add_word(self.cpu.pair(op.d), amount);
        self.cpu.set_pair(op.d, sum);
        self.next(1, 2)
    }

    #[inline(always)]
    fn product(&mut self, product: i32, shift: u32) -> Flow {
        self.cpu.set_pair(0, self.flags.product(product, shift));
        self.next(1, 2)
    }

    #[inline(always)]
    fn post_increment(&mut self, pointer: u8) -> u16 {
        let address = self.cpu.pair(pointer);
        self.cpu.set_pair(pointer, address.wrapping_add(1));
        address
    }

    #[inline(always)]
    fn pre_decrement(&mut self, pointer: u8) -> u16 {
        let address = self.cpu.pair(pointer).wrapping_sub(1);
        self.cpu.set_pair(pointer, address);
        address
    }

    #[inline(always)]
    fn load(&mut self, op: &Op, address: u16) -> Flow {
        if self.cpu.traps(address) & trap::LOAD != 0 {
            return self.leave(1, 2, Exit::Load { address, register: op.d });
        }
        self.cpu.set_register(op.d, self.cpu.byte(address));
        self.next(1, 2)
    }

    #[inline(always)]
    fn store(&mut self, value: u8, address: u16) -> Flow {
        if self.cpu.traps(address) != 0 {
            return self.leave(1, 2, Exit::Store { address, value });
        }
        self.write(value, address);
        self.next(1, 2)
    }

    #[inline(always)]
    fn store_guarded(&mut self, op: &Op) -> Flow {
        let (value, address) = (self.d(op), self.cpu.pair(op.r).wrapping_add(op.operand()));
        if !self.cpu.passes_guard(op.guard_number(), address) {
            return self.leave(1, 2, Exit::Store { address, value });
        }
        self.store(value, address)
    }

    #[inline(always)]
    fn write(&mut self, value: u8, address: u16) {
        *self.cpu.byte_mut(address) = value;
        self.cpu.set_origin(address, self.cpu.callers.then(self.pc as u32));
    }

    #[inline(always)]
    fn load_program(&mut self, op: &Op, address: u32) -> Flow {
        let address = address & (self.cpu.pc_mask << 1 | 1);
        self.cpu.set_register(op.d, self.flash.get(address as usize).copied().unwrap_or(0xff));
        self.next(1, 3)
    }

    #[inline(always)]
    fn sreg(&self) -> u8 {
        self.cpu.sreg_with(self.flags)
    }

    #[inline(always)]
    fn set_sreg(&mut self, value: u8) -> Flow {
        (self.flags, self.cpu.t) = (Flags::from_sreg(value), value & 0x40 != 0);
        let flow = self.next(1, 1);
        if value & 0x80 != 0 && !self.cpu.interrupts_enabled {
            return self.enable_interrupts(flow);
        }
        self.cpu.interrupts_enabled = value & 0x80 != 0;
        flow
    }

    #[inline(always)]
    fn enable_interrupts(&mut self, otherwise: Flow) -> Flow {
        (self.cpu.interrupts_enabled, self.cpu.enabled_at) = (true, self.cycle);
        if self.cpu.requests == 0 { otherwise } else { self.leave(0, 0, Exit::Boundary) }
    }

    #[inline(always)]
    fn branch(&mut self, op: &Op, taken: bool) -> Flow {
        if taken { self.jump(op.k, 2) } else { self.next(1, 1) }
    }

    #[inline(always)]
    fn skip(&mut self, op: &Op, skipped: bool) -> Flow {
        match (skipped, op.k) {
            (false, _) => self.next(1, 1),
            (true, 1) => self.jump(self.pc as u32 + 2, 2),
            (true, _) => self.jump(self.pc as u32 + 3, 3),
        }
    }

    #[inline(always)]
    fn test_bit(&mut self, op: &Op, set: bool) -> Flow {
        let (mask, address, words) = (op.r, op.d, op.k as u8);
        let exit = if set {
            Exit::SkipIfSet { mask, address, words }
        } else {
            Exit::SkipIfClear { mask, address, words }
        };
        self.leave(1, 1, exit)
    }

    #[inline(always)]
    fn indirect(&mut self, top: u8) -> u32 {
        self.cpu.jumped_from = self.pc as u32;
        ((top as u32) << 16 | self.cpu.pair(Z) as u32) & self.cpu.pc_mask
    }

    /// A call takes a cycle for each of its words, and one for each byte that it pushes.
    #[inline(always)]
    fn enter(&mut self, target: u32, words: u32) -> Flow {
        if !self.cpu.push_address(self.pc as u32 + words) {
            return self.leave(0, 0, Exit::StackFull);
        }
        self.cpu.begin_activation(self.pc as u32);
        self.jump(target, words as u64 + self.cpu.return_address_bytes() as u64)
    }
}
