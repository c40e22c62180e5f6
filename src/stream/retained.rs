//! The rows that a stream holds: all of them, the newest, or a uniform sample.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::retention::Budget;
use crate::numeric::lanes::vectorized;
use crate::numeric::random::{Random, absorb};
use crate::sample::Table;

/// The share of its rows that a full sample keeps.
const THINNING: f64 = 0.875;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Retained {
    pub table: Table,
    /// Earlier rows of the table have expired.
    #[serde(skip)]
    start: usize,
    /// Every row so far has had this chance of being held.
    pub rate: f64,
    /// How often the sample has been thinned. Each thinning draws fresh random numbers.
    pub thinnings: u64,
}

impl Retained {
    pub fn new(width: usize) -> Self {
        Self {
            table: Table::empty(width),
            start: 0,
            rate: 1.0,
            thinnings: 0,
        }
    }

    pub fn rows(&self) -> Range<usize> {
        self.start..self.table.len()
    }

    /// Lets the oldest rows go, and returns where they stay in the table until the next change.
    pub fn expire(&mut self, count: usize) -> Range<usize> {
        self.start += count;
        self.start - count..self.start
    }

    pub fn compact(&mut self) {
        self.table.forget_first(std::mem::take(&mut self.start));
    }

    /// Holds all these rows, which the budget must allow.
    pub fn push(
        &mut self,
        source: &Table,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        budget: Budget,
    ) {
        if self.table.len() + rows.len() > self.table.numbers.capacity() {
            self.compact();
            let needed = self.table.len() + rows.len();
            self.table
                .reserve((needed + needed / 2).min(budget.room).max(needed));
        }
        self.table.extend(source, rows);
    }

    /// Gives each of these rows the current chance in all, and lowers that whenever the sample is
    /// full. They have already survived a draw with the chance `survived`.
    pub fn offer(
        &mut self,
        source: &Table,
        mut rows: Range<usize>,
        survived: f64,
        budget: Budget,
        random: Random,
    ) {
        if self.rate == 1.0 && self.table.len() + rows.len() <= budget.rows {
            return self.push(source, rows, budget);
        }
        loop {
            let drawn = draw(source, rows.clone(), self.rate / survived, random);
            let free = budget.rows - self.table.len();
            self.push(source, drawn.iter().copied().take(free), budget);
            let Some(&waiting) = drawn.get(free) else {
                return;
            };
            self.thin(self.rate * THINNING, random);
            rows.start = waiting;
        }
    }

    /// Lowers every row's chance to `rate`.
    fn thin(&mut self, rate: f64, random: Random) {
        self.thinnings += 1;
        let kept = draw(
            &self.table,
            self.rows(),
            rate / self.rate,
            random.branch(self.thinnings),
        );
        self.table.keep(&kept);
        (self.start, self.rate) = (0, rate);
    }
}

/// Picks each row with the given chance. The row's values enter the draw, or else streams over
/// different days would all keep the same times of day.
fn draw(table: &Table, rows: Range<usize>, chance: f64, random: Random) -> Vec<usize> {
    let mut keys = table.numbers[rows.clone()].to_vec();
    vectorized!(_ => for key in &mut keys {
        *key = random.bits(*key);
    });
    table
        .columns
        .iter()
        .for_each(|column| absorb(&mut keys, &column.values[rows.clone()]));
    let threshold = (chance * u64::MAX as f64) as u64;
    let (mut drawn, mut count) = (vec![0; rows.len()], 0);
    for (row, key) in rows.zip(keys) {
        drawn[count] = row;
        count += usize::from(key <= threshold);
    }
    drawn.truncate(count);
    drawn
}
