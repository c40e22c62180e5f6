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

pub(crate) struct Points(Index);

enum Index {
    Line(Sorted),
    /// The second index is made at the first lone query.
    Space(BoxTree, OnceLock<Option<Box<dyn SingleSearch>>>),
}

impl Points {
    pub fn new(columns: &[&[f64]]) -> Self {
        Self(match columns {
            [column] => Index::Line(Sorted::new(column)),
            _ => Index::Space(BoxTree::new(columns), OnceLock::new()),
        })
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Index::Line(sorted) => sorted.values().len(),
            Index::Space(tree, _) => tree.len(),
        }
    }

    pub fn nbytes(&self) -> usize {
        match &self.0 {
            Index::Line(sorted) => sorted.nbytes(),
            Index::Space(tree, single) => {
                tree.nbytes() * if single.get().is_some() { 2 } else { 1 }
            }
        }
    }

    /// Packet after packet of nearby queries, their least squared distances: so many `ranks` of
    /// them.
    pub fn nearest_to_packets(&self, queries: &[[f64; LANES]], ranks: usize) -> Runs {
        match &self.0 {
            Index::Line(sorted) => line::nearest(sorted, queries, ranks),
            Index::Space(tree, _) => {
                Search::foreign(queries).nearest::<SquaredEuclidean>(tree, ranks)
            }
        }
    }

    /// The `count` least squared distances from one query.
    pub fn nearest(&self, query: &[f64], count: usize) -> Vec<f64> {
        if let Index::Space(tree, single) = &self.0
            && let Some(index) = single.get_or_init(|| single::index(tree))
            && let Some(count) = NonZero::new(count).filter(|count| count.get() <= tree.len())
        {
            return index.nearest(query, count);
        }
        let packet: Vec<_> = query.iter().map(|&value| [value; LANES]).collect();
        self.nearest_to_packets(&packet, count)
            .iter()
            .map(|rank| rank[0])
            .collect()
    }
}
