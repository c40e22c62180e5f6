//! The rows that a stream holds, in order of arrival: all of them, or a random sample.
//!
//! Each method that lets rows go returns them, so that trackers can take them out of their counts.

use std::ops::Range;

use crate::error::{Result, intact};
use crate::numeric::random::{Random, absorb};
use crate::sample::Table;

/// The share of its rows that a full sample keeps. A large one can spare more, and so thins seldom.
const THINNING: f64 = 0.875;
const LARGE_THINNING: f64 = 0.75;
const LARGE_ROWS: usize = 1 << 17;
/// Rows that are thinned at a time, so that they stay in the cache.
const PIECE_ROWS: usize = 1 << 11;
/// One search for the rows that are about to expire serves for this share of a time window.
const SEARCHES_A_WINDOW: i64 = 64;

#[derive(Clone)]
pub(crate) struct Retained {
    pub table: Table,
    /// Earlier rows of the table have gone.
    start: usize,
    /// Ascending, and never empty. The last applies to new rows too.
    pub stretches: Vec<SampledStretch>,
    /// How often the sample has been thinned. Each thinning draws fresh random numbers.
    pub thinnings: u64,
    pub draws: Draws,
    /// Counts the times that rows other than the first have gone.
    pub edits: u64,
    horizon: Option<Horizon>,
}

/// Each row from number `first` to the next stretch has had the same chance of being held.
#[derive(Clone, Copy)]
pub(crate) struct SampledStretch {
    pub first: u64,
    pub rate: f64,
}

/// Which new rows a sample takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Draws {
    /// How many it is to pass before it takes the next.
    pub passing: u64,
    /// Of the last random number that it used.
    pub position: u64,
}

/// Every held row with a time up to `time` has a number below `number`.
#[derive(Clone, Copy)]
struct Horizon {
    time: i64,
    number: u64,
}

impl Retained {
    /// Rows that have each had the chance `rate`.
    pub fn new(table: Table, rate: f64, thinnings: u64) -> Self {
        Self {
            table,
            start: 0,
            stretches: vec![SampledStretch { first: 0, rate }],
            thinnings,
            draws: Draws::default(),
            edits: 0,
            horizon: None,
        }
    }

    pub fn rows(&self) -> Range<usize> {
        self.start..self.table.len()
    }

    pub fn len(&self) -> usize {
        self.rows().len()
    }

    pub fn numbers(&self) -> &[u64] {
        &self.table.numbers[self.start..]
    }

    /// How many of the rows have a number below this.
    pub fn count_before(&self, number: u64) -> usize {
        self.numbers().partition_point(|&held| held < number)
    }

    pub fn to_table(&self) -> Table {
        self.table.select(self.rows())
    }

    /// Gives back the memory that no held row takes.
    pub fn shrink(&mut self) {
        self.table = self.to_table();
        self.start = 0;
    }

    /// A new row's chance of being held.
    pub fn rate(&self) -> f64 {
        self.stretches[self.stretches.len() - 1].rate
    }

    /// The least chance that any held row has had.
    pub fn least_rate(&self) -> f64 {
        self.stretches
            .iter()
            .map(|stretch| stretch.rate)
            .fold(1.0, f64::min)
    }

    /// How many rows each held one stands for, on average.
    pub fn weight(&self) -> f64 {
        if self.stretches.len() == 1 || self.len() == 0 {
            return 1.0 / self.rate();
        }
        let stretches = self.stretch_rows().into_iter();
        let total: f64 = stretches
            .map(|(rows, stretch)| rows.len() as f64 / stretch.rate)
            .sum();
        total / self.len() as f64
    }

    /// Where in the table each stretch lies.
    fn stretch_rows(&self) -> Vec<(Range<usize>, SampledStretch)> {
        let place = |number| self.start + self.count_before(number);
        let ends = self.stretches[1..]
            .iter()
            .map(|next| next.first)
            .chain([u64::MAX]);
        let stretches = self.stretches.iter().zip(ends);
        stretches
            .map(|(&stretch, end)| (place(stretch.first)..place(end), stretch))
            .collect()
    }

    /// Gives each of these rows its chance, and returns where those that are held now lie.
    pub fn offer(&mut self, source: &Table, rows: Range<usize>, room: usize) -> Range<usize> {
        let added = if self.rate() == 1.0 {
            self.push(source, rows, room)
        } else {
            let drawn = self.draws.pick(rows, self.rate());
            self.push(source, drawn.iter().copied(), room)
        };

        if let Some(horizon) = &mut self.horizon
            && let Some(late) = added
                .clone()
                .rfind(|&row| self.table.times[row] <= horizon.time)
        {
            horizon.number = self.table.numbers[late] + 1;
        }
        added
    }

