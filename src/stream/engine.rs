//! Taking rows in steps, each of which ends where the data says that something is to be done.

use std::ops::Range;
use std::sync::Arc;

use super::budget::{Budget, STEP_ROWS};
use super::intake::{Arrivals, DOUBTED_ROWS};
use super::period::Position;
use super::problems::Problems;
use super::refresh::Pending;
use super::retained::Retained;
use super::retention::Retention;
use super::running::{RowCounts, RunningEstimate};
use super::schedule::{Need, Schedule};
use super::window::Window;
use crate::numeric::random::Random;
use crate::plan::Problem;
use crate::runtime::{self, parallel};
use crate::sample::Table;

/// About what counting one row into one tracker takes.
pub(super) const COUNTING_NANOS: f64 = 15.0;
/// The most rows in one step, so that its buffers stay in the cache.
const MOST_STEP_ROWS: usize = 1 << 13;

#[derive(Clone)]
pub(crate) struct Engine {
    pub problems: Arc<Problems>,
    pub retention: Retention,
    pub budget: Budget,

    pub position: Position,
    pub retained: Retained,
    pub estimates: Vec<RunningEstimate>,
    pub schedule: Schedule,
    pub pending: Option<Pending>,
}

impl Engine {
    pub(super) fn new(problems: Problems, retention: Retention, budget: Budget) -> Self {
        let mut engine = Self {
            retention,
            budget,
            position: Position::default(),
            retained: Retained::new(Table::empty(problems.width), 1.0, 0),
            estimates: vec![RunningEstimate::default(); problems.len()],
            schedule: Schedule::default(),
            pending: None,
            problems: Arc::new(problems),
        };
        engine.plan_check();
        engine
    }

    pub(super) fn random(&self) -> Random {
        self.problems.typical.random()
    }

    /// Takes the arrivals until so many rows have been seen. [`Engine::settle`] must follow.
    pub(super) fn advance(&mut self, arrivals: &mut Arrivals, until: u64) {
        if until <= self.position.seen {
            return;
        }
        if std::mem::take(&mut arrivals.sets_back) {
            self.set_back(arrivals.clock[0]);
        }

        // A period owes nothing to those before the last, so their estimates can be passed over.
        if let Some(start) = self.last_period_but_one(arrivals, until) {
            self.stop();
            while self.position.seen < start {
                self.step(arrivals, start);
            }
            self.refresh_all(Need::Routine);
        }

        while self.position.seen < until {
            let due = self
                .pending
                .as_ref()
                .map_or(u64::MAX, |pending| pending.due);
            let starts_period = self.step(arrivals, until.min(due).min(self.schedule.next_check));
            if starts_period || self.position.seen == due {
                self.adopt_pending();
            }
            if starts_period {
                self.refresh_all(Need::Routine);
            } else if self.position.seen == self.schedule.next_check {
                self.check();
            }
        }
    }

    /// Waits for the refreshes that are in effect, and starts aside any that is pending.
    pub(crate) fn settle(&mut self) {
        self.estimates.iter_mut().for_each(RunningEstimate::settle);
        if let Some(pending) = &self.pending {
            pending.refresh.start();
        }
    }

    /// Takes some arrivals, up to `until` at most, and says whether the last starts a period.
    fn step(&mut self, arrivals: &mut Arrivals, until: u64) -> bool {
        runtime::poll();
        let free = self.make_room();
        let before = self.position;
        let first = arrivals.position(before.seen + 1);
        self.fade_until(first);

        // A step ends with the row that starts a refresh period, and before one at which rows fade.
        let refreshes = self.retention.refresh_period();
        let mut stop = until.min(before.seen + free as u64);
        if let Some(period) = refreshes {
            stop = arrivals.next_start(period, before, stop).unwrap_or(stop);
        }
        if let Some(period) = self.retention.fading_period() {
            stop = arrivals
                .next_start(period, first, stop)
                .map_or(stop, |start| start - 1);
        }

        self.position = arrivals.position(stop);
        let rows = arrivals.take_until(stop);
        self.take(&arrivals.table, rows);
        self.expire();

        let starts_period =
            refreshes.is_some_and(|period| period.starts_between(before, self.position) > 0);
        if starts_period {
            self.retained.relax(stop, self.budget.rows);
        }
        starts_period
    }

    /// Thins a full sample, and returns how many rows the next step may take.
    fn make_room(&mut self) -> usize {
        let step = (self.retained.len() / 4).clamp(STEP_ROWS, MOST_STEP_ROWS);
        if matches!(self.retention.window, Some(Window::Rows(_))) {
            return step;
        }

        while self.retained.len() >= self.budget.rows {
            let gone = self.retained.thin(self.random());
            self.remove(&gone);
        }
        step.min(self.budget.rows - self.retained.len())
    }

