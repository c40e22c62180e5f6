//! The stream that callers hold: it validates what they give, and passes it to the engine.

use serde::{Deserialize, Serialize};

use super::Accumulator;
use super::carry::Carry;
use super::engine::{Arrivals, Engine, Setup};
use super::retention::{Retention, STREAM_BYTES, WAITING_BYTES};
use super::running::Running;
use super::workload::Workload;
use crate::error::{Error, Result, ensure};
use crate::estimate::Estimate;
use crate::inference::Details;
use crate::methods::Fit;
use crate::plan::{Measure, Problem, Query};
use crate::runtime::parallel;
use crate::sample::{Batch, Missing, Schema};

/// The running estimate of any measure. See [`Accumulator`] for its main verbs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stream {
    pub(super) query: Query,
    pub(super) retention: Retention,
    /// Set by the first batch.
    pub(super) running: Option<Running>,
}

impl Stream {
    /// An empty stream.
    pub fn new(query: Query, retention: Retention) -> Result<Self> {
        query.validate()?;
        retention.validate()?;
        Ok(Self {
            query,
            retention,
            running: None,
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
    pub fn names(&self) -> &[String] {
        self.running
            .as_ref()
            .map_or(&[], |running| running.schema.names())
    }

    /// The columns of all its arguments, or 0 before the first batch.
    pub(crate) fn width(&self) -> usize {
        self.running
            .as_ref()
            .map_or(0, |running| running.schema.widths().iter().sum())
    }

    /// Takes one row of scalar arguments in a few nanoseconds, if it can. If this returns false,
    /// nothing has changed, and the row must go to [`Accumulator::update`].
    #[inline]
    pub fn push_row(&mut self, row: &[f64]) -> bool {
        let Some(running) = &mut self.running else {
            return false;
        };
        let fits = (running.waiting.len() + row.len()) * size_of::<f64>() <= WAITING_BYTES
            && running.schema.takes_scalars(row.len())
            && !self.retention.is_timed()
            && row.iter().all(|value| value.is_finite());
        if fits {
            row.iter().for_each(|&value| running.waiting.push(value));
        }
        fits
    }

    /// Updates, and returns the values each time [`Accumulator::seen`] reaches a multiple of
    /// `every`.
    pub fn trace(&mut self, batch: Batch, every: u64) -> Result<Vec<f64>> {
        ensure!(every > 0, "every is 0; it must be at least 1");
        let (reads, mut values) = (batch.rows().div_ceil(every as usize), Vec::new());
        self.take(batch, reads, |engine, arrivals| {
            while engine.seen < arrivals.numbers.end {
                engine.advance(
                    arrivals,
                    (engine.seen / every + 1)
                        .saturating_mul(every)
                        .min(arrivals.numbers.end),
                );
                if engine.seen % every == 0 {
                    values.extend(engine.read().iter().map(|estimate| estimate.value));
                }
            }
        })?;
        Ok(values)
    }

    /// Runs the one-shot procedure on the retained rows.
    pub fn recompute(&mut self, details: Details) -> Result<Vec<Estimate>> {
        details.validate(&self.query)?;
        let Some(engine) = self.settled().map(|running| &running.engine) else {
            return Ok(self.estimates());
        };
        let estimate = |problem: &Problem| {
            details.estimate(
                problem,
                &problem.sample(&engine.retained.table, engine.retained.rows()),
            )
        };
        let estimates = parallel::run(engine.refresh_nanos(0), || {
            parallel::map(&engine.setup.problems, estimate)
        });
        Ok(engine.report(estimates.into_iter().collect::<Result<_>>()?))
    }

    /// About the longest that it could take, in nanoseconds, to do some work.
    pub fn nanos(
        &self,
        Workload {
            rows,
            newest,
            reads,
        }: Workload,
    ) -> f64 {
        // The widths are not known yet, so allow for wide rows.
        let Some(running) = &self.running else {
            return 1e3 * (rows as f64).powf(1.5);
        };
        let (engine, rows) = (&running.engine, rows + running.waiting_rows());
        let refreshes = match (engine.may_refresh(rows, newest), self.retention.window) {
            (false, _) => 0.0,
            (true, None) => 2.0,
            (true, Some(_)) => {
                1.0 + (2.0 * rows as f64 / engine.retained.rows().len().max(1) as f64)
                    .min(reads as f64)
            }
        };
        engine.counting_nanos(rows)
            + refreshes * engine.refresh_nanos(rows)
            + if reads > 0 {
                reads as f64 * engine.read_nanos(rows / reads)
            } else {
                0.0
            }
    }

    /// About how long [`Stream::recompute`] takes, in nanoseconds.
    pub fn recompute_nanos(&self) -> f64 {
        self.nanos(Workload::reads(0))
            + self
                .running
                .as_ref()
                .map_or(0.0, |running| running.engine.refresh_nanos(0))
    }

    /// The state, once the engine has seen every waiting row.
    pub(super) fn settled(&mut self) -> Option<&mut Running> {
        let running = self.running.as_mut()?;
        running.settle();
        Some(running)
    }

    /// Validates a batch and hands it to `take`, which reads so many times. Nothing changes unless
    /// it is valid.
    fn take(
        &mut self,
        batch: Batch,
        reads: usize,
        take: impl FnMut(&mut Engine, &Arrivals) + Send,
    ) -> Result<()> {
        let nanos = self.nanos(Workload::of(&batch, reads));
        self.check_times(&batch)?;
        let mut schema = match &self.running {
            Some(running) => running.schema.clone(),
            None => self.query.schema(&batch)?,
        };
        let columns = schema.admit(
            batch.arguments,
            self.query.measure.roles().0,
            self.query.missing,
        )?;
        let running = self.adopt(schema)?;
        parallel::run(nanos, || {
            running.feed(columns, &batch.times.unwrap_or_default(), take)
        });
        Ok(())
    }

    /// Starts on this schema, or takes on what it adds to the one in use.
    pub(super) fn adopt(&mut self, schema: Schema) -> Result<&mut Running> {
        if self
            .running
            .as_ref()
            .is_none_or(|running| running.schema != schema)
        {
            let (setup, carry) = (
                Setup::new(&self.query, &schema, self.retention)?,
                self.carry(&schema),
            );
            match self.settled() {
                Some(running) => (running.schema, running.engine.setup) = (schema, setup),
                None => {
                    self.running = Some(Running {
                        schema,
                        carry,
                        engine: Engine::new(setup),
                        waiting: Vec::new(),
                    })
                }
            }
        }
        Ok(self.settled().expect("the stream has started"))
    }

    fn carry(&self, schema: &Schema) -> Carry {
        Carry::new(
            self.query.measure.embedding(&schema.widths()),
            schema.widths().iter().sum(),
        )
    }

    fn check_times(&self, batch: &Batch) -> Result<()> {
        let Some(times) = &batch.times else {
            ensure!(
                !self.retention.is_timed(),
                "this stream has a time window, so every update needs time="
            );
            return Ok(());
        };
        ensure!(
            self.retention.is_timed(),
            "time is only used by a time window; pass a timedelta as window"
        );
        ensure!(
            times.len() == batch.rows(),
            "there are {} rows and {} times; they must be equal",
            batch.rows(),
            times.len()
        );
        match times.iter().position(|&time| time == Batch::NO_TIME) {
            Some(row) if self.query.missing == Missing::Raise => Err(Error::Input(format!(
                "time has a missing value at row {row}; fill it, or pass missing=\"drop\""
            ))),
            _ => Ok(()),
        }
    }
}

impl Accumulator for Stream {
    fn update(&mut self, batch: Batch) -> Result<()> {
        self.take(batch, 0, Engine::take_all)
    }

    fn estimates(&mut self) -> Vec<Estimate> {
        let count = usize::from(self.query.measure != Measure::Pairwise {});
        self.settled().map_or_else(
            || vec![Fit::not_ready().into_estimate(0, 0); count],
            |running| running.engine.read(),
        )
    }

    fn seen(&self) -> u64 {
        self.running.as_ref().map_or(0, |running| {
            running.engine.seen + running.waiting_rows() as u64
        })
    }

    fn retained(&mut self) -> usize {
        self.settled()
            .map_or(0, |running| running.engine.retained.rows().len())
    }

    fn nbytes(&self) -> usize {
        let held = |running: &Running| {
            running.engine.nbytes()
                + running.carry.nbytes()
                + running.waiting.capacity() * size_of::<f64>()
        };
        STREAM_BYTES
            + self
                .query
                .reference
                .as_ref()
                .map_or(0, |reference| reference.table.nbytes())
            + self.running.as_ref().map_or(0, held)
    }

    fn reset(&mut self) {
        self.running = None;
    }
}

impl Stream {
    /// Takes in waiting rows and lets go of expired ones. No estimate changes.
    pub(crate) fn compact(&mut self) {
        if let Some(running) = self.settled() {
            running.engine.retained.compact();
        }
    }

    /// Checks a decoded stream, and rebuilds what is not stored.
    pub(crate) fn restore(&mut self) -> Result<()> {
        self.query.validate()?;
        self.retention.validate()?;
        let Some(mut running) = self.running.take() else {
            return Ok(());
        };
        self.query.check_schema(&running.schema)?;
        running
            .engine
            .restore(Setup::new(&self.query, &running.schema, self.retention)?)?;
        running
            .carry
            .restore(self.carry(&running.schema), running.engine.seen)?;
        self.running = Some(running);
        Ok(())
    }
}
