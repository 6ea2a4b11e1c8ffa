//! Sheets that log the sensor's state at every shim, instead of only the shim at which it switched.

use super::sheet::Row;
use crate::units::Length;

/// Repeats of one measurement agree better than this.
const REPEATABILITY: Length = Length::mm(1.5);

/// Whether most rows have a like row far along the same line, which a switching point cannot have.
pub fn is_log(rows: &[Row]) -> bool {
    let repeated = |row: &&Row| {
        rows.iter().any(|other| other.on == row.on && apart(row, other).is_some_and(|by| by > REPEATABILITY))
    };
    rows.iter().filter(repeated).count() * 2 > rows.len()
}

/// A switching point midway between each two rows in a line that follow one another and differ in state.
pub fn switching_points(rows: &[Row]) -> Vec<Row> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| row.square);
    let changes = rows.array_windows().filter(|[one, next]| one.on != next.on && apart(one, next).is_some());
    let mut points: Vec<Row> = changes
        .map(|[one, next]| Row {
            height: (one.height + next.height) * 0.5,
            offset: (one.offset + next.offset) * 0.5,
            ..next.clone()
        })
        .collect();
    // A log that only ever goes outwards is of a piece set down afresh on each shim.
    if points.iter().all(|point| !point.on) {
        points.iter_mut().for_each(|point| point.on = true);
    }
    points
}

/// The distance between two rows that differ only in height or only in offset.
fn apart(one: &Row, other: &Row) -> Option<Length> {
    let (up, across) = ((one.height - other.height).as_mm().abs(), (one.offset - other.offset).as_mm().abs());
    (one.square == other.square && up.min(across) == 0.0).then_some(Length::mm(up.max(across)))
}
