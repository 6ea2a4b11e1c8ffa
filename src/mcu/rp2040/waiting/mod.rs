//! Skips the turns of a loop that only waits.
//!
//! Now and then each running core is rehearsed round whatever loop it is in. If it comes back to the same state,
//! having read only what holds still and the timer, every later turn will do the same until the next event or
//! until the time makes a difference. The skip is exact, so when to look is only a matter of speed.

mod timed;

use super::{
    Rp2040, State,
    cpu::{Cpu, Kind, PC, SP, kind_of},
    rehearsal::Rehearsal,
    run::{NEVER, TURN},
};
use timed::Timed;

/// The most instructions in a rehearsal.
const MAX_STEPS: u64 = 400;
/// A shorter wait is cheaper to run than to prove.
const MIN_WAIT: u64 = 500;
/// The most cycles between looks, for each step that the last vain one took.
const PATIENCE: u64 = 2048;
/// So many accesses to the bus with no write among them are worth a look, or twice as many after each vain one.
const POLLS: u32 = 2;
const MAX_POLLS: u32 = 4096;

#[derive(Clone, Default)]
pub struct Waiting {
    pub next_look: u64,
    /// A loop that polls a register asks for a look. One that polls RAM is found by looking at intervals.
    next_routine_look: u64,
    interval: u64,
    polls: u32,
    polls_wanted: u32,
    writes: u64,
}

impl Waiting {
    #[cfg(test)]
    pub fn never() -> Self {
        Self { next_look: NEVER, polls_wanted: u32::MAX, ..Self::default() }
    }

    #[inline]
    pub fn note_access(&mut self, writes: u64, read_the_time: bool) {
        self.polls = if writes == self.writes { self.polls + 1 } else { 0 };
        self.writes = writes;
        // Just after a read of the time, a loop has to be rehearsed twice.
        if self.polls >> u32::from(read_the_time) > self.polls_wanted {
            self.next_look = 0;
        }
    }
}

/// A loop that a core has been shown to be in.
struct Wait {
    core: usize,
    /// The core at the start of a turn, with what it will have written to get there.
    cpu: Cpu,
    written: Vec<(u32, u32)>,
    read: Vec<u32>,
    /// The instructions that it ran to get there, if the tracer wants them.
    ran: Vec<u32>,
    spinlocks: u32,
    polls: bool,
    period: u64,
    /// Before this cycle every turn is the same.
    ends: u64,
    /// A register, and what each turn takes from it.
    countdown: Option<(usize, u32)>,
}

#[derive(Clone, Copy)]
struct Skip {
    /// The cycle at which the waiting may end.
    ends: u64,
    /// Whether a loop reads the chip's registers, and so will ask for its own look next time.
    polls: bool,
}

impl Wait {
    fn disturbs(&self, other: &Self) -> bool {
        let is_used = |address: u32| {
            other.read.contains(&address) || other.written.iter().any(|&(at, _)| at == address)
        };
        self.written.iter().any(|&(address, _)| is_used(address))
    }
}

impl Rp2040 {
    /// Moves the cores on if they only wait, but not as far as `limit`.
    #[cold]
    pub(super) fn look_for_a_wait(&mut self, limit: u64) {
        if limit - self.bus.cx.cycle < MIN_WAIT || self.debugging.is_some() {
            (self.waiting.next_look, self.waiting.polls) = (limit.max(self.waiting.next_routine_look), 0);
            return;
        }
        let (now, skipped) = (self.bus.cx.cycle, self.skip_waits(limit));
        let waiting = &mut self.waiting;
        let is_routine = now >= waiting.next_routine_look;
        match skipped {
            Ok(Skip { polls: false, .. }) if is_routine => waiting.interval = MIN_WAIT,
            Ok(_) => waiting.polls_wanted = POLLS,
            Err(steps) if is_routine => {
                waiting.interval = (2 * waiting.interval).clamp(MIN_WAIT, PATIENCE * (steps + 1))
            }
            Err(_) => waiting.polls_wanted = (2 * waiting.polls_wanted).clamp(POLLS, MAX_POLLS),
        }
        if is_routine {
            waiting.next_routine_look =
                skipped.map_or(now, |skip| skip.ends).saturating_add(waiting.interval);
        }
        (waiting.next_look, waiting.polls) = (waiting.next_routine_look, 0);
    }

