//! What the instructions before one say about it, read without running them.

use super::{Kind as K, Op, Program};
use std::ops::Range;

/// How far apart compilers put the two bytes of an address, or the steps that make a frame.
const NEAR: usize = 10;

/// How a register pair came to hold a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Constant,
    /// The instruction at `pc` added the constant `base` to something.
    Indexed {
        base: u16,
        pc: u32,
    },
    /// From this address, if that is fixed.
    Loaded(Option<u16>),
    /// From a table in flash.
    Tabled,
    Unknown,
}

impl Program {
    /// The instructions before `pc`, nearest first, with their addresses.
    pub fn before(&self, pc: u32) -> impl Iterator<Item = (u32, Op)> {
        let previous = |&pc: &u32| {
            pc.checked_sub(2).filter(|&start| self.op(start).kind.words() == 2).or(pc.checked_sub(1))
        };
        std::iter::successors(Some(pc), previous).skip(1).map(|pc| (pc, self.op(pc)))
    }

    /// Where the pointer in `register` at the end of `code` comes from, and the register that it was first in.
    pub fn pointer(&self, code: Range<u32>, mut register: u8) -> (Pointer, u8) {
        for (pc, op) in self.before(code.end).take_while(|&(pc, _)| pc >= code.start) {
            let pointer = match op.kind {
                K::ret | K::reti => Pointer::Unknown,
                K::call | K::rcall | K::icall | K::eicall if !is_saved_in_calls(register) => Pointer::Unknown,
                K::mul | K::muls | K::mulsu if register == 0 => Pointer::Unknown,
                _ if op.d != register => continue,
                K::mov if op.r == 1 => Pointer::Constant,
                K::eor if op.r == op.d => Pointer::Constant,
                K::ldi => Pointer::Constant,
                K::mov | K::movw => {
                    register = op.r;
                    continue;
                }
                K::subi => match self.op(pc + 1) {
                    high if (high.kind, high.d) == (K::sbci, register + 1) => {
                        Pointer::Indexed { base: u16::from_le_bytes([op.r, high.r]).wrapping_neg(), pc }
                    }
                    _ => continue,
                },
                K::lds => Pointer::Loaded(Some(op.k as u16)),
                K::ldd | K::ld_inc | K::ld_dec | K::pop => Pointer::Loaded(None),
                K::lpm | K::lpm_inc | K::elpm => Pointer::Tabled,
                _ => continue,
            };
            return (pointer, register);
        }
        (Pointer::Unknown, register)
    }

    /// Whether the pointer in `register` at the end of `code` comes from flash, maybe before an early return.
    pub fn is_tabled(&self, code: Range<u32>, register: u8) -> bool {
        let returns =
            self.before(code.end).take_while(|&(pc, _)| pc >= code.start).filter(|(_, op)| op.kind == K::ret);
        let ends = [code.end].into_iter().chain(returns.map(|(pc, _)| pc));
        let mut pointers = ends.map(|end| self.pointer(code.start..end, register).0);
        pointers.find(|&pointer| pointer != Pointer::Unknown) == Some(Pointer::Tabled)
    }

    /// Whether the write of the stack pointer at `pc` is of its old value, less the room for some variables.
    pub fn makes_frame(&self, pc: u32) -> bool {
        let mut subtracted = false;
        for (_, op) in self.before(pc).take(NEAR) {
            match op.kind {
                K::sbiw | K::subi | K::sub => subtracted = true,
                K::in_sp => return subtracted,
                K::lds | K::ldd | K::ld_inc | K::ld_dec | K::pop | K::ret | K::reti => break,
                _ => {}
            }
        }
        false
    }

    /// Whether the store at `site` can be reached with another pointer than the one made at `made_at`. A short
    /// loop that only moves the pointer on does not count.
    pub fn shares_store(&self, made_at: u32, site: u32) -> bool {
        let register = self.op(site).r;
        let keeps_pointer = |from: u32| {
            from < site + NEAR as u32
                && self.pointer(site + 1..from, register) == (Pointer::Unknown, register)
        };
        self.ops().iter().zip(0..).any(|(op, from)| {
            let branches = op.kind.is_branch() || matches!(op.kind, K::rjmp | K::jmp);
            branches && (made_at + 1..=site).contains(&op.k) && !(from > made_at && keeps_pointer(from))
        })
    }

    /// Whether the code may make a pointer to one of the addresses from constants.
    pub fn mentions(&self, addresses: &Range<u32>) -> bool {
        let is_wanted = |low: u8, high: u8, negated: bool| {
            let word = u16::from_le_bytes([low, high]);
            addresses.contains(&u32::from(if negated { word.wrapping_neg() } else { word }))
        };
        self.ops().windows(NEAR).any(|ops| {
            ops[1..].iter().any(|later| match (ops[0].kind, later.kind) {
                (K::ldi, K::ldi) => {
                    is_wanted(ops[0].r, later.r, false) || is_wanted(later.r, ops[0].r, false)
                }
                (K::subi, K::sbci) => is_wanted(ops[0].r, later.r, true),
                _ => false,
            })
        })
    }
}

pub fn is_saved_in_calls(register: u8) -> bool {
    matches!(register, 2..18 | 28 | 29)
}
