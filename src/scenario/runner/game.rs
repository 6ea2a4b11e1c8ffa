//! The steps that make moves, and what a board's `reports` put before and after them.

use super::{Runner, Series, Verdict};
use crate::{
    chess::{Game, Move, Placement, Position},
    input::{Error, yaml::Node},
    scenario::{
        Step,
        hands::Habit,
        inbox::Cursors,
        reports::{Follower, read_move},
    },
    units::Time,
};
use std::sync::Arc;

/// What a firmware is given to start up, and to notice that the pieces have been set up again.
pub const BOOT: Time = Time::secs(2);
/// From setting a piece down to the steps of `after`, as when a hand goes to a button.
pub const REACH: Time = Time::ms(300);
const LONGEST_THOUGHT: Time = Time::secs(120);
const REPLY_POLL: Time = Time::ms(1);

/// Whether the steps that begin a game have been done.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opening {
    Never,
    Underway,
    /// And no piece has been touched since.
    JustDone,
    Done,
}

/// A `move: reply` or `move: computer` that has begun.
#[derive(Clone, Copy)]
pub(super) struct AwaitedReply {
    habit: Option<Habit>,
    blocks: bool,
    since: Time,
    has_placeholders: bool,
}

impl Runner {
    /// The game as the engine has it, or as the board's `reports` tell it. Absent if there is neither.
    pub fn game(&self) -> Option<&Game> {
        self.follower.game(&self.simulation)
    }

    /// The move that the engine or the firmware has asked for, while it waits to be made.
    pub fn reply(&self) -> Option<Move> {
        read_move(self.game()?.position(), &self.follower.reply(&self.simulation)?).ok()
    }

    /// How the game stands, in one line.
    pub fn game_status(&self) -> Option<String> {
        if let Some(engine) = self.simulation.engine() {
            return Some(engine.status());
        }
        let game = self.game()?;
        Some(match (self.follower.objection(), game.outcome(), self.reply()) {
            (Some(why), ..) => format!("the reports do not fit the game: {why}"),
            (_, Some(outcome), _) => format!("{} by {outcome}", outcome.result()),
            (.., Some(reply)) => format!("the board asks for {}", game.position().san(reply)),
            _ => format!("{} to move", game.position().side_to_move()),
        })
    }

    pub fn follower(&self) -> &Follower {
        &self.follower
    }

    /// If `step` begins a game, sets the board's `start` going, which the step must then wait for.
    pub(super) fn open_game_for(&mut self, step: &Step, blocks: bool) -> bool {
        let Some(start) = self.scenario.reports.as_ref().map(|reports| reports.start.clone()) else {
            return false;
        };
        let is_move = matches!(step, Step::Move { .. } | Step::Play { .. } | Step::Moves { .. });
        if self.opening == Opening::Underway || !(is_move || matches!(step, Step::Gesture(_))) {
            return false;
        }
        let pause = match self.opening {
            Opening::Never if !is_move && self.scenario.setup.start.position().is_err() => return false,
            // A scenario that has waited for anything has seen to the start-up itself.
            Opening::Never if self.simulation.now() > Time::ZERO => Time::ZERO,
            Opening::Never => BOOT,
            Opening::Done if is_move && self.players.are_set_up(&self.simulation.placement()) => BOOT,
            _ => {
                self.opening = Opening::Done;
                return false;
            }
        };
        self.push(Series::Then { step: Box::new(step.clone()), blocks });
        self.begin_opening(start, pause);
        true
    }

    pub(super) fn begin_opening(&mut self, start: Arc<[Node]>, pause: Time) {
        // What a firmware says before its first game counts against it, unless `start` is there to clear that.
        let forgets = self.opening == Opening::Done || !start.is_empty();
        self.opening = Opening::Underway;
        // So that `start` can wait for a greeting that the scenario, or an earlier game, waits for too.
        let cursors = self.inboxes.rewind();
        self.push(Series::Opening { cursors, forgets });
        self.push(Series::Steps { steps: start, next: 0 });
        self.extend_watches(pause);
        self.occupy(pause, None, true);
    }

