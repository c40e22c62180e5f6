//! How long a call may take, so that a caller can decide whether to make it interruptible.

use super::engine::{COUNTING_NANOS, Engine};
use super::period::Position;
use super::schedule::{LAG_SHARE, URGENT_EFFORT};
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

impl Engine {
    /// About the longest that some work could take.
    pub(super) fn nanos(&self, work: Workload) -> f64 {
        let counting = (work.rows * self.estimates.len()) as f64 * COUNTING_NANOS;
        let reading = match work.reads {
            0 => 0.0,
            reads => reads as f64 * self.read_nanos(work.rows / reads),
        };
        counting
            + reading
            + if work.rows > 0 {
                self.refreshing_nanos(work)
            } else {
                0.0
            }
    }

    /// The longest wait for refreshes that take effect during some work.
    fn refreshing_nanos(&self, work: Workload) -> f64 {
        let after = Position {
            seen: self.position.seen + work.rows as u64,
            now: work.newest.max(self.position.now),
        };
        let period = self.retention.refresh_period();
        let periods = period.map_or(0, |period| period.starts_between(self.position, after));
        let is_checked = periods > 0 || after.seen >= self.schedule.next_check;
        let awaits_pending = self.pending.as_ref().is_some_and(|pending| {
            (periods > 0 || after.seen >= pending.due) && pending.refresh.unfinished().is_some()
        });
        if !is_checked && !awaits_pending {
            return 0.0;
        }

        // A dear refresh takes effect in the call that starts it only if that outlasts its lag.
        let outlasts_lag = periods > 1 || work.rows as f64 >= LAG_SHARE * self.most_rows() as f64;
        let may_start = self
            .estimates
            .iter()
            .any(|estimate| estimate.started.is_none_or(|started| started.is_trivial));
        let one_shot = self.one_shot_nanos(work.rows);
        let each = if awaits_pending || outlasts_lag || may_start {
            one_shot
        } else {
            one_shot.min(URGENT_EFFORT)
        };

        let turnovers = work.rows as f64 / self.retained.len().max(1) as f64;
        each * (2.0 + (2.0 * turnovers).min(work.reads as f64))
    }

    /// About how long the one-shot procedure takes on the retained rows and so many more.
    pub(super) fn one_shot_nanos(&self, rows: usize) -> f64 {
        let held = (self.retained.len() + rows).min(self.budget.rows);
        self.problems.typical.nanos(held) * self.estimates.len() as f64
    }

    /// About how long a read takes after so many more rows.
    pub(super) fn read_nanos(&self, rows: usize) -> f64 {
        let one_shot = self.one_shot_nanos(rows) / self.estimates.len() as f64;
        let estimates = self.estimates.iter();
        estimates
            .map(|estimate| estimate.read_nanos(&self.retained, rows, one_shot))
            .sum()
    }
}
