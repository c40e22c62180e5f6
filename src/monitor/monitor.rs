//! The monitor that callers hold: it validates what they give, and passes it on.

use std::sync::Arc;

use super::baseline::Baseline;
use super::fit::{Healthy, fit};
use super::options::{MonitorOptions, position};
use super::report::FitReport;
use super::results::{Scan, State, Status};
use super::tuning::FOLDS;
use super::watch::Watch;
use crate::error::{Result, ensure, intact};
use crate::numeric::lanes::all_finite;
use crate::runtime::parallel;
use crate::sample::{Argument, Batch, Column, Missing, Schema};

const MAX_CHANNELS: usize = 256;
const MIN_ROWS: usize = 30;
/// A fit holds about 140 bytes for each value of the reference.
const MAX_VALUES: usize = 10_000_000;

/// Watches a table of sensors, and says when something changed and what.
///
/// Neither batching nor a snapshot changes the scores and events, by so much as a bit.
///
/// ```
/// use infostream::Batch;
/// use infostream::monitor::{Monitor, MonitorOptions, Symptom};
///
/// let signal = |step: f64| -> Vec<f64> {
///     (0..2000).map(|i| (f64::from(i * i) * step).sin()).collect()
/// };
/// let flow = signal(0.7);
/// let pressure = signal(1.3);
/// let mut monitor = Monitor::fit(Batch::table(&[&flow, &pressure]), MonitorOptions::default())?;
///
/// let scan = monitor.update(Batch::table(&[&flow[..100], &[0.25; 100]]))?;
/// let blamed = &scan.events[0].channels[0];
/// assert_eq!((blamed.channel, blamed.symptom), (1, Symptom::Stuck));
/// # Ok::<(), infostream::Error>(())
/// ```
#[derive(Clone)]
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
        Self::fit_as(Schema::of(&healthy), healthy, &options)
    }

    /// Learns again from other rows of the same channels, with the same options and mutes.
    ///
    /// Open events close, and the next scan shows them. The numbers of rows and events go on.
    pub fn refit(&mut self, healthy: Batch) -> Result<()> {
        let mut schema = self.schema.clone();
        schema.shapes[0].labels.fill(None);
        let mut fitted = Self::fit_as(schema, healthy, &self.baseline.options)?;
        let channels = &mut Arc::make_mut(&mut fitted.baseline).channels;
        for (new, old) in channels.iter_mut().zip(&self.baseline.channels) {
            new.is_muted = old.is_muted;
        }

        fitted.watch = self.watch.clone();
        fitted.watch.carry_over(&self.baseline, &fitted.baseline);
        *self = fitted;
        Ok(())
    }

    fn fit_as(mut schema: Schema, healthy: Batch, options: &MonitorOptions) -> Result<Self> {
        options.validate()?;
        check_size(&healthy, options.window)?;
        let rows = healthy.rows();
        let (columns, times) = admit(&mut schema, healthy, "healthy")?;
        let healthy = Healthy {
            names: &names_or_positions(&schema),
            columns: &columns,
            are_labels: &schema.labels(),
            times: &times,
            rows,
        };

        let (baseline, held_out_rate) = parallel::run(1e3 * (rows * columns.len()) as f64, || {
            Ok((fit(healthy, options)?, held_out_rate(healthy, options)))
        })?;
        Ok(Self {
            schema,
            reference_rows: rows as u64,
            held_out_rate,
            watch: Watch::new(&baseline),
            baseline: Arc::new(baseline),
        })
    }

    /// Scores a batch whole, or fails and changes nothing. It never changes what was learned.
    ///
    /// A batch with names may leave channels out. They are then missing.
    pub fn update(&mut self, mut batch: Batch) -> Result<Scan> {
        let rows = batch.rows();
        ensure!(
            self.baseline.profile.seasons.is_empty() || batch.times.is_some() || rows == 0,
            "this monitor has learned what to expect at each time of day or week; pass time="
        );
        for table in &mut batch.arguments {
            add_missing_columns(table, self.schema.names(), rows)?;
        }
        let (columns, times) = admit(&mut self.schema.clone(), batch, "rows")?;

        let usual_nanos = 15.0 * (rows * columns.len()) as f64;
        Ok(parallel::run(usual_nanos, || {
            self.watch.scan(&self.baseline, &columns, &times, 0..rows)
        }))
    }

    /// Makes every open departure normal, whether it has settled or not.
    ///
    /// Their events close, and the next scan shows them. A fixed limit still holds, and a dead
    /// sensor's event stays open.
    pub fn accept(&mut self) {
        if self.watch.judge.accept(Arc::make_mut(&mut self.baseline)) {
            self.watch.intake.past.forget_levels();
        }
    }

    /// Stops or resumes watching some channels. A muted channel's readings are ignored, and its
    /// events close as the next rows come.
    pub fn set_muted(&mut self, channels: &[String], is_muted: bool) -> Result<()> {
        let names = self.names();
        let find = |channel: &String| position(&names, channel, "channels");
        let places: Vec<usize> = channels.iter().map(find).collect::<Result<_>>()?;

        let baseline = Arc::make_mut(&mut self.baseline);
        for place in places {
            if std::mem::replace(&mut baseline.channels[place].is_muted, is_muted) != is_muted {
                self.watch.judge.forget_channel(baseline, place);
                self.watch.intake.rows_left[place] = 0;
            }
        }
        Ok(())
    }

    /// What the fit found.
    pub fn report(&self) -> FitReport {
        FitReport::new(&self.baseline, self.reference_rows, self.held_out_rate)
    }

    /// How things stand after the latest row.
    pub fn status(&self) -> Status {
        self.watch.status(&self.baseline)
    }

    /// The names of the channels, or their positions as text if the reference had none.
    pub fn names(&self) -> Vec<String> {
        names_or_positions(&self.schema)
    }

    /// Whether the reference had names.
    pub fn has_names(&self) -> bool {
        !self.schema.names().is_empty()
    }

    /// The rows given since the fit or the last reset.
    pub fn seen(&self) -> u64 {
        self.watch.judge.seen
    }

    /// The most memory that it holds, however many rows it sees.
    pub fn nbytes(&self) -> usize {
        let names = self
            .schema
            .names()
            .iter()
            .map(|name| size_of::<String>() + name.len());
        size_of::<Self>() + names.sum::<usize>() + self.baseline.nbytes() + self.watch.nbytes()
    }

    /// Forgets the rows since the fit, and open events. What was learned, accepted or muted stays.
    pub fn reset(&mut self) {
        let acceptance = std::mem::take(&mut self.watch.judge.acceptance);
        self.watch = Watch::new(&self.baseline);
        self.watch.judge.acceptance = acceptance;
        self.watch.judge.set_meters(&self.baseline);
    }

    /// About the most nanoseconds that so many rows can take: with half the channels missing.
    #[doc(hidden)]
    pub fn nanos(&self, rows: usize) -> f64 {
        let width = self.baseline.channels.len() as f64;
        rows as f64 * (300.0 + 40.0 * width + width.powi(3) / 15.0)
    }

    /// Checks a decoded monitor, and rebuilds what is not stored.
    pub(crate) fn restore(&mut self) -> Result<()> {
        let width = self.baseline.channels.len();
        self.baseline.options.validate()?;
        intact((1..=MAX_CHANNELS).contains(&width), "channels")?;
        intact(
            self.schema.is_intact() && self.schema.widths() == [width],
            "names",
        )?;
        intact(self.baseline.is_intact(), "model")?;
        intact(self.watch.is_intact(&self.baseline), "readings")?;
        self.watch.judge.set_meters(&self.baseline);
        Ok(())
    }
}

