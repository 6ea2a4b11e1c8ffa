//! Serial bytes and time in; moves and LED commands out.

mod computer;
mod history;
mod messages;
mod patience;
mod promotion;
pub mod protocol;
mod reader;
mod reading;
mod scene;
mod sensors;
mod staging;
#[cfg(test)]
mod tests;

use crate::{
    chess::{Bitboard, Game, Move, Side, Square},
    units::Time,
};
use computer::Computer;
use history::{History, shared};
use protocol::Link;
use reader::{Reader, Verdict};
use scene::Scene;
use sensors::Sensors;
use std::collections::VecDeque;

/// Going back to the start from further than this is a new game, not a take-back.
const LONGEST_TAKE_BACK: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The side whose moves come from [`Engine::computer_move`].
    pub computer: Option<Side>,
    /// The squares that have a sensor.
    pub sensors: Bitboard,
}

impl Default for Options {
    fn default() -> Self {
        Self { computer: None, sensors: Bitboard::ALL }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// Bytes for the board.
    Send(Vec<u8>),
    Moved(Move),
    /// The last move was taken back, or is about to be amended.
    Undid(Move),
    /// The game is now one with no moves; [`Engine::game`] has its start.
    NewGame,
    /// It is the computer's turn in [`Engine::game`]. Any earlier request is void.
    WantsMove,
    /// Something that a person should read.
    Notice(String),
}

/// Follows a game on a board that runs the reference firmware.
///
/// After each call, take [`next_output`](Self::next_output) until there is none, and ask for the
/// [`deadline`](Self::deadline) again.
#[derive(Clone, Debug)]
pub struct Engine {
    link: Link,
    sensors: Sensors,
    unwired: Bitboard,
    computer: Computer,
    reader: Reader,
    game: Game,
    outputs: VecDeque<Output>,
    now: Time,
    /// When the readings or the scene next need a look.
    review_at: Time,
    connection: Connection,
    catching_up_until: Time,
    was_set_up: bool,
    scene: Scene,
    /// Since when the pieces have been astray.
    astray_since: Option<Time>,
    /// The scene, once it has been put into words.
    told: Option<Scene>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Connection {
    Awaited,
    Up,
    Lost,
}

impl Engine {
    /// An engine that goes on from the end of `game`, on a link that opens at time zero.
    pub fn new(game: Game, options: Options) -> Self {
        let mut engine = Self {
            link: Link::new(Time::ZERO),
            sensors: Sensors::new(!options.sensors),
            unwired: !options.sensors,
            computer: Computer::playing(options.computer),
            reader: Reader::new(History::of(&game)),
            game,
            outputs: VecDeque::new(),
            now: Time::ZERO,
            review_at: Time::NEVER,
            connection: Connection::Awaited,
            catching_up_until: Time::ZERO,
            was_set_up: false,
            scene: Scene::Unset,
            astray_since: None,
            told: None,
        };
        engine.ask_computer();
        engine
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    /// What the players should know or do, in one line.
    pub fn status(&self) -> String {
        match (self.connection, &self.scene) {
            (Connection::Awaited | Connection::Lost, _) => "waiting for the board".into(),
            (_, Scene::AtRest) if self.awaits_computer() => "the computer is thinking".into(),
            (_, scene) => scene.describe(&self.game),
        }
    }

    /// The [`status`](Self::status), except while hands are at work and it changes by the moment.
    pub fn prompt(&self) -> Option<String> {
        matches!(self.scene, Scene::Unset | Scene::AtRest | Scene::Dictated(_)).then(|| self.status())
    }

    pub fn next_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    /// When to call [`advance`](Self::advance), if nothing else happens first.
    pub fn deadline(&self) -> Option<Time> {
        Some(self.review_at.min(self.link.deadline())).filter(|&at| at != Time::NEVER)
    }

    pub fn advance(&mut self, now: Time) {
        self.catch_up(now);
        self.transmit();
    }

    /// Takes bytes from the board, cut anywhere.
    pub fn receive(&mut self, now: Time, bytes: &[u8]) {
        let messages = self.link.receive(now, bytes);
        self.hear(now, messages);
        self.transmit();
    }

    /// Starts the conversation again on a port that has been reopened. The game is kept.
    pub fn reconnect(&mut self, now: Time) {
        self.link = Link::new(now);
        self.connection = Connection::Awaited;
        self.sensors.blind = self.unwired;
        self.sensors.suspect = Bitboard::EMPTY;
        self.link.show(&self.frame());
    }

    /// Answers [`Output::WantsMove`]. A move that is no longer wanted is ignored.
    pub fn computer_move(&mut self, now: Time, mv: Move) {
        self.catch_up(now);
        if self.awaits_computer() && self.game.position().is_legal(mv) {
            self.computer.decide(self.game.position(), mv);
            self.reread(None);
            self.review();
        }
        self.transmit();
    }

    /// The computer's move, while it waits to be made on the board.
    pub fn computers_move(&self) -> Option<Move> {
        self.computer.answer(self.game.position())
    }

    pub fn set_computer(&mut self, side: Option<Side>) {
        if side != self.computer.side {
            self.computer = Computer::playing(side);
            self.ask_computer();
            self.reread(None);
            self.review();
            self.transmit();
        }
    }

    /// Whether [`Output::WantsMove`] is still to be answered.
    pub fn awaits_computer(&self) -> bool {
        let position = self.game.position();
        self.computer.has_turn(position)
            && self.computer.answer(position).is_none()
            && self.game.outcome().is_none_or(|outcome| outcome.is_claimable())
    }

    fn ask_computer(&mut self) {
        if self.awaits_computer() {
            self.outputs.push_back(Output::WantsMove);
        }
    }

    /// Runs each timer at its own time, so that the outcome does not depend on when the caller came.
    fn catch_up(&mut self, now: Time) {
        while self.review_at <= now && self.review_at != Time::NEVER {
            self.now = self.review_at;
            self.review();
        }
        self.now = self.now.max(now);
    }

    fn transmit(&mut self) {
        let mut bytes = Vec::new();
        if let Some(message) = self.link.transmit(self.now, &mut bytes) {
            self.take(message);
        }
        if !bytes.is_empty() {
            self.outputs.push_back(Output::Send(bytes));
        }
    }

    fn notice(&mut self, text: impl Into<String>) {
        self.outputs.push_back(Output::Notice(text.into()));
    }

    fn reread(&mut self, changed: Option<Square>) {
        self.reader.update(&self.sensors, &self.computer, changed);
    }

    /// Shows the reading that is due, lights the board, and works out when to look again.
    fn review(&mut self) {
        self.review_at = Time::NEVER;
        if self.connection == Connection::Awaited {
            return;
        }
        let mut verdict = self.reader.verdict(&self.sensors, &self.computer);
        if matches!(verdict, Verdict::Due { at, .. } if at <= self.now) {
            self.reader.show_best(&self.sensors);
            verdict = self.reader.verdict(&self.sensors, &self.computer);
            self.scene = Scene::AtRest;
        }
        self.record();
        if let Verdict::Due { at, .. } = verdict {
            self.review_at = at.max(self.now + Time::ms(1));
        }
        self.stage(verdict);
        self.link.show(&self.frame());
    }

    /// Brings the game into line with the reading that is shown.
    fn record(&mut self) {
        let history = &self.reader.shown().history;
        let (start, moves) = (history.start(), history.moves());
        if start == self.game.start() && moves == self.game.moves() {
            return;
        }
        let kept = shared(&moves, self.game.moves());
        let is_new = start != self.game.start() || (kept == 0 && self.game.moves().len() > LONGEST_TAKE_BACK);
        if is_new {
            self.game = Game::new(start.clone());
            self.outputs.push_back(Output::NewGame);
        }
        while self.game.moves().len() > kept {
            self.outputs.extend(self.game.pop().map(Output::Undid));
        }
        for &mv in &moves[self.game.moves().len()..] {
            self.game.push(mv);
            self.outputs.push_back(Output::Moved(mv));
        }
        self.scene = Scene::AtRest;
        self.ask_computer();
    }
}
