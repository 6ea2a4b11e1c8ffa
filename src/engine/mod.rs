//! Serial bytes and time in; moves and LED commands out.

mod computer;
mod history;
mod patience;
mod promotion;
pub mod protocol;
mod reader;
mod reading;
mod scene;
mod sensors;
#[cfg(test)]
mod tests;

use crate::{
    chess::{Bitboard, Game, Move, Side, Square},
    units::Time,
};
use computer::Computer;
use history::{History, shared};
use protocol::{Link, Message};
use reader::{Reader, Verdict};
use scene::{Scene, list};
use sensors::Sensors;
use std::collections::VecDeque;

/// Hands pass through wrong positions all the time; one that lasts this long is lit.
const ASTRAY: Time = Time::ms(150);
/// A wrong position that lasts this long is put into words, and a piece in the air after this long.
const NAG: Time = Time::secs(3);
const NAG_IN_THE_AIR: Time = Time::secs(8);
/// The changes that follow a module's return this closely happened while it was away.
const CATCHING_UP: Time = Time::ms(200);
/// With more squares wrong than this, pieces that have never matched the game are not being set up for it.
const NEARLY_SET_UP: usize = 4;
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

    pub fn computer(&self) -> Option<Side> {
        self.computer.side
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

    fn hear(&mut self, now: Time, messages: Vec<Message>) {
        self.catch_up(now);
        if !messages.is_empty() {
            messages.into_iter().for_each(|message| self.take(message));
            self.review();
        }
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Changed { square, occupied } => {
                if self.sensors.occupied.contains(square) != occupied {
                    self.sensors.toggle(self.now, square, self.now >= self.catching_up_until);
                    self.reread(Some(square));
                }
            }
            Message::Occupancy(occupied) => self.resynchronise(Bitboard(occupied)),
            Message::Booted { cause } => {
                if self.connection == Connection::Up {
                    self.notice(format!("the controller restarted ({cause}); the game goes on"));
                }
            }
            Message::ModuleLost { module, squares, why } => {
                let squares = Bitboard(squares);
                let span = squares.first().zip(squares.into_iter().last());
                let span = span.map(|(first, last)| format!(" ({first} to {last})")).unwrap_or_default();
                self.notice(format!("module {module}{span} is {why}: moves there wait until it is back"));
                self.sensors.blind |= squares;
                self.reread(None);
            }
            Message::ModuleBack { module, squares } => {
                self.notice(format!("module {module} is back"));
                self.sensors.blind = (self.sensors.blind & !Bitboard(squares)) | self.unwired;
                self.catching_up_until = self.now + CATCHING_UP;
                self.reread(None);
            }
            Message::Suspect(square) => {
                self.notice(format!(
                    "the sensor on {square} chatters: centre its piece, or check the sensor"
                ));
                self.sensors.suspect = self.sensors.suspect.with(square);
                self.reread(None);
            }
            Message::Steady(square) => {
                self.notice(format!("the sensor on {square} is steady again"));
                self.sensors.suspect = self.sensors.suspect.without(square);
                self.reread(None);
            }
            Message::Notice(text) => self.notice(text),
            Message::Silent => {
                self.notice("the board does not answer: check the cable, the baud rate and the firmware");
                self.connection = Connection::Lost;
            }
        }
    }

    /// Takes in a whole board, whose changes came in an unknown order.
    fn resynchronise(&mut self, occupied: Bitboard) {
        if std::mem::replace(&mut self.connection, Connection::Up) == Connection::Lost {
            self.notice("the board answers again");
        }
        let changes = self.sensors.occupied ^ occupied;
        for square in (changes & !occupied).into_iter().chain(changes & occupied) {
            self.sensors.toggle(self.now, square, false);
        }
        self.reread(None);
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

    fn stage(&mut self, verdict: Verdict) {
        let shown = self.reader.shown();
        let wrong = shown.wrong(&self.sensors);
        self.was_set_up |= wrong.is_empty();
        let scene = match verdict {
            _ if !self.was_set_up && wrong.len() > NEARLY_SET_UP => Scene::Unset,
            Verdict::Torn(squares) => Scene::Torn(squares),
            _ => Scene::of(shown, &self.sensors, &self.computer),
        };
        let is_astray = matches!(scene, Scene::Astray { .. });
        self.astray_since = is_astray.then(|| self.astray_since.unwrap_or(self.now));
        if is_astray && matches!(verdict, Verdict::Due { doubtful: false, .. }) {
            return;
        }
        if self.astray_since.is_some_and(|since| !self.has_come(since + ASTRAY)) {
            return;
        }
        self.scene = scene;
        self.nag();
    }

    /// Names the squares of a scene that is not going away.
    fn nag(&mut self) {
        let (patience, advice) = match self.scene {
            Scene::Torn(_) => (Time::ZERO, ""),
            Scene::Astray { .. } => (NAG, ". If the pieces are right, check those sensors and magnets"),
            Scene::Lifted { .. } => {
                (NAG_IN_THE_AIR, ". If it has landed, lift it and put it back, or check that sensor")
            }
            _ => return self.told = None,
        };
        let since = self.sensors.last_change(self.reader.shown().wrong(&self.sensors)).at;
        if self.told.as_ref() != Some(&self.scene) && self.has_come(since + patience) {
            let mut text = self.scene.describe(&self.game);
            if let Scene::Lifted { moves, .. } = &self.scene {
                text += &format!(", and can go to {}", list(moves.iter().map(|mv| mv.to()).collect(), "or"));
            }
            self.notice(text + advice);
            self.told = Some(self.scene.clone());
        }
    }

    /// Whether it is `time` yet; if not, there will be a review then.
    fn has_come(&mut self, time: Time) -> bool {
        if time > self.now {
            self.review_at = self.review_at.min(time);
        }
        time <= self.now
    }

    fn frame(&self) -> protocol::Frame {
        self.scene.frame(&self.game, self.reader.shown().excused)
    }
}
