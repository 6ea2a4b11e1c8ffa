//! One piece's way through a drag, and its `path` step.

use super::hand::CARRY_HEIGHT_MM;
use crate::{
    chess::{Piece, Square},
    simulation::{Point, Waypoint},
    units::{Length, Time, trimmed},
};

/// How far a saved path may stray from the drag. At a hand's height, a sensor barely feels the magnet.
const STRAY_MM: f64 = 0.5;
const STRAY_ALOFT_MM: f64 = 20.0;

const WAYPOINTS_PER_LINE: usize = 3;

#[derive(Clone, Debug)]
pub struct Stroke {
    pub piece: Piece,
    /// Absent for a spare piece.
    from: Option<Square>,
    pub began: Time,
    /// Never empty, and timed from `began`.
    through: Vec<Waypoint>,
}

impl Stroke {
    pub fn new(piece: Piece, from: Option<Square>, began: Time, at: Point) -> Self {
        Self { piece, from, began, through: vec![Waypoint { after: Time::ZERO, at }] }
    }

    fn last(&self) -> Waypoint {
        self.through[self.through.len() - 1]
    }

    pub fn end(&self) -> Point {
        self.last().at
    }

    pub fn lasts(&self) -> Time {
        self.last().after
    }

    /// If the piece has not moved yet, the stroke begins `now` instead.
    pub fn skip_first_rest(&mut self, now: Time) {
        if self.through.len() == 1 {
            self.began = now;
        }
    }

    /// The piece rested until `now`, and then follows `through`.
    pub fn extend(&mut self, now: Time, through: &[Waypoint]) {
        let since = now - self.began;
        self.through.push(Waypoint { after: since, at: self.end() });
        self.through.extend(through.iter().map(|point| Waypoint { after: since + point.after, ..*point }));
        self.through.dedup();
    }

    /// Such as `White pawn from e2 to e4`.
    pub fn summary(&self, pitch: Length) -> String {
        let from = self.from.map_or("beside the board".into(), |square| square.to_string());
        let to = match self.end().square(pitch) {
            None => "off the board".into(),
            Some(square) if self.end().z > 0.0 => format!("held over {square}"),
            Some(square) => format!("to {square}"),
        };
        let role = format!("{:?}", self.piece.role).to_lowercase();
        format!("{:?} {role} from {from} {to}", self.piece.side)
    }

    pub fn step(&self) -> String {
        let mut kept = simplified(&self.through);
        // A piece on the board begins where it stands.
        if self.from.is_some() && kept.len() > 1 {
            kept.remove(0);
        }
        let spell = |Waypoint { after, at }: &Waypoint| {
            let [x, y, z] = [at.x, at.y, at.z].map(|mm| trimmed(mm, 2));
            format!("[{after}, {x}, {y}, {z}]")
        };
        let lines: Vec<String> = kept
            .chunks(WAYPOINTS_PER_LINE)
            .map(|line| line.iter().map(spell).collect::<Vec<_>>().join(", "))
            .collect();
        let piece = self.from.map_or(self.piece.letter().to_string(), |square| square.to_string());
        format!("path: {{ piece: {piece}, through: [\n      {}] }}", lines.join(",\n      "))
    }
}

/// Douglas and Peucker's method, measuring between where the two paths are at the same instant.
fn simplified(path: &[Waypoint]) -> Vec<Waypoint> {
    let mut kept = vec![path[0]];
    let mut spans = vec![(0, path.len() - 1)];
    while let Some((first, last)) = spans.pop() {
        let strays = (first + 1..last).map(|index| (index, stray(path[first], path[index], path[last])));
        match strays.max_by(|one, other| one.1.total_cmp(&other.1)) {
            Some((index, share)) if share > 1.0 => spans.extend([(index, last), (first, index)]),
            _ if last > first => kept.push(path[last]),
            _ => {}
        }
    }
    kept
}

/// How far `point` is from the straight way between its neighbours, as a share of what is allowed.
fn stray(from: Waypoint, point: Waypoint, to: Waypoint) -> f64 {
    let share = (point.after - from.after).as_secs() / (to.after - from.after).as_secs().max(1e-9);
    let along = |from: f64, to: f64| from + (to - from) * share;
    let straight =
        Point { x: along(from.at.x, to.at.x), y: along(from.at.y, to.at.y), z: along(from.at.z, to.at.z) };
    let aloft = from.at.z.min(point.at.z).min(to.at.z) >= CARRY_HEIGHT_MM;
    straight.distance(point.at) / if aloft { STRAY_ALOFT_MM } else { STRAY_MM }
}
