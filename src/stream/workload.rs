//! The size of a call, from which a stream can tell how long it may take.

use crate::sample::Batch;

/// What a call will ask of a stream. See [`Stream::nanos`](super::Stream::nanos).
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub(super) rows: usize,
    pub(super) newest: Option<i64>,
    pub(super) reads: usize,
}

impl Workload {
    /// Taking a batch, and being read so many times.
    pub fn of(batch: &Batch, reads: usize) -> Self {
        Self {
            rows: batch.rows(),
            newest: batch.times.iter().flatten().copied().max(),
            reads,
        }
    }

    /// Only being read so many times.
    pub fn reads(reads: usize) -> Self {
        Self {
            rows: 0,
            newest: None,
            reads,
        }
    }
}
