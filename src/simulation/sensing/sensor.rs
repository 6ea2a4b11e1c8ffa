//! One square's Hall switch, with its faults.

use crate::{
    board::Board,
    chess::Square,
    events::stream,
    parts::HallSwitch,
    physics::tolerances,
    simulation::Point,
    units::{Flux, Time},
};
use rand::RngExt;

#[derive(Clone, Debug)]
pub struct Sensor {
    pub square: Square,
    pub at: Point,
    pub switch: HallSwitch,
    /// The field of the pieces at rest, in millitesla.
    pub resting: f64,
    /// The phase and period of a part that samples.
    pub sampling: Option<(Time, Time)>,
    /// When it next looks at its field, if that may change its output.
    pub due: Time,
    pub forced: Option<bool>,
    pub broken: Option<bool>,
    /// Whether its output is upside down just now, and when that next changes.
    pub chatter: Option<(bool, Time)>,
    pub powered: bool,
    /// The output that was last given out.
    pub active: bool,
}

impl Sensor {
    /// With `tolerant`, its thresholds and period are drawn from the datasheet's range.
    pub fn new(board: &Board, square: Square, seed: u64, tolerant: bool, now: Time) -> Self {
        let part = &board.sensor.part;
        let mut random = stream(seed, &format!("sensor {square}"));
        let sampling = part.sampling.map(|period| {
            let (phase, place): (f64, f64) = (random.random(), random.random());
            let spread = Time::from_secs((period.max - period.min).as_secs() * place);
            let period = if tolerant { period.min + spread } else { period.typ };
            (Time::from_secs(period.as_secs() * phase), period)
        });
        let [operate, release] = [part.operate, part.release].map(|point| [point.min, point.typ, point.max]);
        let (operate, release) = if tolerant {
            tolerances::thresholds(operate, release, &mut random)
        } else {
            (operate[1], release[1])
        };
        Self {
            square,
            at: Point::centre(square, board.stack.pitch),
            switch: HallSwitch::new(part, operate, release),
            resting: 0.0,
            sampling,
            due: now,
            forced: None,
            broken: None,
            chatter: None,
            powered: true,
            active: false,
        }
    }

    pub fn would_turn(&self, millitesla: f64) -> bool {
        { self.switch }.sense(Flux::mt(millitesla))
    }

    pub fn output(&self) -> bool {
        let sensed = self.switch.active() != self.chatter.is_some_and(|(turned, _)| turned);
        self.powered && self.forced.or(self.broken).unwrap_or(sensed)
    }

    pub fn first_sample_from(&self, time: Time) -> Time {
        match self.sampling {
            Some((phase, period)) => phase + period * (time - phase).as_ps().div_ceil(period.as_ps()),
            None => time,
        }
    }
}
