//! Searches for one query at a time, on kiddo's kd-tree.
//!
//! A single query cannot share a walk with others, which is what makes [`BoxTree`] quick, and
//! in few dimensions kiddo answers it sooner.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

use super::tree::BoxTree;
use crate::numeric::lanes::LANES;

/// kiddo's dimension is part of its type, and this hides it.
pub(super) trait SingleSearch: Send + Sync {
    /// The `count` least squared distances, ascending.
    fn nearest(&self, query: &[f64], count: NonZero<usize>) -> Vec<f64>;
}

impl<const WIDTH: usize> SingleSearch for ImmutableKdTree<f64, WIDTH> {
    fn nearest(&self, query: &[f64], count: NonZero<usize>) -> Vec<f64> {
        let query = std::array::from_fn(|axis| query[axis]);
        let search = self.query(&query).nearest_n::<SquaredEuclidean<f64>>(count);
        let found = search.execute();
        found.iter().map(|neighbor| neighbor.distance).collect()
    }
}

/// An index of the tree's points, or `None` if they have too many axes.
pub(super) fn index(tree: &BoxTree) -> Option<Box<dyn SingleSearch>> {
    match tree.width() {
        2 => build::<2>(tree),
        3 => build::<3>(tree),
        4 => build::<4>(tree),
        _ => None,
    }
}

fn build<const WIDTH: usize>(tree: &BoxTree) -> Option<Box<dyn SingleSearch>> {
    let point = |place: usize| {
        let leaf = tree.leaf(place / LANES);
        std::array::from_fn(|axis| leaf[axis][place % LANES])
    };
    let points: Vec<[f64; WIDTH]> = (0..tree.len()).map(point).collect();

    let index = ImmutableKdTree::<f64, WIDTH>::new_from_slice(&points).ok()?;
    Some(Box::new(index))
}
