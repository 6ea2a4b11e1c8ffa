//! The part of two traces that can be compared.

use super::{
    Digest, Options,
    align::{Alignment, Clocks, align},
    differences::FirstLevels,
    fact::{Fact, Subject, Topic, Track},
    serial, steady,
    words::Words,
};
use crate::{analysis::traces::counted, input::Error, units::Time};
use std::collections::{BTreeMap, BTreeSet};

pub struct Common {
    pub subjects: BTreeSet<Subject>,
    pub tracks: BTreeMap<Topic, [Track; 2]>,
    pub first: [FirstLevels; 2],
    /// The serial lines that are compared byte by byte.
    pub binary: BTreeSet<Topic>,
    pub spans: [(Time, Time); 2],
    pub notes: Vec<String>,
}

impl Common {
    /// Takes the facts out of `sides`.
    pub fn of(sides: &mut [Digest; 2], words: &Words, options: &Options) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let subjects = shared_subjects(sides, words, options, &mut notes)?;
        let spans = sides.each_ref().map(|side| (side.start.unwrap_or_default(), side.end));
        let (tracks, first, binary) = Default::default();
        let mut common = Self { subjects, tracks, first, binary, spans, notes };
        for (index, side) in sides.iter_mut().enumerate() {
            let wanted = |channel| !options.skips_channel(channel, words.board);
            for (topic, mut track) in std::mem::take(&mut side.tracks) {
                if common.subjects.contains(&topic.subject()) && !options.skips_topic(topic, words.board) {
                    track.retain(|(_, fact)| !matches!(fact, Fact::Level(channel, _) if !wanted(*channel)));
                    common.tracks.entry(topic).or_default()[index] = track;
                }
            }
            if common.subjects.contains(&Subject::I2c) {
                common.first[index] = side.first.extract_if(.., |channel, _| wanted(*channel)).collect();
            }
        }
        // Firmware may read a register back only now and then, so a trace without that read says nothing.
        common.tracks.retain(|topic, tracks| {
            !matches!(topic, Topic::Reads(..)) || tracks.iter().all(|track| !track.is_empty())
        });
        common.add_serial(sides, options);
        if common.tracks.is_empty() {
            return Err(Error::new(
                "the traces have nothing in common to compare, once --skip has had its share",
            ));
        }
        common.steady(options);
        Ok(common)
    }

    fn add_serial(&mut self, sides: &mut [Digest; 2], options: &Options) {
        for &subject in &self.subjects {
            let Subject::Serial(party) = subject else { continue };
            let streams = sides.each_mut().map(|side| side.serial.remove(&party).unwrap_or_default());
            let tracks = if streams.iter().any(serial::Stream::is_text) {
                let [mut a, mut b] = streams.map(|stream| stream.lines(&options.ignored));
                serial::complete_last_line(&mut a, &b);
                serial::complete_last_line(&mut b, &a);
                [a, b]
            } else {
                self.binary.insert(Topic::Serial(party));
                streams.map(|stream| stream.single_bytes())
            };
            self.tracks.insert(Topic::Serial(party), tracks);
        }
    }

    fn steady(&mut self, options: &Options) {
        let (mut bounces, mut ticks) = (0, 0);
        for (topic, tracks) in &mut self.tracks {
            if topic.has_levels() {
                bounces +=
                    tracks.iter_mut().map(|track| steady::debounce(track, options.glitch)).sum::<usize>();
            } else if *topic != Topic::Moves {
                ticks += steady::drop_ticks(tracks, self.spans);
            }
        }
        if bounces > 0 {
            self.notes.push(format!("{} of bouncing inputs left out", counted(bounces, "edge")));
        }
        if ticks > 0 {
            self.notes.push(format!(
                "{} left out, since a timer sends them in both traces",
                counted(ticks, "repeat")
            ));
        }
    }

    pub fn align(&self) -> (BTreeMap<Topic, Alignment>, Clocks) {
        let mut alignments = BTreeMap::new();
        for (&topic, tracks) in &self.tracks {
            let alignment = alignments.entry(topic).or_insert(align(tracks));
            if topic.has_levels() {
                alignment.allow_swaps(tracks);
            }
        }
        let anchors = |marking: bool| -> Vec<[Time; 2]> {
            let chosen = alignments.iter().filter(|(topic, _)| {
                if marking {
                    topic.marks_time()
                } else {
                    matches!(topic, Topic::Leds(_) | Topic::Writes(..) | Topic::Spi)
                }
            });
            chosen.flat_map(|(_, alignment)| alignment.matches.clone()).collect()
        };
        let anchors = Some(anchors(true)).filter(|found| !found.is_empty()).unwrap_or_else(|| anchors(false));
        (alignments, Clocks::new(anchors, self.spans))
    }

    /// Drops what `side` has from before the other trace began. Returns how many facts that was.
    pub fn trim_start(
        &mut self,
        side: usize,
        alignments: &BTreeMap<Topic, Alignment>,
        clocks: &Clocks,
    ) -> usize {
        let first_change = self.tracks.get(&Topic::Inputs).and_then(|tracks| tracks[side].first());
        let (seen_from, set_up_until) =
            (clocks.seen_from(side), first_change.map_or(Time::NEVER, |(at, _)| *at));
        let mut dropped = 0;
        for (topic, tracks) in &mut self.tracks {
            let Some(gap) =
                alignments[topic].gaps.first().filter(|gap| gap.range.iter().all(|range| range.start == 0))
            else {
                continue;
            };
            let until = if topic.has_levels() { seen_from } else { seen_from.max(set_up_until) };
            let count = tracks[side][gap.range[side].clone()].partition_point(|(at, _)| *at < until);
            let missed: Vec<_> = tracks[side].drain(..count).collect();
            for (_, fact) in &missed {
                if let Fact::Level(channel, high) = *fact {
                    self.first[side].entry(channel).and_modify(|first| first.1 = high);
                }
            }
            // The late trace may have come in on the middle of a line.
            let tail_of = |end: &[u8]| {
                missed.iter().any(
                    |(_, fact)| matches!(fact, Fact::Text(line) if line.ends_with(&end[end.len() / 2..])),
                )
            };
            if !gap.range[1 - side].is_empty()
                && matches!(tracks[1 - side].first(), Some((_, Fact::Text(end))) if tail_of(end))
            {
                tracks[1 - side].remove(0);
            }
            dropped += count;
        }
        dropped
    }

    /// The same for what came after the other trace ended.
    pub fn trim_end(
        &mut self,
        side: usize,
        alignments: &BTreeMap<Topic, Alignment>,
        clocks: &Clocks,
    ) -> usize {
        let (seen_until, mut dropped) = (clocks.seen_until(side), 0);
        for (topic, tracks) in &mut self.tracks {
            let at_end =
                |gap: &&super::align::Gap| (0..2).all(|side| gap.range[side].end == tracks[side].len());
            let Some(gap) = alignments[topic].gaps.last().filter(at_end) else { continue };
            let kept = tracks[side].partition_point(|(at, _)| *at <= seen_until).max(gap.range[side].start);
            dropped += tracks[side].drain(kept..).count();
        }
        dropped
    }
}

