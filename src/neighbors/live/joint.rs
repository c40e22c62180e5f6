//! The rows in the joint space, and which of them must be searched again.

use std::collections::VecDeque;
use std::ops::Range;

use super::buckets::{Buckets, Entry};
use crate::neighbors::metric::Metric;

/// Each row reaches just past its farthest neighbor. So the rows whose neighbors change when a
/// point comes or goes are among those that reach it.
#[derive(Clone)]
pub(super) struct JointSpace<M> {
    pub buckets: Buckets<M>,
    /// Each row's place in the series, oldest first.
    pub numbers: VecDeque<u64>,
    theiler: u64,
    /// The ids of the rows to search again. Some may repeat, or have left since.
    touched: Vec<usize>,
}

impl<M: Metric> JointSpace<M> {
    /// `radii` are the distances from the rows to their farthest neighbors.
    pub fn new(columns: &[&[f64]], numbers: &[u64], radii: &[f64], theiler: u64) -> Self {
        Self {
            buckets: Buckets::new(columns, |row| just_past(radii[row])),
            numbers: numbers.iter().copied().collect(),
            theiler,
            touched: Vec::new(),
        }
    }

    /// The id of the oldest row.
    pub fn oldest(&self) -> usize {
        self.buckets.ids().start
    }

    /// The ids of a row and of the others in its Theiler window.
    pub fn window(&self, id: usize) -> Range<usize> {
        if self.theiler == 0 {
            return id..id + 1;
        }

        let oldest = self.oldest();
        let first_from = |limit| oldest + self.numbers.partition_point(|&other| other < limit);
        let number = self.numbers[id - oldest];
        first_from(number.saturating_sub(self.theiler))..first_from(number + self.theiler + 1)
    }

    /// Adds a row, and returns its id.
    pub fn insert(&mut self, point: &[f64], number: u64) -> usize {
        let id = self.buckets.insert(point);
        self.numbers.push_back(number);

        self.touched.push(id);
        self.touch_around(id, point);
        id
    }

    /// Removes the oldest row, which is at `point`.
    pub fn remove_oldest(&mut self, point: &[f64]) {
        self.touch_around(self.oldest(), point);
        self.buckets.remove_oldest();
        self.numbers.pop_front();
    }

    /// Marks the rows that reach row `id`, which is at `point`.
    fn touch_around(&mut self, id: usize, point: &[f64]) {
        let window = self.window(id);
        let touch = |other, _: &mut u32| self.touched.push(other);
        self.buckets.visit(point, None, window, touch);
    }

    /// The rows to search again, unless they are so many that starting again is quicker.
    pub fn take_touched(&mut self) -> Option<Vec<usize>> {
        let held = self.buckets.ids();
        let mut touched = std::mem::replace(&mut self.touched, Vec::with_capacity(16));
        touched.retain(|id| held.contains(id));
        touched.sort_unstable();
        touched.dedup();

        let most_repairs = (held.len() / 4).max(32);
        (touched.len() <= most_repairs).then_some(touched)
    }

    /// Fills `distances` with those to a row's nearest neighbors, and lets it reach the last.
    pub fn search(&mut self, id: usize, point: &[f64], distances: &mut [f64]) {
        self.buckets.nearest(id, point, self.window(id), distances);
        let radius = distances[distances.len() - 1];
        self.buckets.set(id, just_past(radius));
    }

    pub fn nbytes(&self) -> usize {
        self.buckets.nbytes() + self.numbers.capacity() * size_of::<u64>()
    }
}

/// A reach is open, so it must pass `radius` to hold the neighbor there. Nothing is counted here.
fn just_past(radius: f64) -> Entry {
    Entry {
        reach: radius.next_up(),
        count: 0,
    }
}
