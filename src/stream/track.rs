//! One estimate of a stream, from refresh to refresh.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cells::CellTracker;
use super::retained::Retained;
use super::retention::{Budget, COLUMN_BYTES, TRACK_BYTES};
use crate::error::{Result, intact};
use crate::estimate::{Flags, Method};
use crate::measure::{Fit, Task};
use crate::numeric::lanes::{count_below, extent};
use crate::sample::{Sample, Table};

/// Fewer rows are estimated afresh at each read, which takes microseconds.
const FOLLOWED_ROWS: u64 = 64;
/// A refresh is due when the rows have doubled or halved, and sooner below this many, where it is cheap.
const CHEAP_ROWS: u64 = 1 << 12;

/// Each refresh for drift is paid for by this share of new rows, and so many may be owed at once. A sudden change
/// is then followed closely, while a signal that never stops drifting cannot make every row dear.
const DRIFT_PRICE: u64 = 8;
const DRIFT_CREDIT: u64 = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Track {
    /// The complete rows that the estimate stands for.
    pub rows: u64,
    /// The rows ever left out of it.
    pub dropped: u64,
    /// The row by which the refreshes made for drift will have been paid for.
    paid_by: u64,
    frozen: Option<Frozen>,
}

/// What the last refresh found.
#[derive(Clone, Serialize, Deserialize)]
struct Frozen {
    value: f64,
    method: Method,
    stride: u64,
    flags: Flags,
    /// The rows then, and the rows at which the next refresh is due.
    rows: u64,
    due: u64,
    origins: Vec<f64>,
    /// The range of each column then, and how many values have since fallen outside.
    extents: Vec<(f64, f64)>,
    escapes: u64,
    /// The statistic then.
    base: f64,
    tracker: CellTracker,
}

impl Track {
    pub fn add(&mut self, task: &Task, table: &Table, rows: Range<usize>) {
        let count = table.count_complete(rows.clone(), &task.axes) as u64;
        self.rows += count;
        self.dropped += rows.len() as u64 - count;
        let Some(frozen) = self.frozen.as_mut().filter(|_| count > 0) else { return };
        let sample = table.view(rows, &task.axes, &frozen.origins).complete();
        for (column, &(low, high)) in sample.columns.iter().zip(&frozen.extents) {
            let (below, through) = count_below(column, low, high);
            frozen.escapes += (below + column.len() - through) as u64;
        }
        frozen.tracker.counter.add(&sample.views());
    }

    pub fn remove(&mut self, task: &Task, table: &Table, rows: Range<usize>) {
        let count = table.count_complete(rows.clone(), &task.axes) as u64;
        self.rows = self.rows.saturating_sub(count);
        let Some(frozen) = self.frozen.as_mut().filter(|_| count > 0) else { return };
        frozen.tracker.counter.remove(&table.view(rows, &task.axes, &frozen.origins).complete().views());
    }

    /// How many more rows are sure to make a refresh due.
    pub fn rows_until_due(&self) -> Option<u64> {
        self.frozen.as_ref().map(|frozen| frozen.due.saturating_sub(self.rows))
    }

    /// Whether to refresh at row `seen`. A window's new era always does.
    pub fn calls_for_refresh(&mut self, task: &Task, seen: u64, new_era: bool) -> bool {
        if new_era {
            self.paid_by = 0;
            return true;
        }
        let Some(frozen) = &self.frozen else { return self.rows >= FOLLOWED_ROWS };
        if self.rows >= frozen.due || self.rows < frozen.rows / 2 {
            return true;
        }
        let price = self.rows / DRIFT_PRICE;
        let drifted = self.paid_by <= seen + DRIFT_CREDIT * price
            && (frozen.escapes > 8 * task.width() as u64 + self.rows / 128
                || frozen.tracker.has_drifted(frozen.base, self.rows as f64 / frozen.rows as f64, frozen.stride));
        if drifted {
            self.paid_by = self.paid_by.max(seen) + price;
        }
        drifted
    }

