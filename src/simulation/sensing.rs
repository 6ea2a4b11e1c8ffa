//! From where the magnets are to what the Hall switches say.
//!
//! A piece at rest adds a fixed amount to each sensor. While pieces move, the paths are searched ahead
//! for the next instant at which a switch would turn over, and nothing happens until then.

use super::{Body, PieceId, Point, Waypoint};
use crate::{
    board::Board,
    chess::Square,
    events::{Drive, Random, stream},
    parts::{HallOutput, HallSwitch},
    physics::{Magnet, tolerances},
    units::{Flux, Length, Time},
};
use rand::RngExt;

/// A magnet's field is left out where it is below this: a thousandth of a typical operate point.
const NEGLIGIBLE: Flux = Flux::mt(0.003);
/// No magnet moves further between two looks at the field.
const STRIDE_MM: f64 = 0.5;
/// How finely the instant of a crossing is found.
const RESOLUTION: Time = Time::us(1);
/// A search ends after this many strides, and goes on when their time has passed.
const STRIDES: usize = 64;

#[derive(Clone, Debug)]
struct Sensor {
    square: Square,
    at: Point,
    switch: HallSwitch,
    /// The field of the pieces at rest, in millitesla.
    resting: f64,
    /// The phase and period of a part that samples.
    sampling: Option<(Time, Time)>,
    /// When it next looks at its field, if that may change its output.
    due: Time,
    forced: Option<bool>,
    broken: Option<bool>,
    /// Whether its output is upside down just now, and when that next changes.
    chatter: Option<(bool, Time)>,
    powered: bool,
    /// The output that was last given out.
    active: bool,
}

impl Sensor {
    fn would_turn(&self, millitesla: f64) -> bool {
        { self.switch }.sense(Flux::mt(millitesla))
    }

    fn output(&self) -> bool {
        let sensed = self.switch.active() != self.chatter.is_some_and(|(turned, _)| turned);
        self.powered && self.forced.or(self.broken).unwrap_or(sensed)
    }

