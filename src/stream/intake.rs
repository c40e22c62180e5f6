//! From validated columns to numbered, embedded rows that are known to be usable.

use std::ops::Range;

use super::clock::{Clock, Tick};
use super::lags::LagBuffer;
use super::period::{Period, Position, first_passing};
use super::retention::Retention;
use crate::numeric::random::Random;
use crate::sample::{Batch, Table};

/// The most rows that wait to see whether the clock moves to them.
pub(super) const DOUBTED_ROWS: usize = 16;

/// Rows on their way in, during which the clock does not go back.
#[derive(Default)]
pub(super) struct Arrivals {
    /// The rows that were not dropped. It may start with earlier ones that were in doubt.
    pub table: Table,
    /// The numbers of all the rows.
    pub numbers: Range<u64>,
    /// What any clock showed after each of those.
    pub clock: Vec<Option<i64>>,
    /// Whether the first of them set the clock back.
    pub sets_back: bool,
    /// How many rows of the table have been taken.
    pub taken: usize,
}

impl Arrivals {
    pub fn untimed(table: Table, numbers: Range<u64>) -> Self {
        Self {
            table,
            numbers,
            ..Self::default()
        }
    }

    /// The position once `seen` rows have been given, of which the last is one of these.
    pub fn position(&self, seen: u64) -> Position {
        let last = (seen - 1 - self.numbers.start) as usize;
        Position {
            seen,
            now: self.clock.get(last).copied().flatten(),
        }
    }

    /// The rows seen when the first period after that of `from` starts, if that is by `until`.
    pub fn next_start(&self, period: Period, from: Position, until: u64) -> Option<u64> {
        let has_started = |seen| period.starts_between(from, self.position(seen)) > 0;
        (until > from.seen && has_started(until))
            .then(|| first_passing(from.seen, until, has_started))
    }

    /// The same for the last period that starts by `until`.
    pub fn last_start(&self, period: Period, from: Position, until: u64) -> Option<u64> {
        if until <= from.seen {
            return None;
        }
        let last = period.index(self.position(until));
        let has_started = |seen| period.index(self.position(seen)) == last;
        (last > period.index(from)).then(|| first_passing(from.seen, until, has_started))
    }

    /// The next rows of the table, up to that position.
    pub fn take_until(&mut self, seen: u64) -> Range<usize> {
        let start = self.taken;
        self.taken += self.table.numbers[start..].partition_point(|&number| number < seen);
        start..self.taken
    }
}

#[derive(Clone)]
pub(crate) struct StreamIntake {
    /// `None` for a measure with no lags.
    pub lags: Option<LagBuffer>,
    pub clock: Clock,
    /// The latest rows, if they are all too far from the clock. They count as dropped.
    pub doubted: Table,
    /// The rows that no estimate could use.
    pub dropped: u64,
    /// Whether a row with a gap is still of use.
    pub allows_gaps: bool,
}

impl StreamIntake {
    /// The rows whose past is known and that have the values they need. `groups` may be empty.
    pub(super) fn usable(&mut self, mut rows: Table, groups: &[f64]) -> Table {
        for row in 0..rows.times.len() {
            if rows.times[row] == Batch::NO_TIME {
                rows.blank(row);
            }
        }
        if let Some(lags) = &mut self.lags {
            rows = lags.embed(rows, groups);
        }
        self.without_gaps(rows)
    }

    pub(super) fn without_gaps(&mut self, rows: Table) -> Table {
        let given = rows.len();
        let rows = if self.allows_gaps {
            rows.not_blank()
        } else {
            rows.complete()
        };
        self.dropped += (given - rows.len()) as u64;
        rows
    }

    /// Puts the `times` of some rows to the clock, from number `first` on. Each jump of the clock
    /// starts a new part.
    pub(super) fn timed(
        &mut self,
        usable: &Table,
        first: u64,
        times: &[i64],
        retention: Retention,
        random: Random,
    ) -> Vec<Arrivals> {
        let reach = retention.reach();
        let mut parts = Vec::new();
        let mut part = Arrivals::untimed(Table::empty(usable.width()), first..first);
        let mut kept = Vec::with_capacity(usable.len());
        let mut rows = (0..usable.len()).peekable();

        for (number, &time) in (first..).zip(times) {
            let row = rows.next_if(|&row| usable.numbers[row] == number);
            if time != Batch::NO_TIME {
                let tick = self.clock.tick(time, reach);
                if tick == Tick::SetBack || (tick == Tick::Leaped && self.doubted.len() > 0) {
                    part.table.extend(usable, kept.iter().copied());
                    kept.clear();
                    let mut next = Arrivals::untimed(self.vindicate(reach.behind), number..number);
                    next.sets_back = tick == Tick::SetBack;
                    parts.push(std::mem::replace(&mut part, next));
                }

                if self.is_near(time, reach.behind) {
                    self.doubted.forget_first(self.doubted.len());
                    let has_faded = self.has_faded(time, retention, random.uniform(number));
                    kept.extend(row.filter(|_| !has_faded));
                } else if let Some(row) = row {
                    self.doubt(usable, row);
                }
            }
            part.numbers.end += 1;
            part.clock.push(self.clock.now);
        }

        part.table.extend(usable, kept.iter().copied());
        parts.push(part);
        parts
    }

    fn is_near(&self, time: i64, distance: u64) -> bool {
        self.clock
            .now
            .is_some_and(|now| now.abs_diff(time) < distance)
    }

    /// A late row has missed some fading, and goes through it now.
    fn has_faded(&self, time: i64, retention: Retention, draw: f64) -> bool {
        let Some(period) = retention.fading_period() else {
            return false;
        };
        let at = |now| Position { seen: 0, now };
        let missed = period.starts_between(at(Some(time)), at(self.clock.now));
        missed > 0 && draw > retention.share_left(missed)
    }

    fn doubt(&mut self, usable: &Table, row: usize) {
        self.dropped += 1;
        self.doubted
            .forget_first(usize::from(self.doubted.len() >= DOUBTED_ROWS));
        self.doubted.reserve(DOUBTED_ROWS);
        self.doubted.extend(usable, row..row + 1);
    }

    /// The doubted rows that the clock has just come near.
    fn vindicate(&mut self, distance: u64) -> Table {
        let is_near = |&row: &usize| self.is_near(self.doubted.times[row], distance);
        let rows = self.doubted.select((0..self.doubted.len()).filter(is_near));

        self.doubted.forget_first(self.doubted.len());
        self.dropped -= rows.len() as u64;
        rows
    }

    pub(super) fn nbytes(&self) -> usize {
        self.lags.as_ref().map_or(0, LagBuffer::nbytes) + self.doubted.nbytes()
    }
}
