//! Taking rows in steps, each of which ends where the data says that something is to be done.

use std::ops::Range;
use std::sync::Arc;

use super::budget::{Budget, STEP_ROWS};
use super::intake::{Arrivals, DOUBTED_ROWS};
use super::period::Position;
use super::problems::Problems;
use super::refresh::{Pending, Refresh};
use super::retained::Retained;
use super::retention::{Retention, Window};
use super::running::{Restart, RowCounts, RunningEstimate};
use super::schedule::{self, Need, Schedule};
use crate::numeric::random::Random;
use crate::plan::Problem;
use crate::runtime::{self, Deferred, parallel};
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
    /// For a time window that release 0.1.0 stored when full: the newest time that it had given up.
    pub truncated: Option<i64>,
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
            truncated: None,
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
            while !(self.step(arrivals, start) && self.position.seen == start) {}
            self.start_period();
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
                self.start_period();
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

    // Rows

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

        let retained = &self.retained;
        for_each(
            &mut self.estimates,
            &self.problems,
            added.len(),
            |estimate, problem| {
                let complete = match has_gaps {
                    true => table.count_complete(rows.clone(), &problem.axes),
                    false => rows.len(),
                };
                estimate.count(rows.len(), complete);
                estimate.add(problem, &retained.table, added.clone());
            },
        );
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
        if gone.len() > 0 {
            for_each(
                &mut self.estimates,
                &self.problems,
                gone.len(),
                |estimate, problem| {
                    estimate.remove(problem, gone);
                },
            );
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

        let step = self
            .position
            .now
            .zip(now)
            .map_or(0, |(before, now)| before.abs_diff(now));
        self.retained.set_back(step);
        self.truncated = self
            .truncated
            .map(|time| time.saturating_sub_unsigned(step));
        self.position.now = now;
    }

    /// The rows seen when the last period but one starts, if two start by `until`.
    fn last_period_but_one(&self, arrivals: &Arrivals, until: u64) -> Option<u64> {
        let period = self.retention.refresh_period()?;
        let last = arrivals.last_start(period, self.position, until)?;
        arrivals.last_start(period, self.position, last - 1)
    }

    // Refreshes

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

    fn stop(&mut self) {
        self.estimates.iter_mut().for_each(RunningEstimate::stop);
        self.pending = None;
    }

    /// Each estimate's need of a refresh.
    fn needs(&mut self) -> Vec<Option<Need>> {
        let rows = self.standing_for();
        let retained = &self.retained;
        for_each(
            &mut self.estimates,
            &self.problems,
            256,
            |estimate, problem| estimate.check(problem, retained, rows(&estimate.counts)),
        )
    }

    fn full_refresh_nanos(&self) -> f64 {
        schedule::refresh_nanos(&self.problems, self.estimates.len(), self.retained.len())
    }

    /// Refreshes the estimates that need it.
    fn check(&mut self) {
        let nanos = self.full_refresh_nanos();
        self.schedule
            .earn(self.position.seen, self.most_rows(), nanos);

        let mut needs = self.needs();
        if self.schedule.tokens < 1.0 {
            for need in &mut needs {
                need.take_if(|need| *need == Need::Drift);
            }
        }
        if let Some(need) = needs.iter().copied().max().flatten() {
            let members = (0..needs.len()).filter(|&index| needs[index].is_some());
            self.refresh(members.collect(), need, need == Need::Routine);
        }
        self.plan_check();
    }

    /// Refreshes every estimate that has enough rows, whatever its past.
    fn start_period(&mut self) {
        self.refresh_all(Need::Routine);
    }

    /// Estimates from the retained rows alone, after they were set from outside.
    pub(crate) fn start_afresh(&mut self) {
        self.stop();
        self.recount();
        self.refresh_all(Need::Start);
        self.settle();
    }

    /// Counts each estimate's retained rows.
    pub(crate) fn recount(&mut self) {
        let retained = &self.retained;
        for_each(
            &mut self.estimates,
            &self.problems,
            0,
            |estimate, problem| {
                estimate.counts.held = retained
                    .table
                    .count_complete(retained.rows(), &problem.axes)
                    as u64;
            },
        );
    }

    fn refresh_all(&mut self, need: Need) {
        let needs = self.needs();
        let has_rows =
            |&index: &usize| needs[index].is_some() || self.estimates[index].started.is_some();
        let members: Vec<usize> = (0..needs.len()).filter(has_rows).collect();
        if !members.is_empty() {
            self.refresh(members, need, false);
        }
        self.schedule.renew(self.full_refresh_nanos());
        self.plan_check();
    }

    /// Starts a refresh, unless one is pending that takes effect as soon. A later one gives way.
    fn refresh(&mut self, mut members: Vec<usize>, need: Need, is_steady: bool) {
        // A plain partition's value jumps at rows of its own, which a lag would blur.
        let is_plain = self
            .problems
            .typical
            .plain_scheme(self.retained.len())
            .is_some();
        let nanos = schedule::refresh_nanos(&self.problems, members.len(), self.retained.len());
        let lag = if is_plain {
            0
        } else {
            schedule::lag(need, nanos, self.most_rows())
        };
        let due = self.position.seen + lag;

        if let Some(later) = self.pending.take_if(|pending| pending.due > due) {
            members.extend(
                later
                    .members
                    .iter()
                    .filter(|&&index| self.estimates[index].started.is_some()),
            );
            members.sort_unstable();
            members.dedup();
        }
        if self.pending.is_some() {
            return;
        }
        self.schedule.tokens -= f64::from(need == Need::Drift);

        self.restart(&members, is_steady);
        let refresh = Deferred::new(Refresh {
            problems: self.problems.clone(),
            members: members.clone(),
            table: self.retained.to_table(),
        });
        self.pending = Some(Pending {
            due,
            members,
            refresh,
        });
        if lag == 0 {
            self.adopt_pending();
        }
    }

    fn restart(&mut self, members: &[usize], is_steady: bool) {
        let rows = self.standing_for();
        let is_member = |(index, _): &(usize, _)| members.binary_search(index).is_ok();
        let estimates = self.estimates.iter_mut().enumerate().filter(is_member);

        let restart = |(index, estimate): (usize, &mut RunningEstimate)| {
            let source = Restart {
                problems: &self.problems,
                retained: &self.retained,
                budget: self.budget,
                rows: rows(&estimate.counts),
                is_steady,
            };
            estimate.restart(&self.problems.get(index), source);
        };
        let nanos = (members.len() * self.retained.len()) as f64 * COUNTING_NANOS;
        parallel::run(nanos, || parallel::map(estimates, restart));
    }

    fn adopt_pending(&mut self) {
        if let Some(Pending {
            members, refresh, ..
        }) = self.pending.take()
        {
            for (place, index) in members.into_iter().enumerate() {
                self.estimates[index].adopt(&refresh, place);
            }
        }
    }

    fn plan_check(&mut self) {
        let seen = self.position.seen;
        self.schedule.plan(seen, self.most_rows(), &self.problems);

        // With no window, the row at which the rows will have grown enough is known.
        if self.retention.memory().is_none() && self.pending.is_none() {
            let fullest = self
                .estimates
                .iter()
                .max_by_key(|estimate| estimate.counts.given);
            if let Some(rows) = fullest.and_then(RunningEstimate::rows_until_due) {
                self.schedule.check_within(rows);
            }
        }
    }
}

/// Runs a task for each estimate, side by side if counting so many `rows` for each is worth it.
fn for_each<T: Send>(
    estimates: &mut [RunningEstimate],
    problems: &Problems,
    rows: usize,
    task: impl Fn(&mut RunningEstimate, &Problem) -> T + Sync,
) -> Vec<T> {
    if let [only] = estimates {
        return vec![task(only, &problems.typical)];
    }
    let nanos = (estimates.len() * rows) as f64 * COUNTING_NANOS;
    let run = |(index, estimate)| task(estimate, &problems.get(index));
    parallel::run(nanos, || {
        parallel::map(estimates.iter_mut().enumerate(), run)
    })
}
