//! Searching the paths ahead for the next instant at which a switch would turn over.

use super::{Sensing, Sensor};
use crate::{
    simulation::{Body, Point},
    units::Time,
};

/// No magnet moves further between two looks at the field.
const STRIDE_MM: f64 = 0.5;
/// How finely the instant of a crossing is found.
const RESOLUTION: Time = Time::us(1);
/// A search ends after this many strides, and goes on when their time has passed.
const STRIDES: usize = 64;
/// The sensors that a search looks at are chosen again when a magnet has moved this far along an axis.
const SHORTLIST_MM: f64 = 4.0;

/// The last multiple of the resolution. Fields are only looked at on that grid, so that the instant of a crossing
/// does not depend on where a search began.
pub(super) fn on_grid(time: Time) -> Time {
    RESOLUTION * (time.as_ps() / RESOLUTION.as_ps())
}

fn is_within(now: &[(&Body, Point)], before: &[(&Body, Point)], mm: f64) -> bool {
    let is_close = |((_, at), (_, was)): (&(_, Point), &(_, Point))| {
        [at.x - was.x, at.y - was.y, at.z - was.z].iter().all(|moved| moved.abs() <= mm)
    };
    now.len() == before.len() && now.iter().zip(before).all(is_close)
}

impl Sensing {
    /// More than the size of [`share`](Self::share), and far cheaper: as if the whole magnet were a dipole
    /// at its nearest point, pointing at the sensor.
    #[inline(always)]
    fn bound(&self, body: &Body, magnet: Point, sensor: Point) -> f64 {
        let radius = self.magnet.diameter.as_mm() / 2.0;
        let moment = self.magnet.remanence.as_mt() * radius * radius * self.magnet.height.as_mm() / 2.0;
        // These fall short of the true distances, and need no roots.
        let apart = (magnet.x - sensor.x).abs().max((magnet.y - sensor.y).abs());
        let (gap, beside) = (magnet.z + self.gap.as_mm(), (apart - radius).max(0.0));
        moment * (body.strength * body.defect).abs() / ((gap * gap + beside * beside) * gap.max(beside))
    }

    pub(super) fn moving_at(&self, time: Time) -> Vec<(&Body, Point)> {
        self.bodies.iter().filter(|body| body.is_moving()).map(|body| (body, body.position(time))).collect()
    }

    pub(super) fn exact(&self, sensor: &Sensor, moving: &[(&Body, Point)]) -> f64 {
        sensor.resting + moving.iter().map(|&(body, at)| self.share(body, at, sensor.at)).sum::<f64>()
    }

    /// Whether any field that `moving` could give within `slack_mm` of where they are would turn the switch.
    #[inline(always)]
    fn is_in_play(&self, sensor: &Sensor, moving: &[(&Body, Point)], slack_mm: f64, now: Time) -> bool {
        let nearest = |at: Point| {
            let closer = |from: f64, to: f64| from + (to - from).clamp(-slack_mm, slack_mm);
            Point { x: closer(at.x, sensor.at.x), y: closer(at.y, sensor.at.y), z: closer(at.z, 0.0) }
        };
        let bound: f64 = moving.iter().map(|&(body, at)| self.bound(body, nearest(at), sensor.at)).sum();
        let (low, high) = (sensor.resting - bound, sensor.resting + bound);
        let spans_zero = low < 0.0 && high > 0.0;
        sensor.would_turn(low, now)
            || sensor.would_turn(high, now)
            || spans_zero && sensor.would_turn(0.0, now)
    }

    pub(super) fn turns(&self, sensor: &Sensor, moving: &[(&Body, Point)], now: Time) -> bool {
        self.is_in_play(sensor, moving, 0.0, now) && sensor.would_turn(self.exact(sensor, moving), now)
    }

    /// The first instant at which a switch would turn or a piece comes to rest, or some time before it.
    pub(super) fn next_crossing(&self, now: Time, latest: Time) -> Time {
        let moving = self.moving_at(now);
        let Some(rests) = moving.iter().map(|(body, _)| body.destination().0).min() else { return latest };
        let slack_mm = STRIDE_MM * STRIDES as f64;
        let watched = |sensor: &&Sensor| self.is_in_play(sensor, &moving, slack_mm, now);
        let near: Vec<&Sensor> = self.sensors.iter().filter(watched).collect();
        let mut moved = moving.clone();
        let (mut shortlist, mut listed_at) = (Vec::with_capacity(near.len()), Vec::new());
        let mut any_turns = |time: Time| {
            for (body, at) in &mut moved {
                *at = body.position(on_grid(time));
            }
            if !is_within(&moved, &listed_at, SHORTLIST_MM) {
                listed_at.clone_from(&moved);
                shortlist.clear();
                shortlist
                    .extend(near.iter().filter(|sensor| self.is_in_play(sensor, &moved, SHORTLIST_MM, now)));
            }
            shortlist.iter().any(|sensor: &&Sensor| self.turns(sensor, &moved, now))
        };
        let (mut early, latest) = (on_grid(now), latest.min(rests));
        for _ in 0..STRIDES {
            let stride =
                moving.iter().map(|(body, _)| body.stays_within(early, STRIDE_MM)).min().unwrap_or(latest);
            let mut late = on_grid(stride).max(early + RESOLUTION).min(latest);
            if any_turns(late) {
                while late - early > RESOLUTION {
                    let middle = on_grid(early + (late - early) / 2).max(early + RESOLUTION);
                    if any_turns(middle) {
                        late = middle;
                    } else {
                        early = middle;
                    }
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
