//! Least squares that grows a few columns at a time, by Gram and Schmidt's method.

use std::ops::Range;

use nalgebra::DMatrix;

use super::distinct::DistinctRows;
use super::regression::{center_within, group_means};
use crate::numeric::lanes::{LANES, Simd, SimdBase, dot, f64x8, sum_of, vectorized};
use crate::numeric::random::mix;
use crate::runtime::checkpoint;

/// Columns of one length.
pub(crate) type ColumnList = Vec<Vec<f64>>;

/// A column that keeps less of its sum of squares is in the span already, up to rounding.
pub(crate) const NEGLIGIBLE: f64 = 1e-10;
/// One that keeps less than this has lost digits, and is projected a second time.
const CANCELLED: f64 = 1e-4;
/// The rows of a product that are taken at a time, so that they stay in the cache.
const PIECE: usize = 1 << 9;

/// What a regression can fit: a mean for each stratum, and some columns.
#[derive(Clone)]
pub(crate) struct Span {
    rows: usize,
    /// Each row's stratum, numbered from 0 with none left out. Empty if there is only one.
    strata: Vec<u32>,
    /// The number of strata.
    means: usize,
    /// Orthonormal, with a mean of zero in every stratum.
    columns: ColumnList,
}

impl Span {
    /// The span of a constant.
    pub fn new(rows: usize) -> Self {
        Self {
            rows,
            strata: Vec::new(),
            means: 1,
            columns: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The degrees of freedom that a residual has.
    pub fn free(&self) -> usize {
        self.rows.saturating_sub(self.means + self.columns.len())
    }

    /// The orthonormal columns, in the order in which they were added.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// The same span with each stratum divided by a code for each row.
    pub fn stratified(&self, codes: &[u32]) -> Self {
        let key = |row: usize| u64::from(self.stratum(row)) << 32 | u64::from(codes[row]);
        Self::of_strata((0..self.rows).map(key), self.columns.clone())
    }

    /// The same functions on only some rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        let keys = rows.iter().map(|&row| u64::from(self.stratum(row)));
        Self::of_strata(keys, select(&self.columns, rows))
    }

    fn stratum(&self, row: usize) -> u32 {
        self.strata.get(row).copied().unwrap_or(0)
    }

    fn of_strata(keys: impl Iterator<Item = u64>, columns: ColumnList) -> Self {
        let distinct = DistinctRows::new(&keys.map(mix).collect::<Vec<_>>());
        let mut span = Self::new(distinct.sets.len());
        if distinct.counts.len() > 1 {
            span.means = distinct.counts.len();
            span.strata = distinct.sets;
        }
        span.extend(columns);
        span
    }

    /// Adds what is new in a block, and returns how many columns that takes.
    pub fn extend(&mut self, block: ColumnList) -> usize {
        let novel = self.novel(block);
        let count = novel.len();
        self.append(novel);
        count
    }

    /// Adds columns that came from [`Span::novel`].
    pub fn append(&mut self, novel: ColumnList) {
        self.columns.extend(novel);
    }

    /// Orthonormal columns for what a block has beyond the span, in the block's order.
    pub fn novel(&self, block: ColumnList) -> ColumnList {
        let squares: Vec<f64> = block.iter().map(|column| dot(column, column)).collect();

        let mut novel = ColumnList::new();
        for (mut column, before) in self.residuals(block).into_iter().zip(squares) {
            project_out(std::slice::from_mut(&mut column), &novel);
            let mut after = dot(&column, &column);
            if after <= NEGLIGIBLE * before {
                continue;
            }

            if after < CANCELLED * before {
                column = self.residual(column);
                project_out(std::slice::from_mut(&mut column), &novel);
                after = dot(&column, &column);
            }
            scale(&mut column, after.sqrt().recip());
            novel.push(column);
        }
        novel
    }

    /// Each column less its least-squares fit.
    pub fn residuals(&self, mut block: ColumnList) -> ColumnList {
        for column in &mut block {
            if self.strata.is_empty() {
                let mean = sum_of(column, |value| value) / self.rows as f64;
                vectorized!(_ => column.iter_mut().for_each(|value| *value -= mean));
            } else {
                center_within(column, &self.strata);
            }
        }
        project_out(&mut block, &self.columns);
        block
    }

    pub fn residual(&self, column: Vec<f64>) -> Vec<f64> {
        self.residuals(vec![column]).swap_remove(0)
    }

    /// A column's least-squares fit.
    pub fn fit(&self, column: &[f64]) -> Vec<f64> {
        let residual = self.residual(column.to_vec());
        std::iter::zip(column, residual)
            .map(|(value, residual)| value - residual)
            .collect()
    }

    /// A column's sum of squares about the means of the strata.
    pub fn squares_within(&self, column: &[f64]) -> f64 {
        let between = if self.strata.is_empty() {
            sum_of(column, |value| value).powi(2) / self.rows as f64
        } else {
            let means = group_means(column, &self.strata);
            means
                .iter()
                .map(|group| group.rows * group.mean * group.mean)
                .sum()
        };
        dot(column, column) - between
    }
}

/// Some rows of some columns.
pub(crate) fn select(columns: &[impl AsRef<[f64]>], rows: &[usize]) -> ColumnList {
    let pick = |column: &[f64]| rows.iter().map(|&row| column[row]).collect();
    columns.iter().map(|column| pick(column.as_ref())).collect()
}

/// Columns of `len` values that hold these at some rows, and 0 elsewhere.
pub(crate) fn scatter(columns: &[Vec<f64>], rows: &[usize], len: usize) -> ColumnList {
    let scatter = |column: &Vec<f64>| {
        let mut whole = vec![0.0; len];
        for (&row, &value) in rows.iter().zip(column) {
            whole[row] = value;
        }
        whole
    };
    columns.iter().map(scatter).collect()
}

/// Row by row, the product of each left column with each right one. The right one varies fastest.
pub(crate) fn products(left: &[impl AsRef<[f64]>], right: &[impl AsRef<[f64]>]) -> ColumnList {
    let mut products = Vec::with_capacity(left.len() * right.len());
    for first in left {
        for second in right {
            let pairs = std::iter::zip(first.as_ref(), second.as_ref());
            products.push(pairs.map(|(a, b)| a * b).collect());
        }
    }
    products
}

pub(crate) fn scale(column: &mut [f64], factor: f64) {
    vectorized!(_ => column.iter_mut().for_each(|value| *value *= factor));
}

/// Takes from each column its part along some orthonormal ones.
fn project_out(block: &mut [Vec<f64>], orthonormal: &[Vec<f64>]) {
    if orthonormal.is_empty() {
        return;
    }

    let weights = -cross(orthonormal, block);
    let rows = orthonormal[0].len();
    for start in (0..rows).step_by(PIECE) {
        for (column, weights) in block.iter_mut().zip(weights.column_iter()) {
            let piece = &mut column[start..rows.min(start + PIECE)];
            add_weighted_from(start, piece, orthonormal, weights.as_slice());
        }
    }
}

/// Adds a linear combination of some columns to a sum.
pub(crate) fn add_weighted(sum: &mut [f64], columns: &[Vec<f64>], weights: &[f64]) {
    add_weighted_from(0, sum, columns, weights);
}

/// The same for the columns' rows from `start` on.
fn add_weighted_from(start: usize, sum: &mut [f64], columns: &[Vec<f64>], weights: &[f64]) {
    checkpoint();
    let (fours, rest) = columns.as_chunks::<4>();
    let (weight_fours, weight_rest) = weights.as_chunks::<4>();
    let rows = sum.len();

    // Four columns at a time, so that the sum is loaded and stored a quarter as often.
    vectorized!(_ => {
        for (four, &[p, q, r, s]) in fours.iter().zip(weight_fours) {
            let a = &four[0][start..][..rows];
            let b = &four[1][start..][..rows];
            let c = &four[2][start..][..rows];
            let d = &four[3][start..][..rows];
            for row in 0..rows {
                sum[row] += (p * a[row] + q * b[row]) + (r * c[row] + s * d[row]);
            }
        }
        for (column, &weight) in rest.iter().zip(weight_rest) {
            for (sum, value) in sum.iter_mut().zip(&column[start..]) {
                *sum += weight * value;
            }
        }
    });
}

/// The matrix of the dot product of each left column with each right one.
///
/// The columns may lie anywhere, such as in shifted views of one series, which a library's matrix
/// product would have to copy.
pub(crate) fn cross(left: &[impl AsRef<[f64]>], right: &[impl AsRef<[f64]>]) -> DMatrix<f64> {
    let left: Vec<&[f64]> = left.iter().map(AsRef::as_ref).collect();
    let right: Vec<&[f64]> = right.iter().map(AsRef::as_ref).collect();
    match (left.len(), right.len()) {
        (0, _) | (_, 0) => DMatrix::zeros(left.len(), right.len()),
        (1, 1) => DMatrix::from_element(1, 1, dot(left[0], right[0])),
        (_, 1) => cross_by_tiles::<4, 1>(&left, &right),
        (1, _) => cross_by_tiles::<4, 1>(&right, &left).transpose(),
        _ => cross_by_tiles::<2, 2>(&left, &right),
    }
}

/// Works on `L` by `R` entries at a time, so that each value loaded serves several products.
fn cross_by_tiles<const L: usize, const R: usize>(
    left: &[&[f64]],
    right: &[&[f64]],
) -> DMatrix<f64> {
    let mut sums = DMatrix::zeros(left.len(), right.len());
    for start in (0..left[0].len()).step_by(PIECE) {
        let piece = start..left[0].len().min(start + PIECE);
        checkpoint();
        for i in (0..left.len()).step_by(L) {
            let lefts = tile_columns(left, i, &piece);
            for j in (0..right.len()).step_by(R) {
                let rights = tile_columns(right, j, &piece);
                let tile = vectorized!(simd => tile::<_, L, R>(simd, lefts, rights));
                for (i, row) in (i..left.len()).zip(tile) {
                    for (j, sum) in (j..right.len()).zip(row) {
                        sums[(i, j)] += sum;
                    }
                }
            }
        }
    }
    sums
}

/// Some rows of the columns from `first` on. A tile at the edge repeats the last column.
#[inline(always)]
fn tile_columns<'a, const N: usize>(
    columns: &[&'a [f64]],
    first: usize,
    rows: &Range<usize>,
) -> [&'a [f64]; N] {
    let mut tile: [&[f64]; N] = [&[]; N];
    for (place, column) in (first..).zip(&mut tile) {
        *column = &columns[place.min(columns.len() - 1)][rows.clone()];
    }
    tile
}

/// The dot product of each left column with each right one.
#[inline(always)]
fn tile<S: Simd, const L: usize, const R: usize>(
    simd: S,
    left: [&[f64]; L],
    right: [&[f64]; R],
) -> [[f64; R]; L] {
    let chunks = left[0].len() / LANES;
    let mut left_chunks: [&[[f64; LANES]]; L] = [&[]; L];
    let mut right_chunks: [&[[f64; LANES]]; R] = [&[]; R];
    for i in 0..L {
        left_chunks[i] = &left[i].as_chunks().0[..chunks];
    }
    for j in 0..R {
        right_chunks[j] = &right[j].as_chunks().0[..chunks];
    }

    let mut sums = [[f64x8::splat(simd, 0.0); R]; L];
    for chunk in 0..chunks {
        for i in 0..L {
            let values = f64x8::load_array_ref(simd, &left_chunks[i][chunk]);
            for j in 0..R {
                sums[i][j] += values * f64x8::load_array_ref(simd, &right_chunks[j][chunk]);
            }
        }
    }

    let mut totals = [[0.0; R]; L];
    for i in 0..L {
        for j in 0..R {
            totals[i][j] = sums[i][j].reduce_sum();
            for row in chunks * LANES..left[0].len() {
                totals[i][j] += left[i][row] * right[j][row];
            }
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    fn uniform(rows: u64, width: u64, seed: u64) -> ColumnList {
        let column = |axis| {
            let random = Random::new(seed).branch(axis);
            (0..rows).map(|row| random.uniform(row)).collect()
        };
        (0..width).map(column).collect()
    }

    fn matrix(columns: &ColumnList) -> DMatrix<f64> {
        DMatrix::from_vec(columns[0].len(), columns.len(), columns.concat())
    }

    #[test]
    fn cross_products_of_any_shape_are_those_of_matrices() {
        for (rows, left, right) in [(3, 1, 1), (1030, 5, 1), (77, 1, 6), (2051, 3, 7)] {
            let left = uniform(rows, left, 1);
            let right = uniform(rows, right, 2);
            let expected = matrix(&left).tr_mul(&matrix(&right));
            assert!((cross(&left, &right) - expected).amax() < 1e-9);
        }
    }

    #[test]
    fn strata_and_columns_leave_the_residual_of_a_regression_with_indicators() {
        let mut design = uniform(60, 5, 3);
        let response = design.pop().unwrap();
        let codes: Vec<u32> = (0..60).map(|row| row % 3 * 7).collect();
        let mut span = Span::new(60);
        span.extend(design.clone());
        let span = span.stratified(&codes);

        let indicator = |level| codes.iter().map(|&code| f64::from(code == level)).collect();
        design.extend([0, 7, 14].map(indicator));
        let orthonormal = matrix(&design).qr().q();
        let expected = &orthonormal * orthonormal.tr_mul(&matrix(&vec![response.clone()]));
        assert_eq!(span.free(), 53);
        assert!((matrix(&vec![span.fit(&response)]) - expected).amax() < 1e-12);
    }

    #[test]
    fn constants_and_copies_add_nothing() {
        let columns = uniform(50, 2, 4);
        let mut span = Span::new(50);
        assert_eq!(span.extend([columns.clone(), columns].concat()), 2);
        assert_eq!(span.extend(vec![vec![0.1; 50], vec![0.0; 50]]), 0);
    }
}
