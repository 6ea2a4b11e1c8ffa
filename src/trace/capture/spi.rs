//! A captured SPI bus.

use super::{Levels, Probes, decoders::Listener};
use crate::{
    events::{Event, EventKind},
    units::Time,
    wire::spi::{Decoder, Mode},
};

/// With no chip select, a transfer ends when the clock rests for this long and for [`REST_IN_EDGES`].
const REST: Time = Time::us(100);
const REST_IN_EDGES: u64 = 8;
const MOST_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct Spi {
    sck: Levels,
    mosi: Levels,
    cs: Option<Levels>,
    mode: Mode,
    decoder: Decoder,
    before: Option<Levels>,
    /// The transfer under way began before the capture did, so its bytes may be out of step.
    headless: bool,
    start: Option<Time>,
    last_edge: Time,
    /// The time between the transfer's last two clock edges.
    pace: Option<Time>,
    data: Vec<u8>,
}

impl Spi {
    pub fn new(sck: usize, mosi: usize, cs: Option<usize>, mode: Mode, probes: &mut Probes) -> Self {
        let (sck, mosi) = (probes.add(sck, mode.cpol), probes.add(mosi, false));
        Self { sck, mosi, cs: cs.map(|cs| probes.add(cs, true)), mode, ..Self::default() }
    }

    fn give(&mut self, events: &mut Vec<Event>) {
        let data = std::mem::take(&mut self.data);
        if let Some(at) = self.start.take().filter(|_| !data.is_empty()) {
            events.push(Event { at, kind: EventKind::Spi { end: self.last_edge, data } });
        }
    }

    /// Ends the transfer, and starts counting bits afresh from the clock's level.
    fn restart(&mut self, levels: Levels, events: &mut Vec<Event>) {
        self.give(events);
        (self.decoder, self.pace) = (Decoder::new(self.mode), None);
        self.decoder.update(levels & self.sck != 0, false);
    }
}

impl Listener for Spi {
    fn update(&mut self, at: Time, levels: Levels, events: &mut Vec<Event>) {
        let Some(before) = self.before.replace(levels) else {
            let clock_busy = (levels & self.sck != 0) != self.mode.cpol;
            self.headless = clock_busy && self.cs.is_some_and(|cs| levels & cs == 0);
            return self.restart(levels, events);
        };
        if self.cs.is_some_and(|cs| levels & cs != 0) {
            self.headless = false;
            return self.restart(levels, events);
        }
        let rested = |pace: Time| at - self.last_edge > REST.max(pace * REST_IN_EDGES);
        if self.cs.is_none() && self.pace.is_some_and(rested) {
            self.restart(before, events);
        }
        if (before ^ levels) & self.sck != 0 && !self.headless {
            self.pace = self.start.map(|_| at - self.last_edge);
            self.start.get_or_insert(at);
            self.last_edge = at;
            self.data.extend(self.decoder.update(levels & self.sck != 0, levels & self.mosi != 0));
            if self.data.len() == MOST_BYTES {
                self.give(events);
            }
        }
    }

    fn finish(&mut self, _end: Time, events: &mut Vec<Event>, _notes: &mut Vec<String>) {
        self.give(events);
    }
}
