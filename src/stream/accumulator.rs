//! The verbs of a stream.

use crate::error::Result;
use crate::estimate::Estimate;
use crate::sample::Batch;

/// Something that takes rows and estimates from all of them so far.
///
/// Only the rows matter: the estimates are the same, to the bit, however the rows were cut into
/// batches and whenever they were read.
pub trait Accumulator {
    /// Takes a batch whole, or fails and changes nothing. The first fixes the widths and names.
    fn update(&mut self, batch: Batch) -> Result<()>;

    /// The current estimate, or for a pairwise measure one for each pair. NaN with too few rows.
    fn estimates(&self) -> Vec<Estimate>;

    /// The rows given so far, dropped ones included.
    fn seen(&self) -> u64;

    /// The rows held.
    fn retained(&self) -> usize;

    /// The memory held.
    fn nbytes(&self) -> usize;

    /// Forgets every row, and the widths and names.
    fn reset(&mut self);
}
