//! Setting each kind of step going.

use super::{Runner, Series, Underway, Verdict};
use crate::{
    board::Board,
    chess::Square,
    events::{EventKind, Stream},
    input::{Error, yaml::Node},
    scenario::{Step, expectation::Expectation},
    simulation::{Action, Fault, load_firmware},
    units::Time,
};
use std::sync::Arc;

impl Runner {
    /// Begins one more step if its turn has come, and says whether it did.
    pub(super) fn begin_next(&mut self) -> Result<bool, Verdict> {
        if self.underway.iter().any(|underway| underway.blocks) || self.awaits_person() {
            return Ok(false);
        }
        if let Some((place, series)) = self.series.pop() {
            self.continue_series(place, series)?;
        } else if let Some(node) = self.scenario.steps.get(self.begun) {
            self.begun += 1;
            self.begin_node(&node)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn begin_node(&mut self, node: &Node) -> Result<(), Verdict> {
        self.place = node.place.clone();
        self.variables.refuse_unknown_in(node)?;
        let Some(node) = self.share_with_person(self.variables.fill(node))? else { return Ok(()) };
        let step = Step::read(&node, self.simulation.board(), &self.scenario)?;
        self.begin(step, true)
    }

    pub(super) fn occupy(&mut self, time: Time, watching: Option<Expectation>, blocks: bool) {
        let (place, step, began) = (self.place.clone(), self.step(), self.simulation.now());
        self.underway.push(Underway { place, step, began, ends: began + time, watching, blocks });
    }

    /// Does something that a live controller would notice.
    pub(super) fn stimulate(
        &mut self,
        act: impl FnOnce(&mut Self) -> Result<(), Verdict>,
    ) -> Result<(), Verdict> {
        self.stimulated = true;
        self.require_live_controller();
        let before = self.simulation.placement();
        act(self)?;
        let after = self.simulation.placement();
        self.ask_to_arrange(before, after);
        let changed = Square::all().filter(|&square| before.piece_at(square) != after.piece_at(square));
        self.unsensed.extend(changed.filter(|&square| !self.simulation.board().has_sensor(square)));
        Ok(())
    }

    pub(super) fn begin(&mut self, step: Step, blocks: bool) -> Result<(), Verdict> {
        if self.open_game_for(&step, blocks) {
            Ok(())
        } else if step.is_stimulus() {
            self.stimulate(|runner| runner.perform(step, blocks))
        } else {
            self.perform(step, blocks)
        }
    }

    fn perform(&mut self, step: Step, blocks: bool) -> Result<(), Verdict> {
        let place = self.place.clone();
        let impossible = |cause: String| place.error(cause);
        let mut time = Time::ZERO;
        match step {
            Step::Start(step) => return self.begin(*step, false),
            Step::Watch(mut expectation) => {
                expectation.begin(&mut self.simulation, &self.inboxes)?;
                self.occupy(expectation.span, Some(expectation), blocks);
            }
            Step::Wait(span) => time = span,
            Step::Gesture(gesture) => {
                time = self.hand.begin(&gesture, &mut self.simulation).map_err(impossible)?;
                if self.hand.is_empty() {
                    self.players.follow(&self.simulation.placement());
                }
            }
            Step::Move { text, habit } => return self.begin_move(&text, habit, blocks),
            Step::TakeBack(count) => {
                time = self.players.take_back(&mut self.simulation).map_err(impossible)?;
                if count > 1 {
                    self.push(Series::Then { step: Box::new(Step::TakeBack(count - 1)), blocks });
                }
            }
            Step::Play { game, each } => {
                self.players.begin(game.start(), &self.simulation).map_err(impossible)?;
                self.push(Series::Game { game, each, ply: 0 });
            }
            Step::Moves { list, each } => {
                let game = Arc::new(self.read_moves(&list)?);
                self.push(Series::Game { game, each, ply: 0 });
            }
            Step::Repeat(repeat) => {
                self.push(Series::Repeat { repeat, round: 0, began: self.simulation.now() })
            }
            Step::Type(bytes) => self.simulation.emit(EventKind::Console { stream: Stream::Input, bytes }),
            Step::Set { board, flashes } => self.rebuild(board, flashes)?,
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
            Step::Power(on) => self.simulation.apply(Action::Power(on)),
            Step::Poke(values) => {
                for (name, value) in values {
                    crate::scenario::memory::poke(&name, value, &mut self.simulation)?;
                }
            }
            Step::Break(faults) => faults.into_iter().try_for_each(|fault| self.inflict(fault))?,
            Step::Repair(faults) => {
                faults.into_iter().for_each(|fault| self.simulation.apply(Action::Repair(fault)))
            }
            Step::Snapshot(request) => self.open_snapshot(request)?,
        }
        self.occupy(time, None, blocks);
        Ok(())
    }

    /// A change that leaves the power on leaves the image alone, even the reference firmware's table.
    fn rebuild(&mut self, board: Box<Board>, flashes: bool) -> Result<(), Error> {
        let needs_image = flashes || !board.is_wired_like(self.simulation.board());
        let firmware =
            if needs_image { load_firmware(&board).map_err(|error| error.at(&self.place))? } else { None };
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
}
