//! The monitor that callers hold: it validates what they give, and passes it on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::channel::{Channel, MIN_READINGS};
use super::fit::{Baseline, FOLDS, MonitorOptions};
use super::gauges::Gauges;
use super::memory::mean;
use super::report::FitReport;
use super::watch::{Scan, State, Status, Watch};
use crate::error::{Result, ensure, intact};
use crate::runtime::parallel;
use crate::sample::{Batch, Column, Missing, Schema};

const MAX_CHANNELS: usize = 256;
const MIN_ROWS: usize = 30;
/// A fit holds about 140 bytes for each value of the reference.
const MAX_VALUES: usize = 10_000_000;

/// Watches a table of sensors, and says when something changed and what.
///
/// Scores and events are the same, to the bit, however the rows are cut into batches and across a
/// snapshot.
///
/// ```
/// use infostream::Batch;
/// use infostream::monitor::{Monitor, MonitorOptions, Symptom};
///
/// let signal = |step: f64| -> Vec<f64> {
///     (0..2000).map(|i| (f64::from(i * i) * step).sin()).collect()
/// };
/// let (flow, pressure) = (signal(0.7), signal(1.3));
/// let mut monitor = Monitor::fit(Batch::table(&[&flow, &pressure]), MonitorOptions::default())?;
///
/// let scan = monitor.update(Batch::table(&[&flow[..100], &[0.25; 100]]))?;
/// let blamed = &scan.events[0].channels[0];
/// assert_eq!((blamed.channel, blamed.symptom), (1, Symptom::Stuck));
/// # Ok::<(), infostream::Error>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
pub struct Monitor {
    pub(crate) schema: Schema,
    pub(crate) reference_rows: u64,
    pub(crate) held_out_rate: f64,
    pub(crate) baseline: Arc<Baseline>,
    pub(crate) watch: Watch,
}

impl Monitor {
    /// Learns from healthy rows, in time order, given as one table.
    pub fn fit(healthy: Batch, options: MonitorOptions) -> Result<Self> {
        options.validate()?;
        let (rows, width, least) = (
            healthy.rows(),
            healthy.width(),
            MIN_ROWS.max(options.window),
        );
        ensure!(
            (1..=MAX_CHANNELS).contains(&width),
            "healthy has {width} columns; a monitor takes from 1 to {MAX_CHANNELS}"
        );
        ensure!(
            rows >= least,
            "healthy has {rows} rows; a window of {} needs at least {least}",
            options.window
        );
        ensure!(
            rows * width <= MAX_VALUES,
            "healthy has {rows} rows of {width} columns, past the limit of {MAX_VALUES} values; pass a shorter stretch"
        );
        let mut schema = Schema::of(&healthy);
        let (columns, times) = admit(&mut schema, healthy, "healthy")?;
        let fit = |rows| Baseline::fit(options, &columns, &schema.labels(), &times, rows);
        // The limits have seen every fold, so an honest rate takes a second fit that never sees the
        // last.
        let trial = || {
            let start = rows - rows / FOLDS;
            let baseline = fit(start);
            let scan = Watch::new(&baseline).scan(&baseline, &columns, &times, start..rows);
            let scored = scan
                .scores
                .iter()
                .zip(&scan.states)
                .filter(|(score, _)| !score.is_nan());
            let alarms: Vec<f64> = scored
                .map(|(_, &state)| f64::from(state == State::Alarm))
                .collect();
            if alarms.is_empty() {
                f64::NAN
            } else {
                mean(alarms)
            }
        };
        let (baseline, held_out_rate) =
            parallel::run(1e3 * (rows * width) as f64, || (fit(rows), trial()));
        ensure!(
            baseline.channels.iter().any(Channel::is_watched),
            "healthy has no column with {MIN_READINGS} numeric readings, so there is nothing to watch"
        );
        let watch = Watch::new(&baseline);
        Ok(Self {
            schema,
            reference_rows: rows as u64,
            held_out_rate,
            baseline: Arc::new(baseline),
            watch,
        })
    }

    /// Scores a batch whole, or fails and changes nothing. It never changes what was learnt.
    pub fn update(&mut self, batch: Batch) -> Result<Scan> {
        let (rows, mut schema) = (batch.rows(), self.schema.clone());
        let (columns, times) = admit(&mut schema, batch, "rows")?;
        let usual_nanos = 15.0 * (rows * columns.len()) as f64;
        Ok(parallel::run(usual_nanos, || {
            self.watch.scan(&self.baseline, &columns, &times, 0..rows)
        }))
    }

    /// What the fit found.
    pub fn report(&self) -> FitReport {
        FitReport::new(&self.baseline, self.reference_rows, self.held_out_rate)
    }

    /// How things stand after the latest row.
    pub fn status(&self) -> Status {
        self.watch.status(&self.baseline)
    }

    /// The names of the channels, if the reference had any.
    pub fn names(&self) -> &[String] {
        self.schema.names()
    }

    /// The rows given since the fit or the last reset.
    pub fn seen(&self) -> u64 {
        self.watch.seen()
    }

    /// The memory held, which does not grow with the rows.
    pub fn nbytes(&self) -> usize {
        let names: usize = self
            .names()
            .iter()
            .map(|name| size_of::<String>() + name.len())
            .sum();
        size_of::<Self>() + names + self.baseline.nbytes() + self.watch.nbytes()
    }

    /// Forgets every row since the fit, and any open event. What was learnt stays.
    pub fn reset(&mut self) {
        self.watch = Watch::new(&self.baseline);
    }

    /// About the longest that it could take, in nanoseconds, to score so many rows: with half the
    /// channels missing.
    pub fn nanos(&self, rows: usize) -> f64 {
        let width = self.baseline.channels.len() as f64;
        rows as f64 * (300.0 + 30.0 * width + width.powi(3) / 30.0)
    }
}

/// The columns in the schema's order, and the times or none.
fn admit(schema: &mut Schema, batch: Batch, role: &str) -> Result<(Vec<Column>, Vec<i64>)> {
    let (rows, arguments) = (batch.rows(), batch.arguments.len());
    ensure!(
        arguments == 1,
        "{role} has {arguments} arguments; a monitor takes one table"
    );
    let times = batch.times.as_ref().map_or(rows, Vec::len);
    ensure!(
        times == rows,
        "there are {rows} rows and {times} times; they must be equal"
    );
    Ok((
        schema.admit(batch.arguments, &[role], Missing::Drop)?,
        batch.times.unwrap_or_default(),
    ))
}

impl Monitor {
    /// Checks a decoded monitor, and rebuilds what is not stored.
    pub(crate) fn restore(&mut self) -> Result<()> {
        let Baseline {
            options,
            channels,
            model,
            gauges,
        } = Arc::make_mut(&mut self.baseline);
        let width = channels.len();
        options.validate()?;
        intact((1..=MAX_CHANNELS).contains(&width), "channels")?;
        intact(
            self.schema.is_intact() && self.schema.widths() == [width],
            "names",
        )?;
        intact(model.is_intact(width), "model")?;
        intact(
            gauges.limits.len() == model.gauges()
                && gauges.limits.iter().all(|limit| limit.is_intact()),
            "limits",
        )?;
        *gauges = Gauges::new(std::mem::take(&mut gauges.limits), options.window);
        intact(self.watch.is_intact(&self.baseline), "readings")
    }
}
