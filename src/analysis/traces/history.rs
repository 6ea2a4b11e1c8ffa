//! What a trace's sensors saw, as a scenario.

use super::{bus::Bus, chip::Access};
use crate::{
    board::Board,
    chess::Square,
    events::{Event, EventKind, I2cTransfer, Party},
    units::Time,
};
use serde_json::Value;
use std::collections::BTreeMap;

/// Time for firmware to start, given to a trace that began after it had.
const BOOT: Time = Time::ms(500);
/// Time for firmware to report the last change.
const SETTLE: Time = Time::ms(200);

pub struct History<'a> {
    board: &'a Board,
    bus: Bus,
    /// From the expanders' answers.
    read: Changes,
    /// From a simulation's `sensor` events, which also show what no poll caught.
    sensed: Changes,
    sent: Vec<(Time, Vec<u8>)>,
    saw_set_up: bool,
    end: Time,
}

#[derive(Default)]
struct Changes {
    first: BTreeMap<Square, bool>,
    now: BTreeMap<Square, bool>,
    later: Vec<(Time, Square, bool)>,
}

impl Changes {
    fn see(&mut self, at: Time, square: Square, occupied: bool) {
        match self.now.insert(square, occupied) {
            None => _ = self.first.insert(square, occupied),
            Some(before) if before != occupied => self.later.push((at, square, occupied)),
            Some(_) => {}
        }
    }
}

enum Step<'a> {
    Sensors(Vec<(Square, bool)>),
    Send(&'a [u8]),
}

impl<'a> History<'a> {
    pub fn new(board: &'a Board) -> Self {
        let (read, sensed, sent) = Default::default();
        Self { board, bus: Bus::of(board), read, sensed, sent, saw_set_up: false, end: Time::ZERO }
    }

    pub fn push(&mut self, event: &Event) {
        self.end = self.end.max(event.at);
        match &event.kind {
            EventKind::I2c(transfer) => self.take(event.at, transfer),
            &EventKind::Sensor { square, active } => {
                self.sensed.see(event.at, square, false);
                self.sensed.see(event.at, square, active);
            }
            EventKind::Serial { from: Party::Host, bytes } => self.sent.push((event.at, bytes.clone())),
            _ => {}
        }
    }

    fn take(&mut self, at: Time, transfer: &I2cTransfer) {
        let byte_time = (transfer.end - at) / (transfer.data.len() as u64 + 1);
        self.bus.play(transfer, |chip, index, access| match access {
            Access::Write { .. } => self.saw_set_up |= self.read.now.is_empty(),
            Access::Pins(seen) => {
                for (pin, high) in seen.levels() {
                    if let Some(square) = self.board.modules[chip].sensors[pin] {
                        self.read.see(
                            at + byte_time * index as u64,
                            square,
                            high == self.board.sensor.active_high,
                        );
                    }
                }
            }
            Access::Read { .. } => {}
        });
    }

    fn changes(&self) -> &Changes {
        if self.read.now.is_empty() { &self.sensed } else { &self.read }
    }

    /// Each square as it was first seen, at time zero, and then every change.
    #[cfg(feature = "gui")]
    pub fn occupancy(&self) -> impl Iterator<Item = (Time, Square, bool)> {
        let Changes { first, later, .. } = self.changes();
        first.iter().map(|(&square, &occupied)| (Time::ZERO, square, occupied)).chain(later.iter().copied())
    }

    /// How many changes there were, unless the trace shows no sensor at all.
    pub fn count(&self) -> Option<usize> {
        (!self.changes().now.is_empty()).then(|| self.changes().later.len())
    }

    /// `board` is the value of the scenario's `board` key. With `host`, what the host sent is sent again.
    pub fn to_scenario(&self, name: &str, board: Option<&Value>, host: bool) -> String {
        let changes = self.changes();
        let mut text = format!("name: {}\n", Value::from(name));
        match board {
            Some(Value::Object(keys)) => {
                text += "board:\n";
                text.extend(keys.iter().map(|(key, value)| format!("  {key}: {value}\n")));
            }
            Some(path) => text += &format!("board: {path}\n"),
            None => {}
        }
        let at_start =
            changes.first.iter().all(|(square, &occupied)| occupied != (2..6).contains(&square.rank()));
        text += if at_start { "position: start\n" } else { "position: empty\n" };
        text += if host { "engine: false\nsteps:\n" } else { "steps:\n" };
        text += &Step::Sensors(changes.first.iter().map(|(&square, &occupied)| (square, occupied)).collect())
            .line();

        let mut steps: Vec<(Time, Step)> = Vec::new();
        for &(at, square, occupied) in &changes.later {
            // Whole microseconds keep the file readable, and a glitch must last at least one.
            let at = Time::us(at.as_ns() / 1000);
            match steps.last_mut() {
                Some((last, Step::Sensors(group)))
                    if *last >= at && group.iter().all(|(other, _)| *other != square) =>
                {
                    group.push((square, occupied));
                }
                last => {
                    let at = last.map_or(at, |(last, _)| at.max(*last + Time::us(1)));
                    steps.push((at, Step::Sensors(vec![(square, occupied)])));
                }
            }
        }
        steps.extend(
            self.sent
                .iter()
                .filter(|_| host)
                .map(|(at, bytes)| (Time::us(at.as_ns() / 1000), Step::Send(bytes))),
        );
        steps.sort_by_key(|(at, _)| *at);

        if !self.saw_set_up && steps.first().is_some_and(|(at, _)| *at < BOOT) {
            text += &wait(BOOT);
        }
        let mut now = Time::ZERO;
        for (at, step) in steps {
            text += &(wait(at - now) + &step.line());
            now = at;
        }
        text + &wait((self.end - now).max(SETTLE))
    }
}

fn wait(time: Time) -> String {
    let us = time.as_ns() / 1000;
    match (us / 1000, us % 1000) {
        (0, 0) => String::new(),
        (ms, 0) => format!("  - wait: {ms} ms\n"),
        (ms, us) => format!("  - wait: {ms}.{us:03} ms\n"),
    }
}

impl Step<'_> {
    fn line(&self) -> String {
        match self {
            Self::Sensors(squares) => {
                let entry = |(square, occupied): &(Square, bool)| format!("{square}: {occupied}");
                let rows: Vec<String> = squares
                    .chunks(8)
                    .map(|row| row.iter().map(entry).collect::<Vec<_>>().join(", "))
                    .collect();
                format!("  - sensors: {{ {} }}\n", rows.join(",\n               "))
            }
            // Braces in a step's text would be taken for a name to fill in.
            Self::Send(bytes) if bytes.iter().all(|byte| matches!(byte, b' '..=b'z' | b'\r' | b'\n')) => {
                format!("  - send: {}\n", Value::from(String::from_utf8_lossy(bytes)))
            }
            Self::Send(bytes) => {
                let hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                format!("  - send: {{ hex: \"{}\" }}\n", hex.join(" "))
            }
        }
    }
}
