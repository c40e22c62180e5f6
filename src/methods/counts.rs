//! Every measure from how often each distinct row occurs.
//!
//! Shannon measures take Grassberger's stand-in for the log of a count, which makes count × log
//! nearly unbiased even for rare rows.

use statrs::function::exponential;

use super::fit::{mean, renyi_mean};
use super::{Computation, Fit, Pooled};
use crate::estimate::{Flag, Method};
use crate::numeric::special::digamma;
use crate::plan::tuning::SINGLETON_SHARE;
use crate::prepare::Thinning;
use crate::prepare::distinct::{DistinctRows, count_matches};
use crate::sample::{Sample, Sides};

/// A divergence is flagged once the reference lacks this share of the sample's rows.
const UNMATCHED_SHARE: f64 = 0.05;

/// The dependence among several sides, or the entropy of one.
pub(crate) struct Counts<'a> {
    pub sample: Sample<'a>,
    pub sides: Sides,
    pub thinning: Thinning,
    pub alpha: f64,
    /// For an entropy, the log of the volume that each distinct row stands for.
    pub log_volume: f64,
}

impl Counts<'_> {
    fn is_entropy(&self) -> bool {
        self.sides.widths.len() == 1
    }

    /// For each distinct row, the log of its probability, less that under independence.
    fn log_ratios(&self, table: &Frequencies) -> Vec<f64> {
        let mut ratios = table.log_shares(self.alpha);
        for margin in self.sides.margins().iter().filter(|_| !self.is_entropy()) {
            let shares = table.log_margin_shares(&margin.axes, self.alpha);
            for (ratio, share) in ratios.iter_mut().zip(shares) {
                *ratio -= margin.weight as f64 * share;
            }
        }
        ratios
    }

    fn signed(&self, log_ratio: f64) -> f64 {
        if self.is_entropy() {
            self.log_volume - log_ratio
        } else {
            log_ratio
        }
    }
}

impl Computation for Counts<'_> {
    fn fit(&self) -> Fit {
        let values = self.thinning.map(&self.sample, |rows| {
            let table = Frequencies::new(rows);
            table.mean(&self.log_ratios(&table), self.alpha)
        });
        Fit::new(self.signed(mean(&values)), Method::Counts)
    }

    fn local(&self) -> Vec<f64> {
        self.thinning.map_rows(&self.sample, |rows| {
            let table = Frequencies::new(rows);
            let ratios = table.by_row(&self.log_ratios(&table));
            ratios.into_iter().map(|ratio| self.signed(ratio)).collect()
        })
    }
}

/// The divergence of a sample from a reference.
pub(crate) struct CountedDivergence {
    pub pooled: Pooled,
    pub alpha: f64,
}

impl CountedDivergence {
    /// For each distinct row, how often the reference has it, and the log of the ratio of its
    /// shares.
    fn compare(&self, table: &Frequencies, reference: &Sample) -> (Vec<usize>, Vec<f64>) {
        let matches = count_matches(&reference.keys(), &table.examples.keys());
        // ψ(count + 1) is unbiased for the log of the expected count, and is finite at 0.
        let log_share = |count: usize| digamma(count + 1) - digamma(reference.len() + 1);
        let shares = table.log_shares(self.alpha).into_iter().zip(&matches);
        let ratios = shares.map(|(own, &count)| own - log_share(count)).collect();
        (matches, ratios)
    }

    /// What is left of the bias where the sample is too small to see each row twice. A row that is
    /// expected λ times has a bias of E₁(2λ), and is a singleton with chance exp(-λ). The reference
    /// gives the λs, and so the bias for each singleton.
    fn sparse_bias(&self, table: &Frequencies, reference: &Sample) -> f64 {
        let rows = table.distinct.sets.len() as f64;
        let singletons = table
            .distinct
            .counts
            .iter()
            .filter(|&&count| count == 1)
            .count() as f64;
        if self.alpha != 1.0 || singletons <= SINGLETON_SHARE * rows {
            return 0.0;
        }

        let mut bias = 0.0;
        let mut expected_singletons = 0.0;
        for count in DistinctRows::new(&reference.keys()).counts {
            let share = count as f64 / reference.len() as f64;
            bias += share * exponential::integral(2.0 * rows * share, 1).unwrap_or(0.0);
            expected_singletons += share * (-rows * share).exp();
        }
        bias * (singletons / rows / expected_singletons).min(1.0)
    }
}

