//! Pointers that are null, or that an index has taken out of their array.
//!
//! Sound code makes both, so neither is a finding by itself. Its high byte is tainted, and the finding is a store through it.

use crate::{
    mcu::{
        avr::{
            bus::Bus,
            cpu::{Check, Guard, Indexing, POINTERS, Source, Taint},
        },
        sanitizer::Misuse,
    },
    units::Time,
};
use std::collections::BTreeMap;

/// Following is slow, so it ends after this long, and an instruction is let be after this many false alarms.
const FOLLOWED_FOR: Time = Time::ms(10);
const FALSE_ALARMS: u8 = 32;
/// What the allocator gives when it refuses. It is followed until it is tested. The other sources come after it.
const REFUSED: Source = POINTERS.start;

#[derive(Clone, Copy, PartialEq)]
enum Suspect {
    /// From the pointer at this address.
    Null(u16),
    /// From the array that holds this base. Unless its guard is proven, the base may be that of another.
    Stray { base: u16, is_proven: bool },
}

#[derive(Clone, Default)]
pub struct Pointers {
    followed: Vec<Suspect>,
    pub due: Option<Time>,
    /// By the number of the guard.
    alarms: BTreeMap<usize, u8>,
    /// The null store that has been reported and is still to be made.
    pub reported_at: Option<u32>,
}

impl Bus {
    /// The taint of the byte that the load in hand reads, if it is the high one of a null pointer.
    pub(super) fn suspect_null(&mut self, address: u16) -> Option<Taint> {
        let (number, Check::NotNull) = self.firmware.program().guard_at(self.site())? else { return None };
        let pointer = self.cpu.word(address - 1);
        let is_watched = pointer == 0 && !self.cpu.guards()[number].admits(pointer);
        is_watched.then(|| self.follow(Suspect::Null(address - 1), number))
    }

    /// The instruction in hand is about to add an index that leads out of the array.
    pub(super) fn suspect_element(&mut self, number: usize, indexing: &Indexing) {
        let (register, is_proven) =
            (self.firmware.program().op(self.site()).d, self.cpu.guards()[number].is_proven);
        let address = self.cpu.pair(register).wrapping_add(indexing.base);
        if self.is_out_of_bounds(indexing.base, is_proven, address) {
            let taint = self.follow(Suspect::Stray { base: indexing.base, is_proven }, number);
            let registers = &mut self.cpu.taints.registers;
            registers.set(register + 1, registers.get(register + 1).or(taint));
        } else {
            self.cpu.guards()[number] = Guard::OPEN;
        }
    }

    /// The allocator has returned a null pointer in this register and the next.
    pub(super) fn suspect_refusal(&mut self, register: u8) {
        self.cpu.taints.registers.set(register + 1, Taint::new(0xff, REFUSED));
    }

    /// Clean if too many are being followed.
    fn follow(&mut self, suspect: Suspect, guard: usize) -> Taint {
        let (now, pointers) = (self.time(), &mut self.sanitizer.pointers);
        let alarms = pointers.alarms.entry(guard).or_default();
        *alarms = alarms.saturating_add(1);
        if *alarms >= FALSE_ALARMS {
            self.cpu.guards()[guard] = Guard::OPEN;
        }
        let followed = &mut pointers.followed;
        let index = followed.iter().position(|known| *known == suspect).unwrap_or(followed.len());
        let Some(source) = POINTERS.clone().nth(1 + index) else { return Taint::default() };
        if index == followed.len() {
            followed.push(suspect);
        }
        pointers.due = Some(now + FOLLOWED_FOR);
        self.schedule_sanitizer();
        Taint::new(0xff, source)
    }

    pub(super) fn stop_following(&mut self) {
        let (now, pointers) = (self.time(), &mut self.sanitizer.pointers);
        if pointers.due.take_if(|due| *due <= now).is_some() {
            for (source, _) in (REFUSED + 1..).zip(pointers.followed.drain(..)) {
                self.cpu.taints.forget(source);
            }
        }
    }

    /// The instruction in hand stores through a suspect pointer, or does what shows it to be no bug.
    pub(super) fn use_pointer(&mut self, source: Source) {
        let op = self.firmware.program().op(self.site());
        let is_through_it = self.cpu.taints.registers.get(op.r.wrapping_add(1)).source() == source;
        self.cpu.taints.forget(source);
        let Some(address) = self.cpu.stored_address(op).filter(|_| is_through_it) else { return };
        let index = (source - REFUSED).checked_sub(1);
        let holder = match index.and_then(|index| self.sanitizer.pointers.followed.get(usize::from(index))) {
            Some(&Suspect::Stray { base, is_proven }) => {
                if let Some(misuse) = self.overflow(base, is_proven, address) {
                    self.find_misuse(misuse);
                }
                return;
            }
            Some(&Suspect::Null(holder)) => self.sanitizer.outline.statics.at(holder.into()).cloned(),
            None => None,
        };
        let refused = self.last_refusal();
        self.sanitizer.pointers.reported_at = Some(self.site()).filter(|_| !self.cpu.is_ram(address));
        self.find_misuse(Misuse::NullWrite { holder, address: address.into(), refused });
    }
}
