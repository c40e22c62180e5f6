//! Neighbor sums that are repaired as rows come and go, rather than made again.
//!
//! A row that arrives or leaves marks the rows whose neighborhoods it touches, and only those are
//! searched again. The sums are integers, so the result equals the one-shot code's to the bit.

mod buckets;
mod graph;
mod joint;
mod ksg;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub(crate) use graph::LiveGraph;
pub(crate) use ksg::LiveKsg;

/// A sum over rows that arrive in order and leave oldest first.
pub(crate) trait Live: Send + Sync {
    /// Adds a row. `number` is its place in the series.
    fn insert(&mut self, point: &[f64], number: u64);

    fn remove_oldest(&mut self);

    /// The numbers of the rows held, oldest first.
    fn numbers(&self) -> &VecDeque<u64>;

    /// Repairs what has been touched, and returns the estimate. `None` if so many rows were touched
    /// that starting again is quicker; the sum is then unusable.
    fn value(&mut self) -> Option<f64>;

    fn nbytes(&self) -> usize;

    fn duplicate(&self) -> Box<dyn Live>;
}

impl Clone for Box<dyn Live> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// About the memory that a row takes in a space of so many axes.
pub(crate) fn bytes_per_row(axes: usize) -> usize {
    20 * axes + 64
}
