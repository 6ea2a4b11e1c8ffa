//! Lets time pass: whichever of the two cores and the schedule is furthest behind goes next.

use super::{
    Rp2040, State,
    access::{Requester, WholeBus},
    bus::wait_states,
    cpu::{Exit, Kind, PC, SP, kind_of},
    memory::Direct,
    rom,
    system::mpu::Access,
};
use crate::{
    mcu::{ResetCause, Stop},
    units::Time,
};

/// While both cores run, each one's turn ends at a multiple of this many cycles.
pub const TURN: u64 = 64;
pub const NEVER: u64 = u64::MAX;

impl Rp2040 {
    /// Runs all that begins before `until`, and says so, unless there is an output or a stop to tell first.
    ///
    /// `until` decides whether a turn begins. It ends one only when the other core is not running, where nothing
    /// can tell. So how a run is cut into calls changes nothing.
    #[inline]
    pub(super) fn advance(&mut self, until: Time) -> bool {
        while self.bus.cx.outputs.is_empty() {
            let has_stopped = self.bus.cx.stop.as_ref().is_some_and(|stop| *stop != Stop::Halted);
            if has_stopped && !self.stop_told {
                return false;
            }
            let (end, event) = (self.end_cycle(until), self.bus.cx.schedule.next());
            let (first, second) =
                if has_stopped { (NEVER, NEVER) } else { (self.ready_at(0), self.ready_at(1)) };
            let begins = first.min(second);
            if begins.min(event) >= end {
                self.bus.cx.cycle = self.bus.cx.cycle.max(end);
                return true;
            }
            self.site = None;
            if event <= begins {
                self.bus.serve();
                self.after_activity();
                continue;
            }
            self.bus.cx.cycle = begins;
            let (core, is_alone) = (usize::from(second < first), first.max(second) == NEVER);
            if begins >= self.waiting.next_look {
                self.look_for_a_wait(event.min(end));
            } else if is_alone {
                self.take_turn(core, event.min(end).min(self.waiting.next_look), NEVER);
            } else {
                // Core 0 goes first in a cycle that both have reached.
                let other = if core == 0 { second + 1 } else { first };
                self.take_turn(core, event.min((begins / TURN + 1) * TURN), other.min(end));
            }
        }
        false
    }

    #[inline]
    fn end_cycle(&mut self, until: Time) -> u64 {
        let cx = &self.bus.cx;
        if (until, cx.frequencies.sys) != (self.horizon.0, self.horizon.1) {
            self.horizon = (until, cx.frequencies.sys, cx.clock.cycle_at(until));
        }
        self.horizon.2
    }

    /// When the core's next instruction begins, having woken it if it is due to wake.
    #[inline(always)]
    fn ready_at(&mut self, number: usize) -> u64 {
        let (core, nvic) = (&self.cores[number], &self.bus.cx.nvics[number]);
        let may_wake = match core.state {
            State::Running => return core.cpu.cycle,
            State::AwaitingEvent => nvic.event,
            State::AwaitingLaunch => nvic.event && self.bus.sio.has_mail(number),
            State::AwaitingFlash => !self.bus.cx.flash.busy,
            _ => false,
        };
        if may_wake || nvic.has_requests() { self.wake(number, may_wake) } else { NEVER }
    }

    fn wake(&mut self, number: usize, has_come: bool) -> u64 {
        let (core, nvic) = (&self.cores[number], &mut self.bus.cx.nvics[number]);
        // WFI ends for an interrupt that only PRIMASK holds off.
        let is_masked = core.cpu.primask && core.state != State::AwaitingInterrupt;
        if matches!(core.state, State::Exited | State::InReset)
            || !has_come && nvic.preempting(is_masked).is_none()
        {
            return NEVER;
        }
        nvic.event &= !matches!(core.state, State::AwaitingEvent | State::AwaitingLaunch);
        self.resume_core(number);
        self.cores[number].cpu.cycle
    }

