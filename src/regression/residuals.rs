//! How well a block of columns explains what a regression has left.

use super::Span;
use super::statistic::{self, Noise, RowDependence};
use super::tuning::NEGLIGIBLE;
use crate::linalg::Columns;
use crate::numeric::lanes::dot;
use crate::stats::chi_squared;

/// A span, and orthonormal columns for what it leaves of some responses.
#[derive(Clone, Copy)]
pub(crate) struct Residuals<'a> {
    pub span: &'a Span<'a>,
    pub values: &'a Columns<'a>,
}

impl Residuals<'_> {
    /// The -log p of some orthogonalized columns, for noise of one size in every row. It ranks
    /// terms, since the robust statistic hardly tells strong ones apart.
    pub fn likelihood(self, columns: &Columns) -> f64 {
        self.likelihoods(columns, &[columns.width()])[0]
    }

    /// The same for the columns before each of some `ends`.
    pub fn likelihoods(self, columns: &Columns, ends: &[usize]) -> Vec<f64> {
        let correlations = columns.cross(self.values);
        let of_first = |&end: &usize| {
            let explained = correlations.subrows(0, end).col_iter();
            self.likelihood_ratio(end, explained.map(|own| own.squared_norm_l2()))
        };
        ends.iter().map(of_first).collect()
    }

    /// The same for a `finer` span, which has more strata.
    pub fn likelihood_of_strata(self, finer: &Span) -> f64 {
        let left = finer.residuals(self.values.clone());
        let shares = left
            .iter()
            .map(|left| 1.0 - dot(left, left) / left.len() as f64);
        self.likelihood_ratio(self.span.free().saturating_sub(finer.free()), shares)
    }

    /// The -log p of some orthogonalized columns, whatever the noise of each row.
    pub fn significance(self, columns: &Columns, rows: RowDependence) -> f64 {
        let free = self.span.free();
        statistic::neg_log_p(columns, self.values, Noise { free, rows }, 0.0)
    }

    /// The likelihood-ratio test, with Bartlett's correction, of `added` columns that explain these
    /// shares of the residuals. It is 0 if there is no room for them.
    fn likelihood_ratio(self, added: usize, shares: impl Iterator<Item = f64>) -> f64 {
        if added == 0 || !self.span.has_room(added) {
            return 0.0;
        }
        let gain: f64 = shares
            .map(|share| -(1.0 - share).max(NEGLIGIBLE).ln())
            .sum();
        let rows = self.span.free() as f64 - added as f64 / 2.0 - 1.0;
        chi_squared::neg_log_p(rows * gain, (added * self.values.width()) as f64)
    }
}
