//! Many columns of one length in one block, for products of tall matrices.

use std::borrow::Cow;

use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};

use super::lanes::{dot, sum_of};

/// nalgebra multiplies in blocks only when every dimension is above this.
const BLOCKED_ABOVE: usize = 5;

/// The values, column after column.
#[derive(Clone)]
pub(crate) struct Columns<'a> {
    rows: usize,
    values: Cow<'a, [f64]>,
}

impl<'a> Columns<'a> {
    pub fn new(rows: usize, columns: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Self {
        let mut all = Self::empty(rows);
        all.extend(columns);
        all
    }

    pub fn empty(rows: usize) -> Self {
        Self {
            rows,
            values: Cow::Borrowed(&[]),
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.values.len() / self.rows
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn column(&self, axis: usize) -> &[f64] {
        &self.values[axis * self.rows..][..self.rows]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.rows)
    }

    /// At most so many of the first columns, with nothing copied.
    pub fn first(&self, count: usize) -> Columns<'_> {
        Columns {
            rows: self.rows,
            values: Cow::Borrowed(&self.values[..count.min(self.width()) * self.rows]),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Columns<'static> {
        let pick = |column: &[f64]| Vec::from_iter(rows.iter().map(|&row| column[row]));
        Columns::new(rows.len(), self.iter().map(pick))
    }

    pub fn extend(&mut self, columns: impl IntoIterator<Item = impl AsRef<[f64]>>) {
        for column in columns {
            self.values.to_mut().extend_from_slice(column.as_ref());
        }
    }

    /// The mean product of each of these columns with each of some others.
    pub fn cross(&self, others: &Columns) -> DMatrix<f64> {
        let width = self.width();
        if width > others.width() {
            return others.cross(self).transpose();
        }

        // The transpose is a copy, since nalgebra 0.35 writes out of bounds for a strided view.
        let sums = if width > BLOCKED_ABOVE {
            self.view().transpose() * others.view()
        } else {
            DMatrix::from_fn(width, others.width(), |own, other| {
                dot(self.column(own), others.column(other))
            })
        };
        sums / self.rows as f64
    }

    /// One linear combination for each column of `weights`.
    pub fn combined(&self, weights: &DMatrix<f64>) -> Columns<'static> {
        let mut combined = Columns {
            rows: self.rows,
            values: vec![0.0; self.rows * weights.ncols()].into(),
        };
        combined.add(1.0, self, weights);
        combined
    }

    /// Leaves the residuals of a regression on orthonormal columns.
    pub fn remove(&mut self, orthonormal: &Columns) {
        self.add(-1.0, orthonormal, &orthonormal.cross(self));
    }

    #[must_use]
    pub fn centered(mut self) -> Self {
        for column in self.values.to_mut().chunks_exact_mut(self.rows) {
            let mean = sum_of(column, |value| value) / column.len() as f64;
            for value in column {
                *value -= mean;
            }
        }
        self
    }

    /// Uncorrelated columns of unit variance that span these centered ones, except in directions
    /// of less than the `least` variance.
    pub fn orthonormal(&self, least: f64) -> Columns<'static> {
        let (variances, axes) = eigenvectors(self.cross(self));
        let kept = variances.partition_point(|&variance| variance > least);

        let mut weights = axes.columns(0, kept).into_owned();
        for (mut weights, variance) in weights.column_iter_mut().zip(variances) {
            weights /= variance.sqrt();
        }

        // If no direction is lost, rotate back, so that each column stays near its own (ZCA).
        if kept == self.width() {
            weights *= axes.transpose();
        }
        self.combined(&weights)
    }

    /// Each row's sum of squares.
    pub fn squared_norms(&self) -> Vec<f64> {
        let mut norms = vec![0.0; self.rows];
        for column in self.iter() {
            for (norm, value) in norms.iter_mut().zip(column) {
                *norm += value * value;
            }
        }
        norms
    }

    /// Every column times a weight for each row.
    pub fn weighted(&self, weights: &[f64]) -> Columns<'static> {
        let weighted = self.iter().map(|column| product(column, weights));
        Columns::new(self.rows, weighted)
    }

    fn view(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(&self.values, self.rows, self.width())
    }

    /// Adds the matrix product `sign * terms * weights`.
    fn add(&mut self, sign: f64, terms: &Columns, weights: &DMatrix<f64>) {
        if !weights.is_empty() {
            let width = self.width();
            let mut sums = DMatrixViewMut::from_slice(self.values.to_mut(), self.rows, width);
            sums.gemm(sign, &terms.view(), weights, 1.0);
        }
    }
}

pub(crate) fn product(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a * b).collect()
}

/// The eigenvalues of a symmetric matrix, descending, and a column for each.
pub(crate) fn eigenvectors(symmetric: DMatrix<f64>) -> (Vec<f64>, DMatrix<f64>) {
    let size = symmetric.nrows();
    let steps = 64 * size;
    let eigen = (size > 0).then(|| symmetric.try_symmetric_eigen(f64::EPSILON, steps));
    let Some(eigen) = eigen.flatten() else {
        return (vec![0.0; size], DMatrix::identity(size, size));
    };

    let mut order = Vec::from_iter(0..size);
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let values = order.iter().map(|&place| eigen.eigenvalues[place]);
    (values.collect(), eigen.eigenvectors.select_columns(&order))
}

/// A matrix's singular values, descending, and the left vectors of those above a positive `floor`.
pub(crate) fn singular_vectors(matrix: &DMatrix<f64>, floor: f64) -> (Vec<f64>, DMatrix<f64>) {
    // The eigenvalues of either Gram matrix are the squared singular values. Take the smaller.
    let is_tall = matrix.nrows() > matrix.ncols();
    let gram = if is_tall {
        matrix.transpose() * matrix
    } else {
        matrix * matrix.transpose()
    };
    let (squares, vectors) = eigenvectors(gram);
    let values = Vec::from_iter(squares.iter().map(|square| square.max(0.0).sqrt()));

    let kept = values.partition_point(|&value| value > floor);
    let mut vectors = vectors.columns(0, kept).into_owned();
    if is_tall {
        // Those were the right vectors, which the matrix maps onto the left ones.
        vectors = unit_columns(matrix * vectors);
    }
    (values, vectors)
}

pub(crate) fn unit_columns(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    for mut column in matrix.column_iter_mut() {
        column.normalize_mut();
    }
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn products_of_every_small_shape_are_sums_over_the_rows() {
        for (rows, width) in (1..9).flat_map(|rows| (1..9).map(move |width| (rows, width))) {
            let constant = |axis: usize| vec![axis as f64; rows];
            let columns = Columns::new(rows, (0..width).map(constant));
            let expected = DMatrix::from_fn(width, width, |i, j| (i * j) as f64);
            assert_eq!(columns.cross(&columns), expected);
        }
    }

    #[test]
    fn orthonormal_columns_span_what_they_came_from() {
        for width in [2, 9] {
            let draw = |axis| Vec::from_iter((0..50).map(|row| Random::new(axis).uniform(row)));
            let mut columns = Columns::new(50, (0..width).chain([0]).map(draw)).centered();
            let white = columns.orthonormal(1e-9);

            assert_eq!(white.width(), width as usize);
            assert!(white.cross(&white).is_identity(1e-9));
            columns.remove(&white);
            assert!(columns.squared_norms().iter().all(|&norm| norm < 1e-18));
        }
    }
}
