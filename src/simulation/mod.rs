//! The whole board on one clock.
//!
//! Its components take the [`Context`], hold indices and never pointers, and return what changed. Only the
//! methods of [`Simulation`] connect them.

mod action;
mod breaking;
mod circuit;
mod controller;
mod external;
mod fault;
mod inspect;
mod link;
mod pieces;
mod power;
mod probes;
mod sensing;
mod setup;
mod signals;
#[cfg(test)]
mod tests;

pub use action::Action;
pub use controller::load_firmware;
pub use fault::Fault;
pub use pieces::{Body, PieceId, Point, Waypoint};
pub use setup::{Setup, Start, Tolerances};

use crate::{
    board::Board,
    engine::Engine,
    events::{Event, EventKind, Finding},
    input::Error,
    mcu::{Firmware, Output, Progress, ResetCause},
    parts::{Context, Owner, Stimulus, Subject, Task},
    units::Time,
};
use circuit::Circuit;
use controller::Controller;
use link::HostLink;
use power::Power;
use probes::Probes;
use sensing::Sensing;
use std::{hint::cold_path, sync::Arc};

/// So many events that nobody waits for are handed over all the same, so that they do not pile up.
const UNHEEDED_EVENTS: usize = 64;

/// The events at which a run stops.
#[derive(Clone, Copy, PartialEq)]
enum Heed {
    Nothing,
    AllButTransfers,
    All,
}

/// A board with its pieces, firmware and engine.
///
/// It is a plain value: a clone goes on exactly as the original would, and how a run is cut into calls
/// changes nothing. It keeps no history, so drain its events as it runs.
#[derive(Clone)]
pub struct Simulation {
    board: Arc<Board>,
    cx: Context,
    tolerances: Tolerances,
    controller: Controller,
    circuit: Circuit,
    sensing: Sensing,
    power: Power,
    link: HostLink,
    probes: Probes,
    faults: Vec<Fault>,
    bad_magnets: Vec<(Fault, PieceId)>,
    /// Whether something that gives out no event has happened that a scenario may be waiting for.
    needs_review: bool,
}

impl Simulation {
    /// The board at power-on. Fails if its firmware cannot be loaded, or its circuit does not settle.
    pub fn new(board: &Board, setup: &Setup) -> Result<Self, Error> {
        Self::with_firmware(board, load_firmware(board)?, setup)
    }

    /// The board at power-on with a blank controller, whose pins stay inputs.
    pub(crate) fn without_firmware(board: &Board, setup: &Setup) -> Result<Self, Error> {
        Self::with_firmware(board, None, setup)
    }

    fn with_firmware(board: &Board, firmware: Option<Firmware>, setup: &Setup) -> Result<Self, Error> {
        let cx = Context::new(Time::ZERO, setup.seed, setup.waveforms);
        let mut simulation = Self::unpowered(board.clone(), firmware, setup.tolerances, cx);
        for (square, piece) in setup.start.placement().pieces() {
            simulation.sensing.bring(piece, Point::centre(square, board.stack.pitch));
        }
        simulation.power_on();
        if setup.engine {
            simulation.set_dtr(true);
            simulation.link.start_engine(board, &setup.start);
            simulation.with_engine(|_, _| {});
        }
        simulation.settle();
        simulation.wiring_error().map_or(Ok(simulation), Err)
    }

    fn unpowered(board: Board, firmware: Option<Firmware>, tolerances: Tolerances, mut cx: Context) -> Self {
        let board = Arc::new(board);
        let mut circuit = Circuit::new(&board, &mut cx);
        Self {
            controller: Controller::new(&board, firmware, tolerances, &cx),
            sensing: Sensing::new(&board, cx.seed, tolerances, cx.now),
            power: Power::new(&board, cx.now, |_, _| Default::default()),
            link: HostLink::new(&board, &mut circuit, cx.seed),
            probes: Probes::new(&board, &mut circuit),
            faults: Vec::new(),
            bad_magnets: Vec::new(),
            needs_review: false,
            board,
            cx,
            tolerances,
            circuit,
        }
    }

    fn power_on(&mut self) {
        self.advance_sensing();
        self.tell_sensors();
        self.refresh_powered(true);
        self.advance_power();
    }

    /// The time since power-on.
    pub fn now(&self) -> Time {
        self.cx.now
    }

    /// Lets time pass. It stops short if the firmware crashes, or uses something that is not modelled.
    pub fn run_until(&mut self, until: Time) {
        self.run(until, Heed::Nothing);
    }

    /// As [`run_until`](Self::run_until), but stops at the first instant that gives out an event, or needs a review.
    /// Unless `heeds_transfers`, it may go on past those of I2C.
    pub fn run_until_event(&mut self, until: Time, heeds_transfers: bool) {
        self.run(until, if heeds_transfers { Heed::All } else { Heed::AllButTransfers });
    }

