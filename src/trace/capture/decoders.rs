//! Feeding a capture's levels to the decoders that a map asks for.

use super::{Levels, Probes, Problem, Sink, Summary, Waveform, leds, map::Plan, serial::Serial, spi::Spi};
use crate::{
    board::Board,
    events::{Event, EventKind},
    units::Time,
    wire::i2c,
};
use std::io::Write;

/// One protocol on some of the probes.
pub trait Listener {
    /// Is called for a change on any probe, so that time passes for quiet ones too.
    fn update(&mut self, at: Time, levels: Levels, events: &mut Vec<Event>);

    /// The capture is over.
    fn finish(&mut self, _end: Time, _events: &mut Vec<Event>, _notes: &mut Vec<String>) {}
}

pub fn decode(
    waveform: &mut dyn Waveform,
    plan: &Plan,
    board: Option<&Board>,
    out: impl Write,
) -> Result<Summary, Problem> {
    let names = waveform.channels().to_vec();
    let mut probes = Probes::default();
    let mut listeners = listeners(plan, &names, &mut probes);
    let mut sink = Sink::new(out, board, plan.pins.iter().map(|(name, _)| name.clone()).collect())?;
    let (mut events, mut sampled) = (Vec::new(), false);
    let end = waveform.play(&probes, &mut |at, levels| {
        sampled = true;
        for listener in &mut listeners {
            listener.update(at, levels, &mut events);
        }
        if events.is_empty() { Ok(()) } else { events.drain(..).try_for_each(|event| sink.push(&event)) }
    })?;
    if !sampled {
        return Err("the capture has no samples: it is cut off after its header".into());
    }
    for listener in &mut listeners {
        listener.finish(end, &mut events, &mut sink.summary.notes);
    }
    events.iter().try_for_each(|event| sink.push(event))?;

    let mapped = |channel| {
        probes.channels.contains(&channel) || plan.serial.iter().any(|line| line.channel == channel)
    };
    let unused: Vec<&str> =
        (0..names.len()).filter(|&channel| !mapped(channel)).map(|channel| &*names[channel]).collect();
    if plan.guessed && !unused.is_empty() {
        sink.summary
            .notes
            .push(format!("not decoded, since no --map says what they carry: {}", unused.join(", ")));
    }
    (sink.summary.map, sink.summary.duration) = (plan.spelled(&names), end);
    Ok(sink.finish(waveform.cut_off_at())?)
}

fn listeners(plan: &Plan, names: &[String], probes: &mut Probes) -> Vec<Box<dyn Listener>> {
    let mut all: Vec<Box<dyn Listener>> = Vec::new();
    if let Some((sda, scl)) = plan.sda.zip(plan.scl) {
        all.push(Box::new(I2c { sda: probes.add(sda, true), scl: probes.add(scl, true), ..I2c::default() }));
    }
    if let Some((sck, mosi)) = plan.sck.zip(plan.mosi) {
        all.push(Box::new(Spi::new(sck, mosi, plan.cs, plan.spi_mode, probes)));
    }
    for line in &plan.serial {
        if let Some(baud) = line.baud {
            all.push(Box::new(Serial::new(
                line.from,
                &names[line.channel],
                baud,
                probes.add(line.channel, true),
            )));
        }
    }
    all.extend(plan.chains.iter().map(|chain| leds::listener(chain, &names[chain.data], probes)));
    for (signal, (_, channel)) in plan.pins.iter().enumerate() {
        all.push(Box::new(Pin { signal, probe: probes.add(*channel, false), level: None }));
    }
    all
}

#[derive(Default)]
struct I2c {
    sda: Levels,
    scl: Levels,
    decoder: i2c::Decoder,
    recorder: i2c::Recorder,
    starts: u64,
    addressed: u64,
}

impl Listener for I2c {
    fn update(&mut self, at: Time, levels: Levels, events: &mut Vec<Event>) {
        if let Some(symbol) = self.decoder.update(levels & self.scl != 0, levels & self.sda != 0) {
            let transfer = self.recorder.push(at, symbol);
            self.starts += u64::from(symbol == i2c::Symbol::Start);
            self.addressed += u64::from(transfer.is_some());
            events.extend(transfer);
        }
    }

    fn finish(&mut self, end: Time, events: &mut Vec<Event>, notes: &mut Vec<String>) {
        if let Some(transfer) = self.recorder.finish(end) {
            events.push(transfer);
            self.addressed += 1;
            notes.push("the capture ends in the middle of an I2C transfer; its whole bytes were kept".into());
        }
        let (starts, empty) = (self.starts, self.starts - self.addressed);
        if empty > 1 && empty > starts / 10 {
            notes.push(format!(
                "{empty} of {starts} I2C STARTs had no address after them: are `sda` and `scl` swapped, \
                 or is the sample rate too low?"
            ));
        }
    }
}

struct Pin {
    signal: usize,
    probe: Levels,
    level: Option<bool>,
}

impl Listener for Pin {
    fn update(&mut self, at: Time, levels: Levels, events: &mut Vec<Event>) {
        let level = Some(levels & self.probe != 0);
        if std::mem::replace(&mut self.level, level) != level {
            events.push(Event { at, kind: EventKind::Edge { signal: self.signal, level } });
        }
    }
}
