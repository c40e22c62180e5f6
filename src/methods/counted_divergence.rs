//! A divergence from how often each distinct row occurs in the two samples.

use statrs::function::exponential;

use super::frequencies::Frequencies;
use super::tuning::SINGLETON_SHARE;
use super::{Computation, Fit, Pooled};
use crate::estimate::{Flag, Method};
use crate::numeric::special::digamma;
use crate::sample::Sample;
use crate::stats::moments::mean;
use crate::stats::{DistinctRows, count_matches};

/// A divergence is flagged once the reference lacks this share of the sample's rows.
const UNMATCHED_SHARE: f64 = 0.05;

/// The divergence of a sample from a reference.
pub(crate) struct CountedDivergence {
    pub pooled: Pooled,
    pub alpha: f64,
}

impl CountedDivergence {
    /// For each distinct row, its count in the reference, and the log of the ratio of its shares.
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
        let singletons = table.singletons() as f64;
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