    /// The controller runs ahead, but no further than the board's next piece of work, since that may change what
    /// it reads. At one instant the order is: nets that reach their level, the agenda in its owners' order, and
    /// then the controller's outputs. After each, the circuit settles.
    ///
    /// An instruction may end past that horizon. Its output then waits until the board has caught up.
    fn run(&mut self, until: Time, heed: Heed) {
        let mut until = until.max(self.cx.now);
        let mut seen = self.cx.log.events.len();
        loop {
            if self.cx.log.events.len() != seen || self.needs_review {
                cold_path();
                if self.must_stop(heed, seen) {
                    until = self.cx.now;
                }
                seen = self.cx.log.events.len();
            }
            let due = self.cx.agenda.earliest().min(self.circuit.next_due());
            match self.controller.run(due.min(until), due) {
                Some((at, progress)) => {
                    self.cx.now = self.cx.now.max(at);
                    // The two common ones are read in place, since a copy of what is only just written stalls the host.
                    // They own nothing, which the compiler cannot see.
                    match *progress {
                        Progress::Output(_, Output::Pins(pins)) => {
                            std::mem::forget(std::mem::take(progress));
                            self.follow_pins(pins);
                        }
                        Progress::Output(_, Output::I2c { port, sda, scl, step, bit }) => {
                            std::mem::forget(std::mem::take(progress));
                            self.follow_i2c(port, [sda, scl], step, bit);
                        }
                        _ => match std::mem::take(progress) {
                            Progress::Output(_, output) => self.follow_output(output),
                            Progress::Stopped(_) | Progress::Reached => return,
                        },
                    }
                }
                None => {
                    if due > until || due == Time::NEVER {
                        cold_path();
                        self.cx.now = until;
                        return;
                    }
                    self.cx.now = self.cx.now.max(due);
                    self.do_due_work();
                }
            }
            self.settle();
        }
    }

    /// For the events after the first `seen`.
    #[inline(never)]
    fn must_stop(&self, heed: Heed, seen: usize) -> bool {
        let events = &self.cx.log.events;
        let is_heeded = |event: &Event| match event.kind {
            // Waveforms must not change where a run stops.
            EventKind::Edge { .. } => false,
            EventKind::I2c(_) => heed == Heed::All || events.len() >= UNHEEDED_EVENTS,
            _ => true,
        };
        heed != Heed::Nothing && (self.needs_review || events[seen..].iter().any(is_heeded))
    }

    #[inline(always)]
    fn do_due_work(&mut self) {
        self.circuit.begin(false);
        if self.circuit.next_due() <= self.cx.now {
            cold_path();
            return self.circuit.advance_nets(&mut self.cx);
        }
        match self.cx.agenda.take_due(self.cx.now) {
            Some(Owner::Bus(bus)) => self.finish_i2c(bus),
            owner => self.wake(owner),
        }
    }

    #[cold]
    fn wake(&mut self, owner: Option<Owner>) {
        match owner {
            Some(Owner::Surroundings(Task::Power)) => self.advance_power(),
            Some(Owner::Surroundings(Task::Sensing)) => self.advance_sensing(),
            Some(Owner::Receiver(port)) => self.decode_serial(port.into(), None),
            Some(Owner::Transmitter(port)) => {
                self.link.transmit(port.into(), &mut self.circuit, &mut self.cx)
            }
            Some(Owner::Engine) => self.with_engine(Engine::advance),
            Some(owner) => {
                if let Owner::Part(id) = owner {
                    self.measure_for(id);
                }
                self.circuit.wake(owner, &mut self.cx);
            }
            None => {}
        }
    }

    /// Lets the circuit settle, and passes on all that comes of it.
    #[inline(always)]
    fn settle(&mut self) {
        self.circuit.settle(&mut self.cx);
        if !self.circuit.effects.is_empty() || self.cx.loads_changed || self.cx.log.has_unpublished() {
            cold_path();
            self.pass_on();
        }
    }

    #[inline(never)]
    fn pass_on(&mut self) {
        while let Some(effect) = self.circuit.effects.pop_front() {
            self.follow_effect(effect);
            self.circuit.settle(&mut self.cx);
        }
        if self.cx.loads_changed {
            self.update_loads();
        }
        if self.cx.log.has_unpublished() {
            self.cx.log.publish(self.cx.now, || self.controller.place());
        }
    }

