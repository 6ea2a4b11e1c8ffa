//! Taking out what differs only because a run was longer or a hand shook.

use super::fact::{Channel, Fact, Track};
use crate::units::Time;
use std::collections::{HashMap, HashSet};

/// Changes of one input this close together are one change that bounced.
const BOUNCE: Time = Time::ms(25);
/// How far two clocks, or two ticks of one, may be apart and still count as the same pace.
const PACE_TOLERANCE: f64 = 0.1;
const FEWEST_TICKS: usize = 4;

/// Keeps the first edge of each bouncing change. A pulse that comes back stays, unless it is under `glitch`.
/// Returns how many edges were dropped.
pub fn debounce(track: &mut Track, glitch: Time) -> usize {
    let mut edges: HashMap<Channel, Vec<usize>> = HashMap::new();
    for (index, (_, fact)) in track.iter().enumerate() {
        if let Fact::Level(channel, _) = fact {
            edges.entry(*channel).or_default().push(index);
        }
    }
    let time = |index: usize| track[index].0;
    let mut kept = vec![false; track.len()];
    for burst in
        edges.values().flat_map(|edges| edges.chunk_by(|&a, &b| time(b) - time(a) < BOUNCE.max(glitch)))
    {
        let (first, last) = (burst[0], burst[burst.len() - 1]);
        let lasting = burst.len() % 2 == 1;
        kept[last] = !lasting && time(last) - time(first) >= glitch;
        kept[first] = lasting || kept[last];
    }
    let (before, mut kept) = (track.len(), kept.into_iter());
    track.retain(|_| kept.next() == Some(true));
    before - track.len()
}

/// When one fact recurs in one trace.
#[derive(Default)]
struct Recurrence {
    times: Vec<f64>,
}

impl Recurrence {
    fn intervals(&self) -> impl Iterator<Item = f64> {
        self.times.windows(2).map(|pair| pair[1] - pair[0])
    }

    fn count_at(&self, pace: f64) -> usize {
        self.intervals().filter(|&interval| same_pace(interval, pace)).count()
    }

    /// The interval that most of its repeats keep.
    fn pace(&self) -> Option<f64> {
        let mut intervals: Vec<f64> = self.intervals().collect();
        intervals.sort_by(f64::total_cmp);
        let median = *intervals.get(intervals.len().checked_sub(1)? / 2)?;
        self.keeps(median).then_some(median)
    }

    fn keeps(&self, pace: f64) -> bool {
        !self.times.is_empty() && 2 * self.count_at(pace) >= self.times.len() - 1
    }
}

fn same_pace(interval: f64, pace: f64) -> bool {
    pace > 0.0 && (interval / pace - 1.0).abs() <= PACE_TOLERANCE
}

/// Drops the repeats of whatever a timer sends in both traces, such as a heartbeat, a blink or a strobe: their
/// number says only how long the run was. `spans` are the traces' starts and ends. Returns how many were dropped.
pub fn drop_ticks(tracks: &mut [Track; 2], spans: [(Time, Time); 2]) -> usize {
    let before = tracks[0].len() + tracks[1].len();
    let ticks = ticks(tracks, spans);
    for track in tracks.iter_mut() {
        track.dedup_by(|(_, fact), (_, previous)| fact == previous && ticks.contains(fact));
    }
    let uneven = recurrences(tracks)
        .into_iter()
        .filter(|(fact, [a, b])| ticks.contains(fact) && a.times.len() != b.times.len());
    let uneven: HashSet<Fact> = uneven.map(|(fact, _)| fact.clone()).collect();
    tracks.iter_mut().for_each(|track| track.retain(|(_, fact)| !uneven.contains(fact)));
    before - tracks[0].len() - tracks[1].len()
}

fn recurrences(tracks: &[Track; 2]) -> HashMap<&Fact, [Recurrence; 2]> {
    let mut all: HashMap<&Fact, [Recurrence; 2]> = HashMap::new();
    for (side, track) in tracks.iter().enumerate() {
        track.iter().for_each(|(at, fact)| all.entry(fact).or_default()[side].times.push(at.as_secs()));
    }
    all
}

/// The facts that come at a timer's pace on both sides, and not equally often.
fn ticks(tracks: &[Track; 2], spans: [(Time, Time); 2]) -> HashSet<Fact> {
    let all = recurrences(tracks);
    let shared_pace = |[a, b]: &[Recurrence; 2]| {
        let enough = a.times.len().max(b.times.len()) >= FEWEST_TICKS;
        a.pace().filter(|&pace| enough && b.pace().is_some_and(|other| same_pace(other, pace)))
    };
    let mut paces: Vec<f64> = all.values().filter_map(shared_pace).collect();
    paces.sort_by(f64::total_cmp);
    paces.dedup_by(|next, kept| (*next / *kept - 1.0) < PACE_TOLERANCE / 4.0);

    let is_tick = |sides: &[Recurrence; 2], pace: f64| {
        let (fewer, more) = if sides[0].times.len() < sides[1].times.len() { (0, 1) } else { (1, 0) };
        // A beat that one side skipped, in the middle or at either end, is a difference.
        let margins = |side: usize| {
            let (times, (start, end)) = (&sides[side].times, spans[side]);
            [times[0] - start.as_secs(), end.as_secs() - times[times.len() - 1]]
        };
        let skipped = || {
            sides[fewer].count_at(2.0 * pace) > sides[more].count_at(2.0 * pace)
                || margins(fewer)
                    .iter()
                    .zip(margins(more))
                    .any(|(own, other)| ((own - other) / pace - 1.0).abs() < 0.02)
        };
        sides[0].times.len() != sides[1].times.len()
            && sides.iter().all(|side| side.keeps(pace))
            && !skipped()
    };
    let found = all.iter().filter(|(_, sides)| paces.iter().any(|&pace| is_tick(sides, pace)));
    found.map(|(&fact, _)| fact.clone()).collect()
}
