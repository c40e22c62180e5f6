//! One estimate of a stream, from refresh to refresh.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cells::CellTracker;
use super::neighbors::{NeighborTracker, Source};
use super::resume::RowCounts;
use super::retained::Retained;
use super::retention::{Budget, COLUMN_BYTES, TRACK_BYTES};
use crate::error::{Result, intact};
use crate::estimate::{Flag, Flags, Method};
use crate::estimator::Estimator;
use crate::methods::{Fit, Tracking};
use crate::numeric::lanes::{count_below, extent};
use crate::plan::{Measure, Problem};
use crate::runtime::parallel;
use crate::sample::Table;

/// Fewer rows are estimated afresh at each read, which takes microseconds.
const FOLLOWED_ROWS: u64 = 64;
/// A refresh is due when the rows have doubled or halved, and sooner below this many, where it is
/// cheap.
const CHEAP_ROWS: u64 = 1 << 12;

/// Refreshes for drift are earned at this rate for each `rows` new rows, and saved up while none is
/// needed. A sudden change is then followed closely, while a signal that never stops drifting
/// cannot make every row dear.
const DRIFT_RATE: f64 = 3.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Track {
    /// The complete rows that the estimate stands for.
    pub rows: u64,
    /// The rows ever left out of it.
    pub dropped: u64,
    /// The refreshes for drift that have been earned, and the row as of which.
    credit: (f64, u64),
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
    tracker: Tracker,
}

#[derive(Clone, Serialize, Deserialize)]
enum Tracker {
    Cells(CellTracker),
    Neighbors(NeighborTracker),
    Nothing,
}

impl Frozen {
    /// The statistic, now that the estimate stands for `rows` rows. `is_base` says that this is the
    /// refresh.
    fn statistic(
        &mut self,
        problem: &Problem,
        retained: &Retained,
        budget: Budget,
        rows: u64,
        is_base: bool,
    ) -> f64 {
        let source = Source {
            problem,
            retained,
            origins: &self.origins,
            stride: self.stride,
            allowance: budget.repairs,
        };
        match &mut self.tracker {
            Tracker::Cells(cells) => cells.statistic(rows as f64 / self.rows as f64, self.stride),
            Tracker::Neighbors(neighbors) if is_base => neighbors.base(&source),
            Tracker::Neighbors(neighbors) => neighbors.statistic(&source),
            Tracker::Nothing => f64::NAN,
        }
    }

    /// Whether the statistic is the estimate itself, so that the plan can never stop fitting.
    fn is_exact(&self) -> bool {
        matches!(&self.tracker, Tracker::Neighbors(neighbors) if neighbors.plan.exact)
    }

    fn has_drifted(&self, problem: &Problem, rows: u64, credit: f64) -> bool {
        let escaped = self.escapes > 8 * problem.width() as u64 + rows / 256;
        match &self.tracker {
            Tracker::Cells(cells) => {
                escaped
                    || cells.has_drifted(
                        self.base,
                        rows as f64 / self.rows as f64,
                        self.stride,
                        credit,
                    )
            }
            _ => escaped && !self.is_exact(),
        }
    }
}

impl Track {
    /// A track that has yet to be refreshed.
    pub fn with_counts(counts: &RowCounts) -> Self {
        Self {
            rows: counts.used,
            dropped: counts.dropped,
            ..Self::default()
        }
    }

    pub fn add(&mut self, problem: &Problem, table: &Table, rows: Range<usize>) {
        let count = table.count_complete(rows.clone(), &problem.axes) as u64;
        self.rows += count;
        self.dropped += rows.len() as u64 - count;
        let Some(frozen) = self.frozen.as_mut().filter(|_| count > 0) else {
            return;
        };
        let sample = table.view(rows, &problem.axes, &frozen.origins).complete();
        for (column, &(low, high)) in sample.columns.iter().zip(&frozen.extents) {
            let (below, through) = count_below(column, low, high);
            frozen.escapes += (below + column.len() - through) as u64;
        }
        if let Tracker::Cells(cells) = &mut frozen.tracker {
            cells.counter.add(&sample.views());
        }
    }