    fn push(
        &mut self,
        source: &Table,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        room: usize,
    ) -> Range<usize> {
        if self.table.len() + rows.len() > self.table.numbers.capacity() {
            self.table.forget_first(std::mem::take(&mut self.start));
            let needed = self.table.len() + rows.len();
            self.table
                .reserve((needed + needed / 2).min(room).max(needed));
        }

        let first = self.table.len();
        self.table.extend(source, rows);
        first..self.table.len()
    }

    /// Lets go of the rows with a number below this.
    pub fn expire_before(&mut self, number: u64) -> Table {
        let count = self
            .numbers()
            .iter()
            .take_while(|&&held| held < number)
            .count();
        self.start += count;
        self.table.select(self.start - count..self.start)
    }

    /// Lets go of the rows that are a whole `window` or more older than `now`.
    pub fn expire_older(&mut self, now: i64, window: i64) -> Table {
        let cutoff = now.saturating_sub(window);
        let horizon = match self.horizon.filter(|horizon| horizon.time >= cutoff) {
            Some(horizon) => horizon,
            None => self.horizon_at(cutoff.saturating_add(window / SEARCHES_A_WINDOW)),
        };
        self.horizon = Some(horizon);

        let times = &self.table.times;
        let candidates = self.start..self.start + self.count_before(horizon.number);
        let last = candidates.rev().find(|&row| times[row] <= cutoff);
        let touched = self.start..last.map_or(self.start, |last| last + 1);
        let (staying, leaving): (Vec<_>, Vec<_>) = touched.partition(|&row| times[row] > cutoff);

        // The few rows that stay among them move up, and the rest of the table is left alone.
        let gone = self.table.select(leaving.iter().copied());
        self.start += leaving.len();
        self.table.move_up(&staying, self.start);
        self.edits += u64::from(!staying.is_empty());
        self.drop_empty_stretches();
        gone
    }

    fn horizon_at(&self, time: i64) -> Horizon {
        let last = self.rows().rfind(|&row| self.table.times[row] <= time);
        Horizon {
            time,
            number: last.map_or(0, |row| self.table.numbers[row] + 1),
        }
    }

    /// Moves every row's time back with the clock, so that each keeps its age.
    pub fn set_back(&mut self, nanos: u64) {
        for time in &mut self.table.times {
            *time = time.saturating_sub_unsigned(nanos);
        }
        self.horizon = None;
    }

    /// Makes room in a full sample.
    pub fn thin(&mut self, random: Random) -> Table {
        let greatest = self
            .stretches
            .iter()
            .map(|stretch| stretch.rate)
            .fold(0.0, f64::max);
        let share = if self.len() < LARGE_ROWS {
            THINNING
        } else {
            LARGE_THINNING
        };
        self.thin_to(greatest * share, random)
    }

    /// Lowers every greater chance to `rate`.
    pub fn thin_to(&mut self, rate: f64, random: Random) -> Table {
        let gone = self.keep_by_chance(|stretch| rate / stretch.rate, random);
        for stretch in &mut self.stretches {
            stretch.rate = stretch.rate.min(rate);
        }
        self.stretches.dedup_by_key(|stretch| stretch.rate);
        self.draws = Draws::new(self.rate(), self.salted(random).branch(0));
        gone
    }

    /// Keeps each row with the chance `share`, and forgets that there were more.
    pub fn fade(&mut self, share: f64, random: Random) -> Table {
        self.keep_by_chance(|_| share, random)
    }

    /// Raises the chance of the rows from number `first` on, if a sample of the `most` rows is over
    /// half empty because they come more slowly than they did.
    pub fn relax(&mut self, first: u64, most: usize) {
        let rate = self.rate();
        let fitting = THINNING * most as f64 / (self.len() as f64 * self.weight());
        if rate < 1.0 && 2 * self.len() < most && fitting > rate {
            let rate = fitting.min(1.0);
            self.stretches.push(SampledStretch { first, rate });
            self.draws.passing = 0;
            self.drop_empty_stretches();
        }
    }

