//! Many columns of one length in one block.

use std::borrow::Cow;
use std::ops::Range;

use faer::{MatMut, MatRef};

use super::Matrix;
use super::product::{add_product, product};
use crate::numeric::lanes::{sum_of, vectorized};
use crate::runtime::claim_memory;

/// A tall matrix, column after column, which can grow by whole columns.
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

    /// One column, with nothing copied.
    pub fn single(values: impl Into<Cow<'a, [f64]>>) -> Self {
        let values = values.into();
        Self {
            rows: values.len(),
            values,
        }
    }

    pub fn empty(rows: usize) -> Self {
        Self {
            rows,
            values: Cow::Borrowed(&[]),
        }
    }

    pub fn zeros(rows: usize, width: usize) -> Self {
        claim_memory(rows * width * size_of::<f64>());
        Self {
            rows,
            values: vec![0.0; rows * width].into(),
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

    pub fn iter(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.rows)
    }

    pub fn iter_mut(&mut self) -> std::slice::ChunksExactMut<'_, f64> {
        let rows = self.rows;
        self.reserve(0).chunks_exact_mut(rows)
    }

    pub fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.width())
    }

    /// Those of some consecutive columns that there are, with nothing copied.
    pub fn slice(&self, axes: Range<usize>) -> Columns<'_> {
        let [start, end] = [axes.start, axes.end].map(|axis| axis.min(self.width()) * self.rows);
        Columns {
            rows: self.rows,
            values: Cow::Borrowed(&self.values[start..end]),
        }
    }

    pub fn first(&self, count: usize) -> Columns<'_> {
        self.slice(0..count)
    }

    pub fn copied(&self) -> Columns<'static> {
        Columns::new(self.rows, self.iter())
    }

    /// The values, column after column.
    pub fn into_values(self) -> Vec<f64> {
        self.values.into_owned()
    }

    /// Some rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Columns<'static> {
        let pick = |column: &[f64]| Vec::from_iter(rows.iter().map(|&row| column[row]));
        Columns::new(rows.len(), self.iter().map(pick))
    }

    /// Columns of `len` values that hold these at some rows, and 0 elsewhere.
    pub fn scatter(&self, rows: &[usize], len: usize) -> Columns<'static> {
        let mut scattered = Columns::zeros(len, self.width());
        for (whole, column) in scattered.iter_mut().zip(self.iter()) {
            for (&row, &value) in rows.iter().zip(column) {
                whole[row] = value;
            }
        }
        scattered
    }

    pub fn extend(&mut self, columns: impl IntoIterator<Item = impl AsRef<[f64]>>) {
        let columns = columns.into_iter();
        self.reserve(columns.size_hint().0);
        for column in columns {
            self.reserve(1).extend_from_slice(column.as_ref());
        }
    }

    /// The same for a block, which is not copied if it is the first.
    pub fn append(&mut self, block: Columns<'a>) {
        match self.is_empty() {
            true => *self = block,
            false => self.extend(block.iter()),
        }
    }

    /// Makes room for `count` more columns. Regressions grow as far as the data asks, so this is
    /// where they find out that memory has run short.
    pub fn reserve(&mut self, count: usize) -> &mut Vec<f64> {
        let needed = self.values.len() + count * self.rows;
        if !matches!(&self.values, Cow::Owned(values) if values.capacity() >= needed) {
            let capacity = needed.max(self.values.len() * 3 / 2);
            claim_memory(capacity * size_of::<f64>());
            let values = self.values.to_mut();
            values.reserve_exact(capacity - values.len());
        }
        self.values.to_mut()
    }

    /// The mean product of each of these columns with each of some others.
    pub fn cross(&self, others: &Columns) -> Matrix {
        let mut means = Matrix::zeros(self.width(), others.width());
        let factor = (self.rows as f64).recip();
        add_product(
            means.as_mut(),
            factor,
            self.view().transpose(),
            others.view(),
        );
        means
    }

    /// The sums of the products of some rows of these columns with as many of some others.
    pub fn cross_rows(&self, rows: Range<usize>, others: &Columns, start: usize) -> Matrix {
        let own = self.view().subrows(rows.start, rows.len());
        product(own.transpose(), others.view().subrows(start, rows.len()))
    }

    /// One linear combination for each column of `weights`.
    pub fn combined(&self, weights: MatRef<f64>) -> Columns<'static> {
        let mut combined = Columns::zeros(self.rows, weights.ncols());
        combined.add(1.0, self, weights);
        combined
    }

    /// Adds the matrix product `factor * terms * weights`.
    pub fn add(&mut self, factor: f64, terms: &Columns, weights: MatRef<f64>) {
        let rows = self.rows;
        let width = self.width();
        let sums = MatMut::from_column_major_slice_mut(self.reserve(0), rows, width);
        add_product(sums, factor, terms.view(), weights);
    }

    /// Leaves the residuals of a regression on uncorrelated columns of unit variance.
    pub fn remove(&mut self, orthonormal: &Columns) {
        if !orthonormal.is_empty() {
            self.add(-1.0, orthonormal, orthonormal.cross(self).as_ref());
        }
    }

    #[must_use]
    pub fn centered(mut self) -> Self {
        for column in self.iter_mut() {
            let mean = sum_of(column, |value| value) / column.len() as f64;
            vectorized!(_ => column.iter_mut().for_each(|value| *value -= mean));
        }
        self
    }

    /// Each row's sum of squares.
    pub fn squared_norms(&self) -> Vec<f64> {
        let mut norms = vec![0.0; self.rows];
        vectorized!(_ => for column in self.iter() {
            for (norm, value) in norms.iter_mut().zip(column) {
                *norm += value * value;
            }
        });
        norms
    }

    /// Row by row, the product of each of these columns with each of some others, which vary
    /// fastest.
    pub fn products(&self, others: &Columns) -> Columns<'static> {
        let mut products = Columns::empty(self.rows);
        let values = products.reserve(self.width() * others.width());
        vectorized!(_ => for own in self.iter() {
            for other in others.iter() {
                values.extend(own.iter().zip(other).map(|(a, b)| a * b));
            }
        });
        products
    }

    /// Every column times a weight for each row.
    pub fn weighted(&self, weights: &[f64]) -> Columns<'static> {
        self.products(&Columns::single(weights))
    }
}

