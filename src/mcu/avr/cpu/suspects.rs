//! What ends the following of a pointer that is null, or out of its array. Moves and additions carry it on.

use super::{Cpu, Kind as K, Op, Source, Taint};
use std::ops::Range;

/// The sources that are such pointers. They are on the high byte only, and never on a flag.
pub const POINTERS: Range<Source> = 112..128;

impl Taint {
    pub(super) fn without_pointers(self) -> Self {
        self.without(|source| POINTERS.contains(&source))
    }
}

impl Cpu {
    /// The source of a pointer that `op` stores through, tests for null, or takes for a number.
    ///
    /// A test for null ends it, since a compiler that knows a register to be zero may use it for any zero.
    #[inline]
    pub(super) fn pointer_in_use(&self, op: &Op) -> Option<Source> {
        let pointer = |register: u8| {
            Some(self.taints.registers.get(register).source()).filter(|source| POINTERS.contains(source))
        };
        let against_zero = |one: u8, other: u8| pointer(one).filter(|_| self.register(other) == 0);
        match op.kind {
            K::std | K::st_inc | K::st_dec => pointer(op.r + 1),
            K::cp | K::cpc | K::cpse => against_zero(op.d, op.r).or(against_zero(op.r, op.d)),
            K::cpi if op.r == 0 => pointer(op.d),
            K::sbiw if op.r == 0 => pointer(op.d + 1),
            K::add | K::adc if op.d == op.r => pointer(op.d),
            // An offset is added by subtracting its negative. Anything else is an address, and leaves a length.
            K::sbci if (op.r as i8).is_positive() => pointer(op.d),
            K::and | K::or | K::mul | K::muls | K::mulsu => pointer(op.d).or(pointer(op.r)),
            K::sub | K::sbc | K::eor if op.d != op.r => pointer(op.d).or(pointer(op.r)),
            K::andi | K::ori | K::com | K::neg | K::lsr | K::asr | K::ror | K::swap | K::bst => pointer(op.d),
            _ => None,
        }
    }

    /// Where `op` would write, if it is a store through a pointer.
    pub fn stored_address(&self, op: Op) -> Option<u16> {
        match op.kind {
            K::std | K::st_inc => Some(self.pair(op.r).wrapping_add(op.k as u16)),
            K::st_dec => Some(self.pair(op.r).wrapping_sub(1)),
            _ => None,
        }
    }
}
