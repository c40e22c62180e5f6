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
        5 => build::<5>(tree),
        6 => build::<6>(tree),
        7 => build::<7>(tree),
        8 => build::<8>(tree),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbors::metric;
    use crate::neighbors::search::Search;
    use crate::numeric::random::Random;
    use crate::sample::views;

    #[test]
    fn a_lone_query_finds_the_same_bits_as_a_packet() {
        for width in 2..=8 {
            let value = |axis: usize, row: u64| Random::new(axis as u64).uniform(row);
            let column = |axis| Vec::from_iter((0..700).map(|row| value(axis, row)));
            let tree = BoxTree::new(&views(&Vec::from_iter((0..width).map(column))));
            let single = index(&tree).unwrap();

            for row in 1000..1100 {
                let query = Vec::from_iter((0..width).map(|axis| value(axis, row)));
                let packet = Vec::from_iter(query.iter().map(|&value| [value; LANES]));
                let ranks = Search::foreign(&packet).nearest::<metric::SquaredEuclidean>(&tree, 4);
                assert_eq!(
                    single.nearest(&query, NonZero::new(4).unwrap()),
                    Vec::from_iter(ranks.iter().map(|rank| rank[0]))
                );
            }
        }
    }
}
