//! How often each distinct row of a sample occurs.
//!
//! Shannon measures take Grassberger's stand-in for the log of a count, which makes count × log
//! nearly unbiased for any row that is expected more than once.

use super::fit::renyi_mean;
use crate::numeric::special::digamma;
use crate::sample::Sample;
use crate::stats::DistinctRows;

/// The distinct rows of a sample, with their counts.
pub(super) struct Frequencies {
    pub distinct: DistinctRows,
    /// One row of each.
    pub examples: Sample<'static>,
}

impl Frequencies {
    pub fn new(sample: &Sample) -> Self {
        let distinct = DistinctRows::new(&sample.keys());
        Self {
            examples: sample.select(&distinct.firsts),
            distinct,
        }
    }

    pub fn log_share(&self, count: usize, alpha: f64) -> f64 {
        // Grassberger's G(n) is log 2 + ψ(⌊n / 2⌋ + 1/2),
        // and ψ(m + 1/2) = 2 ψ(2m) - ψ(m) - 2 log 2.
        let log = |count: usize| match count / 2 {
            _ if alpha != 1.0 => (count as f64).ln(),
            0 => digamma(1) - std::f64::consts::LN_2,
            half => 2.0 * digamma(2 * half) - digamma(half) - std::f64::consts::LN_2,
        };
        log(count) - log(self.distinct.sets.len())
    }

    pub fn log_shares(&self, alpha: f64) -> Vec<f64> {
        let counts = self.distinct.counts.iter();
        counts.map(|&count| self.log_share(count, alpha)).collect()
    }

    /// For each distinct row, how many rows match it on some axes.
    pub fn margin_counts(&self, axes: &[usize]) -> Vec<usize> {
        let margin = self.examples.distinct_rows(axes);
        let mut totals = vec![0; margin.counts.len()];
        for (&set, count) in margin.sets.iter().zip(&self.distinct.counts) {
            totals[set as usize] += count;
        }
        let sets = margin.sets.iter();
        sets.map(|&set| totals[set as usize]).collect()
    }

    /// The rows that have no duplicate.
    pub fn singletons(&self) -> usize {
        let counts = self.distinct.counts.iter();
        counts.filter(|&&count| count == 1).count()
    }

    /// All the rows again, in an order that owes nothing to the one that they came in.
    pub fn in_order_of_hash(&self) -> Sample<'static> {
        let keys = self.examples.keys();
        let mut sets = Vec::from_iter(0..keys.len());
        sets.sort_unstable_by_key(|&set| keys[set]);

        let copies = |set: usize| std::iter::repeat_n(set, self.distinct.counts[set]);
        let rows = Vec::from_iter(sets.into_iter().flat_map(copies));
        self.examples.select(&rows)
    }

    /// The Rényi mean over all rows of one value for each distinct row.
    pub fn mean(&self, values: &[f64], alpha: f64) -> f64 {
        renyi_mean(values, |set| self.distinct.counts[set] as f64, alpha)
    }

    pub fn by_row(&self, values: &[f64]) -> Vec<f64> {
        self.distinct
            .sets
            .iter()
            .map(|&set| values[set as usize])
            .collect()
    }
}
