//! Feeding validated rows to the retained sample and the tracks, and refreshing at rows that the
//! data alone decides.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::retained::Retained;
use super::retention::{Budget, COLUMN_BYTES, Retention, Window};
use super::track::Track;
use crate::error::{Result, intact};
use crate::estimate::{Estimate, Flag};
use crate::numeric::random::Random;
use crate::plan::{Measure, Problem, Query};
use crate::runtime::{checkpoint, parallel};
use crate::sample::{Batch, Schema, Table};

/// The least and the most rows between two checks of the tracks.
const CHECK_ROWS: (u64, u64) = (16, 1 << 16);
/// Row numbers must be exact as floats.
pub(super) const MAX_SEEN: u64 = 1 << 53;
/// About what counting one row into one track takes.
const COUNTING_NANOS: f64 = 15.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Engine {
    /// The rows given, and so the number of the next one.
    pub seen: u64,
    /// The rows dropped before they reached any track.
    pub dropped: u64,
    pub next_check: u64,
    /// The newest time, and the time of the newest row that a full time window gave up.
    pub clock: Option<i64>,
    pub truncated: Option<i64>,
    pub retained: Retained,
    pub tracks: Vec<Track>,
    #[serde(skip)]
    pub setup: Setup,
}

/// What follows from the query and the schema.
#[derive(Clone, Default)]
pub(super) struct Setup {
    pub problems: Vec<Problem>,
    pub window: Option<Window>,
    pub budget: Budget,
}

impl Setup {
    pub fn new(query: &Query, schema: &Schema, retention: Retention) -> Result<Self> {
        let span = query
            .measure
            .embedding(&schema.widths())
            .map_or(0, |embedding| embedding.span());
        let mut setup = Self {
            problems: query.problems(schema)?,
            window: retention.window,
            budget: Budget::default(),
        };
        setup.budget = retention.budget(&setup.problems, setup.width(), span)?;
        Ok(setup)
    }

    fn width(&self) -> usize {
        self.problems
            .iter()
            .flat_map(|problem| &problem.axes)
            .max()
            .map_or(0, |axis| axis + 1)
    }
}

/// Validated rows on their way in.
pub(super) struct Arrivals {
    /// The rows that were not dropped.
    pub table: Table,
    /// The numbers of all the rows.
    pub numbers: Range<u64>,
    /// For a time window, the newest time as of each of those.
    pub clock: Vec<Option<i64>>,
}

impl Engine {
    pub fn new(setup: Setup) -> Self {
        let (retained, tracks) = (
            Retained::new(setup.width()),
            vec![Track::default(); setup.problems.len()],
        );
        let mut engine = Self {
            seen: 0,
            dropped: 0,
            next_check: 0,
            clock: None,
            truncated: None,
            retained,
            tracks,
            setup,
        };
        engine.schedule();
        engine
    }

    pub fn random(&self) -> Random {
        Random::new(self.setup.problems[0].query.seed)
    }

    pub fn take_all(&mut self, arrivals: &Arrivals) {
        self.advance(arrivals, arrivals.numbers.end);
    }

    /// Takes the arrivals up to row number `until`.
    pub fn advance(&mut self, arrivals: &Arrivals, until: u64) {
        let numbers = &arrivals.table.numbers;
        let mut start = numbers.partition_point(|&number| number < self.seen);
        while self.seen < until {
            checkpoint();
            // A new era's refresh depends on the rows alone, so all that comes before the last one
            // can be passed over.
            let new_era = self.last_era_start(arrivals, until);
            let stop = new_era.unwrap_or(until.min(self.next_check));
            if new_era.is_some() {
                self.tracks.iter_mut().for_each(Track::suspend);
            }
            if let Some(&clock) = arrivals
                .clock
                .get((stop - 1 - arrivals.numbers.start) as usize)
            {
                self.clock = clock;
            }
            let reach = numbers.len().min(start + (stop - self.seen) as usize);
            let end = start + numbers[start..reach].partition_point(|&number| number < stop);
            self.seen = stop;
            self.take(&arrivals.table, start..end);
            start = end;
            if new_era.is_some() || self.seen == self.next_check {
                self.refresh(new_era.is_some());
            }
        }
    }

    /// The rows seen when the last new era up to row `until` starts, if one does. An era is half a
    /// window, and starts with a refresh, so that nothing fitted to a glitch outlives it for long.
    fn last_era_start(&self, arrivals: &Arrivals, until: u64) -> Option<u64> {
        match self.setup.window? {
            Window::Rows(rows) => {
                Some(until - until % rows.div_ceil(2)).filter(|&start| start > self.seen)
            }
            Window::Nanos(_) => {
                let era = |clock| self.era(clock);
                let first = arrivals.numbers.start;
                let clocks =
                    &arrivals.clock[(self.seen - first) as usize..(until - first) as usize];
                let last = era(*clocks.last()?);
                (last != era(self.clock)).then(|| {
                    self.seen + 1 + clocks.partition_point(|&clock| era(clock) < last) as u64
                })
            }
        }
    }

