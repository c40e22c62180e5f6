//! Least squares that grows a block of columns at a time, by Gram and Schmidt's method.

use super::tuning::{FREE_SHARE, NEGLIGIBLE};
use crate::linalg::{Cholesky, Columns, Matrix};
use crate::numeric::lanes::dot;
use crate::stats::DistinctRows;
use crate::stats::groups::{center_within, group_means};
use crate::stats::moments::mean;

/// What a regression can fit: a mean for each stratum, and some columns.
#[derive(Clone)]
pub(crate) struct Span<'a> {
    /// Each row's stratum, numbered from 0 with none left out. Empty if there is only one.
    strata: Vec<u32>,
    /// The number of strata.
    means: usize,
    /// Uncorrelated, of unit variance, and with a mean of zero in every stratum.
    columns: Columns<'a>,
}

/// Uncorrelated columns of mean 0 and variance 1, for what each column adds to those before it.
pub(crate) fn orthonormal(block: Columns) -> Columns<'static> {
    Span::new(block.rows()).orthogonalized(block)
}

impl<'a> Span<'a> {
    /// The span of a constant.
    pub fn new(rows: usize) -> Self {
        Self::of(Columns::empty(rows))
    }

    /// The span of a constant and of some [`orthonormal`] columns.
    pub fn of(columns: Columns<'a>) -> Self {
        Self {
            strata: Vec::new(),
            means: 1,
            columns,
        }
    }

    pub fn rows(&self) -> usize {
        self.columns.rows()
    }

    /// The degrees of freedom that a residual has.
    pub fn free(&self) -> usize {
        self.rows()
            .saturating_sub(self.means + self.columns.width())
    }

    /// Whether enough of them would be left after `added` more columns.
    pub fn has_room(&self, added: usize) -> bool {
        self.free().saturating_sub(added) as f64 > FREE_SHARE * self.rows() as f64
    }