    /// Takes the events given out since the last call.
    pub fn drain_events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.cx.log.events.drain(..)
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.cx.log.events.is_empty()
    }

    /// Says whether a probed net has moved, or the circuit has run into trouble, since the last call.
    pub(crate) fn take_needs_review(&mut self) -> bool {
        std::mem::take(&mut self.needs_review)
    }

    pub(crate) fn emit(&mut self, kind: EventKind) {
        self.cx.emit(kind);
    }

    /// Takes a finding from outside the board. Each call in the source stands for one rule.
    #[track_caller]
    pub(crate) fn report_finding(&mut self, finding: Finding) {
        self.cx
            .log
            .report(finding.kind, Subject::Board, finding.from_fault, || (finding.message, finding.remedy));
        self.settle();
    }

    /// Does something to the board, now.
    pub(crate) fn apply(&mut self, action: Action) {
        self.circuit.begin(false);
        match action {
            Action::Bring(piece, at) => self.change_pieces(|sensing, _| sensing.bring(piece, at)),
            Action::Carry(id, through) => self.change_pieces(|sensing, now| sensing.carry(id, now, &through)),
            Action::Discard(id) => self.change_pieces(|sensing, _| sensing.discard(id)),
            Action::ForceSensor(square, active) => {
                self.change_pieces(|sensing, _| sensing.force(square, active))
            }
            Action::Send(bytes) => self.send(bytes),
            Action::Dtr(raised) => self.set_dtr(raised),
            Action::Baud(baud) => self.link.set_baud(baud),
            Action::Poke(address, bytes) => self.controller.mcu.write_variable(address, &bytes),
            Action::Press(button, duration) => {
                if let Some(button) = self.board.buttons.get(button) {
                    self.circuit.stimulate(button.part, Stimulus::Press(duration), &mut self.cx);
                }
            }
            Action::Break(fault) => self.set_fault(fault, true),
            Action::Repair(fault) => self.set_fault(fault, false),
            Action::Power(on) => self.switch_power(on),
            Action::Rebuild(board, firmware) => self.rebuild(*board, firmware),
            #[cfg(feature = "gui")]
            Action::Flash(firmware) => self.flash(firmware),
            Action::Computer(side) => self.with_engine(|engine, _| engine.set_computer(side)),
            Action::ComputerMove(mv) => self.with_engine(|engine, now| engine.computer_move(now, mv)),
        }
        self.settle();
    }

    fn change_pieces(&mut self, change: impl FnOnce(&mut Sensing, Time)) {
        change(&mut self.sensing, self.cx.now);
        self.advance_sensing();
    }

    /// As with a programmer, the other parts keep their state.
    fn flash(&mut self, firmware: Firmware) {
        self.interrupt_traffic();
        self.controller.flash(firmware);
    }

    /// Every part forgets its state, and the controller all but its flash and EEPROM.
    fn switch_power(&mut self, on: bool) {
        if on != self.power.is_on {
            self.power = if on {
                Power::new(&self.board, self.cx.now, |_, _| Default::default())
            } else {
                Power::off(&self.board, self.cx.now)
            };
            if on {
                self.controller.restart_as(ResetCause::PowerOn);
            }
            self.refresh_powered(true);
            self.advance_power();
        }
    }

    fn rebuild(&mut self, board: Board, firmware: Option<Firmware>) {
        let sensing = self.sensing.refitted(&board, self.cx.now);
        if !board.is_wired_like(&self.board) {
            return self.replace_board(board, firmware, sensing);
        }
        let has_other_sensors = board.sensor != self.board.sensor;
        (self.board, self.sensing) = (Arc::new(board), sensing);
        self.circuit.refit(&self.board, &mut self.cx);
        if has_other_sensors {
            self.tell_sensors();
        }
        if let Some(firmware) = firmware {
            self.flash(firmware);
        }
        if self.power.is_on {
            self.power =
                Power::new(&self.board, self.cx.now, |chain, place| self.circuit.colours(chain)[place]);
            self.cx.loads_changed = true;
            self.advance_power();
            self.refresh_powered(false);
        }
    }

    /// A board that is wired otherwise is powered on afresh. What is not part of it stays as it was: the pieces and
    /// their magnets, the engine, and the findings so far. A fault stays if the new board has its part.
    fn replace_board(&mut self, board: Board, firmware: Option<Firmware>, sensing: Sensing) {
        let mut cx = Context::new(self.cx.now, self.cx.seed, self.cx.waveforms);
        cx.log = std::mem::take(&mut self.cx.log);
        cx.log.forget_subjects();
        let firmware = firmware.or_else(|| self.firmware().cloned());
        let old = std::mem::replace(self, Self::unpowered(board, firmware, self.tolerances, cx));
        if let Some(covered) = old.coverage() {
            self.controller.record_coverage(if old.firmware() == self.firmware() {
                covered
            } else {
                Vec::new()
            });
        }
        self.controller.record_writers(old.controller.recorded_variables);
        (self.sensing, self.bad_magnets, self.link.engine) = (sensing, old.bad_magnets, old.link.engine);
        self.emit(EventKind::Reset { cause: ResetCause::PowerOn.to_string() });
        self.power_on();
        self.with_engine(Engine::advance);
        let (of_pieces, of_board): (Vec<Fault>, _) =
            old.faults.into_iter().partition(|fault| fault.magnet_square().is_some());
        self.faults = of_pieces;
        for fault in of_board
            .into_iter()
            .filter_map(|fault| fault.carried_over(&old.board, &self.board))
            .collect::<Vec<_>>()
        {
            self.set_fault(fault, true);
        }
    }
}
