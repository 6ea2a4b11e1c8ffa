//! The past, in bounded space: some moments, and the deeds that lead from each to the next.

use super::moment::{Deed, Moment};
use crate::units::Time;
use std::collections::VecDeque;

pub const MAX_MOMENTS: usize = 128;
const MAX_DEEDS: usize = 100_000;
const SPACING: Time = Time::ms(250);

pub struct History {
    /// In time order, and never empty.
    moments: Vec<Moment>,
    deeds: VecDeque<(Time, Deed)>,
    /// How many deeds came before those kept.
    forgotten: usize,
}

impl History {
    pub fn new(first: Moment) -> Self {
        Self { moments: vec![first], deeds: VecDeque::new(), forgotten: 0 }
    }

    /// The earliest time that can be returned to.
    pub fn start(&self) -> Time {
        self.moments[0].now()
    }

    /// The latest moment kept, if it is ahead of `present`.
    pub fn ahead_of(&self, present: &Moment) -> Option<&Moment> {
        self.moments.last().filter(|last| order(last) > order(present))
    }

    /// The latest moment that is not after `time`.
    pub fn before(&self, time: Time) -> &Moment {
        &self.moments[self.moments.partition_point(|moment| moment.now() <= time).saturating_sub(1)]
    }

    /// The deed that was done next, the last time that `present` was reached.
    pub fn next_deed(&self, present: &Moment) -> Option<&(Time, Deed)> {
        self.deeds.get(present.deeds - self.forgotten)
    }

    /// Keeps a copy if there is none from shortly before.
    pub fn offer(&mut self, present: &Moment) {
        if present.now() >= self.before(present.now()).now() + SPACING {
            self.keep(present);
        }
    }

    pub fn keep(&mut self, present: &Moment) {
        if let Err(index) = self.moments.binary_search_by_key(&order(present), order) {
            self.moments.insert(index, present.clone());
            self.thin(present.now());
        }
    }

    /// Drops the moment that is missed least, so that gaps grow in proportion to their distance from `now`.
    fn thin(&mut self, now: Time) {
        if self.moments.len() <= MAX_MOMENTS {
            return;
        }
        let loss = |index: usize| {
            let [before, at, after] = [index - 1, index, index + 1].map(|index| self.moments[index].now());
            (after - before).as_secs() / (at.max(now) - at.min(now) + SPACING).as_secs()
        };
        let least = (1..self.moments.len() - 1).min_by(|&one, &other| loss(one).total_cmp(&loss(other)));
        least.map(|index| self.moments.remove(index));
    }

    /// Notes a deed that is about to be done at `present`, in place of whatever followed before.
    pub fn branch(&mut self, present: &Moment, deed: Deed) {
        self.moments.truncate(self.moments.partition_point(|moment| order(moment) <= order(present)));
        self.deeds.truncate(present.deeds - self.forgotten);
        self.deeds.push_back((present.now(), deed));
        while self.deeds.len() > MAX_DEEDS && self.moments.len() > 1 {
            self.moments.remove(0);
            self.deeds.drain(..self.moments[0].deeds - self.forgotten);
            self.forgotten = self.moments[0].deeds;
        }
    }

    #[cfg(test)]
    pub fn moments_kept(&self) -> usize {
        self.moments.len()
    }
}

fn order(moment: &Moment) -> (Time, usize) {
    (moment.now(), moment.deeds)
}
