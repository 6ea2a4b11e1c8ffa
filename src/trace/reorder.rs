//! Sorting a nearly sorted stream in bounded memory.

use crate::units::Time;
use std::collections::VecDeque;

/// Holds items until nothing earlier can still arrive. Items of one instant keep their order.
pub struct Reorder<T> {
    held: VecDeque<(Time, T)>,
    window: Time,
    capacity: usize,
    released: Time,
}

impl<T> Reorder<T> {
    pub fn new(window: Time, capacity: usize) -> Self {
        Self { held: VecDeque::new(), window, capacity, released: Time::ZERO }
    }

    /// An item too late for the window takes the time of the last one released, so the output never runs backwards.
    pub fn insert(&mut self, at: Time, item: T) {
        let at = at.max(self.released);
        if self.held.back().is_none_or(|(last, _)| *last <= at) {
            self.held.push_back((at, item));
        } else {
            self.held.insert(self.held.partition_point(|(held, _)| *held <= at), (at, item));
        }
    }

    /// The earliest item, if it has left the window.
    pub fn pop_settled(&mut self) -> Option<(Time, T)> {
        let span = self.held.back()?.0 - self.held.front()?.0;
        if span >= self.window || self.held.len() > self.capacity { self.pop() } else { None }
    }

    pub fn pop(&mut self) -> Option<(Time, T)> {
        self.held.pop_front().inspect(|(at, _)| self.released = *at)
    }
}
