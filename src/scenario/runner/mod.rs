//! Taking a simulation through a scenario's steps.

#[cfg(feature = "gui")]
mod by_hand;
mod game;
mod judging;
mod person;
mod series;
mod snapshots;
mod steps;
#[cfg(test)]
mod tests;

pub use game::{BOOT, REACH};
pub use person::Request;

use super::{
    Failure, Follower, Scenario, Snapshot, Snapshots,
    carrying::Hand,
    expectation::{Expectation, Status},
    hands::{Hands, Style},
    inbox::{Channel, Inboxes},
    last_lines,
    players::Players,
    report::Recent,
    template::Variables,
    writers::LedWriters,
};
use crate::{
    chess::{Square, best_move},
    events::{Event, EventKind, Finding, Party, Stream},
    input::{Error, Place, yaml::Node},
    mcu::Stop,
    random::stream,
    simulation::{Action, Simulation},
    units::Time,
};
use game::Opening;
use series::Series;
use snapshots::OpenSnapshot;
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

/// After this long with no byte, and three bytes' time, an unfinished line is taken as it is.
const QUIET: Time = Time::ms(2);
const REPORTS_SHOWN: usize = 4;

/// How a scenario ended.
#[derive(Clone, Debug)]
pub enum Verdict {
    Passed,
    /// The board did not do what the scenario expects.
    Failed(Box<Failure>),
    /// The scenario asks for something impossible.
    Invalid(Error),
}

