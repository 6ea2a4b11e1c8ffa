//! Taking a simulation through a scenario's steps.

use super::{
    Failure, Scenario, Snapshot, Snapshots,
    condition::{Channel, move_words},
    expectation::{Expectation, Inboxes},
    gestures::Hand,
    hands::{Habit, Hands, Style},
    inbox::Inbox,
    players::Players,
    report::Recent,
    step::Step,
    template::Variables,
};
use crate::{
    avr::Stop,
    board::Board,
    chess::{Game, Move, best_move},
    events::{Event, EventKind, Party, stream},
    input::{Error, Place, yaml::Node},
    simulation::{Action, Fault, Simulation, load_firmware},
    units::Time,
};
use std::sync::Arc;

/// After this long with no byte, and three bytes' time, an unfinished line is taken as it is.
const QUIET: Time = Time::ms(2);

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
    ends: Time,
    watching: Option<Expectation>,
    /// Whether the next step waits for it.
    blocks: bool,
}

/// What is left of a step that stands for many.
#[derive(Clone)]
enum Series {
    /// `turn` counts through the move and then the steps of `each`.
    Game {
        game: Arc<Game>,
        each: Arc<[Node]>,
        ply: usize,
        turn: usize,
    },
    TakeBacks(u32),
}

/// A scenario in progress. Like its simulation, it is a value, and how it is cut into calls changes nothing.
#[derive(Clone)]
pub struct Runner {
    pub simulation: Simulation,
    pub scenario: Arc<Scenario>,
    pub snapshot_mode: Snapshots,
    pub snapshots: Vec<Snapshot>,
    /// How many of the file's steps have begun.
    begun: usize,
    /// Where the step that began last is written.
    place: Place,
    series: Option<Series>,
    underway: Vec<Underway>,
    /// When the steps under way next need a look, if nothing is given out before.
    look_at: Time,
    verdict: Option<Verdict>,
    hand: Hand,
    players: Players,
    variables: Variables,
    inboxes: Inboxes,
    since_snapshot: Inbox,
    recent: Recent,
}

