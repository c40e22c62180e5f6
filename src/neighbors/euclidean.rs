//! Euclidean neighbor searches.

use std::num::NonZero;
use std::sync::OnceLock;

use super::search::{SquaredEuclidean, nearest};
use super::single::{self, SingleSearch};
use super::tree::BoxTree;
use crate::numeric::lanes::LANES;

pub(crate) struct Points {
    tree: BoxTree,
    /// Made at the first lone query.
    single: OnceLock<Option<Box<dyn SingleSearch>>>,
}

impl Points {
    pub fn new(columns: &[&[f64]]) -> Self {
        Self { tree: BoxTree::new(columns), single: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.tree.len()
    }

    pub fn nbytes(&self) -> usize {
        self.tree.nbytes() * if self.single.get().is_some() { 2 } else { 1 }
    }

    /// The `count` least squared distances from one query to these points.
    pub fn nearest(&self, query: &[f64], count: usize) -> Vec<f64> {
        let coordinate = |point: usize, axis: usize| self.tree.leaf(point / LANES)[axis][point % LANES];
        if let Some(index) = self.single.get_or_init(|| single::index(query.len(), self.len(), coordinate))
            && let Some(count) = NonZero::new(count).filter(|count| count.get() <= self.len())
        {
            return index.nearest(query, count);
        }
        let mut found = vec![[0.0; LANES]; count];
        let queries: Vec<_> = query.iter().map(|&value| [value; LANES]).collect();
        nearest::<SquaredEuclidean>(&self.tree, &queries, None, &mut found);
        found.iter().map(|rank| rank[0]).collect()
    }

    /// Visits each point's row and its `count` least squared distances to these points, itself among them, and to
    /// those of `other`. Returns the state of each task.
    pub fn search<T: Send + Default>(
        &self,
        other: Option<&Points>,
        count: usize,
        visit: impl Fn(&mut T, usize, &[f64], &[f64]) + Sync,
    ) -> Vec<T> {
        self.tree.map_leaves(|leaves| {
            let mut state = T::default();
            let mut found = vec![[0.0; LANES]; if other.is_some() { 2 * count } else { count }];
            let mut distances = vec![0.0; found.len()];
            for leaf in leaves {
                let queries = self.tree.queries(leaf);
                for (points, found) in [self].into_iter().chain(other).zip(found.chunks_mut(count)) {
                    nearest::<SquaredEuclidean>(&points.tree, &queries, None, found);
                }
                for (lane, &row) in self.tree.rows(leaf..leaf + 1).iter().enumerate() {
                    distances.iter_mut().zip(&found).for_each(|(distance, rank)| *distance = rank[lane]);
                    visit(&mut state, row as usize, &distances[..count], &distances[count..]);
                }
            }
            state
        })
    }
}
