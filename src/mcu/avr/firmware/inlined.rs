//! Where in a sketch a library's code was inlined, which stabs do not record.
//!
//! The sketch's own lines that run just before and just after it bound the call. Flash is not in the order of either.

use super::Firmware;
use crate::mcu::{
    avr::cpu::{Kind as K, Op},
    debug::Frame,
};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

impl Firmware {
    /// The caller of the code at a byte address, if stabs show that it was inlined from a library.
    pub(super) fn inlining_caller(&self, address: u32) -> Option<Frame> {
        let function = self.symbols().function_at(address)?;
        let line_at = |pc: u32| self.debugging().stab_line(function.range.start, 2 * pc);
        let host = self.debugging().opening_stab_line(function.range.start)?;
        let inlined = line_at(address / 2)?;
        if inlined.is_users() || inlined.is_in_file_of(&host) {
            return None;
        }
        let (mut forwards, mut backwards) = (Edges::new(), Edges::new());
        let mut pc = function.range.start / 2;
        while pc < function.range.end / 2 {
            let op = self.program().op(pc);
            for next in successors(op, pc).into_iter().filter(|next| function.range.contains(&(2 * next))) {
                forwards.entry(pc).or_default().push(next);
                backwards.entry(next).or_default().push(pc);
            }
            pc += op.kind.words() as u32;
        }
        // A line of Arduino's `main` lies between one turn of `loop` and the next.
        let [before, after] = [backwards, forwards].map(|edges| {
            let ends = nearest(&edges, address / 2, |pc| {
                line_at(pc).filter(|line| line.is_users() || line.is_in_file_of(&host))
            });
            ends.into_iter().find(Frame::is_users)
        });
        (before.is_some() || after.is_some() || function.name == "main")
            .then(|| Frame::between(before, after))
    }
}

type Edges = BTreeMap<u32, Vec<u32>>;

fn successors(op: Op, pc: u32) -> Vec<u32> {
    let next = pc + op.kind.words() as u32;
    match op.kind {
        K::ret | K::reti | K::ijmp | K::eijmp | K::spin => vec![],
        K::rjmp | K::jmp => vec![op.k],
        K::cpse | K::sbrc | K::sbrs | K::sbic | K::sbis | K::sbic_io | K::sbis_io => vec![next, next + op.k],
        kind if kind.is_branch() => vec![next, op.k],
        _ => vec![next],
    }
}

/// What ends each way from `start`, the shortest first.
fn nearest(edges: &Edges, start: u32, end_at: impl Fn(u32) -> Option<Frame>) -> Vec<Frame> {
    let (mut queue, mut seen, mut ends) = (VecDeque::from([start]), BTreeSet::from([start]), Vec::new());
    while let Some(pc) = queue.pop_front() {
        match end_at(pc) {
            Some(end) => ends.push(end),
            None => queue.extend(edges.get(&pc).into_iter().flatten().filter(|&&next| seen.insert(next))),
        }
    }
    ends
}