    fn first_sample_from(&self, time: Time) -> Time {
        match self.sampling {
            Some((phase, period)) => phase + period * (time - phase).as_ps().div_ceil(period.as_ps()),
            None => time,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Sensing {
    magnet: Magnet,
    pitch: Length,
    gap: Length,
    reach_mm: f64,
    output: HallOutput,
    active_high: bool,
    sensors: Vec<Sensor>,
    bodies: Vec<Body>,
    /// What each piece at rest adds to each sensor. Empty for one that moves.
    shares: Vec<Vec<f64>>,
    random: Random,
}

impl Sensing {
    /// Sensors that have already settled under `bodies`: they power up long before the controller does.
    pub fn new(board: &Board, bodies: Vec<Body>, seed: u64, tolerant: bool, now: Time) -> Self {
        let part = &board.sensor.part;
        let sensor = |square: Square| {
            let mut random = stream(seed, &format!("sensor {square}"));
            let sampling = part.sampling.map(|period| {
                let (phase, place): (f64, f64) = (random.random(), random.random());
                let spread = Time::from_secs((period.max - period.min).as_secs() * place);
                let period = if tolerant { period.min + spread } else { period.typ };
                (Time::from_secs(period.as_secs() * phase), period)
            });
            let [operate, release] =
                [part.operate, part.release].map(|point| [point.min, point.typ, point.max]);
            let (operate, release) = if tolerant {
                tolerances::thresholds(operate, release, &mut random)
            } else {
                (operate[1], release[1])
            };
            Sensor {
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
        };
        let mut sensing = Self {
            magnet: board.magnet,
            pitch: board.stack.pitch,
            gap: board.stack.gap,
            reach_mm: board.magnet.reach(NEGLIGIBLE).as_mm(),
            output: part.output,
            active_high: board.sensor.active_high,
            sensors: Square::all().filter(|&square| board.channel_of(square).is_some()).map(sensor).collect(),
            shares: vec![Vec::new(); bodies.len()],
            bodies,
            random: stream(seed, "chatter"),
        };
        sensing.settle(now);
        sensing
    }

    /// The same pieces, switch states and faults, under other magnets, another stack or other sensors.
    pub fn refitted(&self, board: &Board, seed: u64, tolerant: bool, now: Time) -> Self {
        let mut bodies = self.bodies.clone();
        bodies.iter_mut().for_each(|body| body.rescale(board.stack.pitch.as_mm() / self.pitch.as_mm()));
        let mut new = Self::new(board, bodies, seed, tolerant, now);
        for sensor in &mut new.sensors {
            if let Some(old) = self.sensor(sensor.square) {
                let mut switch = sensor.switch;
                switch.sense(if old.switch.active() { switch.operate } else { Flux::ZERO });
                *sensor = Sensor {
                    switch,
                    at: sensor.at,
                    resting: sensor.resting,
                    sampling: sensor.sampling,
                    due: now,
                    ..old.clone()
                };
            }
        }
        new
    }

    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    pub fn add(&mut self, body: Body) {
        self.bodies.push(body);
        self.shares.push(Vec::new());
    }

    /// A piece, to be changed before the next [`advance`](Self::advance).
    pub fn body_mut(&mut self, id: PieceId) -> Option<&mut Body> {
        let index = self.bodies.iter().position(|body| body.id == id)?;
        self.shares[index].clear();
        Some(&mut self.bodies[index])
    }

    pub fn carry(&mut self, id: PieceId, now: Time, through: &[Waypoint]) {
        if let Some(body) = self.body_mut(id) {
            body.follow(now, through);
            body.leaving = false;
        }
        self.sum_resting();
    }

    pub fn discard(&mut self, id: PieceId) {
        if let Some(body) = self.body_mut(id) {
            body.leaving = true;
        }
    }

    fn sensor(&self, square: Square) -> Option<&Sensor> {
        self.sensors.iter().find(|sensor| sensor.square == square)
    }

    fn change(&mut self, square: Square, change: impl FnOnce(&mut Sensor)) {
        self.sensors.iter_mut().find(|sensor| sensor.square == square).map(change);
    }

    pub fn force(&mut self, square: Square, active: Option<bool>) {
        self.change(square, |sensor| sensor.forced = active);
    }

    /// Fixes a faulty sensor's output, or with `None` mends it.
    pub fn set_broken(&mut self, square: Square, active: Option<bool>) {
        self.change(square, |sensor| sensor.broken = active);
    }

    pub fn set_chatter(&mut self, square: Square, from: Option<Time>) {
        self.change(square, |sensor| sensor.chatter = from.map(|at| (false, at)));
    }

    pub fn set_powered(&mut self, square: Square, powered: bool) {
        self.change(square, |sensor| sensor.powered = powered);
    }

    pub fn is_active(&self, square: Square) -> Option<bool> {
        self.sensor(square).map(|sensor| sensor.active)
    }

    /// The operate and release points of this very chip.
    pub fn thresholds(&self, square: Square) -> Option<(Flux, Flux)> {
        self.sensor(square).map(|sensor| (sensor.switch.operate, sensor.switch.release))
    }

    pub fn drive(&self, square: Square) -> Drive {
        let Some(sensor) = self.sensor(square).filter(|sensor| sensor.powered) else {
            return Drive::Floating;
        };
        match self.output {
            HallOutput::OpenDrain => Drive::open_drain(sensor.active == self.active_high),
            HallOutput::PushPull => Drive::push_pull(sensor.active == self.active_high),
        }
    }

    /// The field in the sensors' plane, below `at`.
    pub fn field(&self, at: Point, time: Time) -> Flux {
        Flux::mt(self.bodies.iter().map(|body| self.share(body, body.position(time), at)).sum())
    }

    fn share(&self, body: &Body, magnet: Point, sensor: Point) -> f64 {
        let (gap, offset) = (magnet.z + self.gap.as_mm(), magnet.at_height(0.0).distance(sensor));
        if gap * gap + offset * offset > self.reach_mm * self.reach_mm {
            return 0.0;
        }
        self.magnet.axial(Length::mm(gap), Length::mm(offset)).as_mt() * body.strength * body.defect
    }

    /// More than the size of [`share`](Self::share), and far cheaper: as if the whole magnet were a dipole
    /// at its nearest point, pointing at the sensor.
    fn bound(&self, body: &Body, magnet: Point, sensor: Point) -> f64 {
        let radius = self.magnet.diameter.as_mm() / 2.0;
        let moment = self.magnet.remanence.as_mt() * radius * radius * self.magnet.height.as_mm() / 2.0;
        let (gap, beside) =
            (magnet.z + self.gap.as_mm(), (magnet.at_height(0.0).distance(sensor) - radius).max(0.0));
        let squared = gap * gap + beside * beside;
        moment * (body.strength * body.defect).abs() / (squared * libm::sqrt(squared))
    }

    /// Lets go of finished paths, and brings the resting field up to date.
    fn settle(&mut self, now: Time) {
        let mut changed = false;
        for index in (0..self.bodies.len()).rev() {
            self.bodies[index].forget_before(now);
            let body = &self.bodies[index];
            if body.is_moving() || !self.shares[index].is_empty() {
                continue;
            }
            changed = true;
            if body.leaving {
                self.bodies.remove(index);
                self.shares.remove(index);
            } else {
                let at = body.position(now);
                self.shares[index] =
                    self.sensors.iter().map(|sensor| self.share(body, at, sensor.at)).collect();
            }
        }
        if changed {
            self.sum_resting();
        }
    }

    fn sum_resting(&mut self) {
        self.sensors.iter_mut().for_each(|sensor| sensor.resting = 0.0);
        for shares in &self.shares {
            self.sensors.iter_mut().zip(shares).for_each(|(sensor, share)| sensor.resting += share);
        }
    }

    fn moving_at(&self, time: Time) -> Vec<(&Body, Point)> {
        self.bodies.iter().filter(|body| body.is_moving()).map(|body| (body, body.position(time))).collect()
    }

    fn exact(&self, sensor: &Sensor, moving: &[(&Body, Point)]) -> f64 {
        sensor.resting + moving.iter().map(|&(body, at)| self.share(body, at, sensor.at)).sum::<f64>()
    }

    /// Whether any field that `moving` could give within `slack_mm` of where they are would turn the switch.
    fn is_in_play(&self, sensor: &Sensor, moving: &[(&Body, Point)], slack_mm: f64) -> bool {
        let nearest = |at: Point| {
            let closer = |from: f64, to: f64| from + (to - from).clamp(-slack_mm, slack_mm);
            Point { x: closer(at.x, sensor.at.x), y: closer(at.y, sensor.at.y), z: closer(at.z, 0.0) }
        };
        let bound: f64 = moving.iter().map(|&(body, at)| self.bound(body, nearest(at), sensor.at)).sum();
        let (low, high) = (sensor.resting - bound, sensor.resting + bound);
        [low, high, 0f64.min(high).max(low)].into_iter().any(|field| sensor.would_turn(field))
    }

    fn turns(&self, sensor: &Sensor, moving: &[(&Body, Point)]) -> bool {
        self.is_in_play(sensor, moving, 0.0) && sensor.would_turn(self.exact(sensor, moving))
    }

    /// Brings every switch up to `now`. Gives the outputs that changed, and when to call again.
    pub fn advance(&mut self, now: Time) -> (Vec<(Square, bool)>, Time) {
        self.settle(now);
        let moving = self.moving_at(now);
        let fields: Vec<Option<f64>> = self
            .sensors
            .iter()
            .map(|sensor| self.turns(sensor, &moving).then(|| self.exact(sensor, &moving)))
            .collect();
        let (mut changes, mut next) = (Vec::new(), Time::NEVER);
        for (sensor, turning) in self.sensors.iter_mut().zip(fields) {
            if turning.is_some() {
                sensor.due = sensor.due.min(sensor.first_sample_from(now));
            }
            if sensor.due <= now {
                turning.map(|field| sensor.switch.sense(Flux::mt(field)));
                sensor.due = Time::NEVER;
            }
            if let Some((turned, until)) = sensor.chatter.as_mut().filter(|(_, until)| *until <= now) {
                *turned = !*turned;
                *until = now
                    + Time::us(self.random.random_range(if *turned { 200..4_000 } else { 5_000..40_000 }));
            }
            if sensor.output() != sensor.active {
                sensor.active = sensor.output();
                changes.push((sensor.square, sensor.active));
            }
            next = next.min(sensor.due).min(sensor.chatter.map_or(Time::NEVER, |(_, until)| until));
        }
        (changes, self.next_crossing(now, next))
    }

    /// The first instant at which a switch would turn or a piece comes to rest, or some time before it.
    fn next_crossing(&self, now: Time, latest: Time) -> Time {
        let moving = self.moving_at(now);
        let Some(rests) = moving.iter().map(|(body, _)| body.destination().0).min() else { return latest };
        let slack_mm = STRIDE_MM * STRIDES as f64;
        let watched =
            |sensor: &&Sensor| sensor.due == Time::NEVER && self.is_in_play(sensor, &moving, slack_mm);
        let near: Vec<&Sensor> = self.sensors.iter().filter(watched).collect();
        let any_turns = |time: Time| {
            let moving = self.moving_at(time);
            near.iter().any(|sensor| self.turns(sensor, &moving))
        };
        let (mut early, latest) = (now, latest.min(rests));
        for _ in 0..STRIDES {
            let stride =
                moving.iter().map(|(body, _)| body.stays_within(early, STRIDE_MM)).min().unwrap_or(latest);
            let mut late = stride.max(early + RESOLUTION).min(latest);
            if any_turns(late) {
                while late - early > RESOLUTION {
                    let middle = early + (late - early) / 2;
                    *if any_turns(middle) { &mut late } else { &mut early } = middle;
                }
                return late;
            }
            early = late;
            if early == latest {
                break;
            }
        }
        early
    }
}