fn shared_subjects(
    sides: &[Digest; 2],
    words: &Words,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<BTreeSet<Subject>, Error> {
    let list = |subjects: &BTreeSet<Subject>| {
        subjects.iter().map(|&subject| words.subject(subject)).collect::<Vec<_>>().join(", ")
    };
    let holds = |side: &Digest, subject: &Subject| side.complete || side.subjects.contains(subject);
    let all = sides[0].subjects.union(&sides[1].subjects).filter(|subject| !options.skips(**subject));
    let shared: BTreeSet<Subject> =
        all.filter(|subject| sides.iter().all(|side| holds(side, subject))).copied().collect();
    if shared.is_empty() {
        let [a, b] = [0, 1].map(|side| match list(&sides[side].subjects) {
            held if held.is_empty() => format!("{} has no traffic", words.names[side]),
            held => format!("{} has {held}", words.names[side]),
        });
        return Err(Error::new(format!("the traces have nothing in common to compare: {a}; {b}")));
    }
    for (side, name) in sides.iter().zip(&words.names) {
        let own: BTreeSet<Subject> =
            side.subjects.difference(&shared).filter(|subject| !options.skips(**subject)).copied().collect();
        if !own.is_empty() {
            notes.push(format!("not compared, since only {name} has them: {}", list(&own)));
        }
    }
    Ok(shared)
}
