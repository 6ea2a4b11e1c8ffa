//! Where a core is, and the calls and exceptions that led there.
//!
//! An ELF's call frame information says where each caller's registers are. Without it, the stack is searched
//! for a word that could be a return address.

use super::{
    Rp2040, State,
    bus::Master,
    cpu::{Cpu, Kind, LR, PC, SP, call_target, kind_of},
    exceptions::{FRAME_BYTES, PADDED, STACKED, TO_HANDLER, TO_THREAD_ON_MSP, TO_THREAD_ON_PSP},
    memory::RAM,
    rom,
    writers::Writer,
};
use crate::mcu::debug::{self, Frame};

const MAX_CALLS: usize = 16;
/// How many words of stack are searched for each caller.
const SEARCH: u32 = 128;

/// A function's registers, as far as they are known.
#[derive(Clone, Copy)]
struct Activation {
    r: [u32; 16],
    /// It was stopped, rather than making a call, so LR may still hold its own return address.
    is_innermost: bool,
}

impl Rp2040 {
    pub(super) fn halfword(&self, address: u32) -> Option<u16> {
        (address < RAM.end).then(|| self.bus.peek(Master::Dma, address & !1, 2))?.map(|op| op as u16)
    }

    fn stack_word(&self, address: u32) -> Option<u32> {
        (RAM.contains(&address) && address.is_multiple_of(4)).then(|| self.bus.ram.word(address))
    }

    /// The core that has just acted or stopped the run, or else the one that has something to do.
    pub fn core_in_view(&self) -> usize {
        let is_active = |number: usize| self.cores[number].state == State::Running;
        let has_acted = self.site.is_some()
            || self.bus.cx.stop.is_some()
            || self.bus.cx.has_unplaced_findings() && is_active(self.last_core);
        if has_acted && !matches!(self.cores[self.last_core].state, State::AwaitingLaunch | State::InReset) {
            self.last_core
        } else {
            usize::from(!is_active(0) && is_active(1))
        }
    }

    pub(super) fn place(&self) -> String {
        let number = self.core_in_view();
        let place = debug::place(self.frames(number));
        if number == 0 { place } else { format!("{place}, on core 1") }
    }

    pub(super) fn backtrace_of(&self, number: usize) -> Vec<String> {
        self.frames(number).map(|frame| frame.to_string()).collect()
    }

    /// The instruction that has just touched the bus or sent the core to sleep, or else the next.
    pub(super) fn site_of(&self, number: usize) -> u32 {
        let core = &self.cores[number];
        let is_asleep = matches!(core.state, State::AwaitingInterrupt | State::AwaitingEvent);
        let site = self.site.filter(|_| number == self.last_core);
        site.unwrap_or(core.cpu.r[PC].wrapping_sub(if is_asleep { 2 } else { 0 }))
    }

    fn frames(&self, number: usize) -> impl Iterator<Item = Frame> {
        let mut cpu = self.cores[number].cpu;
        cpu.r[PC] = self.site_of(number);
        self.frames_from(cpu, |address| self.stack_word(address))
    }

    pub(super) fn describe_writer(&self, writer: &Writer) -> String {
        match writer {
            Writer::Core(state) => {
                debug::trail(self.frames_from(state.cpu, |address| state.stack_word(address)))
            }
            Writer::Other(name) => (*name).into(),
        }
    }

    /// `stack` gives the word at an address, as it was when the core was in that state.
    fn frames_from(&self, cpu: Cpu, stack: impl Fn(u32) -> Option<u32>) -> impl Iterator<Item = Frame> {
        let first = Activation { r: cpu.r, is_innermost: true };
        let calls = std::iter::successors(Some(first), move |callee| {
            self.caller(callee, cpu.stack_pointer(true), &stack)
        });
        calls.take(MAX_CALLS).flat_map(|call| match rom::name_at(call.r[PC]) {
            Some(name) => vec![Frame::named(name)],
            None => self.firmware.frames(call.r[PC] & !1),
        })
    }

    fn caller(
        &self,
        callee: &Activation,
        psp: u32,
        stack: &impl Fn(u32) -> Option<u32>,
    ) -> Option<Activation> {
        let pc = callee.r[PC] & !1;
        if self.firmware.symbols().function_at(pc).is_some_and(|function| function.name == "main") {
            return None;
        }
        let mut r = self.firmware.unwind(pc, callee.r, stack).or_else(|| self.guess(callee, stack))?;
        if !matches!(r[LR], TO_HANDLER | TO_THREAD_ON_MSP | TO_THREAD_ON_PSP) {
            r[PC] = self.call_before(r[LR])?;
            return (r[SP] > callee.r[SP] || callee.is_innermost)
                .then_some(Activation { r, is_innermost: false });
        }
        let frame = if r[LR] == TO_THREAD_ON_PSP { psp } else { r[SP] };
        for (register, index) in STACKED.into_iter().chain([PC]).zip(0..) {
            r[register] = stack(frame.wrapping_add(4 * index))?;
        }
        r[SP] = frame + FRAME_BYTES + if stack(frame + 28)? & PADDED != 0 { 4 } else { 0 };
        Some(Activation { r, is_innermost: true })
    }

    /// The registers as the function will leave them, with its return address in LR.
    fn guess(&self, callee: &Activation, stack: &impl Fn(u32) -> Option<u32>) -> Option<[u32; 16]> {
        let function = self.firmware.symbols().function_at(callee.r[PC] & !1);
        let could_return_to = |&(address, _): &(u32, u32)| {
            matches!(address, TO_HANDLER | TO_THREAD_ON_MSP | TO_THREAD_ON_PSP)
                || self.call_before(address).is_some_and(|call| match (function, self.called_by(call)) {
                    (Some(function), Some(target)) => function.range.contains(&target),
                    _ => true,
                })
        };
        let sp = callee.r[SP];
        let stacked = (0..SEARCH).map_while(|index| {
            let address = sp.checked_add(4 * index)?;
            Some((stack(address)?, address + 4))
        });
        let in_lr = callee.is_innermost.then_some((callee.r[LR], sp));
        // Code in the ROM, or that was jumped to by mistake, has pushed nothing.
        let is_leaf = function.is_none() && callee.is_innermost && self.call_before(callee.r[LR]).is_some();
        let mut r = callee.r;
        (r[LR], r[SP]) =
            if is_leaf { in_lr? } else { in_lr.into_iter().chain(stacked).find(could_return_to)? };
        Some(r)
    }

    /// The BL or BLX that a return address follows.
    fn call_before(&self, address: u32) -> Option<u32> {
        let next = address.checked_sub(1).filter(|&next| next.is_multiple_of(2) && next >= rom::BYTES)?;
        match self.called_by(next - 4) {
            Some(_) => Some(next - 4),
            None => (kind_of(self.halfword(next - 2)?) == Kind::Blx).then_some(next - 2),
        }
    }

    fn called_by(&self, call: u32) -> Option<u32> {
        let (first, second) = (self.halfword(call)?, self.halfword(call + 2)?);
        (kind_of(first) == Kind::Wide && second & 0xd000 == 0xd000)
            .then(|| call_target(call, first.into(), second.into()))
    }
}
