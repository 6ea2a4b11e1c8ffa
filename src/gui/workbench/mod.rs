//! What the window works, with no window in it: a run with a hand, a past and a recording.

pub mod analyser;
mod autosave;
pub mod checkpoint;
pub mod driver;
pub mod hand;
mod history;
pub mod logs;
pub mod recording;
mod reload;
mod saving;
mod script;
mod stroke;
#[cfg(test)]
mod tests;

use crate::{
    chess::Side,
    host::Session,
    input::{
        Error,
        yaml::{Node, PackedList},
    },
    mcu::Firmware,
    output::Output,
    scenario::{Overrides, Scenario},
    units::Time,
};
use analyser::{Analyser, Request};
use checkpoint::{Checkpoint, UserAction};
use history::History;
use reload::Reloader;
use saving::Draft;
use std::path::{Path, PathBuf};

/// What a run is made from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub scenario: Option<PathBuf>,
    pub board: Option<PathBuf>,
    pub firmware: Option<PathBuf>,
    pub seed: Option<u64>,
    pub pty: Option<PathBuf>,
    /// The side that the built-in player takes, and its level.
    pub computer: Option<(Side, u8)>,
    /// Whether to leave out the scenario's position, opponent and steps, and keep only its board.
    pub new_game: bool,
}

impl Source {
    /// The same options, for another scenario.
    pub fn playing(&self, scenario: &Path) -> Self {
        Self { scenario: Some(scenario.into()), computer: None, new_game: false, ..self.clone() }
    }

    fn load(&self) -> Result<Scenario, Error> {
        let blank = || Node::from_text("scenario.yaml", "steps: []");
        let (mut node, mut steps) = match &self.scenario {
            Some(path) => Scenario::read_file(path)?,
            None => (blank()?, PackedList::default()),
        };
        if self.new_game {
            ["name", "position", "computer"].iter().for_each(|key| node.remove(key));
            node.merge(&blank()?);
            steps = PackedList::default();
        }
        if let Some((side, level)) = self.computer {
            let side = format!("{side:?}").to_lowercase();
            node.set(
                "computer",
                Node::from_text("--computer", &format!("{{ side: {side}, level: {level} }}"))?,
            );
        }
        let board = self.board.as_deref().map(Node::read).transpose()?;
        let (firmware, seed, pty) = (self.firmware.clone(), self.seed, self.pty.is_some());
        Scenario::read_with_steps(node, steps, &Overrides { board, firmware, seed, pty })
    }
}

pub struct Workbench {
    pub source: Source,
    pub present: Checkpoint,
    /// Holds the companions, and lends them to `present`.
    session: Session,
    history: History,
    analyser: Analyser,
    /// Conditions for `expect` steps. They change nothing on the board, so adding one in the past keeps the future.
    pub expectations: Vec<(Time, String)>,
    reloader: Reloader,
    /// The image last loaded from a changed file, or why it could not be.
    reloaded: Option<Result<Firmware, Error>>,
}

impl Workbench {
    pub fn open(source: Source) -> Result<Self, Error> {
        let session = Session::start(source.load()?)?;
        let mut present = Checkpoint::new(session.runner.clone(), source.pty.is_some());
        present.advance(Time::ZERO, None);
        Ok(Self {
            history: History::new(present.clone()),
            reloader: Reloader::new(present.simulation().board()),
            analyser: Analyser::default(),
            source,
            present,
            session,
            expectations: Vec::new(),
            reloaded: None,
        })
    }

    /// Not if a program outside takes part.
    pub fn can_rewind(&self) -> bool {
        !self.session.has_companions()
    }

    /// Whether [`advance`](Self::advance) keeps to the wall clock by itself.
    pub fn paces_itself(&self) -> bool {
        self.session.follows_wall_clock() && self.session.trouble().is_none()
    }

    /// The end of the timeline.
    pub fn latest(&self) -> &Checkpoint {
        self.history.ahead_of(&self.present).unwrap_or(&self.present)
    }

    fn is_in_the_past(&self) -> bool {
        self.history.ahead_of(&self.present).is_some()
    }

