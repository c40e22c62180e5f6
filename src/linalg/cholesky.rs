//! The Cholesky factorization: each column as a regression on those before it, plus a residual.

use std::mem::MaybeUninit;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt;
use faer::linalg::cholesky::ldlt::factor::{
    LdltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{MatMut, MatRef, Par};

use super::{Matrix, product};

/// A column with a smaller share of its variance unexplained is a linear function of others.
const SINGULAR: f64 = 1e-13;

pub(crate) struct Cholesky {
    /// Lower triangular.
    factor: Matrix,
    /// Whether each column is a linear function of those before it.
    pub determined: Vec<bool>,
}

impl Cholesky {
    pub fn new(covariance: &Matrix) -> Self {
        Self::above(covariance, |axis| SINGULAR * covariance[(axis, axis)])
    }

    /// A column whose residual variance is not above its `floor` counts as determined. It is given
    /// that variance, and explains nothing of later columns.
    pub fn above(covariance: &Matrix, floor: impl Fn(usize) -> f64) -> Self {
        let width = covariance.nrows();
        let units =
            Vec::from_iter((0..width).map(|axis| floor(axis).max(f64::MIN_POSITIVE).sqrt()));
        let mut factor = Matrix::from_fn(width, width, |i, j| match i >= j {
            true => covariance[(i, j)] / (units[i] * units[j]),
            false => 0.0,
        });

        // As L D Lᵀ. In these units every floor is 1, and dividing a column by a huge pivot leaves nothing of it.
        let regularization = LdltRegularization {
            dynamic_regularization_epsilon: 1.0,
            dynamic_regularization_delta: 1e300,
            dynamic_regularization_signs: Some(&vec![1; width]),
        };
        let scratch = cholesky_in_place_scratch::<f64>(width, Par::Seq, Default::default());
        let outcome = cholesky_in_place(
            factor.as_mut(),
            regularization,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );

        let pivots = Vec::from_iter(factor.diagonal().column_vector().iter().copied());
        let determined = Vec::from_iter(
            pivots
                .iter()
                .map(|&pivot| outcome.is_err() || pivot >= 1e300),
        );
        for axis in 0..width {
            let deviation = if determined[axis] {
                1.0
            } else {
                pivots[axis].sqrt()
            };
            for (row, entry) in factor.col_as_slice_mut(axis).iter_mut().enumerate() {
                let is_below = row > axis && !determined[axis];
                *entry = units[row]
                    * deviation
                    * if is_below {
                        *entry
                    } else {
                        f64::from(row == axis)
                    };
            }
        }
        Self { factor, determined }
    }

    /// `None` unless the matrix is positive definite.
    pub fn of_definite(matrix: &Matrix) -> Option<Self> {
        Some(Self::new(matrix)).filter(|cholesky| !cholesky.is_singular())
    }

    pub fn is_singular(&self) -> bool {
        self.determined.contains(&true)
    }

    /// L, where the covariance is L Lᵀ.
    pub fn factor(&self) -> MatRef<'_, f64> {
        self.factor.as_ref()
    }

    /// The log of the volume that the residuals span, from column `first` on. For all of them it is
    /// half the log determinant.
    pub fn log_volume(&self, first: usize) -> f64 {
        let axes = first..self.determined.len();
        axes.map(|axis| self.factor[(axis, axis)].ln()).sum()
    }

    /// L⁻ᵀ, whose columns combine the original ones into residuals of unit variance. Those of
    /// determined columns are zero.
    pub fn whitening(&self) -> Matrix {
        let width = self.determined.len();
        let mut weights = lower_inverse(self.factor()).transpose().to_owned();
        for axis in (0..width).filter(|&axis| self.determined[axis]) {
            weights.col_as_slice_mut(axis).fill(0.0);
        }
        weights
    }

    /// The inverse of the covariance times some columns.
    pub fn solve(&self, columns: MatRef<f64>) -> Matrix {
        let whitening = self.whitening();
        product(
            whitening.as_ref(),
            product(whitening.transpose(), columns).as_ref(),
        )
    }
}

/// Replaces some `values` by the inverse of a `square` matrix times them, or by zeros if that is
/// singular. It is for many small systems, and so works in the caller's memory.
pub(crate) fn solve_in_place(
    square: &mut [f64],
    values: &mut [f64],
    scratch: &mut [MaybeUninit<f64>],
) {
    let size = values.len();
    let mut square = MatMut::from_column_major_slice_mut(square, size, size);
    let mut values = MatMut::from_column_major_slice_mut(values, size, 1);
    let stack = MemStack::new_any(scratch);
    match cholesky_in_place(
        square.as_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    ) {
        Ok(_) => ldlt::solve::solve_in_place(
            square.as_ref(),
            square.as_ref().diagonal(),
            values,
            Par::Seq,
            stack,
        ),
        Err(_) => values.fill(0.0),
    }
}

/// The inverse of a matrix's lower triangle.
pub(crate) fn lower_inverse(matrix: MatRef<f64>) -> Matrix {
    let mut inverse = Matrix::zeros(matrix.nrows(), matrix.nrows());
    invert_lower_triangular(inverse.as_mut(), matrix, Par::Seq);
    inverse
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{Columns, covariance};
    use crate::numeric::random::uniform_column;

    #[test]
    fn a_copy_is_determined_and_the_rest_are_whitened() {
        for width in [3, 150] {
            let seeds = [0, 1, 0].into_iter().chain(2..width);
            let columns = Columns::new(400, seeds.map(|seed| uniform_column(400, seed))).centered();
            let cholesky = Cholesky::new(&covariance(400, columns.iter()));
            let white = columns.combined(cholesky.whitening().as_ref());

            let size = columns.width();
            let expected = Matrix::from_fn(size, size, |i, j| f64::from(i == j && i != 2));
            assert!((white.cross(&white) - expected).norm_max() < 1e-9);
            assert!((0..size).all(|axis| cholesky.determined[axis] == (axis == 2)));
        }
    }

    #[test]
    fn a_pair_has_its_determinant_and_inverse() {
        let matrix = faer::mat![[4.0, 1.0], [1.0, 2.0]];
        let cholesky = Cholesky::new(&matrix);
        assert!((cholesky.log_volume(0) - 0.5 * 7f64.ln()).abs() < 1e-12);
        assert!((cholesky.solve(matrix.as_ref()) - Matrix::identity(2, 2)).norm_max() < 1e-12);
    }
}
