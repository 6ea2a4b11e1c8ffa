//! A session as a scenario file.

use super::{Source, checkpoint::Checkpoint, recording::MAX_STEPS};
use crate::{
    board::Board,
    chess::{Game, Position},
    host::Session,
    input::{
        Error,
        yaml::{Node, Value, scalar},
    },
    output::Output,
    scenario::{
        Scenario, Verdict,
        paths::{relocate, relocate_steps},
        with_own_controller,
    },
    units::Time,
};
use std::path::Path;

/// The longest that the engine waits before it shows a move, and a little more.
const SETTLE: Time = Time::ms(2200);
const LAST_WAIT: Time = Time::ms(500);

/// All that is needed to write the file, on any thread.
pub struct Draft {
    /// The end of the timeline.
    pub checkpoint: Checkpoint,
    pub expectations: Vec<(Time, String)>,
    pub source: Source,
    pub output: Output,
    /// Whether programs outside take part, so that a copy of the run cannot tell what comes next.
    pub has_companions: bool,
}

impl Draft {
    pub fn write(mut self) -> Result<(), Error> {
        if self.checkpoint.recording.is_full() {
            return Err(Error::in_file(
                self.output.path(),
                format!("the recording is past the limit of {MAX_STEPS} steps"),
            ));
        }
        self.conclude();
        let path = self.output.path();
        let scenario = &self.checkpoint.runner.scenario;
        let script = &self.checkpoint.script;
        let (kept, until) = (script.kept(&scenario.steps), script.end());
        let spell = |(at, mut step): (Time, Node)| {
            relocate_steps(&mut step, path);
            (at, format!("  {}", step.holding(Value::List(vec![step.clone()])).to_document()))
        };
        let steps = self.checkpoint.recording.lines(&kept.into_iter().map(spell).collect::<Vec<_>>(), until);
        let mut head = self.head();
        relocate(&mut head, path);
        self.output.write(format!("{}steps:\n{steps}", head.to_document()))
    }

    /// Lets the hand finish, and ends with a check of the game, or else with time for the board to react.
    fn conclude(&mut self) {
        let checkpoint = &mut self.checkpoint;
        checkpoint.script.take_over(&mut checkpoint.runner);
        while !checkpoint.is_at_rest() {
            checkpoint.advance(Time::NEVER, None);
        }
        if let Some(stroke) = checkpoint.hand.unfinished() {
            checkpoint.recording.add_stroke(stroke, checkpoint.runner.simulation.board().stack.pitch);
        }
        for (at, condition) in &self.expectations {
            checkpoint.recording.add(*at, Time::ZERO, format!("expect: {{ {condition} }}"));
        }
        let end = checkpoint.recording.end().max(checkpoint.script.end());
        while checkpoint.now() < end + SETTLE && !self.has_companions {
            checkpoint.advance(Time::NEVER, None);
        }
        let moves = checkpoint.runner.game().map(Game::uci).unwrap_or_default();
        let step = match moves.as_str() {
            "" => format!("wait: {LAST_WAIT}"),
            moves => format!("expect: {{ game: {{ moves: {} }} }}", scalar(moves)),
        };
        checkpoint.recording.add(end, Time::ZERO, step);
    }

    /// Every key but `steps`, with the command line's changes written in.
    fn head(&self) -> Node {
        let scenario = &self.checkpoint.runner.scenario;
        let Source { board, firmware, seed, pty, .. } = &self.source;
        let mut head = scenario.node.holding(Value::Empty);
        head.set("name", Node::argument(""));
        head.merge(&scenario.node);
        head.remove("steps");
        let mut set = |key: &str, text: &str| head.set(key, Node::argument(text));
        set("name", &self.output.path().file_stem().unwrap_or_default().to_string_lossy());
        board.iter().for_each(|file| set("board", &file.to_string_lossy()));
        seed.iter().for_each(|seed| set("seed", &seed.to_string()));
        pty.iter().for_each(|_| set("engine", &scenario.setup.engine.to_string()));
        // A PGN can set the position, and its step may be cut.
        let start = scenario.setup.start.position().ok().filter(|_| scenario.node.get("position").is_none());
        start
            .map(Position::fen)
            .filter(|fen| *fen != Position::start().fen())
            .inspect(|fen| set("position", fen));
        let keeps_controller = |file: &Path| {
            let kept = Node::read(file).and_then(|board| with_own_controller(&scenario.node, &board));
            kept.is_ok_and(|board| board.is_some())
        };
        if firmware.is_some() || board.as_deref().is_some_and(keeps_controller) {
            head.set("board", changed_keys(&scenario.board));
        }
        head
    }
}

/// Runs a saved file as `hallsim run` would, and says what is wrong if it does not pass.
pub fn replay(path: &Path) -> Result<(), Error> {
    match Session::start(Scenario::load(path)?)?.finish(&mut |_| {}) {
        Verdict::Passed => Ok(()),
        Verdict::Failed(failure) => Err(failure.place.error(failure.message())),
        Verdict::Invalid(error) => Err(error),
    }
}

fn changed_keys(board: &Board) -> Node {
    let mut changed = board.description.clone();
    for (key, usual) in Board::default().description.entries().unwrap_or_default() {
        let key = key.text().unwrap_or_default();
        if changed.get(key).is_some_and(|value| value.to_flow() == usual.to_flow()) {
            changed.remove(key);
        }
    }
    changed
}
