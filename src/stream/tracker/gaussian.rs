//! The mean, over blocks of consecutive rows, of the value that a Gaussian fit gives each block.
//!
//! One fit to all the rows would be simpler, but a few rows from another regime would wreck it
//! while they hardly move the true value. In blocks, each row counts for no more than its share.

use super::cells::is_entropy;
use crate::linalg::{Cholesky, Matrix, covariance, submatrix};
use crate::plan::Problem;
use crate::sample::Sample;
use crate::stream::retained::Retained;

/// The blocks to aim for at a refresh, and the fewest whose scatter can be judged.
const BLOCKS: usize = 64;
const LEAST_BLOCKS: usize = 4;
/// Blocks are made long enough for the rows to grow by this factor before room runs out.
const ROOM_TO_GROW: usize = 10;
/// The least rows of a block, in all and for each column.
const LEAST_ROWS: usize = 32;
const ROWS_A_COLUMN: usize = 8;
/// The cost of a row grows with the square of the columns.
const MOST_COLUMNS: usize = 64;
/// A column with less of its variance unexplained counts as having this much.
const LEAST_UNEXPLAINED: f64 = 1e-8;
/// A change counts if it is beyond so many of the standard errors that normal rows would not have.
const CHANCE_ERRORS: f64 = 4.0;

#[derive(Clone)]
pub(crate) struct GaussianBlocks {
    pub blocks: Vec<FinishedBlock>,
    pub block_rows: usize,
    pub max_blocks: usize,
    /// How much more the blocks' values vary than those of normal rows, as a variance for one row.
    pub excess_variance: f64,
    /// The mean at the refresh, and the rows that have been fitted since.
    pub base: f64,
    pub new_rows: u64,
    /// How far the mean has moved, or 0 if chance could explain that.
    pub change: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct FinishedBlock {
    /// It holds the rows from the end of the block before until this number.
    pub end: u64,
    /// NaN if a column is constant in it.
    pub value: f64,
}

impl GaussianBlocks {
    /// For the complete rows of those that are retained, unless a Gaussian fit does not suit them.
    pub fn new(
        problem: &Problem,
        sample: &Sample,
        retained: &Retained,
        max_blocks: usize,
    ) -> Option<Self> {
        let blocks = (max_blocks / ROOM_TO_GROW).clamp(LEAST_BLOCKS, BLOCKS);
        let block_rows = (sample.len() / blocks)
            .max(LEAST_ROWS)
            .max(ROWS_A_COLUMN * sample.width());
        let is_suited = problem.query.reference.is_none()
            && !problem.labels.contains(&true)
            && sample.width() <= MOST_COLUMNS
            && sample.len() >= LEAST_BLOCKS * block_rows;
        if !is_suited {
            return None;
        }

        let mut gaussian = Self {
            blocks: Vec::new(),
            block_rows,
            max_blocks,
            excess_variance: 0.0,
            base: 0.0,
            new_rows: 0,
            change: 0.0,
        };
        gaussian.fit(problem, sample);
        gaussian.base = gaussian.mean(retained);
        // For normal rows the variance is at most half the columns.
        gaussian.excess_variance = (gaussian.row_variance() - sample.width() as f64).max(0.0);
        gaussian.base.is_finite().then_some(gaussian)
    }

    /// The number of the first row that is in no block yet.
    pub fn end(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.end)
    }

    pub fn is_full(&self) -> bool {
        self.blocks.len() >= self.max_blocks
    }

    /// Takes the complete rows from [`Self::end`] on, and lets go of blocks whose rows have gone.
    pub fn extend(&mut self, problem: &Problem, later: &Sample, retained: &Retained) {
        let oldest = retained.numbers().first().copied().unwrap_or(u64::MAX);
        self.blocks.retain(|block| block.end > oldest);
        self.new_rows = self
            .new_rows
            .saturating_add(self.fit(problem, later) as u64);

        let change = self.mean(retained) - self.base;
        let held = retained.len() as f64;
        let error = (2.0 * self.excess_variance * self.new_rows as f64).sqrt() / held;
        self.change = if change.abs() > CHANCE_ERRORS * error {
            change
        } else {
            0.0
        };
    }

    /// Adds the whole blocks that there is room for, and returns their rows.
    fn fit(&mut self, problem: &Problem, rows: &Sample) -> usize {
        let room = self.max_blocks.saturating_sub(self.blocks.len());
        let count = room.min(rows.len() / self.block_rows);
        let terms = terms(problem);

        for start in (0..count).map(|block| block * self.block_rows) {
            let end = start + self.block_rows;
            let columns = rows.columns.iter().map(|column| &column[start..end]);
            self.blocks.push(FinishedBlock {
                end: rows.numbers[end - 1] + 1,
                value: value(&covariance(self.block_rows, columns), &terms),
            });
        }
        count * self.block_rows
    }

    /// Each block counts for those of its rows that are still held.
    fn mean(&self, retained: &Retained) -> f64 {
        let mut sum = 0.0;
        let mut total = 0.0;
        let mut start = 0;
        for block in &self.blocks {
            let end =
                start + count_before(&retained.numbers()[start..], block.end, self.block_rows);
            if block.value.is_finite() {
                sum += (end - start) as f64 * block.value;
                total += (end - start) as f64;
            }
            start = end;
        }
        sum / total
    }

    /// From the steps between blocks, which a change of regime hardly affects.
    fn row_variance(&self) -> f64 {
        let steps = self
            .blocks
            .windows(2)
            .map(|pair| pair[1].value - pair[0].value);
        let squares: Vec<f64> = steps
            .filter(|step| step.is_finite())
            .map(|step| step * step)
            .collect();
        self.block_rows as f64 * squares.iter().sum::<f64>() / (2 * squares.len().max(1)) as f64
    }
}

/// How many ascending numbers are below `end`. It is seldom more than `likely`, so the search of
/// those comes first, which stays in the cache.
fn count_before(numbers: &[u64], end: u64, likely: usize) -> usize {
    let is_near = numbers.get(likely).is_some_and(|&number| number >= end);
    let searched = if is_near { &numbers[..likely] } else { numbers };
    searched.partition_point(|&number| number < end)
}

/// The problem's value as a weighted sum of the entropies of some columns.
fn terms(problem: &Problem) -> Vec<(f64, Vec<usize>)> {
    let all = Vec::from_iter(0..problem.width());
    if is_entropy(problem) {
        return vec![(1.0, all)];
    }
    let margins = problem.sides.margins().into_iter();
    margins
        .map(|margin| (margin.weight as f64, margin.axes))
        .chain([(-1.0, all)])
        .collect()
}

/// The value of normal rows with this covariance, up to a constant. NaN if a column is constant.
fn value(covariance: &Matrix, terms: &[(f64, Vec<usize>)]) -> f64 {
    if (0..covariance.nrows()).any(|axis| !covariance[(axis, axis)].is_normal()) {
        return f64::NAN;
    }
    let entropy = |(weight, axes): &(f64, Vec<usize>)| {
        let own = submatrix(covariance, axes);
        weight * Cholesky::above(&own, |axis| LEAST_UNEXPLAINED * own[(axis, axis)]).log_volume(0)
    };
    terms.iter().map(entropy).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_has_the_information_of_its_correlation() {
        let x = vec![1.0, 1.0, -1.0, -1.0];
        let y = vec![1.4, -0.2, 0.2, -1.4];
        let terms = [(1.0, vec![0]), (1.0, vec![1]), (-1.0, vec![0, 1])];
        assert!((value(&covariance(4, [x, y]), &terms) + 0.5 * (1.0 - 0.36f64).ln()).abs() < 1e-12);
    }
}