    fn keep_by_chance(&mut self, chance: impl Fn(&SampledStretch) -> f64, random: Random) -> Table {
        self.thinnings += 1;
        let random = self.salted(random);

        let mut gone = Table::empty(self.table.width());
        let mut kept = 0;

        for (rows, stretch) in self.stretch_rows() {
            let threshold = (chance(&stretch) * u64::MAX as f64) as u64;
            // Numbered among the held rows, which unlike the table's do not depend on batches.
            let stays = |row: usize| random.bits((row - self.start) as u64) <= threshold;

            for first in rows.clone().step_by(PIECE_ROWS) {
                let [staying, leaving] = partition(first..rows.end.min(first + PIECE_ROWS), stays);
                gone.extend(&self.table, leaving.iter().copied());
                self.table.move_down(&staying, kept);
                kept += staying.len();
            }
        }

        self.table.truncate(kept);
        self.start = 0;
        self.edits += 1;
        self.drop_empty_stretches();
        gone
    }

    /// Random numbers for this thinning. They depend on the last row too, or else streams over
    /// different days would all keep the same times of day.
    fn salted(&self, random: Random) -> Random {
        let mut key = [self.thinnings];
        if let Some(last) = self.rows().last() {
            for column in &self.table.columns {
                absorb(&mut key, &column.values[last..]);
            }
        }
        random.branch(key[0])
    }

    fn drop_empty_stretches(&mut self) {
        while self.stretches.len() > 1 && self.count_before(self.stretches[1].first) == 0 {
            self.stretches.remove(0);
            self.stretches[0].first = 0;
        }
    }

    /// Checks decoded stretches.
    pub fn check(&self) -> Result<()> {
        let is_chance = |stretch: &SampledStretch| (1e-18..=1.0).contains(&stretch.rate);
        intact(
            self.stretches
                .first()
                .is_some_and(|stretch| stretch.first == 0)
                && self.stretches.is_sorted_by_key(|stretch| stretch.first)
                && self.stretches.iter().all(is_chance)
                && self.thinnings < 1 << 53,
            "sample",
        )
    }
}

/// The rows that pass a test, and the rest. Each row is written to both lists, which spares a
/// branch that chance would decide.
fn partition(rows: Range<usize>, passes: impl Fn(usize) -> bool) -> [Vec<usize>; 2] {
    let mut passed = vec![0; rows.len()];
    let mut failed = vec![0; rows.len()];
    let mut count = 0;
    for (place, row) in rows.clone().enumerate() {
        passed[count] = row;
        failed[place - count] = row;
        count += usize::from(passes(row));
    }
    passed.truncate(count);
    failed.truncate(rows.len() - count);
    [passed, failed]
}

impl Draws {
    /// Starts on fresh random numbers.
    fn new(chance: f64, random: Random) -> Self {
        let mut draws = Self {
            passing: 0,
            position: random.bits(0),
        };
        draws.passing = draws.next_gap((-chance).ln_1p());
        draws
    }

    /// How many rows to pass, given the log of the chance of passing one: a geometric draw.
    #[inline]
    fn next_gap(&mut self, log_chance: f64) -> u64 {
        self.position = self.position.wrapping_add(1);
        (Random::new(0).uniform(self.position).ln() / log_chance) as u64
    }

    /// Picks each of these rows with the given chance. Only those that are picked cost any time.
    fn pick(&mut self, rows: Range<usize>, chance: f64) -> Vec<usize> {
        let log_chance = (-chance).ln_1p();
        let mut picked = Vec::with_capacity((2.0 * chance * rows.len() as f64) as usize);
        let mut next = self.passing.saturating_add(rows.start as u64);
        while next < rows.end as u64 {
            picked.push(next as usize);
            next = (next + 1).saturating_add(self.next_gap(log_chance));
        }
        self.passing = next - rows.end as u64;
        picked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(times: Vec<i64>) -> Retained {
        let values: Vec<f64> = times.iter().map(|&time| time as f64).collect();
        let table = Table::new(vec![values.into()], 0);
        Retained::new(Table { times, ..table }, 1.0, 0)
    }

    #[test]
    fn late_rows_expire_from_the_middle() {
        let mut retained = timed(vec![5, 9, 2, 8, 3, 10]);
        assert_eq!(retained.expire_older(10, 7).times, [2, 3]);
        assert_eq!(retained.numbers(), [0, 1, 3, 5]);
        assert_eq!(retained.to_table().columns[0].values, [5.0, 9.0, 8.0, 10.0]);
    }

    #[test]
    fn a_thinned_sample_still_stands_for_all_its_rows() {
        let mut retained = timed((0..40_000).collect());
        let gone = retained.thin_to(0.25, Random::new(0));
        assert_eq!(gone.len() + retained.len(), 40_000);
        assert!((retained.len() as f64 * retained.weight() - 40_000.0).abs() < 1500.0);
        assert!(retained.count_before(20_000).abs_diff(5000) < 250);
    }
}