fn check_size(healthy: &Batch, window: usize) -> Result<()> {
    let rows = healthy.rows();
    let width = healthy.width();
    let least = MIN_ROWS.max(window);
    ensure!(
        (1..=MAX_CHANNELS).contains(&width),
        "healthy has {width} columns; a monitor takes from 1 to {MAX_CHANNELS}"
    );
    ensure!(
        rows >= least,
        "healthy has {rows} rows; a window of {window} needs at least {least}"
    );
    ensure!(
        rows * width <= MAX_VALUES,
        "healthy has {rows} rows of {width} columns, past the limit of {MAX_VALUES} values; \
         pass a shorter stretch"
    );
    Ok(())
}

/// The share of the last fold in alarm. The limits have seen every fold, so an honest rate takes a
/// second fit that never sees the last.
fn held_out_rate(healthy: Healthy, options: &MonitorOptions) -> f64 {
    let start = healthy.rows - healthy.rows / FOLDS;
    let Ok(mut baseline) = fit(
        Healthy {
            rows: start,
            ..healthy
        },
        options,
    ) else {
        return f64::NAN;
    };
    baseline.settle_rows = None;

    let rows = start..healthy.rows;
    let scan = Watch::new(&baseline).scan(&baseline, healthy.columns, healthy.times, rows);
    let alarms = scan
        .states
        .iter()
        .filter(|&&state| state == State::Alarm)
        .count();
    alarms as f64 / scan.scores.iter().filter(|score| !score.is_nan()).count() as f64
}

fn names_or_positions(schema: &Schema) -> Vec<String> {
    match schema.names() {
        [] => (0..schema.labels().len())
            .map(|place| place.to_string())
            .collect(),
        names => names.to_vec(),
    }
}

/// Completes a table that names only some of the channels.
fn add_missing_columns(table: &mut Argument, names: &[String], rows: usize) -> Result<()> {
    if table.names.is_empty() || table.names.len() >= names.len() {
        return Ok(());
    }
    ensure!(
        table.names.iter().all(|name| names.contains(name)),
        "rows has columns {:?}, but the first rows given had {names:?}",
        table.names
    );
    for name in names {
        if !table.names.contains(name) {
            table.names.push(name.clone());
            table.columns.push(vec![f64::NAN; rows].into());
        }
    }
    Ok(())
}

/// The columns in the schema's order, and the times or none.
fn admit(schema: &mut Schema, mut batch: Batch, role: &str) -> Result<(Vec<Column>, Vec<i64>)> {
    let rows = batch.rows();
    let arguments = batch.arguments.len();
    let times = batch.times.as_ref().map_or(rows, Vec::len);
    ensure!(
        arguments == 1,
        "{role} has {arguments} arguments; a monitor takes one table"
    );
    ensure!(
        times == rows,
        "there are {rows} rows and {times} times; they must be equal"
    );

    // An infinite reading is its sensor's fault, and no reason to refuse the other rows.
    for column in batch.arguments[0]
        .columns
        .iter_mut()
        .filter(|c| !all_finite(&c.values))
    {
        for value in &mut column.values {
            *value = value.clamp(f64::MIN, f64::MAX);
        }
    }
    let columns = schema.admit(batch.arguments, &[role], Missing::Drop)?;
    Ok((columns, batch.times.unwrap_or_default()))
}
