//! The squares, from where the sensors lie.

use super::{
    Options,
    circuit::{Circuit, Part},
    grouped,
    kinds::Kind,
    shared, some_of,
};
use crate::{chess::Square, input::Error, units::Length};

/// How far from its line a sensor may lie, in squares.
const TOLERANCE: f64 = 0.3;
/// An LED this far from a square's centre is on the line between two.
const BETWEEN: f64 = 0.45;

pub struct Grid {
    pub pitch: Length,
    /// How many files and ranks have sensors.
    pub size: [usize; 2],
}

/// Evenly spaced lines along one of the PCB's axes.
#[derive(Clone, Copy)]
struct Lines {
    first: f64,
    pitch: f64,
    count: usize,
}

impl Lines {
    /// Those that the `places` lie along, about `spacing` apart; the middle eight, if there are more.
    fn through(mut places: Vec<f64>, spacing: f64) -> Self {
        places.sort_by(f64::total_cmp);
        let clusters = places.chunk_by(|one, next| next - one < spacing * TOLERANCE);
        let lines: Vec<f64> = clusters.map(|cluster| cluster[cluster.len() / 2]).collect();
        let mut gaps: Vec<f64> = lines.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_by(f64::total_cmp);
        let usual = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(spacing);
        let is_even = |pair: &[f64]| (pair[1] - pair[0] - usual).abs() < usual * TOLERANCE;
        let width = |run: &[f64]| run[run.len() - 1] - run[0];
        let runs = lines.windows(8).enumerate().filter(|(_, run)| run.windows(2).all(is_even));
        let board = runs
            .min_by_key(|(start, _)| (2 * start + 8).abs_diff(lines.len()))
            .map_or(&lines[..], |(_, run)| run);
        let steps = (width(board) / usual).round();
        Self {
            first: board[0],
            pitch: if steps > 0.0 { width(board) / steps } else { spacing },
            count: steps as usize + 1,
        }
    }

    fn index(self, place: f64) -> f64 {
        (place - self.first) / self.pitch
    }

    fn last(self) -> f64 {
        self.count as f64 - 1.0
    }
}

/// From the PCB's millimetres to files and ranks.
struct Frame {
    axes: [Lines; 2],
    /// Whether a1 is at the far end of each of the PCB's axes.
    is_reversed: [bool; 2],
    /// Whether its files lie along the PCB's y.
    is_swapped: bool,
}

impl Frame {
    fn place(&self, part: &Part) -> [f64; 2] {
        let [x, y] = [0, 1].map(|axis| {
            let index = self.axes[axis].index(part.footprint.centre[axis]);
            if self.is_reversed[axis] { self.axes[axis].last() - index } else { index }
        });
        if self.is_swapped { [y, x] } else { [x, y] }
    }

    fn size(&self) -> [usize; 2] {
        let [x, y] = self.axes.map(|lines| lines.count);
        if self.is_swapped { [y, x] } else { [x, y] }
    }

    /// The square that a part is on, or those that it is between.
    fn squares(&self, part: &Part) -> Vec<Square> {
        let (place, size) = (self.place(part), self.size());
        let near = |axis: usize| {
            (0..size[axis].min(8) as u8)
                .filter(move |&line| (place[axis] - f64::from(line)).abs() <= 1.0 - BETWEEN)
        };
        near(1).flat_map(|rank| near(0).filter_map(move |file| Square::new(file, rank))).collect()
    }
}

/// Gives each sensor and LED its squares. There is no grid without sensors.
pub fn lay_out(
    circuit: &mut Circuit,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<Grid>, Error> {
    let sensors: Vec<&Part> = circuit.parts.iter().filter(|part| part.is_sensor()).collect();
    let corner = options.a1.as_deref().map(|reference| find(circuit, reference)).transpose()?;
    if sensors.is_empty() {
        return Ok(None);
    }
    check_one_kind(circuit, &sensors)?;
    let spacing = spacing(&sensors);
    let axes = [0, 1].map(|axis| {
        Lines::through(sensors.iter().map(|part| part.footprint.centre[axis]).collect(), spacing)
    });
    let is_back_up = options.is_back_up.unwrap_or_else(|| guess_side(circuit, notes));
    let mut frame = Frame { axes, is_reversed: [is_back_up, false], is_swapped: false };
    if let Some(corner) = corner {
        let at = [0, 1].map(|axis| axes[axis].index(corner.footprint.centre[axis]).round());
        if [0, 1].iter().any(|&axis| at[axis] != 0.0 && at[axis] != axes[axis].last()) {
            let message = format!("{} is not in a corner, so it cannot be on a1", corner.footprint.reference);
            return Err(circuit.error(corner.footprint, message));
        }
        frame.is_reversed = at.map(|index| index != 0.0);
        frame.is_swapped = (frame.is_reversed[0] != frame.is_reversed[1]) != is_back_up;
    }
    check_places(circuit, &sensors, &frame)?;

    // A few LEDs among the squares are there to show something else.
    let is_lamp = |part: &Part| matches!(part.kind, Kind::Lamp(_));
    let lamps = circuit.parts.iter().filter(|part| is_lamp(part) && !frame.squares(part).is_empty()).count();
    let are_lamps_on_squares = 2 * lamps >= sensors.len();
    for part in &mut circuit.parts {
        if part.is_sensor() || matches!(part.kind, Kind::Pixel(_)) || (is_lamp(part) && are_lamps_on_squares)
        {
            part.squares = frame.squares(part);
        }
    }
    let beside: Vec<Part> =
        circuit.parts.extract_if(.., |part| part.is_sensor() && part.squares.is_empty()).collect();
    if !beside.is_empty() {
        let references = some_of(beside.iter().map(|part| part.footprint.reference.as_str()));
        notes.push(format!("Left out, since they lie beside the 64 squares: the sensors {references}."));
    }
    let on_a1 = circuit.parts.iter().find(|part| part.is_sensor() && part.square() == Square::new(0, 0));
    if let Some(sensor) = on_a1.filter(|_| options.a1.is_none()) {
        let reference = &sensor.footprint.reference;
        notes.push(format!("Assumed: a1 is the lower left corner, at {reference}. If not, give --a1 REF."));
    }
    let pitches: Vec<f64> = axes.iter().filter(|lines| lines.count > 1).map(|lines| lines.pitch).collect();
    let pitch = if pitches.is_empty() { spacing } else { pitches.iter().sum::<f64>() / pitches.len() as f64 };
    if let [x, y] = pitches[..]
        && (x - y).abs() > 0.02 * pitch
    {
        notes.push(format!(
            "Assumed: the squares are square, though the sensors are {x:.1} by {y:.1} mm apart."
        ));
    }
    Ok(Some(Grid { pitch: Length::mm(pitch), size: frame.size() }))
}

fn find<'c>(circuit: &'c Circuit, reference: &str) -> Result<&'c Part<'c>, Error> {
    let is_on_square = |part: &&Part| matches!(part.kind, Kind::Sensor(_) | Kind::Pixel(_) | Kind::Lamp(_));
    let mut candidates = circuit.parts.iter().filter(is_on_square);
    candidates.find(|part| part.footprint.reference.eq_ignore_ascii_case(reference.trim())).ok_or_else(|| {
        Error::in_file(&circuit.pcb.source.path, format!("no sensor or LED has the reference `{reference}`"))
            .help("--a1 takes the reference of the sensor on a1, such as U12")
    })
}

