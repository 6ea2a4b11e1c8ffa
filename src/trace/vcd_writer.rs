//! Writing waveforms as a value change dump.

use super::reorder::Reorder;
use crate::{
    events::{Event, EventKind},
    units::Time,
};
use std::io::{self, Write};
use vcd::{IdCode, TimescaleUnit, Value};

/// sigrok visits every tick, so the tick is the coarsest that VCD allows and that tells an LED's 0 from its 1.
const TICK_NS: u32 = 100;
const LONGEST_PULSE: Time = Time::us(1);
/// Longer than a serial byte at 110 baud, the longest waveform that is drawn at once.
const WINDOW: Time = Time::ms(100);
const MOST_HELD: usize = 1 << 19;

/// Writes `Edge` events, which may be slightly out of order, and ignores all others. Give it a buffered writer.
pub struct VcdWriter<W: Write> {
    out: vcd::Writer<W>,
    signals: Vec<Signal>,
    held: Reorder<(usize, Value)>,
    tick: Option<u64>,
}

struct Signal {
    code: IdCode,
    value: Value,
    changed_at: Option<Time>,
    changed_in: u64,
}

impl<W: Write> VcdWriter<W> {
    /// An edge's `signal` is an index into `names`. Each signal floats until its first edge.
    pub fn new(out: W, names: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let mut out = vcd::Writer::new(out);
        out.version(concat!("hallsim ", env!("CARGO_PKG_VERSION")))?;
        out.timescale(TICK_NS, TimescaleUnit::NS)?;
        out.add_module("board")?;
        let mut signals = Vec::new();
        for name in names {
            // A space would end the name, and a dollar could end the declaration.
            let name = name.as_ref().replace(|c: char| !c.is_ascii_graphic() || c == '$', "_");
            signals.push(Signal {
                code: out.add_wire(1, &name)?,
                value: Value::Z,
                changed_at: None,
                changed_in: 0,
            });
        }
        out.upscope()?;
        out.enddefinitions()?;
        Ok(Self { out, signals, held: Reorder::new(WINDOW, MOST_HELD), tick: None })
    }

    pub fn push(&mut self, event: &Event) -> io::Result<()> {
        if let EventKind::Edge { signal, level } = event.kind
            && signal < self.signals.len()
        {
            self.held.insert(event.at, (signal, level.map_or(Value::Z, Value::from)));
            while let Some(edge) = self.held.pop_settled() {
                self.write(edge)?;
            }
        }
        Ok(())
    }

    /// `end` is when the run ended: a decoder needs the quiet after the last edge to see a stop bit or a latch.
    pub fn finish(mut self, end: Time) -> io::Result<()> {
        while let Some(edge) = self.held.pop() {
            self.write(edge)?;
        }
        self.advance(0)?;
        self.advance(tick_of(end).max(self.tick.unwrap_or(0) + 1))?;
        self.out.flush()
    }

    fn write(&mut self, (at, (index, value)): (Time, (usize, Value))) -> io::Result<()> {
        let signal = &mut self.signals[index];
        if signal.value == value {
            return Ok(());
        }
        // An LED reads a pulse's width, so that is rounded once and not at both edges, and never to nothing.
        let tick = match signal.changed_at.map(|last| at - last).filter(|held| *held > Time::ZERO) {
            Some(high) if signal.value == Value::V1 && high < LONGEST_PULSE => {
                signal.changed_in + tick_of(high).max(1)
            }
            Some(_) => tick_of(at).max(signal.changed_in + 1),
            None => tick_of(at),
        };
        let tick = tick.max(self.tick.unwrap_or(0));
        if tick > 0 {
            self.advance(tick)?;
            self.out.change_scalar(self.signals[index].code, value)?;
        }
        let signal = &mut self.signals[index];
        (signal.value, signal.changed_at, signal.changed_in) = (value, Some(at), tick);
        Ok(())
    }

    /// Moves on to `tick`, after the values at power-on if they are still to be written.
    fn advance(&mut self, tick: u64) -> io::Result<()> {
        if self.tick.is_none() {
            self.out.timestamp(0)?;
            self.signals.iter().try_for_each(|signal| self.out.change_scalar(signal.code, signal.value))?;
        }
        let last = *self.tick.get_or_insert(0);
        if tick > last {
            self.tick = Some(tick);
            self.out.timestamp(tick)?;
        }
        Ok(())
    }
}

fn tick_of(at: Time) -> u64 {
    (at.as_ns() + u64::from(TICK_NS / 2)) / u64::from(TICK_NS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(edges: &[(u64, usize, Option<bool>)]) -> String {
        let mut text = Vec::new();
        let mut writer = VcdWriter::new(&mut text, ["SDA", "my $end"]).unwrap();
        for &(ns, signal, level) in edges {
            writer.push(&Event { at: Time::ns(ns), kind: EventKind::Edge { signal, level } }).unwrap();
        }
        writer.finish(Time::us(10)).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.contains(" my__end $end"));
        text.split_once("$enddefinitions $end\n").unwrap().1.replace('\n', " ")
    }

    #[test]
    fn edges_are_sorted_and_repeats_dropped() {
        let edges = [(0, 0, Some(true)), (900, 0, Some(false)), (500, 1, Some(true)), (950, 1, Some(true))];
        assert_eq!(changes(&edges), "#0 1! z\" #5 1\" #9 0! #100 ");
    }

    #[test]
    fn a_pulse_keeps_its_width_wherever_it_falls() {
        let edges = [(0, 0, Some(false)), (1050, 0, Some(true)), (1737, 0, Some(false))];
        assert_eq!(changes(&edges), "#0 0! z\" #11 1! #18 0! #100 ");
    }

    #[test]
    fn a_pulse_shorter_than_a_tick_survives() {
        let edges = [(0, 0, Some(false)), (960, 0, Some(true)), (1022, 0, Some(false))];
        assert_eq!(changes(&edges), "#0 0! z\" #10 1! #11 0! #100 ");
    }
}
