//! Points that are searched, again and again, for those nearest to others.

use std::num::NonZero;
use std::sync::OnceLock;

use super::line;
use super::metric::SquaredEuclidean;
use super::search::Search;
use super::single::{self, SingleSearch};
use super::tree::BoxTree;
use crate::numeric::lanes::LANES;
use crate::numeric::runs::Runs;
use crate::numeric::search::Sorted;

/// Distances from them are Euclidean, and come squared.
pub(crate) struct Points(PointIndex);

enum PointIndex {
    Line(Sorted),
    Space {
        tree: BoxTree,
        /// Made at the first single query. It holds `None` if there are too many axes.
        single: OnceLock<Option<Box<dyn SingleSearch>>>,
    },
}

impl Points {
    pub fn new(columns: &[&[f64]]) -> Self {
        Self(match columns {
            [column] => PointIndex::Line(Sorted::new(column)),
            _ => PointIndex::Space {
                tree: BoxTree::new(columns),
                single: OnceLock::new(),
            },
        })
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            PointIndex::Line(sorted) => sorted.values().len(),
            PointIndex::Space { tree, .. } => tree.len(),
        }
    }

    pub fn nbytes(&self) -> usize {
        match &self.0 {
            PointIndex::Line(sorted) => sorted.nbytes(),
            // The second index is taken to be as large as the first.
            PointIndex::Space { tree, single } if single.get().is_some() => 2 * tree.nbytes(),
            PointIndex::Space { tree, .. } => tree.nbytes(),
        }
    }

    /// For each packet of eight nearby queries, the `ranks` least squared distances from each.
    pub fn nearest_to_packets(&self, queries: &[[f64; LANES]], ranks: usize) -> Runs {
        match &self.0 {
            PointIndex::Line(sorted) => line::nearest(sorted, queries, ranks),
            PointIndex::Space { tree, .. } => {
                Search::foreign(queries).nearest::<SquaredEuclidean>(tree, ranks)
            }
        }
    }

    /// The `count` least squared distances from one query.
    pub fn nearest(&self, query: &[f64], count: usize) -> Vec<f64> {
        if let PointIndex::Space { tree, single } = &self.0
            && let Some(index) = single.get_or_init(|| single::index(tree))
            && let Some(count) = NonZero::new(count)
            && count.get() <= tree.len()
        {
            return index.nearest(query, count);
        }

        // Otherwise the query fills every lane of a packet.
        let packet: Vec<_> = query.iter().map(|&value| [value; LANES]).collect();
        let nearest = self.nearest_to_packets(&packet, count);
        nearest.iter().map(|rank| rank[0]).collect()
    }
}