    pub fn remove(&mut self, problem: &Problem, table: &Table, rows: Range<usize>) {
        let count = table.count_complete(rows.clone(), &problem.axes) as u64;
        self.rows = self.rows.saturating_sub(count);
        if let Some(Frozen {
            tracker: Tracker::Cells(cells),
            origins,
            ..
        }) = self.frozen.as_mut().filter(|_| count > 0)
        {
            cells
                .counter
                .remove(&table.view(rows, &problem.axes, origins).complete().views());
        }
    }

    /// Stops counting until the next refresh.
    pub fn suspend(&mut self) {
        self.frozen
            .take_if(|frozen| matches!(frozen.tracker, Tracker::Cells(_)));
    }

    /// How many more rows are sure to make a refresh due.
    pub fn rows_until_due(&self) -> Option<u64> {
        self.frozen
            .as_ref()
            .map(|frozen| frozen.due.saturating_sub(self.rows))
    }

    /// Whether to refresh at row `seen`. A window's new era always does.
    pub fn calls_for_refresh(&mut self, problem: &Problem, seen: u64, new_era: bool) -> bool {
        if new_era {
            // A window is about to refresh anyway, so it saves nothing up.
            self.credit = (0.0, seen);
            return true;
        }
        let Some(frozen) = &self.frozen else {
            return self.rows >= FOLLOWED_ROWS;
        };
        if self.rows >= frozen.due || self.rows < frozen.rows / 2 {
            return true;
        }
        let credit = self.credit.0
            + DRIFT_RATE
                * (seen.saturating_sub(self.credit.1) as f64 / self.rows.max(1) as f64).min(1.0);
        let drifted = credit > 0.0 && frozen.has_drifted(problem, self.rows, credit);
        self.credit = (credit - f64::from(u8::from(drifted)), seen);
        drifted
    }

    pub fn refresh(&mut self, problem: &Problem, retained: &Retained, budget: Budget) {
        let earlier = self.frozen.take();
        if self.rows < FOLLOWED_ROWS || is_trivial(problem, retained) {
            return;
        }
        let sample = problem.sample(&retained.table, retained.rows());
        let (fit, tracking) = parallel::run(problem.nanos(sample.len()), || {
            let plan = problem.plan(&sample);
            (plan.fit(), plan.tracking())
        });
        let Fit {
            value,
            method,
            stride,
            flags,
            ..
        } = fit;
        if method == Method::Trivial {
            return;
        }
        let (rows, weight) = (self.rows, self.rows as f64 / sample.len() as f64);
        let mut tracker = match tracking {
            Tracking::Cells => Tracker::Cells(parallel::run(problem.nanos(sample.len()), || {
                CellTracker::new(problem, &sample, weight, stride, budget.cells)
            })),
            // A transform that has overflowed is of no use, and would not pass the checks of a
            // snapshot.
            Tracking::Neighbors(plan) if plan.transform.is_intact(problem.width()) => {
                Tracker::Neighbors(NeighborTracker::new(plan))
            }
            Tracking::Neighbors(_) | Tracking::Nothing => Tracker::Nothing,
        };
        let mut due = rows + if rows < CHEAP_ROWS { rows / 2 } else { rows };
        if matches!(&tracker, Tracker::Cells(cells) if cells.plain) && weight == 1.0 {
            due = next_resolution(problem, rows, due);
        }
        let origins = problem.origins(&retained.table, retained.rows());
        if let (
            Tracker::Neighbors(tracker),
            Some(Frozen {
                tracker: Tracker::Neighbors(earlier),
                ..
            }),
        ) = (
            &mut tracker,
            earlier.filter(|earlier| earlier.origins == origins),
        ) {
            tracker.succeed(earlier, problem);
        }
        let extents = sample.columns.iter().map(|column| extent(column)).collect();
        let mut frozen = Frozen {
            value,
            method,
            stride,
            flags,
            rows,
            due,
            origins,
            extents,
            escapes: 0,
            base: value,
            tracker,
        };
        if !frozen.is_exact() {
            frozen.base = frozen.statistic(problem, retained, budget, rows, true);
        }
        self.frozen = Some(frozen);
    }

