//! A stream that has had its first batch.

use std::sync::Arc;

use super::budget::Budget;
use super::clock::Clock;
use super::engine::Engine;
use super::intake::{Arrivals, StreamIntake};
use super::lags::LagBuffer;
use super::problems::Problems;
use super::retention::Retention;
use super::running::RunningEstimate;
use super::tracker::COLUMN_BYTES;
use crate::error::Result;
use crate::estimate::{Estimate, Flag};
use crate::plan::Query;
use crate::sample::{Column, Schema, Table};

/// Row numbers must be exact as floats.
pub(crate) const MAX_SEEN: u64 = 1 << 53;

#[derive(Clone)]
pub(crate) struct State {
    pub schema: Schema,
    pub intake: StreamIntake,
    pub engine: Engine,
    /// Rows from [`Stream::push_row`](super::Stream::push_row), one after another, that the engine
    /// has yet to see.
    pub(super) waiting: Vec<f64>,
}

/// The validated columns of a batch. Its times and groups are empty if it has none.
#[derive(Default)]
pub(super) struct Rows {
    pub columns: Vec<Column>,
    pub times: Vec<i64>,
    pub groups: Vec<f64>,
}

impl State {
    /// With no rows.
    pub fn new(query: &Query, retention: Retention, schema: Schema) -> Result<Self> {
        let problems = Problems::new(query, &schema)?;
        let budget = Budget::new(retention, &problems)?;

        let widths = schema.widths();
        let embedding = query.measure.embedding(&widths);
        let intake = StreamIntake {
            lags: embedding.map(|embedding| LagBuffer::new(embedding, widths.iter().sum())),
            clock: Clock::default(),
            doubted: Table::empty(problems.width),
            dropped: 0,
            allows_gaps: problems.allow_gaps(),
        };
        Ok(Self {
            schema,
            intake,
            engine: Engine::new(problems, retention, budget),
            waiting: Vec::new(),
        })
    }

    /// Takes on what a schema adds to the one in use: which columns hold labels.
    pub(super) fn learn(&mut self, query: &Query, schema: Schema) -> Result<()> {
        if schema != self.schema {
            self.engine.problems = Arc::new(Problems::new(query, &schema)?);
            self.schema = schema;
        }
        Ok(())
    }

    pub(super) fn waiting_rows(&self) -> usize {
        self.waiting.len() / self.schema.arguments()
    }

    /// Gives the engine every waiting row.
    pub(super) fn flush(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let width = self.schema.arguments();
        let column = |axis| Vec::from_iter(self.waiting[axis..].iter().copied().step_by(width));
        let rows = Rows {
            columns: (0..width).map(|axis| column(axis).into()).collect(),
            ..Rows::default()
        };
        self.waiting.clear();
        self.update(rows);
    }

    pub(super) fn update(&mut self, rows: Rows) {
        for mut arrivals in self.receive(rows) {
            let end = arrivals.numbers.end;
            self.engine.advance(&mut arrivals, end);
        }
        self.engine.settle();
    }

    /// Updates, and returns the values each time the rows seen reach a multiple of `every`.
    pub(super) fn trace(&mut self, rows: Rows, every: u64) -> Vec<f64> {
        let mut values = Vec::new();
        for mut arrivals in self.receive(rows) {
            let end = arrivals.numbers.end;
            while self.engine.position.seen < end {
                let next_read = (self.engine.position.seen / every + 1).saturating_mul(every);
                self.engine.advance(&mut arrivals, next_read.min(end));
                if next_read <= end {
                    values.extend(self.engine.fits().iter().map(|fit| fit.value));
                }
            }
        }
        self.engine.settle();
        values
    }

    fn receive(
        &mut self,
        Rows {
            columns,
            times,
            groups,
        }: Rows,
    ) -> Vec<Arrivals> {
        let first = self.engine.position.seen;
        let mut table = Table::new(columns, first);
        let numbers = first..first + table.len() as u64;
        table.times.clone_from(&times);

        let usable = self.intake.usable(table, &groups);
        if times.is_empty() {
            return vec![Arrivals::untimed(usable, numbers)];
        }
        let random = self.engine.random().branch(u64::MAX);
        self.intake
            .timed(&usable, first, &times, self.engine.retention, random)
    }

    /// Adds to the engine's estimates what the intake knows.
    pub(super) fn report(&self, mut estimates: Vec<Estimate>) -> Vec<Estimate> {
        for estimate in &mut estimates {
            estimate.dropped += self.intake.dropped;
            estimate.flags = estimate
                .flags
                .with(Flag::Stale, self.intake.clock.is_in_doubt());
        }
        estimates
    }

    pub(super) fn nbytes(&self) -> usize {
        let table = &self.engine.retained.table;
        let estimates: usize = self
            .engine
            .estimates
            .iter()
            .map(RunningEstimate::nbytes)
            .sum();
        let waiting = self.waiting.capacity() * size_of::<f64>();
        table.nbytes() + table.width() * COLUMN_BYTES + estimates + self.intake.nbytes() + waiting
    }
}