/// The usual distance from a sensor to the nearest other.
fn spacing(sensors: &[&Part]) -> f64 {
    const OF_A_LONE_SQUARE: f64 = 50.0;
    let nearest = |part: &&Part| {
        let [x, y] = part.footprint.centre;
        let distances = sensors
            .iter()
            .map(|other| libm::hypot(other.footprint.centre[0] - x, other.footprint.centre[1] - y));
        distances.filter(|&distance| distance > 0.0).reduce(f64::min)
    };
    let mut distances: Vec<f64> = sensors.iter().filter_map(nearest).collect();
    distances.sort_by(f64::total_cmp);
    distances.get(distances.len() / 2).copied().unwrap_or(OF_A_LONE_SQUARE)
}

/// Sensors work through the PCB, and so say nothing of which side is up. LEDs must be seen.
fn guess_side(circuit: &Circuit, notes: &mut Vec<String>) -> bool {
    let all_on_back = |is_meant: fn(&Part) -> bool| {
        shared(circuit.parts.iter().filter(|part| is_meant(part)).map(|part| part.footprint.is_on_back))
            == Some(true)
    };
    if !all_on_back(|part| part.is_sensor()) {
        return false;
    }
    let is_back_up = all_on_back(|part| matches!(part.kind, Kind::Pixel(_) | Kind::Lamp(_)));
    let [up, other] = if is_back_up { ["back", "front"] } else { ["front", "back"] };
    notes.push(format!("Assumed: the pieces stand over the {up} of the PCB. If not, give --side {other}."));
    is_back_up
}

fn check_one_kind(circuit: &Circuit, sensors: &[&Part]) -> Result<(), Error> {
    let mut kinds = grouped(sensors, |part| if let Kind::Sensor(hall) = part.kind { hall.name } else { "" });
    kinds.sort_by_key(|(_, parts)| parts.len());
    let [(rare, parts), .., (usual, _)] = &kinds[..] else { return Ok(()) };
    let footprint = parts[0].footprint;
    let message = format!(
        "a board has one kind of sensor, but {} is a {rare}, and others a {usual}",
        footprint.reference
    );
    Err(circuit
        .error(footprint, message)
        .help(format!("give --as {0}={usual}, or --as {0}=none", footprint.label())))
}

fn check_places(circuit: &Circuit, sensors: &[&Part], frame: &Frame) -> Result<(), Error> {
    let refuse = |part: &Part, cause: String| {
        let reference = &part.footprint.reference;
        Err(circuit.error(part.footprint, format!("the sensor {reference} {cause}")).help(format!(
            "the sensors must lie in up to 8 even rows and columns, along the PCB's axes; --as {reference}=none leaves this one out"
        )))
    };
    let on_board: Vec<&Part> =
        sensors.iter().copied().filter(|part| !frame.squares(part).is_empty()).collect();
    let is_off =
        |part: &&&Part| frame.place(part).iter().any(|index| (index - index.round()).abs() > TOLERANCE);
    if let Some(part) = on_board.iter().find(is_off) {
        return refuse(part, "lies between two squares".into());
    }
    if let [files, ranks] = frame.size()
        && files.max(ranks) > 8
    {
        return refuse(
            sensors[0],
            format!("is in a grid of {files} by {ranks}, with no 8 by 8 to be found in it"),
        );
    }
    match grouped(on_board, |part| frame.squares(part)).iter().find(|(_, parts)| parts.len() > 1) {
        Some((_, parts)) => {
            refuse(parts[1], format!("is on the same square as {}", parts[0].footprint.reference))
        }
        None => Ok(()),
    }
}