    pub fn read(&mut self, problem: &Problem, retained: &Retained, budget: Budget) -> Fit {
        let afresh = || problem.fit(&problem.sample(&retained.table, retained.rows()));
        let Some(frozen) = self
            .frozen
            .as_mut()
            .filter(|_| self.rows >= FOLLOWED_ROWS && !is_trivial(problem, retained))
        else {
            return afresh();
        };
        let statistic = frozen.statistic(problem, retained, budget, self.rows, false);
        // Cells give minus an entropy, and so does the copula's graph for a dependence.
        let is_negated = match frozen.tracker {
            Tracker::Cells(_) => matches!(problem.query.measure, Measure::Entropy { .. }),
            _ => {
                problem.is_dependence()
                    && !matches!(problem.query.estimator, Some(Estimator::Ksg(_)))
            }
        };
        let change = if is_negated {
            frozen.base - statistic
        } else {
            statistic - frozen.base
        };
        let value = match (frozen.is_exact(), change.is_finite()) {
            (true, _) if statistic.is_nan() => return afresh(),
            (true, _) => statistic,
            (false, true) => frozen.value + change,
            (false, false) => frozen.value,
        };
        Fit {
            stride: frozen.stride,
            flags: frozen.flags,
            ..Fit::new(value, frozen.method)
        }
        .flagged(Flag::Ties, value.is_infinite())
    }

    /// About how long a read takes after so many more rows, given how long the one-shot procedure
    /// does.
    pub fn read_nanos(&self, retained: &Retained, rows: usize, one_shot: f64) -> f64 {
        match self.frozen.as_ref().map(|frozen| &frozen.tracker) {
            None => one_shot,
            Some(Tracker::Neighbors(neighbors)) => neighbors.read_nanos(retained, rows, one_shot),
            Some(_) => 2e3,
        }
    }

    pub fn nbytes(&self, problem: &Problem) -> usize {
        let tracker = match self.frozen.as_ref().map(|frozen| &frozen.tracker) {
            Some(Tracker::Cells(cells)) => cells.counter.nbytes(),
            Some(Tracker::Neighbors(neighbors)) => neighbors.nbytes(),
            _ => 0,
        };
        TRACK_BYTES + problem.width() * COLUMN_BYTES + tracker
    }

    /// Checks a decoded track and rebuilds what is not stored.
    pub fn restore(&mut self, problem: &Problem, seen: u64) -> Result<()> {
        intact(self.rows <= seen && self.dropped <= seen, "row counts")?;
        let Some(frozen) = &mut self.frozen else {
            return Ok(());
        };
        intact(
            frozen.origins.len() == problem.width() && frozen.extents.len() == problem.width(),
            "plan",
        )?;
        intact(
            frozen
                .origins
                .iter()
                .all(|origin| origin.abs() <= u64::MAX as f64),
            "origins",
        )?;
        intact(
            frozen.extents.iter().all(|(low, high)| low <= high),
            "extents",
        )?;
        intact(
            (1..=seen).contains(&frozen.stride) && frozen.escapes <= seen << 10,
            "plan",
        )?;
        match &mut frozen.tracker {
            Tracker::Cells(cells) => cells.restore(problem),
            Tracker::Neighbors(neighbors) => {
                let transform = &neighbors.plan.transform;
                let keeps_reference =
                    problem.query.reference.is_none() || transform.fence.is_none();
                intact(
                    problem.statistic().is_some()
                        && transform.is_intact(problem.width())
                        && keeps_reference,
                    "plan",
                )
            }
            Tracker::Nothing => Ok(()),
        }
    }
}

fn is_trivial(problem: &Problem, retained: &Retained) -> bool {
    problem
        .trivial_value(|axis| {
            retained.table.columns[problem.axes[axis]].is_constant(retained.rows())
        })
        .is_some()
}

/// The first number of rows up to `limit` at which the estimator's partition changes shape, making
/// its value jump.
fn next_resolution(problem: &Problem, rows: u64, limit: u64) -> u64 {
    let resolution = |rows: u64| {
        let scheme = problem
            .query
            .estimator
            .as_ref()?
            .scheme(rows as usize, problem.width())?;
        Some(scheme.resolution(rows as usize, problem.width()))
    };
    let (mut same, mut changed) = (rows, limit);
    while changed - same > 1 {
        let middle = same.midpoint(changed);
        if resolution(middle) == resolution(rows) {
            same = middle
        } else {
            changed = middle
        }
    }
    changed
}
