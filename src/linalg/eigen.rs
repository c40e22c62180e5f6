//! Eigenvectors and singular vectors.

use faer::Side;

use super::product::claim_buffer;
use super::{Matrix, product};

/// The eigenvalues of a symmetric matrix, descending, and a column for each.
pub(crate) fn eigenvectors(symmetric: &Matrix) -> (Vec<f64>, Matrix) {
    let size = symmetric.nrows();
    claim_buffer();
    // faer takes no empty matrix.
    let Some(Ok(eigen)) = (size > 0).then(|| symmetric.self_adjoint_eigen(Side::Lower)) else {
        return (vec![0.0; size], Matrix::identity(size, size));
    };

    let values = eigen.S().column_vector().iter().rev().copied().collect();
    (values, eigen.U().reverse_cols().to_owned())
}

/// A matrix's singular values, descending, and the left vectors of those above a positive `floor`.
pub(crate) fn singular_vectors(matrix: &Matrix, floor: f64) -> (Vec<f64>, Matrix) {
    // The eigenvalues of either Gram matrix are the squared singular values. Take the smaller.
    let is_tall = matrix.nrows() > matrix.ncols();
    let wide = if is_tall {
        matrix.transpose()
    } else {
        matrix.as_ref()
    };
    let (squares, vectors) = eigenvectors(&product(wide, wide.transpose()));
    let values = Vec::from_iter(squares.iter().map(|square| square.max(0.0).sqrt()));

    let vectors = vectors.subcols(0, values.partition_point(|&value| value > floor));
    if is_tall {
        // Those are the right vectors, which the matrix maps onto the left ones.
        return (values, unit_columns(product(matrix.as_ref(), vectors)));
    }
    (values, vectors.to_owned())
}

pub(crate) fn unit_columns(mut matrix: Matrix) -> Matrix {
    for mut column in matrix.col_iter_mut() {
        let length = column.as_ref().norm_l2();
        column /= length.max(f64::MIN_POSITIVE);
    }
    matrix
}
