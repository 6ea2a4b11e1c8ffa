//! Instructions that check an address or a pointer themselves, and so leave the processor's loop only for a bad one.

use super::{Cpu, Kind, Op, Pointer, Program};
use crate::mcu::avr::sanitizer::Outline;
use std::{collections::BTreeMap, ops::Range};

/// How far before the use of a pointer the addition that made it is looked for.
const REACH: u32 = 32;
/// The registers in which a function gets its first arguments.
const ARGUMENTS: [u8; 3] = [24, 22, 20];
/// The bits of a guarded instruction's `k` that are its own. The rest number its [`Guard`].
const OPERAND_BITS: u32 = 16;

/// An instruction that has a guard.
#[derive(Clone, Debug)]
pub struct Guarded {
    pub site: u32,
    pub check: Check,
}

#[derive(Clone, Debug)]
pub enum Check {
    /// A store's address is in the array.
    Store(Indexing),
    /// An element's address is, where it is made for a function or a copy. The guard is on the index.
    Element(Indexing),
    /// The pointer whose high byte is loaded is not null.
    NotNull,
}

/// The addition of an index to an array's address.
#[derive(Clone, Debug)]
pub struct Indexing {
    /// The constant, and the instruction that adds it.
    pub base: u16,
    pub added_at: u32,
    /// The variable that `base` lies in.
    pub array: Range<u32>,
}

/// The values with which a guarded instruction stays in the processor's loop.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub(super) start: u16,
    pub(super) length: u16,
    /// Whether it has admitted one. Until then an array's constant may as well be that of `other[i - 8]`.
    pub is_proven: bool,
}

impl Guard {
    pub const OPEN: Self = Self { start: 0, length: u16::MAX, is_proven: false };

    #[inline(always)]
    pub fn admits(&self, value: u16) -> bool {
        value.wrapping_sub(self.start) < self.length
    }
}

impl Cpu {
    /// Gets ready to run a program from its start.
    pub fn set_guards(&mut self, program: &Program) {
        self.forget_translation();
        self.guards = program.guarded.iter().map(|guarded| guarded.check.guard()).collect();
    }

    pub fn guards(&mut self) -> &mut [Guard] {
        &mut self.guards
    }

    #[inline(always)]
    pub(super) fn passes_guard(&mut self, number: usize, value: u16) -> bool {
        let guard = self.guards.get_mut(number).filter(|guard| guard.admits(value));
        guard.map(|guard| guard.is_proven = true).is_some()
    }
}

impl Check {
    fn guard(&self) -> Guard {
        let (start, length) = match self {
            Self::Store(Indexing { array, .. }) => (array.start as u16, array.len() as u16),
            Self::Element(Indexing { array, base, .. }) => {
                ((array.start as u16).wrapping_sub(*base), array.len() as u16)
            }
            Self::NotNull => (1, u16::MAX),
        };
        Guard { start, length, is_proven: false }
    }
}

/// Each kind of instruction that can be guarded, and what it then becomes.
const KINDS: [(Kind, Kind); 3] =
    [(Kind::std, Kind::std_guarded), (Kind::subi, Kind::subi_guarded), (Kind::lds, Kind::lds_guarded)];

impl Op {
    /// A hook stays one.
    pub(super) fn guarded(self, number: usize) -> Self {
        let kinds = KINDS.into_iter().find(|&(plain, _)| plain == self.kind);
        kinds.map_or(self, |(_, kind)| Self { kind, k: self.k | (number as u32) << OPERAND_BITS, ..self })
    }

    /// Without its guard, if it has one.
    #[inline(always)]
    pub(super) fn unguarded(self) -> Self {
        let kinds = KINDS.into_iter().find(|&(_, guarded)| guarded == self.kind);
        kinds.map_or(self, |(kind, _)| Self { kind, k: self.operand().into(), ..self })
    }

    /// Of a guarded instruction: its displacement or its address.
    #[inline(always)]
    pub(super) fn operand(self) -> u16 {
        self.k as u16
    }

    #[inline(always)]
    pub(super) fn guard_number(self) -> usize {
        (self.k >> OPERAND_BITS) as usize
    }
}

impl Program {
    /// The number of an instruction's guard, and what it checks.
    pub fn guard_at(&self, site: u32) -> Option<(usize, &Check)> {
        let number = self.guarded.binary_search_by_key(&site, |guarded| guarded.site).ok()?;
        Some((number, &self.guarded[number].check))
    }

    /// In order of address.
    pub(super) fn find_guarded(&self, outline: &Outline) -> Vec<Guarded> {
        let mut checks = BTreeMap::new();
        for (op, site) in self.ops().iter().zip(0_u32..) {
            let indexing = |&register: &u8| self.indexing(site, register, outline);
            let handed_on = match op.kind {
                Kind::call | Kind::rcall | Kind::icall | Kind::eicall | Kind::jmp | Kind::rjmp => {
                    &ARGUMENTS[..]
                }
                Kind::st_inc | Kind::st_dec => &[op.r],
                _ => &[],
            };
            let elements =
                handed_on.iter().filter_map(indexing).filter(|made| outline.may_begin_array(made.base));
            checks.extend(elements.map(|made| (made.added_at, Check::Element(made))));
            match op.kind {
                Kind::std => checks.extend(indexing(&op.r).map(|made| (site, Check::Store(made)))),
                Kind::lds if outline.has_pointer_at(op.k.wrapping_sub(1)) => {
                    _ = checks.insert(site, Check::NotNull)
                }
                _ => {}
            }
        }
        checks.into_iter().map(|(site, check)| Guarded { site, check }).take(1 << OPERAND_BITS).collect()
    }

    fn indexing(&self, site: u32, register: u8, outline: &Outline) -> Option<Indexing> {
        let Pointer::Indexed { base, pc } = self.pointer(site.saturating_sub(REACH)..site, register).0 else {
            return None;
        };
        Some(Indexing { base, added_at: pc, array: outline.statics.at(base.into())?.range.clone() })
    }
}
