//! The steps that move one piece, whatever the rules of chess say.

use super::step::duration;
use crate::{
    chess::{Piece, Square},
    input::{
        Error,
        yaml::{Node, Value},
    },
    simulation::{Point, Waypoint},
    units::{Length, Time},
};

const PLACE_KEYS: &[&str] = &["at", "offset", "from"];
const PUT_KEYS: &[&str] = &["piece", "at", "offset"];
const SLIDE_KEYS: &[&str] = &["from", "to", "over", "offset"];
const PATH_KEYS: &[&str] = &["piece", "through"];
const WAYPOINT_KEYS: &[&str] = &["t", "x", "y", "z"];

const FURTHEST_MM: f64 = 100_000.0;

/// A square, and how far from its centre.
#[derive(Clone, Copy, Debug)]
pub struct Spot(pub Square, pub [f64; 2]);

#[derive(Clone, Debug)]
pub enum Gesture {
    Lift(Square),
    /// With no spot, the piece goes off the board.
    Place {
        at: Option<Spot>,
        from: Option<Square>,
    },
    Put(Piece, Spot),
    Remove(Square),
    Slide {
        from: Square,
        to: Spot,
        over: Option<Time>,
    },
    Path(Subject, Vec<Waypoint>),
}

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// The piece that stands there, or was lifted from there.
    From(Square),
    New(Piece),
}

impl Gesture {
    pub fn read(verb: &str, node: &Node) -> Result<Self, Error> {
        Ok(match verb {
            "lift" => Self::Lift(node.parse()?),
            "remove" => Self::Remove(node.parse()?),
            "place" => {
                let at = if node.is_map() { node.keys(PLACE_KEYS)?.require("at")? } else { node };
                let at = if at.is("aside") { None } else { Some(read_spot(at, node)?) };
                Self::Place { at, from: node.optional("from", Node::parse)? }
            }
            "put" => Self::Put(
                read_piece(node.keys(PUT_KEYS)?.require("piece")?)?,
                read_spot(node.require("at")?, node)?,
            ),
            "slide" => Self::Slide {
                from: node.keys(SLIDE_KEYS)?.require("from")?.parse()?,
                to: read_spot(node.require("to")?, node)?,
                over: node.optional("over", duration)?,
            },
            _ => {
                let piece = node.keys(PATH_KEYS)?.require("piece")?;
                let subject = if piece.text()?.trim().len() == 1 {
                    Subject::New(read_piece(piece)?)
                } else {
                    Subject::From(piece.parse()?)
                };
                Self::Path(subject, read_waypoints(node.require("through")?)?)
            }
        })
    }

    pub fn least_time(&self) -> Time {
        match self {
            Self::Slide { over, .. } => over.unwrap_or_default(),
            Self::Path(_, through) => through.last().map_or(Time::ZERO, |last| last.after),
            _ => Time::ZERO,
        }
    }
}

fn read_piece(node: &Node) -> Result<Piece, Error> {
    let piece = node.text()?.trim().parse().ok().and_then(Piece::from_letter);
    piece.ok_or_else(|| node.expected("a piece's FEN letter: PNBRQK for White, pnbrqk for Black"))
}

fn read_spot(square: &Node, step: &Node) -> Result<Spot, Error> {
    let along = |node: &Node| {
        if node.is("0") {
            Ok(0.0)
        } else {
            node.within(Length::mm(-1000.0)..=Length::mm(1000.0)).map(Length::as_mm)
        }
    };
    let offset = step.optional("offset", |offset| match offset.list() {
        Ok([x, y]) => Ok([along(x)?, along(y)?]),
        _ => Err(offset.expected("two lengths, such as [3 mm, 0 mm]")),
    })?;
    Ok(Spot(square.parse()?, offset.unwrap_or_default()))
}

fn read_waypoints(list: &Node) -> Result<Vec<Waypoint>, Error> {
    let millimetres = |node: &Node, least: f64| {
        let length = node.text()?.parse().map(Length::mm).or_else(|_| node.parse())?.as_mm();
        if (least..=FURTHEST_MM).contains(&length) {
            Ok(length)
        } else {
            Err(node.error(format!("this is outside {least} mm to {FURTHEST_MM} mm")))
        }
    };
    let mut through: Vec<Waypoint> = Vec::new();
    for node in list.list()? {
        let (t, x, y, z) = match &node.value {
            Value::Map(_) => (
                node.keys(WAYPOINT_KEYS)?.require("t")?,
                node.require("x")?,
                node.require("y")?,
                node.get("z"),
            ),
            Value::List(items) if matches!(items.len(), 3 | 4) => {
                (&items[0], &items[1], &items[2], items.get(3))
            }
            _ => return Err(node.expected("a waypoint, such as [150 ms, 225, 75, 40] for time, x, y and z")),
        };
        let z = z.map_or(Ok(0.0), |z| millimetres(z, 0.0))?;
        let at = Point { x: millimetres(x, -FURTHEST_MM)?, y: millimetres(y, -FURTHEST_MM)?, z };
        let after = duration(t)?;
        if through.last().is_some_and(|last| after < last.after) {
            return Err(t.error(
                "this is earlier than the waypoint before it; times count from the start of the step",
            ));
        }
        through.push(Waypoint { after, at });
    }
    if through.is_empty() { Err(list.expected("at least one waypoint")) } else { Ok(through) }
}
