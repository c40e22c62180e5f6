//! One estimate of a stream, from refresh to refresh.

use std::ops::Range;

use super::budget::{Budget, ESTIMATE_BYTES};
use super::neighbors::{NeighborCache, Source};
use super::period::first_passing;
use super::problems::Problems;
use super::refresh::{Outcome, Refresh};
use super::retained::Retained;
use super::schedule::{self, FOLLOWED_ROWS, Need};
use super::tracker::{Outlook, Tracker};
use crate::estimate::{Flag, Flags};
use crate::methods::Fit;
use crate::plan::Problem;
use crate::runtime::Deferred;
use crate::sample::Table;

/// About how long a read of cells takes.
const CELL_READ_NANOS: f64 = 2e3;

#[derive(Clone, Default)]
pub(crate) struct RunningEstimate {
    pub counts: RowCounts,
    /// `None` while there are too few rows to follow.
    pub started: Option<Started>,
    pub anchor: CurrentRefresh,
    /// The change from the anchor's rows to those of the refresh that is pending, if one is.
    pub carried: f64,
    pub tracker: Option<Box<Tracker>>,
    pub cache: Option<Box<NeighborCache>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct RowCounts {
    /// The complete rows that have ever come.
    pub given: u64,
    /// Those that are retained.
    pub held: u64,
    /// The rows that this estimate left out, besides those that the intake did.
    pub dropped: u64,
}

/// How things stood when the latest refresh started.
#[derive(Clone, Copy)]
pub(crate) struct Started {
    pub rows: u64,
    /// The rows at which the next is due.
    pub due: u64,
    /// Whether constant columns settled the value.
    pub is_trivial: bool,
}

/// The refresh that is in effect.
#[derive(Clone, Default)]
pub(crate) enum CurrentRefresh {
    #[default]
    None,
    /// A place among the outcomes of a refresh. A later one in the same batch may spare its work.
    Awaited(Deferred<Refresh>, usize),
    Ready(Outcome),
}

impl RunningEstimate {
    /// Counts so many `rows` that have come, whether or not they are retained.
    pub(super) fn count(&mut self, rows: usize, complete: usize) {
        self.counts.given += complete as u64;
        self.counts.dropped += (rows - complete) as u64;
    }

    pub(super) fn add(&mut self, problem: &Problem, table: &Table, rows: Range<usize>) {
        self.counts.held += match &mut self.tracker {
            Some(tracker) => tracker.add(problem, table, rows),
            None => table.count_complete(rows, &problem.axes),
        } as u64;
    }

    pub(super) fn remove(&mut self, problem: &Problem, gone: &Table) {
        self.counts.held -= match &mut self.tracker {
            Some(tracker) => tracker.remove(problem, gone),
            None => gone.count_complete(0..gone.len(), &problem.axes),
        } as u64;
    }

    /// Forgets all that was fitted.
    pub(super) fn stop(&mut self) {
        *self = Self {
            counts: self.counts,
            ..Self::default()
        };
    }

    /// Whether it should be refreshed, now that it stands for so many `rows`.
    pub(super) fn check(
        &mut self,
        problem: &Problem,
        retained: &Retained,
        rows: u64,
    ) -> Option<Need> {
        if rows < FOLLOWED_ROWS {
            self.stop();
            return None;
        }
        let is_trivial = is_trivial(problem, retained);
        let Some(started) = self
            .started
            .filter(|started| started.is_trivial == is_trivial)
        else {
            self.stop();
            return Some(Need::Start);
        };

        let mut is_due = rows >= started.due || rows < started.rows / 2;
        if let Some(tracker) = &mut self.tracker {
            tracker.catch_up(problem, retained);
            if !is_trivial && tracker.has_drifted(problem, self.counts.held) {
                return Some(Need::Drift);
            }
            is_due |= tracker.is_full();
        }
        is_due.then_some(Need::Routine)
    }

    /// How many more rows make a refresh due, if none leave.
    pub(super) fn rows_until_due(&self) -> Option<u64> {
        self.started?.due.checked_sub(self.counts.given)
    }

    /// Measures change from the rows held now, which a refresh is about to freeze.
    pub(super) fn restart(&mut self, problem: &Problem, source: Restart) {
        let Restart {
            problems,
            retained,
            budget,
            rows,
            past,
        } = source;
        let earlier = self.tracker.take();
        self.carried += earlier.as_ref().map_or(0.0, |tracker| tracker.change());
        self.tracker = budget
            .cells
            .and_then(|cells| Tracker::new(problem, retained, cells, earlier, past).map(Box::new));

        let mut due = schedule::next_refresh(rows, problems, self.tracker.is_some());
        if retained.rate() == 1.0 && problem.plain_scheme(rows as usize).is_some() {
            due = next_resolution(problem, rows);
        }
        self.started = Some(Started {
            rows,
            due,
            is_trivial: is_trivial(problem, retained),
        });
    }

