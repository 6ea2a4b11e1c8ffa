//! What instructions are about to do, worked out without running them.

use super::{Cpu, Kind as K, Program, Z};
use std::ops::Range;

/// How many instructions may stand between a read and the test of its bits.
const REACH: usize = 6;
/// And between the first load of a virtual call and the call, with its arguments.
const CALL_REACH: usize = 32;

impl Cpu {
    /// Which bits of the read in hand the next instructions go on to use, if they plainly pick some out.
    pub fn examined_bits(&self, program: &Program) -> Option<u8> {
        let read = program.op(self.exit_pc);
        if matches!(read.kind, K::sbic_io | K::sbis_io) {
            return Some(read.r);
        }
        let mut register = read.d;
        // The registers whose present value will be stale by then, and how far the bits have turned right.
        let (mut changed, mut turned) = (0_u32, 0);
        let mut pc = self.pc;
        for _ in 0..REACH {
            let op = program.op(pc);
            pc += op.kind.words() as u32;
            let known = |other: u8| (changed & 1 << other == 0).then(|| self.register(other));
            let mask = match (op.kind, op.d == register) {
                (K::andi | K::sbrc | K::sbrs | K::bst, true) => op.r,
                (K::and, true) if op.r != register => known(op.r)?,
                (K::and, false) if op.r == register => known(op.d)?,
                (K::and, true) if matches!(program.op(pc).kind, K::brmi | K::brpl) => 0x80,
                (K::com, true) | (K::out_sreg | K::nop, _) => continue,
                (K::lsr | K::swap, true) => {
                    turned += if op.kind == K::lsr { 1 } else { 4 };
                    continue;
                }
                (K::mov, false) if op.r == register => {
                    changed |= 1 << register;
                    register = op.d;
                    continue;
                }
                (K::ldi | K::lds | K::ldd | K::mov, false) => {
                    changed |= 1 << op.d;
                    continue;
                }
                _ => return None,
            };
            return Some(mask.rotate_left(turned));
        }
        None
    }

    /// Whether the byte that the load in hand reads leads, through moves and further loads, to the address of a call.
    pub fn is_fetching_callee(&self, program: &Program) -> bool {
        let load = program.op(self.exit_pc);
        if !matches!(load.kind, K::ldd | K::ld_inc) {
            return false;
        }
        // A bit for each register that holds something which came of that byte.
        let (mut derived, mut pc) = (1_u32 << load.d, self.pc);
        for _ in 0..CALL_REACH {
            let op = program.op(pc);
            pc += op.kind.words() as u32;
            let (written, comes_of_it) = match op.kind {
                K::icall | K::eicall | K::ijmp | K::eijmp => return derived >> Z != 0,
                K::ldd | K::ld_inc => (1 << op.d, derived >> op.r & 3 != 0),
                K::mov => (1 << op.d, derived >> op.r & 1 != 0),
                K::movw => (3 << op.d, derived >> op.r & 3 != 0),
                K::ldi | K::lds | K::pop => (1 << op.d, false),
                K::subi | K::sbci | K::adiw | K::sbiw | K::add | K::adc | K::push => continue,
                _ => return false,
            };
            derived = if comes_of_it { derived | written } else { derived & !written };
        }
        false
    }

    /// The bits of a register that the next instruction leaves, if it only masks it.
    #[inline]
    pub fn unmasked_bits(&self, program: &Program, register: u8) -> u8 {
        let op = program.op(self.pc);
        match op.kind {
            K::andi if op.d == register => op.r,
            K::and if op.d == register && self.taints.registers.get(op.r).is_clean() && op.r != register => {
                self.register(op.r)
            }
            _ => 0xff,
        }
    }

    /// The addresses that the next instruction reads or writes, and whether it writes them.
    pub fn next_access(&self, program: &Program) -> Option<(Range<u32>, bool)> {
        let op = program.op(self.pc);
        let pointer = |offset: u16| self.pair(op.r).wrapping_add(offset);
        let bytes = self.return_address_bytes();
        let (start, length, writes) = match op.kind {
            K::lds | K::lds_io | K::in_passive | K::in_io => (op.k as u16, 1, false),
            K::sts | K::sts_io | K::out_io => (op.k as u16, 1, true),
            K::ldd | K::ld_inc => (pointer(op.k as u16), 1, false),
            K::ld_dec => (pointer(u16::MAX), 1, false),
            K::std | K::st_inc | K::st_dec => (self.stored_address(op)?, 1, true),
            K::sbic | K::sbis | K::sbic_io | K::sbis_io => (op.d.into(), 1, false),
            K::sbi | K::cbi => (op.d.into(), 1, true),
            K::push => (self.sp, 1, true),
            K::pop => (self.sp.wrapping_add(1), 1, false),
            K::call | K::rcall | K::reserve | K::icall | K::eicall => {
                (self.sp.wrapping_sub(bytes - 1), bytes, true)
            }
            K::ret | K::reti => (self.sp.wrapping_add(1), bytes, false),
            _ => return None,
        };
        Some((u32::from(start)..u32::from(start) + u32::from(length), writes))
    }
}