    /// Adds rows, and lets go of those that are then outside the window.
    pub fn take(&mut self, table: &Table, rows: Range<usize>) {
        let budget = self.setup.budget;
        let (held, new) = (
            self.count_expired(&self.retained.table, self.retained.rows()),
            self.count_expired(table, rows.clone()),
        );
        let (mut gone, total) = (held + new, self.retained.rows().len() + rows.len());
        if self.setup.window.is_some() && total - gone > budget.rows {
            gone = total - budget.rows;
            let times = self.retained.table.times[self.retained.rows()]
                .iter()
                .chain(&table.times[rows.clone()]);
            self.truncated = times.copied().nth(gone - 1);
        }
        let expired = self.retained.expire(gone.min(self.retained.rows().len()));
        let stillborn = rows.start..rows.start + gone - expired.len();
        let step = |(track, problem): (&mut Track, &Problem)| {
            track.add(problem, table, rows.clone());
            track.remove(problem, table, stillborn.clone());
            track.remove(problem, &self.retained.table, expired.clone());
        };
        let tracks = self.tracks.iter_mut().zip(&self.setup.problems);
        parallel::map_if(
            tracks.len() > 1 && tracks.len() * rows.len() > 1 << 10,
            tracks,
            step,
        );
        match self.setup.window {
            Some(_) => self.retained.push(table, stillborn.end..rows.end, budget),
            None => self.retained.offer(table, rows, 1.0, budget, self.random()),
        }
    }

    /// How many of these rows are outside the window.
    fn count_expired(&self, table: &Table, rows: Range<usize>) -> usize {
        match self.setup.window {
            None => 0,
            Some(Window::Rows(_)) => {
                let oldest = self.seen.saturating_sub(self.setup.budget.rows as u64);
                table.numbers[rows]
                    .iter()
                    .take_while(|&&number| number < oldest)
                    .count()
            }
            Some(Window::Nanos(_)) => table.times[rows]
                .iter()
                .take_while(|&&time| !self.is_current(time))
                .count(),
        }
    }

    fn is_current(&self, time: i64) -> bool {
        !self.is_far_behind(time, self.clock)
    }

    /// Whether a time would be outside the time window at some clock.
    pub fn is_far_behind(&self, time: i64, clock: Option<i64>) -> bool {
        let (Some(Window::Nanos(nanos)), Some(now)) = (self.setup.window, clock) else {
            return false;
        };
        time != Batch::NO_TIME && now.saturating_sub(time) >= nanos
    }

    pub fn is_clock_in_doubt(&self) -> bool {
        self.retained.rows().len() < 2
    }

    /// Drops the rows of a time window, so that any time may come next.
    pub fn forget_clock(&mut self) {
        let rows = self.retained.expire(self.retained.rows().len());
        for (track, problem) in self.tracks.iter_mut().zip(&self.setup.problems) {
            track.remove(problem, &self.retained.table, rows.clone());
        }
        (self.clock, self.truncated, self.dropped) = (None, None, self.dropped + rows.len() as u64);
    }

    /// Refreshes every track, or only the stale ones.
    pub fn refresh(&mut self, all: bool) {
        let nanos = self.setup.problems[0].nanos(self.retained.rows().len());
        let tracks = self.tracks.iter_mut().zip(&self.setup.problems);
        let stale: Vec<_> = tracks
            .filter_map(|(track, problem)| {
                track
                    .calls_for_refresh(problem, self.seen, all)
                    .then_some((track, problem))
            })
            .collect();
        parallel::run(nanos * stale.len() as f64, || {
            parallel::map(stale, |(track, problem)| {
                track.refresh(problem, &self.retained, self.setup.budget)
            })
        });
        self.schedule();
    }

    /// Checks fall on multiples of a power of two, so two streams that come to hold the same rows
    /// fall into step.
    fn schedule(&mut self) {
        let fullest = self
            .tracks
            .iter()
            .max_by_key(|track| track.rows)
            .expect("a stream has a track");
        let next_multiple = |step: u64| (self.seen / step + 1) * step;
        // With few rows, chance hides a change that is a small share of them, and a check would
        // cost more than they do.
        let step = (fullest.rows / 8).min(2048).max(fullest.rows / 100);
        let mut next = next_multiple(1 << step.clamp(CHECK_ROWS.0, CHECK_ROWS.1).ilog2());
        match self.setup.window {
            Some(Window::Rows(rows)) => next = next.min(next_multiple(rows.div_ceil(2))),
            Some(Window::Nanos(_)) => {}
            None => {
                next = next.min(
                    self.seen.saturating_add(
                        fullest
                            .rows_until_due()
                            .unwrap_or(u64::MAX)
                            .max(CHECK_ROWS.0),
                    ),
                )
            }
        }
        self.next_check = next;
    }

