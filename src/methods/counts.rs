//! Dependence and entropy from how often each distinct row occurs.

use super::frequencies::Frequencies;
use super::tuning::harmless_singletons;
use super::{Computation, Fit};
use crate::estimate::Method;
use crate::numeric::random::Random;
use crate::numeric::shuffle::Shuffler;
use crate::prepare::Folds;
use crate::sample::{Sample, Sides};
use crate::stats::moments::mean;

/// The dependence among several sides, or the entropy of one.
pub(crate) struct Counts<'a> {
    pub sample: Sample<'a>,
    pub sides: Sides,
    pub folds: Folds,
    pub alpha: f64,
    /// For an entropy, the log of the volume that each distinct row stands for.
    pub log_volume: f64,
}

impl<'a> Counts<'a> {
    pub fn of_dependence(sample: Sample<'a>, sides: Sides, folds: Folds, alpha: f64) -> Self {
        Self {
            sample,
            sides,
            folds,
            alpha,
            log_volume: 0.0,
        }
    }

    fn is_entropy(&self) -> bool {
        self.sides.widths.len() == 1
    }

    /// For each distinct row, the log of its probability, less that under independence.
    fn log_ratios(&self, table: &Frequencies) -> Vec<f64> {
        let mut ratios = table.log_shares(self.alpha);
        for margin in self.sides.margins().iter().filter(|_| !self.is_entropy()) {
            for (ratio, count) in ratios.iter_mut().zip(table.margin_counts(&margin.axes)) {
                *ratio -= margin.weight as f64 * table.log_share(count, self.alpha);
            }
        }
        ratios
    }

    fn mean_log_ratio(&self, table: &Frequencies) -> f64 {
        table.mean(&self.log_ratios(table), self.alpha)
    }

    /// A combination of levels that is seen once passes for dependence. Independent sides have only
    /// that bias, so shuffled sides show how much goes with each such row.
    fn sparse_bias(&self, table: &Frequencies) -> f64 {
        let rows = table.distinct.sets.len();
        if self.is_entropy() || table.singletons() <= harmless_singletons(rows) {
            return 0.0;
        }

        let null = Frequencies::new(&self.shuffled(table.in_order_of_hash()));
        // One is added to both, so that levels which never repeat count as independent.
        let share = (self.new_singletons(table) + 1.0) / (self.new_singletons(&null) + 1.0);
        share.min(1.0) * self.mean_log_ratio(&null)
    }

    /// The singletons beyond those of the finest margin, whose own bias cancels.
    fn new_singletons(&self, table: &Frequencies) -> f64 {
        let mut most = 0;
        for margin in self.sides.margins() {
            let counts = table.margin_counts(&margin.axes);
            most = most.max(counts.iter().filter(|&&count| count == 1).count());
        }
        (table.singletons() - most) as f64
    }

    /// The rows with every side but the first shuffled, within each level of the conditions.
    fn shuffled(&self, mut sample: Sample<'static>) -> Sample<'static> {
        let conditions = Vec::from_iter(self.sides.given_range());
        let strata = sample.distinct_rows(&conditions).members();
        let mut shuffler = Shuffler::new(Random::new(0));

        for side in self.sides.ranges().into_iter().skip(1) {
            let sources = shuffler.within(&strata, sample.len());
            for column in &mut sample.columns[side] {
                *column = sources.iter().map(|&row| column[row]).collect();
            }
        }
        sample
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
        let values = self.folds.map(&self.sample, |rows| {
            let table = Frequencies::new(rows);
            self.mean_log_ratio(&table) - self.sparse_bias(&table)
        });
        let fit = Fit::new(self.signed(mean(&values)), Method::Counts);
        if self.is_entropy() {
            return fit;
        }
        fit.bounded_by_zero(self.folds.rows_each())
    }

    fn local(&self) -> Vec<f64> {
        self.folds.map_rows(&self.sample, |rows| {
            let table = Frequencies::new(rows);
            let ratios = table.by_row(&self.log_ratios(&table));
            ratios.into_iter().map(|ratio| self.signed(ratio)).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_column_shares_its_entropy() {
        let values: Vec<f64> = (0..4000).map(|row| f64::from(row % 4)).collect();
        let sample = Sample::numbered(vec![values.clone().into(), values.into()]);
        let counts = Counts::of_dependence(sample, Sides::scalars(2), Folds::none(4000), 1.0);
        assert!((counts.fit().value - 4f64.ln()).abs() < 1e-6);
    }
}
