//! A captured serial line.

use super::{Levels, decoders::Listener};
use crate::{
    events::{Event, EventKind, Party},
    units::Time,
    wire::uart::{self, FRAME_BITS, Frame},
};

/// After this many good stop bits in a row, a receiver that began in mid-byte has surely found its step.
const PROOF: usize = 16;

pub struct Serial {
    from: Party,
    name: String,
    baud: u32,
    bit: Time,
    probe: Levels,
    decoder: uart::Decoder,
    /// The first bytes, until it is known that the capture did not begin inside one.
    on_trial: Option<Vec<Frame>>,
    /// When the last frame began, or the capture did.
    latest: Time,
    bytes: u64,
    malformed: u64,
}

impl Serial {
    pub fn new(from: Party, name: &str, baud: u32, probe: Levels) -> Self {
        let bit = Time::secs(1) / baud.into();
        let (decoder, on_trial) = (uart::Decoder::new(bit), Some(Vec::new()));
        Self {
            from,
            name: name.into(),
            baud,
            bit,
            probe,
            decoder,
            on_trial,
            latest: Time::ZERO,
            bytes: 0,
            malformed: 0,
        }
    }

    fn take(&mut self, frame: Frame, events: &mut Vec<Event>) {
        self.latest = frame.start;
        self.bytes += 1;
        self.malformed += u64::from(frame.framing_error);
        match &mut self.on_trial {
            Some(held) if frame.framing_error => held.clear(),
            Some(held) => held.push(frame),
            // A line that is held low, as when the board is unplugged, sends nothing.
            None if frame.framing_error && frame.byte == 0 => {}
            None => events.push(self.event(frame)),
        }
    }

    fn end_trial(&mut self, events: &mut Vec<Event>) {
        events.extend(self.on_trial.take().into_iter().flatten().map(|frame| self.event(frame)));
    }

    fn event(&self, frame: Frame) -> Event {
        Event { at: frame.start, kind: EventKind::Serial { from: self.from, bytes: vec![frame.byte] } }
    }
}

impl Listener for Serial {
    fn update(&mut self, at: Time, levels: Levels, events: &mut Vec<Event>) {
        if let Some(frame) = self.decoder.edge(at, levels & self.probe != 0) {
            self.take(frame, events);
        }
        let rested = at - self.latest > self.bit * (3 * FRAME_BITS);
        if self.on_trial.as_ref().is_some_and(|held| rested || held.len() >= PROOF) {
            self.end_trial(events);
        }
    }

    fn finish(&mut self, end: Time, events: &mut Vec<Event>, notes: &mut Vec<String>) {
        // An export may end with the last stop bit's first edge.
        if let Some(frame) = self.decoder.advance(end + self.bit * 3 / 4).filter(|frame| !frame.framing_error)
        {
            self.take(frame, events);
        }
        self.end_trial(events);
        if self.malformed > 0 {
            let Self { name, malformed, bytes, baud, .. } = self;
            let doubt =
                if *malformed > *bytes / 10 { format!("; is {baud} its baud rate?") } else { String::new() };
            notes.push(format!("{malformed} of {bytes} bytes on `{name}` had no stop bit{doubt}"));
        }
    }
}
