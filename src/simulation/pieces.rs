//! Where the pieces truly are, and the paths that hands take them along.

use crate::{
    chess::{Piece, Square},
    units::{Length, Time},
};
use std::collections::VecDeque;

/// The centre of a piece's base, in millimetres from the outer corner of a1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Towards the h-file.
    pub x: f64,
    /// Towards the eighth rank.
    pub y: f64,
    /// Above the board.
    pub z: f64,
}

impl Point {
    pub(crate) fn centre(square: Square, pitch: Length) -> Self {
        let along = |index: u8| (f64::from(index) + 0.5) * pitch.as_mm();
        Self { x: along(square.file()), y: along(square.rank()), z: 0.0 }
    }

    /// The square below, unless the point is beside the board.
    pub(crate) fn square(self, pitch: Length) -> Option<Square> {
        let index = |mm: f64| (mm >= 0.0).then(|| (mm / pitch.as_mm()) as u8);
        Square::new(index(self.x)?, index(self.y)?)
    }

    pub(crate) fn at_height(self, z: f64) -> Self {
        Self { z, ..self }
    }

    pub(crate) fn distance(self, other: Self) -> f64 {
        let [x, y, z] = [self.x - other.x, self.y - other.y, self.z - other.z];
        libm::sqrt(x * x + y * y + z * z)
    }

    fn towards(self, other: Self, share: f64) -> Self {
        let mix = |from: f64, to: f64| from + (to - from) * share;
        Self { x: mix(self.x, other.x), y: mix(self.y, other.y), z: mix(self.z, other.z) }
    }
}

/// Where a piece is to be, and how long after its path begins. It moves in straight lines between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    /// Since the path began.
    pub after: Time,
    /// Where.
    pub at: Point,
}

/// One piece, for as long as it is in the simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PieceId(pub(super) u64);

/// A piece and its magnet.
#[derive(Clone, Debug)]
pub struct Body {
    pub id: PieceId,
    pub piece: Piece,
    /// Its magnet against the typical one, as made.
    pub strength: f64,
    /// What a fault does to that: 1 if none, negative if the magnet is upside down.
    pub defect: f64,
    /// Never empty. The first entry is in the past, and the only one if the piece is at rest.
    path: VecDeque<(Time, Point)>,
    /// Whether it is forgotten at the end of its path.
    pub leaving: bool,
}

impl Body {
    pub fn new(id: PieceId, piece: Piece, at: Point, strength: f64) -> Self {
        Self { id, piece, strength, defect: 1.0, path: [(Time::ZERO, at)].into(), leaving: false }
    }

    pub fn position(&self, time: Time) -> Point {
        self.position_before(self.next_waypoint(time), time)
    }

    fn next_waypoint(&self, time: Time) -> usize {
        self.path.partition_point(|&(at, _)| at <= time)
    }

    fn position_before(&self, next: usize, time: Time) -> Point {
        let (began, from) = self.path[next.saturating_sub(1)];
        match self.path.get(next) {
            Some(&(ends, to)) if ends > began => {
                from.towards(to, (time - began).as_ps() as f64 / (ends - began).as_ps() as f64)
            }
            _ => from,
        }
    }

    /// When and where it comes to rest.
    pub fn destination(&self) -> (Time, Point) {
        self.path[self.path.len() - 1]
    }

    /// What is left of its path, timed from `now`.
    pub fn remaining(&self, now: Time) -> Vec<Waypoint> {
        let ahead = self.path.iter().filter(|(at, _)| *at > now);
        ahead.map(|&(time, at)| Waypoint { after: time - now, at }).collect()
    }

    pub fn is_moving(&self) -> bool {
        self.path.len() > 1
    }

    /// Drops what was left of its path, and follows this one from `now`.
    pub(super) fn follow(&mut self, now: Time, through: &[Waypoint]) {
        self.path = [(now, self.position(now))].into();
        for waypoint in through {
            self.path.push_back(((now + waypoint.after).max(self.destination().0), waypoint.at));
        }
    }

    pub(super) fn forget_before(&mut self, now: Time) {
        while self.path.get(1).is_some_and(|&(at, _)| at <= now) {
            self.path.pop_front();
        }
    }

    /// The latest time by which it has gone no further than `mm` from where it is at `time`, on a straight line.
    pub(super) fn stays_within(&self, time: Time, mm: f64) -> Time {
        let next = self.next_waypoint(time);
        let Some(&(ends, to)) = self.path.get(next) else { return Time::NEVER };
        let left = self.position_before(next, time).distance(to);
        if left <= mm { ends } else { time + Time::from_secs((ends - time).as_secs() * mm / left) }
    }

    pub(super) fn rescale(&mut self, factor: f64) {
        for (_, point) in &mut self.path {
            (point.x, point.y) = (point.x * factor, point.y * factor);
        }
    }
}