    pub(super) fn resume_core(&mut self, number: usize) {
        let now = self.bus.cx.cycle;
        self.cores[number].asleep_cycles = self.asleep_cycles(number);
        let core = &mut self.cores[number];
        let waited = now.saturating_sub(core.cpu.cycle);
        core.cpu.cycle += if core.state == State::Spinning { waited.next_multiple_of(2) } else { waited };
        core.state = State::Running;
        self.bus.cx.stop.take_if(|stop| *stop == Stop::Halted);
    }

    pub(super) fn asleep_cycles(&self, number: usize) -> u64 {
        let core = &self.cores[number];
        let is_awake = matches!(core.state, State::Running | State::Spinning | State::AwaitingFlash);
        core.asleep_cycles + if is_awake { 0 } else { self.bus.cx.cycle.saturating_sub(core.cpu.cycle) }
    }

    /// Runs a core to `limit`, or through one instruction that needs the bus. It leaves such an instruction
    /// for a later turn unless it begins before `first_until`, up to which nothing else is waiting to go first.
    #[inline(always)]
    fn take_turn(&mut self, number: usize, limit: u64, first_until: u64) {
        self.last_core = number;
        let cpu = &self.cores[number].cpu;
        if let Some(exception) = self.bus.cx.nvics[number].preempting(cpu.primask)
            && !super::exceptions::is_returning(cpu)
        {
            self.take_exception(number, exception);
            return self.after_activity();
        }
        let exit = if self.debugging.is_some() || self.tracer.main.is_some() {
            self.run_stepwise(number, limit)
        } else {
            self.run_in_memory(number, limit, first_until == NEVER)
        };
        let cycle = self.cores[number].cpu.cycle;
        match exit {
            Exit::Limit | Exit::Unmasked => return,
            Exit::Refused | Exit::System if cycle >= first_until => return,
            Exit::Refused | Exit::System => {
                self.bus.cx.cycle = cycle;
                let r = &self.cores[number].cpu.r;
                let from = (r[PC], r[SP]);
                self.step_on_bus(number);
                if let Some(debugging) = &mut self.debugging {
                    debugging.note_progress(number, from);
                }
            }
            _ => self.stack_changed(number, exit),
        }
        self.after_activity();
    }

    #[inline(always)]
    fn run_in_memory(&mut self, number: usize, mut limit: u64, is_alone: bool) -> Exit {
        loop {
            let (cpu, bus) = (&mut self.cores[number].cpu, &mut self.bus);
            let guard = bus.mpus[number].guard(cpu.is_privileged());
            let mut memory = Direct::new(&mut bus.ram, &mut bus.writers, &bus.cx.flash, guard);
            let exit = self.translator.run(cpu, &mut memory, &mut self.tracer.coverage, limit);
            if exit != Exit::Refused || !is_alone || self.poll(number).is_none() {
                return exit;
            }
            limit = limit.min(self.waiting.next_look);
        }
    }

    /// As `run_in_memory`, for a debugger, or until `main` begins.
    #[cold]
    fn run_stepwise(&mut self, number: usize, limit: u64) -> Exit {
        let mut exit = Exit::Limit;
        while exit == Exit::Limit && self.cores[number].cpu.cycle < limit {
            let (cpu, bus) = (&mut self.cores[number].cpu, &mut self.bus);
            let guard = bus.mpus[number].guard(cpu.is_privileged());
            let mut memory = Direct::new(&mut bus.ram, &mut bus.writers, &bus.cx.flash, guard);
            let from = (cpu.r[PC], cpu.r[SP]);
            if self.debugging.as_mut().is_some_and(|debugging| debugging.stops_before(number, from)) {
                break;
            }
            exit = match &mut self.debugging {
                None => cpu.step(&mut memory),
                Some(debugging) => debugging.step(number, cpu, &mut memory),
            };
            self.place_writes(from.0);
            if !matches!(exit, Exit::Refused | Exit::System) {
                self.debugging.iter_mut().for_each(|debugging| debugging.note_progress(number, from));
                if self.tracer.note(from.0) {
                    break;
                }
            }
        }
        self.stop_if_trapped();
        self.apply_pokes();
        exit
    }

