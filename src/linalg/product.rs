//! The one matrix product.

use std::cell::Cell;

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::traits::math_utils::one;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::runtime::{checkpoint, claim_memory};

/// A product with no more columns than this is taken column by column, which is as quick and needs
/// no buffer.
const NARROW: usize = 4;

pub(crate) fn product<T: ComplexField>(left: MatRef<T>, right: MatRef<T>) -> Mat<T> {
    let mut sums = Mat::zeros(left.nrows(), right.ncols());
    add_product(sums.as_mut(), one(), left, right);
    sums
}

/// Adds `factor * left * right` to the `sums`.
pub(super) fn add_product<T: ComplexField>(
    sums: MatMut<T>,
    factor: T,
    left: MatRef<T>,
    right: MatRef<T>,
) {
    if sums.ncols() > sums.nrows() {
        return add_product(
            sums.transpose_mut(),
            factor,
            right.transpose(),
            left.transpose(),
        );
    }
    checkpoint();

    if sums.ncols() > NARROW {
        claim_buffer();
        return matmul(sums, Accum::Add, left, right, factor, Par::Seq);
    }
    for (sums, right) in sums.col_iter_mut().zip(right.col_iter()) {
        matmul(sums, Accum::Add, left, right, factor.clone(), Par::Seq);
    }
}

/// faer's first blocked product on a thread reserves twice the last-level cache, though it touches
/// little of it. Under a limit on address space that must not abort the process.
pub(super) fn claim_buffer() {
    thread_local! {
        static IS_CLAIMED: Cell<bool> = const { Cell::new(false) };
    }

    if !IS_CLAIMED.get() {
        claim_memory(2 * gemm_common::cache::CACHE_INFO[2].cache_bytes);
        let square = Mat::<f64>::zeros(32, 32);
        std::hint::black_box(&square * &square);
        IS_CLAIMED.set(true);
    }
}