impl From<Error> for Verdict {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

/// A step that has begun and is not over.
#[derive(Clone)]
struct Underway {
    place: Place,
    step: usize,
    began: Time,
    ends: Time,
    watching: Option<Expectation>,
    /// Whether the next step waits for it.
    blocks: bool,
}

/// A scenario in progress. Like its simulation, it is a value, and how it is cut into calls changes nothing.
#[derive(Clone)]
pub struct Runner {
    pub simulation: Simulation,
    pub scenario: Arc<Scenario>,
    pub snapshot_mode: Snapshots,
    pub snapshots: Vec<Snapshot>,
    /// A name that is used again gets a number.
    snapshot_uses: BTreeMap<String, u32>,
    /// How many of the file's steps have begun.
    begun: usize,
    /// Where the step that began last is written.
    place: Place,
    /// Innermost last, each with the place of its step.
    series: Vec<(Place, Series)>,
    open_snapshots: VecDeque<OpenSnapshot>,
    underway: Vec<Underway>,
    /// When the steps under way next need a look, if nothing is given out before.
    look_at: Time,
    verdict: Option<Verdict>,
    hand: Hand,
    players: Players,
    follower: Follower,
    opening: Opening,
    variables: Variables,
    inboxes: Inboxes,
    /// How much serial text there was at the last snapshot.
    snapshot_offset: u64,
    recent: Recent,
    led_writers: LedWriters,
    /// How many of the simulation's findings are known not to fail the run.
    findings_judged: usize,
    /// Whether a step has done anything that a live controller would notice.
    stimulated: bool,
    /// Whether the program that is the controller has exited.
    pub controller_exited: bool,
    /// While set, the scenario does not pass after its last step, since a program may still fail it.
    awaits_programs: bool,
    /// The squares with no sensor that hands have used.
    unsensed: BTreeSet<Square>,
    /// On a real board, who does the steps.
    pub person: Option<person::Person>,
}

impl Runner {
    pub fn new(scenario: Arc<Scenario>) -> Result<Self, Error> {
        let setup = &scenario.setup;
        let mut simulation = Simulation::new(&scenario.board, setup)?;
        simulation.record_writers(scenario.demands.variables.clone());
        if let Some(computer) = &scenario.computer {
            simulation.apply(Action::Computer(Some(computer.side)));
        }
        let unsteady = setup.tolerances.hands;
        let style = if unsteady && scenario.hands == Style::Tidy { Style::Human } else { scenario.hands };
        Ok(Self {
            simulation,
            snapshot_mode: Snapshots::default(),
            snapshots: Vec::new(),
            snapshot_uses: BTreeMap::new(),
            begun: 0,
            place: scenario.node.place.clone(),
            series: Vec::new(),
            open_snapshots: VecDeque::new(),
            underway: Vec::new(),
            look_at: Time::ZERO,
            verdict: None,
            hand: Hand::new(unsteady.then(|| stream(setup.seed, "aim"))),
            players: Players::new(
                &setup.start,
                Hands::new(style, stream(setup.seed, "hands")),
                scenario.has_our_engine(),
                stream(setup.seed, "moves"),
            ),
            follower: Follower::new(scenario.reports.clone(), &scenario),
            opening: Opening::Never,
            variables: Variables::default(),
            inboxes: scenario.demands.inboxes.clone(),
            snapshot_offset: 0,
            findings_judged: 0,
            stimulated: false,
            controller_exited: false,
            awaits_programs: false,
            unsensed: BTreeSet::new(),
            person: None,
            recent: Recent::default(),
            led_writers: LedWriters::default(),
            scenario,
        })
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// The index among the file's `steps` of the one that began last.
    pub fn step(&self) -> usize {
        self.begun.saturating_sub(1)
    }

    /// Runs until `until`, a verdict or a breakpoint, and hands over each event on the way.
    /// Once there is a verdict, further calls let the board run on by itself.
    pub fn advance(&mut self, until: Time, sink: &mut dyn FnMut(&Event)) {
        let was_over = self.verdict.is_some();
        loop {
            let needs_review = self.simulation.take_needs_review();
            if self.collect(sink) || needs_review || self.simulation.now() >= self.look_at {
                self.look(sink);
            }
            if self.simulation.now() >= until || self.verdict.is_some() != was_over {
                return;
            }
            let mut watching = self.underway.iter().filter_map(|underway| underway.watching.as_ref());
            let heeds_transfers = watching.any(Expectation::heeds_transfers);
            self.simulation
                .run_until_event(until.min(self.look_at).min(self.follower.deadline()), heeds_transfers);
            match self.simulation.stop() {
                None | Some(Stop::Halted) => {}
                Some(_) if self.simulation.crash().is_some() => self.look_at = self.simulation.now(),
                Some(_) => return,
            }
        }
    }

    /// Adds steps after the last, even once the scenario has passed.
    pub fn append(&mut self, steps: &[Node]) {
        let scenario = Arc::make_mut(&mut self.scenario);
        for step in steps {
            scenario.expect_findings_of(step);
            Arc::make_mut(&mut scenario.steps).push(step);
        }
        self.verdict.take_if(|verdict| matches!(verdict, Verdict::Passed));
        self.look_at = self.simulation.now();
    }

    /// For a run that steps may be [appended](Self::append) to, which can ask about any of it.
    pub fn keep_all_text(&mut self) {
        Channel::ALL.iter().for_each(|&(_, channel)| self.inboxes[channel].keep_all());
        Channel::ports().for_each(|channel| self.inboxes[channel].keep_all());
    }

    /// Takes what a program printed.
    pub fn receive(&mut self, channel: Channel, bytes: &[u8]) {
        if !bytes.is_empty() {
            let stream = if channel == Channel::Stderr { Stream::Error } else { Stream::Output };
            self.simulation.emit(EventKind::Console { stream, bytes: bytes.into() });
            self.inboxes[channel].push(bytes, self.simulation.now() + QUIET);
            self.look_at = self.simulation.now();
        }
    }

    /// The last lines that programs wrote to standard error.
    pub fn standard_error(&self) -> Vec<String> {
        last_lines(self.inboxes[Channel::Stderr].since(0))
    }

    pub fn unsensed_squares(&self) -> impl Iterator<Item = Square> {
        self.unsensed.iter().copied()
    }

    /// Holds back a pass, or stops doing so.
    pub fn await_programs(&mut self, awaits: bool) {
        self.awaits_programs = awaits;
        self.look_at = self.simulation.now();
    }

    pub fn steps_are_over(&self) -> bool {
        self.begun == self.scenario.steps.len()
            && self.series.is_empty()
            && self.underway.is_empty()
            && self.open_snapshots.is_empty()
            && !self.awaits_person()
    }

    /// Ends the scenario for a reason from outside.
    pub fn fail(&mut self, message: String) {
        if self.verdict.is_none() {
            self.verdict = Some(Verdict::Failed(Box::new(self.objection(message))));
        }
    }

    /// A failure at the step that began last.
    pub fn objection(&self, message: String) -> Failure {
        self.objection_with(message, self.simulation.findings())
    }

    fn objection_with(&self, message: String, findings: &[Finding]) -> Failure {
        let simulation = &self.simulation;
        let mut failure = Failure::new(self.place.clone(), self.step(), message);
        failure.add("during", self.progress());
        if self.person.is_some() {
            // The stand-in's hands and magnets say nothing about the real board.
            failure.add_what_is_seen(simulation, &self.recent);
            return failure;
        }
        let missed = self.game().map(|game| self.players.first_missed(game)).unwrap_or_default();
        let last = self.players.last_move();
        if last != missed {
            failure.add("first missed", missed);
        }
        failure.add("last move", last);
        if self.scenario.reports.is_some() {
            failure.add("game", self.game_status());
            let last = self.follower.recent.iter().rev().take(REPORTS_SHOWN).rev();
            failure.add("last reports", last.map(|(at, text)| format!("{}  {text}", at.stamp())));
        }
        failure.add_state(simulation, &self.recent, findings);
        failure
    }

    /// Takes the simulation's events, and says whether there were any that a step could be waiting for.
    fn collect(&mut self, sink: &mut dyn FnMut(&Event)) -> bool {
        if !self.simulation.has_events() && self.simulation.now() < self.follower.deadline() {
            return false;
        }
        let quiet_at = self.simulation.now() + QUIET + self.simulation.byte_time() * 3;
        let (mut any, mut wants_move, mut sensor_changed) = (false, false, false);
        let board = self.simulation.shared_board();
        let mut leds_changed = false;
        let now = self.simulation.now();
        for event in self.simulation.drain_events() {
            sink(&event);
            // Nearly all events are these, and only a failure's report has a use for them here.
            if let EventKind::I2c(transfer) = event.kind {
                self.recent.remember_transfer(event.at, transfer);
                any = true;
                continue;
            }
            self.follower.observe(now, &event.kind);
            match &event.kind {
                EventKind::Edge { .. } => continue,
                EventKind::Serial { from: Party::Board, bytes } => {
                    self.inboxes[Channel::Serial].push(bytes, quiet_at);
                }
                EventKind::Serial { from: Party::Host, bytes } => {
                    self.inboxes[Channel::Sent].push(bytes, quiet_at)
                }
                EventKind::Port { name, bytes } => {
                    let port = board.wiring.ports.iter().position(|port| port.name == *name);
                    port.inspect(|&port| {
                        self.inboxes[Channel::Port(port)]
                            .push(bytes, event.at + QUIET + board.wiring.ports[port].line.byte_time() * 4)
                    });
                }
                EventKind::Notice { text } => {
                    self.inboxes[Channel::Notices].push(format!("{text}\n").as_bytes(), event.at)
                }
                EventKind::Sensor { .. } => sensor_changed = true,
                EventKind::Leds { .. } => leds_changed = true,
                EventKind::WantsMove => wants_move = true,
                _ => {}
            }
            any = true;
            self.recent.remember(event);
        }
        if leds_changed {
            self.led_writers.note(&self.simulation);
        }
        if sensor_changed && self.stimulated {
            self.require_live_controller();
        }
        if wants_move {
            self.answer_for_the_computer();
        }
        any |= now >= self.follower.deadline();
        let changes = self.follower.advance(now);
        if changes.is_empty() {
            return any;
        }
        changes.into_iter().for_each(|change| self.simulation.emit(change));
        self.collect(sink)
    }

    /// The built-in search takes no simulated time, so that a run does not depend on the machine.
    fn answer_for_the_computer(&mut self) {
        if let Some(computer) = self.scenario.computer.as_ref().filter(|computer| computer.program.is_none())
            && let Some(engine) = self.simulation.engine()
            && let Some(mv) = best_move(engine.game(), computer.level, self.scenario.setup.seed)
        {
            self.simulation.apply(Action::ComputerMove(mv));
        }
    }

    /// Ends the steps that are over, and begins those whose turn has come.
    ///
    /// Steps begin one at a time, and what each gives out is reviewed before the next, so that a `never` that
    /// keeps watch sees a state that lasts no time. A scenario passes only after a review in which nothing failed.
    fn look(&mut self, sink: &mut dyn FnMut(&Event)) {
        while self.verdict.is_none() {
            match self.review().and_then(|()| self.begin_next()) {
                Ok(true) => _ = self.collect(sink),
                Ok(false) => break,
                Err(verdict) => self.verdict = Some(verdict),
            }
        }
        if self.steps_are_over() && !self.awaits_programs {
            self.verdict.get_or_insert(Verdict::Passed);
        }
        // The runner's own finding, if it made one.
        self.collect(sink);
        let poll = |underway: &Underway| match &underway.watching {
            Some(expectation) => expectation.next_poll(&self.simulation, &self.inboxes).min(underway.ends),
            None => underway.ends,
        };
        let next =
            self.underway.iter().map(poll).chain(self.open_snapshots.front().map(|open| open.closes)).min();
        self.look_at = next.filter(|_| self.verdict.is_none()).unwrap_or(Time::NEVER);
    }

    /// A bug or a crash comes first, since it is likely why a step is not met. Then come the steps, oldest first.
    fn review(&mut self) -> Result<(), Verdict> {
        self.judge_firmware()?;
        self.close_snapshots()?;
        let now = self.simulation.now();
        let mut index = 0;
        while let Some(underway) = self.underway.get_mut(index) {
            let out_of_time = now >= underway.ends;
            let status = match &mut underway.watching {
                Some(expectation) => {
                    expectation.check(&self.simulation, &self.inboxes, &self.follower, out_of_time)
                }
                None if out_of_time => Status::Met,
                None => Status::Pending,
            };
            match status {
                Status::Pending => index += 1,
                Status::Met => self.end_step(index)?,
                Status::Failed => return Err(self.unmet(&self.underway[index])),
            }
        }
        Ok(())
    }

    fn end_step(&mut self, index: usize) -> Result<(), Verdict> {
        let Underway { watching, began, ends, .. } = self.underway.remove(index);
        watching.iter().for_each(|met| met.take_matches(&mut self.inboxes, &mut self.variables));
        // An `expect` may be met by a firmware's last words. Other steps let time pass for a live one.
        let let_time_pass = ends > began && watching.is_none_or(|expectation| !expectation.wanted);
        if let_time_pass && self.firmware_has_ended() {
            self.require_live_controller();
            self.judge_firmware()?;
        }
        Ok(())
    }

    fn unmet(&self, underway: &Underway) -> Verdict {
        let explain =
            |expectation: &Expectation| expectation.explain(&self.simulation, &self.inboxes, &self.follower);
        let message = underway.watching.as_ref().map(explain).unwrap_or_default();
        let mut failure = self.objection(message);
        (failure.place, failure.step) = (underway.place.clone(), underway.step);
        let writers =
            |unmet: &Expectation| unmet.last_writers(&self.simulation, &self.follower, &self.led_writers);
        failure.add("last written", underway.watching.iter().flat_map(writers));
        Verdict::Failed(Box::new(failure))
    }
}