impl Runner {
    pub fn new(scenario: Arc<Scenario>) -> Result<Self, Error> {
        let setup = &scenario.setup;
        let mut simulation = Simulation::new(&scenario.board, setup)?;
        if let Some(computer) = &scenario.computer {
            simulation.apply(Action::Computer(Some(computer.side)));
        }
        let unsteady = setup.tolerances.hands;
        let style = if unsteady && scenario.hands == Style::Tidy { Style::Human } else { scenario.hands };
        Ok(Self {
            simulation,
            snapshot_mode: Snapshots::default(),
            snapshots: Vec::new(),
            begun: 0,
            place: scenario.node.place.clone(),
            series: None,
            underway: Vec::new(),
            look_at: Time::ZERO,
            verdict: None,
            hand: Hand::new(unsteady.then(|| stream(setup.seed, "aim"))),
            players: Players::new(&setup.start, Hands::new(style, stream(setup.seed, "hands"))),
            variables: Variables::default(),
            inboxes: Inboxes::default(),
            since_snapshot: Inbox::default(),
            recent: Recent::default(),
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
            if self.collect(sink) || self.simulation.now() >= self.look_at {
                self.look(sink);
            }
            if self.simulation.now() >= until || self.verdict.is_some() != was_over {
                return;
            }
            self.simulation.run_until_event(until.min(self.look_at));
            match self.simulation.avr().and_then(|avr| avr.stop()) {
                None | Some(Stop::Halted) => {}
                Some(_) if self.simulation.crash().is_some() => self.look_at = self.simulation.now(),
                Some(_) => return,
            }
        }
    }

    /// Takes what a `host` program printed.
    pub fn hear_host(&mut self, bytes: &[u8]) {
        self.inboxes[Channel::Host as usize].push(bytes, self.simulation.now() + QUIET);
        self.look_at = self.simulation.now();
    }

    /// Ends the scenario for a reason from outside.
    pub fn fail(&mut self, message: String) {
        if self.verdict.is_none() {
            self.verdict = Some(self.failure(self.place.clone(), self.step(), message));
        }
    }

    fn failure(&self, place: Place, step: usize, message: String) -> Verdict {
        Verdict::Failed(Box::new(Failure::new(place, step, message, &self.simulation, &self.recent)))
    }

    /// Takes the simulation's events, and says whether there were any that a step could be waiting for.
    fn collect(&mut self, sink: &mut dyn FnMut(&Event)) -> bool {
        let quiet_at = self.simulation.now() + QUIET + self.simulation.byte_time() * 3;
        let (mut any, mut wants_move, mut fatal) = (false, false, None);
        for event in self.simulation.drain_events() {
            sink(&event);
            match &event.kind {
                EventKind::Edge { .. } => continue,
                EventKind::Serial { from: Party::Board, bytes } => {
                    self.inboxes[Channel::Serial as usize].push(bytes, quiet_at);
                    self.since_snapshot.push(bytes, quiet_at);
                }
                EventKind::Notice { text } => {
                    self.inboxes[Channel::Notices as usize].push(format!("{text}\n").as_bytes(), event.at)
                }
                EventKind::Finding(finding) if self.scenario.fail_on.contains(&finding.kind) => {
                    fatal.get_or_insert_with(|| format!("{finding}, and `fail_on` makes that a failure"));
                }
                EventKind::WantsMove => wants_move = true,
                _ => {}
            }
            any = true;
            self.recent.remember(event);
        }
        fatal.into_iter().for_each(|message| self.fail(message));
        if wants_move {
            self.answer_for_the_computer();
        }
        any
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
    fn look(&mut self, sink: &mut dyn FnMut(&Event)) {
        while self.verdict.is_none() {
            match self.review().and_then(|()| self.begin_next()) {
                Ok(true) => _ = self.collect(sink),
                Ok(false) => break,
                Err(verdict) => self.verdict = Some(verdict),
            }
        }
        let poll = |underway: &Underway| match &underway.watching {
            Some(expectation) => expectation.next_poll(&self.simulation, &self.inboxes).min(underway.ends),
            None => underway.ends,
        };
        let next = self.underway.iter().map(poll).min();
        self.look_at = next.filter(|_| self.verdict.is_none()).unwrap_or(Time::NEVER);
    }

    fn review(&mut self) -> Result<(), Verdict> {
        if let Some(crash) = self.simulation.crash() {
            return Err(self.failure(self.place.clone(), self.step(), crash));
        }
        let mut index = 0;
        while let Some(underway) = self.underway.get_mut(index) {
            let mut over = self.simulation.now() >= underway.ends;
            if let Some(expectation) = &mut underway.watching {
                match (expectation.check(&self.simulation, &self.inboxes, over), expectation.wanted) {
                    (Some(matches), true) => {
                        for (channel, found) in matches {
                            self.inboxes[channel as usize].consume(&found);
                            found
                                .groups
                                .into_iter()
                                .for_each(|(name, value)| self.variables.set(&name, value));
                        }
                        over = true;
                    }
                    (None, wanted) if !(wanted && over) => {}
                    _ => {
                        let (message, place, step) = (
                            expectation.explain(&self.simulation, &self.inboxes),
                            underway.place.clone(),
                            underway.step,
                        );
                        return Err(self.failure(place, step, message));
                    }
                }
            }
            if over { _ = self.underway.remove(index) } else { index += 1 }
        }
        Ok(())
    }

    /// Begins one more step if its turn has come, and says whether it did.
    fn begin_next(&mut self) -> Result<bool, Verdict> {
        if self.underway.iter().any(|underway| underway.blocks) {
            return Ok(false);
        }
        if let Some(series) = self.series.take() {
            self.continue_series(series)?;
        } else if let Some(node) = self.scenario.clone().steps.get(self.begun) {
            self.begun += 1;
            self.begin_node(node)?;
        } else {
            return if self.underway.is_empty() { Err(Verdict::Passed) } else { Ok(false) };
        }
        Ok(true)
    }

    fn begin_node(&mut self, node: &Node) -> Result<(), Verdict> {
        self.place = node.place.clone();
        let step = Step::read(&self.variables.fill(node), self.simulation.board(), &self.scenario)?;
        self.begin(step, true)
    }

    fn continue_series(&mut self, series: Series) -> Result<(), Verdict> {
        match series {
            Series::TakeBacks(left) => self.begin(Step::TakeBack(left), true),
            Series::Game { game, each, ply, turn } => {
                let Some(&mv) = game.moves().get(ply) else { return Ok(()) };
                let (next_ply, next_turn) = if turn == each.len() { (ply + 1, 0) } else { (ply, turn + 1) };
                self.series = Some(Series::Game {
                    game: game.clone(),
                    each: each.clone(),
                    ply: next_ply,
                    turn: next_turn,
                });
                if turn > 0 {
                    return self.begin_node(&each[turn - 1]);
                }
                self.place = self.scenario.steps[self.step()].place.clone();
                self.variables.describe_move(&game.positions()[ply], mv);
                let reply = game.moves().get(ply + 1).copied().filter(|_| each.is_empty());
                let time = self
                    .players
                    .play(mv, None, reply, &mut self.simulation)
                    .map_err(|cause| self.place.error(cause))?;
                self.occupy(time, None, true);
                Ok(())
            }
        }
    }

    fn occupy(&mut self, time: Time, watching: Option<Expectation>, blocks: bool) {
        let ends = self.simulation.now() + time;
        self.underway.push(Underway { place: self.place.clone(), step: self.step(), ends, watching, blocks });
    }

    fn begin(&mut self, step: Step, blocks: bool) -> Result<(), Verdict> {
        let place = self.place.clone();
        let impossible = |cause: String| place.error(cause);
        let mut time = Time::ZERO;
        match step {
            Step::Start(step) => return self.begin(*step, false),
            Step::Watch(mut expectation) => {
                expectation.locate_variables(&self.simulation)?;
                self.occupy(expectation.span, Some(expectation), blocks);
            }
            Step::Wait(span) => time = span,
            Step::Gesture(gesture) => {
                time = self.hand.begin(&gesture, &mut self.simulation).map_err(impossible)?;
                if self.hand.is_empty() {
                    self.players.follow(&self.simulation.placement());
                }
            }
            Step::Move { text, habit } => time = self.begin_move(&text, habit, blocks)?,
            Step::TakeBack(count) => {
                time = self.players.take_back(&mut self.simulation).map_err(impossible)?;
                self.series = (count > 1).then(|| Series::TakeBacks(count - 1)).or(self.series.take());
            }
            Step::Play { game, each } => {
                self.players.begin(game.start(), &self.simulation).map_err(impossible)?;
                self.series = Some(Series::Game { game, each, ply: 0, turn: 0 });
            }
            Step::Moves { list, each } => {
                self.series =
                    Some(Series::Game { game: Arc::new(self.read_moves(&list)?), each, ply: 0, turn: 0 })
            }
            Step::Set(board) => self.rebuild(board)?,
            Step::Sensors(states) => states
                .into_iter()
                .for_each(|(square, active)| self.simulation.apply(Action::ForceSensor(square, active))),
            Step::Send(bytes) => {
                self.simulation.apply(Action::Send(bytes));
                time = self.simulation.sent_by() - self.simulation.now();
            }
            Step::Press(button, span) => {
                self.simulation.apply(Action::Press(button, span));
                time = span;
            }
            Step::Break(faults) => faults.into_iter().try_for_each(|fault| self.inflict(fault))?,
            Step::Repair(faults) => {
                faults.into_iter().for_each(|fault| self.simulation.apply(Action::Repair(fault)))
            }
            Step::Snapshot(name) => self.snapshot(&name)?,
        }
        self.occupy(time, None, blocks);
        Ok(())
    }

    fn begin_move(&mut self, text: &Node, habit: Option<Habit>, blocks: bool) -> Result<Time, Error> {
        let chosen = None::<Move>;
        let word = match chosen {
            Some(mv) if text.is("computer") => mv.to_string(),
            None if text.is("computer") => return Err(text.error("the computer has not chosen a move")),
            _ => text.text()?.into(),
        };
        let mv = self.players.read_move(&word, &self.simulation).map_err(|cause| text.error(cause))?;
        let reply = self.reply_to(mv).filter(|_| blocks);
        self.players.play(mv, habit, reply, &mut self.simulation).map_err(|cause| text.error(cause))
    }

    /// The move of the very next step, if that is one.
    fn reply_to(&self, mv: Move) -> Option<Move> {
        let next = self.scenario.steps.get(self.begun).filter(|_| self.series.is_none())?.get("move")?;
        self.players.position().ok()?.after(mv).parse_move(next.get("play").unwrap_or(next).text().ok()?).ok()
    }

    fn read_moves(&mut self, list: &Node) -> Result<Game, Error> {
        let words = move_words(list)?;
        let first = words.first().ok_or_else(|| list.expected("some moves"))?;
        self.players.read_move(first, &self.simulation).map_err(|cause| list.error(cause))?;
        let mut game = Game::new(self.players.position().map_err(|cause| list.error(cause))?.clone());
        for (index, word) in words.iter().enumerate() {
            game.push(
                game.position()
                    .parse_move(word)
                    .map_err(|cause| list.error(format!("half-move {}: {cause}", index + 1)))?,
            );
        }
        Ok(game)
    }

    fn rebuild(&mut self, board: Box<Board>) -> Result<(), Error> {
        let firmware = load_firmware(&board).map_err(|error| error.at(&self.place))?;
        self.simulation.apply(Action::Rebuild(board, firmware));
        Ok(())
    }

    fn inflict(&mut self, fault: Fault) -> Result<(), Error> {
        if let Some(square) =
            fault.magnet_square().filter(|&square| self.simulation.piece_on(square).is_none())
        {
            return Err(self.place.error(format!("there is no piece on {square}")));
        }
        self.simulation.apply(Action::Break(fault));
        Ok(())
    }

    fn snapshot(&mut self, name: &str) -> Result<(), Verdict> {
        let path = self.scenario.path();
        let mut snapshot = Snapshot::take(path, name, &self.simulation, &self.since_snapshot.take());
        let base = snapshot.name.clone();
        for number in 2.. {
            if self.snapshots.iter().all(|earlier| earlier.name != snapshot.name) {
                break;
            }
            snapshot.name = format!("{base}-{number}");
        }
        let objection = snapshot.judge(self.snapshot_mode, path)?;
        self.snapshots.push(snapshot);
        let Some((message, diff)) = objection else { return Ok(()) };
        let mut failure =
            Failure::new(self.place.clone(), self.step(), message, &self.simulation, &self.recent);
        failure.add("snapshot", diff.lines());
        Err(Verdict::Failed(Box::new(failure)))
    }
}
