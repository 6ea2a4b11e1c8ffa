//! How far the opened scenario's own steps got, which is where a recording goes on from.

use crate::{
    input::yaml::{Node, PackedList, Value},
    scenario::{Runner, Step, Verdict},
    units::Time,
};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Script {
    /// When each step began, to within a tick.
    pub began: Arc<Vec<Time>>,
    moves: Arc<Vec<(Time, String)>>,
    ending: Option<Ending>,
    /// Absent if a person took over first. The runner itself may go on to other steps.
    pub verdict: Option<Arc<Verdict>>,
}

#[derive(Clone, Copy)]
struct Ending {
    /// How many steps a recording keeps, and when they are over.
    kept: usize,
    at: Time,
    /// Whether the last of them is a game that was cut short.
    in_game: bool,
    taken_over: bool,
}

impl Script {
    pub fn was_taken_over(&self) -> bool {
        self.ending.is_some_and(|ending| ending.taken_over)
    }

    pub fn note_move(&mut self, at: Time, uci: &str) {
        Arc::make_mut(&mut self.moves).push((at, uci.into()));
    }

    /// Notes what has begun since `before`.
    pub fn follow(&mut self, runner: &Runner, before: Time) {
        if self.ending.is_some() {
            return;
        }
        let begun = (runner.step() + 1).min(runner.scenario.steps.len());
        if begun > self.began.len() {
            Arc::make_mut(&mut self.began).resize(begun, before);
        }
        self.ending = runner.verdict().map(|verdict| match verdict {
            Verdict::Passed => {
                Ending { kept: begun, at: runner.simulation.now(), in_game: false, taken_over: false }
            }
            Verdict::Failed(failure) => self.cut(failure.step, false, runner),
            Verdict::Invalid(_) => self.cut(runner.step(), false, runner),
        });
        self.verdict = runner.verdict().cloned().map(Arc::new);
    }

    /// Drops the steps that are still to come. Pieces that are on their way go on.
    pub fn take_over(&mut self, runner: &mut Runner) {
        if self.ending.is_none() {
            self.ending = Some(Ending { taken_over: true, ..self.cut(runner.step(), true, runner) });
            runner.fail("a person took over".into());
        }
    }

    /// The ending in the middle of a step, which is kept if it `works` and does more than let time pass.
    fn cut(&self, step: usize, works: bool, runner: &Runner) -> Ending {
        let simulation = &runner.simulation;
        let began = self.began.get(step).copied();
        let verb = began.and(runner.scenario.steps.get(step)).and_then(|node| Step::verb(&node).ok());
        let in_game = verb == Some("play") && self.moves.last().map(|(at, _)| *at) >= began;
        if in_game || (works && !matches!(verb, None | Some("wait" | "expect" | "never" | "play"))) {
            let rests = simulation.pieces().iter().map(|body| body.destination().0);
            Ending { kept: step + 1, at: rests.fold(simulation.now(), Time::max), in_game, taken_over: false }
        } else {
            Ending { kept: step, at: began.unwrap_or_default(), in_game, taken_over: false }
        }
    }

    /// When the steps that a recording begins with are over.
    pub fn end(&self) -> Time {
        self.ending.map_or(Time::ZERO, |ending| ending.at)
    }

    /// Those steps, each with its time.
    pub fn kept(&self, steps: &PackedList) -> Vec<(Time, Node)> {
        let Some(ending) = self.ending else { return Vec::new() };
        let mut kept: Vec<_> = self.began.iter().copied().zip(steps.iter()).take(ending.kept).collect();
        if let Some((began, step)) = kept.last_mut().filter(|_| ending.in_game) {
            let played = self.moves.iter().filter(|(at, _)| at >= began).map(|(_, uci)| uci.as_str());
            let mut play = step.holding(Value::Empty);
            play.set("moves", step.holding(Value::Text(played.collect::<Vec<_>>().join(" ").into())));
            step.set("play", play);
        }
        // An accepted snapshot belongs to the file that took it.
        kept.retain(|(_, step)| step.get("snapshot").is_none());
        kept
    }
}