    /// A short cut for the next instruction, if it only loads a register of the chip's and so leaves nothing to follow up.
    #[inline]
    fn poll(&mut self, number: usize) -> Option<()> {
        let (cpu, bus) = (&mut self.cores[number].cpu, &mut self.bus);
        let op = bus.plain_halfword(cpu.r[PC]).filter(|&op| kind_of(op) == Kind::LdrImm)?;
        let address = cpu.r[usize::from(op >> 3 & 7)].wrapping_add(4 * u32::from(op >> 6 & 31));
        let requester = Requester::new(number, cpu);
        requester
            .check(bus, Access::Fetch, cpu.r[PC], 2)
            .and(requester.check(bus, Access::Read, address, 4))
            .ok()?;
        bus.cx.cycle = cpu.cycle;
        let (word, is_time) = bus.poll(address)?;
        self.tracer.coverage.mark(cpu.r[PC]);
        cpu.r[usize::from(op & 7)] = word;
        cpu.r[PC] += 2;
        cpu.cycle = (cpu.cycle + 2).saturating_add_signed(wait_states(address, false));
        self.waiting.note_access(bus.writes, is_time);
        Some(())
    }

    /// Runs one instruction with all of the chip in reach.
    fn step_on_bus(&mut self, number: usize) {
        let cpu = &mut self.cores[number].cpu;
        let pc = cpu.r[PC];
        self.site = Some(pc);
        self.tracer.note(pc);
        if pc < rom::BYTES || super::exceptions::is_returning(cpu) {
            return self.leave_firmware(number);
        }
        let mut bus = WholeBus::new(&mut self.bus, number, cpu);
        let exit = match &mut self.debugging {
            None => cpu.step(&mut bus),
            Some(debugging) => debugging.step(number, cpu, &mut bus),
        };
        let (bad, read_pins) = (bus.bad, bus.read_pins);
        cpu.cycle = cpu.cycle.saturating_add_signed(if bad.is_none() { bus.wait_states } else { 0 });
        match (exit, bad) {
            (_, Some(bad)) => self.bad_access(number, bad),
            (Exit::System, _) => self.system_instruction(number),
            (Exit::Limit | Exit::Unmasked | Exit::Refused, _) => {}
            _ => self.stack_changed(number, exit),
        }
        if read_pins && self.bus.doubtful_inputs() != 0 {
            self.check_inputs_read(number, pc);
        }
        self.waiting.note_access(self.bus.writes, false);
    }

    /// Follows up what an instruction or an event has done.
    #[inline]
    pub(super) fn after_activity(&mut self) {
        self.bus.settle();
        let bus = &self.bus;
        if bus.cx.has_unplaced_findings()
            | bus.cx.reset_request.is_some()
            | (bus.core_resets != [false; 2])
            | bus.writers.has_unplaced()
            | self.debugging.is_some()
            | !self.tracer.pokes.is_empty()
        {
            self.attend();
        }
    }

    #[cold]
    fn attend(&mut self) {
        self.place_writes(self.site_of(self.last_core));
        self.place_findings();
        self.stop_if_trapped();
        self.apply_pokes();
        for number in 0..2 {
            if std::mem::take(&mut self.bus.core_resets[number]) {
                self.reset_core(number);
            }
        }
        if self.bus.cx.reset_request.take() == Some(ResetCause::Watchdog) {
            self.watchdog_fired();
        }
    }

    pub(super) fn place_findings(&mut self) {
        if self.bus.cx.has_unplaced_findings() {
            let place = self.place();
            self.bus.cx.place_findings(&place);
        }
    }
}
