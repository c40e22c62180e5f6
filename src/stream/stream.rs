//! The stream that callers hold: it validates what they give, and passes it on.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Accumulator;
use super::budget::{STREAM_BYTES, WAITING_BYTES};
use super::retention::Retention;
use super::state::{Rows, State};
use super::workload::Workload;
use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::inference::Details;
use crate::methods::Fit;
use crate::plan::{Measure, Query};
use crate::sample::{Batch, Missing};

/// The running estimate of any measure. See [`Accumulator`] for its main verbs.
pub struct Stream {
    query: Query,
    retention: Retention,
    /// Set by the first batch. A read may take in waiting rows and fill caches, so it needs a lock.
    state: Mutex<Option<State>>,
}

impl Stream {
    /// An empty stream.
    pub fn new(query: Query, retention: Retention) -> Result<Self> {
        query.validate()?;
        retention.validate()?;
        Ok(Self {
            query,
            retention,
            state: Mutex::default(),
        })
    }

    /// What the stream estimates.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Which rows it answers for.
    pub fn retention(&self) -> Retention {
        self.retention
    }

    /// The column names of its first argument, if the first batch had any.
    pub fn names(&self) -> Vec<String> {
        self.peek(|state| state.schema.names().to_vec())
            .unwrap_or_default()
    }

    /// The columns of all its arguments, or 0 before the first batch.
    pub(crate) fn width(&self) -> usize {
        self.peek(|state| state.schema.widths().iter().sum())
            .unwrap_or(0)
    }

    /// Takes one row of scalar arguments in a few nanoseconds, if it can. If this returns false,
    /// nothing has changed, and the row must go to [`Accumulator::update`].
    #[inline]
    pub fn push_row(&mut self, row: &[f64]) -> bool {
        let is_timed = self.retention.is_timed();
        let Some(state) = self.state_mut() else {
            return false;
        };
        let fits = (state.waiting.len() + row.len()) * size_of::<f64>() <= WAITING_BYTES
            && state.schema.takes_scalars(row.len())
            && !is_timed
            && row.iter().all(|value| value.is_finite());
        if fits {
            row.iter().for_each(|&value| state.waiting.push(value));
        }
        fits
    }

    /// Updates, and returns the values each time [`Accumulator::seen`] hits a multiple of `every`.
    pub fn trace(&mut self, batch: Batch, every: u64) -> Result<Vec<f64>> {
        ensure!(every > 0, "every is 0; it must be at least 1");
        let (state, rows) = self.admit(batch)?;
        Ok(state.trace(rows, every))
    }

    /// Runs the one-shot procedure on the retained rows.
    pub fn recompute(&self, details: Details) -> Result<Vec<Estimate>> {
        details.validate(&self.query)?;
        let recompute = |state: &mut State| Ok(state.report(state.engine.recompute(details)?));
        self.read(recompute).unwrap_or_else(|| Ok(self.not_ready()))
    }

    /// About the longest that it could take, in nanoseconds, to do some work.
    #[doc(hidden)]
    pub fn nanos(&self, work: Workload) -> f64 {
        let nanos = |state: &State| {
            let rows = work.rows + state.waiting_rows();
            state.engine.nanos(Workload { rows, ..work })
        };
        // Before the first batch the widths are not known, so allow for wide rows.
        self.peek(nanos)
            .unwrap_or_else(|| 1e3 * (work.rows as f64).powf(1.5))
    }

    /// About how long [`Stream::recompute`] takes, in nanoseconds.
    #[doc(hidden)]
    pub fn recompute_nanos(&self) -> f64 {
        let one_shot = self.peek(|state| state.engine.one_shot_nanos(0));
        self.nanos(Workload::reads(0)) + one_shot.unwrap_or(0.0)
    }

    /// Validates a batch, and returns its rows with the state that is to take them. Nothing changes
    /// unless it is valid.
    fn admit(&mut self, batch: Batch) -> Result<(&mut State, Rows)> {
        self.check_times(&batch)?;
        batch.segments()?;

        let query = &self.query;
        let slot = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut schema = match slot {
            Some(state) => state.schema.clone(),
            None => query.schema(&batch)?,
        };
        let rows = Rows {
            columns: schema.admit(batch.arguments, query.measure.roles().0, query.missing)?,
            times: batch.times.unwrap_or_default(),
            groups: batch.groups.unwrap_or_default(),
        };

        let state = match slot {
            Some(state) => {
                state.flush();
                state.learn(query, schema)?;
                state
            }
            None => slot.insert(State::new(query, self.retention, schema)?),
        };
        Ok((state, rows))
    }

    fn check_times(&self, batch: &Batch) -> Result<()> {
        let is_timed = self.retention.is_timed();
        let Some(times) = &batch.times else {
            ensure!(
                !is_timed,
                "this stream forgets by time, so every update needs time="
            );
            return Ok(());
        };
        ensure!(
            is_timed,
            "time is only used by a time window or half-life; \
             pass a timedelta as window or half_life"
        );
        ensure!(
            times.len() == batch.rows(),
            "there are {} rows and {} times; they must be equal",
            batch.rows(),
            times.len()
        );

        if let Some(row) = times.iter().position(|&time| time == Batch::NO_TIME) {
            ensure!(
                self.query.missing != Missing::Raise,
                "time has a missing value at row {row}; fill it, or pass missing=\"drop\""
            );
        }
        Ok(())
    }

    /// The estimates before the first batch, when the pairs are not known.
    fn not_ready(&self) -> Vec<Estimate> {
        let count = usize::from(self.query.measure != Measure::Pairwise {});
        vec![Fit::not_ready().into_estimate(0, 0); count]
    }

    /// An interrupt unwinds through the lock. Its caller then drops the stream, or has a copy.
    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(crate) fn state_mut(&mut self) -> &mut Option<State> {
        self.state.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn peek<T>(&self, look: impl FnOnce(&State) -> T) -> Option<T> {
        self.lock().as_ref().map(look)
    }

    /// Looks at any state, once the engine has seen every waiting row.
    pub(crate) fn read<T>(&self, look: impl FnOnce(&mut State) -> T) -> Option<T> {
        let mut state = self.lock();
        let state = state.as_mut()?;
        state.flush();
        Some(look(state))
    }
}

impl Clone for Stream {
    fn clone(&self) -> Self {
        Self {
            query: self.query.clone(),
            retention: self.retention,
            state: Mutex::new(self.lock().clone()),
        }
    }
}

impl Accumulator for Stream {
    fn update(&mut self, batch: Batch) -> Result<()> {
        let (state, rows) = self.admit(batch)?;
        state.update(rows);
        Ok(())
    }

    fn estimates(&self) -> Vec<Estimate> {
        let read = |state: &mut State| {
            let estimates = state.engine.read();
            state.report(estimates)
        };
        self.read(read).unwrap_or_else(|| self.not_ready())
    }

    fn seen(&self) -> u64 {
        self.peek(|state| state.engine.position.seen + state.waiting_rows() as u64)
            .unwrap_or(0)
    }

    fn retained(&self) -> usize {
        self.read(|state| state.engine.retained.len()).unwrap_or(0)
    }

    fn nbytes(&self) -> usize {
        let reference = self.query.reference.as_ref();
        STREAM_BYTES
            + reference.map_or(0, |reference| reference.table.nbytes())
            + self.peek(State::nbytes).unwrap_or(0)
    }

    fn reset(&mut self) {
        *self.state_mut() = None;
    }
}
