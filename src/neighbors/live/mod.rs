//! Neighbor sums that are repaired as rows come and go, rather than made again.
//!
//! A row that arrives or leaves marks the rows whose neighborhoods it touches, and only those are
//! searched again. The sums are integers, so the result equals that of the one-shot code to the
//! bit.

mod buckets;
mod graph;
mod ksg;

use std::collections::VecDeque;
use std::ops::Range;

use buckets::Buckets;
pub(crate) use graph::LiveGraph;
pub(crate) use ksg::LiveKsg;

use super::metric::Metric;

/// A sum over rows that arrive in order and leave oldest first.
pub(crate) trait Live: Send + Sync {
    fn insert(&mut self, point: &[f64], number: u64);

    fn remove_oldest(&mut self);

    /// The rows held.
    fn numbers(&self) -> &VecDeque<u64>;

    /// Repairs what has been touched, and returns the estimate. `None` if duplicates have spread
    /// the changes so far that starting again is quicker; the sum is then unusable.
    fn value(&mut self) -> Option<f64>;

    fn nbytes(&self) -> usize;

    fn duplicate(&self) -> Box<dyn Live>;
}

impl Clone for Box<dyn Live> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// The rows in the joint space, each reaching just past its farthest neighbor.
#[derive(Clone)]
struct Joint<M> {
    buckets: Buckets<M>,
    numbers: VecDeque<u64>,
    theiler: u64,
    touched: Vec<usize>,
}

impl<M: Metric> Joint<M> {
    fn new(columns: &[&[f64]], numbers: &[u64], radii: &[f64], theiler: u64) -> Self {
        let buckets = Buckets::new(columns, |row| (radii[row].next_up(), 0));
        Self {
            buckets,
            numbers: numbers.iter().copied().collect(),
            theiler,
            touched: Vec::new(),
        }
    }

    /// The ids of a row and of the others in its Theiler window.
    fn window(&self, id: usize) -> Range<usize> {
        if self.theiler == 0 {
            return id..id + 1;
        }
        let first = self.buckets.ids().start;
        let (number, place) = (self.numbers[id - first], |limit| {
            first + self.numbers.partition_point(|&other| other < limit)
        });
        place(number.saturating_sub(self.theiler))..place(number + self.theiler + 1)
    }

    fn insert(&mut self, point: &[f64], number: u64) -> usize {
        let id = self.buckets.insert(point);
        self.numbers.push_back(number);
        self.touched.push(id);
        self.touch(point, id);
        id
    }

    fn remove_oldest(&mut self, point: &[f64]) {
        self.touch(point, self.buckets.ids().start);
        self.buckets.remove_oldest();
        self.numbers.pop_front();
    }

    fn touch(&mut self, point: &[f64], id: usize) {
        let window = self.window(id);
        self.buckets
            .visit(point, None, window, |other, _| self.touched.push(other));
    }

    /// The rows to search again, unless they are so many that starting again is quicker.
    fn take_touched(&mut self) -> Option<Vec<usize>> {
        let (mut touched, ids) = (
            std::mem::replace(&mut self.touched, Vec::with_capacity(16)),
            self.buckets.ids(),
        );
        touched.retain(|id| ids.contains(id));
        touched.sort_unstable();
        touched.dedup();
        (touched.len() <= 32.max(ids.len() / 4)).then_some(touched)
    }

    /// Fills `distances` with those to a row's nearest neighbors, and lets it reach the last of
    /// them.
    fn search(&mut self, id: usize, point: &[f64], distances: &mut [f64]) {
        self.buckets.nearest(id, point, self.window(id), distances);
        self.buckets
            .set(id, distances[distances.len() - 1].next_up(), 0);
    }

    fn nbytes(&self) -> usize {
        self.buckets.nbytes() + self.numbers.capacity() * size_of::<u64>()
    }
}

/// About the memory that a row takes in a space of so many axes.
pub(crate) fn bytes_per_row(axes: usize) -> usize {
    20 * axes + 64
}