    /// The orthonormal columns, in the order in which they were added.
    pub fn columns(&self) -> &Columns<'a> {
        &self.columns
    }

    /// The same span with each stratum divided by a code for each row.
    pub fn stratified(&self, codes: &[u32]) -> Span<'static> {
        let key = |row: usize| u64::from(self.stratum(row)) << 32 | u64::from(codes[row]);
        Span::of_strata((0..self.rows()).map(key), self.columns.clone())
    }

    /// The same functions on only some rows.
    pub fn select(&self, rows: &[usize]) -> Span<'static> {
        let keys = rows.iter().map(|&row| u64::from(self.stratum(row)));
        Span::of_strata(keys, self.columns.select(rows))
    }

    fn stratum(&self, row: usize) -> u32 {
        self.strata.get(row).copied().unwrap_or(0)
    }

    fn of_strata(keys: impl Iterator<Item = u64>, columns: Columns) -> Span<'static> {
        let distinct = DistinctRows::of_codes(keys);
        let mut span = Span::new(distinct.sets.len());
        if distinct.counts.len() > 1 {
            span.means = distinct.counts.len();
            span.strata = distinct.sets;
        }
        span.extend(columns);
        span
    }

    /// Adds what is new in a block, and returns the places of the columns that had anything new.
    pub fn extend(&mut self, block: Columns) -> Vec<usize> {
        let (columns, kept) = self.orthogonalized_above(block, NEGLIGIBLE);
        if !columns.is_empty() {
            self.columns.append(columns);
        }
        kept
    }

    /// Orthonormal columns for what a block has beyond the span, in the block's order.
    pub fn orthogonalized(&self, block: Columns) -> Columns<'static> {
        self.orthogonalized_above(block, NEGLIGIBLE).0
    }

    /// The same for the columns that keep more than the `least` share of their sum of squares, and
    /// their places in the block.
    pub fn orthogonalized_above(
        &self,
        block: Columns,
        least: f64,
    ) -> (Columns<'static>, Vec<usize>) {
        let squares = Vec::from_iter(
            block
                .iter()
                .map(|column| dot(column, column) / self.rows() as f64),
        );
        let residuals = self.residuals(block);
        let cholesky = Cholesky::above(&residuals.cross(&residuals), |axis| least * squares[axis]);

        let kept = Vec::from_iter((0..squares.len()).filter(|&axis| !cholesky.determined[axis]));
        let whitening = cholesky.whitening();
        let weights = Matrix::from_fn(squares.len(), kept.len(), |i, j| whitening[(i, kept[j])]);
        let columns = residuals.combined(weights.as_ref());

        // A column that was mostly taken away has lost digits, which a second pass restores.
        let is_accurate = |&axis: &usize| whitening[(axis, axis)].powi(2) * squares[axis] < 1e4;
        if kept.iter().all(is_accurate) {
            return (columns, kept);
        }
        let (columns, confirmed) = self.orthogonalized_above(columns, 0.25);
        (
            columns,
            confirmed.into_iter().map(|place| kept[place]).collect(),
        )
    }

    /// Each column less its least-squares fit.
    pub fn residuals<'b>(&self, mut block: Columns<'b>) -> Columns<'b> {
        if self.strata.is_empty() {
            block = block.centered();
        } else {
            block
                .iter_mut()
                .for_each(|column| center_within(column, &self.strata));
        }
        block.remove(&self.columns);
        block
    }

    pub fn residual(&self, column: &[f64]) -> Vec<f64> {
        self.residuals(Columns::single(column)).into_values()
    }

    /// A column's least-squares fit.
    pub fn fit(&self, column: &[f64]) -> Vec<f64> {
        let pairs = column.iter().zip(self.residual(column));
        pairs.map(|(value, residual)| value - residual).collect()
    }

    /// A column's variance about the means of the strata.
    pub fn variance_within(&self, column: &[f64]) -> f64 {
        let rows = self.rows() as f64;
        let between = if self.strata.is_empty() {
            mean(column).powi(2)
        } else {
            let means = group_means(column, &self.strata);
            means
                .iter()
                .map(|group| group.rows / rows * group.mean.powi(2))
                .sum()
        };
        dot(column, column) / rows - between
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::uniform_column;

    fn uniform(rows: u64, width: u64) -> Columns<'static> {
        Columns::new(
            rows as usize,
            (0..width).map(|seed| uniform_column(rows, seed)),
        )
    }

    #[test]
    fn strata_and_columns_give_the_fit_of_a_regression_with_indicators() {
        let mut design = uniform(60, 4);
        let response = Columns::single(uniform_column(60, 9));
        let codes = Vec::from_iter((0..60).map(|row| row % 3 * 7));
        let mut span = Span::new(60);
        span.extend(design.clone());
        let span = span.stratified(&codes);

        let indicator = |level| Vec::from_iter(codes.iter().map(|&code| f64::from(code == level)));
        design.extend([0, 7, 14].map(indicator));
        let q = design.view().qr().compute_thin_Q();
        let expected = &q * q.transpose() * response.view();
        assert_eq!(span.free(), 53);
        assert!(
            (Columns::single(span.fit(response.column(0))).view() - expected).norm_max() < 1e-12
        );
    }

    #[test]
    fn constants_and_copies_add_nothing() {
        let columns = uniform(50, 2);
        let mut span = Span::new(50);
        assert_eq!(
            span.extend(Columns::new(50, columns.iter().chain(columns.iter()))),
            [0, 1]
        );
        assert!(
            span.extend(Columns::new(50, [[0.1; 50], [0.0; 50]]))
                .is_empty()
        );
    }

    #[test]
    fn nearly_collinear_columns_come_out_orthonormal() {
        let values = uniform_column(500, 0);
        let power = |degree| Vec::from_iter(values.iter().map(|value| value.powi(degree)));
        let white = orthonormal(Columns::new(500, (1..30).map(power)));
        let identity = Matrix::identity(white.width(), white.width());
        assert!(white.width() > 7 && (white.cross(&white) - identity).norm_max() < 1e-9);
    }
}