impl Computation for CountedDivergence {
    fn fit(&self) -> Fit {
        let parts = self.pooled.map(&self.pooled.sample, |sample, reference| {
            let table = Frequencies::new(sample);
            let (matches, ratios) = self.compare(&table, reference);
            let is_unmatched: Vec<f64> =
                matches.iter().map(|&count| f64::from(count == 0)).collect();
            (
                table.mean(&ratios, self.alpha) - self.sparse_bias(&table, reference),
                table.mean(&is_unmatched, 1.0),
            )
        });

        let (values, unmatched): (Vec<f64>, Vec<f64>) = parts.into_iter().unzip();
        let [rows, reference_rows] = self.pooled.sizes();
        Fit::new(mean(&values), Method::Counts)
            .bounded_by_zero(rows.min(reference_rows))
            .flagged(Flag::Saturated, mean(&unmatched) > UNMATCHED_SHARE)
    }

    fn local(&self) -> Vec<f64> {
        self.pooled
            .map_rows(&self.pooled.sample, |sample, reference| {
                let table = Frequencies::new(sample);
                table.by_row(&self.compare(&table, reference).1)
            })
    }
}

/// The distinct rows of a sample, with their counts.
struct Frequencies {
    distinct: DistinctRows,
    /// One row of each.
    examples: Sample<'static>,
}

impl Frequencies {
    fn new(sample: &Sample) -> Self {
        let distinct = DistinctRows::new(&sample.keys());
        Self {
            examples: sample.select(&distinct.firsts),
            distinct,
        }
    }

    fn log_share(&self, count: usize, alpha: f64) -> f64 {
        // Grassberger's G(n) is log 2 + ψ(⌊n / 2⌋ + 1/2), and ψ(m + 1/2) = 2 ψ(2m) - ψ(m) - 2 log
        // 2.
        let log = |count: usize| match count / 2 {
            _ if alpha != 1.0 => (count as f64).ln(),
            0 => digamma(1) - std::f64::consts::LN_2,
            half => 2.0 * digamma(2 * half) - digamma(half) - std::f64::consts::LN_2,
        };
        log(count) - log(self.distinct.sets.len())
    }

    fn log_shares(&self, alpha: f64) -> Vec<f64> {
        let counts = self.distinct.counts.iter();
        counts.map(|&count| self.log_share(count, alpha)).collect()
    }

    /// For each distinct row, the log of the share of all rows that match it on some axes.
    fn log_margin_shares(&self, axes: &[usize], alpha: f64) -> Vec<f64> {
        let margin = DistinctRows::new(&self.examples.row_keys(axes));
        let mut totals = vec![0; margin.counts.len()];
        for (&set, count) in margin.sets.iter().zip(&self.distinct.counts) {
            totals[set as usize] += count;
        }

        let sets = margin.sets.iter();
        sets.map(|&set| self.log_share(totals[set as usize], alpha))
            .collect()
    }

    /// The Rényi mean over all rows of one value for each distinct row.
    fn mean(&self, values: &[f64], alpha: f64) -> f64 {
        renyi_mean(values, |set| self.distinct.counts[set] as f64, alpha)
    }

    fn by_row(&self, values: &[f64]) -> Vec<f64> {
        self.distinct
            .sets
            .iter()
            .map(|&set| values[set as usize])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_column_shares_its_entropy() {
        let values: Vec<f64> = (0..4000).map(|row| f64::from(row % 4)).collect();
        let counts = Counts {
            sample: Sample::numbered(vec![values.clone().into(), values.into()]),
            sides: Sides::scalars(2),
            thinning: Thinning::none(4000),
            alpha: 1.0,
            log_volume: 0.0,
        };
        assert!((counts.fit().value - 4f64.ln()).abs() < 1e-6);
    }
}