    /// The error is how many steps were rehearsed in vain.
    fn skip_waits(&mut self, limit: u64) -> Result<Skip, u64> {
        let running = || (0..2).filter(|&number| self.cores[number].state == State::Running);
        let is_alone = running().count() == 1;
        let waits: Vec<Wait> =
            running().map(|number| self.prove_wait(number, is_alone)).collect::<Result<_, _>>()?;
        if let [first, second] = &waits[..]
            && (first.disturbs(second) || second.disturbs(first))
        {
            return Err(MAX_STEPS);
        }
        let ends = waits.iter().map(|wait| wait.ends).fold(limit, u64::min);
        let polls = waits.iter().any(|wait| wait.polls);
        // A whole turn of the loop is left to bring its times up to date, and two cores need a turn to fall into step.
        let room =
            |wait: &Wait| ends.checked_sub(wait.cpu.cycle + wait.period + if is_alone { 0 } else { TURN });
        if waits.iter().any(|wait| room(wait).is_none()) {
            return Ok(Skip { ends: ends.max(self.bus.cx.cycle), polls });
        }
        for wait in waits {
            let turns = room(&wait).unwrap_or_default() / wait.period;
            let cpu = &mut self.cores[wait.core].cpu;
            *cpu = Cpu { cycle: wait.cpu.cycle + turns * wait.period, ..wait.cpu };
            if let Some((register, step)) = wait.countdown {
                cpu.r[register] -= turns as u32 * step;
            }
            for (address, word) in wait.written {
                self.bus.ram.set_word(address, word);
            }
            self.bus.sio.spinlocks = wait.spinlocks;
            for pc in wait.ran {
                self.tracer.note(pc);
            }
        }
        Ok(Skip { ends, polls })
    }

    fn prove_wait(&self, core: usize, is_alone: bool) -> Result<Wait, u64> {
        let mut cpu = self.cores[core].cpu;
        if self.bus.cx.nvics[core].preempting(cpu.primask).is_some() {
            return Err(0);
        }
        let (mut rehearsal, mut timed) = (Rehearsal::new(&self.bus, core, &cpu), Timed::default());
        rehearsal.read = (!is_alone).then(Vec::new);
        let (place, mut ran) = ((cpu.r[PC], cpu.r[SP]), Vec::new());
        let (mut start, mut is_first_turn) = (timed.begin_turn(&cpu, &rehearsal), true);
        for steps in 0..MAX_STEPS {
            let countdown = if (2..4).contains(&steps) { self.countdown_at(&cpu) } else { None };
            let is_back = steps > 0 && (cpu.r[PC], cpu.r[SP]) == place;
            let proved = match countdown {
                Some((register, step)) => {
                    Some((3, cpu.cycle + 3 * u64::from(cpu.r[register] / step).saturating_sub(1)))
                }
                None if is_back && timed.repeats(&start, &cpu, &rehearsal, &self.bus.ram) => {
                    let last_count = timed.last_count(&rehearsal);
                    let ends =
                        last_count.and_then(|count| self.bus.blocks.timer.cycle_of(&self.bus.cx, count + 1));
                    Some((cpu.cycle - start.cpu.cycle, ends.unwrap_or(NEVER)))
                }
                _ => None,
            };
            if let Some((period, ends)) = proved.filter(|_| is_alone || !rehearsal.uses_spinlocks) {
                // A skip must not hide a recorded store. One that is in the loop is made again in the turn that is left.
                let loop_began = if countdown.is_some() { cpu.cycle } else { start.cpu.cycle };
                if rehearsal.recorded.values().any(|&cycle| cycle < loop_began) {
                    return Err(steps);
                }
                let Rehearsal { written, read, spinlocks, polls, .. } = rehearsal;
                return Ok(Wait {
                    core,
                    cpu,
                    written,
                    read: read.unwrap_or_default(),
                    ran,
                    spinlocks,
                    polls,
                    period,
                    ends,
                    countdown,
                });
            }
            // The first turn may only have cleared away what came before the loop.
            if is_back && std::mem::take(&mut is_first_turn) {
                start = timed.begin_turn(&cpu, &rehearsal);
            }
            let before = cpu.r;
            if self.tracer.is_on() {
                ran.push(before[PC]);
            }
            let op = rehearsal.step(&mut cpu).ok_or(steps)?;
            timed.follow(op, &before, &cpu, &rehearsal.accessed).ok_or(steps)?;
        }
        Err(MAX_STEPS)
    }

    /// The register and the step of a delay loop that begins here: a subtraction, and a branch back to it.
    fn countdown_at(&self, cpu: &Cpu) -> Option<(usize, u32)> {
        let (op, branch) = (self.bus.plain_halfword(cpu.r[PC])?, self.bus.plain_halfword(cpu.r[PC] + 2)?);
        let (register, step) = match kind_of(op) {
            Kind::SubImm8 => (op >> 8 & 7, op & 0xff),
            Kind::SubImm3 if op & 7 == op >> 3 & 7 => (op & 7, op >> 6 & 7),
            _ => return None,
        };
        let goes_back = branch & 0xff == 0xfd && matches!(kind_of(branch), Kind::Bne | Kind::Bcs | Kind::Bhi);
        (goes_back && step != 0).then_some((register.into(), step.into()))
    }
}
