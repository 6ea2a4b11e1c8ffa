//! Flash, decoded once.

use super::{
    Kind,
    decode::Decoder,
    dispatch::{FUSIONS, WINDOW},
    guards::Guarded,
    translator::Translation,
};
use crate::mcu::avr::{Chip, map::Map, sanitizer::Outline};
use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

/// An instruction with its operands picked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op {
    pub kind: Kind,
    /// The register that is written, stored or tested, or the address of an I/O bit.
    pub d: u8,
    /// The second register, the pointer's low register, a constant, or a bit's mask.
    pub r: u8,
    /// An address, a displacement, or how many words a skip passes.
    pub k: u32,
}

pub(super) const ERASED: Op = Op { kind: Kind::erased, d: 0, r: 0, k: 0 };

#[derive(Clone)]
pub struct Program {
    pub(super) chip: Chip,
    pub(super) flash: Vec<u8>,
    /// The instruction that begins at each word, and then two [`WINDOW`]s of erased ones, which the
    /// interpreter relies on to stay in bounds.
    decoded: Vec<Op>,
    /// The same, with hooks and guarded instructions in place of some.
    pub(super) plain: Vec<Op>,
    /// As `plain`, but each kind is that of the longest fused run that begins there.
    pub(super) fused: Vec<Op>,
    pub(super) guarded: Vec<Guarded>,
    /// A bit for each vector of the table at address 0 that [lacks a handler](Self::lacks_handler).
    pub unhandled_vectors: u64,
    /// Of `plain`, once that has run for long enough, on a host that allows one.
    pub(super) translation: OnceLock<Option<Arc<Translation>>>,
    /// Whether hooks have been taken away since it was made.
    pub(super) has_lost_hooks: bool,
}

impl Program {
    /// Hooks the functions that the outline asks for, the reset vector, and every jump to that.
    pub fn new(flash: &[u8], chip: Chip, outline: &Outline) -> Self {
        let decoder = Decoder { layout: chip.layout(), map: Map::of(chip) };
        let byte = |address: usize| flash.get(address).copied().unwrap_or(0xff);
        let word = |pc: usize| u16::from_le_bytes([byte(2 * pc), byte(2 * pc + 1)]);
        let words = 0..flash.len().div_ceil(2);
        let mut decoded: Vec<Op> =
            words.map(|pc| decoder.decode(pc as u32, word(pc), word(pc + 1))).collect();
        decoded.extend([ERASED; 2 * WINDOW]);
        let entries = outline.hooks();
        let has_vectors = matches!(decoded[0].kind, Kind::jmp | Kind::rjmp);
        let hooked = |(&op, pc): (&Op, u32)| {
            let restarts = op.k == 0 && matches!(op.kind, Kind::jmp | Kind::rjmp | Kind::call | Kind::rcall);
            let is_hooked = has_vectors && (pc == 0 || restarts) || entries.contains(&pc);
            if is_hooked && op != ERASED { Op { kind: Kind::hook, ..op } } else { op }
        };
        let plain = decoded.iter().zip(0..).map(hooked).collect();
        let mut program = Self {
            chip,
            flash: flash.to_vec(),
            decoded,
            plain,
            fused: Vec::new(),
            guarded: Vec::new(),
            unhandled_vectors: 0,
            translation: OnceLock::new(),
            has_lost_hooks: false,
        };
        program.guarded = program.find_guarded(outline);
        for (number, guarded) in program.guarded.iter().enumerate() {
            let op = &mut program.plain[guarded.site as usize];
            *op = op.guarded(number);
        }
        program.fused = fuse(&program.plain);
        program.unhandled_vectors =
            (0..64).map(|vector| u64::from(program.lacks_handler(2 * vector)) << vector).sum();
        program
    }

    pub fn hook_all(&mut self) {
        self.plain.iter_mut().filter(|op| **op != ERASED).for_each(|op| op.kind = Kind::hook);
        self.fused.clone_from(&self.plain);
        self.translation.take();
    }

    /// Gives an instruction back as `original` has it, and so any fused run that is now made only of those that `ran`.
    pub fn unhook(&mut self, pc: u32, original: &Self, ran: &BTreeSet<u32>) {
        let Some(&op) = original.plain.get(pc as usize) else { return };
        (self.plain[pc as usize], self.fused[pc as usize]) = (op, op);
        self.has_lost_hooks = true;
        for &start in ran.range(pc.saturating_sub(WINDOW as u32)..=pc) {
            let fused = original.fused[start as usize];
            if self.fused[start as usize] == fused {
                continue;
            }
            // The one run that is not listed is an instruction and the branch back to it.
            let length =
                FUSIONS.iter().find(|(kind, _)| *kind == fused.kind).map_or(2, |(_, parts)| parts.len());
            let parts = std::iter::successors(Some(start), |&at| Some(at + self.op(at).kind.words() as u32));
            if parts.take(length).all(|at| ran.contains(&at)) {
                self.fused[start as usize] = fused;
            }
        }
    }

    pub fn ops(&self) -> &[Op] {
        &self.decoded
    }

    /// The single instruction at a word address.
    pub fn op(&self, pc: u32) -> Op {
        self.decoded.get(pc as usize).copied().unwrap_or(ERASED)
    }

    /// The C runtime points a vector that has no handler at a jump to address 0.
    pub fn lacks_handler(&self, entry: u32) -> bool {
        self.jump_target(entry).and_then(|pc| self.jump_target(pc)) == Some(0)
    }

    /// Where the JMP or RJMP at `pc` leads.
    pub fn jump_target(&self, pc: u32) -> Option<u32> {
        let op = self.op(pc);
        matches!(op.kind, Kind::jmp | Kind::rjmp).then_some(op.k)
    }
}

fn fuse(plain: &[Op]) -> Vec<Op> {
    let mut by_first = vec![Vec::new(); Kind::SINGLE];
    for fusion in FUSIONS {
        by_first[fusion.1[0] as usize].push(fusion);
    }
    let begins_with = |pc: usize, kinds: &[Kind]| {
        kinds.iter().try_fold(pc, |pc, &kind| (plain[pc].kind == kind).then(|| pc + kind.words())).is_some()
    };
    let fuse_at = |(pc, &op): (usize, &Op)| {
        let loops = plain.get(pc + 1).is_some_and(|next| (next.kind, next.k) == (Kind::brne, pc as u32));
        if loops && matches!((op.kind, op.r), (Kind::dec, 0) | (Kind::sbiw, 1)) {
            return Op { kind: Kind::countdown, ..op };
        }
        let fitting = by_first[op.kind as usize].iter().filter(|(_, kinds)| begins_with(pc, kinds));
        fitting.max_by_key(|(_, kinds)| kinds.len()).map_or(op, |&&(kind, _)| Op { kind, ..op })
    };
    plain.iter().enumerate().map(fuse_at).collect()
}