    pub fn refresh(&mut self, task: &Task, retained: &Retained, budget: Budget) {
        self.frozen = None;
        if self.rows < FOLLOWED_ROWS || is_trivial(task, retained) {
            return;
        }
        let (sample, origins) = sample(task, retained);
        let fit = task.fit(&sample);
        if fit.method == Method::Trivial {
            return;
        }
        let weight = self.rows as f64 / sample.len() as f64;
        let tracker = CellTracker::new(task, &sample, weight, fit.stride, budget.cells);
        let grown = self.rows + if self.rows < CHEAP_ROWS { self.rows / 2 } else { self.rows };
        self.frozen = Some(Frozen {
            value: fit.value,
            method: fit.method,
            stride: fit.stride,
            flags: fit.flags,
            rows: self.rows,
            due: if tracker.plain && weight == 1.0 { next_resolution(task, self.rows, grown) } else { grown },
            origins,
            extents: sample.columns.iter().map(|column| extent(column)).collect(),
            escapes: 0,
            base: tracker.statistic(1.0, fit.stride),
            tracker,
        });
    }

    pub fn read(&mut self, task: &Task, retained: &Retained) -> Fit {
        match &mut self.frozen {
            Some(frozen) if self.rows >= FOLLOWED_ROWS && !is_trivial(task, retained) => {
                let statistic = frozen.tracker.statistic(self.rows as f64 / frozen.rows as f64, frozen.stride);
                let value = frozen.value + (statistic - frozen.base);
                Fit { stride: frozen.stride, flags: frozen.flags, ..Fit::new(value, frozen.method) }
            }
            _ => task.fit(&sample(task, retained).0),
        }
    }

    /// Whether a read costs far less than the one-shot procedure.
    pub fn is_followed(&self) -> bool {
        self.frozen.is_some()
    }

    pub fn nbytes(&self, task: &Task) -> usize {
        TRACK_BYTES
            + task.width() * COLUMN_BYTES
            + self.frozen.as_ref().map_or(0, |frozen| frozen.tracker.counter.nbytes())
    }

    /// Checks a decoded track and rebuilds what is not stored.
    pub fn restore(&mut self, task: &Task, seen: u64) -> Result<()> {
        intact(self.rows <= seen && self.dropped <= seen, "row counts")?;
        let Some(frozen) = &mut self.frozen else { return Ok(()) };
        intact(frozen.origins.len() == task.width() && frozen.extents.len() == task.width(), "plan")?;
        intact(frozen.origins.iter().all(|origin| origin.abs() <= u64::MAX as f64), "origins")?;
        intact(frozen.extents.iter().all(|(low, high)| low <= high), "extents")?;
        intact((1..=seen).contains(&frozen.stride) && frozen.escapes <= seen << 10, "plan")?;
        frozen.tracker.restore(task)
    }
}

/// The retained rows that are complete for a task, and the origins of its columns.
pub(super) fn sample<'a>(task: &Task, retained: &'a Retained) -> (Sample<'a>, Vec<f64>) {
    let origins = retained.table.origins(retained.rows(), &task.axes);
    (retained.table.view(retained.rows(), &task.axes, &origins).complete(), origins)
}

fn is_trivial(task: &Task, retained: &Retained) -> bool {
    task.is_trivial(|axis| retained.table.columns[task.axes[axis]].is_constant(retained.rows()))
}

/// The first number of rows up to `limit` at which the estimator's partition changes shape, making its value jump.
fn next_resolution(task: &Task, rows: u64, limit: u64) -> u64 {
    let resolution = |rows: u64| {
        let scheme = task.query.estimator.as_ref()?.scheme(rows as usize, task.width())?;
        Some(scheme.resolution(rows as usize, task.width()))
    };
    let (mut same, mut changed) = (rows, limit);
    while changed - same > 1 {
        let middle = same.midpoint(changed);
        if resolution(middle) == resolution(rows) { same = middle } else { changed = middle }
    }
    changed
}