    /// Puts the refresh that it last restarted for into effect.
    pub(super) fn adopt(&mut self, refresh: &Deferred<Refresh>, place: usize) {
        if self.started.is_some() {
            self.anchor = CurrentRefresh::Awaited(refresh.clone(), place);
            self.carried = 0.0;
        }
    }

    /// Waits for the refresh that is in effect.
    pub(super) fn settle(&mut self) {
        if let CurrentRefresh::Awaited(refresh, place) = &self.anchor {
            self.anchor = CurrentRefresh::Ready(refresh.wait()[*place].clone());
        }
    }

    /// The current value. The estimate must be settled.
    pub(super) fn read(&mut self, problem: &Problem, retained: &Retained, budget: Budget) -> Fit {
        let is_trivial = is_trivial(problem, retained);
        let is_valid = self
            .started
            .is_some_and(|started| started.is_trivial == is_trivial);
        let is_followed = is_valid && self.counts.held >= FOLLOWED_ROWS.min(budget.rows as u64 / 2);

        let followed = is_followed.then(|| self.followed(problem, retained, budget, is_trivial));
        followed.flatten().unwrap_or_else(|| {
            problem.fit(&problem.sample_to_fit(&retained.table, retained.rows()))
        })
    }

    fn followed(
        &mut self,
        problem: &Problem,
        retained: &Retained,
        budget: Budget,
        is_trivial: bool,
    ) -> Option<Fit> {
        let CurrentRefresh::Ready(Outcome { fit, neighbors }) = &self.anchor else {
            return None;
        };
        if is_trivial {
            return Some(*fit);
        }

        let value = if let Some(sum) = neighbors {
            let source = Source {
                problem,
                retained,
                sum,
                allowance: budget.repairs,
            };
            self.cache
                .get_or_insert_default()
                .value(&source, fit.value)?
        } else {
            fit.value
                + self.carried
                + self
                    .tracker
                    .as_ref()
                    .map_or(0.0, |tracker| tracker.change())
        };

        let has_constant = (0..problem.width()).any(|axis| is_constant(problem, retained, axis));
        let lasting = fit.flags.iter().filter(|&flag| flag != Flag::Constant);
        let flags = lasting.fold(Flags::default(), |flags, flag| flags.with(flag, true));
        let fit = Fit {
            value,
            flags,
            ..*fit
        };
        Some(
            fit.flagged(Flag::Constant, has_constant)
                .flagged(Flag::Ties, value.is_infinite()),
        )
    }

    /// About how long a read takes after so many more rows, given the one-shot procedure's time.
    pub(super) fn read_nanos(&self, retained: &Retained, rows: usize, one_shot: f64) -> f64 {
        let CurrentRefresh::Ready(outcome) = &self.anchor else {
            return one_shot;
        };
        match (&outcome.neighbors, &self.cache) {
            (None, _) => CELL_READ_NANOS,
            (Some(_), None) => 2.0 * one_shot,
            (Some(_), Some(cache)) => cache.read_nanos(retained, rows, one_shot),
        }
    }

    pub(super) fn nbytes(&self) -> usize {
        let neighbors = match &self.anchor {
            CurrentRefresh::Ready(outcome) => outcome.neighbors.as_ref(),
            CurrentRefresh::None | CurrentRefresh::Awaited(..) => None,
        };
        ESTIMATE_BYTES
            + neighbors.map_or(0, |sum| sum.plan.transform.nbytes())
            + self.tracker.as_ref().map_or(0, |tracker| tracker.nbytes())
            + self.cache.as_ref().map_or(0, |cache| cache.nbytes())
    }
}

/// What an estimate restarts from.
#[derive(Clone, Copy)]
pub(super) struct Restart<'a> {
    pub problems: &'a Problems,
    pub retained: &'a Retained,
    pub budget: Budget,
    /// The rows that it stands for.
    pub rows: u64,
    pub past: Outlook,
}

fn is_constant(problem: &Problem, retained: &Retained, axis: usize) -> bool {
    retained.table.columns[problem.axes[axis]].is_constant(retained.rows())
}

fn is_trivial(problem: &Problem, retained: &Retained) -> bool {
    problem
        .trivial_value(|axis| is_constant(problem, retained, axis))
        .is_some()
}

/// The rows at which a plain estimator's partition next changes shape, making its value jump, or at
/// which it is due anyway.
fn next_resolution(problem: &Problem, rows: u64) -> u64 {
    let resolution = |rows: u64| {
        let scheme = problem.plain_scheme(rows as usize)?;
        Some(scheme.resolution(rows as usize, problem.width()))
    };
    first_passing(rows, rows + rows / 2, |later| {
        resolution(later) != resolution(rows)
    })
}