    /// Runs a short way towards `until`. In the past, it does again what was done there.
    pub fn advance(&mut self, until: Time) {
        if !self.is_in_the_past() {
            self.analyser.attach(&mut self.present.runner.simulation);
        }
        let since = self.present.now();
        // After a program has died, the board runs on alone.
        let session = self.session.trouble().is_none().then_some(&mut self.session);
        let edges = self.history.advance(&mut self.present, until, session);
        self.analyser.record(&edges, since, &mut self.present.runner.simulation);
        if self.can_rewind() {
            self.history.offer(&self.present);
        }
    }

    /// Opens the logic analyser, changes what it shows, or closes it.
    pub fn analyse(&mut self, request: Option<Request>) {
        self.analyser.set_request(request, self.present.simulation().board());
    }

    /// Works a little on what the logic analyser lacks, and says whether it lacked anything.
    pub fn fill_analyser(&mut self) -> bool {
        let (now, latest) = (self.present.now(), self.latest().now());
        self.can_rewind() && self.analyser.fill(&self.history, now, latest)
    }

    /// Jumps as near to `time` as the history allows without passing it. [`advance`](Self::advance) does the rest.
    pub fn jump_towards(&mut self, time: Time) {
        if !self.can_rewind() {
            return;
        }
        if !self.is_in_the_past() {
            self.history.keep(&self.present);
        }
        let kept = self.history.before(time);
        if time < self.present.now() || kept.now() > self.present.now() {
            self.analyser.detach(self.present.now());
            self.present = kept.clone();
            self.history.redo_actions(&mut self.present);
        }
    }

    /// Does something now. In the past, that makes a new future.
    pub fn perform(&mut self, action: UserAction) -> Result<(), Error> {
        let now = self.present.now();
        self.analyser.branch(now, self.is_in_the_past());
        if self.is_in_the_past() {
            self.expectations.retain(|(at, _)| *at <= now);
            // The new future runs the firmware that is on the disk.
            if let Some(Ok(newest)) = &self.reloaded
                && self.present.simulation().firmware() != Some(newest)
                && !matches!(action, UserAction::Flash(_))
            {
                self.perform(UserAction::Flash(newest.clone()))?;
            }
        }
        if self.can_rewind() {
            self.history.branch(&self.present, action.clone());
        }
        self.present.perform(&action)
    }

    /// Adds an expectation, or takes it away if it is there. Says whether it added it.
    pub fn toggle_expectation(&mut self, at: Time, condition: String) -> bool {
        let expectation = (at, condition);
        let found = self.expectations.binary_search(&expectation);
        match found {
            Ok(index) => _ = self.expectations.remove(index),
            Err(index) => self.expectations.insert(index, expectation),
        }
        found.is_err()
    }

    /// Flashes the firmware if its file has changed, and says whether it did.
    pub fn reload_firmware(&mut self) -> bool {
        let Some(image) = self.reloader.poll(self.present.simulation().board()) else { return false };
        self.reloaded = Some(image.clone());
        image.and_then(|image| self.perform(UserAction::Flash(image))).is_ok()
    }

    /// What is wrong with the firmware's file or with a program, for as long as it is.
    pub fn trouble(&self) -> Option<String> {
        match &self.reloaded {
            Some(Err(error)) => Some(format!("{error}\nThe board keeps the firmware that it has.")),
            _ => self.session.trouble().map(String::from).or_else(|| self.present.simulation().crash()),
        }
    }

    /// Runs the scenario to its verdict as fast as it goes, or a board without steps for a second.
    pub fn play_through(&mut self) {
        let least = if self.present.runner.scenario.steps.is_empty() { Time::secs(1) } else { Time::ZERO };
        while self.present.runner.verdict().is_none() || self.present.now() < least {
            self.advance(Time::NEVER);
        }
        while self.fill_analyser() {}
    }

    fn draft(&self, output: Output) -> Draft {
        Draft {
            checkpoint: self.latest().clone(),
            expectations: self.expectations.clone(),
            source: self.source.clone(),
            output,
            has_companions: !self.can_rewind(),
        }
    }
}
