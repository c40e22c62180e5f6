//! Dense linear algebra on faer: tall blocks of columns, and the small matrices that they give.

mod cholesky;
mod columns;
mod eigen;
mod product;

pub(crate) use cholesky::{Cholesky, lower_inverse, solve_in_place};
pub(crate) use columns::{Columns, covariance, elementwise};
pub(crate) use eigen::{eigenvectors, singular_vectors, unit_columns};
pub(crate) use product::product;

pub(crate) type Matrix = faer::Mat<f64>;

/// The rows and columns of a square matrix at some places, in that order.
pub(crate) fn submatrix(square: &Matrix, places: &[usize]) -> Matrix {
    Matrix::from_fn(places.len(), places.len(), |i, j| {
        square[(places[i], places[j])]
    })
}

pub(crate) fn select_columns(matrix: &Matrix, places: &[usize]) -> Matrix {
    Matrix::from_fn(matrix.nrows(), places.len(), |i, j| matrix[(i, places[j])])
}
