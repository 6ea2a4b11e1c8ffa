//! Reading every step before the first runs: to find slips early, and to learn what the steps will ask.

use super::{
    Scenario, Step, Variables,
    condition::variable_names,
    file::MAX_TIME,
    inbox::{Channel, Inboxes},
    pattern::Pattern,
    repeat::{MOST_ROUNDS, Repeat, read_until},
};
use crate::{
    board::Board,
    events::Kinds,
    input::{
        Error, Place,
        yaml::{Node, PackedList},
    },
    units::Time,
};
use std::collections::BTreeSet;

/// What a scenario's steps will ask of a run.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// Whether any step can fail.
    pub has_checks: bool,
    pub unplugs_usb: bool,
    /// The first condition on the controller's text, and the first on the engine's game.
    pub serial: Option<Place>,
    pub game: Option<Place>,
    /// The firmware's variables that conditions name.
    pub variables: BTreeSet<String>,
    /// Empty, and ready to keep the old text that steps will need.
    pub inboxes: Inboxes,
}

struct Preflight<'a> {
    scenario: &'a mut Scenario,
    /// As the steps so far have left it.
    board: Board,
    /// The placeholders that will have values by now.
    declared: Variables,
    least_time: Time,
    hands_have_moved: bool,
}

impl Scenario {
    /// Checks `steps`, and notes what they demand. If hands begin by playing a PGN, the pieces start where it does.
    pub(super) fn preflight(&mut self, steps: &PackedList) -> Result<(), Error> {
        if let Some(reports) = self.reports.clone() {
            let mut preflight = Preflight::new(self);
            reports.start.iter().try_for_each(|node| preflight.step(node, 1))?;
            preflight.declared.declare_move();
            reports.after.iter().try_for_each(|node| preflight.step(node, 1))?;
            // They may never run, so they are no checks of the scenario's.
            let Demands { variables, inboxes, .. } = std::mem::take(&mut self.demands);
            self.demands = Demands { variables, inboxes, ..Demands::default() };
        }
        let mut preflight = Preflight::new(self);
        steps.iter().try_for_each(|node| preflight.step(&node, 1))
    }

    /// Notes the findings that a step and the steps inside it wait for.
    pub(super) fn expect_findings_of(&mut self, step: &Node) {
        let until = step.get("repeat").and_then(|repeat| repeat.get("until"));
        let finding = step.get("expect").or(until).and_then(|conditions| conditions.get("finding"));
        if let Some(Ok(kinds)) = finding.map(Kinds::read) {
            self.policy.expect(&kinds);
        }
        Step::inner(step).iter().for_each(|inner| self.expect_findings_of(inner));
    }
}

impl<'a> Preflight<'a> {
    fn new(scenario: &'a mut Scenario) -> Self {
        Self {
            board: scenario.board.clone(),
            scenario,
            declared: Variables::default(),
            least_time: Time::ZERO,
            hands_have_moved: false,
        }
    }

    /// `times` is how often the step will run.
    fn step(&mut self, node: &Node, times: u64) -> Result<(), Error> {
        let verb = Step::verb(node)?;
        self.declared.refuse_unknown_in(node)?;
        self.scenario.expect_findings_of(node);
        self.note_demands(node);
        // One that waits for a value is read when its turn comes.
        if !self.declared.appear_in(node) {
            let step = Step::read(node, &self.board, self.scenario)?;
            self.least_time += step.least_time() * times;
            if self.least_time > MAX_TIME {
                return Err(
                    node.error("by here the scenario is past the limit of 100 hours of simulated time")
                );
            }
            self.follow(step, node, times)?;
        } else if verb == "play" {
            self.each(node, times)?;
        } else if verb == "repeat" {
            Step::inner(node).iter().try_for_each(|inner| self.step(inner, times))?;
        } else if verb == "snapshot" {
            self.scenario.demands.inboxes[Channel::Serial].keep_all();
        }
        self.declared.declare_groups_in(node);
        Ok(())
    }

    fn follow(&mut self, step: Step, node: &Node, times: u64) -> Result<(), Error> {
        match step {
            Step::Set { board, .. } => self.board = *board,
            Step::Start(step) => self.follow(*step, node, times)?,
            Step::Move { text, .. } if text.is("random") || text.is("reply") => {
                self.hands_have_moved = true;
                self.declared.declare_move();
            }
            Step::Gesture(_) | Step::Move { .. } => self.hands_have_moved = true,
            Step::Repeat(repeat) => self.repeat(&repeat, node, times)?,
            Step::Snapshot(request) if request.has_serial() => {
                self.scenario.demands.inboxes[Channel::Serial].keep_all()
            }
            Step::Moves { .. } => self.each(node, times)?,
            Step::Play { game, .. } => {
                if !self.hands_have_moved && self.scenario.node.get("position").is_none() {
                    self.scenario.setup.start = game.start().clone().into();
                }
                self.each(node, times * game.moves().len() as u64)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn repeat(&mut self, repeat: &Repeat, node: &Node, times: u64) -> Result<(), Error> {
        // With an `until`, only the first round is sure to run.
        let rounds = times * u64::from(repeat.times.filter(|_| repeat.until.is_none()).unwrap_or(1));
        if rounds > MOST_ROUNDS.into() {
            return Err(
                node.error(format!("with those around it, this is past the limit of {MOST_ROUNDS} rounds"))
            );
        }
        repeat.steps.iter().try_for_each(|inner| self.step(inner, rounds))?;
        let options = node.require("repeat")?;
        self.declared.refuse_unknown_in(options)?;
        self.note_demands(options);
        match &repeat.until {
            Some(until) if !self.declared.appear_in(until) => {
                read_until(until, &self.board, self.scenario).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn each(&mut self, play: &Node, times: u64) -> Result<(), Error> {
        self.hands_have_moved = true;
        self.declared.declare_move();
        Step::inner(play).iter().try_for_each(|node| self.step(node, times))
    }

    fn note_demands(&mut self, step: &Node) {
        let step = step.get("start").unwrap_or(step);
        let demands = &mut self.scenario.demands;
        demands.has_checks |= step.get("snapshot").is_some();
        demands.unplugs_usb |=
            step.get("fault").and_then(|fault| fault.get("unplug")).is_some_and(|what| what.is("usb"));
        let Some(conditions) = step.get("expect").or(step.get("never")).or(step.get("until")) else { return };
        // An `until` only ends a `repeat` early, if that has `times`.
        demands.has_checks |= step.get("times").is_none();
        for (key, first) in [("serial", &mut demands.serial), ("game", &mut demands.game)] {
            if first.is_none() {
                *first = conditions.get(key).map(|condition| condition.place.clone());
            }
        }
        if let Some(condition) = conditions.get("variable") {
            demands.variables.extend(variable_names(condition).into_iter().map(String::from));
        }
        let Some(never) = step.get("never") else { return };
        let named = Channel::ALL.into_iter().filter_map(|(key, channel)| Some((channel, never.get(key)?)));
        // Which line a name means depends on the board as it is by then.
        let of_ports = never.get("port").and_then(|ports| ports.entries().ok()).unwrap_or_default();
        let of_ports =
            of_ports.iter().flat_map(|(_, pattern)| Channel::ports().map(move |channel| (channel, pattern)));
        for (channel, pattern) in named.chain(of_ports) {
            match Pattern::read(pattern) {
                Ok(read) if !self.declared.appear_in(pattern) => demands.inboxes[channel].watch_for(read),
                _ => demands.inboxes[channel].keep_all(),
            }
        }
    }
}
