//! The Gaussian part of a sample: its covariance, and the linear maps that remove it.

use nalgebra::DMatrix;

use crate::numeric::columns::Columns;
use crate::numeric::lanes::{dot, sum_of, vectorized};
use crate::numeric::random::Random;
use crate::numeric::special::normal_quantile;
use crate::runtime::parallel;
use crate::sample::{Sample, views};

/// A column with less of its variance unexplained is a linear function of others, up to rounding.
const SINGULAR: f64 = 1e-13;

pub(crate) fn centered(column: &[f64]) -> Vec<f64> {
    let mean = sum_of(column, |value| value) / column.len() as f64;
    column.iter().map(|value| value - mean).collect()
}

/// The covariance of columns whose values are of order 1.
pub(crate) fn covariance(columns: &[&[f64]]) -> DMatrix<f64> {
    let rows = columns[0].len();
    let width = columns.len();
    let columns = parallel::map_if(rows >= 1 << 14, columns, |column| centered(column));

    let mut covariance = DMatrix::zeros(width, width);
    for j in 0..width {
        for i in j..width {
            covariance[(i, j)] = dot(&columns[i], &columns[j]) / rows as f64;
        }
    }
    covariance.fill_upper_triangle_with_lower_triangle();
    covariance
}

/// The mean of [`Whitening::log_volume`] over the `axes` of standard normal columns (Wishart).
pub(crate) fn chance_log_volume(rows: usize, axes: std::ops::Range<usize>) -> f64 {
    let log_variance = |axis: usize| {
        let freedom = rows.saturating_sub(axis + 1).max(1) as f64;
        statrs::function::gamma::digamma(freedom / 2.0) - (rows as f64 / 2.0).ln()
    };
    0.5 * axes.map(log_variance).sum::<f64>()
}

/// Mardia's kurtosis of orthonormal columns, in standard errors above that of normal ones.
pub(crate) fn excess_kurtosis(white: &Columns) -> f64 {
    let norms = white.squared_norms();
    let rows = norms.len() as f64;

    // For d normal columns, the mean of |x|^4 is d (d + 2) (n - 1) / (n + 1), with a variance of
    // about 8 d (d + 2) / n.
    let normal = (white.width() * (white.width() + 2)) as f64;
    let excess = dot(&norms, &norms) / rows - normal * (rows - 1.0) / (rows + 1.0);
    excess / (8.0 * normal / rows).sqrt()
}

/// A Cholesky factorization: each column as a regression on those before it, plus a residual.
pub(crate) struct Whitening {
    factor: DMatrix<f64>,
    /// Whether each column is a linear function of those before it.
    pub determined: Vec<bool>,
}

impl Whitening {
    /// A determined column explains nothing of later ones. nalgebra's factorization would divide by
    /// its residual, which is only rounding error, and a few such columns make the factor overflow.
    pub fn new(covariance: &DMatrix<f64>) -> Self {
        let width = covariance.nrows();
        let mut factor = covariance.lower_triangle();
        let mut determined = vec![false; width];

        for axis in 0..width {
            // The diagonal now holds the variance that the earlier columns leave.
            let variance = factor[(axis, axis)];
            let floor = SINGULAR * covariance[(axis, axis)].max(SINGULAR);
            let deviation = variance.max(0.1 * floor).sqrt();
            determined[axis] = !(floor..f64::INFINITY).contains(&variance);

            let (mut column, mut later) = factor.columns_range_pair_mut(axis, axis + 1..);
            if determined[axis] {
                column.fill(0.0);
            } else {
                column /= deviation;
                for (other, mut rest) in (axis + 1..).zip(later.column_iter_mut()) {
                    let shared = column.rows_range(other..);
                    rest.rows_range_mut(other..)
                        .axpy(-column[other], &shared, 1.0);
                }
            }
            column[axis] = deviation;
        }
        Self { factor, determined }
    }

    pub fn is_singular(&self) -> bool {
        self.determined.contains(&true)
    }

    /// The log of the volume that the residuals span, from column `first` on.
    pub fn log_volume(&self, first: usize) -> f64 {
        let deviations = self.factor.diagonal();
        deviations.iter().skip(first).copied().map(f64::ln).sum()
    }

    /// The rows, from `first` on, of the matrix that turns the columns into standardized residuals.
    pub fn matrix(&self, first: usize) -> Vec<f64> {
        let width = self.factor.nrows();
        let mut inverse = DMatrix::identity(width, width);
        self.factor.solve_lower_triangular_mut(&mut inverse);
        inverse.transpose().as_slice()[first * width..].to_vec()
    }

    /// The same for [`Columns::combined`]. A determined column's residual is zero.
    pub fn weights(&self) -> DMatrix<f64> {
        let width = self.determined.len();
        let mut weights = DMatrix::from_vec(width, width, self.matrix(0));
        for axis in (0..width).filter(|&axis| self.determined[axis]) {
            weights.column_mut(axis).fill(0.0);
        }
        weights
    }

    /// A seeded normal sample whose covariance is exactly the one that was factorized.
    pub fn simulate(&self, rows: usize, random: Random) -> Vec<Vec<f64>> {
        let white = white_noise(rows, self.factor.nrows(), random, normal_quantile);
        mix(&views(&white), self.factor.transpose().as_slice())
    }
}

/// Seeded columns drawn through a quantile function, then whitened exactly.
pub(crate) fn white_noise(
    rows: usize,
    width: usize,
    random: Random,
    quantile: fn(f64) -> f64,
) -> Vec<Vec<f64>> {
    let draw = |axis: usize| {
        let random = random.branch(axis as u64);
        (0..rows as u64)
            .map(|row| quantile(random.uniform(row)))
            .collect()
    };
    let columns: Vec<Vec<f64>> = (0..width).map(draw).collect();
    let columns = views(&columns);

    let whitening = Whitening::new(&covariance(&columns));
    mix(&columns, &whitening.matrix(0))
}

/// One linear combination of the columns for each row of `matrix`.
pub(crate) fn mix(columns: &[&[f64]], matrix: &[f64]) -> Vec<Vec<f64>> {
    let combine = |weights: &[f64]| {
        let mut mixed = vec![0.0; columns[0].len()];
        vectorized!(_ => for (&weight, column) in weights.iter().zip(columns) {
            if weight != 0.0 {
                for (sum, value) in mixed.iter_mut().zip(*column) {
                    *sum += weight * value;
                }
            }
        });
        mixed
    };

    let is_large = columns[0].len() >= 1 << 12;
    parallel::map_if(is_large, matrix.chunks(columns.len()), combine)
}

/// The factorization of the `known` columns and then the columns `axes`.
pub(crate) fn whitening(covariance: &DMatrix<f64>, known: &[usize], axes: &[usize]) -> Whitening {
    let order = [known, axes].concat();
    Whitening::new(&covariance.select_rows(&order).select_columns(&order))
}

/// The columns `axes`, less their regression on the `known` ones, and whitened.
pub(crate) fn residuals(
    sample: &Sample,
    covariance: &DMatrix<f64>,
    known: &[usize],
    axes: &[usize],
) -> Vec<Vec<f64>> {
    let ordered = sample.project(&[known, axes].concat());
    let matrix = whitening(covariance, known, axes).matrix(known.len());
    mix(&ordered.views(), &matrix)
}