    fn take(&mut self, table: &Table, rows: Range<usize>) {
        let added = self.retained.offer(table, rows.clone(), self.budget.room);
        let has_gaps = self.problems.allow_gaps() && !table.is_complete_in(rows.clone());

        self.for_each(added.len(), |estimate, problem, retained| {
            let complete = match has_gaps {
                true => table.count_complete(rows.clone(), &problem.axes),
                false => rows.len(),
            };
            estimate.count(rows.len(), complete);
            estimate.add(problem, &retained.table, added.clone());
        });
    }

    /// Lets go of the rows that are outside the window.
    pub(super) fn expire(&mut self) {
        let Position { seen, now } = self.position;
        let gone = match (self.retention.window, now) {
            (Some(Window::Rows(_)), _) => self
                .retained
                .expire_before(seen.saturating_sub(self.budget.rows as u64)),
            (Some(Window::Nanos(nanos)), Some(now)) => self.retained.expire_older(now, nanos),
            (Some(Window::Nanos(_)), None) | (None, _) => return,
        };
        self.remove(&gone);
    }

    /// Lets go of the rows that fade by a later position.
    pub(super) fn fade_until(&mut self, later: Position) {
        let fading = self.retention.fading_period();
        let periods = fading.map_or(0, |period| period.starts_between(self.position, later));
        if periods > 0 {
            let gone = self
                .retained
                .fade(self.retention.share_left(periods), self.random());
            self.remove(&gone);
        }
    }

    fn remove(&mut self, gone: &Table) {
        let rows = gone.len();
        if rows > 0 {
            self.for_each(rows, |estimate, problem, _| estimate.remove(problem, gone));
        }
    }

    /// Follows the clock back. The rows keep their ages, unless they are so few that it was their
    /// own times that were wild.
    fn set_back(&mut self, now: Option<i64>) {
        if self.retained.len() < DOUBTED_ROWS {
            for estimate in &mut self.estimates {
                estimate.counts.dropped += estimate.counts.held;
            }
            let gone = self.retained.expire_before(u64::MAX);
            self.remove(&gone);
        }

        let Some((before, after)) = self.position.now.zip(now) else {
            return;
        };
        self.retained.set_back(before.abs_diff(after));
        self.position.now = now;
    }

    /// The rows seen when the last period but one starts, if two start by `until`.
    fn last_period_but_one(&self, arrivals: &Arrivals, until: u64) -> Option<u64> {
        let period = self.retention.refresh_period()?;
        let last = arrivals.last_start(period, self.position, until)?;
        arrivals.last_start(period, self.position, last - 1)
    }

    /// For an estimate's counts, the rows that its value stands for.
    pub(super) fn standing_for(&self) -> impl Fn(&RowCounts) -> u64 + Sync + use<> {
        let weight = self.retention.memory().map(|_| self.retained.weight());
        let seen = self.position.seen;
        move |counts| match weight {
            Some(weight) => seen.min((counts.held as f64 * weight).round() as u64),
            None => counts.given,
        }
    }

    /// The most rows that any estimate stands for.
    pub(super) fn most_rows(&self) -> u64 {
        let rows = self.standing_for();
        self.estimates
            .iter()
            .map(|estimate| rows(&estimate.counts))
            .max()
            .unwrap_or(0)
    }

    /// Counts each estimate's retained rows.
    pub(crate) fn recount(&mut self) {
        self.for_each(0, |estimate, problem, retained| {
            let held = retained
                .table
                .count_complete(retained.rows(), &problem.axes);
            estimate.counts.held = held as u64;
        });
    }

    /// Runs a task for each estimate, side by side if counting so many `rows` for each is worth it.
    pub(super) fn for_each<T: Send>(
        &mut self,
        rows: usize,
        task: impl Fn(&mut RunningEstimate, &Problem, &Retained) -> T + Sync,
    ) -> Vec<T> {
        if let [only] = &mut self.estimates[..] {
            return vec![task(only, &self.problems.typical, &self.retained)];
        }

        let nanos = (self.estimates.len() * rows) as f64 * COUNTING_NANOS;
        let estimates = self.estimates.iter_mut().enumerate();
        let run = |(index, estimate)| task(estimate, &self.problems.get(index), &self.retained);
        parallel::run(nanos, || parallel::map(estimates, run))
    }
}
