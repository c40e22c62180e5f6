//! Searches for one query at a time, on kiddo's kd-tree.
//!
//! A lone query cannot share a walk with others, which is what makes [`BoxTree`](super::tree::BoxTree) quick, and
//! in few dimensions kiddo answers it sooner.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

/// kiddo's dimension is part of its type, and this hides it.
pub(super) trait SingleSearch: Send + Sync {
    /// The `count` least squared distances, ascending.
    fn nearest(&self, query: &[f64], count: NonZero<usize>) -> Vec<f64>;
}

impl<const WIDTH: usize> SingleSearch for ImmutableKdTree<f64, WIDTH> {
    fn nearest(&self, query: &[f64], count: NonZero<usize>) -> Vec<f64> {
        let query = std::array::from_fn(|axis| query[axis]);
        self.query(&query)
            .nearest_n::<SquaredEuclidean<f64>>(count)
            .execute()
            .iter()
            .map(|found| found.distance)
            .collect()
    }
}

/// An index of `len` points, given by their coordinate on each axis, or `None` if they have too many axes.
pub(super) fn index(
    width: usize,
    len: usize,
    coordinate: impl Fn(usize, usize) -> f64,
) -> Option<Box<dyn SingleSearch>> {
    fn build<const WIDTH: usize>(
        len: usize,
        coordinate: impl Fn(usize, usize) -> f64,
    ) -> Option<Box<dyn SingleSearch>> {
        let points: Vec<[f64; WIDTH]> =
            (0..len).map(|point| std::array::from_fn(|axis| coordinate(point, axis))).collect();
        Some(Box::new(ImmutableKdTree::<f64, WIDTH>::new_from_slice(&points).ok()?))
    }
    match width {
        1 => build::<1>(len, coordinate),
        2 => build::<2>(len, coordinate),
        3 => build::<3>(len, coordinate),
        4 => build::<4>(len, coordinate),
        _ => None,
    }
}