    pub fn read(&mut self) -> Vec<Estimate> {
        let nanos = if self.tracks.len() == 1 {
            0.0
        } else {
            self.read_nanos(0)
        };
        let tracks = self.tracks.iter_mut().zip(&self.setup.problems);
        let read = |(track, problem): (&mut Track, &Problem)| {
            track
                .read(problem, &self.retained, self.setup.budget)
                .into_estimate(0, 0)
        };
        let estimates = if tracks.len() == 1 {
            tracks.map(read).collect()
        } else {
            parallel::run(nanos, || parallel::map(tracks, read))
        };
        self.report(estimates)
    }

    /// Makes one estimate for each track stand for the stream's rows.
    pub fn report(&self, mut estimates: Vec<Estimate>) -> Vec<Estimate> {
        let (sampled, truncated) = (
            self.retained.rate < 1.0,
            self.truncated.is_some_and(|time| self.is_current(time)),
        );
        for (estimate, track) in estimates.iter_mut().zip(&self.tracks) {
            estimate.flags = estimate
                .flags
                .with(Flag::Sampled, sampled)
                .with(Flag::Truncated, truncated);
            (estimate.n, estimate.dropped) = (track.rows, self.dropped + track.dropped);
        }
        estimates
    }

    /// About how long the one-shot procedure takes on the retained rows and so many more.
    pub fn refresh_nanos(&self, rows: usize) -> f64 {
        let held = (self.retained.rows().len() + rows).min(self.setup.budget.rows);
        self.setup.problems[0].nanos(held) * self.tracks.len() as f64
    }

    pub fn counting_nanos(&self, rows: usize) -> f64 {
        rows as f64 * self.tracks.len() as f64 * COUNTING_NANOS
    }

    /// Whether so many more rows, up to this time, could bring a refresh.
    pub fn may_refresh(&self, rows: usize, newest: Option<i64>) -> bool {
        self.seen + rows as u64 >= self.next_check || self.era(newest) > self.era(self.clock)
    }

    /// Which half of a time window, counted from the epoch, a time is in.
    fn era(&self, time: Option<i64>) -> Option<i64> {
        let Some(Window::Nanos(nanos)) = self.setup.window else {
            return None;
        };
        Some(time?.div_euclid(nanos - nanos / 2))
    }

    /// About how long a read takes after so many more rows.
    pub fn read_nanos(&self, rows: usize) -> f64 {
        let one_shot = self.refresh_nanos(rows) / self.tracks.len() as f64;
        self.tracks
            .iter()
            .map(|track| track.read_nanos(&self.retained, rows, one_shot))
            .sum()
    }

    pub fn nbytes(&self) -> usize {
        let tracks: usize = self
            .tracks
            .iter()
            .zip(&self.setup.problems)
            .map(|(track, problem)| track.nbytes(problem))
            .sum();
        tracks + self.retained.table.width() * COLUMN_BYTES + self.retained.table.nbytes()
    }

    /// Checks a decoded engine and rebuilds what is not stored.
    pub fn restore(&mut self, setup: Setup) -> Result<()> {
        let (table, timed) = (
            &self.retained.table,
            matches!(setup.window, Some(Window::Nanos(_))),
        );
        intact(
            table.is_intact(setup.width(), timed) && table.len() <= setup.budget.rows,
            "rows",
        )?;
        intact(
            self.seen < MAX_SEEN
                && self.dropped <= self.seen
                && table.numbers.last() < Some(&self.seen),
            "row counts",
        )?;
        intact(
            (self.seen + 1..=self.seen + CHECK_ROWS.1).contains(&self.next_check),
            "schedule",
        )?;
        intact(table.times.last() <= self.clock.as_ref(), "times")?;
        intact(
            setup.problems[0].query.measure == (Measure::Pairwise {}) || table.is_complete(),
            "rows",
        )?;
        let (rate, thinnings) = (self.retained.rate, self.retained.thinnings);
        intact(
            rate > 0.0
                && rate <= 1.0
                && thinnings < MAX_SEEN
                && self.tracks.len() == setup.problems.len(),
            "sample",
        )?;
        self.tracks
            .iter_mut()
            .zip(&setup.problems)
            .try_for_each(|(track, problem)| track.restore(problem, self.seen))?;
        self.setup = setup;
        Ok(())
    }
}