pub(crate) fn elementwise(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a * b).collect()
}

/// The covariance of columns whose values are of order 1.
pub(crate) fn covariance(
    rows: usize,
    columns: impl IntoIterator<Item = impl AsRef<[f64]>>,
) -> Matrix {
    let centered = Columns::new(rows, columns).centered();
    centered.cross(&centered)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::lanes::dot;
    use crate::numeric::random::uniform_column;

    #[test]
    fn products_of_every_shape_are_sums_over_the_rows() {
        for (rows, left, right) in [(3, 1, 1), (1030, 5, 1), (77, 2, 6), (2051, 9, 7), (5, 0, 3)] {
            let draw = |seeds: Range<u64>| {
                Columns::new(rows as usize, seeds.map(|seed| uniform_column(rows, seed)))
            };
            let own = draw(0..left);
            let others = draw(100..100 + right);

            let mean = |i, j| dot(own.column(i), others.column(j)) / rows as f64;
            let expected = Matrix::from_fn(own.width(), others.width(), mean);
            assert!((own.cross(&others) - expected).norm_max() < 1e-12);
        }
    }

    #[test]
    fn a_product_does_not_depend_on_where_its_columns_lie() {
        let values = uniform_column(1001 * 12 + 8, 0);
        let cross = |offset: usize, width: usize| {
            let mut shifted = vec![0.0; offset];
            shifted.extend_from_slice(&values[..1001 * 12]);
            let columns = Columns {
                rows: 1001,
                values: shifted[offset..].into(),
            };
            columns.cross(&columns.first(width))
        };
        for width in [1, 3, 12] {
            assert!((1..8).all(|offset| cross(offset, width) == cross(0, width)));
        }
    }
}
