//! One run of a script, and what was seen during it.

use super::{Subject, script::Script};
use crate::{
    chess::Square,
    events::{Event, EventKind},
    host::Session,
    input::Error,
    scenario::{Failure, Overrides, Runner, Scenario, Verdict},
    units::Time,
};
use std::sync::Mutex;

/// How often the run is looked at. It is less than any hand needs to take a piece out of a sensor's reach.
const GLANCE: Time = Time::ms(10);
const TEXT_KEPT: usize = 400;

pub struct Trial {
    pub failure: Option<Box<Failure>>,
    /// One for each act that began. After a failure, the last is the one that failed.
    pub acts: Vec<Seen>,
    /// As it ended.
    pub runner: Mutex<Runner>,
    pub asks_for_reply: bool,
    /// Programs cannot be copied, so a run that has any is not gone on from.
    has_programs: bool,
}

/// What happened during one act.
#[derive(Clone, Default)]
pub struct Seen {
    pub began: Time,
    /// For a move: when it began and landed, and its habits.
    pub hand: Option<(Time, Time, Vec<String>)>,
    pub sensors: Vec<(Square, bool)>,
    /// The start of what was written where the reports are looked for.
    pub text: Vec<u8>,
    /// When the reports last changed anything.
    reported_at: Time,
}

impl Trial {
    pub fn run(subject: &Subject, script: &Script) -> Result<Self, Error> {
        Self::watch(subject, script, None)
    }

    /// Runs a script that begins with this trial's, which passed.
    pub fn go_on(&self, subject: &Subject, script: &Script) -> Result<Self, Error> {
        Self::watch(subject, script, Some(self).filter(|trial| !trial.has_programs && !trial.acts.is_empty()))
    }

    pub fn runner(&self) -> Runner {
        self.runner.lock().unwrap_or_else(std::sync::PoisonError::into_inner).clone()
    }

    fn watch(subject: &Subject, script: &Script, earlier: Option<&Self>) -> Result<Self, Error> {
        let scenario = Scenario::read(script.document(subject)?, &Overrides::default())?;
        let (steps, has_programs) = (scenario.steps.clone(), scenario.has_program());
        let mut session = Session::start(scenario)?;
        let mut acts = Vec::new();
        if let Some(earlier) = earlier {
            session.runner = earlier.runner();
            let done = session.runner.scenario.steps.len();
            session.runner.append(&steps.to_vec()[done..]);
            acts.clone_from(&earlier.acts);
        }
        // The index of each act's first step.
        let mut firsts = vec![usize::from(subject.start_up.is_some())];
        for scene in script.scenes(subject) {
            firsts.push(firsts[firsts.len() - 1] + scene.steps.len());
        }
        let mut events = Vec::new();
        while session.runner.verdict().is_none() {
            let began = session.runner.simulation.now();
            session.advance(began + GLANCE, &mut |event| {
                if is_of_interest(event, subject) {
                    events.push(event.clone());
                }
            });
            let begun =
                firsts.partition_point(|&first| first <= session.runner.step()).min(script.acts.len());
            if let Some(seen) = acts.last_mut() {
                seen.reported_at = session.runner.follower().changed_at;
            }
            // A hand's event begins the new act. Whatever else came in this glance belongs to the old one.
            let old = acts.len().saturating_sub(1);
            acts.resize(begun.max(acts.len()), Seen { began, ..Seen::default() });
            for event in events.drain(..) {
                let index =
                    if matches!(event.kind, EventKind::Hand { .. }) { begun.saturating_sub(1) } else { old };
                acts.get_mut(index).into_iter().for_each(|seen| seen.note(&event, subject));
            }
        }
        let failure = match session.finish(&mut |_| {}) {
            Verdict::Passed => None,
            Verdict::Failed(failure) => Some(failure),
            Verdict::Invalid(error) => return Err(error),
        };
        let asks_for_reply = session.runner.reply().is_some();
        Ok(Self { failure, acts, runner: Mutex::new(session.runner.clone()), asks_for_reply, has_programs })
    }

    pub fn first_move_at(&self) -> Time {
        self.acts.iter().find_map(|seen| Some(seen.hand.as_ref()?.0)).unwrap_or_default()
    }

    /// From a move's landing to its report. A sensor feels a piece before it lands, so it may be none.
    pub fn delay(&self, act: usize) -> Option<Time> {
        let seen = self.acts.get(act)?;
        Some(seen.reported_at - seen.hand.as_ref()?.1)
    }
}

fn is_of_interest(event: &Event, subject: &Subject) -> bool {
    matches!(event.kind, EventKind::Hand { .. } | EventKind::Sensor { .. })
        || text_in(event, subject).is_some()
}

fn text_in<'a>(event: &'a Event, subject: &Subject) -> Option<&'a [u8]> {
    subject.reports()?.source.bytes_in(&event.kind)
}

impl Seen {
    fn note(&mut self, event: &Event, subject: &Subject) {
        match &event.kind {
            EventKind::Hand { habits, landed, .. } => {
                // Starting up, and the steps of `start`, are no part of the move.
                *self = Self {
                    began: event.at,
                    hand: Some((event.at, *landed, habits.clone())),
                    ..Self::default()
                }
            }
            EventKind::Sensor { square, active } if event.at > Time::ZERO => {
                self.sensors.push((*square, *active))
            }
            _ if self.text.len() < TEXT_KEPT => self.text.extend(text_in(event, subject).unwrap_or_default()),
            _ => {}
        }
    }
}