    pub(super) fn end_opening(&mut self, cursors: Cursors, forgets: bool) {
        self.opening = Opening::JustDone;
        self.inboxes.restore(cursors);
        if forgets {
            let is_usual = self.simulation.placement() == Placement::start();
            let own = self.players.position().ok().filter(|_| !is_usual);
            self.follower.players_begin(&own.cloned().unwrap_or_else(Position::start));
        }
    }

    pub(super) fn begin_move(
        &mut self,
        text: &Node,
        habit: Option<Habit>,
        blocks: bool,
    ) -> Result<(), Verdict> {
        let impossible = |cause: String| text.error(cause);
        let is_reply = text.is("reply") || text.is("computer");
        if !is_reply && !text.is("random") {
            let mv = self.players.read_move(text.text()?, &self.simulation).map_err(impossible)?;
            let reply = self.reply_to(mv).filter(|_| blocks);
            return Ok(self.play(mv, habit, reply, blocks).map_err(impossible)?);
        }
        // The end of the game ends a `repeat` too.
        if self.players.game_is_over(&self.simulation).map_err(impossible)? {
            return if self.leave_repeat() { Ok(()) } else { Err(text.error("the game is over").into()) };
        }
        if is_reply {
            if !self.scenario.has_replies() {
                let error = text.error("the computer has not chosen a move, and nothing here will");
                return Err(error
                    .help("add `computer` to the scenario, or `reply` to the board's `reports`")
                    .into());
            }
            let since = self.simulation.now();
            return self.make_reply(AwaitedReply {
                habit,
                blocks,
                since,
                has_placeholders: text.is("reply"),
            });
        }
        let mv = self.players.random_move().map_err(impossible)?;
        self.variables.describe_move(self.players.position().map_err(impossible)?, mv);
        Ok(self.play(mv, habit, None, blocks).map_err(impossible)?)
    }

    /// Makes the move that has been asked for, or else waits a little longer.
    pub(super) fn make_reply(&mut self, awaited: AwaitedReply) -> Result<(), Verdict> {
        let place = self.place.clone();
        let impossible = |cause: String| -> Error { place.error(cause) };
        let failure = |runner: &Self, seen: String| {
            let message = format!("expected a reply within {LONGEST_THOUGHT}; {seen}");
            Verdict::Failed(Box::new(runner.objection(message)))
        };
        let Some(written) = self.follower.reply(&self.simulation) else {
            // A UCI program thinks on the wall clock, and has limits of its own.
            let is_thinking = self.simulation.engine().is_some_and(|engine| engine.awaits_computer());
            if !is_thinking && self.simulation.now() - awaited.since >= LONGEST_THOUGHT {
                return Err(failure(self, "none came".into()));
            }
            self.push(Series::Reply(awaited));
            self.occupy(REPLY_POLL, None, true);
            return Ok(());
        };
        let position = self.players.position().map_err(impossible)?;
        let mv = read_move(position, &written).map_err(|cause| failure(self, cause))?;
        if awaited.has_placeholders {
            self.variables.describe_move(position, mv);
        }
        Ok(self.play(mv, awaited.habit, None, awaited.blocks).map_err(impossible)?)
    }

    /// Sets a legal move going, with the board's `after` to follow. `reply` is the move that comes straight after it.
    pub(super) fn play(
        &mut self,
        mv: Move,
        habit: Option<Habit>,
        reply: Option<Move>,
        blocks: bool,
    ) -> Result<(), String> {
        let after = self.scenario.reports.as_ref().map(|reports| reports.after.clone());
        let after = after.filter(|after| blocks && !after.is_empty());
        let game = self.players.game()?;
        self.follower.players_move(game, mv);
        let before = game.position().clone();
        let mut time =
            self.players.play(mv, habit, reply.filter(|_| after.is_none()), &mut self.simulation)?;
        if let Some(steps) = after {
            self.variables.describe_move(&before, mv);
            self.push(Series::Steps { steps, next: 0 });
            time += REACH;
        }
        self.occupy(time, None, blocks);
        Ok(())
    }

    /// The move of the very next step, if that is one.
    fn reply_to(&self, mv: Move) -> Option<Move> {
        let step = self.scenario.steps.get(self.begun).filter(|_| self.series.is_empty())?;
        let next = step.get("move")?;
        self.players.position().ok()?.after(mv).parse_move(next.get("play").unwrap_or(next).text().ok()?).ok()
    }
}
